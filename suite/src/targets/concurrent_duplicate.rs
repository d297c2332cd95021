//! Threads that work through duplicates of one codec, or through one shared codec, interleaved.

use serde::{Deserialize, Serialize};
use truecopy::Graph;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::calls;
use truecopy_harness::internals::plan::{Body, Plan};
use truecopy_harness::internals::schedule::{self, Job, MAX_THREADS, Schedule, Turns};
use truecopy_harness::internals::streams::{Valve, Writer};
use truecopy_harness::internals::{Maker, Oracle, Wire};
use truecopy_harness::{Finding, Subject};

use crate::Shape;
use crate::target::Property;

pub(crate) struct ConcurrentDuplicate;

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
enum Rehearsed {
    RoundTrip(Graph, Vec<u8>),
    Copy(Graph),
    Register,
    /// The type was registered by an earlier step.
    Nothing,
}

impl Property for ConcurrentDuplicate {
    const NAME: &str = "concurrent_duplicate";
    const ABOUT: &str = "2 to 4 interleaved threads each get the results of their solo run";
    const THREADED: bool = true;
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        let (shared, registered) = (source.one_in(2), source.one_in(2));
        let wire = if source.one_in(4) { source.wire() } else { Wire::default() };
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

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        let switches = run(case, &case.schedule, make)?.preemptions;
        let values = case.threads.iter().flatten().filter_map(|step| match step {
            Step::RoundTrip(value) | Step::Copy(value) => Some(value),
            Step::Register => None,
        });
        Ok(Shape { switches, ..Shape::of(values) })
    }

    fn describe(case: &Case) -> Vec<String> {
        let through = if case.shared { "one shared codec" } else { "a duplicate for each thread" };
        let mut lines = vec![
            format!("wire: {}, through {through}", case.wire),
            calls::describe_registry(case.registered),
        ];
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

/// No thread runs if the subject offers no way to use it from several.
fn run(case: &Case, schedule: &Schedule, make: Maker) -> Result<Turns, Finding> {
    let original = calls::subject(make, case.registered)?;
    let template = if case.shared { original.shared_handle() } else { Some(original) };
    // One after another on one subject is as good as alone, since their own types are all distinct.
    let mut solo = calls::subject(make, case.registered)?;
    let mut jobs = Vec::new();
    for (thread, steps) in case.threads.iter().take(MAX_THREADS).enumerate() {
        let Some(mut subject) = template.as_ref().and_then(|template| template.duplicate()) else { break };
        let (script, wire) = (rehearse(thread, steps, case.wire, &mut *solo)?, case.wire);
        jobs.push(Job::new(THREAD_NAMES[thread], move || {
            let outcome = (1..)
                .zip(script)
                .try_for_each(|(number, step)| perform(thread, number, step, wire, &mut *subject));
            outcome.map_err(|finding| finding.during(THREAD_NAMES[thread]))
        }));
    }
    let turns = schedule::run(schedule, jobs)?;
    let any_registers = case.threads.iter().flatten().any(|step| matches!(step, Step::Register));
    if let Some(mut shared) = template.filter(|_| case.shared && any_registers) {
        knows_every_type(&mut *shared, &mut *solo).map_err(|finding| turns.explain(finding))?;
    }
    Ok(turns)
}

/// A registration that is lost after its own thread has ended shows only here.
fn knows_every_type(shared: &mut dyn Subject, solo: &mut dyn Subject) -> Result<(), Finding> {
    let one_of_each = OWN_TYPES.map(|name| Plan::node(name, Body::Newtype, Vec::new()));
    let graph = Plan::node("", Body::List, one_of_each.into()).to_graph();
    let expected = calls::encode(Oracle::RoundTrip, solo, graph.root(), Wire::default())?;
    let actual = calls::encode(Oracle::SoloRun, shared, graph.root(), Wire::default())?;
    calls::same_bytes(Oracle::SoloRun, "after the threads had ended", graph.root(), &expected, &actual)
}

fn register_own(thread: usize, subject: &mut dyn Subject) -> Result<(), Finding> {
    let outcome = subject.register_type(FIRST_OWN_ID + thread as u32, OWN_TYPES[thread], None);
    calls::succeeds(Oracle::SoloRun, "registering", outcome.unwrap_or(Ok(())))
}

fn rehearse(
    thread: usize,
    steps: &[Step],
    wire: Wire,
    solo: &mut dyn Subject,
) -> Result<Vec<Rehearsed>, Finding> {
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
                let message = calls::encode(Oracle::RoundTrip, solo, graph.root(), wire)?;
                Rehearsed::RoundTrip(graph, message)
            }
            Step::Copy(plan) => Rehearsed::Copy(build(plan)),
            Step::Register if has_own_type => Rehearsed::Nothing,
            Step::Register => {
                has_own_type = true;
                register_own(thread, solo).map(|()| Rehearsed::Register)?
            }
        });
    }
    Ok(script)
}

fn perform(
    thread: usize,
    number: usize,
    step: Rehearsed,
    wire: Wire,
    subject: &mut dyn Subject,
) -> Result<(), Finding> {
    match step {
        Rehearsed::RoundTrip(graph, alone) => {
            schedule::note("encodes value", number);
            let mut writer = Writer::new(Valve::default());
            calls::succeeds(Oracle::SoloRun, "encoding", subject.write_on(graph.root(), wire, &mut writer))?;
            calls::same_bytes(
                Oracle::SoloRun,
                "beside other threads",
                graph.root(),
                &alone,
                &writer.written,
            )?;
            schedule::note("decodes value", number);
            calls::decodes_to(Oracle::SoloRun, subject, (&alone, wire), graph.root()).map(drop)
        }
        Rehearsed::Copy(mut graph) => {
            schedule::note("copies value", number);
            calls::copy_root((Oracle::SoloRun, Oracle::SoloRun), subject, &mut graph).map(drop)
        }
        Rehearsed::Register => {
            schedule::note("registers in step", number);
            register_own(thread, subject)
        }
        Rehearsed::Nothing => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use truecopy_harness::internals::schedule::explore::explore;
    use truecopy_harness::{FindingKind, reference};

    use super::*;
    use crate::Defect;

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
