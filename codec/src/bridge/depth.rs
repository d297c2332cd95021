//! Bounds serde's recursion, by levels and by the stack that they take.
//!
//! A count alone is not enough, since the size of a level depends on the type and the build. The count
//! belongs to the thread, so a call made from inside a `Serialize` or `Deserialize` adds to the outer one.

use std::cell::Cell;

use super::fault::{Fault, Problem};

/// Half of what Rust gives a new thread.
const STACK_BYTES: usize = 1 << 20;
/// Serde replays what it has buffered without calling us, so the stack for that is set aside beforehand.
const REPLAY_BYTES_PER_LEVEL: usize = 2048;
/// Most values never go deeper than this, and so never pay for measuring.
const UNMEASURED_LEVELS: usize = 32;

thread_local! {
    static LEVELS: Cell<usize> = const { Cell::new(0) };
    /// Where the stack stood at the outermost level.
    static BASE: Cell<usize> = const { Cell::new(0) };
}

/// Counts as one level until it is dropped, even by a panic.
pub(super) struct Level(());

impl Level {
    /// `buffered` says how many of the open levels serde is buffering.
    #[inline]
    pub fn enter(max_depth: usize, buffered: usize) -> Result<Level, Fault> {
        let open = LEVELS.get();
        if open == 0 {
            BASE.set(stack_position());
        }
        if open >= max_depth || (open >= UNMEASURED_LEVELS && is_stack_spent(buffered)) {
            return Err(Problem::TooDeep(open).into());
        }
        LEVELS.set(open + 1);
        Ok(Level(()))
    }
}

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        LEVELS.set(LEVELS.get() - 1);
    }
}

fn is_stack_spent(buffered: usize) -> bool {
    let here = stack_position();
    // AddressSanitizer gives a local a new place off the stack on each call, and then only levels count.
    BASE.get().abs_diff(here) + buffered * REPLAY_BYTES_PER_LEVEL > STACK_BYTES && here == stack_position()
}

#[inline(never)]
fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}
