//! Makes a stack overflow leave a crash file when there is no sanitizer.
//!
//! libFuzzer saves the input in a signal handler, which after an overflow can only run on an alternate
//! stack. Rust gives threads one only under its own `main`, and libFuzzer supplies `main` here. Stable Rust
//! has no hook for a new thread, so each thread gets its stack when it first allocates.
//!
//! Soundness: the allocator passes its arguments unchanged to another. The alternate stack is a `const`
//! thread-local with no destructor: it lives as long as its thread, and only the kernel touches it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, UnsafeCell};
use std::{mem, ptr};

/// Room for two nested handlers, the second of which formats text and writes a file.
const STACK_BYTES: usize = 128 << 10;

thread_local! {
    static IS_INSTALLED: Cell<bool> = const { Cell::new(false) };
    static STACK: UnsafeCell<[u8; STACK_BYTES]> = const { UnsafeCell::new([0; STACK_BYTES]) };
}

#[cfg(feature = "hunt")]
const INNER: mimalloc::MiMalloc = mimalloc::MiMalloc;
/// A sanitizer sees only what the system allocator does.
#[cfg(not(feature = "hunt"))]
const INNER: std::alloc::System = std::alloc::System;

/// An allocator that also gives each thread that uses it an alternate signal stack.
pub struct Installer;

// SAFETY: see the module's note.
unsafe impl GlobalAlloc for Installer {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_INSTALLED.replace(true) {
            install();
        }
        probe_stack();
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { INNER.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        probe_stack();
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { INNER.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        probe_stack();
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { INNER.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        probe_stack();
        // SAFETY: the caller's promises pass through unchanged.
        unsafe { INNER.dealloc(block, layout) }
    }
}

/// Overflows now if the system allocator would. An overflow inside it would leave its lock held, and
/// libFuzzer's handler, which allocates, would wait for that lock for ever. That handler does not use
/// mimalloc, so with it there is nothing to do.
#[cfg_attr(not(feature = "hunt"), inline(never))]
fn probe_stack() {
    // The compiler touches each page of a frame this large.
    #[cfg(not(feature = "hunt"))]
    std::hint::black_box(&mut mem::MaybeUninit::<[u8; 8 << 10]>::uninit());
}

/// Leaves alone a stack that a sanitizer has installed.
#[cold]
fn install() {
    let ours = libc::stack_t { ss_sp: STACK.with(UnsafeCell::get).cast(), ss_flags: 0, ss_size: STACK_BYTES };
    let mut present = ours;
    // SAFETY: both structures are valid, and the stack outlives every signal to this thread.
    unsafe {
        if libc::sigaltstack(ptr::null(), &mut present) == 0 && present.ss_flags & libc::SS_DISABLE != 0 {
            libc::sigaltstack(&ours, ptr::null_mut());
        }
    }
}

/// libFuzzer's handler stays on the alternate stack, and calls this one, if this one was there first.
/// A sanitizer's handler is left alone.
pub fn catch_overflows() {
    extern "C" fn on_fault(_: libc::c_int, _: *mut libc::siginfo_t, _: *mut libc::c_void) {
        const NOTE: &str =
            "\nsegmentation fault: in safe Rust, this means a thread has overflowed its stack\n";
        // SAFETY: the text is valid for its length, and both calls are allowed in a signal handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, NOTE.as_ptr().cast(), NOTE.len());
            libc::abort();
        }
    }
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO calls for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        if libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
        {
            action.sa_sigaction = on_fault as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
        }
    }
}
