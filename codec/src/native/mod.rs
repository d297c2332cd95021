//! The native format, specified in `docs/formats.md`.

pub(crate) mod cursor;
pub(crate) mod frame;
mod labels;
mod read;
mod spell;
mod values;
mod write;

pub(crate) use read::Reading;
pub(crate) use write::Writing;
