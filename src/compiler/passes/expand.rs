//! Replaces the operations that no machine has, or has right, with the math library's versions.

use super::map_values;
use crate::compiler::Features;
use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;
use crate::compiler::math::Math;

pub fn expand(old: &Program, features: Features) -> Program {
    let program = map_values(old, |map, value| {
        let def = old.def(value);
        let x = map.get(*def.args.first()?);
        let y = def.args.get(1).map_or(x, |arg| map.get(*arg));
        if !x.scalar().is_float() {
            return None;
        }
        let math = Math::new(map.b, x.scalar(), features);
        Some(match def.op {
            Op::Math(function @ (MathFn::Sin | MathFn::Cos | MathFn::Exp | MathFn::Log))
                if features.fast_math && x.scalar() == Scalar::F32 =>
            {
                x.unary(Op::Estimate(function))
            }
            Op::Math(function) | Op::Estimate(function) => math.call(function, x, y),
            Op::Rem => math.remainder(x, y),
            Op::Min => math.min(x, y),
            Op::Max => math.max(x, y),
            Op::Wrap => math.wrap_to_int(x),
            Op::Div => math.divide(x, y),
            Op::Unrounded => {
                // 2^24 itself is too large, since 2^24 + 1 rounds to it.
                let may_be_rounded = x.abs().ge(Fact::EXACT_IN_F32) & x.abs().lt(f64::INFINITY);
                map.b.when(may_be_rounded, || map.b.trap(Trap::NeedsDoubles, map.b.constant(0)));
                x
            }
            _ => return None,
        })
    });
    Program { stage: Stage::Machine, ..program }
}
