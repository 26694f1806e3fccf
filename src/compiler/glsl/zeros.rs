//! Even where they are `precise`, Mesa makes `0 * x` and `0 / x` zero, and llvmpipe makes `x / 0` any
//! number. They find zeros by unrolling loops too. So an operand that a driver might work out is hidden.

use super::PARAMS_UNIFORM;
use crate::compiler::ir::*;
use rustc_hash::FxHashSet;

/// A zero that no driver can see through.
pub fn declaration() -> String {
    format!("uint gpurs_zero = {PARAMS_UNIFORM}[0].w - 2u;")
}

#[derive(Default)]
pub struct Zeros {
    /// The values that depend on the cell or the call, however far loops are unrolled.
    unknown: FxHashSet<Value>,
}

impl Zeros {
    /// Rewrites the `operands` of `value`. It must see each value before those that use it.
    pub fn hide(&mut self, program: &Program, value: Value, operands: &mut [String]) {
        let def = program.def(value);
        let is_known = |arg: &Value| !self.unknown.contains(arg);
        let is_harmless = |index: usize| program.constant(def.args[index]).is_some_and(|c| c.number().is_normal());
        let at_risk: &[usize] = match def.op {
            Op::Mul | Op::MulAdd if !def.ty.scalar.is_float() || def.args[0] == def.args[1] => &[],
            Op::Mul | Op::MulAdd if !is_harmless(0) && !is_harmless(1) => &[0, 1],
            Op::Div if !is_harmless(1) => &[0, 1],
            _ => &[],
        };
        let mut is_unknown = match def.op {
            Op::Param(..) | Op::Thread(_) => true,
            Op::Fetch(buffer) if program.interface.buffer(buffer).kind == BufferKind::Input => true,
            Op::Read(_) => false,
            Op::Select => !is_known(&def.args[0]) || !def.args[1..].iter().any(is_known),
            Op::Add | Op::Sub | Op::LtUnsigned => !def.args.iter().all(is_known),
            _ if def.ty.scalar.is_float() => !def.args.iter().all(is_known),
            // A driver reasons about signs, as in `abs(x) < 0`.
            _ if program.scalar(def.args[0]).is_float() => false,
            // One operand may settle the rest, as in `x & 0`.
            _ => def.args.iter().all(|arg| !is_known(arg) || program.constant(*arg).is_some()),
        };
        for &own in at_risk {
            if is_known(&def.args[own]) && !is_harmless(own) {
                let operand = &operands[own];
                operands[own] = match def.ty.scalar {
                    Scalar::F64 => format!("packDouble2x32(unpackDouble2x32({operand}) ^ gpurs_zero)"),
                    _ => format!("uintBitsToFloat(floatBitsToUint({operand}) ^ gpurs_zero)"),
                };
                is_unknown = true;
            }
        }
        if is_unknown {
            self.unknown.insert(value);
        }
    }
}
