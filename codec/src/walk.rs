//! The one traversal: breadth first from a root, each node once.
//!
//! It fixes the canonical order of values. Every container's children come out together, so a
//! reader can lay them down as they arrive, with no stack.
//!
//! It advances in batches, for each of which room is made beforehand. The loop over a batch then calls
//! nothing, so its state stays in registers; whatever needs a call ends the batch with a [`Halt`].

use crate::Graph;
use crate::column::Column;
use crate::graph::cell::{Cell, LABEL_BITS, LabelId, NO_LABEL, SHARED, pair};
use crate::graph::tag::{FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE};
use crate::memo::Memo;
use crate::seams::{Seams, Walk};
use crate::spans::Spans;

/// More than the values in a batch, so that an array of this length takes any `u8` as an index.
pub(crate) const SLOTS: usize = 256;

/// Set in what a label is [renamed](Walker::rename) to, if the caller must deal with each such node itself.
pub(crate) const SET_ASIDE: LabelId = 1 << 31;

/// Where a cell's contents are kept.
#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Cells,
    Text,
    Blobs,
}

/// Receives one batch of values, each with its slot in the batch. Labels have been renamed.
pub(crate) trait Visitor {
    const WALK: Walk;

    /// A scalar that its cell holds whole.
    fn scalar(&mut self, slot: u8, cell: Cell);
    /// A 128-bit integer, or the first meeting with a node. Its contents have been queued.
    fn spanning(&mut self, slot: u8, cell: Cell, storage: Storage);
    /// A later meeting with the node that was value number `position`.
    fn repeat(&mut self, slot: u8, position: u32);
}

/// Why a batch ended.
pub(crate) enum Halt {
    /// The walk is over.
    Done,
    /// There is more, and nothing to do but advance again.
    More,
    /// The next node has this label, which the caller must [rename](Walker::rename).
    NewLabel(LabelId),
    /// The next value is the node at this index, whose label was renamed to this. The visitor does not
    /// get it, and its contents are not queued.
    SetAside(u32, LabelId),
}

/// The working memory of a walk. It holds positions only, and each walk starts by emptying it.
#[derive(Default)]
pub(crate) struct Walker {
    /// The text and the blobs that the values so far hold.
    pub text: Spans,
    pub blobs: Spans,
    /// For a visitor that needs somewhere to put one batch of cells.
    pub batch: Column<Cell>,
    /// For a caller that needs to list the labels that it renames.
    pub labels: Vec<LabelId>,
    /// Runs of cells, as the words of their containers. The first `taken` have been begun.
    queue: Column<u64>,
    taken: usize,
    /// What is left of the current run.
    run: (u32, u32),
    marks: Marks,
}

impl Walker {
    /// Only nodes marked as shared, and the root, can be met twice by following containers. A caller
    /// that will [`enqueue`](Walker::enqueue) others must ask to `track_every_node`.
    #[inline]
    pub fn begin(&mut self, graph: &Graph, root: u32, track_every_node: bool) {
        self.text.clear();
        self.blobs.clear();
        self.queue.clear();
        (self.taken, self.run) = (0, (root, root + 1));
        let marks = &mut self.marks;
        (marks.root, marks.root_repeats, marks.position, marks.table) = (root, false, 0, Table::Unused);
        marks.tracked = if track_every_node { u32::MAX } else { SHARED };
        marks.renamed.reset(graph.labels.len() + 1);
        marks.renamed.allocate();
    }

    /// Whether something that the walk has visited holds its root.
    pub fn root_is_held(&self) -> bool {
        self.marks.root_repeats
    }

    pub fn rename(&mut self, label: LabelId, to: LabelId) {
        self.marks.renamed.get_or_insert(label, to);
    }

    /// Has the walk go on to the node at `index`, as if a container held it alone.
    pub fn enqueue(&mut self, index: u32) {
        self.queue.extend(&[pair(index, 1)]);
    }

    /// Visits the next batch. Gives the visitor back, with how many slots it was given.
    #[inline(never)]
    pub fn advance<S: Seams, V: Visitor>(
        &mut self,
        cells: &[Cell],
        seams: &mut S,
        visitor: V,
    ) -> (V, u8, Halt) {
        let mut batch = Batch {
            visitor,
            slot: 0,
            queued: self.queue.len(),
            queue: self.queue.with_spare(SLOTS),
            texts: (self.text.slots(), 0),
            blobs: (self.blobs.slots(), 0),
        };
        let ((mut at, mut end), mut taken) = (self.run, self.taken);
        let (root, unusual) = (self.marks.root, self.marks.tracked | LABEL_BITS);
        let halt = loop {
            if at == end {
                if taken == batch.queued {
                    break Halt::Done;
                }
                let run = Cell { word: batch.queue[taken], head: 0 };
                (at, end, taken) = (run.start(), run.start() + run.extent(), taken + 1);
            }
            if batch.slot == u8::MAX {
                break Halt::More;
            }
            let (mut index, mut cell) = (at, cells[at as usize]);
            if cell.tag() < FIRST_WIDE {
                batch.visitor.scalar(batch.slot, cell);
            } else {
                S::pause();
                if cell.is_link() {
                    (index, cell) = (cell.target(), cells[cell.target() as usize]);
                }
                if cell.head & unusual == 0 && index != root {
                    batch.spanning(cell.with_label(NO_LABEL));
                } else if let Err(halt) = self.marks.visit(index, cell, seams, &mut batch) {
                    at += u32::from(matches!(halt, Halt::SetAside(..)));
                    break halt;
                }
            }
            (at, batch.slot) = (at + 1, batch.slot + 1);
        };
        let Batch { visitor, slot, queued, texts: (_, texts), blobs: (_, blobs), .. } = batch;
        (self.run, self.taken) = ((at, end), taken);
        self.queue.keep(queued - self.queue.len());
        self.text.keep(texts);
        self.blobs.keep(blobs);
        self.marks.position = self.marks.position.wrapping_add(slot.into());
        if self.marks.table == Table::Wanted {
            seams.begin_tracking();
            self.marks.table = Table::Ready;
        }
        (visitor, slot, halt)
    }
}

/// One batch's visitor and room, each with how much of it is used.
struct Batch<'a, V> {
    visitor: V,
    slot: u8,
    queue: &'a mut [u64],
    queued: usize,
    texts: (&'a mut [u64; SLOTS], u8),
    blobs: (&'a mut [u64; SLOTS], u8),
}

impl<V: Visitor> Batch<'_, V> {
    #[inline(always)]
    fn spanning(&mut self, cell: Cell) {
        if (FIRST_NODE..FIRST_BLOB).contains(&cell.tag()) {
            self.texts.0[usize::from(self.texts.1)] = cell.word;
            self.texts.1 += 1;
            self.visitor.spanning(self.slot, cell, Storage::Text);
        } else if cell.tag() >= FIRST_CONTAINER {
            if cell.extent() != 0 {
                self.queue[self.queued] = cell.word;
                self.queued += 1;
            }
            self.visitor.spanning(self.slot, cell, Storage::Cells);
        } else {
            std::hint::cold_path();
            self.blobs.0[usize::from(self.blobs.1)] = cell.word;
            self.blobs.1 += 1;
            self.visitor.spanning(self.slot, cell, Storage::Blobs);
        }
    }
}

/// What a walk needs for nodes that have a label or may be met twice.
#[derive(Default)]
struct Marks {
    root: u32,
    /// The bits of a cell's head that mean it may be met twice.
    tracked: u32,
    table: Table,
    root_repeats: bool,
    /// The position of the value in slot 0.
    position: u32,
    renamed: Memo,
}

/// The state of the table of nodes met, which a walk over a tree never needs.
#[derive(Default, PartialEq, Eq)]
enum Table {
    #[default]
    Unused,
    Wanted,
    Ready,
}

impl Marks {
    /// After any halt but `SetAside`, the same node is tried again.
    #[inline(always)]
    fn visit<S: Seams, V: Visitor>(
        &mut self,
        index: u32,
        cell: Cell,
        seams: &mut S,
        batch: &mut Batch<'_, V>,
    ) -> Result<(), Halt> {
        let renamed = match cell.label() {
            NO_LABEL => NO_LABEL,
            label => self.renamed.get(label).ok_or(Halt::NewLabel(label))?,
        };
        let position = self.position.wrapping_add(batch.slot.into());
        let first_met = if index == self.root {
            self.root_repeats = position != 0;
            self.root_repeats.then_some(0)
        } else if cell.head & self.tracked == 0 || cell.tag() < FIRST_NODE {
            None
        } else if self.table == Table::Ready {
            seams.meet(V::WALK, index, position)
        } else {
            self.table = Table::Wanted;
            return Err(Halt::More);
        };
        match first_met {
            Some(position) => batch.visitor.repeat(batch.slot, position),
            None if renamed & SET_ASIDE == 0 => batch.spanning(cell.with_label(renamed)),
            None => {
                self.position = self.position.wrapping_add(1);
                return Err(Halt::SetAside(index, renamed & !SET_ASIDE));
            }
        }
        Ok(())
    }
}
