//! The child's side of supervision: it runs what it is asked to, and may die of it.
//!
//! Requests and replies are lines of JSON. Both ends are the same program, so this is not a stored format.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_suite::{Case, conventional_test};

use super::campaign::{Campaign, Outcome};
use super::setup::Setup;
use super::{EngineError, Result, random};

/// The only argument of a process that is to call [`serve`].
pub const WORKER_ARGUMENT: &str = "worker";

/// A spawned thread's usual size, so that no verdict depends on the user's `ulimit`.
const STACK_BYTES: usize = 2 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Run(Setup, Vec<u8>),
    Check(Setup, Case),
    Trace(Setup, Case),
    Conventional(Setup),
    /// The paths are `OsString`s because serde refuses a `PathBuf` that is not UTF-8.
    Fuzz {
        campaign: Campaign,
        corpus: Option<OsString>,
        journal: OsString,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Sent once, so that start-up counts against no case's time.
    Ready,
    Passed,
    Failed(Finding),
    /// The request could not be carried out, and why.
    Refused(String),
    /// A campaign goes on. The last of these is followed by `Passed` or `Failed`.
    Progress(Outcome),
    /// The answer to `Trace`.
    Traced(Vec<String>),
}

/// Answers requests until standard input closes. The caller should then exit.
pub fn serve() -> Result<()> {
    let (sender, requests) = mpsc::channel();
    let answer_all = move || {
        send(&Reply::Ready);
        requests.into_iter().for_each(|request| send(&answer(request)));
    };
    let name = "subject".to_owned();
    // A panic outside a target must end the process, or the parent would mistake it for a timeout.
    let or_abort = || std::panic::catch_unwind(answer_all).unwrap_or_else(|_| std::process::abort());
    let spawned = thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(or_abort);
    spawned.map_err(EngineError::io("start", "a thread"))?;
    // This thread only reads, so it sees the parent go even while a subject spins.
    for line in io::stdin().lines() {
        let line = line.map_err(EngineError::io("read", "standard input"))?;
        let request =
            serde_json::from_str(&line).map_err(|error| EngineError::program("the worker", error))?;
        sender.send(request).map_err(|error| EngineError::program("the worker", error))?;
    }
    Ok(())
}

fn answer(request: Request) -> Reply {
    let finding = match request {
        Request::Run(setup, input) => Ok(setup.target.run(&input, setup.maker()).err()),
        Request::Check(setup, case) => {
            setup.target.check(&case, setup.maker()).map(Result::err).map_err(|error| error.to_string())
        }
        Request::Trace(setup, case) => return Reply::Traced(setup.target.trace(&case, setup.maker())),
        Request::Conventional(setup) => Ok(conventional_test(setup.maker()).err()),
        Request::Fuzz { campaign, corpus, journal } => {
            let campaign = Campaign { corpus: corpus.map(Into::into), ..campaign };
            random::fuzz(&campaign, journal.as_ref(), |outcome| send(&Reply::Progress(outcome)))
                .map_err(|error| error.to_string())
        }
    };
    finding.map_or_else(Reply::Refused, |finding| finding.map_or(Reply::Passed, Reply::Failed))
}

fn send(reply: &Reply) {
    // If the parent has gone, the reading thread is about to end the process.
    let _ = write_line(&mut io::stdout().lock(), reply);
}

pub(crate) fn write_line(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)
}
