//! Runs files as `cargo fuzz run TARGET FILE...` does, and says which of them fail.
//!
//! It is the only way of running a fuzz binary that looks for leaks after each file, and changes none.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use truecopy_harness::supervisor::{Heard, timed_out};
use truecopy_harness::{Finding, FindingKind};

use super::libfuzzer::{GRACE, broke, path_flag, plain_fuzzer};
use super::process::{scratch_folder, start};
use super::setup::Setup;
use super::{EngineError, Project, Result};

/// libFuzzer's own limit.
pub(crate) const USUAL_MEGABYTES: u32 = 2048;
/// Few enough for a command line, and for libFuzzer, which stops looking for leaks after a thousand false starts.
const FILES_AT_ONCE: usize = 200;

pub(crate) struct Screen<'a> {
    pub project: &'a Project,
    pub binary: PathBuf,
    /// `None` in another project, or for the clean codec.
    pub setup: Option<&'a Setup>,
    pub timeout: Duration,
    pub memory_megabytes: u32,
}

struct Failure {
    finding: Finding,
    /// The position of the file that was running, if that is sure to be the cause.
    culprit: Option<usize>,
}

impl Screen<'_> {
    /// By position in `files`, whose paths are absolute.
    pub fn failures(&self, files: &[PathBuf]) -> Result<BTreeMap<usize, Finding>> {
        let (scratch, mut failures) = (scratch_folder()?, BTreeMap::new());
        let starts = (0..files.len()).step_by(FILES_AT_ONCE);
        let mut batches = Vec::from_iter(starts.map(|start| start..files.len().min(start + FILES_AT_ONCE)));
        while let Some(Range { start, end }) = batches.pop() {
            if start == end {
                continue;
            }
            let Some(Failure { finding, culprit }) = self.run(&files[start..end], scratch.path())? else {
                continue;
            };
            if let Some(position) = culprit.or((end - start == 1).then_some(0)) {
                failures.insert(start + position, finding);
                // Those before it run again, since some leaks are found only by a process that ends well.
                batches.extend([start..start + position, start + position + 1..end]);
            } else {
                batches.extend([start..start.midpoint(end), start.midpoint(end)..end]);
            }
        }
        Ok(failures)
    }

    fn run(&self, files: &[PathBuf], scratch: &Path) -> Result<Option<Failure>> {
        let mut command = plain_fuzzer(&self.binary, self.project);
        command
            .envs(self.setup.into_iter().flat_map(Setup::environment))
            .env("TRUECOPY_REPORT", scratch.join("report"))
            .arg(format!("-timeout={}", self.timeout.as_secs().max(1)))
            .arg(format!("-rss_limit_mb={}", self.memory_megabytes))
            .arg(path_flag("-exact_artifact_path=", &scratch.join("artifact")))
            .args(files);
        let mut process = start(command)?;
        let (mut begun, mut is_running) = (0, false);
        let finding = loop {
            match process.listen(2 * self.timeout + GRACE).map_err(EngineError::Listening)? {
                Heard::Error(line) | Heard::Output(line) => {
                    // What the target prints may leave a line unfinished, or look like one of libFuzzer's.
                    let names = |verb: &str, file: &PathBuf| {
                        let path = file.to_string_lossy();
                        line.contains(&format!("{verb} {}", path.lines().next().unwrap_or_default()))
                    };
                    if files.get(begun).is_some_and(|next| names("Running:", next)) {
                        (begun, is_running) = (begun + 1, true);
                    } else if is_running && names("Executed", &files[begun - 1]) {
                        is_running = false;
                    }
                }
                Heard::Silence => break timed_out(self.timeout),
                Heard::Exit(status) if begun == 0 => return Err(broke(&process, status, "it ran no input")),
                Heard::Exit(status) if status.success() && begun == files.len() => return Ok(None),
                Heard::Exit(status) => break process.death(status),
            }
        };
        if begun == 0 {
            return Err(EngineError::unusable(&self.binary, "it did not start"));
        }
        // A leak, or a lack of memory, may be noticed some files after the one that caused it.
        let may_be_late = finding.kind() == FindingKind::OutOfMemory
            || process.last_words(usize::MAX).contains("LeakSanitizer");
        Ok(Some(Failure { finding, culprit: (is_running && !may_be_late).then(|| begun - 1) }))
    }
}
