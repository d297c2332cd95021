//! Handing a container's children to a visitor, and noting in a fault which one it came from.

use serde::Deserialize;
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::fault::Fault;
use super::read::{Reader, is_unit};
use crate::graph::label::Names;
use crate::{Kind, Value, View};

/// A name is stored once however often it is used, so the part of it beyond this counts as expansion.
pub(super) const FREE_NAME_BYTES: usize = 256;

struct Children<'c, 'de> {
    container: View<'c>,
    /// Reads the child that was last advanced to.
    child: Reader<'c, 'de>,
    /// Counts the keys of a map as well as its values.
    offset: usize,
    /// The container's, which reading a child may change.
    buffered: u32,
    max_depth: usize,
    names: Names<'c>,
}

impl<'c, 'de> Children<'c, 'de> {
    #[inline]
    fn of(reader: &Reader<'c, 'de>) -> Self {
        let names = reader.view.label().map(|label| label.members()).unwrap_or_default();
        let Reader { view: container, buffered, max_depth, .. } = *reader;
        Self { container, child: *reader, offset: 0, buffered, max_depth, names }
    }

    #[inline]
    fn left(&self) -> usize {
        self.container.len() - if self.is_map() { self.offset / 2 } else { self.offset }
    }

    #[inline]
    fn is_map(&self) -> bool {
        self.container.kind() == Kind::Map
    }

    #[inline]
    fn advance(&mut self) -> Option<()> {
        let view = self.container;
        self.child.view = match view.as_bytes() {
            Some(bytes) => view.graph.view(Value::U8(*bytes.get(self.offset)?)).ok()?,
            None if view.kind().is_array() => view.get(self.offset)?,
            None => view.child(view.run().nth(self.offset)?),
        };
        self.child.is_key = self.is_map() && self.offset.is_multiple_of(2);
        (self.child.buffered, self.child.max_depth) = (self.buffered, self.max_depth);
        self.offset += 1;
        Some(())
    }

    #[inline]
    fn next<T>(
        &mut self,
        read: impl FnOnce(&mut Reader<'c, 'de>) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        if self.advance().is_none() {
            return Ok(None);
        }
        read(&mut self.child).map(Some).map_err(|fault| fault.inside(self.container.value(), self.offset - 1))
    }

    /// Refuses a container of which the type took only a part.
    #[inline]
    fn close<T>(&self, visited: Result<T, Fault>) -> Result<T, Fault> {
        let (len, left) = (self.container.len(), self.left());
        if left == 0 || visited.is_err() {
            return visited;
        }
        Err(de::Error::invalid_length(len, &format!("a length of {}", len - left).as_str()))
    }
}

pub(super) fn visit_items<'de, V: Visitor<'de>>(
    reader: &Reader<'_, 'de>,
    visitor: V,
) -> Result<V::Value, Fault> {
    reader.open()?;
    let mut items = Children::of(reader);
    let visited = visitor.visit_seq(&mut items);
    items.close(visited)
}

pub(super) fn visit_entries<'de, V: Visitor<'de>>(
    reader: &Reader<'_, 'de>,
    visitor: V,
) -> Result<V::Value, Fault> {
    reader.open()?;
    let mut entries = Children::of(reader);
    let visited = visitor.visit_map(&mut entries);
    entries.close(visited)
}

/// A variant for a visitor that did not ask for one: its name, or a map from that to its payload.
/// Serde's buffer refuses enums, and reads them back from these two forms.
pub(super) fn visit_variant_as_data<'de, V: Visitor<'de>>(
    reader: &Reader<'_, 'de>,
    visitor: V,
) -> Result<V::Value, Fault> {
    match reader.view.variant() {
        Some((_, name)) if reader.view.is_empty() => read_name(reader, name, AnyValue(visitor)),
        _ => {
            // The fields of a variant were written at the level where a payload is here.
            let has_fields = reader.view.get(0).is_some_and(|payload| {
                matches!(payload.kind(), Kind::Tuple | Kind::Record) && payload.type_name().is_none()
            });
            let max_depth =
                reader.max_depth.saturating_add(has_fields.into()).min(reader.call.max_depth(usize::MAX));
            visit_entries(&Reader { max_depth, ..*reader }, visitor)
        }
    }
}

struct AnyValue<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for AnyValue<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        deserializer.deserialize_any(self.0)
    }
}

#[inline]
fn read_name<'de, S: DeserializeSeed<'de>>(
    reader: &Reader<'_, 'de>,
    name: &str,
    seed: S,
) -> Result<S::Value, Fault> {
    reader.call.spend(name.len().saturating_sub(FREE_NAME_BYTES))?;
    reader.loans.read_name(name, seed)
}

impl<'de> SeqAccess<'de> for Children<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.next(|child| child.read(seed))
    }

    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.next(Reader::read_typed)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

impl<'de> MapAccess<'de> for Children<'_, 'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.is_map() {
            return self.next_element_seed(seed);
        }
        let Some(name) = self.names.next() else { return Ok(None) };
        read_name(&self.child, name, seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.next_element_seed(seed)?.ok_or_else(no_value)
    }

    fn next_value<T: Deserialize<'de>>(&mut self) -> Result<T, Fault> {
        self.next_element()?.ok_or_else(no_value)
    }

    fn next_entry<K: Deserialize<'de>, T: Deserialize<'de>>(&mut self) -> Result<Option<(K, T)>, Fault> {
        let Some(key) = self.next_key()? else { return Ok(None) };
        Ok(Some((key, self.next_value()?)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

#[cold]
fn no_value() -> Fault {
    Fault::mismatch("a value", "the end of the map")
}

/// One case of an enum: a variant or, as JSON has them, a name or a map from one name to the payload.
pub(super) struct Case<'r, 'c, 'de> {
    whole: &'r Reader<'c, 'de>,
    name: &'c str,
}

impl<'r, 'c, 'de> Case<'r, 'c, 'de> {
    pub fn of(whole: &'r Reader<'c, 'de>) -> Option<Self> {
        let view = whole.view;
        let name = match view.kind() {
            Kind::Variant => view.variant()?.1,
            Kind::Map if view.len() == 1 => view.children().next()?.as_str()?,
            _ => view.as_str()?,
        };
        Some(Self { whole, name })
    }

    fn payload(&self) -> Option<Reader<'c, 'de>> {
        let mut payload = *self.whole;
        (payload.view, payload.is_key) = (payload.view.children().next_back()?, false);
        Some(payload)
    }

    fn with_payload<T>(
        self,
        read: impl FnOnce(&mut Reader<'c, 'de>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let view = &self.whole.view;
        match &mut self.payload() {
            Some(payload) => read(payload).map_err(|fault| fault.inside(view.value(), view.run().len() - 1)),
            None => Err(Fault::unfit(&"a variant with a payload", *view)),
        }
    }
}

impl<'de> EnumAccess<'de> for Case<'_, '_, 'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        self.whole.open()?;
        Ok((read_name(self.whole, self.name, seed)?, self))
    }
}

impl<'de> VariantAccess<'de> for Case<'_, '_, 'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match self.payload() {
            Some(payload) if !is_unit(payload.view) => {
                Err(Fault::unfit(&"a variant with no payload", self.whole.view))
            }
            _ => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        self.with_payload(|payload| payload.read(seed))
    }

    fn newtype_variant<T: Deserialize<'de>>(self) -> Result<T, Fault> {
        self.with_payload(|payload| payload.read_typed())
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.with_payload(|payload| payload.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.with_payload(|payload| payload.deserialize_map(visitor))
    }
}
