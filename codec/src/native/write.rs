//! The encoder: one pass fills the tags and numbers, then text and blobs go straight to the output.
//!
//! The pass is a walk, unless the value is a whole packed graph, whose cells are in order already.

use super::cursor::{put_bytes, put_varint};
use super::frame::{self, Sizes};
use super::labels;
use super::spell::Columns;
use crate::registry::Registry;
use crate::seams::{Seams, Walk};
use crate::walk::{Halt, SET_ASIDE, Walker};
use crate::{BodyWriter, Graph, Limits, Result, View};

/// The working memory that only encoding needs. Each record starts by emptying it.
#[derive(Default)]
pub(crate) struct Writing {
    output: Output,
    /// Gives a lone scalar the cell that the encoder needs.
    scalar: Option<Box<Graph>>,
}

/// The sections before the text, and what it takes to fill them.
#[derive(Default)]
struct Output {
    labels: Vec<u8>,
    columns: Columns,
    /// For each label written so far, the registry slot of its handler.
    handlers: Vec<Option<usize>>,
    body: Vec<u8>,
    framed: Vec<u8>,
    carried: Vec<u32>,
}

impl Writing {
    /// Appends one record to `out`, or leaves it as it was.
    pub fn encode<S: Seams>(
        &mut self,
        value: View<'_>,
        (registry, limits): (&mut Registry, &Limits),
        (seams, walker): (&mut S, &mut Walker),
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Writing { output, scalar } = self;
        output.labels.clear();
        output.columns.clear();
        let packed = match value.node_id() {
            None => hold(value, scalar.get_or_insert_default())?,
            // Handlers put other values in their nodes' place.
            Some(_) if value.is_whole_packed_graph() && !registry.has_handlers() => value.graph,
            Some(root) => {
                let graph = value.graph;
                output.walk(graph, root.index, (registry, limits), (seams, walker))?;
                output.write(walker.text.total(), walker.blobs.total(), limits, out)?;
                walker.text.gather(graph.text.as_bytes(), out);
                walker.blobs.gather(&graph.blobs, out);
                return Ok(());
            }
        };
        for label in packed.labels.iter() {
            labels::write(label, registry, &mut output.labels);
        }
        output.columns.spell_packed(&packed.cells);
        output.write(packed.text.len(), packed.blobs.len(), limits, out)?;
        out.extend_from_slice(packed.text.as_bytes());
        out.extend_from_slice(&packed.blobs);
        Ok(())
    }
}

fn hold<'a>(scalar: View<'_>, holder: &'a mut Graph) -> Result<&'a Graph> {
    holder.cells.clear();
    holder.blobs.clear();
    let cell = holder.cell_for(scalar.value())?;
    holder.add(cell)?;
    Ok(holder)
}

impl Output {
    /// Writes the record up to its text, which is `text` bytes long and followed by `blobs` more.
    #[inline]
    fn write(&self, text: usize, blobs: usize, limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
        let (tags, numbers) = (self.columns.tags.as_slice(), self.columns.numbers.as_slice());
        limits.check_values(tags.len() as u64)?;
        let sizes =
            Sizes { labels: self.labels.len(), tags: tags.len(), numbers: numbers.len(), text, blobs };
        frame::write_header(&sizes, limits, out)?;
        out.extend_from_slice(&self.labels);
        out.extend_from_slice(tags);
        out.extend_from_slice(numbers);
        Ok(())
    }

    #[inline]
    fn walk<S: Seams>(
        &mut self,
        graph: &Graph,
        root: u32,
        (registry, limits): (&mut Registry, &Limits),
        (seams, walker): (&mut S, &mut Walker),
    ) -> Result<()> {
        self.handlers.clear();
        registry.begin_record();
        seams.begin_walk(Walk::Write, graph.cells.len());
        walker.begin(graph, root, registry.has_handlers());
        loop {
            match self.columns.batch(|speller| walker.advance(&graph.cells, seams, speller)) {
                Halt::Done => return Ok(()),
                Halt::More => {}
                Halt::NewLabel(label) => {
                    let handler = labels::write(graph.labels.get(label), registry, &mut self.labels);
                    self.handlers.push(handler);
                    walker.rename(label, self.handlers.len() as u32 | handler.map_or(0, |_| SET_ASIDE));
                }
                Halt::SetAside(index, label) => {
                    self.handle(graph.view(graph.handle(index))?, label - 1, registry, limits)?;
                    self.carried.iter().for_each(|&node| walker.enqueue(node));
                }
            }
        }
    }

    /// Handlers can make a record outgrow its graph, so the limits are checked as it grows.
    fn handle(&mut self, node: View<'_>, rank: u32, registry: &mut Registry, limits: &Limits) -> Result<()> {
        let Output { columns, handlers, body, framed, carried, .. } = self;
        let slot = handlers[rank as usize].expect("only labels with handlers are set aside");
        body.clear();
        framed.clear();
        carried.clear();
        registry.handler(slot).write(node, &mut BodyWriter { graph: node.graph, bytes: body, carried })?;
        limits.check_values((columns.tags.len() + carried.len()) as u64)?;
        limits.check_bytes((columns.numbers.len() + body.len()) as u64)?;
        put_varint(framed, carried.len() as u64);
        put_bytes(framed, body);
        columns.spell_handled(rank, framed);
        Ok(())
    }
}
