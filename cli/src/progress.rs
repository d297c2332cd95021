//! Progress on standard error: a live line for each task on a terminal, and plain lines in a log.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar};
use truecopy_engine::Event;

use crate::output;

const SPINNER_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Progress {
    lines: MultiProgress,
    tasks: Mutex<HashMap<String, Task>>,
}

struct Task {
    line: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub fn show(&self, event: Event<'_>) {
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Notice(notice) => self.lines.suspend(|| output::note(&format!("note: {notice}"))),
            Event::Working(label, status) => {
                let task = tasks.entry(label.to_owned()).or_insert_with(|| self.begin());
                if !self.lines.is_hidden() {
                    task.line.set_message(format!("{label}: {status}"));
                } else if task.logged.elapsed() >= LOG_INTERVAL {
                    task.logged = Instant::now();
                    output::note(&format!("{label}: {status}"));
                }
            }
            Event::Found(_) => {}
            Event::Finished(label, status) => {
                if let Some(task) = tasks.remove(label) {
                    task.line.finish_and_clear();
                }
                self.lines.suspend(|| output::note(&format!("{label}: {status}")));
            }
        }
    }

    fn begin(&self) -> Task {
        let line = self.lines.add(ProgressBar::new_spinner());
        line.enable_steady_tick(SPINNER_INTERVAL);
        Task { line, logged: Instant::now() }
    }
}
