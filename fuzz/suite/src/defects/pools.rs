//! C2: a thread-safe pool hands out an instance too early, or changes while instances are in use.

use std::io::{Read, Write};
use std::sync::Arc;

use truecopy::{Graph, Handler, Value, View};
use truecopy_harness::Outcome;
use truecopy_harness::schedule::Lock;

use super::wrappers::{Layer, Racy, encoded, encoding};
use crate::tested::store::Store;
use crate::tested::{Tested, Wire};

defects! {
    "release-before-reset", C2, concurrent_duplicate:
        "a pooled buffer is offered to others first and emptied afterwards"
        => release_before_reset();
    "lost-registration", C2, concurrent_duplicate:
        "registering copies the template and stores it back, with no lock between"
        => Flaw::UnlockedUpdate.over_reference();
    "registration-misses-loans", C2, concurrent_duplicate:
        "a late registration reaches idle instances, but not those on loan"
        => Flaw::MissesLoans.over_reference();
    "lock-order", C2, concurrent_duplicate:
        "borrowing and registering take the pool's two locks in opposite orders"
        => Flaw::LockOrder.over_reference();
}

fn release_before_reset() -> Box<dyn Tested> {
    let pool = Racy::<Vec<Racy<Vec<u8>>>>::default();
    encoding(move |inner, value, wire, out| {
        let message = encoded(inner, value, wire)?;
        let buffer = pool.with(Vec::pop).unwrap_or_default();
        buffer.with(|buffer| buffer.extend(message));
        let written = out.write_all(&buffer.with(|buffer| buffer.clone()));
        pool.with(|idle| idle.push(buffer.clone()));
        buffer.with(Vec::clear);
        Ok(written?)
    })
}

/// Shares the codec through a [`Pool`] with this flaw.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    UnlockedUpdate,
    MissesLoans,
    LockOrder,
}

impl Layer for Flaw {
    fn share(&self, inner: &dyn Tested) -> Box<dyn Tested> {
        let (template, idle) = (Arc::new(Lock::new((0, inner.duplicate()))), Arc::default());
        Box::new(Pool { flaw: *self, template, idle })
    }
}

/// An instance, and how many registrations it has seen.
type Instance = (usize, Box<dyn Tested>);

#[derive(Clone)]
struct Pool {
    flaw: Flaw,
    template: Arc<Lock<Instance>>,
    idle: Arc<Lock<Vec<Instance>>>,
}

fn duplicate((generation, subject): &Instance) -> Instance {
    (*generation, subject.duplicate())
}

impl Pool {
    fn borrow(&self) -> Instance {
        let mut idle = self.idle.lock();
        let spare = idle.pop();
        if self.flaw != Flaw::LockOrder {
            drop(idle);
        }
        let template = self.template.lock();
        match spare {
            Some(spare) if spare.0 == template.0 || self.flaw == Flaw::MissesLoans => spare,
            _ => duplicate(&template),
        }
    }

    fn lend<T>(&self, work: impl FnOnce(&mut dyn Tested) -> Outcome<T>) -> Outcome<T> {
        let mut instance = self.borrow();
        let outcome = work(&mut *instance.1);
        self.idle.lock().push(instance);
        outcome
    }
}

impl Tested for Pool {
    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        self.lend(|subject| subject.write_on(value, wire, out))
    }

    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.lend(|subject| subject.read_on(wire, input))
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value> {
        self.lend(|subject| subject.copy(graph, value))
    }

    fn duplicate(&self) -> Box<dyn Tested> {
        Box::new(self.clone())
    }

    fn shared_handle(&self) -> Box<dyn Tested> {
        self.duplicate()
    }

    fn open_state(&self) -> Box<dyn Store> {
        self.template.lock().1.open_state()
    }

    fn restore_state(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        self.lend(|subject| subject.restore_state(input))
    }

    fn register_type(&mut self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()> {
        let mut template = self.template.lock();
        let (generation, mut next) = duplicate(&template);
        next.register_type(id, name, handler)?;
        if self.flaw == Flaw::UnlockedUpdate {
            drop(template);
            template = self.template.lock();
        }
        *template = (generation + 1, next);
        self.idle.lock().clear();
        Ok(())
    }
}
