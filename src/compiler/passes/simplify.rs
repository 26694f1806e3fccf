//! Applies what range analysis proves, unrolls short loops and turns cheap branches into selects.

use super::rewrite::{Mapping, Rewrite, rebuild};
use crate::compiler::analysis::Ranges;
use crate::compiler::ir::*;
use rustc_hash::FxHashMap;

const MAX_UNROLLED_REPEATS: f64 = 16.0;
const MAX_UNROLLED_COST: usize = 1200;
/// Computing both arms is cheaper than branching up to about here.
const MAX_FLATTENED_COST: usize = 10;

pub fn simplify(old: &Program) -> Program {
    let ranges = Ranges::of(old);
    let mut unrolled = FxHashMap::default();
    // In lane IR the branches that remain are there on purpose.
    let reshapes = !old.stage.has_lanes();
    if old.stage == Stage::Source {
        plan_unrolling(old, &old.body, &ranges, &mut unrolled);
    }
    rebuild(old, |map| Simplify { map, ranges: &ranges, unrolled, reshapes }.block(&old.body))
}

/// Gives the cost of `block` once its loops are unrolled as planned.
fn plan_unrolling(program: &Program, block: &Block, ranges: &Ranges, plan: &mut FxHashMap<Label, usize>) -> usize {
    let cost_of = |stmt: &Stmt| {
        let inner = stmt.body().map_or(0, |body| 1 + plan_unrolling(program, body, ranges, plan));
        match stmt {
            Stmt::Let(value) => program.def(*value).op.cost(),
            Stmt::Loop(each) => {
                match ranges.repeats(each).filter(|repeats| repeats.is_fixed).map(|repeats| repeats.most) {
                    Some(most)
                        if most == 0.0
                            || (most <= MAX_UNROLLED_REPEATS && inner * most as usize <= MAX_UNROLLED_COST) =>
                    {
                        plan.insert(each.repeat, most as usize + 1);
                        inner * (most as usize).max(1)
                    }
                    // Copies of a loop that stays a loop gain little.
                    _ => inner + MAX_UNROLLED_COST,
                }
            }
            _ => inner,
        }
    };
    block.stmts.iter().map(cost_of).sum()
}

struct Simplify<'a> {
    map: Mapping<'a>,
    ranges: &'a Ranges,
    /// How many copies replace each unrolled loop.
    unrolled: FxHashMap<Label, usize>,
    reshapes: bool,
}

impl<'a> Simplify<'a> {
    fn known(&self, value: Value) -> Option<Term<'a>> {
        let number = self.ranges.fact(value).single()?;
        Some(self.map.b.constant(Constant::of(self.map.old.scalar(value), number)))
    }

    fn unroll(&mut self, each: &'a Loop, copies: usize) {
        let b = self.map.b;
        let results = b.scope(self.open_label(each.exit), || {
            let mut carried = self.map.all(&each.init);
            for _ in 0..copies {
                self.receive(each.repeat, &carried);
                self.stmts(&each.body.stmts);
                match each.carried() {
                    _ if !b.is_reachable() => break,
                    Some(args) => carried = self.map.all(args),
                    None => self.end(&each.body.end),
                }
            }
        });
        self.receive(each.exit, &results);
    }

    fn repeat(&mut self, each: &'a Loop) {
        let (b, params) = (self.map.b, self.map.old.params(each.repeat));
        let labels = [self.open_label(each.repeat), self.open_label(each.exit)];
        let init = self.map.all(&each.init);
        let results = b.repeat(labels, &init, each.site, |new| {
            self.receive(each.repeat, new);
            for (index, next) in each.carried().unwrap_or_default().iter().enumerate() {
                if *next == params[index] || *next == each.init[index] {
                    self.map.set(params[index], b.term(init[index]));
                }
            }
            self.block(&each.body);
        });
        self.receive(each.exit, &results);
    }

    /// Whether `block` only computes values for `label`, within what is left of `budget`.
    fn is_cheap(&self, block: &Block, label: Label, budget: &mut usize) -> bool {
        let spend = |budget: &mut usize, cost: usize| budget.checked_sub(cost).map(|left| *budget = left).is_some();
        matches!(block.end, End::Jump(target, _) if target == label)
            && block.stmts.iter().all(|stmt| match stmt {
                Stmt::Let(value) => {
                    let op = self.map.old.def(*value).op;
                    op.is_movable() && !matches!(op, Op::Load(_)) && spend(budget, op.cost())
                }
                Stmt::If(_, body) => spend(budget, 1) && self.is_cheap(body, label, budget),
                Stmt::Scope(inner, body) => spend(budget, 1) && self.is_cheap(body, *inner, budget),
                _ => false,
            })
    }

    /// Computes all paths through a cheap block, and selects among their results.
    fn flatten(&mut self, block: &'a Block) -> Vec<Value> {
        let mut earlier = Vec::new();
        for stmt in &block.stmts {
            match stmt {
                Stmt::If(condition, body) => earlier.push((self.condition(*condition, body), self.flatten(body))),
                _ => self.stmt(stmt),
            }
        }
        let End::Jump(_, args) = &block.end else { unreachable!("a cheap block ends in a jump") };
        let b = self.map.b;
        earlier.into_iter().rev().fold(self.map.all(args), |later, (condition, taken)| {
            taken.iter().zip(later).map(|(taken, later)| condition.select(b.term(*taken), later).value).collect()
        })
    }

    fn condition(&self, condition: Value, body: &Block) -> Term<'a> {
        self.ranges.decided(body).map_or_else(|| self.map.get(condition), |outcome| self.map.b.constant(outcome))
    }
}

impl<'a> Rewrite<'a> for Simplify<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let aliased = || self.ranges.alias(value).map(|alias| self.map.get(alias));
        let new = self.known(value).or_else(aliased).unwrap_or_else(|| self.map.copy(value));
        self.map.set(value, new);
    }

    fn receive(&mut self, label: Label, new: &[Value]) {
        for (param, new) in self.map.old.params(label).iter().zip(new) {
            self.map.set(*param, self.known(*param).unwrap_or(self.map.b.term(*new)));
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::If(condition, body) => {
                self.map.b.when(self.condition(*condition, body), || self.block(body));
            }
            Stmt::Scope(label, body) if self.reshapes => {
                if self.is_cheap(body, *label, &mut { MAX_FLATTENED_COST }) {
                    let results = self.flatten(body);
                    self.receive(*label, &results);
                } else {
                    self.copy_stmt(stmt);
                }
            }
            Stmt::Loop(each) => match self.unrolled.get(&each.repeat) {
                Some(copies) => self.unroll(each, *copies),
                None => self.repeat(each),
            },
            _ => self.copy_stmt(stmt),
        }
    }
}
