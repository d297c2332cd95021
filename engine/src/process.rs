//! A child process that is heard line by line, with a time limit, and never outlives its handle.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use tempfile::TempDir;

use super::{EngineError, Result};

pub(crate) struct Process {
    child: Child,
    lines: Receiver<String>,
}

pub(crate) enum Heard {
    Line(String),
    /// It is still running, and has said nothing.
    Silence,
    Exit(ExitStatus),
}

impl Process {
    /// Listens to whichever of standard output and standard error `command` pipes.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command.spawn().map_err(EngineError::io("run", command.get_program()))?;
        let pipe: Box<dyn Read + Send> = match (child.stdout.take(), child.stderr.take()) {
            (Some(output), _) => Box::new(output),
            (_, Some(errors)) => Box::new(errors),
            (None, None) => Box::new(io::empty()),
        };
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(pipe).split(b'\n').map_while(io::Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines })
    }

    pub fn input(&mut self) -> &mut ChildStdin {
        self.child.stdin.as_mut().expect("the command pipes its input")
    }

    pub fn listen(&mut self, limit: Duration) -> Result<Heard> {
        match self.lines.recv_timeout(limit) {
            Ok(line) => Ok(Heard::Line(line)),
            Err(RecvTimeoutError::Timeout) => Ok(Heard::Silence),
            Err(RecvTimeoutError::Disconnected) => {
                self.child.wait().map(Heard::Exit).map_err(EngineError::io("wait for", "a child process"))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the child has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs a short command to its end, and gives what it printed.
pub(crate) fn answer(name: &'static str, command: &mut Command) -> Result<String> {
    let output = command.output().map_err(EngineError::io("run", command.get_program()))?;
    if !output.status.success() {
        return Err(EngineError::program(name, String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A folder for what a child writes, removed when it is dropped.
pub(crate) fn scratch_folder() -> Result<TempDir> {
    TempDir::with_prefix("truecopy-").map_err(EngineError::io("create a folder in", env::temp_dir()))
}
