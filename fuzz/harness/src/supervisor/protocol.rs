//! A program in any language that answers one line of JSON with another.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{AuditError, Heard, Process, timed_out};
use crate::{Finding, FindingKind, Oracle};

const PROTOCOL: u64 = 1;
const START_LIMIT: Duration = Duration::from_secs(120);

/// A reply, or why there was none: the error that the program gave, or its end.
pub type Answer = Result<Value, Finding>;

/// A program that speaks the protocol. Its death or silence is a finding, and the next request starts it again.
pub struct Connection {
    command: Box<dyn Fn() -> Command + Send>,
    process: Option<Process>,
    starts: u64,
    about: String,
    /// How long a request may take. At first it is 30 seconds.
    pub limit: Duration,
}

impl Connection {
    /// Starts the program, and waits for its greeting.
    pub fn start(command: impl Fn() -> Command + Send + 'static) -> Result<Self, AuditError> {
        let (command, limit) = (Box::new(command), Duration::from_secs(30));
        let mut connection = Self { command, process: None, starts: 0, about: String::new(), limit };
        connection.process = Some(connection.launch()?);
        Ok(connection)
    }

    /// What the program says of itself, such as its versions.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// Tells the process that is running now from earlier ones, which took their state with them.
    pub(super) fn generation(&self) -> Option<u64> {
        self.process.as_ref().map(|_| self.starts)
    }

    fn launch(&mut self) -> Result<Process, AuditError> {
        let mut command = (self.command)();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::of_subject(command)?;
        let greeting = hear(&mut process, START_LIMIT)?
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
        let mut process = self.process.take().map_or_else(|| self.launch(), Ok)?;
        process.say(request.to_string());
        let answer = hear(&mut process, self.limit)?;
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

fn hear(process: &mut Process, limit: Duration) -> Result<Answer, AuditError> {
    let started = Instant::now();
    loop {
        match process.listen(limit.saturating_sub(started.elapsed()))? {
            Heard::Output(line) if line.starts_with('{') => {
                return serde_json::from_str(&line)
                    .map(Ok)
                    .map_err(|error| AuditError::Protocol(error.to_string()));
            }
            Heard::Exit(status) => return Ok(Err(process.death(status))),
            _ if started.elapsed() >= limit => return Ok(Err(timed_out(limit))),
            // A runtime's own warnings may come on either pipe.
            _ => {}
        }
    }
}
