//! Where a call's time goes, for `kernel.profile()`.
//!
//! A profile belongs to the thread that started it, so other calls in the process do not count. Code
//! that hands work to another thread hands over the profile too.

use super::lock;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// All other time is spent running.
#[derive(Clone, Copy)]
pub enum Phase {
    Copying,
    Compiling,
    ReadingBack,
}

/// It runs while any thread is in its phase.
#[derive(Default)]
struct Clock {
    users: usize,
    since: Option<Instant>,
    total: Duration,
}

/// The default is none, and measures nothing.
#[derive(Clone, Default)]
pub struct Profile(Option<Arc<Mutex<[Clock; 3]>>>);

thread_local! {
    static CURRENT: RefCell<Profile> = RefCell::default();
}

impl Profile {
    pub fn started() -> Profile {
        Profile(Some(Arc::default()))
    }

    pub fn current() -> Profile {
        CURRENT.with_borrow(Profile::clone)
    }

    /// Makes it this thread's, and gives the one that was.
    pub fn install(self) -> Profile {
        CURRENT.replace(self)
    }

    /// For a thread that does `work` on another's behalf.
    pub fn during<R>(&self, work: impl FnOnce() -> R) -> R {
        let own = self.clone().install();
        let result = work();
        own.install();
        result
    }

    pub fn total(&self, phase: Phase) -> Duration {
        self.0.as_ref().map_or(Duration::ZERO, |clocks| lock(clocks)[phase as usize].total)
    }
}

impl Phase {
    pub fn time<R>(self, work: impl FnOnce() -> R) -> R {
        let Profile(Some(clocks)) = Profile::current() else { return work() };
        {
            let clock = &mut lock(&clocks)[self as usize];
            clock.users += 1;
            clock.since.get_or_insert_with(Instant::now);
        }
        let result = work();
        let clock = &mut lock(&clocks)[self as usize];
        clock.users -= 1;
        if let Some(since) = clock.since.take_if(|_| clock.users == 0) {
            clock.total += since.elapsed();
        }
        result
    }
}
