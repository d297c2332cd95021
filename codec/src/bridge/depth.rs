//! Counts the levels of serde's recursion, and grows the stack beneath them.
//!
//! Only the count is limited, so how deep a value may go does not depend on its type, the build or the
//! thread. The count belongs to the thread: a call from inside a `Serialize` or `Deserialize` adds to it.

use std::cell::Cell;

use super::fault::{Fault, Problem};

/// Most values never go deeper than this, and so pay for measuring the stack only once.
pub(super) const UNMEASURED_LEVELS: usize = 16;
/// What those levels may use, or any deeper one, with whatever it drops when it fails.
const RED_ZONE: usize = 512 << 10;
const SEGMENT: usize = 8 << 20;
/// Stops a value that never ends, however high the limit on levels is set.
const MAX_STACK: usize = 1 << 30;

thread_local! {
    static LEVELS: Cell<usize> = const { Cell::new(0) };
    static GROWN: Cell<usize> = const { Cell::new(0) };
}

/// Counts as one level until it is dropped, even by a panic.
pub(super) struct Level {
    outer: usize,
}

impl Level {
    #[inline]
    pub fn enter(max_depth: usize) -> Result<Level, Fault> {
        Self::try_enter(max_depth).ok_or_else(|| Problem::TooDeep(LEVELS.get()).into())
    }

    #[inline]
    pub fn try_enter(max_depth: usize) -> Option<Level> {
        (LEVELS.get() < max_depth).then(|| Self::enter_many(1))
    }

    #[inline]
    pub fn enter_many(levels: usize) -> Level {
        Level { outer: LEVELS.replace(LEVELS.get() + levels) }
    }

    /// Whether the room that its call began with is enough for it.
    #[inline]
    pub fn is_shallow(&self) -> bool {
        self.outer < UNMEASURED_LEVELS
    }

    /// Does this level's work, inside a call that began [`with_room`].
    #[inline]
    pub fn run<R>(self, reserve: usize, work: impl FnOnce() -> R) -> R {
        if self.is_shallow() || has_room(reserve) { work() } else { grow(reserve, work) }
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        LEVELS.set(self.outer);
    }
}

#[inline]
pub(super) fn levels() -> usize {
    LEVELS.get()
}

/// The bytes of stack that the open levels have added to the thread's own.
#[inline]
pub(super) fn grown() -> usize {
    GROWN.get()
}

#[inline]
pub(super) fn is_exhausted() -> bool {
    GROWN.get() >= MAX_STACK
}

#[inline]
pub(super) fn has_room(reserve: usize) -> bool {
    stacker::remaining_stack().is_some_and(|left| left >= RED_ZONE + reserve)
}

/// Does `work` where `reserve` bytes of stack are free, beyond what any level has.
#[inline]
pub(super) fn with_room<R>(reserve: usize, work: impl FnOnce() -> R) -> R {
    if has_room(reserve) { work() } else { grow(reserve, work) }
}

#[cold]
#[inline(never)]
fn grow<R>(reserve: usize, work: impl FnOnce() -> R) -> R {
    let _growth = Growth(GROWN.replace(GROWN.get() + SEGMENT + reserve));
    stacker::grow(SEGMENT + reserve, work)
}

struct Growth(usize);

impl Drop for Growth {
    fn drop(&mut self) {
        GROWN.set(self.0);
    }
}
