//! Many cheap calls on one codec, each of which must go as it would on a new one.

use std::fmt;

use serde::{Deserialize, Serialize};
use truecopy::Graph;
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::streams::{Breakage, Flaky};
use truecopy_harness::{Oracle, Shape, Source, Subject, Verdict, checks};

use crate::oracle::Checked;

const MOST_VALUES: usize = 4;
const MOST_CALLS: usize = 64;
/// A stretched history is cut short where its repeated calls would handle more values than this.
const MOST_HANDLED: usize = 1 << 19;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct History {
    pub values: Vec<Plan>,
    pub calls: Vec<Call>,
}

/// The number is that of a value, modulo how many there are.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Call(pub Action, pub u8);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Write,
    Read,
    Copy,
    /// The stream fails halfway through the message.
    BrokenWrite,
    BrokenRead,
}

/// A small value that leaves something in each of a codec's tables: it has shared nodes and names.
pub(crate) fn sample() -> Plan {
    let named = |name, children| Plan::node(name, Body::List, children);
    let linked = named("java.util.LinkedList", vec![Plan::text("shared"), Plan::I64(1)]);
    named("", vec![linked, Plan::Ref(1), Plan::Ref(2)])
}

impl Call {
    fn generate(source: &mut Source<'_>) -> Self {
        let action = match source.kind(&[6, 10, 14, 15, 16]) {
            ..6 => Action::Write,
            6..10 => Action::Read,
            10..14 => Action::Copy,
            14 => Action::BrokenWrite,
            _ => Action::BrokenRead,
        };
        Self(action, source.kind(&[1, 2, 3, MOST_VALUES]) as u8)
    }
}

impl History {
    pub fn generate(source: &mut Source<'_>) -> Self {
        let values = source.several(2, MOST_VALUES, Source::small_graph);
        Self { values, calls: source.several(1, MOST_CALLS, Call::generate) }
    }

    /// `action` on `value`, and then on a value that touches no table. Stretched, it shows what lingers in one.
    pub fn lingering(action: Action, value: Plan) -> Self {
        Self {
            values: vec![value, Plan::node("", Body::List, Vec::new())],
            calls: vec![Call(action, 0), Call(action, 1)],
        }
    }

    /// Makes the calls in turn on `used`. `fresh` makes codecs that are set up as it was.
    pub fn check<S: Subject>(&self, used: S, fresh: impl Fn() -> Checked<S>) -> Verdict {
        self.make_calls(self.calls.iter(), used, fresh)
    }

    /// Makes the first call, then the others over and over, and the first again `distance` calls after it.
    pub fn check_stretched<S: Subject>(
        &self,
        distance: usize,
        used: S,
        fresh: impl Fn() -> Checked<S>,
    ) -> Verdict {
        let (first, others) = self.calls.split_at(self.calls.len().min(1));
        let repeated = if others.is_empty() { first } else { others };
        let value_of = |call: &Call| self.values.get(usize::from(call.1).checked_rem(self.values.len())?);
        let heaviest = repeated.iter().map(|call| Shape::of(value_of(call)).values).fold(1, usize::max);
        let grown_to = distance.min(MOST_HANDLED.div_ceil(heaviest));
        let between = repeated.iter().cycle().take(grown_to - 1);
        let shape = self.make_calls(first.iter().chain(between).chain(first), used, fresh)?;
        Ok(Shape { label: "calls", grown_to, ..shape })
    }

    fn make_calls<'c, S: Subject>(
        &self,
        calls: impl Iterator<Item = &'c Call>,
        mut used: S,
        fresh: impl Fn() -> Checked<S>,
    ) -> Verdict {
        let (mut known, mut out) = (Vec::from_iter(self.values.iter().map(|_| None)), Vec::new());
        for (number, &Call(action, value)) in (1_usize..).zip(calls) {
            let Some(value) = usize::from(value).checked_rem(known.len()) else { break };
            let known = match &mut known[value] {
                Some(known) => known,
                unknown => unknown.insert(Known::new(&self.values[value], &mut fresh()?)?),
            };
            let made = known.call(action, &mut used, &mut out);
            made.map_err(|finding| finding.during(format_args!("call {number}")))?;
        }
        Ok(Shape::of(&self.values))
    }

    pub fn describe(&self) -> Vec<String> {
        let values = (0..).zip(&self.values).map(|(number, value)| format!("value {number}: {value}"));
        let runs = self.calls.chunk_by(PartialEq::eq).map(|run| Run(run, self.values.len()).to_string());
        values.chain([format!("calls: {}", Vec::from_iter(runs).join(", "))]).collect()
    }

    pub fn describe_stretched(&self, distance: usize) -> Vec<String> {
        let mut lines = self.describe();
        lines.push(format!(
            "the first is made again {distance} calls later, and the others repeat in between"
        ));
        lines
    }
}

/// Equal calls in a row, and how many values there are.
struct Run<'a>(&'a [Call], usize);

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Call(action, value) = self.0[0];
        write!(f, "{action:?} {}", usize::from(value) % self.1.max(1))?;
        if self.0.len() > 1 { write!(f, " ({} times)", self.0.len()) } else { Ok(()) }
    }
}

/// A value, and its message as a new codec writes it.
struct Known {
    graph: Graph,
    message: Vec<u8>,
}

impl Known {
    fn new(plan: &Plan, fresh: &mut dyn Subject) -> Checked<Self> {
        let graph = plan.to_graph();
        Ok(Self { message: checks::encode(Oracle::RoundTrip, fresh, graph.root())?, graph })
    }

    fn call(&self, action: Action, used: &mut dyn Subject, out: &mut Vec<u8>) -> Checked {
        let (value, message) = (self.graph.root(), &self.message[..]);
        out.clear();
        match action {
            Action::Write => {
                checks::writes(Oracle::LikeNew, used, value, out)?;
                checks::same_bytes(Oracle::LikeNew, "by a used codec", value, message, out)
            }
            Action::Read => checks::reads(Oracle::LikeNew, used, &mut &*message, value).map(drop),
            Action::Copy => checks::copies(Oracle::LikeNew, used, &mut self.graph.clone()).map(drop),
            Action::BrokenWrite => {
                let mut writer = Flaky::new(out).breaking_after(message.len() / 2, Breakage::Fails);
                checks::fails("the writer broke", value, || used.write_to(value, &mut writer))
            }
            Action::BrokenRead => {
                let mut reader = Flaky::new(message).breaking_after(message.len() / 2, Breakage::Fails);
                checks::fails("the reader broke", value, || used.read_from(&mut reader))
            }
        }
    }
}
