//! A graph codec, as the checks see it.

mod abilities;
mod reference;

use std::io::{Read, Write};

use truecopy::{Graph, Value, View};

pub use abilities::Abilities;
pub use reference::reference;

use crate::GraphLoss;

/// A subject's own error.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a call to a subject gives.
pub type Outcome<T> = Result<T, Failure>;

/// A graph codec that can be tested. Give one to [`audit_subject`](crate::audit_subject).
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
