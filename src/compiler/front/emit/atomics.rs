//! `Atomics`, and `this.atomicAdd` and its kin, on an array from outside the kernel.

use super::Emitter;
use super::faults::Outcome;
use super::results::{from_element, to_element};
use super::values::Val;
use crate::compiler::Format;
use crate::compiler::front::builtins::{ATOMIC_FUNCTIONS, SCATTERS, entry};
use crate::compiler::front::problems::Problem;
use crate::compiler::ir::Op;

impl<'a> Emitter<'a> {
    pub(super) fn scatter(&mut self, name: &str, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        let (b, shapes, (_, op)) = (self.b, self.shapes, entry(&SCATTERS, name).expect("only these have a `Builtin`"));
        let [array, index, value] = [0, 1, 2].map(|at| arguments.get(at).cloned().unwrap_or(Val::undefined(b)));
        let inputs = self.each_tag(&array, &array.shape.tags, |_, tag| {
            let fix = "Pass the kernel an Int32Array, a Uint32Array, a Float32Array or a Float64Array, and give that as the first argument.";
            let refusal = || Problem::new(format!("`this.{name}` cannot take {}", shapes.describe(tag)), fix);
            Ok(shapes.changeable_input(tag, true).ok_or_else(refusal)?)
        })?;
        let (index, value) = (self.number(&index)?.unary(Op::Index), self.number(&value)?);
        self.attempt(inputs, |this, input| {
            let buffer = this.buffers[input].expect("it is an array");
            let element = b.interface().buffer(buffer).element;
            this.check_indices(input, &[index]);
            let operand = to_element(value, Format { element, clamps: false });
            b.atomic(op, buffer, [this.guard.select(index, -1), operand, b.constant(0)]);
            Ok(())
        })?;
        Ok(Val::undefined(b))
    }

    pub(super) fn atomic(&mut self, name: &str, arguments: &[Val<'a>]) -> Outcome<Val<'a>> {
        let (b, shapes, (_, op)) =
            (self.b, self.shapes, entry(&ATOMIC_FUNCTIONS, name).expect("only these have a `Builtin`"));
        let argument = |position: usize| arguments.get(position).cloned().unwrap_or(Val::undefined(b));
        let array = argument(0);
        let inputs = self.each_tag(&array, &array.shape.tags, |_, tag| {
            let fix = "Pass the kernel an Int32Array or a Uint32Array, and give that as the first argument.";
            Ok(shapes
                .changeable_input(tag, false)
                .ok_or_else(|| Problem::new(format!("`Atomics.{name}` cannot take {}", shapes.describe(tag)), fix))?)
        })?;
        let (index, first, second) =
            (self.number(&argument(1))?.unary(Op::Index), self.number(&argument(2))?, self.number(&argument(3))?);
        let word = first.unary(Op::Wrap);
        let (operand, expected) = match name {
            "compareExchange" => (second.unary(Op::Wrap), word),
            "sub" => (-word, b.constant(0)),
            _ => (word, b.constant(0)),
        };
        let before = self.attempt(inputs, |this, input| {
            let buffer = this.buffers[input].expect("it is an array");
            this.check_indices(input, &[index]);
            let word = b.atomic(op, buffer, [this.guard.select(index, -1), operand, expected]);
            let element = b.interface().buffer(buffer).element;
            Ok(from_element(word, element))
        })?;
        // `store` alone gives its operand, as a whole number that has not wrapped.
        Ok(if name == "store" {
            first.unless(first.is_nan(), 0.0).unary(Op::Trunc) + 0.0
        } else {
            self.select_term(before).expect("it is something")
        }
        .into())
    }
}
