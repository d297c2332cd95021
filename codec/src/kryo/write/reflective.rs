//! Writing the values that name a class in their bodies: a `Class`, and an `EnumSet`.

use super::classify::class_mentioned;
use super::output::put_number;
use super::{Writer, misfit};
use crate::error::excerpt;
use crate::graph::cell::Cell;
use crate::kryo::class::{Body, ClassId, unqualified};
use crate::kryo::jdk;
use crate::kryo::version::Version;
use crate::{Kind, Result};

impl<V: Version> Writer<'_, V> {
    pub(super) fn class_name(&mut self, name: &str) -> Result<()> {
        let primitive = jdk::primitive(name);
        let class = primitive.map_or_else(|| class_mentioned(self.table, name), Ok)?;
        self.put_mention(class)?;
        if V::RULES.flags_every_class || jdk::unboxed(class).is_some() {
            self.memory.out.push(primitive.is_some().into());
        }
        Ok(())
    }

    /// Writes a class that has to be read back as itself.
    pub(super) fn put_mention(&mut self, class: ClassId) -> Result<()> {
        let known = self.table.class(class);
        if known.id.is_some_and(|id| self.table.by_id.get(&id) != Some(&class)) {
            return Err(misfit(format!(
                "the class {:?}, which goes by the id of its enum",
                excerpt(&known.name)
            )));
        }
        self.put_class(class);
        Ok(())
    }

    /// The class in the angle brackets of a container's name, if it has them.
    pub(super) fn stated_element(&mut self, container: Cell) -> Result<Option<ClassId>> {
        let element = unqualified(self.graph.labels.get(container.label()).type_name()).1;
        element.map(|name| class_mentioned(self.table, name)).transpose()
    }

    pub(super) fn enum_set(&mut self, class: ClassId, is_jumbo: bool, set: Cell) -> Result<()> {
        let members = set.start()..set.start() + set.extent();
        let first = match (self.stated_element(set)?, members.clone().next()) {
            (None, Some(first)) => Some(self.class_of(self.place(first).cell)?),
            (Some(stated), None) => match self.table.class(stated).body {
                Body::Enum { family, constants } if family == stated => {
                    self.table.constants[constants.range()].first().map(|constant| constant.class)
                }
                _ => None,
            },
            _ => {
                return Err(self.not_a(class, "must have its enum in its name if it is empty, and only then"));
            }
        };
        let Some((first, Body::Enum { family, constants })) =
            first.map(|first| (first, self.table.class(first).body))
        else {
            return Err(self.not_a(class, "must be of an enum that has constants"));
        };
        if is_jumbo != (constants.len > u64::BITS) {
            return Err(self.not_a(class, &format!("cannot be of an enum with {} constants", constants.len)));
        }
        self.put_class(first);
        put_number(&mut self.memory.out, set.extent());
        self.values += u64::from(set.extent());
        let mut least = 0;
        for place in members.map(|index| super::Place::of(&self.graph.cells, index)) {
            let ordinal =
                place.cell.is(Kind::Variant).then(|| self.graph.labels.get(place.cell.label()).variant_index);
            let is_next = self.class_of(place.cell).is_ok_and(|member| self.table.family(member) == family);
            let Some(ordinal) = ordinal.filter(|&ordinal| is_next && ordinal >= least) else {
                return Err(self.not_a(class, "must hold constants of one enum, in order"));
            };
            least = ordinal + 1;
            self.ordinal(place)?;
        }
        Ok(())
    }
}
