//! The CPU engine: adjacent cells are SIMD lanes, and pieces of the output go to all cores.

mod assembler;
mod atomics;
mod cranelift;
mod delivery;
mod emit;
mod kernel;
mod lanes;
mod legalize;
mod masks;
mod memory;
#[cfg(test)]
mod op_tests;
mod packing;
mod panels;
mod pool;
mod row_constants;
mod rows;
mod sharing;
mod stacking;
mod storage;
mod target;
mod tiles;
mod tuning;
mod vectorize;
mod x86;

use crate::compiler::Features;
use crate::compiler::ir::Program;
use crate::engine::{Attempt, Engine, Executable, Failure, Storage};
use crate::error::{Code, Result};
use kernel::CpuKernel;
use storage::HostStorage;
use target::Target;

pub use pool::{run_on as run_on_threads, thread_count};
pub use storage::prefer_huge_pages;

pub struct CpuEngine {
    target: Target,
}

impl CpuEngine {
    pub fn new() -> Result<Self> {
        Target::host().map(|target| CpuEngine { target })
    }

    /// For tests, which compare the targets in one process. `name` is as for `Target::named`.
    pub fn for_target(name: &str) -> Result<Self> {
        let target =
            Target::named(name).ok_or_else(|| Code::Argument.error(format!("there is no target {name}")))??;
        Ok(CpuEngine { target })
    }

    pub fn name(&self) -> String {
        let threads = pool::thread_count();
        format!("CPU ({}, {threads} thread{})", self.target.name(), if threads == 1 { "" } else { "s" })
    }
}

impl Engine for CpuEngine {
    fn features(&self) -> Features {
        Features { mul_add: self.target.mul_add(), float64: true, exact_division: true, any_angle: true }
    }

    fn limits(&self) -> Vec<(&'static str, usize)> {
        vec![("threads", pool::thread_count()), ("vectorBits", 32 * self.target.vector_lanes())]
    }

    fn pooled_bytes(&self) -> usize {
        storage::pooled_bytes()
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        if let Some(native) = program.interface.natives.first() {
            return Err(Failure::Unsupported(format!("the kernel calls the GLSL function `{}`", native.name)));
        }
        Ok(Box::new(CpuKernel::new(program, &self.target)))
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(HostStorage::new(bytes)?))
    }
}
