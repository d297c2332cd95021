//! Where each tier of a record begins, and reading one value's tag and number from there.

use std::cell::Cell;

use super::definitions::Definition;
use crate::Kind;
use crate::Value;
use crate::graph::tag::{self, FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE, LABELLED, REFERENCE};
use crate::graph::{primitive, value};
use crate::native::{Cursor, Sections, load};

/// The offsets of a tier's next value: the first two in the record, and the others in their sections.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Offsets {
    pub tag: usize,
    pub number: usize,
    pub text: usize,
    pub blob: usize,
}

/// A record whose frame and labels have been read, and whose text is known to be UTF-8.
pub(super) struct Source<'s, 'de> {
    pub record: &'de [u8],
    pub labels: &'de [u8],
    pub text: &'de str,
    pub blobs: &'de [u8],
    pub definitions: &'s [Definition],
    /// With fewer tiers than this below it, a value is deep enough to need a look at the stack.
    pub deep: usize,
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
        let mut next =
            Offsets { tag: sections.tags.offset(), number: sections.numbers.offset(), text: 0, blob: 0 };
        let (end, mut values) = (sections.numbers.offset(), 1);
        tiers.clear();
        while tiers.len() < most {
            tiers.push(next);
            if values == end - next.tag {
                return Some(());
            }
            let tags = self.record[next.tag..end].get(..values).filter(|_| values > 0)?;
            values = self.pass(tags, &mut next)?;
        }
        None
    }

    /// Moves past these values, and gives the count of their children.
    #[inline]
    fn pass(&self, tags: &[u8], offsets: &mut Offsets) -> Option<usize> {
        let (mut at, mut children) = (*offsets, 0_u64);
        for &tag in tags {
            if tag < FIRST_WIDE {
                at.number += usize::from(tag::width(tag));
                continue;
            }
            let meaning = tag::meaning(tag);
            let mut number = u64::from(meaning.implied);
            if meaning.width > 0 {
                number = load(self.record, at.number) & meaning.mask;
                at.number += usize::from(meaning.width);
            }
            match tag {
                _ if tag >= LABELLED.first => children += self.labelled(tag, number, &mut at.number)?.number,
                FIRST_CONTAINER.. => children += number,
                FIRST_NODE..FIRST_BLOB => at.text = at.text.wrapping_add(number as usize),
                _ => at.blob = at.blob.wrapping_add(number as usize),
            }
        }
        *offsets = Offsets { tag: at.tag + tags.len(), ..at };
        children.try_into().ok()
    }

    #[inline(always)]
    fn labelled(&self, tag: u8, rank: u64, number_at: &mut usize) -> Option<Head<'s>> {
        let rank = rank as usize;
        if tag >= REFERENCE.first {
            return None;
        }
        if rank >= self.used.get() {
            std::hint::cold_path();
            (rank == self.used.get()).then(|| self.used.set(rank + 1))?;
        }
        let label = self.definitions.get(rank)?;
        let number = match self.record.get(*number_at) {
            _ if label.kind == Kind::Record => label.names.len() as u64,
            Some(&extent @ ..0x80) => {
                *number_at += 1;
                extent.into()
            }
            _ => {
                let mut numbers = Cursor::new(self.record, *number_at);
                let extent = numbers.varint32().ok()?;
                *number_at = numbers.offset();
                extent.into()
            }
        };
        Some(Head { kind: label.kind, number, label: Some(label) })
    }

    #[inline(always)]
    pub fn peek(&self, at: &Offsets) -> u8 {
        self.record.get(at.tag).copied().unwrap_or(u8::MAX)
    }

    /// Moves past `tag`, which is the next, and gives its number unless that is padded.
    #[inline(always)]
    pub fn number(&self, tag: u8, at: &mut Offsets) -> Option<u64> {
        let meaning = tag::meaning(tag);
        let number = load(self.record, at.number) & meaning.mask | u64::from(meaning.implied);
        (at.tag, at.number) = (at.tag + 1, at.number + usize::from(meaning.width));
        (number >= meaning.least).then_some(number)
    }

    /// Moves past the next value's tag and number, whatever it is.
    #[inline(always)]
    pub fn head(&self, at: &mut Offsets) -> Option<Head<'s>> {
        let tag = self.peek(at);
        if LABELLED.is_small(tag) {
            at.tag += 1;
            return self.labelled(tag, (tag - LABELLED.first).into(), &mut at.number);
        }
        let (number, kind) = (self.number(tag, at)?, tag::meaning(tag).kind);
        if tag >= LABELLED.first {
            return self.labelled(tag, number, &mut at.number);
        }
        (!kind.needs_label()).then_some(Head { kind, number, label: None })
    }

    #[inline(always)]
    pub fn text(&self, len: u64, at: &mut Offsets) -> Option<&'de str> {
        let text = self.text.get(at.text..at.text.wrapping_add(len as usize))?;
        at.text += text.len();
        Some(text)
    }

    #[inline(always)]
    pub fn blob(&self, len: u64, at: &mut Offsets) -> Option<&'de [u8]> {
        let blob = self.blobs.get(at.blob..)?.get(..len as usize)?;
        at.blob += blob.len();
        Some(blob)
    }

    /// The scalar that begins with `head`.
    pub fn scalar(&self, Head { kind, number, .. }: Head<'_>, at: &mut Offsets) -> Option<Value> {
        let bits = match kind {
            Kind::I128 | Kind::U128 => value::from_significant(
                self.blob(number, at).filter(|bytes| primitive::flaw(kind, bytes).is_none())?,
            ),
            _ => number.into(),
        };
        Value::from_unchecked_bits(kind, bits).filter(|_| !kind.is_node())
    }

    /// Moves past the next value of the first tier and all that it holds, and checks them.
    pub fn skip(&self, first: &mut Offsets, below: &mut [Offsets]) -> Option<()> {
        let mut values = 1;
        // The last of `below` stands for no tier.
        let tiers = below.len();
        for at in [first].into_iter().chain(below).take(tiers) {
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
