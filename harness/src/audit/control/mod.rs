//! A format that loses nothing, kept in memory. What fails here is the fault of the type or of serde.
//!
//! It shares no code with truecopy's own serde bridge, which it is used to judge.

mod read;
mod write;

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::model::{Root, Sample, Value, expecting};

/// The choices that serde leaves to a format. They show only where a value is buffered, as in an untagged enum.
#[derive(Clone, Copy)]
struct Dialect {
    is_human_readable: bool,
    shows_widths: bool,
    shows_newtypes: bool,
    unit_variants_are_text: bool,
    has_bytes: bool,
}

const VERBOSE: Dialect = Dialect {
    is_human_readable: true,
    shows_widths: true,
    shows_newtypes: true,
    unit_variants_are_text: true,
    has_bytes: true,
};
const COMPACT: Dialect = Dialect {
    is_human_readable: false,
    shows_widths: false,
    shows_newtypes: false,
    unit_variants_are_text: false,
    has_bytes: true,
};
const MIXED: Dialect = Dialect { shows_newtypes: false, ..VERBOSE };

thread_local! {
    /// Here and not in each node, since serde's own deserializers of sequences and maps make the inner ones.
    static IS_HUMAN_READABLE: Cell<bool> = const { Cell::new(true) };
}

/// All that a deserializer can tell a visitor.
enum Held {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    I128(i128),
    U128(u128),
    F32(f32),
    F64(f64),
    Char(char),
    Text(String),
    Bytes(Vec<u8>),
    Unit,
    None,
    Some(Box<Held>),
    Newtype(Box<Held>),
    Seq(Vec<Held>),
    Map(Vec<(Held, Held)>),
}

type Error = serde::de::value::Error;

fn round_trip(sample: &Sample, dialect: Dialect) -> Result<Value, Error> {
    let held = sample.typed().serialize(dialect)?;
    IS_HUMAN_READABLE.set(dialect.is_human_readable);
    expecting(&sample.ty, || Root::deserialize(held)).map(|root| root.0)
}

fn keeps(sample: &Sample, dialects: &[Dialect]) -> bool {
    dialects.iter().all(|&dialect| round_trip(sample, dialect).is_ok_and(|back| back == sample.value))
}

/// Whether every lossless format gives `sample` back, whichever way it makes the choices that are its own.
pub(super) fn is_fair(sample: &Sample) -> bool {
    keeps(sample, &[VERBOSE, COMPACT, MIXED])
}

/// Whether a lossless format gives `came_back` for `sample` only because it has bytes, which serde then reads
/// as text. A format that writes bytes as a list of numbers escapes that.
pub(super) fn is_cost_of_having_bytes(sample: &Sample, came_back: &Value) -> bool {
    keeps(sample, &[Dialect { has_bytes: false, ..VERBOSE }])
        && round_trip(sample, VERBOSE).is_ok_and(|back| back == *came_back)
}
