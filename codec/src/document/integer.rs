//! The one type that each integer has in a plain document: the first of i64, u64, i128, u128 and
//! [`BIG_INTEGER`] that holds it.

use std::sync::LazyLock;

use num_bigint::{BigInt, BigUint};

use crate::graph::cell::Cell;
use crate::{Graph, Kind, Result, Value, View};

/// The type name of an integer too wide for 128 bits: its shortest big-endian two's complement, as bytes.
pub const BIG_INTEGER: &str = "java.math.BigInteger";

/// Converting between decimal and binary takes quadratic time.
pub(crate) const MAX_DIGITS: usize = 10_000;
/// The length of the two's complement of 10^`MAX_DIGITS`.
pub(crate) const MAX_DIGITS_BYTES: usize = 4153;

/// Whether `number` has at most [`MAX_DIGITS`] digits.
pub(crate) fn is_printable(number: &BigInt) -> bool {
    static BOUND: LazyLock<BigUint> = LazyLock::new(|| BigUint::from(10_u8).pow(MAX_DIGITS as u32));
    *number.magnitude() < *BOUND
}

/// `None` for more than [`MAX_DIGITS`] digits.
pub(crate) fn parse(literal: &str) -> Option<BigInt> {
    Some(literal).filter(|literal| literal.trim_start_matches('-').len() <= MAX_DIGITS)?.parse().ok()
}

/// Whether big-endian two's complement has a byte, and none to spare.
pub(crate) fn is_shortest(integer: &[u8]) -> bool {
    !matches!(integer, [] | [0, ..0x80, ..] | [0xff, 0x80..=0xff, ..])
}

#[inline]
pub(crate) fn narrowest(number: i128) -> Value {
    (number.try_into().map(Value::I64))
        .or_else(|_| number.try_into().map(Value::U64))
        .unwrap_or(Value::I128(number))
}

pub(crate) fn fixed_width(number: &BigInt) -> Option<Value> {
    i128::try_from(number).map(narrowest).or_else(|_| number.try_into().map(Value::U128)).ok()
}

/// The inverse of [`fixed_width`].
pub(crate) fn fixed(value: Value) -> Option<BigInt> {
    match value {
        Value::I64(number) => Some(number.into()),
        Value::U64(number) => Some(number.into()),
        Value::I128(number) => Some(number.into()),
        Value::U128(number) => Some(number.into()),
        _ => None,
    }
}

pub(crate) fn store(number: &BigInt, graph: &mut Graph) -> Result<Cell> {
    match fixed_width(number) {
        Some(value) => graph.cell_for(value),
        None => store_big(number, graph),
    }
}

pub(crate) fn store_big(number: &BigInt, graph: &mut Graph) -> Result<Cell> {
    let label = graph.labels.draft(BIG_INTEGER).finish(Kind::Bytes, 0)?;
    Ok(graph.store_blob(Kind::Bytes, &number.to_signed_bytes_be())?.with_label(label))
}

pub(crate) fn big_bytes(view: View<'_>) -> Option<&[u8]> {
    view.as_bytes().filter(|_| view.type_name() == Some(BIG_INTEGER))
}

/// The number in a [`BIG_INTEGER`] node, and whether [`store`] would make the same node of it.
pub(crate) fn big(view: View<'_>) -> Option<(BigInt, bool)> {
    let bytes = big_bytes(view)?;
    let number = BigInt::from_signed_bytes_be(bytes);
    let reads_back = fixed_width(&number).is_none() && is_shortest(bytes);
    Some((number, reads_back))
}
