//! The code units of a text file, which is left in its own encoding so that offsets stay those of the file.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};

pub(crate) const MARK: u16 = 0xfeff;
pub(crate) const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// What the byte-order mark of a file says, or UTF-8 if it has none.
    pub fn of(head: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(head) {
            Some((encoding, _)) if encoding == UTF_16LE => Self::Utf16Le,
            Some((encoding, _)) if encoding == UTF_16BE => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    /// A `piece` of a file as a file of its own, which in UTF-16 needs a mark. Half a unit has no byte order.
    pub fn marked(self, piece: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Utf16Le if piece.len() > 1 => [&MARK.to_le_bytes(), piece].concat().into(),
            Self::Utf16Be if piece.len() > 1 => [&MARK.to_be_bytes(), piece].concat().into(),
            _ => piece.into(),
        }
    }

    pub fn width(self) -> usize {
        if self == Self::Utf8 { 1 } else { 2 }
    }

    /// The code units of `text` after any byte-order mark. Half a unit is given as U+FFFD.
    pub fn units(self, text: &[u8]) -> impl Iterator<Item = u16> {
        let text = text.strip_prefix(UTF8_MARK).filter(|_| self == Self::Utf8).unwrap_or(text);
        text.chunks(self.width()).map(move |unit| self.unit(unit)).skip_while(|&unit| unit == MARK)
    }

    #[inline]
    pub fn unit(self, bytes: &[u8]) -> u16 {
        match (self, bytes) {
            (Self::Utf8, &[byte]) => byte.into(),
            (Self::Utf16Le, &[low, high]) | (Self::Utf16Be, &[high, low]) => u16::from_le_bytes([low, high]),
            _ => char::REPLACEMENT_CHARACTER as u16,
        }
    }

    pub fn spell(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub fn is_blank(self, text: &[u8]) -> bool {
        self.units(text).all(is_space)
    }
}

pub(crate) fn is_space(unit: u16) -> bool {
    matches!(u8::try_from(unit), Ok(b' ' | b'\t' | b'\n' | b'\r'))
}

/// What RFC 7464, and so `jq --seq`, puts before each value.
pub(crate) const RECORD_SEPARATOR: u16 = 0x1e;
