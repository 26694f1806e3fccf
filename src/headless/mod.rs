//! The GL engine: compute shaders over storage buffers, on an EGL context with no surface.
//!
//! Each device has one context at a time, on a thread of its own for the life of the process. So any thread
//! may use the engine or drop its objects, and other GL users in the process are never disturbed.

mod buffers;
mod capabilities;
mod context;
#[cfg(not(target_vendor = "apple"))]
mod devices;
mod kernel;
mod program;
mod slices;
mod surfaceless;
mod thread;

pub use capabilities::Capabilities;

use crate::compiler::ir::Program;
use crate::compiler::{Features, MulAdd, glsl};
use crate::engine::{Attempt, Engine, Executable, Failure, Storage};
use buffers::GlStorage;
use context::{Api, Context};
use kernel::GlKernel;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use thread::GlThread;

pub const INSTALL_HINT: &str = "Install your GPU's driver with its EGL library, or Mesa for software GL \
    (Debian: libegl1 libegl-mesa0 libgl1-mesa-dri).";

type Connect = dyn Fn(Api) -> Result<Context, String> + Send + Sync;

/// A way to make a context. Listing these is cheap; opening one loads its driver.
pub struct Adapter {
    pub is_surely_software: bool,
    connect: Arc<Connect>,
}

/// `GPURS_LIBEGL` names a library to use in place of the system's.
pub fn adapters() -> Result<Vec<Adapter>, String> {
    let library = std::env::var_os("GPURS_LIBEGL").filter(|path| !path.is_empty());
    #[cfg(not(target_vendor = "apple"))]
    if let Some(adapters) = library.is_none().then(devices::adapters).filter(|adapters| !adapters.is_empty()) {
        return Ok(adapters);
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
        GlThread::start(Box::new(connect)).map(|thread| GlEngine(Arc::new(thread)))
    }
}

pub struct GlEngine(Arc<GlThread>);

impl GlEngine {
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }
}

impl Engine for GlEngine {
    fn features(&self) -> Features {
        Features {
            mul_add: MulAdd::Loose,
            float64: !self.capabilities().target.is_es,
            exact_division: false,
            any_angle: false,
        }
    }

    fn limits(&self) -> Vec<(&'static str, usize)> {
        let Capabilities { max_buffer_bytes, max_bindings, target, .. } = self.capabilities();
        let loops = target.loop_budget.map(|_| ("loopIterations", usize::from(u16::MAX)));
        [("bufferBytes", *max_buffer_bytes), ("buffers", *max_bindings)].into_iter().chain(loops).collect()
    }

    fn pooled_bytes(&self) -> usize {
        self.0.pooled_bytes.load(Ordering::Relaxed)
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        let Capabilities { target, max_bindings, max_nesting, .. } = self.capabilities();
        let shader = glsl::generate(&program, *target)?;
        if shader.uses_doubles && target.is_es {
            return Err(Failure::Unsupported("the kernel needs float64, which OpenGL ES lacks".into()));
        }
        if shader.nesting > *max_nesting {
            let reason =
                format!("the kernel's branches nest {} deep; the driver's limit is {max_nesting}", shader.nesting);
            return Err(Failure::Unsupported(reason));
        }
        if shader.bindings.len() > *max_bindings {
            return Err(Failure::Unsupported(format!(
                "the kernel needs {} buffers; the device's limit is {max_bindings}",
                shader.bindings.len()
            )));
        }
        Ok(Box::new(GlKernel::new(self.0.clone(), program, shader)?))
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(GlStorage::new(self.0.clone(), bytes)?))
    }
}
