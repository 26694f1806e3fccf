//! The assembler for x86-64: 256 bits with AVX2, and 512 with AVX-512.
//!
//! `select`, `arithmetic` and `flags` choose instructions. `selector` builds them on virtual registers,
//! `code` holds them for regalloc2, `pressure` orders them, and `encode` turns them into bytes with iced-x86.
//!
//! Most instructions exist in both sets. They are chosen once, by their AVX2 names, and `wide_forms`
//! gives AVX-512's. The sets differ in `masks`, which AVX-512 keeps in registers of their own, and
//! in the ways to move lanes about, in `loads`, `wide_loads` and `byte_loads`.

mod arithmetic;
mod byte_loads;
mod code;
mod encode;
mod flags;
mod kept;
mod loads;
mod masks;
mod pressure;
mod select;
mod selector;
mod wide_forms;
mod wide_loads;

use super::emit::emit;
use super::memory::MachineCode;
use crate::compiler::ir::Program;
use crate::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isa {
    /// With FMA and BMI2.
    #[default]
    Avx2,
    /// With the F, DQ, BW and VL parts, which every processor with AVX-512 has had since Skylake.
    Avx512,
    /// The same with permutes of single bytes, which came with Ice Lake and Zen 4.
    Avx512Vbmi,
}

impl Isa {
    #[cfg(target_arch = "x86_64")]
    pub fn is_supported(self) -> bool {
        let has_avx2 =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2");
        let has_avx512 = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl");
        match self {
            Isa::Avx2 => has_avx2,
            Isa::Avx512 => has_avx2 && has_avx512,
            Isa::Avx512Vbmi => has_avx2 && has_avx512 && is_x86_feature_detected!("avx512vbmi"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_supported(self) -> bool {
        false
    }

    /// Whether it has 512 bits.
    pub fn is_wide(self) -> bool {
        self != Isa::Avx2
    }

    pub fn name(self) -> &'static str {
        if self.is_wide() { "AVX-512" } else { "AVX2" }
    }

    pub fn vector_bytes(self) -> usize {
        if self.is_wide() { 64 } else { 32 }
    }

    pub fn vector_registers(self) -> usize {
        if self.is_wide() { 32 } else { 16 }
    }
}

pub fn assemble(isa: Isa, program: &Program, lanes: usize, with_listing: bool) -> Result<MachineCode> {
    let mut selector = selector::Selector::new(isa);
    emit(program, lanes, &mut selector);
    let mut code = selector.code.finish();
    pressure::relieve_pressure(&mut code);
    encode::encode(&code, with_listing)
}
