//! The structural deep copy: a walk that lays cells down in another graph.

use crate::graph::cell::{Cell, HELD, SHARED, pair};
use crate::graph::span;
use crate::seams::{Seams, Standard, Walk};
use crate::walk::{Halt, SLOTS, Storage, Visitor, Walker};
use crate::{Graph, Result, Value, View};

/// A copy of `source` in a graph of its own, for callers that have no codec.
pub(crate) fn structural(source: View<'_>) -> Result<Graph> {
    pack(source, &mut Standard::default(), &mut Walker::default())
}

/// A copy of `source` in a new graph, which is packed.
pub(crate) fn pack<S: Seams>(source: View<'_>, seams: &mut S, walker: &mut Walker) -> Result<Graph> {
    let mut target;
    if source.is_whole_packed_graph() {
        target = source.graph.clone();
    } else {
        target = Graph::new();
        if source.node_id().is_none() {
            let cell = target.cell_for(source.value())?;
            target.add(cell)?;
        } else {
            append(source, &mut target, seams, walker)?;
        }
        if target.cells.capacity() > SMALL_COPY.max(2 * target.cells.len()) {
            target.cells.shrink_to_fit();
        }
        target.packed = true;
    }
    target.root_at(0);
    Ok(target)
}

/// The size of a copy is not known until the walk ends, but the source's size bounds it. Room starts at
/// `SMALL_COPY` cells and grows `GROWTH`-fold up to that bound, so a small part of a huge graph reserves
/// little, and the whole of it is seldom moved.
const SMALL_COPY: usize = 64;
const GROWTH: usize = 16;

/// Copies what `source` reaches to the end of `target`.
pub(crate) fn append<S: Seams>(
    source: View<'_>,
    target: &mut Graph,
    seams: &mut S,
    walker: &mut Walker,
) -> Result<Value> {
    let Some(root) = source.node_id() else { return Ok(source.value()) };
    let (graph, base) = (source.graph, target.cells.len());
    target.packed = false;
    seams.begin_walk(Walk::Copy, graph.cells.len());
    walker.begin(graph, root.index, false);
    let sizes = copy_cells(graph, target, seams, walker).and_then(|()| {
        span(target.cells.len(), 0)?;
        Ok((
            span(target.text.len(), walker.text.total())?.1,
            span(target.blobs.len(), walker.blobs.total())?.1,
        ))
    });
    let (text_len, blobs_len) = sizes.inspect_err(|_| target.cells.truncate(base))?;
    if !walker.root_is_held() {
        target.cells[base].head &= !(HELD | SHARED);
    }
    target.text.reserve(text_len as usize);
    walker.text.gather_text(&graph.text, &mut target.text);
    if blobs_len > 0 {
        target.blobs.reserve(blobs_len as usize);
        walker.blobs.gather(&graph.blobs, &mut target.blobs);
    }
    Ok(target.handle(base as u32))
}

fn copy_cells<S: Seams>(
    source: &Graph,
    target: &mut Graph,
    seams: &mut S,
    walker: &mut Walker,
) -> Result<()> {
    let base = target.cells.len();
    let mut next = [(base as u32).wrapping_add(1), target.text.len() as u32, target.blobs.len() as u32];
    // The source's labels all differ, so a target that has none can take them in one piece.
    let (mut batch, is_first_copy) = (std::mem::take(&mut walker.batch), target.labels.len() == 0);
    walker.labels.clear();
    loop {
        let copier = Copier { cells: batch.window(), base: base as u32, next };
        let (copier, slots, halt) = walker.advance(&source.cells, seams, copier);
        let copied = &copier.cells[..slots.into()];
        if target.cells.capacity() - target.cells.len() < copied.len() {
            make_room(&mut target.cells, copied.len(), base, source.cells.len());
        }
        target.cells.extend_from_slice(copied);
        next = copier.next;
        match halt {
            Halt::Done => break,
            Halt::More => {}
            Halt::NewLabel(label) if is_first_copy => {
                walker.labels.push(label);
                walker.rename(label, walker.labels.len() as u32);
            }
            Halt::NewLabel(label) => walker.rename(label, target.labels.import(source.labels.get(label))?),
            Halt::SetAside(..) => unreachable!("a copy sets no label aside"),
        }
    }
    if !walker.labels.is_empty() {
        target.labels.fill(walker.labels.iter().map(|&label| source.labels.get(label)));
    }
    walker.batch = batch;
    Ok(())
}

#[cold]
fn make_room(cells: &mut Vec<Cell>, arriving: usize, base: usize, source_cells: usize) {
    let copied = cells.len() - base;
    let wanted = (copied * GROWTH).max(SMALL_COPY).min(source_cells + 1);
    // A target that has cells already doubles at least, so that many small copies into it stay linear.
    cells.reserve_exact(wanted.saturating_sub(copied).max(base).max(arriving));
}

/// Marks of sharing carry over as they are: a copied node has no more holders than its original.
struct Copier<'a> {
    cells: &'a mut [Cell; SLOTS],
    /// Where value number 0 goes.
    base: u32,
    /// Where the next contents will start in each [`Storage`]. These may wrap, but then the copy is
    /// refused before anyone gets a handle to it.
    next: [u32; 3],
}

impl Visitor for Copier<'_> {
    const WALK: Walk = Walk::Copy;

    #[inline(always)]
    fn scalar(&mut self, slot: u8, cell: Cell) {
        self.cells[usize::from(slot)] = cell;
    }

    #[inline(always)]
    fn spanning(&mut self, slot: u8, cell: Cell, storage: Storage) {
        let start = self.next[storage as usize];
        self.next[storage as usize] = start.wrapping_add(cell.extent());
        self.scalar(slot, Cell { word: pair(start, cell.extent()), ..cell });
    }

    #[inline(always)]
    fn repeat(&mut self, slot: u8, position: u32) {
        self.scalar(slot, Cell::link(self.base.wrapping_add(position)));
    }
}
