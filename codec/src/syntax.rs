//! The three libraries that carriers and table payloads go through, and their errors as ours.

use bincode::config::{Configuration, Limit, LittleEndian, Varint};
use bincode::error::DecodeError;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::one_line;
use crate::{Error, ErrorKind, Result};

/// bincode allocates whatever length the input claims, up to its limit. We only ever borrow from the
/// input, so nothing is allocated; the limit is a second guard.
pub(crate) const BINCODE: Configuration<LittleEndian, Varint, Limit<{ u32::MAX as usize }>> =
    bincode::config::standard().with_limit();

/// Turns a library's complaint into the kind of error that suits what was being read.
pub(crate) type Complaint = fn(String) -> ErrorKind;

/// Reads one bincode value at `offset`, and moves past it.
pub(crate) fn read_bincode<'a, T: Deserialize<'a>>(
    input: &'a [u8],
    offset: &mut usize,
    kind: Complaint,
) -> Result<T> {
    match bincode::serde::borrow_decode_from_slice(&input[*offset..], BINCODE) {
        Ok((value, len)) => {
            *offset += len;
            Ok(value)
        }
        Err(DecodeError::UnexpectedEnd { .. } | DecodeError::LimitExceeded) => {
            Err(ErrorKind::Truncated.at(input.len()))
        }
        Err(error) => Err(kind(one_line(&error.to_string())).at(*offset)),
    }
}

/// Reads one CBOR item at `offset`, and moves past it.
pub(crate) fn read_cbor<T: DeserializeOwned>(
    input: &[u8],
    offset: &mut usize,
    scratch: &mut [u8],
    kind: Complaint,
) -> Result<T> {
    use ciborium::de::Error::{Io, RecursionLimitExceeded, Semantic, Syntax};
    let mut rest = &input[*offset..];
    let value = ciborium::de::from_reader_with_buffer(&mut rest, scratch).map_err(|error| match error {
        Io(_) => ErrorKind::Truncated.at(input.len()),
        Syntax(at) => kind("invalid CBOR".to_owned()).at(*offset + at),
        Semantic(at, reason) => kind(one_line(&reason)).at(*offset + at.unwrap_or(0)),
        RecursionLimitExceeded => kind("it is nested too deeply".to_owned()).at(*offset),
    })?;
    *offset = input.len() - rest.len();
    Ok(value)
}

/// Places a serde_json error in `input`. A `refusal` of ours, which caused it, takes its place.
pub(crate) fn json_error(
    error: &serde_json::Error,
    refusal: Option<Error>,
    input: &[u8],
    kind: Complaint,
) -> Error {
    let lines_before = input.split_inclusive(|&byte| byte == b'\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    // serde_json calls a 128-bit integer that is cut off after its sign invalid, not unfinished.
    let ends_at_sign = error.is_syntax() && offset + 1 == input.len() && input.ends_with(b":-");
    match refusal {
        Some(refusal) => refusal.at(offset),
        None if error.is_eof() || ends_at_sign => ErrorKind::Truncated.at(input.len()),
        None => kind(one_line(&error.to_string())).at(offset),
    }
}

/// Checks that only white space follows a JSON value.
pub(crate) fn end_json(
    mut json: serde_json::Deserializer<serde_json::de::SliceRead<'_>>,
    input: &[u8],
) -> Result<()> {
    json.end().map_err(|error| {
        json_error(&error, Some(ErrorKind::TrailingBytes.into()), input, ErrorKind::Malformed)
    })
}

/// Checks that a value which ended at `offset` was all of the input.
pub(crate) fn end(input: &[u8], offset: usize) -> Result<()> {
    if offset == input.len() { Ok(()) } else { Err(ErrorKind::TrailingBytes.at(offset)) }
}

/// Holds one of our errors while serde, which carries only text, unwinds.
#[derive(Default)]
pub(crate) struct Refusal(pub Option<Error>);

impl Refusal {
    pub fn keep<T, E: serde::de::Error>(&mut self, result: Result<T>) -> Result<T, E> {
        result.map_err(|error| E::custom(self.0.insert(error)))
    }
}
