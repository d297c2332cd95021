//! The encoder: one walk fills the tags and numbers, then text and blobs go straight to the output.

use super::cursor::{put_bytes, put_varint};
use super::frame::{self, Sizes};
use super::labels;
use crate::graph::cell::{Cell, NO_LABEL};
use crate::graph::tag::{self, FIRST_BLOB, Family, LABELLED, REFERENCE};
use crate::memo::Memo;
use crate::registry::Registry;
use crate::seams::{Seams, Walk};
use crate::walk::{self, Scratch, Spans, Visitor};
use crate::{BodyWriter, Graph, Kind, Limits, Result, View};

/// The working memory that only encoding needs. Each record starts by emptying it.
#[derive(Default)]
pub(crate) struct Writing {
    tags: Vec<u8>,
    numbers: Vec<u8>,
    labels: Vec<u8>,
    /// For each label written so far, the registry slot of its handler.
    handlers: Vec<Option<usize>>,
    body: Vec<u8>,
    carried: Vec<u32>,
    /// Gives a lone scalar the cell that a walk needs.
    scalar: Option<Box<Graph>>,
}

impl Writing {
    /// Appends one record to `out`, or leaves it as it was.
    pub fn encode<S: Seams>(
        &mut self,
        value: View<'_>,
        (registry, limits): (&mut Registry, &Limits),
        (seams, scratch): (&mut S, &mut Scratch),
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (graph, root) = match value.node_id() {
            Some(id) => (value.graph, id.index),
            None => {
                let holder = self.scalar.get_or_insert_default();
                holder.cells.clear();
                holder.blobs.clear();
                let cell = holder.cell_for(value.value())?;
                let root = holder.add(cell)?;
                (&**holder, root)
            }
        };
        self.tags.clear();
        self.numbers.clear();
        self.labels.clear();
        self.handlers.clear();
        scratch.labels.reset(graph.labels.len() + 1);
        registry.begin_record();
        let track_every_node = registry.has_handlers();
        let mut encoder = Encoder {
            graph,
            limits,
            registry,
            tags: &mut self.tags,
            numbers: &mut self.numbers,
            labels: &mut self.labels,
            ranks: &mut scratch.labels,
            handlers: &mut self.handlers,
            body: &mut self.body,
            carried: &mut self.carried,
            text: Spans::new(&mut scratch.text),
            blobs: Spans::new(&mut scratch.blobs),
        };
        walk::walk(graph, root, track_every_node, seams, &mut scratch.queue, &mut encoder)?;

        let (text, blobs) = (encoder.text.finish(), encoder.blobs.finish());
        let sizes = Sizes {
            labels: encoder.labels.len(),
            tags: encoder.tags.len(),
            numbers: encoder.numbers.len(),
            text: walk::total(text),
            blobs: walk::total(blobs),
        };
        frame::write_header(&sizes, limits, out)?;
        out.extend_from_slice(encoder.labels);
        out.extend_from_slice(encoder.tags);
        out.extend_from_slice(encoder.numbers);
        gather(graph.text.as_bytes(), text, out);
        gather(&graph.blobs, blobs, out);
        Ok(())
    }
}

fn gather(source: &[u8], spans: &[(u32, u32)], out: &mut Vec<u8>) {
    for &(start, end) in spans {
        out.extend_from_slice(&source[start as usize..end as usize]);
    }
}

struct Encoder<'a> {
    graph: &'a Graph,
    limits: &'a Limits,
    registry: &'a mut Registry,
    tags: &'a mut Vec<u8>,
    numbers: &'a mut Vec<u8>,
    labels: &'a mut Vec<u8>,
    ranks: &'a mut Memo,
    handlers: &'a mut Vec<Option<usize>>,
    body: &'a mut Vec<u8>,
    carried: &'a mut Vec<u32>,
    text: Spans<'a>,
    blobs: Spans<'a>,
}

impl Encoder<'_> {
    #[inline(always)]
    fn put(&mut self, tag: u8, number: u64) {
        self.tags.push(tag);
        let end = self.numbers.len() + usize::from(tag::meaning(tag).width);
        self.numbers.extend_from_slice(&number.to_le_bytes());
        self.numbers.truncate(end);
    }

    #[inline(always)]
    fn put_in(&mut self, family: Family, number: u32) {
        self.put(family.tag(number.into()), number.into());
    }

    fn handled(&mut self, slot: usize, index: u32, queue: &mut Spans<'_>) -> Result<()> {
        self.body.clear();
        self.carried.clear();
        let mut body = BodyWriter { graph: self.graph, bytes: self.body, carried: self.carried };
        self.registry.handler(slot).write(self.graph.view(self.graph.handle(index))?, &mut body)?;
        put_varint(self.numbers, self.carried.len() as u64);
        put_bytes(self.numbers, self.body);
        self.carried.iter().for_each(|&node| queue.push(node, 1));
        self.limits.check_bytes(self.numbers.len() as u64).map(drop)
    }
}

impl Visitor for Encoder<'_> {
    const WALK: Walk = Walk::Write;

    #[inline(always)]
    fn expect(&mut self, values: usize) -> Result<()> {
        self.limits.check_values((self.tags.len() + values) as u64).map(drop)
    }

    #[inline(always)]
    fn scalar(&mut self, cell: Cell) {
        self.put(cell.tag(), cell.word);
    }

    #[inline(always)]
    fn wide(&mut self, cell: Cell) {
        self.put(cell.tag(), cell.word);
        self.blobs.push(cell.start(), cell.extent());
    }

    #[inline(always)]
    fn node(&mut self, index: u32, cell: Cell, queue: &mut Spans<'_>) -> Result<()> {
        if cell.label() == NO_LABEL {
            self.put(cell.tag(), cell.word);
        } else {
            let next = self.handlers.len() as u32;
            let rank = self.ranks.get_or_insert(cell.label(), next).unwrap_or_else(|| {
                self.handlers.push(labels::write(
                    self.graph.labels.get(cell.label()),
                    self.registry,
                    self.labels,
                ));
                next
            });
            self.put_in(LABELLED, rank);
            if let Some(slot) = self.handlers[rank as usize] {
                return self.handled(slot, index, queue);
            }
            if cell.tag() != tag::family(Kind::Record).first {
                put_varint(self.numbers, cell.extent().into());
            }
        }
        if cell.is_container() {
            queue.push(cell.start(), cell.extent());
        } else if cell.tag() < FIRST_BLOB {
            self.text.push(cell.start(), cell.extent());
        } else {
            self.blobs.push(cell.start(), cell.extent());
        }
        Ok(())
    }

    #[inline(always)]
    fn repeat(&mut self, position: u32) {
        self.put_in(REFERENCE, position);
    }
}
