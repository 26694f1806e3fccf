//! What a cell gives, and how typed arrays convert numbers.

use super::Lowering;
use super::values::Val;
use crate::compiler::Format;
use crate::compiler::ir::{Element, Op, Output, OutputName, Scalar, Term};
use crate::error::Result;
use swc_common::Span;

/// The numbers that a cell may return.
const WIDEST_CELL: usize = 256;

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
    fn add_output(&self, name: OutputName, output: Output) {
        self.b.edit_interface(|interface| {
            interface.outputs.push(output);
            interface.output_names.push(name);
        });
    }

    pub(super) fn pixel_output(&self) -> Vec<Term<'a>> {
        let output = Output { element: Element::U32, width: self.pixel.len(), pixels: true, reduce: None };
        self.add_output(OutputName { part: 0, field: None, is_array: true }, output);
        self.pixel.iter().map(|word| self.b.get(*word)).collect()
    }

    /// Declares the outputs for what the kernel or a sub-kernel returned, and gives their numbers.
    pub(super) fn outputs(&mut self, part: usize, value: Val<'a>, span: Span) -> Result<Vec<Term<'a>>> {
        let fields = match &value {
            Val::List(list) if let Some(names @ [_, ..]) = list.fields.as_deref() => {
                names.iter().zip(&list.items).map(|(name, item)| (Some(name.clone()), self.peek(item))).collect()
            }
            _ => vec![(None, value.clone())],
        };
        let is_missing = self.is_nullish(&value);
        let mut numbers = Vec::new();
        for (field, value) in fields {
            numbers.extend(self.output(part, field, &value, is_missing, span)?);
        }
        if numbers.len() > WIDEST_CELL {
            let problem = format!("a cell returns {} numbers, and the most is {WIDEST_CELL}", numbers.len());
            return Err(self.error(span, &problem, "Give the output another axis, and return fewer."));
        }
        Ok(numbers)
    }

    /// A cell that returns nothing holds 0, as in gpu.js.
    fn output(
        &mut self,
        part: usize,
        field: Option<String>,
        value: &Val<'a>,
        is_missing: Term<'a>,
        span: Span,
    ) -> Result<Vec<Term<'a>>> {
        let (format, reduce) = (self.options.format, self.options.reduce);
        let described = |this: &Self| match &field {
            Some(name) => format!("{} in the field `{name}`", this.describe(value)),
            None => this.describe(value),
        };
        let is_missing = is_missing | self.is_nullish(value);
        let (numbers, is_array) = match value {
            Val::Primitive(primitive) => (vec![primitive.number], false),
            Val::View(view) if let Some(number) = self.flat_element(view) => (vec![number], false),
            _ if reduce.is_some() => {
                let problem = format!("a kernel with `reduce` cannot return {}", described(self));
                return Err(self.error(span, &problem, "Return a number, or an object of numbers to reduce several."));
            }
            _ if let Some(numbers) = self.short_array(value, 1..=WIDEST_CELL, span)? => (numbers, true),
            _ => {
                let fix = "Return a number, a boolean, an array of 1 to 256 numbers, or an object of those.";
                return Err(self.error(span, &format!("a kernel cannot return {}", described(self)), fix));
            }
        };
        let element = match format.element {
            element if reduce.is_none() => element,
            Element::I32 | Element::U32 | Element::F64 => Element::F64,
            _ => Element::F32,
        };
        let output = Output { element, width: numbers.len(), pixels: false, reduce };
        self.add_output(OutputName { part, field, is_array }, output);
        let stored = numbers.into_iter().map(|number| to_element(number.unless(is_missing, 0.0), format));
        let as_float = |stored| from_element(stored, format.element).convert(element.scalar());
        Ok(if reduce.is_some() { stored.map(as_float).collect() } else { stored.collect() })
    }
}
