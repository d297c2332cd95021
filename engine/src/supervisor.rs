//! The parent's side of supervision: a worker's death or silence becomes an ordinary finding.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use truecopy_harness::Finding;
use truecopy_harness::internals::death;
use truecopy_suite::Case;

use super::campaign::Outcome;
use super::process::{Heard, Process};
use super::setup::Setup;
use super::worker::{Reply, Request, write_line};
use super::{EngineError, Result, WORKER_ARGUMENT};

const START_LIMIT: Duration = Duration::from_secs(60);

pub(crate) enum Verdict {
    Passed,
    Failed(Finding),
    /// The request was not valid, and why.
    Refused(String),
}

impl Verdict {
    /// For requests that the engine made itself, whose refusal is its own fault.
    pub fn finding(self) -> Result<Option<Finding>> {
        match self {
            Self::Passed => Ok(None),
            Self::Failed(finding) => Ok(Some(finding)),
            Self::Refused(reason) => Err(EngineError::program("the worker", reason)),
        }
    }
}

/// Keeps one worker for as long as it lives, and starts another when it is needed.
pub(crate) struct Supervisor {
    timeout: Duration,
    worker: Option<Worker>,
}

struct Worker {
    process: Process,
    errors: File,
}

impl Supervisor {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, worker: None }
    }

    pub fn ask(&mut self, request: &Request) -> Result<Verdict> {
        self.follow(request, &mut drop)
    }

    /// The events of a case, if its target tells them and the worker lives to do so.
    pub fn trace(self, setup: Setup, case: &Case) -> Result<Vec<String>> {
        let Some(mut worker) = self.worker.filter(|_| setup.target.is_traced()) else {
            return Ok(Vec::new());
        };
        // A write fails only if the worker is dead, which listening then shows.
        let _ = write_line(worker.process.input(), &Request::Trace(setup, case.clone()));
        Ok(if let Ok(Reply::Traced(lines)) = worker.hear(self.timeout)? { lines } else { Vec::new() })
    }

    /// Like `ask`, for a request that reports progress. The timeout is on the gap between reports.
    pub fn follow(&mut self, request: &Request, progress: &mut dyn FnMut(Outcome)) -> Result<Verdict> {
        let mut worker = self.worker.take().map_or_else(Worker::start, Ok)?;
        // A write fails only if the worker is dead, which listening then explains.
        let _ = write_line(worker.process.input(), request);
        let verdict = loop {
            match worker.hear(self.timeout)? {
                Err(death) => return Ok(Verdict::Failed(death)),
                Ok(Reply::Ready | Reply::Traced(_)) => {}
                Ok(Reply::Progress(outcome)) => progress(outcome),
                Ok(Reply::Passed) => break Verdict::Passed,
                Ok(Reply::Failed(finding)) => break Verdict::Failed(finding),
                Ok(Reply::Refused(reason)) => break Verdict::Refused(reason),
            }
        };
        self.worker = Some(worker);
        Ok(verdict)
    }
}

impl Worker {
    fn start() -> Result<Self> {
        let create = || tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, file)));
        let (errors, errors_for_child) =
            create().map_err(EngineError::io("create a file in", env::temp_dir()))?;
        let mut command = Command::new(this_program().map_err(EngineError::io("find", "this program"))?);
        command.arg(WORKER_ARGUMENT).env("RUST_BACKTRACE", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors_for_child);
        let mut worker = Self { process: Process::spawn(&mut command)?, errors };
        match worker.hear(START_LIMIT)? {
            Ok(_) => Ok(worker),
            Err(death) => Err(EngineError::program("starting the worker", death.message())),
        }
    }

    /// The next reply, or what stopped it from coming.
    fn hear(&mut self, limit: Duration) -> Result<Result<Reply, Finding>> {
        match self.process.listen(limit)? {
            Heard::Line(line) => {
                serde_json::from_str(&line).map(Ok).map_err(|error| EngineError::program("the worker", error))
            }
            Heard::Silence => Ok(Err(death::timed_out(limit))),
            Heard::Exit(status) => {
                let mut last_words = Vec::new();
                let read = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut last_words));
                read.map_err(EngineError::io("read", "the worker's standard error"))?;
                Ok(Err(death::died(status, &String::from_utf8_lossy(&last_words))))
            }
        }
    }
}

/// Remembered, because Linux reports a path that does not exist once a rebuild has replaced the file.
fn this_program() -> io::Result<&'static PathBuf> {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get().map_or_else(|| env::current_exe().map(|path| PATH.get_or_init(|| path)), Ok)
}
