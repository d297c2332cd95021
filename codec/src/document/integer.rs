//! The one type that each integer has in a plain document: the first of i64, u64, i128, u128 and
//! [`BIG_INTEGER`] that holds it.

use num_bigint::BigInt;

use crate::graph::cell::Cell;
use crate::{Graph, Kind, Result, Value, View};

/// The type name of an integer too wide for 128 bits: its shortest big-endian two's complement, as bytes.
pub const BIG_INTEGER: &str = "java.math.BigInteger";

#[inline]
pub(crate) fn narrowest(number: i128) -> Value {
    (number.try_into().map(Value::I64))
        .or_else(|_| number.try_into().map(Value::U64))
        .unwrap_or(Value::I128(number))
}

fn fixed_width(number: &BigInt) -> Option<Value> {
    i128::try_from(number).map(narrowest).or_else(|_| number.try_into().map(Value::U128)).ok()
}

pub(crate) fn store(number: &BigInt, graph: &mut Graph) -> Result<Cell> {
    if let Some(value) = fixed_width(number) {
        return graph.cell_for(value);
    }
    let label = graph.labels.draft(BIG_INTEGER).finish(Kind::Bytes, 0)?;
    Ok(graph.store_blob(Kind::Bytes, &number.to_signed_bytes_be())?.with_label(label))
}

/// The number in a [`BIG_INTEGER`] node, and whether [`store`] would make the same node of it.
pub(crate) fn big(view: View<'_>) -> Option<(BigInt, bool)> {
    let bytes = view.as_bytes().filter(|_| view.type_name() == Some(BIG_INTEGER))?;
    let number = BigInt::from_signed_bytes_be(bytes);
    let reads_back = fixed_width(&number).is_none() && number.to_signed_bytes_be() == bytes;
    Some((number, reads_back))
}
