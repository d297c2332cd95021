//! Whether two values are alike in all that a subject claims to keep, and if not, which part is to blame.

use std::collections::{BTreeMap, BTreeSet};

use truecopy::{Graph, Kind, NodeId, View};

use super::exact;
use crate::plan::{Body, Plan};
use crate::text::printable;
use crate::{Abilities, Finding, Oracle, Subject};

/// Far more than any case holds. What a faulty subject gives back may be endless once it is unshared.
const MOST_DEPTH: usize = 100;
const MOST_VALUES: usize = 10_000;

pub(crate) fn alike(
    oracle: Oracle,
    subject: &dyn Subject,
    expected: View<'_>,
    actual: View<'_>,
) -> Result<(), Finding> {
    if exact::paired_nodes(expected, actual).is_some() {
        return Ok(());
    }
    let abilities = subject.abilities();
    let normal = normal_form(&abilities, expected).zip(normal_form(&abilities, actual));
    let (expected, actual) =
        normal.as_ref().map_or((expected, actual), |(ours, theirs)| (ours.root(), theirs.root()));
    exact::same(oracle, expected, actual)
        .map_err(|finding| finding.filed(|filing| filing.at = first_changed(expected, actual).map(type_of)))
}

/// The value's kind and then, after a space, any type name.
pub(crate) fn type_of(value: View<'_>) -> String {
    value
        .type_name()
        .map_or_else(|| value.kind().to_string(), |name| format!("{} {}", value.kind(), printable(name)))
}

/// The value with the order and the identities that the subject does not claim taken out.
fn normal_form(abilities: &Abilities, value: View<'_>) -> Option<Graph> {
    let mut capture = Capture { abilities, numbers: BTreeMap::new(), nodes: 0, values: 0 };
    Some(capture.value(value, 0)?.to_graph())
}

struct Capture<'a> {
    abilities: &'a Abilities,
    numbers: BTreeMap<NodeId, u32>,
    nodes: u32,
    values: usize,
}

impl Capture<'_> {
    fn value(&mut self, view: View<'_>, depth: usize) -> Option<Plan> {
        self.values += 1;
        if depth > MOST_DEPTH || self.values > MOST_VALUES {
            return None;
        }
        let Some(id) = view.node_id() else { return Some(Plan::capture(view)) };
        if let Some(&number) = self.numbers.get(&id) {
            return Some(Plan::Ref(number));
        }
        if self.abilities.shared.contains(&view.kind()) {
            self.numbers.insert(id, self.nodes);
        }
        self.nodes += 1;
        let children = Vec::from_iter(view.children());
        let mut entries = Vec::from_iter(children.chunks(if view.kind() == Kind::Map { 2 } else { 1 }));
        if !self.abilities.ordered && matches!(view.kind(), Kind::Map | Kind::Set) {
            entries.sort_by_cached_key(|entry| entry[0].to_string());
        }
        let children =
            entries.concat().into_iter().map(|child| self.value(child, depth + 1)).collect::<Option<_>>()?;
        Some(Plan::node(view.type_name().unwrap_or_default(), Body::capture(view), children))
    }
}

/// The part of `expected` at the first difference, depth first.
fn first_changed<'g>(expected: View<'g>, actual: View<'g>) -> Option<View<'g>> {
    let (mut partners, mut taken) = (BTreeMap::new(), BTreeSet::new());
    let mut pending = vec![(expected, actual)];
    while let Some((ours, theirs)) = pending.pop() {
        let is_alike = match ours.node_id().zip(theirs.node_id()) {
            None => ours.value() == theirs.value(),
            Some((our_id, their_id)) => match partners.insert(our_id, their_id) {
                Some(partner) => partner == their_id,
                None => {
                    pending.extend(ours.children().zip(theirs.children()).rev());
                    taken.insert(their_id) && exact::alike_but_for_children(ours, theirs)
                }
            },
        };
        if !is_alike {
            return Some(ours);
        }
    }
    None
}

/// Each node that `value` reaches, once.
pub(crate) fn nodes_of(value: View<'_>) -> BTreeMap<NodeId, View<'_>> {
    let (mut nodes, mut pending) = (BTreeMap::new(), vec![value]);
    while let Some(view) = pending.pop() {
        if view.node_id().is_some_and(|id| nodes.insert(id, view).is_none()) {
            pending.extend(view.children());
        }
    }
    nodes
}
