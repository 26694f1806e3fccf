//! Instruction selection: each of an assembler's operations, as x86 instructions.

use super::code::{Arg, Flow, Inst, Width};
use super::flags::NOT_ZERO;
use super::selector::{In, Reg, Selector, class_of};
use crate::compiler::ir::{Element, Op, Scalar};
use crate::cpu::assembler::{Address, Assembler, Class, Narrow, Signs, Widen, element_by_shifts};
use Width::*;
use iced_x86::Code::*;
use regalloc2::{Operand, PReg, RegClass, VReg};

impl Assembler for Selector {
    type Reg = Reg;
    type Block = usize;

    fn vector_bytes(&self) -> usize {
        self.code.isa.vector_bytes()
    }

    fn has_mask_registers(&self) -> bool {
        self.is_wide()
    }

    fn block(&mut self, params: &[Class]) -> (usize, Vec<Reg>) {
        let width_of = |class: &Class| match class {
            Class::General => Dword,
            Class::Mask if self.is_wide() => Mask,
            Class::Mask | Class::Vector => Vector,
        };
        let widths: Vec<Width> = params.iter().map(width_of).collect();
        let params: Vec<VReg> = widths.into_iter().map(|width| self.code.register(class_of(width))).collect();
        (self.code.block(params.clone(), false), params.into_iter().map(Reg::Virtual).collect())
    }

    fn enter(&mut self, block: usize) {
        self.extended.clear();
        self.constants.clear();
        self.code.enter(block);
    }

    fn jump(&mut self, block: usize, args: &[Reg]) {
        let args = args.iter().map(|arg| self.in_register(*arg)).collect();
        self.code.push(Inst { flow: Flow::Jump(block, args), ..Inst::default() });
    }

    fn branch(&mut self, condition: Reg, is_rare: bool) -> usize {
        let [code, ..] = self.test(condition);
        let targets = [is_rare, false].map(|is_rare| self.code.block(Vec::new(), is_rare));
        self.code.push(Inst { flow: Flow::Branch(code, targets), ..Inst::default() });
        self.enter(targets[0]);
        targets[1]
    }

    fn finish(&mut self, status: u32, detail: Reg) {
        let status = self.update(Shl_rm64_imm8, Qword, Reg::Immediate(status as i32), &[In::Byte(32)]);
        let result = self.update(Or_r64_rm64, Qword, status, &[In::Register(detail, Qword)]);
        let in_rax = Operand::reg_fixed_use(self.in_register(result), PReg::new(0, RegClass::Int));
        self.code.push(Inst { operands: vec![in_rax], flow: Flow::Return, ..Inst::default() });
    }

    fn integer(&mut self, value: i32) -> Reg {
        Reg::Immediate(value)
    }

    fn vector_constant(&mut self, bytes: &[u8]) -> Reg {
        Reg::Constant(self.code.constant(bytes))
    }

    fn param(&mut self, element: Element, offset: usize) -> Reg {
        self.load_uniform(element, In::Memory { base: self.params, index: None, displacement: offset as i32 })
    }

    fn pointer(&mut self, index: usize) -> Reg {
        self.make(
            Mov_r64_rm64,
            Qword,
            &[In::Memory { base: self.pointers, index: None, displacement: 8 * index as i32 }],
        )
    }

    fn general(&mut self, op: Op, args: &[Reg]) -> Reg {
        self.on_general_registers(op, args)
    }

    fn vector(&mut self, op: Op, lane: Scalar, args: &[Reg]) -> Reg {
        let (a, b) = (args[0], args[args.len() - 1]);
        match op {
            _ if self.is_wide() && lane == Scalar::Bool => self.on_masks(op, args),
            _ if self.is_wide() && op.is_comparison() => self.compare_to_mask(op, lane, a, b),
            Op::Select if self.is_wide() => self.blend(lane, a, args[1], b),
            Op::And => self.binary(VEX_Vandps_ymm_ymm_ymmm256, a, b),
            Op::Or => self.binary(VEX_Vorps_ymm_ymm_ymmm256, a, b),
            Op::Xor => self.binary(VEX_Vxorps_ymm_ymm_ymmm256, a, b),
            Op::Not => {
                let ones = self.repeated(-1);
                self.binary(VEX_Vxorps_ymm_ymm_ymmm256, a, ones)
            }
            Op::Select => self.make(
                VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
                Vector,
                &[In::Register(b, Vector), In::Any(args[1], Vector), In::Register(a, Vector)],
            ),
            _ if lane.is_float() => self.on_floats(op, lane, a, b),
            _ => self.on_integers(op, a, b),
        }
    }

    /// The divider takes four times as long over 512 bits as over one lane.
    fn uniform(&mut self, op: Op, lane: Scalar, args: &[Reg]) -> Reg {
        if !self.is_wide() {
            return self.vector(op, lane, args);
        }
        let code = match (op, lane) {
            (Op::Div, Scalar::F32) => EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er,
            (Op::Div, _) => EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er,
            (Op::Sqrt, Scalar::F32) => EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er,
            (Op::Sqrt, _) => EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er,
            _ => return self.vector(op, lane, args),
        };
        let first = self.make(code, Xmm, &[In::Register(args[0], Xmm), In::Register(args[args.len() - 1], Xmm)]);
        let spread =
            if lane == Scalar::F32 { EVEX_Vbroadcastss_zmm_k1z_xmmm32 } else { EVEX_Vbroadcastsd_zmm_k1z_xmmm64 };
        self.make(spread, Vector, &[In::Register(first, Xmm)])
    }

    fn and_not(&mut self, kept: Reg, removed: Reg) -> Reg {
        match self.is_wide() {
            true => self.combine_masks(VEX_Kandnw_kr_kr_kr, removed, kept),
            false => self.binary(VEX_Vandnps_ymm_ymm_ymmm256, removed, kept),
        }
    }

    fn keep_lanes(&mut self, lane: Scalar, mask: Reg, vector: Reg) -> Reg {
        match self.is_wide() {
            true => self.masked_move(lane == Scalar::F64, mask, In::Any(vector, Vector)),
            false => self.vector(Op::And, lane, &[mask, vector]),
        }
    }

    fn mask_constant(&mut self, is_on: bool) -> Reg {
        if self.is_wide() { Reg::FullMask(is_on) } else { self.repeated(-i32::from(is_on)) }
    }

    fn broadcast_mask(&mut self, general: Reg) -> Reg {
        match self.is_wide() {
            true => self.make(VEX_Kmovw_kr_r32, Mask, &[In::Register(general, Dword)]),
            false => self.broadcast(general),
        }
    }

    fn shift(&mut self, op: Op, vector: Reg, count: Reg) -> Reg {
        let Reg::Immediate(count) = count else {
            let counts = self.broadcast(count);
            return self.on_integers(op, vector, counts);
        };
        let code = match op {
            Op::Shl => VEX_Vpslld_ymm_ymm_imm8,
            Op::Shr => VEX_Vpsrad_ymm_ymm_imm8,
            _ => VEX_Vpsrld_ymm_ymm_imm8,
        };
        self.make(code, Vector, &[In::Register(vector, Vector), In::Byte(count as u8)])
    }

    fn mul_add(&mut self, lane: Scalar, signs: Signs, operands: [Reg; 3]) -> Reg {
        self.fused_mul_add(lane, signs, operands)
    }

    fn widen(&mut self, how: Widen, vector: Reg, upper_half: bool) -> Reg {
        let code = match how {
            Widen::Mask if self.is_wide() && !upper_half => return vector,
            Widen::Mask if self.is_wide() => {
                return self.make(VEX_Kshiftrw_kr_kr_imm8, Mask, &[In::Register(vector, Mask), In::Byte(8)]);
            }
            Widen::FloatToDouble => VEX_Vcvtps2pd_ymm_xmmm128,
            Widen::IntToDouble => VEX_Vcvtdq2pd_ymm_xmmm128,
            Widen::Mask | Widen::IntoHighWords => VEX_Vpmovsxdq_ymm_xmmm128,
        };
        let half = self.half(vector, upper_half);
        let wide = self.make(code, Vector, &[In::Any(half, Half)]);
        if matches!(how, Widen::IntoHighWords) {
            self.make(VEX_Vpsllq_ymm_ymm_imm8, Vector, &[In::Register(wide, Vector), In::Byte(32)])
        } else {
            wide
        }
    }

    fn narrow(&mut self, how: Narrow, lower: Reg, upper: Reg) -> Reg {
        let code = match how {
            Narrow::DoubleToFloat => VEX_Vcvtpd2ps_xmm_ymmm256,
            Narrow::DoubleToInt => VEX_Vcvttpd2dq_xmm_ymmm256,
            Narrow::Mask if self.is_wide() => return self.combine_masks(VEX_Kunpckbw_kr_kr_kr, upper, lower),
            Narrow::HighWords if self.is_wide() => return self.pick_from_two(lower, upper, |lane| 2 * lane + 1),
            Narrow::Mask | Narrow::HighWords => return self.alternate_lanes(lower, upper, 0b11_01_11_01),
        };
        let [lower, upper] = [lower, upper].map(|wide| self.make(code, Half, &[In::Any(wide, Vector)]));
        self.join_halves(lower, upper)
    }

    fn broadcast(&mut self, general: Reg) -> Reg {
        if self.is_wide() {
            return self.make(EVEX_Vpbroadcastd_zmm_k1z_r32, Vector, &[In::Register(general, Dword)]);
        }
        let first = self.make(VEX_Vmovd_xmm_rm32, Xmm, &[In::Any(general, Dword)]);
        self.make(VEX_Vpbroadcastd_ymm_xmmm32, Vector, &[In::Any(first, Xmm)])
    }

    fn first_lane(&mut self, vector: Reg) -> Reg {
        self.make(VEX_Vmovd_rm32_xmm, Dword, &[In::Register(vector, Xmm)])
    }

    fn any(&mut self, mask: Reg) -> Reg {
        let code = if self.is_wide() { VEX_Kortestw_kr_kr } else { VEX_Vtestps_ymm_ymmm256 };
        self.deferred(code, [mask, mask], NOT_ZERO)
    }

    fn load_one(&mut self, address: Address<Reg>) -> Reg {
        let source = self.memory(address, 0);
        self.load_uniform(address.element, source)
    }

    fn load_strided(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        self.strided(address, stride)
    }

    fn load_words(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        self.words(address, stride)
    }

    fn element_of_word(&mut self, element: Element, words: Reg, position: i32) -> Reg {
        if element.is_signed() {
            return element_by_shifts(self, element, words, position);
        }
        self.shuffled_out_of_word(element, words, position)
    }

    fn prefetch(&mut self, address: Address<Reg>) {
        let line = self.memory(address, 0);
        self.perform(Prefetcht0_m8, &[line]);
    }

    fn load_masked(&mut self, address: Address<Reg>, mask: Reg) -> Reg {
        let source = self.memory(address, 0);
        if self.is_wide() {
            return self.masked_move(address.element.size() == 8, mask, source);
        }
        self.make(VEX_Vmaskmovps_ymm_ymm_m256, Vector, &[In::Register(mask, Vector), source])
    }

    fn gather(&mut self, element: Element, base: Reg, indices: Reg, upper_half: bool) -> Reg {
        self.gathered(element, base, indices, upper_half)
    }

    fn try_scatter(&mut self, element: Element, base: Reg, indices: Reg, upper_half: bool, values: Reg) -> bool {
        if self.is_wide() {
            let indices = self.half(indices, upper_half);
            self.wide_scatter(element.size(), base, indices, values);
        }
        self.is_wide()
    }

    fn store(&mut self, address: Address<Reg>, vector: Reg) {
        let destination = self.memory(address, 0);
        self.perform(VEX_Vmovups_ymmm256_ymm, &[destination, In::Register(vector, Vector)]);
    }

    fn store_word(&mut self, address: Address<Reg>, general: Reg) {
        let destination = self.memory(address, 0);
        self.perform(Mov_rm32_r32, &[destination, In::Register(general, Dword)]);
    }

    fn call(&mut self, function: Reg, pointer: Reg, number: i32) {
        // `rax`, `rdi` and `rsi`.
        let operands = [(function, 0), (pointer, 7), (Reg::Immediate(number), 6)]
            .map(|(reg, fixed)| Operand::reg_fixed_use(self.in_register(reg), PReg::new(fixed, RegClass::Int)));
        let parts = vec![(VEX_Vzeroupper, Vec::new()), (Call_rm64, vec![Arg::Reg(0, Qword)])];
        self.code.push(Inst { operands: operands.into(), parts, is_call: true, ..Inst::default() });
    }
}
