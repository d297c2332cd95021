//! The heads and strings of a CBOR document, with the checks that ciborium-ll leaves to its caller.

use ciborium_ll::{Decoder, Header};

use crate::{Error, ErrorKind, Result};

pub(super) struct Input<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

const BREAK: u8 = 0xff;

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Most heads are one byte, which is far quicker to read here than through the decoder.
    #[inline(always)]
    pub fn header(&mut self) -> Result<Header> {
        let header = match self.bytes.get(self.at).copied() {
            Some(byte @ ..0x18) => Header::Positive(byte.into()),
            Some(byte @ 0x60..0x78) => Header::Text(Some(usize::from(byte - 0x60))),
            Some(byte @ 0x80..0x98) => Header::Array(Some(usize::from(byte - 0x80))),
            Some(byte @ 0xa0..0xb8) => Header::Map(Some(usize::from(byte - 0xa0))),
            _ => return self.any_header(),
        };
        self.at += 1;
        Ok(header)
    }

    #[inline]
    fn any_header(&mut self) -> Result<Header> {
        let start = self.at;
        let mut decoder = Decoder::from(&self.bytes[start..]);
        let header = decoder.pull().map_err(|error| match error {
            ciborium_ll::Error::Io(_) => self.truncated(),
            ciborium_ll::Error::Syntax(_) => {
                Error::malformed(format!("no CBOR item begins with {:#04x}", self.bytes[start])).at(start)
            }
        })?;
        self.at += decoder.offset();
        match header {
            Header::Simple(..32) if self.at - start > 1 => {
                Err(Error::malformed("a simple value below 32 takes two bytes").at(start))
            }
            Header::Float(number) if number.is_nan() => {
                Ok(Header::Float(widen_nan(&self.bytes[start + 1..self.at])))
            }
            _ => Ok(header),
        }
    }

    /// Moves past a break, if one is next.
    #[inline]
    pub fn take_break(&mut self) -> bool {
        let found = self.bytes.get(self.at) == Some(&BREAK);
        self.at += usize::from(found);
        found
    }

    /// Appends the contents of the byte string whose header gave `len`.
    pub fn bytes(&mut self, len: Option<usize>, out: &mut Vec<u8>) -> Result<()> {
        self.chunks(Header::Bytes(len), |chunk, _| {
            out.extend_from_slice(chunk);
            Ok(())
        })
    }

    /// As [`Input::bytes`]. Each chunk must be valid by itself.
    #[inline]
    pub fn text(&mut self, len: Option<usize>, out: &mut String) -> Result<()> {
        self.chunks(Header::Text(len), |chunk, start| {
            let text = simdutf8::compat::from_utf8(chunk);
            out.push_str(text.map_err(|error| ErrorKind::InvalidText.at(start + error.valid_up_to()))?);
            Ok(())
        })
    }

    #[inline]
    fn chunks(&mut self, string: Header, mut each: impl FnMut(&[u8], usize) -> Result<()>) -> Result<()> {
        let mut take = |input: &mut Self, len| {
            let start = input.at;
            let chunk = input.bytes[start..].get(..len).ok_or_else(|| input.truncated())?;
            input.at += len;
            each(chunk, start)
        };
        if let Header::Bytes(Some(len)) | Header::Text(Some(len)) = string {
            return take(self, len);
        }
        while !self.take_break() {
            let start = self.at;
            match (string, self.header()?) {
                (Header::Bytes(_), Header::Bytes(Some(len))) | (Header::Text(_), Header::Text(Some(len))) => {
                    take(self, len)?
                }
                _ => {
                    return Err(
                        Error::malformed("a chunk must be a definite string of its string's type").at(start)
                    );
                }
            }
        }
        Ok(())
    }

    fn truncated(&self) -> Error {
        ErrorKind::Truncated.at(self.bytes.len())
    }
}

/// The NaN of 2, 4 or 8 bytes as an f64 with the same sign and payload. A cast would make it quiet.
#[cold]
fn widen_nan(bytes: &[u8]) -> f64 {
    let mut wide = [0; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    let missing_exponent_bits = match bytes.len() {
        2 => 6,
        4 => 3,
        _ => 0,
    };
    // The shift repeats the sign; the exponent, which is all ones, then covers the copies.
    f64::from_bits((i64::from_be_bytes(wide) >> missing_exponent_bits) as u64 | f64::INFINITY.to_bits())
}
