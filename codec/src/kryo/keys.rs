//! Finding a key or member that repeats, which a Java map or set would silently merge.
//!
//! Only numbers, texts and enum constants are compared. What makes other objects equal is up to their
//! class, and they may have changed since they were put in.

use std::collections::HashSet;
use std::ops::Range;

use crate::graph::cell::{Cell, LABEL_BITS};
use crate::graph::tag::FIRST_WIDE;
use crate::hash::Hasher;
use crate::{Graph, Kind};

/// Up to this many keys, a small filter and a rare search are quicker than a hash table.
const FILTERED: usize = 32;

/// The storage of a graph, which may still be under construction.
#[derive(Clone, Copy)]
pub(super) struct Storage<'a> {
    pub cells: &'a [Cell],
    pub text: &'a [u8],
    pub blobs: &'a [u8],
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    head: u32,
    bits: u64,
    contents: &'a [u8],
}

impl<'a> Storage<'a> {
    #[inline]
    pub fn of(graph: &'a Graph) -> Self {
        Self { cells: &graph.cells, text: graph.text.as_bytes(), blobs: &graph.blobs }
    }

    /// The first cell of a set's or map's `run` that equals an earlier member or key.
    #[inline]
    pub fn first_repeat(self, kind: Kind, run: Range<usize>) -> Option<usize> {
        let shift = u32::from(kind == Kind::Map);
        let keys = (0..run.len() >> shift).map(move |position| run.start + (position << shift));
        if keys.len() > FILTERED {
            return self.first_repeat_of_many(keys);
        }
        let mut filter = 0_u128;
        for (position, index) in keys.clone().enumerate() {
            let bit = 1 << self.fingerprint(self.cells[index]);
            if filter & bit != 0 && self.is_among(index, keys.clone().take(position)) {
                return Some(index);
            }
            filter |= bit;
        }
        None
    }

    #[inline(never)]
    fn first_repeat_of_many(self, mut keys: impl ExactSizeIterator<Item = usize> + Clone) -> Option<usize> {
        // Numbers that only grow, as counters and times do, need no table.
        let cells = keys.clone().map(|index| self.cells[index]);
        if cells.clone().all(|cell| cell.tag() < FIRST_WIDE)
            && cells.is_sorted_by(|one, next| one.word < next.word)
        {
            return None;
        }
        let mut seen = HashSet::with_capacity_and_hasher(keys.len(), Hasher::default());
        keys.find(|&index| self.key(index).is_some_and(|key| !seen.insert(key)))
    }

    #[inline(never)]
    fn is_among(self, index: usize, mut others: impl Iterator<Item = usize>) -> bool {
        self.key(index).is_some_and(|key| others.any(|other| self.key(other).as_ref() == Some(&key)))
    }

    /// Seven bits that equal keys have in common.
    #[inline(always)]
    fn fingerprint(self, cell: Cell) -> u32 {
        let cell = if cell.is_link() { self.cells[cell.target() as usize] } else { cell };
        let bits = match cell.is(Kind::Text).then(|| &self.text[cell.range()]) {
            Some(text @ [first, .., last]) => {
                u32::from_le_bytes([*first, text[text.len() / 2], *last, text.len() as u8])
            }
            _ if cell.is_node() => cell.label() ^ cell.extent(),
            _ => cell.start() ^ cell.extent(),
        };
        bits.wrapping_mul(0x9e37_79b9) >> 25
    }

    #[inline(always)]
    fn key(self, index: usize) -> Option<Key<'a>> {
        let cell = self.cells[index];
        let cell = if cell.is_link() { self.cells[cell.target() as usize] } else { cell };
        let (bits, contents) = match cell.kind() {
            Kind::Text => (0, &self.text[cell.range()]),
            Kind::Text16 => (0, &self.blobs[cell.range()]),
            Kind::Variant if cell.extent() == 0 => (0, &[][..]),
            kind if kind.is_node() => return None,
            _ => (cell.word, &[][..]),
        };
        Some(Key { head: cell.head & LABEL_BITS | u32::from(cell.tag()), bits, contents })
    }
}
