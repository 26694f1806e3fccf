//! `Atomics`, on an argument or a constant.

use super::Lowering;
use super::results::from_element;
use super::values::Val;
use super::views::{Array, Origin};
use crate::compiler::ir::{AtomicOp, Element, Op};
use crate::error::Result;
use swc_common::Span;

pub const ATOMIC_FUNCTIONS: [(&str, AtomicOp); 9] = [
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Add),
    ("and", AtomicOp::And),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("load", AtomicOp::Load),
    ("store", AtomicOp::Exchange),
    ("exchange", AtomicOp::Exchange),
    ("compareExchange", AtomicOp::CompareExchange),
];

fn is_words(array: &Array) -> bool {
    matches!((array.origin, array.element, array.extents.len()), (Origin::Input, Element::I32 | Element::U32, 1))
}

impl<'a> Lowering<'a> {
    pub(super) fn atomic(&mut self, name: &str, op: AtomicOp, arguments: &[Val<'a>], span: Span) -> Result<Val<'a>> {
        let view = match arguments.first() {
            Some(Val::View(view)) if view.arrays.iter().all(|array| is_words(&self.arrays[*array])) => view,
            other => {
                let given = other.map_or("nothing".into(), |value| self.describe(value));
                let fix = "Pass the kernel an Int32Array or a Uint32Array, and give that as the first argument.";
                return Err(self.error(span, &format!("`Atomics.{name}` cannot take {given}"), fix));
            }
        };
        let mut number = |position: usize| self.number(arguments.get(position).unwrap_or(&self.undefined()), span);
        let (index, first, second) = (number(1)?.unary(Op::Index), number(2)?, number(3)?);
        let word = first.unary(Op::Wrap);
        let (operand, expected) = match name {
            "compareExchange" => (second.unary(Op::Wrap), word),
            "sub" => (-word, self.b.constant(0)),
            _ => (word, self.b.constant(0)),
        };
        self.access = ("the array", span);
        self.check_indices(view, &[index]);
        let mut before = self.b.constant(0.0);
        for array in &*view.arrays {
            self.learnt |= self.known.shared.insert(*array);
            let Array { buffer, element, .. } = self.arrays[*array];
            let word = self.b.atomic(op, buffer, [view.is(*array).select(index, -1), operand, expected]);
            before = before.unless(view.is(*array), from_element(word, element));
        }
        // `store` alone gives its operand, as a whole number that has not wrapped.
        Ok(if name == "store" { first.unless(first.is_nan(), 0.0).unary(Op::Trunc) + 0.0 } else { before }.into())
    }
}
