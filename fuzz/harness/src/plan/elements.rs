//! Packed arrays, as plans hold them: an element type and each element's bits.

use serde::{Deserialize, Serialize};
use truecopy::{Graph, Kind, Result, Value, View};

macro_rules! elements {
    ($($element:ident $kind:ident $type:ty, $bits:literal, $from_bits:expr, $to_bits:expr;)*) => {
        /// The type of a packed array's elements.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[allow(missing_docs, reason = "each variant is the Rust type of that name")]
        pub enum Element { $($element,)* }

        impl Element {
            /// Every one.
            pub const ALL: &[Element] = &[$(Element::$element,)*];

            /// How many bits one element has.
            pub fn width(self) -> u32 {
                match self { $(Element::$element => $bits,)* }
            }

            /// The kind of an array of these.
            pub fn array_kind(self) -> Kind {
                match self { $(Element::$element => Kind::$kind,)* }
            }

            /// One element as a scalar.
            pub fn value(self, bits: u64) -> Value {
                match self { $(Element::$element => Some(bits).map($from_bits).map_or(Value::Null, <$type>::into),)* }
            }

            /// Adds an array to `graph`.
            pub fn build(self, bits: &[u64], graph: &mut Graph) -> Result<Value> {
                match self {
                    $(Element::$element => graph.array::<$type>(&Vec::from_iter(bits.iter().copied().map($from_bits))),)*
                }
            }

            /// Replaces the elements of `node`.
            pub fn refill(self, node: Value, bits: &[u64], graph: &mut Graph) -> Result<()> {
                match self {
                    $(Element::$element => {
                        graph.set_array::<$type>(node, &Vec::from_iter(bits.iter().copied().map($from_bits)))
                    })*
                }
            }

            /// The elements of `view`, if it is an array.
            pub fn capture(view: View<'_>) -> Option<(Element, Vec<u64>)> {
                $(if let Some(array) = view.to_array::<$type>() {
                    return Some((Element::$element, array.into_iter().map($to_bits).collect()));
                })*
                None
            }
        }
    };
}

elements! {
    Bool BoolArray bool, 1, |bits| bits & 1 == 1, u64::from;
    I8 I8Array i8, 8, |bits| bits as i8, |n| u64::from(n as u8);
    I16 I16Array i16, 16, |bits| bits as i16, |n| u64::from(n as u16);
    I32 I32Array i32, 32, |bits| bits as i32, |n| u64::from(n as u32);
    I64 I64Array i64, 64, |bits| bits as i64, |n| n as u64;
    U16 U16Array u16, 16, |bits| bits as u16, u64::from;
    U32 U32Array u32, 32, |bits| bits as u32, u64::from;
    U64 U64Array u64, 64, u64::from, u64::from;
    F32 F32Array f32, 32, |bits| f32::from_bits(bits as u32), |n| u64::from(n.to_bits());
    F64 F64Array f64, 64, f64::from_bits, f64::to_bits;
}
