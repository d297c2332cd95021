//! Faults of several classes in the readers and writers of plain documents.

use truecopy::{Graph, Limits, Result, View};
use truecopy_harness::internals::plan::{Body, Plan};

use super::Defect;
use super::wrappers::replacing;
use crate::parts::documents::{Documents, Format};

pub(super) const DEFECTS: &[Defect] = &[
    Defect::new(
        "wide-integer-rounded",
        "C11",
        "documents",
        "a JSON integer beyond 64 bits is read as a float",
        || {
            replacing(Documents {
                read: |format, file, limits| read_json_through(round, format, file, limits),
                ..shipped()
            })
        },
    ),
    Defect::new(
        "repeated-key-dropped",
        "C11",
        "documents",
        "a JSON object keeps only the last entry for a key",
        || {
            replacing(Documents {
                read: |format, file, limits| read_json_through(last_wins, format, file, limits),
                ..shipped()
            })
        },
    ),
    Defect::new(
        "set-loss-unreported",
        "C10",
        "documents",
        "sets are made lists before the writer looks for losses",
        || {
            replacing(Documents {
                write_lossy: |format, value, limits, out| {
                    (shipped().write_lossy)(format, remodelled(value, set_to_list).root(), limits, out)
                },
                ..shipped()
            })
        },
    ),
    Defect::new(
        "limit-checked-late",
        "C16",
        "documents",
        "the size limit is checked after the document is written",
        || {
            replacing(Documents {
                write_lossy: |format, value, limits, out| {
                    (shipped().write_lossy)(
                        format,
                        value,
                        Limits::default().with_max_values(limits.max_values()),
                        out,
                    )?;
                    (shipped().losses)(format, value, limits)
                },
                ..shipped()
            })
        },
    ),
];

fn shipped() -> Documents {
    Documents::default()
}

fn remodelled(value: View<'_>, mut change: fn(&mut Plan)) -> Graph {
    let mut plan = Plan::capture(value);
    plan.for_each(&mut change);
    plan.to_graph()
}

fn read_json_through(change: fn(&mut Plan), format: Format, file: &[u8], limits: Limits) -> Result<Graph> {
    let graph = (shipped().read)(format, file, limits)?;
    Ok(if format == Format::Json { remodelled(graph.root(), change) } else { graph })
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

fn set_to_list(plan: &mut Plan) {
    if let Plan::Node(node) = plan
        && node.body == Body::Set
    {
        node.body = Body::List;
    }
}
