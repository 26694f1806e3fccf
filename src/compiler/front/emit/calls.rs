//! Calls. Every function is inlined, once for each call, so it may take any types each time.

use super::Emitter;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::front::builtins::Builtin;
use crate::compiler::front::module::UnitId;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::{Call, Key};
use crate::compiler::ir::{Builder, Label, Local, Program};

/// The call that is being inlined.
pub struct Running<'a> {
    pub frame: FrameId,
    pub callee: Val<'a>,
    pub this: Val<'a>,
    pub arguments: Vec<Val<'a>>,
    /// By instruction, and by untyped label.
    pub values: Vec<Option<Val<'a>>>,
    pub labels: Vec<Label>,
    /// Counts the turns of the innermost loop, for `loopMaxIterations`.
    pub turns: Option<Local>,
}

impl<'a> Running<'a> {
    pub fn outermost(b: &'a Builder) -> Self {
        let (arguments, values, labels, turns) = Default::default();
        Running {
            frame: START.frame,
            callee: Val::undefined(b),
            this: Val::undefined(b),
            arguments,
            values,
            labels,
            turns,
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn kernel_this(&self) -> Val<'a> {
        Val::of(self.b, self.shapes.tag(Thing::Builtin(Builtin::This)))
    }

    /// `callee` is one function.
    pub(super) fn inline(&mut self, callee: &Val<'a>, this: Val<'a>, arguments: Vec<Val<'a>>) -> Outcome<Val<'a>> {
        let (shapes, at, tag) = (self.shapes, self.at, callee.shape.tags[0]);
        let code = shapes.code_of(tag).expect("it is a function");
        shapes.module.entry(code.unit).unit()?;
        let Some(frame) = shapes.frame_at(at, tag).filter(|_| self.b.is_reachable()) else {
            self.fail_as_unforeseen();
            return Ok(Val::undefined(self.b));
        };
        let function = shapes.frames[frame].function;
        let (values, labels) = (vec![None; function.insts.len()], vec![Program::ROOT; function.labels.len()]);
        let running = Running { frame, callee: callee.clone(), this, arguments, values, labels, turns: None };
        let caller = std::mem::replace(&mut self.running, running);
        let outcome = self.block(&function.body);
        let result = std::mem::replace(&mut self.running, caller).values.swap_remove(function.result.index());
        self.at = at;
        outcome?;
        let result = result.unwrap_or(Val::undefined(self.b));
        if let (UnitId::SubKernel(index), None) = (code.unit, code.function) {
            self.write_slot(&self.globals(), GLOBALS, &Key::At(index), &result);
        }
        Ok(result)
    }

    pub(super) fn call(&mut self, call: &Call, is_new: bool) -> Outcome<Val<'a>> {
        let (b, shapes, callee, arguments) =
            (self.b, self.shapes, self.value(call.callee), self.spread(&call.arguments)?);
        let argument_shapes: Vec<Shape> = arguments.iter().map(|argument| argument.shape.clone()).collect();
        let frame = self.at.frame;
        let targets = self.each_tag(&callee, &callee.shape.tags, |_, tag| {
            Ok((tag, shapes.target(frame, call, is_new, tag, &argument_shapes)?))
        })?;
        self.branch(targets, self.result_shape(), |this, (tag, target)| match target {
            Target::Inline(_, Receiver::Fresh) => this.construct(&callee.narrowed(tag), arguments.clone()),
            Target::Inline(function, Receiver::Callee) => {
                this.inline(&Val::of(b, function), callee.narrowed(tag), arguments.clone())
            }
            Target::Inline(_, Receiver::Kernel) => {
                this.inline(&callee.narrowed(tag), this.kernel_this(), arguments.clone())
            }
            Target::Inline(_, Receiver::Object(_)) => {
                let receiver = this.value(call.this.expect("the call has a receiver"));
                this.inline(&callee.narrowed(tag), receiver, arguments.clone())
            }
            Target::Builtin(builtin) => this.call_builtin(builtin, &arguments),
            Target::Array { format, takes_length: true } => {
                let length = arguments.first().cloned().unwrap_or(Val::fixed(b, &Shape::exactly(0.0)));
                shapes.new_length(&length.shape, true)?;
                let filler = if format.is_some() { b.constant(0.0).into() } else { Val::of(b, HOLE) };
                this.new_array(shapes.site_at(this.at, tag), length.number, Some(filler))
            }
            Target::Array { .. } => this.make(HOLE, arguments.clone()),
            Target::FirstArgument => Ok(arguments[0].clone()),
        })
    }

    fn construct(&mut self, class: &Val<'a>, arguments: Vec<Val<'a>>) -> Outcome<Val<'a>> {
        let tag = class.shape.tags[0];
        let site = self.shapes.site_at(self.at, tag);
        let (object, prototype) =
            (self.allocate(site)?, self.named(class, tag, &Key::Field("prototype".into()), false, 0)?);
        self.write_slot(&object, site, &Key::Prototype, &prototype);
        // A constructor that returns an object gives that in place of `this`.
        let returned = self.inline(class, object.clone(), arguments)?;
        Ok(self.unless(returned.clone(), returned.is_any(|tag| tag < FIRST_THING), object))
    }
}
