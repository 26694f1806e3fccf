//! Does bit operations on integers, and never on floats.
//!
//! The math library writes `x & mask` with floats. But as a float a mask is often NaN or subnormal, and GLSL lets
//! a driver change those. Negating and the test for NaN use bits too: some drivers subtract from 0, which
//! loses -0, and some take `x == x` to be true.

use crate::compiler::ir::*;
use crate::compiler::passes::map_values;

pub fn as_integers(old: &Program) -> Program {
    map_values(old, |map, value| {
        let def = old.def(value);
        let x = map.get(*def.args.first().filter(|arg| old.scalar(**arg).is_float())?);
        match def.op {
            Op::And | Op::Or | Op::Xor => Some(combine(def.op, x, map.get(def.args[1]))),
            Op::Neg => Some(combine(Op::Xor, x, (-0.0).like(x))),
            Op::Eq if def.args[0] == def.args[1] => {
                let ((low, top), (_, infinity)) = (words(x), words(f64::INFINITY.like(x)));
                let magnitude = top & i32::MAX;
                Some(magnitude.unless(!low.eq(0), magnitude | 1).le(infinity))
            }
            _ => None,
        }
    })
}

/// The low and the top bits. A float that was made of bits gives those back.
fn words(float: Term<'_>) -> (Term<'_>, Term<'_>) {
    let (b, def) = (float.builder, float.builder.def(float.value));
    match def.op {
        Op::FromTopBits(_) => (b.constant(0), b.term(def.args[0])),
        Op::FromBits => (b.term(def.args[0]), b.term(def.args[1])),
        _ if def.ty.scalar == Scalar::F64 => (float.unary(Op::LowBits), float.top_bits()),
        _ => (b.constant(0), float.top_bits()),
    }
}

fn combine<'b>(op: Op, x: Term<'b>, y: Term<'b>) -> Term<'b> {
    let ((x_low, x_top), (y_low, y_top)) = (words(x), words(y));
    match x.scalar() {
        Scalar::F64 => x_low.binary(op, y_low).binary(Op::FromBits, x_top.binary(op, y_top)),
        _ => x_top.binary(op, y_top).unary(Op::FromTopBits(Scalar::F32)),
    }
}
