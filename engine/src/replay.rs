//! Runs one file: a saved finding, a bare case, or a raw input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;
use truecopy_harness::Finding;
use truecopy_report::Stored;
use truecopy_suite::{Case, Defect, Target};

use super::cargo_fuzz::Build;
use super::process::scratch_folder;
use super::screen::{Screen, USUAL_MEGABYTES};
use super::setup::Setup;
use super::supervisor::{Supervisor, Verdict};
use super::worker::Request;
use super::{Checkout, EngineError, Observer, Result, Sanitizer, SavedFinding, inputs};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// What to replay, and on what.
pub struct Replay {
    /// The target that the file is for.
    pub target: &'static Target,
    /// `None` is the clean codec, whatever the file was found with.
    pub defect: Option<&'static Defect>,
    /// `-` is standard input.
    pub file: PathBuf,
    /// Take the file as a raw input even if it looks like JSON.
    pub raw: bool,
    /// How long the case may take.
    pub timeout: Duration,
    /// Where to build the fuzz binary, for a finding that only it showed.
    pub checkout: Option<Checkout>,
}

/// What a replay showed.
#[derive(Serialize)]
#[non_exhaustive]
pub struct ReplayReport {
    /// The target.
    pub target: String,
    /// The defect that was on.
    pub defect: Option<String>,
    /// The defect that a saved finding was found with.
    pub found_with: Option<String>,
    /// `None` if the case passed.
    pub finding: Option<Finding>,
    /// The case in words.
    pub description: String,
    /// A line for each event, if the target is one that tells them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
    /// The case that was run.
    pub case: Case,
    /// The file was a saved finding, and it passed on the clean codec in every way that it had failed.
    #[serde(skip)]
    pub is_resolved: bool,
}

/// What a file holds.
enum Contents {
    Input(Vec<u8>),
    Case(Case),
    Finding(SavedFinding),
}

/// Runs the file in a worker. With a defect on in another target than its own, a pass is an error.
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
        Contents::Input(input) => replay.input(input),
        Contents::Case(case) => replay.case(case),
        Contents::Finding(saved) => replay.finding(&saved, observer),
    }?;
    let has_shown_it = report.finding.is_some() || report.found_with == report.defect;
    match replay.defect.filter(|defect| defect.target_name() != report.target && !has_shown_it) {
        Some(defect) => Err(EngineError::Unseen { place: report.target, defect }),
        None => Ok(report),
    }
}

impl Replay {
    /// A fix may mend the shrunk case and not the input that it came from, so both must pass.
    pub(crate) fn finding(&self, saved: &SavedFinding, observer: Observer<'_>) -> Result<ReplayReport> {
        let mut report = self.case(saved.case.clone())?;
        if report.finding.is_none() {
            let mut whole = self.input(saved.input.clone())?;
            if whole.finding.is_none() && saved.needs_fuzz_build == Some(true) {
                whole.finding = self.in_fuzz_build(&saved.input, observer)?;
            }
            if whole.finding.is_some() {
                report = whole;
            }
        }
        let is_resolved = report.finding.is_none() && self.defect.is_none();
        Ok(ReplayReport { found_with: saved.defect.clone(), is_resolved, ..report })
    }

    fn input(&self, input: Vec<u8>) -> Result<ReplayReport> {
        self.run(self.target.case(&input), &Request::Run(self.setup(), input))
    }

    fn case(&self, case: Case) -> Result<ReplayReport> {
        if case.target() != self.target.name() {
            let reason = format!("it is for the target {:?}, not {:?}", case.target(), self.target.name());
            return Err(self.refuse(reason));
        }
        self.run(case.clone(), &Request::Check(self.setup(), case))
    }

    fn run(&self, case: Case, request: &Request) -> Result<ReplayReport> {
        let description = self.target.describe(&case).map_err(|error| self.refuse(error.to_string()))?;
        let mut supervisor = Supervisor::new(self.timeout);
        let finding = match supervisor.ask(request)? {
            Verdict::Refused(reason) => return Err(self.refuse(reason)),
            verdict => verdict.finding()?,
        };
        let trace = supervisor.trace(self.setup(), &case)?;
        let (target, defect) = (self.target.name().to_owned(), self.setup().defect_name());
        Ok(ReplayReport {
            target,
            defect,
            found_with: None,
            finding,
            description,
            trace,
            case,
            is_resolved: false,
        })
    }

    /// The build with AddressSanitizer has every check that the other has.
    fn in_fuzz_build(&self, input: &[u8], observer: Observer<'_>) -> Result<Option<Finding>> {
        let project = self.checkout.as_ref().map(Checkout::project).ok_or_else(|| EngineError::Lacks {
            problem: format!(
                "only a fuzz binary showed {}, and there is none to run it on",
                self.file.display()
            ),
            advice: "Replay it inside a truecopy checkout.",
        })?;
        let name = self.target.name();
        let build = Build::new(&project, Sanitizer::Address, &[name.to_owned()], &[], observer)?;
        let scratch = scratch_folder()?;
        let file = scratch.path().join(inputs::copy_to(scratch.path(), input)?);
        let screen = Screen {
            project: &project,
            binary: build.binary(name),
            defect: self.defect.map(Defect::name),
            timeout: self.timeout,
            memory_megabytes: USUAL_MEGABYTES,
        };
        Ok(screen.failures(&[file])?.into_values().next())
    }

    fn setup(&self) -> Setup {
        Setup { target: self.target, defect: self.defect }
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

    let (json, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(format!("it is not valid {} (use --raw for a raw input)", encoding.name()));
    }
    let outline: Outline = serde_json::from_str(&json)
        .map_err(|error| format!("it is damaged JSON: {error} (use --raw for a raw input)"))?;
    if outline.body.is_some() {
        let case = serde_json::from_str(&json).map_err(|error| format!("it is a damaged case: {error}"))?;
        return Ok(Contents::Case(case));
    }
    SavedFinding::parse(file, bytes).map(Contents::Finding)
}
