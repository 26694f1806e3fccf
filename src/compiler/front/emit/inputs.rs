//! Reading arguments, constants and outer names.

use super::Emitter;
use super::arrays::Indexing;
use super::faults::Outcome;
use super::results::from_element;
use super::values::Val;
use crate::compiler::front::given::{Given, GivenId};
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::ir::{
    AtomicOp, Buffer, BufferId, BufferKind, Builder, Element, Extent, Op, ParamId, Scalar, Term, Value,
};
use crate::compiler::{Cells, Container, InputType};

/// Gives each input's buffer, if it has one.
pub fn declare(b: &Builder, shapes: &Shapes) -> Vec<Option<BufferId>> {
    let declare = |(index, input): (usize, &Input)| {
        let InputType::Array { element, cells, .. } = input.ty else { return None };
        let mut extents = input.extents();
        if let (Cells::Pixels { channels }, Some(stored)) = (cells, extents.last_mut()) {
            *stored = Extent::Fixed(channels as u32);
        }
        let kind = if shapes.changed_inputs.contains(&index) { BufferKind::Shared } else { BufferKind::Input };
        Some(b.add_buffer(Buffer { name: input.name.clone(), element, extents, kind }))
    };
    shapes.inputs.iter().enumerate().map(declare).collect()
}

impl<'a> Emitter<'a> {
    pub(super) fn input_value(&mut self, input: usize) -> Outcome<Val<'a>> {
        let (b, shape) = (self.b, self.shapes.input_shape(input)?);
        let Input { ty, first_param, .. } = self.shapes.inputs[input];
        let param = ParamId::new(first_param);
        Ok(match ty {
            _ if let Some(id) = self.shapes.replacement(input) => self.given_value(id, None)?,
            InputType::Number => b.apply(Op::Param(param, Scalar::F64), &[]).into(),
            InputType::Boolean => {
                Val { number: b.extent(Extent::Param(param)).convert(Scalar::F64), ..Val::of(b, BOOLEAN) }
            }
            _ => Val::fixed(b, &shape),
        })
    }

    /// `row` counts only for a node that is in rows.
    pub(super) fn given_value(&mut self, id: GivenId, row: Option<Term<'a>>) -> Outcome<Val<'a>> {
        let (b, node, first_extra) = (self.b, self.shapes.node(id), self.shapes.first_extra());
        let row = row.filter(|_| node.is_in_rows);
        Ok(match &node.given {
            Given::Input(extra) => self.input_value(first_extra + extra)?,
            Given::Column { input, column, holds_booleans } => {
                let number =
                    self.load(first_extra + input, &[b.constant(*column as i32), row.expect("a column is in rows")]);
                if *holds_booleans { (!number.eq(0.0)).into() } else { number.into() }
            }
            Given::Reference { row: column, item } => {
                let row = self.given_value(*column, row)?.number.unary(Op::Index);
                self.given_value(*item, Some(row))?
            }
            Given::Either { selector, options } => {
                let selector = self.given_value(*selector, row)?.number;
                let choices = (0..).zip(options).map(|(own, option)| (selector.eq(own), *option)).collect();
                let values = self.attempt(choices, |this, option| this.given_value(option, row))?;
                self.select(values)
            }
            _ => Val { indices: Vec::from_iter(row), ..Val::fixed(b, &self.shapes.given_shape(id)?) },
        })
    }

    pub(super) fn list_item(
        &mut self,
        list: &Val<'a>,
        tag: Tag,
        index: Term<'a>,
        is_inside: Term<'a>,
    ) -> Outcome<Val<'a>> {
        let Some(Given::List { start, item, .. }) = self.shapes.given(tag) else { unreachable!("it is a list") };
        if self.index_count(tag) == 0 {
            return self.given_value(*item, Some(index));
        }
        let first = match start {
            Some(start) => self.given_value(*start, Some(list.index(0)))?.number.unary(Op::Index),
            None => list.index(0) * self.length(list, tag)?.unary(Op::Index),
        };
        self.given_value(*item, Some(is_inside.select(first + index, -1)))
    }

    /// An index out of range reads 0.
    fn load(&self, input: usize, indices: &[Term<'a>]) -> Term<'a> {
        let (b, zero) = (self.b, self.b.constant(0));
        let (InputType::Array { element, cells, .. }, Some(buffer)) =
            (self.shapes.inputs[input].ty, self.buffers[input])
        else {
            unreachable!("only arrays are indexed")
        };
        let stored = match cells {
            Cells::Pixels { channels } => return self.load_channel(buffer, channels, indices),
            _ if self.shapes.changed_inputs.contains(&input) && element == Element::F64 => {
                let text = format!(
                    "the kernel changes the Float64Array `{}`, and so cannot read it",
                    self.shapes.inputs[input].name
                );
                self.fail_if(b.constant(true), &Problem::new(text, "Pass a copy to read from."));
                b.constant(0.0)
            }
            _ if self.shapes.changed_inputs.contains(&input) => {
                let word = b.atomic(AtomicOp::Load, buffer, [indices[0], zero, zero]);
                if element == Element::F32 { word.unary(Op::FromTopBits(Scalar::F32)) } else { word }
            }
            _ => b.apply(Op::Load(buffer), &indices.iter().map(|index| index.value).collect::<Vec<Value>>()),
        };
        from_element(stored, element)
    }

    pub(super) fn check_indices(&mut self, input: usize, indices: &[Term<'a>]) {
        let input = &self.shapes.inputs[input];
        if self.shapes.options.checks_bounds {
            indices
                .iter()
                .zip(input.extents())
                .for_each(|(index, extent)| self.check_index(&input.name, *index, self.b.extent(extent)));
        }
    }

    pub(super) fn input_element(
        &mut self,
        array: &Val<'a>,
        thing: &Thing,
        index: Term<'a>,
        indexing: Indexing,
    ) -> Val<'a> {
        let (b, shapes) = (self.b, self.shapes);
        let (Thing::Array { input, .. } | Thing::Padded { input }) = *thing else { unreachable!("it is an input") };
        // A padded array carries the union of its surplus indices, all of which must be 0.
        let (mut indices, surplus) = match thing {
            Thing::Array { depth, .. } => ((0..*depth).map(|axis| array.index(axis)).collect(), b.constant(0)),
            _ => (Vec::new(), array.index(0)),
        };
        let next = shapes.indexed(thing, indexing.indices_after);
        if let Some(Thing::Padded { .. }) = next {
            self.check_index(&shapes.inputs[input].name, index, b.constant(1));
            indices.push(surplus | index);
        } else {
            indices.push(surplus.eq(0).select(index, -1));
        }
        if let Some(row) = next {
            return Val { indices, ..Val::of(b, shapes.tag(row)) };
        }
        indexing.about.inspect(|_| self.check_indices(input, &indices));
        let number = self.load(input, &indices);
        let InputType::Array { container: Container::Booleans, .. } = shapes.inputs[input].ty else {
            return number.into();
        };
        let axes = indices.iter().zip(shapes.inputs[input].extents()).filter(|_| !indexing.is_inside);
        let is_inside = axes.fold(b.constant(true), |all, (index, extent)| all & index.below(b.extent(extent)));
        Val {
            shape: Shape::of(BOOLEAN).joined(&Shape::of(NUMBER)),
            tag: is_inside.select(b.constant(BOOLEAN as i32), NUMBER as i32),
            ..number.into()
        }
    }

    /// The number that a row of an input counts as, if it counts as one.
    pub(super) fn row_as_number(&mut self, row: &Val<'a>, tag: Tag) -> Option<Term<'a>> {
        let Some(Thing::Array { input, depth }) = self.shapes.thing(tag) else { return None };
        let array = &self.shapes.inputs[input];
        let mut indices: Vec<Term> = (0..depth).map(|axis| row.index(axis)).collect();
        let lengths: Vec<Number> = array.extents()[depth..].iter().map(|extent| self.shapes.extent(*extent)).collect();
        // An array of one number counts as that number, as it does in JavaScript's arithmetic.
        let is_single = lengths.iter().all(|length| length.exact() == Some(1.0));
        if depth > 0 && (array.cells() == Some(Cells::Flat) || (array.holds_numbers() && !is_single)) {
            return Some(self.with_too_few_indices(input, indices));
        }
        is_single.then(|| {
            lengths.iter().for_each(|length| self.pin(length));
            indices.resize(array.rank(), self.b.constant(0));
            self.check_indices(input, &indices);
            self.load(input, &indices)
        })
    }

    /// What gpu.js reads with too few indices: they count for the last axes, and the first of them
    /// runs on through the axes before it.
    fn with_too_few_indices(&mut self, input: usize, mut indices: Vec<Term<'a>>) -> Term<'a> {
        let (b, array) = (self.b, &self.shapes.inputs[input]);
        let extents = array.extents();
        let merged = &extents[..=extents.len() - indices.len()];
        self.check_index(
            &array.name,
            indices[0],
            merged.iter().fold(b.constant(1), |all, extent| all * b.extent(*extent)),
        );
        for extent in merged[1..].iter().rev() {
            let (index, length) = (indices[0], b.extent(*extent).max(1));
            indices.splice(..1, [index.binary(Op::DivUnsigned, length), index.binary(Op::RemUnsigned, length)]);
        }
        self.check_indices(input, &indices);
        self.load(input, &indices)
    }
}
