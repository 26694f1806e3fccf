//! From lane IR to an assembler's instructions. Each varying value becomes several registers.

mod fetch;

use super::assembler::{Address, Assembler, Class, Narrow, Signs, Widen};
use super::atomics::{self, MAX_LANES};
use crate::compiler::ir::*;
use fetch::{Run, Stream};
use rustc_hash::FxHashSet;

/// The table of pointers has these after the buffers, and then the output channels.
pub enum Service {
    /// `Stop::flag`.
    Stop,
    Mailbox,
    /// `atomics::serve`.
    Serve,
    Packer,
    /// `packing::pack`.
    Pack,
    /// `Packer::area`.
    Panels,
    /// `Packer::upcoming`.
    Upcoming,
}

pub const SERVICES: usize = 7;

pub fn emit<A: Assembler>(program: &Program, lanes: usize, assembler: &mut A) {
    assert!(lanes <= MAX_LANES, "a step of {lanes} cells would overrun the mailbox");
    let interface = &program.interface;
    let channels: usize = interface.outputs.iter().map(|output| output.width).sum();
    let pointers = (0..interface.buffers.len() + SERVICES + channels).map(|index| assembler.pointer(index)).collect();
    let (regs, blocks) = (vec![Vec::new(); program.defs.len()], vec![None; program.labels.len()]);
    Emitter {
        program,
        lanes,
        a: assembler,
        pointers,
        wide_masks: regs.clone(),
        regs,
        blocks,
        run: Run::default(),
        prefetched: FxHashSet::default(),
        users_loops: 0,
        is_reached: vec![false; program.labels.len()],
    }
    .block(&program.body);
}

struct Emitter<'a, A: Assembler> {
    program: &'a Program,
    lanes: usize,
    a: &'a mut A,
    pointers: Vec<A::Reg>,
    regs: Vec<Vec<A::Reg>>,
    /// Masks have 32-bit lanes. Those made from doubles also keep the form that doubles need.
    wide_masks: Vec<Vec<A::Reg>>,
    blocks: Vec<Option<A::Block>>,
    is_reached: Vec<bool>,
    run: Run<A::Reg>,
    prefetched: FxHashSet<Stream>,
    /// How many of the user's loops are open.
    users_loops: usize,
}

fn lane_bytes(scalar: Scalar) -> usize {
    if scalar == Scalar::F64 { 8 } else { 4 }
}

fn class(ty: Type) -> Class {
    match ty.scalar {
        Scalar::Bool if ty.varying => Class::Mask,
        Scalar::Bool | Scalar::I32 if !ty.varying => Class::General,
        _ => Class::Vector,
    }
}

impl<A: Assembler> Emitter<'_, A> {
    /// How many vector registers a value takes.
    fn count(&self, scalar: Scalar, varying: bool) -> usize {
        if varying { self.lanes * lane_bytes(scalar) / self.a.vector_bytes() } else { 1 }
    }

    fn splat(&mut self, constant: Constant) -> A::Reg {
        if constant.scalar == Scalar::Bool {
            return self.a.mask_constant(constant.is_true());
        }
        let lane = &constant.bits.to_le_bytes()[..lane_bytes(constant.scalar)];
        self.a.vector_constant(&lane.repeat(self.a.vector_bytes() / lane.len()))
    }

    fn general(&mut self, value: Value) -> A::Reg {
        self.program
            .constant(value)
            .map_or_else(|| self.regs[value.index()][0], |constant| self.a.integer(constant.int()))
    }

    /// `value` in `count` vector registers.
    fn vectors(&mut self, value: Value, count: usize) -> Vec<A::Reg> {
        let Def { op, ty, .. } = *self.program.def(value);
        let reg = match op {
            Op::Const(constant) => self.splat(constant),
            _ if ty.varying => return self.regs[value.index()].clone(),
            _ if ty.scalar.is_float() => self.regs[value.index()][0],
            _ if ty.scalar == Scalar::Bool => {
                let general = self.general(value);
                let all_bits = self.a.general(Op::Neg, &[general]);
                self.a.broadcast_mask(all_bits)
            }
            _ => {
                let general = self.general(value);
                self.a.broadcast(general)
            }
        };
        vec![reg; count]
    }

    fn operand(&mut self, value: Value, varying: bool) -> Vec<A::Reg> {
        self.vectors(value, self.count(self.program.scalar(value), varying))
    }

    fn widened(&mut self, how: Widen, value: Value, varying: bool) -> Vec<A::Reg> {
        let narrow = self.operand(value, varying);
        (0..self.count(Scalar::F64, varying))
            .map(|index| self.a.widen(how, narrow[index / 2], index % 2 == 1))
            .collect()
    }

    fn narrowed(&mut self, how: Narrow, wide: &[A::Reg]) -> Vec<A::Reg> {
        wide.chunks(2).map(|pair| self.a.narrow(how, pair[0], pair[pair.len() - 1])).collect()
    }

    /// A mask for lanes of `scalar`.
    fn mask(&mut self, value: Value, scalar: Scalar, varying: bool) -> Vec<A::Reg> {
        let def = self.program.def(value);
        match &self.wide_masks[value.index()] {
            _ if scalar != Scalar::F64 => self.operand(value, varying),
            _ if !def.ty.varying || def.op == Op::Splat => {
                vec![self.operand(value, false)[0]; self.count(scalar, varying)]
            }
            wide if wide.is_empty() => self.widened(Widen::Mask, value, varying),
            wide => wide.clone(),
        }
    }

    fn zip(&mut self, op: Op, lane: Scalar, operands: &[Vec<A::Reg>]) -> Vec<A::Reg> {
        (0..operands[0].len())
            .map(|index| self.a.vector(op, lane, &operands.iter().map(|regs| regs[index]).collect::<Vec<_>>()))
            .collect()
    }

    fn open(&mut self, label: Label) -> A::Block {
        let types: Vec<Type> = self.program.params(label).iter().map(|param| self.program.def(*param).ty).collect();
        let classes: Vec<Class> =
            types.iter().flat_map(|ty| vec![class(*ty); self.count(ty.scalar, ty.varying)]).collect();
        let (block, mut regs) = self.a.block(&classes);
        for (param, ty) in self.program.params(label).iter().zip(types) {
            self.regs[param.index()] = regs.drain(..self.count(ty.scalar, ty.varying)).collect();
        }
        self.blocks[label.index()] = Some(block);
        block
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let mut regs = Vec::new();
        for (param, arg) in self.program.params(label).iter().zip(args) {
            match self.program.def(*param).ty {
                ty if class(ty) == Class::General => regs.push(self.general(*arg)),
                ty => regs.extend(self.operand(*arg, ty.varying)),
            }
        }
        self.is_reached[label.index()] = true;
        self.a.jump(self.blocks[label.index()].expect("labels enclose their jumps"), &regs);
    }

    /// Whether a branch's body is better kept out of the straight line: it is a way out.
    fn is_rare(&self, body: &Block) -> bool {
        body.stmts.iter().all(|stmt| matches!(stmt, Stmt::Let(value) if matches!(self.program.def(*value).op, Op::Select | Op::Splat | Op::Or)))
    }

    /// Gives up early at a construct that nothing leaves through its end.
    fn block(&mut self, block: &Block) {
        for (position, stmt) in block.stmts.iter().enumerate() {
            if position == 0 || !matches!(block.stmts[position - 1], Stmt::Let(_)) {
                self.start_run(&block.stmts[position..]);
            }
            match stmt {
                Stmt::Let(value) => self.regs[value.index()] = self.compute(*value),
                Stmt::If(condition, body) => {
                    let condition = self.general(*condition);
                    let otherwise = self.a.branch(condition, self.is_rare(body));
                    self.block(body);
                    self.a.enter(otherwise);
                }
                Stmt::Scope(label, body) | Stmt::Loop(Loop { exit: label, body, .. }) => {
                    let after = self.open(*label);
                    if let Stmt::Loop(each) = stmt {
                        let header = self.open(each.repeat);
                        self.jump(each.repeat, &each.init);
                        self.a.enter(header);
                    }
                    self.users_loops += usize::from(stmt.is_users_loop());
                    self.block(body);
                    self.users_loops -= usize::from(stmt.is_users_loop());
                    if !self.is_reached[label.index()] {
                        return;
                    }
                    self.a.enter(after);
                }
                Stmt::Store { to, offset, value } => self.store(*to, *offset, *value),
                Stmt::Atomic(atomic) => self.atomic(atomic),
                Stmt::Pack { buffer, args } => self.pack(*buffer, args),
                Stmt::Set { .. } | Stmt::Native { .. } | Stmt::Write { .. } | Stmt::Barrier => {
                    unreachable!("{stmt:?} does not survive to machine code")
                }
            }
        }
        let (status, detail) = match &block.end {
            End::Jump(Program::ROOT, _) | End::Unreachable => (0, self.a.integer(0)),
            End::Jump(label, args) => return self.jump(*label, args),
            End::Trap(trap, detail) => (*trap as u32, self.general(*detail)),
        };
        self.a.finish(status, detail);
    }

    fn word_of(&mut self, service: Service, word: usize) -> Address<A::Reg> {
        let base = self.a.pointer(self.program.interface.buffers.len() + service as usize);
        Address { element: Element::I32, base, index: self.a.integer(0), displacement: word as i32 }
    }

    /// `address` is that of the first lane.
    fn store_lanes(&mut self, address: Address<A::Reg>, value: Value) {
        for (position, reg) in self.operand(value, true).into_iter().enumerate() {
            self.a.store(address.plus(position * self.a.vector_bytes() / address.element.size()), reg);
        }
    }

    fn store(&mut self, to: Sink, offset: Value, value: Value) {
        let element = if self.program.scalar(value) == Scalar::F64 { Element::F64 } else { Element::I32 };
        let base = self.pointers[match to {
            Sink::Buffer(buffer) => buffer.index(),
            Sink::Channel(channel) => self.program.interface.buffers.len() + SERVICES + channel,
        }];
        if !self.program.def(offset).ty.varying {
            let index = self.general(offset);
            if let Sink::Channel(_) = to {
                self.prefetch(Address { element, base, index, displacement: 0 }, 1);
            }
            return self.store_lanes(Address { element, base, index, displacement: 0 }, value);
        }
        let (indices, values, words) = (self.operand(offset, true), self.operand(value, true), element.size() / 4);
        let scatter = |(index, reg): (usize, A::Reg)| {
            self.a.try_scatter(element, base, indices[index / words], index % words == 1, reg)
        };
        if values.into_iter().enumerate().all(scatter) {
            return;
        }
        // Without an instruction for it, the lanes go through memory, a word at a time.
        let offsets = self.word_of(Service::Mailbox, 0);
        self.store_lanes(offsets, offset);
        self.store_lanes(Address { element, ..offsets }.plus(MAX_LANES / words), value);
        for lane in 0..self.lanes {
            let offset = self.a.load_one(offsets.plus(lane));
            let index = if words == 2 { self.a.general(Op::Add, &[offset, offset]) } else { offset };
            for word in 0..words {
                let bits = self.a.load_one(offsets.plus(MAX_LANES + lane * words + word));
                self.a.store_word(Address { element: Element::I32, base, index, displacement: word as i32 }, bits);
            }
        }
    }

    fn atomic(&mut self, atomic: &Atomic) {
        let mailbox = self.word_of(Service::Mailbox, 0);
        let used = if atomic.op == AtomicOp::CompareExchange { 3 } else { 2 };
        (0..used).for_each(|position| self.store_lanes(mailbox.plus(position * MAX_LANES), atomic.args[position]));
        let serve = self.word_of(Service::Serve, 0).base;
        self.a.call(serve, mailbox.base, atomics::request(atomic, self.lanes));
        if let Some(result) = atomic.result {
            let starts = (0..self.lanes).step_by(self.a.vector_bytes() / 4);
            self.regs[result.index()] = starts.map(|lane| self.a.load_strided(mailbox.plus(lane), 1)).collect();
        }
    }

    fn pack(&mut self, buffer: BufferId, args: &[Value]) {
        let request = self.word_of(Service::Packer, 0);
        let mut words = vec![self.a.integer(buffer.index() as i32), self.a.integer(self.lanes as i32)];
        words.extend(args.iter().map(|arg| self.general(*arg)));
        words.into_iter().enumerate().for_each(|(position, word)| self.a.store_word(request.plus(position), word));
        let pack = self.word_of(Service::Pack, 0).base;
        self.a.call(pack, request.base, 0);
    }

    fn compute(&mut self, value: Value) -> Vec<A::Reg> {
        let def = self.program.def(value);
        let Def { op, args, ty } = *def;
        let is_general = |value: &Value| class(self.program.def(*value).ty) == Class::General;
        match op {
            Op::Param(param, scalar) => {
                let (element, offset) = match scalar {
                    Scalar::F64 => (Element::F64, 8),
                    Scalar::F32 => (Element::F32, 4),
                    _ => (Element::I32, 0),
                };
                vec![self.a.param(element, 16 * param.index() + offset)]
            }
            Op::LaneIndex => {
                let bytes: Vec<u8> = (0..self.lanes as i32).flat_map(i32::to_le_bytes).collect();
                bytes.chunks(self.a.vector_bytes()).map(|part| self.a.vector_constant(part)).collect()
            }
            Op::Stopped => {
                let flag = self.word_of(Service::Stop, 0);
                vec![self.a.load_one(flag)]
            }
            Op::Splat => self.operand(args[0], true),
            Op::Any => {
                let (wide, narrow) = (&self.wide_masks[args[0].index()], &self.regs[args[0].index()]);
                let parts = if wide.is_empty() { narrow } else { wide }.clone();
                let all =
                    parts[1..].iter().fold(parts[0], |all, part| self.a.vector(Op::Or, Scalar::Bool, &[all, *part]));
                vec![self.a.any(all)]
            }
            _ if let Some(buffer) = op.buffer() => self.fetch(buffer, def),
            _ if is_general(&value) && args.iter().all(is_general) => {
                let mut regs: Vec<A::Reg> = args.iter().map(|arg| self.general(*arg)).collect();
                let is_negation = op == Op::Not && ty.scalar == Scalar::Bool;
                regs.extend(is_negation.then(|| self.a.integer(0)));
                vec![self.a.general(if is_negation { Op::Eq } else { op }, &regs)]
            }
            _ => match self.on_vectors(value, def) {
                regs if class(ty) != Class::General => regs,
                regs if ty.scalar == Scalar::Bool => vec![self.a.any(regs[0])],
                regs => vec![self.a.first_lane(regs[0])],
            },
        }
    }

    fn on_vectors(&mut self, value: Value, def: &Def) -> Vec<A::Reg> {
        let (Def { op, args, ty: Type { scalar, varying } }, program) = (*def, self.program);
        let from = program.scalar(args[0]);
        let operands = |this: &mut Self| args.iter().map(|arg| this.operand(*arg, varying)).collect::<Vec<_>>();
        match (op, from) {
            (Op::Convert(Scalar::F64), Scalar::F32) => self.widened(Widen::FloatToDouble, args[0], varying),
            (Op::Convert(Scalar::F64), _) => self.widened(Widen::IntToDouble, args[0], varying),
            (Op::FromTopBits(Scalar::F64), _) => self.widened(Widen::IntoHighWords, args[0], varying),
            (Op::Convert(_) | Op::Truncate | Op::Index | Op::TopBits, Scalar::F64) => {
                let how = match op {
                    Op::Convert(_) => Narrow::DoubleToFloat,
                    Op::TopBits => Narrow::HighWords,
                    _ => Narrow::DoubleToInt,
                };
                let wide = self.operand(args[0], varying);
                self.narrowed(how, &wide)
            }
            (Op::TopBits | Op::FromTopBits(_), _) => self.operand(args[0], varying),
            (Op::Select, _) => {
                let operands = [
                    self.mask(args[0], scalar, varying),
                    self.operand(args[1], varying),
                    self.operand(args[2], varying),
                ];
                match program.constant(args[2]) {
                    Some(Constant { bits: 0, .. }) if scalar == Scalar::Bool => {
                        self.zip(Op::And, scalar, &operands[..2])
                    }
                    Some(Constant { bits: 0, .. }) => {
                        let pairs = operands[0].iter().zip(&operands[1]);
                        pairs.map(|(mask, kept)| self.a.keep_lanes(scalar, *mask, *kept)).collect()
                    }
                    _ => self.zip(op, scalar, &operands),
                }
            }
            (Op::Shl | Op::Shr | Op::ShrUnsigned, _) if !program.def(args[1]).ty.varying => {
                let count = self.general(args[1]);
                self.operand(args[0], varying).into_iter().map(|reg| self.a.shift(op, reg, count)).collect()
            }
            (Op::MulAdd, _) => {
                let unsigned = |arg: Value| {
                    if program.def(arg).op == Op::Neg { (program.def(arg).args[0], true) } else { (arg, false) }
                };
                let [a, b, c] = [0, 1, 2].map(|index| unsigned(args[index]));
                let signs = Signs { negate_product: a.1 != b.1, negate_addend: c.1 };
                let [a, b, c] = [a, b, c].map(|(arg, _)| self.operand(arg, varying));
                (0..a.len()).map(|index| self.a.mul_add(scalar, signs, [a[index], b[index], c[index]])).collect()
            }
            (Op::Neg | Op::Abs, Scalar::F32 | Scalar::F64) => {
                let sign = Constant::of(scalar, -0.0);
                let (op, bits) =
                    if op == Op::Neg { (Op::Xor, sign) } else { (Op::And, Constant { bits: sign.bits - 1, ..sign }) };
                let bits = self.splat(bits);
                self.operand(args[0], varying).into_iter().map(|reg| self.a.vector(op, scalar, &[reg, bits])).collect()
            }
            (_, Scalar::F64) if op.is_comparison() => {
                let operands = operands(self);
                let wide = self.zip(op, from, &operands);
                if !varying {
                    return wide;
                }
                self.wide_masks[value.index()] = wide.clone();
                self.narrowed(Narrow::Mask, &wide)
            }
            (Op::Div | Op::Sqrt, _) if !varying => {
                let operands = operands(self).concat();
                vec![self.a.uniform(op, from, &operands)]
            }
            (_, Scalar::Bool) => {
                // Widening a mask in a register of its own costs next to nothing.
                if !self.a.has_mask_registers() && args.iter().all(|arg| !self.wide_masks[arg.index()].is_empty()) {
                    let wide: Vec<_> = args.iter().map(|arg| self.wide_masks[arg.index()].clone()).collect();
                    self.wide_masks[value.index()] = self.zip(op, Scalar::Bool, &wide);
                }
                if let Some(side) = (0..args.len()).find(|side| op == Op::And && program.def(args[*side]).op == Op::Not)
                {
                    let (kept, removed) =
                        (self.operand(args[1 - side], varying), self.operand(program.def(args[side]).args[0], varying));
                    return kept
                        .into_iter()
                        .zip(removed)
                        .map(|(kept, removed)| self.a.and_not(kept, removed))
                        .collect();
                }
                let operands = operands(self);
                self.zip(op, Scalar::Bool, &operands)
            }
            _ => {
                let operands = operands(self);
                self.zip(op, from, &operands)
            }
        }
    }
}
