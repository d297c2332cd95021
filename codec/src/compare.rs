//! Exact comparison: types, names, float bits and sharing.

use std::fmt;

use crate::error::excerpt;
use crate::hash::HashMap;
use crate::print::Described;
use crate::{NodeId, View, path};

/// The first place where two values differ. It prints as `$.memory[2]: i64 7 became i32 7`.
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
    /// The contents, the length or the variant.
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
/// Each node is looked at once, however many paths lead to it.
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
    let (before, after) = (before.into(), after.into());
    let mut comparison = Comparison { roots: (before, after), stack: Vec::new(), seen: Default::default() };
    let (kind, description) = comparison.run().err()?;
    let path = path::spell(comparison.stack.iter().map(|frame| (comparison.views(frame).0, frame.next - 1)));
    Some(Difference { kind, path, description })
}

/// A pair of containers whose children are being compared.
struct Frame {
    before: u32,
    after: u32,
    next: usize,
}

struct Comparison<'g> {
    roots: (View<'g>, View<'g>),
    stack: Vec<Frame>,
    seen: Seen,
}

/// What has been paired so far. Only nodes that can be met twice are remembered.
#[derive(Default)]
struct Seen {
    forward: HashMap<NodeId, NodeId>,
    backward: HashMap<NodeId, NodeId>,
    /// Labels known to be equal, so that long names are compared once and not once per node.
    labels: HashMap<u32, u32>,
}

type Outcome<T> = Result<T, (DifferenceKind, String)>;

impl<'g> Comparison<'g> {
    fn views(&self, frame: &Frame) -> (View<'g>, View<'g>) {
        (self.roots.0.child(frame.before as usize), self.roots.1.child(frame.after as usize))
    }

    fn run(&mut self) -> Outcome<()> {
        self.pair(self.roots.0, self.roots.1)?;
        while let Some(frame) = self.stack.last() {
            let (before, after) = self.views(frame);
            let (ours, theirs, offset) = (before.run(), after.run(), frame.next);
            if offset < ours.len().min(theirs.len()) {
                self.stack.last_mut().expect("the loop has a frame").next += 1;
                self.pair(before.child(ours.start + offset), after.child(theirs.start + offset))?;
                continue;
            }
            self.stack.pop();
            if ours.len() != theirs.len() {
                return Err((DifferenceKind::Value, became(before, after)));
            }
        }
        Ok(())
    }

    /// Compares two values apart from their children, which it leaves on the stack.
    fn pair(&mut self, before: View<'g>, after: View<'g>) -> Outcome<()> {
        if before.kind() != after.kind() {
            return Err((DifferenceKind::Type, became(before, after)));
        }
        let (Some(ours), Some(theirs)) = (before.node_id(), after.node_id()) else {
            let equal = before.value() == after.value();
            return if equal { Ok(()) } else { Err((DifferenceKind::Value, became(before, after))) };
        };
        let may_repeat = |view: View<'_>, root: View<'_>| {
            view.node_id() == root.node_id() || view.cell().is_some_and(|cell| cell.is_shared())
        };
        if may_repeat(before, self.roots.0) || may_repeat(after, self.roots.1) {
            let sharing = |change| Err((DifferenceKind::Sharing, format!("{} {change}", Described(before))));
            match (self.seen.forward.insert(ours, theirs), self.seen.backward.insert(theirs, ours)) {
                (None, None) => {}
                (Some(partner), _) if partner == theirs => return Ok(()),
                (Some(_), None) => {
                    return sharing("was shared with an earlier place, and became a separate node");
                }
                (None, Some(_)) => {
                    return sharing("was a separate node, and became shared with an earlier place");
                }
                (Some(_), Some(_)) => {
                    return sharing("was shared with one earlier place, and became shared with another");
                }
            }
        }
        self.labels(before, after)?;
        if before.kind().is_container() {
            self.stack.push(Frame { before: ours.index, after: theirs.index, next: 0 });
        } else if before.contents() != after.contents() {
            return Err((DifferenceKind::Value, contents_differ(before, after)));
        }
        Ok(())
    }

    fn labels(&mut self, before: View<'g>, after: View<'g>) -> Outcome<()> {
        let id = |view: View<'_>| view.cell().map_or(0, |cell| cell.label());
        let ids = (id(before), id(after));
        if ids == (0, 0)
            || self.seen.labels.insert(ids.0, ids.1) == Some(ids.1)
            || before.label() == after.label()
        {
            return Ok(());
        }
        let same_type = before.type_name() == after.type_name();
        Err(match (before.variant(), after.variant()) {
            (Some((ours, name)), Some((theirs, other))) if same_type && name == other => (
                DifferenceKind::Value,
                format!("{} was case {ours}, and became case {theirs}", Described(before)),
            ),
            (Some(_), _) if same_type => (DifferenceKind::Value, became(before, after)),
            _ => (DifferenceKind::Type, names_differ(before, after)),
        })
    }
}

fn became(before: View<'_>, after: View<'_>) -> String {
    let mut description = format!("{} became {}", Described(before), Described(after));
    if before.kind() == after.kind() && before.len() != after.len() {
        description += &format!(" (length {} became {})", before.len(), after.len());
    }
    description
}

/// Values are cut short when shown, so this also gives the first name that changed.
fn names_differ(before: View<'_>, after: View<'_>) -> String {
    let type_names = (before.type_name().unwrap_or_default(), after.type_name().unwrap_or_default());
    let mut names = std::iter::once(type_names).chain(before.field_names().zip(after.field_names()));
    let mut description = became(before, after);
    if let Some((ours, theirs)) = names.find(|(ours, theirs)| ours != theirs) {
        description += &format!(" (name {:?} became {:?})", excerpt(ours), excerpt(theirs));
    }
    description
}

/// Long contents are cut short when shown, so this also says where they part.
fn contents_differ(before: View<'_>, after: View<'_>) -> String {
    let alike =
        before.contents().iter().zip(after.contents()).take_while(|(ours, theirs)| ours == theirs).count();
    format!("{}, differing from offset {}", became(before, after), alike / before.kind().stride() as usize)
}
