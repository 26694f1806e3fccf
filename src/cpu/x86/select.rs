//! Instruction selection.

use super::Isa;
use super::code::{Arg, Flow, Inst, MASKS, VirtualCode, Width};
use crate::compiler::ir::{Element, Op, Scalar};
use crate::cpu::assembler::{Address, Assembler, Class, Narrow, Signs, Widen, element_by_shifts};
use Width::*;
use iced_x86::Code::{self, *};
use iced_x86::OpKind;
use regalloc2::{Operand, PReg, RegClass, VReg};
use rustc_hash::FxHashMap;

/// Comparisons and most constants take no register. They are made anew for each use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reg {
    Virtual(VReg),
    Immediate(i32),
    Constant(usize),
    /// AVX-512: a mask with all lanes on, or all off.
    FullMask(bool),
    /// An index into `Selector::tests`.
    Test(usize),
}

/// An instruction that sets the flags, and the condition that makes the result true.
#[derive(Clone, Copy)]
struct Test {
    code: Code,
    operands: [Reg; 2],
    /// `jcc`, `setcc` and `cmovcc`.
    condition: [Code; 3],
}

const NOT_ZERO: [Code; 3] = [Jne_rel32_64, Setne_rm8, Cmovne_r32_rm32];

/// A source of an instruction.
#[derive(Clone, Copy)]
pub enum In {
    Register(Reg, Width),
    /// A register, a stack slot or a constant.
    Any(Reg, Width),
    Byte(u8),
    Dword(i32),
    Memory {
        base: Reg,
        index: Option<(Reg, u32)>,
        displacement: i32,
    },
    /// As `Arg::Only`.
    Only {
        mask: Reg,
        zeroes: bool,
    },
}

pub struct Selector {
    pub code: VirtualCode,
    tests: Vec<Test>,
    params: Reg,
    pointers: Reg,
    /// The indices that this block has already extended to 64 bits.
    pub extended: FxHashMap<Reg, Reg>,
    /// For each constant: how often this block has used it, and the register that it has been loaded to.
    constants: FxHashMap<(Reg, RegClass), (usize, Option<Reg>)>,
}

fn class_of(width: Width) -> RegClass {
    match width {
        Byte | Dword | Qword => RegClass::Int,
        Xmm | Half | Vector => RegClass::Float,
        Mask => MASKS,
    }
}

impl Selector {
    pub fn new(isa: Isa) -> Self {
        let mut code = VirtualCode::new(isa);
        let entry = code.block(Vec::new(), false);
        code.enter(entry);
        let [params, pointers] = [(); 2].map(|()| code.register(RegClass::Int));
        // They arrive in `rdi` and `rsi`.
        let operands = [(params, 7), (pointers, 6)]
            .map(|(register, number)| Operand::reg_fixed_def(register, PReg::new(number, RegClass::Int)));
        code.push(Inst { operands: operands.into(), ..Inst::default() });
        Selector {
            code,
            tests: Vec::new(),
            params: Reg::Virtual(params),
            pointers: Reg::Virtual(pointers),
            extended: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    pub fn is_wide(&self) -> bool {
        self.code.isa.is_wide()
    }

    pub fn in_register(&mut self, reg: Reg) -> VReg {
        let made = match reg {
            Reg::Virtual(register) => return register,
            Reg::Immediate(value) => self.make(Mov_r32_imm32, Dword, &[In::Dword(value)]),
            Reg::Constant(_) => match self.kept(reg, Vector) {
                Reg::Constant(offset) => self.loaded(offset, Vector),
                kept => kept,
            },
            Reg::FullMask(is_on) => self.full_mask(is_on),
            Reg::Test(_) => {
                let [_, code, _] = self.test(reg);
                let byte = self.make(code, Byte, &[]);
                self.make(Movzx_r32_rm8, Dword, &[In::Register(byte, Byte)])
            }
        };
        self.in_register(made)
    }

    fn loaded(&mut self, offset: usize, width: Width) -> Reg {
        let result = self.code.register(class_of(width));
        let code = if width == Mask { VEX_Kmovq_kr_km64 } else { VEX_Vmovaps_ymm_ymmm256 };
        let parts = vec![(code, vec![Arg::Reg(0, if width == Mask { Mask } else { Vector }), Arg::Constant(offset)])];
        self.code.push(Inst { operands: vec![Operand::reg_def(result)], parts, ..Inst::default() });
        Reg::Virtual(result)
    }

    /// A constant that a block keeps using gets a register, since the loads would crowd out its reads.
    fn kept(&mut self, reg: Reg, width: Width) -> Reg {
        const USES_FROM_MEMORY: usize = 8;
        let Reg::Constant(offset) = reg else { return reg };
        let (uses, mut kept) = self.constants.get(&(reg, class_of(width))).copied().unwrap_or_default();
        if kept.is_none() && (uses == USES_FROM_MEMORY || width == Mask) {
            kept = Some(self.loaded(offset, width));
        }
        self.constants.insert((reg, class_of(width)), (uses + 1, kept));
        kept.unwrap_or(reg)
    }

    /// AVX-512: a mask with a bit for each byte of a vector.
    pub fn byte_mask(&mut self, bits: u64) -> Reg {
        // Constants fill whole vectors, which keeps them aligned.
        let constant = self.vector_constant(&bits.to_le_bytes().repeat(8));
        self.kept(constant, Mask)
    }

    /// Adds the sources to `inst`, and gives the arguments that name them.
    fn sources(&mut self, inst: &mut Inst, sources: &[In]) -> Vec<Arg> {
        let mut add = |operand: Operand| {
            inst.operands.push(operand);
            inst.operands.len() - 1
        };
        let argument = |source: &In| match *source {
            In::Any(reg, width) => match self.kept(reg, width) {
                Reg::Constant(offset) => Arg::Constant(offset),
                reg => Arg::Reg(add(Operand::any_use(self.in_register(reg))), width),
            },
            In::Register(reg, width) => Arg::Reg(add(Operand::reg_use(self.in_register(reg))), width),
            In::Only { mask, zeroes } => Arg::Only { mask: add(Operand::reg_use(self.in_register(mask))), zeroes },
            In::Byte(value) => Arg::Immediate(OpKind::Immediate8, value.into()),
            In::Dword(value) => Arg::Immediate(OpKind::Immediate32, value),
            In::Memory { base, index, displacement } => Arg::Memory {
                base: add(Operand::reg_use(self.in_register(base))),
                index: index.map(|(index, scale)| (add(Operand::reg_use(self.in_register(index))), Qword, scale)),
                displacement,
            },
        };
        sources.iter().map(argument).collect()
    }

    /// An instruction without a result.
    pub fn perform(&mut self, code: Code, sources: &[In]) {
        let mut inst = Inst::default();
        let args = self.sources(&mut inst, sources);
        inst.parts.push((code, args));
        self.code.push(inst);
    }

    /// An instruction whose first argument is its result.
    pub fn make(&mut self, code: Code, width: Width, sources: &[In]) -> Reg {
        let result = self.code.register(class_of(width));
        let mut inst = Inst { operands: vec![Operand::reg_def(result)], ..Inst::default() };
        let args = [vec![Arg::Reg(0, width)], self.sources(&mut inst, sources)].concat();
        inst.parts.push((code, args));
        self.code.push(inst);
        Reg::Virtual(result)
    }

    /// An instruction that overwrites its first argument, `target`.
    pub fn update(&mut self, code: Code, width: Width, target: Reg, sources: &[In]) -> Reg {
        let result = self.code.register(class_of(width));
        let mut inst = Inst { operands: vec![Operand::reg_reuse_def(result, 1)], ..Inst::default() };
        let args = self.sources(&mut inst, &[&[In::Register(target, width)], sources].concat());
        inst.parts.push((code, args));
        self.code.push(inst);
        Reg::Virtual(result)
    }

    pub fn binary(&mut self, code: Code, a: Reg, b: Reg) -> Reg {
        self.make(code, Vector, &[In::Register(a, Vector), In::Any(b, Vector)])
    }

    pub fn with_byte(&mut self, code: Code, a: Reg, b: Reg, byte: u8) -> Reg {
        self.make(code, Vector, &[In::Register(a, Vector), In::Any(b, Vector), In::Byte(byte)])
    }

    pub fn repeated(&mut self, lane: i32) -> Reg {
        self.lanes(|_| lane)
    }

    /// A constant, from each of its 32-bit lanes.
    pub fn lanes(&mut self, lane: impl Fn(i32) -> i32) -> Reg {
        let count = self.vector_bytes() as i32 / 4;
        self.vector_constant(&(0..count).map(lane).flat_map(i32::to_le_bytes).collect::<Vec<_>>())
    }

    pub fn half(&mut self, vector: Reg, is_upper: bool) -> Reg {
        if is_upper {
            self.make(VEX_Vextractf128_xmmm128_ymm_imm8, Half, &[In::Register(vector, Vector), In::Byte(1)])
        } else {
            vector
        }
    }

    pub fn join_halves(&mut self, lower: Reg, upper: Reg) -> Reg {
        self.make(
            VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
            Vector,
            &[In::Register(lower, Vector), In::Any(upper, Half), In::Byte(1)],
        )
    }

    fn deferred(&mut self, code: Code, operands: [Reg; 2], condition: [Code; 3]) -> Reg {
        self.tests.push(Test { code, operands, condition });
        Reg::Test(self.tests.len() - 1)
    }

    /// Sets the flags. Only moves, which keep them, may come before their use.
    fn test(&mut self, condition: Reg) -> [Code; 3] {
        let Test { code, operands: [a, b], condition } = match condition {
            Reg::Test(index) => self.tests[index],
            _ => Test { code: Cmp_r32_rm32, operands: [condition, Reg::Immediate(0)], condition: NOT_ZERO },
        };
        match (code, b) {
            (Cmp_r32_rm32, Reg::Immediate(value)) => {
                self.perform(Cmp_rm32_imm32, &[In::Any(a, Dword), In::Dword(value)])
            }
            (Cmp_r32_rm32, _) => self.perform(code, &[In::Register(a, Dword), In::Any(b, Dword)]),
            (VEX_Kortestw_kr_kr, _) => self.perform(code, &[In::Register(a, Mask), In::Register(b, Mask)]),
            _ => self.perform(code, &[In::Register(a, Vector), In::Register(b, Vector)]),
        }
        condition
    }

    fn compare(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
        if let (Op::Eq, Reg::Test(index), Reg::Immediate(0)) = (op, a, b) {
            let Test { code, operands, condition } = self.tests[index];
            return self.deferred(code, operands, condition.map(Code::negate_condition_code));
        }
        let is_swapped = matches!(a, Reg::Immediate(_));
        let condition = match (op, is_swapped) {
            (Op::Eq, _) => [Je_rel32_64, Sete_rm8, Cmove_r32_rm32],
            (Op::Lt, false) => [Jl_rel32_64, Setl_rm8, Cmovl_r32_rm32],
            (Op::Lt, true) => [Jg_rel32_64, Setg_rm8, Cmovg_r32_rm32],
            (Op::Le, false) => [Jle_rel32_64, Setle_rm8, Cmovle_r32_rm32],
            (Op::Le, true) => [Jge_rel32_64, Setge_rm8, Cmovge_r32_rm32],
            (_, false) => [Jb_rel32_64, Setb_rm8, Cmovb_r32_rm32],
            (_, true) => [Ja_rel32_64, Seta_rm8, Cmova_r32_rm32],
        };
        self.deferred(Cmp_r32_rm32, if is_swapped { [b, a] } else { [a, b] }, condition)
    }

    fn choose(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        let [yes, no] = [yes, no].map(|reg| Reg::Virtual(self.in_register(reg)));
        let [.., code] = self.test(condition);
        self.update(code, Dword, no, &[In::Any(yes, Dword)])
    }

    fn on_integers(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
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

    fn on_floats(&mut self, op: Op, lane: Scalar, a: Reg, b: Reg) -> Reg {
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
}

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

    /// Every result has zeros in its upper half.
    fn general(&mut self, op: Op, args: &[Reg]) -> Reg {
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

    fn mul_add(&mut self, lane: Scalar, signs: Signs, [a, b, c]: [Reg; 3]) -> Reg {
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
