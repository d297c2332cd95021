//! Real derived types, for the attributes whose generated code buffers values through serde's private parts.
//!
//! Each is compiled for every serializer and deserializer of every format, so there is one for each attribute.
//! A generated enum uses some of its carrier's variants, in the carrier's order.

use serde::{Deserialize, Serialize};

use super::{Form, Role, Type};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Untagged<A, B, C, D, E> {
    Newtype(A),
    Other(B),
    Struct { a: C },
    Tuple(D, E),
    Unit,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "t")]
pub(super) enum Internal<A, C> {
    Newtype(A),
    Struct { a: C },
    Unit,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
pub(super) enum Adjacent<A, C, D, E> {
    Newtype(A),
    Struct { a: C },
    Tuple(D, E),
    Unit,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Flattened<A, B, C> {
    pub id: A,
    #[serde(flatten)]
    pub inner: B,
    #[serde(flatten)]
    pub rest: C,
}

pub(crate) const FLATTENED_FIELDS: [&str; 3] = ["id", "inner", "rest"];

/// A variant of a carrier. `Debug` gives its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seat {
    Newtype,
    Other,
    Struct,
    Tuple,
    Unit,
}

impl Seat {
    pub(super) fn all_of(carrier: Form) -> &'static [Seat] {
        match carrier {
            Form::Untagged => &[Seat::Newtype, Seat::Other, Seat::Struct, Seat::Tuple, Seat::Unit],
            Form::Internal => &[Seat::Newtype, Seat::Struct, Seat::Unit],
            Form::Adjacent => &[Seat::Newtype, Seat::Struct, Seat::Tuple, Seat::Unit],
            _ => &[],
        }
    }

    /// Its form, and how many fields it has.
    pub(super) fn layout(self) -> (Form, usize) {
        match self {
            Seat::Newtype | Seat::Other => (Form::Newtype, 1),
            Seat::Struct => (Form::Struct, 1),
            Seat::Tuple => (Form::TupleStruct, 2),
            Seat::Unit => (Form::UnitStruct, 0),
        }
    }
}

impl Type {
    /// The carrier's variant for each of this enum's. `None` if no carrier holds them.
    pub fn seats(&self) -> Option<Vec<Seat>> {
        let mut free = Seat::all_of(self.form).iter().copied();
        let seat = |variant: &Type| {
            let is_plain = variant.names == 0 && variant.parts.iter().all(|field| field.role == Role::Plain);
            free.find(|seat| is_plain && seat.layout() == (variant.form, variant.parts.len()))
        };
        self.parts.iter().map(seat).collect::<Option<Vec<_>>>().filter(|seats| !seats.is_empty())
    }

    /// The index of the variant that has `seat`.
    pub(super) fn seated_at(&self, seat: Seat) -> Option<usize> {
        self.seats()?.iter().position(|&taken| taken == seat)
    }
}
