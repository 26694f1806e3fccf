//! `this.atomicAdd`, `atomicMin` and `atomicMax`, where GLSL has no such function for the array.

use crate::compiler::ir::*;

/// GLSL's atomic functions take only integers, so a shared array of floats is declared as words.
pub fn share_as_words(interface: &mut Interface) {
    let shared = interface.buffers.iter_mut().filter(|buffer| buffer.kind == BufferKind::Shared);
    shared.filter(|buffer| buffer.element == Element::F32).for_each(|buffer| buffer.element = Element::I32);
}

/// Computes the new element from the old, and stores it only if the old one is still there. A try fails only
/// because another has succeeded, so no invocation ever waits for one that is not running.
///
/// `operand` is a float, or else an unsigned word.
pub fn combine_by_exchange(how: Reduction, buffer: BufferId, index: Term<'_>, operand: Term<'_>) {
    let (b, zero) = (index.builder, index.builder.constant(0));
    let [repeat, exit] = [b.label([Scalar::I32.into()]), b.label([])];
    b.repeat([repeat, exit], &[b.atomic(AtomicOp::Load, buffer, [index, zero, zero]).value], None, |params| {
        let old = b.term(params[0]);
        let new = if operand.scalar() == Scalar::I32 {
            if how == Reduction::Min { operand.below(old) } else { old.below(operand) }.select(operand, old)
        } else {
            let number = old.unary(Op::FromTopBits(Scalar::F32));
            match how {
                Reduction::Sum => (number + operand).top_bits(),
                Reduction::Min => (operand.lt(number) | operand.is_nan()).select(operand.top_bits(), old),
                Reduction::Max => (operand.gt(number) | operand.is_nan()).select(operand.top_bits(), old),
            }
        };
        let found = b.atomic(AtomicOp::CompareExchange, buffer, [index, new, old]);
        b.jump_if(found.eq(old), exit, &[]);
        b.jump(repeat, &[found.value]);
    });
}
