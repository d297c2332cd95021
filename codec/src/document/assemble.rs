//! Building a graph from a document, whose values arrive depth first.

use crate::graph::cell::Cell;
use crate::graph::span;
use crate::{Graph, Kind, Limits, Result};

/// Told how many bytes of the document have been read, a few hundred times at most.
pub(crate) type Progress<'a> = &'a mut dyn FnMut(usize);

const REPORTS: usize = 256;
/// Fewer bytes or cells than this are not worth a step of their own.
const LEAST_STEP: usize = 64;
/// A closing container's children are held twice for a moment, but never more than this share of all cells.
const DOUBLED_SHARE: usize = 32;

pub(crate) struct Assembler<'a> {
    pub graph: Graph,
    /// Children wait here until their container closes, because its run must be unbroken.
    pending: Vec<Cell>,
    values: u64,
    repeated_bytes: u64,
    limits: Limits,
    progress: Progress<'a>,
    report_step: usize,
    next_report: usize,
}

impl<'a> Assembler<'a> {
    pub fn new(document_len: usize, limits: Limits, progress: Progress<'a>) -> Self {
        let report_step = (document_len / REPORTS).max(LEAST_STEP);
        Self {
            graph: Graph::new(),
            pending: Vec::new(),
            values: 0,
            repeated_bytes: 0,
            limits,
            progress,
            report_step,
            next_report: report_step,
        }
    }

    /// Counts the value that starts at `offset`.
    #[inline(always)]
    pub fn count(&mut self, offset: usize) -> Result<()> {
        if offset >= self.next_report {
            self.next_report = offset + self.report_step;
            (self.progress)(offset);
        }
        self.values += 1;
        self.limits.check_values(self.values).map(drop).map_err(|error| error.at(offset))
    }

    /// A node of its own with the contents of `earlier`, which is text or bytes.
    ///
    /// The two use one span, which no edit overwrites. Whatever is done with the graph will still go through both, so
    /// all such bytes together are held to the limit.
    pub fn repeat(&mut self, earlier: Cell) -> Result<Cell> {
        self.repeated_bytes += u64::from(earlier.extent());
        self.limits.check_bytes(self.repeated_bytes)?;
        Ok(Cell::spanning(earlier.kind(), earlier.start(), earlier.extent()).with_label(earlier.label()))
    }

    /// Begins a container. Give the result to [`close`](Self::close).
    #[inline]
    pub fn open(&self) -> u32 {
        self.pending.len() as u32
    }

    /// Adds a child to the innermost open container.
    #[inline(always)]
    pub fn hold(&mut self, cell: Cell) {
        if cell.is_link() {
            let node = &mut self.graph.cells[cell.target() as usize];
            *node = node.held_again();
        }
        self.pending.push(if cell.is_node() { cell.held_again() } else { cell });
    }

    #[inline]
    pub fn close(&mut self, kind: Kind, first: u32) -> Result<Cell> {
        let (first, cells) = (first as usize, &mut self.graph.cells);
        let (start, extent) = span(cells.len(), self.pending.len() - first)?;
        let step = ((cells.len() + self.pending.len()) / DOUBLED_SHARE).max(LEAST_STEP);
        if extent as usize <= step {
            cells.extend_from_slice(&self.pending[first..]);
            self.pending.truncate(first);
        } else {
            move_gradually(&mut self.pending, first, step, cells);
        }
        Ok(Cell::spanning(kind, start, extent))
    }

    pub fn finish(mut self, root: Cell) -> Result<Graph> {
        let root = self.graph.add(root)?;
        self.graph.root_at(root);
        Ok(self.graph)
    }
}

/// Frees `pending` as it goes, or a document that is one long list would take twice its cells.
#[cold]
fn move_gradually(pending: &mut Vec<Cell>, first: usize, step: usize, cells: &mut Vec<Cell>) {
    // Only the end of a vector can be given back.
    pending[first..].reverse();
    while pending.len() > first {
        cells.extend(pending.drain(pending.len().saturating_sub(step).max(first)..).rev());
        pending.shrink_to_fit();
    }
}
