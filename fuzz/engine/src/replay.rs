//! Runs one file: a saved finding, a bare case, or a raw input.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;
use truecopy_harness::Finding;
use truecopy_harness::pipeline::{Case, Replayed, SavedFinding, Stored, Trial};
use truecopy_harness::supervisor::{Limits, replay_in};
use truecopy_suite::{Defect, Target, job};

use super::build::Build;
use super::process::scratch_folder;
use super::screen::{Screen, USUAL_MEGABYTES};
use super::setup::Setup;
use super::triage::read_saved;
use super::{Checkout, EngineError, Observer, Result, Sanitizer, inputs, worker};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// How long a case of a fuzz target may take, unless the user says otherwise.
pub const USUAL_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Replay {
    /// A raw input needs it. Any other file names its own, and is refused if that is another.
    pub target: Option<&'static Target>,
    /// In place of a target, for a raw input.
    pub subject: Option<&'static str>,
    /// `None` is the clean codec, whatever the file was found with.
    pub defect: Option<&'static Defect>,
    /// `-` is standard input.
    pub file: PathBuf,
    /// Take the file as a raw input even if it looks like JSON.
    pub raw: bool,
    /// `None` is as long as a hunt or an audit would give the case.
    pub timeout: Option<Duration>,
    /// Where to build the fuzz binary, for a finding that only it showed.
    pub checkout: Option<Checkout>,
    /// Flink's, for the subjects that are in it.
    pub jar: Option<PathBuf>,
    /// For a finding in a Flink job. If empty, it is the one that was audited.
    pub class_path: Vec<PathBuf>,
    /// Starts the user's own program, for a finding in a subject of theirs. If empty, `cargo test` runs its test.
    pub command: Vec<OsString>,
}

#[derive(Serialize)]
pub struct ReplayReport {
    pub target: String,
    pub defect: Option<String>,
    /// The defect that a saved finding was found with.
    pub found_with: Option<String>,
    #[serde(flatten)]
    pub replayed: Replayed,
    /// The file was a saved finding, and it passed on the clean codec in every way that it had failed.
    #[serde(skip)]
    pub is_resolved: bool,
}

enum Contents {
    Input(Vec<u8>),
    Case(Case),
    Finding(SavedFinding),
}

/// Runs the file in a child process. With a defect on in another target than its own, a pass is an error.
pub fn replay(replay: &Replay, observer: Observer<'_>) -> Result<ReplayReport> {
    let file = &replay.file;
    let bytes = read(file).map_err(EngineError::io("read", file))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(replay.refuse(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let contents = if replay.raw || !is_meant_as_json(file, &bytes) {
        Contents::Input(bytes)
    } else {
        parse(file, &bytes).map_err(|reason| replay.refuse(reason))?
    };
    let report = match contents {
        Contents::Input(input) => {
            replay.report(replay.run(&replay.setup(None)?, None, Trial::Input(input))?)
        }
        Contents::Case(case) => {
            replay.report(replay.run(&replay.setup(Some(&case))?, None, Trial::Known(case))?)
        }
        Contents::Finding(saved) => replay.finding(&saved, observer)?,
    };
    let has_shown_it = report.replayed.finding.is_some() || report.found_with == report.defect;
    match replay.defect.filter(|defect| defect.target_name() != report.target && !has_shown_it) {
        Some(defect) => Err(EngineError::Unseen { place: report.target, defect }),
        None => Ok(report),
    }
}

impl Replay {
    /// A fix may mend the shrunk case and not the input that it came from, so both must pass.
    pub(crate) fn finding(&self, saved: &SavedFinding, observer: Observer<'_>) -> Result<ReplayReport> {
        let (setup, test) = (self.setup(Some(&saved.case))?, saved.test.as_deref());
        let mut replayed = self.run(&setup, test, Trial::Known(saved.case.clone()))?;
        // What is left of a new loss may be one that the subject declares.
        replayed.finding.take_if(|finding| finding.filing().known && !saved.finding.filing().known);
        if let (None, Some(input)) = (&replayed.finding, &saved.input) {
            let mut whole = self.run(&setup, test, Trial::Input(input.clone()))?;
            if whole.finding.is_none() && saved.needs_fuzz_build == Some(true) {
                whole.finding = self.in_fuzz_build(&setup, input, observer)?;
            }
            if whole.finding.is_some() {
                replayed = whole;
            }
        }
        let is_resolved = replayed.finding.is_none() && self.defect.is_none();
        Ok(ReplayReport { found_with: saved.defect.clone(), is_resolved, ..self.report(replayed) })
    }

    fn setup(&self, case: Option<&Case>) -> Result<Setup> {
        let lacks = |problem: String, advice| Err(EngineError::Lacks { problem, advice });
        let subject = case.map_or(self.subject, Case::subject);
        if let Some(named) = self.subject.filter(|&named| Some(named) != subject) {
            return Err(self.refuse(format!("it is not for the subject {named}")));
        }
        match (self.target, subject, case) {
            (Some(target), ..) => Ok(Setup::of_target(target, self.defect)),
            (_, Some(subject), _) if self.defect.is_some() => lacks(
                format!("no defect can be planted in {subject}"),
                "Leave out --defect and TRUECOPY_DEFECT.",
            ),
            (_, Some(subject), _) => Ok(Setup::of_subject(subject, self.jar.as_deref())),
            (.., Some(case)) => match Target::named(case.target()) {
                Some(target) => Ok(Setup::of_target(target, self.defect)),
                None => Err(self.refuse(format!("its target {:?} is unknown", case.target()))),
            },
            _ => lacks(
                format!("{} is a raw input, which names no target", self.file.display()),
                "Put its target before it.",
            ),
        }
    }

    fn timeout(&self, setup: &Setup) -> Duration {
        self.timeout.unwrap_or(if setup.subject().is_some() { Limits::RUST.processor } else { USUAL_TIMEOUT })
    }

    fn run(&self, setup: &Setup, test: Option<&str>, trial: Trial) -> Result<Replayed> {
        let replayed = match setup.subject() {
            Some(subject) if test.is_some() || !self.command.is_empty() => {
                let words = self.users_command(test)?;
                let command = || {
                    let mut command = Command::new(&words[0]);
                    command.args(&words[1..]);
                    command
                };
                replay_in(&command, subject, test, trial, Limits::of_rust(self.timeout(setup))).map_err(|error| EngineError::Lacks {
                    problem: format!("{:?} did not replay the case on {subject}: {error}", words.join(" ".as_ref())),
                    advice: "Run this in the crate that has the audit, or put the command that runs the audit after --.",
                })?
            }
            Some(job::SUBJECT) if let Trial::Known(case) = &trial => {
                job::replay(case.clone(), self.jar.as_deref(), &self.class_path)?
            }
            None if !self.command.is_empty() => {
                return Err(EngineError::unusable(
                    &self.file,
                    "it is for a fuzz target, which takes no command",
                ));
            }
            _ => worker::replay(setup, trial, self.timeout(setup))?,
        };
        replayed.map_err(|error| self.refuse(error.to_string()))
    }

    /// The name comes from a file, so nothing but the name of a test may reach the command.
    fn users_command(&self, test: Option<&str>) -> Result<Vec<OsString>> {
        let is_test = |name: &&str| {
            !["", "main"].contains(name) && name.chars().all(|it| it.is_alphanumeric() || "_:#".contains(it))
        };
        match test.filter(is_test) {
            _ if !self.command.is_empty() => Ok(self.command.clone()),
            Some(test) => {
                Ok(["cargo", "test", "--tests", "--", test, "--exact", "--include-ignored", "--nocapture"]
                    .map(Into::into)
                    .into())
            }
            None => Err(EngineError::Lacks {
                problem: format!("{} was found by a program, and not by a test", self.file.display()),
                advice: "Put the command that runs it after --, as in: truecopy replay FILE -- cargo run",
            }),
        }
    }

    fn report(&self, replayed: Replayed) -> ReplayReport {
        let (target, defect) =
            (replayed.case.target().to_owned(), self.defect.map(|defect| defect.name().to_owned()));
        ReplayReport { target, defect, found_with: None, replayed, is_resolved: false }
    }

    /// The build with AddressSanitizer has every check that the other has.
    fn in_fuzz_build(&self, setup: &Setup, input: &[u8], observer: Observer<'_>) -> Result<Option<Finding>> {
        let checkout = self.checkout.as_ref().ok_or_else(|| EngineError::Lacks {
            problem: format!(
                "only a fuzz binary showed {}, and there is none to run it on",
                self.file.display()
            ),
            advice: "Replay it inside a truecopy checkout.",
        })?;
        let sanitizer = if setup.subject().is_some() { Sanitizer::None } else { Sanitizer::Address };
        let binary =
            Build::of_setups(checkout, sanitizer, std::slice::from_ref(setup), observer)?.binary_of(setup);
        let (scratch, project, timeout) =
            (scratch_folder()?, &checkout.project(), setup.time_for_an_input(self.timeout(setup)));
        let file = scratch.path().join(inputs::copy_to(scratch.path(), input)?);
        let screen =
            Screen { project, binary, setup: Some(setup), timeout, memory_megabytes: USUAL_MEGABYTES };
        Ok(screen.failures(&[file])?.into_values().next())
    }

    fn refuse(&self, reason: String) -> EngineError {
        EngineError::Refused { path: self.file.clone(), reason }
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Any bytes are a valid raw input, and nearly all pass. So a damaged finding must be recognised by what
/// is left of it, or it would be reported as fixed.
fn is_meant_as_json(file: &Path, bytes: &[u8]) -> bool {
    // This drops white space, byte order marks, and the zeros of UTF-16.
    let visible: String =
        bytes.iter().filter(|byte| byte.is_ascii_graphic()).map(|&byte| byte as char).collect();
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        || [Stored::FINDING.format, r#"{"format""#, r#""target":"#, r#""body":"#]
            .iter()
            .any(|mark| visible.contains(mark))
}

fn parse(file: &Path, bytes: &[u8]) -> Result<Contents, String> {
    #[derive(serde::Deserialize)]
    struct Outline {
        body: Option<IgnoredAny>,
    }

    let json = truecopy::json::text(bytes).map_err(|error| format!("{error} (use --raw for a raw input)"))?;
    let outline: Outline = serde_json::from_str(&json)
        .map_err(|error| format!("it is damaged JSON: {error} (use --raw for a raw input)"))?;
    if outline.body.is_some() {
        let case = serde_json::from_str(&json).map_err(|error| format!("it is a damaged case: {error}"))?;
        return Ok(Contents::Case(case));
    }
    read_saved(file, bytes).map(Contents::Finding)
}
