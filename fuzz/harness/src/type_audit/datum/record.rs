//! The lossless serialization by which values are compared.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::fmt;

use serde::ser::{self, Serialize, Serializer};

use super::{Datum, Name, Width, short_name};
use crate::supervisor;

/// Why a value's `Serialize` did not finish.
#[derive(Debug)]
pub(in crate::type_audit) enum Unrecorded {
    Refused(String),
    /// An earlier process died here.
    Died,
}

impl ser::Error for Unrecorded {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Refused(message.to_string())
    }
}

impl fmt::Display for Unrecorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(message) => f.write_str(message),
            Self::Died => f.write_str("the process died"),
        }
    }
}

impl std::error::Error for Unrecorded {}

/// Makes a [`Datum`] of one value.
#[derive(Default)]
pub(in crate::type_audit) struct Recorder {
    /// Whether to ask for the form that binary formats get.
    is_compact: bool,
    /// Set to tell the supervisor of each field, so that a death names one.
    announces: Option<u64>,
    steps: Cell<u64>,
    /// The fields that are being written. An error or a panic leaves them here.
    open: RefCell<Vec<(Name, Name)>>,
}

type Recorded<T = Datum> = Result<T, Unrecorded>;

impl Recorder {
    pub fn compact() -> Self {
        Self { is_compact: true, ..Self::default() }
    }

    /// `key` tells this value from all others.
    pub fn announcing(key: u64) -> Self {
        Self { announces: Some(key), ..Self::default() }
    }

    pub fn record<T: Serialize + ?Sized>(&self, value: &T) -> Recorded {
        value.serialize(Pen { recorder: self, type_name: type_name::<T>() })
    }

    /// The field in which recording failed.
    pub fn place(&self) -> Option<String> {
        self.open.borrow().last().map(|(owner, field)| format!("{owner}.{field}"))
    }

    fn announce(&self) -> Recorded<()> {
        let Some(key) = self.announces else { return Ok(()) };
        self.steps.update(|steps| steps + 1);
        supervisor::announce((key, self.steps.get())).or(Err(Unrecorded::Died))
    }
}

#[derive(Clone, Copy)]
struct Pen<'r> {
    recorder: &'r Recorder,
    /// Of the value that is being written.
    type_name: &'static str,
}

/// Sets and heaps go by their names, since serde calls them sequences. One with a fixed hasher looks ordered otherwise.
fn is_unordered(type_name: &str) -> bool {
    let name = short_name(type_name);
    name.contains("HashSet") || ["BinaryHeap", "DashSet"].contains(&name)
}

/// The hash table's own iterator, as a `serialize_with` may pass it.
fn is_table_iterator(type_name: &str) -> bool {
    let path = type_name.split('<').find(|path| !path.starts_with("core::iter::")).unwrap_or_default();
    path.contains("std::collections::hash::") || path.contains("hashbrown::")
}

struct Open<'r> {
    pen: Pen<'r>,
    name: Name,
    /// The enum, the variant and its index, if these are the fields of one.
    variant: Option<(&'static str, &'static str, u32)>,
    items: Vec<Datum>,
    entries: Vec<(Datum, Datum)>,
}

impl<'r> Pen<'r> {
    fn open(
        self,
        name: impl Into<Name>,
        variant: Option<(&'static str, &'static str, u32)>,
    ) -> Recorded<Open<'r>> {
        Ok(Open { pen: self, name: name.into(), variant, items: Vec::new(), entries: Vec::new() })
    }
}

impl Open<'_> {
    fn item<T: Serialize + ?Sized>(&mut self, item: &T) -> Recorded<()> {
        self.items.push(self.pen.recorder.record(item)?);
        Ok(())
    }

    fn entry<T: Serialize + ?Sized>(&mut self, key: Datum, value: &T) -> Recorded<()> {
        self.enter(&key)?;
        let value = self.pen.recorder.record(value)?;
        self.leave(key, value)
    }

    fn enter(&mut self, key: &Datum) -> Recorded<()> {
        let Datum::Name(field) = key else { return Ok(()) };
        // A struct that has a flattened field is written as a map, and does not give its name.
        if self.name.is_empty() {
            self.name = short_name(self.pen.type_name).into();
        }
        self.pen.recorder.open.borrow_mut().push((self.name.clone(), field.clone()));
        self.pen.recorder.announce()
    }

    fn leave(&mut self, key: Datum, value: Datum) -> Recorded<()> {
        if matches!(key, Datum::Name(_)) {
            self.pen.recorder.open.borrow_mut().pop();
            self.pen.recorder.announce()?;
        }
        self.entries.push((key, value));
        Ok(())
    }

    fn close(mut self, kind: Kind) -> Recorded {
        let body = match kind {
            Kind::Seq if is_unordered(self.pen.type_name) || is_table_iterator(self.pen.type_name) => {
                self.items.sort();
                Datum::Set(self.items)
            }
            Kind::Seq => Datum::List(self.items),
            Kind::Tuple => Datum::Tuple(self.items),
            Kind::Map => {
                let is_field = |key: &Datum| matches!(key, Datum::Name(_));
                self.entries.sort_by(|(one, _), (other, _)| match (is_field(one), is_field(other)) {
                    (false, false) => one.cmp(other),
                    (one, other) => other.cmp(&one),
                });
                Datum::Map(self.name, self.entries)
            }
        };
        Ok(match self.variant {
            Some((of, name, index)) => Datum::variant(&of.into(), &name.into(), index, Some(body)),
            None => body,
        })
    }
}

enum Kind {
    Seq,
    Tuple,
    Map,
}

macro_rules! integers {
    ($($method:ident($integer:ident) $width:ident,)*) => {$(
        fn $method(self, value: $integer) -> Recorded {
            Ok(Datum::Int(Width::$width($integer::BITS).wrapping(value as u128)))
        }
    )*};
}

impl<'r> Serializer for Pen<'r> {
    type Ok = Datum;
    type Error = Unrecorded;
    type SerializeSeq = Open<'r>;
    type SerializeTuple = Open<'r>;
    type SerializeTupleStruct = Open<'r>;
    type SerializeTupleVariant = Open<'r>;
    type SerializeMap = Open<'r>;
    type SerializeStruct = Open<'r>;
    type SerializeStructVariant = Open<'r>;

    integers! {
        serialize_i8(i8) signed, serialize_i16(i16) signed, serialize_i32(i32) signed, serialize_i64(i64) signed,
        serialize_u8(u8) unsigned, serialize_u16(u16) unsigned, serialize_u32(u32) unsigned,
        serialize_u64(u64) unsigned, serialize_i128(i128) signed, serialize_u128(u128) unsigned,
    }

    fn serialize_bool(self, value: bool) -> Recorded {
        Ok(Datum::Bool(value))
    }

    fn serialize_f32(self, value: f32) -> Recorded {
        Ok(Datum::f32(value))
    }

    fn serialize_f64(self, value: f64) -> Recorded {
        Ok(Datum::f64(value))
    }

    fn serialize_char(self, value: char) -> Recorded {
        Ok(Datum::Char(value))
    }

    /// A derive passes names and tags as `str`, which no field of a type that owns its data can be.
    fn serialize_str(self, text: &str) -> Recorded {
        Ok(if self.type_name == "str" { Datum::Name(text.to_owned().into()) } else { Datum::text(text) })
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Recorded {
        Ok(Datum::Bytes(bytes.to_vec()))
    }

    fn serialize_none(self) -> Recorded {
        Ok(Datum::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Recorded {
        Ok(self.recorder.record(value)?.some())
    }

    fn serialize_unit(self) -> Recorded {
        Ok(Datum::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Recorded {
        Ok(Datum::Unit)
    }

    fn serialize_unit_variant(self, of: &'static str, index: u32, name: &'static str) -> Recorded {
        Ok(Datum::variant(&of.into(), &name.into(), index, None))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Recorded {
        self.recorder.record(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Recorded {
        Ok(Datum::variant(&of.into(), &name.into(), index, Some(self.recorder.record(value)?)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Recorded<Open<'r>> {
        self.open("", None)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Recorded {
        let is_named = is_unordered(type_name::<I>()) || is_table_iterator(type_name::<I>());
        let mut open =
            if is_named { Self { type_name: type_name::<I>(), ..self } } else { self }.open("", None)?;
        items.into_iter().try_for_each(|item| open.item(&item))?;
        open.close(Kind::Seq)
    }

    fn serialize_tuple(self, _: usize) -> Recorded<Open<'r>> {
        self.open("", None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Recorded<Open<'r>> {
        self.open("", None)
    }

    fn serialize_tuple_variant(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Recorded<Open<'r>> {
        self.open("", Some((of, name, index)))
    }

    fn serialize_map(self, _: Option<usize>) -> Recorded<Open<'r>> {
        self.open("", None)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Recorded<Open<'r>> {
        self.open(name, None)
    }

    fn serialize_struct_variant(
        self,
        of: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Recorded<Open<'r>> {
        self.open(format!("{of}::{name}"), Some((of, name, index)))
    }

    fn is_human_readable(&self) -> bool {
        !self.recorder.is_compact
    }
}

macro_rules! sequences {
    ($($name:ident $method:ident $kind:ident,)*) => {$(
        impl ser::$name for Open<'_> {
            type Ok = Datum;
            type Error = Unrecorded;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Recorded<()> {
                self.item(item)
            }

            fn end(self) -> Recorded {
                self.close(Kind::$kind)
            }
        }
    )*};
}

sequences! {
    SerializeSeq serialize_element Seq,
    SerializeTuple serialize_element Tuple,
    SerializeTupleStruct serialize_field Tuple,
    SerializeTupleVariant serialize_field Tuple,
}

macro_rules! structs {
    ($($name:ident)*) => {$(
        impl ser::$name for Open<'_> {
            type Ok = Datum;
            type Error = Unrecorded;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: &'static str, value: &T) -> Recorded<()> {
                self.entry(Datum::Name(field.into()), value)
            }

            fn skip_field(&mut self, field: &'static str) -> Recorded<()> {
                self.entries.push((Datum::Name(field.into()), Datum::Skipped(None)));
                Ok(())
            }

            fn end(self) -> Recorded {
                self.close(Kind::Map)
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Open<'_> {
    type Ok = Datum;
    type Error = Unrecorded;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Recorded<()> {
        self.item(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Recorded<()> {
        let key = self
            .items
            .pop()
            .ok_or_else(|| <Unrecorded as ser::Error>::custom("a value came before its key"))?;
        self.entry(key, value)
    }

    fn end(self) -> Recorded {
        self.close(Kind::Map)
    }
}
