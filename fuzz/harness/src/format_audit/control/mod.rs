//! A format that loses nothing, kept in memory. What fails here is the fault of the type or of serde.
//!
//! It shares no code with truecopy's own serde bridge, which it is used to judge.

mod read;
mod write;

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::Harm;
use super::failure::Failure;
use super::model::{Form, MOST_VALUES, Root, Sample, Value, expecting};

/// The choices that serde leaves to a format. They show only where a value is buffered, as in an untagged enum.
#[derive(Clone, Copy)]
struct Dialect {
    is_human_readable: bool,
    shows_widths: bool,
    shows_newtypes: bool,
    unit_variants_are_text: bool,
}

const VERBOSE: Dialect = Dialect {
    is_human_readable: true,
    shows_widths: true,
    shows_newtypes: true,
    unit_variants_are_text: true,
};
const COMPACT: Dialect = Dialect {
    is_human_readable: false,
    shows_widths: false,
    shows_newtypes: false,
    unit_variants_are_text: false,
};
const MIXED: Dialect = Dialect { shows_newtypes: false, ..VERBOSE };
const DIALECTS: [Dialect; 3] = [VERBOSE, COMPACT, MIXED];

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

fn round_trip(sample: &Sample, dialect: Dialect) -> Result<Value, Harm> {
    let held = sample.typed().serialize(dialect).map_err(|_| Harm::Refused)?;
    IS_HUMAN_READABLE.set(dialect.is_human_readable);
    expecting(&sample.ty.with_forms(Form::owned), MOST_VALUES, || Root::deserialize(held))
        .map(|root| root.0)
        .map_err(|_| Harm::Unreadable)
}

/// Whether every lossless format gives `sample` back, whichever way it makes the choices that are its own.
pub(super) fn is_fair(sample: &Sample) -> bool {
    DIALECTS.iter().all(|&dialect| round_trip(sample, dialect).is_ok_and(|back| back == sample.value))
}

/// Whether some lossless format fails on `sample` at the same stage, or gives the same wrong value.
pub(super) fn fails_alike(sample: &Sample, failure: &Failure) -> bool {
    DIALECTS.iter().any(|&dialect| match round_trip(sample, dialect) {
        Ok(back) => Some(&back) == failure.came_back.as_ref(),
        Err(harm) => harm == failure.harm(),
    })
}
