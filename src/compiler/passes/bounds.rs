//! The bounds policy, for every engine: an index out of range on any axis reads 0.

use super::map_values;
use crate::compiler::ir::*;

/// Replaces each `Load` with checks and a `Fetch`.
pub fn check_bounds(old: &Program) -> Program {
    map_values(old, |map, value| {
        let Def { op: Op::Load(buffer), args, .. } = *old.def(value) else { return None };
        let indices: Vec<Term> = args.iter().map(|arg| map.get(*arg)).collect();
        let extents = &old.interface.buffers[buffer.index()].extents;
        let valid = indices
            .iter()
            .zip(extents)
            .fold(map.b.constant(true), |valid, (index, extent)| valid & index.below(map.b.extent(*extent)));
        Some(checked_fetch(buffer, flat_offset(extents, &indices), valid))
    })
}

/// Row-major. A constant in the last index stays outermost, where it can join an address.
pub fn flat_offset<'b>(extents: &[Extent], indices: &[Term<'b>]) -> Term<'b> {
    let b = indices[0].builder;
    indices.iter().zip(extents).fold(b.constant(0), |offset, (index, extent)| {
        let (row, def) = (offset * b.extent(*extent), b.def(index.value));
        match def.op {
            Op::Add if b.term(def.args[1]).constant().is_some() => row + def.args[0] + def.args[1],
            _ => row + *index,
        }
    })
}

/// Invalid reads go to element 0, so engines must give even an empty buffer one readable element.
pub fn checked_fetch<'b>(buffer: BufferId, offset: Term<'b>, valid: Term<'b>) -> Term<'b> {
    valid.select(valid.select(offset, 0).unary(Op::Fetch(buffer)), 0)
}
