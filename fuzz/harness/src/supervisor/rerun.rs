//! A user's test has no command line of ours, so its child is the same program, run until it reaches the same audit.

use std::ffi::OsString;
use std::process::{self, Command};
use std::sync::Mutex;
use std::{env, io, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{AuditError, Limits, serve, supervise, task};
use crate::pipeline::{CaseError, Replayed, Trial};
use crate::schedule::locked;

#[derive(Serialize, Deserialize)]
enum Task {
    Audit {
        /// Which audit the child is for, and the name of the thread that asked for it.
        key: String,
        thread: Option<String>,
        /// The reports of the program's earlier audits, in JSON, so that the child passes them with the same results.
        earlier: Vec<(String, String)>,
    },
    /// The subject's name, the test that has it, and what to run on it.
    Replay(String, Option<String>, Trial),
}

static FINISHED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

fn thread_name() -> Option<String> {
    thread::current().name().map(str::to_owned)
}

/// The subject's name in saved files, and the audit's among those of the program. Many subjects may have one name, as
/// when a closure makes them in a loop, so the audits that a thread gives it are counted.
pub(crate) fn next_names(name: &str) -> (String, String) {
    static BEGUN: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let place = format!("{name} on {}", thread_name().unwrap_or_default());
    let number = 1 + locked(&BEGUN).iter().filter(|&earlier| *earlier == place).count();
    locked(&BEGUN).push(place.clone());
    (if number == 1 { name.to_owned() } else { format!("{name} {number}") }, format!("{place} {number}"))
}

/// Runs `trial` in the user's own program, which `command` starts, when that comes to audit `subject`. If a `test` is
/// named, other tests do not count.
pub fn replay_in(
    command: &dyn Fn() -> Command,
    subject: &str,
    test: Option<&str>,
    trial: Trial,
    limits: Limits,
) -> Result<Result<Replayed, CaseError>, AuditError> {
    supervise(command, &Task::Replay(subject.to_owned(), test.map(str::to_owned), trial), limits, &mut |_| {})
}

/// The other side of [`replay_in`]. It returns only if this subject is not being replayed.
pub(crate) fn replay_if_asked(subject: &str, replay: impl FnOnce(Trial) -> Result<Replayed, CaseError>) {
    // A test runner may run a test on its main thread.
    let is_named = |name: &String| name != "main";
    if let Some(Task::Replay(asked, test, trial)) = task()
        && asked == subject
        && test
            .filter(is_named)
            .zip(thread_name().filter(is_named))
            .is_none_or(|(test, thread)| test == thread)
    {
        serve(|| replay(trial));
    }
}

/// Runs `work` in a child, and then `conclude` here on what it gave.
///
/// `key` tells this audit from the program's others, in every run of the program.
pub(crate) fn in_child<Outcome, Report>(
    key: String,
    work: impl FnOnce() -> Outcome,
    conclude: impl FnOnce(Result<Outcome, AuditError>) -> Result<Report, AuditError>,
) -> Result<Report, AuditError>
where
    Outcome: Serialize + DeserializeOwned,
    Report: Serialize + DeserializeOwned,
{
    match task() {
        Some(Task::Audit { key: wanted, .. }) if wanted == key => serve(work),
        Some(Task::Audit { thread, earlier, .. }) => return Ok(pass(&key, thread, &earlier)?),
        _ => {}
    }
    let task = Task::Audit { key: key.clone(), thread: thread_name(), earlier: locked(&FINISHED).clone() };
    let report = conclude(run_again(&task))?;
    locked(&FINISHED).push((key, serde_json::to_string(&report).map_err(io::Error::from)?));
    Ok(report)
}

/// The test runner names each test's thread after it, and nothing else tells a test from a program that has named a
/// thread of its own. So the arguments for that one test are tried first, and then this run's own.
fn run_again<Outcome: DeserializeOwned>(task: &Task) -> Result<Outcome, AuditError> {
    let program = env::current_exe()?;
    let run = |arguments: Vec<OsString>| {
        let command = || {
            let mut command = Command::new(&program);
            command.args(&arguments);
            command
        };
        supervise(&command, task, Limits::RUST, &mut |_| {})
    };
    let test = thread_name().filter(|name| name != "main");
    match test
        .map(|test| run([&*test, "--exact", "--include-ignored", "--nocapture"].map(OsString::from).into()))
    {
        None | Some(Err(AuditError::NotReached(_))) => run(env::args_os().skip(1).collect()),
        Some(outcome) => outcome,
    }
}

/// In a child, an audit that it is not there for.
fn pass<Report: DeserializeOwned>(
    key: &str,
    thread: Option<String>,
    earlier: &[(String, String)],
) -> io::Result<Report> {
    if let Some((_, report)) = earlier.iter().find(|(earlier, _)| earlier == key) {
        return Ok(serde_json::from_str(report)?);
    }
    if thread.is_some() && thread == thread_name() {
        eprintln!("it asked for another audit");
        process::exit(1);
    }
    // In the parent this audit had not ended when ours began, so ours is on another thread and does not need it.
    loop {
        thread::park();
    }
}
