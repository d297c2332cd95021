//! The three libraries that carriers and table payloads go through, and their errors as ours.
//!
//! They are used with no features, and only as far as their oldest versions in the manifest allow.

use bincode::Encode;
use bincode::enc::write::Writer;
use bincode::error::{DecodeError, EncodeError};
use ciborium_ll::{Encoder, Header};
use serde::de::DeserializeOwned;

use crate::error::one_line;
use crate::{Error, ErrorKind, Result};

/// Turns a library's complaint into the kind of error that suits what was being read.
pub(crate) type Complaint = fn(String) -> ErrorKind;

/// Appends `value` in bincode's standard configuration.
#[inline]
pub(crate) fn write_bincode(value: impl Encode, out: &mut Vec<u8>) {
    struct Appending<'a>(&'a mut Vec<u8>);

    impl Writer for Appending<'_> {
        #[inline]
        fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
            self.0.extend_from_slice(bytes);
            Ok(())
        }
    }

    bincode::encode_into_writer(value, Appending(out), bincode::config::standard())
        .expect("a Vec takes every write");
}

/// What can be read from bincode. All of it borrows from the input, so a false length allocates nothing.
///
/// It stands for bincode's `BorrowDecode`, whose parameters differ between versions.
pub(crate) trait FromBincode<'a>: Sized {
    /// Reads one value from the start of `rest`, and moves past it.
    fn take(rest: &mut &'a [u8]) -> Result<Self, DecodeError>;
}

macro_rules! from_bincode {
    ($($type:ty),*) => {$(
        impl<'a> FromBincode<'a> for $type {
            #[inline(always)]
            fn take(rest: &mut &'a [u8]) -> Result<Self, DecodeError> {
                let (value, len) = bincode::borrow_decode_from_slice(rest, bincode::config::standard())?;
                *rest = &rest[len..];
                Ok(value)
            }
        }
    )*};
}

from_bincode!(bool, i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, char, &'a str, &'a [u8]);

/// Reads one bincode value at `offset`, and moves past it.
#[inline(always)]
pub(crate) fn read_bincode<'a, T: FromBincode<'a>>(
    input: &'a [u8],
    offset: &mut usize,
    kind: Complaint,
) -> Result<T> {
    let mut rest = &input[*offset..];
    let value = T::take(&mut rest).map_err(|error| match error {
        DecodeError::UnexpectedEnd { .. } => ErrorKind::Truncated.at(input.len()),
        error => kind(one_line(&error.to_string())).at(*offset),
    })?;
    *offset = input.len() - rest.len();
    Ok(value)
}

/// Gives `write` the head of a CBOR item.
#[inline]
pub(crate) fn with_cbor_head<T>(header: Header, write: impl FnOnce(&[u8]) -> T) -> T {
    let mut head = [0; 9];
    let mut room = &mut head[..];
    Encoder::from(&mut room).push(header).expect("no head is longer");
    let unused = room.len();
    write(&head[..head.len() - unused])
}

/// Reads one CBOR item at `offset`, and moves past it.
pub(crate) fn read_cbor<T: DeserializeOwned>(input: &[u8], offset: &mut usize, kind: Complaint) -> Result<T> {
    use ciborium::de::Error::{Io, RecursionLimitExceeded, Semantic, Syntax};
    let mut rest = &input[*offset..];
    let value = ciborium::de::from_reader(&mut rest).map_err(|error| match error {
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
