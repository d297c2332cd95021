//! The 12-byte unit of a graph's storage.
//!
//! A cell is a scalar, a node, or a link to the cell of a node. A container's children are one run
//! of consecutive cells, and a child node may sit in that run itself, so a decoded tree needs no
//! links at all.
//!
//! A node's identity is the index of its cell. **A node's cell is therefore never moved or
//! overwritten by another value**; edits rewrite the run around it instead.

use std::ops::Range;

use super::Kind;
use super::tag::{self, FIRST_CONTAINER, FIRST_NODE, REFERENCE, RUN_HEADER};

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub(crate) struct Cell {
    /// A scalar's bits; or an extent in the low half and where it starts in the high half.
    pub word: u64,
    /// From the low end: the tag, `HELD`, `SHARED`, the label.
    pub head: u32,
}

/// Some container has held this node.
pub(crate) const HELD: u32 = 1 << 8;
/// Containers have held this node more than once. Never cleared, so it may overstate; but a node
/// without it cannot be met twice in a walk, unless the walk began there.
pub(crate) const SHARED: u32 = 1 << 9;
const LABEL_SHIFT: u32 = 10;
pub(crate) const LABEL_BITS: u32 = u32::MAX << LABEL_SHIFT;
pub(crate) const MAX_LABELS: usize = (u32::MAX >> LABEL_SHIFT) as usize;

/// Names a label of the graph, counting from 1.
pub(crate) type LabelId = u32;
pub(crate) const NO_LABEL: LabelId = 0;

impl Cell {
    pub const NULL: Cell = Cell { word: 0, head: 0 };

    #[inline]
    pub fn scalar(kind: Kind, bits: u64) -> Cell {
        Cell { word: bits, head: u32::from(tag::family(kind).tag(bits)) }
    }

    /// A node, or a 128-bit integer, whose contents are `extent` bytes or cells from `start`.
    #[inline]
    pub fn spanning(kind: Kind, start: u32, extent: u32) -> Cell {
        let number = if kind == Kind::Record { 0 } else { u64::from(extent) };
        Cell { word: pair(start, extent), head: u32::from(tag::family(kind).tag(number)) }
    }

    #[inline]
    pub fn link(target: u32) -> Cell {
        Cell { word: u64::from(target), head: u32::from(REFERENCE.tag(target.into())) }
    }

    pub fn run_header(owner: u32, capacity: u32) -> Cell {
        Cell { word: pair(owner, capacity), head: u32::from(RUN_HEADER) }
    }

    /// The room in the run after this cell, if it heads a run of `owner`.
    pub fn capacity_for(self, owner: u32) -> Option<u32> {
        (self.tag() == RUN_HEADER && self.start() == owner).then_some(self.extent())
    }

    #[inline]
    pub fn tag(self) -> u8 {
        self.head as u8
    }

    #[inline]
    pub fn kind(self) -> Kind {
        tag::meaning(self.tag()).kind
    }

    /// As comparing [`Cell::kind`], with no table to look in.
    #[inline(always)]
    pub fn is(self, kind: Kind) -> bool {
        tag::family(kind).has(self.tag())
    }

    /// Only meaningful for a value, which a run's header is not.
    #[inline]
    pub fn is_link(self) -> bool {
        self.tag() >= REFERENCE.first
    }

    #[inline]
    pub fn is_node(self) -> bool {
        (FIRST_NODE..tag::LABELLED.first).contains(&self.tag())
    }

    #[inline]
    pub fn is_container(self) -> bool {
        (FIRST_CONTAINER..tag::LABELLED.first).contains(&self.tag())
    }

    #[inline]
    pub fn is_shared(self) -> bool {
        self.head & SHARED != 0
    }

    #[inline]
    pub fn target(self) -> u32 {
        self.word as u32
    }

    #[inline]
    pub fn start(self) -> u32 {
        (self.word >> 32) as u32
    }

    #[inline]
    pub fn extent(self) -> u32 {
        self.word as u32
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = self.start() as usize;
        start..start + self.extent() as usize
    }

    #[inline]
    pub fn label(self) -> LabelId {
        self.head >> LABEL_SHIFT
    }

    #[inline]
    pub fn with_label(self, label: LabelId) -> Cell {
        Cell { head: self.head & !LABEL_BITS | label << LABEL_SHIFT, ..self }
    }

    /// The same node with other contents.
    pub fn with_span(self, start: u32, extent: u32) -> Cell {
        let fresh = Cell::spanning(self.kind(), start, extent);
        Cell { head: self.head & !0xff | fresh.head, ..fresh }
    }

    /// This node, held by one more container than before.
    #[inline]
    pub fn held_again(self) -> Cell {
        Cell { head: self.head | HELD | (self.head & HELD) << 1, ..self }
    }
}

#[inline]
pub(crate) fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
