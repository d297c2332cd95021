//! The `bincode`, `cbor` and `json` payload formats: a graph as one flat list of rows.
//!
//! There is a row for each value, in the canonical order of the native format, so nothing nests and
//! the libraries never recurse. `docs/formats.md` lists the rows.

mod cbor;
mod read;
mod row;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// The library that spells the rows.
#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Bincode,
    Cbor,
    Json,
}
