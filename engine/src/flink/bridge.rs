//! The JVM as a child process. Its death or silence is a finding, and the next request starts another.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use truecopy_harness::internals::{Oracle, death};
use truecopy_harness::{Finding, FindingKind};

use super::tools::{self, Compiled, JavaSource};
use crate::process::{Heard, Process};
use crate::worker::write_line;
use crate::{EngineError, Result};

const PROTOCOL: u64 = 1;
const START_LIMIT: Duration = Duration::from_secs(120);
const REQUEST_LIMIT: Duration = Duration::from_secs(30);
const SLOW_REQUEST_LIMIT: Duration = Duration::from_secs(600);

/// The packages that Flink's own start scripts open to Kryo.
const OPENED: &str = "lang lang.reflect net io nio text time util util.concurrent util.concurrent.atomic \
    util.concurrent.locks";

/// What the JVM is tuned for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tuning {
    /// Many short requests, which would spend more on the optimising compiler than it saves.
    QuickStart,
    /// As a job runs.
    Defaults,
}

/// A reply, or why there was none: the exception that Java threw, or the JVM's end.
pub(super) type Answer = Result<Value, Finding>;

pub(super) struct Bridge {
    compiled: Compiled,
    tuning: Tuning,
    running: Option<Running>,
    pub limit: Duration,
    /// How many JVMs have ended. Each takes its open instances with it.
    pub deaths: u64,
    /// The versions of Flink, Jackson and Java.
    pub about: String,
}

struct Running {
    process: Process,
    errors: File,
}

impl Bridge {
    pub fn start(
        jar: Option<&Path>,
        sources: &[JavaSource],
        job: &[PathBuf],
        tuning: Tuning,
    ) -> Result<Self> {
        let compiled = tools::compile(jar, sources, job)?;
        let mut bridge =
            Self { compiled, tuning, running: None, limit: REQUEST_LIMIT, deaths: 0, about: String::new() };
        bridge.running = Some(bridge.launch()?);
        Ok(bridge)
    }

    fn launch(&mut self) -> Result<Running> {
        let create = || tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, file)));
        let (errors, errors_for_child) =
            create().map_err(EngineError::io("create a file in", std::env::temp_dir()))?;
        let mut command = Command::new(&self.compiled.java);
        command.args(
            OPENED.split(' ').map(|package| format!("--add-opens=java.base/java.{package}=ALL-UNNAMED")),
        );
        if self.tuning == Tuning::QuickStart {
            command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
        }
        // Left to itself, the JVM drops the message of an exception that it throws often.
        command.args([
            "-Xmx1g",
            "-XX:-OmitStackTraceInFastThrow",
            "-XX:-UsePerfData",
            "-XX:+DisplayVMOutputToStderr",
        ]);
        command.arg("-cp").arg(&self.compiled.class_path).arg("bridge.Bridge");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors_for_child);
        let process = Process::spawn(&mut command).map_err(|error| match error {
            EngineError::Io { source, .. } => tools::no_jdk(&self.compiled.java, &source),
            other => other,
        })?;
        let mut running = Running { process, errors };
        let greeting = running.hear(START_LIMIT)?;
        let greeting = greeting.map_err(|death| EngineError::program("starting Java", death.message()))?;
        if greeting["protocol"] != PROTOCOL {
            return Err(EngineError::program("starting Java", format!("it said {greeting}")));
        }
        self.about = greeting["about"].as_str().unwrap_or_default().to_owned();
        Ok(running)
    }

    pub fn ask(&mut self, request: &Value) -> Result<Answer> {
        let mut running = self.running.take().map_or_else(|| self.launch(), Ok)?;
        // A write fails only if the JVM is dead, which listening then explains.
        let _ = write_line(running.process.input(), request);
        let reply = match running.hear(self.limit)? {
            Ok(reply) => reply,
            Err(death) => {
                self.deaths += 1;
                return Ok(Err(death));
            }
        };
        self.running = Some(running);
        let Some(error) = reply["error"].as_str() else { return Ok(Ok(reply)) };
        let kind = serde_json::from_value(reply["cause"].clone()).unwrap_or(FindingKind::Refused);
        Ok(Err(Finding::new(Oracle::Survives, kind, error)))
    }

    /// For a request that tests nothing, so that its failure is an error.
    pub fn demand<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T> {
        let reply = self.ask(request)?.map_err(|failure| EngineError::program("Java", failure.message()))?;
        serde_json::from_value(reply).map_err(|error| EngineError::program("reading Java's reply", error))
    }

    /// As [`demand`](Bridge::demand), for a request that takes seconds by design.
    pub fn demand_slowly<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T> {
        let usual = std::mem::replace(&mut self.limit, SLOW_REQUEST_LIMIT);
        let reply = self.demand(request);
        self.limit = usual;
        reply
    }

    /// The next request starts a new JVM.
    pub fn stop(&mut self) {
        self.deaths += u64::from(self.running.take().is_some());
    }
}

impl Running {
    fn hear(&mut self, limit: Duration) -> Result<Answer> {
        let deadline = Instant::now() + limit;
        loop {
            match self.process.listen(deadline.saturating_duration_since(Instant::now()))? {
                Heard::Line(line) if line.starts_with('{') => {
                    return serde_json::from_str(&line)
                        .map(Ok)
                        .map_err(|error| EngineError::program("reading Java's reply", error));
                }
                // The JVM's own warnings and agents write here too.
                Heard::Line(_) => {}
                Heard::Silence => return Ok(Err(death::timed_out(limit))),
                Heard::Exit(status) => {
                    let mut last_words = Vec::new();
                    let read = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut last_words));
                    read.map_err(EngineError::io("read", "Java's standard error"))?;
                    let last_words = String::from_utf8_lossy(&last_words);
                    let is_news = |line: &&str| !line.starts_with(['\t', ' ']) && !line.starts_with("SLF4J");
                    return Ok(Err(death::died(
                        status,
                        &Vec::from_iter(last_words.lines().filter(is_news)).join("\n"),
                    )));
                }
            }
        }
    }
}
