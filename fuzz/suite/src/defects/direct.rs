//! Faults of a fast path that has drifted from the slow one, which fall in C11 and C14.

use truecopy::{Codec, ErrorKind, Result, from_record, to_graph};
use truecopy_harness::plan::{Body, Plan};

use super::wrappers::replacing;
use crate::targets::direct_path::{Direct, Recital, Trace};

defects! {
    "fast-path-writes-null", C11, direct_path: "the direct writer gives null for None, and the graph's does not"
        => replacing(Direct { write: null_for_none, ..Direct::default() });
    "fast-path-stops-early", C14, direct_path: "the direct reader does not look past the value that it was asked for"
        => replacing(Direct { read: without_the_rest, ..Direct::default() });
}

fn null_for_none(value: &Recital<'_>) -> Result<Vec<u8>> {
    let mut plan = Plan::capture(to_graph(value)?.root());
    plan.for_each(&mut |plan| {
        if matches!(plan, Plan::Node(node) if node.body == Body::Optional && node.children.is_empty()) {
            *plan = Plan::Null;
        }
    });
    Codec::new().encode(&plan.to_graph())
}

fn without_the_rest(record: &[u8]) -> Result<Trace> {
    from_record(record).or_else(|error| match error.offset() {
        Some(end) if *error.kind() == ErrorKind::TrailingBytes => from_record(&record[..end]),
        _ => Err(error),
    })
}
