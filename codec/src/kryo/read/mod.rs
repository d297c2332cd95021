//! Reading a record, depth first, with a stack on the heap.
//!
//! A container's run of cells is set aside when its length is read, so every node has its final place
//! before anything can refer back to it. Each item and field takes at least one byte, so all the runs together
//! may not outnumber the record's bytes, whatever the lengths claim.

mod compounds;
mod containers;
mod counted;
mod express;
mod input;
mod leaves;
mod reflective;

use std::sync::Arc;

pub(super) use input::Strictness;

use super::class::{Body, ClassId, Object, Table};
use super::generics::{Form, Run, Scope, Slot, Slots};
use super::jdk::{LAST_BASIC, NULL, natural};
use super::keys::LongTexts;
use super::numbering::Numbering;
use super::serialized::Streams;
use super::version::sticky::Sticky;
use super::version::{Version, classes};
use crate::column::Column;
use crate::error::excerpt;
use crate::graph::cell::{Cell, HELD, LabelId, NO_LABEL};
use crate::{Error, ErrorKind, Graph, Kind, Limits, Result, Value, syntax};
use containers::Frame;
use input::{Chars, Input};

#[derive(Default)]
pub(super) struct Reading {
    cells: Vec<Cell>,
    text: Vec<u8>,
    units: Vec<u16>,
    /// The cell and the class of each object, by its id.
    objects: Vec<(u32, ClassId)>,
    names: Numbering,
    /// The table's labels that the graph will have.
    labels: Numbering,
    scope: Scope,
    sticky: Sticky,
    /// The labels of the enum constants that have had an id.
    constants: Numbering,
    streams: Streams,
    /// The cell, the class and the class of the elements of each open list that gave one.
    typed: Vec<(u32, ClassId, ClassId)>,
    long_texts: [LongTexts; 2],
    stack: Column<Frame>,
    /// How far the last record that failed was read.
    progress: usize,
}

struct Reader<'a, V> {
    input: Input<'a, V>,
    table: &'a mut Arc<Table>,
    limits: Limits,
    memory: &'a mut Reading,
    blobs: Vec<u8>,
    /// How many cells the record can have filled: one for each byte, and those that take none.
    most_cells: usize,
    implied_nulls: usize,
}

/// The class of a value, and whether its children are still to be read.
enum Step {
    Whole(ClassId),
    Opened(ClassId),
}

/// Why a record gives a class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Instance,
    /// It is the value itself, or the type of an array. So it may be abstract.
    Mention,
}

impl Reading {
    pub fn decode<V: Version>(
        &mut self,
        record: &[u8],
        table: &mut Arc<Table>,
        limits: Limits,
        strictness: Strictness,
    ) -> Result<Graph> {
        self.progress = 0;
        limits.check_bytes(record.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
        let input = Input::<V>::new(record, strictness);
        if let Some(graph) = lone_scalar(input, table, limits)? {
            return Ok(graph);
        }
        Table::trim(table);
        self.cells.clear();
        self.text.clear();
        self.objects.clear();
        self.names.clear();
        self.labels.clear();
        self.streams.clear();
        self.long_texts.iter_mut().for_each(LongTexts::clear);
        if V::RULES.has_sticky_hints {
            self.sticky.reset(table)
        } else {
            self.scope.reset(table)
        }
        if V::RULES.tracks_enums {
            self.constants.clear();
        }
        if !V::RULES.describes_items {
            self.typed.clear();
        }
        let (mut stack, blobs, most_cells) = (std::mem::take(&mut self.stack), Vec::new(), record.len());
        let mut reader = Reader { input, table, limits, memory: self, blobs, most_cells, implied_nulls: 0 };
        let read = reader.record(&mut stack);
        (reader.memory.stack, reader.memory.progress) = (stack, reader.input.at);
        read?;
        end(reader.input)?;
        Ok(reader.finish())
    }

    pub fn progress(&self) -> usize {
        self.progress
    }
}

#[inline(always)]
fn end(input: Input<'_, impl Version>) -> Result<()> {
    if input.forgives() { Ok(()) } else { syntax::end(input.record(), input.at) }
}

impl<V: Version> Reader<'_, V> {
    /// Frames are filled in where they lie, since copying one that was just written stalls the processor.
    fn record(&mut self, stack: &mut Column<Frame>) -> Result<()> {
        stack.clear();
        stack.push(Frame::new(Run::new(self.reserve(1)?, 1, [Slot::ANY; 2]), 0));
        'containers: while let Some([frame, inner]) = stack.with_spare(1).last_chunk_mut() {
            loop {
                if !V::RULES.has_sticky_hints && frame.run.slots == Slots::Untyped {
                    self.express(frame);
                }
                let Some((cell, slot)) = self.advance(&mut frame.run) else { break };
                match self.value(slot, cell)? {
                    Step::Whole(class) => frame.note(class),
                    Step::Opened(class) => {
                        frame.note(class);
                        self.open(Slot { class, ..slot }, cell, frame.offset, inner)?;
                        stack.keep(1);
                        continue 'containers;
                    }
                }
            }
            self.close(frame)?;
            stack.drop_last();
        }
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self, run: &mut Run) -> Option<(u32, Slot)> {
        if V::RULES.has_sticky_hints {
            self.memory.sticky.advance(run, self.table)
        } else {
            run.advance(self.table, &self.memory.scope)
        }
    }

    #[inline(always)]
    fn value(&mut self, slot: Slot, cell: u32) -> Result<Step> {
        let class = match slot.form {
            Form::Any => self.class()?,
            Form::Contents => return Ok(Step::Opened(slot.class)),
            _ => slot.class,
        };
        if V::RULES.has_sticky_hints {
            self.memory.sticky.tell(self.table, class, slot.hint);
        }
        // The commonest classes have the same steps compiled apart, each with its body known.
        if Some(class) == natural(Kind::Text) {
            self.instance(slot, cell, class, Body::String)
        } else if Some(class) == natural(Kind::I64) {
            self.instance(slot, cell, class, Body::Boxed(Kind::I64))
        } else if Some(class) == natural(Kind::I32) {
            self.instance(slot, cell, class, Body::Boxed(Kind::I32))
        } else if Some(class) == natural(Kind::F64) {
            self.instance(slot, cell, class, Body::Boxed(Kind::F64))
        } else if matches!(self.table.class(class).body, Body::Object(_) | Body::Container(_)) {
            self.instance(slot, cell, class, Body::Object(Object::default()))
        } else {
            self.rare_instance(slot, cell, class)
        }
    }

    #[inline(never)]
    fn rare_instance(&mut self, slot: Slot, cell: u32, class: ClassId) -> Result<Step> {
        self.instance(slot, cell, class, self.table.class(class).body)
    }

    /// What follows the class. A container is only begun, so any `body` of one will do for another.
    #[inline(always)]
    fn instance(&mut self, slot: Slot, cell: u32, class: ClassId, body: Body) -> Result<Step> {
        let is_tracked = match body {
            Body::Null | Body::Boxed(_) => false,
            Body::Enum { .. } => V::RULES.tracks_enums,
            _ => true,
        };
        let is_nullable = matches!(slot.form, Form::Nullable | Form::Row);
        if is_tracked || is_nullable {
            let at = self.input.at;
            let marker = self.input.uv32()?;
            if V::RULES.has_sticky_hints && marker != 1 {
                self.memory.sticky.forget(self.table, class);
            }
            match marker {
                1 if is_tracked => self.memory.objects.push((cell, class)),
                1 => {}
                0 if is_nullable || self.input.forgives() => return Ok(Step::Whole(NULL)),
                0 => return Err(Error::malformed("null stands where there must be a value").at(at)),
                marker => return self.reference(marker - 2, Slot { class, ..slot }, cell, at),
            }
        }
        let (value, class) = match body {
            Body::Null => return Ok(Step::Whole(NULL)),
            Body::Boxed(kind) => (Cell::scalar(kind, leaves::boxed(&mut self.input, kind)?), class),
            Body::String => return self.string(cell).map(|()| Step::Whole(class)),
            Body::Object(_) | Body::Container(_) => return Ok(Step::Opened(class)),
            Body::Enum { family, constants } => self.constant(class, family, constants)?,
            _ => (self.leaf(class)?, class),
        };
        self.memory.cells[cell as usize] = value;
        Ok(Step::Whole(class))
    }

    #[inline(always)]
    fn reference(&mut self, id: u32, slot: Slot, cell: u32, at: usize) -> Result<Step> {
        let &(target, class) =
            self.memory.objects.get(id as usize).ok_or_else(|| ErrorKind::BadReference(id.into()).at(at))?;
        if class != slot.class {
            self.check_narrower(slot, class, at)?;
        }
        let cells = &mut self.memory.cells;
        if V::RULES.tracks_enums && cells[target as usize].is(Kind::Variant) {
            // Each use of a constant is a node of its own, as it is where they have no ids.
            cells[cell as usize] = cells[target as usize];
            return Ok(Step::Whole(self.table.family(class)));
        }
        cells[target as usize] = cells[target as usize].held_again();
        cells[cell as usize] = Cell::link(target);
        Ok(Step::Whole(class))
    }

    #[cold]
    fn check_narrower(&self, slot: Slot, class: ClassId, at: usize) -> Result<()> {
        if slot.takes_narrower(self.table, class) || self.input.forgives() {
            return Ok(());
        }
        let [wanted, found] = [slot.class, class].map(|class| excerpt(&self.table.class(class).name));
        Err(Error::malformed(format!("a reference to a {wanted:?} points at a {found:?}")).at(at))
    }

    #[inline(always)]
    fn class(&mut self) -> Result<ClassId> {
        self.class_for(Use::Instance)
    }

    #[inline(always)]
    fn class_for(&mut self, purpose: Use) -> Result<ClassId> {
        let at = self.input.at;
        match self.input.uv32()? {
            0 => Ok(NULL),
            1 => {
                let number = self.input.uv32()?;
                match self.memory.names.keys().get(number as usize) {
                    Some(&class) => Ok(class),
                    None => self.new_name(number, at, purpose),
                }
            }
            tag if tag - 1 <= LAST_BASIC => Ok(tag - 1),
            tag => self.registered(tag - 2, at),
        }
    }

    #[inline(never)]
    fn registered(&self, id: u32, at: usize) -> Result<ClassId> {
        match self.table.by_id.get(&id) {
            Some(&class) => Ok(class),
            None if classes::is_scalas(V::RULES.version, id) => {
                Err(ErrorKind::UnsupportedClass(format!("Scala's type {id}")).at(at))
            }
            None => Err(ErrorKind::UnregisteredType(id).at(at)),
        }
    }

    #[inline(never)]
    fn new_name(&mut self, number: u32, at: usize, purpose: Use) -> Result<ClassId> {
        if number as usize != self.memory.names.keys().len() && !self.input.forgives() {
            return Err(Error::malformed(format!("class name {number} has not been spelled out")).at(at));
        }
        let start = self.input.at;
        let name = self.input.string(V::RULES.longest_uncounted_name, &mut self.memory.units)?;
        let class = match self.table.by_spelling.get(&self.input.record()[start..self.input.at]) {
            Some(&class) => class,
            None => self.derive(name).map_err(|error| error.at(at))?,
        };
        let known = self.table.class(class);
        if purpose == Use::Instance && !known.body.has_instances() {
            return Err(self.table.refusal(class).at(at));
        }
        let flaw = match known.id {
            Some(id) if !self.input.forgives() => format!("goes by name, but is registered here as id {id}"),
            _ if self.memory.names.number(class).1 || self.input.forgives() => return Ok(class),
            _ => "is spelled out twice".to_owned(),
        };
        Err(Error::malformed(format!("the class {:?} {flaw}", excerpt(&known.name))).at(at))
    }

    #[cold]
    fn derive(&mut self, name: Chars<'_>) -> Result<ClassId> {
        Table::resolve(self.table, &name.to_string(&self.memory.units)?)
    }

    /// Sets aside `len` cells, all null.
    #[inline(always)]
    fn reserve(&mut self, len: u64) -> Result<u32> {
        let start = self.memory.cells.len();
        let end = self.limits.check_values(start as u64 + len).map_err(|error| error.at(self.input.at))?;
        if end > self.most_cells {
            return Err(self.input.truncated());
        }
        self.memory.cells.resize(end, Cell::NULL);
        Ok(start as u32)
    }

    /// A new node, with the graph's own number for a label of the table.
    #[inline]
    fn node(&mut self, cell: Cell, label: LabelId) -> Cell {
        held(if label == NO_LABEL { cell } else { cell.with_label(self.memory.labels.number(label).0 + 1) })
    }

    fn finish(self) -> Graph {
        let Reading { cells, text, labels, .. } = self.memory;
        let mut graph = Graph::new();
        graph.cells = cells.clone();
        graph.text = simdutf8::basic::from_utf8(text).expect("each string was checked").to_owned();
        graph.blobs = self.blobs;
        graph.labels.fill(labels.keys().iter().map(|&label| self.table.labels.get(label)));
        graph.root_at(0);
        graph
    }
}

/// A record of one null or boxed primitive needs no working memory, and no storage in its graph.
#[inline(always)]
fn lone_scalar(mut input: Input<'_, impl Version>, table: &Table, limits: Limits) -> Result<Option<Graph>> {
    let cell = match ClassId::from(input.byte()?) {
        0 => Cell::NULL,
        tag if tag - 1 > LAST_BASIC => return Ok(None),
        tag => match table.class(tag - 1).body {
            Body::Boxed(kind) => Cell::scalar(kind, leaves::boxed(&mut input, kind)?),
            _ => return Ok(None),
        },
    };
    limits.check_values(1).map_err(|error| error.at(0))?;
    end(input)?;
    let mut graph = Graph::new();
    graph.set_root(Value::from_bits(cell.kind(), cell.word.into()))?;
    Ok(Some(graph))
}

#[inline(always)]
fn held(cell: Cell) -> Cell {
    Cell { head: cell.head | HELD, ..cell }
}
