//! Running one case, and deciding which check a failure belongs to.
//!
//! A failure goes to the simplest check that shows it. If a cycle is lost along with a number's width,
//! that says nothing about cycles; and a value that a new instance loses says nothing about reuse.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use truecopy::View;

use super::case::{Action, Step, THREAD_NAMES, Task, Trial};
use super::steps::ProvenStep;
use super::tall::tall_value;
use super::{Check, GraphChecks, Reach};
use crate::plan::{Plan, Style};
use crate::schedule::{self, Job, Schedule, watched};
use crate::streams::Splits;
use crate::{Finding, Oracle, Subject, checks, panics, supervisor};

/// How long all threads may be stuck before they count as deadlocked.
const HANG_LIMIT: Duration = Duration::from_secs(5);

/// What a case that was not judged is counted as.
pub(super) const NOT_HELD: &str = "not held";
pub(super) const CANNOT_COPY: &str = "cannot copy";
pub(super) const IDLE: &str = "idle";

/// Why a case did not pass.
pub(super) enum Stop {
    Skipped(&'static str),
    Failed(Finding),
}

fn failed(check: Check, finding: Finding) -> Stop {
    Stop::Failed(finding.filed(|filing| filing.check = check.to_string()))
}

/// With several calls, the part that changed is a victim and not a culprit.
fn failed_in(check: Check, steps: Vec<String>, finding: Finding) -> Stop {
    failed(check, finding.filed(|filing| (filing.steps, filing.at) = (steps, None)))
}

impl GraphChecks<'_> {
    /// Gives the check that the case passed.
    pub(super) fn judge(&self, trial: &Trial) -> Result<Check, Stop> {
        match trial {
            _ if self.is_stuck.get() => Err(Stop::Skipped(IDLE)),
            Trial::Single(Task::RoundTrip(plan)) => {
                let plan = self.fit(plan)?;
                self.message_of(&plan).map(|_| Reach::of(&plan).check())
            }
            Trial::Single(Task::Canonical(plan)) => {
                self.canonical(&self.fit(plan)?).map(|()| Check::Canonical)
            }
            Trial::Single(Task::Copy(plan)) => self.copy(&self.fit(plan)?).map(|()| Check::Copy),
            Trial::Single(Task::Streams(step)) => {
                self.in_sequence(Check::Streams, Oracle::Framing, [&self.prove(step)?])
            }
            Trial::Single(Task::Reuse(steps)) => self.reuse(steps),
            // Only a death counts, since a codec may refuse to go so deep.
            &Trial::Single(Task::Tall(check)) => {
                match tall_value(&self.abilities, check).map(|plan| self.message_of(&self.fit(&plan)?)) {
                    Some(Err(Stop::Failed(death))) if death.is_fatal() => Err(Stop::Failed(death)),
                    _ => Err(Stop::Skipped(IDLE)),
                }
            }
            Trial::Threaded { duplicates, threads, schedule } => {
                self.interleaved(*duplicates, threads, schedule)
            }
        }
    }

    /// Fitting never makes a value go further, so a case's traits can be told without it.
    pub(super) fn fit(&self, plan: &Plan) -> Result<Plan, Stop> {
        self.values.fit(plan, Reach::of(plan).min(self.reach)).ok_or(Stop::Skipped(NOT_HELD))
    }

    /// Runs `work` on `plan`, which is the whole of a check.
    fn on_value<T>(
        &self,
        check: Check,
        plan: &Plan,
        work: impl FnOnce(View<'_>) -> Result<T, Finding>,
    ) -> Result<T, Stop> {
        let graph = plan.to_graph_in(if check == Check::Canonical { Style::Edited } else { Style::Direct });
        let outcome = supervisor::guarded((check, plan), || work(graph.root())).flatten();
        outcome.map_err(|finding| failed(check, finding.with_value(graph.root())))
    }

    /// Written by one new instance, and read by another.
    fn round_trip(&self, plan: &Plan) -> Result<Vec<u8>, Stop> {
        self.on_value(Reach::of(plan).check(), plan, |value| {
            let message = checks::encode(Oracle::RoundTrip, &mut *(self.make)(), value)?;
            checks::reads(Oracle::RoundTrip, &mut *(self.make)(), &mut &message[..], value).map(|_| message)
        })
    }

    /// As `round_trip`, but a failure is that of the value with the fewest kinds of reference that fails.
    fn message_of(&self, plan: &Plan) -> Result<Vec<u8>, Stop> {
        let has_died = |stop: &Stop| matches!(stop, Stop::Failed(finding) if finding.is_fatal());
        self.round_trip(plan).map_err(|stop| {
            // No lesser loss explains a death.
            let explains = |other: &Stop| has_died(other) || !has_died(&stop);
            self.lesser(plan)
                .find_map(|simpler| self.round_trip(&simpler).err().filter(explains))
                .unwrap_or(stop)
        })
    }

    /// `plan` with fewer kinds of reference.
    pub(super) fn lesser(&self, plan: &Plan) -> impl Iterator<Item = Plan> {
        Reach::ALL
            .into_iter()
            .filter(|&reach| reach < Reach::of(plan))
            .filter_map(|reach| self.values.fit(plan, reach))
    }

    fn canonical(&self, plan: &Plan) -> Result<(), Stop> {
        let message = self.message_of(plan)?;
        self.on_value(Check::Canonical, plan, |value| {
            let (oracle, subject) = (Oracle::Canonical, &mut *(self.make)());
            let back = checks::reads(oracle, subject, &mut &message[..], value)?;
            [("from an equal value", value), ("after a round trip", back.root())].into_iter().try_for_each(
                |(how, equal)| {
                    checks::same_bytes(oracle, how, value, &message, &checks::encode(oracle, subject, equal)?)
                },
            )
        })
    }

    fn copy(&self, plan: &Plan) -> Result<(), Stop> {
        let copy = |_: View<'_>| {
            checks::check_copy(Oracle::TrueCopy, &mut *(self.make)(), &mut plan.to_graph(), true)
        };
        self.on_value(Check::Copy, plan, copy)?.map(drop).ok_or(Stop::Skipped(CANNOT_COPY))
    }

    fn prove(&self, step: &Step) -> Result<ProvenStep, Stop> {
        let (plan, mut action) = (self.fit(&step.value)?, step.action.clone());
        if let Action::Copy = action {
            match self.copy(&plan) {
                Err(Stop::Skipped(CANNOT_COPY)) => action = Action::RoundTrip(Splits::default()),
                copied => copied?,
            }
        }
        Ok(ProvenStep { action, message: self.message_of(&plan)?, graph: plan.to_graph(), plan })
    }

    /// The step also has to work alone with its splits and failures, which is the check on streams.
    fn prove_in_full(&self, step: &Step) -> Result<ProvenStep, Stop> {
        let step = self.prove(step)?;
        if !matches!(step.action, Action::Copy) {
            self.in_sequence(Check::Streams, Oracle::Framing, [&step])?;
        }
        Ok(step)
    }

    /// The steps that work alone still run if others do not, or a lossy subject would never get this far.
    fn reuse(&self, steps: &[Step]) -> Result<Check, Stop> {
        let (mut script, mut set_aside) = (Vec::new(), None);
        for step in steps {
            match self.prove_in_full(step) {
                Ok(step) => script.push(step),
                Err(Stop::Failed(finding)) if finding.oracle() == Oracle::Survives => {
                    return Err(Stop::Failed(finding));
                }
                Err(stop) => set_aside = set_aside.or(Some(stop)),
            }
        }
        let must_succeed = |step: &&ProvenStep| matches!(step.action, Action::RoundTrip(_) | Action::Copy);
        if !script.iter().skip(1).any(|step| must_succeed(&step)) {
            return Err(set_aside.unwrap_or(Stop::Skipped(IDLE)));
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
        script: impl IntoIterator<Item = &'s ProvenStep>,
    ) -> Result<Check, Stop> {
        let (script, mut begun) = (Vec::from_iter(script), None);
        let key = Vec::from_iter(script.iter().map(|step| (&step.action, &step.plan)));
        let outcome = supervisor::guarded((check, key), || {
            let mut subject = (self.make)();
            script.iter().enumerate().try_for_each(|(number, step)| {
                begun = Some(number + 1);
                self.reads_alone(oracle, step, step.perform(oracle, &mut *subject)?)
            })
        });
        let steps = || script[..begun.unwrap_or(script.len())].iter().map(|step| step.describe()).collect();
        outcome.flatten().map(|()| check).map_err(|finding| failed_in(check, steps(), finding))
    }

    /// Bytes need not repeat, but a new instance must be able to read them.
    fn reads_alone(
        &self,
        oracle: Oracle,
        step: &ProvenStep,
        written: Option<Vec<u8>>,
    ) -> Result<(), Finding> {
        let Some(written) = written.filter(|written| *written != step.message) else { return Ok(()) };
        let read = panics::catch(|| {
            checks::reads(oracle, &mut *(self.make)(), &mut &written[..], step.graph.root())
        });
        read.flatten().map(drop).map_err(|finding| finding.during("what it wrote, read by a new instance"))
    }

    fn interleaved(
        &self,
        duplicates: bool,
        threads: &[Vec<Step>],
        schedule: &Schedule,
    ) -> Result<Check, Stop> {
        let prove = |steps: &Vec<Step>| steps.iter().map(|step| self.prove_in_full(step)).collect();
        let scripts =
            threads.iter().take(THREAD_NAMES.len()).map(prove).collect::<Result<Vec<Arc<[_]>>, _>>()?;
        for script in &scripts {
            self.in_sequence(Check::Reuse, Oracle::LikeNew, script.iter())?;
        }
        let mut setting = "the threads ran together";
        // Threads that spin on a lock spend time that is no hang.
        let outcome = supervisor::with_room(0, || supervisor::announce((duplicates, threads, schedule)))
            .and_then(|()| {
                let subjects;
                (subjects, setting) = self.subjects(duplicates, scripts.len());
                // Threads that were abandoned may hold a lock that any further call would wait for.
                self.run_threads(subjects, &scripts, schedule)
                    .inspect_err(|finding| self.is_stuck.set(finding.is_fatal()))
            });
        let steps = THREAD_NAMES.iter().zip(&scripts);
        let steps = steps.flat_map(|(thread, script)| {
            script.iter().map(move |step| format!("{thread}: {}", step.describe()))
        });
        match outcome {
            Ok(0) => Err(Stop::Skipped(IDLE)),
            Ok(_) => Ok(Check::Interleaving),
            Err(finding) => Err(failed_in(
                Check::Interleaving,
                [setting.to_owned()].into_iter().chain(steps).collect(),
                finding,
            )),
        }
    }

    /// Gives the number of preemptions.
    fn run_threads(
        &self,
        subjects: Vec<Box<dyn Subject>>,
        scripts: &[Arc<[ProvenStep]>],
        schedule: &Schedule,
    ) -> Result<usize, Finding> {
        let written = Arc::new(Mutex::new(Vec::new()));
        let jobs = subjects.into_iter().zip(scripts).enumerate().map(|(thread, (mut subject, script))| {
            let (name, script, written) = (THREAD_NAMES[thread], Arc::clone(script), Arc::clone(&written));
            Job::new(name, move || {
                for (index, step) in script.iter().enumerate() {
                    schedule::note("step", index + 1);
                    let message = step
                        .perform(Oracle::SoloRun, &mut *subject)
                        .map_err(|finding| finding.during(name))?;
                    schedule::locked(&written).push((thread, index, message));
                }
                Ok(())
            })
        });
        let turns = watched::run(schedule, jobs.collect(), HANG_LIMIT)?;
        for (thread, index, message) in schedule::locked(&written).drain(..) {
            self.reads_alone(Oracle::SoloRun, &scripts[thread][index], message)
                .map_err(|finding| turns.explain(finding.during(THREAD_NAMES[thread])))?;
        }
        Ok(turns.preemptions)
    }

    /// One for each thread, and how they were made.
    fn subjects(&self, duplicates: bool, count: usize) -> (Vec<Box<dyn Subject>>, &'static str) {
        let original = (self.make)();
        match (0..count).map(|_| original.duplicate().filter(|_| duplicates)).collect() {
            Some(duplicates) => (duplicates, "each thread has a duplicate of one instance"),
            None => ((0..count).map(|_| (self.make)()).collect(), "each thread has a new instance"),
        }
    }
}
