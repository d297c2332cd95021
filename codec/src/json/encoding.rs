//! From the bytes of a JSON file to its text.

use crate::{ErrorKind, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Calls `read` on the text of `file`, and turns any offset in its error back into one in the file.
pub(crate) fn with_utf8<T>(file: &[u8], read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    // JSON begins with an ASCII character, so a zero beside it can only mean UTF-16 (RFC 4627).
    let unit: Option<fn([u8; 2]) -> u16> = match file {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    };
    let transcoded = unit.map(|unit| from_utf16(file, unit)).transpose()?;
    let text = match &transcoded {
        Some(text) => text,
        None => simdutf8::compat::from_utf8(file)
            .map_err(|error| ErrorKind::InvalidText.at(error.valid_up_to()))?,
    };
    let unmarked = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    read(unmarked).map_err(|error| {
        let offset = error.offset().unwrap_or(0) + text.len() - unmarked.len();
        let in_utf16 = || 2 * text[..text.floor_char_boundary(offset)].encode_utf16().count();
        error.moved_to(if transcoded.is_some() { in_utf16() } else { offset })
    })
}

fn from_utf16(file: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd) = file.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| ErrorKind::InvalidText.at(2 * text.encode_utf16().count()))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(ErrorKind::Truncated.at(file.len())) }
}
