//! Writing a record, depth first, with a stack on the heap.
//!
//! A value is written only if reading it would give it back alike. Anything else is refused with its path.

mod classify;
mod containers;
mod leaves;
mod output;

use std::sync::Arc;

pub(super) use classify::class_named;
pub(super) use output::put_class_name;

use super::class::{Body, ClassId, Table};
use super::generics::{Form, Run, Scope, Slot};
use super::jdk::{LAST_BASIC, NULL};
use super::numbering::Numbering;
use crate::error::excerpt;
use crate::graph::cell::Cell;
use crate::graph::value::Bits;
use crate::memo::Memo;
use crate::{Error, ErrorKind, Graph, Kind, Limits, Result, View, path};
use output::put_number;

/// In place of an id: a node that Java writes as part of another value, so that nothing can refer to it.
const NO_IDENTITY: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Writing {
    /// The ids of the nodes that may be met twice, by their cell.
    ids: Memo,
    /// The class that each of the graph's labels stands for.
    classes: Memo,
    names: Numbering,
    scope: Scope,
    /// The containers around the current one.
    stack: Vec<Frame>,
    /// The last record's length, which is a guess at the next one's.
    last_len: usize,
}

/// A container whose children are being written.
#[derive(Clone, Copy)]
struct Frame {
    node: u32,
    run: Run,
}

struct Writer<'a> {
    graph: &'a Graph,
    root: u32,
    table: &'a mut Arc<Table>,
    memory: &'a mut Writing,
    out: Vec<u8>,
    objects: u32,
    values: u64,
    implied_nulls: usize,
}

/// A value's cell, through any link, and where that is.
#[derive(Clone, Copy)]
struct Place {
    index: u32,
    cell: Cell,
}

/// A refusal of the root, until a [longer path](Writer::with_path) is filled in.
#[cold]
fn misfit(reason: impl Into<String>) -> Error {
    ErrorKind::Unrepresentable { path: "$".to_owned(), reason: reason.into() }.into()
}

impl Writing {
    /// Appends to `out`, which is left as it was on an error.
    #[inline]
    pub fn encode(
        &mut self,
        value: View<'_>,
        table: &mut Arc<Table>,
        limits: Limits,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        let values = match value.value().bits() {
            Bits::Node(node) => self.graph(value.graph, node.index, table, out),
            Bits::Scalar(kind, bits) => lone_scalar(kind, bits, out),
            Bits::Wide(kind, _) => lone_scalar(kind, 0, out),
        };
        let checked = values.and_then(|values| limits.check_values(values));
        checked
            .and_then(|_| limits.check_bytes((out.len() - start) as u64))
            .map(drop)
            .inspect_err(|_| out.truncate(start))
    }

    /// Gives the number of values written.
    fn graph(&mut self, graph: &Graph, root: u32, table: &mut Arc<Table>, out: &mut Vec<u8>) -> Result<u64> {
        self.ids.reset(graph.cells.len());
        self.classes.reset(graph.labels.len() + 1);
        self.names.clear();
        self.scope.reset(table);
        self.stack.clear();
        let start = out.len();
        if start == 0 {
            out.reserve(self.last_len.min(graph.footprint() + 64) + 16);
        }
        let mut writer = Writer {
            graph,
            root,
            table,
            memory: self,
            out: std::mem::take(out),
            objects: 0,
            values: 1,
            implied_nulls: 0,
        };
        let values = writer
            .record(writer.place(root))
            .map(|()| writer.values)
            .map_err(|error| writer.with_path(error));
        *out = writer.out;
        self.last_len = out.len() - start;
        values
    }
}

/// A null or a boxed primitive needs no working memory.
#[inline(always)]
fn lone_scalar(kind: Kind, bits: u64, out: &mut Vec<u8>) -> Result<u64> {
    let class = classify::natural(kind)?;
    out.reserve(16);
    out.push(basic_tag(class));
    if class != NULL {
        leaves::boxed(out, kind, bits)?;
    }
    Ok(1)
}

#[inline(always)]
fn basic_tag(class: ClassId) -> u8 {
    class as u8 + u8::from(class != NULL)
}

impl Writer<'_> {
    /// On an error, the stack is left holding every container around the value at fault.
    fn record(&mut self, root: Place) -> Result<()> {
        let Some(class) = self.value(Slot::ANY, root)? else { return Ok(()) };
        let mut frame = self.open(Slot { class, ..Slot::ANY }, root)?;
        loop {
            while let Some((index, slot)) = frame.run.advance(self.table, &self.memory.scope) {
                let place = self.place(index);
                match self.value(slot, place) {
                    Ok(None) => {}
                    Ok(Some(class)) => {
                        self.memory.stack.push(frame);
                        frame = self.open(Slot { class, ..slot }, place)?;
                    }
                    Err(error) => {
                        self.memory.stack.push(frame);
                        return Err(error);
                    }
                }
            }
            self.memory.scope.leave(&frame.run);
            let Some(outer) = self.memory.stack.pop() else { return Ok(()) };
            frame = outer;
        }
    }

    #[inline(always)]
    fn place(&self, index: u32) -> Place {
        let cell = self.graph.cells[index as usize];
        if cell.is_link() {
            return Place { index: cell.target(), cell: self.graph.cells[cell.target() as usize] };
        }
        Place { index, cell }
    }

    /// Writes all of a value; or else what stands before a container's body, and gives its class.
    #[inline(always)]
    fn value(&mut self, slot: Slot, place: Place) -> Result<Option<ClassId>> {
        let class = self.class_of(place.cell)?;
        match slot.form {
            Form::Any => self.put_class(class),
            Form::Contents => return Ok(Some(slot.class)),
            Form::Nullable | Form::Row if class == NULL => self.out.push(0),
            _ if class == slot.class => {}
            _ => self.check_narrower(slot, class, place)?,
        }
        let body = &self.table.class(class).body;
        let is_nullable = slot.form == Form::Nullable;
        match *body {
            Body::Null => {}
            Body::Boxed(kind) => {
                if is_nullable {
                    self.out.push(1);
                }
                leaves::boxed(&mut self.out, kind, place.cell.word)?;
            }
            Body::Enum { .. } => {
                if is_nullable {
                    self.out.push(1);
                }
                self.constant(place)?;
            }
            Body::String => {
                if self.is_new(place)? {
                    self.string(place.cell);
                }
            }
            Body::Object(_) | Body::Container(_) => return Ok(self.is_new(place)?.then_some(class)),
            _ => self.leaf(class, place)?,
        }
        Ok(None)
    }

    #[cold]
    fn check_narrower(&self, slot: Slot, class: ClassId, place: Place) -> Result<()> {
        if slot.takes_narrower(self.table, class) && self.memory.ids.get(place.index).is_some() {
            return Ok(());
        }
        let [wanted, found] = [slot.class, class].map(|class| excerpt(&self.table.class(class).name));
        Err(misfit(format!("{found:?} where Java has {wanted:?}")))
    }

    #[inline(always)]
    fn put_class(&mut self, class: ClassId) {
        if class <= LAST_BASIC {
            return self.out.push(basic_tag(class));
        }
        let known = self.table.class(class);
        if let Some(id) = known.id {
            return put_number(&mut self.out, id + 2);
        }
        let (number, is_first) = self.memory.names.number(class);
        self.out.push(1);
        put_number(&mut self.out, number);
        if is_first {
            self.out.extend_from_slice(&known.spelling);
        }
    }

    /// Writes a tracked object's marker, and says whether its body must follow.
    #[inline(always)]
    fn is_new(&mut self, place: Place) -> Result<bool> {
        match self.earlier_id(place, self.objects) {
            None => {
                self.objects += 1;
                self.out.push(1);
                Ok(true)
            }
            Some(NO_IDENTITY) => Err(lost_sharing()),
            Some(id) => {
                put_number(&mut self.out, u64::from(id) + 2);
                Ok(false)
            }
        }
    }

    /// Takes a node as part of another value.
    #[inline]
    fn absorb(&mut self, place: Place) -> Result<()> {
        self.earlier_id(place, NO_IDENTITY).map_or(Ok(()), |_| Err(lost_sharing()))
    }

    /// The id that a node was given when it was met before; or else `None`, and it now has `id`.
    #[inline(always)]
    fn earlier_id(&mut self, place: Place, id: u32) -> Option<u32> {
        if !place.cell.is_shared() && place.index != self.root {
            return None;
        }
        self.memory.ids.allocate();
        self.memory.ids.get_or_insert(place.index, id)
    }

    fn view(&self, index: u32) -> View<'_> {
        self.graph.root().child(index as usize)
    }

    #[cold]
    fn with_path(&self, error: Error) -> Error {
        let ErrorKind::Unrepresentable { reason, .. } = error.kind() else { return error };
        let steps = self
            .memory
            .stack
            .iter()
            .map(|Frame { node, run }| (self.view(*node), (run.next - run.start - 1) as usize));
        ErrorKind::Unrepresentable { path: path::spell(steps), reason: reason.clone() }.into()
    }
}

#[cold]
fn lost_sharing() -> Error {
    misfit("a second use of a node that has no identity in Java, such as an enum constant")
}
