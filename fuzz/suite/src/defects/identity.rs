//! C8: a shared node is split, distinct nodes merge, or a cycle loses an edge.

use truecopy::{Codec, Graph, Value};
use truecopy_harness::plan::{Body, Node, Plan};

use super::wrappers::{remodelling, replacing};
use crate::targets::edit::{Edit, Editor};

defects! {
    "untracked-bytes", C8, roundtrip: "nodes of bytes never enter the reference table"
        => remodelling(write_bytes_again);
    "table-keyed-by-content", C8, roundtrip: "texts are looked up by equality, so equal ones become one"
        => remodelling(merge_equal_texts);
    "record-cycle-loses-edge", C8, roundtrip:
        "a record is bound only once it is complete, so edges back to it are null"
        => remodelling(|plan| drop_edges_to_open_records(plan, &mut Vec::new()));
    "push-by-value", C8, edit: "pushing a node into a list pushes a copy of it"
        => replacing(Editor(push_a_copy));
}

fn write_bytes_again(plan: &mut Plan) {
    // For each original node: its new number, and the node itself if it is to be written again.
    let (mut originals, mut written) = (Vec::<(u32, Option<Box<Node>>)>::new(), 0);
    plan.for_each(&mut |plan| {
        match plan {
            Plan::Node(node) => {
                originals.push((written, matches!(node.body, Body::Bytes(_)).then(|| node.clone())))
            }
            Plan::Ref(number) => {
                let (number, untracked) = originals[*number as usize].clone();
                *plan = untracked.map_or(Plan::Ref(number), Plan::Node);
            }
            _ => {}
        }
        written += u32::from(matches!(plan, Plan::Node(_)));
    });
}

fn merge_equal_texts(plan: &mut Plan) {
    let (mut numbers, mut table): (Vec<u32>, Vec<Option<Node>>) = (Vec::new(), Vec::new());
    plan.for_each(&mut |plan| match plan {
        Plan::Ref(number) => *number = numbers[*number as usize],
        Plan::Node(node) => {
            let known = table.iter().position(|text| text.as_ref() == Some(node));
            numbers.push(known.unwrap_or(table.len()) as u32);
            match known {
                Some(number) => *plan = Plan::Ref(number as u32),
                None => table.push(matches!(node.body, Body::Text(_)).then(|| (**node).clone())),
            }
        }
        _ => {}
    });
}

fn drop_edges_to_open_records(plan: &mut Plan, unbound: &mut Vec<bool>) {
    match plan {
        Plan::Ref(number) if unbound[*number as usize] => *plan = Plan::Null,
        Plan::Node(node) => {
            let number = unbound.len();
            unbound.push(matches!(node.body, Body::Record(_)));
            node.children.iter_mut().for_each(|child| drop_edges_to_open_records(child, unbound));
            unbound[number] = false;
        }
        _ => {}
    }
}

fn push_a_copy(graph: &mut Graph, node: Value, edit: Edit<Value>) -> truecopy::Result<()> {
    let Edit::Push(item) = edit else { return edit.apply(graph, node) };
    let copy = Codec::new().copy_within(graph, item)?;
    graph.push(node, copy)
}
