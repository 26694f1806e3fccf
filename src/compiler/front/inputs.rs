//! Arguments and constants, as the kernel sees them.

use super::Lowering;
use super::places::Shape;
use super::values::{Primitive, Val};
use crate::compiler::ir::{Buffer, BufferId, Element, Extent, Op, ParamId, Scalar, Term, Value};
use crate::compiler::{Cells, InputType};
use std::rc::Rc;

/// Rows up to this length can be held by value, like the arrays that a kernel makes.
const MAX_COPIED_ROW: usize = 4;

pub struct InputArray {
    name: String,
    element: Element,
    cells: Cells,
    extents: Vec<ParamId>,
}

impl InputArray {
    /// Whether one variable can stand for either array.
    pub fn is_like(&self, other: &InputArray) -> bool {
        let holds_numbers = |array: &InputArray| matches!(array.cells, Cells::Numbers | Cells::Flat);
        self.extents.len() == other.extents.len()
            && (self.cells == other.cells || (holds_numbers(self) && holds_numbers(other)))
    }
}

#[derive(Clone)]
pub struct View<'a> {
    /// The arrays that it may be, and which of them it is. -1 stands for `undefined`.
    pub arrays: Rc<[usize]>,
    pub which: Term<'a>,
    pub indices: Vec<Term<'a>>,
}

impl<'a> Lowering<'a> {
    /// Gives the arguments, and records the constants that follow them.
    pub(super) fn declare_inputs(&mut self, inputs: &[InputType], argument_names: &[String]) -> Vec<Val<'a>> {
        let (options, mut next_param) = (self.options, ParamId::FIRST_INPUT);
        let (arguments, constants) = inputs.split_at(inputs.len() - options.constants.len());
        let arguments = arguments.iter().enumerate().map(|(index, input)| {
            let name = argument_names.get(index).map_or("arguments", String::as_str);
            self.declare_input(*input, name, &mut next_param).unwrap_or(self.undefined())
        });
        let arguments = arguments.collect();
        self.first_constant = next_param;
        for (input, name) in constants.iter().zip(&options.constants) {
            let value = self.declare_input(*input, name, &mut next_param);
            self.constants.insert(name, value);
        }
        arguments
    }

    fn declare_input(&mut self, input: InputType, name: &str, next_param: &mut usize) -> Option<Val<'a>> {
        let params: Vec<ParamId> = (*next_param..).take(input.param_count()).map(ParamId::new).collect();
        *next_param += params.len();
        Some(match input {
            InputType::Unusable => return None,
            InputType::Number => self.b.apply(Op::Param(params[0], Scalar::F64), &[]).into(),
            InputType::Boolean => {
                Val::Primitive(Primitive::boolean(self.b.extent(Extent::Param(params[0])).convert(Scalar::F64)))
            }
            InputType::Array { element, cells, .. } => {
                let extents = params.iter().copied().map(Extent::Param).collect();
                self.b.edit_interface(|interface| {
                    interface.buffers.push(Buffer { name: name.into(), element, extents, table: None })
                });
                let array = self.arrays.len();
                self.arrays.push(InputArray { name: name.into(), element, cells, extents: params });
                Val::View(View { arrays: [array].into(), which: self.b.constant(array as i32), indices: Vec::new() })
            }
        })
    }

    /// Builds the present value of `param` into the program.
    fn pin(&mut self, param: ParamId) -> usize {
        self.pinned.push(param);
        self.params[param.index()] as usize
    }

    /// Whether `value` is computed from literals, constants and the output's size alone.
    pub(super) fn is_static(&self, value: Value, depth: usize) -> bool {
        let def = self.b.def(value);
        match def.op {
            Op::Const(_) => true,
            Op::Param(param, _) => ParamId::OUTPUT_SIZE.contains(&param) || param.index() >= self.first_constant,
            Op::Load(_) => false,
            _ => depth > 0 && !def.args.is_empty() && def.args.iter().all(|arg| self.is_static(*arg, depth - 1)),
        }
    }

    /// The list that a short row becomes when it is held by value.
    pub(super) fn shape_as_list(&mut self, arrays: &[usize], depth: usize) -> Option<Shape> {
        let lengths: Vec<ParamId> = arrays.iter().map(|array| self.arrays[*array].extents[depth]).collect();
        let length = self.params[lengths[0].index()] as usize;
        if length > MAX_COPIED_ROW || !lengths.into_iter().all(|param| self.pin(param) == length) {
            return None;
        }
        let is_innermost = depth + 1 == self.arrays[arrays[0]].extents.len();
        let item = if is_innermost { Shape::Primitive } else { self.shape_as_list(arrays, depth + 1)? };
        Some(Shape::List(vec![item; length]))
    }

    /// `read` for the array that `view` is.
    fn choose(&self, view: &View<'a>, read: impl Fn(usize) -> Term<'a>) -> Term<'a> {
        view.arrays[1..]
            .iter()
            .fold(read(view.arrays[0]), |chosen, array| chosen.unless(view.which.eq(*array as i32), read(*array)))
    }

    pub(super) fn view_length(&self, view: &View<'a>) -> Term<'a> {
        self.choose(view, |array| self.b.extent(Extent::Param(self.arrays[array].extents[view.indices.len()])))
    }

    fn load(&self, view: &View<'a>, indices: &[Term<'a>]) -> Term<'a> {
        self.choose(view, |array| {
            let InputArray { element, cells, extents, .. } = &self.arrays[array];
            let mut indices: Vec<Value> = indices.iter().map(|index| index.value).collect();
            if *cells == Cells::Pixels {
                let rows = extents.len() - 3;
                indices[rows] = (self.b.extent(Extent::Param(extents[rows])) - 1 - indices[rows]).value;
            }
            let loaded = self.b.apply(Op::Load(BufferId::new(array)), &indices);
            let number = loaded.unary(if *element == Element::U32 {
                Op::ConvertUnsigned(Scalar::F64)
            } else {
                Op::Convert(Scalar::F64)
            });
            if *cells == Cells::Pixels { number / 255.0 } else { number }
        })
    }

    pub(super) fn index_view(&mut self, view: &View<'a>, index: Term<'a>) -> Val<'a> {
        let indices = [&view.indices[..], &[index]].concat();
        let InputArray { cells, extents, .. } = &self.arrays[view.arrays[0]];
        let (cells, axes_left) = (*cells, extents.len() - indices.len());
        if axes_left == 0 {
            return self.load(view, &indices).into();
        }
        let row = View { indices, ..view.clone() };
        if axes_left == 1
            && matches!(cells, Cells::Vectors | Cells::Pixels)
            && let Some(Shape::List(items)) = self.shape_as_list(&row.arrays, row.indices.len())
        {
            let items: Vec<Val> =
                (0..items.len()).map(|index| self.index_view(&row, self.b.constant(index as i32))).collect();
            return self.new_list(&items);
        }
        Val::View(row)
    }

    /// The rank of a whole `Input`, or of a whole `Texture` of numbers.
    pub(super) fn flat_rank(&self, view: &View<'a>) -> Option<usize> {
        let array = &self.arrays[view.arrays[0]];
        (array.cells == Cells::Flat && view.indices.is_empty()).then_some(array.extents.len())
    }

    /// What gpu.js reads with too few indices: they count for the last axes, and the first of them
    /// runs on through the axes before it.
    pub(super) fn flat_element(&self, view: &View<'a>) -> Option<Term<'a>> {
        let ([array], [first, later @ ..]) = (&view.arrays[..], &view.indices[..]) else { return None };
        let InputArray { cells: Cells::Flat, extents, .. } = &self.arrays[*array] else { return None };
        let mut indices = [&[*first], later].concat();
        for extent in extents[1..extents.len() - later.len()].iter().rev() {
            let (index, length) = (indices[0], self.b.extent(Extent::Param(*extent)).max(1));
            indices.splice(..1, [index.binary(Op::DivUnsigned, length), index.binary(Op::RemUnsigned, length)]);
        }
        Some(self.load(view, &indices))
    }

    /// An array of one number counts as that number, as it does in JavaScript's arithmetic.
    pub(super) fn only_element(&mut self, view: &View<'a>) -> Option<Term<'a>> {
        let lengths: Vec<ParamId> =
            view.arrays.iter().flat_map(|array| &self.arrays[*array].extents[view.indices.len()..]).copied().collect();
        lengths.into_iter().all(|length| self.pin(length) == 1).then(|| {
            let mut indices = view.indices.clone();
            indices.resize(self.arrays[view.arrays[0]].extents.len(), self.b.constant(0));
            self.load(view, &indices)
        })
    }

    pub(super) fn describe_view(&self, view: &View<'a>) -> String {
        let InputArray { name, extents, .. } = &self.arrays[view.arrays[0]];
        let part = if view.indices.is_empty() { "" } else { "a row of " };
        format!("{part}the {}-dimensional array `{name}`", extents.len())
    }
}
