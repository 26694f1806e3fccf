//! Loops that read an array in a slow order read a copy of it, a panel, that is in the right one.
//!
//! ```js
//! for (let i = 0; i < 384; i++) sum += query[i] * table[x][i];
//! ```
//!
//! Adjacent cells read different rows of `table`, so each iteration would gather. Before the loop,
//! `packing` copies the step's rows so that the lanes of one iteration are adjacent:
//! `panel[i][lane] = table[x + lane][i]`. A matrix product's `b[i][x]` has adjacent lanes already,
//! but its iterations are far apart. It is packed too, since the other rows of the output use the same panel.
//!
//! This file finds such reads, and rewrites them. The arithmetic and its order stay as they were.

use super::blocking::block_length;
use super::lanes::{Analysis, Lanes, Layout, Plan, UNIFORM};
use super::stacking::by_row;
use super::vectorize::Vectorizer;
use crate::compiler::analysis::{Fact, Ranges};
use crate::compiler::ir::*;
use crate::compiler::passes::{Rewrite, flat_offset};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Shorter loops do not pay for the call that packs.
const FEWEST_ITERATIONS: usize = 16;
/// Up to this distance between lanes, whole vectors are loaded and shuffled, with no gather.
const LONGEST_SHUFFLED_STRIDE: f64 = 4.0;
/// Iterations this many elements apart use a small part of each page, and few of the cache's sets.
const FAR_APART: f64 = 128.0;
/// This many reads of one array are likely to overlap, as a convolution's do. Their panels would hold each element several times.
const WINDOW_READS: usize = 3;
/// What one thread has for all of its panels. Longer loops do without.
const MOST_BYTES: usize = 8 << 20;
/// Bounds the search through an index's operands, which may share theirs.
const DEEPEST_INDEX: usize = 8;

/// A loop that counts up by one, and has no other way out.
#[derive(Clone)]
pub struct PackedLoop {
    /// The position of the branch that leaves it, among its statements.
    pub test: usize,
    pub counter: Value,
    first: Value,
    pub bound: Value,
    pub includes_bound: bool,
    /// The reads that have a panel.
    pub loads: Vec<Value>,
    /// The iterations that each of them has room for.
    pub capacity: usize,
    /// Where the panels are in the thread's area, in bytes. They are the loop's own, and so last until the next rows need them.
    room: Range<usize>,
    /// The values that the loop defines.
    own: FxHashSet<Value>,
}

/// By the loop's exit.
pub fn packed_loops(program: &Program, analysis: &Analysis, plan: Plan) -> FxHashMap<Label, PackedLoop> {
    // A run that changes an array in place must not fail midway, and getting memory for panels could.
    if !plan.is_interior || plan.layout == Layout::Flat || program.interface.shared_buffers().next().is_some() {
        return FxHashMap::default();
    }
    if !program.body.any(&Stmt::is_users_loop) {
        return FxHashMap::default();
    }
    let (ranges, by_row) = (&*analysis.ranges, (plan.rows > 1).then(|| by_row(program, analysis, plan.stack_axis)));
    let (mut found, mut nested) = (Vec::new(), FxHashSet::default());
    program.body.visit(&mut |stmt| {
        let Stmt::Loop(each) = stmt else { return };
        each.body.visit(&mut |inner| {
            if let Stmt::Loop(inner) = inner {
                nested.insert(inner.exit);
            }
        });
        if each.body.any(&Stmt::is_users_loop) {
            return;
        }
        let Some((mut packed, rest)) = counted(program, analysis, ranges, each) else { return };
        let slopes = Slopes { program, analysis, ranges, packed: &packed };
        let defined = |stmt: &Stmt| if let Stmt::Let(value) = stmt { Some(*value) } else { None };
        let gains = |load: Value| {
            let Some(Slope { by_iteration, by_lane }) = slopes.of_load(load) else { return false };
            // An outer loop would replace the panel before the next rows could use it.
            let is_reused =
                !nested.contains(&each.exit) && by_row.as_ref().is_some_and(|by_row| by_row.lanes(load) == UNIFORM);
            let is_along_own_row = by_iteration == 1.0 && by_lane > LONGEST_SHUFFLED_STRIDE;
            let buffer = program.def(load).op.buffer().expect("it is a load");
            // `packing` is quick for adjacent lanes of whole words, and any way of packing beats a gather for each stack of rows.
            let is_quick_or_needed =
                (by_lane == 1.0 && element_of(program, load).size() >= 4) || by_lane > LONGEST_SHUFFLED_STRIDE;
            let is_window =
                rest.iter().filter_map(defined).filter(|other| program.def(*other).op == Op::Load(buffer)).count()
                    >= WINDOW_READS;
            is_along_own_row || (is_reused && by_iteration >= FAR_APART && is_quick_or_needed && !is_window)
        };
        packed.loads = rest.iter().filter_map(defined).filter(|value| gains(*value)).collect();
        if !packed.loads.is_empty() {
            found.push((each.exit, packed));
        }
    });
    make_room(program, plan, &mut found);
    found.into_iter().collect()
}

fn element_of(program: &Program, load: Value) -> Element {
    program.interface.buffer(program.def(load).op.buffer().expect("only loads have panels")).element
}

/// A panel has short integers as wide as a lane is.
fn lane_bytes(program: &Program, load: Value) -> usize {
    element_of(program, load).size().max(4)
}

fn make_room(program: &Program, plan: Plan, loops: &mut [(Label, PackedLoop)]) {
    let bytes_per_iteration =
        |packed: &PackedLoop| packed.loads.iter().map(|load| plan.lanes * lane_bytes(program, *load)).sum::<usize>();
    let (all_loops, mut start): (usize, _) = (loops.iter().map(|(_, packed)| bytes_per_iteration(packed)).sum(), 0);
    for (_, packed) in loops {
        let shortest_element = packed.loads.iter().map(|load| element_of(program, *load).size()).fold(8, usize::min);
        packed.capacity = match plan.rows {
            1 => block_length(bytes_per_iteration(packed), shortest_element),
            _ => packed.capacity.min(MOST_BYTES / all_loops),
        };
        packed.room = start..start + packed.capacity * bytes_per_iteration(packed);
        start = packed.room.end;
    }
}

/// The size of the area that a body needs for its panels.
pub fn area_bytes(program: &Program, analysis: &Analysis, plan: Plan) -> usize {
    let loops = packed_loops(program, analysis, plan);
    loops.values().map(|packed| packed.room.end).max().unwrap_or(0)
}

/// Gives the statements after the loop's test too. Every iteration runs those.
fn counted<'a>(
    program: &Program,
    analysis: &Analysis,
    ranges: &Ranges,
    each: &'a Loop,
) -> Option<(PackedLoop, &'a [Stmt])> {
    let test = each.body.stmts.iter().position(|stmt| !matches!(stmt, Stmt::Let(_)))?;
    let Stmt::If(condition, Block { end: End::Jump(target, _), .. }) = &each.body.stmts[test] else { return None };
    let mut ways_out = 0;
    each.body.visit_jumps(&mut |label, _| ways_out += usize::from(label == each.exit || label == Program::ROOT));
    if *target != each.exit || ways_out > 1 || analysis.is_leaky(each.exit) || analysis.lanes(*condition) != UNIFORM {
        return None;
    }

    let Def { op: op @ (Op::Le | Op::Lt), args, .. } = *program.def(*condition) else { return None };
    let (bound, counter, includes_bound) = (args[0], args[1], op == Op::Lt);
    let position = program.params(each.repeat).iter().position(|param| *param == counter)?;
    let next = program.def(each.carried()?[position]);
    let counts_up = program.scalar(counter) == Scalar::I32
        && next.op == Op::Add
        && next.args[0] == counter
        && program.constant(next.args[1]).is_some_and(|step| step.int() == 1);
    let may_wrap = includes_bound && ranges.fact(bound).hi >= Fact::I32.hi;
    let capacity = ranges.repeats(each).map_or(usize::MAX, |repeats| repeats.most as usize);

    let mut own: FxHashSet<Value> = program.params(each.repeat).iter().copied().collect();
    each.body.visit(&mut |stmt| match stmt {
        Stmt::Let(value) => _ = own.insert(*value),
        Stmt::Scope(label, _) | Stmt::Loop(Loop { exit: label, .. }) => own.extend(program.params(*label)),
        _ => {}
    });
    if !counts_up
        || may_wrap
        || capacity < FEWEST_ITERATIONS
        || own.contains(&bound)
        || analysis.lanes(counter) != UNIFORM
    {
        return None;
    }
    let packed = PackedLoop {
        test,
        counter,
        first: each.init[position],
        bound,
        includes_bound,
        loads: Vec::new(),
        capacity,
        room: 0..0,
        own,
    };
    Some((packed, &each.body.stmts[test + 1..]))
}

/// The most that a number moves, up or down, from one iteration to the next, and from one lane to the next.
#[derive(Clone, Copy, Default, PartialEq)]
struct Slope {
    by_iteration: f64,
    by_lane: f64,
}

impl Slope {
    fn plus(self, other: Slope) -> Slope {
        Slope { by_iteration: self.by_iteration + other.by_iteration, by_lane: self.by_lane + other.by_lane }
    }

    fn times(self, factor: f64) -> Slope {
        Slope { by_iteration: self.by_iteration * factor, by_lane: self.by_lane * factor }
    }
}

struct Slopes<'a> {
    program: &'a Program,
    analysis: &'a Analysis,
    ranges: &'a Ranges,
    packed: &'a PackedLoop,
}

impl Slopes<'_> {
    /// The slope of a read's offset.
    fn of_load(&self, load: Value) -> Option<Slope> {
        let (Def { op, args, .. }, interface) = (self.program.def(load), &self.program.interface);
        let Op::Load(buffer) = *op else { return None };
        args.iter().zip(&interface.buffer(buffer).extents).try_fold(Slope::default(), |outer, (index, extent)| {
            Some(outer.times(interface.range(*extent).hi).plus(self.of(*index, 0)?))
        })
    }

    /// `None` unless `value` is `a + b * iteration + c * lane` throughout the loop. `index_at` takes the same path.
    fn of(&self, value: Value, depth: usize) -> Option<Slope> {
        if value == self.packed.counter {
            return Some(Slope { by_iteration: 1.0, by_lane: 0.0 });
        }
        if let (Lanes::Stride(stride), false) = (self.analysis.lanes(value), self.packed.own.contains(&value)) {
            return Some(Slope { by_iteration: 0.0, by_lane: f64::from(stride).abs() });
        }
        let def = self.program.def(value);
        if depth == DEEPEST_INDEX || !matches!(def.op, Op::Add | Op::Sub | Op::Mul | Op::Shl) {
            return None;
        }
        let (a, b) = (self.of(def.args[0], depth + 1)?, self.of(def.args[1], depth + 1)?);
        let size = |operand: usize| self.ranges.fact(def.args[operand]).magnitude().max(1.0);
        let still = Slope::default();
        match def.op {
            Op::Add | Op::Sub => Some(a.plus(b)),
            Op::Mul if a == still => Some(b.times(size(0))),
            Op::Mul if b == still => Some(a.times(size(1))),
            Op::Shl if b == still => Some(a.times(size(1).min(31.0).exp2())),
            _ => None,
        }
    }
}

impl<'a> Vectorizer<'a> {
    /// Emits the loop that `stmt` is twice: with panels, and without for when they would not fit or pay.
    /// Where the number of iterations is known, or the body has one row, only one is left.
    pub fn with_panels(&mut self, stmt: &'a Stmt, exit: Label, packed: &PackedLoop) {
        let b = self.map.b;
        let (lanes, first) = (self.plan.lanes, self.map.get(packed.first));
        let count = self.map.get(packed.bound) - first + i32::from(packed.includes_bound);
        let most = packed.capacity;

        let done = b.label(self.param_types(exit));
        let run_loop = |this: &mut Self| {
            this.construct(stmt, exit);
            b.jump(done, &this.send(exit, this.map.old.params(exit)));
        };
        let results = b.scope(done, || {
            if self.plan.rows == 1 {
                // The loop is one of `blocking`'s, and so is short.
                self.require((count - 1).below(most as i32));
            } else {
                b.when(count.lt(FEWEST_ITERATIONS as i32) | count.gt(most as i32), || run_loop(self));
            }
            if !b.is_reachable() {
                return;
            }
            let mut first_byte = packed.room.start;
            for load in &packed.loads {
                let start = (first_byte / lane_bytes(self.map.old, *load)) as i32;
                first_byte += most * lanes * lane_bytes(self.map.old, *load);
                self.pack(packed, *load, b.constant(start), count);
                self.panel_reads.insert(*load, (packed.counter, b.constant(start) - first * lanes as i32));
            }
            run_loop(self);
            self.panel_reads.clear();
        });
        self.receive(exit, &results);
    }

    fn pack(&self, packed: &PackedLoop, load: Value, start: Term<'a>, count: Term<'a>) {
        let (b, def) = (self.map.b, self.map.old.def(load));
        let buffer = def.op.buffer().expect("only loads have panels");
        let extents = &self.map.old.interface.buffer(buffer).extents;
        let offset_at = |iteration: i32, lane: i32| {
            let indices: Vec<Term> = def.args.iter().map(|arg| self.index_at(packed, *arg, iteration, lane)).collect();
            flat_offset(extents, &indices)
        };
        let length = extents.iter().fold(b.constant(1), |length, extent| length * b.extent(*extent));
        let offset = offset_at(0, 0);
        let args = [start, length, offset, offset_at(0, 1) - offset, offset_at(1, 0) - offset, count];
        b.push(Stmt::Pack { buffer, args: args.map(|arg| arg.value) });
    }

    /// Computes ahead of the loop what `value` will be in one lane of one iteration.
    fn index_at(&self, packed: &PackedLoop, value: Value, iteration: i32, lane: i32) -> Term<'a> {
        if value == packed.counter {
            return self.map.get(packed.first) + iteration;
        }
        if let (Lanes::Stride(stride), false) = (self.analysis.lanes(value), packed.own.contains(&value)) {
            return self.map.get(value) + stride * lane;
        }
        let def = self.map.old.def(value);
        let [a, b] = [0, 1].map(|operand| self.index_at(packed, def.args[operand], iteration, lane));
        a.binary(def.op, b)
    }

    /// This iteration's lanes of `load`, if it has a panel.
    pub fn read_panel(&self, load: Value, buffer: BufferId) -> Option<Term<'a>> {
        let (counter, origin) = *self.panel_reads.get(&load)?;
        Some((self.map.get(counter) * self.plan.lanes as i32 + origin).unary(Op::FetchPacked(buffer)))
    }
}
