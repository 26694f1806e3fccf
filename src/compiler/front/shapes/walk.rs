//! Walks one frame, and gives each instruction that can be reached its shape.

use super::frames::{FrameId, LoopInfo, Point, check_stack, too_much_code};
use super::inputs::Outer;
use super::shape::*;
use super::sites::{Class, GLOBALS};
use super::things::Thing;
use super::{Code, Shapes};
use crate::compiler::front::module::UnitId;
use crate::compiler::front::untyped::{Inst, Key, Label, Loop, Reg, Stmt};
use crate::compiler::ir::ParamId;
use crate::error::Result;

/// A chain of fields can make the worklist go round once for each. This bounds the time that it takes.
const MAX_STEPS: usize = 1 << 24;

impl Shapes<'_> {
    pub(super) fn walk(&mut self, frame: FrameId) -> Result<()> {
        let caller = self.walking.replace(frame);
        self.frames[frame].is_stale = false;
        self.block(frame, &self.frames[frame].function.body)?;
        self.walking = caller;
        Ok(())
    }

    fn block(&mut self, frame: FrameId, stmts: &[Stmt]) -> Result<()> {
        check_stack()?;
        for stmt in stmts {
            let goes_on = match stmt {
                Stmt::Let(reg) => self.define(Point { frame, reg: *reg })?,
                Stmt::If(condition, body) => {
                    let outcome = self.decided(self.shape(frame, *condition)).map(|(outcome, _)| outcome);
                    if outcome != Some(false) {
                        self.block(frame, body)?;
                    }
                    outcome != Some(true)
                }
                Stmt::Scope(label, body) => {
                    self.block(frame, body)?;
                    self.arrive(frame, *label)
                }
                Stmt::Loop(each) => self.repeat(frame, each)?,
                Stmt::Jump(label, args) => {
                    self.send(frame, *label, args);
                    false
                }
            };
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    fn position(&self, frame: FrameId, label: Label) -> Point {
        Point { frame, reg: self.frames[frame].function.labels[label].position }
    }

    fn send(&mut self, frame: FrameId, label: Label, args: &[Reg]) {
        let repeats = self.loop_ids.contains_key(&(frame, label));
        let frame = &mut self.frames[frame];
        frame.is_reached[label] = true;
        for (param, arg) in frame.function.labels[label].params.iter().zip(args) {
            let value = frame.shapes[arg.index()].clone();
            let param = &mut frame.shapes[param.index()];
            _ = if repeats { param.widen(&value) } else { param.join(&value) };
        }
    }

    fn params(&self, frame: FrameId, label: Label) -> Vec<Shape> {
        self.frames[frame].function.labels[label].params.iter().map(|param| self.shape(frame, *param).clone()).collect()
    }

    fn note_merges(&mut self, at: Point, label: Label) {
        self.params(at.frame, label)
            .iter()
            .filter(|param| !param.is_direct)
            .for_each(|param| self.note_copies(at, param));
    }

    /// Gives whether what follows the label can be reached.
    fn arrive(&mut self, frame: FrameId, label: Label) -> bool {
        self.note_merges(self.position(frame, label), label);
        self.frames[frame].is_reached[label]
    }

    fn repeat(&mut self, frame: FrameId, each: &Loop) -> Result<bool> {
        let [start, end] = [each.repeat, each.exit].map(|label| self.position(frame, label));
        let id = *self.loop_ids.entry((frame, each.repeat)).or_insert(self.loops.len());
        if id == self.loops.len() {
            self.loops.push(LoopInfo { start, end, repeat: each.repeat });
        }
        self.send(frame, each.repeat, &each.init);
        self.open_loops.push(id);
        loop {
            let before = self.params(frame, each.repeat);
            self.block(frame, &each.body)?;
            if self.params(frame, each.repeat) == before {
                break;
            }
        }
        self.open_loops.pop();
        // What is older than the loop is copied as it starts, and what is made in it as it repeats.
        self.note_merges(start, each.repeat);
        self.note_merges(end, each.repeat);
        Ok(self.arrive(frame, each.exit))
    }

    /// Gives whether the instruction has a result.
    fn define(&mut self, at: Point) -> Result<bool> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(too_much_code(MAX_STEPS));
        }
        let found = self.evaluate(at)?;
        let shape = &mut self.frames[at.frame].shapes[at.reg.index()];
        shape.join(&found);
        let has_result = !shape.is_empty();
        if found.is_direct && !shape.is_direct {
            self.note_copies(at, &found);
        }
        Ok(has_result)
    }

    fn evaluate(&mut self, at: Point) -> Result<Shape> {
        let frame = &self.frames[at.frame];
        let of = |reg: &Reg| frame.shapes[reg.index()].clone();
        let (function, unit) = (frame.function, frame.code.unit);
        Ok(match &function.insts[at.reg.index()] {
            Inst::Undefined | Inst::Nothing => Shape::of(UNDEFINED),
            Inst::Null => Shape::of(NULL),
            Inst::Hole => Shape::of(HOLE),
            Inst::Boolean(truth) => Shape::boolean(*truth),
            Inst::Number(number) => Shape::exactly(*number),
            Inst::Text(text) => self.shape_of(Thing::Text(text.clone())),
            Inst::Copy(value) => of(value),
            Inst::Within { value, op, bound } => {
                let value = of(value);
                Shape { number: value.number.within(*op, &of(bound).as_number()), ..value }
            }

            Inst::Argument(position) => frame.arguments.get(*position).cloned().unwrap_or(Shape::of(UNDEFINED)),
            Inst::Rest(first) => {
                let rest = frame.arguments.get(*first..).unwrap_or_default().to_vec();
                self.make(at, Class::PLAIN_ARRAY, &rest)
            }
            Inst::Arguments => {
                self.make(at, Class::Array { format: None, is_arguments: true }, &frame.arguments.clone())
            }
            Inst::This => frame.this.clone(),
            Inst::Callee => Shape::of(frame.callee),
            Inst::Captured(position) => {
                self.slot(self.site_of(frame.callee).expect("only a closure captures"), &Key::At(*position))
            }
            Inst::Outer { name, may_be_missing } => match self.outer(unit, name) {
                Outer::Exported => self.load(at, GLOBALS, &Key::Field(name.clone())).without_holes(),
                Outer::Given(id) => self.given_shape(id).unwrap_or_default(),
                Outer::Thing(Thing::Missing(_)) if !may_be_missing => Shape::default(),
                Outer::Thing(thing) => self.shape_of(thing),
            },
            Inst::SetOuter { name, value, writing } => match self.outer(unit, name) {
                Outer::Exported => {
                    self.assign(at, &Shape::default(), GLOBALS, &Key::Field(name.clone()), &of(value), *writing);
                    Shape::of(UNDEFINED)
                }
                _ => Shape::default(),
            },
            Inst::Library(name) => self.library(name),

            Inst::Unary(op, operand) => self.unary(*op, &of(operand)),
            Inst::Binary(op, left, right) => self.binary(at, *op, &of(left), &of(right)),
            Inst::IsCapped { bounds } => {
                let is_spared =
                    self.options.loop_cap.is_none() || bounds.iter().any(|bound| self.is_written_in(&of(bound)));
                if is_spared { Shape::boolean(false) } else { Shape::of(BOOLEAN) }
            }
            Inst::NeedsLoop { callee, arrays } => Shape::boolean(self.needs_loop(at.frame, *callee, arrays)),

            Inst::Box { name, starts_undefined } => {
                self.make(at, Class::Box { name: name.clone(), starts_undefined: *starts_undefined }, &[])
            }
            Inst::Object => self.make(at, Class::Object, &[]),
            Inst::Array(items) => {
                self.spread(at, items).map(|items| self.make(at, Class::PLAIN_ARRAY, &items)).unwrap_or_default()
            }
            Inst::Closure { function, boxes, is_getter } => {
                let class = Class::Closure { code: Code { unit, function: Some(*function) }, is_getter: *is_getter };
                self.make(at, class, &boxes.iter().map(of).collect::<Vec<_>>())
            }
            Inst::Message(parts) => self.make(at, Class::Message, &parts.iter().map(of).collect::<Vec<_>>()),

            Inst::Get(get) => self.get(at, get)?,
            Inst::Set { access, value, writing } => self.set(at, access, &of(value), *writing)?,
            Inst::CopyFields { target, source, except } => self.copy_fields(at, &of(target), &of(source), except)?,
            Inst::Call(call) => self.call(at, call, false)?,
            Inst::New(call) => self.call(at, call, true)?,
            Inst::Throw(_) | Inst::Refuse { .. } => Shape::default(),
            Inst::Declare(_) | Inst::Read(_) | Inst::Write(..) | Inst::Narrow(..) => {
                unreachable!("variables have become values")
            }
        })
    }

    pub(super) fn make(&mut self, at: Point, class: Class, parts: &[Shape]) -> Shape {
        let site = self.allocate_with(at, HOLE, class, parts);
        self.fresh(site)
    }

    pub fn library(&self, name: &str) -> Shape {
        let Outer::Thing(thing) = self.outer(UnitId::Library(0), &name.into()) else {
            unreachable!("the library has no scope")
        };
        self.shape_of(thing)
    }

    /// Whether a number follows from literals, constants and the output's size alone.
    fn is_written_in(&self, bound: &Shape) -> bool {
        let first_constant = self.inputs.get(self.argument_count()).map_or(usize::MAX, |input| input.first_param);
        let is_fixed = |param: &ParamId| ParamId::OUTPUT_SIZE.contains(param) || param.index() >= first_constant;
        bound.has_numbers() && bound.number.exact().is_some() && bound.number.params.iter().all(is_fixed)
    }
}
