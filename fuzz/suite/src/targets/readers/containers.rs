//! Two containers of a few small entries, where it can be worked out what `differences` should list.

use serde::{Deserialize, Serialize};
use truecopy::{DifferenceKind, Kind, View};
use truecopy_harness::Oracle::Listed;
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::{Shape, Source, Verdict};

use super::wording::{Model, became, described, step};
use super::{Line, Tools, agrees, edits};

/// A key, which only maps and records use, and a value.
type Entry = (u8, u8);

#[derive(Serialize, Deserialize)]
pub(crate) struct Containers {
    forms: (Form, Form),
    item: Item,
    before: Vec<Entry>,
    after: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    List,
    Tuple,
    Set,
    Map,
    Record,
}

/// How a value is spelled. Each differs from another of its kind in one place.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Item {
    Scalar,
    Text,
    Nested,
    Named,
    /// In tuples only: entries with the same key are one node.
    Shared,
}

impl Containers {
    pub fn generate(source: &mut Source<'_>) -> Self {
        use Form::{List, Map, Record, Set, Tuple};
        let item = source.pick(&[Item::Scalar, Item::Text, Item::Nested, Item::Named, Item::Shared]);
        let pairs = [(List, List), (Map, Map), (Record, Record), (Set, Set), (List, List), (Tuple, Tuple)];
        let forms =
            source.pick(&[&pairs[..], &[(Record, Map), (Map, Record), (Set, List), (List, Tuple)]].concat());
        let alphabet = source.pick(&[200, 3, 6]);
        let before = Vec::from_iter((0..source.below(12) as u8).map(|at| (at % alphabet, at % alphabet)));
        let mut after = before.clone();
        for _ in 0..source.below(5) {
            let (at, new) = (source.below(after.len() + 1), source.byte() % alphabet);
            match (source.below(5), after.get_mut(at)) {
                (0, Some(entry)) => entry.0 = new,
                (1, Some(entry)) => entry.1 = new,
                (2, Some(_)) => drop(after.remove(at)),
                (3, Some(_)) => {
                    let moved = after.remove(at);
                    after.insert(usize::from(new) % (after.len() + 1), moved);
                }
                _ => after.insert(at, (new, new)),
            }
        }
        Self { forms, item, before, after }
    }

    fn forms(&self) -> (Form, Form) {
        if self.item == Item::Shared { (Form::Tuple, Form::Tuple) } else { self.forms }
    }

    pub fn plans(&self) -> (Plan, Plan) {
        (self.plan(self.forms().0, &self.before), self.plan(self.forms().1, &self.after))
    }

    fn plan(&self, form: Form, entries: &[Entry]) -> Plan {
        let mut keys = Vec::new();
        let values = Vec::from_iter(entries.iter().map(|&(key, value)| match self.item {
            Item::Scalar => Plan::U8(value),
            Item::Text => Plan::text(value.to_string()),
            Item::Nested => {
                (0..2).fold(Plan::U8(value), |inner, _| Plan::node("", Body::Optional, vec![inner]))
            }
            Item::Named => Plan::node(&format!("T{value}"), Body::Newtype, Vec::new()),
            Item::Shared => {
                keys.iter().position(|&other| other == key).map(|at| Plan::Ref(at as u32 + 1)).unwrap_or_else(
                    || {
                        keys.push(key);
                        Plan::text((value % 2).to_string())
                    },
                )
            }
        }));
        let names = entries.iter().map(|(key, _)| format!("k{key}"));
        match form {
            Form::List => Plan::node("", Body::List, values),
            Form::Tuple => Plan::node("", Body::Tuple, values),
            Form::Set => Plan::node("", Body::Set, values),
            Form::Record => Plan::node("", Body::Record(names.collect()), values),
            Form::Map => Plan::node(
                "",
                Body::Map,
                names.zip(values).flat_map(|(key, value)| [Plan::text(key), value]).collect(),
            ),
        }
    }

    pub fn check(&self, tools: &Tools) -> Verdict {
        let plans = self.plans();
        let (ours, theirs) = (plans.0.to_graph(), plans.1.to_graph());
        let (ours, theirs) = (ours.root(), theirs.root());
        let (_, listed) = edits::consistent(tools, ours, theirs)?;
        let values = |entries: &[Entry]| Vec::from_iter(entries.iter().map(|entry| entry.1));
        let (before, after) = (values(&self.before), values(&self.after));
        let partners = match self.forms() {
            (Form::Set, Form::Set) => self.matched(|entry| entry.1, |_, _| true),
            (Form::Map, Form::Map) => self.matched(|entry| entry.0, |ours, theirs| ours.1 == theirs.1),
            (Form::Map | Form::Record, Form::Map | Form::Record) => {
                self.matched(|entry| entry.0, |_, _| false)
            }
            (Form::Map | Form::Record, _) | (_, Form::Map | Form::Record) => return Ok(Shape::default()),
            (Form::Tuple, _) => (0..before.len()).map(|at| (at < after.len()).then_some(at)).collect(),
            _ => {
                let changes = listed.len().saturating_sub(usize::from(ours.kind() != theirs.kind()));
                let most = most_changes(&before, &after);
                agrees(Listed, "the length of the list", changes.min(most), changes)?;
                implied(ours, theirs, &listed)
            }
        };
        agrees(Listed, "the list", expected(ours, theirs, &partners), listed)?;
        Ok(Shape::of([&plans.0, &plans.1]))
    }

    /// Each entry takes the first free one with its key, or else perhaps the one in its own place.
    fn matched(&self, key: fn(Entry) -> u8, renamed: fn(Entry, Entry) -> bool) -> Vec<Option<usize>> {
        let mut partners = Vec::new();
        for &entry in &self.before {
            let fits = |&at: &usize| key(self.after[at]) == key(entry) && !partners.contains(&Some(at));
            partners.push((0..self.after.len()).find(fits));
        }
        for (at, (&ours, &theirs)) in self.before.iter().zip(&self.after).enumerate() {
            if partners[at].is_none() && !partners.contains(&Some(at)) && renamed(ours, theirs) {
                partners[at] = Some(at);
            }
        }
        partners
    }
}

/// No worse than going by position, nor than a single run of insertions or removals, nor, if no item
/// repeats, than keeping the longest common subsequence.
fn most_changes(before: &[u8], after: &[u8]) -> usize {
    let longer = before.len().max(after.len());
    let equal = |(ours, theirs): &(&u8, &u8)| ours == theirs;
    let by_position = before.iter().zip(after).filter(equal).count();
    let head = before.iter().zip(after).take_while(equal).count();
    let tail = before[head..].iter().rev().zip(after[head..].iter().rev()).take_while(equal).count();
    let is_distinct = |items: &[u8]| items.iter().enumerate().all(|(at, item)| !items[..at].contains(item));
    let mut common = vec![0; after.len() + 1];
    for item in before.iter().filter(|_| is_distinct(before) && is_distinct(after)) {
        if let Some(at) = after.iter().position(|other| other == item) {
            let reached = common[at] + 1;
            common[at + 1..].iter_mut().for_each(|best| *best = reached.max(*best));
        }
    }
    (longer - by_position.max(head + tail)).min(before.len() + after.len() - 2 * common[after.len()])
}

fn offset(container: View<'_>, position: usize) -> usize {
    if container.kind() == Kind::Map { 2 * position + 1 } else { position }
}

fn kind_within(container: View<'_>) -> DifferenceKind {
    if container.kind() == Kind::Record { DifferenceKind::Type } else { DifferenceKind::Value }
}

fn lone(verb: &str, container: View<'_>, position: usize) -> Line {
    let value = container.get(position).map(described).unwrap_or_default();
    (kind_within(container), format!("${}: {verb} {value}", step(container, offset(container, position))))
}

/// The partners that a list implies: whatever it does not call added or removed pairs off in order.
fn implied(before: View<'_>, after: View<'_>, listed: &[Line]) -> Vec<Option<usize>> {
    let mut kept = (0..after.len()).filter(|&at| !listed.contains(&lone("added", after, at)));
    (0..before.len())
        .map(|at| if listed.contains(&lone("removed", before, at)) { None } else { kept.next() })
        .collect()
}

fn expected(before: View<'_>, after: View<'_>, partners: &[Option<usize>]) -> Vec<Line> {
    let recast = (before.kind() != after.kind())
        .then(|| (DifferenceKind::Type, format!("$: {}", became(before, after))));
    let (mut lines, mut model) = (Vec::from_iter(recast), Model::default());
    let mut added = Vec::from_iter((0..after.len()).filter(|&at| !partners.contains(&Some(at))));
    for (at, partner) in partners.iter().enumerate() {
        let Some(partner) = *partner else {
            lines.push(lone("removed", before, at));
            continue;
        };
        lines.extend(added.extract_if(.., |at| *at < partner).map(|at| lone("added", after, at)));
        if [before.kind(), after.kind()] == [Kind::Map; 2] {
            lines.extend(model.below(before, after, (2 * at, 2 * partner)));
        }
        lines.extend(model.below(before, after, (offset(before, at), offset(after, partner))));
    }
    lines.extend(added.into_iter().map(|at| lone("added", after, at)));
    let noun = match before.kind() {
        Kind::Record => "fields",
        Kind::Set => "members",
        _ => "keys",
    };
    let is_reordered = !partners.iter().flatten().is_sorted();
    lines.extend(is_reordered.then(|| (kind_within(before), format!("$: the {noun} are in another order"))));
    lines
}
