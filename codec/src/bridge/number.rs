//! Reading a number as another type of number, when nothing is lost.

use crate::Value;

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

/// A NaN keeps to its own width, since Rust does not say what a cast does to its bits.
pub(super) fn double(value: Value) -> Option<f64> {
    match value {
        Value::F64(x) => Some(x),
        Value::F32(x) => (!x.is_nan()).then_some(x.into()),
        _ => {
            let negative = integer::<i128>(value).filter(|n| n.is_negative());
            let magnitude = negative.map(i128::unsigned_abs).or_else(|| integer(value))?;
            let spare_bits = magnitude.leading_zeros() + magnitude.trailing_zeros();
            let exact = spare_bits + f64::MANTISSA_DIGITS >= u128::BITS;
            exact.then_some(negative.map_or(magnitude as f64, |n| n as f64))
        }
    }
}

/// An f64 also fits if the f32 is written with the same digits, as `0.1` from a JSON document is.
pub(super) fn single(value: Value) -> Option<f32> {
    if let Value::F32(x) = value {
        return Some(x);
    }
    let wide = double(value)?;
    let narrow = wide as f32;
    let same_digits = || matches!(value, Value::F64(_)) && narrow.to_string().parse() == Ok(wide);
    (f64::from(narrow) == wide || same_digits()).then_some(narrow)
}
