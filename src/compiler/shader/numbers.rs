//! Keeps a driver's arithmetic JavaScript's.
//!
//! Even where they are `precise`, Mesa makes `0 * x` and `0 / x` zero, and llvmpipe makes `x / 0` any number.
//! They find zeros by unrolling loops too. So an operand that a driver might work out is hidden:
//! `0 * x` becomes `(0 ^ zero) * x`, where the driver cannot know `zero`. Hiding each sum likewise keeps a driver
//! that has no `precise` from regrouping it.

use super::Quirks;
use super::dispatch::hidden_zero;
use crate::compiler::ir::*;
use crate::compiler::passes::map_values;
use rustc_hash::FxHashSet;

pub fn protect(old: &Program, quirks: &Quirks) -> Program {
    let at_risk = if quirks.folds_zeros { operands_at_risk(old) } else { FxHashSet::default() };
    map_values(old, |map, value| {
        let def = old.def(value);
        let operand = |(position, arg): (usize, &Value)| {
            if at_risk.contains(&(value, position)) { hidden(map.get(*arg)) } else { map.get(*arg) }.value
        };
        let args: Args = def.args.iter().enumerate().map(operand).collect();
        let term = |position: usize| map.b.term(args[position]);
        let result = match (def.op, def.ty.scalar) {
            (Op::Rarely, _) => term(0),
            // GLSL leaves open what a conversion out of range gives.
            (Op::Index, _) => term(0).abs().lt(2147483648.0).select(term(0).unary(Op::Truncate), i32::MIN),
            (op @ (Op::Floor | Op::Ceil | Op::Trunc | Op::Nearest), Scalar::F64) => whole_double(op, term(0)),
            (Op::Lesser, _) if quirks.ignores_precise => compare(Op::Lt, term(0), term(1)).select(term(0), term(1)),
            (Op::Greater, _) if quirks.ignores_precise => compare(Op::Lt, term(1), term(0)).select(term(0), term(1)),
            (op, _) if quirks.ignores_precise && op.is_comparison() && term(0).scalar().is_float() => {
                compare(op, term(0), term(1))
            }
            (Op::Div, Scalar::F32) => quotient(term(0), term(1), quirks),
            (Op::Sqrt, Scalar::F32) if quirks.approximates_division => {
                snapped(term(0).sqrt(), |whole| (whole * whole).eq(term(0)))
            }
            (op, _) => map.b.apply(op, &args),
        };
        let may_regroup =
            def.ty.scalar.is_float() && matches!(def.op, Op::Add | Op::Sub | Op::Mul | Op::MulAdd | Op::Div);
        Some(if quirks.ignores_precise && may_regroup { hidden(result) } else { result })
    })
}

/// Drivers get these wrong at the edges:
///
/// - Mesa subtracts the fraction, which makes an infinity NaN and loses -0.
/// - Mesa 22's `roundEven` makes odd numbers past 2^52 even. All doubles are whole from there on, and are left alone.
/// - Mesa 26's llvmpipe, with AVX2, gives `trunc(1e9 + 0.5)` back as it is. So `floor` does the work of `trunc`.
fn whole_double(op: Op, x: Term<'_>) -> Term<'_> {
    let whole = if op == Op::Trunc { x.abs().floor() } else { x.unary(op) };
    x.abs().lt(2f64.powi(52)).select(whole | x.sign_bit(), x)
}

fn quotient<'b>(x: Term<'b>, y: Term<'b>, quirks: &Quirks) -> Term<'b> {
    let is_large = if quirks.loses_large_divisors { y.abs().gt(2f64.powi(125)) } else { y.builder.constant(false) };
    let scale = is_large.select(0.125.like(y), 1.0);
    let estimate = (x * scale) / (y * scale);
    if quirks.approximates_division { snapped(estimate, |whole| (whole * y).eq(x)) } else { estimate }
}

/// A result that should be whole must still be.
fn snapped<'b>(estimate: Term<'b>, is_exact: impl FnOnce(Term<'b>) -> Term<'b>) -> Term<'b> {
    is_exact(estimate.nearest()).select(estimate.nearest(), estimate)
}

/// Without `precise`, a driver takes `!(a < b)` for `a >= b`, and the like. `bits` makes these tests for NaN exact.
fn compare<'b>(op: Op, a: Term<'b>, b: Term<'b>) -> Term<'b> {
    a.binary(op, b) & a.eq(a) & b.eq(b)
}

fn hidden(float: Term<'_>) -> Term<'_> {
    let zero = hidden_zero(float.builder);
    float
        ^ if float.scalar() == Scalar::F64 {
            zero.binary(Op::FromBits, zero)
        } else {
            zero.unary(Op::FromTopBits(Scalar::F32))
        }
}

/// The operands that a driver might find to be 0 where that matters, each as its user and its position there.
fn operands_at_risk(program: &Program) -> FxHashSet<(Value, usize)> {
    // The values that depend on the cell, however far loops are unrolled.
    let (mut unknown, mut at_risk) = (FxHashSet::default(), FxHashSet::default());
    for value in program.computed() {
        let def = program.def(value);
        let is_known = |arg: &Value| !unknown.contains(arg);
        let is_harmless =
            |position: usize| program.constant(def.args[position]).is_some_and(|c| c.number().is_normal());
        let matters = match def.op {
            Op::Mul | Op::MulAdd => {
                def.ty.scalar.is_float() && def.args[0] != def.args[1] && !is_harmless(0) && !is_harmless(1)
            }
            Op::Div => !is_harmless(1),
            _ => false,
        };
        let mut is_unknown = match def.op {
            Op::Invocation(_) | Op::WorkGroup(_) => true,
            // A driver may compile a uniform's value in.
            Op::Param(..) => false,
            Op::Fetch(buffer) => match program.interface.buffer(buffer).kind {
                BufferKind::Input | BufferKind::Sampled => true,
                BufferKind::Table(..) => !is_known(&def.args[0]),
                _ => false,
            },
            Op::Select => !is_known(&def.args[0]) || !def.args[1..].iter().any(is_known),
            Op::Add | Op::Sub | Op::LtUnsigned => !def.args.iter().all(is_known),
            _ if def.ty.scalar.is_float() => !def.args.iter().all(is_known),
            // A driver reasons about signs, as in `abs(x) < 0`.
            _ if program.scalar(def.args[0]).is_float() => false,
            // One operand may settle the rest, as in `x & 0`.
            _ => def.args.iter().all(|arg| !is_known(arg) || program.constant(*arg).is_some()),
        };
        for position in [0, 1] {
            if matters && is_known(&def.args[position]) && !is_harmless(position) {
                at_risk.insert((value, position));
                is_unknown = true;
            }
        }
        if is_unknown {
            unknown.insert(value);
        }
    }
    at_risk
}
