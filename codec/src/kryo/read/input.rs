//! Kryo's numbers and strings. Each has one spelling, the one that Java writes, and any other is refused.

use std::marker::PhantomData;

use crate::kryo::version::{Version, reorder};
use crate::{Error, ErrorKind, Result};

/// What a reader accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::kryo) enum Strictness {
    /// Only what Java writes.
    Exact,
    /// Also what Java's reader lets through, so an error means that Java would throw.
    AsJava,
}

#[derive(Clone, Copy)]
pub(super) struct Input<'a, V> {
    record: &'a [u8],
    pub at: usize,
    strictness: Strictness,
    version: PhantomData<V>,
}

/// A string that has been read.
pub(super) enum Chars<'a> {
    /// ASCII, with the top bit set in the last byte.
    Marked(&'a [u8]),
    /// Valid UTF-8.
    Utf8(&'a [u8]),
    /// It has surrogates, and is in the buffer that was passed.
    Units,
}

impl Chars<'_> {
    /// `units` is the buffer that it was read with.
    pub fn to_string(&self, units: &[u16]) -> Result<String> {
        Ok(match self {
            Chars::Marked(bytes) => bytes.iter().map(|&byte| char::from(byte & 0x7f)).collect(),
            Chars::Utf8(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Chars::Units => String::from_utf16(units).map_err(|_| ErrorKind::InvalidText)?,
        })
    }
}

impl<'a, V: Version> Input<'a, V> {
    pub fn new(record: &'a [u8], strictness: Strictness) -> Self {
        Self { record, at: 0, strictness, version: PhantomData }
    }

    pub fn from(self, at: usize) -> Self {
        Self { at, ..self }
    }

    #[inline(always)]
    pub fn forgives(&self) -> bool {
        V::RULES.can_forgive && self.strictness == Strictness::AsJava
    }

    pub fn record(&self) -> &'a [u8] {
        self.record
    }

    #[inline(always)]
    pub fn peek(&self) -> Result<u8> {
        self.record.get(self.at).copied().ok_or_else(|| self.truncated())
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Ok(byte)
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let taken = self.record[self.at..].get(..len).ok_or_else(|| self.truncated())?;
        self.at += len;
        Ok(taken)
    }

    /// A number of a fixed width, as little-endian.
    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(reorder::<V, N>(self.take(N)?.try_into().expect("that many were taken")))
    }

    #[inline(always)]
    pub fn flag(&mut self) -> Result<bool> {
        match self.byte()? {
            byte if byte <= 1 || self.forgives() => Ok(byte == 1),
            _ => Err(Error::malformed("a boolean is neither 0 nor 1").at(self.at - 1)),
        }
    }

    #[inline(always)]
    pub fn uv32(&mut self) -> Result<u32> {
        if self.forgives() {
            return self.groups(5);
        }
        let at = self.at;
        self.uv64()?.try_into().map_err(|_| misspelled_number(at))
    }

    /// Up to `most` groups of seven bits, as Java reads them.
    fn groups(&mut self, most: u32) -> Result<u32> {
        let mut number = 0;
        for group in 0..most {
            let byte = self.byte()?;
            number |= u32::from(byte & 0x7f) << (7 * group);
            if byte < 0x80 {
                break;
            }
        }
        Ok(number)
    }

    /// As LEB128, but the ninth byte is the last and has eight bits.
    #[inline(always)]
    pub fn uv64(&mut self) -> Result<u64> {
        if let byte @ ..0x80 = self.peek()? {
            self.at += 1;
            return Ok(byte.into());
        }
        let Some((number, len)) = long_number(&self.record[self.at..]) else {
            return Err(self.truncated());
        };
        if self.record[self.at + len - 1] == 0 && !self.forgives() {
            return Err(misspelled_number(self.at));
        }
        self.at += len;
        Ok(number)
    }

    /// A length, which is written plus one.
    #[inline(always)]
    pub fn length(&mut self) -> Result<u32> {
        let at = self.at;
        let number = self.uv32()?;
        self.less_one(number, at)
    }

    #[inline(always)]
    fn less_one(&self, number: u32, at: usize) -> Result<u32> {
        number.checked_sub(1).or(self.forgives().then_some(0)).ok_or_else(|| null_length(at))
    }

    /// A flag and a length in one number.
    #[inline(always)]
    pub fn flagged_length(&mut self) -> Result<(bool, u32)> {
        let (at, first) = (self.at, self.byte()?);
        let mut number = u32::from(first & 0x3f);
        if first & 0x40 != 0 && self.forgives() {
            number |= self.groups(4)? << 6;
        } else if first & 0x40 != 0 {
            match self.uv64()? {
                high @ 1..0x400_0000 => number |= (high as u32) << 6,
                _ => return Err(misspelled_number(at)),
            }
        }
        Ok((first >= 0x80, self.less_one(number, at)?))
    }

    /// A string whose uncounted form may be up to `longest` characters long.
    #[inline(always)]
    pub fn string(&mut self, longest: usize, units: &mut Vec<u16>) -> Result<Chars<'a>> {
        let at = self.at;
        if self.peek()? < 0x80 {
            let len = marked_len(&self.record[at..]).ok_or_else(|| self.truncated())?;
            return if len <= longest || self.forgives() {
                self.take(len).map(Chars::Marked)
            } else {
                Err(misspelled_string(at))
            };
        }
        let len = self.flagged_length()?.1 as usize;
        let bytes = self.take(len)?;
        if !bytes.is_ascii() {
            self.at -= len;
            return self.beyond_ascii(len, units);
        }
        if (2..=longest).contains(&len) && !self.forgives() {
            Err(misspelled_string(at))
        } else {
            Ok(Chars::Utf8(bytes))
        }
    }

    /// Java goes by the first byte of each unit, and checks nothing.
    fn any_units(&mut self, len: usize, units: &mut Vec<u16>) -> Result<Chars<'a>> {
        units.clear();
        for _ in 0..len {
            let first = self.byte()?;
            let (bits, following) = match first {
                ..0x80 => (first, 0),
                0xc0..0xe0 => (first & 0x1f, 1),
                0xe0..0xf0 => (first & 0x0f, 2),
                _ => (0, 0),
            };
            units.push(
                self.take(following)?
                    .iter()
                    .fold(bits.into(), |unit, &byte| unit << 6 | u16::from(byte & 0x3f)),
            );
        }
        Ok(Chars::Units)
    }

    /// `len` UTF-16 units, each as 1 to 3 bytes of UTF-8.
    #[inline(never)]
    fn beyond_ascii(&mut self, len: usize, units: &mut Vec<u16>) -> Result<Chars<'a>> {
        if self.forgives() {
            return self.any_units(len, units);
        }
        let (start, mut missing, mut widest) = (self.at, len, 0);
        while missing != 0 {
            let bytes = self.take(missing)?;
            missing = bytes.iter().filter(|&&byte| byte & 0xc0 == 0x80).count();
            widest = bytes.iter().fold(widest, |widest, &byte| byte.max(widest));
        }
        self.take(self.record[self.at - 1].leading_ones().clamp(1, 3) as usize - 1)?;
        let mut bytes = &self.record[start..self.at];
        if widest < 0xf0 && simdutf8::basic::from_utf8(bytes).is_ok() {
            return Ok(Chars::Utf8(bytes));
        }
        units.clear();
        while !bytes.is_empty() {
            let bits = |byte: u8| u16::from(byte & 0x3f);
            let (unit, width) = match *bytes {
                [only @ ..0x80, ..] => (only.into(), 1),
                [first @ 0xc2..0xe0, last @ 0x80..0xc0, ..] => (bits(first) << 6 | bits(last), 2),
                [first @ 0xe0..0xf0, next @ 0x80..0xc0, last @ 0x80..0xc0, ..]
                    if first > 0xe0 || next >= 0xa0 =>
                {
                    (bits(first) << 12 | bits(next) << 6 | bits(last), 3)
                }
                _ => return Err(ErrorKind::InvalidText.at(self.at - bytes.len())),
            };
            units.push(unit);
            bytes = &bytes[width..];
        }
        Ok(Chars::Units)
    }

    #[cold]
    pub fn truncated(&self) -> Error {
        ErrorKind::Truncated.at(self.record.len())
    }
}

/// The number that `bytes` begin with, and how many of them spell it.
#[inline(always)]
pub(super) fn long_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let word = bytes.first_chunk().map_or_else(|| padded(bytes), |word| u64::from_le_bytes(*word));
    let ends = !word & 0x8080_8080_8080_8080;
    let len = ends.trailing_zeros() as usize / 8 + 1;
    let last = *bytes.get(len - 1)?;
    // Seven bits from each byte up to the first end, by halves.
    let bits = word & (ends ^ ends.wrapping_sub(1)) & 0x7f7f_7f7f_7f7f_7f7f;
    let bits = bits & 0x007f_007f_007f_007f | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
    let bits = bits & 0x0000_3fff_0000_3fff | (bits & 0x3fff_0000_3fff_0000) >> 2;
    let bits = bits & 0x0fff_ffff | (bits >> 32) << 28;
    Some((if ends == 0 { bits | u64::from(last) << 56 } else { bits }, len))
}

/// Fewer than eight bytes, and then zeros.
#[cold]
fn padded(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How many bytes there are up to the first with its top bit set, and with it.
#[inline(always)]
fn marked_len(bytes: &[u8]) -> Option<usize> {
    let (words, tail) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let marks = u64::from_le_bytes(word) & 0x8080_8080_8080_8080;
        if marks != 0 {
            return Some(8 * index + marks.trailing_zeros() as usize / 8 + 1);
        }
    }
    Some(8 * words.len() + tail.iter().position(|&byte| byte >= 0x80)? + 1)
}

#[cold]
fn misspelled_number(at: usize) -> Error {
    Error::malformed("a number is padded or too long").at(at)
}

#[cold]
fn misspelled_string(at: usize) -> Error {
    Error::malformed("a string is not in the form that Kryo gives one of its length").at(at)
}

#[cold]
fn null_length(at: usize) -> Error {
    Error::malformed("a length stands for null, where there must be a value").at(at)
}
