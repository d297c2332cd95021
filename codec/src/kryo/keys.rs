//! Finding a key or member that repeats, which a Java map or set would silently merge.
//!
//! Only numbers, texts and enum constants are compared. What makes other objects equal is up to their
//! class, and they may have changed since they were put in.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::mem;
use std::ops::Range;

use hashbrown::HashTable;

use crate::graph::cell::{Cell, LABEL_BITS};
use crate::graph::tag::FIRST_WIDE;
use crate::hash::{HashMap, Hasher};
use crate::{Graph, Kind};

/// Up to this many keys, a small filter and a rare search are quicker than a hash table.
const FILTERED: usize = 32;

/// A text of more bytes than this is compared by its [number](LongTexts).
const LONG: usize = 64;

/// Numbers long texts by their contents, looking at each once in a record. A reference takes one byte, so reading
/// a text again for every set that holds it would take quadratic time.
#[derive(Default)]
pub(super) struct LongTexts {
    /// By where each lies. Its number is where the first with the same contents lies.
    numbers: HashMap<u64, u64>,
    firsts: HashTable<u64>,
}

impl LongTexts {
    #[inline]
    pub fn clear(&mut self) {
        if !self.numbers.is_empty() {
            *self = Self::default();
        }
    }

    /// `cell` is a text, and `stored` holds it and every other that has been numbered here.
    #[cold]
    fn number(&mut self, cell: Cell, stored: &[u8]) -> u64 {
        let (hasher, contents) =
            (self.numbers.hasher().clone(), |&word: &u64| &stored[Cell { word, head: 0 }.range()]);
        let (word, hash) = (cell.word, |word: &u64| hasher.hash_one(contents(word)));
        *self.numbers.entry(word).or_insert_with(|| {
            *self
                .firsts
                .entry(hash(&word), |first| contents(first) == contents(&word), hash)
                .or_insert(word)
                .get()
        })
    }
}

/// The storage of a graph, which may still be under construction.
pub(super) struct Storage<'a> {
    pub cells: &'a [Cell],
    pub text: &'a [u8],
    pub blobs: &'a [u8],
    /// For text, and for text16.
    pub long: &'a mut [LongTexts; 2],
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    head: u32,
    bits: u64,
    contents: &'a [u8],
}

impl<'a> Storage<'a> {
    #[inline]
    pub fn of(graph: &'a Graph, long: &'a mut [LongTexts; 2]) -> Self {
        Self { cells: &graph.cells, text: graph.text.as_bytes(), blobs: &graph.blobs, long }
    }

    /// The first cell of a set's or map's `run` that equals an earlier member or key.
    #[inline]
    pub fn first_repeat(&mut self, kind: Kind, run: Range<usize>) -> Option<usize> {
        let shift = u32::from(kind == Kind::Map);
        let keys = (0..run.len() >> shift).map(move |position| run.start + (position << shift));
        if keys.len() > FILTERED {
            return self.first_repeat_of_many(keys);
        }
        let mut filter = [false; 1 << u8::BITS];
        for (position, index) in keys.clone().enumerate() {
            let is_suspect =
                mem::replace(&mut filter[usize::from(self.fingerprint(self.cells[index]))], true);
            if is_suspect && self.is_among(index, keys.clone().take(position)) {
                return Some(index);
            }
        }
        None
    }

    #[inline(never)]
    fn first_repeat_of_many(
        &mut self,
        mut keys: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Option<usize> {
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
    fn is_among(&mut self, index: usize, mut others: impl Iterator<Item = usize>) -> bool {
        self.key(index).is_some_and(|key| others.any(|other| self.key(other).as_ref() == Some(&key)))
    }

    /// What equal keys have in common.
    #[inline(always)]
    fn fingerprint(&self, cell: Cell) -> u8 {
        let cell = if cell.is_link() { self.cells[cell.target() as usize] } else { cell };
        let bits = match cell.is(Kind::Text).then(|| &self.text[cell.range()]) {
            Some(text) if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) => {
                (u32::from(u16::from_le_bytes(*first)) << 16 | u32::from(u16::from_le_bytes(*last)))
                    ^ cell.extent()
            }
            _ if cell.is_node() => cell.label() ^ cell.extent(),
            _ => cell.start() ^ cell.extent(),
        };
        (bits.wrapping_mul(0x9e37_79b9) >> 24) as u8
    }

    #[inline(always)]
    fn key(&mut self, index: usize) -> Option<Key<'a>> {
        let cell = self.cells[index];
        let cell = if cell.is_link() { self.cells[cell.target() as usize] } else { cell };
        let (bits, contents) = match cell.kind() {
            Kind::Text if cell.range().len() > LONG => (self.long[0].number(cell, self.text), &[][..]),
            Kind::Text16 if cell.range().len() > LONG => (self.long[1].number(cell, self.blobs), &[][..]),
            Kind::Text => (0, &self.text[cell.range()]),
            Kind::Text16 => (0, &self.blobs[cell.range()]),
            Kind::Variant if cell.extent() == 0 => (0, &[][..]),
            kind if kind.is_node() => return None,
            _ => (cell.word, &[][..]),
        };
        Some(Key { head: cell.head & LABEL_BITS | u32::from(cell.tag()), bits, contents })
    }
}
