//! Bytes that were pasted as text, with whatever the log, debugger or editor put around them.
//!
//! A spelling that could mean two things is read in the usual way with its doubt stated, or refused if neither is usual.

mod base64;
mod dump;
mod literal;
mod numbers;

use super::{Refusal, detect};

/// How pasted text spells its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pasted {
    /// Or any other way in which programs print bytes one by one.
    Hex,
    Base64,
}

/// What pasted text spells.
#[derive(Debug, PartialEq, Eq)]
pub struct Decoded {
    pub bytes: Vec<u8>,
    /// How it was read and how else it could be, if that would give other bytes.
    pub doubt: Option<&'static str>,
}

impl From<Vec<u8>> for Decoded {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, doubt: None }
    }
}

impl Pasted {
    pub fn decode(self, text: &[u8]) -> Result<Decoded, Refusal> {
        let encoding = match self {
            Self::Hex => "a spelling of bytes",
            Self::Base64 => "base64",
        };
        if let Some((_, error)) = detect::unmarked_utf16(text) {
            return Err(Refusal::BadPaste { encoding, flaw: error.kind().to_string() });
        }
        // A mark overrides UTF-8. Flaws are replaced, since the margin of a dump may hold any bytes.
        let (text, ..) = encoding_rs::UTF_8.decode(text);
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
        let text = text.trim_start_matches('\u{feff}');
        let decoded = match self {
            Self::Hex => {
                dump::read(text).or_else(|| literal::read(text)).unwrap_or_else(|| numbers::read(text))
            }
            Self::Base64 => base64::read(text).map(Decoded::from),
        };
        decoded.map_err(|flaw| Refusal::BadPaste { encoding, flaw })
    }
}

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

fn stray(character: char, line: usize) -> String {
    format!("line {} has {character:?}", line + 1)
}

/// The line, counted from 0, on which `part` of `text` begins.
fn line_of(part: &str, text: &str) -> usize {
    text[..part.as_ptr() as usize - text.as_ptr() as usize].matches('\n').count()
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The bytes that pairs of hex digits spell.
fn pairs(digits: impl Iterator<Item = char>) -> impl Iterator<Item = u8> {
    let mut digits = digits.filter_map(|digit| digit.to_digit(16));
    std::iter::from_fn(move || Some((digits.next()? << 4 | digits.next()?) as u8))
}
