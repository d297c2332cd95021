//! The decoder: one pass that turns tag number `i` into cell number `i`.
//!
//! It accepts only the spelling that the encoder gives, so the result is a packed graph. It
//! reserves one cell for each tag and one byte for each byte of text or blob, and nothing by a
//! claimed length.

use super::cursor::Cursor;
use super::frame::{self, Sections};
use super::labels::{self, Definition};
use crate::graph::cell::{Cell, HELD, SHARED, pair};
use crate::graph::primitive;
use crate::graph::tag::{
    self, FIRST_BLOB, FIRST_CONTAINER, FIRST_NODE, FIRST_WIDE, LABELLED, REFERENCE, UNUSED,
};
use crate::registry::Registry;
use crate::seams::Seams;
use crate::{BodyReader, Error, ErrorKind, Graph, Kind, Limits, Result};

const FIRST_CHAR: u8 = tag::family(Kind::Char).first;
const FIRST_VARIANT: u8 = tag::family(Kind::Variant).first;

/// The working memory that only decoding needs. Each record starts by emptying it.
#[derive(Default)]
pub(crate) struct Reading {
    definitions: Vec<Definition>,
    unread: Vec<Unread>,
}

/// A node that its handler has yet to read. Until then its cell is a tuple of the carried nodes.
struct Unread {
    slot: usize,
    index: u32,
    carried: std::ops::Range<usize>,
    body: (usize, usize),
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

        let decoder = Decoder {
            record,
            number_at: sections.numbers.offset(),
            sections: &sections,
            text,
            next_cell: 1,
            next_text: 0,
            next_blob: 0,
            labels_used: 0,
            reading: self,
        };
        graph.cells = decoder.cells(seams)?;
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
        let first_new = graph.cells.len();
        let bytes = Cursor::new(&record[..self.body.1], self.body.0);
        let mut body = BodyReader { graph, bytes, carried: self.carried.clone() };
        let built = registry.handler(self.slot).read(&mut body)?;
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

struct Decoder<'a> {
    record: &'a [u8],
    sections: &'a Sections<'a>,
    text: &'a str,
    /// The offset in the record of the next number.
    number_at: usize,
    /// How much of each sort of storage the values so far have claimed.
    next_cell: u64,
    next_text: u64,
    next_blob: u64,
    labels_used: u64,
    reading: &'a mut Reading,
}

impl Decoder<'_> {
    #[inline(always)]
    fn cells<S: Seams>(mut self, seams: &mut S) -> Result<Vec<Cell>> {
        let tags = self.sections.tags.rest();
        let mut cells: Vec<Cell> = Vec::with_capacity(tags.len());
        seams.begin_read();
        for &tag in tags {
            let index = cells.len();
            let cell = self
                .cell(tag, &mut cells, seams)
                .map_err(|error| error.at(self.sections.tags.offset() + index))?;
            cells.push(cell);
            if cell.is_node() {
                S::pause();
                seams.node_read(index as u32);
            }
        }
        self.check_all_claimed()?;
        Ok(cells)
    }

    #[inline(always)]
    fn cell<S: Seams>(&mut self, tag: u8, cells: &mut [Cell], seams: &mut S) -> Result<Cell> {
        let meaning = tag::meaning(tag);
        let number = load(self.record, self.number_at) & meaning.mask | u64::from(meaning.implied);
        self.number_at += usize::from(meaning.width);
        if number < meaning.least {
            return Err(Error::malformed("a number is padded"));
        }
        let head = u32::from(tag);
        Ok(match tag {
            ..FIRST_CHAR => Cell { word: number, head },
            FIRST_CHAR..FIRST_WIDE if char::from_u32(number as u32).is_some() => Cell { word: number, head },
            FIRST_CHAR..FIRST_WIDE => return Err(ErrorKind::InvalidText.into()),
            FIRST_WIDE..FIRST_NODE => Cell { word: self.claim_blob(meaning.kind, number)?, head },
            FIRST_NODE..FIRST_BLOB => Cell { word: self.claim_text(number)?, head: head | HELD },
            FIRST_BLOB..FIRST_CONTAINER => {
                Cell { word: self.claim_blob(meaning.kind, number)?, head: head | HELD }
            }
            FIRST_CONTAINER..FIRST_VARIANT => {
                if number & u64::from(meaning.misaligned) != 0 {
                    return Err(Error::malformed("a map has a key with no value"));
                }
                Cell { word: self.claim_cells(cells.len(), number)?, head: head | HELD }
            }
            _ if (LABELLED.first..REFERENCE.first).contains(&tag) => {
                self.labelled(cells.len(), number)?.held_again()
            }
            _ if (REFERENCE.first..UNUSED).contains(&tag) => {
                let target = seams.resolve(number as u32);
                let node = cells.get_mut(target as usize).filter(|cell| cell.is_node());
                node.ok_or(ErrorKind::BadReference(number))?.head |= SHARED;
                Cell::link(target)
            }
            _ => return Err(Error::malformed(format!("unknown tag {tag:#04x}"))),
        })
    }

    #[inline(always)]
    fn labelled(&mut self, index: usize, rank: u64) -> Result<Cell> {
        let definition = self.reading.definitions.get(rank as usize).filter(|_| rank <= self.labels_used);
        let definition =
            *definition.ok_or_else(|| Error::malformed("a label is missing, or used out of order"))?;
        self.labels_used += u64::from(rank == self.labels_used);
        let mut numbers = Cursor::new(self.record, self.number_at);
        let cell = match definition {
            Definition::Record { label, fields } => {
                Cell { word: self.claim_cells(index, fields.into())?, ..Cell::spanning(Kind::Record, 0, 0) }
                    .with_label(label)
            }
            Definition::Named { label, kind } => {
                let extent = numbers.varint32()?;
                let word = match kind {
                    Kind::Text => self.claim_text(extent.into())?,
                    _ if !kind.is_container() => self.claim_blob(kind, extent.into())?,
                    _ => kind.check_children(extent).and_then(|()| self.claim_cells(index, extent.into()))?,
                };
                Cell { word, ..Cell::spanning(kind, 0, extent) }.with_label(label)
            }
            Definition::Handled { slot } => {
                let carried = numbers.varint32()?;
                let len = numbers.prefixed()?.len();
                let cell = Cell {
                    word: self.claim_cells(index, carried.into())?,
                    ..Cell::spanning(Kind::Tuple, 0, carried)
                };
                let body = (numbers.offset() - len, numbers.offset());
                self.reading.unread.push(Unread { slot, index: index as u32, carried: cell.range(), body });
                cell
            }
        };
        self.number_at = numbers.offset();
        Ok(cell)
    }

    /// Children must come after their container, or nothing would lead to it from the root.
    #[inline(always)]
    fn claim_cells(&mut self, index: usize, extent: u64) -> Result<u64> {
        let start = self.next_cell;
        self.next_cell += extent;
        if start <= index as u64 {
            return Err(Error::malformed("no container holds this value"));
        }
        if self.next_cell > self.sections.tags.rest().len() as u64 {
            return Err(Error::malformed("a container is longer than the values that remain"));
        }
        Ok(pair(start as u32, extent as u32))
    }

    #[inline(always)]
    fn claim_text(&mut self, extent: u64) -> Result<u64> {
        let start = self.next_text;
        self.next_text += extent;
        if !usize::try_from(self.next_text).is_ok_and(|end| self.text.is_char_boundary(end)) {
            return Err(Error::malformed("a text ends inside a character, or past its section"));
        }
        Ok(pair(start as u32, extent as u32))
    }

    #[inline(always)]
    fn claim_blob(&mut self, kind: Kind, extent: u64) -> Result<u64> {
        let start = self.next_blob;
        self.next_blob += extent;
        let bytes = self.sections.blobs.rest()[start as usize..].get(..extent as usize);
        match bytes.map_or(Some("a blob ends past its section"), |bytes| primitive::flaw(kind, bytes)) {
            Some(flaw) => Err(Error::malformed(flaw)),
            None => Ok(pair(start as u32, extent as u32)),
        }
    }

    #[inline(always)]
    fn check_all_claimed(&self) -> Result<()> {
        let Sections { labels, tags, numbers, text, blobs } = self.sections;
        let numbers_read = (self.number_at - numbers.offset()) as u64;
        for (name, section, claimed) in [
            ("tags", tags, self.next_cell),
            ("numbers", numbers, numbers_read),
            ("text", text, self.next_text),
            ("blobs", blobs, self.next_blob),
        ] {
            let len = section.rest().len() as u64;
            if claimed != len {
                let reason = format!("the {name} section has {len} bytes, but the values use {claimed}");
                return Err(Error::malformed(reason).at(section.offset() + claimed.min(len) as usize));
            }
        }
        if self.labels_used != self.reading.definitions.len() as u64 {
            return Err(Error::malformed("a label is never used").at(labels.offset()));
        }
        Ok(())
    }
}

/// Eight bytes from `at`, with zeros for any past the end. A number that runs out of its section is
/// caught afterwards, when the section's length is checked.
#[inline(always)]
fn load(record: &[u8], at: usize) -> u64 {
    match record.get(at..).unwrap_or_default() {
        rest if rest.len() >= 8 => u64::from_le_bytes(*rest.first_chunk().expect("the length was checked")),
        rest => crate::graph::value::from_significant(rest) as u64,
    }
}
