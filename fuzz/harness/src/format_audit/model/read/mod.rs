//! A type makes the calls on a deserializer that its Rust type would make.
//!
//! `Deserialize` has no argument to say what is wanted, so a thread-local does. Scalars, std's collections and
//! the carriers go to their real implementations. Types whose names are generated go to [`derived`].

mod derived;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::net::Ipv4Addr;

use serde::de::{DeserializeSeed, Error, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use serde_bytes::ByteBuf;

use super::carriers::{Adjacent, Flattened, Internal, Untagged};
use super::names::NAMED;
use super::{Form, Seat, Type, Value};
use derived::Derived;

thread_local! {
    /// The innermost type whose slots are being read.
    static HOLDER: RefCell<Option<Type>> = const { RefCell::new(None) };
    /// A few bytes can announce 2^40 units.
    static VALUES_LEFT: Cell<usize> = const { Cell::new(0) };
}

/// Puts the outer holder back however reading ends, since an untagged enum goes on after an error.
struct Holding(Option<Type>);

impl Holding {
    fn new(holder: &Type) -> Self {
        Self(HOLDER.replace(Some(holder.clone())))
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        HOLDER.set(self.0.take());
    }
}

/// Runs `decode`, during which a [`Root`] reads as a `ty` of not many more than `most_values`.
pub(crate) fn expecting<R>(ty: &Type, most_values: usize, decode: impl FnOnce() -> R) -> R {
    let _holding = Holding::new(&Type::new(Form::Newtype, vec![ty.clone()]));
    VALUES_LEFT.set(2 * most_values);
    decode()
}

pub(crate) type Root = Slot<0>;

/// A value of the holder's part number `N`. In a carrier, the fields of all variants are numbered together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot<const N: usize>(pub Value);

fn slot_type(slot: usize) -> Option<Type> {
    const FIELDS: [(Seat, usize); 5] =
        [(Seat::Newtype, 0), (Seat::Other, 0), (Seat::Struct, 0), (Seat::Tuple, 0), (Seat::Tuple, 1)];
    HOLDER.with_borrow(|holder| {
        let holder = holder.as_ref()?;
        if !holder.form.is_enum() {
            return holder.parts.get(slot).cloned();
        }
        let (seat, field) = FIELDS[slot];
        Some(holder.parts[holder.seated_at(seat)?].parts[field].clone())
    })
}

const NO_SUCH_VARIANT: &str = "unknown variant";

impl<'de, const N: usize> Deserialize<'de> for Slot<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Slot(read_slot(N, from)?))
    }
}

fn read_slot<'de, D: Deserializer<'de>>(slot: usize, from: D) -> Result<Value, D::Error> {
    match slot_type(slot) {
        Some(ty) => Seed(&ty).deserialize(from),
        None => Err(D::Error::custom(NO_SUCH_VARIANT)),
    }
}

/// The second flattened field, which a type may lack.
struct Rest(Option<Value>);

impl<'de> Deserialize<'de> for Rest {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Rest(if slot_type(2).is_some() { Some(read_slot(2, from)?) } else { None }))
    }
}

#[derive(Clone, Copy)]
struct Seed<'t>(&'t Type);

fn spend_a_value() -> bool {
    VALUES_LEFT.replace(VALUES_LEFT.get().saturating_sub(1)) > 0
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        if !spend_a_value() {
            return Err(D::Error::custom("far more values than were written"));
        }
        let ty = self.0;
        Ok(match ty.form {
            Form::Bool => Value::Uint(bool::deserialize(from)?.into()),
            Form::I8 => Value::Int(i8::deserialize(from)?.into()),
            Form::I16 => Value::Int(i16::deserialize(from)?.into()),
            Form::I32 => Value::Int(i32::deserialize(from)?.into()),
            Form::I64 => Value::Int(i64::deserialize(from)?.into()),
            Form::I128 => Value::Int(i128::deserialize(from)?),
            Form::U8 => Value::Uint(u8::deserialize(from)?.into()),
            Form::U16 => Value::Uint(u16::deserialize(from)?.into()),
            Form::U32 => Value::Uint(u32::deserialize(from)?.into()),
            Form::U64 => Value::Uint(u64::deserialize(from)?.into()),
            Form::U128 => Value::Uint(u128::deserialize(from)?),
            Form::F32 => Value::Float(f32::deserialize(from)?.to_bits().into()),
            Form::F64 => Value::Float(f64::deserialize(from)?.to_bits()),
            Form::Char => Value::Uint(char::deserialize(from)?.into()),
            Form::String | Form::Displayed => Value::Text(String::deserialize(from)?),
            Form::Parsed | Form::Borrowed => {
                from.deserialize_str(Parsed { must_borrow: ty.form == Form::Borrowed })?
            }
            Form::Bytes => Value::Bytes(ByteBuf::deserialize(from)?.into_vec()),
            Form::Slice | Form::BorrowedBytes => {
                from.deserialize_bytes(Slice { must_borrow: ty.form == Form::BorrowedBytes })?
            }
            Form::OwnedName | Form::BorrowedName => only_field(from.deserialize_struct(
                NAMED.wire_title(),
                derived::names(&NAMED),
                Derived::by_hand(ty.form),
            )?),
            Form::FirstItem => only_field(from.deserialize_seq(Derived::by_hand(ty.form))?),
            Form::FirstEntry => only_field(from.deserialize_map(Derived::by_hand(ty.form))?),
            Form::Address => Value::Uint(Ipv4Addr::deserialize(from)?.to_bits().into()),
            Form::Unit | Form::Refusing => <()>::deserialize(from).and(Ok(Value::EMPTY))?,
            Form::Tuple => from.deserialize_tuple(ty.parts.len(), Derived::of(ty))?,
            Form::UnitStruct => from.deserialize_unit_struct(ty.wire_title(), Derived::of(ty))?,
            Form::Newtype => from.deserialize_newtype_struct(ty.wire_title(), Derived::of(ty))?,
            Form::TupleStruct => {
                from.deserialize_tuple_struct(ty.wire_title(), ty.parts.len(), Derived::of(ty))?
            }
            Form::Struct => from.deserialize_struct(ty.wire_title(), derived::names(ty), Derived::of(ty))?,
            Form::Enum => from.deserialize_enum(ty.wire_title(), derived::names(ty), Derived::of(ty))?,
            _ => read_slots(ty, from)?,
        })
    }
}

fn read_slots<'de, D: Deserializer<'de>>(ty: &Type, from: D) -> Result<Value, D::Error> {
    let _holding = Holding::new(ty);
    let variant = match ty.form {
        Form::Option => return Ok(optional(Deserialize::deserialize(from)?)),
        Form::Seq | Form::UnsizedSeq => return Ok(listed(Deserialize::deserialize(from)?)),
        Form::Map | Form::UnsizedMap => return Ok(mapped(Deserialize::deserialize(from)?)),
        Form::Flatten => return Ok(flattened(Deserialize::deserialize(from)?)),
        Form::Untagged => untagged(Deserialize::deserialize(from)?),
        Form::Internal => internal(Deserialize::deserialize(from)?),
        _ => adjacent(Deserialize::deserialize(from)?),
    };
    match seated(ty, variant) {
        Ok(value) => Ok(value),
        Err(message) => Err(D::Error::custom(message)),
    }
}

// The conversions below are functions of their own so that they are compiled once, and not for each `D`.

fn only_field(record: Value) -> Value {
    record.children()[0].1.clone()
}

fn optional(option: Option<Slot<0>>) -> Value {
    Value::items(option.map(|slot| slot.0))
}

fn listed(items: Vec<Slot<0>>) -> Value {
    Value::items(items.into_iter().map(|slot| slot.0))
}

fn mapped(map: BTreeMap<Slot<0>, Slot<1>>) -> Value {
    Value::entries(map.into_iter().map(|(key, value)| (key.0, value.0)))
}

fn flattened(record: Flattened<Slot<0>, Slot<1>, Rest>) -> Value {
    Value::fields([record.id.0, record.inner.0].into_iter().chain(record.rest.0))
}

type Variant = (Seat, Vec<Value>);

fn untagged(variant: Untagged<Slot<0>, Slot<1>, Slot<2>, Slot<3>, Slot<4>>) -> Variant {
    match variant {
        Untagged::Newtype(a) => (Seat::Newtype, vec![a.0]),
        Untagged::Other(a) => (Seat::Other, vec![a.0]),
        Untagged::Struct { a } => (Seat::Struct, vec![a.0]),
        Untagged::Tuple(a, b) => (Seat::Tuple, vec![a.0, b.0]),
        Untagged::Unit => (Seat::Unit, Vec::new()),
    }
}

fn internal(variant: Internal<Slot<0>, Slot<2>>) -> Variant {
    match variant {
        Internal::Newtype(a) => (Seat::Newtype, vec![a.0]),
        Internal::Struct { a } => (Seat::Struct, vec![a.0]),
        Internal::Unit => (Seat::Unit, Vec::new()),
    }
}

fn adjacent(variant: Adjacent<Slot<0>, Slot<2>, Slot<3>, Slot<4>>) -> Variant {
    match variant {
        Adjacent::Newtype(a) => (Seat::Newtype, vec![a.0]),
        Adjacent::Struct { a } => (Seat::Struct, vec![a.0]),
        Adjacent::Tuple(a, b) => (Seat::Tuple, vec![a.0, b.0]),
        Adjacent::Unit => (Seat::Unit, Vec::new()),
    }
}

/// A carrier's unit variant has no slot that could refuse, so it is refused here if `ty` lacks it.
fn seated(ty: &Type, (seat, fields): Variant) -> Result<Value, &'static str> {
    match ty.seated_at(seat) {
        Some(index) => Ok(Value::variant(index, Value::fields(fields))),
        None if ty.form == Form::Untagged => Err("data did not match any variant of untagged enum Untagged"),
        None => Err(NO_SUCH_VARIANT),
    }
}

/// Reads text as a URL or a date does: it looks, and needs no `String`.
struct Parsed {
    must_borrow: bool,
}

impl<'de> Visitor<'de> for Parsed {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.must_borrow { "a borrowed string" } else { "text" })
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        if self.must_borrow {
            Err(E::invalid_type(Unexpected::Str(text), &self))
        } else {
            self.visit_borrowed_str(text)
        }
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }
}

/// Reads bytes as a key or a hash does.
struct Slice {
    must_borrow: bool,
}

impl<'de> Visitor<'de> for Slice {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.must_borrow { "a borrowed byte array" } else { "bytes" })
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Value, E> {
        if self.must_borrow {
            Err(E::invalid_type(Unexpected::Bytes(bytes), &self))
        } else {
            self.visit_borrowed_bytes(bytes)
        }
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        if self.must_borrow {
            return Err(Error::invalid_type(Unexpected::Seq, &self));
        }
        let mut bytes = Vec::new();
        while let Some(byte) = items.next_element()? {
            bytes.push(byte);
        }
        Ok(Value::Bytes(bytes))
    }
}
