//! Numbers that are never repeated within the process.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Every decode takes a number. Threads draw them in blocks so that they do not contend for one counter.
const BLOCK: u64 = 1 << 24;

pub(crate) fn next() -> u64 {
    static NEXT_BLOCK: AtomicU64 = AtomicU64::new(BLOCK);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });

    let mut number = NEXT.get();
    if number.is_multiple_of(BLOCK) {
        number = NEXT_BLOCK.fetch_add(BLOCK, Ordering::Relaxed);
    }
    NEXT.set(number + 1);
    number
}
