//! JSON values one after another: a line each, indented over many lines, or several to a line.
//!
//! A string cannot hold a line break, so after damage reading starts again at a line.

use truecopy::ErrorKind;

use super::Flaw;
use super::nesting::Nesting;
use crate::document::Parser;
use crate::encoding::{Encoding, MARK, RECORD_SEPARATOR, UTF8_MARK, is_space};
use crate::error::Fault;
use crate::window::Window;
use crate::{Complaint, Document, Format, Place, Refusal};

#[derive(Clone)]
pub(crate) struct Text {
    pub encoding: Encoding,
    /// What ends a line: a line feed, or a carriage return in a file that has only those.
    feed: u16,
    line: u64,
    /// How far the first value of this line is indented.
    indent: usize,
    is_line_start: bool,
    pub is_by_line: bool,
    /// Whether any value has had one line to itself.
    has_lines: bool,
}

fn is_any(unit: Option<u16>, characters: &[u8]) -> bool {
    unit.and_then(|unit| u8::try_from(unit).ok()).is_some_and(|byte| characters.contains(&byte))
}

impl Text {
    /// For a file that begins with `head`.
    pub fn new(head: &[u8]) -> Self {
        let encoding = Encoding::of(head);
        let has = |character: u8| encoding.units(head).any(|unit| unit == u16::from(character));
        let feed = if !has(b'\n') && has(b'\r') { b'\r' } else { b'\n' }.into();
        Self { encoding, feed, line: 1, indent: 0, is_line_start: true, is_by_line: true, has_lines: false }
    }

    fn find(
        &self,
        window: &mut Window<'_>,
        from: usize,
        mut wanted: impl FnMut(u16) -> bool,
    ) -> Result<usize, Fault> {
        match self.encoding {
            Encoding::Utf8 => window.find(from, 1, |unit| wanted(unit[0].into())),
            wide => window.find(from, 2, |unit| wanted(wide.unit(unit))),
        }
    }

    fn unit_at(&self, window: &Window<'_>, at: usize) -> Option<u16> {
        window.bytes().get(at..at + self.encoding.width()).map(|unit| self.encoding.unit(unit))
    }

    /// The offset after the unit at `at`, unless the file ends there.
    fn after(&self, window: &Window<'_>, at: usize) -> usize {
        (at + self.encoding.width()).min(window.bytes().len())
    }

    fn line_end(&self, window: &mut Window<'_>, from: usize) -> Result<usize, Fault> {
        let feed = match self.encoding {
            Encoding::Utf8 => window.find_byte(from, self.feed as u8)?,
            _ => self.find(window, from, |unit| unit == self.feed)?,
        };
        Ok(self.after(window, feed))
    }

    fn value_end(&self, window: &mut Window<'_>, from: usize) -> Result<usize, Fault> {
        let mut nesting = Nesting::default();
        let last = self.find(window, from, |unit| nesting.ends_with(unit.min(0x80) as u8))?;
        Ok(self.after(window, last))
    }

    fn pass(&mut self, window: &mut Window<'_>, len: usize) {
        let passed = &window.bytes()[..len];
        self.line += match self.encoding {
            Encoding::Utf8 => memchr::memchr_iter(self.feed as u8, passed).count(),
            wide => wide.units(passed).filter(|&unit| unit == self.feed).count(),
        } as u64;
        if let Some(last) = len.checked_sub(self.encoding.width()) {
            self.is_line_start = self.unit_at(window, last) == Some(self.feed);
        }
        if self.is_line_start {
            self.indent = 0;
        }
        window.pass(len);
    }

    /// Passes white space, and the byte-order marks of files that were joined.
    pub fn pass_gap(&mut self, window: &mut Window<'_>) -> Result<bool, Fault> {
        let (start, width) = (window.offset(), self.encoding.width());
        while window.fill(width)? {
            let unit = self.encoding.unit(&window.bytes()[..width]);
            if window.offset() - start > window.limit() as u64 {
                return Err(Refusal::TooLong { start, limit: window.limit() }.into());
            } else if unit == self.feed {
                self.pass(window, width);
            } else if is_space(unit) || unit == MARK || unit == RECORD_SEPARATOR {
                self.indent += usize::from(self.is_line_start && is_space(unit));
                window.pass(width);
            } else if width == 1 && unit == 0xef && window.fill(3)? && window.bytes().starts_with(UTF8_MARK) {
                window.pass(UTF8_MARK.len());
            } else {
                break;
            }
        }
        Ok(!window.bytes().is_empty())
    }

    pub fn next(
        &mut self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
    ) -> Result<(Place, Result<Document, Flaw>), Fault> {
        let place = Place::Line(self.line);
        let (len, contents) =
            self.measure(window, parser).map_err(|fault| fault.at(Some(place).filter(|_| self.line > 1)))?;
        self.pass(window, len);
        Ok((place, contents))
    }

    fn measure(
        &mut self,
        window: &mut Window<'_>,
        parser: &mut Parser<'_>,
    ) -> Result<(usize, Result<Document, Flaw>), Fault> {
        if self.is_line_start {
            let end = self.line_end(window, 0)?;
            if let Ok(document) = self.parse(window, parser, end) {
                self.has_lines = true;
                return Ok((end, Ok(document)));
            }
        }
        let end = self.value_end(window, 0)?;
        let complaint = match self.parse(window, parser, end) {
            Ok(document) => match self.stray_after(window, end)? {
                None => {
                    self.is_by_line = false;
                    return Ok((end, Ok(document)));
                }
                Some(stray) => {
                    let end = self.line_end(window, stray)?;
                    let whole = self.parse(window, parser, end).err();
                    whole.unwrap_or_else(|| self.complaint(window, ErrorKind::TrailingBytes))
                }
            },
            Err(complaint) => complaint,
        };
        let from = if window.may_reread(end) { 0 } else { end.saturating_sub(self.encoding.width()) };
        let len = self.damage_end(window, from)?;
        let (len, flaw) = self.blame(window, len, complaint);
        Ok((len, Err(flaw)))
    }

    fn parse(&self, window: &Window<'_>, parser: &mut Parser<'_>, len: usize) -> Result<Document, Complaint> {
        let bytes = &window.bytes()[..len];
        // The codec tells the encoding by the start of what it is given, and damage there must not change its mind.
        let is_garbled = match self.encoding {
            Encoding::Utf8 => {
                Encoding::of(bytes) != Encoding::Utf8
                    || matches!(bytes, [1..=0xff, 0, ..] | [0, 1..=0xff, ..])
            }
            _ => matches!(self.unit_at(window, 0), Some(0 | 0x100..)),
        };
        if is_garbled {
            return Err(self.complaint(window, ErrorKind::InvalidText));
        }
        let marked = self.encoding.marked(bytes);
        // The file's own mark leaves room for this one. Only a prescan starts after it, and that reports no offsets.
        let start = window.offset().saturating_sub((marked.len() - len) as u64);
        let mut parsed = parser.parse(parser.from.unwrap_or(Format::Json), &marked, start);
        let complaint = match &mut parsed {
            Ok(document) => document.undecided.as_mut().map(|(_, complaint)| complaint),
            Err(complaint) => Some(complaint),
        };
        // One with no offset is placed at the value, not at the mark.
        if let Some(complaint) = complaint.filter(|complaint| complaint.offset().is_none()) {
            complaint.start = window.offset();
        }
        parsed.map_err(|complaint| Complaint { lines_before: self.line - 1, ..complaint })
    }

    fn complaint(&self, window: &Window<'_>, kind: ErrorKind) -> Complaint {
        Complaint { start: window.offset(), ..Complaint::new(Format::Json, kind.into()) }
    }

    /// Where something that is no value follows on the same line, as it does a piece from the middle of a larger value.
    fn stray_after(&self, window: &mut Window<'_>, end: usize) -> Result<Option<usize>, Fault> {
        if self.unit_at(window, end.saturating_sub(self.encoding.width())) == Some(self.feed) {
            return Ok(None);
        }
        let next = self.find(window, end, |unit| unit == self.feed || !is_space(unit))?;
        let first = self.unit_at(window, next);
        if next == window.bytes().len() || first == Some(MARK) || is_any(first, b"\n\r[{\"\0\x1e\xef") {
            return Ok(None);
        }
        let word_end = self.value_end(window, next)?;
        let word = self.encoding.marked(&window.bytes()[next..word_end]);
        // A digit that zeros cut off is the start of a value, and no reason to doubt the one before it.
        let is_value =
            matches!(*word, [b'0'..=b'9', 0]) || truecopy::json::read(&word, Default::default()).is_ok();
        Ok((!is_value).then_some(next))
    }

    /// The end of the line at `from`, and of all the lines after it that belong to the same value.
    fn damage_end(&self, window: &mut Window<'_>, from: usize) -> Result<usize, Fault> {
        let last_of = |line: &[u8]| {
            let mut units = line.rchunks(self.encoding.width()).map(|unit| self.encoding.unit(unit));
            units.find(|&unit| !is_space(unit))
        };
        let mut end = self.line_end(window, from)?;
        // A list is often written with an item on each line and no indentation, and then only its commas tell.
        let is_opening = is_any(last_of(&window.bytes()[..end]), b"[{");
        let (mut at, mut follows_comma, mut follows_scalar) = (end, false, false);
        loop {
            let first = self.find(window, at, |unit| unit == self.feed || !is_space(unit))?;
            let (indent, unit) = ((first - at) / self.encoding.width(), self.unit_at(window, first));
            if unit.is_none() {
                return Ok(end);
            }
            at = self.line_end(window, first)?;
            if unit == Some(self.feed) {
                continue;
            }
            let has_comma = is_any(last_of(&window.bytes()[first..at]), b",");
            let is_item = is_opening && indent == self.indent && has_comma;
            // Among values of one line each, one that is indented is a value all the same.
            let is_line =
                self.has_lines && self.is_by_line && !is_opening && is_any(unit, b"[{") && !has_comma;
            if is_any(unit, b"]},")
                || !follows_scalar && (indent > self.indent && !is_line || is_item || follows_comma)
            {
                (end, follows_comma, follows_scalar) = (at, is_item, false);
            } else if follows_scalar || is_any(unit, b"[{") {
                return Ok(end);
            } else {
                // It is an item too if the line after it goes on.
                follows_scalar = true;
            }
        }
    }

    /// Words the damage in the next `len` bytes. Zeros end it early, since a whole value may have been appended to them.
    fn blame(&self, window: &Window<'_>, len: usize, complaint: Complaint) -> (usize, Flaw) {
        let (width, start) = (self.encoding.width(), window.offset());
        let units = window.bytes()[..len].chunks(width).map(|unit| self.encoding.unit(unit));
        if let Some(first) = units.clone().position(|unit| unit == 0)
            && (start > 0 || units.clone().nth(first + 1) == Some(0))
        {
            let zeros_end = units.clone().rposition(|unit| unit == 0).map_or(len, |last| (last + 1) * width);
            let is_followed = is_any(self.unit_at(window, zeros_end), b"[{");
            let reason = Refusal::Zeros(start + (first * width) as u64);
            return (if is_followed { zeros_end } else { len }, reason.into());
        }
        let visible = units.clone().rposition(|unit| !is_space(unit)).map_or(0, |last| (last + 1) * width);
        let cut_at = start + visible.min(len) as u64;
        let is_cut = complaint.offset().is_some_and(|offset| offset >= cut_at);
        (len, Flaw { reason: complaint.into(), cut_at: is_cut.then_some(cut_at) })
    }
}
