//! Shrinking steps that keep references pointing where they did.
//!
//! The usual edits are to a plan's JSON, where taking out one node renumbers the rest. These edit the graph.

use truecopy::{Graph, Value, View};

use crate::checks::nodes_of;
use crate::plan::{Body, Plan};

/// Values that print shorter than `plan`, shortest first: each node alone, twice in a plain list, or as a plain
/// list of its children; and the whole with a child replaced by one of its own.
pub(super) fn hoisted(plan: &Plan) -> Vec<Plan> {
    let graph = plan.to_graph();
    let edited = |edit: &dyn Fn(&mut Graph) -> truecopy::Result<Value>| {
        let mut graph = graph.clone();
        let root = edit(&mut graph).ok()?;
        Some(Plan::capture(graph.view(root).ok()?))
    };
    let mut candidates = Vec::new();
    for node in nodes_of(graph.root()).into_values() {
        candidates.push(Plan::capture(node));
        candidates.extend(edited(&|graph| graph.list([node.value(); 2])));
        candidates.extend(edited(&|graph| graph.list(node.children().map(View::value))));
        for (offset, child) in node.children().enumerate() {
            let replaced = |grandchild: View<'_>| {
                edited(&|graph| {
                    Body::capture(node).set_child(node.value(), offset, grandchild.value(), graph)?;
                    Ok(graph.root().value())
                })
            };
            candidates.extend(child.children().filter(|part| part.node_id().is_some()).filter_map(replaced));
        }
    }
    let length = |plan: &Plan| plan.to_graph().to_string().len();
    let limit = length(plan);
    let mut shorter = Vec::from_iter(
        candidates.into_iter().map(|plan| (length(&plan), plan)).filter(|(length, _)| *length < limit),
    );
    shorter.sort_by_key(|(length, _)| *length);
    shorter.into_iter().map(|(_, plan)| plan).collect()
}
