//! The GL engine: compute shaders over storage buffers, on an EGL context with no surface.
//!
//! Each device has one context at a time, on a thread of its own for the life of the process. So any thread
//! may use the engine or drop its objects, and other GL users in the process are never disturbed.

mod buffers;
mod capabilities;
mod context;
#[cfg(not(any(windows, target_vendor = "apple")))]
mod devices;
#[cfg(unix)]
mod exit;
mod identity;
mod kernel;
mod probe;
mod program;
mod queue;
mod run;
mod slices;
mod surfaceless;
mod thread;

pub use capabilities::Capabilities;
pub use identity::Identity;

use crate::compiler::ir::{Element, Program, Reduction, Scalar};
use crate::compiler::shader::{self, Quirks, Target};
use crate::compiler::{Features, MulAdd, with_deep_stack};
use crate::engine::{Attempt, Engine, Executable, Storage, lock};
use buffers::GlStorage;
use context::{Api, Context};
use kernel::GlKernel;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use thread::GlThread;

pub const INSTALL_HINT: &str = "Install your GPU's driver with its EGL library, or Mesa for software GL \
    (Debian: libegl1 libegl-mesa0 libgl1-mesa-dri).";

type Connect = dyn Fn(Api) -> Result<Context, String> + Send + Sync;

/// A way to make a context. Listing these is cheap; opening one loads its driver.
#[derive(Clone)]
pub struct Adapter {
    pub identity: Identity,
    connect: Arc<Connect>,
}

/// `GPURS_LIBEGL` names a library to use in place of the system's.
pub fn adapters() -> Result<Vec<Adapter>, String> {
    let library = std::env::var_os("GPURS_LIBEGL").filter(|path| !path.is_empty());
    #[cfg(not(any(windows, target_vendor = "apple")))]
    if let Some(adapters) = library.is_none().then(devices::adapters).filter(|adapters| !adapters.is_empty()) {
        let (identities, list): (Vec<_>, _) =
            (adapters.iter().map(|adapter| &adapter.identity).collect(), std::env::var("CUDA_VISIBLE_DEVICES").ok());
        return Ok(identity::visible(&identities, list.as_deref())
            .into_iter()
            .map(|position| adapters[position].clone())
            .collect());
    }
    surfaceless::adapter(library).map(|adapter| vec![adapter])
}

impl Adapter {
    /// Prefers desktop GL, which has doubles, unless `GPURS_GL_API` is `es`.
    pub fn open(&self) -> Result<GlEngine, String> {
        let wants_es = std::env::var("GPURS_GL_API").is_ok_and(|api| api == "es");
        let with_api = self.connect.clone();
        let connect = move || match wants_es {
            true => with_api(Api::Es),
            false => with_api(Api::Desktop)
                .or_else(|first| with_api(Api::Es).map_err(|second| format!("GL 4.3: {first}; ES 3.1: {second}"))),
        };
        let thread = Arc::new(GlThread::start(Box::new(connect))?);
        #[cfg(unix)]
        exit::close_at_exit(&thread);
        Ok(GlEngine(Arc::new(State { thread, quirks: Default::default(), finishers: Mutex::default() })))
    }
}

#[derive(Clone)]
pub struct GlEngine(Arc<State>);

struct State {
    thread: Arc<GlThread>,
    /// Without those of doubles, and with them. Each is found when a kernel first needs it.
    quirks: [OnceLock<Quirks>; 2],
    finishers: Mutex<Vec<Arc<GlKernel>>>,
}

impl GlEngine {
    pub fn capabilities(&self) -> &Capabilities {
        &self.thread().capabilities
    }

    fn thread(&self) -> &Arc<GlThread> {
        &self.0.thread
    }

    fn probed(&self, with_doubles: bool) -> Attempt<Quirks> {
        let known = &self.0.quirks[usize::from(with_doubles)];
        if let Some(quirks) = known.get() {
            return Ok(*quirks);
        }
        let found = match with_doubles.then(|| self.probed(false)).transpose()? {
            None => self.thread().run(|context| probe::common(context, self.capabilities().is_es))?,
            Some(common) => self.thread().run(|context| probe::with_doubles(context, common))?,
        };
        Ok(*known.get_or_init(|| found))
    }

    fn target_for(&self, program: &Program) -> Attempt<Target> {
        let Capabilities { is_es, is_software, max_group_size, samplers, .. } = *self.capabilities();
        let is_double = |value| program.scalar(value) == Scalar::F64;
        let has_doubles =
            program.computed().into_iter().chain(program.params(Program::ROOT).iter().copied()).any(is_double);
        if has_doubles && is_es {
            return Err(run::lacks_doubles());
        }
        Ok(Target { has_fast_groups: !is_software, max_group_size, samplers, quirks: self.probed(has_doubles)? })
    }

    fn finisher(&self, how: Reduction, element: Element) -> Attempt<Arc<GlKernel>> {
        let is_it = |kernel: &&Arc<GlKernel>| {
            let output = kernel.program.interface.outputs[0];
            output.reduce == Some(how) && output.element == element
        };
        if let Some(known) = lock(&self.0.finishers).iter().find(is_it) {
            return Ok(known.clone());
        }
        // The lock is not held meanwhile, since the GL thread may want it.
        let made = with_deep_stack(|| GlKernel::new(self.clone(), shader::finisher(how, element)))?;
        Ok(lock(&self.0.finishers).push_mut(Arc::new(made)).clone())
    }
}

impl Engine for GlEngine {
    fn features(&self) -> Features {
        let float64 = !self.capabilities().is_es;
        Features {
            mul_add: MulAdd::Loose,
            float64,
            bounds_library_loops: true,
            any_angle: false,
            slow_doubles: true,
            fast_math: true,
        }
    }

    fn limits(&self) -> Vec<(&'static str, usize)> {
        let Capabilities { max_buffer_bytes, max_bindings, .. } = *self.capabilities();
        vec![("bufferBytes", max_buffer_bytes), ("buffers", max_bindings)]
    }

    fn quirks(&self) -> Attempt<Quirks> {
        self.probed(!self.capabilities().is_es)
    }

    fn objection(&self, program: &Program) -> Attempt<Option<String>> {
        Ok(self.probed(false)?.slow_compile(program).filter(|_| program.interface.natives.is_empty()))
    }

    fn fuses_steps(&self) -> bool {
        true
    }

    fn in_one_trip(&self, most_work: f64, work: &mut (dyn FnMut() + Send)) {
        if most_work <= self.capabilities().most_queued_work() { self.thread().nearby(work) } else { work() }
    }

    fn pooled_bytes(&self) -> usize {
        self.thread().pooled_bytes.load(Ordering::Relaxed)
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        Ok(Box::new(GlKernel::new(self.clone(), program)?))
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(GlStorage::new(self.thread().clone(), bytes)?))
    }
}
