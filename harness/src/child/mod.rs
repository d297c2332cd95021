//! Running an audit in a child process, so that an abort or a hang is a finding.
//!
//! The child is this program started again, with a variable that names a folder. It runs until it reaches the
//! same audit. Before each call to the code under test it writes that call's key to a file. If it dies or stalls,
//! the parent notes the key and starts it again, from the progress that it last saved; that call is then answered
//! from the note and not made. Files carry everything, because a test runner or a `main` may print what it likes.

mod caps;
mod guard;
mod parent;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io, process, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Finding;
pub(crate) use guard::{Guard, with_room};

const FOLDER_VARIABLE: &str = "TRUECOPY_AUDIT_CHILD";
const REQUEST_FILE: &str = "request.json";
const PROGRESS_FILE: &str = "progress.json";
const OUTCOME_FILE: &str = "outcome.json";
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
    #[error("the audit's child process keeps dying outside any one call to the code under test: {0}")]
    Unstable(String),
}

#[derive(Serialize, Deserialize)]
struct Request {
    /// Which audit the child is for, and the name of the thread that asked for it.
    key: String,
    thread: Option<String>,
    /// The reports of the program's earlier audits, in JSON, so that the child passes them with the same results.
    earlier: Vec<(String, String)>,
    /// The calls that killed or hung a child.
    deaths: Vec<(u64, Finding)>,
}

static FINISHED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

fn thread_name() -> Option<String> {
    thread::current().name().map(str::to_owned)
}

/// Runs `work` in a child, from `start`, and then `conclude` here on what it gave.
///
/// `key` tells this audit from the program's others, in every run of the program.
pub(crate) fn supervised<Progress, Outcome, Report>(
    key: String,
    start: &Progress,
    work: impl FnOnce(&Guard, Progress) -> io::Result<Outcome>,
    conclude: impl FnOnce(Result<Outcome, AuditError>) -> Result<Report, AuditError>,
) -> Result<Report, AuditError>
where
    Progress: Serialize + DeserializeOwned,
    Outcome: Serialize + DeserializeOwned,
    Report: Serialize + DeserializeOwned,
{
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).map(PathBuf::from) {
        let request: Request = load(&folder.join(REQUEST_FILE))?;
        if request.key != key {
            return Ok(pass(&key, &request)?);
        }
        let served = serve(&folder, request.deaths, work).inspect_err(|error| eprintln!("{error}"));
        process::exit(served.is_err().into());
    }
    let finished = || FINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = finished().clone();
    let request = Request { key: key.clone(), thread: thread_name(), earlier, deaths: Vec::new() };
    let report = conclude(parent::supervise(request, start))?;
    finished().push((key, serde_json::to_string(&report).map_err(io::Error::from)?));
    Ok(report)
}

/// In a child, an audit that it is not there for.
fn pass<Report: DeserializeOwned>(key: &str, request: &Request) -> io::Result<Report> {
    if let Some((_, report)) = request.earlier.iter().find(|(earlier, _)| earlier == key) {
        return Ok(serde_json::from_str(report)?);
    }
    if request.thread.is_some() && request.thread == thread_name() {
        eprintln!("it asked for another audit");
        process::exit(1);
    }
    // In the parent this audit had not ended when ours began, so ours is on another thread and does not need it.
    loop {
        thread::park();
    }
}

fn serve<Progress: DeserializeOwned, Outcome: Serialize>(
    folder: &Path,
    deaths: Vec<(u64, Finding)>,
    work: impl FnOnce(&Guard, Progress) -> io::Result<Outcome>,
) -> io::Result<()> {
    caps::confine()?;
    let outcome = work(&Guard::new(folder, deaths)?, load(&folder.join(PROGRESS_FILE))?)?;
    store(&folder.join(OUTCOME_FILE), &outcome)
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
