//! The serializer. Each value becomes one cell, which its container places in its own run.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use super::ancestors::{self, Ancestor};
use super::claims::{self, Held};
use super::compound::Compound;
use super::depth::{self, Level};
use super::fault::{Fault, Problem};
use super::identity::{Address, Allocation, STRONG, WEAK, WRITING};
use super::links::{self, Weak};
use super::sharing;
use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::graph::span;
use crate::hash::Hasher;
use crate::{Graph, Kind, Limits, Result, Value};

pub(super) type Written = Result<Cell, Fault>;

/// An enum's name, and the number and name of one of its cases.
pub(super) type Case = (&'static str, u32, &'static str);

#[derive(Default)]
pub(super) struct Writer {
    pub graph: Graph,
    limits: Limits,
    values: u64,
    /// The children so far of every open container, outermost first, and likewise the names of fields.
    pub children: Vec<Cell>,
    pub names: Vec<&'static str>,
    /// Each allocation's node, which is `None` while its value is being written. The last to be met is last.
    strong: IndexMap<Address, (Option<Value>, Allocation), Hasher>,
    weak: Vec<Weak>,
    /// The type of the value that was begun last, if it is an `Arc` with no wrapper.
    bare_arc: Option<&'static str>,
}

pub(super) fn graph<T: Serialize + ?Sized>(value: &T, limits: Limits) -> Result<Graph> {
    let mut writer = Writer { limits, ..Writer::default() };
    let (root, in_fields) = claims::document(|| depth::with_room(0, || writer.value(value)));
    writer.finish(root, in_fields)
}

impl Writer {
    #[inline]
    pub fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let level = self.descend()?;
        let _ancestor = Ancestor::enter(value);
        self.bare_arc = ancestors::bare_arc::<T>();
        if let Some(arc) = self.bare_arc.take_if(|arc| ancestors::locks_a_box(arc)) {
            Ancestor::hide(arc);
        }
        let pointers = (self.strong.len(), self.weak.len());
        level.run(0, || value.serialize(&mut *self)).inspect_err(|_| self.keep_pointers(pointers))
    }

    /// The caller's `Serialize` may go on after a failure, and the pointers in what failed are then not in the value.
    #[cold]
    fn keep_pointers(&mut self, (strong, weak): (usize, usize)) {
        self.strong.truncate(strong);
        self.weak.truncate(weak);
    }

    #[inline]
    fn open_collection(&mut self, kind: Kind) -> Compound<'_> {
        if let Some(arc) = self.bare_arc.take() {
            Ancestor::hide(arc);
        }
        Compound::new(self, kind, "", None)
    }

    #[inline]
    fn descend(&mut self) -> Result<Level, Fault> {
        self.values += 1;
        self.limits.check_values(self.values)?;
        Level::enter(if depth::is_exhausted() { 0 } else { self.limits.max_depth() })
    }

    fn finish(self, root: Written, in_fields: Vec<Held>) -> Result<Graph> {
        let Writer { mut graph, strong, weak, .. } = self;
        let root = root.map_err(|fault| fault.into_error(&graph))?;
        let root = graph.add(root)?;
        graph.root_at(root);
        let node_of = |address: &Address| Some(strong.get(address)?.0?.node_id()?.index);
        links::link(&mut graph, node_of, weak, &in_fields)?;
        Ok(graph)
    }

    /// A container of the children from `first` on, which it takes.
    pub fn close(&mut self, kind: Kind, label: LabelId, first: usize) -> Written {
        let (start, extent) = span(self.graph.cells.len(), self.children.len() - first)?;
        let held =
            self.children.drain(first..).map(|cell| if cell.is_node() { cell.held_again() } else { cell });
        self.graph.cells.extend(held);
        Ok(Cell::spanning(kind, start, extent).with_label(label))
    }

    fn around(&mut self, kind: Kind, label: LabelId, child: Option<Cell>) -> Written {
        let first = self.children.len();
        self.children.extend(child);
        self.close(kind, label, first)
    }

    fn newtype(&mut self, name: &str, child: Option<Cell>) -> Written {
        let label = self.graph.labels.draft(name).finish(Kind::Newtype, 0)?;
        self.around(Kind::Newtype, label, child)
    }

    pub fn variant(&mut self, (type_name, index, name): Case, payload: Option<Cell>) -> Written {
        let mut draft = self.graph.labels.draft(type_name);
        draft.add(name);
        let label = draft.finish(Kind::Variant, index)?;
        self.around(Kind::Variant, label, payload)
    }

    /// Adds a step to the fault's path. `unfinished` is the container, as far as it had come.
    #[cold]
    pub fn blame(&mut self, fault: Fault, unfinished: Written, offset: usize) -> Fault {
        match unfinished.and_then(|cell| Ok(self.graph.add(cell)?)) {
            Ok(index) => fault.inside(self.graph.handle(index), offset),
            Err(full) => full,
        }
    }

    #[cold]
    pub fn blame_variant(&mut self, fault: Fault, case: Case) -> Fault {
        let unfinished = self.variant(case, Some(Cell::NULL));
        self.blame(fault, unfinished, 0)
    }

    fn check_room(&self, more_bytes: usize) -> Result<usize> {
        self.limits.check_bytes((self.graph.text.len() + self.graph.blobs.len()) as u64 + more_bytes as u64)
    }

    fn strong<T: Serialize + ?Sized>(&mut self, allocation: Allocation, contents: &T) -> Written {
        let address = allocation.address;
        if let Some((node, _)) = self.strong.get(&address) {
            return Ok(self.graph.cell_for(node.ok_or(Problem::StrongCycle)?)?);
        }
        self.strong.insert(address, (None, allocation));
        let contents = self.value(contents)?;
        let cell = self.newtype(STRONG, Some(contents))?;
        let index = self.graph.add(cell)?;
        let node = self.graph.handle(index);
        self.strong.entry(address).and_modify(|entry| entry.0 = Some(node));
        Ok(self.graph.cell_for(node)?)
    }

    /// The target is not followed, so weak pointers add no depth however they are chained.
    fn weak(&mut self, target: Option<Allocation>) -> Written {
        let cell = self.newtype(WEAK, Some(Cell::NULL))?;
        if let Some(target) = target {
            let may_dangle = target.owners == 0 || sharing::is_standalone();
            self.weak.push(Weak { cell: cell.start(), target, may_dangle });
        }
        Ok(cell)
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Written {
            Ok(self.graph.cell_for(value.into())?)
        }
    )*};
}

type Opened<'w> = Result<Compound<'w>, Fault>;

impl<'w> Serializer for &'w mut Writer {
    type Ok = Cell;
    type Error = Fault;
    type SerializeSeq = Compound<'w>;
    type SerializeTuple = Compound<'w>;
    type SerializeTupleStruct = Compound<'w>;
    type SerializeTupleVariant = Compound<'w>;
    type SerializeMap = Compound<'w>;
    type SerializeStruct = Compound<'w>;
    type SerializeStructVariant = Compound<'w>;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_f32 f32, serialize_f64 f64,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    fn serialize_str(self, text: &str) -> Written {
        self.check_room(text.len())?;
        Ok(self.graph.store_text(text)?)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.check_room(bytes.len())?;
        Ok(self.graph.store_blob(Kind::Bytes, bytes)?)
    }

    fn serialize_none(self) -> Written {
        self.around(Kind::Optional, NO_LABEL, None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let value = self.value(value)?;
        self.around(Kind::Optional, NO_LABEL, Some(value))
    }

    fn serialize_unit(self) -> Written {
        Ok(Cell::scalar(Kind::Unit, 0))
    }

    fn serialize_unit_struct(self, name: &'static str) -> Written {
        self.newtype(name, None)
    }

    fn serialize_unit_variant(self, name: &'static str, index: u32, variant: &'static str) -> Written {
        self.variant((name, index, variant), None)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Written {
        if name == WEAK {
            return self.weak(WRITING.take());
        }
        if name == STRONG
            && let Some(allocation) = WRITING.take()
        {
            return self.strong(allocation, value);
        }
        let value = self.value(value)?;
        self.newtype(name, Some(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        let case = (name, index, variant);
        let payload = self.value(value).map_err(|fault| self.blame_variant(fault, case))?;
        self.variant(case, Some(payload))
    }

    fn serialize_seq(self, _: Option<usize>) -> Opened<'w> {
        Ok(self.open_collection(Kind::List))
    }

    fn serialize_tuple(self, _: usize) -> Opened<'w> {
        Ok(Compound::new(self, Kind::Tuple, "", None))
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Opened<'w> {
        Ok(Compound::new(self, Kind::Tuple, name, None))
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Opened<'w> {
        Ok(Compound::new(self, Kind::Tuple, "", Some((name, index, variant))))
    }

    fn serialize_map(self, _: Option<usize>) -> Opened<'w> {
        Ok(self.open_collection(Kind::Map))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Opened<'w> {
        Ok(Compound::new(self, Kind::Record, name, None))
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Opened<'w> {
        Ok(Compound::new(self, Kind::Record, "", Some((name, index, variant))))
    }
}
