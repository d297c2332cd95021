//! What a subject claims to keep.

use truecopy::{Kind, View};

/// Every kind that an audit can generate.
pub(crate) const KINDS: &[Kind] = {
    use Kind::*;
    &[
        Null, Unit, Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, Char16, Char, I128, U128, Text,
        Text16, Bytes, BoolArray, I8Array, I16Array, I32Array, I64Array, U16Array, U32Array, U64Array,
        F32Array, F64Array, Optional, Newtype, Tuple, List, Set, Map, Variant, Record,
    ]
};

/// What a [`Subject`](crate::Subject) claims to keep. An audit tests each claim, and lists what was not claimed.
///
/// ```
/// use truecopy::Kind;
/// use truecopy_harness::Abilities;
///
/// // Lists and hash maps are behind `Rc`, and text is a plain `String`.
/// let abilities = Abilities::holding(&[Kind::I64, Kind::Text, Kind::List, Kind::Map])
///     .sharing(&[Kind::List, Kind::Map])
///     .cycles()
///     .keys(&[Kind::Text])
///     .unordered();
/// ```
#[derive(Debug, Clone)]
pub struct Abilities {
    pub(crate) kinds: Vec<Kind>,
    pub(crate) shared: Vec<Kind>,
    pub(crate) keys: Vec<Kind>,
    pub(crate) cycles: bool,
    pub(crate) type_names: bool,
    pub(crate) ordered: bool,
    pub(crate) canonical: bool,
    pub(crate) filter: Option<fn(View<'_>) -> bool>,
}

impl Abilities {
    /// Every kind, with sharing, cycles and type names.
    pub fn all() -> Self {
        Self::holding(KINDS).sharing(KINDS).cycles().type_names()
    }

    /// Trees of these kinds, and nothing more.
    pub fn holding(kinds: &[Kind]) -> Self {
        let kinds = Vec::from_iter(KINDS.iter().copied().filter(|kind| kinds.contains(kind)));
        let is_usual_key = |kind: &Kind| *kind <= Kind::Text && !matches!(kind, Kind::F32 | Kind::F64);
        Self {
            keys: kinds.iter().copied().filter(is_usual_key).collect(),
            kinds,
            shared: Vec::new(),
            cycles: false,
            type_names: false,
            ordered: true,
            canonical: false,
            filter: None,
        }
    }

    /// Nodes of these kinds keep their identity. Any other node is only ever held once, and the codec is
    /// free to merge it with an equal one, or to put it in a copy as it is.
    #[must_use]
    pub fn sharing(self, kinds: &[Kind]) -> Self {
        Self { shared: self.held(kinds, Kind::is_node), ..self }
    }

    /// A container that [keeps its identity](Abilities::sharing) may hold itself, at any depth.
    #[must_use]
    pub fn cycles(self) -> Self {
        Self { cycles: true, ..self }
    }

    /// Any node may have a type name.
    #[must_use]
    pub fn type_names(self) -> Self {
        Self { type_names: true, ..self }
    }

    /// The kinds of map keys and set members, which are never containers and never repeat. Unless this is
    /// called, they are text and the scalars other than floats.
    #[must_use]
    pub fn keys(self, kinds: &[Kind]) -> Self {
        Self { keys: self.held(kinds, |kind| !kind.is_container()), ..self }
    }

    /// Maps and sets may come back in another order.
    #[must_use]
    pub fn unordered(self) -> Self {
        Self { ordered: false, ..self }
    }

    /// Equal values are always written as equal bytes.
    #[must_use]
    pub fn canonical(self) -> Self {
        Self { canonical: true, ..self }
    }

    /// For any other limit: a whole value is used only if `holds` accepts it. The report counts the rest.
    #[must_use]
    pub fn only_if(self, holds: fn(View<'_>) -> bool) -> Self {
        Self { filter: Some(holds), ..self }
    }

    fn held(&self, kinds: &[Kind], suits: fn(Kind) -> bool) -> Vec<Kind> {
        self.kinds.iter().copied().filter(|&kind| kinds.contains(&kind) && suits(kind)).collect()
    }

    pub(crate) fn absent_kinds(&self) -> impl Iterator<Item = Kind> {
        KINDS.iter().copied().filter(|kind| !self.kinds.contains(kind))
    }
}
