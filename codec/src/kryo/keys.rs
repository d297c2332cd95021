//! Finding a key or member that repeats, which a Java map or set would silently merge.
//!
//! Only numbers, texts and enum constants are compared. What makes other objects equal is up to their
//! class, and they may have changed since they were put in.

use std::collections::HashSet;
use std::ops::Range;

use crate::graph::cell::{Cell, LABEL_BITS};
use crate::hash::Hasher;
use crate::{Graph, Kind};

/// Up to this many keys, a small filter and a rare search are quicker than a hash table.
const FILTERED: usize = 48;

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

impl Key<'_> {
    #[inline]
    fn fingerprint(&self) -> u8 {
        let ends = match self.contents {
            [] => 0,
            all @ [first, .., before, last] => {
                u32::from_le_bytes([*first, all[all.len() / 2], *before, *last])
            }
            [first, last] => u32::from_le_bytes([*first, *last, 0, 0]),
            [only] => u32::from(*only),
        };
        let mixed = self.bits ^ (u64::from(ends) << 32 | u64::from(self.head));
        (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
    }
}

impl<'a> Storage<'a> {
    #[inline]
    pub fn of(graph: &'a Graph) -> Self {
        Self { cells: &graph.cells, text: graph.text.as_bytes(), blobs: &graph.blobs }
    }

    /// The first cell of a set's or map's `run` that equals an earlier member or key.
    #[inline]
    pub fn first_repeat(self, kind: Kind, run: Range<usize>) -> Option<usize> {
        let keys = run.step_by(kind.stride() as usize);
        if keys.len() > FILTERED {
            let mut seen = HashSet::with_capacity_and_hasher(keys.len(), Hasher::default());
            return keys.into_iter().find(|&index| self.key(index).is_some_and(|key| !seen.insert(key)));
        }
        let mut filter = [0_u64; 4];
        for (position, index) in keys.clone().enumerate() {
            let Some(key) = self.key(index) else { continue };
            let print = key.fingerprint();
            let (word, bit) = (&mut filter[usize::from(print / 64)], 1 << (print % 64));
            if *word & bit != 0
                && keys.clone().take(position).any(|other| self.key(other).as_ref() == Some(&key))
            {
                return Some(index);
            }
            *word |= bit;
        }
        None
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
