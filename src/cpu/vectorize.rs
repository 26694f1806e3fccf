//! From a program for one cell to lane IR: a loop over a row, many cells to a step, in a loop over rows.
//! This file maps values to lanes. `masks` maps control flow.

use super::lanes::{Analysis, Lanes, Layout, MAX_STRIDE, Plan};
use super::masks::Masks;
use super::panels::{PackedLoop, packed_loops};
use crate::compiler::analysis::{Fact, WorstCase};
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, checked_fetch, flat_offset, promote, rebuild, simplify};
use rustc_hash::FxHashMap;

/// Lane IR has these parameters after the kernel's own.
pub const ROW_PARAMS: usize = 6;
/// The first cells of the first and of the last step. The last overlaps the one before it, if it is nearer than a step.
pub const FIRST_STEP: usize = 0;
pub const LAST_STEP: usize = 1;
/// The first row's coordinates on the two axes that the lanes do not run along.
pub const ROW_POSITION: usize = 2;
/// The cell before which the lanes of a partial step are on. Those after it may be another thread's.
pub const END: usize = 4;
/// On the first of those axes, the coordinate of the last step's first row. It may overlap too.
pub const LAST_ROW: usize = 5;

/// Threads look for a stop between pieces of the output, which is too seldom with more work than this in a cell.
const LONG_STEP: f64 = 1000.0;

pub fn leave_if_stopped(b: &Builder) {
    b.when(!b.apply(Op::Stopped, &[]).eq(0), || b.trap(Trap::Stopped, b.constant(0)));
}

/// The extent of the axis that lanes run along, and of the two beyond it.
pub fn row_shape<T: Copy + std::ops::Mul<Output = T>>(layout: Layout, [x, y, z]: [T; 3], one: T) -> [T; 3] {
    match layout {
        Layout::Along(0) => [x, y, z],
        Layout::Along(1) => [y, z, one],
        Layout::Along(_) | Layout::Flat => [x * y * z, one, one],
    }
}

pub fn vectorize(old: &Program, analysis: &Analysis, plan: Plan, has_mul_add: bool) -> Program {
    let worst = &WorstCase::with_ranges(old, &analysis.ranges);
    let program = rebuild(old, |map| {
        let b = map.b;
        b.set_stage(Stage::Lanes(plan.lanes));
        let row_params = add_row_params(b, plan);
        each_step(b, plan, &row_params, |[start, row, place]| {
            let cell = start + b.apply(Op::LaneIndex, &[]);
            let thread = match plan.layout {
                Layout::Along(0) => [start, row, row_params[ROW_POSITION + 1]],
                Layout::Along(1) => [b.constant(0), start, row],
                Layout::Along(_) => [b.constant(0), b.constant(0), start],
                Layout::Flat => {
                    let [width, height, _] = output_size(b);
                    let row = cell.binary(Op::DivUnsigned, width);
                    [
                        cell.binary(Op::RemUnsigned, width),
                        row.binary(Op::RemUnsigned, height),
                        row.binary(Op::DivUnsigned, height),
                    ]
                }
            };
            let active = if plan.is_interior { b.constant(true) } else { cell.below(row_params[END]) };
            let masks = Masks::new(active, old.labels.len());
            let (packed_loops, panel_reads) = (packed_loops(old, analysis, plan), FxHashMap::default());
            Vectorizer { map, analysis, worst, plan, has_mul_add, place, thread, masks, packed_loops, panel_reads }
                .step(&old.body);
            if worst.work > LONG_STEP {
                leave_if_stopped(b);
            }
        });
        b.jump(Program::ROOT, &[]);
    });
    // The second round sees the masks that the first found to be constant.
    (0..2).fold(promote(&program), |program, _| simplify(&program))
}

fn output_size(b: &Builder) -> [Term<'_>; 3] {
    ParamId::OUTPUT_SIZE.map(|size| b.extent(Extent::Param(size)))
}

fn add_row_params(b: &Builder, plan: Plan) -> [Term<'_>; ROW_PARAMS] {
    let largest = row_shape(plan.layout, b.interface().largest_output(), 1.0);
    let longest = largest[0].min(Fact::I32.hi);
    let latest_start = longest - if plan.is_interior { plan.lanes as f64 } else { 1.0 };
    let last_row = |axis: usize| largest[axis] - if axis == plan.stack_axis { plan.rows as f64 } else { 1.0 };
    [latest_start, latest_start, last_row(1), last_row(2), longest, last_row(1)].map(|limit| {
        b.extent(Extent::Param(b.edit_interface(|interface| interface.add_param(Fact::whole(0.0, limit)))))
    })
}

/// Builds the two loops. `step` gets its first cell's coordinates along and across the rows, and its `Vectorizer::place`.
fn each_step<'b>(b: &'b Builder, plan: Plan, row_params: &[Term<'b>], step: impl FnOnce([Term<'b>; 3])) {
    let integers = |count: usize| b.label(vec![Scalar::I32.into(); count]);
    let length = row_shape(plan.layout, output_size(b), b.constant(1))[0];
    // A picture's rows follow each other backwards in memory.
    let pitch = if b.interface().outputs[0].pixels { -length } else { length };
    // The comparison is unsigned, since the sum may pass 2^31.
    let advance =
        |from: Term<'b>, step: usize, last: Term<'b>| (from + step as i32).below(last).select(from + step as i32, last);
    let (first_row, last_row, last_step) = (row_params[ROW_POSITION], row_params[LAST_ROW], row_params[LAST_STEP]);
    let [next_row, all_rows, next_step, all_steps] = [1, 0, 1, 0].map(integers);
    b.repeat([next_row, all_rows], &[first_row.value], None, |params| {
        let row = b.term(params[0]);
        b.repeat([next_step, all_steps], &[row_params[FIRST_STEP].value], None, |params| {
            let start = b.term(params[0]);
            step([start, row, (row - first_row) * pitch + start]);
            b.jump_if(last_step.le(start), all_steps, &[]);
            b.jump(next_step, &[advance(start, plan.lanes, last_step).value]);
        });
        b.jump_if(last_row.le(row), all_rows, &[]);
        b.jump(next_row, &[advance(row, if plan.stack_axis == 1 { plan.rows } else { 1 }, last_row).value]);
    });
}

/// A value with a stride is mapped to its first lane, and any other to all of its lanes.
pub struct Vectorizer<'a> {
    pub map: Mapping<'a>,
    pub analysis: &'a Analysis,
    pub worst: &'a WorstCase,
    pub plan: Plan,
    pub has_mul_add: bool,
    /// Where the step's first cell is in the outputs, counted from the start of the first row.
    pub place: Term<'a>,
    thread: [Term<'a>; 3],
    pub masks: Masks,
    /// By the loop's exit.
    pub packed_loops: FxHashMap<Label, PackedLoop>,
    /// For each load that has a panel now: its loop's counter, and where the lanes for a counter of 0 would be.
    pub panel_reads: FxHashMap<Value, (Value, Term<'a>)>,
}

impl<'a> Vectorizer<'a> {
    fn stride(&self, value: Value) -> Option<i32> {
        match self.analysis.lanes(value) {
            Lanes::Stride(stride) => Some(stride),
            Lanes::Varying => None,
        }
    }

    /// All lanes of `value`.
    pub fn vector(&self, value: Value) -> Term<'a> {
        match self.stride(value) {
            None | Some(0) => self.map.get(value),
            Some(stride) => self.map.get(value) + self.map.b.apply(Op::LaneIndex, &[]) * stride,
        }
    }

    fn last_lane(&self, value: Value) -> Term<'a> {
        self.map.get(value) + self.stride(value).unwrap_or(0) * (self.plan.lanes as i32 - 1)
    }

    /// Gives up on the step unless `assumption` holds.
    pub fn require(&self, assumption: Term<'a>) {
        self.map.b.when(!assumption, || self.map.b.trap(Trap::Retry, self.place));
    }

    /// The least and the greatest lane of a value with a stride.
    fn ends(&self, value: Value) -> (Term<'a>, Term<'a>) {
        let (first, last) = (self.map.get(value), self.last_lane(value));
        let (least, greatest) = if self.stride(value) < Some(0) { (last, first) } else { (first, last) };
        self.require(least.le(greatest));
        (least, greatest)
    }

    /// The first lane of a value that has a stride, checking what the analysis assumed for it.
    fn first_lane(&self, value: Value, def: &Def) -> Term<'a> {
        let first = self.map.copy(value);
        let strides: Vec<i32> = def.args.iter().filter_map(|arg| self.stride(*arg)).collect();
        if strides.iter().all(|stride| *stride == 0) {
            return first;
        }
        let operand = |index: usize| self.map.get(def.args[index]);
        match def.op {
            Op::Eq if strides[0] != strides[1] => {
                let ((a_least, a_greatest), (b_least, b_greatest)) = (self.ends(def.args[0]), self.ends(def.args[1]));
                self.require(a_greatest.lt(b_least) | b_greatest.lt(a_least));
                return self.map.b.constant(false);
            }
            Op::LtUnsigned => {
                let (least, greatest) = self.ends(def.args[0]);
                self.require(least.ge(0) & greatest.below(operand(1)));
                return self.map.b.constant(true);
            }
            Op::Lt | Op::Le => {
                def.args.iter().for_each(|arg| _ = self.ends(*arg));
                if strides[0] != strides[1] {
                    self.require(!(first ^ self.last_lane(def.args[0]).binary(def.op, self.last_lane(def.args[1]))));
                }
            }
            Op::Min | Op::Max => {
                let moving = usize::from(strides[0] == 0);
                let ((least, greatest), bound) = (self.ends(def.args[moving]), operand(1 - moving));
                self.require(if def.op == Op::Min { greatest.le(bound) } else { least.ge(bound) });
                return operand(moving);
            }
            Op::Select if strides[1] != strides[2] => {
                self.require(if strides[1] == 0 { !operand(0) } else { operand(0) });
                return operand(if strides[1] == 0 { 2 } else { 1 });
            }
            Op::RemUnsigned | Op::DivUnsigned | Op::And | Op::Shr | Op::ShrUnsigned => {
                let (least, greatest) = self.ends(def.args[0]);
                let within_period = match def.op {
                    Op::RemUnsigned | Op::DivUnsigned => {
                        self.require(least.ge(0));
                        (least.binary(Op::RemUnsigned, operand(1)) + (greatest - least)).below(operand(1))
                    }
                    Op::And => (first + (greatest - least)).le(operand(1)),
                    _ => first.eq(greatest.binary(def.op, operand(1))),
                };
                self.require(within_period);
            }
            _ => {}
        }
        first
    }

    fn load(&self, load: Value, buffer: BufferId) -> Term<'a> {
        let (b, interface) = (self.map.b, &self.map.old.interface);
        let (indices, may_assume) = (&self.map.old.def(load).args, self.analysis.may_assume(load));
        let Buffer { extents, element, .. } = &interface.buffers[buffer.index()];
        let mut valid = b.constant(true);
        for (index, extent) in indices.iter().zip(extents) {
            if may_assume && self.stride(*index).is_some() {
                self.require(self.map.get(*index).below(b.extent(*extent)));
                self.require(self.last_lane(*index).below(b.extent(*extent)));
            } else {
                valid = valid & self.vector(*index).below(b.extent(*extent));
            }
        }
        if let Some(packed) = self.read_panel(load, buffer) {
            return valid.select(packed, 0);
        }
        let stride = indices.iter().zip(extents).try_fold(0i32, |outer, (index, extent)| {
            let length = if outer == 0 { 0 } else { interface.range(*extent).single()? as i32 };
            outer
                .checked_mul(length)?
                .checked_add(self.stride(*index)?)
                .filter(|stride| stride.unsigned_abs() <= MAX_STRIDE)
        });
        let offset = |view: &dyn Fn(Value) -> Term<'a>| {
            flat_offset(extents, &indices.iter().map(|index| view(*index)).collect::<Vec<_>>())
        };
        match stride {
            Some(stride) if stride != 0 && may_assume => {
                offset(&|index| self.map.get(index)).unary(Op::FetchStrided(buffer, stride))
            }
            Some(1) if element.size() >= 4 => {
                b.apply(Op::FetchMasked(buffer), &[offset(&|index| self.map.get(index)).value, valid.value])
            }
            _ => checked_fetch(buffer, offset(&|index| self.vector(index)), valid),
        }
    }

    /// Where each lane has an element of a private buffer, and whether the index is in range. The
    /// lanes of one element are adjacent, and those that are not `active` or in range get a spare one.
    fn private_offset(&self, buffer: BufferId, index: Value, active: Term<'a>) -> (Term<'a>, Term<'a>) {
        let (b, index) = (self.map.b, self.vector(index));
        let length = self.map.old.interface.buffer(buffer).fixed_length() as i32;
        let offset = (index.below(length) & active).select(index, length) * self.plan.lanes as i32;
        (
            if b.def(offset.value).ty.varying { offset + b.apply(Op::LaneIndex, &[]) } else { offset },
            index.below(length),
        )
    }

    /// A write, by the lanes that are running.
    pub fn effect(&mut self, stmt: &Stmt) {
        let (b, mask) = (self.map.b, self.mask());
        match *stmt {
            Stmt::Write { buffer, index, value } => {
                let is_scattered = b.def(self.vector(index).value).ty.varying;
                let (offset, _) =
                    self.private_offset(buffer, index, if is_scattered { mask } else { b.constant(true) });
                let value = self.vector(value);
                let value = if is_scattered { value } else { mask.select(value, fetch_lanes(buffer, offset)) };
                b.push(Stmt::Store { to: Sink::Buffer(buffer), offset: offset.value, value: value.value });
            }
            Stmt::Atomic(Atomic { op, buffer, args, result }) => {
                let [index, operand, expected] = args.map(|arg| self.vector(arg));
                let words = Type { scalar: Scalar::I32, varying: true };
                let before = b.atomic_of(words, op, buffer, [mask.select(index, -1), operand, expected]);
                self.map.set_all(result.as_slice(), &[before.value]);
            }
            _ => unreachable!("{stmt:?} is no write"),
        }
    }
}

/// `offset` is from `private_offset`.
fn fetch_lanes(buffer: BufferId, offset: Term<'_>) -> Term<'_> {
    let is_scattered = offset.builder.def(offset.value).ty.varying;
    offset.unary(if is_scattered { Op::Fetch(buffer) } else { Op::FetchStrided(buffer, 1) })
}

impl<'a> Rewrite<'a> for Vectorizer<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let def = self.map.old.def(value);
        let new = match def.op {
            Op::Thread(axis) => self.thread[axis],
            Op::Load(buffer) => self.load(value, buffer),
            Op::Read(buffer) => {
                let (offset, is_inside) = self.private_offset(buffer, def.args[0], self.map.b.constant(true));
                is_inside.select(fetch_lanes(buffer, offset), 0)
            }
            Op::Rarely if self.analysis.may_assume(value) => {
                self.require(!(self.mask() & self.vector(def.args[0])).unary(Op::Any));
                self.map.b.constant(false)
            }
            Op::Rarely => self.vector(def.args[0]),
            _ if self.stride(value).is_some() => self.first_lane(value, def),
            Op::Div if let Some(quotient) = self.quotient_without_division(value) => quotient,
            op => self.map.b.apply(op, &def.args.iter().map(|arg| self.vector(*arg).value).collect::<Args>()),
        };
        self.map.set(value, new);
    }

    fn param_types(&mut self, label: Label) -> Vec<Type> {
        let old = self.map.old;
        old.params(label)
            .iter()
            .map(|param| Type { scalar: old.scalar(*param), varying: self.stride(*param).is_none() })
            .collect()
    }

    fn send(&mut self, label: Label, args: &[Value]) -> Vec<Value> {
        let view = |(param, arg): (&Value, &Value)| if self.stride(*param).is_some() { self.map.get(*arg) } else { self.vector(*arg) }.value;
        self.map.old.params(label).iter().zip(args).map(view).collect()
    }

    fn block(&mut self, block: &'a Block) {
        self.masked_block(block);
    }
}
