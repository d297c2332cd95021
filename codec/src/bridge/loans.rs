//! The text and bytes that a reader may lend for as long as serde asks.
//!
//! A pointer that was buffered is read through a thread-local, whose borrow of the graph is too short to lend
//! from. So the long borrows travel through the buffer beside it, and each piece is found in them by address.

use std::ptr;

use serde::de::value::{BorrowedStrDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Visitor};

use super::call::GRAPH;
use super::fault::Fault;
use crate::Graph;

/// Known by its address.
static OF_A_RECORD: &str = "the loans of a record";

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

    /// The sections of the record that the graph was decoded from, which are as the graph's own. They have no names.
    pub fn of_record(text: &'de str, bytes: &'de [u8]) -> Self {
        Self { text, names: OF_A_RECORD, bytes }
    }

    /// Whether these were made for the graph that is being read.
    pub fn are_ours(&self) -> bool {
        GRAPH.is_set()
            && (self.are_of_record() || GRAPH.with(|graph| ptr::eq(self.names, graph.labels.text())))
    }

    #[inline]
    fn are_of_record(&self) -> bool {
        ptr::eq(self.names, OF_A_RECORD)
    }

    /// `text`, which is the graph's, for longer.
    #[inline]
    pub fn lend_text(&self, text: &str) -> Option<&'de str> {
        self.text.get(match self.are_of_record() {
            true => GRAPH.with(|graph| place(text.as_bytes(), graph.text.as_bytes())),
            false => place(text.as_bytes(), self.text.as_bytes()),
        })
    }

    #[inline]
    pub fn lend_bytes(&self, bytes: &[u8]) -> Option<&'de [u8]> {
        self.bytes.get(match self.are_of_record() {
            true => GRAPH.with(|graph| place(bytes, &graph.blobs)),
            false => place(bytes, self.bytes),
        })
    }

    #[inline]
    pub fn visit_text<V: Visitor<'de>>(&self, text: &str, visitor: V) -> Result<V::Value, Fault> {
        match self.lend_text(text) {
            Some(lent) => visitor.visit_borrowed_str(lent),
            None => visitor.visit_str(text),
        }
    }

    #[inline]
    pub fn visit_bytes<V: Visitor<'de>>(&self, bytes: &[u8], visitor: V) -> Result<V::Value, Fault> {
        match self.lend_bytes(bytes) {
            Some(lent) => visitor.visit_borrowed_bytes(lent),
            None => visitor.visit_bytes(bytes),
        }
    }

    /// Reads the name of a field or a variant. In a plain document that is text.
    #[inline]
    pub fn read_name<S: DeserializeSeed<'de>>(&self, name: &str, seed: S) -> Result<S::Value, Fault> {
        match self.names.get(place(name.as_bytes(), self.names.as_bytes())).or_else(|| self.lend_text(name)) {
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
