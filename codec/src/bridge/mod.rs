//! The serde bridge: any `Serialize` value to a graph or [straight to a record](direct), and back through `Deserialize`.
//!
//! Serde recurses, so this is the one part of the crate that does, and [`depth`] bounds it. Both
//! directions call themselves human-readable, because serde's private buffer always does: any other
//! answer would break types such as `IpAddr` inside untagged and flattened shapes.

mod access;
mod ancestors;
mod buffer;
mod call;
mod claims;
mod compound;
mod depth;
mod direct;
mod fault;
mod identity;
mod links;
mod loans;
mod number;
mod read;
pub mod sharing;
pub mod typed;
mod write;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::loans::Loans;
use crate::field::PLAIN;
use crate::{Carrier, Envelope, ErrorKind, Graph, Limits, PayloadFormat, Result, View, native};

/// A graph of `value`, with its exact types and names.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
/// struct Reading {
///     sensor: u8,
///     level: Option<Option<f32>>,
/// }
///
/// let reading = Reading { sensor: 7, level: Some(None) };
/// let graph = truecopy::to_graph(&reading)?;
/// assert_eq!(graph.to_string(), "Reading{sensor: 7u8, level: Some(None)}");
/// assert_eq!(truecopy::from_graph::<Reading>(&graph)?, reading);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn to_graph<T: Serialize + ?Sized>(value: &T) -> Result<Graph> {
    to_graph_with(value, Limits::default())
}

/// As [`to_graph`], within other limits.
pub fn to_graph_with<T: Serialize + ?Sized>(value: &T, limits: Limits) -> Result<Graph> {
    write::graph(value, limits)
}

/// Reads a graph, or any part of one, as a `T`, which may borrow its text and bytes.
///
/// ```
/// use std::collections::BTreeMap;
///
/// let graph = truecopy::json::read(br#"{"ports": [80, 70000]}"#, Default::default())?;
/// let error = truecopy::from_graph::<BTreeMap<&str, Vec<u16>>>(&graph).unwrap_err();
/// assert_eq!(error.to_string(), "$.ports[1]: expected u16, found i64 70000");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn from_graph<'g, T: Deserialize<'g>>(value: impl Into<View<'g>>) -> Result<T> {
    from_graph_with(value, Limits::default())
}

/// As [`from_graph`], within other limits.
pub fn from_graph_with<'g, T: Deserialize<'g>>(value: impl Into<View<'g>>, limits: Limits) -> Result<T> {
    let view = value.into();
    call::read(view, Loans::of(view.graph), limits)
}

/// One native record of `value`.
///
/// ```
/// let record = truecopy::to_record(&(u128::MAX, 'x'))?;
/// assert_eq!(truecopy::from_record::<(u128, char)>(&record)?, (u128::MAX, 'x'));
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn to_record<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let mut record = Vec::new();
    to_record_into(value, &mut record).map(|()| record)
}

/// Appends one native record of `value` to `out`, or leaves that as it was.
///
/// ```
/// let mut stream = Vec::new();
/// for reading in [1.5_f32, 2.5] {
///     truecopy::to_record_into(&reading, &mut stream)?;
/// }
/// assert_eq!(truecopy::from_record::<f32>(&stream[..stream.len() / 2])?, 1.5);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn to_record_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<()> {
    direct::write(value, out).map(drop)
}

/// Reads exactly one native record as a `T`.
pub fn from_record<T: DeserializeOwned>(record: &[u8]) -> Result<T> {
    direct::read(record).map_or_else(|| from_graph(&PLAIN.decode(record)?), Ok)
}

/// As [`from_record`], for a `T` that borrows text and bytes from the record.
///
/// The name of a field or a variant cannot be lent from every record, so a map that takes them needs owned keys.
///
/// ```
/// let record = truecopy::to_record(&("lent", 7_u8))?;
/// assert_eq!(truecopy::from_record_borrowed::<(&str, u8)>(&record)?, ("lent", 7));
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn from_record_borrowed<'de, T: Deserialize<'de>>(record: &'de [u8]) -> Result<T> {
    if let Some(value) = direct::read(record) {
        return Ok(value);
    }
    let (graph, limits) = (PLAIN.decode(record)?, Limits::default());
    let sections = native::split(record, &limits)?;
    let text = simdutf8::basic::from_utf8(sections.text.rest()).map_err(|_| ErrorKind::InvalidText)?;
    call::read(graph.root(), Loans::of_record(text, sections.blobs.rest()), limits)
}

/// Reads the payload of an envelope, whatever its format.
fn from_payload<T: DeserializeOwned>(envelope: &Envelope<'_>) -> Result<T> {
    let direct = (envelope.format() == PayloadFormat::Truecopy).then(|| direct::read(envelope.payload()));
    direct.flatten().map_or_else(|| from_graph(&PLAIN.with(|codec| codec.decode_payload(envelope))?), Ok)
}

/// An envelope in `carrier`, with `value` as its native payload.
///
/// ```
/// use truecopy::Carrier;
///
/// let sealed = truecopy::to_envelope(&-2_i64, Carrier::Json)?;
/// assert_eq!(sealed, br#"{"serde":"truecopy","version":1,"payload":"/FQBBQABAAAU"}"#);
/// assert_eq!(truecopy::from_envelope::<i64>(&sealed, Carrier::Json)?, -2);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn to_envelope<T: Serialize + ?Sized>(value: &T, carrier: Carrier) -> Result<Vec<u8>> {
    Envelope::new(PayloadFormat::Truecopy, to_record(value)?).wrap_within(carrier, &Limits::default())
}

/// Reads an envelope, whatever its payload format, as a `T`.
pub fn from_envelope<T: DeserializeOwned>(sealed: &[u8], carrier: Carrier) -> Result<T> {
    from_payload(&Envelope::unwrap_within(carrier, sealed, &Limits::default())?)
}
