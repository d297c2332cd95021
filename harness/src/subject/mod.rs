//! The codec under test, as the oracles see it.

mod abilities;
#[cfg(feature = "suite")]
#[allow(missing_docs)]
pub(crate) mod handlers;
#[allow(missing_docs)]
pub mod reference;
#[allow(missing_docs)]
pub mod seams;
#[allow(missing_docs)]
pub mod store;
#[allow(missing_docs)]
pub mod types;
mod wire;

use std::any::Any;
use std::io::{Read, Write};

use truecopy::{Graph, Handler, Value, View};

pub use abilities::Abilities;
pub use reference::reference;
pub use wire::Wire;

use crate::GraphLoss;

/// A subject's own error.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a call to a subject gives.
pub type Outcome<T> = Result<T, Failure>;

/// Makes a subject that shares nothing with any made before.
pub type Maker = fn() -> Box<dyn Subject>;

/// A graph codec that the oracles can test. Give one to [`audit_subject`](crate::audit_subject).
///
/// An implementation translates between a [`Graph`] and the codec's own types. Only
/// [`write_to`](Subject::write_to) and [`read_from`](Subject::read_from) are needed. The audit leaves out
/// the checks that need anything else, and says so.
///
/// ```
/// use std::io::{Read, Write};
///
/// use truecopy::{Graph, Kind, View};
/// use truecopy_harness::{Abilities, Check, Outcome, Subject, audit_subject};
///
/// /// Holds one text, and writes its bytes.
/// struct Plain;
///
/// impl Subject for Plain {
///     fn abilities(&self) -> Abilities {
///         Abilities::holding(&[Kind::Text])
///     }
///
///     fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
///         Ok(out.write_all(value.as_str().ok_or("not text")?.as_bytes())?)
///     }
///
///     fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
///         let mut graph = Graph::new();
///         let text = graph.text(&std::io::read_to_string(input)?)?;
///         graph.set_root(text)?;
///         Ok(graph)
///     }
/// }
///
/// let report = audit_subject(|| Box::new(Plain));
/// report.assert_no_new_losses();
/// assert!(report.cases(Check::Values) > 0);
/// assert_eq!(report.cases(Check::Cycles), 0);
/// ```
pub trait Subject: Send {
    /// Writes `value` as one message.
    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()>;

    /// Reads one message. In an audit, nothing follows it in `input`.
    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph>;

    /// What the codec claims to keep. It is given no other values.
    fn abilities(&self) -> Abilities {
        Abilities::all()
    }

    /// Findings that are expected. They are still listed, but only others fail a test or stop a fuzzer.
    fn known_losses(&self) -> Vec<GraphLoss> {
        Vec::new()
    }

    /// Deep-copies `value` and adds the copy to `graph`; `None` if the codec has no deep copy. Where
    /// the codec's copy holds an object of its source, put the source's own node.
    fn copy(&mut self, _graph: &mut Graph, _value: Value) -> Option<Outcome<Value>> {
        None
    }

    /// What a user would hand to another thread: a clone, or another handle to one thread-safe
    /// instance. `None` if the codec has neither.
    fn duplicate(&self) -> Option<Box<dyn Subject>> {
        None
    }

    /// As `write_to`, for a codec with several wires.
    #[doc(hidden)]
    fn write_on(&mut self, value: View<'_>, _wire: Wire, out: &mut dyn Write) -> Outcome<()> {
        self.write_to(value, out)
    }

    /// Reads one message: exactly its bytes if `wire` [is a stream](Wire::is_stream), else all of `input`.
    #[doc(hidden)]
    fn read_on(&mut self, _wire: Wire, input: &mut dyn Read) -> Outcome<Graph> {
        self.read_from(input)
    }

    /// A handle to a thread-safe instance with the same types. Duplicates of the handle are further
    /// handles to that one instance, and a type registered through any is known to all.
    #[doc(hidden)]
    fn shared_handle(&self) -> Option<Box<dyn Subject>> {
        None
    }

    /// Gives a type name a compact id, and perhaps a handler. An id or name that is taken is an error.
    #[doc(hidden)]
    fn register_type(
        &mut self,
        _id: u32,
        _name: &str,
        _handler: Option<Box<dyn Handler>>,
    ) -> Option<Outcome<()>> {
        None
    }

    /// Empty operator state that takes its snapshots with this codec.
    #[doc(hidden)]
    fn open_state(&self) -> Option<Box<dyn store::Store>> {
        None
    }

    /// The state in a written snapshot, as a map from names to lists and keyed maps.
    #[doc(hidden)]
    fn restore_state(&mut self, _input: &mut dyn Read) -> Option<Outcome<Graph>> {
        None
    }

    /// What a planted defect has put in the place of code outside this trait.
    #[doc(hidden)]
    fn replaced_part(&self) -> Option<&dyn Any> {
        None
    }
}

/// `write_to` and `read_from`, for a subject that implements `write_on` and `read_on`.
#[doc(hidden)]
#[macro_export]
macro_rules! on_the_default_wire {
    () => {
        fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
            self.write_on(value, Wire::default(), out)
        }

        fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
            self.read_on(Wire::default(), input)
        }
    };
}

/// Lets an audit switch threads here. At any other time it does nothing.
///
/// Each call on the reader or writer that a [`Subject`] is given is such a point already. Add more in
/// whatever the codec calls back while it works, such as the `serialize` method of your node type.
/// It is safe to hold a lock across one.
#[inline]
pub fn scheduling_point() {
    crate::schedule::pause();
}
