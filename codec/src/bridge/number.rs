//! Reading a number as another type of number.
//!
//! A float takes the nearest value to a number with a fraction, as every reader of JSON does. An integer that
//! has a Rust type is never rounded, since it may be an identifier.

use std::fmt::Display;
use std::str::FromStr;

use num_bigint::BigInt;

use crate::document::{decimal, integer};
use crate::{BIG_INTEGER, Kind, Value, View};

/// An integer of any width as a `T`, if it is in range.
#[inline]
pub(super) fn integer<T: TryFrom<i128> + TryFrom<u128>>(value: Value) -> Option<T> {
    let wide: i128 = match value {
        Value::I8(n) => n.into(),
        Value::I16(n) => n.into(),
        Value::I32(n) => n.into(),
        Value::I64(n) => n.into(),
        Value::I128(n) => n,
        Value::U8(n) => n.into(),
        Value::U16(n) => n.into(),
        Value::U32(n) => n.into(),
        Value::U64(n) => n.into(),
        Value::U128(n) => return n.try_into().ok(),
        _ => return None,
    };
    wide.try_into().ok()
}

/// The float that is this integer, or whose shortest digits spell it, as JavaScript writes large floats.
fn whole<F: FromStr + Display>(value: Value) -> Option<F> {
    let signed = integer::<i128>(value).map(|number| number.to_string());
    let digits = signed.or_else(|| integer::<u128>(value).map(|number| number.to_string()))?;
    digits.parse().ok().filter(|float: &F| float.to_string() == digits || format!("{float:.0}") == digits)
}

#[inline]
pub(super) fn double(value: Value) -> Option<f64> {
    match value {
        Value::F64(x) => Some(x),
        Value::F32(x) => Some(x.into()),
        _ => integer::<i32>(value).map(f64::from).or_else(|| whole(value)),
    }
}

#[inline]
pub(super) fn single(value: Value) -> Option<f32> {
    match value {
        Value::F32(x) => Some(x),
        Value::F64(x) if !x.is_finite() || f64::from(x as f32) == x => Some(x as f32),
        // From the digits, since a document's number would otherwise be rounded twice.
        Value::F64(x) => format!("{x:e}").parse().ok().filter(|x: &f32| x.is_finite()),
        _ => integer::<i16>(value).map(f32::from).or_else(|| whole(value)),
    }
}

/// A number that is stored as a node.
pub(super) enum Big {
    Integer(BigInt),
    /// Its digits.
    Decimal(String),
}

/// A quick look at the name alone.
#[inline]
pub(super) fn is_big(view: View<'_>) -> bool {
    match view.kind() {
        Kind::Bytes => view.type_name() == Some(BIG_INTEGER),
        Kind::Record => view.type_name() == Some("java.math.BigDecimal"),
        _ => false,
    }
}

impl Big {
    pub fn of(view: View<'_>) -> Option<Self> {
        let integer = integer::big(view).map(|(number, _)| Self::Integer(number));
        integer.or_else(|| decimal::spelled(view).map(Self::Decimal))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Integer(_))
    }

    pub fn integer<T: TryFrom<i128> + TryFrom<u128>>(&self) -> Option<T> {
        integer(self.scalar()?)
    }

    pub fn double(&self) -> Option<f64> {
        self.scalar().map_or_else(|| self.nearest().filter(|x: &f64| x.is_finite()), double)
    }

    pub fn single(&self) -> Option<f32> {
        self.scalar().map_or_else(|| self.nearest().filter(|x: &f32| x.is_finite()), single)
    }

    fn scalar(&self) -> Option<Value> {
        let Self::Integer(number) = self else { return None };
        integer::fixed_width(number)
    }

    fn nearest<F: FromStr>(&self) -> Option<F> {
        match self {
            Self::Integer(number) if number.bits() > f64::MAX_EXP as u64 => None,
            Self::Integer(number) => number.to_string().parse().ok(),
            Self::Decimal(digits) => digits.parse().ok(),
        }
    }
}
