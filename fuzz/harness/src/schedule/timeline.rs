//! An interleaving, drawn with one column for each thread and time running down.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::FindingKind;
use crate::text::printable;

pub(super) enum Happening {
    Begins(&'static str, usize),
    Interrupted,
    Waits,
    Ends,
    Fails(FindingKind),
}

pub(super) struct Event {
    pub thread: usize,
    /// The scheduling points that the thread reached since its last event.
    pub points: u32,
    pub happening: Happening,
}

/// What each thread did, in the order in which it happened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline {
    threads: Vec<String>,
    steps: Vec<Step>,
}

/// One line of a [`Timeline`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    thread: usize,
    text: String,
}

const FAILS: &str = "FAILS";

impl Step {
    /// Which of the timeline's [threads](Timeline::threads) took it.
    pub fn thread(&self) -> usize {
        self.thread
    }

    /// What happened, in words.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the thread failed here.
    pub fn is_failure(&self) -> bool {
        self.text.starts_with(FAILS)
    }
}

impl Timeline {
    pub(super) fn new(threads: &[&str], events: &[Event]) -> Self {
        let mut steps = Vec::new();
        let mut suspended = vec![false; threads.len()];
        for &Event { thread, points, ref happening } in events {
            let stops = matches!(happening, Happening::Interrupted | Happening::Waits);
            if std::mem::replace(&mut suspended[thread], stops) {
                steps.push(Step { thread, text: "  resumes".to_owned() });
            }
            let text = match happening {
                Happening::Begins(action, number) => format!("{action} {number}"),
                Happening::Interrupted => format!("  interrupted at point {points}"),
                Happening::Waits => "  waits".to_owned(),
                Happening::Ends => "ends".to_owned(),
                Happening::Fails(kind) => format!("{FAILS}: {kind}"),
            };
            steps.push(Step { thread, text });
        }
        Self::of_steps(threads, steps)
    }

    /// For threads that another process has run. Its steps deserialize from `{"thread": 0, "text": ".."}`.
    pub fn of_steps(threads: &[&str], steps: Vec<Step>) -> Self {
        Self { threads: threads.iter().map(ToString::to_string).collect(), steps }
    }

    /// The name of each thread.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = &str> {
        self.threads.iter().map(String::as_str)
    }

    /// Each step in turn.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WIDTH: usize = 27;
        let row = |cell: &dyn Fn(usize) -> String| {
            let cells = (0..self.threads.len()).map(|thread| format!("{:WIDTH$}", printable(&cell(thread))));
            Vec::from_iter(cells).join(" | ").trim_end().to_owned()
        };
        writeln!(f, "{}", row(&|thread| self.threads[thread].clone()))?;
        f.write_str(&row(&|_| "-".repeat(WIDTH)))?;
        for step in &self.steps {
            write!(
                f,
                "\n{}",
                row(&|thread| if thread == step.thread { step.text.clone() } else { String::new() })
            )?;
        }
        Ok(())
    }
}
