//! The 256-bit assembler for x86-64 with AVX2, FMA and BMI2.
//!
//! `select` chooses instructions on virtual registers, `code` holds them for regalloc2, and
//! `encode` turns them into bytes with iced-x86.

mod code;
mod encode;
mod loads;
mod select;

use super::emit::emit;
use super::memory::MachineCode;
use crate::compiler::ir::Program;
use crate::error::Result;

pub const VECTOR_BYTES: usize = 32;

pub fn is_supported() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub fn assemble(program: &Program, lanes: usize, with_listing: bool) -> Result<MachineCode> {
    let mut selector = select::Selector::new();
    emit(program, lanes, &mut selector);
    encode::encode(&selector.code.finish(), with_listing)
}
