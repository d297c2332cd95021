//! Running one trial, and deciding which check a failure belongs to.
//!
//! A failure goes to the simplest check that shows it. If a cycle is lost along with a number's width,
//! that says nothing about cycles; and a value that a new instance loses says nothing about reuse.

use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Check;
use super::fault::{Fault, guarded};
use super::steps::{Caller, Rehearsed};
use super::trial::{Action, Step, THREAD_NAMES, Task, Through, Trial};
use super::values::{Reach, Values};
use crate::child::{self, Guard};
use crate::oracle::calls;
use crate::plan::{Plan, Style};
use crate::schedule::{self, Job, Schedule, patient};
use crate::streams::Splits;
use crate::{Abilities, Finding, Oracle, Subject};

/// How long all threads may be stuck before they count as deadlocked.
const HANG_LIMIT: Duration = Duration::from_secs(5);

const WHOLE: &Splits = &Splits(Vec::new());

pub(super) struct Judge<'a> {
    pub make: &'a dyn Fn() -> Box<dyn Subject>,
    pub abilities: &'a Abilities,
    pub values: &'a dyn Values,
    /// How far values may go. It is lowered when those that go further kill the subject.
    pub reach: Reach,
    /// Only in a child process.
    pub guard: Option<&'a Guard>,
}

/// Why a trial did not pass.
pub(super) enum Stop {
    /// The subject does not hold one of its values.
    NotHeld,
    /// It put nothing to the test.
    Idle,
    CannotCopy,
    Failed(Box<Failure>),
}

pub(super) struct Failure {
    pub check: Check,
    pub fault: Fault,
    /// The value, if there was only one.
    pub value: Option<Plan>,
    /// What was done, if it was more than one round trip or copy.
    pub steps: Vec<String>,
}

impl Failure {
    pub fn reach(&self) -> Option<Reach> {
        self.value.as_ref().map(Reach::of)
    }

    /// How long it is to read.
    pub fn size(&self) -> usize {
        self.fault.finding.value().map_or(0, str::len) + self.steps.iter().map(String::len).sum::<usize>()
    }
}

fn failed_on(check: Check, value: &Plan) -> impl FnOnce(Fault) -> Stop {
    move |fault| {
        Stop::Failed(Box::new(Failure { check, fault, value: Some(value.clone()), steps: Vec::new() }))
    }
}

/// With several calls, the part that changed is a victim and not a culprit.
fn failed_in(check: Check, steps: Vec<String>, fault: Fault) -> Stop {
    Stop::Failed(Box::new(Failure { check, fault: fault.finding.into(), value: None, steps }))
}

fn round_trip_check(plan: &Plan) -> Check {
    [Check::Values, Check::Sharing, Check::Cycles][Reach::of(plan) as usize]
}

impl Judge<'_> {
    /// Gives the check that the trial passed.
    pub fn run(&self, trial: &Trial) -> Result<Check, Stop> {
        match trial {
            Trial::Single(Task::RoundTrip(plan)) => {
                let plan = self.fit(plan)?;
                self.message_of(&plan).map(|_| round_trip_check(&plan))
            }
            Trial::Single(Task::Canonical(plan)) => {
                self.canonical(&self.fit(plan)?).map(|()| Check::Canonical)
            }
            Trial::Single(Task::Copy(plan)) => self.copy(&self.fit(plan)?).map(|()| Check::Copy),
            Trial::Single(Task::Streams(step)) => {
                self.in_sequence(Check::Streams, Oracle::Framing, [&self.rehearse(step)?])
            }
            Trial::Single(Task::Reuse(steps)) => self.reuse(steps),
            Trial::Threaded { through, threads, schedule } => self.interleaved(*through, threads, schedule),
        }
    }

    fn fit(&self, plan: &Plan) -> Result<Plan, Stop> {
        self.values.fit(plan, self.reach).ok_or(Stop::NotHeld)
    }

    /// Comes before every use of the subject. Gives the death, if that use has killed an earlier child.
    fn announce(&self, check: Check, case: impl Hash) -> Result<(), Finding> {
        self.guard.map_or(Ok(()), |guard| guard.announce((check, case)))
    }

    pub fn killed_the_child(&self, failure: &Failure) -> bool {
        self.guard.is_some() && failure.fault.finding.kind().is_death()
    }

    fn announce_value(&self, check: Check, plan: &Plan) -> Result<(), Stop> {
        let died = |death: Finding| failed_on(check, plan)(death.with_value(plan.to_graph().root()).into());
        self.announce(check, plan).map_err(died)
    }

    fn on_new<T>(
        &self,
        oracle: Oracle,
        value: truecopy::View<'_>,
        work: impl FnOnce(&mut Caller<'_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        guarded(value, || {
            work(&mut Caller { subject: &mut *(self.make)(), abilities: self.abilities, oracle })
        })
    }

    /// Written by one new instance, and read by another.
    fn round_trip(&self, plan: &Plan) -> Result<Vec<u8>, Stop> {
        let check = round_trip_check(plan);
        self.announce_value(check, plan)?;
        let graph = plan.to_graph();
        let value = graph.root();
        let message =
            self.on_new(Oracle::RoundTrip, value, |writer| writer.write(value, WHOLE)).and_then(|message| {
                self.on_new(Oracle::RoundTrip, value, |reader| reader.read(&message, WHOLE, value))
                    .map(|_| message)
            });
        message.map_err(failed_on(check, plan))
    }

    /// As `round_trip`, but a failure is that of the value with the fewest kinds of reference that fails.
    fn message_of(&self, plan: &Plan) -> Result<Vec<u8>, Stop> {
        let has_died = |stop: &Stop| matches!(stop, Stop::Failed(failure) if self.killed_the_child(failure));
        self.round_trip(plan).map_err(|stop| {
            let lesser = Reach::ALL.into_iter().filter(|&reach| reach < Reach::of(plan));
            let mut simpler = lesser.filter_map(|reach| self.values.fit(plan, reach));
            // No lesser loss explains a death.
            let explains = |other: &Stop| has_died(other) || !has_died(&stop);
            simpler.find_map(|simpler| self.round_trip(&simpler).err().filter(explains)).unwrap_or(stop)
        })
    }

    fn canonical(&self, plan: &Plan) -> Result<(), Stop> {
        let message = self.message_of(plan)?;
        self.announce_value(Check::Canonical, plan)?;
        let edited = plan.to_graph_in(Style::Edited);
        let value = edited.root();
        let outcome = self.on_new(Oracle::Canonical, value, |caller| {
            let back = caller.read(&message, WHOLE, value)?;
            for (how, equal) in [("from an equal value", value), ("after a round trip", back.root())] {
                calls::same_bytes(Oracle::Canonical, how, value, &message, &caller.write(equal, WHOLE)?)?;
            }
            Ok(())
        });
        outcome.map_err(failed_on(Check::Canonical, plan))
    }

    fn copy(&self, plan: &Plan) -> Result<(), Stop> {
        self.announce_value(Check::Copy, plan)?;
        let graph = plan.to_graph();
        let copied = self.on_new(Oracle::TrueCopy, graph.root(), |caller| caller.copy(&graph));
        if copied.map_err(failed_on(Check::Copy, plan))? { Ok(()) } else { Err(Stop::CannotCopy) }
    }

    fn rehearse(&self, step: &Step) -> Result<Rehearsed, Stop> {
        let (plan, mut action) = (self.fit(&step.value)?, step.action.clone());
        if let Action::Copy = action {
            match self.copy(&plan) {
                Err(Stop::CannotCopy) => action = Action::RoundTrip(Splits::default()),
                copied => copied?,
            }
        }
        Ok(Rehearsed { action, message: self.message_of(&plan)?, graph: plan.to_graph(), plan })
    }

    /// The step also has to work alone with its splits and failures, which is the check on streams.
    fn rehearse_in_full(&self, step: &Step) -> Result<Rehearsed, Stop> {
        let step = self.rehearse(step)?;
        if !matches!(step.action, Action::Copy) {
            self.in_sequence(Check::Streams, Oracle::Framing, [&step])?;
        }
        Ok(step)
    }

    /// The steps that work alone still run if others do not, or a lossy subject would never get this far.
    fn reuse(&self, steps: &[Step]) -> Result<Check, Stop> {
        let (mut script, mut set_aside) = (Vec::new(), None);
        for step in steps {
            match self.rehearse_in_full(step) {
                Ok(step) => script.push(step),
                Err(Stop::Failed(failure)) if failure.fault.finding.oracle() == Oracle::Survives => {
                    return Err(Stop::Failed(failure));
                }
                Err(stop) => set_aside = set_aside.or(Some(stop)),
            }
        }
        let must_succeed = |step: &&Rehearsed| matches!(step.action, Action::RoundTrip(_) | Action::Copy);
        if !script.iter().skip(1).any(|step| must_succeed(&step)) {
            return Err(set_aside.unwrap_or(Stop::Idle));
        }
        // What a failure leaves behind may harm only some values, and only in the very next call.
        let (sound, failing): (Vec<_>, Vec<_>) = script.iter().partition(must_succeed);
        for pair in failing.iter().flat_map(|&failing| sound.iter().map(move |&next| [failing, next])) {
            self.in_sequence(Check::Reuse, Oracle::LikeNew, pair)?;
        }
        self.in_sequence(Check::Reuse, Oracle::LikeNew, &script)
    }

    fn in_sequence<'s>(
        &self,
        check: Check,
        oracle: Oracle,
        script: impl IntoIterator<Item = &'s Rehearsed>,
    ) -> Result<Check, Stop> {
        let script = Vec::from_iter(script);
        let failed = |steps: &[&Rehearsed], fault| {
            failed_in(check, steps.iter().map(|step| step.describe()).collect(), fault)
        };
        let case = Vec::from_iter(script.iter().map(|step| (&step.action, &step.plan)));
        self.announce(check, case).map_err(|death| failed(&script, death.into()))?;
        let mut subject = (self.make)();
        let mut caller = Caller { subject: &mut *subject, abilities: self.abilities, oracle };
        for (done, step) in script.iter().enumerate() {
            let outcome = guarded(step.graph.root(), || caller.perform(step))
                .and_then(|written| self.reads_alone(oracle, step, written));
            outcome.map_err(|fault| failed(&script[..=done], fault))?;
        }
        Ok(check)
    }

    /// Bytes need not repeat, but a new instance must be able to read them.
    fn reads_alone(&self, oracle: Oracle, step: &Rehearsed, written: Option<Vec<u8>>) -> Result<(), Fault> {
        let Some(written) = written.filter(|written| *written != step.message) else { return Ok(()) };
        let value = step.graph.root();
        self.on_new(oracle, value, |reader| reader.read(&written, WHOLE, value))
            .map(drop)
            .map_err(|fault| fault.finding.during("what it wrote, read by a new instance").into())
    }

    fn interleaved(
        &self,
        through: Through,
        threads: &[Vec<Step>],
        schedule: &Schedule,
    ) -> Result<Check, Stop> {
        let scripts = threads.iter().take(THREAD_NAMES.len()).map(|steps| {
            steps.iter().map(|step| self.rehearse_in_full(step)).collect::<Result<Arc<[_]>, _>>()
        });
        let scripts = scripts.collect::<Result<Vec<_>, _>>()?;
        for script in &scripts {
            self.in_sequence(Check::Reuse, Oracle::LikeNew, script.iter())?;
        }
        let failed = |setting: &str, fault| {
            let steps = THREAD_NAMES.iter().zip(&scripts).flat_map(|(thread, script)| {
                script.iter().map(move |step| format!("{thread}: {}", step.describe()))
            });
            failed_in(Check::Interleaving, [setting.to_owned()].into_iter().chain(steps).collect(), fault)
        };
        let announce = || self.announce(Check::Interleaving, (through, threads, schedule));
        // Threads that spin on a lock spend time that is no hang.
        let announced = if self.guard.is_some() { child::with_room(0, announce) } else { Ok(()) };
        announced.map_err(|death| failed("the threads ran together", death.into()))?;
        let (subjects, setting) = self.subjects(through, scripts.len());
        let written = Arc::new(Mutex::new(Vec::new()));
        let jobs = subjects.into_iter().zip(&scripts).enumerate().map(|(thread, (mut subject, script))| {
            let (script, abilities, written) =
                (Arc::clone(script), self.abilities.clone(), Arc::clone(&written));
            Job::new(THREAD_NAMES[thread], move || {
                let mut caller =
                    Caller { subject: &mut *subject, abilities: &abilities, oracle: Oracle::SoloRun };
                for (index, step) in script.iter().enumerate() {
                    schedule::note("step", index + 1);
                    let message =
                        caller.perform(step).map_err(|fault| fault.finding.during(THREAD_NAMES[thread]))?;
                    schedule::locked(&written).push((thread, index, message));
                }
                Ok(())
            })
        });
        let outcome =
            patient::run(schedule, jobs.collect(), HANG_LIMIT).map_err(Fault::from).and_then(|turns| {
                for (thread, index, message) in schedule::locked(&written).drain(..) {
                    self.reads_alone(Oracle::SoloRun, &scripts[thread][index], message)
                        .map_err(|fault| turns.explain(fault.finding.during(THREAD_NAMES[thread])))?;
                }
                Ok(turns.preemptions)
            });
        match outcome {
            Ok(0) => Err(Stop::Idle),
            Ok(_) => Ok(Check::Interleaving),
            Err(fault) => Err(failed(setting, fault)),
        }
    }

    /// One for each thread, and how they were made.
    fn subjects(&self, through: Through, count: usize) -> (Vec<Box<dyn Subject>>, &'static str) {
        let original = (self.make)();
        let shared = original.shared_handle().filter(|_| through == Through::Shared);
        let template = shared.as_ref().unwrap_or(&original);
        let duplicates =
            (0..count).map(|_| template.duplicate().filter(|_| through != Through::NewInstances));
        match duplicates.collect() {
            Some(handles) if shared.is_some() => (handles, "the threads use one shared codec"),
            Some(duplicates) => (duplicates, "each thread has a duplicate of one instance"),
            None => ((0..count).map(|_| (self.make)()).collect(), "each thread has a new instance"),
        }
    }
}
