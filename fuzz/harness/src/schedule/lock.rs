//! A lock that the scheduler understands, so that it may be held across a scheduling point.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, TryLockError};

use super::{pause, wait_until, wake_waiters};

/// A mutex that may be held across a scheduling point.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

/// Opens its [`Lock`] when it is dropped.
pub struct Held<'a, T>(MutexGuard<'a, T>);

impl<T> Lock<T> {
    /// An open lock around `value`.
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// A scheduling point, then the lock. A panic does not poison it.
    pub fn lock(&self) -> Held<'_, T> {
        pause();
        Held(wait_until(|| match self.0.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }))
    }
}

impl<T> Drop for Held<'_, T> {
    /// The mutex opens just after this, and before any woken thread can get the baton.
    fn drop(&mut self) {
        wake_waiters();
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
