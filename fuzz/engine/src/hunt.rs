//! Fuzzes targets for a while, and shrinks and saves what fails.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use truecopy_harness::pipeline::{Case, Spread};
use truecopy_suite::{Defect, Target};

use super::campaign::{Campaign, Engine, Outcome};
use super::hunter::{Groups, Hunter};
use super::setup::Setup;
use super::{EngineError, EngineKind, Event, FiledFinding, Observer, Result, Sanitizer, Settings, parallel};

#[derive(Default)]
pub struct Hunt {
    /// With none and no subject: the defect's own target or, with no defect, all of them.
    pub targets: Vec<&'static Target>,
    /// Built-in subjects, which get the checks of their audits.
    pub subjects: Vec<&'static str>,
    /// Flink's, for the subjects that are in it.
    pub jar: Option<PathBuf>,
    /// `None` is the clean codec.
    pub defect: Option<&'static Defect>,
    /// Leave the checkout's corpus unread.
    pub empty_corpus: bool,
    /// Keep inputs that reach new code here, in a folder for each target.
    pub save_corpus: Option<PathBuf>,
    /// Use all the time, and do not stop at a finding.
    pub keep_going: bool,
}

#[derive(Serialize, Deserialize)]
pub struct HuntReport {
    pub engine: EngineKind,
    pub sanitizer: Sanitizer,
    /// The first seed.
    pub seed: u32,
    pub defect: Option<String>,
    /// In the order asked for.
    pub targets: Vec<TargetReport>,
}

/// One target's part of a hunt, over all its campaigns.
#[derive(Serialize, Deserialize)]
pub struct TargetReport {
    pub target: String,
    /// If the target is `audit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub executions: u64,
    /// The time spent running them, summed over processes.
    pub seconds: f64,
    /// The speed of one process.
    #[serde(default)]
    pub executions_per_second: f64,
    /// Edges of the code reached. Only libFuzzer can tell.
    pub edges: Option<u64>,
    /// libFuzzer's finer measure, which also counts how often each edge was taken.
    pub features: Option<u64>,
    /// `None` if no case passed, or a signal ended libFuzzer before it could say.
    pub cases: Option<Spread>,
    /// `None` if the target has no large cases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub large: Option<LargeCases>,
    /// One for each oracle, kind and, for a panic or a crash, place.
    pub findings: Vec<FiledFinding>,
}

/// How far a target's large cases got.
#[derive(Serialize, Deserialize)]
pub struct LargeCases {
    /// How many the ladder has.
    pub rungs: u64,
    /// How many of those passed, in the process that got furthest.
    pub climbed: u64,
    /// What the cases that passed counted, and the most that any had of each.
    pub largest: BTreeMap<String, usize>,
}

impl TargetReport {
    /// The target, or the subject that stood in its place.
    pub fn name(&self) -> String {
        self.subject.as_ref().map_or(self.target.clone(), |subject| format!("subject {subject}"))
    }
}

/// Runs a campaign on each target. With more jobs than targets, each gets several, with different seeds.
///
/// With a defect on and its own target left out, finding nothing is an error.
pub fn hunt(hunt: &Hunt, settings: &Settings, observer: Observer<'_>) -> Result<HuntReport> {
    let mut targets = match (&hunt.targets[..], hunt.defect) {
        ([], Some(defect)) => vec![defect.target()],
        ([], None) if hunt.subjects.is_empty() => Target::all().to_vec(),
        (chosen, _) => chosen.to_vec(),
    };
    let mut seen = BTreeSet::new();
    targets.retain(|target| seen.insert(target.name()));
    let subjects = BTreeSet::from_iter(&hunt.subjects)
        .into_iter()
        .map(|name| Setup::of_subject(name, hunt.jar.as_deref()));
    let setups =
        Vec::from_iter(targets.iter().map(|target| Setup::of_target(target, hunt.defect)).chain(subjects));
    let each = (settings.jobs.get() / setups.len()).max(1);
    let mut campaigns = Vec::new();
    for setup in &setups {
        let checkout = settings.checkout.as_ref().filter(|_| !hunt.empty_corpus);
        let corpus =
            checkout.zip(setup.target()).map(|(checkout, target)| checkout.corpus(target)).transpose()?;
        for ordinal in 0..each {
            let name = setup.label();
            let new_inputs = hunt.save_corpus.as_ref().map(|folder| folder.join(&name));
            let label = if each == 1 { name } else { format!("{name} {}/{each}", ordinal + 1) };
            let plain = settings.campaign(setup.clone(), ordinal as u32);
            campaigns.push((label, Campaign { corpus: corpus.clone(), new_inputs, ..plain }));
        }
    }
    let engine = Engine::prepare(settings, &setups, observer)?;
    if engine.kind() == EngineKind::Random && hunt.save_corpus.is_some() {
        return Err(EngineError::NeedsLibFuzzer("--save-corpus"));
    }
    let stray = hunt.defect.filter(|defect| !seen.contains(defect.target_name()));
    if let Some(defect) = stray {
        observer(Event::Notice(&format!(
            "{} is a defect for the target {}",
            defect.name(),
            defect.target_name()
        )));
    }
    let run = |(label, campaign): &(String, _)| {
        Hunter { engine: &engine, settings, label, observer }.run(campaign, hunt.keep_going)
    };
    let mut results = parallel::map(&campaigns, settings.jobs, run)?.into_iter();
    let targets = Vec::from_iter(setups.iter().map(|setup| combine(setup, results.by_ref().take(each))));
    if let Some(defect) = stray.filter(|_| targets.iter().all(|target| target.findings.is_empty())) {
        return Err(EngineError::Unseen { place: Vec::from_iter(seen).join(", "), defect });
    }
    Ok(HuntReport {
        engine: engine.kind(),
        sanitizer: settings.sanitizer,
        seed: settings.seed.get(),
        defect: hunt.defect.map(|defect| defect.name().to_owned()),
        targets,
    })
}

fn combine(setup: &Setup, results: impl Iterator<Item = (Outcome, Groups)>) -> TargetReport {
    let (mut total, mut groups) = (Outcome::default(), Groups::default());
    let (rungs, mut climbed) = (setup.ladder().len() as u64, 0);
    for (outcome, found) in results {
        climbed = outcome.census.large_cases().clamp(climbed, rungs);
        total.absorb(&outcome);
        groups.absorb(found);
    }
    let seconds = total.elapsed.as_secs_f64();
    TargetReport {
        target: setup.target().unwrap_or(Case::AUDIT).to_owned(),
        subject: setup.subject().map(str::to_owned),
        executions: total.executions,
        seconds,
        executions_per_second: total.executions as f64 / seconds,
        edges: total.edges,
        features: total.features,
        cases: total.census.spread(),
        large: (rungs > 0).then(|| LargeCases { rungs, climbed, largest: total.census.largest().clone() }),
        findings: groups.into_findings(),
    }
}
