//! A child process that is heard line by line, with a time limit, and never outlives its handle.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::death;
use super::group::Group;
use crate::Finding;

/// Enough to reach back over a sanitizer's stack trace to the line that names the cause.
const KEPT_LINES: usize = 600;
/// A longer line is heard in pieces.
const LONGEST_OUTPUT_LINE: u64 = 256 << 20;
const LONGEST_ERROR_LINE: u64 = 64 << 10;
/// How often to look for the end of a child whose pipes stay open, as when its own children hold them.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// A running program, which is killed when this is dropped.
pub struct Process {
    child: Child,
    group: Option<Group>,
    lines: Receiver<Heard>,

    input: Sender<Vec<u8>>,
    log: VecDeque<String>,
}

/// What a [`Process`] did next.
#[derive(Debug)]
pub enum Heard {
    /// A line on standard output, if the command pipes that.
    Output(String),
    /// A line on standard error.
    Error(String),
    /// It is still running, and has said nothing.
    Silence,
    /// It has ended, and all its lines have been heard.
    Exit(ExitStatus),
}

impl Process {
    /// Starts a tool, which gets the terminal's signals as this process does.
    pub fn of_tool(command: Command) -> io::Result<Self> {
        Self::start(command, None)
    }

    /// Starts code under test. On Unix, it and all that it starts end with this handle, or with this process.
    pub fn of_subject(mut command: Command) -> io::Result<Self> {
        let group = Group::around(&mut command)?;
        Self::start(command, group)
    }

    fn start(mut command: Command, group: Option<Group>) -> io::Result<Self> {
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let ((input, unwritten), (sender, lines)) =
            (mpsc::channel::<Vec<u8>>(), mpsc::sync_channel(KEPT_LINES));
        let (pipe, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let process = Self { child, group, lines, input, log: VecDeque::new() };
        // Its own thread feeds the child, so that one which has stopped reading cannot block the listener. A write
        // fails only if the child is dead, which listening then explains.
        if let Some(mut pipe) = pipe {
            thread::Builder::new()
                .spawn(move || unwritten.into_iter().try_for_each(|line| pipe.write_all(&line)))?;
        }
        output.map_or(Ok(()), |pipe| relay(pipe, LONGEST_OUTPUT_LINE, Heard::Output, sender.clone()))?;
        errors.map_or(Ok(()), |pipe| relay(pipe, LONGEST_ERROR_LINE, Heard::Error, sender))?;
        Ok(process)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes a line to its standard input, if the command pipes that.
    pub fn say(&mut self, line: String) {
        let _ = self.input.send((line + "\n").into_bytes());
    }

    /// Waits up to `limit` for a line, or for its end.
    pub fn listen(&mut self, limit: Duration) -> io::Result<Heard> {
        let started = Instant::now();
        loop {
            let wait = limit.saturating_sub(started.elapsed()).min(LOOK_INTERVAL);
            let has_ended = self.child.try_wait()?;
            match (self.lines.recv_timeout(if has_ended.is_some() { LOOK_INTERVAL } else { wait }), has_ended)
            {
                (Ok(heard), _) => {
                    if let Heard::Error(line) = &heard {
                        self.log.push_back(line.clone());
                        self.log.drain(..self.log.len().saturating_sub(KEPT_LINES));
                    }
                    return Ok(heard);
                }
                (Err(RecvTimeoutError::Disconnected), Some(status)) => return Ok(Heard::Exit(status)),
                // That closes the pipes.
                (Err(RecvTimeoutError::Timeout), Some(_)) if self.group.take().is_some() => {}
                (Err(RecvTimeoutError::Timeout), Some(status)) if started.elapsed() >= limit => {
                    return Ok(Heard::Exit(status));
                }
                _ if started.elapsed() >= limit => return Ok(Heard::Silence),
                (Err(RecvTimeoutError::Disconnected), None) => {
                    thread::sleep(wait.min(Duration::from_millis(1)))
                }
                _ => {}
            }
        }
    }

    /// Its last lines on standard error.
    pub fn last_words(&self, lines: usize) -> String {
        Vec::from_iter(self.log.range(self.log.len().saturating_sub(lines)..).map(String::as_str)).join("\n")
    }

    /// The finding for having ended with `status` in the middle of a case.
    pub fn death(&self, status: ExitStatus) -> Finding {
        death::died(status, &self.last_words(KEPT_LINES))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group = None;
        // Both fail only if the child has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn relay(
    pipe: impl Read + Send + 'static,
    longest: u64,
    heard: fn(String) -> Heard,
    to: SyncSender<Heard>,
) -> io::Result<()> {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    let relay_all = move || {
        while matches!((&mut pipe).take(longest).read_until(b'\n', &mut line), Ok(1..))
            && to
                .send(heard(String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(&line)).into_owned()))
                .is_ok()
        {
            line.clear();
        }
    };
    thread::Builder::new().spawn(relay_all).map(drop)
}
