//! The reference interpreter: one cell at a time, written to be plainly right.

use super::eval::eval;
use super::*;
use rustc_hash::FxHashMap;

/// The results of the cell at `thread`, or a trap with its detail. Shared inputs change in place.
pub fn interpret(
    program: &Program,
    params: &[f64],
    inputs: &mut [Vec<u8>],
    thread: [u32; 3],
) -> Result<Vec<Constant>, (Trap, i32)> {
    run(program, params, inputs, thread, u64::MAX)
}

/// The results of the first cell, unless it fails or takes more than a moment.
pub fn interpret_briefly(program: &Program, params: &[f64], inputs: &mut [Vec<u8>]) -> Option<Vec<Constant>> {
    run(program, params, inputs, [0; 3], 1 << 22).ok()
}

fn run(
    program: &Program,
    params: &[f64],
    inputs: &mut [Vec<u8>],
    thread: [u32; 3],
    steps: u64,
) -> Result<Vec<Constant>, (Trap, i32)> {
    let mut cell = Cell {
        program,
        params,
        inputs,
        private: FxHashMap::default(),
        thread,
        steps_left: steps,
        values: program.defs.iter().map(|def| def.op.constant().unwrap_or(0.into())).collect(),
        locals: program.locals.iter().map(|ty| Constant::of(ty.scalar, 0.0)).collect(),
    };
    cell.block(&program.body)?;
    Ok(cell.all(program.params(Program::ROOT)))
}

struct Cell<'a> {
    program: &'a Program,
    params: &'a [f64],
    inputs: &'a mut [Vec<u8>],
    private: FxHashMap<(BufferId, usize), Constant>,
    thread: [u32; 3],
    steps_left: u64,
    values: Vec<Constant>,
    locals: Vec<Constant>,
}

impl Cell<'_> {
    fn all(&self, values: &[Value]) -> Vec<Constant> {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    fn pass(&mut self, label: Label, args: &[Value]) {
        for (param, arg) in self.program.params(label).iter().zip(self.all(args)) {
            self.values[param.index()] = arg;
        }
    }

    /// Gives the label that the block left for.
    fn block(&mut self, block: &Block) -> Result<Label, (Trap, i32)> {
        self.steps_left = self.steps_left.checked_sub(1 + block.stmts.len() as u64).ok_or((Trap::Stopped, 0))?;
        for stmt in &block.stmts {
            match stmt {
                Stmt::Let(value) => self.values[value.index()] = self.compute(self.program.def(*value)),
                Stmt::Set { local, value, .. } => self.locals[local.index()] = self.values[value.index()],
                Stmt::If(condition, body) if self.values[condition.index()].is_true() => return self.block(body),
                Stmt::If(..) => {}
                Stmt::Scope(label, body) => match self.block(body)? {
                    target if target == *label => {}
                    target => return Ok(target),
                },
                Stmt::Loop(each) => {
                    self.pass(each.repeat, &each.init);
                    let mut target = each.repeat;
                    while target == each.repeat {
                        target = self.block(&each.body)?;
                    }
                    if target != each.exit {
                        return Ok(target);
                    }
                }
                Stmt::Write { buffer, index, value } => {
                    if let Some(offset) = self.offset(*buffer, &self.all(&[*index])) {
                        self.private.insert((*buffer, offset), self.values[value.index()]);
                    }
                }
                Stmt::Atomic(atomic) => {
                    let before = self.atomic(atomic).unwrap_or(0);
                    atomic.result.inspect(|result| self.values[result.index()] = before.into());
                }
                Stmt::Native { .. } | Stmt::Store { .. } | Stmt::Pack { .. } | Stmt::Barrier => {
                    unreachable!("only one engine can run {stmt:?}")
                }
            }
        }
        match &block.end {
            End::Jump(label, args) => {
                self.pass(*label, args);
                Ok(*label)
            }
            End::Trap(trap, detail) => Err((*trap, self.values[detail.index()].int())),
            End::Unreachable => unreachable!("control reached the end of a dead block"),
        }
    }

    fn compute(&self, def: &Def) -> Constant {
        let args = self.all(&def.args);
        match def.op {
            Op::Param(param, scalar) => Constant::of(scalar, self.params[param.index()]),
            Op::Thread(axis) => (self.thread[axis] as i32).into(),
            Op::Get(local) => self.locals[local.index()],
            Op::Load(buffer) | Op::Read(buffer) => self.load(buffer, &args).unwrap_or(Constant::of(def.ty.scalar, 0.0)),
            op => eval(op, &args).expect("the interpreter takes no lane IR"),
        }
    }

    fn atomic(&mut self, Atomic { op, buffer, args, .. }: &Atomic) -> Option<i32> {
        let [index, operand, expected] = args.map(|arg| self.values[arg.index()]);
        let offset = self.offset(*buffer, &[index])?;
        let element = self.program.interface.buffer(*buffer).element;
        if let Some(how) = op.on_numbers(element) {
            let number = |of: Constant| if element == Element::U32 { f64::from(of.int() as u32) } else { of.number() };
            let bytes = &mut self.inputs[buffer.index()][offset * element.size()..][..element.size()];
            let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
            let after =
                Constant::of(element.scalar(), how.combine(number(Constant { bits, ..operand }), number(operand)));
            bytes.copy_from_slice(&after.bits.to_le_bytes()[..element.size()]);
            return None;
        }
        let word = &mut self.inputs[buffer.index()].as_chunks_mut().0[offset];
        let before = i32::from_le_bytes(*word);
        *word = op.apply(before, operand.int(), expected.int()).to_le_bytes();
        Some(before)
    }

    fn load(&self, id: BufferId, indices: &[Constant]) -> Option<Constant> {
        let (buffer, offset) = (self.program.interface.buffer(id), self.offset(id, indices)?);
        Some(match &buffer.kind {
            BufferKind::Sampled | BufferKind::Stored | BufferKind::Group => {
                unreachable!("only shaders have `{}`", buffer.name)
            }
            BufferKind::Private => *self.private.get(&(id, offset))?,
            BufferKind::Table(bytes, _) => Constant::read(buffer.element, bytes, offset),
            BufferKind::Input | BufferKind::Shared => Constant::read(buffer.element, &self.inputs[id.index()], offset),
        })
    }

    fn offset(&self, id: BufferId, indices: &[Constant]) -> Option<usize> {
        let mut offset = 0;
        for (extent, index) in self.program.interface.buffer(id).extents.iter().zip(indices) {
            let length = match extent {
                Extent::Fixed(length) => *length as usize,
                Extent::Param(param) => self.params[param.index()] as usize,
            };
            offset = offset * length + usize::try_from(index.int()).ok().filter(|index| *index < length)?;
        }
        Some(offset)
    }
}
