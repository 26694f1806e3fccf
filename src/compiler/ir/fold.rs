//! Rewrites that need nothing but an operation's operands. Each keeps the result bit for bit.

use super::eval::eval;
use super::{BufferId, BufferKind, Builder, Constant, Op, Scalar, Term, Value};

pub fn fold<'b>(builder: &'b Builder, op: Op, args: &[Value]) -> Option<Term<'b>> {
    let mut constants = [Constant::from(0); 4];
    let known = args
        .iter()
        .zip(&mut constants)
        .all(|(arg, slot)| builder.def(*arg).op.constant().map(|constant| *slot = constant).is_some());
    if known && let Some(result) = eval(op, &constants[..args.len()]) {
        return Some(builder.constant(result));
    }
    let term = |index: usize| builder.term(args[index]);
    match (op, args.len()) {
        (Op::Load(buffer), 1) if known => from_table(builder, buffer, constants[0].int()),
        _ if op.buffer().is_some() => None,
        (Op::Select, _) => select(term(0), term(1), term(2)),
        (_, 1) => unary(op, term(0)).or_else(|| through_select(op, term(0), None)),
        (_, 2) => binary(op, term(0), term(1)),
        _ => None,
    }
}

fn from_table(builder: &Builder, id: BufferId, index: i32) -> Option<Term<'_>> {
    let item = {
        let interface = builder.interface();
        let buffer = interface.buffer(id);
        let BufferKind::Table(bytes, _) = &buffer.kind else { return None };
        let index = usize::try_from(index).ok().filter(|index| *index < buffer.fixed_length())?;
        Constant::read(buffer.element, bytes, index)
    };
    Some(builder.constant(item))
}

/// The operands of `term`, if it is an `op`.
fn operands<'b, const N: usize>(term: Term<'b>, op: Op) -> Option<[Term<'b>; N]> {
    let def = term.builder.def(term.value);
    (def.op == op).then(|| std::array::from_fn(|index| term.builder.term(def.args[index]).unsplatted()))
}

impl Term<'_> {
    fn unsplatted(self) -> Self {
        operands(self, Op::Splat).map_or(self, |[inner]| inner)
    }
}

fn unary(op: Op, a: Term<'_>) -> Option<Term<'_>> {
    let def = a.builder.def(a.value);
    let inner = |index: usize| a.builder.term(def.args[index]).unsplatted();
    Some(match (op, def.op) {
        (Op::Any, _) if !def.ty.varying => a,
        (Op::Convert(to), _) if to == def.ty.scalar => a,
        (Op::Not, Op::Not) | (Op::Neg, Op::Neg) => inner(0),
        (Op::Abs, Op::Abs) => a,
        (Op::Not, Op::Lt) if inner(0).scalar() == Scalar::I32 && !def.ty.varying => inner(1).le(inner(0)),
        (Op::Not, Op::Le) if inner(0).scalar() == Scalar::I32 => inner(1).lt(inner(0)),
        // A double holds every other type exactly, so the detour through it changes nothing.
        (Op::Convert(to), Op::Convert(Scalar::F64)) => inner(0).convert(to),
        (Op::Convert(to), Op::ConvertUnsigned(Scalar::F64)) => inner(0).unary(Op::ConvertUnsigned(to)),
        (Op::Wrap | Op::Index | Op::Truncate, Op::Convert(Scalar::F64)) => match inner(0).scalar() {
            Scalar::I32 => inner(0),
            _ => inner(0).unary(op),
        },
        (Op::Wrap, Op::ConvertUnsigned(Scalar::F64)) => inner(0),
        _ => return None,
    })
}

fn binary<'b>(op: Op, a: Term<'b>, b: Term<'b>) -> Option<Term<'b>> {
    if op.is_commutative() && a.constant().is_some() {
        return Some(b.binary(op, a));
    }
    let scalar = a.scalar();
    if a.value == b.value && !scalar.is_float() {
        match op {
            Op::And | Op::Or | Op::Min | Op::Max => return Some(a),
            Op::Sub | Op::Xor => return Some(a.builder.constant(Constant::of(scalar, 0.0))),
            Op::Eq | Op::Le => return Some(a.builder.constant(true)),
            Op::Lt | Op::LtUnsigned => return Some(a.builder.constant(false)),
            _ => {}
        }
    }
    if scalar == Scalar::I32 && matches!(op, Op::Eq | Op::Sub) {
        let ((a_base, a_step), (b_base, b_step)) = (base_and_step(a), base_and_step(b));
        if a_base == b_base {
            return Some(a_step.binary(op, b_step));
        }
    }
    let constant = b.constant()?;
    match scalar {
        Scalar::Bool => match (op, constant.is_true()) {
            (Op::And, true) | (Op::Or | Op::Xor, false) => Some(a),
            (Op::And, false) | (Op::Or, true) => Some(b),
            (Op::Xor, true) => Some(!a),
            _ => None,
        },
        Scalar::I32 => integer(op, a, constant.int()),
        Scalar::F32 | Scalar::F64 => float(op, a, constant.number()),
    }
    .or_else(|| through_select(op, a, Some(b)))
}

/// An integer as a value plus a constant.
fn base_and_step(term: Term<'_>) -> (Value, Term<'_>) {
    match operands(term, Op::Add) {
        Some([base, step]) if step.constant().is_some() => (base.value, step),
        _ => (term.value, term.builder.constant(0)),
    }
}

fn integer(op: Op, a: Term<'_>, constant: i32) -> Option<Term<'_>> {
    let power_of_two = (constant as u32).is_power_of_two();
    Some(match (op, constant) {
        (Op::Add | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::ShrUnsigned, 0) | (Op::Mul, 1) | (Op::And, -1) => a,
        (Op::Mul | Op::And, 0) => a.builder.constant(0),
        (Op::Sub, _) => a + constant.wrapping_neg(),
        (Op::DivUnsigned, _) if power_of_two => a.shr_unsigned(constant.trailing_zeros() as i32),
        (Op::RemUnsigned, _) if power_of_two => a & constant.wrapping_sub(1),
        (Op::Add | Op::Mul | Op::And, _) => {
            let [inner, earlier] = operands(a, op)?;
            earlier.constant()?;
            inner.binary(op, earlier.binary(op, constant))
        }
        _ => return None,
    })
}

fn float(op: Op, a: Term<'_>, constant: f64) -> Option<Term<'_>> {
    match op {
        Op::Mul | Op::Div if constant == 1.0 => Some(a),
        Op::Sub if constant.to_bits() == 0 => Some(a),
        _ => None,
    }
}

/// Applies `op` to both arms of a choice between constants. Booleans used as numbers vanish so.
fn through_select<'b>(op: Op, a: Term<'b>, b: Option<Term<'b>>) -> Option<Term<'b>> {
    let [condition, yes, no] = operands(a, Op::Select)?;
    let apply = |arm: Term<'b>| eval(op, &[arm.constant()?, b.unwrap_or(arm).constant()?]);
    let (yes, no) = (apply(yes)?, apply(no)?);
    (op != Op::Any).then(|| condition.select(a.builder.constant(yes), a.builder.constant(no)))
}

fn select<'b>(condition: Term<'b>, yes: Term<'b>, no: Term<'b>) -> Option<Term<'b>> {
    if let Some(constant) = condition.constant() {
        return Some(if constant.is_true() { yes } else { no });
    }
    if yes.value == no.value {
        return Some(yes);
    }
    if let Some([inverse]) = operands(condition, Op::Not) {
        return Some(inverse.select(no, yes));
    }
    if yes.scalar() != Scalar::Bool {
        return None;
    }
    match (yes.constant().map(Constant::is_true), no.constant().map(Constant::is_true)) {
        (Some(true), _) => Some(condition | no),
        (Some(false), _) => Some(!condition & no),
        (_, Some(true)) => Some(!condition | yes),
        (_, Some(false)) => Some(condition & yes),
        _ => None,
    }
}
