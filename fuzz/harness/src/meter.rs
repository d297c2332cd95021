//! A global allocator that counts, so that a decoder's memory can be held to a budget.
//!
//! A large reservation that is never touched costs no resident memory, so nothing else would notice it.
//!
//! Soundness: every method passes its arguments unchanged to the inner allocator, or returns null,
//! which `GlobalAlloc` allows. The bookkeeping is a `const` thread-local with no destructor, so it
//! neither allocates nor unwinds.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

/// What one thread may hold while it checks a case. Past this, allocation fails and the process aborts
/// with Rust's "memory allocation of N bytes failed". It is under libFuzzer's own 2 GiB limit.
const CASE_CAP_BYTES: isize = 3 << 29;

/// Wraps an allocator. A program that calls [`measure`] must install it:
///
/// ```
/// use truecopy_harness::meter::Meter;
///
/// #[global_allocator]
/// static METER: Meter = Meter::new(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug)]
pub struct Meter<A = System>(A);

impl<A> Meter<A> {
    /// A meter over `inner`. Outside [`measure`] it adds one thread-local load to each call.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }
}

/// What some work asked of the allocator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Allocations and reallocations.
    pub allocations: u64,
    /// The most that was held at once, over what was held at the start.
    pub peak_bytes: u64,
}

struct Counters {
    on: Cell<bool>,
    cap: Cell<isize>,
    allocations: Cell<u64>,
    live: Cell<isize>,
    peak: Cell<isize>,
}

thread_local! {
    static COUNTERS: Counters = const {
        Counters {
            on: Cell::new(false),
            cap: Cell::new(isize::MAX),
            allocations: Cell::new(0),
            live: Cell::new(0),
            peak: Cell::new(0),
        }
    };
}

/// Notes a change in the bytes held; false if it would pass the cap.
#[inline]
fn admit(growth: isize, allocations: u64) -> bool {
    COUNTERS.with(|counters| {
        if !counters.on.get() {
            return true;
        }
        let live = counters.live.get().saturating_add(growth);
        if live > counters.cap.get() {
            return false;
        }
        counters.live.set(live);
        counters.peak.set(counters.peak.get().max(live));
        counters.allocations.set(counters.allocations.get().wrapping_add(allocations));
        true
    })
}

// SAFETY: see the module's note.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Meter<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises pass through unchanged.
        if admit(layout.size() as isize, 1) { unsafe { self.0.alloc(layout) } } else { std::ptr::null_mut() }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if !admit(layout.size() as isize, 1) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if !admit(new_size as isize - layout.size() as isize, 1) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { self.0.realloc(block, layout, new_size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        admit(-(layout.size() as isize), 0);
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Counting is on while one of these lives. Dropping it, even in a panic, puts things back.
struct Scope {
    was_on: bool,
    cap: isize,
    peak: isize,
}

impl Scope {
    fn enter(allowance: isize) -> Self {
        COUNTERS.with(|counters| {
            let (live, cap) = (counters.live.get(), counters.cap.get());
            counters.cap.set(cap.min(live.saturating_add(allowance)));
            Self { was_on: counters.on.replace(true), cap, peak: counters.peak.replace(live) }
        })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        COUNTERS.with(|counters| {
            counters.on.set(self.was_on);
            counters.cap.set(self.cap);
            counters.peak.set(counters.peak.get().max(self.peak));
            if !self.was_on {
                counters.live.set(0);
            }
        });
    }
}

/// Runs `work`, and says what it allocated on this thread. `None`, without running it, if no [`Meter`]
/// is installed.
pub fn measure<T>(work: impl FnOnce() -> T) -> Option<(T, Usage)> {
    let read =
        || COUNTERS.with(|counters| (counters.allocations.get(), counters.live.get(), counters.peak.get()));
    let _scope = Scope::enter(isize::MAX);
    let (before_probe, ..) = read();
    drop(black_box(Box::new(0_u8)));
    let (allocations, live, _) = read();
    if allocations == before_probe {
        return None;
    }
    COUNTERS.with(|counters| counters.peak.set(live));
    let result = work();
    let (after, _, peak) = read();
    Some((result, Usage { allocations: after - allocations, peak_bytes: (peak - live) as u64 }))
}

/// Runs `work` uncounted. Starting a thread allocates here what is freed there, which would look like a leak.
pub(crate) fn paused<T>(work: impl FnOnce() -> T) -> T {
    let _scope = Scope::enter(isize::MAX);
    COUNTERS.with(|counters| counters.on.set(false));
    work()
}

/// Runs `work` under the cap on memory for one case, as a [`Runner`](crate::pipeline::Runner) does.
pub fn capped<T>(work: impl FnOnce() -> T) -> T {
    let _scope = Scope::enter(CASE_CAP_BYTES);
    work()
}
