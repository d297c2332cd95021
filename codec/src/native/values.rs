//! The decoder's one pass over the values, which turns tag number `i` into cell number `i`.
//!
//! The common kinds are read in a loop small enough to live in registers. It hands any other tag to
//! [`Source::uncommon`], one value at a time.

use std::ops::Range;

use super::cursor::Cursor;
use super::frame::Sections;
use super::labels::Definition;
use crate::graph::cell::{Cell, HELD, NO_LABEL, SHARED};
use crate::graph::tag::{
    self, FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE, LABELLED, REFERENCE, UNUSED,
};
use crate::graph::{primitive, value};
use crate::seams::Seams;
use crate::{Error, ErrorKind, Kind, Result};

const FIRST_CHAR: u8 = tag::family(Kind::Char).first;
const FIRST_VARIANT: u8 = tag::family(Kind::Variant).first;

/// Cells are zeroed this many at a time, so that they are still in the cache when they are filled.
const BATCH: usize = 512;

/// A record whose frame and labels have been read, and whose text is known to be UTF-8.
pub(super) struct Source<'a> {
    pub record: &'a [u8],
    pub sections: &'a Sections<'a>,
    pub text: &'a str,
    pub definitions: &'a [Definition],
}

/// A node that its handler has yet to read. Until then its cell is a tuple of the carried nodes.
pub(super) struct Unread {
    pub slot: usize,
    pub index: u32,
    pub carried: Range<usize>,
    pub body: (usize, usize),
}

/// How far the values so far have got through each part of the record.
///
/// Claims are 64 bits wide, so they cannot wrap. One that passes the end of its section is caught when
/// the totals are checked, before any cell is used.
#[derive(Clone, Copy)]
struct Progress {
    index: usize,
    /// The offset in the record of the next number.
    number_at: usize,
    cells: u64,
    text: u64,
    blobs: u64,
    labels: usize,
}

pub(super) fn read<S: Seams>(
    source: &Source<'_>,
    unread: &mut Vec<Unread>,
    seams: &mut S,
) -> Result<Vec<Cell>> {
    let Sections { tags, numbers, .. } = source.sections;
    let count = tags.rest().len();
    let mut cells = Vec::with_capacity(count);
    let mut progress =
        Progress { index: 0, number_at: numbers.offset(), cells: 1, text: 0, blobs: 0, labels: 0 };
    seams.begin_read();
    while progress.index < count {
        cells.resize(count.min(progress.index + BATCH), Cell::NULL);
        let filled = source.fill(&mut cells, &mut progress, unread, seams);
        filled.map_err(|error| error.at(tags.offset() + progress.index))?;
    }
    source.check_all_claimed(&progress).map(|()| cells)
}

impl Progress {
    /// Children must come after their container, or nothing would lead to it from the root.
    #[inline(always)]
    fn claim_cells(&mut self, extent: u64) -> Result<u64, &'static str> {
        if self.cells <= self.index as u64 {
            return Err("no container holds this value");
        }
        Ok(claim(&mut self.cells, extent))
    }

    #[inline(always)]
    fn claim_text(&mut self, extent: u64, text: &str) -> Result<u64, &'static str> {
        let word = claim(&mut self.text, extent);
        let is_boundary = match usize::try_from(self.text).ok().and_then(|end| text.as_bytes().get(end)) {
            Some(&next) => next as i8 >= -0x40,
            None => self.text == text.len() as u64,
        };
        if is_boundary { Ok(word) } else { Err("a text ends inside a character, or past its section") }
    }

    fn claim_blob(&mut self, kind: Kind, extent: u64, blobs: &[u8]) -> Result<u64, &'static str> {
        let bytes =
            blobs[self.blobs as usize..].get(..extent as usize).ok_or("a blob ends past its section")?;
        primitive::flaw(kind, bytes).map_or_else(|| Ok(claim(&mut self.blobs, extent)), Err)
    }

    /// Labels are defined in order of first use.
    #[inline(always)]
    fn use_label<'a>(
        &mut self,
        rank: u64,
        definitions: &'a [Definition],
    ) -> Result<&'a Definition, &'static str> {
        let rank = rank as usize;
        if rank >= self.labels {
            std::hint::cold_path();
            if rank > self.labels {
                return Err("a label is used before an earlier one");
            }
            self.labels += 1;
        }
        definitions.get(rank).ok_or("a label is not defined")
    }
}

/// The word of a cell whose contents are the next `extent` of some storage. An extent is at most 32 bits.
#[inline(always)]
fn claim(next: &mut u64, extent: u64) -> u64 {
    std::mem::replace(next, *next + extent) << 32 | extent
}

/// Why the inner loop stopped before the end of its batch.
enum Stop {
    /// The value's tag and number are sound so far, and `uncommon` must do the rest.
    Uncommon(u64),
    BadReference(u64),
    Malformed(&'static str),
}

impl From<&'static str> for Stop {
    fn from(reason: &'static str) -> Self {
        Stop::Malformed(reason)
    }
}

impl Source<'_> {
    /// Fills `cells` from `progress.index` on. After an error, that is the index of the value at fault.
    fn fill<S: Seams>(
        &self,
        cells: &mut [Cell],
        progress: &mut Progress,
        unread: &mut Vec<Unread>,
        seams: &mut S,
    ) -> Result<()> {
        loop {
            let number = match self.fill_common(cells, progress, seams) {
                Ok(()) => return Ok(()),
                Err(Stop::Uncommon(number)) => number,
                Err(Stop::BadReference(number)) => return Err(ErrorKind::BadReference(number).into()),
                Err(Stop::Malformed(reason)) => return Err(Error::malformed(reason)),
            };
            let cell = &mut cells[progress.index];
            self.uncommon(number, cell, progress, unread)?;
            if cell.is_node() {
                announce(progress.index, seams);
            }
            progress.index += 1;
        }
    }

    #[inline(never)]
    fn fill_common<S: Seams>(
        &self,
        cells: &mut [Cell],
        progress: &mut Progress,
        seams: &mut S,
    ) -> Result<(), Stop> {
        // A copy, because a local can stay in registers.
        let mut local = *progress;
        let stop = self.common(cells, &mut local, seams);
        *progress = local;
        stop
    }

    #[inline(always)]
    fn common<S: Seams>(
        &self,
        cells: &mut [Cell],
        progress: &mut Progress,
        seams: &mut S,
    ) -> Result<(), Stop> {
        let Source { record, text, definitions, .. } = *self;
        let tags = &self.sections.tags.rest()[..cells.len()];
        while let Some(&tag) = tags.get(progress.index) {
            let meaning = tag::meaning(tag);
            let number = load(record, progress.number_at) & meaning.mask | u64::from(meaning.implied);
            progress.number_at += usize::from(meaning.width);
            if number < meaning.least {
                return Err("a number is padded".into());
            }
            let (word, head);
            if tag < FIRST_CHAR {
                (word, head) = (number, u32::from(tag));
            } else if (REFERENCE.first..UNUSED).contains(&tag) {
                let target = seams.resolve(number as u32);
                // Cells from this one on are still null.
                let node = cells.get_mut(target as usize).filter(|cell| cell.is_node());
                node.ok_or(Stop::BadReference(number))?.head |= SHARED;
                (word, head) = (target.into(), u32::from(tag));
            } else {
                if (FIRST_NODE..FIRST_BLOB).contains(&tag) {
                    (word, head) = (progress.claim_text(number, text)?, u32::from(tag) | HELD);
                } else if (FIRST_CONTAINER..FIRST_VARIANT).contains(&tag) {
                    if number as u8 & meaning.misaligned != 0 {
                        return Err("a map has a key with no value".into());
                    }
                    (word, head) = (progress.claim_cells(number)?, u32::from(tag) | HELD);
                } else if (LABELLED.first..REFERENCE.first).contains(&tag) {
                    let cell =
                        match (*progress.use_label(number, definitions)?, record.get(progress.number_at)) {
                            (Definition::Record(cell), _) => cell,
                            (Definition::Named { label, kind }, Some(&extent @ ..0x80))
                                if kind.holds(extent.into()) =>
                            {
                                progress.number_at += 1;
                                Cell::spanning(kind, 0, extent.into()).with_label(label).held_again()
                            }
                            _ => return Err(Stop::Uncommon(number)),
                        };
                    (word, head) = (progress.claim_cells(cell.extent().into())?, cell.head);
                } else {
                    return Err(Stop::Uncommon(number));
                }
                announce(progress.index, seams);
            }
            cells[progress.index] = Cell { word, head };
            progress.index += 1;
        }
        Ok(())
    }

    /// Characters, blobs, and labelled nodes other than records and short containers.
    #[inline(always)]
    fn uncommon(
        &self,
        number: u64,
        cell: &mut Cell,
        progress: &mut Progress,
        unread: &mut Vec<Unread>,
    ) -> Result<()> {
        let (tag, blobs) = (self.sections.tags.rest()[progress.index], self.sections.blobs.rest());
        cell.head = tag.into();
        match tag {
            FIRST_CHAR..FIRST_WIDE => {
                cell.word = char::from_u32(number as u32).ok_or(ErrorKind::InvalidText)?.into()
            }
            FIRST_WIDE..FIRST_CONTAINER => {
                cell.word = progress.claim_blob(cell.kind(), number, blobs).map_err(Error::malformed)?;
                cell.head |= if tag >= FIRST_NODE { HELD } else { 0 };
            }
            _ if (LABELLED.first..REFERENCE.first).contains(&tag) => {
                let mut numbers = Cursor::new(self.record, progress.number_at);
                let extent = numbers.varint32()?;
                let (kind, label) = match self.definitions[number as usize] {
                    Definition::Named { label, kind } if kind.is_container() => {
                        kind.check_children(extent).map(|()| (kind, label))?
                    }
                    Definition::Named { label, kind } => (kind, label),
                    Definition::Handled { slot } => {
                        let (len, first) = (numbers.prefixed()?.len(), progress.cells as usize);
                        let (carried, body) = (
                            first..first.saturating_add(extent as usize),
                            (numbers.offset() - len, numbers.offset()),
                        );
                        unread.push(Unread { slot, index: progress.index as u32, carried, body });
                        (Kind::Tuple, NO_LABEL)
                    }
                    Definition::Record(_) => unreachable!("records are common"),
                };
                progress.number_at = numbers.offset();
                let claimed = match kind {
                    _ if kind.is_container() => progress.claim_cells(extent.into()),
                    Kind::Text => progress.claim_text(extent.into(), self.text),
                    _ => progress.claim_blob(kind, extent.into(), blobs),
                };
                cell.word = claimed.map_err(Error::malformed)?;
                cell.head = Cell::spanning(kind, 0, extent).with_label(label).head | HELD;
            }
            _ => return Err(Error::malformed(format!("unknown tag {tag:#04x}"))),
        }
        Ok(())
    }

    #[inline]
    fn check_all_claimed(&self, progress: &Progress) -> Result<()> {
        let Sections { labels, tags, numbers, text, blobs } = self.sections;
        check_claimed("tags", tags, progress.cells)?;
        check_claimed("numbers", numbers, (progress.number_at - numbers.offset()) as u64)?;
        check_claimed("text", text, progress.text)?;
        check_claimed("blobs", blobs, progress.blobs)?;
        if progress.labels != self.definitions.len() {
            return Err(Error::malformed("a label is never used").at(labels.offset()));
        }
        Ok(())
    }
}

#[inline(always)]
fn announce<S: Seams>(index: usize, seams: &mut S) {
    S::pause();
    seams.node_read(index as u32);
}

#[inline(always)]
fn check_claimed(name: &str, section: &Cursor<'_>, claimed: u64) -> Result<()> {
    let len = section.rest().len() as u64;
    if claimed == len {
        return Ok(());
    }
    let reason = format!("the {name} section has {len} bytes, but the values use {claimed}");
    Err(Error::malformed(reason).at(section.offset() + claimed.min(len) as usize))
}

/// Eight bytes from `at`, with zeros for any past the end. A number that runs out of its section is
/// caught afterwards, when the section's length is checked.
#[inline(always)]
pub(crate) fn load(record: &[u8], at: usize) -> u64 {
    if at < record.len().saturating_sub(7) {
        return u64::from_le_bytes(record[at..at + 8].try_into().expect("the range is eight long"));
    }
    std::hint::cold_path();
    value::from_significant(record.get(at..).unwrap_or_default()) as u64
}
