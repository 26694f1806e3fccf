//! Builds instructions on virtual registers: their sources, their results and their constants.

use super::Isa;
use super::code::{Arg, Inst, MASKS, VirtualCode, Width};
use super::flags::Test;
use crate::cpu::assembler::Assembler;
use Width::*;
use iced_x86::Code::{self, *};
use iced_x86::OpKind;
use regalloc2::{Operand, PReg, RegClass, VReg};
use rustc_hash::FxHashMap;

/// A value. Comparisons and most constants take no register. They are made anew for each use.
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
    pub tests: Vec<Test>,
    pub params: Reg,
    pub pointers: Reg,
    /// The indices that this block has already extended to 64 bits.
    pub extended: FxHashMap<Reg, Reg>,
    /// For each constant: how often this block has used it, and the register that it has been loaded to.
    pub constants: FxHashMap<(Reg, RegClass), (usize, Option<Reg>)>,
}

pub fn class_of(width: Width) -> RegClass {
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
}
