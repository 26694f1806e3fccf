//! The shapes of what comes from outside: arguments, constants and outer names.

use super::Shapes;
use super::number::Number;
use super::shape::*;
use super::things::Thing;
use crate::compiler::front::builtins::{Builtin, Member};
use crate::compiler::front::given::{Given, GivenId};
use crate::compiler::front::library;
use crate::compiler::front::module::{Module, UnitId};
use crate::compiler::front::problems::Problem;
use crate::compiler::front::untyped::Name;
use crate::compiler::ir::{Extent, ParamId};
use crate::compiler::{Cells, InputType, Options};
use crate::error::{Code, Result};

pub struct Input {
    pub ty: InputType,
    pub name: String,
    pub first_param: usize,
}

impl Input {
    /// The length of each axis as a kernel sees it. That is four channels, however many an image stores.
    pub fn extents(&self) -> Vec<Extent> {
        let mut extents: Vec<Extent> =
            (self.first_param..).take(self.ty.param_count()).map(|index| Extent::Param(ParamId::new(index))).collect();
        if let (Some(Cells::Pixels { .. }), Some(channels)) = (self.cells(), extents.last_mut()) {
            *channels = Extent::Fixed(4);
        }
        extents
    }

    pub fn rank(&self) -> usize {
        self.ty.param_count()
    }

    pub fn cells(&self) -> Option<Cells> {
        if let InputType::Array { cells, .. } = self.ty { Some(cells) } else { None }
    }

    /// Whether gpu.js lets a kernel read it with too few indices, or too many.
    pub fn holds_numbers(&self) -> bool {
        matches!(self.cells(), Some(Cells::Numbers | Cells::Flat))
    }

    pub fn describe(&self, depth: usize) -> String {
        format!("{}the {}-dimensional array `{}`", if depth == 0 { "" } else { "a row of " }, self.rank(), self.name)
    }
}

/// The inputs are the arguments, then the constants, and then what the nodes of `Surroundings` need.
pub fn name_inputs(module: &Module, options: &Options, types: &[InputType]) -> Result<Vec<Input>> {
    let first_extra = types.len() - module.surroundings.extra_inputs;
    let mut names = module.entry(UnitId::Kernel).unit()?.parameters.names.clone();
    names.resize(first_extra - options.constants.len(), "arguments".into());
    names.extend(options.constants.iter().cloned());
    names.resize(types.len(), "columns".into());
    for node in &module.surroundings.nodes {
        if let Given::Input(extra) = node.given {
            names[first_extra + extra] = node.label.split('`').nth(1).unwrap_or_default().into();
        }
    }
    let mut next_param = ParamId::FIRST_INPUT;
    let input = |(ty, name): (&InputType, String)| {
        next_param += ty.param_count();
        Input { ty: *ty, name, first_param: next_param - ty.param_count() }
    };
    Ok(types.iter().zip(names).map(input).collect())
}

/// What an outer name means.
pub enum Outer {
    /// A variable of the prelude.
    Exported,
    Given(GivenId),
    Thing(Thing),
}

impl Shapes<'_> {
    pub fn first_extra(&self) -> usize {
        self.inputs.len() - self.module.surroundings.extra_inputs
    }

    pub fn argument_count(&self) -> usize {
        self.first_extra() - self.options.constants.len()
    }

    pub fn extent(&self, extent: Extent) -> Number {
        match extent {
            Extent::Fixed(length) => Number::exactly(length.into()),
            Extent::Param(param) => Number::of_param(param, self.params[param.index()]),
        }
    }

    /// The node that stands for an argument or a constant, if one does.
    pub fn replacement(&self, input: usize) -> Option<GivenId> {
        self.module.surroundings.replaced.iter().find(|(position, _)| *position == input).map(|(_, id)| *id)
    }

    pub fn input_shape(&self, input: usize) -> std::result::Result<Shape, Problem> {
        let Input { ty, first_param, name } = &self.inputs[input];
        let value = || self.extent(Extent::Param(ParamId::new(*first_param)));
        Ok(match ty {
            _ if let Some(id) = self.replacement(input) => self.given_shape(id)?,
            InputType::Number => Shape::number(value()),
            InputType::Boolean => Shape { number: value(), ..Shape::of(BOOLEAN) },
            InputType::Array { .. } => self.shape_of(Thing::Array { input, depth: 0 }),
            InputType::Unusable if input < self.argument_count() => Shape::of(UNDEFINED),
            InputType::Unusable => {
                let text = format!("the constant `{name}` is not a value that a kernel can read");
                return Err(Problem {
                    code: Code::Argument,
                    ..Problem::new(text, "Give it a number, an array or an object.")
                });
            }
        })
    }

    pub fn given_shape(&self, id: GivenId) -> std::result::Result<Shape, Problem> {
        let unusable = |what: &str| {
            let text = format!("{} is {what}, which a kernel cannot use", self.node(id).label);
            self.fault_of(
                id,
                Problem::new(
                    text,
                    "Kernels take numbers, booleans, strings, arrays, objects and JavaScript functions.",
                ),
            )
        };
        Ok(match &self.node(id).given {
            Given::Undefined => Shape::of(UNDEFINED),
            Given::Null => Shape::of(NULL),
            Given::Input(extra) => self.input_shape(self.first_extra() + extra)?,
            Given::Column { holds_booleans, .. } => Shape::of(if *holds_booleans { BOOLEAN } else { NUMBER }),
            Given::Text(_) | Given::Object(_) | Given::List { .. } => self.shape_of(Thing::Given(id)),
            Given::Reference { item, .. } => self.given_shape(*item)?,
            Given::Either { options, .. } => options
                .iter()
                .flat_map(|option| self.given_shape(*option))
                .fold(Shape::default(), |all, option| all.joined(&option)),
            Given::Builtin(path) => {
                self.shape_of(builtin_at(path).ok_or_else(|| unusable(&format!("the built-in `{path}`")))?)
            }
            Given::Added(name) => {
                self.shape_of(Thing::Function(self.module.added(name).ok_or_else(|| unusable("unknown"))?))
            }
            Given::Unusable(what) => return Err(unusable(what)),
        })
    }

    pub fn outer(&self, unit: UnitId, name: &Name) -> Outer {
        let module = self.module;
        if let UnitId::Library(_) = unit {
            let own = library::find(name).map(Thing::Function).or(Builtin::intrinsic(name).map(Thing::Builtin));
            return Outer::Thing(own.or(builtin_at(name)).expect("the library declares its names"));
        }
        let entry = module.entry(unit);
        if let Some((_, id)) = entry.source.scope.iter().find(|(own, _)| own == name) {
            return Outer::Given(*id);
        }
        if module.prelude().is_some_and(|prelude| prelude.unit().is_ok_and(|prelude| prelude.exports.contains(name))) {
            return Outer::Exported;
        }
        // As in gpu.js, a native function wins over an added one.
        let native = module
            .natives
            .iter()
            .rposition(|native| *native.name == **name)
            .map(|index| Thing::Builtin(Builtin::Native(index)));
        let is_own = entry.unit().is_ok_and(|unit| unit.mentions.own_name.as_ref() == Some(name));
        let function = module.added(name).or(is_own.then_some(unit)).map(Thing::Function);
        Outer::Thing(native.or(function).or_else(|| builtin_at(name)).unwrap_or(Thing::Missing(name.clone())))
    }
}

/// The global of this name, or its member, as in `Math.sin`.
fn builtin_at(path: &str) -> Option<Thing> {
    if matches!(path, "Error" | "RangeError" | "TypeError") {
        return library::find("error").map(Thing::Function);
    }
    let Some((owner, name)) = path.split_once('.') else { return Builtin::global(path).map(Thing::Builtin) };
    match Builtin::global(owner)?.member(name)? {
        Member::Builtin(builtin) => Some(Thing::Builtin(builtin)),
        Member::Number(_) => None,
    }
}
