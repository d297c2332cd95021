//! Runs a list of tasks on a fixed number of threads. Each task mostly waits for a child process.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

use super::Result;

/// The results in the order of the tasks. After an error, no further task is begun.
pub(crate) fn map<T: Sync, R: Send>(
    tasks: &[T],
    jobs: NonZeroUsize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results: Vec<Option<Result<R>>> = tasks.iter().map(|_| None).collect();
    let queue = Mutex::new(tasks.iter().zip(&mut results));
    let waiting = || queue.lock().expect("no task runs under the lock");
    let next = || waiting().next();
    thread::scope(|scope| {
        for _ in 0..jobs.get().min(tasks.len()) {
            scope.spawn(|| {
                while let Some((task, result)) = next() {
                    if result.insert(work(task)).is_err() {
                        waiting().by_ref().for_each(drop);
                    }
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
