//! Checks scoping, types, and that the program has only what its stage allows. Back ends take only programs that passed.

use super::*;

pub fn verify(program: &Program) -> Result<(), String> {
    let mut verifier = Verifier { program, visible: vec![false; program.defs.len()], labels: vec![Program::ROOT] };
    verifier.block(&program.body, None)
}

const WORDS: Type = Type { scalar: Scalar::I32, varying: true };

struct Verifier<'a> {
    program: &'a Program,
    visible: Vec<bool>,
    labels: Vec<Label>,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Verifier<'_> {
    fn used(&self, value: Value) -> Result<Type, String> {
        let def = self.program.def(value);
        require(self.visible[value.index()] || def.op.constant().is_some(), || format!("{def:?} is out of scope"))?;
        require(!def.ty.varying || self.program.stage.has_lanes(), || format!("{def:?} varies outside lane IR"))?;
        Ok(def.ty)
    }

    fn assignable(&self, value: Value, to: Type) -> Result<(), String> {
        let ty = self.used(value)?;
        require(ty.scalar == to.scalar && (to.varying || !ty.varying), || format!("expected {to}, found {ty}"))
    }

    fn buffer(&self, id: BufferId, kind: BufferKind) -> Result<&Buffer, String> {
        let buffer = self.program.interface.buffer(id);
        require(buffer.kind == kind, || format!("`{}` is not {kind:?}", buffer.name)).map(|()| buffer)
    }

    fn arguments(&self, label: Label, args: &[Value]) -> Result<(), String> {
        let params = self.program.params(label);
        require(params.len() == args.len(), || format!("{label:?} takes {} values", params.len()))?;
        params.iter().zip(args).try_for_each(|(param, arg)| self.assignable(*arg, self.program.def(*param).ty))
    }

    fn nested(&mut self, label: Label, body: &Block, repeat: Option<Label>) -> Result<(), String> {
        self.labels.push(label);
        self.block(body, repeat)?;
        self.labels.pop();
        Ok(())
    }

    fn block(&mut self, block: &Block, repeat: Option<Label>) -> Result<(), String> {
        let program = self.program;
        let mut defined = repeat.map_or_else(Vec::new, |label| program.params(label).to_vec());
        defined.iter().for_each(|value| self.visible[value.index()] = true);
        for stmt in &block.stmts {
            require(program.stage.allows_statement(stmt), || format!("{:?} cannot have {stmt:?}", program.stage))?;
            let results = match stmt {
                Stmt::Let(value) => {
                    self.operation(program.def(*value))?;
                    std::slice::from_ref(value)
                }
                Stmt::Set { local, value, .. } => {
                    self.assignable(*value, program.locals[local.index()])?;
                    &[]
                }
                Stmt::If(condition, body) => {
                    self.assignable(*condition, Scalar::Bool.into())?;
                    self.block(body, None)?;
                    &[]
                }
                Stmt::Scope(label, body) => {
                    self.nested(*label, body, None)?;
                    program.params(*label)
                }
                Stmt::Loop(each) => {
                    self.arguments(each.repeat, &each.init)?;
                    self.nested(each.exit, &each.body, Some(each.repeat))?;
                    program.params(each.exit)
                }
                Stmt::Native { args, results, .. } => {
                    args.iter().try_for_each(|arg| self.used(*arg).map(drop))?;
                    results
                }
                Stmt::Write { buffer, index, value } => {
                    self.assignable(*index, Scalar::I32.into())?;
                    self.assignable(*value, self.buffer(*buffer, BufferKind::Private)?.element.scalar().into())?;
                    &[]
                }
                Stmt::Atomic(Atomic { op, buffer, args: [index, operand, expected], result }) => {
                    let element = self.buffer(*buffer, BufferKind::Shared)?.element;
                    let scalar = op.on_numbers(element).map_or(Scalar::I32, |_| element.scalar());
                    self.assignable(*operand, Type { scalar, ..WORDS })?;
                    [index, expected].into_iter().try_for_each(|arg| self.assignable(*arg, WORDS))?;
                    result.as_slice()
                }
                Stmt::Pack { args, .. } => {
                    args.iter().try_for_each(|arg| self.assignable(*arg, Scalar::I32.into()))?;
                    &[]
                }
                Stmt::Barrier => &[],
                Stmt::Store { offset, value, .. } => {
                    self.assignable(*offset, WORDS)?;
                    self.used(*value)?;
                    &[]
                }
            };
            results.iter().for_each(|value| self.visible[value.index()] = true);
            defined.extend(results);
        }
        match &block.end {
            End::Jump(label, args) => {
                require(repeat == Some(*label) || self.labels.contains(label), || {
                    format!("{label:?} is out of scope")
                })?;
                self.arguments(*label, args)?;
            }
            End::Trap(_, detail) => self.assignable(*detail, Scalar::I32.into())?,
            End::Unreachable => {}
        }
        defined.iter().for_each(|value| self.visible[value.index()] = false);
        Ok(())
    }

    fn operation(&self, def: &Def) -> Result<(), String> {
        use Scalar::{Bool, I32};
        let Program { stage, interface, locals, .. } = self.program;
        let operands = def.args.iter().map(|arg| self.used(*arg)).collect::<Result<Vec<_>, String>>()?;
        let types: Vec<Scalar> = operands.iter().map(|operand| operand.scalar).collect();
        require(stage.allows(def.op, types.first().copied()), || format!("{stage:?} cannot have {:?}", def.op))?;
        let all = |count: usize, accepts: fn(Scalar) -> bool| {
            types.len() == count && types.iter().all(|scalar| *scalar == types[0] && accepts(*scalar))
        };
        let (float, int, number) = (Scalar::is_float, |scalar| scalar == I32, |scalar| scalar != Bool);
        let valid = match def.op {
            Op::Const(_) | Op::Join => false,
            Op::Param(param, _) => param.index() < interface.params.len(),
            Op::Thread(_) | Op::Get(_) | Op::LaneIndex | Op::Stopped | Op::Invocation(_) | Op::WorkGroup(_) => {
                types.is_empty()
            }
            Op::LowBits => types == [Scalar::F64],
            Op::Load(buffer) => all(interface.buffer(buffer).extents.len(), int),
            Op::Read(buffer) => self.buffer(buffer, BufferKind::Private).is_ok() && all(1, int),
            Op::FetchPacked(_) => all(1, int),
            Op::FetchMasked(_) => types == [I32, Bool],
            Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max | Op::Lt | Op::Le | Op::Eq => all(2, number),
            Op::Neg | Op::Abs | Op::Convert(_) => all(1, number),
            Op::Div | Op::Rem | Op::Lesser | Op::Greater => all(2, float),
            Op::MulAdd => all(3, float),
            Op::Math(function) | Op::Estimate(function) => all(function.arity(), float),
            Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc | Op::Nearest | Op::Unrounded => all(1, float),
            Op::Truncate | Op::Index | Op::Wrap | Op::TopBits => all(1, float),
            Op::And | Op::Or | Op::Xor => all(2, |_| true),
            Op::Not | Op::Splat => all(1, |scalar| !scalar.is_float()),
            Op::Shl | Op::Shr | Op::ShrUnsigned | Op::LtUnsigned => all(2, int),
            Op::DivUnsigned | Op::RemUnsigned | Op::MulHigh | Op::FromBits => all(2, int),
            Op::Fetch(_) | Op::FetchStrided(..) | Op::ConvertUnsigned(_) | Op::FromTopBits(_) => all(1, int),
            Op::Select => types == [Bool, def.ty.scalar, def.ty.scalar],
            Op::Any | Op::Rarely => types == [Bool],
        };
        require(valid, || format!("{:?} cannot take {types:?}", def.op))?;
        let ty = def.op.result_type(&operands, interface, locals);
        require(ty == def.ty, || format!("{:?} gives {ty}, not {}", def.op, def.ty))
    }
}
