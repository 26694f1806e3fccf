//! Ending a run from outside.

use super::Phase;
use crate::error::{Error, Result};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Default)]
pub struct Stop {
    /// Generated code reads this word.
    flag: AtomicU32,
    reason: OnceLock<Error>,
    compiles: AtomicU32,
}

impl Stop {
    /// The first reason is the one that the run fails with.
    pub fn request(&self, reason: Error) {
        self.reason.get_or_init(|| reason);
        self.flag.store(1, Ordering::Release);
    }

    pub fn check(&self) -> Result<()> {
        self.reason.get().cloned().map_or(Ok(()), Err)
    }

    pub fn flag(&self) -> &AtomicU32 {
        &self.flag
    }

    /// For what an engine compiles late, which no timeout should count.
    pub fn while_compiling<R>(&self, compile: impl FnOnce() -> R) -> R {
        self.compiles.fetch_add(1, Ordering::Relaxed);
        let result = Phase::Compiling.time(compile);
        self.compiles.fetch_sub(1, Ordering::Relaxed);
        result
    }

    pub fn is_compiling(&self) -> bool {
        self.compiles.load(Ordering::Relaxed) > 0
    }
}
