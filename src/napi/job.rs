//! Work off the calling thread: a plan, or the reading of a texture.

use super::environment::{clean_up_later, is_ending};
use super::program::{Uniform, program_in};
use super::slots::{Contents, fill};
use super::texture::texture_in;
use super::values::{Bytes, decode_call, decode_steps, duration};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{InputType, Item, Outcome, Plan, Stage, Stop, Task, Texture};
use napi::bindgen_prelude::*;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use std::cell::RefCell;
use std::sync::Arc;

thread_local! {
    static STARTED: RefCell<Vec<Arc<Task<Outcome>>>> = RefCell::default();
}

#[napi(object)]
pub struct StageSettings {
    pub program: u32,
    pub uniforms: Vec<Uniform>,
    pub timeout: f64,
}

#[napi(object)]
pub struct PlanSettings {
    /// The slots of the items that have memory.
    pub memory: Vec<u32>,
    pub stages: Vec<StageSettings>,
    /// Twice each item's position, plus one if it will be read.
    pub wanted: Vec<u32>,
    pub timeout: f64,
    pub threads: bool,
}

#[napi(object)]
pub struct Ending {
    pub written: Vec<u32>,
    /// The bytes of each texture that `take` has.
    pub sizes: Vec<f64>,
    pub fallback: Option<String>,
}

#[napi]
pub struct Job {
    task: Arc<Task<Outcome>>,
    textures: Vec<Option<Texture>>,
}

fn plan_of(items: &Bytes, steps: &Bytes, settings: PlanSettings) -> error::Result<Plan> {
    let ((types, mut params), mut slots) = (decode_call(items)?, settings.memory.into_iter());
    let item = |ty: InputType| {
        let slot = matches!(ty, InputType::Array { .. }).then(|| slots.next().unwrap_or(u32::MAX));
        let params = params.split_off(..ty.param_count()).unwrap_or_default().into();
        Ok(Item { ty, params, memory: slot.map(texture_in).transpose()? })
    };
    let stage = |StageSettings { program, uniforms, timeout }| {
        let uniforms = uniforms.into_iter().map(Into::into).collect();
        Ok(Stage { kernel: program_in(program)?.kernel.clone(), uniforms, timeout: duration(timeout) })
    };
    Ok(Plan {
        items: types.into_iter().map(item).collect::<error::Result<_>>()?,
        stages: settings.stages.into_iter().map(stage).collect::<error::Result<_>>()?,
        steps: decode_steps(steps)?,
        wanted: settings.wanted.into_iter().map(|code| (code as usize / 2, code % 2 == 1)).collect(),
        timeout: duration(settings.timeout),
        may_use_threads: settings.threads,
    })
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
    Ok(Job { task, textures: Vec::new() })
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
    /// `items` is written as a call is, but with no output size or seed.
    #[napi(factory)]
    pub fn run(
        env: &Env,
        items: Bytes,
        steps: Bytes,
        settings: PlanSettings,
        on_end: Function<(), ()>,
    ) -> Result<Self, Status> {
        guarded(|| plan_of(&items, &steps, settings).and_then(|plan| start(env, on_end, |stop| plan.run(stop))))
    }

    /// `on_end` must refer to `into`, which nothing else may use until the job has ended.
    #[napi(factory)]
    pub fn read(env: &Env, slot: u32, into: Bytes, on_end: Function<(), ()>) -> Result<Self, Status> {
        guarded(|| {
            // SAFETY: `lib/` keeps to the above, and `end_jobs` runs before the environment's memory is freed.
            let (texture, into) = (texture_in(slot)?, unsafe { into.lend() });
            start(env, on_end, move |_| texture.read(into).map(|()| Outcome::default()))
        })
    }

    /// It then fails, unless it has ended already.
    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.task.cancel(Code::Timeout.error("the call was stopped"));
    }

    /// Blocks until the job has ended.
    #[napi]
    pub fn finish(&mut self, env: &Env) -> Result<Ending, Status> {
        guarded(|| {
            self.task.wait(|| is_ending(env));
            let Outcome { written, textures, fallback } = self.task.take_outcome().transpose()?.unwrap_or_default();
            let sizes = textures.iter().map(|texture| texture.size() as f64).collect();
            self.textures = textures.into_iter().map(Some).collect();
            Ok(Ending { written: written.into_iter().map(|item| item as u32).collect(), sizes, fallback })
        })
    }

    /// Moves one of the results to a slot.
    #[napi(catch_unwind)]
    pub fn take(&mut self, env: &Env, index: u32, slot: u32) {
        let texture = self.textures.get_mut(index as usize).and_then(Option::take);
        fill(env, slot, texture.map(Contents::Texture).unwrap_or_default());
    }
}
