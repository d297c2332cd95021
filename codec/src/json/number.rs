//! JSON numbers, with no integer rounded.

use std::sync::LazyLock;

use num_bigint::{BigInt, BigUint};

use crate::document::integer;
use crate::graph::cell::Cell;
use crate::{Error, ErrorKind, Graph, Result, Value};

/// Converting decimal to binary takes quadratic time.
const MAX_DIGITS: usize = 10_000;

/// Whether `number` has few enough digits to be read.
pub(super) fn is_readable(number: &BigInt) -> bool {
    static BOUND: LazyLock<BigUint> = LazyLock::new(|| BigUint::from(10_u8).pow(MAX_DIGITS as u32));
    *number.magnitude() < *BOUND
}

/// Reads the number at `start`. Returns its cell, and the offset after it.
#[inline]
pub(super) fn read(text: &str, start: usize, graph: &mut Graph) -> Result<(Cell, usize)> {
    let bytes = text.as_bytes();
    let digits_from =
        |from: usize| match bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            0 if from == bytes.len() => Err(ErrorKind::Truncated.at(from)),
            0 => Err(Error::malformed("expected a digit").at(from)),
            digits => Ok(from + digits),
        };
    let first_digit = start + usize::from(bytes[start] == b'-');
    let integer_end = digits_from(first_digit)?;
    if bytes[first_digit] == b'0' && integer_end > first_digit + 1 {
        return Err(Error::malformed("a number has a leading zero").at(first_digit));
    }
    let mut end = integer_end;
    if bytes.get(end) == Some(&b'.') {
        end = digits_from(end + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits_from(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    let literal = &text[start..end];
    let cell =
        if end > integer_end || literal == "-0" { float(literal, graph) } else { whole(literal, graph) };
    Ok((cell.map_err(|error| error.at(start))?, end))
}

fn float(literal: &str, graph: &mut Graph) -> Result<Cell> {
    let value = literal.parse().ok().filter(|value: &f64| value.is_finite());
    graph.cell_for(value.ok_or_else(|| Error::malformed("the number is too large for an f64"))?.into())
}

#[inline]
fn whole(literal: &str, graph: &mut Graph) -> Result<Cell> {
    if let Ok(number) = literal.parse() {
        return graph.cell_for(Value::I64(number));
    } else if let Ok(number) = literal.parse() {
        return graph.cell_for(integer::narrowest(number));
    }
    let big = Some(literal).filter(|literal| literal.trim_start_matches('-').len() <= MAX_DIGITS);
    let big = big.and_then(|literal| literal.parse::<BigInt>().ok());
    let big = big.ok_or_else(|| Error::malformed(format!("an integer has more than {MAX_DIGITS} digits")))?;
    integer::store(&big, graph)
}
