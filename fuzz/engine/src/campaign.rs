//! One stretch of fuzzing, in the terms that both engines share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_harness::pipeline::{Census, Found, Pace};

use super::build::Build;
use super::setup::Setup;
use super::worker::Task;
use super::{Checkout, EngineError, FiledFinding, Result, Sanitizer, libfuzzer};

/// Where inputs come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// Mutation guided by coverage. It needs a checkout to build.
    LibFuzzer,
    /// Seeded random bytes. It needs nothing.
    Random,
}

/// What every job that fuzzes is told.
#[derive(Debug, Clone)]
pub struct Settings {
    pub checkout: Option<Checkout>,
    /// `None` means libFuzzer in a checkout, and the random engine elsewhere.
    pub engine: Option<EngineKind>,
    pub sanitizer: Sanitizer,
    /// The first campaign's seed. libFuzzer takes zero to mean the clock.
    pub seed: NonZeroU32,
    /// How many campaigns run at once.
    pub jobs: NonZeroUsize,
    /// How long a campaign lasts if it finds nothing.
    pub time: Duration,
    /// How long one case may take.
    pub timeout: Duration,
    pub findings: PathBuf,
}

impl Settings {
    pub(crate) fn campaign(&self, setup: Setup, ordinal: u32) -> Campaign {
        let seed = (u64::from(self.seed.get() - 1) + u64::from(ordinal)) % u64::from(u32::MAX) + 1;
        Campaign {
            setup,
            seed,
            time: self.time,
            timeout: self.timeout,
            corpus: None,
            new_inputs: None,
            climbed: 0,
        }
    }
}

/// News of a job under way. A task is named by its label, and several may run at once.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// Something that the user should know, between tasks.
    Notice(&'a str),
    /// A task is under way: its label, and how it stands.
    Working(&'a str, &'a str),
    /// A task has ended: its label, and how it went.
    Finished(&'a str, &'a str),
    /// A finding has been saved. The job may yet be killed, or end in an error.
    Found(&'a FiledFinding),
}

/// Hears events, from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// Fuzzing of one target, until the time ends or an input fails.
#[derive(Clone)]
pub(crate) struct Campaign {
    pub setup: Setup,
    pub seed: u64,
    pub time: Duration,
    pub timeout: Duration,
    /// Inputs to start from, which are only read.
    pub corpus: Option<PathBuf>,
    /// Where libFuzzer keeps inputs that reach new code. `None` throws them away.
    pub new_inputs: Option<PathBuf>,
    /// How many rungs of the target's ladder to pass over.
    pub climbed: u64,
}

impl Campaign {
    pub fn pace(&self) -> Pace {
        Pace { seed: self.seed, has_corpus: self.corpus.is_some(), climbed: self.climbed }
    }
}

/// How a campaign stands, or how it ended.
#[derive(Default)]
pub(crate) struct Outcome {
    pub executions: u64,
    pub elapsed: Duration,
    pub edges: Option<u64>,
    pub features: Option<u64>,
    pub census: Census,
    pub suspect: Option<Suspect>,
}

impl Outcome {
    /// Adds the figures of another campaign on the same target.
    pub fn absorb(&mut self, other: &Outcome) {
        self.executions += other.executions;
        self.elapsed += other.elapsed;
        (self.edges, self.features) = (self.edges.max(other.edges), self.features.max(other.features));
        self.census.absorb(&other.census);
    }

    pub fn summary(&self) -> String {
        let edges = self.edges.map(|edges| format!(", {edges} edges")).unwrap_or_default();
        format!("{} executions in {:.1} s{edges}", self.executions, self.elapsed.as_secs_f64())
    }
}

/// An input that failed once, and how.
#[derive(Clone)]
pub(crate) struct Suspect {
    pub input: Vec<u8>,
    pub finding: Finding,
    /// It failed in a fuzz binary, which has checks that a worker lacks.
    pub in_fuzz_build: bool,
}

impl EngineKind {
    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::LibFuzzer => "libfuzzer",
            Self::Random => "random",
        }
    }
}

/// An engine that is ready to run, so that no campaign's time includes a build.
pub(crate) enum Engine {
    LibFuzzer(Checkout, Build),
    Random,
}

impl Engine {
    pub fn prepare(settings: &Settings, setups: &[Setup], observer: Observer<'_>) -> Result<Self> {
        match (settings.engine, &settings.checkout) {
            (Some(EngineKind::LibFuzzer), None) => Err(EngineError::NoCheckout),
            (Some(EngineKind::LibFuzzer) | None, Some(checkout)) => {
                let build = Build::of_setups(checkout, settings.sanitizer, setups, observer)
                    .inspect_err(|_| observer(Event::Notice("--engine random needs no build")))?;
                Ok(Self::LibFuzzer(checkout.clone(), build))
            }
            _ if settings.sanitizer != Sanitizer::None => Err(EngineError::NeedsLibFuzzer("--sanitizer")),
            (Some(EngineKind::Random), _) => Ok(Self::Random),
            (None, None) => {
                observer(Event::Notice("this is not a truecopy checkout, so the engine is random"));
                Ok(Self::Random)
            }
        }
    }

    pub fn kind(&self) -> EngineKind {
        match self {
            Self::LibFuzzer(..) => EngineKind::LibFuzzer,
            Self::Random => EngineKind::Random,
        }
    }

    pub fn run(&self, campaign: &Campaign, progress: &dyn Fn(&Outcome)) -> Result<Outcome> {
        match self {
            Self::LibFuzzer(checkout, build) => libfuzzer::run(checkout, build, campaign, progress),
            Self::Random => run_random(campaign, progress),
        }
    }
}

fn run_random(campaign: &Campaign, progress: &dyn Fn(&Outcome)) -> Result<Outcome> {
    let started = Instant::now();
    let outcome = |mut found: Found<Vec<u8>>| Outcome {
        executions: found.cases as u64,
        elapsed: started.elapsed(),
        edges: None,
        features: None,
        census: found.census,
        suspect: found.groups.pop().map(|group| Suspect {
            input: group.case,
            finding: group.finding,
            in_fuzz_build: false,
        }),
    };
    let task = Task::Fuzz {
        corpus: campaign.corpus.clone().map(Into::into),
        pace: campaign.pace(),
        time: campaign.time,
    };
    let mut watch = |so_far: &[u8]| {
        serde_json::from_slice(so_far).into_iter().for_each(|found| progress(&outcome(found)))
    };
    task.watched(&campaign.setup, campaign.timeout, &mut watch).map(outcome)
}
