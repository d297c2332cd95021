//! The native format, specified in `docs/formats.md`.

pub(crate) mod cursor;
pub(crate) mod frame;
mod labels;
mod read;
mod spell;
mod values;
mod write;

pub(crate) use cursor::{Cursor, put_varint, varint_len};
pub(crate) use frame::{Sections, Sizes, split, write_header};
pub(crate) use labels::{read_spelled as read_spelled_label, write_spelled as write_spelled_label};
pub(crate) use read::Reading;
pub(crate) use values::load;
pub(crate) use write::Writing;
