//! Exhaustive mode: every interleaving of a small case, up to a bound on preemptions.

use super::turns::{EXPLORING, Turns};
use super::{Schedule, Switch};
use crate::Finding;

/// Calls `run` once for each schedule that interrupts a running thread at most `bound` times, and
/// returns how many there were. Choosing who goes next when a thread ends or waits is free.
///
/// Schedules are tried in order of length, so a finding comes with the fewest switches possible.
pub fn explore(
    bound: usize,
    mut run: impl FnMut(&Schedule) -> Result<Turns, Finding>,
) -> Result<usize, (Schedule, Finding)> {
    let mut schedules = vec![Schedule::default()];
    let mut tried = 0;
    while let Some(schedule) = schedules.get(tried).cloned() {
        EXPLORING.set(true);
        let turns = run(&schedule);
        EXPLORING.set(false);
        let turns = turns.map_err(|finding| (schedule.clone(), finding))?;
        for (after, fork) in (0..).zip(&turns.forks) {
            if turns.preemptions + usize::from(fork.preempts) <= bound {
                let longer = |to| Schedule([&schedule.0[..], &[Switch { after, to }]].concat());
                schedules.extend((0..fork.alternatives).map(longer));
            }
        }
        tried += 1;
    }
    Ok(tried)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::sync::{Arc, Mutex};

    use super::explore;
    use crate::FindingKind;
    use crate::schedule::{Job, Lock, pause, run};

    /// The orders in which `threads` threads take `steps` steps each, and how many runs found them.
    fn orders(threads: usize, steps: usize, bound: usize) -> (usize, usize) {
        let mut seen = BTreeSet::new();
        let runs = explore(bound, |schedule| {
            let order = Arc::new(Mutex::new(Vec::new()));
            let job = |thread| {
                let order = Arc::clone(&order);
                Job::new("thread", move || {
                    for step in 0..steps {
                        if step > 0 {
                            pause();
                        }
                        order.lock().unwrap().push(thread);
                    }
                    Ok(())
                })
            };
            let turns = run(schedule, (0..threads).map(job).collect());
            seen.insert(order.lock().unwrap().clone());
            turns
        });
        (seen.len(), runs.unwrap())
    }

    #[test]
    fn every_interleaving_is_run_exactly_once() {
        assert_eq!(orders(2, 3, usize::MAX), (20, 20), "6! / (3! 3!)");
        assert_eq!(orders(3, 2, usize::MAX), (90, 90), "6! / (2! 2! 2!)");
        assert_eq!(orders(3, 2, 0), (6, 6), "whole threads, in any order");
        assert_eq!(orders(2, 3, 1), (6, 6));
    }

    #[test]
    fn a_deadlock_is_a_finding_and_the_threads_can_be_used_again() {
        let (schedule, finding) = explore(1, |schedule| {
            let locks = Arc::new([Lock::new(()), Lock::new(())]);
            let job = |first: usize| {
                let locks = Arc::clone(&locks);
                Job::new("thread", move || {
                    let _both = (locks[first].lock(), locks[1 - first].lock());
                    Ok(())
                })
            };
            run(schedule, vec![job(0), job(1)])
        })
        .unwrap_err();
        assert_eq!((finding.kind(), schedule.0.len()), (FindingKind::Deadlock, 1));
        assert_eq!(orders(2, 2, 2), (6, 6));
    }
}
