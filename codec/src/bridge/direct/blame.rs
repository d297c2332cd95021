//! The path of a fault in the direct writer. Each step needs a container, so a small one stands in for it.

use super::super::fault::Fault;
use super::names::{Head, Place};
use super::tier::Tier;
use super::write::Pen;
use crate::field::PLAIN;
use crate::{Graph, Result, Value};

impl Pen {
    fn blame(
        &mut self,
        fault: Fault,
        offset: usize,
        stand_in: impl FnOnce(&mut Graph) -> Result<Value>,
    ) -> Fault {
        match stand_in(self.stand_ins.get_or_insert_default()) {
            Ok(container) => fault.inside(container, offset),
            Err(error) => error.into(),
        }
    }

    #[cold]
    pub fn blame_variant(&mut self, fault: Fault, place: Place) -> Fault {
        let Head { type_name, index, member: name, .. } = self.names.head(place);
        self.blame(fault, 0, |graph| graph.variant(type_name, index, name, Some(Value::Null)))
    }

    pub fn blame_field(&mut self, fault: Fault, name: &'static str) -> Fault {
        self.blame(fault, 0, |graph| graph.record("", [(name, Value::Null)]))
    }

    pub fn blame_item(&mut self, fault: Fault, offset: usize) -> Fault {
        self.blame(fault, offset, |graph| graph.list([Value::Null]))
    }

    /// The fault is at `offset` in the map whose first key has the index `first` in `tier`.
    pub fn blame_entry(&mut self, fault: Fault, tier: &mut Tier, first: usize, offset: usize) -> Fault {
        if offset.is_multiple_of(2) {
            return self.blame(fault, offset, |graph| graph.map([(Value::Null, Value::Null)]));
        }
        let (mut key, mut record) = (tier.extract(first + offset - 1, &self.names.definitions), Vec::new());
        let assembled = key.assemble(&mut self.names, &mut self.assembly, &mut record);
        self.blame(fault, 1, |graph| {
            let key = assembled.and_then(|()| PLAIN.decode(&record))?;
            let key = PLAIN.with(|codec| codec.copy_into(&key, graph))?;
            graph.map([(key, Value::Null)])
        })
    }
}
