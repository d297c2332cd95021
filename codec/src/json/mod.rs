//! Plain JSON documents, as opposed to JSON envelopes.
//!
//! | JSON | Value |
//! |---|---|
//! | object | map with text keys, in order, repeated keys kept |
//! | array | list |
//! | string | text, or text16 if it escapes a lone surrogate |
//! | integer | the first of i64, u64, i128 and u128 that holds it |
//! | larger integer, up to 10,000 digits | bytes named [`BIG_INTEGER`] |
//! | `-0`, or a number with a fraction or exponent | the nearest f64; refused if that is infinite |
//!
//! The reader is our own because serde_json recurses, rounds large integers and refuses lone surrogates.

mod encoding;
mod number;
mod read;
mod string;

pub(crate) use encoding::with_utf8;

use crate::{Graph, Limits, Result};

/// The type name of an integer too wide for 128 bits: its shortest big-endian two's complement, as bytes.
pub const BIG_INTEGER: &str = "java.math.BigInteger";

/// Reads one JSON document, in UTF-8 or UTF-16, with or without a byte-order mark.
///
/// ```
/// let graph = truecopy::json::read(br#"{"id": 7, "tags": ["a", 1.5]}"#, Default::default())?;
/// assert_eq!(graph.to_string(), r#"{"id": 7i64, "tags": ["a", 1.5f64]}"#);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn read(document: &[u8], limits: Limits) -> Result<Graph> {
    limits.check_bytes(document.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
    with_utf8(document, |text| read::document(text, &limits))
}
