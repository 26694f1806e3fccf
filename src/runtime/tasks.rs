//! Work off the caller's thread. The threads are the addon's own, and end when they are idle.
//!
//! They are not rayon's: one of those that waits for another pool takes on more work meanwhile, so
//! a short call would end only after a long one.

use super::watch::TICK;
use crate::engine::{Stop, cores, lock};
use crate::error::{Code, Result, caught};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

const LINGER: Duration = Duration::from_secs(10);
/// More than there are cores, so that a few long calls hold up no others.
const LEAST_THREADS: usize = 16;

struct Queue {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    idle: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: VecDeque::new(), threads: 0, idle: 0 });
static ARRIVED: Condvar = Condvar::new();

fn serve() {
    let mut queue = lock(&QUEUE);
    while let Some(work) = queue.waiting.pop_front() {
        drop(queue);
        work();
        queue = lock(&QUEUE);
        queue.idle += 1;
        (queue, _) = ARRIVED
            .wait_timeout_while(queue, LINGER, |queue| queue.waiting.is_empty())
            .unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
    }
    queue.threads -= 1;
}

fn submit(work: Box<dyn FnOnce() + Send>) -> Result<()> {
    let mut queue = lock(&QUEUE);
    if queue.idle <= queue.waiting.len() && queue.threads < cores().max(LEAST_THREADS) {
        match std::thread::Builder::new().name("gpurs-async".into()).spawn(serve) {
            Ok(_) => queue.threads += 1,
            Err(error) if queue.threads == 0 => {
                return Err(Code::Limit.error(format!("could not start a thread: {error}")));
            }
            Err(_) => {}
        }
    }
    queue.waiting.push_back(work);
    ARRIVED.notify_one();
    Ok(())
}

type Work<T> = Box<dyn FnOnce(&Task<T>) + Send>;

pub struct Task<T> {
    pub stop: Stop,
    /// Until some thread takes it on.
    work: Mutex<Option<Work<T>>>,
    outcome: Mutex<Option<Result<T>>>,
    /// Set after the last use of anything that the caller owns.
    has_ended: Mutex<bool>,
    ended: Condvar,
}

impl<T: Send + 'static> Task<T> {
    /// `notify` is called once the outcome is there.
    pub fn start(
        work: impl FnOnce(&Stop) -> Result<T> + Send + 'static,
        notify: impl FnOnce() + Send + 'static,
    ) -> Result<Arc<Self>> {
        let whole: Work<T> = Box::new(|task| {
            let outcome = caught(|| task.stop.check().and_then(|()| work(&task.stop)));
            *lock(&task.outcome) = Some(outcome);
            notify();
        });
        let (stop, outcome, has_ended, ended) = Default::default();
        let task = Arc::new(Task { stop, work: Mutex::new(Some(whole)), outcome, has_ended, ended });
        let queued = task.clone();
        submit(Box::new(move || queued.run())).map(|()| task)
    }

    fn run(&self) {
        let Some(work) = lock(&self.work).take() else { return };
        work(self);
        *lock(&self.has_ended) = true;
        self.ended.notify_all();
    }

    /// One that no thread has taken on ends at once.
    pub fn cancel(&self, reason: crate::error::Error) {
        self.stop.request(reason);
        self.run();
    }

    pub fn has_ended(&self) -> bool {
        *lock(&self.has_ended)
    }

    /// Blocks until it has ended, and cancels it once `is_abandoned`.
    pub fn wait(&self, is_abandoned: impl Fn() -> bool) {
        while !self.has_ended() {
            if is_abandoned() {
                self.cancel(Code::Device.error("the thread is ending"));
            }
            drop(self.ended.wait_timeout_while(lock(&self.has_ended), TICK, |has_ended| !*has_ended));
        }
    }

    pub fn take_outcome(&self) -> Option<Result<T>> {
        lock(&self.outcome).take()
    }
}
