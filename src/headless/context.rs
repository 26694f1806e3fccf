//! The thread that owns a context.

use super::buffers::Buffer;
use crate::compiler::glsl::Target;
use crate::engine::Spares;
use crate::error::{Code, Result};
use glow::HasContext;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy)]
pub enum Api {
    Desktop,
    Es,
}

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub renderer: String,
    pub is_software: bool,
    pub target: Target,
    pub max_bindings: usize,
    pub max_buffer_bytes: usize,
    pub max_groups: [usize; 3],
}

/// `glTexBuffer`, which glow lacks.
type TexBuffer = unsafe extern "system" fn(target: u32, format: u32, buffer: u32);

pub struct Functions {
    gl: glow::Context,
    tex_buffer: Option<TexBuffer>,
}

impl Functions {
    /// # Safety
    /// A context must be current on this thread, and `address` must look up its functions.
    pub unsafe fn load(address: impl Fn(&CStr) -> *const c_void) -> Self {
        // SAFETY: the caller vouches for the addresses, and null becomes `None`.
        unsafe {
            let tex_buffer = std::mem::transmute::<*const c_void, Option<TexBuffer>>(address(c"glTexBuffer"));
            Functions { gl: glow::Context::from_loader_function_cstr(address), tex_buffer }
        }
    }
}

/// Exists only on the thread where its context is current, which every GL call here relies on.
pub struct Context {
    pub gl: glow::Context,
    pub tex_buffer: Option<TexBuffer>,
    /// One buffer texture for each unit.
    pub views: Vec<glow::Texture>,
    pub spares: Spares<glow::Buffer>,
}

thread_local! {
    static CONTEXT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

pub struct GlThread {
    pool: ThreadPool,
    garbage: Mutex<Vec<Garbage>>,
    pub capabilities: Capabilities,
}

pub enum Garbage {
    Buffer(Buffer),
    Program(glow::Program),
}

impl GlThread {
    pub fn start(
        connect: impl FnOnce() -> std::result::Result<Functions, String> + Send,
    ) -> std::result::Result<Self, String> {
        // Drivers' compilers recurse over the shader.
        const STACK: usize = 64 << 20;
        let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK).thread_name(|_| "gpurs-gl".into()).build();
        let pool = pool.map_err(|error| error.to_string())?;
        let capabilities = pool.install(|| {
            let Functions { gl, tex_buffer } = connect()?;
            let capabilities = Capabilities::of(&gl);
            // SAFETY: the context is current.
            let views = (0..capabilities.target.samplers)
                .map(|_| unsafe { gl.create_texture() })
                .collect::<std::result::Result<_, _>>()?;
            CONTEXT.set(Some(Context { gl, tex_buffer, views, spares: Spares::new() }));
            Ok::<_, String>(capabilities)
        })?;
        Ok(GlThread { pool, garbage: Mutex::default(), capabilities })
    }

    pub fn run<R: Send>(&self, work: impl FnOnce(&mut Context) -> R + Send) -> R {
        let garbage = std::mem::take(&mut *self.garbage());
        self.pool.install(|| {
            CONTEXT.with_borrow_mut(|context| {
                let context = context.as_mut().expect("a GL thread has a context");
                garbage.into_iter().for_each(|object| context.free(object));
                work(context)
            })
        })
    }

    /// Objects go with the next piece of work. The thread is never left busy with nobody waiting
    /// for it, since the process might then exit under the driver.
    pub fn discard(&self, object: Garbage) {
        const WORTH_A_TRIP: usize = 16 << 20;
        let is_large = matches!(object, Garbage::Buffer(buffer) if buffer.capacity >= WORTH_A_TRIP);
        self.garbage().push(object);
        if is_large || self.garbage().len() >= 32 {
            self.run(|_| ());
        }
    }

    fn garbage(&self) -> MutexGuard<'_, Vec<Garbage>> {
        self.garbage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Capabilities {
    fn of(gl: &glow::Context) -> Self {
        const SOFTWARE_RENDERERS: [&str; 5] =
            ["llvmpipe", "softpipe", "SwiftShader", "Software Rasterizer", "Basic Render Driver"];
        // SAFETY: the context is current, and GL 4.3 and ES 3.1 both define these queries.
        unsafe {
            let renderer = gl.get_parameter_string(glow::RENDERER);
            let limit = |name: u32| gl.get_parameter_i32(name) as u32 as usize;
            Capabilities {
                is_software: SOFTWARE_RENDERERS.iter().any(|name| renderer.contains(name)),
                target: Target {
                    is_es: gl.version().is_embedded,
                    loop_budget: renderer.contains("llvmpipe").then_some(65000.0),
                    // llvmpipe reads a storage block one lane at a time, but a texture in whole vectors.
                    samplers: if renderer.contains("llvmpipe") && !gl.version().is_embedded { 16 } else { 0 },
                    max_group_size: limit(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS) as u32,
                },
                max_bindings: limit(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS)
                    .min(limit(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS)),
                // glow takes sizes as `i32`.
                max_buffer_bytes: limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE).min(i32::MAX as usize - 3),
                max_groups: [0, 1, 2]
                    .map(|axis| gl.get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_COUNT, axis) as usize),
                renderer,
            }
        }
    }
}

impl Context {
    fn free(&mut self, object: Garbage) {
        match object {
            Garbage::Buffer(buffer) => self.release(buffer),
            // SAFETY: the context is current, and the program's owner is gone.
            Garbage::Program(program) => unsafe { self.gl.delete_program(program) },
        }
    }

    /// Reports the first error since the last check.
    pub fn check(&self, doing: &str) -> Result<()> {
        // SAFETY: the context is current. A lost context may repeat its error without end.
        let errors: Vec<u32> = std::iter::repeat_with(|| unsafe { self.gl.get_error() })
            .take_while(|error| *error != glow::NO_ERROR)
            .take(8)
            .collect();
        match errors.first() {
            None => Ok(()),
            Some(&glow::OUT_OF_MEMORY) => {
                Err(Code::Limit.error(format!("the GL device ran out of memory while {doing}")))
            }
            Some(error) => Err(Code::Device.error(format!("the GL driver reported error {error:#06x} while {doing}"))),
        }
    }
}
