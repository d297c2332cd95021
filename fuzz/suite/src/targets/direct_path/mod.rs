//! Rust values straight to and from records, which must give just what the way through a graph gives.

mod recital;
mod tracing;
mod types;

use serde::{Deserialize, Serialize};
use truecopy::{Codec, Result, from_graph, to_graph};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Finding, FindingKind, Oracle, Property, Shape, Source, Verdict};

use self::recital::Calls;
pub(crate) use self::recital::Recital;
pub(crate) use self::tracing::Trace;
use super::serde_bridge::document_shaped_after;
use crate::oracle::Checked;
use crate::tested::Maker;

pub(crate) struct DirectPath(pub Maker);

/// The direct path is generic, so its part holds the instances that a defect may replace.
#[derive(Clone)]
pub(crate) struct Direct {
    pub write: fn(&Recital<'_>) -> Result<Vec<u8>>,
    pub read: fn(&[u8]) -> Result<Trace>,
}

impl Default for Direct {
    fn default() -> Self {
        Self { write: |value| truecopy::to_record(value), read: truecopy::from_record }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    /// What is written by both ways, and then says how to ask for each part of a record.
    value: Calls,
    /// What its pointers hold.
    shared: Vec<Calls>,
    /// The record to read, if not that of `value`.
    other: Option<Other>,
    /// Offsets in the record, and what to add to the byte at each. One beyond its end appends a byte.
    damage: Vec<(u16, u8)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Other {
    Graph(Plan),
    Document(Plan),
    /// A value of the types that are read, in one of their versions.
    Typed(u8, u8),
}

/// What a call gave, in a form that can be compared.
fn outcome<T>(result: Result<T>, show: impl FnOnce(T) -> String) -> std::result::Result<String, String> {
    result.map(show).map_err(|error| format!("{:?} at {:?}", error.kind(), error.offset()))
}

fn agree<T>(what: &str, direct: Result<T>, through_graph: Result<T>, show: impl Fn(T) -> String) -> Checked {
    let [direct, through_graph] = [direct, through_graph].map(|result| outcome(result, &show));
    let kind = match (&direct, &through_graph) {
        _ if direct == through_graph => return Ok(()),
        (Ok(_), Ok(_)) => FindingKind::ValueChanged,
        (Ok(_), Err(_)) => FindingKind::Accepted,
        (Err(_), Ok(_)) => FindingKind::Refused,
        (Err(_), Err(_)) => FindingKind::Misreported,
    };
    Err(Finding::new(
        Oracle::SameResult,
        kind,
        format!("{what} gave {direct:.300?}, and through a graph {through_graph:.300?}"),
    ))
}

impl Property for DirectPath {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let other = match source.below(8) {
            4 => Some(Other::Graph(source.small_graph())),
            5 => Some(Other::Document(source.tree())),
            6 | 7 => Some(Other::Typed(source.byte(), source.byte())),
            _ => None,
        };
        let edits = if source.one_in(3) { 2 } else { 0 };
        let damage = source.several(edits / 2, edits, |source| (source.bits(9) as u16, source.bits(8) as u8));
        let is_unruly = source.one_in(3);
        let shared =
            source.several(0, if is_unruly { 2 } else { 0 }, |source| Calls::generate(source, 1, true));
        Case { value: Calls::generate(source, 4, is_unruly), shared, other, damage }
    }

    fn check(&self, case: &Case) -> Verdict {
        let (direct, mut codec): (Direct, _) = (self.0().part(), Codec::new());
        let pointers = recital::pointers(&case.shared);
        let value = Recital { calls: &case.value, pointers: &pointers };
        let mut record = to_graph(&value).and_then(|graph| codec.encode(&graph));
        agree(
            "writing",
            (direct.write)(&value),
            to_graph(&value).and_then(|it| codec.encode(&it)),
            hex::encode,
        )?;
        match &case.other {
            Some(Other::Graph(plan)) => record = codec.encode(&plan.to_graph()),
            Some(Other::Document(plan)) => record = truecopy::to_record(&document_shaped_after(plan)),
            &Some(Other::Typed(version, seed)) => record = types::record(version, seed),
            None => {}
        }
        let mut record = record.unwrap_or_default();
        for &(offset, step) in &case.damage {
            let at = usize::from(offset) % (record.len() + 1);
            record.resize(record.len().max(at + 1), 0);
            record[at] = record[at].wrapping_add(step);
        }
        let graph = || Codec::new().decode(&record);
        tracing::asking_as(&case.value, || {
            agree("reading", (direct.read)(&record), graph().and_then(|it| from_graph(&it)), |trace| trace.0)
        })?;
        types::read_as_each(&record)?;
        Ok(Shape { values: case.value.count(), shared: !case.shared.is_empty(), ..Shape::default() })
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let other = case.other.as_ref().map(|other| match other {
            Other::Graph(plan) => format!("read from the graph {plan}"),
            Other::Document(plan) => format!("read from a Rust value shaped after {plan}"),
            Other::Typed(version, seed) => format!("read from version {version} of a type, with seed {seed}"),
        });
        let shared = (!case.shared.is_empty()).then(|| format!("pointers: {:?}", case.shared));
        let damage = (!case.damage.is_empty()).then(|| format!("damage: {:?}", case.damage));
        [format!("calls: {:?}", case.value)].into_iter().chain(shared).chain(other).chain(damage).collect()
    }
}
