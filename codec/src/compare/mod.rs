//! Exact comparison: types, names, float bits and sharing.

mod align;
mod change;
mod fingerprint;
mod listing;
mod pairing;
mod subsequence;

use std::fmt;

pub use align::Aligner;
pub use listing::{Differences, differences};

use crate::{View, path};
use change::Change;
use pairing::Pairing;

/// A place where two values differ. It prints as `$.memory[2]: i64 7 became i32 7`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    kind: DifferenceKind,
    path: String,
    description: String,
}

/// The way in which two values differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DifferenceKind {
    /// The kind, the type name or a record's field names.
    Type,
    /// The contents, the length, the order or the variant.
    Value,
    /// One node became two, or two became one.
    Sharing,
}

impl Difference {
    /// The way in which the values differ.
    pub fn kind(&self) -> DifferenceKind {
        self.kind
    }

    /// Where they differ, such as `$.memory[2]`. The middle of a very long path is left out.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.description)
    }
}

/// The first difference between two values, depth first; `None` if they are exactly alike.
///
/// Alike means that their nodes pair off one to one, with the same kinds, names, order and bits.
/// Each node is looked at once, however many paths lead to it. [`differences`] lists them all.
///
/// ```
/// use truecopy::{Graph, Value, compare};
///
/// let state = |last: Value| {
///     let mut graph = Graph::new();
///     let memory = graph.list([Value::Null, Value::Unit, last])?;
///     let root = graph.record("", [("memory", memory)])?;
///     graph.set_root(root).map(|()| graph)
/// };
/// let difference = compare(&state(Value::I64(7))?, &state(Value::I32(7))?).unwrap();
/// assert_eq!(difference.to_string(), "$.memory[2]: i64 7 became i32 7");
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn compare<'g>(before: impl Into<View<'g>>, after: impl Into<View<'g>>) -> Option<Difference> {
    let mut comparison = Comparison { pairing: Pairing::new(before.into(), after.into()), stack: Vec::new() };
    let (change, before, after) = comparison.run().err()?;
    let steps =
        comparison.stack.iter().map(|frame| (comparison.pairing.views(frame.nodes).0, frame.next - 1));
    Some(change.worded(before, after, path::spell(steps)))
}

/// A pair of containers whose children are being compared.
struct Frame {
    nodes: (u32, u32),
    next: usize,
}

struct Comparison<'g> {
    pairing: Pairing<'g>,
    stack: Vec<Frame>,
}

type Outcome<'g> = Result<(), (Change, View<'g>, View<'g>)>;

impl<'g> Comparison<'g> {
    fn run(&mut self) -> Outcome<'g> {
        self.pair(self.pairing.roots.0, self.pairing.roots.1)?;
        while let Some(frame) = self.stack.last_mut() {
            let (before, after) = self.pairing.views(frame.nodes);
            let (ours, theirs, offset) = (before.run(), after.run(), frame.next);
            if offset < ours.len().min(theirs.len()) {
                frame.next += 1;
                self.pair(before.child(ours.start + offset), after.child(theirs.start + offset))?;
                continue;
            }
            self.stack.pop();
            if ours.len() != theirs.len() {
                return Err((Change::Value, before, after));
            }
        }
        Ok(())
    }

    fn pair(&mut self, before: View<'g>, after: View<'g>) -> Outcome<'g> {
        let verdict = self.pairing.pair(before, after);
        if let Some(change) = verdict.change {
            return Err((change, before, after));
        }
        self.stack.extend(verdict.containers.map(|nodes| Frame { nodes, next: 0 }));
        Ok(())
    }
}
