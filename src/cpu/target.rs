//! Chooses the instruction set, and takes a program through the stages that lead to it.

use super::lanes::Plan;
use super::legalize::legalize;
use super::memory::MachineCode;
use super::stacking::stack_rows;
use super::vectorize::vectorize;
use super::{avx2, cranelift};
use crate::compiler::analysis::WorstCase;
use crate::compiler::ir::Program;
use crate::compiler::{MulAdd, verified};
use crate::error::{Code, Result};
use cranelift_codegen::isa::{self, OwnedTargetIsa};

#[derive(Clone)]
pub enum Target {
    Avx2,
    Cranelift(OwnedTargetIsa),
}

impl Target {
    /// The best for this processor, unless `GPURS_CPU_TARGET` names the portable one.
    pub fn host() -> Result<Target> {
        match std::env::var("GPURS_CPU_TARGET").unwrap_or_default().as_str() {
            "" if avx2::is_supported() => Ok(Target::Avx2),
            "" | "cranelift" => Target::portable(),
            other => Err(Code::Argument
                .error(format!("GPURS_CPU_TARGET is \"{other}\"; leave it unset, or set it to \"cranelift\""))),
        }
    }

    pub fn portable() -> Result<Target> {
        let host = cranelift_native::builder()
            .map_err(|reason| Code::Device.error(format!("this processor is not supported: {reason}")))?;
        cranelift::configure(host).map(Target::Cranelift)
    }

    pub fn arm() -> Result<Target> {
        let arm = isa::lookup_by_name("aarch64").map_err(|error| Code::Device.error(error.to_string()))?;
        cranelift::configure(arm).map(Target::Cranelift)
    }

    pub fn runs_here(&self) -> bool {
        !matches!(self, Target::Cranelift(isa) if isa.name() == "aarch64") || cfg!(target_arch = "aarch64")
    }

    pub fn name(&self) -> String {
        match self {
            Target::Avx2 => "AVX2".into(),
            Target::Cranelift(isa) => format!("Cranelift {}", isa.name()),
        }
    }

    pub fn mul_add(&self) -> MulAdd {
        match self {
            Target::Cranelift(isa) if !isa.has_native_fma() => MulAdd::Absent,
            _ => MulAdd::Fused,
        }
    }

    /// The 32-bit lanes in one register.
    pub fn vector_lanes(&self) -> usize {
        match self {
            Target::Avx2 => avx2::VECTOR_BYTES / 4,
            Target::Cranelift(_) => cranelift::VECTOR_BYTES / 4,
        }
    }

    /// Gives the lane IR and its code.
    pub fn compile(&self, program: &Program, plan: Plan, with_listing: bool) -> Result<(Program, MachineCode)> {
        let stacked = (plan.rows > 1).then(|| stack_rows(program, plan.rows));
        let program = stacked.as_ref().unwrap_or(program);
        let lane_ir = verified(legalize(&vectorize(program, &WorstCase::of(program), plan), plan.lanes))?;
        let code = match self {
            Target::Avx2 => avx2::assemble(&lane_ir, plan.lanes, with_listing),
            Target::Cranelift(isa) => cranelift::assemble(isa, &lane_ir, plan.lanes, with_listing),
        };
        Ok((lane_ir, code?))
    }
}
