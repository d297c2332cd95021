//! Reference tables that adapt to their load, and go wrong only when they adapt a second time.
//!
//! Each is sound under any steady load, and under one change of load. Random calls almost never make two long phases,
//! but every phase runs new code, so coverage leads a fuzzer from one to the next.

use std::collections::BTreeMap;
use std::mem::take;

use truecopy::seams::{Seams, Standard, Walk};

use super::wrappers::{Streak, first_met, with_stand_in};
use crate::tested::seams::StandIn;

defects! {
    "abandoned-map-returns", C6, reuse, guided:
        "a table turns dense under sharing and sparse again without, and goes back to the map as it left it"
        => with_stand_in(Representations::default());
    "rebias-keeps-entries", C6, reuse, guided, fatal:
        "a table that is reserved for the busier kind of walk passes to the other kind unemptied"
        => with_stand_in(Biased::default());
    "evicted-table-reused", C6, reuse, guided:
        "tables are cached by the size of hot graphs, and a new size gets the evicted one's entries"
        => with_stand_in(BySize::default());
    "demoted-entry-lives", C6, reuse, guided:
        "a node that is met in every walk is tenured, and when it is demoted its last position comes with it"
        => with_stand_in(Generational::default());
    "shrunk-table-old-bound", C6, reuse, guided:
        "a table grows under large graphs and shrinks under small ones, but keeps the larger bound"
        => with_stand_in(Resized::default());
    "second-bailout-skips-reset", C6, reuse, guided:
        "the writer's reset is put off while values are trees, and is lost when that guess is given up for good"
        => with_stand_in(Speculative::default());
}

#[derive(Default)]
struct Representations {
    sparse: BTreeMap<u32, u32>,
    is_dense: bool,
    was_used: bool,
    streak: Streak,
}

impl StandIn for Representations {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
        let was_used = take(&mut self.was_used);
        if !self.is_dense {
            self.is_dense = self.streak.completes(was_used);
        } else if self.streak.completes(!was_used) {
            self.is_dense = false;
        }
        if was_used && !self.is_dense {
            self.sparse.clear();
        }
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        self.was_used = true;
        if self.is_dense {
            shipped.meet(walk, node, position)
        } else {
            first_met(&mut self.sparse, node, position)
        }
    }
}

#[derive(Default)]
struct Biased {
    owner: Option<Walk>,
    reserved: BTreeMap<u32, u32>,
    /// By kind of walk: whether it has left entries in the reserved table.
    is_dirty: [bool; 2],
    last: Option<Walk>,
    streak: Streak,
}

impl StandIn for Biased {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
        let is_repeat = self.last.replace(walk) == Some(walk);
        if self.owner != Some(walk) && self.streak.completes(is_repeat) {
            self.owner = Some(walk);
        }
        if self.owner == Some(walk) && take(&mut self.is_dirty[walk as usize]) {
            self.reserved.clear();
        }
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        if self.owner != Some(walk) {
            return shipped.meet(walk, node, position);
        }
        self.is_dirty[walk as usize] = true;
        first_met(&mut self.reserved, node, position)
    }
}

/// An inline cache with one entry.
#[derive(Default)]
struct BySize {
    cached: Option<usize>,
    table: BTreeMap<u32, u32>,
    /// Whether the table has been used for the cached size.
    is_dirty: bool,
    nodes: usize,
    streak: Streak,
}

impl StandIn for BySize {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
        let is_repeat = std::mem::replace(&mut self.nodes, nodes) == nodes;
        if self.cached == Some(nodes) {
            if take(&mut self.is_dirty) {
                self.table.clear();
            }
        } else if self.streak.completes(is_repeat) {
            (self.cached, self.is_dirty) = (Some(nodes), false);
        }
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        if self.cached != Some(self.nodes) {
            return shipped.meet(walk, node, position);
        }
        self.is_dirty = true;
        first_met(&mut self.table, node, position)
    }
}

/// Only the first node of a walk is a candidate for tenure.
#[derive(Default)]
struct Generational {
    /// That node and its position, in this walk and in the last.
    first: Option<(u32, u32)>,
    previous: Option<(u32, u32)>,
    tenured: Option<(u32, u32)>,
    demoted: Option<(u32, u32)>,
    streak: Streak,
}

impl StandIn for Generational {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        shipped.begin_walk(walk, nodes);
        let first = self.first.take();
        let survived = first == std::mem::replace(&mut self.previous, first) && first.is_some();
        if self.tenured.is_none() {
            if self.streak.completes(survived) {
                self.tenured = first;
            }
        } else if self.streak.completes(first != self.tenured) {
            self.demoted = self.tenured.take();
        }
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        self.first.get_or_insert((node, position));
        let demoted = self.demoted.take_if(|demoted| demoted.0 == node);
        demoted.map(|demoted| demoted.1).or_else(|| shipped.meet(walk, node, position))
    }
}

/// Nodes below the bound have slots of their own, and the rest go to the shipped table.
#[derive(Default)]
struct Resized {
    slots: Vec<Option<u32>>,
    bound: usize,
    streak: Streak,
}

impl StandIn for Resized {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        const SMALL: usize = 8;
        shipped.begin_walk(walk, nodes);
        if self.slots.is_empty() {
            if self.streak.completes(nodes > SMALL) {
                self.bound = nodes;
                self.slots.resize(nodes, None);
            }
        } else if self.streak.completes(nodes <= SMALL) {
            self.slots = Vec::new();
        }
        self.slots.fill(None);
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        if node as usize >= self.bound {
            return shipped.meet(walk, node, position);
        }
        let known = self.slots[node as usize];
        self.slots[node as usize] = known.or(Some(position));
        known
    }
}

#[derive(Default)]
struct Speculative {
    table: BTreeMap<u32, u32>,
    tier: Tier,
    was_used: bool,
    streak: Streak,
}

#[derive(Default, PartialEq)]
enum Tier {
    /// The table is emptied as each walk begins.
    #[default]
    Eager,
    /// It is emptied when a walk first needs it.
    Lazy,
    /// The guess has been wrong too often. This was meant to be eager again.
    GivenUp,
}

impl StandIn for Speculative {
    shares_nothing!();

    fn begin_walk(&mut self, shipped: &mut Standard, walk: Walk, nodes: usize) {
        if walk == Walk::Copy {
            return shipped.begin_walk(walk, nodes);
        }
        let was_used = take(&mut self.was_used);
        match self.tier {
            Tier::Eager if self.streak.completes(!was_used) => self.tier = Tier::Lazy,
            Tier::Lazy if self.streak.completes(was_used) => self.tier = Tier::GivenUp,
            Tier::Eager => self.table.clear(),
            Tier::Lazy | Tier::GivenUp => {}
        }
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        if walk == Walk::Copy {
            return shipped.meet(walk, node, position);
        }
        if !std::mem::replace(&mut self.was_used, true) && self.tier == Tier::Lazy {
            self.table.clear();
        }
        first_met(&mut self.table, node, position)
    }
}
