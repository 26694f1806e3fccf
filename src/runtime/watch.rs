//! Stops a run that has taken too long, or that nobody waits for any more.

use crate::engine::{Attempt, LateStatus, Profile, Stop};
use crate::error::Code;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

pub const TICK: Duration = Duration::from_millis(5);
/// Work up to here is over in about a millisecond, and up to a hundred times that in a moment.
const BRIEF: f64 = 2e6;

/// Whether a Worker that is told to end should not have to wait for this much work.
pub(super) fn is_long(most_work: f64) -> bool {
    most_work > 100.0 * BRIEF
}

#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub stop: &'a Stop,
    pub timeout: Option<Duration>,
    /// Whether the calling thread has been told to end. Only that thread may ask.
    pub is_abandoned: Option<&'a dyn Fn() -> bool>,
    pub late_status: Option<&'a LateStatus>,
    pub may_use_threads: bool,
}

impl Watch<'_> {
    pub(super) fn may_time_out(&self, most_work: f64) -> bool {
        self.timeout.is_some() && most_work > BRIEF
    }

    pub(super) fn needs_thread(&self, most_work: f64) -> bool {
        self.may_time_out(most_work) || self.is_abandoned.is_some() && is_long(most_work)
    }

    /// Work that may be long goes to another thread, so that this one is free to stop it.
    pub(super) fn over<R: Send>(&self, most_work: f64, work: impl FnOnce() -> Attempt<R> + Send) -> Attempt<R> {
        if !self.needs_thread(most_work) {
            return work();
        }
        std::thread::scope(|scope| {
            let ((running, has_ended), profile) = (channel::<()>(), Profile::current());
            let thread = std::thread::Builder::new().name("gpurs-run".into()).spawn_scoped(scope, move || {
                let _running = running;
                profile.during(work)
            });
            let thread = thread.map_err(|error| Code::Limit.error(format!("could not start a thread: {error}")))?;
            let (mut spent, mut last) = (Duration::ZERO, Instant::now());
            let tick = self.timeout.map_or(TICK, |timeout| timeout.clamp(TICK / 5, TICK));
            while has_ended.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
                let since = std::mem::replace(&mut last, Instant::now()).elapsed();
                spent += if self.stop.is_compiling() { Duration::ZERO } else { since };
                if let Some(timeout) = self.timeout.filter(|timeout| spent >= *timeout) {
                    let limit = timeout.as_micros() as f64 / 1000.0;
                    self.stop.request(
                        Code::Timeout
                            .error(format!("the kernel was stopped, as its `timeout` of {limit} ms had passed")),
                    );
                }
                if self.is_abandoned.is_some_and(|is_abandoned| is_abandoned()) {
                    self.stop.request(Code::Device.error("the thread is ending"));
                }
            }
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
