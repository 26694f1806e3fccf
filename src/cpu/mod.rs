//! The CPU engine: adjacent cells are SIMD lanes, and pieces of the output go to all cores.

mod assembler;
mod atomics;
mod blocking;
pub mod blocks;
mod cost;
mod cranelift;
mod delivery;
mod division;
mod emit;
mod kernel;
mod lanes;
mod legalize;
mod margins;
mod masks;
mod memory;
#[cfg(test)]
mod op_tests;
mod packing;
mod panels;
mod pool;
mod reads;
mod rows;
mod sharing;
mod stacking;
mod staged;
mod stencils;
mod storage;
mod target;
#[cfg(test)]
mod text_tests;
mod tiles;
mod tuning;
mod vectorize;
mod x86;

use crate::compiler::Features;
use crate::compiler::ir::Program;
use crate::compiler::passes::hoist;
use crate::engine::{Attempt, Engine, Executable, Failure, Storage};
use crate::error::{Code, Result};
use kernel::CpuKernel;
use staged::Staged;
use storage::HostStorage;
use target::Target;

pub use pool::{run_on as run_on_threads, thread_count};
pub use sharing::reduced_piece;
pub use storage::prefer_huge_pages;

pub struct CpuEngine {
    target: Target,
    cache_bytes: usize,
}

impl CpuEngine {
    pub fn new() -> Result<Self> {
        Target::host().map(|target| CpuEngine { target, cache_bytes: second_cache_bytes() })
    }

    /// For tests, which compare the targets in one process. `name` is "host", or as for `Target::named`.
    /// With a small cache, small pipelines get the schedules of large ones.
    pub fn for_target(name: &str, cache_bytes: Option<usize>) -> Result<Self> {
        let target = if name == "host" { Some(Target::host()) } else { Target::named(name) };
        let target = target.ok_or_else(|| Code::Argument.error(format!("there is no target {name}")))??;
        Ok(CpuEngine { target, cache_bytes: cache_bytes.unwrap_or_else(second_cache_bytes) })
    }

    pub fn name(&self) -> String {
        let threads = pool::thread_count();
        format!("CPU ({}, {threads} thread{})", self.target.name(), if threads == 1 { "" } else { "s" })
    }
}

/// That of one core. Where the processor does not say, it is taken to be 1 MB, as on Graviton 2 and 3.
fn second_cache_bytes() -> usize {
    #[cfg(target_arch = "x86_64")]
    if let kilobytes @ 1.. = std::arch::x86_64::__cpuid(0x8000_0006).ecx >> 16 {
        return (kilobytes as usize) << 10;
    }
    1 << 20
}

impl Engine for CpuEngine {
    fn features(&self) -> Features {
        Features {
            mul_add: self.target.mul_add(),
            float64: true,
            bounds_library_loops: false,
            any_angle: true,
            slow_doubles: false,
            fast_math: false,
        }
    }

    fn limits(&self) -> Vec<(&'static str, usize)> {
        vec![("threads", pool::thread_count()), ("vectorBits", 32 * self.target.vector_lanes())]
    }

    fn fuses_steps(&self) -> bool {
        true
    }

    fn cache_bytes(&self) -> Option<usize> {
        Some(self.cache_bytes)
    }

    fn pooled_bytes(&self) -> usize {
        storage::pooled_bytes()
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        if let Some(native) = program.interface.natives.first() {
            return Err(Failure::Unsupported(format!("the kernel calls the GLSL function `{}`", native.name)));
        }
        Ok(match hoist(&program) {
            Some(hoisted) => Box::new(Staged::new(self, program, hoisted)?),
            None => Box::new(CpuKernel::new(program, &self.target)),
        })
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(HostStorage::new(bytes)?))
    }
}
