//! Work off the calling thread: a plan, or the reading of a texture.

use super::environment::{clean_up_later, is_ending};
use super::plan::{Ending, PlanSettings, decode_plan, ending_of};
use super::texture::texture_in;
use super::values::{Bytes, check_apart};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{Outcome, Stop, Task};
use napi::bindgen_prelude::*;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    static STARTED: RefCell<Vec<Arc<Task<Outcome>>>> = RefCell::default();
}

#[napi]
pub struct Job {
    task: Arc<Task<Outcome>>,
}

/// The memory of `arrays`, for a job to fill after this call has returned.
///
/// # Safety
/// The result must be used only by a job that is started with `on_end`. JavaScript must leave the
/// arrays alone until that job has ended.
unsafe fn lend(arrays: Vec<Unknown>, on_end: &Function<(), ()>) -> error::Result<Vec<&'static mut [u8]>> {
    let hold = || {
        let memory = arrays.iter().map(|array| Bytes::from_unknown(*array)).collect::<Result<Vec<_>>>()?;
        on_end.coerce_to_object()?.set("arrays", arrays)?;
        Ok(memory)
    };
    let memory: Vec<Bytes> = hold().map_err(|error: Error| Code::Argument.error(&*error.reason))?;
    check_apart(&memory, &memory)?;
    // SAFETY: they do not overlap. `on_end` now keeps them alive, the job keeps `on_end` until it has
    // ended, and `end_jobs` runs before the environment's memory is freed.
    memory.iter().map(|array| unsafe { array.as_exclusive() }).collect()
}

/// The process stays alive until `on_end` has been called, and so does all that it refers to.
fn start(
    env: &Env,
    on_end: Function<(), ()>,
    work: impl FnOnce(&Stop) -> error::Result<Outcome> + Send + 'static,
) -> error::Result<Job> {
    let on_end = clean_up_later(env).and_then(|()| on_end.build_threadsafe_function::<()>().build());
    let on_end = on_end.map_err(|error| Code::Device.error(&*error.reason))?;
    let task = Task::start(work, move || _ = on_end.call((), ThreadsafeFunctionCallMode::NonBlocking))?;
    STARTED.with_borrow_mut(|started| {
        started.retain(|task| !task.has_ended());
        started.push(task.clone());
    });
    Ok(Job { task })
}

/// Stops this thread's jobs and waits for them. They must not outlive its memory, nor run in a
/// driver while the process exits.
#[napi(catch_unwind)]
pub fn end_jobs() {
    let started = STARTED.take();
    started.iter().for_each(|task| task.cancel(Code::Device.error("the thread is ending")));
    started.iter().for_each(|task| task.wait(|| false));
}

#[napi]
impl Job {
    #[napi(factory)]
    pub fn run(
        env: &Env,
        words: Bytes,
        settings: PlanSettings,
        results: Vec<Unknown>,
        on_end: Function<(), ()>,
    ) -> Result<Self, Status> {
        guarded(|| {
            // SAFETY: `lib/` has just made the arrays, and shows them to nobody until the job has ended.
            let plan = decode_plan(&words, settings, &[], unsafe { lend(results, &on_end) }?)?;
            start(env, on_end, |stop| plan.run(stop, None))
        })
    }

    #[napi(factory)]
    pub fn read(env: &Env, slot: u32, into: Unknown, on_end: Function<(), ()>) -> Result<Self, Status> {
        guarded(|| {
            // SAFETY: as in `run`.
            let (texture, mut into) = (texture_in(slot)?, unsafe { lend(vec![into], &on_end) }?);
            start(env, on_end, move |_| texture.read(into[0]).map(|()| Outcome::default()))
        })
    }

    /// It then fails, unless it has ended already.
    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.task.cancel(Code::Timeout.error("the call was stopped"));
    }

    /// Blocks until the job has ended. Its textures count as memory of `group`.
    #[napi]
    pub fn finish<'env>(&self, env: &'env Env, group: u32) -> Result<Ending<'env>, Status> {
        guarded(|| {
            self.task.wait(|| is_ending(env));
            ending_of(env, self.task.take_outcome().transpose()?.unwrap_or_default(), group)
        })
    }
}
