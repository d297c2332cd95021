//! Running the survey in a child process, so that an abort or a hang is a finding.
//!
//! The child is this program started again, with a variable that names a folder. It runs until it reaches the
//! same audit. Before each call to the format it writes that call's key to a file, and after each step its
//! progress. If it dies or stalls, the parent notes the key and starts it again; that call is then answered from
//! the note and not made. Files carry everything, because a test runner or a `main` may print what it likes.

mod caps;
mod guard;
mod parent;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io, process, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FormatReport;
use super::format::Format;
use super::hostile::nesting::READING_STACK_BYTES;
use super::survey::Survey;
use super::trial::{Failure, Trials};
pub(crate) use guard::{Guard, with_room};

const FOLDER_VARIABLE: &str = "TRUECOPY_AUDIT_CHILD";
const REQUEST_FILE: &str = "request.json";
const SURVEY_FILE: &str = "survey.json";
const CALL_FILE: &str = "call";

/// Why an audit could not be run. What a format does wrong is a finding, and never one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is documented by its message")]
pub enum AuditError {
    #[error("the audit could not run its child process: {0}")]
    Io(#[from] io::Error),
    #[error(
        "the audit starts this program again, but that run did not reach the same call ({0}); \
         call it from a test's own thread, or from a `main` that gets there without input"
    )]
    NotReached(String),
    #[error("the audit's child process keeps dying outside any one call to the format: {0}")]
    Unstable(String),
}

#[derive(Serialize, Deserialize)]
struct Request {
    /// Which audit the child is for.
    key: String,
    /// What the program's earlier audits gave, so that the child passes them with the same results.
    earlier: Vec<(String, FormatReport)>,
    /// The calls that killed or hung a child.
    deaths: Vec<(u64, Failure)>,
}

static FINISHED: Mutex<Vec<(String, FormatReport)>> = Mutex::new(Vec::new());

pub fn audit(format: &Format, seed: u64) -> Result<FormatReport, AuditError> {
    let key = format!("{:?} {seed}", (format.id)());
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).map(PathBuf::from) {
        return as_child(format, &key, &folder);
    }
    let finished = || FINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    let request = Request { key: key.clone(), earlier: finished().clone(), deaths: Vec::new() };
    let audit = parent::supervise(request, &Survey::new(seed))?.into_audit(format);
    finished().push((key, audit.clone()));
    Ok(audit)
}

fn as_child(format: &Format, key: &str, folder: &Path) -> Result<FormatReport, AuditError> {
    let request: Request = load(&folder.join(REQUEST_FILE))?;
    if request.key == key {
        let served = thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(READING_STACK_BYTES);
            worker.spawn_scoped(scope, || serve(format, request.deaths, folder)).map(|worker| worker.join())
        });
        if let Err(error) | Ok(Ok(Err(error))) = &served {
            eprintln!("{error}");
        }
        process::exit(i32::from(!matches!(served, Ok(Ok(Ok(()))))));
    }
    if let Some((_, audit)) = request.earlier.into_iter().find(|(earlier, _)| earlier == key) {
        return Ok(audit);
    }
    // In the parent this audit had not ended when ours began, so ours is on another thread and does not need it.
    loop {
        thread::park();
    }
}

fn serve(format: &Format, deaths: Vec<(u64, Failure)>, folder: &Path) -> io::Result<()> {
    caps::confine()?;
    let guard = Guard::new(&folder.join(CALL_FILE), deaths)?;
    let trials = Trials::new(format, Some(&guard));
    let mut survey: Survey = load(&folder.join(SURVEY_FILE))?;
    while !survey.is_done() {
        survey.step(&trials);
        store(&folder.join(SURVEY_FILE), &survey)?;
    }
    Ok(())
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// Whole or not at all, since the writer may be killed.
fn store(path: &Path, contents: &impl Serialize) -> io::Result<()> {
    let draft = path.with_extension("draft");
    fs::write(&draft, serde_json::to_vec(contents)?)?;
    // Renaming over a file makes ext4 flush it, which takes longer than the step did.
    let _ = fs::remove_file(path);
    fs::rename(draft, path)
}
