//! How loop variables move from one iteration to the next, and so how long a loop can run.

use super::{Fact, Kind};
use crate::compiler::ir::{Label, Loop, Op, Program, Scalar, Stmt, Value};
use rustc_hash::FxHashMap;

/// How often a loop jumps back.
#[derive(Clone, Copy, Debug)]
pub struct Repeats {
    pub most: f64,
    /// Whether a counter that runs between constants sets the bound.
    pub is_fixed: bool,
}

pub struct Induction<'a> {
    pub program: &'a Program,
    pub facts: &'a [Fact],
    pub incoming: &'a [Vec<Value>],
    /// For a loop's variable: its first value, and how far from that it can move in all.
    pub travel: &'a FxHashMap<Value, (Value, Fact)>,
}

fn sum(a: Fact, b: Fact) -> Fact {
    Fact::whole(a.lo + b.lo, a.hi + b.hi)
}

impl Induction<'_> {
    /// The range of `value - base`, if `value` is made from `base` by adding whole numbers.
    pub fn offset(&self, value: Value, base: Value) -> Option<Fact> {
        self.offset_memoized(value, base, &mut FxHashMap::default())
    }

    fn offset_memoized(&self, value: Value, base: Value, seen: &mut FxHashMap<Value, Option<Fact>>) -> Option<Fact> {
        if value == base {
            return Some(Fact::exactly(0.0));
        }
        if let Some(known) = seen.get(&value) {
            return *known;
        }
        // Values are numbered in order of creation, and the search is bounded to stay linear.
        if value < base || seen.len() > 512 {
            return None;
        }
        seen.insert(value, None);
        let def = self.program.def(value);
        let step = |index: usize| Some(self.facts[def.args[index].index()]).filter(Fact::is_integer);
        let mut from = |value: Value| self.offset_memoized(value, base, seen);
        let offset = match def.op {
            Op::Add => match from(def.args[0]) {
                Some(offset) => Some(sum(offset, step(1)?)),
                None => Some(sum(from(def.args[1])?, step(0)?)),
            },
            Op::Sub => Some(sum(from(def.args[0])?, step(1).map(|step| Fact::whole(-step.hi, -step.lo))?)),
            Op::Select => Some(from(def.args[1])?.join(from(def.args[2])?)),
            Op::Join => match (self.travel.get(&value), &self.incoming[value.index()][..]) {
                (Some((first, travel)), _) => Some(sum(from(*first)?, *travel)),
                (None, []) => None,
                (None, args) => args.iter().try_fold(Fact::NONE, |all, arg| Some(all.join(from(*arg)?))),
            },
            _ => None,
        };
        seen.insert(value, offset);
        offset
    }

    /// `None` unless a counter proves that the loop ends. `steps` has each variable's `offset`.
    pub fn repeats(&self, each: &Loop, steps: &[Option<Fact>]) -> Option<Repeats> {
        if each.carried().is_none() {
            return Some(Repeats { most: 0.0, is_fixed: true });
        }
        let mut orders = Vec::new();
        for stmt in &each.body.stmts {
            if let Stmt::If(leaves, _) = stmt {
                self.collect_orders(*leaves, false, &mut orders, 0);
            }
        }
        let counters = self.counters(each.repeat, &each.init, steps);
        let limits = counters.flat_map(|counter| orders.iter().filter_map(move |order| self.limit(counter, order)));
        limits.min_by(|a, b| a.most.total_cmp(&b.most))
    }

    fn counters(&self, repeat: Label, init: &[Value], steps: &[Option<Fact>]) -> impl Iterator<Item = Counter> {
        self.program.params(repeat).iter().zip(init).zip(steps).filter_map(|((param, init), step)| {
            let (first, step) = (self.facts[init.index()], (*step)?);
            (first.is_integer() && step.has_numbers()).then_some(Counter { param: *param, first, step })
        })
    }

    /// The orderings that hold whenever `condition` is `outcome`.
    fn collect_orders(&self, condition: Value, outcome: bool, orders: &mut Vec<Order>, depth: usize) {
        let def = self.program.def(condition);
        match (def.op, outcome) {
            _ if depth > 8 => {}
            (Op::Not, _) => self.collect_orders(def.args[0], !outcome, orders, depth + 1),
            (Op::And, true) | (Op::Or, false) => {
                def.args.iter().for_each(|arg| self.collect_orders(*arg, outcome, orders, depth + 1));
            }
            (Op::Lt | Op::Le, true) => {
                orders.push(Order { less: def.args[0], more: def.args[1], strict: def.op == Op::Lt })
            }
            (Op::Lt | Op::Le, false) if def.args.iter().all(|arg| !self.facts[arg.index()].nan) => {
                orders.push(Order { less: def.args[1], more: def.args[0], strict: def.op == Op::Le });
            }
            _ => {}
        }
    }

    fn limit(&self, Counter { param, first, step }: Counter, order: &Order) -> Option<Repeats> {
        let rising = step.lo >= 1.0;
        if !rising && step.hi > -1.0 {
            return None;
        }
        let (tested, bound) = if rising { (order.less, order.more) } else { (order.more, order.less) };
        let (offset, bound) = (self.offset(tested, param)?, self.facts[bound.index()]);
        let margin = if order.strict && bound.kind == Kind::Whole { 1.0 } else { 0.0 };
        let reach = first.magnitude().max(bound.magnitude()) + 2.0 * offset.magnitude() + step.magnitude();
        let exact_up_to =
            if self.program.scalar(param) == Scalar::I32 { Fact::I32.hi } else { Fact::EXACT_IN_F64 / 2.0 };
        if reach - margin > exact_up_to {
            return None;
        }
        let (distance, pace) = match rising {
            true => (bound.hi - margin - offset.lo - first.lo, step.lo),
            false => (first.hi + offset.hi - bound.lo - margin, -step.hi),
        };
        let is_fixed = [first, step, offset, bound].iter().all(|fact| fact.lo == fact.hi);
        Some(Repeats { most: ((distance / pace).floor() + 1.0).max(0.0), is_fixed })
    }
}

#[derive(Clone, Copy)]
struct Counter {
    param: Value,
    first: Fact,
    step: Fact,
}

struct Order {
    less: Value,
    more: Value,
    strict: bool,
}
