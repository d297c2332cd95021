//! JSON strings, lone surrogates included.

use crate::graph::cell::Cell;
use crate::graph::span;
use crate::{Error, ErrorKind, Graph, Kind, Result};

/// Reads the string whose opening quote is at `quote`. Returns its cell, and the offset after it.
#[inline]
pub(super) fn read(text: &str, quote: usize, graph: &mut Graph) -> Result<(Cell, usize)> {
    let start = graph.text.len();
    // Everything up to the last lone surrogate, if there is one. The rest waits in the graph's text.
    let mut units: Vec<u16> = Vec::new();
    let mut at = quote + 1;
    loop {
        let stop = text.as_bytes()[at..].iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20));
        let stop = at + stop.ok_or_else(|| ErrorKind::Truncated.at(text.len()))?;
        graph.text.push_str(&text[at..stop]);
        at = stop + 1;
        match text.as_bytes()[stop] {
            b'"' => break,
            b'\\' => match escape(text.as_bytes(), &mut at)? {
                Ok(character) => graph.text.push(character),
                Err(lone) => units.extend(graph.text.split_off(start).encode_utf16().chain([lone])),
            },
            _ => return Err(Error::malformed("a control character in a string is not escaped").at(stop)),
        }
    }
    if units.is_empty() {
        let (start, extent) = span(start, graph.text.len() - start)?;
        return Ok((Cell::spanning(Kind::Text, start, extent), at));
    }
    units.extend(graph.text.split_off(start).encode_utf16());
    Ok((graph.store_utf16(&units)?, at))
}

/// Reads what follows a backslash: a character, or else a lone surrogate.
fn escape(bytes: &[u8], at: &mut usize) -> Result<Result<char, u16>> {
    let letter = *bytes.get(*at).ok_or_else(|| ErrorKind::Truncated.at(bytes.len()))?;
    *at += 1;
    Ok(Ok(match letter {
        b'"' | b'\\' | b'/' => letter.into(),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let first = hex_unit(bytes, *at)?;
            *at += 4;
            let second = bytes[*at..].starts_with(b"\\u").then(|| hex_unit(bytes, *at + 2).ok()).flatten();
            let Some(Ok(character)) = char::decode_utf16([first].into_iter().chain(second)).next() else {
                return Ok(Err(first));
            };
            *at += 6 * (character.len_utf16() - 1);
            character
        }
        _ => return Err(Error::malformed("unknown escape in a string").at(*at - 2)),
    }))
}

fn hex_unit(bytes: &[u8], at: usize) -> Result<u16> {
    (at..at + 4).try_fold(0, |unit, place| {
        let byte = *bytes.get(place).ok_or_else(|| ErrorKind::Truncated.at(bytes.len()))?;
        let digit = char::from(byte)
            .to_digit(16)
            .ok_or_else(|| Error::malformed("\\u needs four hex digits").at(at))?;
        Ok(unit << 4 | digit as u16)
    })
}
