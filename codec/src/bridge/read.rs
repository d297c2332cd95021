//! The deserializer. It gives a type the kind that it asks for, or one that converts with nothing lost.

use std::any::type_name;
use std::cell::LazyCell;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Visitor};

use super::access::{self, Case};
use super::buffer::{self, Detail, TicketParts, is_buffer};
use super::call::Call;
use super::depth;
use super::fault::Fault;
use super::identity::{Offer, READING, STRONG, WEAK};
use super::loans::Loans;
use super::number::{self, Big};
use crate::{Kind, Result, Value, View};

/// What a value counts for against the allowance, which is what it takes in a graph.
const VALUE_BYTES: usize = size_of::<crate::graph::cell::Cell>();

/// Reads one value, moving inwards as it goes.
#[derive(Clone, Copy)]
pub(super) struct Reader<'c, 'de> {
    pub view: View<'c>,
    pub call: &'c Call,
    pub loans: &'c Loans<'de>,
    pub max_depth: usize,
    /// How many levels above this one serde is buffering.
    pub buffered: u32,
    pub detail: Detail,
    /// Whether this is inside a pointer that was buffered. The shape around it then chooses the detail, or
    /// a looser reading here would pass for a match with one of its variants.
    pub is_redeemed: bool,
    /// JSON spells every key as text, so a key's text may stand for a number or a bool.
    pub is_key: bool,
}

impl<'c, 'de> Reader<'c, 'de> {
    pub fn new(view: View<'c>, call: &'c Call, loans: &'c Loans<'de>) -> Self {
        let (max_depth, detail) = (call.max_depth(0), Detail::Everything);
        Self { view, call, loans, max_depth, buffered: 0, detail, is_redeemed: false, is_key: false }
    }

    /// Does `read` one level further down. No value takes more levels here than it took to write.
    #[inline]
    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        self.call.deeper(self.max_depth, || read(self))
    }

    #[inline]
    pub fn read<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.deeper(|reader| seed.deserialize(reader))
    }

    /// As [`Reader::read`], for a type that needs no seed and so can be tried again with less [`Detail`].
    #[inline]
    pub fn read_typed<T: Deserialize<'de>>(&mut self) -> Result<T, Fault> {
        if !self.view.kind().is_container() || self.is_redeemed || is_buffer::<T>() {
            return self.read(PhantomData);
        }
        let mut start = Self { detail: self.known_detail(type_name::<T>()), ..*self };
        let mut earlier = None;
        loop {
            match { start }.read(PhantomData) {
                Err(fault) => earlier = Some(start.loosen(type_name::<T>(), fault, earlier)?),
                read => return read,
            }
        }
    }

    #[inline]
    fn known_detail(&self, type_name: &'static str) -> Detail {
        let Some(buffered) = LazyCell::get(&self.call.buffered) else { return Detail::Everything };
        buffered.borrow().loosened.get(&(index(self.view), type_name)).copied().unwrap_or_default()
    }

    /// Prepares another attempt, if one could help. Either way it returns the fault that says most so far.
    #[cold]
    fn loosen(
        &mut self,
        type_name: &'static str,
        mut fault: Fault,
        earlier: Option<Fault>,
    ) -> Result<Fault, Fault> {
        let mut buffered = self.call.buffered.borrow_mut();
        let could_help = !fault.finalise() && buffered.has_newtypes && !self.call.is_stopped();
        let next = match self.detail {
            Detail::Everything if could_help => Some(Detail::NoNewtypes),
            // Copying shared nodes can cost much, so it is tried only for a type that has refused one.
            Detail::NoNewtypes if could_help && fault.refuses_newtype() => Some(Detail::NoPointers),
            _ => None,
        };
        let fault = earlier.filter(|earlier| !earlier.refuses_newtype()).unwrap_or(fault);
        let Some(detail) = next else { return Err(fault) };
        self.detail = detail;
        buffered.loosened.insert((index(self.view), type_name), detail);
        self.call.allow_rereading();
        Ok(fault)
    }

    /// Pays for the contents of this node, but not for theirs.
    #[inline]
    pub fn open(&self) -> Result<(), Fault> {
        self.call.spend(self.view.run().len() * VALUE_BYTES + self.view.contents().len())
    }

    /// The value inside a pointer's node with this reserved name.
    #[inline]
    pub fn inside(&self, name: &str) -> Option<View<'c>> {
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
    fn enter(&mut self, kind: Kind) -> Result<(), Fault> {
        let mut inner = *self;
        inner.skip_pointers()?;
        if inner.view.kind() == kind && inner.inside(WEAK).is_none() && inner.step_in()? {
            *self = inner;
        }
        Ok(())
    }

    fn is_none(&self) -> Result<bool, Fault> {
        let mut inner = *self;
        inner.skip_pointers()?;
        Ok(matches!(inner.view.kind(), Kind::Optional | Kind::Null) && inner.view.is_empty())
    }

    fn unfit<V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Fault> {
        Err(Fault::unfit(&visitor, self.view))
    }

    /// The key that this text spells, if it is the usual spelling: `"01"` must not collide with `"1"`.
    fn spelled<T: std::str::FromStr + ToString>(&self) -> Option<T> {
        let text = self.view.as_str().filter(|_| self.is_key)?;
        text.parse().ok().filter(|key: &T| key.to_string() == text)
    }

    fn leaf<V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Fault> {
        visit_scalar(self.view.value(), visitor).unwrap_or_else(|visitor| {
            self.open()?;
            match (self.view.as_str(), self.view.as_bytes()) {
                (Some(text), _) => self.loans.visit_text(text, visitor),
                (_, Some(bytes)) => self.loans.visit_bytes(bytes, visitor),
                _ => self.unfit(visitor),
            }
        })
    }

    fn bytes<V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Fault> {
        if self.view.kind() == Kind::Bytes { self.leaf(visitor) } else { access::visit_items(self, visitor) }
    }

    /// The number here if it is too large or too exact for a scalar, once it is paid for.
    #[inline]
    fn big(&self) -> Result<Option<Big>, Fault> {
        if !number::is_big(self.view) {
            return Ok(None);
        }
        self.open()?;
        self.view.children().try_for_each(|view| Self { view, ..*self }.open())?;
        Ok(Big::of(self.view))
    }

    /// An integer that no scalar holds is rounded only for serde's buffer, where a float may be waiting for it.
    fn any_big<V: Visitor<'de>>(&self, big: Big, visitor: V) -> Result<V::Value, Fault> {
        let may_round = !big.is_integer() || is_buffer::<V::Value>();
        match (big.integer(), big.integer(), big.double().filter(|_| may_round)) {
            (Some(signed), ..) => visitor.visit_i64(signed),
            (_, Some(unsigned), _) => visitor.visit_u64(unsigned),
            (.., Some(double)) => visitor.visit_f64(double),
            _ => self.unfit(visitor),
        }
    }

    fn any_newtype<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        if self.view.is_empty() {
            return visitor.visit_unit();
        }
        let is_buffer = is_buffer::<V::Value>();
        if is_buffer && self.is_key && self.inside(STRONG).is_some() {
            return self.pointer_key(visitor);
        }
        if is_buffer
            && self.detail != Detail::NoPointers
            && self.inside(STRONG).or(self.inside(WEAK)).is_some()
        {
            let ticket = self.call.buffered.borrow_mut().ticket(self);
            return visitor
                .visit_newtype_struct(SeqAccessDeserializer::new(TicketParts::new(ticket, *self.loans)));
        }
        self.step_in()?;
        // From its buffer serde takes no newtype as the key of a flattened map, but puts one around text.
        let is_plain_key = self.is_key && (self.view.kind() == Kind::Text || self.inside(STRONG).is_some());
        if is_buffer && self.detail == Detail::Everything && !is_plain_key {
            self.call.buffered.borrow_mut().has_newtypes = true;
            self.deeper(|reader| visitor.visit_newtype_struct(reader))
        } else {
            self.deeper(|reader| reader.deserialize_any(visitor))
        }
    }

    /// Gives a ticket in a form that serde takes for the key of a flattened map: text or bytes.
    fn pointer_key<V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Fault> {
        let ticket = self.call.buffered.borrow_mut().ticket(self);
        let mut inner = *self;
        inner.step_in()?;
        while inner.view.kind() == Kind::Newtype && inner.inside(STRONG).is_none() && inner.step_in()? {}
        let (text, bytes) = (inner.view.as_str(), inner.view.as_bytes());
        let Some(contents) = text.map(str::as_bytes).or(bytes).filter(|contents| !contents.is_empty()) else {
            return visitor.visit_bytes(&buffer::spell_key(ticket));
        };
        let lent = text.map_or_else(
            || self.loans.lend_bytes(contents),
            |text| self.loans.lend_text(text).map(str::as_bytes),
        );
        self.call.buffered.borrow_mut().name_key(lent.unwrap_or(contents), ticket);
        match text {
            Some(text) => self.loans.visit_text(text, visitor),
            None => self.loans.visit_bytes(contents, visitor),
        }
    }

    /// Moves into a pointer. In a graph from elsewhere, the value is its own pointer.
    pub fn enter_strong(&mut self) {
        let Some(value) = self.inside(STRONG) else { return };
        // Another holder may have been the first to write it, nearer the root.
        if self.view.cell().is_some_and(|cell| cell.is_shared()) {
            self.max_depth = self.call.max_depth(depth::levels());
        }
        self.view = value;
    }

    /// Tells a weak pointer its target, which is left unread.
    fn weak<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let target = self.inside(WEAK).unwrap_or(self.view);
        if !target.kind().is_node() && target.kind() != Kind::Null {
            return self.unfit(visitor);
        }
        let _offer = Offer::new(&READING, index(target));
        visitor.visit_newtype_struct(self)
    }
}

/// Gives the visitor back if `value` is a node, or half of a character.
#[inline]
pub(super) fn visit_scalar<'de, V: Visitor<'de>>(
    value: Value,
    visitor: V,
) -> Result<Result<V::Value, Fault>, V> {
    Ok(match value {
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
        Value::Char16(unit) if let Some(value) = char::from_u32(unit.into()) => visitor.visit_char(value),
        Value::Char16(_) | Value::Node(_) => return Err(visitor),
    })
}

pub(super) fn index(view: View<'_>) -> Option<u32> {
    view.node_id().map(|id| id.index)
}

macro_rules! numbers {
    ($($method:ident $visit:ident $convert:expr, $convert_big:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.skip_pointers()?;
            let number = match $convert(self.view.value()) {
                None => self.big()?.as_ref().and_then($convert_big).or_else(|| self.spelled()),
                number => number,
            };
            match number {
                Some(number) => visitor.$visit(number),
                None => self.unfit(visitor),
            }
        }
    )*};
}

/// Methods that take some kinds and refuse the rest.
macro_rules! by_kind {
    ($($($method:ident($($unused:ty),*))|+ => $fits:ident, $read:expr;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Fault> {
            self.skip_pointers()?;
            if $fits(self.view) { $read(self, visitor) } else { self.unfit(visitor) }
        }
    )+)*};
}

/// serde_json's `Value` takes a float that is not finite for null, with no error.
pub(super) fn makes_it_null<T>(float: Value) -> bool {
    type_name::<T>() == type_name::<serde_json::Value>()
        && number::double(float).is_some_and(|float| !float.is_finite())
}

fn is_textual(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Text | Kind::Char | Kind::Char16)
}

fn is_sequence(view: View<'_>) -> bool {
    let kind = view.kind();
    matches!(kind, Kind::List | Kind::Tuple | Kind::Set)
        || kind.is_array()
        || (kind == Kind::Bytes && !number::is_big(view))
}

fn is_keyed(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Map | Kind::Record) && !number::is_big(view)
}

pub(super) fn is_unit(view: View<'_>) -> bool {
    matches!(view.kind(), Kind::Null | Kind::Unit | Kind::Newtype) && view.is_empty()
}

impl<'de> Deserializer<'de> for &mut Reader<'_, 'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let kind = self.view.kind();
        if let Some(big) = self.big()? {
            return self.any_big(big, visitor);
        }
        if kind.is_container() && is_buffer::<V::Value>() {
            self.buffered += 1;
            self.call.check_replay(self.buffered as usize)?;
        }
        match kind {
            Kind::Optional if self.step_in()? => self.deeper(|reader| visitor.visit_some(reader)),
            Kind::Optional => visitor.visit_none(),
            Kind::Newtype => self.any_newtype(visitor),
            Kind::Variant => access::visit_variant_as_data(self, visitor),
            Kind::Map | Kind::Record => access::visit_entries(self, visitor),
            _ if kind.is_container() || kind.is_array() => access::visit_items(self, visitor),
            Kind::F32 | Kind::F64 if makes_it_null::<V::Value>(self.view.value()) => self.unfit(visitor),
            _ => self.leaf(visitor),
        }
    }

    numbers! {
        deserialize_bool visit_bool |value| if let Value::Bool(value) = value { Some(value) } else { None }, |_| None;
        deserialize_i8 visit_i8 number::integer, Big::integer;
        deserialize_i16 visit_i16 number::integer, Big::integer;
        deserialize_i32 visit_i32 number::integer, Big::integer;
        deserialize_i64 visit_i64 number::integer, Big::integer;
        deserialize_i128 visit_i128 number::integer, Big::integer;
        deserialize_u8 visit_u8 number::integer, Big::integer;
        deserialize_u16 visit_u16 number::integer, Big::integer;
        deserialize_u32 visit_u32 number::integer, Big::integer;
        deserialize_u64 visit_u64 number::integer, Big::integer;
        deserialize_u128 visit_u128 number::integer, Big::integer;
        deserialize_f32 visit_f32 number::single, Big::single;
        deserialize_f64 visit_f64 number::double, Big::double;
    }

    by_kind! {
        deserialize_char() | deserialize_str() | deserialize_string() => is_textual, Reader::leaf;
        deserialize_bytes() | deserialize_byte_buf() => is_sequence, Reader::bytes;
        deserialize_unit() | deserialize_unit_struct(&'static str) => is_unit, Self::deserialize_any;
        deserialize_seq() | deserialize_tuple(usize) | deserialize_tuple_struct(&'static str, usize)
            => is_sequence, access::visit_items;
        deserialize_map() => is_keyed, access::visit_entries;
    }

    /// A decimal is a number, except to a struct that asks for its parts.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.skip_pointers()?;
        let wants_parts =
            || self.view.kind() == Kind::Record && self.view.field_names().all(|name| fields.contains(&name));
        if is_keyed(self.view) || wants_parts() {
            access::visit_entries(self, visitor)
        } else {
            self.unfit(visitor)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.is_none()? {
            return visitor.visit_none();
        }
        self.enter(Kind::Optional)?;
        self.deeper(|reader| visitor.visit_some(reader))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name == WEAK {
            return self.weak(visitor);
        }
        let _offer = (name == STRONG).then(|| Offer::new(&READING, index(self.view)));
        if name == STRONG {
            self.enter_strong();
        } else {
            self.enter(Kind::Newtype)?;
        }
        self.deeper(|reader| visitor.visit_newtype_struct(reader))
    }

    fn deserialize_enum<V: Visitor<'de>>(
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
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let mut in_option = false;
        while matches!(self.view.kind(), Kind::Newtype | Kind::Optional) && !self.view.is_empty() {
            if self.is_key && self.inside(STRONG).is_some() {
                return self.pointer_key(visitor);
            }
            in_option |= self.view.kind() == Kind::Optional;
            self.step_in()?;
        }
        if !is_unit(self.view) && self.view.kind() != Kind::Optional {
            return self.deserialize_any(visitor);
        }
        if in_option { self.unfit(visitor) } else { visitor.visit_unit() }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }
}
