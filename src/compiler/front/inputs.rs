//! Arguments and constants, as the kernel sees them.

use super::Lowering;
use super::values::{Primitive, Val};
use super::views::{Array, Origin, View};
use crate::compiler::ir::{Buffer, BufferKind, Constant, Extent, Op, ParamId, Scalar, Value, eval};
use crate::compiler::{Cells, InputType};

/// How far back the definition of a value is followed.
const LOOK_BACK: usize = 8;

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
                let array = self.arrays.len();
                let mut extents: Vec<Extent> = params.into_iter().map(Extent::Param).collect();
                let mut stored_extents = extents.clone();
                if let Cells::Pixels { channels } = cells {
                    // A kernel sees four channels, however many the image stores.
                    let channel_axis = extents.len() - 1;
                    extents[channel_axis] = Extent::Fixed(4);
                    stored_extents[channel_axis] = Extent::Fixed(channels as u32);
                }
                let kind = if self.known.shared.contains(&array) { BufferKind::Shared } else { BufferKind::Input };
                let buffer = Buffer { name: name.into(), element, extents: stored_extents, kind };
                let buffer = self.b.edit_interface(|interface| interface.add_buffer(buffer));
                self.arrays.push(Array { name: name.into(), buffer, element, cells, extents, origin: Origin::Input });
                Val::View(View::of(array, self.b.constant(array as i32)))
            }
        })
    }

    pub(super) fn present_length(&self, extent: Extent) -> usize {
        match extent {
            Extent::Fixed(length) => length as usize,
            Extent::Param(param) => self.params[param.index()] as usize,
        }
    }

    /// Builds the present value of `extent` into the program.
    pub(super) fn pin(&mut self, extent: Extent) -> usize {
        if let Extent::Param(param) = extent {
            self.pinned.push(param);
        }
        self.present_length(extent)
    }

    /// Whether `value` is computed from literals, constants and the output's size alone.
    pub(super) fn is_static(&self, value: Value) -> bool {
        let is_fixed = |param: ParamId| ParamId::OUTPUT_SIZE.contains(&param) || param.index() >= self.first_constant;
        let mut params = Vec::new();
        self.evaluate(value, LOOK_BACK, &mut params).is_some() && params.into_iter().all(is_fixed)
    }

    /// The value that all cells of this call compute, which is then built into the program.
    pub(super) fn pinned_value(&mut self, value: Value) -> Option<f64> {
        let mut params = Vec::new();
        let constant = self.evaluate(value, LOOK_BACK, &mut params)?;
        self.pinned.extend(params);
        Some(constant.number())
    }

    /// Adds the parameters that it read to `params`.
    fn evaluate(&self, value: Value, depth: usize, params: &mut Vec<ParamId>) -> Option<Constant> {
        let def = self.b.def(value);
        match def.op {
            Op::Const(constant) => Some(constant),
            Op::Param(param, scalar) if !ParamId::RANDOM_SEED.contains(&param) => {
                params.push(param);
                Some(Constant::of(scalar, self.params[param.index()]))
            }
            op if op.buffer().is_some() => None,
            op => {
                let args = def.args.iter().map(|arg| self.evaluate(*arg, depth.checked_sub(1)?, params));
                eval(op, &args.collect::<Option<Vec<_>>>()?)
            }
        }
    }
}
