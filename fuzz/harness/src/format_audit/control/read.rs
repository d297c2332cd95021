//! The control's deserializer.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::{Error, Held, IS_HUMAN_READABLE};

impl IntoDeserializer<'_, Error> for Held {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Held {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Held::Bool(value) => visitor.visit_bool(value),
            Held::I8(value) => visitor.visit_i8(value),
            Held::I16(value) => visitor.visit_i16(value),
            Held::I32(value) => visitor.visit_i32(value),
            Held::I64(value) => visitor.visit_i64(value),
            Held::U8(value) => visitor.visit_u8(value),
            Held::U16(value) => visitor.visit_u16(value),
            Held::U32(value) => visitor.visit_u32(value),
            Held::U64(value) => visitor.visit_u64(value),
            Held::I128(value) => visitor.visit_i128(value),
            Held::U128(value) => visitor.visit_u128(value),
            Held::F32(value) => visitor.visit_f32(value),
            Held::F64(value) => visitor.visit_f64(value),
            Held::Char(value) => visitor.visit_char(value),
            Held::Text(text) => visitor.visit_string(text),
            Held::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Held::Unit => visitor.visit_unit(),
            Held::None => visitor.visit_none(),
            Held::Some(inner) => visitor.visit_some(*inner),
            Held::Newtype(inner) => visitor.visit_newtype_struct(*inner),
            Held::Seq(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Held::Map(entries) => visitor.visit_map(MapDeserializer::new(entries.into_iter())),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(if let Held::Newtype(inner) = self { *inner } else { self })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entries = if let Held::Map(entries) = self { entries } else { vec![(self, Held::Unit)] };
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries.into_iter())))
    }

    fn is_human_readable(&self) -> bool {
        IS_HUMAN_READABLE.get()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}
