//! The results of a night, as `results.json` stores them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::Stored;

use super::summary;
use crate::inputs::write_whole;
use crate::{EngineError, Job, Origin, Result, Results, inputs, results};

const STORED: Stored = Stored { format: "truecopy-nightly", version: 1 };
pub(super) const RESULTS: &str = "results.json";
pub(super) const SUMMARY: &str = "summary.md";

/// A part of the nightly job. They run in this order: what takes a fixed time is first, so that fuzzing can
/// have the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// One trial of each planted defect.
    Defects,
    /// `ci/bench-gate`.
    Benchmarks,
    /// `ci/compare`: the envelopes against their peers, and the audit.
    Compare,
    /// A hunt with AddressSanitizer.
    Fuzz,
    /// The new inputs go into the corpus.
    Minimise,
    /// `ci/coverage`.
    Coverage,
    /// The findings that the night inherits are replayed. It runs whenever there are any, and cannot be chosen.
    Findings,
}

impl Step {
    /// Those that can be chosen, in the order that they run.
    pub const ALL: [Self; 6] =
        [Self::Defects, Self::Benchmarks, Self::Compare, Self::Fuzz, Self::Minimise, Self::Coverage];

    /// As the results spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Defects => "defects",
            Self::Benchmarks => "benchmarks",
            Self::Compare => "compare",
            Self::Fuzz => "fuzz",
            Self::Minimise => "minimise",
            Self::Coverage => "coverage",
            Self::Findings => "findings",
        }
    }

    /// What its result is saved as, for the page.
    fn job(self) -> Option<Job> {
        match self {
            Self::Defects => Some(Job::Score),
            Self::Fuzz => Some(Job::Hunt),
            Self::Minimise => Some(Job::Minimise),
            Self::Coverage => Some(Job::Coverage),
            // The gate counts instructions, which the page does not show, and the commands of `ci/compare` save their own.
            Self::Benchmarks | Self::Compare | Self::Findings => None,
        }
    }
}

/// How a step went. A night has the last of these that any of its steps has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// All was well.
    Passed,
    /// It had not ended when the results were saved.
    Unfinished,
    /// It could not run.
    Error,
    /// It found something wrong.
    Failed,
}

/// What one step did.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepReport {
    pub name: Step,
    /// The shard that ran it, such as `2/4`.
    pub shard: Option<String>,
    pub status: Status,
    /// How long it took, builds included.
    pub seconds: f64,
    /// The outcome in a line.
    pub summary: String,
    /// A line for each thing that was wrong.
    pub problems: Vec<String>,
    /// The JSON of the step's own command, or null if there is none.
    pub result: serde_json::Value,
}

/// A night's results.
#[derive(Clone, Serialize, Deserialize)]
pub struct NightlyReport {
    /// The worst of the steps'.
    pub status: Status,
    pub(super) origin: Origin,
    pub(super) budget_seconds: u64,
    pub(super) seconds: f64,
    /// This run's steps, and then those of the runs that it merged.
    pub steps: Vec<StepReport>,
}

impl NightlyReport {
    pub(super) fn begin(origin: Origin, budget_seconds: u64) -> Self {
        Self { status: Status::Unfinished, origin, budget_seconds, seconds: 0.0, steps: Vec::new() }
    }

    /// The results that a run left in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RESULTS);
        results::parse(STORED, &inputs::read(&path)?).map_err(|reason| EngineError::unusable(&path, reason))
    }

    /// As the file holds it.
    pub fn document(&self) -> impl Serialize {
        STORED.around(self)
    }

    /// A page of Markdown.
    pub fn summary(&self) -> String {
        summary::markdown(self)
    }

    /// Saves what each step gave among `results`. Runs of one night have one date and differ in `run`, so that
    /// none hides the findings of another.
    pub(super) fn publish(&self, results: &Results, run: usize, date: &str) -> Result<()> {
        let origin = Origin { date: date.to_owned(), ..self.origin.clone() };
        for (place, step) in self.steps.iter().enumerate().filter(|(_, step)| !step.result.is_null()) {
            step.name
                .job()
                .map_or(Ok(()), |job| results.save_share(job, (run, place), &origin, &step.result))?;
        }
        Ok(())
    }

    pub(super) fn save(&mut self, folder: &Path) -> Result<()> {
        self.status = self.steps.iter().map(|step| step.status).max().unwrap_or(Status::Unfinished);
        let path = folder.join(RESULTS);
        let json = serde_json::to_string_pretty(&self.document())
            .map_err(|error| EngineError::io("write", &path)(error.into()))?;
        write_whole(&path, (json + "\n").as_bytes())?;
        write_whole(&folder.join(SUMMARY), self.summary().as_bytes())
    }
}
