//! Counts and sizes. A shared node is counted once, and each later mention of it as a reference.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use truecopy::{Kind, View, show};

use super::walk::{Meeting, Walk};

/// What some values hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Census {
    /// Scalars and nodes, map keys included.
    pub values: u64,
    #[serde(serialize_with = "by_name")]
    pub kinds: BTreeMap<Kind, u64>,
    pub shared_nodes: u64,
    pub references: u64,
    /// The references that point at a node which holds them.
    pub cycles: u64,
    /// How many containers hold the deepest value, on the way by which it is first met.
    pub depth: usize,
    pub text_bytes: u64,
    /// In bytes and packed arrays.
    pub binary_bytes: u64,
}

fn by_name<S: Serializer>(kinds: &BTreeMap<Kind, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(kinds.iter().map(|(kind, count)| (kind.to_string(), count)))
}

impl Census {
    pub fn add(&mut self, root: View<'_>) {
        let mut walk = Walk::new(root);
        while let Some((view, meeting)) = walk.next() {
            self.depth = self.depth.max(walk.depth());
            self.shared_nodes += u64::from(matches!(meeting, Meeting::First(_)));
            self.cycles += u64::from(matches!(meeting, Meeting::Cycle(_)));
            if matches!(meeting, Meeting::Again(_) | Meeting::Cycle(_)) {
                self.references += 1;
                continue;
            }
            self.values += 1;
            *self.kinds.entry(view.kind()).or_default() += 1;
            let size = match view.kind() {
                Kind::Text | Kind::Text16 => &mut self.text_bytes,
                _ => &mut self.binary_bytes,
            };
            *size += show::stored_bytes(view) as u64;
            walk.enter(view);
        }
    }
}
