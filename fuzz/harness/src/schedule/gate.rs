//! Where a thread waits for the baton.
//!
//! Coverage repeats exactly only if a thread runs no instrumented branch between giving the baton away
//! and blocking. POSIX semaphores do all of that inside libc. Elsewhere a condition variable keeps the
//! schedule just as exact, but coverage counts may wobble.

pub(super) use platform::Gate;

/// Soundness: a gate is leaked before it is initialised, so the semaphore never moves and is never
/// destroyed, and semaphores are made to be used from several threads at once.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod platform {
    use std::cell::UnsafeCell;
    use std::mem::MaybeUninit;

    pub struct Gate(UnsafeCell<MaybeUninit<libc::sem_t>>);

    // SAFETY: the cell is only ever handed to the `sem_*` functions, which synchronise themselves.
    unsafe impl Sync for Gate {}

    impl Gate {
        pub fn leak() -> &'static Gate {
            let gate = Box::leak(Box::new(Gate(UnsafeCell::new(MaybeUninit::uninit()))));
            // SAFETY: the pointer is valid, and no other thread has it yet.
            assert_eq!(unsafe { libc::sem_init(gate.0.get().cast(), 0, 0) }, 0);
            gate
        }

        /// Lets the thread at `next` go, and waits here.
        #[inline(never)]
        pub fn pass_to(&self, next: &Gate) {
            // SAFETY: both were initialised by `leak`.
            let waited = unsafe {
                libc::sem_post(next.0.get().cast());
                libc::sem_wait(self.0.get().cast())
            };
            // A signal, such as libFuzzer's timer, is the only thing that can end the wait early.
            if waited != 0 {
                self.wait();
            }
        }

        pub fn wait(&self) {
            // SAFETY: it was initialised by `leak`.
            while unsafe { libc::sem_wait(self.0.get().cast()) } != 0 {}
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::sync::{Condvar, Mutex, PoisonError};

    #[derive(Default)]
    pub struct Gate(Mutex<bool>, Condvar);

    impl Gate {
        pub fn leak() -> &'static Gate {
            Box::leak(Box::default())
        }

        /// Lets the thread at `next` go, and waits here.
        pub fn pass_to(&self, next: &Gate) {
            *next.0.lock().unwrap_or_else(PoisonError::into_inner) = true;
            next.1.notify_one();
            self.wait();
        }

        pub fn wait(&self) {
            let open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            *self.1.wait_while(open, |open| !*open).unwrap_or_else(PoisonError::into_inner) = false;
        }
    }
}
