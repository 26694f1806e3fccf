//! A context that is current, and its errors.

use super::queue::Jobs;
use crate::engine::Spares;
use crate::error::{Code, Error, Result};
use glow::HasContext;
use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_void};

#[derive(Clone, Copy)]
pub enum Api {
    Desktop,
    Es,
}

/// What glow lacks, or gives without its result.
pub struct Extras {
    pub tex_buffer: Option<unsafe extern "system" fn(target: u32, format: u32, buffer: u32)>,
    pub unmap_buffer: Option<unsafe extern "system" fn(target: u32) -> u8>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
}

/// Exists only on the thread where its context is current, which every GL call here relies on.
pub struct Context {
    pub gl: glow::Context,
    pub extras: Extras,
    /// Counts the contexts of a device. An object of an earlier one was lost with it.
    pub generation: u64,
    pub is_lost: Cell<bool>,
    /// One buffer texture for each unit.
    pub views: Vec<glow::Texture>,
    pub spares: Spares<glow::Buffer>,
    /// What results are read through, with its size.
    pub staging: Option<(glow::Buffer, usize)>,
    pub jobs: Jobs,
    /// Dropping it destroys the EGL context.
    _handle: Box<dyn Any>,
}

impl Context {
    /// # Safety
    /// The context of `handle` must be current on this thread, and `address` must look up its functions.
    pub unsafe fn load(handle: impl Any, address: impl Fn(&CStr) -> *const c_void) -> Self {
        // SAFETY: the caller vouches for the addresses, the types are the specification's, and null becomes `None`.
        unsafe {
            let gl = glow::Context::from_loader_function_cstr(&address);
            // EGL may give an address for a function that the context does not have.
            let has = |extension: &str| gl.supported_extensions().contains(extension);
            let reset_status = match gl.version().is_embedded {
                false if has("GL_ARB_robustness") => address(c"glGetGraphicsResetStatusARB"),
                true if has("GL_EXT_robustness") => address(c"glGetGraphicsResetStatusEXT"),
                _ => std::ptr::null(),
            };
            #[expect(clippy::missing_transmute_annotations, reason = "the fields state the types")]
            let extras = Extras {
                tex_buffer: std::mem::transmute(address(c"glTexBuffer")),
                unmap_buffer: std::mem::transmute(address(c"glUnmapBuffer")),
                reset_status: std::mem::transmute(reset_status),
            };
            let (views, spares, jobs) = (Vec::new(), Spares::new(), Jobs::new());
            Context {
                gl,
                extras,
                generation: 0,
                is_lost: Cell::new(false),
                views,
                spares,
                staging: None,
                jobs,
                _handle: Box::new(handle),
            }
        }
    }

    /// Reports a reset of the device, or else the first error since the last check.
    pub fn check(&self, doing: &str) -> Result<()> {
        // SAFETY: the context is current. A lost context may repeat its error without end.
        let errors: Vec<u32> = std::iter::repeat_with(|| unsafe { self.gl.get_error() })
            .take_while(|error| *error != glow::NO_ERROR)
            .take(8)
            .collect();
        // SAFETY: the context is current, and has the function.
        let reset = self.extras.reset_status.map_or(glow::NO_ERROR, |status| unsafe { status() });
        if reset != glow::NO_ERROR || errors.contains(&glow::CONTEXT_LOST) || self.is_lost.get() {
            return Err(self.lose(reset, doing));
        }
        match errors.first() {
            None => Ok(()),
            Some(&glow::OUT_OF_MEMORY) => {
                Err(Code::Limit.error(format!("the GL device ran out of memory while {doing}")))
            }
            Some(error) => Err(Code::Device.error(format!("the GL driver reported error {error:#06x} while {doing}"))),
        }
    }

    fn lose(&self, reset: u32, doing: &str) -> Error {
        self.is_lost.set(true);
        let status = match reset {
            glow::GUILTY_CONTEXT_RESET => "GL_GUILTY_CONTEXT_RESET",
            glow::INNOCENT_CONTEXT_RESET => "GL_INNOCENT_CONTEXT_RESET",
            glow::UNKNOWN_CONTEXT_RESET => "GL_UNKNOWN_CONTEXT_RESET",
            _ => "GL_CONTEXT_LOST",
        };
        Code::Device.error(format!("the GL context was lost while {doing} ({status}). The next call makes a new one"))
    }
}
