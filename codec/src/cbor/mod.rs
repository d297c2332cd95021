//! Plain CBOR documents (RFC 8949), as opposed to CBOR envelopes.
//!
//! | CBOR | Value |
//! |---|---|
//! | map, array, text, bytes, of definite or indefinite length | map (in order, repeated keys kept), list, text, bytes |
//! | integer or bignum | the first of i64, u64, i128, u128 and [`BIG_INTEGER`](crate::BIG_INTEGER) that holds it |
//! | float of any width | the f64 of the same value, or of the same sign and payload for a NaN |
//! | `undefined` | unit |
//! | other simple value, such as 16 | an empty newtype named `cbor.simple16` |
//! | tag 4, a decimal fraction | a record named [`BIG_DECIMAL`](crate::BIG_DECIMAL) |
//! | tags 28 and 29 | a shared node, and a later mention of it |
//! | tag 25, a string reference | that text or those bytes again, as a node of its own |
//! | tags 256 and 296, in which strings and shared nodes are numbered afresh; tag 55799 | its content |
//! | other tag, such as 32 | a newtype named `cbor.tag32` around its content |
//!
//! Those values are written exactly. [`LossKind`](crate::LossKind) lists what becomes of the rest.

mod input;
mod read;
mod references;
mod tags;
mod write;

use std::io;

use crate::document::{self, assemble::Assembler};
use crate::{Graph, Limits, Losses, Result, View};
use write::Cbor;

/// Reads one CBOR item, which must be all of `document`.
///
/// ```
/// // A list that holds 1.5 and itself.
/// let graph = truecopy::cbor::read(b"\xd8\x1c\x82\xf9\x3e\x00\xd8\x1d\x00", Default::default())?;
/// assert_eq!(graph.to_string(), "&1 [1.5f64, *1]");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn read(document: &[u8], limits: Limits) -> Result<Graph> {
    read_with_progress(document, limits, &mut |_| {})
}

/// As [`read()`], telling `progress` how many bytes have been read, a few hundred times at most.
#[doc(hidden)]
pub fn read_with_progress(document: &[u8], limits: Limits, progress: &mut dyn FnMut(usize)) -> Result<Graph> {
    limits.check_bytes(document.len() as u64).map_err(|error| error.at(limits.max_bytes()))?;
    read::document(document, Assembler::new(document.len(), limits, progress))
}

/// Writes `value` so that [`read()`] gives it back exactly, sharing and cycles included.
///
/// If it cannot, the error is [`WouldLose`](crate::ErrorKind::WouldLose) or a limit's, and nothing has been
/// written. Writes are buffered, and `out` is not flushed.
///
/// ```
/// let graph = truecopy::json::read(br#"{"a": 1.5}"#, Default::default())?;
/// let mut document = Vec::new();
/// truecopy::cbor::write(&graph, Default::default(), &mut document)?;
/// assert_eq!(document, b"\xa1\x61a\xf9\x3e\x00");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn write<'g>(value: impl Into<View<'g>>, limits: Limits, mut out: impl io::Write) -> Result<()> {
    document::write::<Cbor>(value.into(), limits, &mut out)
}

/// As [`write()`], but writes a stand-in for whatever CBOR cannot hold, and returns what was lost.
pub fn write_lossy<'g>(
    value: impl Into<View<'g>>,
    limits: Limits,
    mut out: impl io::Write,
) -> Result<Losses> {
    document::write_lossy::<Cbor>(value.into(), limits, &mut out)
}

/// What [`write_lossy`] would return, without the writing. It looks at each node once.
pub fn losses<'g>(value: impl Into<View<'g>>, limits: Limits) -> Result<Losses> {
    document::losses::<Cbor>(value.into(), limits)
}
