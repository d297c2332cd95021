//! Makes a value of the user's type from a [`Datum`], and tells what the type asked for on the way.

use std::any::{TypeId, type_name};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::{mem, ptr, slice};

use serde::de::{self, DeserializeSeed, Error as _, Unexpected, Visitor};

use super::{Complaint, Datum, Path, Width, complaint};
use crate::supervisor::key_of;

/// Which function of a `Deserializer` a type called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::type_audit) enum Ask {
    Any,
    Unit,
    Bool,
    Int(Width),
    F32,
    F64,
    Char,
    Text,
    Bytes,
    Identifier,
    Option,
    Seq,
    Tuple(usize),
    Map,
    Struct(&'static str, &'static [&'static str]),
    /// A map with one entry of this name, by which a format's own type, such as serde_json's `RawValue`, is known to it.
    Token(&'static str),
    Enum(&'static str, &'static [&'static str]),
}

/// What became of one part of the input.
#[derive(Debug, Clone, Default)]
pub(in crate::type_audit) struct Seen {
    /// `None` if it was never read.
    pub is_taken: Option<bool>,
    pub ask: Option<Ask>,
    /// Who read it, if that has no state, and so reads alike wherever it is.
    pub reader: Option<TypeId>,
    /// The type that it was read as, if serde tells.
    pub type_name: &'static str,
    /// Which of the complaints were made while it was read.
    pub complaints: Range<usize>,
    /// The same for all the names of one variant of a derived enum.
    pub variant: Option<u64>,
}

/// Follows the reading of one input.
#[derive(Default)]
pub(in crate::type_audit) struct Watch<'d> {
    /// Whether `Some` is shown only to a type that asks for an option, as in most formats that describe themselves.
    hides_some: bool,
    watched: Option<&'d Datum>,
    seen: RefCell<Seen>,
    /// An error or a panic leaves this where it arose.
    reading: Cell<Option<&'d Datum>>,
}

impl<'d> Watch<'d> {
    pub fn on(part: Option<&'d Datum>) -> Self {
        Self { watched: part, ..Self::default() }
    }

    pub fn hiding_some(hides_some: bool) -> Self {
        Self { hides_some, ..Self::default() }
    }

    pub fn seen(&self) -> Seen {
        self.seen.take()
    }

    /// The part of `input` that was being read when reading failed.
    pub fn place_in(&self, input: &Datum) -> Path {
        self.reading.get().and_then(|part| input.find(&|it| ptr::eq(it, part))).unwrap_or_default()
    }

    fn note(&self, datum: &Datum, note: &dyn Fn(&mut Seen)) {
        if self.watched.is_some_and(|watched| ptr::eq(watched, datum)) {
            note(&mut self.seen.borrow_mut());
        }
    }

    fn enter(&self, datum: &'d Datum) -> Option<&'d Datum> {
        self.note(datum, &|seen| seen.complaints.start = complaint::count());
        self.reading.replace(Some(datum))
    }

    fn leave(&self, datum: &Datum, outer: Option<&'d Datum>, is_taken: bool) {
        self.note(datum, &|seen| (seen.is_taken, seen.complaints.end) = (Some(is_taken), complaint::count()));
        if is_taken {
            self.reading.set(outer);
        }
    }
}

/// Gives a type what the datum holds, whatever it asks for, and borrows text as a format may.
#[derive(Clone, Copy)]
pub(in crate::type_audit) struct Player<'d, 'w> {
    pub datum: &'d Datum,
    pub watch: &'w Watch<'d>,
}

type Read<T> = Result<T, Complaint>;

impl<'d> Player<'d, '_> {
    fn hand<T>(self, datum: &'d Datum, read: impl FnOnce(Self) -> Read<T>) -> Read<T> {
        let outer = self.watch.enter(datum);
        let outcome = read(Self { datum, ..self });
        self.watch.leave(datum, outer, outcome.is_ok());
        outcome
    }

    pub fn feed<S: DeserializeSeed<'d>>(self, datum: &'d Datum, seed: S) -> Read<S::Value> {
        // A seed that has state may read another type each time.
        let reader = (size_of::<S>() == 0).then(typeid::of::<S>);
        self.introduce(datum, reader, type_name::<S::Value>());
        self.hand(datum, |player| seed.deserialize(player))
    }

    fn introduce(self, datum: &Datum, reader: Option<TypeId>, type_name: &'static str) {
        self.watch.note(datum, &|seen| (seen.reader, seen.type_name) = (reader, type_name));
    }

    fn asked(self, ask: Ask) -> Self {
        self.watch.note(self.datum, &|seen| seen.ask = seen.ask.or(Some(ask)));
        self
    }

    fn give<V: Visitor<'d>>(self, visitor: V) -> Read<V::Value> {
        match self.datum {
            Datum::Unit | Datum::Skipped(None) => visitor.visit_unit(),
            Datum::Bool(value) => visitor.visit_bool(*value),
            Datum::Int(number) => match (number.width.is_signed, number.width.bits, number.bits()) {
                (true, 8, bits) => visitor.visit_i8(bits as i8),
                (true, 16, bits) => visitor.visit_i16(bits as i16),
                (true, 32, bits) => visitor.visit_i32(bits as i32),
                (true, 64, bits) => visitor.visit_i64(bits as i64),
                (true, _, bits) => visitor.visit_i128(bits as i128),
                (false, 8, bits) => visitor.visit_u8(bits as u8),
                (false, 16, bits) => visitor.visit_u16(bits as u16),
                (false, 32, bits) => visitor.visit_u32(bits as u32),
                (false, 64, bits) => visitor.visit_u64(bits as u64),
                (false, _, bits) => visitor.visit_u128(bits),
            },
            Datum::F32(bits) => visitor.visit_f32(f32::from_bits(*bits)),
            Datum::F64(bits) => visitor.visit_f64(f64::from_bits(*bits)),
            Datum::Char(character) => visitor.visit_char(*character),
            Datum::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Datum::None => visitor.visit_none(),
            Datum::Some(inner) if self.watch.hides_some => self.hand(inner, |player| player.give(visitor)),
            Datum::Some(inner) => self.hand(inner, |player| visitor.visit_some(player)),
            Datum::Skipped(Some(inner)) => Self { datum: inner, ..self }.give(visitor),
            Datum::List(items) | Datum::Tuple(items) | Datum::Set(items) => {
                let mut access = Items { player: self, left: items.iter() };
                let value = visitor.visit_seq(&mut access)?;
                access.end(items.len()).map(|()| value)
            }
            Datum::Map(_, entries) => visitor.visit_map(Entries::of(self, entries, None)),
            Datum::Variant(variant) if variant.payload.is_some() => {
                let only = variant.payload.as_ref().map(|payload| (&*variant.name, payload));
                visitor.visit_map(Entries::of(self, &[], only))
            }
            text => visitor.visit_borrowed_str(text.as_text().unwrap_or_default()),
        }
    }

    fn refusal(self, expected: &dyn de::Expected) -> Complaint {
        let found = if let Datum::Bytes(bytes) = self.datum {
            Unexpected::Bytes(bytes)
        } else {
            Unexpected::Other("another kind")
        };
        Complaint::invalid_type(found, expected)
    }
}

macro_rules! asks {
    ($($method:ident($($argument:ident: $kind:ty),*) $ask:expr,)*) => {$(
        fn $method<V: Visitor<'d>>(self, $($argument: $kind,)* visitor: V) -> Read<V::Value> {
            self.asked($ask).give(visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'d> de::Deserializer<'d> for Player<'d, '_> {
    type Error = Complaint;

    asks! {
        deserialize_any() Ask::Any, deserialize_ignored_any() Ask::Any, deserialize_identifier() Ask::Identifier,
        deserialize_i8() Ask::Int(Width::signed(8)), deserialize_u8() Ask::Int(Width::unsigned(8)),
        deserialize_i16() Ask::Int(Width::signed(16)), deserialize_u16() Ask::Int(Width::unsigned(16)),
        deserialize_i32() Ask::Int(Width::signed(32)), deserialize_u32() Ask::Int(Width::unsigned(32)),
        deserialize_i64() Ask::Int(Width::signed(64)), deserialize_u64() Ask::Int(Width::unsigned(64)),
        deserialize_i128() Ask::Int(Width::signed(128)), deserialize_u128() Ask::Int(Width::unsigned(128)),
        deserialize_f32() Ask::F32, deserialize_f64() Ask::F64, deserialize_bool() Ask::Bool,
        deserialize_char() Ask::Char, deserialize_str() Ask::Text, deserialize_string() Ask::Text,
        deserialize_bytes() Ask::Bytes, deserialize_byte_buf() Ask::Bytes,
        deserialize_unit() Ask::Unit, deserialize_unit_struct(_name: &'static str) Ask::Unit,
        deserialize_seq() Ask::Seq, deserialize_map() Ask::Map,
        deserialize_tuple(len: usize) Ask::Tuple(len),
        deserialize_tuple_struct(_name: &'static str, len: usize) Ask::Tuple(len),
        deserialize_struct(name: &'static str, fields: Names) Ask::Struct(name, fields),
    }

    fn deserialize_option<V: Visitor<'d>>(self, visitor: V) -> Read<V::Value> {
        match self.asked(Ask::Option).datum {
            Datum::None | Datum::Unit => visitor.visit_none(),
            Datum::Some(inner) => self.hand(inner, |player| visitor.visit_some(player)),
            Datum::Skipped(Some(inner)) => Self { datum: inner, ..self }.deserialize_option(visitor),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'d>>(self, name: &'static str, visitor: V) -> Read<V::Value> {
        if name.starts_with('$') {
            return self.asked(Ask::Token(name)).give(visitor);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'d>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Read<V::Value> {
        let (name, payload) = match self.asked(Ask::Enum(name, variants)).datum {
            Datum::Skipped(Some(inner)) => {
                return Self { datum: inner, ..self }.deserialize_enum(name, variants, visitor);
            }
            Datum::Some(inner) if self.watch.hides_some => {
                return self.hand(inner, |player| player.deserialize_enum(name, variants, visitor));
            }
            Datum::Variant(variant) => (Some(&*variant.name), variant.payload.as_ref()),
            Datum::Map(_, entries) if entries.len() == 1 => (entries[0].0.as_text(), Some(&entries[0].1)),
            text => (text.as_text(), None),
        };
        match name {
            Some(name) => visitor.visit_enum(Choice { player: self, name, payload }),
            None => Err(self.refusal(&visitor)),
        }
    }
}

struct Items<'d, 'w> {
    player: Player<'d, 'w>,
    left: slice::Iter<'d, Datum>,
}

impl Items<'_, '_> {
    fn end(self, len: usize) -> Read<()> {
        if self.left.len() == 0 { Ok(()) } else { Err(Complaint::invalid_length(len, &"fewer items")) }
    }
}

impl<'d> de::SeqAccess<'d> for Items<'d, '_> {
    type Error = Complaint;

    fn next_element_seed<S: DeserializeSeed<'d>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.left.next().map(|item| self.player.feed(item, seed)).transpose()
    }
}

struct Entries<'d, 'w> {
    player: Player<'d, 'w>,
    left: slice::Iter<'d, (Datum, Datum)>,
    /// A variant, which reads as a map with one entry.
    only: Option<(&'d str, &'d Datum)>,
    value: Option<&'d Datum>,
}

impl<'d, 'w> Entries<'d, 'w> {
    fn of(player: Player<'d, 'w>, all: &'d [(Datum, Datum)], only: Option<(&'d str, &'d Datum)>) -> Self {
        Self { player, left: all.iter(), only, value: None }
    }
}

impl<'d> de::MapAccess<'d> for Entries<'d, '_> {
    type Error = Complaint;

    fn next_key_seed<S: DeserializeSeed<'d>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if let Some((name, payload)) = self.only.take() {
            self.value = Some(payload);
            return seed.deserialize(de::value::BorrowedStrDeserializer::new(name)).map(Some);
        }
        let Some((key, value)) = self.left.find(|(_, value)| !matches!(value, Datum::Skipped(None))) else {
            return Ok(None);
        };
        self.value = Some(value);
        self.player.feed(key, seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'d>>(&mut self, seed: S) -> Read<S::Value> {
        let value =
            self.value.take().ok_or_else(|| Complaint::custom("a value was asked for before its key"))?;
        self.player.feed(value, seed)
    }
}

struct Choice<'d, 'w> {
    player: Player<'d, 'w>,
    name: &'d str,
    payload: Option<&'d Datum>,
}

impl<'d> Choice<'d, '_> {
    fn payload(&self) -> Read<&'d Datum> {
        self.payload
            .ok_or_else(|| Complaint::invalid_type(Unexpected::UnitVariant, &"a variant that holds a value"))
    }
}

impl<'d> de::EnumAccess<'d> for Choice<'d, '_> {
    type Error = Complaint;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'d>>(self, seed: S) -> Read<(S::Value, Self)> {
        let variant = seed.deserialize(de::value::BorrowedStrDeserializer::new(self.name))?;
        if type_name::<S::Value>().ends_with("::__Field") {
            let which = mem::discriminant(&variant);
            self.player.watch.note(self.player.datum, &|seen| seen.variant = Some(key_of(which)));
        }
        Ok((variant, self))
    }
}

impl<'d> de::VariantAccess<'d> for Choice<'d, '_> {
    type Error = Complaint;

    fn unit_variant(self) -> Read<()> {
        match self.payload {
            None | Some(Datum::Unit) => Ok(()),
            Some(datum) => Err(Player { datum, ..self.player }.refusal(&"a unit variant")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'d>>(self, seed: S) -> Read<S::Value> {
        self.player.feed(self.payload()?, seed)
    }

    fn tuple_variant<V: Visitor<'d>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.player.hand(self.payload()?, |player| player.asked(Ask::Tuple(len)).give(visitor))
    }

    fn struct_variant<V: Visitor<'d>>(self, fields: Names, visitor: V) -> Read<V::Value> {
        self.player.hand(self.payload()?, |player| player.asked(Ask::Struct("", fields)).give(visitor))
    }
}
