//! Where the payloads of a JSON or CBOR value lie among its bytes.
//!
//! A graph keeps no offsets. But the strings `payload` come in the same order in the bytes as in a walk, and a
//! payload is the string after one of them.

use std::ops::Range;

use ciborium_ll::{Decoder, Encoder, Header};
use truecopy::{View, cbor, compare, json};

use crate::encoding::Encoding;

pub(super) const KEY: &str = "payload";
pub(super) const SHARED: &str =
    "its bytes are shared with another part of the CBOR; convert the file to cbor first";

/// [`KEY`] in quotes, with every letter escaped, in UTF-16.
const LONGEST_KEY_BYTES: usize = 2 * (2 + 6 * KEY.len());
/// Under this tag a string's length decides how later ones are numbered.
const STRING_NAMESPACE: u64 = 256;

pub(super) struct Spans<'a> {
    bytes: &'a [u8],
    at: usize,
    /// `None` for CBOR.
    encoding: Option<Encoding>,
    has_namespace: bool,
}

impl<'a> Spans<'a> {
    pub fn new(encoding: Option<Encoding>, bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, encoding, has_namespace: false }
    }

    /// Passes the next [`KEY`], and gives the string that follows it, if one does.
    pub fn after_next_key(&mut self) -> Option<Range<usize>> {
        loop {
            let span = self.next_string()?;
            if span.len() <= LONGEST_KEY_BYTES
                && self.value(span).is_some_and(|text| text.root().as_str() == Some(KEY))
            {
                return Self { ..*self }.next_string();
            }
        }
    }

    /// What puts `record` in the place of `old`, if that is what lies in `span`.
    pub fn patch(
        &self,
        span: Option<Range<usize>>,
        old: View<'_>,
        record: &[u8],
    ) -> Option<(Range<usize>, Vec<u8>)> {
        let is_plain =
            |span: &Range<usize>| self.encoding.is_some() || span.start == self.at && !self.has_namespace;
        let span = span.filter(is_plain)?;
        compare(&self.value(span.clone())?, old).is_none().then_some(())?;
        let (base64, mut new) = (base64_simd::STANDARD.encode_to_string(record), Vec::new());
        match (self.encoding, old.as_bytes()) {
            (Some(encoding), _) => new.extend(encoding.spell(&format!("\"{base64}\""))),
            (None, Some(_)) => Encoder::from(&mut new).bytes(record, None).ok()?,
            (None, None) => Encoder::from(&mut new).text(&base64, None).ok()?,
        }
        Some((span, new))
    }

    fn value(&self, span: Range<usize>) -> Option<truecopy::Graph> {
        let (bytes, limits) = (&self.bytes[span], Default::default());
        match self.encoding {
            Some(encoding) => json::read(&encoding.marked(bytes), limits).ok(),
            None => cbor::read(bytes, limits).ok(),
        }
    }

    fn next_string(&mut self) -> Option<Range<usize>> {
        let span = match self.encoding {
            Some(encoding) => self.next_in_json(encoding),
            None => self.next_in_cbor(),
        }?;
        self.at = span.end;
        Some(span)
    }

    fn next_in_json(&self, encoding: Encoding) -> Option<Range<usize>> {
        let width = encoding.width();
        let mut units = self.bytes[self.at..].chunks(width).map(|unit| encoding.unit(unit)).enumerate();
        let (first, _) = units.find(|&(_, unit)| unit == u16::from(b'"'))?;
        let mut is_escaped = false;
        let (last, _) = units.find(|&(_, unit)| {
            let ends = !is_escaped && unit == u16::from(b'"');
            is_escaped = !is_escaped && unit == u16::from(b'\\');
            ends
        })?;
        Some(self.at + first * width..self.at + (last + 1) * width)
    }

    fn next_in_cbor(&mut self) -> Option<Range<usize>> {
        let (mut at, mut chunks_start) = (self.at, None);
        loop {
            let mut decoder = Decoder::from(self.bytes.get(at..)?);
            let (start, header) = (at, decoder.pull().ok()?);
            at += decoder.offset();
            match (header, chunks_start) {
                (Header::Text(Some(len)) | Header::Bytes(Some(len)), None) => return Some(start..at + len),
                (Header::Text(Some(len)) | Header::Bytes(Some(len)), _) => at += len,
                (Header::Text(None) | Header::Bytes(None), _) => chunks_start = Some(start),
                (Header::Break, Some(start)) => return Some(start..at),
                _ => self.has_namespace |= header == Header::Tag(STRING_NAMESPACE),
            }
        }
    }
}
