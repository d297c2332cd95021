//! One case of an audit, as data that the shrinker can edit.

use serde::{Deserialize, Serialize};

use super::Check;
use super::values::{Reach, Values};
use crate::Source;
use crate::plan::Plan;
use crate::schedule::{Schedule, Switch};
use crate::streams::Splits;

/// The most parts in a value that is alone in its case, and in one that is not.
const LARGE: usize = 16;
const SMALL: usize = 7;

pub(super) const THREAD_NAMES: [&str; 3] = ["thread A", "thread B", "thread C"];

/// A case of [`GraphChecks`](super::GraphChecks).
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct GraphCase(pub(super) Trial);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a task, or threads with a schedule")]
pub(super) enum Trial {
    /// The shrinker looks for `schedule` at the top.
    Threaded {
        duplicates: bool,
        threads: Vec<Vec<Step>>,
        schedule: Schedule,
    },
    Single(Task),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    RoundTrip(Plan),
    Canonical(Plan),
    Copy(Plan),
    Streams(Step),
    /// All on one instance.
    Reuse(Vec<Step>),
    /// The [tall value](super::tall) for this check, which is too deep to be stored.
    Tall(Check),
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Step {
    pub action: Action,
    pub value: Plan,
}

/// A number says where a message is cut: see [`cut_at`].
#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    RoundTrip(Splits),
    Copy,
    WriterFails(u16),
    ReaderFails(u16),
    /// One read for each cut. What a failure leaves behind often depends on just where it came.
    Truncated(Vec<u16>),
}

impl Trial {
    /// For the checks whose case is a single value.
    pub fn on_one_value(check: Check, value: Plan) -> Self {
        Trial::Single(match check {
            Check::Canonical => Task::Canonical(value),
            Check::Copy => Task::Copy(value),
            _ => Task::RoundTrip(value),
        })
    }

    /// The values, and the checks other than a round trip that it builds on or belongs to.
    pub fn parts(&self) -> (Vec<&Plan>, &'static [Check]) {
        const ALL: &[Check] = &[Check::Copy, Check::Streams, Check::Reuse, Check::Interleaving];
        match self {
            Trial::Single(Task::RoundTrip(value)) => (vec![value], &[]),
            Trial::Single(Task::Canonical(value)) => (vec![value], &[Check::Canonical]),
            Trial::Single(Task::Copy(value)) => (vec![value], &[Check::Copy]),
            Trial::Single(Task::Streams(step)) => (vec![&step.value], &[Check::Streams]),
            Trial::Single(Task::Reuse(steps)) => (steps.iter().map(|step| &step.value).collect(), &ALL[..3]),
            Trial::Single(Task::Tall(_)) => (Vec::new(), &[]),
            Trial::Threaded { threads, .. } => {
                (threads.iter().flatten().map(|step| &step.value).collect(), ALL)
            }
        }
    }

    /// Its values go no further than `furthest`.
    pub fn generate(check: Check, furthest: Reach, values: &dyn Values, source: &mut Source<'_>) -> Self {
        let value = |source: &mut Source<'_>, reach: Option<Reach>, most: usize| {
            let reach = reach.unwrap_or_else(|| source.pick(&Reach::ALL));
            value_reaching(reach.min(furthest), most, values, source)
        };
        let step = |source: &mut Source<'_>, actions: &[u8]| {
            let reach = source.one_in(2).then_some(Reach::Tree);
            Step {
                action: Action::generate(source.pick(actions), source),
                value: value(source, reach, SMALL),
            }
        };
        Trial::Single(match check {
            Check::Values => Task::RoundTrip(value(source, Some(Reach::Tree), LARGE)),
            Check::Sharing => Task::RoundTrip(value(source, Some(Reach::Shared), LARGE)),
            Check::Cycles => Task::RoundTrip(value(source, Some(Reach::Cyclic), LARGE)),
            Check::Canonical => Task::Canonical(value(source, None, LARGE)),
            Check::Copy => Task::Copy(value(source, None, LARGE)),
            Check::Streams => Task::Streams(step(source, &[0, 0, 2, 3])),
            Check::Reuse => {
                let mut steps = source.several(1, 6, |source| step(source, &[0, 0, 1, 2, 3, 4, 4]));
                steps.push(step(source, &[0]));
                Task::Reuse(steps)
            }
            Check::Interleaving => {
                // Even new instances meet, in statics.
                let duplicates = !source.one_in(4);
                let schedule = Schedule(source.several(1, 16, switch));
                let steps =
                    |source: &mut Source<'_>| source.several(1, 2, |source| step(source, &[0, 0, 0, 1]));
                return Trial::Threaded {
                    duplicates,
                    schedule,
                    threads: source.several(2, THREAD_NAMES.len(), steps),
                };
            }
        })
    }
}

/// Most small values have no sharing by chance, so it takes a few tries.
fn value_reaching(reach: Reach, most: usize, values: &dyn Values, source: &mut Source<'_>) -> Plan {
    let mut tries = 0;
    loop {
        tries += 1;
        let size = 2 + source.below(most - 1);
        let plan = values.generate(source, reach, size);
        if Reach::of(&plan) == reach || tries == 6 || source.is_spent() {
            return plan;
        }
    }
}

/// Most come soon, since a foreign codec may have only one point in each call.
fn switch(source: &mut Source<'_>) -> Switch {
    Switch { after: (source.byte() >> source.pick(&[6, 5, 5, 4, 2])).into(), to: source.byte() % 2 }
}

impl Action {
    /// `variant` counts from the first.
    fn generate(variant: u8, source: &mut Source<'_>) -> Self {
        let offset = |source: &mut Source<'_>| {
            u16::from_le_bytes([source.byte(), source.byte()]) >> source.pick(&[0, 0, 10, 12])
        };
        match variant {
            0 => Action::RoundTrip(source.splits()),
            1 => Action::Copy,
            2 => Action::WriterFails(offset(source)),
            3 => Action::ReaderFails(offset(source)),
            _ => Action::Truncated(source.several(1, 12, offset)),
        }
    }

    /// What is done with a value whose message is `len` bytes long.
    pub fn describe(&self, len: usize) -> String {
        let cut = |after: u16| format!("after {} of {len} bytes", cut_at(after, len));
        match *self {
            Action::RoundTrip(Splits(ref most)) if most.is_empty() => "write and read".to_owned(),
            Action::RoundTrip(Splits(ref most)) => {
                format!("write and read, {most:?} bytes a call (0 is an interrupt),")
            }
            Action::Copy => "copy".to_owned(),
            Action::WriterFails(after) => format!("write, to a writer that fails {},", cut(after)),
            Action::ReaderFails(after) => format!("read, from a reader that fails {},", cut(after)),
            Action::Truncated(ref cuts) => {
                format!("read, cut off {},", Vec::from_iter(cuts.iter().copied().map(cut)).join(" and "))
            }
        }
    }
}

/// How many bytes go through. It counts back from the end, where a message is past its header.
pub(super) fn cut_at(from_end: u16, len: usize) -> usize {
    usize::from(from_end).checked_rem(len).map_or(0, |short| len - 1 - short)
}
