//! Branches and loops. Each untyped label becomes a typed one, whose parameters are those of its values, flattened.

use super::Emitter;
use crate::compiler::front::shapes::{Point, Shape, check_stack};
use crate::compiler::front::untyped::{Label, Loop, Reg, Stmt};
use crate::compiler::ir::{self, Scalar, Term, Value};
use crate::error::Result;

impl<'a> Emitter<'a> {
    pub(super) fn block(&mut self, stmts: &'a [Stmt]) -> Result<()> {
        check_stack()?;
        let (b, frame) = (self.b, self.running.frame);
        for stmt in stmts.iter().take_while(|_| b.is_reachable()) {
            match stmt {
                Stmt::Let(reg) => self.define(Point { frame, reg: *reg })?,
                Stmt::If(condition, body) => {
                    let condition = self.condition(*condition);
                    b.when(condition, || self.block(body)).transpose()?;
                }
                Stmt::Scope(label, body) => {
                    let mut outcome = Ok(());
                    let results = b.scope(self.open(*label), || outcome = self.block(body));
                    outcome?;
                    self.receive(*label, &results);
                }
                Stmt::Loop(each) => self.repeat(each)?,
                Stmt::Jump(label, args) => b.jump(self.running.labels[*label], &self.send(*label, args)),
            }
        }
        Ok(())
    }

    fn condition(&mut self, reg: Reg) -> Term<'a> {
        let value = self.value(reg);
        let Some((outcome, reason)) = self.shapes.decided(&value.shape) else { return self.is_truthy(&value) };
        self.pin(&reason);
        self.b.constant(outcome)
    }

    fn params(&self, label: Label) -> impl Iterator<Item = (Reg, &'a Shape)> + use<'a> {
        let frame = &self.shapes.frames[self.running.frame];
        frame.function.labels[label].params.iter().map(|param| (*param, &frame.shapes[param.index()]))
    }

    fn open(&mut self, label: Label) -> ir::Label {
        self.running.labels[label] = self.b.label(self.label_types(self.params(label).map(|(_, shape)| shape)));
        self.running.labels[label]
    }

    fn send(&mut self, label: Label, args: &[Reg]) -> Vec<Value> {
        self.params(label).zip(args).flat_map(|((_, shape), arg)| self.flattened(&self.value(*arg), shape)).collect()
    }

    fn receive(&mut self, label: Label, values: &[Value]) {
        let b = self.b;
        let mut terms = values.iter().map(|value| b.term(*value));
        for (param, shape) in self.params(label) {
            self.running.values[param.index()] = Some(self.unflatten(shape, &mut terms));
        }
    }

    fn repeat(&mut self, each: &'a Loop) -> Result<()> {
        let (b, id) = (self.b, self.shapes.loop_ids[&(self.running.frame, each.repeat)]);
        let site = self.add_site(self.shapes.place(self.shapes.loops[id].start));
        let (labels, init) = ([self.open(each.repeat), self.open(each.exit)], self.send(each.repeat, &each.init));
        let turns = self.shapes.options.loop_cap.map(|_| b.declare(Scalar::F64, b.constant(0.0)));
        let (outer_turns, outer_taken, mut outcome) =
            (std::mem::replace(&mut self.running.turns, turns), self.taken.len(), Ok(()));
        let results = b.repeat(labels, &init, Some(site), |params| {
            self.receive(each.repeat, params);
            let carried: Vec<_> = self.params(each.repeat).map(|(param, _)| self.value(param)).collect();
            self.start_turn(id, &carried);
            outcome = self.block(&each.body);
        });
        self.running.turns = outer_turns;
        self.taken.truncate(outer_taken);
        self.receive(each.exit, &results);
        outcome
    }

    pub(super) fn is_capped(&self) -> Term<'a> {
        let counted =
            self.running.turns.zip(self.shapes.options.loop_cap).filter(|_| self.result_shape().constant().is_none());
        counted.map_or(self.b.constant(false), |(turns, cap)| {
            let before = self.b.get(turns);
            self.b.set(turns, before + 1.0);
            before.ge(cap)
        })
    }

    /// A loop of the compiler's own, over the indices from `start` up to `end`.
    pub(super) fn count(&mut self, [start, end]: [Term<'a>; 2], body: impl FnOnce(&mut Self, Term<'a>)) {
        let b = self.b;
        let [repeat, exit] = [b.label([Scalar::I32.into()]), b.label([])];
        b.repeat([repeat, exit], &[start.value], None, |params| {
            let index = b.term(params[0]);
            b.jump_if(index.ge(end), exit, &[]);
            body(self, index);
            b.jump(repeat, &[(index + 1).value]);
        });
    }
}
