//! Varints and length-prefixed bytes, both ways.

use crate::{Error, ErrorKind, Result};

/// Appends LEB128.
#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub(crate) fn varint_len(number: u64) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads one stretch of the input, and reports offsets from the start of the whole.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// The input up to the end of the stretch.
    input: &'a [u8],
    offset: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(input: &'a [u8], offset: usize) -> Self {
        Self { input, offset }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.input.get(self.offset..).unwrap_or_default()
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.input.get(self.offset).ok_or_else(|| self.truncated())?;
        self.offset += 1;
        Ok(byte)
    }

    #[inline]
    pub fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(len).ok().and_then(|len| self.rest().get(..len));
        let taken = taken.ok_or_else(|| self.truncated())?;
        self.offset += taken.len();
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let taken = *self.rest().first_chunk().ok_or_else(|| self.truncated())?;
        self.offset += N;
        Ok(taken)
    }

    /// Splits off the next `len` bytes.
    #[inline]
    pub fn section(&mut self, len: u64) -> Result<Cursor<'a>> {
        let start = self.offset.min(self.input.len());
        let end = start + self.take(len)?.len();
        Ok(Cursor::new(&self.input[..end], start))
    }

    #[inline]
    pub fn prefixed(&mut self) -> Result<&'a [u8]> {
        let len = self.varint()?;
        self.take(len)
    }

    #[inline(always)]
    pub fn name(&mut self) -> Result<&'a str> {
        let at = self.offset;
        str::from_utf8(self.prefixed()?).map_err(|_| ErrorKind::InvalidText.at(at))
    }

    #[inline]
    pub fn varint(&mut self) -> Result<u64> {
        match self.byte()? {
            byte @ ..0x80 => Ok(byte.into()),
            byte => self.long_varint(byte),
        }
    }

    #[inline]
    pub fn varint32(&mut self) -> Result<u32> {
        let at = self.offset;
        self.varint()?.try_into().map_err(|_| Error::malformed("a number is wider than 32 bits").at(at))
    }

    fn long_varint(&mut self, first: u8) -> Result<u64> {
        let at = self.offset - 1;
        let mut number = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.byte()?;
            if byte == 0 || (shift == 63 && byte > 1) {
                break;
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Error::malformed("a varint is padded or too long").at(at))
    }

    #[cold]
    fn truncated(&self) -> Error {
        ErrorKind::Truncated.at(self.input.len())
    }
}
