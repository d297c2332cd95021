//! C7: the writer and the reader count reference slots differently.

use truecopy::seams::{Seams, Standard, Walk};
use truecopy_harness::internals::plan::{Body, Plan};
use truecopy_harness::internals::subject::seams::Parts;

use super::Defect;
use super::wrappers::{Layer, Remodel, with_parts};

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "big-integer-takes-slot",
        "C7",
        "roundtrip",
        "a 128-bit integer takes a reference slot for the writer only",
        || {
            Remodel(|plan| {
                renumber(plan, |plan| matches!(plan, Plan::Node(_) | Plan::I128(..) | Plan::U128(..)))
            })
            .over_reference()
        },
    ),
    Defect::new(
        "empty-list-takes-no-slot",
        "C7",
        "roundtrip",
        "the writer's shortcut for an empty list skips its reference slot",
        || {
            Remodel(|plan| renumber(plan, |plan| matches!(plan, Plan::Node(node) if node.body != Body::List || !node.children.is_empty())))
            .over_reference()
        },
    ),
    Defect::new(
        "narrow-reference-id",
        "C7",
        "roundtrip",
        "the writer's table keeps reference ids in one byte",
        || with_parts(Narrow),
    ),
];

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

impl Parts for Narrow {
    fn duplicate(&self) -> Box<dyn Parts> {
        Box::new(Self)
    }

    fn meet(&mut self, shipped: &mut Standard, walk: Walk, node: u32, position: u32) -> Option<u32> {
        shipped.meet(walk, node, if walk == Walk::Write { u32::from(position as u8) } else { position })
    }
}
