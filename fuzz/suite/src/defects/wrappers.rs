//! The ways in which a fault attaches to the reference codec.

use std::any::Any;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use truecopy::{Graph, Handler, Value, View};
use truecopy_harness::plan::{Node, Plan};
use truecopy_harness::{Outcome, schedule};

use crate::reference;
use crate::tested::reference::Reference;
use crate::tested::seams::{Scheduled, StandIn};
use crate::tested::store::Store;
use crate::tested::{Tested, Wire};

/// The reference codec, with a stand-in behind its seams.
pub(super) fn with_stand_in(stand_in: impl StandIn + 'static) -> Box<dyn Tested> {
    Box::new(Reference::new(Scheduled::with(stand_in)))
}

/// What [`StandIn::meet`] does, on a table of the stand-in's own.
pub(super) fn first_met(table: &mut BTreeMap<u32, u32>, node: u32, position: u32) -> Option<u32> {
    let known = table.get(&node).copied();
    table.entry(node).or_insert(position);
    known
}

/// The hysteresis of an adaptive part: it changes its ways only after the same observation many times in a row.
#[derive(Default)]
pub(super) struct Streak(u32);

impl Streak {
    const LENGTH: u32 = 12;

    /// Whether this observation completes a streak. The next one then starts from nothing.
    pub fn completes(&mut self, holds: bool) -> bool {
        self.0 = if holds { self.0 % Self::LENGTH + 1 } else { 0 };
        self.0 == Self::LENGTH
    }
}

/// Stands between the caller and a sound subject. A duplicate gets a clone.
pub(super) trait Layer: Clone + Send + 'static {
    fn encode(
        &mut self,
        inner: &mut dyn Tested,
        value: View<'_>,
        wire: Wire,
        out: &mut dyn Write,
    ) -> Outcome<()> {
        inner.write_on(value, wire, out)
    }

    fn decode(&mut self, inner: &mut dyn Tested, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        inner.read_on(wire, input)
    }

    fn copy(&mut self, inner: &mut dyn Tested, graph: &mut Graph, value: Value) -> Outcome<Value> {
        inner.copy(graph, value)
    }

    fn register(
        &mut self,
        inner: &mut dyn Tested,
        id: u32,
        name: &str,
        handler: Option<Box<dyn Handler>>,
    ) -> Outcome<()> {
        inner.register_type(id, name, handler)
    }

    fn restore(&mut self, inner: &mut dyn Tested, input: &mut dyn Read) -> Outcome<Graph> {
        inner.restore_state(input)
    }

    fn open_state(&self, inner: &dyn Tested) -> Box<dyn Store> {
        inner.open_state()
    }

    fn share(&self, inner: &dyn Tested) -> Box<dyn Tested> {
        self.clone().over(inner.shared_handle())
    }

    fn replaced_part(&self) -> &dyn Any {
        &()
    }

    fn over(self, inner: Box<dyn Tested>) -> Box<dyn Tested> {
        Box::new(Layered { layer: self, inner })
    }

    fn over_reference(self) -> Box<dyn Tested> {
        self.over(reference())
    }
}

struct Layered<L> {
    layer: L,
    inner: Box<dyn Tested>,
}

impl<L: Layer> Tested for Layered<L> {
    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        self.layer.encode(&mut *self.inner, value, wire, out)
    }

    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.layer.decode(&mut *self.inner, wire, input)
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value> {
        self.layer.copy(&mut *self.inner, graph, value)
    }

    fn duplicate(&self) -> Box<dyn Tested> {
        self.layer.clone().over(self.inner.duplicate())
    }

    fn shared_handle(&self) -> Box<dyn Tested> {
        self.layer.share(&*self.inner)
    }

    fn register_type(&mut self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()> {
        self.layer.register(&mut *self.inner, id, name, handler)
    }

    fn open_state(&self) -> Box<dyn Store> {
        self.layer.open_state(&*self.inner)
    }

    fn restore_state(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        self.layer.restore(&mut *self.inner, input)
    }

    fn replaced_part(&self) -> &dyn Any {
        self.layer.replaced_part()
    }
}

/// The reference codec, with `part` in the place of the [part](crate::parts) of its type.
pub(super) fn replacing(part: impl Clone + Send + 'static) -> Box<dyn Tested> {
    Replace(part).over_reference()
}

#[derive(Clone)]
struct Replace<P>(P);

impl<P: Clone + Send + 'static> Layer for Replace<P> {
    fn replaced_part(&self) -> &dyn Any {
        &self.0
    }
}

/// Declares a function that puts a closure in the place of one method of the reference codec. The closure
/// is given the sound codec. What it captures is the fault's state, which a duplicate clones.
macro_rules! hooks {
    ($($hook:ident: fn $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub(super) fn $hook<F>(hook: F) -> Box<dyn Tested>
        where
            F: FnMut(&mut dyn Tested, $($type),*) -> $result + Clone + Send + 'static,
        {
            #[derive(Clone)]
            struct Hook<F>(F);

            impl<F> Layer for Hook<F>
            where
                F: FnMut(&mut dyn Tested, $($type),*) -> $result + Clone + Send + 'static,
            {
                fn $method(&mut self, inner: &mut dyn Tested, $($argument: $type),*) -> $result {
                    self.0(inner, $($argument),*)
                }
            }

            Hook(hook).over_reference()
        }
    )*};
}

hooks! {
    encoding: fn encode(value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()>;
    decoding: fn decode(wire: Wire, input: &mut dyn Read) -> Outcome<Graph>;
    copying: fn copy(graph: &mut Graph, value: Value) -> Outcome<Value>;
    registering: fn register(id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()>;
    restoring: fn restore(input: &mut dyn Read) -> Outcome<Graph>;
}

/// A writer that passes each value through a lossy model of its own before encoding it.
pub(super) fn remodelling(change: fn(&mut Plan)) -> Box<dyn Tested> {
    encoding(move |inner, value, wire, out| inner.write_on(remodelled(value, change).root(), wire, out))
}

pub(super) fn remodelled(value: View<'_>, change: impl FnOnce(&mut Plan)) -> Graph {
    let mut plan = Plan::capture(value);
    change(&mut plan);
    plan.to_graph()
}

pub(super) fn each_node(plan: &mut Plan, mut change: impl FnMut(&mut Node)) {
    plan.for_each(&mut |plan| {
        if let Plan::Node(node) = plan {
            change(node);
        }
    });
}

/// Replaces each handler as it is registered.
pub(super) fn rehandling(replace: fn(Box<dyn Handler>) -> Box<dyn Handler>) -> Box<dyn Tested> {
    registering(move |inner, id, name, handler| inner.register_type(id, name, handler.map(replace)))
}

/// State that clones share. Safe Rust has no data races, so this is how a race looks in it: each
/// operation is locked on its own, and a sequence of them is not.
#[derive(Default)]
pub(super) struct Racy<T>(Arc<Mutex<T>>);

impl<T> Racy<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// A scheduling point, and then `operation`, which must not reach another.
    pub fn with<R>(&self, operation: impl FnOnce(&mut T) -> R) -> R {
        schedule::pause();
        operation(&mut schedule::locked(&self.0))
    }
}

impl<T> Clone for Racy<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

pub(super) fn encoded(inner: &mut dyn Tested, value: View<'_>, wire: Wire) -> Outcome<Vec<u8>> {
    let mut message = Vec::new();
    inner.write_on(value, wire, &mut message).map(|()| message)
}

pub(super) fn read_all(input: &mut dyn Read) -> Outcome<Vec<u8>> {
    let mut message = Vec::new();
    input.read_to_end(&mut message)?;
    Ok(message)
}

/// Reads a native record up to the end of its length, for faults that do their own framing.
/// Gives those bytes, and how many more they announce.
pub(super) fn read_frame(input: &mut dyn Read) -> Outcome<(Vec<u8>, u32)> {
    let (mut frame, mut length) = (vec![0; 3], 0);
    input.read_exact(&mut frame)?;
    for shift in [0, 7, 14, 21] {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        frame.extend(byte);
        length |= u32::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok((frame, length));
        }
    }
    Err("the record is too long".into())
}
