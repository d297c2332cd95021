//! `Shared` and `WeakRef`, for the direct writer.
//!
//! A node belongs where it occurs first breadth first, which is not known until all is written. So a later mention is
//! written as null, and the few records that have one are decoded, linked and encoded again.

use super::super::claims::Held;
use super::super::identity::{Address, Allocation};
use super::super::links::{self, Weak};
use super::tier::Tier;
use crate::Result;
use crate::field::PLAIN;
use crate::hash::HashMap;

/// A value's depth, and its index in that tier.
pub(super) type Position = (usize, usize);

#[derive(Default)]
pub(super) struct Pointers {
    /// Each allocation's node, and whether all of its value has been written.
    pub strong: HashMap<Address, (Position, bool, Held)>,
    /// The nulls that stand for a node.
    pub mentions: Vec<(Position, Position)>,
    pub weak: Vec<(Position, Allocation, bool)>,
}

impl Pointers {
    /// Forgets those that lie beyond these `lengths` of the tiers from `depth` down.
    pub fn keep(&mut self, depth: usize, lengths: &[usize]) {
        let is_kept = |(at, index): Position| {
            at.checked_sub(depth).is_none_or(|at| lengths.get(at).is_some_and(|&len| index < len))
        };
        self.strong.retain(|_, (node, ..)| is_kept(*node));
        self.mentions.retain(|(null, _)| is_kept(*null));
        self.weak.retain(|(null, ..)| is_kept(*null));
    }

    /// Replaces the record of `tiers`, which `out` has from `start` on, with the linked one. Gives all that it holds.
    #[cold]
    pub fn link(
        self,
        tiers: &Tier,
        mut in_fields: Vec<Held>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<Vec<Held>> {
        let Self { strong, mentions, weak } = self;
        if !(mentions.is_empty() && weak.is_empty() && in_fields.is_empty()) {
            let decoded = PLAIN.decode(&out[start..]);
            out.truncate(start);
            let mut graph = decoded?;
            let starts =
                tiers.filled().scan(0, |next, columns| Some(std::mem::replace(next, *next + columns.len())));
            let starts = Vec::from_iter(starts);
            let cell = |(depth, index): Position| (starts[depth] + index) as u32;
            for (null, node) in mentions {
                graph.cells[cell(null) as usize] = graph.cell_for(graph.handle(cell(node)))?;
            }
            let weak = weak.into_iter().map(|(null, target, may_dangle)| Weak {
                cell: cell(null),
                target,
                may_dangle,
            });
            let node_of = |address: &Address| strong.get(address).map(|(node, ..)| cell(*node));
            links::link(&mut graph, node_of, weak.collect(), &in_fields)?;
            PLAIN.with(|codec| codec.encode_into(&graph, out))?;
        }
        in_fields.extend(strong.into_values().map(|(.., held)| held));
        Ok(in_fields)
    }
}
