//! The text and bytes that a reader may lend for as long as serde asks.
//!
//! A pointer that was buffered is read through a thread-local, whose borrow of the graph is too short to lend
//! from. So the long borrows travel through the buffer beside it, and each piece is found in them by address.

use serde::de::value::{BorrowedStrDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Visitor};

use super::fault::Fault;
use crate::Graph;

#[derive(Clone, Copy, Default)]
pub(super) struct Loans<'de> {
    pub text: &'de str,
    pub names: &'de str,
    pub bytes: &'de [u8],
}

impl<'de> Loans<'de> {
    pub fn of(graph: &'de Graph) -> Self {
        Self { text: &graph.text, names: graph.labels.text(), bytes: &graph.blobs }
    }

    #[inline]
    pub fn visit_text<V: Visitor<'de>>(&self, text: &str, visitor: V) -> Result<V::Value, Fault> {
        match self.text.get(place(text.as_bytes(), self.text.as_bytes())) {
            Some(lent) => visitor.visit_borrowed_str(lent),
            None => visitor.visit_str(text),
        }
    }

    #[inline]
    pub fn visit_bytes<V: Visitor<'de>>(&self, bytes: &[u8], visitor: V) -> Result<V::Value, Fault> {
        match self.bytes.get(place(bytes, self.bytes)) {
            Some(lent) => visitor.visit_borrowed_bytes(lent),
            None => visitor.visit_bytes(bytes),
        }
    }

    /// Reads the name of a field or a variant. In a plain document that is text.
    #[inline]
    pub fn read_name<S: DeserializeSeed<'de>>(&self, name: &str, seed: S) -> Result<S::Value, Fault> {
        let within = |whole: &'de str| whole.get(place(name.as_bytes(), whole.as_bytes()));
        match within(self.names).or_else(|| within(self.text)) {
            Some(lent) => seed.deserialize(BorrowedStrDeserializer::new(lent)),
            None => seed.deserialize(StrDeserializer::new(name)),
        }
    }
}

/// Where `part` lies in `whole`. If it lies elsewhere, the range is out of bounds.
#[inline]
fn place(part: &[u8], whole: &[u8]) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    start..start.saturating_add(part.len())
}
