//! Faults of several classes in the readers and writers of plain documents.

use std::io::Write;

use truecopy::{Graph, Limits, Losses, Result, View};
use truecopy_harness::plan::{Body, Node, Plan};

use super::wrappers::{each_node, remodelled, replacing};
use crate::parts::documents::{Documents, Format};
use crate::tested::Tested;

defects! {
    "wide-integer-rounded", C11, documents: "a JSON integer beyond 64 bits is read as a float"
        => reader(|format, file, limits| read_json_through(round, format, file, limits));
    "repeated-key-dropped", C11, documents: "a JSON object keeps only the last entry for a key"
        => reader(|format, file, limits| read_json_through(last_wins, format, file, limits));
    "set-loss-unreported", C10, documents: "sets are made lists before the writer looks for losses"
        => replacing(Documents { write_lossy: sets_as_lists, ..shipped() });
    "limit-checked-late", C16, documents: "the size limit is checked after the document is written"
        => replacing(Documents { write_lossy: checked_late, ..shipped() });
}

fn reader(read: fn(Format, &[u8], Limits) -> Result<Graph>) -> Box<dyn Tested> {
    replacing(Documents { read, ..shipped() })
}

fn shipped() -> Documents {
    Documents::default()
}

fn read_json_through(
    mut change: fn(&mut Plan),
    format: Format,
    file: &[u8],
    limits: Limits,
) -> Result<Graph> {
    let graph = (shipped().read)(format, file, limits)?;
    Ok(if format == Format::Json {
        remodelled(graph.root(), |plan| plan.for_each(&mut change))
    } else {
        graph
    })
}

fn round(plan: &mut Plan) {
    let float = match *plan {
        Plan::I128(high, low) => (i128::from(high) << 64 | i128::from(low)) as f64,
        Plan::U128(high, low) => (u128::from(high) << 64 | u128::from(low)) as f64,
        _ => return,
    };
    *plan = Plan::F64(float.to_bits());
}

fn last_wins(plan: &mut Plan) {
    let Plan::Node(node) = plan else { return };
    if node.body == Body::Map {
        let entries = Vec::from_iter(node.children.chunks(2));
        let is_last = |at: &usize| entries[at + 1..].iter().all(|later| later[0] != entries[*at][0]);
        node.children = (0..entries.len()).filter(is_last).flat_map(|at| entries[at].to_vec()).collect();
    }
}

fn sets_as_lists(format: Format, value: View<'_>, limits: Limits, out: &mut dyn Write) -> Result<Losses> {
    let to_list = |node: &mut Node| {
        if node.body == Body::Set {
            node.body = Body::List;
        }
    };
    (shipped().write_lossy)(format, remodelled(value, |plan| each_node(plan, to_list)).root(), limits, out)
}

fn checked_late(format: Format, value: View<'_>, limits: Limits, out: &mut dyn Write) -> Result<Losses> {
    (shipped().write_lossy)(format, value, Limits::default().with_max_values(limits.max_values()), out)?;
    (shipped().losses)(format, value, limits)
}
