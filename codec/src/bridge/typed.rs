//! Keeps one field of any serde type exact, as an envelope inside another format. `None` is the format's own null.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Sample {
//!     #[serde(with = "truecopy::field::typed")]
//!     level: f64,
//! }
//!
//! let json = serde_json::to_string(&Sample { level: f64::INFINITY })?;
//! assert_eq!(serde_json::from_str::<Sample>(&json)?.level, f64::INFINITY);
//! # Ok::<(), serde_json::Error>(())
//! ```
//!
//! Each such field is a value of its own. A [`Shared`](crate::sharing::Shared) that two of them hold is refused.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::fault::{Fault, Problem};
use super::{claims, direct, from_payload};
use crate::{Envelope, Graph, PayloadFormat, from_graph};

/// Writes `value` as an envelope with a native payload.
pub fn serialize<T: Serialize + ?Sized, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut record = Vec::new();
    let held = direct::write(value, &mut record).map_err(|error| {
        Fault::from(Problem::Custom(error.to_string())).cast(<S::Error as ser::Error>::custom)
    })?;
    claims::claim(std::ptr::from_ref(value).addr(), held)
        .map_err(|fault| fault.cast(<S::Error as ser::Error>::custom))?;
    if direct::is_none(&record) {
        return serializer.serialize_none();
    }
    serializer.serialize_some(&Envelope::new(PayloadFormat::Truecopy, record))
}

/// Reads null, or an envelope in any payload format, as a `T`.
pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    claims::forget_recent();
    let envelope = Option::<Envelope<'_>>::deserialize(deserializer)?;
    envelope
        .map_or_else(|| from_graph(&Graph::new()), |envelope| from_payload(&envelope))
        .map_err(de::Error::custom)
}
