//! The GL engine: compute shaders over storage buffers, on an EGL context with no surface.
//!
//! Each device has one context, on a thread of its own for the life of the process. So any thread
//! may use the engine or drop its objects, and other GL users in the process are never disturbed.

mod buffers;
mod context;
#[cfg(not(target_vendor = "apple"))]
mod devices;
mod program;
mod surfaceless;

pub use context::Capabilities;

use crate::compiler::ir::Program;
use crate::compiler::{Features, MulAdd, glsl};
use crate::engine::{Attempt, Engine, Executable, Failure, Storage};
use buffers::GlStorage;
use context::{Api, Functions, GlThread};
use program::GlKernel;
use std::sync::Arc;

pub const INSTALL_HINT: &str = "Install your GPU's driver with its EGL library, or Mesa for software GL \
    (Debian: libegl1 libegl-mesa0 libgl1-mesa-dri).";

type Connect = dyn Fn(Api) -> Result<Functions, String> + Send + Sync;

/// A way to make a context. Listing these is cheap; opening one loads its driver.
pub struct Adapter {
    pub is_surely_software: bool,
    connect: Box<Connect>,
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
        let connect = || match wants_es {
            true => (self.connect)(Api::Es),
            false => (self.connect)(Api::Desktop).or_else(|first| {
                (self.connect)(Api::Es).map_err(|second| format!("GL 4.3: {first}; ES 3.1: {second}"))
            }),
        };
        GlThread::start(connect).map(|thread| GlEngine(Arc::new(thread)))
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

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        let Capabilities { target, max_bindings, .. } = self.capabilities();
        let shader = glsl::generate(&program, *target)?;
        if shader.uses_doubles && target.is_es {
            return Err(Failure::Unsupported("the kernel needs float64 to be exact, which OpenGL ES lacks".into()));
        }
        if shader.bindings.len() > *max_bindings {
            return Err(Failure::Unsupported(format!(
                "the kernel needs {} buffers; the device's limit is {max_bindings}",
                shader.bindings.len()
            )));
        }
        Ok(Box::new(GlKernel::link(self.0.clone(), program, shader)?))
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(GlStorage::new(self.0.clone(), bytes)?))
    }
}
