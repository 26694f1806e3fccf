//! Step 3: walks the untyped IR once more, inlining every call, and builds the typed IR.
//!
//! The shapes say what each value needs at run time, so nothing is ever done again. Most values need one number.

mod arrays;
mod atomics;
mod builtins;
mod calls;
mod control;
mod dispatch;
mod faults;
mod inputs;
mod members;
mod messages;
mod operators;
mod pixels;
mod pools;
mod results;
mod stores;
mod values;

pub use stores::Column;

use super::capacity::Growing;
use super::module::UnitId;
use super::problems::Problem;
use super::shapes::*;
use super::untyped::{Inst, Key, Name, Reg};
use crate::compiler::analysis::Fact;
use crate::compiler::ir::{BufferId, Builder, Interface, Local, ParamId, Program, Scalar, Term};
use crate::error::Result;
use calls::Running;
use faults::Outcome;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use values::Val;

/// Counted in IR values. Inlining can multiply code, and this bounds the time that a compile takes.
const MAX_CODE_SIZE: usize = 1 << 20;

pub fn emit(shapes: &Shapes) -> Result<(Program, Vec<ParamId>, Growing)> {
    let texts = shapes.module.surroundings.texts.clone();
    let b = Builder::new(Interface { params: vec![Fact::ANY; shapes.params.len()], texts, ..Interface::default() });
    let counter = || b.declare(Scalar::I32, b.constant(0));
    let mut emitter = Emitter {
        b: &b,
        shapes,
        at: START,
        running: Running::outermost(&b),
        guard: b.constant(true),
        pinned: Vec::new(),
        growing: Growing::default(),
        stores: FxHashMap::default(),
        taken: Vec::new(),
        buffers: inputs::declare(&b, shapes),
        added_callers: FxHashMap::default(),
        pixel: (0..shapes.options.color_depth as usize / 8).map(|_| counter()).collect(),
        random_draws: counter(),
    };
    emitter.kernel()?;
    let Emitter { pinned, growing, .. } = emitter;
    Ok((b.finish(), pinned, growing))
}

struct Emitter<'a> {
    b: &'a Builder,
    shapes: &'a Shapes<'a>,
    /// The instruction that is being emitted, and its call.
    at: Point,
    running: Running<'a>,
    /// Where several things that a value may be are all read, with no branch: whether it is this one.
    guard: Term<'a>,

    pinned: Vec<ParamId>,
    growing: Growing,
    stores: FxHashMap<SiteId, Rc<stores::Store>>,
    /// For each open loop and each pool in it, the objects that were held as its turn started.
    taken: Vec<pools::Taken<'a>>,
    /// By input.
    buffers: Vec<Option<BufferId>>,
    /// For an added function `f` that was called as `a.f`, the name of that `a`.
    added_callers: FxHashMap<Name, Name>,

    /// The words of the cell's colour: one for 8 bits a channel, and two for 16.
    pixel: Vec<Local>,
    random_draws: Local,
}

impl<'a> Emitter<'a> {
    fn kernel(&mut self) -> Result<()> {
        let result = self.run_kernel();
        let result = self.settled(result)?;
        self.at = END;
        let outcome = self.finish(result);
        self.settled(outcome.map(|()| Val::undefined(self.b))).map(drop)
    }

    fn run_kernel(&mut self) -> Outcome<Val<'a>> {
        let shapes = self.shapes;
        self.allocate(GLOBALS)?;
        let function = |unit| Val::of(self.b, shapes.tag(Thing::Function(unit)));
        let (prelude, kernel) = (function(UnitId::Prelude), function(UnitId::Kernel));
        if shapes.module.prelude().is_some() {
            self.at = PRELUDE;
            self.inline(&prelude, self.kernel_this(), Vec::new())?;
        }
        self.at = KERNEL;
        let arguments = (0..shapes.argument_count()).map(|input| self.input_value(input)).collect::<Outcome<_>>()?;
        if self.b.is_reachable() {
            self.inline(&kernel, self.kernel_this(), arguments)
        } else {
            Ok(Val::undefined(self.b))
        }
    }

    fn value(&self, reg: Reg) -> Val<'a> {
        self.running.values[reg.index()].clone().expect("an instruction comes before its uses")
    }

    /// What step 2 found for the instruction that is being emitted.
    fn result_shape(&self) -> &'a Shape {
        self.shapes.shape(self.at.frame, self.at.reg)
    }

    /// Builds the present values of the parameters that `number` came from into the program.
    fn pin(&mut self, number: &Number) {
        self.pinned.extend(&number.params);
    }

    fn check_size(&self) -> Result<()> {
        if self.b.size() > MAX_CODE_SIZE { Err(too_much_code(MAX_CODE_SIZE)) } else { Ok(()) }
    }

    fn define(&mut self, at: Point) -> Result<()> {
        self.check_size()?;
        self.at = at;
        let outcome = self.instruction(&self.shapes.frames[at.frame].function.insts[at.reg.index()]);
        let value = self.settled(outcome)?;
        if self.result_shape().is_empty() && self.b.is_reachable() {
            self.fail_as_unforeseen();
        }
        self.running.values[at.reg.index()] = Some(self.conform(value, self.result_shape()));
        Ok(())
    }

    fn instruction(&mut self, inst: &'a Inst) -> Outcome<Val<'a>> {
        let (b, shapes) = (self.b, self.shapes);
        let unit = shapes.frames[self.at.frame].code.unit;
        let all = |this: &Self, regs: &[Reg]| regs.iter().map(|reg| this.value(*reg)).collect::<Vec<_>>();
        Ok(match inst {
            Inst::Undefined
            | Inst::Nothing
            | Inst::Null
            | Inst::Hole
            | Inst::Boolean(_)
            | Inst::Number(_)
            | Inst::Text(_)
            | Inst::Library(_) => Val::fixed(b, self.result_shape()),
            Inst::Copy(value) | Inst::Within { value, .. } => self.value(*value),

            Inst::Argument(position) => self.running.arguments.get(*position).cloned().unwrap_or(Val::undefined(b)),
            Inst::Rest(first) => self.make(HOLE, self.running.arguments.get(*first..).unwrap_or_default().to_vec())?,
            Inst::Arguments => self.make(HOLE, self.running.arguments.clone())?,
            Inst::This => self.running.this.clone(),
            Inst::Callee => self.running.callee.clone(),
            Inst::Captured(position) => {
                let closure = self.running.callee.clone();
                self.read_slot(
                    &closure,
                    shapes.sites_in(&closure.shape).next().expect("only a closure captures"),
                    &Key::At(*position),
                )
            }
            Inst::Outer { name, may_be_missing } => match shapes.outer(unit, name) {
                Outer::Exported => self.read_slot(&self.globals(), GLOBALS, &Key::Field(name.clone())).without_holes(),
                Outer::Given(id) => self.given_value(id, None)?,
                Outer::Thing(Thing::Missing(_)) if !may_be_missing => Err(Problem::not_defined(name))?,
                Outer::Thing(thing) => Val::of(b, shapes.tag(thing)),
            },
            Inst::SetOuter { name, value, .. } => {
                let Outer::Exported = shapes.outer(unit, name) else {
                    let fix = "Cells run side by side, so each needs its own. Declare it in the kernel, and return what the cell should hold.";
                    return Err(
                        Problem::new(format!("a kernel cannot assign to `{name}`, which is outside it"), fix).into()
                    );
                };
                self.write_slot(&self.globals(), GLOBALS, &Key::Field(name.clone()), &self.value(*value));
                Val::undefined(b)
            }

            Inst::Unary(op, operand) => self.unary(*op, *operand)?,
            Inst::Binary(op, left, right) => self.binary(*op, *left, *right)?,
            Inst::IsCapped { .. } => self.is_capped().into(),
            Inst::NeedsLoop { callee, arrays } => b.constant(shapes.needs_loop(self.at.frame, *callee, arrays)).into(),

            Inst::Box { .. } | Inst::Object => self.make(HOLE, Vec::new())?,
            Inst::Array(items) => {
                let elements = self.spread(items)?;
                self.make(HOLE, elements)?
            }
            Inst::Closure { boxes: parts, .. } | Inst::Message(parts) => self.make(HOLE, all(self, parts))?,

            Inst::Get(get) => self.get(get)?,
            Inst::Set { access, value, writing } => self.set(access, &self.value(*value), *writing)?,
            Inst::CopyFields { target, source, except } => {
                self.copy_fields(&self.value(*target), &self.value(*source), except)?
            }
            Inst::Call(call) => self.call(call, false)?,
            Inst::New(call) => self.call(call, true)?,
            Inst::Throw(message) => self.throw(&self.value(*message))?,
            Inst::Refuse { problem, fix } => Err(Problem::new(problem, fix))?,
            Inst::Declare(_) | Inst::Read(_) | Inst::Write(..) | Inst::Narrow(..) => {
                unreachable!("variables have become values")
            }
        })
    }

    fn globals(&self) -> Val<'a> {
        Val::of(self.b, self.shapes.sites[GLOBALS].tag)
    }
}
