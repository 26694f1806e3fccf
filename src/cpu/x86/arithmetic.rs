//! Instruction selection for arithmetic, on general registers and on vectors.

use super::code::Width::*;
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::{Op, Scalar};
use crate::cpu::assembler::{Assembler, Signs};
use iced_x86::Code::{self, *};

impl Selector {
    /// Every result has zeros in its upper half.
    pub fn on_general_registers(&mut self, op: Op, args: &[Reg]) -> Reg {
        let (a, b) = (args[0], args[args.len() - 1]);
        let immediate = if let Reg::Immediate(value) = b { Some(value) } else { None };
        let mut two_address = |with_register: Code, with_immediate: Code| match immediate {
            Some(value) => self.update(with_immediate, Dword, a, &[In::Dword(value)]),
            None => self.update(with_register, Dword, a, &[In::Any(b, Dword)]),
        };
        match op {
            Op::Sub => two_address(Sub_r32_rm32, Sub_rm32_imm32),
            Op::And => two_address(And_r32_rm32, And_rm32_imm32),
            Op::Or => two_address(Or_r32_rm32, Or_rm32_imm32),
            Op::Xor => two_address(Xor_r32_rm32, Xor_rm32_imm32),
            Op::Add => {
                let index = immediate.is_none().then_some((b, 1));
                self.make(Lea_r32_m, Dword, &[In::Memory { base: a, index, displacement: immediate.unwrap_or(0) }])
            }
            Op::Mul => match immediate {
                Some(value) => self.make(Imul_r32_rm32_imm32, Dword, &[In::Any(a, Dword), In::Dword(value)]),
                None => self.update(Imul_r32_rm32, Dword, a, &[In::Any(b, Dword)]),
            },
            Op::MulHigh => {
                let product = self.update(Imul_r64_rm64, Qword, a, &[In::Register(b, Qword)]);
                self.update(Shr_rm64_imm8, Qword, product, &[In::Byte(32)])
            }
            Op::Neg => self.update(Neg_rm32, Dword, a, &[]),
            Op::Not => self.update(Not_rm32, Dword, a, &[]),
            Op::Shl => self.make(VEX_Shlx_r32_rm32_r32, Dword, &[In::Any(a, Dword), In::Register(b, Dword)]),
            Op::Shr => self.make(VEX_Sarx_r32_rm32_r32, Dword, &[In::Any(a, Dword), In::Register(b, Dword)]),
            Op::ShrUnsigned => self.make(VEX_Shrx_r32_rm32_r32, Dword, &[In::Any(a, Dword), In::Register(b, Dword)]),
            Op::Select => self.choose(a, args[1], b),
            Op::Abs => {
                let negated = self.general(Op::Neg, &[a]);
                self.general(Op::Max, &[a, negated])
            }
            Op::Min | Op::Max => {
                let is_less = self.compare(Op::Lt, a, b);
                if op == Op::Min { self.choose(is_less, a, b) } else { self.choose(is_less, b, a) }
            }
            _ if op.is_comparison() => self.compare(op, a, b),
            _ => unreachable!("{op:?} does not survive to machine code"),
        }
    }

    pub fn on_integers(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
        let code = match op {
            Op::Add => VEX_Vpaddd_ymm_ymm_ymmm256,
            Op::Sub => VEX_Vpsubd_ymm_ymm_ymmm256,
            Op::Mul => VEX_Vpmulld_ymm_ymm_ymmm256,
            Op::Min => VEX_Vpminsd_ymm_ymm_ymmm256,
            Op::Max => VEX_Vpmaxsd_ymm_ymm_ymmm256,
            Op::Shl => VEX_Vpsllvd_ymm_ymm_ymmm256,
            Op::Shr => VEX_Vpsravd_ymm_ymm_ymmm256,
            Op::ShrUnsigned => VEX_Vpsrlvd_ymm_ymm_ymmm256,
            Op::Eq => VEX_Vpcmpeqd_ymm_ymm_ymmm256,
            Op::Lt => return self.binary(VEX_Vpcmpgtd_ymm_ymm_ymmm256, b, a),
            Op::Abs => return self.make(VEX_Vpabsd_ymm_ymmm256, Vector, &[In::Any(a, Vector)]),
            Op::Convert(_) => return self.make(VEX_Vcvtdq2ps_ymm_ymmm256, Vector, &[In::Any(a, Vector)]),
            Op::Neg => {
                let zero = self.repeated(0);
                return self.on_integers(Op::Sub, zero, a);
            }
            Op::Le => {
                let least = self.on_integers(Op::Min, a, b);
                return self.on_integers(Op::Eq, least, a);
            }
            Op::LtUnsigned => {
                let sign = self.repeated(i32::MIN);
                let [a, b] = [a, b].map(|reg| self.vector(Op::Xor, Scalar::I32, &[reg, sign]));
                return self.on_integers(Op::Lt, a, b);
            }
            Op::MulHigh => {
                let upper = |this: &mut Self, reg: Reg| {
                    this.make(VEX_Vpshufd_ymm_ymmm256_imm8, Vector, &[In::Any(reg, Vector), In::Byte(0b11_11_01_01)])
                };
                let (even, odd_a, odd_b) =
                    (self.binary(VEX_Vpmuludq_ymm_ymm_ymmm256, a, b), upper(self, a), upper(self, b));
                let odd = self.binary(VEX_Vpmuludq_ymm_ymm_ymmm256, odd_a, odd_b);
                if self.is_wide() {
                    return self.pick_from_two(even, odd, |lane| if lane % 2 == 0 { lane + 1 } else { 16 + lane });
                }
                let even = upper(self, even);
                return self.with_byte(VEX_Vpblendd_ymm_ymm_ymmm256_imm8, even, odd, 0b1010_1010);
            }
            _ => unreachable!("{op:?} does not survive to machine code"),
        };
        self.binary(code, a, b)
    }

    pub fn on_floats(&mut self, op: Op, lane: Scalar, a: Reg, b: Reg) -> Reg {
        let pick = |single: Code, double: Code| if lane == Scalar::F32 { single } else { double };
        let code = match op {
            Op::Add => pick(VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256),
            Op::Sub => pick(VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256),
            Op::Mul => pick(VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256),
            Op::Div => pick(VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256),
            Op::Lesser => pick(VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256),
            Op::Greater => pick(VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256),
            Op::Sqrt => {
                return self.make(
                    pick(VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256),
                    Vector,
                    &[In::Any(a, Vector)],
                );
            }
            Op::Truncate | Op::Index => return self.make(VEX_Vcvttps2dq_ymm_ymmm256, Vector, &[In::Any(a, Vector)]),
            // The immediates number the modes and the predicates in these orders. 8 silences "inexact".
            _ if let Some(mode) =
                [Op::Nearest, Op::Floor, Op::Ceil, Op::Trunc].iter().position(|known| *known == op) =>
            {
                let code = pick(VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8);
                return self.make(code, Vector, &[In::Any(a, Vector), In::Byte(8 | mode as u8)]);
            }
            _ if let Some(predicate) = [Op::Eq, Op::Lt, Op::Le].iter().position(|known| *known == op) => {
                let code = pick(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8);
                // With the constant second, "less" becomes "greater".
                let (a, b, predicate) = if matches!(a, Reg::Constant(_)) {
                    (b, a, [0, 14, 13][predicate])
                } else {
                    (a, b, predicate as u8)
                };
                return self.with_byte(code, a, b, predicate);
            }
            _ => unreachable!("{op:?} does not survive to machine code"),
        };
        self.binary(code, a, b)
    }

    pub fn fused_mul_add(&mut self, lane: Scalar, signs: Signs, [a, b, c]: [Reg; 3]) -> Reg {
        // For each lane type: the form that overwrites the addend, and the one that overwrites a factor.
        let forms = match (signs.negate_product, signs.negate_addend) {
            (false, false) => [
                [VEX_Vfmadd231ps_ymm_ymm_ymmm256, VEX_Vfmadd213ps_ymm_ymm_ymmm256],
                [VEX_Vfmadd231pd_ymm_ymm_ymmm256, VEX_Vfmadd213pd_ymm_ymm_ymmm256],
            ],
            (false, true) => [
                [VEX_Vfmsub231ps_ymm_ymm_ymmm256, VEX_Vfmsub213ps_ymm_ymm_ymmm256],
                [VEX_Vfmsub231pd_ymm_ymm_ymmm256, VEX_Vfmsub213pd_ymm_ymm_ymmm256],
            ],
            (true, false) => [
                [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, VEX_Vfnmadd213ps_ymm_ymm_ymmm256],
                [VEX_Vfnmadd231pd_ymm_ymm_ymmm256, VEX_Vfnmadd213pd_ymm_ymm_ymmm256],
            ],
            (true, true) => [
                [VEX_Vfnmsub231ps_ymm_ymm_ymmm256, VEX_Vfnmsub213ps_ymm_ymm_ymmm256],
                [VEX_Vfnmsub231pd_ymm_ymm_ymmm256, VEX_Vfnmsub213pd_ymm_ymm_ymmm256],
            ],
        };
        let [over_addend, over_factor] = forms[usize::from(lane == Scalar::F64)];
        let (constant_first, other) = if matches!(b, Reg::Constant(_)) { (b, a) } else { (a, b) };
        match c {
            Reg::Constant(_) => {
                self.update(over_factor, Vector, constant_first, &[In::Register(other, Vector), In::Any(c, Vector)])
            }
            _ => self.update(over_addend, Vector, c, &[In::Register(other, Vector), In::Any(constant_first, Vector)]),
        }
    }
}
