//! The threads themselves. They live as long as the process, because starting one costs more than a case.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::gate::Gate;
use super::timeline::Happening;
use super::turns::Turns;
use super::{Schedule, watched};
use crate::{Finding, meter, panics};

/// The most jobs that can run together.
pub const MAX_THREADS: usize = 4;

/// What one thread does.
pub struct Job {
    pub(super) name: &'static str,
    pub(super) work: Work,
}

type Work = Box<dyn FnOnce() -> Result<(), Finding> + Send>;

impl Job {
    /// `name` heads its column of the timeline.
    pub fn new(name: &'static str, work: impl FnOnce() -> Result<(), Finding> + Send + 'static) -> Self {
        Self { name, work: Box::new(work) }
    }
}

/// Thread 0 is whoever called [`run`]; the others are the stage's own.
struct Stage {
    gates: [&'static Gate; MAX_THREADS],
    /// Only the baton's holder touches this, so the lock never waits.
    state: Mutex<(Turns, [Option<Work>; MAX_THREADS])>,
}

static IDLE: Mutex<Vec<&'static Stage>> = Mutex::new(Vec::new());

thread_local!(static CURRENT: Cell<Option<(&'static Stage, usize)>> = const { Cell::new(None) });

/// Locks a real mutex, though a panic may have poisoned it. No scheduling point may be reached while it is held.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stage {
    fn build() -> &'static Stage {
        let stage = &*Box::leak(Box::new(Stage {
            gates: std::array::from_fn(|_| Gate::leak()),
            state: Mutex::default(),
        }));
        for thread in 1..MAX_THREADS {
            std::thread::spawn(move || {
                let mut next = 0;
                loop {
                    stage.pass(thread, next);
                    next = stage.perform(thread).unwrap_or(0);
                }
            });
            stage.gates[0].wait();
        }
        stage
    }

    fn turns<T>(&self, ask: impl FnOnce(&mut Turns) -> T) -> T {
        ask(&mut locked(&self.state).0)
    }

    /// Gives the baton to `next`, and returns when it comes back.
    fn pass(&self, current: usize, next: usize) {
        if next != current {
            self.gates[current].pass_to(self.gates[next]);
        }
    }

    /// Does the thread's job, and says who is next.
    fn perform(&'static self, thread: usize) -> Option<usize> {
        let work =
            locked(&self.state).1[thread].take().expect("a thread gets the baton only if it has a job");
        CURRENT.set(Some((self, thread)));
        let outcome = panics::catch(|| meter::capped(work)).flatten();
        CURRENT.set(None);
        self.turns(|turns| turns.end(thread, outcome))
    }
}

/// Runs up to [`MAX_THREADS`] jobs under `schedule`. The first finding in time comes back with its timeline.
pub fn run(schedule: &Schedule, jobs: Vec<Job>) -> Result<Turns, Finding> {
    assert!(jobs.len() <= MAX_THREADS, "too many threads");
    if jobs.is_empty() {
        return Ok(Turns::default());
    }
    let names = Vec::from_iter(jobs.iter().map(|job| job.name));
    let mut works = jobs.into_iter().map(|job| job.work);
    let idle = locked(&IDLE).pop();
    let stage = idle.unwrap_or_else(Stage::build);
    *locked(&stage.state) = (Turns::new(schedule, names), std::array::from_fn(|_| works.next()));

    stage.pass(0, stage.turns(Turns::first));
    // The baton comes back to thread 0 when the last thread ends.
    stage.pass(0, stage.perform(0).unwrap_or(0));

    let turns = stage.turns(std::mem::take);
    locked(&IDLE).push(stage);
    turns.verdict()
}

/// A scheduling point. Outside [`run`] and an audit it does nothing.
#[inline]
pub fn pause() {
    let Some((stage, thread)) = CURRENT.get() else { return watched::pause() };
    if let Some(next) = stage.turns(|turns| turns.pause(thread)) {
        stage.pass(thread, next);
    }
}

/// Puts what this thread is about to do on the timeline.
pub fn note(action: &'static str, number: usize) {
    let happening = Happening::Begins(action, number);
    let Some((stage, thread)) = CURRENT.get() else { return watched::record(happening) };
    stage.turns(|turns| turns.record(thread, happening));
}

/// Lets other threads run until `poll` gives something. Whoever changes its answer calls [`wake_waiters`].
///
/// In a deadlock this unwinds. Outside [`run`] it polls between yields to the operating system.
pub fn wait_until<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    loop {
        if let Some(ready) = poll() {
            return ready;
        }
        let Some((stage, thread)) = CURRENT.get() else {
            std::thread::yield_now();
            continue;
        };
        stage.pass(thread, stage.turns(|turns| turns.wait(thread)));
        if stage.turns(|turns| turns.is_deadlocked()) {
            std::panic::resume_unwind(Box::new("abandoned after a deadlock"));
        }
    }
}

/// Lets each thread in [`wait_until`] poll again.
pub fn wake_waiters() {
    if let Some((stage, _)) = CURRENT.get() {
        stage.turns(Turns::wake_waiters);
    }
}
