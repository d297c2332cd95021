//! Exact decimals, which have the form of Java's in every format.

use std::fmt;

use num_bigint::{BigInt, Sign};

use super::integer;
use crate::graph::cell::{Cell, LabelId};
use crate::graph::span;
use crate::{Error, Graph, Kind, Result, Value, View};

/// The type name of an exact decimal: a record whose value is `unscaled` × 10^-`scale`.
///
/// `unscaled` is an i64, or a [`BIG_INTEGER`](crate::BIG_INTEGER) if it does not fit one. `scale` is an i32.
///
/// ```
/// let graph = truecopy::json::read(b"12345678901234567.89", Default::default())?;
/// assert_eq!(graph.root().type_name(), Some(truecopy::BIG_DECIMAL));
/// assert_eq!(graph.to_string(), "java.math.BigDecimal{unscaled: 1234567890123456789i64, scale: 2i32}");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub const BIG_DECIMAL: &str = "java.math.BigDecimal";
pub(crate) const FIELDS: [&str; 2] = ["unscaled", "scale"];

/// A smaller number is written with an exponent.
const MOST_LEADING_ZEROS: i64 = 6;
/// Every integer of this many digits is an f64, so an exponent would not keep it a decimal.
const FLOAT_DIGITS: i64 = f64::DIGITS as i64;

/// A node of that form. It prints as a JSON number with all its digits, trailing zeros included.
#[derive(Clone, Copy)]
pub(crate) struct Decimal<'g> {
    pub unscaled: View<'g>,
    pub scale: i32,
}

impl<'g> Decimal<'g> {
    #[inline]
    pub fn of(view: View<'g>) -> Option<Self> {
        if view.kind() != Kind::Record
            || view.type_name() != Some(BIG_DECIMAL)
            || !view.field_names().eq(FIELDS)
        {
            return None;
        }
        let (unscaled, Value::I32(scale)) = (view.get(0)?, view.get(1)?.value()) else { return None };
        let is_big = |bytes: &[u8]| bytes.len() > size_of::<i64>() && integer::is_shortest(bytes);
        (unscaled.kind() == Kind::I64 || integer::big_bytes(unscaled).is_some_and(is_big))
            .then_some(Self { unscaled, scale })
    }

    /// As [`Decimal::of`], but only if it has few enough digits to be printed.
    #[inline]
    pub fn printable(view: View<'g>) -> Option<Self> {
        Self::of(view).filter(|decimal| match decimal.unscaled.len().cmp(&integer::MAX_DIGITS_BYTES) {
            std::cmp::Ordering::Equal => integer::is_printable(&decimal.mantissa()),
            ordering => ordering.is_lt(),
        })
    }

    pub fn mantissa(self) -> BigInt {
        match self.unscaled.value() {
            Value::I64(small) => small.into(),
            _ => BigInt::from_signed_bytes_be(self.unscaled.contents()),
        }
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|Self { unscaled, scale }| {
            (*scale, unscaled.node_id().is_none().then(|| unscaled.value()), unscaled.contents())
        });
        ours == theirs
    }
}

impl fmt::Display for Decimal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mantissa = self.mantissa();
        let (sign, digits) =
            (if mantissa.sign() == Sign::Minus { "-" } else { "" }, mantissa.magnitude().to_string());
        let before_point = digits.len() as i64 - i64::from(self.scale);
        match (self.scale, before_point) {
            (0, ..=FLOAT_DIGITS) => write!(f, "{sign}{digits}"),
            (1.., 1..) => {
                let (whole, fraction) = digits.split_at(before_point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
            (1.., _) if -before_point <= MOST_LEADING_ZEROS => {
                write!(f, "{sign}0.{}{digits}", "0".repeat(-before_point as usize))
            }
            _ => {
                let (first, rest) = digits.split_at(1);
                write!(
                    f,
                    "{sign}{first}{}{rest}e{:+}",
                    if rest.is_empty() { "" } else { "." },
                    before_point - 1
                )
            }
        }
    }
}

/// A decimal as a literal that Rust's float parser accepts, if `view` is one of at most 10,000 digits.
pub(crate) fn spelled(view: View<'_>) -> Option<String> {
    Decimal::printable(view).map(|decimal| decimal.to_string())
}

pub(crate) fn label(graph: &mut Graph) -> Result<LabelId> {
    let mut draft = graph.labels.draft(BIG_DECIMAL);
    FIELDS.into_iter().for_each(|field| draft.add(field));
    draft.finish(Kind::Record, 0)
}

/// The cell for the field `unscaled`.
pub(crate) fn unscaled(mantissa: &BigInt, graph: &mut Graph) -> Result<Cell> {
    match mantissa.try_into() {
        Ok(small) => graph.cell_for(Value::I64(small)),
        Err(_) => integer::store_big(mantissa, graph),
    }
}

/// The decimal `unscaled` × 10^`exponent`.
pub(crate) fn store(unscaled: Cell, exponent: i128, graph: &mut Graph) -> Result<Cell> {
    let scale = exponent.checked_neg().and_then(|scale| scale.try_into().ok());
    let scale = scale.ok_or_else(|| Error::malformed("a decimal's exponent does not fit in 32 bits"))?;
    let (start, extent) = span(graph.cells.len(), FIELDS.len())?;
    let scale = graph.cell_for(Value::I32(scale))?;
    graph.cells.extend([if unscaled.is_node() { unscaled.held_again() } else { unscaled }, scale]);
    Ok(Cell::spanning(Kind::Record, start, extent).with_label(label(graph)?))
}
