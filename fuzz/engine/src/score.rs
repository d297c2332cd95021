//! Measures the suite against the planted defects, each from an empty corpus, over several seeds.

use std::cmp::{Ordering, Reverse};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use truecopy_harness::{Finding, FindingKind, Oracle};
use truecopy_suite::Defect;

use super::campaign::{Campaign, Engine};
use super::setup::Setup;

use super::triage::{Examined, examine};
use super::worker::Task;
use super::{EngineError, EngineKind, Event, FiledFinding, Observer, Result, Settings, parallel};

const BASELINE_TIME: Duration = Duration::from_secs(10);

pub struct Score {
    /// If empty, all of them.
    pub defects: Vec<&'static Defect>,
    /// Seeds for each defect.
    pub trials: NonZeroU32,
    /// Also try the random engine and the conventional test.
    pub baselines: bool,
    /// Save each defect's shrunk finding here, as `<target>/<defect>.json`.
    pub save_regressions: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Scoreboard {
    pub engine: EngineKind,
    /// The seed of each defect's first trial.
    pub seed: u32,
    /// In the order asked for.
    pub defects: Vec<DefectScore>,
    /// The median of the defects' medians, in which a defect that was never found counts as for ever.
    pub median_seconds: Option<f64>,
    /// Trials that ended on an input which the clean codec fails too.
    pub false_alarms: usize,
    /// The false alarms, and the findings that did not happen again.
    pub uncounted: Vec<FiledFinding>,
}

/// How the suite did on one defect.
#[derive(Serialize, Deserialize)]
pub struct DefectScore {
    pub name: String,
    /// The code of its class, which [`DefectScore::class_in_words`] explains.
    pub class: String,
    /// The target that is meant to find it.
    pub target: String,
    #[serde(flatten)]
    pub tally: Tally,
    /// The oracle that fired most often.
    pub oracle: Option<Oracle>,
    pub kind: Option<FindingKind>,
    /// Only if asked for.
    pub baselines: Option<Baselines>,
}

/// What simpler methods make of the same defect.
#[derive(Serialize, Deserialize)]
pub struct Baselines {
    pub random: Tally,
    /// Fixed values and free-running threads, once for each trial.
    pub conventional: Tally,
}

/// Some trials of one method on one defect.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    pub trials: u32,
    pub found: u32,
    /// Over the trials that found it.
    pub median_seconds: Option<f64>,
    /// Likewise.
    pub median_executions: Option<u64>,
}

impl DefectScore {
    /// The code and its meaning. A code that this release does not know stands alone.
    pub fn class_in_words(&self) -> String {
        let known = Defect::all().iter().find(|defect| defect.class() == self.class);
        known.map_or(self.class.clone(), |defect| format!("{} {}", self.class, defect.class_meaning()))
    }
}

impl Tally {
    /// Whether every trial found it.
    pub fn is_perfect(&self) -> bool {
        self.found == self.trials
    }

    /// `finds` has the time and executions of each trial that found the defect.
    fn new(trials: NonZeroU32, finds: &[(Duration, u64)]) -> Self {
        Self {
            trials: trials.get(),
            found: finds.len() as u32,
            median_seconds: median(finds.iter().map(|(time, _)| time.as_secs_f64()), f64::total_cmp),
            median_executions: median(finds.iter().map(|&(_, executions)| executions), u64::cmp),
        }
    }
}

/// Of an even number, the worse of the middle two.
fn median<T: Copy>(values: impl Iterator<Item = T>, order: fn(&T, &T) -> Ordering) -> Option<T> {
    let mut values: Vec<T> = values.collect();
    values.sort_by(order);
    values.get(values.len() / 2).copied()
}

/// Runs the trials. A finding counts only if it happens again, and its input passes with the defect off.
pub fn score(score: &Score, settings: &Settings, observer: Observer<'_>) -> Result<Scoreboard> {
    let chosen =
        if score.defects.is_empty() { Defect::all().iter().collect() } else { score.defects.clone() };
    let setups = Vec::from_iter(chosen.iter().map(|defect| Setup::of_target(defect.target(), None)));
    let engine = Engine::prepare(settings, &setups, observer)?;
    let results = parallel::map(&chosen, settings.jobs, |&defect| {
        Trials { score, settings, observer, defect, uncounted: Vec::new() }.run_all(&engine)
    })?;
    let (defects, uncounted): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let uncounted: Vec<FiledFinding> = uncounted.into_iter().flatten().collect();
    let medians = defects.iter().map(|defect| defect.tally.median_seconds.unwrap_or(f64::INFINITY));
    Ok(Scoreboard {
        engine: engine.kind(),
        seed: settings.seed.get(),
        median_seconds: median(medians, f64::total_cmp).filter(|seconds| seconds.is_finite()),
        false_alarms: uncounted.iter().filter(|filed| filed.saved.defect.is_none()).count(),
        defects,
        uncounted,
    })
}

/// The trials of one defect.
struct Trials<'a> {
    score: &'a Score,
    settings: &'a Settings,
    observer: Observer<'a>,
    defect: &'static Defect,
    uncounted: Vec<FiledFinding>,
}

impl Trials<'_> {
    fn run_all(mut self, engine: &Engine) -> Result<(DefectScore, Vec<FiledFinding>)> {
        let (defect, settings) = (self.defect, self.settings);
        let (tally, found) = self.fuzz(engine, settings.time, "trial")?;
        let typical = most_typical(&found);
        if let (Some(folder), Some(typical)) = (&self.score.save_regressions, typical) {
            self.report("shrinking");
            typical.clone().file(folder, Some(defect.name()), settings.timeout)?;
        }
        let baselines = self.score.baselines.then(|| -> Result<_> {
            let (random, _) = self.fuzz(&Engine::Random, settings.time.min(BASELINE_TIME), "random trial")?;
            Ok(Baselines { random, conventional: self.test_conventionally()? })
        });
        let baselines = baselines.transpose()?;
        (self.observer)(Event::Finished(
            defect.name(),
            &format!("found in {} of {}", tally.found, tally.trials),
        ));
        let score = DefectScore {
            name: defect.name().to_owned(),
            class: defect.class().to_owned(),
            target: defect.target().name().to_owned(),
            tally,
            oracle: typical.map(|typical| typical.suspect.finding.oracle()),
            kind: typical.map(|typical| typical.suspect.finding.kind()),
            baselines,
        };
        Ok((score, self.uncounted))
    }

    fn setup(&self) -> Setup {
        Setup::of_target(self.defect.target(), Some(self.defect))
    }

    fn report(&self, status: &str) {
        (self.observer)(Event::Working(self.defect.name(), status));
    }

    fn fuzz(&mut self, engine: &Engine, time: Duration, title: &str) -> Result<(Tally, Vec<Examined>)> {
        let (settings, mut finds, mut found) = (self.settings, Vec::new(), Vec::new());
        for trial in 0..self.score.trials.get() {
            let campaign = Campaign { time, ..settings.campaign(self.setup(), trial) };
            let outcome = engine.run(&campaign, &|so_far| {
                self.report(&format!("{title} {}: {}", trial + 1, so_far.summary()))
            })?;
            let Some(suspect) = outcome.suspect else { continue };
            let examined = examine(&self.setup(), suspect, settings.timeout)?;
            if examined.reproduced && examined.setup.defect().is_some() {
                finds.push((outcome.elapsed, outcome.executions));
                found.push(examined);
            } else {
                let filed = examined.file(&settings.findings, None, settings.timeout)?;
                if filed.saved.defect.is_none() {
                    (self.observer)(Event::Found(&filed));
                }
                self.uncounted.push(filed);
            }
        }
        Ok((Tally::new(self.score.trials, &finds), found))
    }

    fn test_conventionally(&self) -> Result<Tally> {
        self.report("the conventional test");
        let test = |setup| Task::Conventional.run::<Option<Finding>>(&setup, BASELINE_TIME);
        let mut finds = Vec::new();
        for _ in 0..self.score.trials.get() {
            let started = Instant::now();
            finds.extend(test(self.setup())?.map(|_| (started.elapsed(), 1)));
        }
        if !finds.is_empty()
            && let Some(finding) = test(Setup::of_target(self.defect.target(), None))?
        {
            return Err(EngineError::program("the conventional test of the clean codec", finding));
        }
        Ok(Tally::new(self.score.trials, &finds))
    }
}

/// The shortest input among those with the commonest oracle and kind.
fn most_typical(found: &[Examined]) -> Option<&Examined> {
    found.iter().min_by_key(|one| {
        let alike = found.iter().filter(|other| other.suspect.finding.is_like(&one.suspect.finding)).count();
        (Reverse(alike), one.suspect.input.len())
    })
}
