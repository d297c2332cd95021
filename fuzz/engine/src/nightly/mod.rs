//! The nightly job: every step in turn, within a budget, whatever became of the one before.
//!
//! The results are saved before the first step and after each, so even a run that is killed leaves some.

mod backlog;
mod baseline;
mod record;
mod steps;
mod summary;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, fs};

pub use self::record::{NightlyReport, Status, Step, StepReport};

use truecopy_suite::{Defect, Target};

use self::backlog::Backlog;
use self::steps::{Done, Steps};
use super::{Checkout, EngineError, Event, Observer, Origin, Page, Result, Results};

const FINDINGS: &str = "findings";
const PAGE: &str = "report.html";
const INPUTS: &str = "inputs";
/// The part of the budget that fuzzing leaves for each step after it.
const RESERVE: f64 = 0.08;

pub struct Nightly {
    pub checkout: Checkout,
    /// If empty, all of them.
    pub steps: Vec<Step>,
    /// If empty, all of them.
    pub targets: Vec<&'static Target>,
    /// Take only this share of the targets.
    pub shard: Option<Shard>,
    /// How long the whole job is to take.
    pub budget: Duration,
    pub seed: NonZeroU32,
    /// How many processes run at once.
    pub jobs: NonZeroUsize,
    /// A planted defect to fuzz with, which shows that the job can fail.
    pub defect: Option<&'static Defect>,
    /// The revision that the benchmarks are compared with. `None` is the last that passed.
    pub base: Option<String>,
    /// Make HEAD the last commit that passed the benchmarks, whatever they show.
    pub accept_slowdown: bool,
    /// The folders of other runs, whose inputs and results are taken in.
    pub merge: Vec<PathBuf>,
    /// The folder for results, findings and new inputs.
    pub out: PathBuf,
    /// Where the commands keep their results, from which the page is made.
    pub results: Results,
    /// When and on what the night began.
    pub origin: Origin,
}

/// One of several equal shares, written `2/4`.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    ordinal: usize,
    count: usize,
}

impl Shard {
    /// With more shards than items they start again, so that no shard is idle.
    fn of<T: Copy>(self, items: &[T]) -> Vec<T> {
        items.iter().copied().skip((self.ordinal - 1) % items.len()).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(ordinal, count)| ordinal.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(ordinal, count)| Self { ordinal, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.ordinal))
            .ok_or("a shard is I/N, with I from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.ordinal, self.count)
    }
}

/// Runs the job. A step that cannot run is in the report; an error means that there are no results to go by.
pub fn nightly(job: &Nightly, observer: Observer<'_>) -> Result<NightlyReport> {
    let started = Instant::now();
    let mut chosen =
        Vec::from_iter(Step::ALL.into_iter().filter(|step| job.steps.is_empty() || job.steps.contains(step)));
    check(job, &chosen)?;
    let later_steps = chosen.iter().filter(|&&step| step > Step::Fuzz).count();
    let backlog = Backlog::gather(job)?;
    chosen.extend((!backlog.is_empty()).then_some(Step::Findings));
    let mut report = NightlyReport::begin(job.origin.clone(), job.budget.as_secs());
    let shard = job.shard.map(|shard| shard.to_string());
    report.steps.extend(chosen.iter().map(|&step| unfinished(step, shard.clone())));
    // The page is a by-product, and must not cost a night.
    let tell =
        |outcome: Result<()>| outcome.unwrap_or_else(|error| observer(Event::Notice(&error.to_string())));
    let mut merged = Vec::new();
    for (run, folder) in (1..).zip(&job.merge) {
        match NightlyReport::read(folder) {
            Ok(shard) => {
                tell(shard.publish(&job.results, run, &report.origin.date));
                merged.extend(shard.steps);
            }
            // A shard that left no results fails the night, and the others are still merged.
            Err(error) => merged.push(lost(error)),
        }
    }
    tell(backlog.publish());
    let save = |own: &NightlyReport| -> Result<NightlyReport> {
        let mut whole = own.clone();
        whole.steps.extend(merged.iter().cloned());
        whole.save(&job.out)?;
        tell(own.publish(&job.results, 0, &own.origin.date));
        tell(Page::of(&job.results).and_then(|page| page.write_to(&job.out.join(PAGE))));
        Ok(whole)
    };
    let mut saved = save(&report)?;

    let is_named =
        |target: &&Target| job.targets.is_empty() || job.targets.iter().any(|it| it.name() == target.name());
    let named: Vec<_> = Target::all().iter().copied().filter(is_named).collect();
    let targets = job.shard.map_or(named.clone(), |shard| shard.of(&named));
    let deadline = started + job.budget.mul_f64(1.0 - RESERVE * later_steps as f64);
    let found = Mutex::new(Vec::new());
    let found_tonight = || found.lock().unwrap_or_else(PoisonError::into_inner);
    let keeping = |event: Event<'_>| {
        if let Event::Found(filed) = event {
            found_tonight().push(filed.saved.case.clone());
            tell(job.results.keep_finding(&job.origin, filed));
        }
        observer(event);
    };
    let steps = Steps { job, targets, deadline, observer: &keeping };
    for (index, &step) in chosen.iter().enumerate() {
        observer(Event::Notice(&format!("step {} of {}: {}", index + 1, chosen.len(), step.name())));
        let began = Instant::now();
        let could_not_fuzz =
            report.steps.iter().any(|it| it.name == Step::Fuzz && it.status == Status::Error);
        report.steps[index].finish(match step {
            Step::Defects => steps.defects(),
            Step::Benchmarks => steps.benchmarks(),
            Step::Compare => steps.compare(),
            Step::Fuzz => steps.fuzz(),
            Step::Minimise => steps.minimise(),
            Step::Coverage => steps.coverage(),
            Step::Findings if could_not_fuzz => Ok(backlog.leave_open()),
            Step::Findings => Ok(backlog.replay(&found_tonight(), observer)),
        });
        report.steps[index].seconds = began.elapsed().as_secs_f64();
        report.seconds = started.elapsed().as_secs_f64();
        saved = save(&report)?;
    }
    Ok(saved)
}

fn unfinished(name: Step, shard: Option<String>) -> StepReport {
    let (summary, problems, result) = Default::default();
    StepReport { name, shard, status: Status::Unfinished, seconds: 0.0, summary, problems, result }
}

impl StepReport {
    fn finish(&mut self, done: Result<Done>) {
        match done {
            Ok(Done { summary, problems, result }) => {
                self.status = if problems.is_empty() { Status::Passed } else { Status::Failed };
                (self.summary, self.problems, self.result) = (summary, problems, result);
            }
            Err(error) => (self.status, self.problems) = (Status::Error, vec![error.to_string()]),
        }
    }
}

fn lost(error: EngineError) -> StepReport {
    let mut lost = unfinished(Step::Fuzz, None);
    lost.finish(Err(error));
    lost
}

/// Refuses options that would do nothing, and a folder whose files are not a night's.
fn check(job: &Nightly, chosen: &[Step]) -> Result<()> {
    let options = [
        ("--defect", job.defect.is_some(), Step::Fuzz),
        ("--accept-slowdown", job.accept_slowdown, Step::Benchmarks),
    ];
    if let Some((option, _, step)) =
        options.iter().find(|(_, is_given, step)| *is_given && !chosen.contains(step))
    {
        let problem = format!("{option} does nothing without the step {}", step.name());
        return Err(EngineError::Lacks { problem, advice: "Add it to --steps." });
    }
    let Ok(out) = fs::canonicalize(&job.out) else { return Ok(()) };
    if job.merge.iter().any(|folder| fs::canonicalize(folder).is_ok_and(|folder| folder == out)) {
        return Err(EngineError::unusable(&job.out, "it is also to be merged; choose another with --out"));
    }
    let names = [INPUTS, PAGE, record::RESULTS, record::SUMMARY];
    match names.map(|name| job.out.join(name)).iter().find(|path| path.exists()) {
        Some(path) if NightlyReport::read(&out).is_err() => Err(EngineError::unusable(
            path,
            "it is not from an earlier night; choose another folder with --out",
        )),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_take_every_item_and_none_is_idle() {
        let shards =
            |count| (1..=count).map(|ordinal| Shard { ordinal, count }.of(&[1, 2, 3])).collect::<Vec<_>>();
        assert_eq!(shards(2), [vec![1, 3], vec![2]]);
        assert_eq!(shards(4), [[1], [2], [3], [1]]);
    }
}
