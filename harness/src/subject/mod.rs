//! The codec under test, as the oracles see it.

pub(crate) mod part;
pub(crate) mod reference;
pub(crate) mod seams;
pub(crate) mod store;
pub(crate) mod types;
mod wire;

use std::any::Any;
use std::io::{Read, Write};

use truecopy::{Graph, Handler, Value, View};

pub use reference::reference;
pub use wire::Wire;

/// A subject's own error.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a call to a subject gives.
pub type Outcome<T> = Result<T, Failure>;

/// Makes a subject that shares nothing with any made before.
pub type Maker = fn() -> Box<dyn Subject>;

/// A codec that the oracles can test. An optional method gives `None` if the codec has no such feature,
/// and the checks that need it are left out.
pub trait Subject: Send {
    /// Writes one message.
    fn encode(&mut self, value: View<'_>, wire: Wire, out: &mut dyn Write) -> Outcome<()>;

    /// Reads one message: exactly its bytes if `wire` [is a stream](Wire::is_stream), else all of `input`.
    fn decode(&mut self, wire: Wire, input: &mut dyn Read) -> Outcome<Graph>;

    /// Deep-copies `value` within `graph`, where a shallow copy would show.
    fn copy(&mut self, _graph: &mut Graph, _value: Value) -> Option<Outcome<Value>> {
        None
    }

    /// An instance with the same types, for another thread to use.
    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        None
    }

    /// A handle to a thread-safe instance with the same types. Duplicates of the handle are further
    /// handles to that one instance, and a type registered through any is known to all.
    fn share(&self) -> Option<Box<dyn Subject>> {
        None
    }

    /// Gives a type name a compact id, and perhaps a handler. An id or name that is taken is an error.
    fn register(&mut self, _id: u32, _name: &str, _handler: Option<Box<dyn Handler>>) -> Option<Outcome<()>> {
        None
    }

    /// Empty operator state that takes its snapshots with this codec.
    #[doc(hidden)]
    fn open_state(&self) -> Option<Box<dyn store::Store>> {
        None
    }

    /// The state in a written snapshot, as a map from names to lists and keyed maps.
    #[doc(hidden)]
    fn restore(&mut self, _input: &mut dyn Read) -> Option<Outcome<Graph>> {
        None
    }

    /// What a planted defect has put in the place of code outside this trait.
    #[doc(hidden)]
    fn replaced_part(&self) -> Option<&dyn Any> {
        None
    }
}
