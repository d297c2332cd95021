//! What each edit is documented to do, done to a plain table.

use serde::{Deserialize, Serialize};
use truecopy::{ErrorKind, Graph, Value};
use truecopy_harness::plan::{Body, Element};

use crate::oracle::table::{Row, Slot, kind_of, normalised};

/// One change to a node. `V` is whatever stands for a value: an operand of a case, a slot, or a handle.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edit<V> {
    Push(V),
    Insert(usize, V),
    PushEntry(V, V),
    Set(usize, V),
    SetKey(usize, V),
    SetField(String, V),
    Remove(usize),
    Clear,
    SetText(String),
    SetBytes(Vec<u8>),
    SetArray(Element, Vec<u64>),
    SetTypeName(String),
}

/// The code under test.
#[derive(Clone)]
pub(crate) struct Editor(pub fn(&mut Graph, Value, Edit<Value>) -> truecopy::Result<()>);

impl Default for Editor {
    fn default() -> Self {
        Self(|graph, node, edit| edit.apply(graph, node))
    }
}

/// Why an edit has to be refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    ForeignHandle,
    WrongKind,
    OutOfRange { index: usize, len: usize },
}

impl Refusal {
    pub fn of(error: &truecopy::Error) -> Option<Self> {
        match *error.kind() {
            ErrorKind::ForeignHandle => Some(Self::ForeignHandle),
            ErrorKind::WrongKind { .. } => Some(Self::WrongKind),
            ErrorKind::IndexOutOfRange { index, len, .. } => Some(Self::OutOfRange { index, len }),
            _ => None,
        }
    }
}

impl<V> Edit<V> {
    pub fn map<W>(&self, mut convert: impl FnMut(&V) -> W) -> Edit<W> {
        match self {
            Edit::Push(item) => Edit::Push(convert(item)),
            Edit::Insert(index, item) => Edit::Insert(*index, convert(item)),
            Edit::PushEntry(key, value) => Edit::PushEntry(convert(key), convert(value)),
            Edit::Set(index, value) => Edit::Set(*index, convert(value)),
            Edit::SetKey(index, key) => Edit::SetKey(*index, convert(key)),
            Edit::SetField(name, value) => Edit::SetField(name.clone(), convert(value)),
            Edit::Remove(index) => Edit::Remove(*index),
            Edit::Clear => Edit::Clear,
            Edit::SetText(text) => Edit::SetText(text.clone()),
            Edit::SetBytes(bytes) => Edit::SetBytes(bytes.clone()),
            Edit::SetArray(element, bits) => Edit::SetArray(*element, bits.clone()),
            Edit::SetTypeName(name) => Edit::SetTypeName(name.clone()),
        }
    }
}

impl Edit<Value> {
    pub fn apply(self, graph: &mut Graph, node: Value) -> truecopy::Result<()> {
        match self {
            Edit::Push(item) => graph.push(node, item),
            Edit::Insert(index, item) => graph.insert(node, index, item),
            Edit::PushEntry(key, value) => graph.push_entry(node, key, value),
            Edit::Set(index, value) => graph.set(node, index, value),
            Edit::SetKey(index, key) => graph.set_key(node, index, key),
            Edit::SetField(name, value) => graph.set_field(node, &name, value),
            Edit::Remove(index) => graph.remove(node, index),
            Edit::Clear => graph.clear(node),
            Edit::SetText(text) => graph.set_text(node, &text),
            Edit::SetBytes(bytes) => graph.set_bytes(node, &bytes),
            Edit::SetArray(element, bits) => element.refill(node, &bits, graph),
            Edit::SetTypeName(name) => graph.set_type_name(node, &name),
        }
    }
}

impl Edit<Slot> {
    /// Leaves `row` as it was if the edit is refused.
    pub(super) fn apply(self, row: &mut Row) -> Result<(), Refusal> {
        let Row { name, body, children } = row;
        let is_sequence = matches!(body, Body::List | Body::Set | Body::Tuple);
        let is_container = body.takes(2) > 0 || matches!(body, Body::Record(_));
        let width = if *body == Body::Map { 2 } else { 1 };
        let len = children.len() / width;
        let within = |index: usize, bound: usize| match index {
            index if index < bound => Ok(index * width),
            index => Err(Refusal::OutOfRange { index, len }),
        };
        match (self, body) {
            (Edit::Push(item), _) if is_sequence => children.push(item),
            (Edit::Insert(index, item), _) if is_sequence => children.insert(within(index, len + 1)?, item),
            (Edit::PushEntry(key, value), Body::Map) => children.extend([key, value]),
            (Edit::Set(index, value), _) if is_container => children[within(index, len)? + width - 1] = value,
            (Edit::SetKey(index, key), Body::Map) => children[within(index, len)?] = key,
            (Edit::SetField(name, value), Body::Record(fields)) => {
                match fields.iter().position(|field| *field == name) {
                    Some(index) => children[index] = value,
                    None => {
                        fields.push(name);
                        children.push(value);
                    }
                }
            }
            (Edit::Remove(index), body) if is_container => {
                let start = within(index, len)?;
                children.drain(start..start + width);
                if let Body::Record(fields) = body {
                    fields.remove(start);
                }
            }
            (Edit::Clear, body) if is_sequence || *body == Body::Map => children.clear(),
            (Edit::SetText(new), Body::Text(text)) => *text = new,
            (Edit::SetBytes(new), Body::Bytes(bytes)) => *bytes = new,
            (Edit::SetArray(element, bits), body) if kind_of(body) == element.array_kind() => {
                *body = normalised(&Body::Array(element, bits), 0);
            }
            (Edit::SetTypeName(new), _) => *name = new,
            _ => return Err(Refusal::WrongKind),
        }
        Ok(())
    }
}
