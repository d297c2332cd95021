//! The control's serializer.

use serde::ser::{self, Serialize, Serializer};

use super::{Dialect, Error, Held};

fn tagged(variant: &str, body: Held) -> Held {
    Held::Map(vec![(Held::Text(variant.to_owned()), body)])
}

/// Any sequence, map or struct that is being written. Keys and values take turns.
pub(super) struct Open {
    dialect: Dialect,
    variant: Option<&'static str>,
    children: Vec<Held>,
}

impl Dialect {
    fn open(self, variant: Option<&'static str>) -> Result<Open, Error> {
        Ok(Open { dialect: self, variant, children: Vec::new() })
    }
}

impl Open {
    fn push(&mut self, child: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.children.push(child.serialize(self.dialect)?);
        Ok(())
    }

    fn close(self, body: fn(Vec<Held>) -> Held) -> Result<Held, Error> {
        let body = body(self.children);
        Ok(match self.variant {
            Some(variant) => tagged(variant, body),
            None => body,
        })
    }
}

fn paired(children: Vec<Held>) -> Held {
    let mut children = children.into_iter();
    Held::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
}

macro_rules! scalars {
    ($($method:ident($scalar:ty) $variant:ident $($wide:ident)?,)*) => {$(
        fn $method(self, value: $scalar) -> Result<Held, Error> {
            $(if !self.shows_widths {
                return Ok(Held::$wide(value.into()));
            })?
            Ok(Held::$variant(value.into()))
        }
    )*};
}

macro_rules! openers {
    ($($method:ident($($argument:ty),*) $of_variant:ident,)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<Open, Error> {
            self.open(None)
        }

        fn $of_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Open, Error> {
            self.open(Some(variant))
        }
    )*};
}

impl Serializer for Dialect {
    type Ok = Held;
    type Error = Error;
    type SerializeSeq = Open;
    type SerializeTuple = Open;
    type SerializeTupleStruct = Open;
    type SerializeTupleVariant = Open;
    type SerializeMap = Open;
    type SerializeStruct = Open;
    type SerializeStructVariant = Open;

    scalars! {
        serialize_bool(bool) Bool, serialize_char(char) Char, serialize_str(&str) Text,
        serialize_i8(i8) I8 I64, serialize_i16(i16) I16 I64, serialize_i32(i32) I32 I64, serialize_i64(i64) I64,
        serialize_u8(u8) U8 U64, serialize_u16(u16) U16 U64, serialize_u32(u32) U32 U64, serialize_u64(u64) U64,
        serialize_i128(i128) I128, serialize_u128(u128) U128, serialize_f32(f32) F32, serialize_f64(f64) F64,
    }

    openers! {
        serialize_tuple_struct(&'static str, usize) serialize_tuple_variant,
        serialize_struct(&'static str, usize) serialize_struct_variant,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Held, Error> {
        Ok(Held::Bytes(bytes.to_vec()))
    }

    fn serialize_none(self) -> Result<Held, Error> {
        Ok(Held::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Held, Error> {
        Ok(Held::Some(Box::new(value.serialize(self)?)))
    }

    fn serialize_unit(self) -> Result<Held, Error> {
        Ok(Held::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Held, Error> {
        Ok(Held::Unit)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<Held, Error> {
        Ok(if self.unit_variants_are_text {
            Held::Text(variant.to_owned())
        } else {
            tagged(variant, Held::Unit)
        })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Held, Error> {
        let inner = value.serialize(self)?;
        Ok(if self.shows_newtypes { Held::Newtype(Box::new(inner)) } else { inner })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Held, Error> {
        Ok(tagged(variant, value.serialize(self)?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Open, Error> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Open, Error> {
        self.open(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Open, Error> {
        self.open(None)
    }

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }
}

macro_rules! compounds {
    ($($name:ident $body:path { $($method:ident($($key:ident)?))* })*) => {$(
        impl ser::$name for Open {
            type Ok = Held;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                $(self.push($key)?;)?
                self.push(value)
            })*

            fn end(self) -> Result<Held, Error> {
                self.close($body)
            }
        }
    )*};
}

compounds! {
    SerializeSeq Held::Seq { serialize_element() }
    SerializeTuple Held::Seq { serialize_element() }
    SerializeTupleStruct Held::Seq { serialize_field() }
    SerializeTupleVariant Held::Seq { serialize_field() }
    SerializeMap paired { serialize_key() serialize_value() }
    SerializeStruct paired { serialize_field(key) }
    SerializeStructVariant paired { serialize_field(key) }
}
