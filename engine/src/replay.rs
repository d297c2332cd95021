//! Runs one file: a saved finding, a bare case, or a raw input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;
use truecopy_harness::Finding;
use truecopy_suite::{Case, Defect, Target};

use super::saved::STORED;
use super::setup::Setup;
use super::supervisor::{Supervisor, Verdict};
use super::worker::Request;
use super::{EngineError, Result, SavedFinding};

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
}

/// Runs the file once, in a worker.
pub fn replay(replay: &Replay) -> Result<ReplayReport> {
    let Replay { target, defect, ref file, raw, timeout } = *replay;
    let refuse = |reason| EngineError::Refused { path: file.clone(), reason };
    let bytes = read(file).map_err(EngineError::io("read", file))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let setup = Setup { target, defect };
    let (case, found_with, request) = if raw || !is_meant_as_json(file, &bytes) {
        (target.case(&bytes), None, Request::Run(setup, bytes))
    } else {
        let (case, found_with) = parse(&bytes).map_err(refuse)?;
        (case.clone(), found_with, Request::Check(setup, case))
    };
    if case.target() != target.name() {
        return Err(refuse(format!("it is for the target {:?}, not {:?}", case.target(), target.name())));
    }
    let description = target.describe(&case).map_err(|error| refuse(error.to_string()))?;
    let mut supervisor = Supervisor::new(timeout);
    let finding = match supervisor.ask(&request)? {
        Verdict::Refused(reason) => return Err(refuse(reason)),
        verdict => verdict.finding()?,
    };
    let trace = supervisor.trace(setup, &case)?;
    let (target, defect) = (target.name().to_owned(), setup.defect_name());
    Ok(ReplayReport { target, defect, found_with, finding, description, trace, case })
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
        || [STORED.format, r#"{"format""#, r#""target":"#, r#""body":"#]
            .iter()
            .any(|mark| visible.contains(mark))
}

/// The case, and the defect that it was found with.
fn parse(bytes: &[u8]) -> Result<(Case, Option<String>), String> {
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
        return Ok((case, None));
    }
    STORED.read::<SavedFinding>(bytes).map(|saved| (saved.case, saved.defect))
}
