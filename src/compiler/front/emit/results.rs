//! What a cell gives, and how typed arrays convert numbers.

use super::Emitter;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::analysis::params_used_as_integers;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::{
    Buffer, BufferKind, Element, Extent, Op, Output, OutputName, ParamId, Program, Scalar, Term, interpret_briefly,
};
use crate::compiler::{Cells, Format, passes};
use std::ops::RangeInclusive;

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

const RETURN_FIX: &str = "Return a number, a boolean, an array of 1 to 256 numbers, or an object of those.";

impl<'a> Emitter<'a> {
    /// Declares the outputs, and ends the cell with their numbers.
    pub(super) fn finish(&mut self, result: Val<'a>) -> Outcome<()> {
        let module = self.shapes.module;
        let mut results = if self.shapes.options.graphical { self.pixel_output() } else { self.outputs(0, &result)? };
        for index in 0..module.sub_kernel_count() {
            let result = self.read_slot(&self.globals(), GLOBALS, &Key::At(index));
            results.extend(self.outputs(index + 1, &result)?);
        }
        self.b.edit_interface(|interface| {
            let called: Vec<&str> = interface.natives.iter().map(|native| &*native.name).collect();
            interface.native_code = module.native_code(&called);
        });
        self.b.jump(Program::ROOT, &results.iter().map(|result| result.value).collect::<Vec<_>>());
        Ok(())
    }

    fn add_output(&self, name: OutputName, output: Output) {
        self.b.edit_interface(|interface| {
            interface.outputs.push(output);
            interface.output_names.push(name);
        });
    }

    fn pixel_output(&self) -> Vec<Term<'a>> {
        let output = Output { element: Element::U32, width: self.pixel.len(), pixels: true, reduce: None };
        self.add_output(OutputName { part: 0, field: None, is_array: true, clamps: true }, output);
        self.pixel.iter().map(|word| self.b.get(*word)).collect()
    }

    /// Declares the outputs for what the kernel or a sub-kernel returned, and gives their numbers.
    fn outputs(&mut self, part: usize, value: &Val<'a>) -> Outcome<Vec<Term<'a>>> {
        let shapes = self.shapes;
        let is_object = |tag: &Tag| shapes.type_name(*tag) == "object" && shapes.own_names(*tag).is_some();
        let fields = if value.shape.defined().iter().all(is_object) {
            shapes.copied_fields(&value.shape, &[])?
        } else {
            Vec::new()
        };
        let mut numbers = if fields.is_empty() { self.output(part, None, value)? } else { Vec::new() };
        for (name, _) in fields {
            let field = self.own_field(value, &name)?;
            numbers.extend(self.output(part, Some(name.to_string()), &field)?);
        }
        if numbers.len() > WIDEST_CELL {
            let text = format!("a cell returns {} numbers, and the most is {WIDEST_CELL}", numbers.len());
            return Err(Problem::new(text, "Give the output another axis, and return fewer.").into());
        }
        Ok(numbers)
    }

    /// Whether a row counts as a number when it is returned, because it was read with too few indices.
    fn is_returned_as_number(&self, tag: Tag) -> bool {
        let Some(Thing::Array { input, depth: depth @ 1.. }) = self.shapes.thing(tag) else { return false };
        let input = &self.shapes.inputs[input];
        input.cells() == Some(Cells::Flat)
            || (input.holds_numbers() && self.shapes.options.reduce.is_some() && depth + 1 == input.rank())
    }

    /// A cell that returns nothing holds 0, as in gpu.js.
    fn output(&mut self, part: usize, field: Option<String>, value: &Val<'a>) -> Outcome<Vec<Term<'a>>> {
        let (shapes, format, reduce) = (self.shapes, self.shapes.options.format, self.shapes.options.reduce);
        let place = field.as_ref().map(|name| format!(" in the field `{name}`")).unwrap_or_default();
        let cannot = |what: String, fix| {
            let problem = shapes.misuse(value.shape.things()[0], format!("a kernel {what}{place}"), fix);
            Problem { is_deferred: false, ..problem }
        };
        let is_array = !value.shape.things().iter().all(|tag| self.is_returned_as_number(*tag));
        let described = shapes.describe_shape(&value.shape);
        let numbers = if !is_array {
            vec![self.number(value)?]
        } else if value.shape.has_numbers() {
            Err(cannot(format!("cannot return {described} from some cells and a number from others"), RETURN_FIX))?
        } else {
            self.short_array(value, 1..=WIDEST_CELL, &cannot(format!("cannot return {described}"), RETURN_FIX))?
        };
        let element = match format.element {
            element if reduce.is_none() => element,
            Element::I32 | Element::U32 | Element::F64 => Element::F64,
            _ => Element::F32,
        };
        let output = Output { element, width: numbers.len(), pixels: false, reduce };
        self.add_output(OutputName { part, field, is_array, clamps: format.clamps }, output);
        let stored = numbers.into_iter().map(|number| to_element(number.unless(value.is_nullish(), 0.0), format));
        let as_float = |stored| from_element(stored, format.element).convert(element.scalar());
        Ok(if reduce.is_some() { stored.map(as_float).collect() } else { stored.collect() })
    }

    /// The elements of `value`, which must be an array of numbers whose length is in `lengths`.
    pub(super) fn short_array(
        &mut self,
        value: &Val<'a>,
        lengths: RangeInclusive<usize>,
        problem: &Problem,
    ) -> Outcome<Vec<Term<'a>>> {
        let shapes = self.shapes;
        let with = |more: String| Problem { text: format!("{}{more}", problem.text), ..problem.clone() };
        if !value.shape.defined().iter().all(|tag| shapes.is_array(*tag)) {
            return Err(problem.clone().into());
        }
        let varies = with(", whose length differs from cell to cell".into());
        let length = self.width(value)?.ok_or_else(|| varies.clone())?;
        if !lengths.contains(&length) {
            return Err(problem.clone().into());
        }
        let elements = self.elements(value, length, &varies)?;
        let number =
            |element: &Val<'a>| match element.shape.things().iter().find(|tag| !self.is_returned_as_number(**tag)) {
                Some(tag) => Err(with(format!(" that holds {}", shapes.describe(*tag))).into()),
                None => Ok(self.number(element)?.unless(element.is_nullish(), 0.0)),
            };
        elements.iter().map(number).collect()
    }

    /// The length that `array` is to have in all cells. Unless that is certain, each cell checks it.
    fn width(&mut self, array: &Val<'a>) -> Outcome<Option<usize>> {
        let shapes = self.shapes;
        let alone = |tag: &Tag| shapes.common_length(&Shape::of(*tag), false);
        let fixed: Vec<Number> = array.shape.defined().iter().filter_map(alone).collect();
        if let Some(first) = fixed.first() {
            fixed.iter().for_each(|length| self.pin(length));
            return Ok(fixed.iter().all(|length| length.hi == first.hi).then_some(first.hi as usize));
        }
        let assumed = shapes.common_length(&array.shape, true).map(|length| length.hi as usize);
        let length = self.length_of(array)?;
        let Some(program) = self.b.preview(length).filter(|program| program.interface.natives.is_empty()) else {
            return Ok(assumed);
        };
        let found = self.first_cell(&program).filter(|found| *found > 0 && Some(*found) != assumed);
        if found.is_some() {
            let matters = params_used_as_integers(&passes::promote(&program));
            let params = (0..shapes.params.len()).filter(|index| matters[*index]).map(ParamId::new);
            self.pinned.extend(params.filter(|param| !ParamId::RANDOM_SEED.contains(param)));
        }
        Ok(found.or(assumed))
    }

    /// Runs the first cell on arrays of zeros, to see how long an array that grows comes out.
    fn first_cell(&self, program: &Program) -> Option<usize> {
        let capacities = self.growing.capacities.iter().map(|capacity| capacity.most as f64);
        let params: Vec<f64> = self.shapes.params.iter().copied().chain(capacities).collect();
        let length = |extent: &Extent| match extent {
            Extent::Fixed(length) => *length as usize,
            Extent::Param(param) => params[param.index()] as usize,
        };
        let zeros = |buffer: &Buffer| match buffer.kind {
            BufferKind::Input | BufferKind::Shared => {
                vec![0; buffer.extents.iter().map(length).product::<usize>() * buffer.element.size()]
            }
            _ => Vec::new(),
        };
        let mut inputs: Vec<Vec<u8>> = program.interface.buffers.iter().map(zeros).collect();
        Some(interpret_briefly(program, &params, &mut inputs)?.first()?.number() as usize)
    }
}
