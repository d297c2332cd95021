//! Handing a container's children to a visitor, and noting in a fault which one it came from.

use serde::de::value::{BorrowedStrDeserializer, U32Deserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::fault::Fault;
use super::identity::{self, STRONG, WEAK};
use super::read::{Reader, index, is_unit};
use crate::graph::label::Names;
use crate::{Kind, Value, View};

/// A name is stored once however often it is used, so the part of it beyond this counts as expansion.
const FREE_NAME_BYTES: usize = 256;

struct Children<'c, 'g> {
    container: View<'g>,
    /// Reads the child that was last advanced to.
    child: Reader<'c, 'g>,
    /// Counts the keys of a map as well as its values.
    offset: usize,
    buffered: u32,
    names: Names<'g>,
}

impl<'c, 'g> Children<'c, 'g> {
    #[inline]
    fn of(reader: &Reader<'c, 'g>) -> Self {
        let names = reader.view.label().map(|label| label.members()).unwrap_or_default();
        Self { container: reader.view, child: *reader, offset: 0, buffered: reader.buffered, names }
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
        self.child.buffered = self.buffered;
        self.offset += 1;
        Some(())
    }

    #[cold]
    fn blame(&self, fault: Fault) -> Fault {
        fault.inside(self.container.value(), self.offset - 1)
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

pub(super) fn visit_items<'g, V: Visitor<'g>>(
    reader: &Reader<'_, 'g>,
    visitor: V,
) -> Result<V::Value, Fault> {
    reader.open()?;
    let mut items = Children::of(reader);
    let visited = visitor.visit_seq(&mut items);
    items.close(visited)
}

pub(super) fn visit_entries<'g, V: Visitor<'g>>(
    reader: &Reader<'_, 'g>,
    visitor: V,
) -> Result<V::Value, Fault> {
    reader.open()?;
    let mut entries = Children::of(reader);
    let visited = visitor.visit_map(&mut entries);
    entries.close(visited)
}

/// A variant for a visitor that did not ask for one: its name, or a map from that to its payload.
/// Serde's buffer refuses enums, and reads them back from these two forms.
pub(super) fn visit_variant_as_data<'g, V: Visitor<'g>>(
    reader: &Reader<'_, 'g>,
    visitor: V,
) -> Result<V::Value, Fault> {
    match reader.view.variant() {
        Some((_, name)) if reader.view.is_empty() => visitor.visit_borrowed_str(paid_name(reader, name)?),
        _ => visit_entries(reader, visitor),
    }
}

#[inline]
fn paid_name<'g>(reader: &Reader<'_, 'g>, name: &'g str) -> Result<&'g str, Fault> {
    reader.spend(name.len().saturating_sub(FREE_NAME_BYTES)).map(|()| name)
}

impl<'g> SeqAccess<'g> for Children<'_, 'g> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'g>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.advance().is_none() {
            return Ok(None);
        }
        self.child.read(seed).map(Some).map_err(|fault| self.blame(fault))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

impl<'g> MapAccess<'g> for Children<'_, 'g> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'g>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if self.is_map() {
            return self.next_element_seed(seed);
        }
        let Some(name) = self.names.next() else { return Ok(None) };
        seed.deserialize(BorrowedStrDeserializer::new(paid_name(&self.child, name)?)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'g>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        if self.advance().is_none() {
            return Err(Fault::mismatch("a value", "the end of the map"));
        }
        self.child.read(seed).map_err(|fault| self.blame(fault))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

/// One case of an enum: a variant or, as JSON has them, a name or a map from one name to the payload.
pub(super) struct Case<'r, 'c, 'g> {
    whole: &'r Reader<'c, 'g>,
    name: &'g str,
}

impl<'r, 'c, 'g> Case<'r, 'c, 'g> {
    pub fn of(whole: &'r Reader<'c, 'g>) -> Option<Self> {
        let view = whole.view;
        let name = match view.kind() {
            Kind::Variant => view.variant()?.1,
            Kind::Map if view.len() == 1 => view.children().next()?.as_str()?,
            _ => view.as_str()?,
        };
        Some(Self { whole, name })
    }

    fn payload(&self) -> Option<Reader<'c, 'g>> {
        let mut payload = *self.whole;
        (payload.view, payload.is_key) = (payload.view.children().next_back()?, false);
        Some(payload)
    }

    fn with_payload<T>(self, read: impl FnOnce(&mut Reader<'c, 'g>) -> Result<T, Fault>) -> Result<T, Fault> {
        let view = &self.whole.view;
        match &mut self.payload() {
            Some(payload) => read(payload).map_err(|fault| fault.inside(view.value(), view.run().len() - 1)),
            None => Err(Fault::unfit(&"a variant with a payload", *view)),
        }
    }
}

impl<'g> EnumAccess<'g> for Case<'_, '_, 'g> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'g>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        self.whole.open()?;
        let name = BorrowedStrDeserializer::<Fault>::new(paid_name(self.whole, self.name)?);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'g> VariantAccess<'g> for Case<'_, '_, 'g> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match self.payload() {
            Some(payload) if !is_unit(payload.view) => {
                Err(Fault::unfit(&"a variant with no payload", self.whole.view))
            }
            _ => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'g>>(self, seed: S) -> Result<S::Value, Fault> {
        self.with_payload(|payload| payload.read(seed))
    }

    fn tuple_variant<V: Visitor<'g>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.with_payload(|payload| payload.deserialize_tuple(len, visitor))
    }

    fn struct_variant<V: Visitor<'g>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.with_payload(|payload| payload.deserialize_map(visitor))
    }
}

/// A pointer spelled out for serde's buffer, in the form that `sharing` reads back.
pub(super) struct PointerParts<'c, 'g> {
    name: Option<&'static str>,
    node: Option<u32>,
    pointer: Reader<'c, 'g>,
    /// Whether the value is still to be given.
    has_value: bool,
}

impl<'c, 'g> PointerParts<'c, 'g> {
    pub fn of(pointer: &Reader<'c, 'g>) -> Option<Self> {
        let (name, node) = match pointer.inside(WEAK) {
            Some(target) => (WEAK, index(target)),
            None => pointer.inside(STRONG).map(|_| (STRONG, index(pointer.view)))?,
        };
        let has_value = name == STRONG && !node.is_some_and(identity::was_read);
        Some(Self { name: Some(name), node, pointer: *pointer, has_value })
    }
}

impl<'g> SeqAccess<'g> for PointerParts<'_, 'g> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'g>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        if let Some(name) = self.name.take() {
            return seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some);
        }
        if let Some(node) = self.node.take() {
            return seed.deserialize(U32Deserializer::new(node)).map(Some);
        }
        if !std::mem::take(&mut self.has_value) {
            return Ok(None);
        }
        self.pointer.step_in()?;
        seed.deserialize(&mut self.pointer).map(Some)
    }
}
