//! The lines of a text file, left in its own encoding so that offsets stay those of the file.

use std::io::{self, BufRead, Read};

const MARK: u16 = 0xfeff;
const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The texts that we read begin with an ASCII character, so a zero beside it means UTF-16.
    pub fn of(head: &[u8]) -> Self {
        match head {
            [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    fn width(self) -> usize {
        if self == Self::Utf8 { 1 } else { 2 }
    }

    /// The code units of `text` after any byte-order mark. Half a unit is given as U+FFFD.
    pub fn units(self, text: &[u8]) -> impl Iterator<Item = u16> {
        let text = text.strip_prefix(UTF8_MARK).filter(|_| self == Self::Utf8).unwrap_or(text);
        let units = text.chunks(self.width()).map(move |unit| match (self, unit) {
            (Self::Utf8, &[byte]) => byte.into(),
            (Self::Utf16Le, &[low, high]) | (Self::Utf16Be, &[high, low]) => u16::from_le_bytes([low, high]),
            _ => char::REPLACEMENT_CHARACTER as u16,
        });
        units.skip_while(|&unit| unit == MARK)
    }

    pub fn is_blank(self, text: &[u8]) -> bool {
        self.units(text).all(is_space)
    }
}

pub(crate) fn is_space(unit: u16) -> bool {
    matches!(u8::try_from(unit), Ok(b' ' | b'\t' | b'\n' | b'\r'))
}

/// A line that is not blank, with its line ending.
pub(crate) struct Line {
    pub bytes: Vec<u8>,
    pub number: u64,
    pub start: u64,
}

pub(crate) struct Lines<R> {
    input: R,
    encoding: Encoding,
    /// Nothing longer is held. One byte more is kept, so that the reader refuses it.
    longest: usize,
    lines: u64,
    pub offset: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, encoding: Encoding, longest: usize) -> Self {
        Self { input, encoding, longest, lines: 0, offset: 0 }
    }

    pub fn next(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        loop {
            let start = self.offset;
            self.read_line(&mut bytes)?;
            self.offset += bytes.len() as u64;
            self.lines += 1;
            if bytes.is_empty() {
                return Ok(None);
            } else if !self.encoding.is_blank(&bytes) {
                return Ok(Some(Line { bytes, number: self.lines, start }));
            }
            bytes.clear();
        }
    }

    /// Makes `line`, the last that was read, run to the end of the file.
    pub fn extend_to_end(&mut self, line: &mut Line) -> io::Result<usize> {
        let added = self.up_to_limit(line.bytes.len()).read_to_end(&mut line.bytes)?;
        self.offset += added as u64;
        Ok(added)
    }

    fn up_to_limit(&mut self, held: usize) -> io::Take<&mut R> {
        self.input.by_ref().take((self.longest as u64 + 1).saturating_sub(held as u64))
    }

    fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<()> {
        // In UTF-16 the byte of a line feed may also be half of some other character.
        while self.up_to_limit(line.len()).read_until(b'\n', line)? > 0 {
            if !line.len().is_multiple_of(self.encoding.width()) {
                self.input.by_ref().take(1).read_to_end(line)?;
            }
            let last = &line[line.len().saturating_sub(self.encoding.width())..];
            if self.encoding.units(last).eq([u16::from(b'\n')]) {
                break;
            }
        }
        Ok(())
    }
}
