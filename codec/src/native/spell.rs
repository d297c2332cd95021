//! The tags and numbers sections, spelled from cells that are in canonical order.

use crate::Kind;
use crate::column::Column;
use crate::graph::cell::{Cell, NO_LABEL};
use crate::graph::tag::{self, LABELLED};
use crate::seams::Walk;
use crate::walk::{SLOTS, Storage, Visitor};

#[derive(Default)]
pub(super) struct Columns {
    pub tags: Column<u8>,
    pub numbers: Column<u8>,
}

/// One value's tag, and the low `width` bytes of `word` that it adds to the numbers section.
#[derive(Clone, Copy)]
struct Spelling {
    tag: u8,
    word: u64,
    width: u8,
}

impl Spelling {
    #[inline(always)]
    fn new(tag: u8, word: u64) -> Self {
        Self { tag, word, width: tag::width(tag) }
    }

    #[inline(always)]
    fn label(rank: u32) -> Self {
        Self::new(LABELLED.tag(rank.into()), rank.into())
    }

    #[inline(always)]
    fn of(cell: Cell) -> Self {
        if cell.label() == NO_LABEL {
            return Self::new(cell.tag(), cell.word);
        }
        let mut spelling = Self::label(cell.label() - 1);
        if cell.tag() != tag::family(Kind::Record).first {
            // A label's rank takes at most three bytes and an extent five, so both fit in the word.
            spelling.word &= tag::meaning(spelling.tag).mask;
            let mut extent = u64::from(cell.extent());
            while extent >= 0x80 {
                spelling.append(extent & 0x7f | 0x80);
                extent >>= 7;
            }
            spelling.append(extent);
        }
        spelling
    }

    #[inline(always)]
    fn append(&mut self, byte: u64) {
        self.word |= byte << (8 * self.width);
        self.width += 1;
    }
}

/// The most bytes that one batch can add to the numbers.
const BATCH_BYTES: usize = 8 * SLOTS;

/// Room in the columns for one batch of values.
pub(super) struct Speller<'a> {
    tags: &'a mut [u8; SLOTS],
    numbers: &'a mut [u8; BATCH_BYTES + 8],
    used: usize,
}

impl Speller<'_> {
    #[inline(always)]
    fn put(&mut self, slot: u8, Spelling { tag, word, width }: Spelling) {
        self.tags[usize::from(slot)] = tag;
        // The remainder changes nothing, but shows the compiler that the word fits.
        self.numbers[self.used % BATCH_BYTES..][..8].copy_from_slice(&word.to_le_bytes());
        self.used += usize::from(width);
    }
}

/// Labels must be numbered in order of first use.
impl Visitor for Speller<'_> {
    const WALK: Walk = Walk::Write;

    #[inline(always)]
    fn scalar(&mut self, slot: u8, cell: Cell) {
        self.put(slot, Spelling::new(cell.tag(), cell.word));
    }

    #[inline(always)]
    fn spanning(&mut self, slot: u8, cell: Cell, _: Storage) {
        self.put(slot, Spelling::of(cell));
    }

    #[inline(always)]
    fn repeat(&mut self, slot: u8, position: u32) {
        self.scalar(slot, Cell::link(position));
    }
}

impl Columns {
    #[inline]
    pub fn clear(&mut self) {
        self.tags.clear();
        self.numbers.clear();
    }

    /// Lends `spell` room for one batch. It gives the room back, with how many slots it filled.
    #[inline(always)]
    pub fn batch<T>(&mut self, spell: impl FnOnce(Speller<'_>) -> (Speller<'_>, u8, T)) -> T {
        let (Speller { used, .. }, slots, result) =
            spell(Speller { tags: self.tags.window(), numbers: self.numbers.window(), used: 0 });
        self.tags.keep(slots.into());
        self.numbers.keep(used);
        result
    }

    /// All the cells of a packed graph.
    pub fn spell_packed(&mut self, cells: &[Cell]) {
        for cells in cells.chunks(SLOTS - 1) {
            self.batch(|mut speller| {
                for (slot, &cell) in cells.iter().enumerate() {
                    speller.put(slot as u8, Spelling::of(cell));
                }
                (speller, cells.len() as u8, ())
            });
        }
    }

    /// A node that a handler wrote: its label, and then `framed`.
    pub fn spell_handled(&mut self, rank: u32, framed: &[u8]) {
        let Spelling { tag, word, width } = Spelling::label(rank);
        self.tags.extend(&[tag]);
        self.numbers.extend(&word.to_le_bytes()[..width.into()]);
        self.numbers.extend(framed);
    }
}
