//! What the command line needs to show values in the codec's own words. It is outside the
//! compatibility promise.

use crate::View;
pub use crate::compare::Aligner;
pub use crate::path::spell_by_depth as path;
pub use crate::print::{Described, Name, is_decimal, repeated_nodes};

/// What `container.children().nth(offset)` gives, in constant time.
pub fn child(container: View<'_>, offset: usize) -> Option<View<'_>> {
    container.run().nth(offset).map(|cell| container.child(cell))
}

/// The size of a text, bytes or a packed array, and 0 for anything else.
pub fn stored_bytes(view: View<'_>) -> usize {
    view.contents().len()
}

/// How many values a graph stores, and how many bytes of text and binary data.
pub fn stored(graph: &crate::Graph) -> (usize, usize) {
    (graph.cells.len(), graph.text.len() + graph.blobs.len())
}
