//! Plain JSON documents, as opposed to JSON envelopes.
//!
//! | JSON | Value |
//! |---|---|
//! | object | map with text keys, in order, repeated keys kept |
//! | array | list |
//! | string | text, or text16 if it escapes a lone surrogate |
//! | integer | the first of i64, u64, i128 and u128 that holds it |
//! | larger integer, up to 10,000 digits | bytes named [`BIG_INTEGER`](crate::BIG_INTEGER) |
//! | `-0`, or a number with a fraction or exponent | f64, if it is a way of printing one, as `0.1` is |
//! | any other such number, up to 10,000 digits | a record named [`BIG_DECIMAL`](crate::BIG_DECIMAL) |
//! | `NaN`, `Infinity` and `-Infinity`, as Python writes them | f64 |
//!
//! Those values are written exactly, if no node is shared, except for the last three: only standard JSON is
//! written. [`LossKind`](crate::LossKind) lists what becomes of the rest.
//!
//! The reader is our own because serde_json recurses, rounds long numbers and refuses lone surrogates.

mod encoding;
mod fraction;
mod number;
mod read;
mod string;
mod write;

use std::io;

pub use encoding::text;
pub(crate) use encoding::with_utf8;

use crate::document::{self, assemble::Assembler};
use crate::{Graph, Limits, Losses, Result, View};
use write::Json;

/// Reads one JSON document, in UTF-8 with or without a byte-order mark, or in UTF-16 with one.
///
/// ```
/// let graph = truecopy::json::read(br#"{"id": 7, "tags": ["a", 1.5]}"#, Default::default())?;
/// assert_eq!(graph.to_string(), r#"{"id": 7i64, "tags": ["a", 1.5f64]}"#);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn read(document: &[u8], limits: Limits) -> Result<Graph> {
    read_with_progress(document, limits, &mut |_| {})
}

/// As [`read()`], telling `progress` how many bytes have been read, a few hundred times at most.
#[doc(hidden)]
pub fn read_with_progress(document: &[u8], limits: Limits, progress: &mut dyn FnMut(usize)) -> Result<Graph> {
    limits.check_bytes(document.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
    with_utf8(document, |text| {
        let mut in_file =
            |offset| progress((offset as u64 * document.len() as u64 / text.len() as u64) as usize);
        read::document(text, Assembler::new(text.len(), limits, &mut in_file))
    })
}

/// Writes `value` so that [`read()`] gives it back exactly: in UTF-8, on one line, with no line break after it.
///
/// If it cannot, the error is [`WouldLose`](crate::ErrorKind::WouldLose) or a limit's, and nothing has been
/// written. Writes are buffered, and `out` is not flushed.
///
/// ```
/// let graph = truecopy::json::read(b"[1, 1.0, 18446744073709551616]", Default::default())?;
/// let mut document = Vec::new();
/// truecopy::json::write(&graph, Default::default(), &mut document)?;
/// assert_eq!(document, b"[1,1.0,18446744073709551616]");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn write<'g>(value: impl Into<View<'g>>, limits: Limits, mut out: impl io::Write) -> Result<()> {
    document::write::<Json>(value.into(), limits, &mut out)
}

/// As [`write()`], but writes a stand-in for whatever JSON cannot hold, and returns what was lost.
///
/// Shared nodes are written out at every mention. If that would pass the `limits`, nothing is written.
///
/// ```
/// let mut graph = truecopy::Graph::new();
/// let key = graph.bytes(b"key")?;
/// let user = graph.record("", [("key", key)])?;
///
/// let mut document = Vec::new();
/// let losses = truecopy::json::write_lossy(graph.view(user)?, Default::default(), &mut document)?;
/// assert_eq!(document, br#"{"key":"a2V5"}"#);
/// assert_eq!(losses.to_string(), "bytes become base64 text: 1 at $.key; a record becomes a map: 1 at $");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn write_lossy<'g>(
    value: impl Into<View<'g>>,
    limits: Limits,
    mut out: impl io::Write,
) -> Result<Losses> {
    document::write_lossy::<Json>(value.into(), limits, &mut out)
}

/// What [`write_lossy`] would return, without the writing. It looks at each node once.
pub fn losses<'g>(value: impl Into<View<'g>>, limits: Limits) -> Result<Losses> {
    document::losses::<Json>(value.into(), limits)
}
