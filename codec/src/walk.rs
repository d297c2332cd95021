//! The one traversal: breadth first from a root, each node once.
//!
//! It fixes the canonical order of values. Every container's children come out together, so a
//! reader can lay them down as they arrive, with no stack.

use crate::graph::cell::{Cell, SHARED};
use crate::graph::tag::{FIRST_NODE, FIRST_WIDE};
use crate::seams::{Seams, Walk};
use crate::{Graph, Result};

/// Ranges of some storage, in order, with neighbours merged.
///
/// Much of a graph lies in walk order already, so merging turns many small steps into one long one.
pub(crate) struct Spans<'a> {
    closed: &'a mut Vec<(u32, u32)>,
    open: (u32, u32),
}

impl<'a> Spans<'a> {
    #[inline]
    pub fn new(scratch: &'a mut Vec<(u32, u32)>) -> Self {
        scratch.clear();
        Self { closed: scratch, open: (0, 0) }
    }

    #[inline(always)]
    pub fn push(&mut self, start: u32, extent: u32) {
        if start != self.open.1 {
            if extent == 0 {
                return;
            }
            self.closed.push(self.open);
            self.open.0 = start;
        }
        self.open.1 = start + extent;
    }

    /// Every range as `(start, end)`. Some may be empty.
    #[inline]
    pub fn finish(self) -> &'a [(u32, u32)] {
        self.closed.push(self.open);
        self.closed
    }
}

/// The sum of the lengths of `spans`.
pub(crate) fn total(spans: &[(u32, u32)]) -> usize {
    spans.iter().map(|(start, end)| (end - start) as usize).sum()
}

/// Receives the values of a walk in canonical order.
pub(crate) trait Visitor {
    const WALK: Walk;

    /// The next `values` values are about to arrive.
    fn expect(&mut self, values: usize) -> Result<()>;
    /// A scalar that its cell holds whole.
    fn scalar(&mut self, cell: Cell);
    /// A 128-bit integer.
    fn wide(&mut self, cell: Cell);
    /// The first meeting with a node. The visitor queues whatever the walk should go on to.
    fn node(&mut self, index: u32, cell: Cell, queue: &mut Spans<'_>) -> Result<()>;
    /// A later meeting with the node that was value number `position`.
    fn repeat(&mut self, position: u32);
}

/// Visits the cell at `root` and everything that the visitor queues.
///
/// Only nodes marked as shared, and the root, can be met twice by following containers. A visitor
/// that queues anything else must ask to `track_every_node`.
#[inline(always)]
pub(crate) fn walk<S: Seams, V: Visitor>(
    graph: &Graph,
    root: u32,
    track_every_node: bool,
    seams: &mut S,
    scratch: &mut Vec<(u32, u32)>,
    visitor: &mut V,
) -> Result<()> {
    let cells = &graph.cells[..];
    let tracked = if track_every_node { u32::MAX } else { SHARED };
    seams.begin_walk(V::WALK, cells.len());
    let mut queue = Spans::new(scratch);
    let (mut taken, mut position) = (0, 0_u32);
    let (mut start, mut end) = (root, root + 1);
    loop {
        let run = &cells[start as usize..end as usize];
        visitor.expect(run.len())?;
        for (mut index, mut cell) in (start..).zip(run.iter().copied()) {
            if cell.tag() < FIRST_WIDE {
                visitor.scalar(cell);
            } else if cell.tag() < FIRST_NODE {
                visitor.wide(cell);
            } else {
                S::pause();
                if cell.is_link() {
                    index = cell.target();
                    cell = cells[index as usize];
                }
                let may_repeat = cell.head & tracked != 0 || index == root;
                match if may_repeat { seams.meet(V::WALK, index, position) } else { None } {
                    Some(first) => visitor.repeat(first),
                    None => visitor.node(index, cell, &mut queue)?,
                }
            }
            position += 1;
        }
        if let Some(&next) = queue.closed.get(taken) {
            (start, end) = next;
            taken += 1;
        } else if queue.open.0 != queue.open.1 {
            (start, end) = queue.open;
            queue.open.0 = end;
        } else {
            return Ok(());
        }
    }
}

/// The working memory of a walk. It holds positions only, and each walk starts by emptying it.
#[derive(Default)]
pub(crate) struct Scratch {
    pub queue: Vec<(u32, u32)>,
    pub text: Vec<(u32, u32)>,
    pub blobs: Vec<(u32, u32)>,
    /// What each of the graph's labels has become in the output.
    pub labels: crate::memo::Memo,
}
