//! The deserializer. It gives a type the kind that it asks for, or one that converts with nothing lost.

use std::any::type_name;
use std::cell::Cell;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Visitor};

use super::access::{self, Case, PointerParts};
use super::depth::Level;
use super::fault::Fault;
use super::identity::{Offer, READING, STRONG, Scope, WEAK};
use super::number;
use crate::{Error, ErrorKind, Kind, Limits, Result, Value, View};

/// What a value counts for against the allowance, which is what it takes in a graph.
const VALUE_BYTES: usize = size_of::<crate::graph::cell::Cell>();

pub(super) struct Call {
    limits: Limits,
    /// How many more bytes may be read. A graph in which nothing is shared cannot use them up.
    allowance: Cell<usize>,
}

/// Reads one value, moving inwards as it goes. It is passed by reference to keep each level's stack small.
#[derive(Clone, Copy)]
pub(super) struct Reader<'c, 'g> {
    pub view: View<'g>,
    call: &'c Call,
    /// How many levels above this one serde is buffering.
    pub buffered: u32,
    /// JSON spells every key as text, so a key's text may stand for a number or a bool.
    pub is_key: bool,
}

pub(super) fn value<'g, T: Deserialize<'g>>(view: View<'g>, limits: Limits) -> Result<T> {
    let allowance = Cell::new(view.graph.footprint().saturating_add(limits.max_expansion()));
    let mut reader = Reader { view, call: &Call { limits, allowance }, buffered: 0, is_key: false };
    let _scope = Scope::open();
    reader.read(PhantomData).map_err(|fault| fault.into_error(view.graph))
}

/// Whether `V` fills the buffer that serde uses for untagged, internally tagged and flattened shapes.
///
/// That buffer keeps newtypes, which visitors such as `serde_json::Value`'s refuse. Serde offers no public
/// way to tell it from them. If its name changes, pointers inside those shapes are refused, not split.
fn is_buffer<'g, V: Visitor<'g>>() -> bool {
    let name = type_name::<V::Value>();
    name.starts_with("serde") && name.contains("Content")
}

impl<'g> Reader<'_, 'g> {
    #[inline]
    fn descend(&self) -> Result<Level, Fault> {
        Level::enter(self.call.limits.max_depth(), self.buffered as usize)
    }

    pub fn read<S: DeserializeSeed<'g>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let _level = self.descend()?;
        seed.deserialize(self)
    }

    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<(), Fault> {
        let limit = self.call.limits.max_expansion();
        let left = self.call.allowance.get().checked_sub(bytes);
        self.call.allowance.set(left.ok_or_else(|| Error::from(ErrorKind::ExpandsTooFar { limit }))?);
        Ok(())
    }

    /// Pays for the contents of this node, but not for theirs.
    #[inline]
    pub fn open(&self) -> Result<(), Fault> {
        self.spend(self.view.run().len() * VALUE_BYTES + self.view.contents().len())
    }

    /// The value inside a pointer's node with this reserved name.
    #[inline]
    pub fn inside(&self, name: &str) -> Option<View<'g>> {
        let named = self.view.kind() == Kind::Newtype && self.view.type_name() == Some(name);
        if named { self.view.get(0) } else { None }
    }

    /// Looks through shared pointers, for a type that does not track them.
    #[inline]
    fn skip_pointers(&mut self) -> Result<(), Fault> {
        while self.inside(STRONG).is_some() {
            self.step_in()?;
        }
        Ok(())
    }

    /// Moves to the value in this optional or newtype, if there is one.
    #[inline]
    pub fn step_in(&mut self) -> Result<bool, Fault> {
        self.open()?;
        Ok(self.view.get(0).map(|value| self.view = value).is_some())
    }

    /// Moves into a node of this kind, or else stays, so that a bare value reads as a wrapped one.
    /// Staying is a level too, since a recursive type could unwrap one value for ever.
    fn enter(&mut self, kind: Kind) -> Result<Level, Fault> {
        let mut inner = *self;
        inner.skip_pointers()?;
        if inner.view.kind() == kind && inner.inside(WEAK).is_none() && inner.step_in()? {
            *self = inner;
        }
        self.descend()
    }

    fn is_none(&self) -> Result<bool, Fault> {
        let mut inner = *self;
        inner.skip_pointers()?;
        Ok(matches!(inner.view.kind(), Kind::Optional | Kind::Null) && inner.view.is_empty())
    }

    fn unfit<V: Visitor<'g>>(&self, visitor: V) -> Result<V::Value, Fault> {
        Err(Fault::unfit(&visitor, self.view))
    }

    /// The key that this text spells, if it is the usual spelling: `"01"` must not collide with `"1"`.
    fn spelled<T: std::str::FromStr + ToString>(&self) -> Option<T> {
        let text = self.view.as_str().filter(|_| self.is_key)?;
        text.parse().ok().filter(|key: &T| key.to_string() == text)
    }

    fn leaf<V: Visitor<'g>>(&self, visitor: V) -> Result<V::Value, Fault> {
        match self.view.value() {
            Value::Null | Value::Unit => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::I8(value) => visitor.visit_i8(value),
            Value::I16(value) => visitor.visit_i16(value),
            Value::I32(value) => visitor.visit_i32(value),
            Value::I64(value) => visitor.visit_i64(value),
            Value::I128(value) => visitor.visit_i128(value),
            Value::U8(value) => visitor.visit_u8(value),
            Value::U16(value) => visitor.visit_u16(value),
            Value::U32(value) => visitor.visit_u32(value),
            Value::U64(value) => visitor.visit_u64(value),
            Value::U128(value) => visitor.visit_u128(value),
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::Char(value) => visitor.visit_char(value),
            Value::Char16(unit) => match char::from_u32(unit.into()) {
                Some(value) => visitor.visit_char(value),
                None => self.unfit(visitor),
            },
            Value::Node(_) => {
                self.open()?;
                match (self.view.as_str(), self.view.as_bytes()) {
                    (Some(text), _) => visitor.visit_borrowed_str(text),
                    (_, Some(bytes)) => visitor.visit_borrowed_bytes(bytes),
                    _ => self.unfit(visitor),
                }
            }
        }
    }

    fn bytes<V: Visitor<'g>>(&self, visitor: V) -> Result<V::Value, Fault> {
        if self.view.kind() == Kind::Bytes { self.leaf(visitor) } else { access::visit_items(self, visitor) }
    }

    fn any_newtype<V: Visitor<'g>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        if self.view.is_empty() {
            return visitor.visit_unit();
        }
        let _level = self.descend()?;
        if is_buffer::<V>()
            && let Some(parts) = PointerParts::of(self)
        {
            return visitor.visit_newtype_struct(SeqAccessDeserializer::new(parts));
        }
        self.step_in()?;
        // From its buffer serde takes no newtype as the key of a flattened map, but puts one around text.
        let is_text_key = self.is_key && self.view.kind() == Kind::Text;
        if is_buffer::<V>() && !is_text_key {
            visitor.visit_newtype_struct(self)
        } else {
            self.deserialize_any(visitor)
        }
    }

    /// Moves into a pointer, and offers it the node that it stands for. In a graph from elsewhere, that
    /// is the value's own.
    fn enter_strong(&mut self) -> Result<(Level, Offer<Option<u32>>), Fault> {
        let node = index(self.view);
        self.view = self.inside(STRONG).unwrap_or(self.view);
        Ok((self.descend()?, Offer::new(&READING, node)))
    }

    /// Tells a weak pointer its target, which is left unread.
    fn weak<V: Visitor<'g>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let target = self.inside(WEAK).unwrap_or(self.view);
        if !target.kind().is_node() && target.kind() != Kind::Null {
            return self.unfit(visitor);
        }
        let _offer = Offer::new(&READING, index(target));
        visitor.visit_newtype_struct(self)
    }
}

pub(super) fn index(view: View<'_>) -> Option<u32> {
    view.node_id().map(|id| id.index)
}

macro_rules! numbers {
    ($($method:ident $visit:ident $convert:expr,)*) => {$(
        fn $method<V: Visitor<'g>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.skip_pointers()?;
            match $convert(self.view.value()).or_else(|| self.spelled()) {
                Some(value) => visitor.$visit(value),
                None => self.unfit(visitor),
            }
        }
    )*};
}

/// Methods that take some kinds and refuse the rest.
macro_rules! by_kind {
    ($($($method:ident($($unused:ty),*))|+ => $fits:ident, $read:expr;)*) => {$($(
        fn $method<V: Visitor<'g>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Fault> {
            self.skip_pointers()?;
            if $fits(self.view) { $read(self, visitor) } else { self.unfit(visitor) }
        }
    )+)*};
}

fn is_textual(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Text | Kind::Char | Kind::Char16)
}

fn is_sequence(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::List | Kind::Tuple | Kind::Set | Kind::Bytes) || view.kind().is_array()
}

fn is_keyed(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Map | Kind::Record)
}

pub(super) fn is_unit(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Null | Kind::Unit | Kind::Newtype) && view.is_empty()
}

impl<'g> Deserializer<'g> for &mut Reader<'_, 'g> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'g>>(self, visitor: V) -> Result<V::Value, Fault> {
        let kind = self.view.kind();
        self.buffered += u32::from(kind.is_container() && is_buffer::<V>());
        match kind {
            Kind::Optional => self.deserialize_option(visitor),
            Kind::Newtype => self.any_newtype(visitor),
            Kind::Variant => access::visit_variant_as_data(self, visitor),
            Kind::Map | Kind::Record => access::visit_entries(self, visitor),
            _ if kind.is_container() || kind.is_array() => access::visit_items(self, visitor),
            _ => self.leaf(visitor),
        }
    }

    numbers! {
        deserialize_bool visit_bool |value| if let Value::Bool(value) = value { Some(value) } else { None },
        deserialize_i8 visit_i8 number::integer,
        deserialize_i16 visit_i16 number::integer,
        deserialize_i32 visit_i32 number::integer,
        deserialize_i64 visit_i64 number::integer,
        deserialize_i128 visit_i128 number::integer,
        deserialize_u8 visit_u8 number::integer,
        deserialize_u16 visit_u16 number::integer,
        deserialize_u32 visit_u32 number::integer,
        deserialize_u64 visit_u64 number::integer,
        deserialize_u128 visit_u128 number::integer,
        deserialize_f32 visit_f32 number::single,
        deserialize_f64 visit_f64 number::double,
    }

    by_kind! {
        deserialize_char() | deserialize_str() | deserialize_string() => is_textual, Reader::leaf;
        deserialize_bytes() | deserialize_byte_buf() => is_sequence, Reader::bytes;
        deserialize_unit() | deserialize_unit_struct(&'static str) => is_unit, Self::deserialize_any;
        deserialize_seq() | deserialize_tuple(usize) | deserialize_tuple_struct(&'static str, usize)
            => is_sequence, access::visit_items;
        deserialize_map() | deserialize_struct(&'static str, &'static [&'static str])
            => is_keyed, access::visit_entries;
    }

    fn deserialize_option<V: Visitor<'g>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.is_none()? {
            return visitor.visit_none();
        }
        let _level = self.enter(Kind::Optional)?;
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'g>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name == WEAK {
            return self.weak(visitor);
        }
        if name == STRONG {
            let _entered = self.enter_strong()?;
            return visitor.visit_newtype_struct(self);
        }
        let _level = self.enter(Kind::Newtype)?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'g>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.skip_pointers()?;
        match Case::of(self) {
            Some(case) => visitor.visit_enum(case),
            None => self.unfit(visitor),
        }
    }

    /// The keys of a flattened map come this way. Serde takes no newtype or option for one, but it puts
    /// them back around what they held, unless that could be mistaken for `None`.
    fn deserialize_identifier<V: Visitor<'g>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut in_option = false;
        while matches!(self.view.kind(), Kind::Newtype | Kind::Optional) && !self.view.is_empty() {
            in_option |= self.view.kind() == Kind::Optional;
            self.step_in()?;
        }
        if !is_unit(self.view) && self.view.kind() != Kind::Optional {
            return self.deserialize_any(visitor);
        }
        if in_option { self.unfit(visitor) } else { visitor.visit_unit() }
    }

    fn deserialize_ignored_any<V: Visitor<'g>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }
}
