//! The few places where a test harness can stand inside the codec. Outside the compatibility promise.
//!
//! They are a type parameter and not a Cargo feature, because Cargo unifies features across a
//! workspace and would leak them into benchmarks. With [`Standard`] they compile to nothing.

use crate::memo::Memo;

/// Which walk over a graph is asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Walk {
    /// The encoder, whose table gives references their numbers.
    Write,
    /// The structural copy, whose table maps originals to copies.
    Copy,
}

/// The replaceable parts of a codec.
pub trait Seams: Send + Sync + Sized {
    /// A point at which another thread may be given a turn. No lock is held here.
    #[inline(always)]
    fn pause() {}

    /// The parts for a duplicate of the codec.
    fn duplicate(&self) -> Self;

    /// A walk begins over a graph whose nodes are numbered below `nodes`.
    fn begin_walk(&mut self, walk: Walk, nodes: usize);

    /// The walk is about to [`meet`](Seams::meet) a node for the first time.
    fn begin_tracking(&mut self);

    /// Where the walk first met `node`; or `None`, after noting that it is at `position`.
    fn meet(&mut self, walk: Walk, node: u32, position: u32) -> Option<u32>;

    /// The decoder begins a record.
    #[inline(always)]
    fn begin_read(&mut self) {}

    /// The decoder has read the node at `position`.
    #[inline(always)]
    fn node_read(&mut self, _position: u32) {}

    /// The position of the node that `reference` means.
    #[inline(always)]
    fn resolve(&mut self, reference: u32) -> u32 {
        reference
    }

    /// Readies the buffer that holds a record on its way to a writer.
    #[inline(always)]
    fn recycle(&mut self, buffer: &mut Vec<u8>) {
        buffer.clear();
    }
}

/// The parts that ship.
#[derive(Debug, Default)]
pub struct Standard(Memo);

impl Seams for Standard {
    fn duplicate(&self) -> Self {
        Self::default()
    }

    #[inline]
    fn begin_walk(&mut self, _: Walk, nodes: usize) {
        self.0.reset(nodes);
    }

    #[inline]
    fn begin_tracking(&mut self) {
        self.0.allocate();
    }

    #[inline]
    fn meet(&mut self, _: Walk, node: u32, position: u32) -> Option<u32> {
        self.0.get_or_insert(node, position)
    }
}
