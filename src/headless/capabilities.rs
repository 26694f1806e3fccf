//! What a driver says of itself.

use crate::compiler::glsl::Target;
use crate::engine::{Attempt, Failure};
use glow::HasContext;

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub renderer: String,
    pub is_software: bool,
    pub target: Target,
    pub max_bindings: usize,
    pub max_nesting: usize,
    pub max_buffer_bytes: usize,
    pub max_groups: [usize; 3],
}

impl Capabilities {
    pub fn check_size(&self, bytes: usize) -> Attempt<usize> {
        match bytes <= self.max_buffer_bytes {
            true => Ok(bytes),
            false => Err(Failure::Unsupported(format!(
                "an array has {bytes} bytes; the device's limit for one buffer is {}",
                self.max_buffer_bytes
            ))),
        }
    }

    pub fn of(gl: &glow::Context) -> Self {
        const SOFTWARE_RENDERERS: [&str; 5] =
            ["llvmpipe", "softpipe", "SwiftShader", "Software Rasterizer", "Basic Render Driver"];
        // SAFETY: the context is current, and GL 4.3 and ES 3.1 both define these queries.
        unsafe {
            let renderer = gl.get_parameter_string(glow::RENDERER);
            let is_llvmpipe = renderer.contains("llvmpipe");
            let limit = |name: u32| gl.get_parameter_i32(name) as u32 as usize;
            let by_axis = |name: u32, axis: u32| gl.get_parameter_indexed_i32(name, axis) as u32 as usize;
            Capabilities {
                is_software: SOFTWARE_RENDERERS.iter().any(|name| renderer.contains(name)),
                target: Target {
                    is_es: gl.version().is_embedded,
                    loop_budget: is_llvmpipe.then_some(65000.0),
                    leaks_loop_values: is_llvmpipe,
                    // llvmpipe reads a storage block one lane at a time, but a texture in whole vectors.
                    samplers: if is_llvmpipe && !gl.version().is_embedded { 16 } else { 0 },
                    max_group_size: limit(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS)
                        .min(by_axis(glow::MAX_COMPUTE_WORK_GROUP_SIZE, 0))
                        .min(by_axis(glow::MAX_COMPUTE_WORK_GROUP_SIZE, 1)) as u32,
                },
                // llvmpipe ignores the conditions of branches past 80, and adds a few of its own.
                max_nesting: if is_llvmpipe { 72 } else { usize::MAX },
                max_bindings: limit(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS)
                    .min(limit(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS))
                    .min(limit(glow::MAX_COMBINED_SHADER_OUTPUT_RESOURCES)),
                // glow takes sizes as `i32`.
                max_buffer_bytes: limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE).min(i32::MAX as usize - 3),
                max_groups: [0, 1, 2].map(|axis| by_axis(glow::MAX_COMPUTE_WORK_GROUP_COUNT, axis)),
                renderer,
            }
        }
    }
}
