//! The element types of packed arrays.

use super::{Kind, Value};

/// A type that [`Graph::array`](crate::Graph::array) can pack: `bool`, the floats, and the integers
/// up to 64 bits. Use [`Graph::bytes`](crate::Graph::bytes) for `u8`.
///
/// ```
/// let mut graph = truecopy::Graph::new();
/// let embedding = graph.array(&[0.5_f32, 0.25])?;
/// assert_eq!(graph.view(embedding)?.to_array::<f32>(), Some(vec![0.5, 0.25]));
/// # Ok::<(), truecopy::Error>(())
/// ```
pub trait Primitive: Copy + Into<Value> + Packed {}

/// Seals [`Primitive`]: this trait cannot be named outside the crate.
pub trait Packed: Sized {
    #[doc(hidden)]
    const ARRAY: Kind;
    #[doc(hidden)]
    fn pack(self, out: &mut Vec<u8>);
    #[doc(hidden)]
    fn unpack(bytes: &[u8]) -> Self;
}

macro_rules! numbers {
    ($($type:ident $kind:ident,)*) => {
        $(
            impl Primitive for $type {}

            impl Packed for $type {
                const ARRAY: Kind = Kind::$kind;

                #[inline]
                fn pack(self, out: &mut Vec<u8>) {
                    out.extend_from_slice(&self.to_le_bytes());
                }

                #[inline]
                fn unpack(bytes: &[u8]) -> Self {
                    Self::from_le_bytes(bytes.try_into().expect("callers cut arrays by their stride"))
                }
            }
        )*

        /// The element that `bytes` spell in an array of this kind.
        pub(crate) fn element(kind: Kind, bytes: &[u8]) -> Option<Value> {
            match kind {
                $(Kind::$kind => Some($type::unpack(bytes).into()),)*
                Kind::BoolArray => Some(bool::unpack(bytes).into()),
                _ => None,
            }
        }
    };
}

numbers! {
    i8 I8Array, i16 I16Array, i32 I32Array, i64 I64Array,
    u16 U16Array, u32 U32Array, u64 U64Array,
    f32 F32Array, f64 F64Array,
}

impl Primitive for bool {}

impl Packed for bool {
    const ARRAY: Kind = Kind::BoolArray;

    fn pack(self, out: &mut Vec<u8>) {
        out.push(self.into());
    }

    fn unpack(bytes: &[u8]) -> Self {
        bytes[0] == 1
    }
}

/// Why `bytes`, from outside, cannot be the contents of a value of this kind.
///
/// Each value must have one spelling, or equal graphs would not give equal bytes.
pub(crate) fn flaw(kind: Kind, bytes: &[u8]) -> Option<&'static str> {
    if !bytes.len().is_multiple_of(kind.stride() as usize) {
        return Some("an array ends inside an element");
    }
    match kind {
        Kind::BoolArray if bytes.iter().any(|&byte| byte > 1) => Some("a bool is neither 0 nor 1"),
        Kind::I128 | Kind::U128 if bytes.len() > 16 || bytes.last() == Some(&0) => {
            Some("a 128-bit integer is padded or too long")
        }
        Kind::Text16 if char::decode_utf16(bytes.chunks_exact(2).map(u16::unpack)).all(|c| c.is_ok()) => {
            Some("valid Unicode is stored as text16")
        }
        _ => None,
    }
}
