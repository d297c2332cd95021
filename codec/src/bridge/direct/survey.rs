//! Where each tier of a record begins, and reading one value's tag and number from there.

use std::cell::Cell;

use super::definitions::Definition;
use crate::Kind;
use crate::Value;
use crate::graph::tag::{
    self, FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE, Family, LABELLED, REFERENCE,
};
use crate::graph::{primitive, value};
use crate::native::{Cursor, Sections, load};

/// The offsets of a tier's next value: the first two in the record, and the others in their sections.
#[derive(Clone, PartialEq)]
pub(super) struct Offsets {
    pub tag: Cell<usize>,
    pub number: Cell<usize>,
    pub text: Cell<usize>,
    pub blob: Cell<usize>,
    pub depth: usize,
}

impl Offsets {
    #[inline]
    pub fn new([tag, number, text, blob]: [usize; 4], depth: usize) -> Self {
        Self { tag: tag.into(), number: number.into(), text: text.into(), blob: blob.into(), depth }
    }
}

/// A false claim may pass the end of its section, where nothing can then be read.
#[inline(always)]
pub(super) fn advance(offset: &Cell<usize>, by: usize) {
    offset.set(offset.get().wrapping_add(by));
}

/// A record whose frame and labels have been read, and whose text is known to be UTF-8.
pub(super) struct Source<'s, 'de> {
    pub record: &'de [u8],
    pub labels: &'de [u8],
    pub text: &'de str,
    pub blobs: &'de [u8],
    pub definitions: &'s [Definition],
    /// Each tier's, and then the ends of the sections.
    pub tiers: &'s [Offsets],
    /// How many labels have been used, breadth first.
    pub used: Cell<usize>,
    /// Whatever is read from now on counts for nothing.
    pub has_given_up: Cell<bool>,
}

/// A value without its contents.
#[derive(Clone, Copy)]
pub(super) struct Head<'s> {
    pub kind: Kind,
    /// A scalar's bits, or a node's extent.
    pub number: u64,
    pub label: Option<&'s Definition>,
}

impl<'s, 'de> Source<'s, 'de> {
    /// Fills `tiers` with the start of each. The last needs no pass, since its values are checked as they are read.
    pub fn survey(&self, sections: &Sections<'_>, tiers: &mut Vec<Offsets>, most: usize) -> Option<()> {
        let next = Offsets::new([sections.tags.offset(), sections.numbers.offset(), 0, 0], 0);
        let (end, mut values) = (sections.numbers.offset(), 1);
        tiers.clear();
        for depth in 0..most {
            tiers.push(Offsets { depth, ..next.clone() });
            if values == end - next.tag.get() {
                return Some(());
            }
            let tags = self.record[next.tag.get()..end].get(..values).filter(|_| values > 0)?;
            values = self.pass(tags, &next)?;
        }
        None
    }

    /// Moves past these values, and gives the count of their children.
    #[inline(always)]
    fn pass(&self, tags: &[u8], at: &Offsets) -> Option<usize> {
        let mut children = 0_u64;
        for &tag in tags {
            let width = usize::from(tag::width(tag));
            if tag < FIRST_WIDE {
                advance(&at.number, width);
                continue;
            }
            if LABELLED.is_small(tag) {
                children += self.labelled(tag, (tag - LABELLED.first).into(), &at.number)?.number;
                continue;
            }
            let meaning = tag::meaning(tag);
            let number = load(self.record, at.number.get()) & meaning.mask | u64::from(meaning.implied);
            advance(&at.number, width);
            match tag {
                _ if tag >= LABELLED.first => children += self.labelled(tag, number, &at.number)?.number,
                FIRST_CONTAINER.. => children += number,
                FIRST_NODE..FIRST_BLOB => advance(&at.text, number as usize),
                _ => advance(&at.blob, number as usize),
            }
        }
        advance(&at.tag, tags.len());
        children.try_into().ok()
    }

    #[inline(always)]
    fn labelled(&self, tag: u8, rank: u64, number_at: &Cell<usize>) -> Option<Head<'s>> {
        let rank = rank as usize;
        if tag >= REFERENCE.first {
            return None;
        }
        if rank >= self.used.get() {
            std::hint::cold_path();
            (rank == self.used.get()).then(|| self.used.set(rank + 1))?;
        }
        let label = self.definitions.get(rank)?;
        let number = match self.record.get(number_at.get()) {
            _ if label.kind == Kind::Record => label.names.len() as u64,
            Some(&extent @ ..0x80) => {
                advance(number_at, 1);
                extent.into()
            }
            _ => {
                let mut numbers = Cursor::new(self.record, number_at.get());
                let extent = numbers.varint32().ok()?;
                number_at.set(numbers.offset());
                extent.into()
            }
        };
        Some(Head { kind: label.kind, number, label: Some(label) })
    }

    #[inline(always)]
    pub fn peek(&self, at: &Offsets) -> u8 {
        self.record.get(at.tag.get()).copied().unwrap_or(u8::MAX)
    }

    /// Moves past `tag`, which is the next, and gives its number unless that is padded.
    #[inline(always)]
    pub fn number(&self, tag: u8, at: &Offsets) -> Option<u64> {
        let meaning = tag::meaning(tag);
        let number = load(self.record, at.number.get()) & meaning.mask | u64::from(meaning.implied);
        advance(&at.tag, 1);
        advance(&at.number, meaning.width.into());
        (number >= meaning.least).then_some(number)
    }

    /// The number of the next value, if that is of this family and takes all its bytes, as a float's bits usually do.
    #[inline(always)]
    pub fn wide(&self, family: Family, at: &Offsets) -> Option<u64> {
        let ((tag, width), mut bytes) = (family.widest(), [0; 8]);
        bytes[..width].copy_from_slice(self.record.get(at.number.get()..)?.get(..width)?);
        (self.peek(at) == tag && bytes[width - 1] != 0).then(|| {
            advance(&at.tag, 1);
            advance(&at.number, width);
            u64::from_le_bytes(bytes)
        })
    }

    /// Moves past the next value's tag and number, whatever it is.
    #[inline(always)]
    pub fn head(&self, at: &Offsets) -> Option<Head<'s>> {
        let tag = self.peek(at);
        if LABELLED.is_small(tag) {
            advance(&at.tag, 1);
            return self.labelled(tag, (tag - LABELLED.first).into(), &at.number);
        }
        let (number, kind) = (self.number(tag, at)?, tag::meaning(tag).kind);
        if tag >= LABELLED.first {
            return self.labelled(tag, number, &at.number);
        }
        (!kind.needs_label()).then_some(Head { kind, number, label: None })
    }

    #[inline(always)]
    pub fn text(&self, len: u64, at: &Offsets) -> Option<&'de str> {
        let text = self.text.get(at.text.get()..at.text.get().wrapping_add(len as usize))?;
        advance(&at.text, text.len());
        Some(text)
    }

    #[inline(always)]
    pub fn blob(&self, len: u64, at: &Offsets) -> Option<&'de [u8]> {
        let blob = self.blobs.get(at.blob.get()..)?.get(..len as usize)?;
        advance(&at.blob, blob.len());
        Some(blob)
    }

    /// The scalar that begins with `head`.
    #[inline]
    pub fn scalar(&self, Head { kind, number, .. }: Head<'_>, at: &Offsets) -> Option<Value> {
        let bits = match kind {
            Kind::I128 | Kind::U128 => value::from_significant(
                self.blob(number, at).filter(|bytes| primitive::flaw(kind, bytes).is_none())?,
            ),
            _ => number.into(),
        };
        Value::from_unchecked_bits(kind, bits).filter(|_| !kind.is_node())
    }

    /// Moves past the next value of this tier and all that it holds, and checks them.
    pub fn skip(&self, first: &Offsets) -> Option<()> {
        let mut values = 1;
        for at in self.tiers.get(first.depth..self.tiers.len() - 1)? {
            for _ in 0..std::mem::take(&mut values) {
                let head @ Head { kind, number, .. } = self.head(at)?;
                match kind {
                    Kind::Text => self.text(number, at).map(drop)?,
                    _ if kind.is_container() => values += kind.holds(number as u32).then_some(number)?,
                    _ if kind.is_node() => {
                        primitive::flaw(kind, self.blob(number, at)?).is_none().then_some(())?
                    }
                    _ => self.scalar(head, at).map(drop)?,
                }
            }
            if values == 0 {
                return Some(());
            }
            // Each value takes a byte, so a greater claim is false.
            (values <= self.record.len() as u64).then_some(())?;
        }
        None
    }
}
