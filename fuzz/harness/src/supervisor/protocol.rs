//! A program in any language that answers one line of JSON with another.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{AuditError, Heard, Process, system, timed_out};
use crate::{Finding, FindingKind, Oracle};

const PROTOCOL: u64 = 1;
const START_LIMIT: Duration = Duration::from_secs(120);
const LAST_LINES: usize = 30;
/// How often a program that has not answered is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(40);

/// A reply, or why there was none: the error that the program gave, or its end.
pub type Answer = Result<Value, Finding>;

/// A program that speaks the protocol. Its death or silence is a finding, and the next request starts it again.
pub struct Connection {
    command: Box<dyn Fn() -> Command + Send>,
    process: Option<Process>,
    starts: u64,
    about: String,
    last_words: String,
    /// How long a request may take. At first it is 30 seconds.
    pub limit: Duration,
    /// How much processor time it may take. Linux only.
    pub processor_limit: Option<Duration>,
    /// By how many bytes the program's resident memory may grow meanwhile. Linux only.
    pub memory_limit: Option<usize>,
}

impl Connection {
    /// Starts the program, and waits for its greeting.
    pub fn start(command: impl Fn() -> Command + Send + 'static) -> Result<Self, AuditError> {
        let (command, limit) = (Box::new(command), Duration::from_secs(30));
        let (process, starts, about, last_words, processor_limit, memory_limit) = Default::default();
        let mut connection =
            Self { command, process, starts, about, last_words, limit, processor_limit, memory_limit };
        connection.process = Some(connection.launch()?);
        Ok(connection)
    }

    /// What the program says of itself, such as its versions.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// The end of what it printed on standard error, if it died during the last request.
    pub fn last_words(&self) -> &str {
        &self.last_words
    }

    /// Tells the process that is running now from earlier ones, which took their state with them.
    pub fn generation(&self) -> Option<u64> {
        self.process.as_ref().map(|_| self.starts)
    }

    fn launch(&mut self) -> Result<Process, AuditError> {
        let mut command = (self.command)();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::of_subject(command)?;
        let greeting = hear(&mut process, START_LIMIT, None, None)?
            .map_err(|death| AuditError::Protocol(death.message().to_owned()))?;
        if greeting["protocol"] != PROTOCOL {
            return Err(AuditError::Protocol(format!("its greeting is {greeting}")));
        }
        (self.starts, self.about) =
            (self.starts + 1, greeting["about"].as_str().unwrap_or_default().to_owned());
        Ok(process)
    }

    /// Sends a request, and waits for its reply.
    pub fn ask(&mut self, request: &Value) -> Result<Answer, AuditError> {
        self.send(request.to_string())?;
        self.receive()
    }

    /// Sends requests, one to a line, without waiting. They are lost if the program ends before it answers them.
    pub fn send(&mut self, requests: String) -> Result<(), AuditError> {
        let process = self.process.take().map_or_else(|| self.launch(), Ok)?;
        self.process.insert(process).say(requests);
        Ok(())
    }

    /// Waits for the reply to the first request that has not had one.
    pub fn receive(&mut self) -> Result<Answer, AuditError> {
        let mut process = self.process.take().ok_or(AuditError::Protocol("it has ended".to_owned()))?;
        let answer = hear(&mut process, self.limit, self.processor_limit, self.memory_limit)?;
        self.last_words = if answer.is_ok() { String::new() } else { process.last_words(LAST_LINES) };
        self.process = answer.is_ok().then_some(process);
        Ok(answer.and_then(|reply| {
            let Some(error) = reply["error"].as_str() else { return Ok(reply) };
            let kind = reply["cause"].as_str().and_then(FindingKind::named).unwrap_or(FindingKind::Refused);
            Err(Finding::new(Oracle::Survives, kind, error))
        }))
    }

    /// Kills the program. The next request starts it again.
    pub fn stop(&mut self) {
        self.process = None;
    }
}

fn hear(
    process: &mut Process,
    limit: Duration,
    processor_limit: Option<Duration>,
    memory_limit: Option<usize>,
) -> Result<Answer, AuditError> {
    // Most replies come before the first look, and so cost no reading of `/proc`.
    let (started, mut next_look, mut first_look) = (Instant::now(), WATCH_INTERVAL, None);
    loop {
        match process.listen(next_look.min(limit).saturating_sub(started.elapsed()))? {
            Heard::Output(line) if line.starts_with('{') => {
                return serde_json::from_str(&line)
                    .map(Ok)
                    .map_err(|error| AuditError::Protocol(error.to_string()));
            }
            Heard::Exit(status) => return Ok(Err(process.death(status))),
            _ if started.elapsed() >= limit => return Ok(Err(timed_out(limit))),
            _ if started.elapsed() >= next_look => next_look = started.elapsed() + WATCH_INTERVAL,
            // A runtime's own warnings may come on either pipe.
            _ => continue,
        }
        let now = system::processor_time(process.id()).zip(system::resident_bytes(process.id()));
        let Some(((time, bytes), (first_time, first_bytes))) =
            now.map(|now| (now, *first_look.get_or_insert(now)))
        else {
            continue;
        };
        if let Some(limit) = memory_limit.filter(|&limit| bytes.saturating_sub(first_bytes) > limit) {
            let message = format!("the process grew by more than {} MiB", limit >> 20);
            return Ok(Err(Finding::new(Oracle::Survives, FindingKind::OutOfMemory, message).fatal()));
        }
        if let Some(limit) = processor_limit.filter(|&limit| time.saturating_sub(first_time) > limit) {
            return Ok(Err(timed_out(limit)));
        }
    }
}
