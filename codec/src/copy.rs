//! The structural deep copy: a walk that lays cells down in another graph.

use crate::graph::cell::{Cell, HELD, LabelId, NO_LABEL, SHARED, pair};
use crate::graph::label::Labels;
use crate::graph::span;
use crate::graph::tag::FIRST_BLOB;
use crate::memo::Memo;
use crate::seams::{Seams, Standard, Walk};
use crate::walk::{self, Scratch, Spans, Visitor};
use crate::{Graph, Result, Value, View};

/// A copy of `source` in a graph of its own, for callers that have no codec.
pub(crate) fn structural(source: View<'_>) -> Result<Graph> {
    Copying::default().pack(source, &mut Standard::default(), &mut Scratch::default())
}

/// The working memory that only copying needs.
#[derive(Default)]
pub(crate) struct Copying {
    /// The target's ids for the source's labels, in the order that the walk met them.
    labels: Vec<LabelId>,
}

impl Copying {
    /// The result is packed.
    pub fn pack<S: Seams>(
        &mut self,
        source: View<'_>,
        seams: &mut S,
        scratch: &mut Scratch,
    ) -> Result<Graph> {
        let is_whole = |id: crate::NodeId| source.graph.packed && id.index == 0;
        let mut target;
        if source.node_id().is_some_and(is_whole) {
            target = source.graph.clone();
        } else {
            target = Graph::new();
            if source.node_id().is_none() {
                let cell = target.cell_for(source.value())?;
                target.add(cell)?;
            } else {
                self.append(source, &mut target, seams, scratch)?;
            }
            target.packed = true;
        }
        target.root_at(0);
        Ok(target)
    }

    /// Copies what `source` reaches to the end of `target`.
    pub fn append<S: Seams>(
        &mut self,
        source: View<'_>,
        target: &mut Graph,
        seams: &mut S,
        scratch: &mut Scratch,
    ) -> Result<Value> {
        let Some(root) = source.node_id() else { return Ok(source.value()) };
        let graph = source.graph;
        let (base, _) = span(target.cells.len(), 1)?;
        target.packed = false;
        self.labels.clear();
        scratch.labels.reset(graph.labels.len() + 1);
        let mut copier = Copier {
            base,
            next_cell: u64::from(base) + 1,
            next_text: target.text.len() as u64,
            next_blob: target.blobs.len() as u64,
            cells: &mut target.cells,
            text: Spans::new(&mut scratch.text),
            blobs: Spans::new(&mut scratch.blobs),
            labels: LabelMap {
                source: &graph.labels,
                target: &mut target.labels,
                ranks: &mut scratch.labels,
                ids: &mut self.labels,
            },
        };
        walk::walk(graph, root.index, false, seams, &mut scratch.queue, &mut copier)?;

        let (text, blobs) = (copier.text.finish(), copier.blobs.finish());
        let (_, text_len) = span(target.text.len(), walk::total(text))?;
        let (_, blobs_len) = span(target.blobs.len(), walk::total(blobs))?;
        target.text.reserve(text_len as usize);
        text.iter().for_each(|&(start, end)| target.text.push_str(&graph.text[start as usize..end as usize]));
        target.blobs.reserve(blobs_len as usize);
        for &(start, end) in blobs {
            target.blobs.extend_from_slice(&graph.blobs[start as usize..end as usize]);
        }
        Ok(target.handle(base))
    }
}

struct LabelMap<'a> {
    source: &'a Labels,
    target: &'a mut Labels,
    ranks: &'a mut Memo,
    ids: &'a mut Vec<LabelId>,
}

impl LabelMap<'_> {
    #[inline]
    fn translate(&mut self, label: LabelId) -> Result<LabelId> {
        if let Some(rank) = self.ranks.get_or_insert(label, self.ids.len() as u32) {
            return Ok(self.ids[rank as usize]);
        }
        let id = self.target.import(self.source.get(label))?;
        self.ids.push(id);
        Ok(id)
    }
}

struct Copier<'a> {
    /// Where value number 0 goes.
    base: u32,
    /// Where the contents of the next node of each sort will start. They may pass 32 bits, but then
    /// the copy is refused before anyone gets a handle to it.
    next_cell: u64,
    next_text: u64,
    next_blob: u64,
    cells: &'a mut Vec<Cell>,
    text: Spans<'a>,
    blobs: Spans<'a>,
    labels: LabelMap<'a>,
}

/// Queues the contents of `cell`, and gives the word that finds them in the target.
#[inline(always)]
fn claim(cell: Cell, spans: &mut Spans<'_>, next: &mut u64) -> u64 {
    spans.push(cell.start(), cell.extent());
    let word = pair(*next as u32, cell.extent());
    *next += u64::from(cell.extent());
    word
}

impl Visitor for Copier<'_> {
    const WALK: Walk = Walk::Copy;

    #[inline(always)]
    fn expect(&mut self, values: usize) -> Result<()> {
        span(self.cells.len(), values).map(drop)
    }

    #[inline(always)]
    fn scalar(&mut self, cell: Cell) {
        self.cells.push(cell);
    }

    #[inline(always)]
    fn wide(&mut self, cell: Cell) {
        self.cells.push(Cell { word: claim(cell, &mut self.blobs, &mut self.next_blob), ..cell });
    }

    #[inline(always)]
    fn node(&mut self, _: u32, mut cell: Cell, queue: &mut Spans<'_>) -> Result<()> {
        let word = if cell.is_container() {
            claim(cell, queue, &mut self.next_cell)
        } else if cell.tag() < FIRST_BLOB {
            claim(cell, &mut self.text, &mut self.next_text)
        } else {
            claim(cell, &mut self.blobs, &mut self.next_blob)
        };
        if cell.label() != NO_LABEL {
            cell = cell.with_label(self.labels.translate(cell.label())?);
        }
        self.cells.push(Cell { word, head: cell.head & !SHARED | HELD });
        Ok(())
    }

    #[inline(always)]
    fn repeat(&mut self, position: u32) {
        let first = self.base + position;
        self.cells[first as usize].head |= SHARED;
        self.cells.push(Cell::link(first));
    }
}
