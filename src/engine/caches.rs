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
pub struct Spares<T> {
    buffers: Vec<(usize, T)>,
    pub most_bytes: usize,
}

impl<T> Spares<T> {
    const MAX_COUNT: usize = 32;

    #[expect(clippy::new_without_default, reason = "statics need a const constructor")]
    pub const fn new() -> Self {
        Spares { buffers: Vec::new(), most_bytes: 128 << 20 }
    }

    pub fn take(&mut self, bytes: usize) -> Option<T> {
        let index = self.buffers.iter().rposition(|(size, _)| *size == bytes)?;
        Some(self.buffers.remove(index).1)
    }

    pub fn bytes(&self) -> usize {
        self.buffers.iter().map(|(size, _)| size).sum()
    }

    pub fn take_all(&mut self) -> Vec<T> {
        self.buffers.drain(..).map(|(_, buffer)| buffer).collect()
    }

    /// Gives the oldest buffers, which no longer fit.
    pub fn put(&mut self, bytes: usize, buffer: T) -> Vec<T> {
        self.buffers.push((bytes, buffer));
        let mut evicted = Vec::new();
        while self.buffers.len() > Self::MAX_COUNT || self.bytes() > self.most_bytes {
            evicted.push(self.buffers.remove(0).1);
        }
        evicted
    }
}
