//! The structure of a CBOR document, read with a stack on the heap. No claimed length reserves memory.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use ciborium_ll::{Header, simple};
use num_bigint::{BigInt, Sign};

use super::input::Input;
use super::references::References;
use super::tags;
use crate::document::assemble::Assembler;
use crate::document::{decimal, integer};
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::graph::span;
use crate::hash::HashMap;
use crate::{Error, Graph, Kind, Result, Value, syntax};

pub(super) fn document(bytes: &[u8], built: Assembler<'_>) -> Result<Graph> {
    let (open, references, decimals, bignums, name) = Default::default();
    let mut reader = Reader {
        input: Input::new(bytes),
        built,
        open,
        references,
        decimals,
        bignums,
        name,
        enclosing_tag: None,
    };
    let root = reader.value().map_err(|error| error.at(reader.input.at))?;
    syntax::end(bytes, reader.input.at)?;
    reader.built.finish(root)
}

struct Reader<'a, 'p> {
    input: Input<'a>,
    built: Assembler<'p>,
    open: Vec<Frame>,
    references: References,
    /// Where each open tag 4 begins.
    decimals: Vec<usize>,
    /// The integer for each tag and span that a string reference has given, so that it is stored once.
    bignums: HashMap<(u64, u32), Cell>,
    /// The tag whose content is next.
    enclosing_tag: Option<u64>,
    name: String,
}

/// An unfinished array, map or tag. Tag 4 is a record, and the other tags are newtypes.
struct Frame {
    kind: Kind,
    label: LabelId,
    first: u32,
    /// How many children are to come or, if the length is indefinite, have come.
    children: u32,
    is_definite: bool,
    /// The cell set aside for a shareable node, so that what it holds can refer to it.
    home: Option<u32>,
}

enum Item {
    Whole(Cell),
    Opened(Frame),
}

impl Reader<'_, '_> {
    fn value(&mut self) -> Result<Cell> {
        loop {
            let mut finished = self.begin_value()?;
            loop {
                if finished.is_some() {
                    self.references.close(self.open.len());
                }
                let Some(frame) = self.open.last_mut() else {
                    return Ok(finished.expect("a value that is not finished is open"));
                };
                if let Some(cell) = finished {
                    self.built.hold(cell);
                    frame.children = if frame.is_definite { frame.children - 1 } else { frame.children + 1 };
                }
                let is_over = match frame.is_definite {
                    true => frame.children == 0,
                    false => (frame.kind != Kind::Map || frame.children % 2 == 0) && self.input.take_break(),
                };
                if !is_over {
                    break;
                }
                finished = Some(self.close()?);
            }
        }
    }

    /// Reads a whole value, or else opens a container.
    #[inline(always)]
    fn begin_value(&mut self) -> Result<Option<Cell>> {
        let enclosing_tag = self.enclosing_tag.take();
        let (start, header) = loop {
            match (self.input.at, self.input.header()?) {
                (_, Header::Tag(tags::SHAREABLE)) => self.references.mark(),
                (_, Header::Tag(tag @ (tags::STRING_NAMESPACE | tags::SHARING_NAMESPACE))) => {
                    self.references.open(tag, self.open.len());
                }
                (_, Header::Tag(tags::SELF_DESCRIBED)) => {}
                other => break other,
            }
        };
        self.built.count(start)?;
        let item = self.item(header, start).map_err(|error| error.at(start))?;
        if let Some(tag) = enclosing_tag {
            self.check_content(tag, &item).map_err(|error| error.at(start))?;
        }
        Ok(match if self.references.has_marks() { self.share(item)? } else { item } {
            Item::Whole(cell) => Some(cell),
            Item::Opened(frame) => {
                self.open.push(frame);
                None
            }
        })
    }

    #[inline(always)]
    fn item(&mut self, header: Header, start: usize) -> Result<Item> {
        let graph = &mut self.built.graph;
        Ok(Item::Whole(match header {
            Header::Positive(number) if let Ok(number) = number.try_into() => {
                graph.cell_for(Value::I64(number))?
            }
            Header::Positive(number) => graph.cell_for(Value::U64(number))?,
            Header::Negative(number) => graph.cell_for(integer::narrowest(!i128::from(number)))?,
            Header::Float(number) => Cell::scalar(Kind::F64, number.to_bits()),
            Header::Simple(simple::FALSE) => graph.cell_for(Value::Bool(false))?,
            Header::Simple(simple::TRUE) => graph.cell_for(Value::Bool(true))?,
            Header::Simple(simple::NULL) => Cell::NULL,
            Header::Simple(simple::UNDEFINED) => graph.cell_for(Value::Unit)?,
            Header::Simple(number) => Cell::spanning(Kind::Newtype, 0, 0)
                .with_label(self.label(tags::SIMPLE_PREFIX, number.into())?),
            Header::Bytes(len) => self.bytes(len)?,
            Header::Text(len) => {
                let start = graph.text.len();
                self.input.text(len, &mut graph.text)?;
                let (start, extent) = span(start, graph.text.len() - start)?;
                self.string(Cell::spanning(Kind::Text, start, extent), len)
            }
            Header::Tag(tag @ (tags::BIGNUM | tags::NEGATIVE_BIGNUM)) => self.bignum(tag)?,
            Header::Tag(tag @ tags::REFERENCE) => self.reference(tag, References::shared)?,
            Header::Tag(tag @ tags::STRING_REFERENCE) => {
                let earlier = self.reference(tag, References::string)?;
                self.built.repeat(earlier)?
            }
            Header::Tag(tags::DECIMAL) => {
                let label = decimal::label(graph)?;
                self.decimals.push(start);
                return Ok(self.opened(Kind::Record, label, Some(1)));
            }
            Header::Tag(tag) => {
                self.enclosing_tag = Some(tag);
                let label = self.label(tags::TAG_PREFIX, tag)?;
                return Ok(self.opened(Kind::Newtype, label, Some(1)));
            }
            Header::Array(len) => return Ok(self.opened(Kind::List, NO_LABEL, len)),
            Header::Map(len) => {
                return Ok(self.opened(Kind::Map, NO_LABEL, len.map(|len| len.saturating_mul(2))));
            }
            Header::Break => return Err(Error::malformed("expected a value, found a break")),
        }))
    }

    #[inline]
    fn bytes(&mut self, len: Option<usize>) -> Result<Cell> {
        let blobs = &mut self.built.graph.blobs;
        let start = blobs.len();
        self.input.bytes(len, blobs)?;
        let (start, extent) = span(start, blobs.len() - start)?;
        Ok(self.string(Cell::spanning(Kind::Bytes, start, extent), len))
    }

    #[inline(always)]
    fn string(&mut self, cell: Cell, len: Option<usize>) -> Cell {
        if len.is_some() {
            self.references.saw_string(cell);
        }
        cell
    }

    #[inline]
    fn opened(&self, kind: Kind, label: LabelId, len: Option<usize>) -> Item {
        // No document is long enough to hold `u32::MAX` children, so a larger claim fails in the same way.
        let children = len.unwrap_or(0).try_into().unwrap_or(u32::MAX);
        Item::Opened(Frame {
            kind,
            label,
            first: self.built.open(),
            children,
            is_definite: len.is_some(),
            home: None,
        })
    }

    #[inline]
    fn close(&mut self) -> Result<Cell> {
        let frame = self.open.pop().expect("only an open container is closed");
        let mut cell = self.built.close(frame.kind, frame.first)?.with_label(frame.label);
        if frame.kind == Kind::Record {
            let start = self.decimals.pop().expect("a record is an open tag 4");
            cell = self.decimal(cell.start()).map_err(|error| error.at(start))?;
        }
        let Some(home) = frame.home else { return Ok(cell) };
        // The cell at home has been collecting marks of sharing.
        let node = &mut self.built.graph.cells[home as usize];
        *node = node.with_span(cell.start(), cell.extent());
        Ok(Cell::link(home))
    }

    /// Gives a node a cell that will not move, and lets later references find the item.
    fn share(&mut self, mut item: Item) -> Result<Item> {
        let graph = &mut self.built.graph;
        let referent = match &mut item {
            Item::Whole(cell) => {
                if cell.is_node() {
                    *cell = Cell::link(graph.add(*cell)?);
                }
                *cell
            }
            Item::Opened(frame) => {
                let empty = Cell::spanning(frame.kind, 0, 0).with_label(frame.label);
                Cell::link(*frame.home.insert(graph.add(empty)?))
            }
        };
        self.references.settle(referent);
        Ok(item)
    }

    fn reference(&mut self, tag: u64, find: fn(&References, u64) -> Result<Cell>) -> Result<Cell> {
        let start = self.input.at;
        let Header::Positive(number) = self.input.header()? else {
            return Err(Error::malformed(format!("tag {tag} must hold an unsigned integer")).at(start));
        };
        find(&self.references, number).map_err(|error| error.at(start))
    }

    fn bignum(&mut self, tag: u64) -> Result<Cell> {
        let start = self.input.at;
        let not_bytes = || Error::malformed(format!("tag {tag} must hold bytes")).at(start);
        let store = |magnitude: Cell, graph: &mut Graph| {
            let number = BigInt::from_bytes_be(Sign::Plus, &graph.blobs[magnitude.range()]);
            integer::store(&if tag == tags::BIGNUM { number } else { !number }, graph)
        };
        let magnitude = match self.input.header()? {
            Header::Bytes(len) => return store(self.bytes(len)?, &mut self.built.graph),
            Header::Tag(tag @ tags::STRING_REFERENCE) => self.reference(tag, References::string)?,
            _ => return Err(not_bytes()),
        };
        if magnitude.kind() != Kind::Bytes {
            return Err(not_bytes());
        }
        self.built.repeat(magnitude)?;
        Ok(match self.bignums.entry((tag, magnitude.start())) {
            Entry::Occupied(stored) => *stored.get(),
            Entry::Vacant(new) => *new.insert(store(magnitude, &mut self.built.graph)?),
        })
    }

    /// The decimal for a tag 4 whose content is in that cell. The content is left behind, since it may be shared.
    #[cold]
    fn decimal(&mut self, content: u32) -> Result<Cell> {
        let not_a_pair = || Error::malformed("tag 4 must hold an array of two integers");
        let pair = self.built.graph.root().child(content as usize);
        let (Kind::List, 2, Some(exponent), Some(mantissa)) =
            (pair.kind(), pair.len(), pair.get(0), pair.get(1))
        else {
            return Err(not_a_pair());
        };
        let big = |view| integer::big_bytes(view).and_then(|_| view.cell());
        let exponent = match (integer::fixed(exponent.value()), big(exponent)) {
            (None, None) => return Err(not_a_pair()),
            (fixed, _) => fixed.and_then(|fixed| fixed.try_into().ok()).unwrap_or(i128::MAX),
        };
        let unscaled = match (integer::fixed(mantissa.value()), big(mantissa)) {
            (Some(fixed), _) => decimal::unscaled(&fixed, &mut self.built.graph)?,
            (_, Some(big)) => self.built.repeat(big)?,
            _ => return Err(not_a_pair()),
        };
        decimal::store(unscaled, exponent, &mut self.built.graph)
    }

    fn check_content(&self, tag: u64, content: &Item) -> Result<()> {
        let kind = match content {
            Item::Whole(cell) if cell.is_link() => self.built.graph.cells[cell.target() as usize].kind(),
            Item::Whole(cell) => cell.kind(),
            Item::Opened(frame) => frame.kind,
        };
        if tags::admits(tag, kind) {
            return Ok(());
        }
        Err(Error::malformed(format!("tag {tag} is for a time, and cannot hold a value of type {kind}")))
    }

    fn label(&mut self, prefix: &str, number: u64) -> Result<LabelId> {
        self.name.clear();
        let _ = write!(self.name, "{prefix}{number}");
        self.built.graph.labels.draft(&self.name).finish(Kind::Newtype, 0)
    }
}
