//! `Shared` and `WeakRef`, for the direct writer.
//!
//! A node belongs where it occurs first breadth first, which is not known until all is written. So a later mention is
//! written as null, and the few records that have one are decoded, linked and encoded again.

use super::super::claims::Held;
use super::super::identity::{Address, Allocation};
use super::super::links::{self, Weak};
use super::tier::Tier;
use crate::field::PLAIN;
use crate::hash::HashMap;
use crate::{Graph, Result, Value};

/// A value's depth, and its index in that tier.
pub(super) type Position = (usize, usize);

#[derive(Default)]
pub(super) struct Pointers {
    /// Each allocation's node, and whether all of its value has been written.
    pub strong: HashMap<Address, (Position, bool, Held)>,
    /// The nulls that stand for a node.
    pub mentions: Vec<(Position, Position)>,
    pub weak: Vec<(Position, Allocation, bool)>,
    /// The keys in a fault's path that may hold a mention, each with the map that stands in for its own.
    pub blamed_keys: Vec<(Position, Value)>,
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
        self.blamed_keys.retain(|(key, _)| is_kept(*key));
    }

    /// The graph of `record`, which is that of `tiers`, with its mentions linked. Also gives the cell at each position.
    pub fn decode(&self, tiers: &Tier, record: &[u8]) -> Result<(Graph, impl Fn(Position) -> u32 + use<>)> {
        let mut graph = PLAIN.decode(record)?;
        let starts =
            tiers.filled().scan(0, |next, columns| Some(std::mem::replace(next, *next + columns.len())));
        let starts = Vec::from_iter(starts);
        let cell = move |(depth, index): Position| (starts[depth] + index) as u32;
        for &(null, node) in &self.mentions {
            graph.cells[cell(null) as usize] = graph.cell_for(graph.handle(cell(node)))?;
        }
        Ok((graph, cell))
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
        if !(self.mentions.is_empty() && self.weak.is_empty() && in_fields.is_empty()) {
            let decoded = self.decode(tiers, &out[start..]);
            out.truncate(start);
            let (mut graph, cell) = decoded?;
            let weak = self.weak.into_iter().map(|(null, target, may_dangle)| Weak {
                cell: cell(null),
                target,
                may_dangle,
            });
            let node_of = |address: &Address| self.strong.get(address).map(|(node, ..)| cell(*node));
            links::link(&mut graph, node_of, weak.collect(), &in_fields)?;
            PLAIN.with(|codec| codec.encode_into(&graph, out))?;
        }
        in_fields.extend(self.strong.into_values().map(|(.., held)| held));
        Ok(in_fields)
    }
}
