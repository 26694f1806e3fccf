//! Interval analysis. It walks the whole program until loop variables stop growing, and lets
//! each branch condition narrow the values that it compares.

use super::induction::{Induction, Repeats};
use super::{Fact, Kind, LOOP_LIMIT, transfer};
use crate::compiler::ir::*;
use rustc_hash::FxHashMap;

/// In lane IR, a range holds for all lanes, active or not.
pub struct Ranges {
    facts: Vec<Fact>,
    /// Values that always equal one of their operands.
    aliases: FxHashMap<Value, Value>,
    /// Branches that always go one way, by the address of their block.
    decided: FxHashMap<*const Block, bool>,
    repeats: FxHashMap<Label, Repeats>,
    /// Whether numbers that are whole may have the kind `Unknown`, because the analysis ran out of rounds.
    pub has_given_up: bool,
}

impl Ranges {
    pub fn of(program: &Program) -> Ranges {
        let initial = |def: &Def| def.op.constant().map_or(Fact::NONE, |constant| Fact::exactly(constant.number()));
        let facts: Vec<Fact> = program.defs.iter().map(initial).collect();
        let mut walk = Walk {
            program,
            incoming: program.incoming(),
            here: facts.clone(),
            found: Ranges {
                facts,
                aliases: FxHashMap::default(),
                decided: FxHashMap::default(),
                repeats: FxHashMap::default(),
                has_given_up: false,
            },
            undo: Vec::new(),
            assumed: FxHashMap::default(),
            contents: vec![(Fact::exactly(0.0), 0); program.interface.buffers.len()],
            travel: FxHashMap::default(),
            round: 0,
            growing: true,
            changed: true,
        };
        while walk.changed {
            walk.once();
        }
        walk.found.has_given_up = walk.round > MAX_ROUNDS;
        // The rounds that follow must not count as running out.
        walk.round = if walk.found.has_given_up { walk.round } else { 0 };
        // Widening overshoots. Starting from a sound result, further rounds can only tighten it.
        walk.growing = false;
        if !walk.assumed.is_empty() {
            walk.once();
            walk.once();
        }
        walk.found
    }

    pub fn fact(&self, value: Value) -> Fact {
        self.facts[value.index()]
    }

    pub fn alias(&self, value: Value) -> Option<Value> {
        self.aliases.get(&value).copied()
    }

    /// Whether the body of an `If` always runs or never does.
    pub fn decided(&self, body: &Block) -> Option<bool> {
        self.decided.get(&std::ptr::from_ref(body)).copied()
    }

    /// `None` if the loop is not proved to end.
    pub fn repeats(&self, each: &Loop) -> Option<Repeats> {
        self.repeats.get(&each.repeat).copied()
    }
}

/// How far back a value is recomputed under the conditions that hold where it is used.
const LOOK_BACK: usize = 3;
/// A loop variable may grow this often before it is widened.
const EXACT_GROWTHS: u32 = 4;
/// After this many rounds, a variable that still grows loses its range at once. It stays whole if it is.
const PATIENT_ROUNDS: u32 = 24;
/// After this many, all loop variables are given up on, which bounds the analysis.
const MAX_ROUNDS: u32 = 48;

struct Walk<'a> {
    program: &'a Program,
    incoming: Vec<Vec<Value>>,
    found: Ranges,
    /// `found.facts`, narrowed by the conditions that hold at this point.
    here: Vec<Fact>,
    undo: Vec<(Value, Fact)>,
    /// What each loop variable is taken to be, and how often that grew.
    assumed: FxHashMap<Value, (Fact, u32)>,
    /// The same for the elements of each private buffer.
    contents: Vec<(Fact, u32)>,
    travel: FxHashMap<Value, (Value, Fact)>,
    round: u32,
    growing: bool,
    changed: bool,
}

/// It may be whole, so `narrow` must keep its digits.
fn given_up(scalar: Scalar) -> Fact {
    let all = Fact::of_scalar(scalar);
    Fact { kind: all.kind.min(Kind::Unknown), ..all }
}

/// Makes room for `needed` in an assumption, and gives whether that changed it.
fn grow((assumed, growths): &mut (Fact, u32), needed: Fact, scalar: Scalar, round: u32) -> bool {
    if assumed.join(needed) == *assumed {
        return false;
    }
    *growths += 1;
    *assumed = match (scalar, *growths > EXACT_GROWTHS) {
        _ if needed.kind != Kind::Whole => Fact { kind: needed.kind.max(assumed.kind), ..Fact::ANY },
        _ if round > PATIENT_ROUNDS => Fact { kind: assumed.kind, ..Fact::of_scalar(scalar) },
        (_, false) => assumed.join(needed),
        (Scalar::I32, true) => assumed.widen(needed).within(Fact::I32.lo, Fact::I32.hi),
        (_, true) => assumed.widen(needed),
    };
    true
}

impl Walk<'_> {
    fn once(&mut self) {
        self.changed = false;
        self.round += 1;
        self.found.aliases.clear();
        self.found.decided.clear();
        self.block(&self.program.body);
    }

    fn define(&mut self, value: Value, fact: Fact) {
        self.found.facts[value.index()] = fact;
        self.here[value.index()] = fact;
    }

    fn reset(&mut self, label: Label) {
        for param in self.program.params(label) {
            self.define(*param, Fact::NONE);
        }
    }

    fn rewind(&mut self, mark: usize) {
        for (value, fact) in self.undo.drain(mark..).rev() {
            self.here[value.index()] = fact;
        }
    }

    fn assuming<R>(&mut self, condition: Value, outcome: bool, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.undo.len();
        self.assume(condition, outcome, 0);
        let result = body(self);
        self.rewind(mark);
        result
    }

    /// Gives the ranges of the arguments of the block's final jump.
    fn block(&mut self, block: &Block) -> Vec<Fact> {
        let mark = self.undo.len();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Let(value) => {
                    let fact = self.compute(*value, usize::from(self.program.def(*value).op == Op::Select));
                    self.define(*value, fact);
                    self.find_alias(*value);
                }
                Stmt::If(condition, body) => {
                    if let Some(outcome) = self.refresh(*condition, LOOK_BACK).single() {
                        self.found.decided.insert(body, outcome != 0.0);
                    }
                    self.assuming(*condition, true, |walk| walk.block(body));
                    self.assume(*condition, false, 0);
                }
                Stmt::Scope(label, body) => {
                    self.reset(*label);
                    self.block(body);
                }
                Stmt::Loop(each) => self.repeat(each),
                Stmt::Native { results, .. } => {
                    results
                        .iter()
                        .for_each(|result| self.define(*result, Fact::of_scalar(self.program.scalar(*result))));
                }
                Stmt::Atomic(atomic) => atomic.result.into_iter().for_each(|result| self.define(result, Fact::I32)),
                Stmt::Write { buffer, value, .. } if self.program.stage == Stage::Source && self.growing => {
                    let (needed, scalar) = (self.refresh(*value, 1), self.program.scalar(*value));
                    self.changed |= self.round <= MAX_ROUNDS
                        && grow(&mut self.contents[buffer.index()], needed, scalar, self.round);
                }
                Stmt::Set { .. } | Stmt::Store { .. } | Stmt::Write { .. } | Stmt::Pack { .. } | Stmt::Barrier => {}
            }
        }
        let mut facts = Vec::new();
        if let End::Jump(label, args) = &block.end {
            facts.extend(args.iter().map(|arg| self.refresh(*arg, 1)));
            for (param, fact) in self.program.params(*label).iter().zip(&facts) {
                if !self.assumed.contains_key(param) {
                    self.define(*param, self.found.fact(*param).join(*fact));
                }
            }
        }
        self.rewind(mark);
        facts
    }

    fn repeat(&mut self, each: &Loop) {
        let params = self.program.params(each.repeat);
        let first: Vec<Fact> = each.init.iter().map(|init| self.refresh(*init, 1)).collect();
        for (param, first) in params.iter().zip(&first) {
            let unknown = given_up(self.program.scalar(*param));
            let assumed = &mut self.assumed.entry(*param).or_insert((Fact::NONE, 0)).0;
            *assumed = if self.round > MAX_ROUNDS { unknown } else { assumed.join(*first) };
            let assumed = *assumed;
            self.define(*param, assumed);
        }
        self.reset(each.exit);
        let next = self.block(&each.body);

        let induction = Induction {
            program: self.program,
            facts: &self.found.facts,
            incoming: &self.incoming,
            travel: &self.travel,
        };
        let carried = each.carried().unwrap_or_default();
        let steps: Vec<Option<Fact>> =
            params.iter().zip(carried).map(|(param, next)| induction.offset(*next, *param)).collect();
        let proved = induction.repeats(each, &steps);
        match proved {
            Some(repeats) => self.found.repeats.insert(each.repeat, repeats),
            None => self.found.repeats.remove(&each.repeat),
        };
        let repeats = proved
            .map(|repeats| repeats.most)
            .or((self.program.stage == Stage::Source).then_some(f64::from(LOOP_LIMIT)));

        for (index, step) in steps.into_iter().enumerate() {
            let (param, first) = (params[index], first[index]);
            let mut needed = first.join(next[index]);
            self.travel.remove(&param);
            if let (Some(step), Some(repeats)) = (step, repeats) {
                let travel = Fact::whole(step.lo.min(0.0) * repeats, step.hi.max(0.0) * repeats);
                let reach = Fact { lo: first.lo + travel.lo, hi: first.hi + travel.hi, ..first };
                let exact =
                    if self.program.scalar(param) == Scalar::I32 { reach.fits(Fact::I32) } else { reach.is_integer() };
                if exact {
                    self.travel.insert(param, (each.init[index], travel));
                    needed = if self.growing {
                        Fact { lo: reach.lo, hi: reach.hi, ..needed }
                    } else {
                        needed.within(reach.lo, reach.hi)
                    };
                }
            }
            self.update(param, needed);
        }
    }

    fn update(&mut self, param: Value, needed: Fact) {
        let assumed = self.assumed.get_mut(&param).expect("the loop has been entered");
        if !self.growing {
            assumed.0 = assumed.0.within(needed.lo, needed.hi);
        } else if self.round <= MAX_ROUNDS {
            self.changed |= grow(assumed, needed, self.program.scalar(param), self.round);
        }
    }

    /// The range of `value` under the conditions that hold here.
    fn refresh(&mut self, value: Value, depth: usize) -> Fact {
        let known = self.here[value.index()];
        if depth == 0 || self.program.def(value).args.is_empty() {
            return known;
        }
        let fresh = self.compute(value, depth - 1);
        known.within(fresh.lo, fresh.hi)
    }

    fn compute(&mut self, value: Value, depth: usize) -> Fact {
        let program = self.program;
        let Def { op, args, ty } = *program.def(value);
        if ty.scalar.is_float() && self.program.stage != Stage::Source {
            return Fact::ANY;
        }
        let param = |param: ParamId| program.interface.params[param.index()];
        match op {
            Op::Param(id, Scalar::I32) if !param(id).fits(Fact::I32) => return Fact::I32,
            Op::Param(id, _) => {
                return Fact { negative_zero: param(id).negative_zero && ty.scalar.is_float(), ..param(id) };
            }
            Op::Thread(axis) => return Fact::whole(0.0, param(ParamId::OUTPUT_SIZE[axis]).hi - 1.0),
            Op::Invocation(axis) if let Stage::Shader(group) = self.program.stage => {
                return Fact::whole(0.0, group[axis] as f64 - 1.0);
            }
            Op::WorkGroup(_) => return Fact::whole(0.0, Op::MOST_GROUPS as f64 - 1.0),
            Op::LaneIndex if let Stage::Lanes(lanes) = self.program.stage => {
                return Fact::whole(0.0, lanes as f64 - 1.0);
            }
            _ if let Some(buffer) = op.buffer() => {
                let Buffer { kind, element, .. } = program.interface.buffer(buffer);
                return match kind {
                    BufferKind::Table(_, range) => *range,
                    // Later, lanes that are switched off may read what no write has touched.
                    BufferKind::Private if self.program.stage == Stage::Source && self.round <= MAX_ROUNDS => {
                        self.contents[buffer.index()].0
                    }
                    _ => Fact::of_element(*element),
                };
            }
            Op::Select => {
                let mut arm = |outcome, arm| self.assuming(args[0], outcome, |walk| walk.refresh(arm, depth));
                return arm(true, args[1]).join(arm(false, args[2]));
            }
            _ if args.is_empty() => return Fact::of_scalar(ty.scalar),
            _ => {}
        }
        let a = self.refresh(args[0], depth);
        let b = if args.len() > 1 { self.refresh(args[1], depth) } else { a };
        let from = program.scalar(args[0]);
        let exact_integer = |fact: Fact| Fact::whole(fact.lo.trunc(), fact.hi.trunc());
        match op {
            Op::Eq if args[0] == args[1] && !a.nan => Fact::exactly(1.0),
            _ if op.is_comparison() => transfer::comparison(op, a, b),
            _ if !a.has_numbers() || !b.has_numbers() => match ty.scalar.is_float() {
                true if op == Op::Math(MathFn::Pow) => Fact::ANY,
                true => Fact { nan: a.nan || b.nan, ..Fact::NONE },
                false if a.nan || b.nan => Fact::of_scalar(ty.scalar),
                false => Fact::NONE,
            },
            Op::Convert(to) => transfer::converted(a, to),
            Op::ConvertUnsigned(to) => transfer::converted(if a.lo >= 0.0 { a } else { Fact::U32 }, to),
            Op::Sub
                if from == Scalar::F64
                    && let Some(distance) = self.distance(args[0], args[1]) =>
            {
                distance
            }
            Op::Wrap if exact_integer(a).fits(Fact::I32) => {
                exact_integer(a).join(if a.nan { Fact::exactly(0.0) } else { Fact::NONE })
            }
            Op::Index | Op::Truncate if !a.nan && exact_integer(a).fits(Fact::I32) => exact_integer(a),
            _ if ty.scalar != from => Fact::of_scalar(ty.scalar),
            _ => match from {
                Scalar::Bool => transfer::boolean(op, a, b),
                Scalar::I32 => transfer::integer(op, a, b),
                Scalar::F32 | Scalar::F64 => transfer::number(op, a, b),
            },
        }
    }

    /// `a - b`, where both are one whole number plus a constant, as the ends of `slice(i, i + 3)` are.
    fn distance(&self, a: Value, b: Value) -> Option<Fact> {
        let split = |value: Value| match self.program.def(value) {
            Def { op: Op::Add, args, .. } if let Some(step) = self.program.constant(args[1]) => {
                (args[0], step.number())
            }
            _ => (value, 0.0),
        };
        let ((base, a_step), (b_base, b_step)) = (split(a), split(b));
        let is_exact = [a, b, base].iter().all(|value| self.here[value.index()].is_integer());
        (base == b_base && is_exact && a_step != b_step).then(|| Fact::exactly(a_step - b_step))
    }

    fn find_alias(&mut self, value: Value) {
        let Def { op, args, ty } = *self.program.def(value);
        let [a, b] = [0, 1].map(|index| args.get(index).map_or(Fact::NONE, |arg| self.here[arg.index()]));
        let ordered = |less: Fact, more: Fact| {
            !less.nan
                && !more.nan
                && (less.hi < more.lo || (less.hi == more.lo && !less.negative_zero && !more.negative_zero))
        };
        let is_int = ty.scalar == Scalar::I32;
        let operand = match op {
            Op::Min | Op::Max if ordered(a, b) => usize::from(op == Op::Max),
            Op::Min | Op::Max if ordered(b, a) => usize::from(op == Op::Min),
            Op::Abs if !a.may_be_negative() => 0,
            Op::Floor | Op::Ceil | Op::Trunc | Op::Math(MathFn::Round) if a.kind == Kind::Whole => 0,
            Op::Rem | Op::RemUnsigned if !a.nan && !b.nan && a.lo >= 0.0 && a.hi < b.lo => 0,
            Op::And
                if is_int
                    && a.lo >= 0.0
                    && a.hi <= b.lo
                    && b.single().is_some_and(|mask| (mask as u32 + 1).is_power_of_two()) =>
            {
                0
            }
            Op::Select if let Some(outcome) = self.refresh(args[0], LOOK_BACK).single() => 2 - outcome as usize,
            _ => return,
        };
        self.found.aliases.insert(value, args[operand]);
    }

    fn assume(&mut self, condition: Value, outcome: bool, depth: usize) {
        let Def { op, args, ty } = *self.program.def(condition);
        if depth > 8 || op.constant().is_some() {
            return;
        }
        // A mask chooses lane by lane, but it says nothing of the other lanes of a uniform value.
        if ty.varying {
            return;
        }
        let truth = f64::from(u8::from(outcome));
        self.narrow(condition, truth, truth);
        match (op, outcome) {
            (Op::Not, _) => self.assume(args[0], !outcome, depth + 1),
            (Op::And, true) | (Op::Or, false) => args.iter().for_each(|arg| self.assume(*arg, outcome, depth + 1)),
            _ if op.is_comparison()
                && (self.program.stage == Stage::Source || !self.program.scalar(args[0]).is_float()) =>
            {
                self.assume_comparison(op, args[0], args[1], outcome);
            }
            _ => {}
        }
    }

    fn assume_comparison(&mut self, op: Op, left: Value, right: Value, outcome: bool) {
        let (a, b) = (self.here[left.index()], self.here[right.index()]);
        // A comparison that involves a fraction may be made in float32.
        let exact = a.kind.max(b.kind) == Kind::Whole;
        let blur = |fact: Fact| if exact { fact } else { transfer::loosened(Fact { kind: Kind::Fraction, ..fact }) };
        let mut order = |less: Value, more: Value, strict: bool| {
            let (lo, hi) = (blur(self.here[less.index()]).lo, blur(self.here[more.index()]).hi);
            let gap = |end: f64| if strict && exact && end.abs() < Fact::EXACT_IN_F64 { 1.0 } else { 0.0 };
            self.narrow(less, f64::NEG_INFINITY, hi - gap(hi));
            self.narrow(more, lo + gap(lo), f64::INFINITY);
        };
        match (op, outcome) {
            (_, false) if a.nan || b.nan => {}
            (Op::Lt | Op::Le, true) => order(left, right, op == Op::Lt),
            (Op::Lt | Op::Le, false) => order(right, left, op == Op::Le),
            (Op::Eq, true) => {
                order(left, right, false);
                order(right, left, false);
            }
            (Op::Eq, false) if b.single() == Some(a.lo) => order(right, left, true),
            (Op::Eq, false) if b.single() == Some(a.hi) => order(left, right, true),
            (Op::LtUnsigned, true) if b.lo >= 0.0 => self.narrow(left, 0.0, b.hi - 1.0),
            (Op::LtUnsigned, false) if a.lo >= 0.0 => self.narrow(right, 0.0, a.hi),
            _ => {}
        }
    }

    fn narrow(&mut self, value: Value, lo: f64, hi: f64) {
        let (def, before) = (self.program.def(value), self.here[value.index()]);
        let after = before.within(lo, hi);
        if after == before || def.op.constant().is_some() {
            return;
        }
        self.undo.push((value, before));
        self.here[value.index()] = after;
        // What holds for `x + 1` holds for `x`, provided that the sum did not wrap.
        if def.op == Op::Add
            && def.ty.scalar == Scalar::I32
            && let Some(step) = self.program.constant(def.args[1]).map(|step| step.number())
        {
            let base = self.here[def.args[0].index()];
            if Fact::whole(base.lo + step, base.hi + step).fits(Fact::I32) {
                self.narrow(def.args[0], lo - step, hi - step);
            }
        }
    }
}
