//! The path of a fault in the direct writer. Each step needs a container, so a small one stands in for it.

use super::super::fault::Fault;
use super::names::{Head, Place};
use super::tier::Tier;
use super::write::Pen;
use crate::field::PLAIN;
use crate::{Error, Graph, Result, Value};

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
        let index = first + offset - 1;
        let (mut key, mut record) = (tier.extract(index, &self.names.definitions), Vec::new());
        let assembled = key.assemble(&mut self.names, &mut self.assembly, &mut record);
        let mut map = None;
        let fault = self.blame(fault, 1, |graph| {
            let key = assembled.and_then(|()| PLAIN.decode(&record))?;
            let key = PLAIN.with(|codec| codec.copy_into(&key, graph))?;
            Ok(*map.insert(graph.map([(key, Value::Null)])?))
        });
        if let Some(pointers) = self.pointers.as_mut().filter(|it| !it.mentions.is_empty()) {
            pointers.blamed_keys.extend(map.map(|map| ((tier.depth, index), map)));
        }
        fault
    }

    /// What a call that ended with `fault` returns.
    #[cold]
    pub fn error(&mut self, fault: Fault, root: &mut Tier) -> Error {
        let mut stand_ins = self.stand_ins.take().unwrap_or_default();
        // This fails only past a limit. The fault is still the one to tell of, with null for each mention.
        let _ = self.link_keys(root, &mut stand_ins);
        fault.into_error(&stand_ins)
    }

    /// A mention's node may lie in any tier, and only the end of the call has them all at hand.
    fn link_keys(&mut self, root: &mut Tier, stand_ins: &mut Graph) -> Result<()> {
        let Some(pointers) = self.pointers.take().filter(|it| !it.blamed_keys.is_empty()) else {
            return Ok(());
        };
        let mut record = Vec::new();
        root.complete(&self.names.definitions);
        root.assemble(&mut self.names, &mut self.assembly, &mut record)?;
        let (mut graph, cell) = pointers.decode(root, &record)?;
        let keys =
            pointers.blamed_keys.iter().map(|&(key, _)| graph.root().child(cell(key) as usize).value());
        let keys = graph.list(Vec::from_iter(keys))?;
        graph.set_root(keys)?;
        let keys = PLAIN.with(|codec| codec.copy_into(&graph, stand_ins))?;
        let keys = Vec::from_iter(stand_ins.view(keys)?.children().map(|key| key.value()));
        pointers.blamed_keys.iter().zip(keys).try_for_each(|(&(_, map), key)| stand_ins.set_key(map, 0, key))
    }
}
