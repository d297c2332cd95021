//! From an input that failed once to a small case that fails every time, in the same way, in a file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use truecopy_harness::pipeline::{Case, Replayed, SavedFinding, Trial};
use truecopy_harness::{Finding, FindingKind};

use super::campaign::Suspect;
use super::setup::Setup;
use super::worker::{self, Task};
use super::{EngineError, Result, inputs};

/// Of the raw input that is saved beside a finding that did not happen again.
pub(crate) const RAW_EXTENSION: &str = "input";
/// While a hang is shrunk, this much silence counts as one. The result must still use up the whole timeout.
const SUSPECTED_HANG: Duration = Duration::from_millis(200);

/// A suspect that has been run again, alone in a new process.
#[derive(Clone)]
pub(crate) struct Examined {
    /// Without its defect, if the clean codec fails too.
    pub setup: Setup,
    pub suspect: Suspect,
    pub reproduced: bool,
    case: Case,
    description: String,
}

/// A finding that has been saved.
#[derive(Serialize, Deserialize)]
pub struct FiledFinding {
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// False if only the engine's own run showed it. The case is then not shrunk, and the raw input is
    /// saved too, with the extension `input`.
    pub reproduced: bool,
    /// How many inputs failed in this way.
    pub occurrences: u64,
    /// The case in words.
    pub description: String,
    #[serde(flatten)]
    pub saved: SavedFinding,
}

pub(crate) fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn all_lossy<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn replay(setup: &Setup, trial: Trial, timeout: Duration) -> Result<Replayed> {
    worker::replay(setup, trial, timeout)?.map_err(|error| EngineError::program("the generator", error))
}

pub(crate) fn examine(setup: &Setup, suspect: Suspect, timeout: Duration) -> Result<Examined> {
    // The clean codec goes first: a defect gets no credit for what happens without it.
    if let Some(clean) = setup.clean().map(|clean| examine(&clean, suspect.clone(), timeout)).transpose()?
        && clean.reproduced
    {
        return Ok(clean);
    }
    let Replayed { finding, case, description, .. } =
        replay(setup, Trial::Input(suspect.input.clone()), timeout)?;
    let reproduced = finding.is_some();
    let suspect = Suspect { finding: finding.unwrap_or(suspect.finding), ..suspect };
    Ok(Examined { setup: setup.clone(), suspect, reproduced, case, description })
}

impl Examined {
    /// Shrinks the case and saves it under `folder`. Without a `name`, one is made from the case.
    pub fn file(self, folder: &Path, name: Option<&str>, timeout: Duration) -> Result<FiledFinding> {
        let Self {
            setup,
            suspect: Suspect { input, finding, in_fuzz_build },
            reproduced,
            case,
            mut description,
        } = self;
        let mut saved = SavedFinding::new(finding, case);
        (saved.defect, saved.input) = (setup.defect().map(str::to_owned), Some(input.clone()));
        saved.needs_fuzz_build = Some(in_fuzz_build && !reproduced);
        let save =
            |saved: &SavedFinding, path: &Path| saved.save(path).map_err(EngineError::io("write", path));

        // Shrinking takes a while and may go wrong, so until it is done the whole case is on disk.
        let draft = Some(saved.path_in(folder)).filter(|path| reproduced && name.is_none() && !path.exists());
        draft.iter().try_for_each(|path| save(&saved, path))?;
        if reproduced
            && let Some(Replayed { finding: Some(finding), case, description: words, .. }) =
                shrunk(&setup, &saved, timeout)?
        {
            (saved.finding, saved.case, description) = (finding, case, words);
        }
        let path = saved.path_in(folder);
        let path = name.map_or(path.clone(), |name| path.with_file_name(format!("{name}.json")));
        save(&saved, &path)?;
        if !reproduced {
            inputs::write_whole(&path.with_extension(RAW_EXTENSION), &input)?;
        }
        draft.iter().filter(|&draft| *draft != path).try_for_each(|draft| inputs::remove(draft))?;
        Ok(FiledFinding { path, reproduced, occurrences: 1, description, saved })
    }
}

/// A smaller case, if new processes confirm that it shows the same bug and not one of the clean codec.
fn shrunk(setup: &Setup, saved: &SavedFinding, timeout: Duration) -> Result<Option<Replayed>> {
    let limit = if saved.finding.kind() == FindingKind::Timeout { SUSPECTED_HANG } else { timeout };
    let smallest: Case = Task::Shrink(saved.case.clone(), saved.finding.clone()).run(setup, limit)?;
    let confirm = |setup: &Setup| replay(setup, Trial::Case(smallest.clone()), timeout);
    let (again, is_alike) = (confirm(setup)?, |finding: &Finding| finding.is_like(&saved.finding));
    let clean = setup.clean().as_ref().map(confirm).transpose()?.and_then(|clean| clean.finding);
    Ok((again.finding.as_ref().is_some_and(is_alike) && clean.is_none()).then_some(again))
}

/// Reads the contents of `path`. The error is a reason, for the caller to give the file.
pub(crate) fn read_saved(path: &Path, contents: &[u8]) -> Result<SavedFinding, String> {
    let mut saved = SavedFinding::read(contents)?;
    // In a file without the field, the raw input beside it is the sign.
    saved.needs_fuzz_build.get_or_insert_with(|| path.with_extension(RAW_EXTENSION).exists());
    Ok(saved)
}
