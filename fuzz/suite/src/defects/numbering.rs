//! C7: the writer and the reader count reference slots differently.

use truecopy::seams::{Seams, Standard, Walk};
use truecopy_harness::plan::{Body, Plan};

use super::wrappers::{remodelling, with_stand_in};
use crate::tested::seams::StandIn;

defects! {
    "big-integer-takes-slot", C7, roundtrip: "a 128-bit integer takes a reference slot for the writer only"
        => remodelling(|plan| renumber(plan, is_node_or_wide));
    "empty-list-takes-no-slot", C7, roundtrip:
        "the writer's shortcut for an empty list skips its reference slot"
        => remodelling(|plan| renumber(plan, is_node_but_no_empty_list));
    "narrow-reference-id", C7, roundtrip: "the writer's table keeps reference ids in one byte"
        => with_stand_in(Narrow);
}

fn is_node_or_wide(plan: &Plan) -> bool {
    matches!(plan, Plan::Node(_) | Plan::I128(..) | Plan::U128(..))
}

fn is_node_but_no_empty_list(plan: &Plan) -> bool {
    matches!(plan, Plan::Node(node) if node.body != Body::List || !node.children.is_empty())
}

/// Gives each reference the number that a writer would, if `takes_slot` decided what it counts. The
/// reader counts every node and nothing else.
fn renumber(plan: &mut Plan, takes_slot: fn(&Plan) -> bool) {
    let (mut slots, mut next_slot) = (Vec::new(), 0);
    plan.for_each(&mut |plan| {
        match plan {
            Plan::Ref(node) => *node = slots[*node as usize],
            Plan::Node(_) => slots.push(next_slot),
            _ => {}
        }
        next_slot += u32::from(takes_slot(plan));
    });
}

struct Narrow;

impl StandIn for Narrow {
    fn duplicate(&self) -> Box<dyn StandIn> {
        Box::new(Self)
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        shipped.meet(walk, node, if walk == Walk::Write { u32::from(position as u8) } else { position })
    }
}
