//! Reading a value together with the graph that holds it.

use std::ops::Range;

use super::cell::{Cell, NO_LABEL};
use super::label::{Label, Names};
use super::primitive::{self, Packed};
use super::value::Bits;
use super::{Graph, Kind, NodeId, Primitive, Value};

/// A [`Value`] and its [`Graph`], for reading.
///
/// Accessors give `None`, or nothing, when the value is of another kind. `{}` prints the value on
/// one line, `{:#}` over several, and `{:.80}` stops after 80 characters.
///
/// ```
/// let graph = truecopy::json::read(br#"{"name": "Ada", "scores": [90, 85]}"#, Default::default())?;
/// let user = graph.root();
/// assert_eq!(user.field("name").and_then(|name| name.as_str()), Some("Ada"));
/// assert_eq!(user.field("scores").map(|scores| scores.len()), Some(2));
/// assert_eq!(user.as_bytes(), None);
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'g> {
    pub(crate) graph: &'g Graph,
    value: Value,
}

impl<'g> From<&'g Graph> for View<'g> {
    #[inline]
    fn from(graph: &'g Graph) -> Self {
        graph.root()
    }
}

impl<'g> View<'g> {
    /// `value` must be a scalar or belong to `graph`.
    #[inline]
    pub(super) fn new(graph: &'g Graph, value: Value) -> Self {
        Self { graph, value }
    }

    /// The scalar itself, or a handle to the node.
    #[inline]
    pub fn value(self) -> Value {
        self.value
    }

    /// The node's identity, or `None` for a scalar.
    #[inline]
    pub fn node_id(self) -> Option<NodeId> {
        self.value.node_id()
    }

    /// The exact type.
    #[inline]
    pub fn kind(self) -> Kind {
        match self.value.bits() {
            Bits::Scalar(kind, _) | Bits::Wide(kind, _) => kind,
            Bits::Node(id) => self.graph.cells[id.index as usize].kind(),
        }
    }

    /// The node's type name, if it has one.
    #[inline]
    pub fn type_name(self) -> Option<&'g str> {
        self.label().map(Label::type_name).filter(|name| !name.is_empty())
    }

    /// A variant's case number and name.
    pub fn variant(self) -> Option<(u32, &'g str)> {
        let label = self.label().filter(|label| label.kind == Kind::Variant)?;
        Some((label.variant_index, label.members().next()?))
    }

    /// How many items, entries, fields or elements there are; for text, how many bytes or UTF-16 units.
    #[inline]
    pub fn len(self) -> usize {
        self.cell().map_or(0, |cell| (cell.extent() / cell.kind().stride()) as usize)
    }

    /// Whether [`len`](View::len) is 0, as it is for every scalar.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The contents of a text node.
    #[inline]
    pub fn as_str(self) -> Option<&'g str> {
        self.cell_of(Kind::Text).map(|cell| &self.graph.text[cell.range()])
    }

    /// The contents of a node of bytes.
    #[inline]
    pub fn as_bytes(self) -> Option<&'g [u8]> {
        self.cell_of(Kind::Bytes).map(|cell| &self.graph.blobs[cell.range()])
    }

    /// Text of either kind as UTF-16, lone surrogates included.
    pub fn to_utf16(self) -> Option<Vec<u16>> {
        match self.as_str() {
            Some(text) => Some(text.encode_utf16().collect()),
            None => self.unpack(Kind::Text16),
        }
    }

    /// The elements of a packed array of `T`.
    pub fn to_array<T: Primitive>(self) -> Option<Vec<T>> {
        self.unpack(T::ARRAY)
    }

    /// An item, payload or array element, or the value of a field or map entry, by position.
    pub fn get(self, index: usize) -> Option<View<'g>> {
        let cell = self.cell().filter(|_| index < self.len())?;
        let stride = cell.kind().stride() as usize;
        let start = cell.start() as usize + index * stride;
        if cell.is_container() {
            return Some(self.child(start + stride - 1));
        }
        let element = primitive::element(cell.kind(), self.graph.blobs.get(start..start + stride)?)?;
        Some(View::new(self.graph, element))
    }

    /// The value of the first field called `name`, or of the first map entry with that text as its key.
    pub fn field(self, name: &str) -> Option<View<'g>> {
        let in_record = self.fields().find(|(field, _)| *field == name).map(|(_, value)| value);
        in_record
            .or_else(|| self.entries().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value))
    }

    /// Every value that a container holds, in order. A map gives key, value, key, value.
    #[inline]
    pub fn children(self) -> impl ExactSizeIterator<Item = View<'g>> + DoubleEndedIterator + Clone {
        self.run().map(move |index| self.child(index))
    }

    /// A map's keys and values.
    #[inline]
    pub fn entries(self) -> impl ExactSizeIterator<Item = (View<'g>, View<'g>)> + Clone {
        let run = self.cell_of(Kind::Map).map_or(0..0, Cell::range);
        run.step_by(2).map(move |key| (self.child(key), self.child(key + 1)))
    }

    /// A record's field names and values.
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = (&'g str, View<'g>)> + Clone {
        self.field_names().zip(self.children())
    }

    #[inline]
    pub(crate) fn field_names(self) -> Names<'g> {
        self.label().filter(|label| label.kind == Kind::Record).map(Label::members).unwrap_or_default()
    }

    /// Whether the graph's storage holds this value, in canonical order, and nothing else.
    #[inline]
    pub(crate) fn is_whole_packed_graph(self) -> bool {
        self.graph.packed && self.node_id().is_some_and(|id| id.index == 0)
    }

    /// Whether a walk from `root` might meet this node twice.
    #[inline]
    pub(crate) fn may_repeat_below(self, root: View<'_>) -> bool {
        self.node_id() == root.node_id() || self.cell().is_some_and(Cell::is_shared)
    }

    #[inline]
    pub(crate) fn cell(self) -> Option<Cell> {
        self.node_id().map(|id| self.graph.cells[id.index as usize])
    }

    #[inline]
    pub(crate) fn label(self) -> Option<Label<'g>> {
        self.cell().map(Cell::label).filter(|&id| id != NO_LABEL).map(|id| self.graph.labels.get(id))
    }

    /// The stored bytes of a node that is not a container.
    pub(crate) fn contents(self) -> &'g [u8] {
        match self.cell() {
            Some(cell) if cell.kind() == Kind::Text => self.graph.text[cell.range()].as_bytes(),
            Some(cell) if !cell.is_container() => &self.graph.blobs[cell.range()],
            _ => &[],
        }
    }

    /// The cells that hold a container's children.
    #[inline]
    pub(crate) fn run(self) -> Range<usize> {
        self.cell().filter(|cell| cell.is_container()).map_or(0..0, Cell::range)
    }

    #[inline]
    pub(crate) fn child(self, cell: usize) -> View<'g> {
        View::new(self.graph, self.graph.value_at(cell as u32))
    }

    #[inline]
    fn cell_of(self, kind: Kind) -> Option<Cell> {
        self.cell().filter(|cell| cell.kind() == kind)
    }

    fn unpack<T: Packed>(self, kind: Kind) -> Option<Vec<T>> {
        let bytes = &self.graph.blobs[self.cell_of(kind)?.range()];
        Some(bytes.chunks_exact(size_of::<T>()).map(T::unpack).collect())
    }
}
