//! What a cell gives, and how typed arrays convert numbers.

use super::Lowering;
use super::values::Val;
use crate::compiler::Format;
use crate::compiler::ir::{Element, Op, Output, Scalar, Term};
use crate::error::Result;
use swc_common::Span;

/// `number` as an assignment to a typed array converts it.
pub fn to_element(number: Term<'_>, Format { element, clamps }: Format) -> Term<'_> {
    let spare_bits = 32 - 8 * element.size() as i32;
    match element {
        Element::F32 | Element::F64 => number.convert(element.scalar()),
        _ if clamps => number.binary(Op::Greater, 0.0).binary(Op::Lesser, 255.0).nearest().unary(Op::Truncate) & 255,
        Element::I8 | Element::I16 => number.unary(Op::Wrap) << spare_bits >> spare_bits,
        _ => number.unary(Op::Wrap) & (u32::MAX >> spare_bits) as i32,
    }
}

pub fn from_element(stored: Term<'_>, element: Element) -> Term<'_> {
    stored.unary(if element == Element::U32 { Op::ConvertUnsigned(Scalar::F64) } else { Op::Convert(Scalar::F64) })
}

impl<'a> Lowering<'a> {
    fn add_output(&self, output: Output) {
        self.b.edit_interface(|interface| interface.outputs.push(output));
    }

    pub(super) fn pixel_output(&self) -> Term<'a> {
        self.add_output(Output { element: Element::U32, width: 1, pixels: true, reduce: None });
        self.b.get(self.pixel)
    }

    /// Declares an output for `value`. A cell that returns nothing holds 0, as in gpu.js.
    pub(super) fn output(&mut self, value: Val<'a>, span: Span) -> Result<Vec<Term<'a>>> {
        let (format, reduce) = (self.options.format, self.options.reduce);
        let numbers = match value {
            Val::Primitive(primitive) => vec![primitive.number.unless(primitive.is_nullish(), 0.0)],
            Val::View(ref view) if let Some(number) = self.flat_element(view) => vec![number],
            _ if reduce.is_some() => {
                let problem = format!("a kernel with `reduce` cannot return {}", self.describe(&value));
                return Err(self.error(span, &problem, "Return a number. A kernel map reduces several at once."));
            }
            _ => self.short_array(&value, 2..=4, span)?.ok_or_else(|| {
                let problem = format!("a kernel cannot return {}", self.describe(&value));
                self.error(span, &problem, "Return a number, a boolean, or an array of 2 to 4 numbers.")
            })?,
        };
        let element = match format.element {
            element if reduce.is_none() => element,
            Element::I32 | Element::U32 | Element::F64 => Element::F64,
            _ => Element::F32,
        };
        self.add_output(Output { element, width: numbers.len(), pixels: false, reduce });
        let stored = numbers.into_iter().map(|number| to_element(number, format));
        let as_float = |stored| from_element(stored, format.element).convert(element.scalar());
        Ok(if reduce.is_some() { stored.map(as_float).collect() } else { stored.collect() })
    }
}
