//! What engines keep for later.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A panic is reported to the call that met it, and the data stays usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Made once, by one thread. A failure is not kept, since the memory that it lacked may come back.
pub struct Once<T>(OnceLock<T>, Mutex<()>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Once(OnceLock::new(), Mutex::new(()))
    }
}

impl<T> Once<T> {
    pub fn of(made: T) -> Self {
        Once(made.into(), Mutex::new(()))
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    #[inline]
    pub fn get_or_make<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        if let Some(made) = self.0.get() {
            return Ok(made);
        }
        let _turn = lock(&self.1);
        self.0.get().map_or_else(|| make().map(|made| self.0.get_or_init(|| made)), Ok)
    }
}

/// Freed buffers, kept because a loop is about to ask for the same sizes again.
pub struct Spares<T>(Vec<(usize, T)>);

impl<T> Spares<T> {
    const MAX_BYTES: usize = 128 << 20;
    const MAX_COUNT: usize = 32;

    #[expect(clippy::new_without_default, reason = "statics need a const constructor")]
    pub const fn new() -> Self {
        Spares(Vec::new())
    }

    pub fn take(&mut self, bytes: usize) -> Option<T> {
        let index = self.0.iter().rposition(|(size, _)| *size == bytes)?;
        Some(self.0.remove(index).1)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(size, _)| size).sum()
    }

    pub fn take_all(&mut self) -> Vec<T> {
        self.0.drain(..).map(|(_, buffer)| buffer).collect()
    }

    /// Gives the oldest buffers, which no longer fit.
    pub fn put(&mut self, bytes: usize, buffer: T) -> Vec<T> {
        self.0.push((bytes, buffer));
        let mut evicted = Vec::new();
        while self.0.len() > Self::MAX_COUNT || self.bytes() > Self::MAX_BYTES {
            evicted.push(self.0.remove(0).1);
        }
        evicted
    }
}
