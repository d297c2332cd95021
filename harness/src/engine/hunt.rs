//! Fuzzes targets for a while, and shrinks and saves what fails.

use std::path::PathBuf;

use serde::Serialize;

use super::campaign::{Campaign, Engine, Outcome};
use super::setup::Setup;
use super::spread::Census;
use super::triage::examine;
use super::{
    EngineError, EngineKind, Event, FiledFinding, Observer, Result, Sanitizer, Settings, Spread, parallel,
};
use crate::{Defect, Target};

/// What to hunt in.
pub struct Hunt {
    /// If empty: the defect's own target or, with no defect, all of them.
    pub targets: Vec<&'static Target>,
    /// `None` is the clean codec.
    pub defect: Option<&'static Defect>,
    /// Leave the checkout's corpus unread.
    pub empty_corpus: bool,
    /// Keep inputs that reach new code here, in a folder for each target.
    pub save_corpus: Option<PathBuf>,
}

/// What a hunt did and found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct HuntReport {
    /// The engine that ran.
    pub engine: EngineKind,
    /// What the binaries were built with.
    pub sanitizer: Sanitizer,
    /// The first seed.
    pub seed: u32,
    /// The defect that was on.
    pub defect: Option<String>,
    /// In the order asked for.
    pub targets: Vec<TargetReport>,
}

/// One target's part of a hunt, over all its campaigns.
#[derive(Serialize)]
#[non_exhaustive]
pub struct TargetReport {
    /// The target.
    pub target: String,
    /// Inputs run.
    pub executions: u64,
    /// The time spent running them, summed over processes.
    pub seconds: f64,
    /// The speed of one process.
    pub executions_per_second: f64,
    /// Edges of the code reached. Only libFuzzer can tell.
    pub edges: Option<u64>,
    /// libFuzzer's finer measure, which also counts how often each edge was taken.
    pub features: Option<u64>,
    /// `None` if no case passed, or a signal ended libFuzzer before it could say.
    pub cases: Option<Spread>,
    /// One for each oracle and kind.
    pub findings: Vec<FiledFinding>,
}

/// Runs a campaign on each target. With more jobs than targets, each gets several, with different seeds.
pub fn hunt(hunt: &Hunt, settings: &Settings, observer: Observer<'_>) -> Result<HuntReport> {
    let mut targets = match (&hunt.targets[..], hunt.defect) {
        ([], Some(defect)) => vec![defect.target()],
        ([], None) => Target::all().iter().collect(),
        (chosen, _) => chosen.to_vec(),
    };
    let mut seen = std::collections::BTreeSet::new();
    targets.retain(|target| seen.insert(target.name()));
    let each = (settings.jobs.get() / targets.len()).max(1);
    let mut campaigns = Vec::new();
    for &target in &targets {
        let checkout = settings.checkout.as_ref().filter(|_| !hunt.empty_corpus);
        let corpus = checkout.map(|checkout| checkout.corpus(target)).transpose()?;
        for ordinal in 0..each {
            let name = target.name();
            let label = if each == 1 { name.to_owned() } else { format!("{name} {}/{each}", ordinal + 1) };
            let new_inputs = hunt.save_corpus.as_ref().map(|folder| folder.join(name));
            let plain = settings.campaign(Setup { target, defect: hunt.defect }, ordinal as u32);
            campaigns.push((label, Campaign { corpus: corpus.clone(), new_inputs, ..plain }));
        }
    }
    let engine = Engine::prepare(settings, observer)?;
    if engine.kind() == EngineKind::Random && hunt.save_corpus.is_some() {
        return Err(EngineError::NeedsLibFuzzer("--save-corpus"));
    }
    let pursue = |(label, campaign): &(String, _)| pursue(&engine, campaign, settings, label, observer);
    let mut results = parallel::map(&campaigns, settings.jobs, pursue)?.into_iter();
    Ok(HuntReport {
        engine: engine.kind(),
        sanitizer: settings.sanitizer,
        seed: settings.seed.get(),
        defect: hunt.defect.map(|defect| defect.name().to_owned()),
        targets: targets.iter().map(|target| combine(target, results.by_ref().take(each))).collect(),
    })
}

fn pursue(
    engine: &Engine,
    campaign: &Campaign,
    settings: &Settings,
    label: &str,
    observer: Observer<'_>,
) -> Result<(Outcome, Option<FiledFinding>)> {
    let mut outcome = engine.run(campaign, &|so_far| observer(Event::Working(label, &so_far.summary())))?;
    let filed = outcome.suspect.take().map(|suspect| {
        observer(Event::Working(label, "shrinking a finding"));
        examine(campaign.setup, suspect, settings.timeout)?.file(&settings.findings, None, settings.timeout)
    });
    let filed = filed.transpose()?;
    let verdict = if filed.is_some() { "a finding after" } else { "clean after" };
    observer(Event::Finished(label, &format!("{verdict} {}", outcome.summary())));
    Ok((outcome, filed))
}

fn combine(target: &Target, results: impl Iterator<Item = (Outcome, Option<FiledFinding>)>) -> TargetReport {
    let (mut executions, mut seconds, mut coverage, mut census) = (0, 0.0, None, Census::default());
    let mut findings: Vec<FiledFinding> = Vec::new();
    for (outcome, filed) in results {
        executions += outcome.executions;
        seconds += outcome.elapsed.as_secs_f64();
        coverage = coverage.max(outcome.coverage);
        census.absorb(&outcome.census);
        let is_new =
            |new: &FiledFinding| !findings.iter().any(|old| old.saved.finding.is_like(&new.saved.finding));
        findings.extend(filed.filter(is_new));
    }
    TargetReport {
        target: target.name().to_owned(),
        executions,
        seconds,
        executions_per_second: executions as f64 / seconds,
        edges: coverage.map(|coverage| coverage.edges),
        features: coverage.map(|coverage| coverage.features),
        cases: census.spread(),
        findings,
    }
}
