//! The handle that users hold: a scalar, or the identity of a node.

use std::hash::{Hash, Hasher};

use super::Kind;

/// The identity of a node. It is valid only with the graph that gave it out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId {
    pub(crate) graph: u64,
    pub(crate) index: u32,
}

/// A scalar, or a handle to a node of some [`Graph`](crate::Graph).
///
/// Equality is exact: `I32(7)` is not `I64(7)`, floats compare by their bits, and two handles are
/// equal only if they are the same node. Use [`compare`](crate::compare) for contents.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the scalar variants are the kinds of the same name")]
pub enum Value {
    #[default]
    Null,
    Unit,
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(f32),
    F64(f64),
    Char(char),
    /// One UTF-16 unit, which may be half of a surrogate pair.
    Char16(u16),
    /// Text, bytes, an array or a container.
    Node(NodeId),
}

/// A value as storage and the wire see it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    /// Signed integers are zigzagged, so that small magnitudes have few significant bytes.
    Scalar(Kind, u128),
    Node(NodeId),
}

impl Value {
    /// The node that this is a handle to, or `None` for a scalar.
    pub fn node_id(self) -> Option<NodeId> {
        match self {
            Value::Node(id) => Some(id),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn bits(self) -> Bits {
        let zigzag = |n: i128| ((n << 1) ^ (n >> 127)) as u128;
        let (kind, bits) = match self {
            Value::Node(id) => return Bits::Node(id),
            Value::Null => (Kind::Null, 0),
            Value::Unit => (Kind::Unit, 0),
            Value::Bool(v) => (Kind::Bool, v.into()),
            Value::I8(v) => (Kind::I8, zigzag(v.into())),
            Value::I16(v) => (Kind::I16, zigzag(v.into())),
            Value::I32(v) => (Kind::I32, zigzag(v.into())),
            Value::I64(v) => (Kind::I64, zigzag(v.into())),
            Value::I128(v) => (Kind::I128, zigzag(v)),
            Value::U8(v) => (Kind::U8, v.into()),
            Value::U16(v) => (Kind::U16, v.into()),
            Value::U32(v) => (Kind::U32, v.into()),
            Value::U64(v) => (Kind::U64, v.into()),
            Value::U128(v) => (Kind::U128, v),
            Value::F32(v) => (Kind::F32, v.to_bits().into()),
            Value::F64(v) => (Kind::F64, v.to_bits().into()),
            Value::Char(v) => (Kind::Char, u32::from(v).into()),
            Value::Char16(v) => (Kind::Char16, v.into()),
        };
        Bits::Scalar(kind, bits)
    }

    /// The inverse of [`Value::bits`]; `None` if no scalar has this kind and these bits.
    #[inline]
    pub(crate) fn from_bits(kind: Kind, bits: u128) -> Option<Value> {
        let signed = (bits >> 1) as i128 ^ -((bits & 1) as i128);
        Some(match kind {
            Kind::Null if bits == 0 => Value::Null,
            Kind::Unit if bits == 0 => Value::Unit,
            Kind::Bool if bits <= 1 => Value::Bool(bits == 1),
            Kind::I8 => Value::I8(signed.try_into().ok()?),
            Kind::I16 => Value::I16(signed.try_into().ok()?),
            Kind::I32 => Value::I32(signed.try_into().ok()?),
            Kind::I64 => Value::I64(signed.try_into().ok()?),
            Kind::I128 => Value::I128(signed),
            Kind::U8 => Value::U8(bits.try_into().ok()?),
            Kind::U16 => Value::U16(bits.try_into().ok()?),
            Kind::U32 => Value::U32(bits.try_into().ok()?),
            Kind::U64 => Value::U64(bits.try_into().ok()?),
            Kind::U128 => Value::U128(bits),
            Kind::F32 => Value::F32(f32::from_bits(bits.try_into().ok()?)),
            Kind::F64 => Value::F64(f64::from_bits(bits.try_into().ok()?)),
            Kind::Char => Value::Char(char::from_u32(bits.try_into().ok()?)?),
            Kind::Char16 => Value::Char16(bits.try_into().ok()?),
            _ => return None,
        })
    }
}

/// How many little-endian bytes of `bits` matter.
pub(crate) fn significant_len(bits: u128) -> usize {
    (128 - bits.leading_zeros() as usize).div_ceil(8)
}

/// The number that up to 16 little-endian bytes spell.
pub(crate) fn from_significant(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

macro_rules! conversions {
    ($($variant:ident $type:ty,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Value::$variant(value)
            }
        }
    )*};
}

conversions! {
    Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128,
    F32 f32, F64 f64, Char char, Node NodeId,
}
