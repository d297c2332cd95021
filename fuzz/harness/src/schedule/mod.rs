//! Real threads that take turns as the input dictates.
//!
//! The threads pass a baton, and only its holder runs, so a schedule replays exactly. They are real
//! threads so that correct code which keeps its state in thread-locals passes. A thread can lose the
//! baton only at a [`pause`], which must not be reached while a real lock is held; use a [`Lock`].
//! Other people's code cannot keep that rule, so an audit runs it under a scheduler that watches for stalls.

mod explore;
mod gate;
mod lock;
mod probe;
mod stage;
mod switches;
mod timeline;
mod turns;
pub(crate) mod watched;

pub use explore::explore;
pub use lock::{Held, Lock};
pub use stage::{Job, MAX_THREADS, locked, note, pause, run, wait_until, wake_waiters};
pub use switches::{Schedule, Switch};
pub use timeline::{Step, Timeline};
pub use turns::Turns;
