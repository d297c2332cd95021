//! Making new nodes.

use super::cell::{Cell, LabelId, NO_LABEL};
use super::{Graph, Kind, Primitive, Value, span};
use crate::Result;

impl Graph {
    /// A new text node. Equal texts stay distinct unless the same handle is used twice.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<Value> {
        let cell = self.store_text(text)?;
        self.node(cell)
    }

    /// A new text node from UTF-16. It is [`Kind::Text16`] only if it holds a lone surrogate.
    pub fn utf16(&mut self, units: &[u16]) -> Result<Value> {
        let cell = self.store_utf16(units)?;
        self.node(cell)
    }

    /// A new node of bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<Value> {
        let cell = self.store_blob(Kind::Bytes, bytes)?;
        self.node(cell)
    }

    /// A new packed array, such as Java's `int[]`.
    pub fn array<T: Primitive>(&mut self, elements: &[T]) -> Result<Value> {
        let cell = self.store_array(T::ARRAY, elements)?;
        self.node(cell)
    }

    /// A new optional. Unlike null, it nests: `Some(None)` is not `None`.
    pub fn optional(&mut self, value: Option<Value>) -> Result<Value> {
        self.container(Kind::Optional, NO_LABEL, value)
    }

    /// A new name around one value, or around none for a unit struct.
    pub fn newtype(&mut self, type_name: &str, value: Option<Value>) -> Result<Value> {
        let label = self.labels.draft(type_name).finish(Kind::Newtype, 0)?;
        self.container(Kind::Newtype, label, value)
    }

    /// A new tuple.
    pub fn tuple(&mut self, items: impl IntoIterator<Item: Into<Value>>) -> Result<Value> {
        self.container(Kind::Tuple, NO_LABEL, items)
    }

    /// A new list.
    pub fn list(&mut self, items: impl IntoIterator<Item: Into<Value>>) -> Result<Value> {
        self.container(Kind::List, NO_LABEL, items)
    }

    /// A new set. Members keep the order given, and are not checked for repeats.
    pub fn set_of(&mut self, members: impl IntoIterator<Item: Into<Value>>) -> Result<Value> {
        self.container(Kind::Set, NO_LABEL, members)
    }

    /// A new map. Entries keep the order given, and keys are not checked for repeats.
    pub fn map(&mut self, entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Value> {
        self.container(Kind::Map, NO_LABEL, entries.into_iter().flat_map(|(key, value)| [key, value]))
    }

    /// A new record. An empty `type_name` makes it anonymous.
    pub fn record<'a>(
        &mut self,
        type_name: &str,
        fields: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<Value> {
        let mut values = Vec::new();
        let mut draft = self.labels.draft(type_name);
        for (name, value) in fields {
            draft.add(name);
            values.push(value);
        }
        let label = draft.finish(Kind::Record, 0)?;
        self.container(Kind::Record, label, values)
    }

    /// A new enum variant: case number `index`, called `name`, of the enum `type_name`.
    pub fn variant(
        &mut self,
        type_name: &str,
        index: u32,
        name: &str,
        payload: Option<Value>,
    ) -> Result<Value> {
        let mut draft = self.labels.draft(type_name);
        draft.add(name);
        let label = draft.finish(Kind::Variant, index)?;
        self.container(Kind::Variant, label, payload)
    }

    #[inline]
    fn container(
        &mut self,
        kind: Kind,
        label: LabelId,
        children: impl IntoIterator<Item: Into<Value>>,
    ) -> Result<Value> {
        // Drafting the label may already have changed the storage.
        self.packed = false;
        let start = self.cells.len();
        for child in children {
            let cell = self.cell_for(child.into())?;
            self.cells.push(cell);
        }
        let (start, extent) = span(start, self.cells.len() - start)?;
        self.node(Cell::spanning(kind, start, extent).with_label(label))
    }

    #[inline]
    fn node(&mut self, cell: Cell) -> Result<Value> {
        let index = self.add(cell)?;
        Ok(self.handle(index))
    }

    pub(crate) fn store_utf16(&mut self, units: &[u16]) -> Result<Cell> {
        match String::from_utf16(units) {
            Ok(text) => self.store_text(&text),
            Err(_) => self.store_array(Kind::Text16, units),
        }
    }

    pub(super) fn store_array<T: Primitive>(&mut self, kind: Kind, elements: &[T]) -> Result<Cell> {
        let (start, extent) = span(self.blobs.len(), size_of_val(elements))?;
        self.packed = false;
        self.blobs.reserve(extent as usize);
        elements.iter().for_each(|element| element.pack(&mut self.blobs));
        Ok(Cell::spanning(kind, start, extent))
    }
}
