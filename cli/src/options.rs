//! The options and names that several commands share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, thread};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use truecopy_engine::{Checkout, EngineKind, Sanitizer, Settings, USUAL_TIMEOUT};
use truecopy_suite::{Defect, Target, subjects};

pub const DEFAULT_TIMEOUT_SECONDS: u64 = USUAL_TIMEOUT.as_secs();
const FINDINGS_OUTSIDE_A_CHECKOUT: &str = "truecopy-findings";

pub fn target() -> impl TypedValueParser<Value = &'static Target> {
    let names = Target::all().iter().map(|target| PossibleValue::new(target.name()).help(target.about()));
    PossibleValuesParser::new(names).try_map(|name| Target::named(&name).ok_or("no such target"))
}

pub fn subject() -> impl TypedValueParser<Value = &'static str> {
    PossibleValuesParser::new(subjects::ids())
        .try_map(|name| subjects::ids().find(|id| *id == name).ok_or("no such subject"))
}

pub fn defect() -> impl TypedValueParser<Value = &'static Defect> {
    let names = Defect::all().iter().map(|defect| PossibleValue::new(defect.name()).help(defect.about()));
    PossibleValuesParser::new(names).try_map(|name| Defect::named(&name).ok_or("no such defect"))
}

/// The defect that was named or, as under `cargo fuzz run`, that of `TRUECOPY_DEFECT`.
pub fn or_from_environment(named: Option<&'static Defect>) -> Result<Option<&'static Defect>, String> {
    match env::var_os("TRUECOPY_DEFECT").filter(|name| named.is_none() && !name.is_empty()) {
        Some(name) => (name.to_str().and_then(Defect::named).map(Some))
            .ok_or_else(|| format!("TRUECOPY_DEFECT is {name:?}; `truecopy score --help` lists the defects")),
        None => Ok(named),
    }
}

/// Whole seconds, which is all that libFuzzer counts, and few enough for its `int`.
pub fn seconds() -> impl TypedValueParser<Value = u64> {
    let whole = |text: &str| text.parse().ok().filter(|seconds| (1..=100_000_000).contains(seconds));
    move |text: &str| whole(text).ok_or("give whole seconds, from 1 to 100000000")
}

/// Short enough to type again.
pub fn new_seed() -> NonZeroU32 {
    NonZeroU32::MIN.saturating_add(fastrand::u32(..1_000_000))
}

pub fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// For every command that runs cases.
#[derive(Args)]
pub struct Running {
    /// Count a case that takes longer than this as a finding
    #[arg(long, value_name = "SECONDS", value_parser = seconds(), default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    pub timeout: u64,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

/// For every command that fuzzes.
#[derive(Args)]
pub struct Fuzzing {
    /// Where inputs come from [default: libfuzzer in a checkout, random elsewhere]
    #[arg(long)]
    engine: Option<Engine>,
    /// What libFuzzer's binaries are built with
    #[arg(long, default_value = "none")]
    sanitizer: Instrumentation,
    /// How many fuzzing processes to run at once
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    findings: Findings,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Findings {
    /// Where to save findings [default: target/findings in a checkout, truecopy-findings elsewhere]
    #[arg(long, value_name = "DIR")]
    findings: Option<PathBuf>,
}

impl Findings {
    pub fn folder(&self) -> PathBuf {
        let usual =
            Checkout::here().map_or(FINDINGS_OUTSIDE_A_CHECKOUT.into(), |checkout| checkout.findings());
        let here = env::current_dir().unwrap_or_default();
        self.findings.clone().unwrap_or_else(|| usual.strip_prefix(here).unwrap_or(&usual).to_owned())
    }

    /// The one that was named, or else a folder of this subject's own in the usual one.
    pub fn folder_of(&self, subject: &std::ffi::OsStr) -> PathBuf {
        self.findings.clone().unwrap_or_else(|| self.folder().join(subject))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Libfuzzer,
    Random,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Instrumentation {
    None,
    Address,
}

impl From<Instrumentation> for Sanitizer {
    fn from(chosen: Instrumentation) -> Self {
        match chosen {
            Instrumentation::None => Self::None,
            Instrumentation::Address => Self::Address,
        }
    }
}

impl Fuzzing {
    pub fn settings(&self, seconds: u64, seed: NonZeroU32) -> Settings {
        Settings {
            checkout: Checkout::here(),
            engine: self.engine.map(|engine| match engine {
                Engine::Libfuzzer => EngineKind::LibFuzzer,
                Engine::Random => EngineKind::Random,
            }),
            sanitizer: self.sanitizer.into(),
            seed,
            jobs: self.jobs,
            time: Duration::from_secs(seconds),
            timeout: Duration::from_secs(self.running.timeout),
            findings: self.findings.folder(),
        }
    }
}
