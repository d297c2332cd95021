//! Shrinks the corpus of any cargo-fuzz project, and proves that it still reaches as much.
//!
//! [`pool`] gathers the inputs, less what is [`foreign`], and a screen sets aside those that fail. [`measurements`] measures
//! the rest through [`probe`] and chooses by [`cover`]. Only after a [`backup`] does [`swap`] touch the corpus.

mod backup;
mod cover;
mod folders;
mod foreign;
mod measurements;
mod memo;
mod pool;
mod probe;
mod swap;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use truecopy_harness::{Finding, FindingKind};

use self::cover::{Reach, Tally, can_improve};
use self::folders::Folders;
use self::measurements::Measurements;
use self::memo::Memo;
use self::pool::Pool;
use self::probe::Probe;
use self::swap::Change;
use super::build::Build;
use super::cargo_fuzz;
use super::screen::{self, Screen};
use super::triage::{all_lossy, lossy};
use super::{EngineError, Event, Observer, Project, Result, Sanitizer, parallel};

pub struct Minimise {
    pub project: Project,
    /// If empty, all of them.
    pub targets: Vec<String>,
    /// Folders of further inputs, which are only read.
    pub add: Vec<PathBuf>,
    pub check: bool,
    /// Take no account of how often an input takes an edge.
    pub edges: bool,
    /// The one build to use. `None` measures without a sanitizer, and looks for failures with AddressSanitizer too.
    pub sanitizer: Option<Sanitizer>,
    /// Further options for `cargo fuzz build`.
    pub build_options: Vec<OsString>,
    /// How many targets are minimised at once.
    pub jobs: NonZeroUsize,
    /// How long one input may take.
    pub timeout: Duration,
    /// How much memory one input may take.
    pub memory_megabytes: u32,
}

impl Minimise {
    /// libFuzzer's own limit.
    pub const USUAL_MEGABYTES: u32 = screen::USUAL_MEGABYTES;
}

/// What was done to a project's corpus or, in a check, would be.
#[derive(Serialize, Deserialize)]
pub struct MinimiseReport {
    /// Nothing was changed, because this was a check.
    pub check: bool,
    /// Features took no account of how often an edge was taken.
    pub edges: bool,
    /// In order of name.
    pub targets: Vec<CorpusReport>,
}

/// One target's part.
#[derive(Serialize, Deserialize)]
pub struct CorpusReport {
    pub target: String,
    /// The corpus as it was, without any added folder.
    pub before: Size,
    pub after: Size,
    /// Files that came in from added folders.
    pub added: usize,
    pub removed: usize,

    #[serde(default, serialize_with = "all_lossy")]
    pub removed_files: Vec<PathBuf>,
    /// The corpus's folder, with links resolved.
    #[serde(default)]
    pub corpus: String,
    /// The folder that has them now, under the same names. `None` if none went.
    pub backup: Option<String>,
    /// Files that have another use, and are in neither size.
    #[serde(default, serialize_with = "all_lossy")]
    pub left_alone: Vec<PathBuf>,
    /// Features that no input reached in every run, and which are in neither size.
    pub unsteady_features: usize,
    /// Inputs that did not pass. All of them are in the result.
    pub failing: Vec<FailingInput>,
}

impl CorpusReport {
    /// Whether the result differs from the corpus as it was.
    pub fn is_changed(&self) -> bool {
        self.added + self.removed > 0
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Size {
    pub files: usize,
    /// Their total length.
    pub bytes: u64,
    /// Features that some input reaches in every run.
    pub features: usize,
}

/// An input that crashes, leaks, hangs or runs out of memory.
#[derive(Serialize, Deserialize)]
pub struct FailingInput {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub kind: FindingKind,
    pub message: String,
}

impl FailingInput {
    fn new(path: PathBuf, finding: &Finding) -> Self {
        Self { path, kind: finding.kind(), message: finding.message().to_owned() }
    }
}

/// Minimises each target's corpus on its own: an error leaves some as they were, and none in between.
pub fn minimise(job: &Minimise, observer: Observer<'_>) -> Result<MinimiseReport> {
    let known = cargo_fuzz::list(&job.project, observer)?;
    let all = folders::find(job, &known)?;
    let _locks = folders::lock(&all, observer)?;
    let build = |sanitizer| Build::new(&job.project, sanitizer, &job.targets, &job.build_options, observer);
    let measuring = build(job.sanitizer.unwrap_or(Sanitizer::None))?;
    let advise = |_: &EngineError| observer(Event::Notice("--sanitizer none does without AddressSanitizer"));
    let sanitized =
        job.sanitizer.is_none().then(|| build(Sanitizer::Address).inspect_err(advise)).transpose()?;
    let targets = parallel::map(&all, job.jobs, |folders| {
        let screen = Screen {
            project: &job.project,
            binary: sanitized.as_ref().unwrap_or(&measuring).binary(&folders.target),
            setup: None,
            timeout: job.timeout,
            memory_megabytes: job.memory_megabytes,
        };
        let report = minimise_one(job, folders, measuring.binary(&folders.target), &screen, observer)?;
        // Said at once, since an error in another target would leave no report.
        let backup = report.backup.as_ref().map(|folder| format!("; what was removed is in {folder}"));
        let news =
            format!("{} files to {}{}", report.before.files, report.after.files, backup.unwrap_or_default());
        observer(Event::Finished(&folders.target, &news));
        Ok(report)
    })?;
    Ok(MinimiseReport { check: job.check, edges: job.edges, targets })
}

fn minimise_one(
    job: &Minimise,
    folders: &Folders,
    binary: PathBuf,
    screen: &Screen<'_>,
    observer: Observer<'_>,
) -> Result<CorpusReport> {
    let home = job.project.output().join("minimise").join(&folders.target);
    let scratch = scratch_in(&home.join("scratch"))?;
    let pool = Pool::gather(folders, scratch.path())?;
    let memo = Memo::new(home.join("settled"), &binary, job, &pool)?;
    let probe = Probe { job, binary, scratch: scratch.path(), inputs: &pool.inputs };
    probe.check_version()?;
    let progress = |status: &str| observer(Event::Working(&folders.target, status));
    progress("looking for inputs that fail");
    let copies = Vec::from_iter(pool.inputs.iter().map(|input| scratch.path().join(&input.digest)));
    let (failures, foreign_failures) = (screen.failures(&copies)?, screen.failures(&pool.foreign)?);
    let mut measurements = Measurements::of(&probe, failures, &progress)?;
    if measurements.failures.len() < pool.inputs.len()
        && Tally::steady(&measurements.reach).features().next().is_none()
    {
        return Err(EngineError::unusable(&probe.binary, "it reports no coverage"));
    }

    let present: BTreeSet<usize> =
        (0..pool.inputs.len()).filter(|&index| pool.inputs[index].is_present).collect();
    let passing = |is_present| -> Vec<&Reach> {
        let is_wanted = |index: &usize| {
            present.contains(index) == is_present && !measurements.failures.contains_key(index)
        };
        (0..pool.inputs.len()).filter(is_wanted).map(|index| &measurements.reach[index]).collect()
    };
    let is_settled = memo.recalls(&present) || !can_improve(&passing(true), &passing(false));
    let mut kept = if is_settled { present.clone() } else { measurements.choose()?.into_iter().collect() };
    kept.extend(measurements.failures.keys());

    let staying: BTreeSet<&PathBuf> = kept.iter().map(|&index| &pool.inputs[index].name).collect();
    let newcomers = kept.difference(&present).map(|&index| &pool.inputs[index]);
    let change = Change {
        removed: pool
            .files
            .iter()
            .map(|(name, _)| name)
            .filter(|name| !staying.contains(name))
            .cloned()
            .collect(),
        added: newcomers.map(|input| (input.name.clone(), scratch.path().join(&input.digest))).collect(),
    };
    let mut report =
        report(job, folders, &pool, &measurements, &foreign_failures, [&present, &kept], &change);
    if !job.check {
        if !change.removed.is_empty() {
            let home = job.project.removed().join(&folders.target);
            report.backup =
                Some(backup::keep(&folders.corpus, &change.removed, &home)?.display().to_string());
        }
        swap::tidy(&folders.corpus)?;
        memo.record(&kept)?;
        if !change.is_empty() {
            change.apply(&folders.corpus)?;
        }
    }
    Ok(report)
}

fn report(
    job: &Minimise,
    folders: &Folders,
    pool: &Pool,
    measurements: &Measurements<'_>,
    foreign_failures: &BTreeMap<usize, Finding>,
    [present, kept]: [&BTreeSet<usize>; 2],
    change: &Change,
) -> CorpusReport {
    let steady = Tally::steady(&measurements.reach);
    let features = |inputs: &BTreeSet<usize>| {
        let reached = Tally::ever(inputs.iter().map(|&index| &measurements.reach[index]));
        steady.features().filter(|&feature| reached.of(feature) > 0).count()
    };
    let failing = measurements.failures.iter().map(|(&index, finding)| {
        let input = &pool.inputs[index];
        let path = if job.check { input.source.clone() } else { folders.corpus.join(&input.name) };
        FailingInput::new(path, finding)
    });
    let foreign = foreign_failures
        .iter()
        .map(|(&index, finding)| FailingInput::new(pool.foreign[index].clone(), finding));
    let bytes_before = pool.files.iter().map(|(_, bytes)| bytes).sum();
    let bytes_after = kept.iter().map(|&index| pool.inputs[index].bytes).sum();
    CorpusReport {
        target: folders.target.clone(),
        before: Size { files: pool.files.len(), bytes: bytes_before, features: features(present) },
        after: Size { files: kept.len(), bytes: bytes_after, features: features(kept) },
        added: change.added.len(),
        removed: change.removed.len(),
        removed_files: change.removed.iter().map(|name| folders.corpus.join(name)).collect(),
        corpus: folders.corpus.display().to_string(),
        backup: None,
        left_alone: pool.foreign.clone(),
        unsteady_features: Tally::ever(&measurements.reach).features().count() - steady.features().count(),
        failing: failing.chain(foreign).collect(),
    }
}

/// Clears away what killed runs left. The new folder has a name of its own, as their children may still be writing.
fn scratch_in(folder: &Path) -> Result<TempDir> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder)
        .and_then(|()| TempDir::new_in(folder))
        .map_err(EngineError::io("create", folder))
}
