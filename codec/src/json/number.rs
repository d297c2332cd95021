//! JSON numbers, with none rounded.

use super::fraction::Literal;
use crate::document::integer::{self, MAX_DIGITS};
use crate::graph::cell::Cell;
use crate::{Error, ErrorKind, Graph, Result, Value};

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
    let fraction_end = end;
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits_from(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    let literal = &text[start..end];
    let cell = if end > integer_end || literal == "-0" {
        let after_mark = |mark: usize, end: usize| text.get(mark + 1..end).unwrap_or_default();
        let (fraction, exponent) = (after_mark(integer_end, fraction_end), after_mark(fraction_end, end));
        Literal { text: literal, whole: &text[first_digit..integer_end], fraction, exponent }.store(graph)
    } else {
        whole(literal, graph)
    };
    Ok((cell.map_err(|error| error.at(start))?, end))
}

#[inline]
fn whole(literal: &str, graph: &mut Graph) -> Result<Cell> {
    if let Ok(number) = literal.parse() {
        return graph.cell_for(Value::I64(number));
    } else if let Ok(number) = literal.parse() {
        return graph.cell_for(integer::narrowest(number));
    }
    let big = integer::parse(literal)
        .ok_or_else(|| Error::malformed(format!("an integer has more than {MAX_DIGITS} digits")))?;
    integer::store(&big, graph)
}
