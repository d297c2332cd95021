//! The exact types that a value can have.

use std::fmt;

use crate::{Error, Result};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        /// The exact type of a value. Kinds from [`Text`](Kind::Text) on are nodes, and have identity.
        ///
        /// ```
        /// use truecopy::Kind;
        ///
        /// let graph = truecopy::to_graph(&(1_u8, "two"))?;
        /// assert!(graph.root().children().map(|item| item.kind()).eq([Kind::U8, Kind::Text]));
        /// # Ok::<(), truecopy::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = concat!("Shown as `", $name, "`.")] $(#[$doc])* $kind,)*
        }

        impl Kind {
            pub(crate) const ALL: &[Kind] = &[$(Kind::$kind,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name,)* }
            }
        }
    };
}

// The order fixes the tags of the native format: see `tag.rs`.
kinds! {
    Null "null",
    Unit "unit",
    Bool "bool",
    I8 "i8",
    I16 "i16",
    I32 "i32",
    I64 "i64",
    U8 "u8",
    U16 "u16",
    U32 "u32",
    U64 "u64",
    F32 "f32",
    F64 "f64",
    /// One UTF-16 unit, as Java's `char` is.
    Char16 "char16",
    Char "char",
    I128 "i128",
    U128 "u128",
    /// Valid Unicode.
    Text "text",
    /// UTF-16 that holds a lone surrogate, which Java and JSON strings may.
    Text16 "text16",
    Bytes "bytes",
    BoolArray "bool[]",
    I8Array "i8[]",
    I16Array "i16[]",
    I32Array "i32[]",
    I64Array "i64[]",
    U16Array "u16[]",
    U32Array "u32[]",
    U64Array "u64[]",
    F32Array "f32[]",
    F64Array "f64[]",
    /// No value or one.
    Optional "optional",
    /// A name around no value (a unit struct) or one.
    Newtype "newtype",
    Tuple "tuple",
    List "list",
    /// Keeps its order, and does not check that its members differ.
    Set "set",
    /// Keeps its order. Keys may be of any kind, and may repeat.
    Map "map",
    /// One case of an enum, with no payload or one.
    Variant "variant",
    /// Named fields, in order.
    Record "record",
}

impl Kind {
    /// Whether values of this kind have identity, and so can be shared.
    pub const fn is_node(self) -> bool {
        self as u8 >= Kind::Text as u8
    }

    /// Whether values of this kind hold other values.
    pub const fn is_container(self) -> bool {
        self as u8 >= Kind::Optional as u8
    }

    /// Whether this is one of the packed arrays of a [`Primitive`](crate::Primitive).
    pub const fn is_array(self) -> bool {
        self as u8 >= Kind::BoolArray as u8 && !self.is_container()
    }

    /// How many bytes or cells one element takes.
    pub(crate) const fn stride(self) -> u32 {
        match self {
            Kind::Text16 | Kind::I16Array | Kind::U16Array | Kind::Map => 2,
            Kind::I32Array | Kind::U32Array | Kind::F32Array => 4,
            Kind::I64Array | Kind::U64Array | Kind::F64Array => 8,
            _ => 1,
        }
    }

    /// Whether this is a container that can have that many children.
    #[inline]
    pub(crate) fn holds(self, children: u32) -> bool {
        match self {
            Kind::Optional | Kind::Newtype | Kind::Variant => children <= 1,
            Kind::Map => children.is_multiple_of(2),
            _ => self.is_container(),
        }
    }

    /// As [`Kind::holds`], for a claim from outside.
    pub(crate) fn check_children(self, children: u32) -> Result<()> {
        if self.holds(children) {
            return Ok(());
        }
        Err(Error::malformed(format!("{children} values cannot make one {self}")))
    }

    /// Whether a node of this kind means nothing without names, even when it has no type name.
    pub(crate) const fn needs_label(self) -> bool {
        matches!(self, Kind::Variant | Kind::Record)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
