//! One row of a table. bincode stores a row's position in this enum, so the order is part of the format.

use bincode::error::DecodeError;
use serde::{Deserialize, Serialize};

use crate::binary::Binary;
use crate::syntax::{FromBincode, write_bincode};
use crate::{Kind, Value};

/// What a row that holds a value says.
pub(super) enum Content<T, B> {
    Scalar(Value),
    Text(T),
    Blob(Kind, B),
    /// The kind, and how many later rows are its children.
    Container(Kind, u32),
    /// The position, among values, of the node that this mentions again.
    Reference(u32),
}

/// What a row that holds no value says of the next node.
pub(super) enum Naming<T> {
    /// Begins a new label.
    Type(T),
    Field(T),
    Case(u32, T),
    /// Uses an earlier label again, counting from 0.
    Label(u32),
}

pub(super) enum Meaning<T, B> {
    Content(Content<T, B>),
    Naming(Naming<T>),
}

/// Spells the rows, given in the enum's order, as bincode's `serde` feature would.
macro_rules! in_bincode {
    ($($row:ident $(($($field:ident),*))?)*) => {
        #[derive(Clone, Copy)]
        enum Index { $($row,)* }

        impl Row<&str, Binary<'_>> {
            pub fn write_bincode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Row::$row $(($($field),*))? => write_bincode((Index::$row as u32, $($($field),*)?), out),)*
                }
            }
        }

        impl<'a> FromBincode<'a> for Row<&'a str, &'a [u8]> {
            #[inline(always)]
            fn take(rest: &mut &'a [u8]) -> Result<Self, DecodeError> {
                match [$(Index::$row),*].get(u32::take(rest)? as usize) {
                    $(Some(Index::$row) => {
                        $($(let $field = FromBincode::take(rest)?;)*)?
                        Ok(Row::$row $(($($field),*))?)
                    })*
                    None => Err(DecodeError::Other("no row has this index")),
                }
            }
        }
    };
}

macro_rules! rows {
    (scalars: $($scalar:ident($type:ty))*; blobs: $($blob:ident)*; containers: $($container:ident)*;) => {
        /// `T` is text and `B` is bytes, borrowed or owned as each library needs.
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(super) enum Row<T, B> {
            Type(T),
            Field(T),
            Case(u32, T),
            Label(u32),
            Ref(u32),
            Null,
            Unit,
            // Floats travel as their bits: JSON has no NaN, and ciborium alters some.
            F32(u32),
            F64(u64),
            $($scalar($type),)*
            Text(T),
            $($blob(B),)*
            $($container(u32),)*
        }

        in_bincode! {
            Type(name) Field(name) Case(index, name) Label(rank) Ref(position) Null Unit F32(bits) F64(bits)
            $($scalar(value))* Text(text) $($blob(bytes))* $($container(children))*
        }

        impl<T, B> Row<T, B> {
            pub fn meaning(self) -> Meaning<T, B> {
                Meaning::Content(match self {
                    Row::Type(name) => return Meaning::Naming(Naming::Type(name)),
                    Row::Field(name) => return Meaning::Naming(Naming::Field(name)),
                    Row::Case(index, name) => return Meaning::Naming(Naming::Case(index, name)),
                    Row::Label(rank) => return Meaning::Naming(Naming::Label(rank)),
                    Row::Ref(position) => Content::Reference(position),
                    Row::Null => Content::Scalar(Value::Null),
                    Row::Unit => Content::Scalar(Value::Unit),
                    Row::F32(bits) => Content::Scalar(f32::from_bits(bits).into()),
                    Row::F64(bits) => Content::Scalar(f64::from_bits(bits).into()),
                    $(Row::$scalar(value) => Content::Scalar(Value::$scalar(value)),)*
                    Row::Text(text) => Content::Text(text),
                    $(Row::$blob(bytes) => Content::Blob(Kind::$blob, bytes),)*
                    $(Row::$container(children) => Content::Container(Kind::$container, children),)*
                })
            }
        }

        impl<T, B> From<Content<T, B>> for Row<T, B> {
            fn from(content: Content<T, B>) -> Self {
                match content {
                    Content::Reference(position) => Row::Ref(position),
                    Content::Scalar(Value::Null) => Row::Null,
                    Content::Scalar(Value::Unit) => Row::Unit,
                    Content::Scalar(Value::F32(value)) => Row::F32(value.to_bits()),
                    Content::Scalar(Value::F64(value)) => Row::F64(value.to_bits()),
                    $(Content::Scalar(Value::$scalar(value)) => Row::$scalar(value),)*
                    Content::Text(text) => Row::Text(text),
                    $(Content::Blob(Kind::$blob, bytes) => Row::$blob(bytes),)*
                    $(Content::Container(Kind::$container, children) => Row::$container(children),)*
                    _ => unreachable!("contents are sorted by their kind"),
                }
            }
        }
    };
}

rows! {
    scalars: Bool(bool) I8(i8) I16(i16) I32(i32) I64(i64) I128(i128) U8(u8) U16(u16) U32(u32) U64(u64) U128(u128)
        Char(char) Char16(u16);
    blobs: Text16 Bytes BoolArray I8Array I16Array I32Array I64Array U16Array U32Array U64Array F32Array F64Array;
    containers: Optional Newtype Tuple List Set Map Variant Record;
}
