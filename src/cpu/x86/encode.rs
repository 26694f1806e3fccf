//! Allocates registers and writes the bytes: the constants first, then the function.

use super::Isa;
use super::code::{Arg, Flow, MASKS, VirtualCode, Width};
use super::kept::kept_by_calls;
use super::wide_forms::wide_form;
use crate::cpu::memory::MachineCode;
use crate::error::{self, Result};
use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, Formatter, Instruction, IntelFormatter, MemoryOperand, Mnemonic, OpKind,
    Register,
};
use regalloc2::{
    Allocation, Block, Edit, InstOrEdit, MachineEnv, Output, PReg, PRegSet, RegClass, RegallocOptions, SpillSlot,
};
use rustc_hash::FxHashMap;

/// The registers that the System V convention makes a function keep, besides `rbp`.
const SAVED: [Register; 5] = [Register::RBX, Register::R12, Register::R13, Register::R14, Register::R15];
const PAGE: usize = 4096;
/// Small enough for the stack of any thread.
const MAX_FRAME: usize = 512 << 10;
/// Intel's cores from Skylake to Cascade Lake cache no decoded code for a line in which a jump reaches the end.
const DECODED_LINE: usize = 32;
const LONGEST_JUMP: usize = 6;
/// By length.
const NOPS: [&[u8]; 6] =
    [&[], &[0x90], &[0x66, 0x90], &[0x0F, 0x1F, 0], &[0x0F, 0x1F, 0x40, 0], &[0x0F, 0x1F, 0x44, 0, 0]];

fn machine(isa: Isa) -> MachineEnv {
    let set = |class: RegClass, numbers: &mut dyn Iterator<Item = usize>| {
        numbers.fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, class)))
    };
    // 4 and 5 are the stack and frame pointers.
    let general = set(RegClass::Int, &mut (0..16).filter(|number| !matches!(number, 4 | 5)));
    let vectors = set(RegClass::Float, &mut (0..isa.vector_registers()));
    // An instruction cannot be masked by `k0`.
    let masks = set(MASKS, &mut (1..8));
    MachineEnv {
        preferred_regs_by_class: [general, vectors, masks],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

pub fn encode(code: &VirtualCode, with_listing: bool) -> Result<MachineCode> {
    let too_large =
        |what: String| error::Code::Limit.error(format!("the kernel has too much code after inlining: {what}"));
    if code.is_too_large() {
        return Err(too_large(format!("it needs over {} registers, which is the limit", regalloc2::VReg::MAX)));
    }
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let allocation =
        regalloc2::run(code, &machine(code.isa), &options).map_err(|error| too_large(error.to_string()))?;
    let kept = kept_by_calls(code, &allocation);
    let (vector_bytes, most_kept) = (code.isa.vector_bytes(), kept.values().map(|set| set.count_ones()).max());
    let first_kept = (8 * allocation.num_spillslots).next_multiple_of(vector_bytes);
    let frame = first_kept + most_kept.unwrap_or(0) as usize * vector_bytes;
    if frame > MAX_FRAME {
        return Err(too_large(format!("it needs {frame} bytes of stack; the limit is {MAX_FRAME}")));
    }
    let mut writer = Writer {
        code,
        allocation: &allocation,
        kept,
        first_kept,
        encoder: Encoder::new(64),
        bytes: code.constants.clone(),
        jumps: Vec::new(),
        comparison: None,
    };
    writer.function(frame);
    let (bytes, entry) = (writer.bytes, code.constants.len());
    Ok(MachineCode { listing: if with_listing { disassemble(&bytes, entry) } else { String::new() }, bytes, entry })
}

fn disassemble(bytes: &[u8], entry: usize) -> String {
    let (mut formatter, mut listing) = (IntelFormatter::new(), String::new());
    formatter.options_mut().set_space_after_operand_separator(true);
    for instruction in Decoder::with_ip(64, &bytes[entry..], entry as u64, DecoderOptions::NONE) {
        listing += &format!("{:04X}  ", instruction.ip());
        formatter.format(&instruction, &mut listing);
        listing.push('\n');
    }
    listing
}

fn register(isa: Isa, allocation: Allocation, width: Width) -> Option<Register> {
    let number = allocation.as_reg()?.hw_enc() as u32;
    Some(match (width, isa.is_wide()) {
        // The four high-byte registers come between `bl` and `spl`.
        (Width::Byte, _) => Register::AL + (if number < 4 { number } else { number + 4 }),
        (Width::Dword, _) => Register::EAX + number,
        (Width::Qword, _) => Register::RAX + number,
        (Width::Xmm, _) | (Width::Half, false) => Register::XMM0 + number,
        (Width::Vector, false) | (Width::Half, true) => Register::YMM0 + number,
        (Width::Vector, true) => Register::ZMM0 + number,
        (Width::Mask, _) => Register::K0 + number,
    })
}

struct Writer<'a> {
    code: &'a VirtualCode,
    allocation: &'a Output,
    /// From `kept_by_calls`, with the place in the frame where they are saved.
    kept: FxHashMap<regalloc2::Inst, u32>,
    first_kept: usize,
    encoder: Encoder,
    bytes: Vec<u8>,
    /// The end of each jump, and the block that it goes to.
    jumps: Vec<(usize, usize)>,
    /// The block's last instruction and its start, if the processor would fuse it with a jump.
    comparison: Option<(Instruction, usize)>,
}

impl Writer<'_> {
    fn write(&mut self, instruction: std::result::Result<Instruction, iced_x86::IcedError>) {
        let instruction = instruction.expect("the operands suit the instruction");
        let start = self.bytes.len();
        self.comparison =
            matches!(instruction.mnemonic(), Mnemonic::Cmp | Mnemonic::Test).then_some((instruction, start));
        self.encoder.set_buffer(std::mem::take(&mut self.bytes));
        self.encoder
            .encode(&instruction, start as u64)
            .unwrap_or_else(|error| panic!("cannot encode {:?}: {error}", instruction.code()));
        self.bytes = self.encoder.take_buffer();
    }

    fn function(&mut self, frame: usize) {
        for saved in SAVED.into_iter().chain([Register::RBP]) {
            self.write(Instruction::with1(Code::Push_r64, saved));
        }
        self.write(Instruction::with2(Code::Mov_r64_rm64, Register::RBP, Register::RSP));
        let alignment = self.code.isa.vector_bytes();
        self.write(Instruction::with2(Code::And_rm64_imm8, Register::RSP, -(alignment as i32)));
        // A page at a time, so that the frame cannot skip the stack's guard page.
        for done in (0..frame).step_by(PAGE) {
            self.write(Instruction::with2(
                Code::Sub_rm64_imm32,
                Register::RSP,
                (frame - done).min(PAGE).next_multiple_of(alignment) as i32,
            ));
            self.write(Instruction::with2(Code::Mov_rm32_r32, MemoryOperand::with_base(Register::RSP), Register::EAX));
        }

        let blocks = &self.code.blocks;
        let mut order: Vec<usize> =
            (0..blocks.len()).filter(|block| *block == 0 || self.destination(*block) == *block).collect();
        order.sort_by_key(|block| blocks[*block].is_rare);
        let mut starts = vec![0; blocks.len()];
        for (position, block) in order.iter().enumerate() {
            starts[*block] = self.bytes.len();
            self.comparison = None;
            self.block(*block, order.get(position + 1).copied());
        }
        for (end, block) in &self.jumps {
            self.bytes[end - 4..*end].copy_from_slice(&(starts[*block] as i32 - *end as i32).to_le_bytes());
        }
    }

    /// Skips blocks that only jump further on.
    fn destination(&self, mut block: usize) -> usize {
        while let mut items = self.allocation.block_insts_and_edits(self.code, Block::new(block))
            && let (Some(InstOrEdit::Inst(only)), None) = (items.next(), items.next())
            && let Flow::Jump(target, _) = self.code.insts[only.index()].flow
            && target > block
        {
            block = target;
        }
        block
    }

    /// Moves the next jump, with its comparison, to a new line if it would reach the end of this one.
    fn align_jump(&mut self) {
        let comparison = self.comparison;
        let start = comparison.map_or(self.bytes.len(), |(_, start)| start);
        let line_end = (start + 1).next_multiple_of(DECODED_LINE);
        if self.bytes.len() + LONGEST_JUMP < line_end {
            return;
        }
        self.bytes.truncate(start);
        while self.bytes.len() < line_end {
            self.bytes.extend(NOPS[(line_end - self.bytes.len()).min(NOPS.len() - 1)]);
        }
        if let Some((instruction, _)) = comparison {
            self.write(Ok(instruction));
        }
    }

    fn jump(&mut self, code: Code, block: usize) {
        self.align_jump();
        self.write(Instruction::with_branch(code, 0));
        self.jumps.push((self.bytes.len(), self.destination(block)));
    }

    fn block(&mut self, block: usize, next: Option<usize>) {
        for item in self.allocation.block_insts_and_edits(self.code, Block::new(block)) {
            let id = match item {
                InstOrEdit::Inst(id) => id,
                InstOrEdit::Edit(Edit::Move { from, to }) => {
                    self.copy(*from, *to);
                    continue;
                }
            };
            let inst = &self.code.insts[id.index()];
            let kept = self.kept_places(id);
            kept.iter().for_each(|(register, slot)| self.copy(*register, *slot));
            inst.parts.iter().for_each(|(code, args)| self.instruction(*code, args, self.allocation.inst_allocs(id)));
            kept.iter().for_each(|(register, slot)| self.copy(*slot, *register));
            let is_next = |writer: &Self, block: usize| Some(writer.destination(block)) == next;
            match inst.flow {
                Flow::Next => {}
                Flow::Branch(code, [taken, otherwise]) if is_next(self, taken) => {
                    self.jump(code.negate_condition_code(), otherwise)
                }
                Flow::Branch(_, [_, target]) | Flow::Jump(target, _) => {
                    if let Flow::Branch(code, [taken, _]) = inst.flow {
                        self.jump(code, taken);
                    }
                    if !is_next(self, target) {
                        self.jump(Code::Jmp_rel32_64, target);
                    }
                }
                Flow::Return => self.leave(),
            }
        }
    }

    /// The registers that `inst` must keep, each with a slot for it.
    fn kept_places(&self, inst: regalloc2::Inst) -> Vec<(Allocation, Allocation)> {
        let Some(set) = self.kept.get(&inst) else { return Vec::new() };
        let registers =
            (0..32).filter(|number| set >> number & 1 == 1).map(|number| PReg::new(number, RegClass::Float));
        let slots = (self.first_kept..).step_by(self.code.isa.vector_bytes()).map(|byte| SpillSlot::new(byte / 8));
        registers.map(Allocation::reg).zip(slots.map(Allocation::stack)).collect()
    }

    fn leave(&mut self) {
        self.write(Ok(Instruction::with(Code::VEX_Vzeroupper)));
        self.write(Ok(Instruction::with(Code::Leaveq)));
        for saved in SAVED.into_iter().rev() {
            self.write(Instruction::with1(Code::Pop_r64, saved));
        }
        self.write(Ok(Instruction::with(Code::Retnq)));
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let class = from.as_reg().or(to.as_reg()).expect("regalloc2 never moves between stack slots").class();
        let (code, width) = match (class, to.is_reg()) {
            (RegClass::Int, true) => (Code::Mov_r64_rm64, Width::Qword),
            (RegClass::Int, false) => (Code::Mov_rm64_r64, Width::Qword),
            (MASKS, true) => (Code::VEX_Kmovq_kr_km64, Width::Mask),
            (MASKS, false) => (Code::VEX_Kmovq_m64_kr, Width::Mask),
            (_, true) => (Code::VEX_Vmovaps_ymm_ymmm256, Width::Vector),
            (_, false) => (Code::VEX_Vmovaps_ymmm256_ymm, Width::Vector),
        };
        self.instruction(code, &[Arg::Reg(0, width), Arg::Reg(1, width)], &[to, from]);
    }

    /// AVX-512 can take one number for all lanes. Zen 4 loads that in half the time of a whole vector.
    fn broadcast_if_possible(&self, instruction: &mut Instruction, constant: usize) {
        instruction.set_is_broadcast(true);
        let (size, bytes) = (instruction.memory_size().size(), &self.code.constants[constant..]);
        let repeats = size > 0 && bytes[..self.code.isa.vector_bytes()].chunks(size).all(|lane| lane == &bytes[..size]);
        instruction.set_is_broadcast(repeats);
    }

    fn instruction(&mut self, code: Code, args: &[Arg], allocations: &[Allocation]) {
        let isa = self.code.isa;
        let in_register =
            |operand: usize, width| register(isa, allocations[operand], width).expect("an address is in registers");
        let mut instruction = Instruction::default();
        instruction.set_code(if isa.is_wide() { wide_form(code) } else { code });
        for (position, arg) in (0..).zip(args) {
            let (base, index, displacement) = match *arg {
                Arg::Immediate(kind, value) => {
                    instruction.set_op_kind(position, kind);
                    instruction.set_immediate_i32(position, value);
                    continue;
                }
                Arg::Reg(operand, width) => match allocations[operand].as_stack() {
                    Some(slot) => (Register::RSP, None, 8 * slot.index() as i32),
                    None => {
                        instruction.set_op_kind(position, OpKind::Register);
                        instruction.set_op_register(position, in_register(operand, width));
                        continue;
                    }
                },
                Arg::Only { mask, zeroes } => {
                    instruction.set_op_mask(in_register(mask, Width::Mask));
                    instruction.set_zeroing_masking(zeroes);
                    continue;
                }
                Arg::Constant(offset) => {
                    self.broadcast_if_possible(&mut instruction, offset);
                    (Register::RIP, None, offset as i32)
                }
                Arg::Memory { base, index, displacement } => (in_register(base, Width::Qword), index, displacement),
            };
            instruction.set_op_kind(position, OpKind::Memory);
            instruction.set_memory_base(base);
            instruction.set_memory_displacement64(i64::from(displacement) as u64);
            instruction.set_memory_displ_size(if base == Register::RIP { 8 } else { u32::from(displacement != 0) });
            if let Some((index, width, scale)) = index {
                instruction.set_memory_index(in_register(index, width));
                instruction.set_memory_index_scale(scale);
            }
        }
        self.write(Ok(instruction));
    }
}
