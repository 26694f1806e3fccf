//! Machine instructions on virtual registers, in the form that regalloc2 reads.

use super::Isa;
use iced_x86::{Code, OpKind};
use regalloc2::{Block, InstRange, Operand, OperandKind, PReg, PRegSet, RegClass, VReg};
use rustc_hash::FxHashMap;

/// Which part of a register an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Dword,
    Qword,
    /// The low 128 bits of a vector register.
    Xmm,
    Half,
    Vector,
    Mask,
}

/// regalloc2 has three classes of register. Vectors are its floats, which leaves this one for masks.
pub const MASKS: RegClass = RegClass::Vector;

/// An argument of a machine instruction. Registers are positions in `Inst::operands`.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// A stack slot instead, if the operand allows that and was spilled.
    Reg(usize, Width),
    Immediate(OpKind, i32),
    /// A byte offset in the constants.
    Constant(usize),
    Memory {
        base: usize,
        index: Option<(usize, Width, u32)>,
        displacement: i32,
    },
    /// AVX-512: the result has only the lanes of this mask. It comes after all other arguments.
    Only {
        mask: usize,
        zeroes: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub enum Flow {
    #[default]
    Next,
    Jump(usize, Vec<VReg>),
    /// The conditional jump for the first block.
    Branch(Code, [usize; 2]),
    Return,
}

/// One or more machine instructions that are allocated as one.
#[derive(Clone, Debug, Default)]
pub struct Inst {
    pub operands: Vec<Operand>,
    pub parts: Vec<(Code, Vec<Arg>)>,
    pub flow: Flow,
    pub is_call: bool,
    /// Whether it is needed even if nothing uses the registers that it sets.
    pub has_effect: bool,
}

impl Inst {
    pub fn defined(&self) -> impl Iterator<Item = VReg> {
        self.operands_of_kind(OperandKind::Def)
    }

    /// Those that a jump passes on are among them.
    pub fn used(&self) -> impl Iterator<Item = VReg> {
        self.operands_of_kind(OperandKind::Use).chain(self.passed().iter().copied())
    }

    fn operands_of_kind(&self, kind: OperandKind) -> impl Iterator<Item = VReg> {
        self.operands.iter().filter(move |operand| operand.kind() == kind).map(|operand| operand.vreg())
    }

    fn passed(&self) -> &[VReg] {
        if let Flow::Jump(_, args) = &self.flow { args } else { &[] }
    }
}

#[derive(Default)]
pub struct BlockData {
    pub params: Vec<VReg>,
    pub is_rare: bool,
    insts: Vec<Inst>,
    pub range: std::ops::Range<usize>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
}

#[derive(Default)]
pub struct VirtualCode {
    pub isa: Isa,
    pub blocks: Vec<BlockData>,
    pub insts: Vec<Inst>,
    pub constants: Vec<u8>,
    constant_offsets: FxHashMap<Vec<u8>, usize>,
    /// The blocks in the order in which they were entered.
    order: Vec<usize>,
    registers: usize,
}

impl VirtualCode {
    pub fn new(isa: Isa) -> Self {
        VirtualCode { isa, ..VirtualCode::default() }
    }

    pub fn register(&mut self, class: RegClass) -> VReg {
        self.registers += 1;
        VReg::new((self.registers - 1).min(VReg::MAX - 1), class)
    }

    pub fn is_too_large(&self) -> bool {
        self.registers >= VReg::MAX
    }

    pub fn constant(&mut self, bytes: &[u8]) -> usize {
        *self.constant_offsets.entry(bytes.to_vec()).or_insert_with(|| {
            self.constants.extend(bytes);
            self.constants.len() - bytes.len()
        })
    }

    pub fn block(&mut self, params: Vec<VReg>, is_rare: bool) -> usize {
        self.blocks.push(BlockData { params, is_rare, ..BlockData::default() });
        self.blocks.len() - 1
    }

    pub fn enter(&mut self, block: usize) {
        self.order.push(block);
    }

    pub fn push(&mut self, inst: Inst) {
        self.blocks[*self.order.last().expect("a block is entered")].insts.push(inst);
    }

    /// Drops the instructions whose results nothing uses, and numbers blocks in program order.
    pub fn finish(mut self) -> Self {
        let mut positions = vec![0; self.blocks.len()];
        self.order.iter().enumerate().for_each(|(position, block)| positions[*block] = position);
        let mut blocks: Vec<BlockData> =
            self.order.iter().map(|block| std::mem::take(&mut self.blocks[*block])).collect();

        // Outside of block parameters, every use comes after its definition.
        let mut is_used = vec![false; self.registers];
        for block in blocks.iter_mut().rev() {
            block.insts.reverse();
            block.insts.retain(|inst| {
                let mut results = inst.defined().peekable();
                let is_needed = !matches!(inst.flow, Flow::Next)
                    || inst.has_effect
                    || results.peek().is_none()
                    || results.any(|result| is_used[result.vreg()]);
                for register in inst.used() {
                    is_used[register.vreg()] |= is_needed;
                }
                is_needed
            });
        }

        for position in 0..blocks.len() {
            let start = self.insts.len();
            self.insts.extend(blocks[position].insts.drain(..).rev());
            blocks[position].range = start..self.insts.len();
            let targets = match &mut self.insts.last_mut().expect("a block has an end").flow {
                Flow::Jump(target, _) => std::slice::from_mut(target),
                Flow::Branch(_, targets) => targets,
                Flow::Next | Flow::Return => &mut [],
            };
            for target in targets {
                *target = positions[*target];
                blocks[position].successors.push(Block::new(*target));
                blocks[*target].predecessors.push(Block::new(position));
            }
        }
        VirtualCode { blocks, ..self }
    }
}

impl regalloc2::Function for VirtualCode {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.blocks[block.index()].range;
        InstRange::new(regalloc2::Inst::new(range.start), regalloc2::Inst::new(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].flow, Flow::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].flow, Flow::Jump(..) | Flow::Branch(..))
    }

    fn branch_blockparams(&self, _: Block, inst: regalloc2::Inst, _: usize) -> &[VReg] {
        self.insts[inst.index()].passed()
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        if !self.insts[inst.index()].is_call {
            return PRegSet::empty();
        }
        // Vector registers are not among them: see `kept`.
        let general = [0, 1, 2, 6, 7, 8, 9, 10, 11].map(|number| PReg::new(number, RegClass::Int));
        general.into_iter().chain((0..8).map(|number| PReg::new(number, MASKS))).fold(PRegSet::empty(), PRegSet::with)
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    /// In slots of eight bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { self.isa.vector_bytes() / 8 } else { 1 }
    }
}
