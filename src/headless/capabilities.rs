//! What a driver says of itself. What it gets wrong, `probe` finds out.

use crate::engine::{Attempt, Failure};
use glow::HasContext;

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub renderer: String,
    pub is_software: bool,
    pub is_es: bool,
    pub max_group_size: usize,
    pub max_bindings: usize,
    pub max_buffer_bytes: usize,
    /// How many inputs are better read as buffer textures.
    pub samplers: usize,
    /// The device's own, where the driver tells.
    pub memory_bytes: Option<usize>,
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

    /// The work, as `analysis::work` counts, that is sure to take no more than some tens of milliseconds.
    pub fn brief_work(&self) -> f64 {
        if self.is_software { 5e7 } else { 5e8 }
    }

    /// The same on a fast device of its kind. No more is ever queued.
    pub fn most_queued_work(&self) -> f64 {
        if self.is_software { 2e8 } else { 2e10 }
    }

    pub fn of(gl: &glow::Context) -> Self {
        const SOFTWARE_RENDERERS: [&str; 5] =
            ["llvmpipe", "softpipe", "SwiftShader", "Software Rasterizer", "Basic Render Driver"];
        /// From `GL_NVX_gpu_memory_info`, which Mesa's drivers for AMD and Intel have too. It is in KiB.
        const DEDICATED_MEMORY: u32 = 0x9047;
        // SAFETY: the context is current, and GL 4.3 and ES 3.1 both define these queries, but where a check says otherwise.
        unsafe {
            let (renderer, is_es) = (gl.get_parameter_string(glow::RENDERER), gl.version().is_embedded);
            let is_software = SOFTWARE_RENDERERS.iter().any(|name| renderer.contains(name));
            let limit = |name: u32| gl.get_parameter_i32(name) as u32 as usize;
            let group_along =
                |axis: u32| gl.get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_SIZE, axis) as usize;
            // glow takes sizes as `i32`.
            let max_buffer_bytes = limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE).min(i32::MAX as usize - 3);
            // A processor reads a storage block one lane at a time, but a texture in whole vectors.
            let prefers_textures = is_software && !is_es && limit(glow::MAX_TEXTURE_BUFFER_SIZE) >= max_buffer_bytes;
            let tells_memory = !is_software && gl.supported_extensions().contains("GL_NVX_gpu_memory_info");
            Capabilities {
                max_group_size: limit(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS).min(group_along(0)).min(group_along(1)),
                max_bindings: limit(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS)
                    .min(limit(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS))
                    .min(limit(glow::MAX_COMBINED_SHADER_OUTPUT_RESOURCES)),
                samplers: if prefers_textures { 16 } else { 0 },
                memory_bytes: tells_memory.then(|| limit(DEDICATED_MEMORY) << 10),
                max_buffer_bytes,
                renderer,
                is_software,
                is_es,
            }
        }
    }
}
