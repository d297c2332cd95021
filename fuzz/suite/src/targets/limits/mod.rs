//! Limits hold to the byte and to the value, and writers and readers agree on them.

mod large;

use serde::{Deserialize, Serialize};
use truecopy::{Codec, ErrorKind, Graph, Limits, SharedCodec};
use truecopy_harness::plan::Plan;
use truecopy_harness::{Finding, FindingKind, Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::table::Table;
use crate::oracle::{Checked, finding};
use crate::tested::{Maker, Wire};
pub(crate) use large::Large;

pub(crate) struct Bounds(pub Maker);

/// How deeply a shared codec may be re-entered.
const MAX_REENTRY: usize = 64;

/// The code under test: how a writer and a reader come by their limits.
#[derive(Clone)]
pub(crate) struct Limited {
    pub writer: fn(Limits) -> Codec,
    pub reader: fn(Limits) -> Codec,
}

impl Default for Limited {
    fn default() -> Self {
        Self { writer: Codec::with_limits, reader: |limits| Codec::with_limits(limits).duplicate() }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    limit: Limit,
    /// How far the limit is below what the message needs.
    short_by: u8,
    /// How many calls to a shared codec the reader is inside.
    nesting: u8,
    value: Plan,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    Bytes,
    Values,
}

impl Property for Bounds {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        Case {
            wire: Wire::generate(source),
            limit: source.pick(&[Limit::Bytes, Limit::Values]),
            short_by: source.pick(&[0, 1, 0, 1, 2, 9, 40, 255]),
            nesting: if source.one_in(32) { source.pick(&[64, 65]) } else { source.below(3) as u8 },
            value: source.small_graph(),
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        let (table, root) = Table::of(&case.value);
        case.check(self.0, &case.value.to_graph(), table.positions(root, |row| row.children.clone()).len())?;
        Ok(Shape::of([&case.value]))
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        vec![
            format!("value: {}", case.value),
            format!("wire: {}", case.wire),
            format!("limit: {:?}, {} below what is needed", case.limit, case.short_by),
            format!("read inside {} calls to a shared codec", case.nesting),
        ]
    }
}

impl Case {
    /// Tries its limit on `graph`, which has so many `values`.
    fn check(&self, make: Maker, graph: &Graph, values: usize) -> Checked {
        let (mut subject, wire) = (make(), self.wire);
        let message = checks::encode(Oracle::RoundTrip, &mut subject.on(wire), graph.root())?;
        let needed = match self.limit {
            Limit::Bytes => message.len(),
            Limit::Values => values,
        };
        let allowed = needed.saturating_sub(self.short_by.into());
        let limits = match self.limit {
            Limit::Bytes => Limits::default().with_max_bytes(allowed),
            Limit::Values => Limits::default().with_max_values(allowed),
        };
        let Limited { writer, reader } = subject.part();
        let expectation = Expectation { limit: self.limit, limits, allowed, needed };

        if let Some(written) = expectation.judge("writing", write(writer(limits), graph, wire))? {
            checks::same_bytes(Oracle::Bounded, "at the limit", graph.root(), &message, &written)?;
        }
        let nesting = usize::from(self.nesting);
        let outcome = match nesting {
            0 => read(&mut reader(limits), &message, wire),
            _ => read_inside(&SharedCodec::new(reader(limits)), nesting, &message, wire),
        };
        if nesting > MAX_REENTRY {
            if !outcome
                .is_err_and(|error| matches!(error.kind(), ErrorKind::TooDeep { limit: MAX_REENTRY, .. }))
            {
                let message = format!("{nesting} nested calls were not refused as too deep");
                return Err(finding!(Bounded, Accepted, "{message}"));
            }
        } else if let Some(back) = expectation.judge("reading", outcome)? {
            checks::same(Oracle::Bounded, graph.root(), back.root())?;
        }
        Ok(())
    }
}

fn write(mut codec: Codec, graph: &Graph, wire: Wire) -> truecopy::Result<Vec<u8>> {
    match wire.carrier {
        Some(carrier) => codec.seal(graph, wire.format, carrier),
        None => codec.encode_as(graph, wire.format),
    }
}

fn read(codec: &mut Codec, message: &[u8], wire: Wire) -> truecopy::Result<Graph> {
    match wire.carrier {
        Some(carrier) => codec.open(message, carrier),
        None => codec.decode_as(message, wire.format),
    }
}

fn read_inside(shared: &SharedCodec, calls: usize, message: &[u8], wire: Wire) -> truecopy::Result<Graph> {
    shared.with(|codec| {
        if calls == 1 { read(codec, message, wire) } else { read_inside(shared, calls - 1, message, wire) }
    })
}

struct Expectation {
    limit: Limit,
    limits: Limits,
    allowed: usize,
    needed: usize,
}

impl Expectation {
    /// What the call gave, if it was due to succeed.
    fn judge<T>(&self, call: &str, outcome: truecopy::Result<T>) -> Checked<Option<T>> {
        let Expectation { limit, limits, allowed, needed } = *self;
        let states_the_limit = |kind: &ErrorKind| match (limit, kind) {
            (Limit::Bytes, &ErrorKind::TooManyBytes { limit, .. }) => {
                [limit, limits.max_bytes()] == [allowed; 2]
            }
            (Limit::Values, &ErrorKind::TooManyValues { limit, .. }) => {
                [limit, limits.max_values()] == [allowed; 2]
            }
            _ => false,
        };
        let (kind, what) = match outcome {
            Ok(result) if needed <= allowed => return Ok(Some(result)),
            Err(error) if needed > allowed && states_the_limit(error.kind()) => return Ok(None),
            Ok(_) => (FindingKind::Accepted, "succeeded".to_owned()),
            Err(error) if needed > allowed => (FindingKind::Misreported, format!("failed with \"{error}\"")),
            Err(error) => (FindingKind::Refused, format!("failed with \"{error}\"")),
        };
        let message = format!("{call} {needed} under a limit of {allowed} ({limit:?}) {what}");
        Err(Finding::new(Oracle::Bounded, kind, message))
    }
}
