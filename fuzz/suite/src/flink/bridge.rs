//! Starting the JVM, and making the requests that test nothing.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use truecopy_harness::schedule::locked;
use truecopy_harness::supervisor::Connection;
use truecopy_harness::{AuditError, Finding};

use super::tools::{self, Compiled, JavaSource};
use super::{FlinkError, Result};

/// The packages that Flink's own start scripts open to Kryo.
const OPENED: &str = "lang lang.reflect net io nio text time util util.concurrent util.concurrent.atomic \
    util.concurrent.locks";

/// Left to itself, the JVM drops the message of an exception that it throws often.
const OPTIONS: [&str; 4] =
    ["-Xmx1g", "-XX:-OmitStackTraceInFastThrow", "-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr"];

/// For many short requests, which would spend more on the optimising compiler than it saves.
pub(super) const QUICK_START: &[&str] = &["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/// A handle to a JVM that runs `java/bridge` or `java/survey`.
#[derive(Clone)]
pub(crate) struct Bridge(pub(super) Arc<Mutex<Connection>>);

impl Bridge {
    /// One that knows the sample classes. Without a `jar`, it takes the one in `FLINK_HOME`.
    pub fn with_samples(jar: Option<&Path>) -> Result<Self> {
        Self::start(jar, tools::SAMPLES, &[], QUICK_START)
    }

    /// One that audits the serializers of a job.
    pub fn for_job(jar: &Path, job: &[PathBuf]) -> Result<Self> {
        let compiled = tools::compile(Some(jar), &[tools::CONTRACT, tools::SURVEY].concat(), job)?;
        let bridge = Self::run("truecopy.survey.Main", compiled, QUICK_START)?;
        // It limits each request itself, by processor time.
        bridge.allow_slow_requests();
        Ok(bridge)
    }

    /// The one that is `given`, or else that in `FLINK_HOME`.
    pub fn jar(given: Option<&Path>) -> Result<PathBuf> {
        tools::find_jar(given, env::var_os("FLINK_HOME"))
    }

    pub(super) fn start(
        jar: Option<&Path>,
        more: &[JavaSource],
        job: &[PathBuf],
        tuning: &'static [&str],
    ) -> Result<Self> {
        Self::run("bridge.Bridge", tools::compile(jar, &[tools::BRIDGE, more].concat(), job)?, tuning)
    }

    fn run(main: &'static str, compiled: Compiled, tuning: &'static [&str]) -> Result<Self> {
        let command = move || {
            let mut command = Command::new(tools::jdk_tool("java"));
            command
                .args(OPENED.split(' ').map(|name| format!("--add-opens=java.base/java.{name}=ALL-UNNAMED")));
            // The report of a crash would otherwise be left in the user's folder.
            command.arg(format!("-XX:ErrorFile={}", compiled.folder.path().join("crash.log").display()));
            command.args(tuning).args(OPTIONS).arg("-cp").arg(&compiled.class_path).arg(main);
            command
        };
        let connection = Connection::start(command).map_err(|error| broken("starting Java", error))?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        locked(&self.0)
    }

    /// The versions of Flink, Jackson and Java.
    pub fn about(&self) -> String {
        self.connection().about().to_owned()
    }

    /// Kills the JVM. The next request starts it again.
    pub fn stop(&self) {
        self.connection().stop();
    }

    /// The reply, or else what Java threw or how it ended.
    pub fn ask<T: DeserializeOwned>(&self, request: &Value) -> Result<Result<T, Finding>> {
        const STEP: &str = "reading Java's reply";
        match self.connection().ask(request).map_err(|error| broken(STEP, error))? {
            Ok(reply) => {
                serde_json::from_value(reply).map(Ok).map_err(|error| FlinkError::failed(STEP, error))
            }
            Err(failure) => Ok(Err(failure)),
        }
    }

    /// For a request that tests nothing, so that its failure is an error.
    pub(super) fn demand<T: DeserializeOwned>(&self, request: &Value) -> Result<T> {
        self.ask(request)?.map_err(|failure| FlinkError::failed("Java", failure.message()))
    }

    /// From now on, requests take seconds by design.
    pub(super) fn allow_slow_requests(&self) {
        self.connection().limit = Duration::from_secs(600);
    }
}

fn broken(step: &'static str, error: AuditError) -> FlinkError {
    match error {
        AuditError::Io(error) => tools::no_jdk(&tools::jdk_tool("java"), &error),
        AuditError::Protocol(reason) => FlinkError::failed(step, reason),
        other => FlinkError::failed(step, other),
    }
}
