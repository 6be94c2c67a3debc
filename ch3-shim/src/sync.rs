//! A mutex for state that must stay usable after a panic was caught at the C boundary.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that is never poisoned.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// Wraps a value.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for sole access.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy of the value.
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.lock().clone()
    }

    /// Replaces the value. The old one is dropped outside the lock.
    pub fn set(&self, value: T) {
        let _old = std::mem::replace(&mut *self.lock(), value);
    }
}
