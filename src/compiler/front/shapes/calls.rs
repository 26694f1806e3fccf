//! The shapes that calls give. A call of a function walks that function's frame, if anything has changed for it.

use super::Shapes;
use super::frames::{END, KERNEL, PRELUDE, Point};
use super::lookup::DEEPEST_PRINTED;
use super::number::Number;
use super::shape::*;
use super::sites::{Class, GLOBALS, SiteId};
use super::targets::{Receiver, Target};
use super::things::Thing;
use crate::compiler::Format;
use crate::compiler::front::builtins::{self, Builtin};
use crate::compiler::front::module::UnitId;
use crate::compiler::front::untyped::{Call, CallForm, Key, Writing};
use crate::compiler::ir::Scalar;
use crate::error::Result;

impl Shapes<'_> {
    pub(super) fn run_kernel(&mut self) -> Result<()> {
        let this = self.shape_of(Thing::Builtin(Builtin::This));
        if self.module.prelude().is_some()
            && self.enter(PRELUDE, self.tag(Thing::Function(UnitId::Prelude)), &this, &[], None)?.is_empty()
        {
            return Ok(());
        }
        let arguments: Vec<Shape> =
            (0..self.argument_count()).map(|input| self.input_shape(input).unwrap_or_default()).collect();
        let mut results =
            vec![self.enter(KERNEL, self.tag(Thing::Function(UnitId::Kernel)), &this, &arguments, None)?];
        results.extend((0..self.module.sub_kernel_count()).map(|index| self.load(END, GLOBALS, &Key::At(index))));
        results.iter().for_each(|result| self.read_fields(END, result, 1));
        Ok(())
    }

    /// Gives what `callee` returns when it is called at `at`.
    pub(super) fn enter(
        &mut self,
        at: Point,
        callee: Tag,
        this: &Shape,
        arguments: &[Shape],
        constructs: Option<SiteId>,
    ) -> Result<Shape> {
        let Some(code) = self.code_of(callee) else { return Ok(Shape::default()) };
        let id = match (self.frame_at(at, callee), self.module.entry(code.unit).unit()) {
            (Some(id), _) => id,
            (None, Ok(unit)) => self.add_frame(at, callee, code, unit)?,
            (None, Err(_)) => return Ok(Shape::default()),
        };
        let before =
            self.earlier_level(at, code).map(|earlier| self.frames[earlier].arguments.clone()).unwrap_or_default();
        let frame = &mut self.frames[id];
        frame.constructs = constructs;
        frame.is_stale |= frame.this.join(this);
        frame.arguments.resize(frame.arguments.len().max(arguments.len()), Shape::default());
        for (position, argument) in arguments.iter().enumerate() {
            let mut argument = argument.clone();
            let number = &mut argument.number;
            let earlier = before.get(position).map(|earlier| earlier.number.exact());
            // The first level may have left it to its default.
            number.counts_depth |=
                number.is_whole && number.exact().is_some() && !before.is_empty() && earlier != Some(number.exact());
            frame.is_stale |= frame.arguments[position].join(&argument);
        }
        let merged = [(this, &frame.this)].into_iter().chain(arguments.iter().zip(&frame.arguments));
        let copied: Vec<&Shape> =
            merged.filter(|(given, held)| given.is_direct && !held.is_direct).map(|(given, _)| given).collect();
        copied.into_iter().for_each(|given| self.note_copies(at, given));
        if self.frames[id].is_stale {
            self.walk(id)?;
        }
        let result = self.shape(id, self.frames[id].function.result).clone();
        if let (UnitId::SubKernel(index), None) = (code.unit, code.function) {
            self.store(Point { frame: id, reg: self.frames[id].function.result }, GLOBALS, Key::At(index), &result);
        }
        Ok(result)
    }

    pub(super) fn call(&mut self, at: Point, call: &Call, is_new: bool) -> Result<Shape> {
        let Some(arguments) = self.spread(at, &call.arguments) else { return Ok(Shape::default()) };
        let mut result = Shape::default();
        for callee in self.shape(at.frame, call.callee).things().to_vec() {
            let outcome = match self.target(at.frame, call, is_new, callee, &arguments) {
                Ok(Target::Inline(_, Receiver::Fresh)) => self.construct(at, callee, &arguments)?,
                Ok(Target::Inline(function, receiver)) => {
                    let this = match receiver {
                        Receiver::Object(this) => this,
                        Receiver::Callee => Shape::of(callee),
                        _ => self.shape_of(Thing::Builtin(Builtin::This)),
                    };
                    let constructs = self.frames[at.frame].constructs.filter(|_| call.form == CallForm::Super);
                    self.enter(at, function, &this, &arguments, constructs)?
                }
                Ok(Target::Builtin(builtin)) => self.call_builtin(at, builtin, &arguments),
                Ok(Target::Array { format, takes_length: true }) => {
                    match self.new_length(arguments.first().unwrap_or(&Shape::exactly(0.0)), true) {
                        Ok(length) => self.new_array(at, callee, format, length, &Shape::of(HOLE)),
                        Err(_) => Shape::default(),
                    }
                }
                Ok(Target::Array { .. }) => self.make(at, Class::PLAIN_ARRAY, &arguments),
                Ok(Target::FirstArgument) => arguments[0].clone(),
                Err(_) => Shape::default(),
            };
            result.join(&outcome);
        }
        if !result.is_direct {
            self.note_copies(at, &result);
        }
        Ok(result)
    }

    fn construct(&mut self, at: Point, class: Tag, arguments: &[Shape]) -> Result<Shape> {
        let site = self.allocate(at, class, Class::Object);
        let (object, prototype) = (self.fresh(site), self.named(at, class, &Key::Field("prototype".into()), false, 0));
        self.store(at, site, Key::Prototype, &prototype);
        // A constructor that returns an object gives that in place of `this`.
        let returned = self.enter(at, class, &object, arguments, Some(site))?;
        let replacement = returned.retaining(|tag| tag >= FIRST_THING);
        Ok(if replacement.tags.len() < returned.tags.len() { replacement.joined(&object) } else { replacement })
    }

    /// A plain one starts with `elements` everywhere.
    fn new_array(
        &mut self,
        at: Point,
        variant: Tag,
        format: Option<Format>,
        length: Number,
        elements: &Shape,
    ) -> Shape {
        let site = self.allocate(at, variant, Class::Array { format, is_arguments: false });
        self.set_first_length(site, length);
        self.store(at, site, Key::Elements, &format.map_or(elements.clone(), |_| Shape::of(NUMBER)));
        self.fresh(site)
    }

    fn call_builtin(&mut self, at: Point, builtin: Builtin, arguments: &[Shape]) -> Shape {
        let first = arguments.first().cloned().unwrap_or(Shape::of(UNDEFINED));
        let each =
            |test: &dyn Fn(Tag) -> Shape| first.tags.iter().fold(Shape::default(), |all, tag| all.joined(&test(*tag)));
        match builtin {
            Builtin::Function(name) => self.call_math(name, arguments),
            Builtin::NumberTest(_) => Shape::of(BOOLEAN),
            Builtin::Number if arguments.is_empty() => Shape::exactly(0.0),
            Builtin::Number => Shape::number(first.as_number()),
            Builtin::Boolean => self.truthiness(&first),
            Builtin::Random => Shape::of(NUMBER),
            Builtin::Atomic(_) | Builtin::Scatter(_) => {
                let is_scatter = matches!(builtin, Builtin::Scatter(_));
                let inputs: Vec<usize> =
                    first.things().iter().filter_map(|tag| self.changeable_input(*tag, is_scatter)).collect();
                self.changed_inputs.extend(inputs);
                Shape::of(if is_scatter { UNDEFINED } else { NUMBER })
            }
            Builtin::Log => {
                arguments.iter().for_each(|argument| self.read_fields(at, argument, DEEPEST_PRINTED));
                Shape::of(UNDEFINED)
            }
            Builtin::IsArray => each(&|tag| Shape::boolean(self.is_array(tag) && self.format_of(tag).is_none())),
            Builtin::IsHole => {
                each(&|tag| if self.may_have_holes(tag) { Shape::of(BOOLEAN) } else { Shape::boolean(false) })
            }
            Builtin::Make => {
                let (length, classes) = self.made_arrays(arguments).unwrap_or_default();
                let mut arrays = Shape::default();
                for (class, format) in classes {
                    arrays.join(&self.new_array(at, class, format, length.clone(), &Shape::default()));
                }
                arrays
            }
            Builtin::Resize => {
                self.sites_in(&first).collect::<Vec<_>>().into_iter().for_each(|site| self.resize(at, &first, site));
                Shape::of(UNDEFINED)
            }
            Builtin::Window => {
                let site = self.allocate(at, HOLE, Class::Window);
                let window = self.fresh(site);
                for (key, part) in window_keys().iter().zip(arguments) {
                    self.assign(at, &window, site, key, part, Writing::Declares { is_certain: true });
                }
                window
            }
            Builtin::Native(index) => self.module.natives[index].function().map_or(Shape::default(), |function| {
                let number = Shape::of(if function.result.scalar == Scalar::Bool { BOOLEAN } else { NUMBER });
                self.native_result(at, number, [function.result.rows, function.result.columns])
            }),
            _ => Shape::of(UNDEFINED),
        }
    }

    fn call_math(&self, name: &str, arguments: &[Shape]) -> Shape {
        let used = &arguments[..builtins::arguments_used(name, arguments.len())];
        let numbers: Vec<Number> = used.iter().map(Shape::as_number).collect();
        let known = (!numbers.is_empty())
            .then(|| self.calculate(&numbers, |terms| builtins::apply(terms[0].builder, name, terms)));
        known.flatten().unwrap_or_else(|| match (name, &numbers[..]) {
            ("isNaN" | "isFinite", _) => Shape::of(BOOLEAN),
            ("floor" | "trunc" | "round" | "ceil", [only]) => {
                Shape::number(Number::between(only.lo.floor(), only.hi.ceil()).derived_from([only]))
            }
            ("min" | "max", [a, b]) => {
                let pick = if name == "min" { f64::min } else { f64::max };
                let mut range = Number::between(pick(a.lo, b.lo), pick(a.hi, b.hi));
                range.is_whole = a.is_whole && b.is_whole;
                Shape::number(range.derived_from([a, b]))
            }
            _ => Shape::of(NUMBER),
        })
    }

    /// A vector is an array, and a matrix an array of its columns. Their sites have the variants 1 and on, and `HOLE` for the whole.
    fn native_result(&mut self, at: Point, number: Shape, [rows, columns]: [usize; 2]) -> Shape {
        if rows == 1 {
            return number;
        }
        let mut column = |variant: usize| {
            let site = self.allocate_with(at, variant as Tag, Class::PLAIN_ARRAY, &vec![number.clone(); rows]);
            self.fresh(site)
        };
        let all: Vec<Shape> = (1..=columns).map(&mut column).collect();
        if columns == 1 { all[0].clone() } else { self.make(at, Class::PLAIN_ARRAY, &all) }
    }
}

/// The slots for the arguments of `$window`.
pub fn window_keys() -> [Key; 4] {
    [Key::Field("constructor".into()), Key::Field("$array".into()), Key::Field("$start".into()), Key::Length]
}
