//! A counter or a table that is sound until a value or a history outgrows it.

use std::collections::BTreeMap;

use truecopy::seams::{Seams, Standard, Walk};

use super::wrappers::{first_met, with_stand_in};
use crate::tested::seams::StandIn;

defects! {
    "short-reference-id", C7, roundtrip, large: "the reader keeps a reference in 16 bits"
        => with_stand_in(ShortReference);
    "generation-wraps", C6, reuse, large: "the table's entries are stamped with a 16-bit generation"
        => with_stand_in(Stamped::default());
    "large-table-kept", C6, deep_copy, large: "a table that has grown large is thought too costly to empty"
        => with_stand_in(Costly::default());
}

#[derive(Default)]
struct ShortReference;

impl StandIn for ShortReference {
    shares_nothing!();

    fn resolve(&mut self, shipped: &mut Standard, reference: u32) -> u32 {
        shipped.resolve((reference as u16).into())
    }
}

#[derive(Default)]
struct Stamped {
    generation: u16,
    entries: BTreeMap<u32, (u16, u32)>,
}

impl StandIn for Stamped {
    shares_nothing!();

    fn begin_walk(&mut self, _: &mut Standard, _: Walk, _: usize) {
        self.generation = self.generation.wrapping_add(1);
    }

    fn meet(&mut self, _: &mut Standard, _: Walk, node: u32, position: u32) -> Option<u32> {
        let known = self.entries.get(&node).filter(|entry| entry.0 == self.generation).map(|entry| entry.1);
        self.entries.insert(node, (self.generation, known.unwrap_or(position)));
        known
    }
}

#[derive(Default)]
struct Costly(BTreeMap<u32, u32>);

impl StandIn for Costly {
    shares_nothing!();

    fn begin_walk(&mut self, _: &mut Standard, _: Walk, _: usize) {
        const MOST_EMPTIED: usize = 2048;
        if self.0.len() <= MOST_EMPTIED {
            self.0.clear();
        }
    }

    fn meet(&mut self, _: &mut Standard, _: Walk, node: u32, position: u32) -> Option<u32> {
        first_met(&mut self.0, node, position)
    }
}
