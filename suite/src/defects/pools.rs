//! C2: a thread-safe pool hands out an instance too early, or changes while instances are in use.

use std::io::{Read, Write};
use std::sync::Arc;

use truecopy::{Graph, Handler, Value, View};
use truecopy_harness::internals::Wire;
use truecopy_harness::internals::schedule::Lock;
use truecopy_harness::{Outcome, Subject};

use super::Defect;
use super::wrappers::{Layer, Racy, encoded, sound_copy, sound_register};

const TARGET: &str = "concurrent_duplicate";

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "release-before-reset",
        "C2",
        TARGET,
        "a pooled buffer is offered to others first and emptied afterwards",
        || BufferPool::default().over_reference(),
    ),
    Defect::new(
        "lost-registration",
        "C2",
        TARGET,
        "registering copies the template and stores it back, with no lock between",
        || Flaw::UnlockedUpdate.over_reference(),
    ),
    Defect::new(
        "registration-misses-loans",
        "C2",
        TARGET,
        "a late registration reaches idle instances, but not those on loan",
        || Flaw::MissesLoans.over_reference(),
    ),
    Defect::new(
        "lock-order",
        "C2",
        TARGET,
        "borrowing and registering take the pool's two locks in opposite orders",
        || Flaw::LockOrder.over_reference(),
    ),
];

#[derive(Clone, Default)]
struct BufferPool(Racy<Vec<Racy<Vec<u8>>>>);

impl Layer for BufferPool {
    fn encode(
        &mut self,
        inner: &mut dyn Subject,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        let message = encoded(inner, value, wire)?;
        let buffer = self.0.with(Vec::pop).unwrap_or_default();
        buffer.with(|buffer| buffer.extend(message));
        let written = out.write_all(&buffer.with(|buffer| buffer.clone()));
        self.0.with(|idle| idle.push(buffer.clone()));
        buffer.with(Vec::clear);
        Ok(written?)
    }
}

/// Shares the codec through a [`Pool`] with this flaw.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    UnlockedUpdate,
    MissesLoans,
    LockOrder,
}

impl Layer for Flaw {
    fn share(&self, inner: &dyn Subject) -> Option<Box<dyn Subject>> {
        let (template, idle) = (Arc::new(Lock::new((0, inner.duplicate()?))), Arc::default());
        Some(Box::new(Pool { flaw: *self, template, idle }))
    }
}

/// An instance, and how many registrations it has seen.
type Instance = (usize, Box<dyn Subject>);

#[derive(Clone)]
struct Pool {
    flaw: Flaw,
    template: Arc<Lock<Instance>>,
    idle: Arc<Lock<Vec<Instance>>>,
}

fn duplicate((generation, subject): &Instance) -> Outcome<Instance> {
    Ok((*generation, subject.duplicate().ok_or("it cannot be duplicated")?))
}

impl Pool {
    fn borrow(&self) -> Outcome<Instance> {
        let mut idle = self.idle.lock();
        let spare = idle.pop();
        if self.flaw != Flaw::LockOrder {
            drop(idle);
        }
        let template = self.template.lock();
        match spare {
            Some(spare) if spare.0 == template.0 || self.flaw == Flaw::MissesLoans => Ok(spare),
            _ => duplicate(&template),
        }
    }

    fn lend<T>(&self, work: impl FnOnce(&mut dyn Subject) -> Outcome<T>) -> Outcome<T> {
        let mut instance = self.borrow()?;
        let outcome = work(&mut *instance.1);
        self.idle.lock().push(instance);
        outcome
    }

    fn install(&self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()> {
        let mut template = self.template.lock();
        let (generation, mut next) = duplicate(&template)?;
        sound_register(&mut *next, id, name, handler)?;
        if self.flaw == Flaw::UnlockedUpdate {
            drop(template);
            template = self.template.lock();
        }
        *template = (generation + 1, next);
        self.idle.lock().clear();
        Ok(())
    }
}

impl Subject for Pool {
    truecopy_harness::on_the_default_wire!();

    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        self.lend(|subject| subject.write_on(value, wire, out))
    }

    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.lend(|subject| subject.read_on(wire, input))
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        Some(self.lend(|subject| sound_copy(subject, graph, value)))
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        Some(Box::new(self.clone()))
    }

    fn register_type(
        &mut self,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Option<Outcome<()>> {
        Some(self.install(id, name, handler))
    }
}
