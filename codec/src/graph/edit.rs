//! Changing nodes in place. A node keeps its identity, so every holder sees the change.
//!
//! A refused edit leaves every value as it was.

use super::cell::Cell;
use super::{Graph, Kind, Primitive, Value, span};
use crate::{ErrorKind, Result};

const SEQUENCE: &str = "a list, set or tuple";

fn is_sequence(kind: Kind) -> bool {
    matches!(kind, Kind::List | Kind::Set | Kind::Tuple)
}

impl Graph {
    /// Appends to a list, set or tuple, in amortised constant time.
    ///
    /// ```
    /// let mut graph = truecopy::Graph::new();
    /// let list = graph.list([1_u8])?;
    /// graph.push(list, list)?;
    /// assert_eq!(graph.view(list)?.to_string(), "&1 [1u8, *1]");
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn push(&mut self, sequence: Value, item: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(sequence, SEQUENCE, is_sequence)?;
        self.insert_cells(node, cell.extent(), [item.into()])
    }

    /// Inserts into a list, set or tuple, moving later items up.
    pub fn insert(&mut self, sequence: Value, index: usize, item: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(sequence, SEQUENCE, is_sequence)?;
        let at = if index == cell.extent() as usize { cell.extent() } else { offset_of(cell, index)? };
        self.insert_cells(node, at, [item.into()])
    }

    /// Appends an entry to a map, whether or not it has that key already.
    pub fn push_entry(&mut self, map: Value, key: impl Into<Value>, value: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(map, "a map", |kind| kind == Kind::Map)?;
        self.insert_cells(node, cell.extent(), [key.into(), value.into()])
    }

    /// Replaces what [`View::get`](crate::View::get) gives for `index`: an item, a payload, or the
    /// value of a field or map entry.
    pub fn set(&mut self, container: Value, index: usize, value: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(container, "a container", Kind::is_container)?;
        self.overwrite(node, offset_of(cell, index)? + cell.kind().stride() - 1, value.into())
    }

    /// Replaces the key of a map's entry number `index`.
    pub fn set_key(&mut self, map: Value, index: usize, key: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(map, "a map", |kind| kind == Kind::Map)?;
        self.overwrite(node, offset_of(cell, index)?, key.into())
    }

    /// Sets a record's field, adding it at the end if it is new.
    ///
    /// This takes time in proportion to the number of fields. For keys that are data, use a map.
    ///
    /// ```
    /// let mut graph = truecopy::Graph::new();
    /// let point = graph.record("Point", [("x", 1_u8.into())])?;
    /// graph.set_field(point, "y", 2_u8)?;
    /// assert_eq!(graph.view(point)?.to_string(), "Point{x: 1u8, y: 2u8}");
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn set_field(&mut self, record: Value, name: &str, value: impl Into<Value>) -> Result<()> {
        let (node, cell) = self.expect(record, "a record", |kind| kind == Kind::Record)?;
        if let Some(at) = self.labels.get(cell.label()).members().position(|field| field == name) {
            return self.overwrite(node, at as u32, value.into());
        }
        let labelled = self.relabelled(cell, |names| names.push(name.to_owned()))?;
        self.insert_cells(node, cell.extent(), [value.into()])?;
        self.cells[node as usize] = self.cells[node as usize].with_label(labelled.label());
        Ok(())
    }

    /// Removes an item, payload, field or map entry, moving later ones down.
    pub fn remove(&mut self, container: Value, index: usize) -> Result<()> {
        let (node, mut cell) = self.expect(container, "a container", Kind::is_container)?;
        let (at, stride) = (offset_of(cell, index)?, cell.kind().stride());
        if cell.kind() == Kind::Record {
            cell = self.relabelled(cell, |names| drop(names.remove(index + 1)))?;
        }
        let start = self.open_run(node, 0)?;
        let (hole, end) = ((start + at) as usize, (start + cell.extent()) as usize);
        self.cells.copy_within(hole + stride as usize..end, hole);
        self.cells[node as usize] = cell.with_span(start, cell.extent() - stride);
        Ok(())
    }

    /// Empties a list, set, tuple or map.
    pub fn clear(&mut self, container: Value) -> Result<()> {
        let fits = |kind| is_sequence(kind) || kind == Kind::Map;
        let (node, cell) = self.expect(container, "a list, set, tuple or map", fits)?;
        self.cells[node as usize] = cell.with_span(cell.start(), 0);
        Ok(())
    }

    /// Replaces the contents of a text node.
    pub fn set_text(&mut self, node: Value, text: &str) -> Result<()> {
        self.refill(node, Kind::Text, |graph| graph.store_text(text))
    }

    /// Replaces the contents of a node of bytes.
    pub fn set_bytes(&mut self, node: Value, bytes: &[u8]) -> Result<()> {
        self.refill(node, Kind::Bytes, |graph| graph.store_blob(Kind::Bytes, bytes))
    }

    /// Replaces the contents of a packed array of the same element type.
    pub fn set_array<T: Primitive>(&mut self, node: Value, elements: &[T]) -> Result<()> {
        self.refill(node, T::ARRAY, |graph| graph.store_array(T::ARRAY, elements))
    }

    /// Gives any node a type name, such as `java.util.LinkedList`. An empty name removes it.
    pub fn set_type_name(&mut self, node: Value, type_name: &str) -> Result<()> {
        let (node, cell) = self.expect(node, "a node", Kind::is_node)?;
        self.cells[node as usize] = if cell.kind().needs_label() {
            self.relabelled(cell, |names| names[0] = type_name.to_owned())?
        } else {
            cell.with_label(self.labels.draft(type_name).finish(cell.kind(), 0)?)
        };
        Ok(())
    }

    /// The index and cell of a node that is about to change.
    fn expect(
        &mut self,
        value: Value,
        expected: &'static str,
        fits: impl Fn(Kind) -> bool,
    ) -> Result<(u32, Cell)> {
        let found = self.view(value)?.kind();
        match value {
            Value::Node(id) if fits(found) => {
                self.packed = false;
                Ok((id.index, self.cells[id.index as usize]))
            }
            _ => Err(ErrorKind::WrongKind { expected, found }.into()),
        }
    }

    fn refill(
        &mut self,
        node: Value,
        kind: Kind,
        store: impl FnOnce(&mut Self) -> Result<Cell>,
    ) -> Result<()> {
        let (node, cell) = self.expect(node, kind.name(), |found| found == kind)?;
        let stored = store(self)?;
        self.cells[node as usize] = cell.with_span(stored.start(), stored.extent());
        Ok(())
    }

    /// A record or variant under the label that results from changing its names; the type name is the first.
    fn relabelled(&mut self, cell: Cell, change: impl FnOnce(&mut Vec<String>)) -> Result<Cell> {
        let label = self.labels.get(cell.label());
        let variant_index = label.variant_index;
        let mut names =
            Vec::from_iter([label.type_name()].into_iter().chain(label.members()).map(str::to_owned));
        change(&mut names);
        let mut draft = self.labels.draft(&names[0]);
        names[1..].iter().for_each(|name| draft.add(name));
        Ok(cell.with_label(draft.finish(cell.kind(), variant_index)?))
    }

    fn overwrite(&mut self, node: u32, at: u32, value: Value) -> Result<()> {
        let replacement = self.cell_for(value)?;
        let mut start = self.cells[node as usize].start();
        if self.cells[(start + at) as usize].is_node() {
            start = self.open_run(node, 0)?;
        }
        self.cells[(start + at) as usize] = replacement;
        Ok(())
    }

    fn insert_cells<const N: usize>(&mut self, node: u32, at: u32, values: [Value; N]) -> Result<()> {
        let mut inserted = [Cell::NULL; N];
        for (cell, value) in inserted.iter_mut().zip(values) {
            *cell = self.cell_for(value)?;
        }
        let start = self.open_run(node, N as u32)?;
        let cell = self.cells[node as usize];
        let gap = (start + at) as usize;
        self.cells.copy_within(gap..cell.range().end, gap + N);
        self.cells[gap..gap + N].copy_from_slice(&inserted);
        self.cells[node as usize] = cell.with_span(start, cell.extent() + N as u32);
        Ok(())
    }

    /// Makes the node's run free to shuffle, with room for `extra` more cells, and returns its start.
    ///
    /// Such a run follows a header and holds no node's own cell: children that sat in the old run
    /// stay there, and are linked to.
    fn open_run(&mut self, node: u32, extra: u32) -> Result<u32> {
        let cell = self.cells[node as usize];
        let needed = cell.extent() as usize + extra as usize;
        let header = cell.start().checked_sub(1).map(|before| self.cells[before as usize]);
        if header.and_then(|header| header.capacity_for(node)).is_some_and(|room| needed <= room as usize) {
            return Ok(cell.start());
        }
        let room = if extra == 0 { needed } else { needed.saturating_mul(2) };
        let (start, room) = span(self.cells.len() + 1, room)?;
        self.cells.reserve(room as usize + 1);
        self.cells.push(Cell::run_header(node, room));
        for old in cell.range() {
            let child = self.cells[old];
            self.cells.push(if child.is_node() { Cell::link(old as u32) } else { child });
        }
        self.cells.resize((start + room) as usize, Cell::NULL);
        self.cells[node as usize] = cell.with_span(start, cell.extent());
        Ok(start)
    }
}

/// Where element `index` begins within the container's run.
fn offset_of(cell: Cell, index: usize) -> Result<u32> {
    let stride = cell.kind().stride();
    let len = (cell.extent() / stride) as usize;
    if index < len {
        Ok(index as u32 * stride)
    } else {
        Err(ErrorKind::IndexOutOfRange { index, len }.into())
    }
}
