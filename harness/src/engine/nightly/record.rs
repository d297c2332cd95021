//! The results of a night, as `results.json` stores them.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

use super::summary;
use crate::engine::process::answer;
use crate::engine::saved::write_whole;
use crate::engine::{EngineError, Result, inputs};

const FORMAT: &str = "truecopy-nightly";
const VERSION: u32 = 1;
const RESULTS: &str = "results.json";
const SUMMARY: &str = "summary.md";

/// A part of the nightly job. They run in this order: what takes a fixed time is first, so that fuzzing can
/// have the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// One trial of each planted defect.
    Defects,
    /// `ci/bench-gate`.
    Benchmarks,
    /// A hunt with AddressSanitizer.
    Fuzz,
    /// The new inputs go into the corpus.
    Minimise,
    /// `ci/coverage`.
    Coverage,
}

impl Step {
    /// In the order that they run.
    pub const ALL: [Self; 5] = [Self::Defects, Self::Benchmarks, Self::Fuzz, Self::Minimise, Self::Coverage];

    /// As the results spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Defects => "defects",
            Self::Benchmarks => "benchmarks",
            Self::Fuzz => "fuzz",
            Self::Minimise => "minimise",
            Self::Coverage => "coverage",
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
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    /// Which step.
    pub name: Step,
    /// The shard that ran it, such as `2/4`.
    pub shard: Option<String>,
    /// How it went.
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

#[derive(Serialize, Deserialize)]
pub(super) struct Machine {
    pub system: String,
    pub processor: Option<String>,
    pub cores: usize,
    pub rustc: Option<String>,
}

/// A night's results.
#[derive(Serialize, Deserialize)]
pub struct NightlyReport {
    format: String,
    version: u32,
    /// The worst of the steps'.
    pub status: Status,
    pub(super) date: String,
    pub(super) commit: Option<String>,
    /// The working tree differed from the commit at the start.
    pub(super) modified: bool,
    pub(super) machine: Machine,
    pub(super) budget_seconds: u64,
    pub(super) seconds: f64,
    /// This run's steps, and then those of the runs that it merged.
    pub steps: Vec<StepReport>,
}

impl NightlyReport {
    pub(super) fn begin(root: &Path, budget_seconds: u64) -> Self {
        let ask = |program, arguments: &[&str]| {
            answer(program, Command::new(program).args(arguments).current_dir(root)).ok()
        };
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            status: Status::Unfinished,
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            commit: ask("git", &["rev-parse", "HEAD"]),
            modified: ask("git", &["status", "--porcelain"]).is_some_and(|changes| !changes.is_empty()),
            machine: Machine {
                system: format!("{} {}", env::consts::OS, env::consts::ARCH),
                processor: model.map(|(_, model)| model.to_owned()),
                cores: thread::available_parallelism().map_or(1, usize::from),
                rustc: ask("rustc", &["--version"]),
            },
            budget_seconds,
            seconds: 0.0,
            steps: Vec::new(),
        }
    }

    /// The results that a run left in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RESULTS);
        let damaged = |error| EngineError::unusable(&path, format!("it is damaged: {error}"));
        let json: serde_json::Value = serde_json::from_slice(&inputs::read(&path)?).map_err(damaged)?;
        if json["format"] != FORMAT || json["version"] != VERSION {
            return Err(EngineError::unusable(&path, format!("it is not version {VERSION} of {FORMAT}")));
        }
        serde_json::from_value(json).map_err(damaged)
    }

    /// A page of Markdown.
    pub fn summary(&self) -> String {
        summary::markdown(self)
    }

    pub(super) fn save(&mut self, folder: &Path) -> Result<()> {
        self.status = self.steps.iter().map(|step| step.status).max().unwrap_or(Status::Unfinished);
        let path = folder.join(RESULTS);
        let json = serde_json::to_string_pretty(self)
            .map_err(|error| EngineError::io("write", &path)(error.into()))?;
        write_whole(&path, (json + "\n").as_bytes())?;
        write_whole(&folder.join(SUMMARY), self.summary().as_bytes())
    }
}
