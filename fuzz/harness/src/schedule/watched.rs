//! The scheduler for other people's code, which may hold a real lock at a scheduling point.
//!
//! The next thread then blocks on that lock with the baton in its hand. So the caller watches, and takes
//! the baton from a holder that has stalled. Once the lock opens, that thread runs beside the new holder
//! as far as its next point, where it waits its turn again. Without a stall a schedule replays exactly.
//!
//! Each run has new threads, so that those which never come back can be left behind.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::probe::Probe;
use super::stage::locked;
use super::timeline::Happening;
use super::{Job, MAX_THREADS, Schedule, Turns};
use crate::{Finding, FindingKind, Oracle, meter, panics};

/// How often the holder is looked at. Asleep at two looks in a row is a stall.
const LOOK_INTERVAL: Duration = Duration::from_micros(300);
/// A stall by the clock alone: where sleep cannot be seen, and for a thread that is awake, as on a spin lock.
const UNSEEN_STALL: Duration = Duration::from_millis(10);
const SPINNING_STALL: Duration = Duration::from_millis(100);

struct Stage {
    state: Mutex<State>,
    baton_moved: Condvar,
    all_ended: Condvar,
    actors: Vec<Actor>,
}

struct State {
    turns: Turns,
    /// `None` while every thread that has not ended is stalled.
    holder: Option<usize>,
    unfinished: usize,
}

#[derive(Default)]
struct Actor {
    /// Counts the crossings into and out of the job's own code, so it is odd while the thread is there.
    crossings: AtomicU64,
    probe: OnceLock<Probe>,
}

thread_local! {
    /// Spares every other thread the cost of a thread-local with a destructor.
    static ON_STAGE: Cell<bool> = const { Cell::new(false) };
    static ROLE: OnceCell<(Arc<Stage>, usize)> = const { OnceCell::new() };
}

/// As [`super::run`]. If no thread reaches a scheduling point for `limit`, that is a finding, and the
/// threads are abandoned with whatever locks they hold.
pub fn run(schedule: &Schedule, jobs: Vec<Job>, limit: Duration) -> Result<Turns, Finding> {
    assert!(jobs.len() <= MAX_THREADS, "too many threads");
    if jobs.is_empty() {
        return Ok(Turns::default());
    }
    let mut turns = Turns::new(schedule, jobs.iter().map(|job| job.name).collect());
    let stage = Arc::new(Stage {
        state: Mutex::new(State { holder: Some(turns.first()), turns, unfinished: jobs.len() }),
        baton_moved: Condvar::new(),
        all_ended: Condvar::new(),
        actors: jobs.iter().map(|_| Actor::default()).collect(),
    });
    let threads = Vec::from_iter(jobs.into_iter().enumerate().map(|(thread, job)| {
        let stage = Arc::clone(&stage);
        std::thread::spawn(move || stage.perform(thread, job))
    }));
    stage.watch(limit)?;
    for thread in threads {
        thread.join().expect("a job's panic is caught");
    }
    std::mem::take(&mut locked(&stage.state).turns).verdict()
}

#[inline]
pub(super) fn pause() {
    if ON_STAGE.get() {
        backstage(|state, thread| state.holder = state.turns.pause(thread).or(Some(thread)));
    }
}

pub(super) fn record(happening: Happening) {
    if ON_STAGE.get() {
        backstage(|state, thread| state.turns.record(thread, happening));
    }
}

/// Leaves the job's code to make `change` with the baton, and returns when the baton is back.
#[cold]
fn backstage(change: impl FnOnce(&mut State, usize)) {
    ROLE.with(|role| {
        let &(ref stage, thread) = role.get().expect("a thread on stage has a role");
        let mut state = stage.leave_job(thread);
        change(&mut state, thread);
        if state.holder != Some(thread) {
            stage.baton_moved.notify_all();
        }
        stage.enter_job(state, thread);
    });
}

impl Stage {
    fn perform(self: Arc<Self>, thread: usize, job: Job) {
        self.actors[thread].probe.get_or_init(Probe::of_this_thread);
        ROLE.with(|role| drop(role.set((Arc::clone(&self), thread))));
        self.enter_job(locked(&self.state), thread);
        ON_STAGE.set(true);
        let outcome = panics::catch(|| meter::capped(job.work)).flatten();
        ON_STAGE.set(false);
        let mut state = self.leave_job(thread);
        state.holder = state.turns.end(thread, outcome);
        state.unfinished -= 1;
        self.baton_moved.notify_all();
        if state.unfinished == 0 {
            self.all_ended.notify_one();
        }
    }

    fn with_baton<'a>(&self, state: MutexGuard<'a, State>, thread: usize) -> MutexGuard<'a, State> {
        let waited = self.baton_moved.wait_while(state, |state| state.holder != Some(thread));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    fn enter_job(&self, state: MutexGuard<'_, State>, thread: usize) {
        drop(self.with_baton(state, thread));
        self.actors[thread].crossings.fetch_add(1, Ordering::SeqCst);
    }

    /// The thread may have lost the baton since it entered, and then it waits for it here.
    fn leave_job(&self, thread: usize) -> MutexGuard<'_, State> {
        self.actors[thread].crossings.fetch_add(1, Ordering::SeqCst);
        let mut state = locked(&self.state);
        state.turns.arrive(thread);
        state.holder.get_or_insert(thread);
        self.with_baton(state, thread)
    }

    /// Returns once every thread has ended, or none has moved for `limit`.
    fn watch(&self, limit: Duration) -> Result<(), Finding> {
        let (mut last_seen, mut since, mut was_asleep) = (None, Instant::now(), false);
        loop {
            let waited = self
                .all_ended
                .wait_timeout_while(locked(&self.state), LOOK_INTERVAL, |state| state.unfinished > 0);
            let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if state.unfinished == 0 {
                return Ok(());
            }
            // Sleep is read first: a thread that is waiting for this very lock has counted its crossing.
            let asleep = state.holder.and_then(|holder| self.actors[holder].is_asleep());
            let seen = Some((state.holder, self.actors.iter().map(Actor::crossings).sum::<u64>()));
            if std::mem::replace(&mut last_seen, seen) != seen {
                (since, was_asleep) = (Instant::now(), false);
            }
            let stalled = match asleep {
                Some(true) => was_asleep,
                Some(false) => since.elapsed() > SPINNING_STALL,
                None => since.elapsed() > UNSEEN_STALL,
            };
            was_asleep = asleep == Some(true);
            match state.holder {
                Some(holder) if stalled && self.actors[holder].is_in_job() => {
                    state.holder = state.turns.stall(holder);
                    self.baton_moved.notify_all();
                }
                None if since.elapsed() > limit => return Err(state.turns.explain(self.hang(limit))),
                _ => {}
            }
        }
    }

    fn hang(&self, limit: Duration) -> Finding {
        let is_busy = |actor: &Actor| actor.is_in_job() && actor.is_asleep() == Some(false);
        let (kind, doing) = match self.actors.iter().any(is_busy) {
            true => (FindingKind::Timeout, "a thread ran without reaching a scheduling point"),
            false => (FindingKind::Deadlock, "every thread that had not ended was blocked"),
        };
        Finding::new(Oracle::Survives, kind, format!("{doing} for {} s", limit.as_secs_f64())).fatal()
    }
}

impl Actor {
    fn crossings(&self) -> u64 {
        self.crossings.load(Ordering::SeqCst)
    }

    fn is_in_job(&self) -> bool {
        self.crossings() % 2 == 1
    }

    fn is_asleep(&self) -> Option<bool> {
        self.probe.get()?.is_asleep()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::schedule::{Switch, pause};

    const LIMIT: Duration = Duration::from_secs(60);

    /// Thread 0 starts, and is interrupted at its first point.
    fn one_switch() -> Schedule {
        Schedule(vec![Switch { after: 1, to: 0 }])
    }

    fn two_jobs<T: Send + Sync + 'static>(shared: &Arc<T>, work: fn(&T, usize)) -> Vec<Job> {
        let job = |thread| {
            let shared = Arc::clone(shared);
            Job::new("thread", move || {
                work(&shared, thread);
                Ok(())
            })
        };
        vec![job(0), job(1)]
    }

    #[test]
    fn a_thread_that_blocks_on_a_real_lock_loses_the_baton() {
        let order = Arc::new(Mutex::new(Vec::new()));
        let jobs = two_jobs(&order, |order, thread| {
            let mut order = locked(order);
            order.push(thread);
            pause();
            order.push(thread);
        });
        assert_eq!(run(&one_switch(), jobs, LIMIT).unwrap().preemptions, 1);
        assert_eq!(*locked(&order), [0, 0, 1, 1]);
    }

    #[test]
    fn so_does_one_that_spins() {
        let jobs = two_jobs(&Arc::new(AtomicBool::new(false)), |taken, _| {
            while taken.swap(true, Ordering::SeqCst) {
                std::thread::yield_now();
            }
            pause();
            taken.store(false, Ordering::SeqCst);
        });
        assert_eq!(run(&one_switch(), jobs, LIMIT).unwrap().preemptions, 1);
    }

    #[test]
    fn a_deadlock_on_real_locks_is_a_finding() {
        let jobs = two_jobs(&Arc::new([Mutex::new(()), Mutex::new(())]), |locks, thread| {
            let _first = locked(&locks[thread]);
            pause();
            let _second = locked(&locks[1 - thread]);
        });
        let finding = run(&one_switch(), jobs, Duration::from_millis(200)).err().unwrap();
        assert_eq!(finding.kind(), FindingKind::Deadlock);
        assert!(finding.timeline().unwrap().to_string().contains("waits"));
    }
}
