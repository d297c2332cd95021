//! Running the tools that the engine relies on.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use tempfile::TempDir;
use truecopy_harness::supervisor::{Heard, Process};

use crate::{EngineError, Result};

/// A finding's test that takes longer has failed.
const TEST_LIMIT: Duration = Duration::from_secs(120);

pub(crate) fn start(command: Command) -> Result<Process> {
    let program = command.get_program().to_owned();
    Process::of_tool(command).map_err(EngineError::io("run", program))
}

/// Runs a short command to its end, and gives what it printed.
pub(crate) fn answer(name: &'static str, command: &mut Command) -> Result<String> {
    let output = command.output().map_err(EngineError::io("run", command.get_program()))?;
    if !output.status.success() {
        return Err(EngineError::program(name, String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs the test of a finding, which may hang.
pub(crate) fn passes(mut test: Command) -> Result<bool> {
    let (program, started) = (test.stdout(Stdio::null()).get_program().to_owned(), Instant::now());
    let mut test = Process::of_subject(test).map_err(EngineError::io("run", program))?;
    while started.elapsed() < TEST_LIMIT {
        if let Heard::Exit(status) = test.listen(Duration::from_secs(1)).map_err(EngineError::Listening)? {
            return Ok(status.success());
        }
    }
    Ok(false)
}

/// A folder for what a child writes, removed when it is dropped.
pub(crate) fn scratch_folder() -> Result<TempDir> {
    TempDir::with_prefix("truecopy-").map_err(EngineError::io("create a folder in", env::temp_dir()))
}

/// Runs a build step, whose output is progress and so belongs on standard error.
pub(crate) fn finish(step: &'static str, command: &mut Command) -> Result<()> {
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    match status.map_err(EngineError::io("run", "cargo"))? {
        status if status.success() => Ok(()),
        status => Err(EngineError::program(step, status)),
    }
}
