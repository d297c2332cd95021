//! A JVM that has a job loaded.

use std::fs;
use std::path::{self, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use truecopy_harness::{Finding, FindingKind};

use super::Result;
use super::case::{Job, Subject};
use crate::flink::{Bridge, FlinkError};

/// The processor time that one request may take, and one that loads classes or has a large value.
pub(super) const USUAL_SECONDS: u32 = 4;
pub(super) const LONG_SECONDS: u32 = 12;

/// A JVM that runs the job's code. It is started again after a death, and ends when this is dropped.
pub struct Session {
    bridge: Bridge,
    pub(super) job: Job,
}

/// With absolute paths, so that a finding replays anywhere. A final `*` is a folder's jars, as it is to Java.
fn resolved(class_path: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in class_path.iter().filter(|entry| !entry.as_os_str().is_empty()) {
        let whole = path::absolute(entry).map_err(FlinkError::io("read", entry))?;
        if entry.ends_with("*") {
            let files = fs::read_dir(whole.with_file_name(".")).map_err(FlinkError::io("read", entry))?;
            let is_jar = |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("jar"));
            let mut jars = Vec::from_iter(files.flatten().map(|file| file.path()).filter(is_jar));
            jars.sort();
            entries.extend(jars);
        } else {
            whole.metadata().map_err(FlinkError::io("read", entry))?;
            entries.push(whole);
        }
    }
    Ok(entries)
}

impl Session {
    /// Compiles the Java side against the job's Flink, and starts it.
    pub fn start(job: Job) -> Result<Self> {
        let (class_path, jar) = (resolved(&job.class_path)?, Bridge::jar(job.flink_jar.as_deref())?);
        let jar = path::absolute(&jar).map_err(FlinkError::io("read", &jar))?;
        if let Some(odd) = class_path.iter().chain([&jar]).find(|path| path.to_str().is_none()) {
            return Err(FlinkError::failed("making a class path", format!("{} is not UTF-8", odd.display())));
        }
        let bridge = Bridge::for_job(&jar, &class_path)?;
        Ok(Self { bridge, job: Job { class_path, flink_jar: Some(jar), ..job } })
    }

    /// The versions of Flink and Java.
    pub fn about(&self) -> String {
        self.bridge.about()
    }

    /// The serializers that have these `names`, and with `all`, every one in the job.
    pub fn subjects(&self, names: &[String], all: bool) -> Result<Vec<Subject>> {
        #[derive(Deserialize)]
        struct Reply {
            subjects: Vec<Subject>,
        }
        let reply = self.ask::<Reply>("list", json!({"names": names, "all": all}), LONG_SECONDS)?;
        reply
            .map(|it| it.subjects)
            .map_err(|failure| FlinkError::failed("looking for serializers", failure.message()))
    }

    /// The next request starts another JVM.
    pub(super) fn stop(&self) {
        self.bridge.stop();
    }

    /// The reply, or else what kept Java from giving one.
    pub(super) fn ask<T: DeserializeOwned>(
        &self,
        op: &str,
        mut request: Value,
        seconds: u32,
    ) -> Result<Result<T, Finding>> {
        (request["op"], request["job"], request["seconds"]) = (op.into(), json!(self.job), seconds.into());
        let answer = self.bridge.ask(&request)?;
        // Java's own watchdog answers before it ends the process.
        if answer.as_ref().is_err_and(|failure| failure.kind() == FindingKind::Timeout) {
            self.stop();
        }
        Ok(answer)
    }
}
