//! From an input that failed once to a small case that fails every time, in the same way, in a file.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use serde_json::json;
use truecopy_harness::{Finding, FindingKind};
use truecopy_suite::Case;

use super::campaign::Suspect;
use super::saved::{RAW_EXTENSION, write_whole};
use super::setup::Setup;
use super::supervisor::{Supervisor, Verdict};
use super::worker::Request;
use super::{EngineError, Result, SavedFinding, inputs};

const SHRINK_BUDGET: Duration = Duration::from_secs(20);
/// While a hang is shrunk, this much silence counts as one. The result must still use up the whole timeout.
const SUSPECTED_HANG: Duration = Duration::from_millis(200);

/// A suspect that has been run again, alone in a new process.
#[derive(Clone)]
pub(crate) struct Examined {
    /// Without its defect, if the clean codec fails too.
    pub setup: Setup,
    pub suspect: Suspect,
    pub reproduced: bool,
}

/// A finding that has been saved.
#[derive(Serialize)]
#[non_exhaustive]
pub struct FiledFinding {
    /// The file.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// False if only the engine's own run showed it. The case is then not shrunk, and the raw input is
    /// saved too, with the extension `input`.
    pub reproduced: bool,
    /// How many inputs failed in this way.
    pub occurrences: u64,
    /// The case in words.
    pub description: String,
    /// What the file holds.
    #[serde(flatten)]
    pub saved: SavedFinding,
}

pub(crate) fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn all_lossy<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

pub(crate) fn examine(setup: Setup, suspect: Suspect, timeout: Duration) -> Result<Examined> {
    // The clean codec goes first: a defect gets no credit for what happens without it.
    for setup in setup.defect.map(|_| setup.clean()).into_iter().chain([setup]) {
        let request = Request::Run(setup, suspect.input.clone());
        if let Some(finding) = Supervisor::new(timeout).ask(&request)?.finding()? {
            return Ok(Examined { setup, suspect: Suspect { finding, ..suspect }, reproduced: true });
        }
    }
    Ok(Examined { setup, suspect, reproduced: false })
}

impl Examined {
    /// Shrinks the case and saves it as `folder/<target>/<name>.json`. The default name is made from the case.
    pub fn file(self, folder: &Path, name: Option<&str>, timeout: Duration) -> Result<FiledFinding> {
        let Self { setup, suspect: Suspect { input, finding, in_fuzz_build }, reproduced } = self;
        let folder = folder.join(setup.target.name());
        let path_for = |case: &Case| {
            let codec = setup.defect.map_or("clean", |defect| defect.name());
            let hash = crc32fast::hash(json!(case).to_string().as_bytes());
            folder.join(format!("{codec}-{hash:08x}.json"))
        };
        let (case, needs_fuzz_build) = (setup.target.case(&input), Some(in_fuzz_build && !reproduced));
        let mut saved = SavedFinding { defect: setup.defect_name(), finding, input, case, needs_fuzz_build };
        // Shrinking takes a while and may go wrong, so until it is done the whole case is on disk.
        let draft = Some(path_for(&saved.case)).filter(|path| reproduced && name.is_none() && !path.exists());
        draft.iter().try_for_each(|path| saved.save(path))?;
        if reproduced && let Some(smaller) = shrunk(setup, &saved.case, &saved.finding, timeout)? {
            (saved.case, saved.finding) = smaller;
        }
        let path = name.map_or_else(|| path_for(&saved.case), |name| folder.join(format!("{name}.json")));
        saved.save(&path)?;
        if !reproduced {
            write_whole(&path.with_extension(RAW_EXTENSION), &saved.input)?;
        }
        draft.iter().filter(|&draft| *draft != path).try_for_each(|draft| inputs::remove(draft))?;
        let description = setup
            .target
            .describe(&saved.case)
            .map_err(|error| EngineError::program("the generator", error))?;
        Ok(FiledFinding { path, reproduced, occurrences: 1, description, saved })
    }
}

/// A smaller case that a new process confirms, and how it fails.
fn shrunk(setup: Setup, case: &Case, like: &Finding, timeout: Duration) -> Result<Option<(Case, Finding)>> {
    let patience = if like.kind() == FindingKind::Timeout { SUSPECTED_HANG } else { timeout };
    let (mut judge, started, mut error) = (Judge::new(setup, like, patience), Instant::now(), None);
    let smallest = case.shrink(|candidate| {
        error.is_none()
            && started.elapsed() < SHRINK_BUDGET
            && judge
                .failure(candidate)
                .map_err(|cause| error = Some(cause))
                .is_ok_and(|found| found.is_some())
    });
    error.map_or(Ok(()), Err)?;
    Ok(Judge::new(setup, like, timeout).failure(&smallest)?.map(|finding| (smallest, finding)))
}

/// Says whether a case still shows the bug that is being shrunk, and not some other.
struct Judge<'a> {
    setup: Setup,
    like: &'a Finding,
    faulty: Supervisor,
    /// A process of its own, which the defect cannot have killed or left state in.
    clean: Supervisor,
}

impl<'a> Judge<'a> {
    fn new(setup: Setup, like: &'a Finding, timeout: Duration) -> Self {
        Self { setup, like, faulty: Supervisor::new(timeout), clean: Supervisor::new(timeout) }
    }

    fn failure(&mut self, case: &Case) -> Result<Option<Finding>> {
        let finding = match self.faulty.ask(&Request::Check(self.setup, case.clone()))? {
            Verdict::Failed(finding) if finding.is_like(self.like) => finding,
            _ => return Ok(None),
        };
        let is_to_blame = self.setup.defect.is_none()
            || matches!(self.clean.ask(&Request::Check(self.setup.clean(), case.clone()))?, Verdict::Passed);
        Ok(is_to_blame.then_some(finding))
    }
}
