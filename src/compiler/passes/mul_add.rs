//! Joins a float32 product and the sum that is its only use.

use super::map_values;
use crate::compiler::ir::*;

pub fn join_mul_adds(old: &Program) -> Program {
    let mut uses = vec![0u32; old.defs.len()];
    let operands = old.computed().into_iter().flat_map(|value| old.def(value).args);
    operands.chain(old.incoming().into_iter().flatten()).for_each(|value| uses[value.index()] += 1);
    map_values(old, |map, value| {
        let def = old.def(value);
        if def.ty.scalar != Scalar::F32 || !matches!(def.op, Op::Add | Op::Sub) {
            return None;
        }
        // The later product is the one that a running sum should not wait for twice.
        let side = (0..2).rfind(|side| old.def(def.args[*side]).op == Op::Mul && uses[def.args[*side].index()] == 1)?;
        let factors = old.def(def.args[side]).args;
        let (mut a, b, mut addend) = (map.get(factors[0]), map.get(factors[1]), map.get(def.args[1 - side]));
        match (def.op, side) {
            (Op::Sub, 0) => addend = -addend,
            (Op::Sub, _) => a = -a,
            _ => {}
        }
        Some(map.b.apply(Op::MulAdd, &[a.value, b.value, addend.value]))
    })
}
