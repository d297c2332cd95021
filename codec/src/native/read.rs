//! The decoder: labels first, then the values, then the nodes that handlers read.
//!
//! It accepts only the spelling that the encoder gives, so the result is a packed graph. It
//! reserves one cell for each tag and one byte for each byte of text or blob, and nothing by a
//! claimed length.

use super::cursor::Cursor;
use super::frame;
use super::labels::{self, Definition};
use super::values::{self, Source, Unread};
use crate::graph::cell::{Cell, HELD, SHARED};
use crate::registry::Registry;
use crate::seams::Seams;
use crate::{BodyReader, Error, ErrorKind, Graph, Kind, Limits, Result};

/// The working memory that only decoding needs. Each record starts by emptying it.
#[derive(Default)]
pub(crate) struct Reading {
    definitions: Vec<Definition>,
    unread: Vec<Unread>,
}

impl Reading {
    pub fn decode<S: Seams>(
        &mut self,
        record: &[u8],
        (registry, limits): (&mut Registry, &Limits),
        seams: &mut S,
    ) -> Result<Graph> {
        let sections = frame::split(record, limits)?;
        let mut graph = Graph::new();
        self.definitions.clear();
        self.unread.clear();
        let label_bytes = sections.labels.rest().len();
        graph.labels.reserve(label_bytes, label_bytes / 4);
        let mut unread_labels = sections.labels;
        while !unread_labels.rest().is_empty() {
            self.definitions.push(labels::read(&mut unread_labels, registry, &mut graph.labels)?);
        }
        let text = simdutf8::compat::from_utf8(sections.text.rest())
            .map_err(|error| ErrorKind::InvalidText.at(sections.text.offset() + error.valid_up_to()))?;

        let source = Source { record, sections: &sections, text, definitions: &self.definitions };
        graph.cells = values::read(&source, &mut self.unread, seams)?;
        graph.text = text.to_owned();
        graph.blobs = sections.blobs.rest().to_vec();
        graph.packed = true;
        graph.root_at(0);

        registry.begin_record();
        for unread in &self.unread {
            S::pause();
            unread.read(record, registry, &mut graph).map_err(|error| error.moved_to(unread.body.0))?;
        }
        Ok(graph)
    }
}

impl Unread {
    fn read(&self, record: &[u8], registry: &mut Registry, graph: &mut Graph) -> Result<()> {
        let (first_new, placeholder) = (graph.cells.len(), graph.handle(self.index));
        let bytes = Cursor::new(&record[..self.body.1], self.body.0);
        let mut body = BodyReader { graph, bytes, carried: self.carried.clone() };
        let built = registry.handler(self.slot).read(&mut body)?;
        if body.graph.view(placeholder).is_err() {
            return Err(Error::handler("it must not compact or replace the graph"));
        }
        if !body.bytes.rest().is_empty() || !body.carried.is_empty() {
            return Err(Error::malformed("the handler left part of its body unread"));
        }
        let is_unheld_and_new = |index: usize| index >= first_new && graph.cells[index].head & HELD == 0;
        let index = graph
            .view(built)?
            .node_id()
            .map(|id| id.index as usize)
            .filter(|&index| is_unheld_and_new(index));
        let index = index.ok_or_else(|| Error::handler("it must return a new node that nothing holds"))?;
        let name = &registry.get(self.slot).name;
        if graph.view(built)?.type_name() != Some(name) {
            graph.set_type_name(built, name)?;
        }
        // References already point at the placeholder, so the contents move there.
        let (placeholder, cell) = (graph.cells[self.index as usize], graph.cells[index]);
        graph.cells[self.index as usize] =
            Cell { head: cell.head | placeholder.head & (HELD | SHARED), ..cell };
        graph.cells[index] = Cell::spanning(Kind::Tuple, 0, 0);
        Ok(())
    }
}
