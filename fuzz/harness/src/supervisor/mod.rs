//! Running a subject in another process, so that an abort or a hang is a finding.
//!
//! A Rust subject runs in a child that is given a whole task, with [`supervise`] on this side and [`serve`] on that.
//! Before each call to the subject, the child writes a key for that call to a file. If it dies or stalls, the key is
//! noted and the child is started again. That call is then [answered from the note](guarded), and not made. Files
//! carry everything, because a test runner or a `main` may print what it likes.
//!
//! A subject in any other language answers requests over a [`Connection`], and is a [`Remote`].

mod child;
mod death;
mod group;
mod process;
mod protocol;
mod remote;
pub(crate) mod rerun;
mod system;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use child::Call;
pub(crate) use child::{
    announce, as_one_call, has_died, is_supervised, key_of, save_progress, saved_progress,
    time_of_earlier_children, time_to_catch_up, with_room,
};
pub use child::{guarded, on_stack, serve, task};
pub use death::timed_out;
pub use process::{Heard, Process};
pub use protocol::{Answer, Connection};
pub use remote::{Notation, Remote};
pub use rerun::replay_in;
pub(crate) use system::thread_time;

use crate::pipeline::write_whole;
use crate::{Finding, FindingKind};

const FOLDER_VARIABLE: &str = "TRUECOPY_AUDIT_CHILD";
const TASK_FILE: &str = "task.json";
const HISTORY_FILE: &str = "history.json";
const PROGRESS_FILE: &str = "progress.json";
const OUTCOME_FILE: &str = "outcome.json";
const CALL_FILE: &str = "call";

/// It may have to be compiled first.
const START_LIMIT: Duration = Duration::from_secs(1800);
/// How many times longer a call may take [with room](with_room).
const HEAVY_FACTOR: u32 = 10;
const POLL: Duration = Duration::from_millis(10);
/// Far more than any search's own budget allows, unless the subject dies at random.
const MOST_DEATHS: usize = 1000;

/// Why an audit could not be run. What a subject does wrong is a finding, and never one of these.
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
    #[error("the subject's process does not follow the protocol: {0}")]
    Protocol(String),
    #[error("cannot use the samples in {path}: {reason}")]
    Samples { path: String, reason: String },
}

/// What one call to a subject may take.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// Processor time. Linux only.
    pub processor: Duration,
    /// Time on the clock, since a call that is blocked uses none of the processor's.
    pub clock: Duration,
    /// Bytes of address space, beyond what the process starts with. Linux only, and no use for a JVM or Node.
    pub memory: Option<usize>,
}

impl Limits {
    /// Those of an audit of Rust code.
    pub const RUST: Self = Self::of_rust(Duration::from_secs(2));

    /// So much processor time, ten times that on the clock, and 1 GiB.
    pub const fn of_rust(processor: Duration) -> Self {
        Self { processor, clock: processor.saturating_mul(10), memory: Some(1 << 30) }
    }

    /// No limit but `clock`.
    pub const fn of_time(clock: Duration) -> Self {
        Self { processor: Duration::MAX, clock, memory: None }
    }
}

/// What a child is told of those before it.
#[derive(Serialize, Deserialize)]
struct History {
    limits: Limits,
    /// The calls that killed or hung one, by their keys.
    deaths: Vec<(u64, Finding)>,
    elapsed: Duration,
}

/// Has the program that `command` starts do `task`, and gives what it [served](serve). Now and then, `watch` is
/// shown the progress of the child's [resumable search](crate::pipeline::Search::resumable).
pub fn supervise<Outcome: DeserializeOwned>(
    command: &dyn Fn() -> Command,
    task: &impl Serialize,
    limits: Limits,
    watch: &mut dyn FnMut(&[u8]),
) -> Result<Outcome, AuditError> {
    let (scratch, started) = (tempfile::TempDir::with_prefix("truecopy-")?, Instant::now());
    let folder = &std::path::absolute(scratch.path())?;
    store(&folder.join(TASK_FILE), task)?;
    let mut history = History { limits, deaths: Vec::new(), elapsed: Duration::ZERO };
    let mut suspects = Vec::new();
    loop {
        store(&folder.join(HISTORY_FILE), &history)?;
        let (call, ending) = run_child(command(), folder, limits, watch)?;
        if folder.join(OUTCOME_FILE).exists() {
            return Ok(load(&folder.join(OUTCOME_FILE))?);
        }
        let is_new = |call: &Call| history.deaths.iter().all(|(key, _)| *key != call.key);
        // What earlier calls leaked may be to blame. The next child goes on from its progress, with none of that.
        let may_be_innocent = |call: &Call| {
            ending.kind() == FindingKind::OutOfMemory && call.number > 1 && !suspects.contains(&call.key)
        };
        match call {
            Some(call) if may_be_innocent(&call) && suspects.len() < MOST_DEATHS => suspects.push(call.key),
            Some(call) if is_new(&call) && history.deaths.len() < MOST_DEATHS => {
                history.deaths.push((call.key, ending))
            }
            None if history.deaths.is_empty() => {
                return Err(AuditError::NotReached(ending.message().to_owned()));
            }
            _ => return Err(AuditError::Unstable(ending.message().to_owned())),
        }
        history.elapsed = started.elapsed();
    }
}

/// The child's last call, and how the child ended.
fn run_child(
    mut command: Command,
    folder: &Path,
    limits: Limits,
    watch: &mut dyn FnMut(&[u8]),
) -> io::Result<(Option<Call>, Finding)> {
    let call_file = folder.join(CALL_FILE);
    File::create(&call_file)?;
    command
        .env(FOLDER_VARIABLE, folder)
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    let mut process = Process::of_subject(command)?;
    let now = |call: Option<Call>| {
        (Instant::now(), call.and_then(|call| system::processor_time(call.process)).unwrap_or_default())
    };
    let (mut call, mut since, mut looked) = (None, now(None), Instant::now());
    loop {
        if let Heard::Exit(status) = process.listen(POLL)? {
            return Ok((Call::latest(&call_file), process.death(status)));
        } else if looked.elapsed() < POLL {
            continue;
        }
        looked = Instant::now();
        fs::read(folder.join(PROGRESS_FILE)).iter().for_each(|progress| watch(progress));
        // The time is read first, so that it is never charged to a call that has since ended.
        let (time, latest) = (now(call), Call::latest(&call_file));
        if latest != call {
            (call, since) = (latest, now(latest));
        }
        let factor = if call.is_some_and(|call| call.is_heavy) { HEAVY_FACTOR } else { 1 };
        let clock = call.map_or(START_LIMIT, |_| limits.clock.saturating_mul(factor));
        let spent = [
            (time.1.saturating_sub(since.1), limits.processor.saturating_mul(factor)),
            (time.0.saturating_duration_since(since.0), clock),
        ];
        if let Some((_, limit)) = spent.into_iter().find(|(spent, limit)| spent > limit) {
            return Ok((call, timed_out(limit)));
        }
    }
}

/// The folder of the parent that supervises this process, if one does.
fn folder() -> Option<std::path::PathBuf> {
    env::var_os(FOLDER_VARIABLE).map(Into::into)
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

/// Whole or not at all, since the writer may be killed.
fn store(path: &Path, contents: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(contents)?;
    // Renaming over a file makes ext4 flush it, which takes longer than the work between two saves.
    let _ = fs::remove_file(path);
    write_whole(path, &json)
}
