//! Turns the end of a process into a finding.
//!
//! Rust aborts in the same way for a stack overflow as for a failed allocation, so only the last words of
//! the runtime, of libFuzzer or of the sanitizer can tell them apart. The frames of a stack trace are indented.

use std::process::ExitStatus;
use std::time::Duration;

use crate::{Finding, FindingKind, Oracle};

/// The finding for a case that outlasted `limit`.
pub fn timed_out(limit: Duration) -> Finding {
    let message = format!("the case was still running after {} s", limit.as_secs_f64());
    Finding::new(Oracle::Survives, FindingKind::Timeout, message).fatal()
}

pub(super) fn died(status: ExitStatus, last_words: &str) -> Finding {
    let line_with =
        |marks: &[&str]| last_words.lines().rfind(|line| marks.iter().any(|mark| line.contains(mark)));
    let (kind, message) = if line_with(&["has overflowed its stack", "Sanitizer: stack-overflow"]).is_some() {
        (FindingKind::StackOverflow, "a thread overflowed its stack".to_owned())
    } else if let Some(line) = line_with(&["memory allocation of", "libFuzzer: out-of-memory"]) {
        (FindingKind::OutOfMemory, line.trim().to_owned())
    } else if let Some(line) = line_with(&["libFuzzer: timeout after"]) {
        (FindingKind::Timeout, line.trim().to_owned())
    } else {
        // After a panic, libFuzzer's summary says only that there was a signal.
        let unindented =
            last_words.lines().rfind(|line| line.starts_with(|first: char| !first.is_whitespace()));
        let last = line_with(&["panicked at"]).or(line_with(&["SUMMARY:"])).or(unindented);
        let last = last.map_or("nothing", |line| line.find("panicked at").map_or(line, |at| &line[at..]));
        let last = last.trim_end_matches(':');
        (FindingKind::Crash, format!("the process ended ({status}), and last said: {last}"))
    };
    Finding::new(Oracle::Survives, kind, message).fatal()
}
