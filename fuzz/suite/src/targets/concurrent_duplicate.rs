//! Threads that work through duplicates of one codec, or through one shared codec, interleaved.

use serde::{Deserialize, Serialize};
use truecopy::Graph;
use truecopy_harness::plan::{Body, Plan};
use truecopy_harness::schedule::{self, Job, MAX_THREADS, Schedule, Turns};
use truecopy_harness::streams::Flaky;
use truecopy_harness::{Oracle, Property, Shape, Source, Verdict, checks};

use crate::oracle::Checked;
use crate::tested::{Maker, Tested, Wire, describe_registry, with_registry};

pub(crate) struct ConcurrentDuplicate(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    /// Whether the threads hold handles to one thread-safe instance, and not duplicates.
    shared: bool,
    registered: bool,
    wire: Wire,
    threads: Vec<Vec<Step>>,
    schedule: Schedule,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    RoundTrip(Plan),
    Copy(Plan),
    /// Registers a type of the thread's own, which then names a wrapper around each of its values.
    /// No other thread uses that name, so their results do not depend on when this happens.
    Register,
}

const THREAD_NAMES: [&str; MAX_THREADS] = ["thread A", "thread B", "thread C", "thread D"];
const OWN_TYPES: [&str; MAX_THREADS] =
    ["owned.by.thread.A", "owned.by.thread.B", "owned.by.thread.C", "owned.by.thread.D"];
const FIRST_OWN_ID: u32 = 10;

/// A step with its value built, and with what it wrote when the thread ran alone.
enum Prepared {
    RoundTrip(Graph, Vec<u8>),
    Copy(Graph),
    Register,
    /// The type was registered by an earlier step.
    Nothing,
}

impl Property for ConcurrentDuplicate {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        let (shared, registered) = (source.one_in(2), source.one_in(2));
        let wire = if source.one_in(4) { Wire::generate(source) } else { Wire::default() };
        let schedule = source.schedule();
        // Some cases register nothing and others often, since a race needs two registrations close together.
        let registers = source.pick(&[0, 1, 4]);
        let step = |source: &mut Source<'_>| match source.below(4 + registers) {
            0..3 => Step::RoundTrip(source.small_graph()),
            3 => Step::Copy(source.small_graph()),
            _ => Step::Register,
        };
        let threads = source.pick(&[2, 2, 3, 4]);
        let threads = (0..threads).map(|_| source.several(1, 3, step)).collect();
        Case { shared, registered, wire, threads, schedule }
    }

    fn check(&self, case: &Case) -> Verdict {
        let switches = run(case, &case.schedule, self.0)?.preemptions;
        let values = case.threads.iter().flatten().filter_map(|step| match step {
            Step::RoundTrip(value) | Step::Copy(value) => Some(value),
            Step::Register => None,
        });
        Ok(Shape { switches, ..Shape::of(values) })
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let through = if case.shared { "one shared codec" } else { "a duplicate for each thread" };
        let mut lines =
            vec![format!("wire: {}, through {through}", case.wire), describe_registry(case.registered)];
        for (thread, steps) in THREAD_NAMES.iter().zip(&case.threads) {
            lines.extend((1..).zip(steps).map(|(number, step)| match step {
                Step::RoundTrip(value) => format!("{thread}, step {number}: encode and decode {value}"),
                Step::Copy(value) => format!("{thread}, step {number}: copy {value}"),
                Step::Register => format!("{thread}, step {number}: register a type of its own"),
            }));
        }
        lines.push(format!("schedule: {}", case.schedule));
        lines
    }
}

fn run(case: &Case, schedule: &Schedule, make: Maker) -> Checked<Turns> {
    let original = with_registry(make, case.registered)?;
    let mut template = if case.shared { original.shared_handle() } else { original };
    // One after another on one subject is as good as alone, since their own types are all distinct.
    let mut solo = with_registry(make, case.registered)?;
    let mut jobs = Vec::new();
    for (thread, steps) in case.threads.iter().take(MAX_THREADS).enumerate() {
        let mut subject = template.duplicate();
        let (script, wire) = (run_alone(thread, steps, case.wire, &mut *solo)?, case.wire);
        jobs.push(Job::new(THREAD_NAMES[thread], move || {
            let outcome = (1..)
                .zip(script)
                .try_for_each(|(number, step)| perform(thread, number, step, wire, &mut *subject));
            outcome.map_err(|finding| finding.during(THREAD_NAMES[thread]))
        }));
    }
    let turns = schedule::run(schedule, jobs)?;
    let any_registers = case.threads.iter().flatten().any(|step| matches!(step, Step::Register));
    if case.shared && any_registers {
        knows_every_type(&mut *template, &mut *solo).map_err(|finding| turns.explain(finding))?;
    }
    Ok(turns)
}

/// A registration that is lost after its own thread has ended shows only here.
fn knows_every_type(shared: &mut dyn Tested, solo: &mut dyn Tested) -> Checked {
    let one_of_each = OWN_TYPES.map(|name| Plan::node(name, Body::Newtype, Vec::new()));
    let graph = Plan::node("", Body::List, one_of_each.into()).to_graph();
    let expected = checks::encode(Oracle::RoundTrip, &mut solo.on(Wire::default()), graph.root())?;
    let actual = checks::encode(Oracle::SoloRun, &mut shared.on(Wire::default()), graph.root())?;
    checks::same_bytes(Oracle::SoloRun, "after the threads had ended", graph.root(), &expected, &actual)
}

fn register_own(thread: usize, subject: &mut dyn Tested) -> Checked {
    let outcome = subject.register_type(FIRST_OWN_ID + thread as u32, OWN_TYPES[thread], None);
    checks::succeeds(Oracle::SoloRun, "registering", outcome)
}

fn run_alone(thread: usize, steps: &[Step], wire: Wire, solo: &mut dyn Tested) -> Checked<Vec<Prepared>> {
    let (mut script, mut has_own_type) = (Vec::new(), false);
    for step in steps {
        let build = |plan: &Plan| {
            let mut graph = plan.to_graph();
            if has_own_type {
                let wrapper = graph.newtype(OWN_TYPES[thread], Some(graph.root().value()));
                wrapper.and_then(|wrapper| graph.set_root(wrapper)).expect("the root is in this graph");
            }
            graph
        };
        script.push(match step {
            Step::RoundTrip(plan) => {
                let graph = build(plan);
                let message = checks::encode(Oracle::RoundTrip, &mut solo.on(wire), graph.root())?;
                Prepared::RoundTrip(graph, message)
            }
            Step::Copy(plan) => Prepared::Copy(build(plan)),
            Step::Register if has_own_type => Prepared::Nothing,
            Step::Register => {
                has_own_type = true;
                register_own(thread, solo).map(|()| Prepared::Register)?
            }
        });
    }
    Ok(script)
}

fn perform(thread: usize, number: usize, step: Prepared, wire: Wire, subject: &mut dyn Tested) -> Checked {
    match step {
        Prepared::RoundTrip(graph, alone) => {
            schedule::note("encodes value", number);
            let (value, mut writer) = (graph.root(), Flaky::new(Vec::new()));
            checks::writes(Oracle::SoloRun, &mut subject.on(wire), value, &mut writer)?;
            checks::same_bytes(Oracle::SoloRun, "beside other threads", value, &alone, &writer.inner)?;
            schedule::note("decodes value", number);
            checks::reads(Oracle::SoloRun, &mut subject.on(wire), &mut &alone[..], value).map(drop)
        }
        Prepared::Copy(mut graph) => {
            schedule::note("copies value", number);
            checks::copies(Oracle::SoloRun, &mut subject.on(Wire::default()), &mut graph).map(drop)
        }
        Prepared::Register => {
            schedule::note("registers in step", number);
            register_own(thread, subject)
        }
        Prepared::Nothing => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use truecopy_harness::schedule::explore;
    use truecopy_harness::{Finding, FindingKind};

    use super::*;
    use crate::{Defect, reference};

    fn small_case(shared: bool) -> Case {
        let cycle = Plan::node("Delta", Body::List, vec![Plan::text("a"), Plan::Ref(0)]);
        let tuple = Plan::node("Tuple2", Body::Tuple, vec![Plan::I64(7)]);
        let threads = vec![
            vec![Step::Register, Step::RoundTrip(cycle)],
            vec![Step::Register, Step::Copy(tuple.clone()), Step::RoundTrip(tuple)],
        ];
        Case { shared, registered: true, wire: Wire::default(), threads, schedule: Schedule::default() }
    }

    fn exhaust(case: &Case, bound: usize, make: Maker) -> Result<usize, (Schedule, Finding)> {
        explore(bound, |schedule| run(case, schedule, make))
    }

    #[test]
    fn no_interleaving_with_three_preemptions_disturbs_duplicates_or_the_shared_codec() {
        for shared in [false, true] {
            let schedules = exhaust(&small_case(shared), 3, reference).unwrap();
            assert!(schedules > 500, "only {schedules} schedules");
        }
    }

    #[test]
    fn the_same_search_finds_index_minus_one_with_one_preemption_and_not_with_none() {
        let faulty = Defect::named("shared-codec").unwrap().maker();
        exhaust(&small_case(false), 0, faulty).unwrap();
        let (_, finding) = exhaust(&small_case(false), 1, faulty).unwrap_err();
        assert_eq!(finding.kind(), FindingKind::Panic);
        assert!(finding.message().contains(&usize::MAX.to_string()), "{finding}");
    }
}
