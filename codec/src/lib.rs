//! A codec for dynamic values that keeps exact types, shared references and cycles.
//!
//! Values live in a [`Graph`]. A [`Codec`] encodes, decodes and deep-copies them, and [`compare`]
//! says where two of them differ.
//!
//! ```
//! use truecopy::{Codec, Graph, Value, compare};
//!
//! let mut graph = Graph::new();
//! let note = graph.text("remember me")?;
//! let memory = graph.list([note, note, Value::I64(7)])?;
//! graph.push(memory, memory)?;
//! graph.set_root(memory)?;
//!
//! let mut codec = Codec::new();
//! let bytes = codec.encode(&graph)?;
//! let back = codec.decode(&bytes)?;
//!
//! assert_eq!(compare(&graph, &back), None);
//! assert_eq!(back.to_string(), r#"&1 [&2 "remember me", *2, 7i64, *1]"#);
//! # Ok::<(), truecopy::Error>(())
//! ```
//!
//! Ordinary Rust types go in through [`to_graph`] and come out through [`from_graph`]. Nothing else
//! here recurses, so a graph's depth is bounded by the [`Limits`] on size alone.

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod binary;
mod bridge;
pub mod cbor;
mod codec;
mod column;
mod compare;
mod copy;
mod document;
mod envelope;
mod error;
pub mod field;
mod graph;
mod handler;
mod hash;
pub mod json;
pub mod kryo;
mod limits;
mod memo;
mod native;
mod path;
mod print;
mod registry;
#[doc(hidden)]
pub mod seams;
mod shared;
#[doc(hidden)]
pub mod show;
mod spans;
mod state;
mod syntax;
mod table;
mod unique;
mod walk;

pub use bridge::{
    from_envelope, from_graph, from_graph_with, from_record, from_record_borrowed, sharing, to_envelope,
    to_graph, to_graph_with, to_record, to_record_into,
};
pub use codec::Codec;
pub use compare::{Difference, DifferenceKind, Differences, compare, differences};
pub use document::decimal::BIG_DECIMAL;
pub use document::integer::BIG_INTEGER;
pub use document::{Loss, LossKind, Losses};
pub use envelope::{Carrier, Envelope, PayloadFormat};
pub use error::{Error, ErrorKind, Result};
pub use graph::{Graph, Kind, NodeId, Primitive, Value, View};
pub use handler::{BodyReader, BodyWriter, Handler};
pub use limits::Limits;
pub use shared::SharedCodec;
pub use state::{Key, Snapshot, State};
