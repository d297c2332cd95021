//! Large Kryo records, jobs with many classes, and long histories.

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};
use truecopy::kryo::{Classes, FlinkVersion};
use truecopy::{Graph, Limits, View};
use truecopy_harness::pipeline::{Rungs, Scalable};
use truecopy_harness::plan::{Body, Element, Plan};
use truecopy_harness::{Oracle, Outcome, Shape, Source, Subject, Verdict, checks};

use super::trial::Trial;
use crate::java::{self, record};
use crate::oracle::Checked;
use crate::scale::history::{self, Action, History};
use crate::scale::{Bulk, Growth, Holder};
use crate::tested::Maker;

/// The second writer is slow, and recurses. Past these, a value is only held to its round trip.
const MOST_SPECIFIED_VALUES: usize = 3000;
const MOST_SPECIFIED_LEVELS: usize = 100;

pub(crate) struct Large(pub Maker);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    /// Flink 1.x, and not 2.x.
    old: bool,
    many: Many,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Many {
    Values(Bulk),
    /// A set of numbers whose last is there twice, which Java would merge.
    Members,
    /// Described classes, each with two instances.
    Classes,
    /// One class, whose registration id is the count past those that Flink takes.
    Ids,
    Calls(Action),
}

/// Values that Java allows whatever number or length they are given.
fn units() -> [Plan; 6] {
    let leaf = |body| Plan::node("", body, Vec::new());
    let point = Body::Record(vec!["x".to_owned(), "y".to_owned()]);
    [
        Plan::Null,
        Plan::I64(0),
        Plan::text("aé"),
        leaf(Body::Bytes(vec![1, 2, 3])),
        leaf(Body::Array(Element::I32, vec![1, 2, 3])),
        Plan::node("demo.Point", point, vec![Plan::I32(0); 2]),
    ]
}

impl Subject for Trial {
    fn write_to(&mut self, value: View<'_>, out: &mut dyn Write) -> Outcome<()> {
        Ok(out.write_all(&self.encode(value)?)?)
    }

    fn read_from(&mut self, input: &mut dyn Read) -> Outcome<Graph> {
        let mut record = Vec::new();
        input.read_to_end(&mut record)?;
        self.decode(&record)
    }
}

impl Pattern {
    fn version(&self) -> FlinkVersion {
        if self.old { FlinkVersion::V1 } else { FlinkVersion::V2 }
    }

    fn trial(&self, make: Maker, mut classes: Classes) -> Trial {
        classes.set_flink_version(self.version());
        Trial::new(make().part(), classes, Limits::default())
    }

    fn values(&self, mut trial: Trial, bulk: &Bulk, count: usize) -> Verdict {
        // What Java cannot hold at three copies, such as a tuple, it cannot hold at more. All else must be written.
        let few = bulk.grow(count.min(3));
        if trial.encode(few.to_graph().root()).is_err() {
            return Ok(few.shape);
        }
        let grown = bulk.grow(count);
        let graph = grown.to_graph();
        let written = twice(&mut trial, &graph)?;
        let is_shallow = bulk.growth != Growth::Nest || count <= MOST_SPECIFIED_LEVELS;
        if is_shallow
            && grown.shape.values <= MOST_SPECIFIED_VALUES
            && let Some(specified) = record::write(self.version(), graph.root(), record::is_tracked)
        {
            checks::same_bytes(Oracle::Specified, "by the codec", graph.root(), &specified, &written)?;
        }
        Ok(grown.shape)
    }

    /// Two instances of each of so many `classes`, which have no fields. The first has any `id`.
    fn classes(&self, make: Maker, classes: usize, id: Option<usize>) -> Checked {
        let class = |number| format!(r#""p.C{number}": {{"kind": "pojo", "final": false, "fields": []}}"#);
        let descriptor = format!("{{{}}}", Vec::from_iter((0..classes).map(class)).join(","));
        let described = Classes::from_json(descriptor.as_bytes()).and_then(|mut described| {
            id.map_or(Ok(()), |id| described.register(id as u32, "p.C0")).map(|()| described)
        });
        let described = checks::succeeds(Oracle::RoundTrip, "describing the classes", described)?;
        let instances = Bulk::new(Growth::Rename, Plan::node("p.C", Body::Record(Vec::new()), Vec::new()));
        twice(&mut self.trial(make, described), &instances.grow(classes).to_graph()).map(drop)
    }
}

/// A round trip, after which the codec still writes the same record, and deals with a small value. Gives the record.
fn twice(trial: &mut Trial, graph: &Graph) -> Checked<Vec<u8>> {
    let record = checks::encode(Oracle::RoundTrip, trial, graph.root())?;
    checks::reads(Oracle::RoundTrip, trial, &mut &record[..], graph.root())?;
    trial.writes_as(Oracle::LikeNew, "a second time", graph.root(), &record)?;
    checks::round_trip(Oracle::LikeNew, trial, history::sample().to_graph().root()).map(|_| record)
}

impl Scalable for Large {
    type Pattern = Pattern;

    fn series(&self) -> Vec<(Pattern, Rungs)> {
        let [null, number, text, bytes, array, point] = units();
        let values = |growth, unit: &Plan, holder, shared| {
            Many::Values(Bulk { growth, holder, shared, unit: unit.clone() })
        };
        let in_both = [
            (values(Growth::Repeat, &null, Holder::List, false), Rungs::Edges),
            (values(Growth::Repeat, &text, Holder::Set, true), Rungs::Few),
            (values(Growth::Nest, &null, Holder::List, true), Rungs::Few),
            (values(Growth::Widen, &text, Holder::List, true), Rungs::Edges),
            (values(Growth::Widen, &Plan::text("abc"), Holder::List, false), Rungs::Edges),
            (values(Growth::Widen, &bytes, Holder::List, false), Rungs::Edges),
            (values(Growth::Widen, &array, Holder::List, false), Rungs::Few),
            (Many::Ids, Rungs::Edges),
        ];
        let in_the_newer = [
            (values(Growth::Repeat, &number, Holder::Map, false), Rungs::Few),
            (values(Growth::Repeat, &point, Holder::List, true), Rungs::Few),
            (Many::Members, Rungs::Few),
            (Many::Classes, Rungs::Few),
            (Many::Calls(Action::Write), Rungs::Wrapping),
            (Many::Calls(Action::Read), Rungs::Few),
        ];
        let old = in_both.clone().map(|(many, rungs)| (Pattern { old: true, many }, rungs));
        let new = in_both
            .into_iter()
            .chain(in_the_newer)
            .map(|(many, rungs)| (Pattern { old: false, many }, rungs));
        new.chain(old).collect()
    }

    fn generate(&self, source: &mut Source<'_>) -> Pattern {
        let (old, unit) = (source.one_in(2), units()[source.below(units().len())].clone());
        Pattern { old, many: Many::Values(Bulk { unit, ..Bulk::generate(source) }) }
    }

    fn check(&self, pattern: &Pattern, count: usize) -> Verdict {
        const FLINKS_IDS: usize = 85;
        let trial = || pattern.trial(self.0, java::classes());
        let shape = |label, values| Shape { label, values, ..Shape::default() };
        match &pattern.many {
            Many::Values(bulk) => pattern.values(trial(), bulk, count),
            Many::Members => {
                let members = (0..count).chain([count - 1]).map(|member| Plan::I64(member as i64));
                let set = Plan::node("", Body::Set, members.collect()).to_graph();
                checks::fails("a member was there twice", set.root(), || trial().encode(set.root()))?;
                Ok(shape("items", count))
            }
            Many::Classes => pattern.classes(self.0, count, None).map(|()| shape("classes", 2 * count)),
            Many::Ids => pattern.classes(self.0, 1, Some(FLINKS_IDS + count)).map(|()| shape("class ids", 2)),
            &Many::Calls(action) => {
                History::lingering(action, history::sample()).check_stretched(count, trial(), || Ok(trial()))
            }
        }
    }

    fn describe(&self, pattern: &Pattern, count: usize) -> Vec<String> {
        let mut lines = match &pattern.many {
            Many::Values(bulk) => vec![bulk.describe(count)],
            Many::Members => vec![format!("value: a set of {count} numbers, and the last of them again")],
            Many::Classes => vec![format!("value: two instances of each of {count} classes")],
            Many::Ids => vec![format!("value: two instances of a class with the job's id number {count}")],
            &Many::Calls(action) => History::lingering(action, history::sample()).describe_stretched(count),
        };
        lines.push(format!("Flink {}", pattern.version()));
        lines
    }
}
