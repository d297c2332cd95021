//! Handing a container's children to a visitor, for the direct reader.

use std::marker::PhantomData;
use std::slice;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::super::fault::Fault;
use super::definitions::Name;
use super::read::Reader;
use super::survey::Head;
use crate::Kind;

pub(super) struct Children<'r, 'de> {
    below: Reader<'r, 'de>,
    left: usize,
    /// The offset of the tag after its last child's.
    end: usize,
    /// Those of a record, or of a variant that is given as a map. A map has none.
    names: Option<slice::Iter<'r, Name>>,
}

impl<'r, 'de> Children<'r, 'de> {
    /// Those of the value that `reader` has just passed.
    #[inline(always)]
    pub fn of(reader: Reader<'r, 'de>, count: u64) -> Result<Self, Fault> {
        let below = reader.below(count)?;
        let end = below.offsets.tag.get().wrapping_add(count as usize);
        Ok(Self { below, left: count as usize, end, names: None })
    }

    #[inline(always)]
    pub fn visit_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        let visited = visitor.visit_seq(Items(&mut self));
        self.close(visited)
    }

    #[inline(always)]
    pub fn visit_map<V: Visitor<'de>>(mut self, head: Head<'r>, visitor: V) -> Result<V::Value, Fault> {
        self.names = head.label.filter(|_| head.kind != Kind::Map).map(|label| label.names.iter());
        if self.names.is_none() && !self.left.is_multiple_of(2) {
            return Err(self.below.give_up());
        }
        let visited = visitor.visit_map(&mut self);
        self.close(visited)
    }

    /// The cursor is where it should be only if the visitor took every child, and each type read its value.
    #[inline(always)]
    pub fn close<T>(&self, visited: Result<T, Fault>) -> Result<T, Fault> {
        if visited.is_err() || self.left > 0 || self.below.offsets.tag.get() != self.end {
            self.below.source.has_given_up.set(true);
        }
        visited
    }

    #[inline(always)]
    fn advance(&mut self) -> Result<Reader<'r, 'de>, Fault> {
        self.left = self.left.checked_sub(1).ok_or_else(|| self.below.give_up())?;
        Ok(self.below)
    }

    /// The graph's reader might try a type that fails again with less detail, so no caller may recover from it here.
    #[inline(always)]
    fn noting<T>(&self, read: Result<T, Fault>) -> Result<T, Fault> {
        if read.is_err() {
            self.below.source.has_given_up.set(true);
        }
        read
    }

    #[inline(always)]
    pub fn next<T>(&mut self, read: impl FnOnce(Reader<'_, 'de>) -> Result<T, Fault>) -> Result<T, Fault> {
        let child = self.advance()?;
        self.noting(read(child))
    }
}

/// Not `&mut Children`, for which serde's forwarding is not always inlined.
struct Items<'i, 'r, 'de>(&'i mut Children<'r, 'de>);

impl<'de> SeqAccess<'de> for Items<'_, '_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.0.left == 0 {
            Ok(None)
        } else {
            let child = self.0.advance()?;
            self.0.noting(seed.deserialize(child)).map(Some)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(PhantomData)
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.0.left)
    }
}

impl<'de> MapAccess<'de> for Children<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some(names) = &mut self.names else { return Items(self).next_element_seed(seed) };
        let name = names.next().map(|name| name.get(self.below.source.labels));
        name.map(|name| seed.deserialize(BorrowedStrDeserializer::new(name))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.next(|child| seed.deserialize(child))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(if self.names.is_some() { self.left } else { self.left.div_ceil(2) })
    }
}

/// A variant, with its payload as its only child.
pub(super) struct Case<'c, 'r, 'de> {
    pub name: &'de str,
    pub payload: &'c mut Children<'r, 'de>,
}

impl<'de> EnumAccess<'de> for Case<'_, '_, 'de> {
    type Error = Fault;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Fault>::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for Case<'_, '_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    #[inline(always)]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        self.payload.next(|payload| seed.deserialize(payload))
    }

    #[inline(always)]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.payload.next(|payload| payload.deserialize_tuple(len, visitor))
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.payload.next(|payload| payload.deserialize_struct("", fields, visitor))
    }
}
