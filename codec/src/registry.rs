//! Registered types: a compact id, and perhaps a handler, for a type name.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::excerpt;
use crate::{ErrorKind, Handler, Result};

#[derive(Clone)]
pub(crate) struct Registration {
    pub id: u32,
    pub name: String,
    /// Written beside the id, so that a reader with another type under it notices.
    pub fingerprint: u32,
}

/// The part that never changes once built, and so is shared between duplicates.
#[derive(Clone, Default)]
struct Names {
    types: Vec<Registration>,
    by_id: BTreeMap<u32, usize>,
    by_name: BTreeMap<String, usize>,
}

struct Installed {
    handler: Box<dyn Handler>,
    /// The record for which the handler was last reset.
    record: u64,
}

/// Types are addressed by their slot: the order in which they were registered.
#[derive(Default)]
pub(crate) struct Registry {
    names: Arc<Names>,
    handlers: Vec<Option<Installed>>,
    has_handlers: bool,
    has_uncopyable: bool,
    record: u64,
}

impl Registry {
    pub fn register(&mut self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Result<()> {
        let refuse = |reason| Err(ErrorKind::RegistrationRefused { id, name: excerpt(name), reason }.into());
        if name.is_empty() {
            return refuse("the name is empty".to_owned());
        }
        if let Some(slot) = self.slot_of_id(id) {
            return refuse(format!("the id belongs to {:?}", excerpt(&self.get(slot).name)));
        }
        if let Some(slot) = self.slot_of_name(name) {
            return refuse(format!("it has id {} already", self.get(slot).id));
        }
        self.has_uncopyable |= handler.as_ref().is_some_and(|handler| !handler.can_copy());
        self.has_handlers |= handler.is_some();
        let names = Arc::make_mut(&mut self.names);
        names.by_id.insert(id, names.types.len());
        names.by_name.insert(name.to_owned(), names.types.len());
        names.types.push(Registration {
            id,
            name: name.to_owned(),
            fingerprint: crc32fast::hash(name.as_bytes()),
        });
        self.handlers.push(handler.map(|handler| Installed { handler, record: self.record }));
        Ok(())
    }

    pub fn duplicate(&self) -> Self {
        let duplicate =
            |installed: &Installed| Installed { handler: installed.handler.duplicate(), record: 0 };
        Self {
            names: Arc::clone(&self.names),
            handlers: self.handlers.iter().map(|installed| installed.as_ref().map(duplicate)).collect(),
            record: 0,
            ..*self
        }
    }

    pub fn slot_of_id(&self, id: u32) -> Option<usize> {
        self.names.by_id.get(&id).copied()
    }

    #[inline]
    pub fn slot_of_name(&self, name: &str) -> Option<usize> {
        self.names.by_name.get(name).copied()
    }

    pub fn get(&self, slot: usize) -> &Registration {
        &self.names.types[slot]
    }

    pub fn has_handlers(&self) -> bool {
        self.has_handlers
    }

    pub fn has_uncopyable(&self) -> bool {
        self.has_uncopyable
    }

    pub fn is_handled(&self, slot: usize) -> bool {
        self.handlers[slot].is_some()
    }

    pub fn declines_to_copy(&self, name: &str) -> bool {
        let installed = self.slot_of_name(name).and_then(|slot| self.handlers[slot].as_ref());
        installed.is_some_and(|installed| !installed.handler.can_copy())
    }

    pub fn begin_record(&mut self) {
        self.record += 1;
    }

    /// Resets the handler before its first use in a record, not after its last, so that neither an
    /// error nor a panic can leave state behind.
    pub fn handler(&mut self, slot: usize) -> &mut dyn Handler {
        let installed = self.handlers[slot].as_mut().expect("callers check `is_handled`");
        if installed.record != self.record {
            installed.handler.reset();
            installed.record = self.record;
        }
        &mut *installed.handler
    }
}
