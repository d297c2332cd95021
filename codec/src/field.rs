//! Keeps one dynamic field of an ordinary struct exact, in any serde format.
//!
//! `#[serde(with = "truecopy::field")]` writes a [`Graph`] as an [`Envelope`], and a null one as the
//! format's own null. The other fields are untouched.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use truecopy::{Graph, Value};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Update {
//!     path: String,
//!     #[serde(with = "truecopy::field")]
//!     value: Graph,
//! }
//!
//! let mut update = Update { path: "count".to_owned(), value: Graph::new() };
//! assert_eq!(serde_json::to_string(&update)?, r#"{"path":"count","value":null}"#);
//!
//! update.value.set_root(7_i64)?;
//! let replayed: Update = serde_json::from_str(&serde_json::to_string(&update)?)?;
//! assert_eq!(replayed.value.root().value(), Value::I64(7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For a field of an ordinary type, use [`typed`].
//!
//! For registered types, other limits, another payload format or a version of Flink, write a module of your own whose
//! two functions call [`serialize_with`] and [`deserialize_with`].

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serializer, de, ser};

pub use crate::bridge::typed;
use crate::{Envelope, Graph, PayloadFormat, SharedCodec, Value};

pub(crate) static PLAIN: LazyLock<SharedCodec> = LazyLock::new(SharedCodec::default);

/// Writes `graph` as an envelope with a native payload.
pub fn serialize<S: Serializer>(graph: &Graph, serializer: S) -> Result<S::Ok, S::Error> {
    serialize_with(&PLAIN, PayloadFormat::Truecopy, graph, serializer)
}

/// Reads null, or an envelope in any payload format. Anything else is refused.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Graph, D::Error> {
    deserialize_with(&PLAIN, deserializer)
}

/// As [`serialize`], with your own codec and choice of payload format.
pub fn serialize_with<S: Serializer>(
    codec: &SharedCodec,
    format: PayloadFormat,
    graph: &Graph,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if graph.root().value() == Value::Null {
        return serializer.serialize_none();
    }
    let payload = codec.with(|codec| codec.encode_as(graph, format)).map_err(ser::Error::custom)?;
    serializer.serialize_some(&Envelope::new(format, payload))
}

/// As [`deserialize`], with your own codec.
pub fn deserialize_with<'de, D: Deserializer<'de>>(
    codec: &SharedCodec,
    deserializer: D,
) -> Result<Graph, D::Error> {
    match Option::<Envelope<'_>>::deserialize(deserializer)? {
        Some(envelope) => codec.with(|codec| codec.decode_payload(&envelope)).map_err(de::Error::custom),
        None => Ok(Graph::new()),
    }
}
