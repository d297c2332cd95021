//! Who runs next. This is plain data: it knows nothing of real threads.

use super::timeline::{Event, Happening, Timeline};
use super::{MAX_THREADS, Schedule, Switch};
use crate::{Finding, FindingKind, Oracle};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    Waiting,
    /// Blocked in its own code, where only the operating system can wake it.
    Stalled,
    Ended,
}

/// A point past the end of the schedule, at which a longer one could have chosen otherwise.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub alternatives: u8,
    /// Whether the current thread could have gone on.
    pub preempts: bool,
}

thread_local! {
    /// Set while this thread explores, which needs every [`Fork`]. A fuzzer must not pay for them.
    pub(super) static EXPLORING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// How the threads of one run took turns.
#[derive(Default)]
pub struct Turns {
    /// In reverse, so that the next is last.
    switches: Vec<Switch>,
    /// Points since the last switch, and since the last event.
    passed: u32,
    unrecorded: u32,
    names: Vec<&'static str>,
    threads: Vec<Status>,
    deadlocked: bool,
    /// How often a running thread was interrupted for another.
    pub preemptions: usize,
    pub(super) forks: Vec<Fork>,
    is_explored: bool,
    events: Vec<Event>,
    /// The first in time.
    finding: Option<Finding>,
}

impl Turns {
    pub(super) fn new(schedule: &Schedule, names: Vec<&'static str>) -> Self {
        let switches = schedule.0.iter().rev().copied().collect();
        Self {
            switches,
            threads: vec![Status::Ready; names.len()],
            names,
            is_explored: EXPLORING.get(),
            ..Self::default()
        }
    }

    /// Adds the timeline of this run to a finding about it.
    pub fn explain(&self, finding: Finding) -> Finding {
        finding.with_timeline(Timeline::new(&self.names, &self.events))
    }

    /// The first finding in time, with its timeline, if there was one.
    pub(super) fn verdict(mut self) -> Result<Self, Finding> {
        match self.finding.take() {
            Some(finding) => Err(self.explain(finding)),
            None => Ok(self),
        }
    }

    pub(super) fn is_deadlocked(&self) -> bool {
        self.deadlocked
    }

    pub(super) fn record(&mut self, thread: usize, happening: Happening) {
        self.events.push(Event { thread, points: std::mem::take(&mut self.unrecorded), happening });
    }

    pub(super) fn first(&mut self) -> usize {
        self.choose(self.threads.len() - 1, self.threads.len(), false).unwrap_or(0)
    }

    /// A scheduling point: the thread to run instead of `current`, if any.
    pub(super) fn pause(&mut self, current: usize) -> Option<usize> {
        self.unrecorded += 1;
        let next = self.choose(current, self.threads.len() - 1, true)?;
        self.preemptions += 1;
        self.record(current, Happening::Interrupted);
        Some(next)
    }

    /// The thread to run while `current` waits. After a deadlock that may be `current` itself.
    pub(super) fn wait(&mut self, current: usize) -> usize {
        self.record(current, Happening::Waits);
        self.leave(current, Status::Waiting).unwrap_or(current)
    }

    /// The thread to run now that `current` is blocked on a real lock; `None` if no other is ready.
    pub(super) fn stall(&mut self, current: usize) -> Option<usize> {
        self.record(current, Happening::Waits);
        self.leave(current, Status::Stalled)
    }

    /// A stalled thread has reached a scheduling point.
    pub(super) fn arrive(&mut self, thread: usize) {
        self.threads[thread] = Status::Ready;
    }

    /// The thread to run now that `current` has ended; `None` if all have.
    pub(super) fn end(&mut self, current: usize, outcome: Result<(), Finding>) -> Option<usize> {
        if !self.deadlocked {
            self.record(
                current,
                outcome.as_ref().map_or_else(|found| Happening::Fails(found.kind()), |()| Happening::Ends),
            );
            self.finding = self.finding.take().or(outcome.err());
        }
        self.leave(current, Status::Ended)
    }

    pub(super) fn wake_waiters(&mut self) {
        for status in self.threads.iter_mut().filter(|status| **status == Status::Waiting) {
            *status = Status::Ready;
        }
    }

    fn leave(&mut self, current: usize, status: Status) -> Option<usize> {
        self.threads[current] = status;
        if !self.threads.contains(&Status::Ready) && self.threads.contains(&Status::Waiting) {
            // The waiters are woken only to unwind.
            self.deadlocked = true;
            let message = "every thread that has not ended is waiting for another";
            self.finding
                .get_or_insert_with(|| Finding::new(Oracle::Survives, FindingKind::Deadlock, message));
            self.wake_waiters();
        }
        self.choose(current, self.threads.len(), false)
    }

    /// Picks among the ready threads in the `span` after `current`. Unless the schedule switches here,
    /// that is none of them if `current` can go on, and else the first.
    fn choose(&mut self, current: usize, span: usize, preempts: bool) -> Option<usize> {
        let due = match self.switches.last() {
            Some(switch) if switch.after > self.passed => {
                self.passed += 1;
                if preempts {
                    return None;
                }
                None
            }
            // Only exploration, which is for tests, needs to know what else could have happened.
            None if preempts && !self.is_explored => return None,
            _ => self.switches.pop().inspect(|_| self.passed = 0),
        };
        let (mut ready, mut count) = ([0; MAX_THREADS], 0);
        for thread in (1..=span).map(|step| (current + step) % self.threads.len()) {
            if self.threads[thread] == Status::Ready {
                ready[count] = thread;
                count += 1;
            }
        }
        let skipped = usize::from(!preempts);
        match due {
            Some(switch) => (usize::from(switch.to) + skipped).checked_rem(count).map(|choice| ready[choice]),
            None => {
                if self.switches.is_empty() {
                    self.forks.push(Fork { alternatives: count.saturating_sub(skipped) as u8, preempts });
                }
                (!preempts && count > 0).then_some(ready[0])
            }
        }
    }
}
