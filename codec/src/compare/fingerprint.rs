//! A hash of each value and all that it reaches, for guessing which children correspond.
//!
//! Values that are alike get the same fingerprints. Nothing rests on the converse, since whatever is
//! paired is then compared.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::graph::cell::{Cell, LabelId, NO_LABEL};
use crate::hash::HashMap;
use crate::{Kind, View};

/// Fixed, so that the same values always give the same list of differences.
pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value) | 1
}

/// What `hash` never gives.
const UNSEEN: u64 = 0;
/// A shared item is looked into at every mention, so the look is a short one.
const MOST_PARTS: usize = 16;

pub(super) struct Fingerprints {
    /// By cell. A node that is still open has the hash of what has been seen of it, which ends a cycle.
    nodes: Vec<u64>,
    /// Names are hashed once for each label: the whole of it, and then each member.
    labels: HashMap<LabelId, (u64, Vec<u64>)>,
}

impl Fingerprints {
    pub fn new(root: View<'_>) -> Self {
        let mut prints = Self { nodes: vec![UNSEEN; root.graph.cells.len()], labels: HashMap::default() };
        let mut open = Vec::from_iter(prints.begin(root).map(|index| (index, root.run())));
        while let Some((index, run)) = open.last_mut() {
            let Some(child) = run.next().map(|cell| root.child(cell)) else {
                let start = prints.nodes[*index];
                let whole =
                    root.child(*index).children().fold(start, |sum, child| hash((sum, prints.of(child))));
                prints.nodes[*index] = whole;
                open.pop();
                continue;
            };
            open.extend(prints.begin(child).map(|index| (index, child.run())));
        }
        prints
    }

    /// Hashes a node apart from its children, and gives its cell, unless it has been met before.
    fn begin(&mut self, view: View<'_>) -> Option<usize> {
        let index =
            view.node_id().map(|id| id.index as usize).filter(|&index| self.nodes[index] == UNSEEN)?;
        let label = view.label().map(|label| {
            let members = || label.members().map(|name| leaf(Kind::Text, None, name.as_bytes())).collect();
            self.labels.entry(label_id(view)).or_insert_with(|| (hash(label), members())).0
        });
        self.nodes[index] = leaf(view.kind(), label, view.contents());
        Some(index)
    }

    pub fn of(&self, view: View<'_>) -> u64 {
        view.node_id().map_or_else(|| hash(view.value()), |id| self.nodes[id.index as usize])
    }

    /// The first children of a container, each with its key or position.
    pub fn parts(&self, container: View<'_>) -> Vec<u64> {
        if container.kind() == Kind::Map {
            let entries = container.entries().take(MOST_PARTS);
            return entries.map(|(key, value)| hash((self.of(key), self.of(value)))).collect();
        }
        container.children().take(MOST_PARTS).map(|child| self.of(child)).enumerate().map(hash).collect()
    }

    /// What tells apart the children of a record, map or set. A field's name counts as a text key.
    pub fn keys(&self, container: View<'_>) -> Vec<u64> {
        match container.kind() {
            Kind::Record => self.labels[&label_id(container)].1.clone(),
            Kind::Map => container.entries().map(|(key, _)| self.of(key)).collect(),
            _ => container.children().map(|child| self.of(child)).collect(),
        }
    }
}

fn label_id(view: View<'_>) -> LabelId {
    view.cell().map_or(NO_LABEL, Cell::label)
}

fn leaf(kind: Kind, label: Option<u64>, contents: &[u8]) -> u64 {
    hash((kind, label, contents))
}
