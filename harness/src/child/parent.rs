//! The parent's side: starting the child until it finishes, and noting each call that it dies in.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::guard::Call;
use super::{AuditError, CALL_FILE, FOLDER_VARIABLE, OUTCOME_FILE, PROGRESS_FILE, REQUEST_FILE, Request};
use super::{caps, load, store};
use crate::{Finding, death};

/// The processor time that one call may take.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_IF_HEAVY: Duration = Duration::from_secs(20);
/// A call that is blocked uses no processor time, so the clock has a limit too, this many times as long.
const CLOCK_FACTOR: u32 = 10;
const START_LIMIT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(10);
/// Far more than the child's own budget allows, unless the code under test dies at random.
const MOST_DEATHS: usize = 500;
const ERRORS_FILE: &str = "stderr";

pub(super) fn supervise<Outcome: DeserializeOwned>(
    mut request: Request,
    start: &impl Serialize,
) -> Result<Outcome, AuditError> {
    let scratch = tempfile::TempDir::with_prefix("truecopy-audit-")?;
    let folder = scratch.path();
    store(&folder.join(PROGRESS_FILE), start)?;
    let mut ways = ways_back_here();
    loop {
        store(&folder.join(REQUEST_FILE), &request)?;
        let (call, ending) = run_child(folder, ways.last().expect("one is always left"))?;
        if folder.join(OUTCOME_FILE).exists() {
            return Ok(load(&folder.join(OUTCOME_FILE))?);
        }
        let is_new = |call: &Call| request.deaths.iter().all(|(key, _)| *key != call.key);
        match call {
            Some(call) if is_new(&call) && request.deaths.len() < MOST_DEATHS => {
                request.deaths.push((call.key, ending))
            }
            None if request.deaths.is_empty() && ways.len() > 1 => drop(ways.pop()),
            None if request.deaths.is_empty() => {
                return Err(AuditError::NotReached(ending.message().to_owned()));
            }
            _ => return Err(AuditError::Unstable(ending.message().to_owned())),
        }
    }
}

/// Arguments that may bring the program to this call again, with the likeliest last. The test runner names each
/// test's thread after it, and nothing else tells a test from a program that has named a thread of its own.
fn ways_back_here() -> Vec<Vec<OsString>> {
    let mut ways = vec![env::args_os().skip(1).collect()];
    if let Some(test) = thread::current().name().filter(|&name| name != "main") {
        ways.push([test, "--exact", "--include-ignored", "--nocapture"].map(OsString::from).into());
    }
    ways
}

/// Never outlives its handle.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the child has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The child's last call, and how the child ended.
fn run_child(folder: &Path, arguments: &[OsString]) -> io::Result<(Option<Call>, Finding)> {
    let call_file = folder.join(CALL_FILE);
    File::create(&call_file)?;
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments).env(FOLDER_VARIABLE, folder).env("RUST_BACKTRACE", "0");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(folder.join(ERRORS_FILE))?);
    let mut child = Running(command.spawn()?);
    Ok(match watch(&mut child.0, &call_file)? {
        Ok(status) => {
            let last_words = fs::read(folder.join(ERRORS_FILE))?;
            (Call::latest(&call_file), death::died(status, &String::from_utf8_lossy(&last_words)))
        }
        Err((call, limit)) => (call, death::timed_out(limit)),
    })
}

/// Waits for the child to exit, or else gives the call that it is stuck in and the limit that this passed.
fn watch(child: &mut Child, call_file: &Path) -> io::Result<Result<ExitStatus, (Option<Call>, Duration)>> {
    let id = child.id();
    let now = || (Instant::now(), caps::processor_time(id).unwrap_or_default());
    let (mut call, mut since) = (None, now());
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Ok(status));
        }
        // The time is read first, so that it is never charged to a call that has since ended.
        let (time, latest) = (now(), Call::latest(call_file));
        if latest != call {
            (call, since) = (latest, now());
        }
        let (processor_limit, clock_limit) = match call {
            None => (START_LIMIT, START_LIMIT),
            Some(Call { is_heavy: true, .. }) => (PATIENCE_IF_HEAVY, PATIENCE_IF_HEAVY * CLOCK_FACTOR),
            Some(_) => (PATIENCE, PATIENCE * CLOCK_FACTOR),
        };
        if time.1.saturating_sub(since.1) > processor_limit {
            return Ok(Err((call, processor_limit)));
        }
        if time.0.saturating_duration_since(since.0) > clock_limit {
            return Ok(Err((call, clock_limit)));
        }
        thread::sleep(POLL);
    }
}
