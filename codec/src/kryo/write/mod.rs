//! Writing a record, depth first, with a stack on the heap.
//!
//! A value is written only if reading it would give it back alike. Anything else is refused with its path.

mod classify;
mod compounds;
mod containers;
mod counted;
mod express;
mod leaves;
mod output;
mod reflective;

use std::marker::PhantomData;
use std::sync::Arc;

pub(super) use classify::class_named;
pub(super) use output::spell_class_name;

use super::class::{Body, ClassId, Table};
use super::generics::{Form, Run, Scope, Slot};
use super::jdk::{LAST_BASIC, NULL};
use super::keys::LongTexts;
use super::numbering::Numbering;
use super::serialized::Streams;
use super::version::sticky::Sticky;
use super::version::{FlinkVersion, Version};
use crate::column::Column;
use crate::error::excerpt;
use crate::graph::cell::Cell;
use crate::graph::value::Bits;
use crate::memo::Memo;
use crate::{Error, ErrorKind, Graph, Kind, Limits, Result, View, path};
use output::{MARKER_NEW, Out, basic_tag, put_number};

/// In place of an id: a node that Java writes as part of another value, so that nothing can refer to it.
const NO_IDENTITY: u32 = u32::MAX;
/// The record is handed on in pieces of about this size, while they are still in the nearest cache.
const CHUNK_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Writing {
    /// The ids of the nodes that may be met twice, by their cell.
    ids: Memo,
    /// The class that each of the graph's labels stands for.
    classes: Memo,
    names: Numbering,
    scope: Scope,
    sticky: Sticky,
    /// The labels of the enum constants that have had an id, and those ids.
    constants: Numbering,
    constant_ids: Vec<u32>,
    streams: Streams,
    long_texts: [LongTexts; 2],
    /// The containers that are open. The first is no container, and holds the root.
    stack: Column<Frame>,
    /// The end of the record so far.
    out: Out,
}

/// A container whose children are being written.
#[derive(Clone, Copy, Default)]
struct Frame {
    node: u32,
    run: Run,
}

struct Writer<'a, V> {
    graph: &'a Graph,
    root: u32,
    table: &'a mut Arc<Table>,
    memory: &'a mut Writing,
    objects: u32,
    values: u64,
    implied_nulls: usize,
    version: PhantomData<V>,
}

/// A value's cell, through any link, and where that is.
#[derive(Clone, Copy)]
struct Place {
    index: u32,
    cell: Cell,
}

impl Place {
    #[inline(always)]
    fn of(cells: &[Cell], index: u32) -> Place {
        let cell = cells[index as usize];
        if cell.is_link() {
            return Place { index: cell.target(), cell: cells[cell.target() as usize] };
        }
        Place { index, cell }
    }

    #[inline(always)]
    fn may_repeat(self, root: u32) -> bool {
        self.cell.is_shared() || self.index == root
    }
}

/// A refusal of the root, until a [longer path](Writer::with_path) is filled in.
#[cold]
fn misfit(reason: impl Into<String>) -> Error {
    ErrorKind::Unrepresentable { path: "$".to_owned(), reason: reason.into() }.into()
}

impl Writing {
    /// Appends to `out`, which is left as it was on an error.
    #[inline]
    pub fn encode<V: Version>(
        &mut self,
        value: View<'_>,
        table: &mut Arc<Table>,
        limits: Limits,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        self.out.clear();
        let values = match value.value().bits() {
            Bits::Node(node) => self.graph::<V>(value.graph, node.index, table, out),
            Bits::Scalar(kind, bits) => lone_scalar::<V>(kind, bits, &mut self.out),
            Bits::Wide(kind, _) => lone_scalar::<V>(kind, 0, &mut self.out),
        };
        out.extend_from_slice(self.out.as_slice());
        let checked = values.and_then(|values| limits.check_values(values));
        checked
            .and_then(|_| limits.check_bytes((out.len() - start) as u64))
            .map(drop)
            .inspect_err(|_| out.truncate(start))
    }

    /// Gives the number of values written.
    fn graph<V: Version>(
        &mut self,
        graph: &Graph,
        root: u32,
        table: &mut Arc<Table>,
        out: &mut Vec<u8>,
    ) -> Result<u64> {
        Table::trim(table);
        self.ids.reset(graph.cells.len());
        self.classes.reset(graph.labels.len() + 1);
        self.names.clear();
        self.long_texts.iter_mut().for_each(LongTexts::clear);
        self.streams.clear();
        if V::RULES.has_sticky_hints {
            self.sticky.reset(table)
        } else {
            self.scope.reset(table)
        }
        if V::RULES.tracks_enums {
            self.constants.clear();
            self.constant_ids.clear();
        }
        self.stack.clear();
        self.stack.push(Frame { node: root, run: Run::new(root, 1, [Slot::ANY; 2]) });
        let mut writer = Writer {
            graph,
            root,
            table,
            memory: self,
            objects: 0,
            values: 1,
            implied_nulls: 0,
            version: PhantomData::<V>,
        };
        writer.record(out).map(|()| writer.values).map_err(|error| writer.with_path(error))
    }
}

/// A null or a boxed primitive needs no working memory.
#[inline(always)]
fn lone_scalar<V: Version>(kind: Kind, bits: u64, out: &mut Out) -> Result<u64> {
    let class = classify::natural(kind)?;
    out.push(basic_tag(class));
    if class != NULL {
        leaves::boxed::<V>(out, kind, bits)?;
    }
    Ok(1)
}

impl<V: Version> Writer<'_, V> {
    /// On an error, the stack is left holding every container around the value at fault.
    fn record(&mut self, out: &mut Vec<u8>) -> Result<()> {
        loop {
            if self.memory.out.len() >= CHUNK_BYTES {
                out.extend_from_slice(self.memory.out.as_slice());
                self.memory.out.clear();
            }
            if V::RULES.version == FlinkVersion::V2 {
                self.express();
            }
            let Writing { stack, scope, sticky, .. } = self.memory;
            let Some(Frame { run, .. }) = stack.last_mut() else { return Ok(()) };
            let is_sticky = V::RULES.has_sticky_hints;
            let next =
                if is_sticky { sticky.advance(run, self.table) } else { run.advance(self.table, scope) };
            let Some((index, slot)) = next else {
                if is_sticky {
                    sticky.leave(run)
                } else {
                    scope.leave(run)
                }
                stack.drop_last();
                continue;
            };
            let place = self.place(index);
            if let Some(class) = self.value(slot, place)? {
                let inner = self.open(Slot { class, ..slot }, place)?;
                self.memory.stack.push(inner);
            }
        }
    }

    #[inline(always)]
    fn place(&self, index: u32) -> Place {
        Place::of(&self.graph.cells, index)
    }

    /// Writes all of a value; or else what stands before a container's body, and gives its class.
    #[inline(always)]
    fn value(&mut self, slot: Slot, place: Place) -> Result<Option<ClassId>> {
        let class = self.class_of(place.cell)?;
        match slot.form {
            Form::Any => self.put_class(class),
            Form::Contents => return Ok(Some(slot.class)),
            Form::Nullable | Form::Row if class == NULL => self.memory.out.push(0),
            _ if class == slot.class => {}
            _ => self.check_narrower(slot, class, place)?,
        }
        if V::RULES.has_sticky_hints {
            let told = if slot.form == Form::Any { class } else { slot.class };
            self.memory.sticky.tell(self.table, told, slot.hint);
            if class == NULL || place.may_repeat(self.root) && self.memory.ids.get(place.index).is_some() {
                self.memory.sticky.forget(self.table, told);
            }
        }
        let body = &self.table.class(class).body;
        let is_nullable = slot.form == Form::Nullable;
        match *body {
            Body::Null => {}
            Body::Boxed(kind) => {
                if is_nullable {
                    self.memory.out.push(1);
                }
                leaves::boxed::<V>(&mut self.memory.out, kind, place.cell.word)?;
            }
            Body::Enum { .. } => self.constant(place, is_nullable)?,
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
            return self.memory.out.push(basic_tag(class));
        }
        let known = self.table.class(class);
        if let Some(id) = known.id {
            return put_number(&mut self.memory.out, id + 2);
        }
        let (number, is_first) = self.memory.names.number(class);
        self.memory.out.push(1);
        put_number(&mut self.memory.out, number);
        if is_first {
            self.memory.out.extend(&known.spelling);
        }
    }

    /// Writes a tracked object's marker, and says whether its body must follow.
    #[inline(always)]
    fn is_new(&mut self, place: Place) -> Result<bool> {
        match self.earlier_id(place, self.objects) {
            None => {
                self.objects += 1;
                self.memory.out.push(MARKER_NEW);
                Ok(true)
            }
            Some(NO_IDENTITY) => Err(lost_sharing()),
            Some(id) => {
                put_number(&mut self.memory.out, u64::from(id) + 2);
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
        if !place.may_repeat(self.root) {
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
        let steps = self.memory.stack.as_slice()[1..]
            .iter()
            .map(|Frame { node, run }| (self.view(*node), (run.next - run.start - 1) as usize));
        ErrorKind::Unrepresentable { path: path::spell(steps), reason: reason.clone() }.into()
    }
}

#[cold]
fn lost_sharing() -> Error {
    misfit("a second use of a node that has no identity in Java, such as an enum constant")
}
