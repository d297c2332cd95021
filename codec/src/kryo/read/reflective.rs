//! Reading the values that name a class in their bodies: a `Class`, and an `EnumSet`.

use super::{Reader, Use};
use crate::graph::cell::Cell;
use crate::kryo::class::{Body, ClassId, Table};
use crate::kryo::jdk::{self, NULL};
use crate::kryo::version::Version;
use crate::{Error, Kind, Result};

impl<V: Version> Reader<'_, V> {
    pub(super) fn class_name(&mut self) -> Result<Cell> {
        let (at, class) = (self.input.at, self.class_for(Use::Mention)?);
        let primitive = jdk::unboxed(class);
        let is_primitive = (V::RULES.flags_every_class || primitive.is_some()) && self.input.flag()?;
        let name = match primitive.filter(|_| is_primitive) {
            None if (is_primitive || class == NULL) && !self.input.forgives() => {
                return Err(Error::malformed("there is no such java.lang.Class").at(at));
            }
            primitive => primitive.unwrap_or(&self.table.class(class).name).to_owned(),
        };
        self.text(name.as_bytes())
    }

    /// It begins with the class of its first member or, if it has none, of the enum's first constant.
    pub(super) fn enum_set(&mut self, class: ClassId, is_jumbo: bool) -> Result<Cell> {
        let (at, said) = (self.input.at, self.class()?);
        let flaw = |what: &str| Err(Error::malformed(format!("an EnumSet {what}")).at(at));
        let Body::Enum { family, constants } = self.table.class(said).body else {
            return flaw("is not of an enum");
        };
        let len = self.input.uv32()?;
        let (start, mut first, mut least) = (self.reserve(len.into())?, 0, 0);
        for position in 0..len {
            let ordinal = self.input.length()? as usize;
            let Some(&constant) =
                self.table.constants[constants.range()].get(ordinal).filter(|_| ordinal >= least)
            else {
                return flaw("has a member that is unknown, or out of order");
            };
            (first, least) = (if position == 0 { ordinal } else { first }, ordinal + 1);
            self.memory.cells[(start + position) as usize] =
                self.node(Cell::spanning(Kind::Variant, 0, 0), constant.label);
        }
        let first = self.table.constants[constants.range()].get(first).map(|constant| constant.class);
        let is_registered = said == family && self.table.class(said).id.is_some();
        if first.is_none_or(|first| first != said && !is_registered)
            || is_jumbo != (constants.len > u64::BITS)
        {
            return flaw("is not of the class that Java gives it");
        }
        let label = match len {
            0 => Table::qualify(self.table, class, family).map_err(|error| error.at(at))?,
            _ => self.table.class(class).label,
        };
        Ok(self.node(Cell::spanning(Kind::Set, start, len), label))
    }
}
