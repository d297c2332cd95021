//! The value model: an arena of cells, and handles into it.

mod build;
pub(crate) mod cell;
mod edit;
mod kind;
pub(crate) mod label;
pub(crate) mod primitive;
pub(crate) mod tag;
pub(crate) mod value;
mod view;

pub use kind::Kind;
pub use primitive::Primitive;
pub use value::{NodeId, Value};
pub use view::View;

use crate::{ErrorKind, Result, unique};
use cell::Cell;
use label::Labels;
use value::Bits;

/// The storage for a value and everything it reaches.
///
/// Building a node gives a [`Value`], which may be put into any number of containers, its own
/// included. The graph's [root](Graph::root) is what a codec encodes by default.
///
/// ```
/// use truecopy::{Graph, Value};
///
/// let mut graph = Graph::new();
/// let name = graph.text("Ada")?;
/// let scores = graph.list([90_i32, 85])?;
/// let user = graph.record("User", [("name", name), ("scores", scores)])?;
/// graph.set_root(user)?;
///
/// graph.push(scores, 99_i32)?;
/// let scores = graph.root().field("scores").unwrap();
/// assert_eq!(scores.get(2).unwrap().value(), Value::I32(99));
/// assert_eq!(graph.to_string(), r#"User{name: "Ada", scores: [90i32, 85i32, 99i32]}"#);
/// # Ok::<(), truecopy::Error>(())
/// ```
///
/// Nodes are not freed one at a time: what an edit replaces stays until [`compact`](Graph::compact).
/// A graph holds up to 2^32 - 1 values, as many bytes of text and of binary data, and 2^22 - 1
/// distinct sets of names.
pub struct Graph {
    id: u64,
    root: Value,
    pub(crate) cells: Vec<Cell>,
    pub(crate) text: String,
    /// The contents of bytes, arrays, UTF-16 text and 128-bit integers.
    pub(crate) blobs: Vec<u8>,
    pub(crate) labels: Labels,
    /// The storage holds exactly what cell 0 reaches, in the order that a walk meets it, as it does
    /// after a decode or a copy. Every change clears this.
    pub(crate) packed: bool,
}

impl Graph {
    /// An empty graph, whose root is null.
    pub fn new() -> Self {
        Self {
            id: unique::next(),
            root: Value::Null,
            cells: Vec::new(),
            text: String::new(),
            blobs: Vec::new(),
            labels: Labels::default(),
            packed: false,
        }
    }

    /// The value that stands for the whole graph.
    #[inline]
    pub fn root(&self) -> View<'_> {
        View::new(self, self.root)
    }

    /// Makes `value` the root.
    pub fn set_root(&mut self, value: impl Into<Value>) -> Result<()> {
        self.root = self.view(value.into())?.value();
        Ok(())
    }

    /// Reads `value`, which must be a scalar or a node of this graph.
    #[inline]
    pub fn view(&self, value: Value) -> Result<View<'_>> {
        if let Value::Node(id) = value {
            self.index_of(id)?;
        }
        Ok(View::new(self, value))
    }

    /// The bytes of storage in use, counting what edits have left behind.
    pub fn footprint(&self) -> usize {
        size_of_val(&self.cells[..]) + self.text.len() + self.blobs.len() + self.labels.footprint()
    }

    /// Frees everything that neither the root nor `keep` reaches.
    ///
    /// The handles in `keep` are updated in place. Every other handle becomes foreign, and is refused.
    ///
    /// ```
    /// let mut graph = truecopy::Graph::new();
    /// let mut keep = [graph.text("wanted")?];
    /// let forgotten = graph.text("not wanted")?;
    /// graph.compact(&mut keep)?;
    /// assert_eq!(graph.view(keep[0])?.as_str(), Some("wanted"));
    /// assert!(graph.view(forgotten).is_err());
    /// # Ok::<(), truecopy::Error>(())
    /// ```
    pub fn compact(&mut self, keep: &mut [Value]) -> Result<()> {
        let roots = self.list(std::iter::once(self.root).chain(keep.iter().copied()))?;
        let mut compacted = crate::copy::structural(self.view(roots)?)?;
        let mut moved = compacted.root().children().map(View::value);
        let root = moved.next().unwrap_or_default();
        keep.iter_mut().zip(moved).for_each(|(handle, moved)| *handle = moved);
        compacted.root = root;
        *self = compacted;
        Ok(())
    }

    #[inline]
    pub(crate) fn index_of(&self, id: NodeId) -> Result<u32> {
        if id.graph == self.id { Ok(id.index) } else { Err(ErrorKind::ForeignHandle.into()) }
    }

    #[inline]
    pub(crate) fn handle(&self, index: u32) -> Value {
        Value::Node(NodeId { graph: self.id, index })
    }

    /// The value that the cell at `index` stands for, through any link.
    #[inline(always)]
    pub(crate) fn value_at(&self, index: u32) -> Value {
        let cell = self.cells[index as usize];
        let bits = match cell.tag() {
            _ if cell.is_link() => return self.handle(cell.target()),
            tag::FIRST_NODE.. => return self.handle(index),
            tag::FIRST_WIDE.. => value::from_significant(&self.blobs[cell.range()]),
            _ => cell.word.into(),
        };
        Value::from_bits(cell.kind(), bits)
    }

    pub(crate) fn root_at(&mut self, index: u32) {
        self.root = self.value_at(index);
    }

    /// The cell that a container should hold for `value`.
    #[inline(always)]
    pub(crate) fn cell_for(&mut self, value: Value) -> Result<Cell> {
        self.packed = false;
        match value.bits() {
            Bits::Node(id) => {
                let index = self.index_of(id)?;
                self.cells[index as usize] = self.cells[index as usize].held_again();
                Ok(Cell::link(index))
            }
            Bits::Wide(kind, bits) => {
                self.store_blob(kind, &bits.to_le_bytes()[..value::significant_len(bits)])
            }
            Bits::Scalar(kind, bits) => Ok(Cell::scalar(kind, bits)),
        }
    }

    #[inline]
    pub(crate) fn store_text(&mut self, text: &str) -> Result<Cell> {
        let (start, extent) = span(self.text.len(), text.len())?;
        self.packed = false;
        self.text.push_str(text);
        Ok(Cell::spanning(Kind::Text, start, extent))
    }

    pub(crate) fn store_blob(&mut self, kind: Kind, bytes: &[u8]) -> Result<Cell> {
        let (start, extent) = span(self.blobs.len(), bytes.len())?;
        self.packed = false;
        self.blobs.extend_from_slice(bytes);
        Ok(Cell::spanning(kind, start, extent))
    }

    /// Gives `cell` a place of its own, outside any run.
    #[inline]
    pub(crate) fn add(&mut self, cell: Cell) -> Result<u32> {
        let (index, _) = span(self.cells.len(), 1)?;
        self.packed = false;
        self.cells.push(cell);
        Ok(index)
    }
}

/// Checks that `extent` more after `start` stays within 32-bit positions.
#[inline]
pub(crate) fn span(start: usize, extent: usize) -> Result<(u32, u32)> {
    match start.checked_add(extent).map(u32::try_from) {
        Some(Ok(_)) => Ok((start as u32, extent as u32)),
        _ => Err(ErrorKind::GraphFull.into()),
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

/// Copies all the storage, reachable or not. The clone is another graph, and refuses this one's handles.
impl Clone for Graph {
    fn clone(&self) -> Self {
        let id = unique::next();
        Self {
            id,
            root: match self.root {
                Value::Node(node) => Value::Node(NodeId { graph: id, ..node }),
                scalar => scalar,
            },
            cells: self.cells.clone(),
            text: self.text.clone(),
            blobs: self.blobs.clone(),
            labels: self.labels.clone(),
            packed: self.packed,
        }
    }
}

/// Graphs are equal when [`compare`](crate::compare) finds no difference between their roots.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        crate::compare(self, other).is_none()
    }
}

impl Eq for Graph {}
