//! Every difference between two values, with children matched so that one edit gives one difference.

use std::fmt;
use std::iter::FusedIterator;

use super::Difference;
use super::align::{self, Aligner, Partners};
use super::change::Change;
use super::fingerprint::Fingerprints;
use super::pairing::Pairing;
use crate::{Kind, View, path};

/// Every difference between two values, depth first. There is none exactly when [`compare`](crate::compare)
/// finds none.
///
/// Map entries are matched by key, fields by name, and list items so that the fewest are added, removed or
/// changed. An insertion or a change in the order of keys is therefore one difference, and so is a change to a
/// shared node. Lists that are thousands of edits apart may get more differences than they need.
/// Positions in a path are those of `before`, except that of an added item.
///
/// The time taken is close to linear in the size of the values. Differences are put into words only as
/// they are asked for, so `take` bounds the output and `count` is cheap.
///
/// ```
/// use truecopy::{differences, json};
///
/// let before = json::read(br#"{"id": 7, "tags": ["a", "b"]}"#, Default::default())?;
/// let after = json::read(br#"{"new": true, "id": 7.0, "tags": ["b"]}"#, Default::default())?;
/// let found: Vec<_> = differences(&before, &after).map(|difference| difference.to_string()).collect();
/// assert_eq!(found, ["$.new: added bool true", "$.id: i64 7 became f64 7.0", r#"$.tags[0]: removed text "a""#]);
/// # Ok::<(), truecopy::Error>(())
/// ```
pub fn differences<'g>(before: impl Into<View<'g>>, after: impl Into<View<'g>>) -> Differences<'g> {
    let (before, after) = (before.into(), after.into());
    Differences {
        pairing: Pairing::new(before, after),
        prints: (Fingerprints::new(before), Fingerprints::new(after)),
        aligner: Aligner::default(),
        stack: Vec::new(),
        tasks: vec![Task::Roots],
    }
}

/// The iterator that [`differences`] gives.
pub struct Differences<'g> {
    pairing: Pairing<'g>,
    prints: (Fingerprints, Fingerprints),
    aligner: Aligner,
    stack: Vec<Frame>,
    /// What is left to do, last first.
    tasks: Vec<Task>,
}

/// A pair of containers whose children are being compared, and the child that is in hand.
struct Frame {
    nodes: (u32, u32),
    at: Side,
}

/// An offset among the children of one container of a pair.
#[derive(Clone, Copy)]
enum Side {
    Before(u32),
    After(u32),
}

#[derive(Clone, Copy)]
enum Task {
    Roots,
    /// Align the children of the containers in these cells.
    Enter((u32, u32)),
    Pair(u32, u32),
    /// A child that the other container lacks.
    Lone(Side),
    /// Leave the containers, and say whether their children have changed places.
    Leave {
        reordered: bool,
    },
}

type Found<'g> = (Change, View<'g>, View<'g>);

impl<'g> Differences<'g> {
    /// Leaves the stack at the place of what it finds.
    fn find(&mut self) -> Option<Found<'g>> {
        loop {
            let found = match self.tasks.pop()? {
                Task::Roots => self.pair(self.pairing.roots.0, self.pairing.roots.1),
                Task::Enter(nodes) => {
                    self.enter(nodes);
                    None
                }
                Task::Pair(ours, theirs) => {
                    let (before, after) = self.move_to(Side::Before(ours));
                    self.pair(child(before, ours), child(after, theirs))
                }
                Task::Lone(side) => {
                    let (before, after) = self.move_to(side);
                    Some(match side {
                        Side::Before(at) => (Change::Removed(before.kind()), child(before, at), after),
                        Side::After(at) => (Change::Added(after.kind()), before, child(after, at)),
                    })
                }
                Task::Leave { reordered } => {
                    let (before, after) = self.pairing.views(self.stack.pop()?.nodes);
                    reordered.then_some((Change::Order(before.kind()), before, after))
                }
            };
            if found.is_some() {
                return found;
            }
        }
    }

    fn move_to(&mut self, at: Side) -> (View<'g>, View<'g>) {
        let frame = self.stack.last_mut().expect("children are compared between an entry and its leave");
        frame.at = at;
        self.pairing.views(frame.nodes)
    }

    fn pair(&mut self, before: View<'g>, after: View<'g>) -> Option<Found<'g>> {
        let verdict = self.pairing.pair(before, after);
        self.tasks.extend(verdict.containers.map(Task::Enter));
        // The fields that differ are listed one by one instead.
        verdict.change.filter(|&change| change != Change::FieldNames).map(|change| (change, before, after))
    }

    fn enter(&mut self, nodes: (u32, u32)) {
        let (before, after) = self.pairing.views(nodes);
        let partners = self.align(before, after);
        let mut is_added = vec![true; after.len()];
        partners.iter().flatten().for_each(|&partner| is_added[partner] = false);
        let mut added = (0..after.len()).filter(|&position| is_added[position]).peekable();
        let addition = |position| Task::Lone(Side::After(value_offset(after, position)));

        self.stack.push(Frame { nodes, at: Side::Before(0) });
        self.tasks.push(Task::Leave { reordered: !partners.iter().flatten().is_sorted() });
        let first = self.tasks.len();
        for (position, partner) in partners.into_iter().enumerate() {
            let ours = value_offset(before, position);
            let Some(partner) = partner else {
                self.tasks.push(Task::Lone(Side::Before(ours)));
                continue;
            };
            self.tasks
                .extend(std::iter::from_fn(|| added.next_if(|&at| (..partner).contains(&at))).map(addition));
            let theirs = value_offset(after, partner);
            if (before.kind(), after.kind()) == (Kind::Map, Kind::Map) {
                self.tasks.push(Task::Pair(ours - 1, theirs - 1));
            }
            self.tasks.push(Task::Pair(ours, theirs));
        }
        self.tasks.extend(added.map(addition));
        self.tasks[first..].reverse();
    }

    fn align(&mut self, before: View<'g>, after: View<'g>) -> Partners {
        let (ours, theirs) = &self.prints;
        let keys = || (ours.keys(before), theirs.keys(after));
        let by_key = |renamed: &dyn Fn(usize) -> bool| {
            let (our_keys, their_keys) = keys();
            align::by_key(&our_keys, &their_keys, renamed)
        };
        match (before.kind(), after.kind()) {
            (Kind::Map, Kind::Map) => by_key(&|at| {
                before.get(at).map(|value| ours.of(value)) == after.get(at).map(|value| theirs.of(value))
            }),
            (Kind::Map | Kind::Record, _) => by_key(&|_| false),
            (Kind::Set, Kind::Set) => by_key(&|_| true),
            (Kind::List | Kind::Set, _) => {
                let (our_items, their_items) = keys();
                self.aligner.in_order(&our_items, &their_items, |side, position| {
                    let (prints, list) = [(ours, before), (theirs, after)][side];
                    prints.parts(child(list, position as u32))
                })
            }
            _ => align::by_position(before.len(), after.len()),
        }
    }

    fn path(&self) -> String {
        path::spell_by_depth(self.stack.len(), |depth| {
            let Frame { nodes, at } = self.stack[depth];
            match at {
                Side::Before(offset) => (self.pairing.views(nodes).0, offset as usize),
                Side::After(offset) => (self.pairing.views(nodes).1, offset as usize),
            }
        })
    }
}

/// Where the item, or the value of the field or entry, at `position` is among the children.
fn value_offset(container: View<'_>, position: usize) -> u32 {
    (position as u32 + 1) * container.kind().stride() - 1
}

fn child(container: View<'_>, offset: u32) -> View<'_> {
    container.child(container.run().start + offset as usize)
}

impl Iterator for Differences<'_> {
    type Item = Difference;

    fn next(&mut self) -> Option<Difference> {
        let (change, before, after) = self.find()?;
        Some(change.worded(before, after, self.path()))
    }

    fn count(mut self) -> usize {
        std::iter::from_fn(|| self.find()).count()
    }
}

impl FusedIterator for Differences<'_> {}

impl fmt::Debug for Differences<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Differences").finish_non_exhaustive()
    }
}
