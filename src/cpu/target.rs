//! Chooses the instruction set, and takes a program through the stages that lead to it.

use super::blocking::block_loops;
use super::cranelift;
use super::lanes::{Analysis, Plan};
use super::legalize::legalize;
use super::memory::MachineCode;
use super::panels::area_bytes;
use super::stacking::stack_rows;
use super::stencils::{is_stencil, stack_stencil};
use super::vectorize::vectorize;
use super::x86::{self, Isa};
use crate::compiler::ir::Program;
use crate::compiler::{MulAdd, verified};
use crate::error::{Code, Result};
use cranelift_codegen::isa::{self, OwnedTargetIsa};

pub struct Translation {
    pub lane_ir: Program,
    pub code: MachineCode,
    pub panel_bytes: usize,
}

#[derive(Clone)]
pub enum Target {
    X86(Isa),
    Cranelift(OwnedTargetIsa),
}

impl Target {
    #[cfg(test)]
    pub const NAMES: [&str; 4] = ["avx512vbmi", "avx512", "avx2", "cranelift"];

    /// The best for this processor, unless `GPURS_CPU_TARGET` names another.
    pub fn host() -> Result<Target> {
        let name = std::env::var("GPURS_CPU_TARGET").unwrap_or_default();
        if name.is_empty() {
            let best = [Isa::Avx512Vbmi, Isa::Avx512, Isa::Avx2].into_iter().find(|isa| isa.is_supported());
            return best.map_or_else(Target::portable, |isa| Ok(Target::X86(isa)));
        }
        match Target::named(&name) {
            Some(Ok(target)) if !target.runs_here() => {
                Err(Code::Device.error(format!("GPURS_CPU_TARGET is \"{name}\", which this processor cannot run")))
            }
            Some(outcome) => outcome,
            None => Err(Code::Argument.error(format!(
                "GPURS_CPU_TARGET is \"{name}\"; leave it unset, or set it to \"avx512vbmi\", \"avx512\", \"avx2\" or \"cranelift\""
            ))),
        }
    }

    /// Any machine can compile for any of these, which lets tests check that it does.
    pub fn named(name: &str) -> Option<Result<Target>> {
        Some(match name {
            "avx512vbmi" => Ok(Target::X86(Isa::Avx512Vbmi)),
            "avx512" => Ok(Target::X86(Isa::Avx512)),
            "avx2" => Ok(Target::X86(Isa::Avx2)),
            "cranelift" => Target::portable(),
            "aarch64" => Target::arm(),
            _ => return None,
        })
    }

    fn portable() -> Result<Target> {
        let host = cranelift_native::builder()
            .map_err(|reason| Code::Device.error(format!("this processor is not supported: {reason}")))?;
        cranelift::configure(host).map(Target::Cranelift)
    }

    fn arm() -> Result<Target> {
        let arm = isa::lookup_by_name("aarch64").map_err(|error| Code::Device.error(error.to_string()))?;
        cranelift::configure(arm).map(Target::Cranelift)
    }

    pub fn runs_here(&self) -> bool {
        match self {
            Target::X86(isa) => isa.is_supported(),
            Target::Cranelift(isa) => isa.name() != "aarch64" || cfg!(target_arch = "aarch64"),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Target::X86(isa) => isa.name().into(),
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
            Target::X86(isa) => isa.vector_bytes() / 4,
            Target::Cranelift(_) => cranelift::VECTOR_BYTES / 4,
        }
    }

    pub fn vector_registers(&self) -> usize {
        match self {
            Target::X86(isa) => isa.vector_registers(),
            Target::Cranelift(isa) if isa.name() == "aarch64" => 32,
            Target::Cranelift(_) => 16,
        }
    }

    /// Whether a step's vectors take turns when registers run out, as in `x86::pressure`.
    pub fn takes_turns(&self) -> bool {
        matches!(self, Target::X86(_))
    }

    pub fn compile(&self, program: &Program, plan: Plan, with_listing: bool) -> Result<Translation> {
        let analysis = Analysis::of(program, plan);
        let reshaped = match plan.rows {
            1 => block_loops(program, &analysis, plan),
            _ if is_stencil(program) => Some(stack_stencil(program, plan)),
            _ => Some(stack_rows(program, &analysis, plan)),
        };
        let (program, analysis) = match &reshaped {
            Some(reshaped) => (reshaped, Analysis::of(reshaped, plan)),
            None => (program, analysis),
        };
        let lane_ir = verified(legalize(&vectorize(program, &analysis, plan, self.mul_add() == MulAdd::Fused)))?;
        let code = match self {
            Target::X86(isa) => x86::assemble(*isa, &lane_ir, plan.lanes, with_listing),
            Target::Cranelift(isa) => cranelift::assemble(isa, &lane_ir, plan.lanes, with_listing),
        };
        Ok(Translation { lane_ir, code: code?, panel_bytes: area_bytes(program, &analysis, plan) })
    }
}
