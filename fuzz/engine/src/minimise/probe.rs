//! Asks a fuzz binary which features each input reaches.
//!
//! This drives the inner half of libFuzzer's `-set_cover_merge`, which reads a list of files from a control
//! file and appends the features of each. The outer half would drop a failing input without a word.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use truecopy_harness::supervisor::{Heard, Process, timed_out};
use truecopy_harness::{Finding, FindingKind, Oracle};

use super::Minimise;
use super::cover::Feature;
use super::pool::Input;
use crate::libfuzzer::{GRACE, broke, path_flag, plain_fuzzer};
use crate::process::start;
use crate::{EngineError, Result};

const TICK: Duration = Duration::from_millis(200);

/// An input's features in order, or how it failed.
pub(super) type Reading<'a> = Result<&'a [Feature], Finding>;

pub(super) struct Probe<'a> {
    pub job: &'a Minimise,
    pub binary: PathBuf,
    /// Holds each input under its digest. A control file cannot spell every name that a person might give.
    pub scratch: &'a Path,
    pub inputs: &'a [Input],
}

/// How one process ended.
struct End {
    /// `None` if it had to be killed.
    status: Option<ExitStatus>,
    process: Process,
    peak_megabytes: u64,
}

impl Probe<'_> {
    /// An older libFuzzer would list only the features that are new, and the wrong inputs would go.
    pub fn check_version(&self) -> Result<()> {
        let help = self.fuzzer().arg("-help=1").output().map_err(EngineError::io("run", &self.binary))?;
        match String::from_utf8_lossy(&help.stderr) {
            help if help.contains("set_cover_merge") => Ok(()),
            help if help.contains("merge_control_file") => Err(EngineError::unusable(
                &self.binary,
                "its libFuzzer has no set cover; update libfuzzer-sys",
            )),
            help => Err(EngineError::unusable(&self.binary, format!("it did not start: {}", help.trim()))),
        }
    }

    /// Runs the inputs at these indices, in this order, and tells `hear` of each exactly once.
    pub fn run(&self, order: &[usize], hear: &mut dyn FnMut(usize, Reading<'_>)) -> Result<()> {
        let mut batches = vec![order];
        while let Some(batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let end = self.execute(batch)?;
            let failure = match end.status {
                None => Some(timed_out(self.job.timeout)),
                Some(status) if !status.success() => Some(end.process.death(status)),
                Some(_) => self.excess(end.peak_megabytes),
            };
            // libFuzzer looks at its memory once a second, so the input that it blames may be a later one.
            if failure.as_ref().is_some_and(|failure| failure.kind() == FindingKind::OutOfMemory) {
                match *batch {
                    [only] => hear(only, Err(failure.expect("it was just looked at"))),
                    _ => batches.extend([&batch[batch.len() / 2..], &batch[..batch.len() / 2]]),
                }
                continue;
            }
            let read = self.read(&mut |position, features| hear(batch[position], Ok(features)));
            let (started, finished) = read.map_err(EngineError::io("read", self.control()))?;
            match failure {
                // What goes wrong after the last input, such as a report of leaks, is no input's fault.
                _ if finished == batch.len() => {}
                Some(failure) if started > finished => {
                    hear(batch[finished], Err(failure));
                    batches.push(&batch[started..]);
                }
                _ => {
                    return Err(broke(
                        &end.process,
                        end.status.unwrap_or_default(),
                        "it stopped between inputs",
                    ));
                }
            }
        }
        Ok(())
    }

    fn excess(&self, peak: u64) -> Option<Finding> {
        let message = format!("it used {peak} MiB, and the limit is {}", self.job.memory_megabytes);
        (peak > self.job.memory_megabytes.into())
            .then(|| Finding::new(Oracle::Survives, FindingKind::OutOfMemory, message))
    }

    fn control(&self) -> PathBuf {
        self.scratch.join("control")
    }

    fn fuzzer(&self) -> Command {
        plain_fuzzer(&self.binary, &self.job.project)
    }

    fn execute(&self, batch: &[usize]) -> Result<End> {
        // The first input runs twice. A process's one-time setup would hide what it reaches by itself, such
        // as its depth of stack in a build that measures that.
        let mut list = format!("{}\n0\n", batch.len() + 1).into_bytes();
        for &index in batch[..1].iter().chain(batch) {
            let path = self.scratch.join(&self.inputs[index].digest);
            list.extend(path.as_os_str().as_encoded_bytes().iter().chain(b"\n"));
        }
        fs::write(self.control(), list).map_err(EngineError::io("write", self.control()))?;
        let longest = batch.iter().map(|&index| self.inputs[index].bytes).fold(1, u64::max);
        let mut command = self.fuzzer();
        command
            .args(["-merge_inner=2", "-print_funcs=0"])
            .arg(format!("-use_counters={}", u8::from(!self.job.edges)))
            // Left to itself, it would run only the first mebibyte of each.
            .arg(format!("-max_len={longest}"))
            .arg(format!("-timeout={}", self.job.timeout.as_secs().max(1)))
            .arg(format!("-rss_limit_mb={}", self.job.memory_megabytes))
            .arg(path_flag("-merge_control_file=", &self.control()))
            .arg(path_flag("-exact_artifact_path=", &self.scratch.join("artifact")));
        self.follow(start(command)?)
    }

    fn follow(&self, process: Process) -> Result<End> {
        let mut end = End { status: None, process, peak_megabytes: 0 };
        let (mut written, mut grew) = (0, Instant::now());
        while end.status.is_none() && grew.elapsed() < 2 * self.job.timeout + GRACE {
            match end.process.listen(TICK).map_err(EngineError::Listening)? {
                Heard::Exit(status) => end.status = Some(status),
                Heard::Error(line) => {
                    // libFuzzer's last status line ends `rss: 52Mb`, which is the peak.
                    let peak = line.strip_prefix('#').and_then(|line| line.rsplit_once(" rss: "));
                    let peak = peak.and_then(|(_, peak)| peak.strip_suffix("Mb")?.parse().ok());
                    end.peak_megabytes = peak.unwrap_or(end.peak_megabytes);
                }
                _ => {}
            }
            let length = fs::metadata(self.control()).map_err(EngineError::io("read", self.control()))?.len();
            if length > written {
                (written, grew) = (length, Instant::now());
            }
        }
        Ok(end)
    }

    /// Reads the `STARTED`, `FT` and `COV` line of each input, and counts the inputs begun and finished.
    /// The warm-up counts only as the beginning of the first.
    fn read(&self, hear: &mut dyn FnMut(usize, &[Feature])) -> io::Result<(usize, usize)> {
        let (mut started, mut finished, mut features) = (0_usize, 0_usize, Vec::new());
        for line in BufReader::new(File::open(self.control())?).split(b'\n') {
            let line = line?;
            if line.starts_with(b"STARTED ") {
                started += 1;
            } else if let Some(numbers) = line.strip_prefix(b"FT ") {
                let numbers = str::from_utf8(numbers).map_err(io::Error::other)?.split_ascii_whitespace();
                features =
                    numbers.skip(1).map(str::parse).collect::<Result<_, _>>().map_err(io::Error::other)?;
            } else if line.starts_with(b"COV ") {
                // Only now is the line of features known to be whole.
                finished.checked_sub(1).into_iter().for_each(|position| hear(position, &features));
                finished += 1;
            }
        }
        Ok((started - usize::from(started > 1), finished.saturating_sub(1)))
    }
}
