//! The handle that users hold: a scalar, or the identity of a node.

use std::hash::{Hash, Hasher};

use super::Kind;

/// The identity of a node. It is valid only with the graph that gave it out.
///
/// ```
/// let mut graph = truecopy::Graph::new();
/// let (one, other) = (graph.text("alike")?, graph.text("alike")?);
/// assert_ne!(one.node_id(), other.node_id());
/// # Ok::<(), truecopy::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId {
    pub(crate) graph: u64,
    pub(crate) index: u32,
}

impl NodeId {
    /// A small number that no other node of the graph has, for the harness's tables.
    #[doc(hidden)]
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// A scalar, or a handle to a node of some [`Graph`](crate::Graph).
///
/// Equality is exact: `I32(7)` is not `I64(7)`, floats compare by their bits, and two handles are
/// equal only if they are the same node. Use [`compare`](crate::compare) for contents.
///
/// ```
/// use truecopy::Value;
///
/// assert_ne!(Value::from(7_i32), Value::from(7_i64));
/// assert_ne!(Value::F64(0.0), Value::F64(-0.0));
/// assert_eq!(Value::F64(f64::NAN), Value::F64(f64::NAN));
/// ```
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

/// A value as storage and the wire see it. Signed integers are zigzagged, so that small magnitudes have
/// few significant bytes.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    Scalar(Kind, u64),
    Wide(Kind, u128),
    Node(NodeId),
}

impl Value {
    /// The node that this is a handle to, or `None` for a scalar.
    #[inline]
    pub fn node_id(self) -> Option<NodeId> {
        match self {
            Value::Node(id) => Some(id),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> Bits {
        let signed = |kind, n: i64| Bits::Scalar(kind, zigzag(n));
        match self {
            Value::Node(id) => Bits::Node(id),
            Value::Null => Bits::Scalar(Kind::Null, 0),
            Value::Unit => Bits::Scalar(Kind::Unit, 0),
            Value::Bool(v) => Bits::Scalar(Kind::Bool, v.into()),
            Value::I8(v) => signed(Kind::I8, v.into()),
            Value::I16(v) => signed(Kind::I16, v.into()),
            Value::I32(v) => signed(Kind::I32, v.into()),
            Value::I64(v) => signed(Kind::I64, v),
            Value::I128(v) => Bits::Wide(Kind::I128, ((v << 1) ^ (v >> 127)) as u128),
            Value::U8(v) => Bits::Scalar(Kind::U8, v.into()),
            Value::U16(v) => Bits::Scalar(Kind::U16, v.into()),
            Value::U32(v) => Bits::Scalar(Kind::U32, v.into()),
            Value::U64(v) => Bits::Scalar(Kind::U64, v),
            Value::U128(v) => Bits::Wide(Kind::U128, v),
            Value::F32(v) => Bits::Scalar(Kind::F32, v.to_bits().into()),
            Value::F64(v) => Bits::Scalar(Kind::F64, v.to_bits()),
            Value::Char(v) => Bits::Scalar(Kind::Char, v.into()),
            Value::Char16(v) => Bits::Scalar(Kind::Char16, v.into()),
        }
    }

    /// The inverse of [`Value::bits`] for a scalar. Bits that no scalar has give some other value.
    #[inline(always)]
    pub(crate) fn from_bits(kind: Kind, bits: u128) -> Value {
        let word = bits as u64;
        let signed = unzigzag(word);
        match kind {
            Kind::Unit => Value::Unit,
            Kind::Bool => Value::Bool(word == 1),
            Kind::I8 => Value::I8(signed as i8),
            Kind::I16 => Value::I16(signed as i16),
            Kind::I32 => Value::I32(signed as i32),
            Kind::I64 => Value::I64(signed),
            Kind::I128 => Value::I128((bits >> 1) as i128 ^ -((bits & 1) as i128)),
            Kind::U8 => Value::U8(word as u8),
            Kind::U16 => Value::U16(word as u16),
            Kind::U32 => Value::U32(word as u32),
            Kind::U64 => Value::U64(word),
            Kind::U128 => Value::U128(bits),
            Kind::F32 => Value::F32(f32::from_bits(word as u32)),
            Kind::F64 => Value::F64(f64::from_bits(word)),
            Kind::Char => Value::Char(char::from_u32(word as u32).unwrap_or_default()),
            Kind::Char16 => Value::Char16(word as u16),
            _ => Value::Null,
        }
    }

    /// A scalar's kind and bits, whatever its width.
    pub(crate) fn scalar_bits(self) -> Result<(Kind, u128), NodeId> {
        match self.bits() {
            Bits::Scalar(kind, bits) => Ok((kind, bits.into())),
            Bits::Wide(kind, bits) => Ok((kind, bits)),
            Bits::Node(id) => Err(id),
        }
    }

    /// As [`Value::from_bits`], for bits from outside; `None` if no scalar has them.
    pub(crate) fn from_unchecked_bits(kind: Kind, bits: u128) -> Option<Value> {
        Some(Value::from_bits(kind, bits)).filter(|value| value.scalar_bits() == Ok((kind, bits)))
    }
}

#[inline(always)]
pub(crate) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline(always)]
pub(crate) fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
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
    #[inline]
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
            #[inline]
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
