//! Faults of a serde bridge, which fall in C8 and C11.

use truecopy::sharing::Standalone;
use truecopy::{Graph, Result, Value, View, from_graph, to_graph};
use truecopy_harness::plan::{Body, Plan};

use super::wrappers::replacing;
use crate::targets::serde_bridge::{Bridge, Document, Web};

defects! {
    "weak-pointers-dangle", C8, serde_bridge: "a weak pointer is written without its target"
        => replacing(Bridge { write_web: without_weak_targets, ..Bridge::default() });
    "some-is-transparent", C11, serde_bridge: "Some(value) is written as the bare value"
        => replacing(Bridge { write_document: without_some, ..Bridge::default() });
    "integer-wraps", C11, serde_bridge: "an integer is cast to the type that reads it"
        => replacing(Bridge { read_u8: cast, ..Bridge::default() });
}

fn without_weak_targets(web: &Standalone<&Web>) -> Result<Graph> {
    let mut graph = to_graph(web)?;
    let mut pending = vec![graph.root().value()];
    while let Some(value) = pending.pop() {
        let view = graph.view(value)?;
        if view.type_name() == Some("TruecopyWeak") {
            graph.set(value, 0, Value::Null)?;
        } else {
            pending.extend(view.children().map(View::value));
        }
    }
    Ok(graph)
}

fn without_some(document: &Document) -> Result<Graph> {
    let mut plan = Plan::capture(to_graph(document)?.root());
    plan.for_each(&mut |plan| {
        if let Plan::Node(node) = plan
            && node.body == Body::Optional
            && let Some(value) = node.children.pop()
        {
            *plan = value;
        }
    });
    Ok(plan.to_graph())
}

fn cast(view: View<'_>) -> Result<u8> {
    from_graph::<i128>(view).map(|wide| wide as u8).or_else(|_| from_graph(view))
}
