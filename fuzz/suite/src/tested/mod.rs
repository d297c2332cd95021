//! Our codec as the targets see it: a [`Subject`] with wires, a registry and operator state.

mod handlers;
pub(crate) mod reference;
pub(crate) mod seams;
pub(crate) mod store;
pub(crate) mod types;
mod wire;

use std::any::Any;
use std::io::{Read, Write};
use std::ops::DerefMut;

use truecopy::{Graph, Handler, Value, View};
use truecopy_harness::{Abilities, Outcome, Subject};

pub(crate) use handlers::{describe_registry, with_registry};
pub use reference::reference;
pub use wire::Wire;

/// Makes a codec that shares nothing with any made before.
pub type Maker = fn() -> Box<dyn Tested>;

/// The [`reference()`] codec, or that codec with a planted defect.
pub trait Tested: Send + 'static {
    /// Writes `value` as one message.
    fn write_on(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()>;

    /// Reads one message: exactly its bytes if `wire` [is a stream](Wire::is_stream), else all of `input`.
    fn read_on(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph>;

    /// Deep-copies `value` within `graph`.
    fn copy(&mut self, graph: &mut Graph, value: Value) -> Outcome<Value>;

    /// What a user would hand to another thread.
    fn duplicate(&self) -> Box<dyn Tested>;

    /// A handle to a thread-safe instance with the same types. Duplicates of the handle are further
    /// handles to that one instance, and a type registered through any is known to all.
    fn shared_handle(&self) -> Box<dyn Tested>;

    /// Gives a type name a compact id, and perhaps a handler. An id or name that is taken is an error.
    fn register_type(&mut self, id: u32, name: &str, handler: Option<Box<dyn Handler>>) -> Outcome<()>;

    /// Empty operator state that takes its snapshots with this codec.
    fn open_state(&self) -> Box<dyn store::Store>;

    /// The state in a written snapshot, as a map from names to lists and keyed maps.
    fn restore_state(&mut self, input: &mut dyn Read) -> Outcome<Graph>;

    /// What a planted defect has put in the place of code outside this trait.
    fn replaced_part(&self) -> &dyn Any {
        &()
    }
}

impl dyn Tested {
    /// As the harness's checks take it.
    pub(crate) fn on(&mut self, wire: Wire) -> impl Subject {
        OnWire(self, wire)
    }

    /// As an audit takes it, on the default wire.
    pub fn into_subject(self: Box<Self>) -> Box<dyn Subject> {
        Box::new(self.into_wire(Wire::default()))
    }

    /// As [`on`](Self::on), for good.
    pub(crate) fn into_wire(self: Box<Self>, wire: Wire) -> impl Subject {
        OnWire(self, wire)
    }

    /// Its own [part](crate::parts) of this type, or else the one that we ship.
    pub(crate) fn part<P: Default + Clone + 'static>(&self) -> P {
        self.replaced_part().downcast_ref().cloned().unwrap_or_default()
    }
}

struct OnWire<T>(T, Wire);

impl<T: DerefMut<Target = dyn Tested> + Send> Subject for OnWire<T> {
    fn abilities(&self) -> Abilities {
        Abilities::all().canonical()
    }

    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        self.0.write_on(value, self.1, out)
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        self.0.read_on(self.1, input)
    }

    fn copy(&mut self, graph: &mut Graph, value: Value) -> Option<Outcome<Value>> {
        Some(self.0.copy(graph, value))
    }

    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        Some(Box::new(OnWire(self.0.duplicate(), self.1)))
    }
}
