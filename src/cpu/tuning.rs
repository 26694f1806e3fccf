//! Choices that affect only speed: which cells are lanes, how many, and what a cell costs.

use super::atomics::MAX_LANES;
use super::cost::{Model, Shape};
use super::lanes::{Analysis, Lanes, Layout, Plan, UNIFORM};
use super::panels::packed_loops;
use super::stacking::{by_row, may_stack};
use super::stencils::{is_stencil, stack_stencil};
use super::target::Target;
use super::vectorize::row_shape;
use crate::compiler::analysis::{Fact, LOOP_LIMIT, Ranges, work};
use crate::compiler::ir::*;
use crate::compiler::schedule::{WHOLE_STEPS, WHOLE_VECTORS};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// A body has a copy of the program's operations for each vector of its step. More would be slow to compile.
const MOST_OPERATIONS: usize = 4000;
/// What a step keeps in private buffers should leave half of the first cache to its reads.
const MOST_PRIVATE_BYTES: usize = 16 << 10;
/// A larger step has to be this much faster by the model, since it has more code and wider edges.
const WORTHWHILE: f64 = 1.02;
/// A stencil's step has one vector for this many registers. Wider ones were slower on Zen 4, though they spilled nothing.
const STENCIL_SHARE: usize = 4;
/// They divide a band of a pipeline.
const STENCIL_HEIGHTS: [usize; 2] = [WHOLE_STEPS / 2, WHOLE_STEPS];

pub fn layout(program: &Program, ranges: &Rc<Ranges>, vector_lanes: usize) -> Layout {
    let size = program.interface.largest_output();
    // Pixels are stored with their rows reversed, so a step cannot span rows.
    if program.interface.outputs.iter().any(|output| output.pixels) {
        return Layout::Along(0);
    }
    let axis = size.iter().position(|length| *length > 1.0).unwrap_or(0);
    let rows: f64 = size[axis + 1..].iter().product();
    // Stacked rows waste some lanes, but a flat step would gather what they share.
    let stacks = || {
        let plan = Plan { layout: Layout::Along(0), lanes: vector_lanes, rows: 1, stack_axis: 1, is_interior: false };
        let along_x = Analysis::with_ranges(program, ranges, plan);
        axis == 0 && size[1] > 1.0 && may_stack(program, &along_x, &by_row(program, &along_x, 1))
    };
    if 2.0 * size[axis] <= vector_lanes as f64 && rows >= vector_lanes as f64 && !stacks() {
        Layout::Flat
    } else {
        Layout::Along(axis)
    }
}

/// The bodies besides the general one, where each would gain.
#[derive(Default)]
pub struct Plans {
    pub interior: Option<Plan>,
    /// It is not an interior one if a row is shorter than a vector.
    pub stacked: Option<Plan>,
    pub stencil: Option<Plan>,
}

pub fn plans(program: &Program, ranges: &Rc<Ranges>, general: Plan, target: &Target) -> Plans {
    let size = row_shape(general.layout, program.interface.largest_output(), 1.0).map(|extent| extent as usize);
    let interior = Plan { is_interior: size[0] >= general.lanes, ..general };
    if !interior.is_interior && size[1] * size[2] == 1 {
        return Plans::default();
    }
    let private_bytes: usize = private_buffers(program).iter().map(|(_, bytes)| bytes * general.lanes).sum();
    let most_vectors =
        (MOST_OPERATIONS / program.computed().len().max(1)).min(MOST_PRIVATE_BYTES / private_bytes.max(1));
    let search = Search { interior, size, most_vectors: most_vectors.max(1) };
    let (along_x, registers) = (Analysis::with_ranges(program, ranges, interior), target.vector_registers());

    // A step that takes most of a row would leave no room for margins, or be too wide for a later call's rows.
    let (model, half_a_row) = (Model::of(program, &along_x, None, target), size[0] / 2);
    let width = program.interface.range(Extent::Param(ParamId::OUTPUT_SIZE[0]));
    let has_equal_rows = size[1] > 1 && width.single() == Some(size[0] as f64);
    let room = if has_equal_rows && !may_have_margins(program, &along_x) { size[0] } else { half_a_row };
    // A pipeline's band may have no more cells of a step that gives one for each row.
    let widest = if packed_loops(program, &along_x, interior).is_empty() { room } else { room.min(WHOLE_VECTORS) };
    let single = search.fastest(1, 1..2, widest, |shape| model.cycles_per_vector(shape));
    let may_have_rows = |axis: &usize| general.layout == Layout::Along(0) && size[*axis] > 1;
    let stacked = [1, 2].into_iter().filter(may_have_rows).filter_map(|axis| {
        let by_row = Some(by_row(program, &along_x, axis)).filter(|by_row| may_stack(program, &along_x, by_row))?;
        let model = Model::of(program, &along_x, Some(&by_row), target);
        search.fastest(axis, 2..size[axis].min(registers) + 1, size[0], |shape| model.cycles_per_vector(shape))
    });
    // Of two that are as fast, this takes y, whose rows are adjacent in memory.
    let stacked = stacked.min_by(|a, b| a.cycles.total_cmp(&b.cycles));

    let is_stencil = may_have_rows(&1) && is_stencil(program);
    let heights = STENCIL_HEIGHTS.into_iter().filter(|rows| is_stencil && *rows <= size[1].min(most_vectors));
    let stencils = heights.filter_map(|rows| {
        let program = stack_stencil(program, Plan { rows, ..interior });
        let model = Model::of(&program, &Analysis::of(&program, interior), None, target);
        search.fastest(1, rows..rows + 1, half_a_row.min(registers / STENCIL_SHARE / rows * general.lanes), |shape| {
            model.cycles_per_vector(Shape { rows: 1, ..shape }) / rows as f64
        })
    });
    let stencil = single.into_iter().chain(stencils).reduce(Timed::or_if_faster).filter(|found| found.plan.rows > 1);
    let [single, stencil] =
        [single, stencil].map(|found| found.map(|timed| timed.plan).filter(|plan| plan.is_interior));
    Plans { interior: single, stacked: stacked.map(|timed| timed.plan), stencil }
}

/// Whether an interior step could meet an edge near the ends of a row: it reads an index that may be out of range,
/// or it compares, clamps or wraps a number that moves along the row.
fn may_have_margins(program: &Program, along_x: &Analysis) -> bool {
    let (interface, ranges) = (&program.interface, &along_x.ranges);
    let moves = |value: &Value| !matches!(along_x.lanes(*value), UNIFORM | Lanes::Varying);
    let may_be_outside = |(index, extent): (&Value, &Extent)| {
        moves(index) && !ranges.fact(*index).fits(Fact::whole(0.0, interface.range(*extent).lo - 1.0))
    };
    program.computed().into_iter().any(|value| {
        let def = program.def(value);
        match def.op {
            Op::Load(buffer) => def.args.iter().zip(&interface.buffer(buffer).extents).any(may_be_outside),
            Op::Add | Op::Sub | Op::Neg | Op::Not | Op::Mul | Op::Shl => false,
            _ => along_x.lanes(value) != Lanes::Varying && def.args.iter().any(moves),
        }
    })
}

#[derive(Clone, Copy)]
struct Timed {
    plan: Plan,
    /// For each vector of the output.
    cycles: f64,
}

impl Timed {
    fn or_if_faster(self, larger: Timed) -> Timed {
        if larger.cycles * WORTHWHILE < self.cycles { larger } else { self }
    }
}

struct Search {
    /// That of one vector.
    interior: Plan,
    size: [usize; 3],
    most_vectors: usize,
}

impl Search {
    /// `widest` is in cells.
    fn fastest(
        &self,
        stack_axis: usize,
        heights: Range<usize>,
        widest: usize,
        cycles: impl Fn(Shape) -> f64,
    ) -> Option<Timed> {
        // An output of one row is cut at powers of two, and each piece would end in an overlap otherwise.
        let widths = (1..=(widest.min(MAX_LANES) / self.interior.lanes).max(1))
            .filter(|vectors| self.size[1] > 1 || vectors.is_power_of_two());
        let shapes = heights.flat_map(|rows| widths.clone().map(move |vectors| Shape { vectors, rows }));
        let mut shapes: Vec<Shape> = shapes.filter(|shape| shape.vectors * shape.rows <= self.most_vectors).collect();
        shapes.sort_by_key(|shape| shape.vectors * shape.rows);
        let timed = |shape: Shape| {
            let plan =
                Plan { lanes: shape.vectors * self.interior.lanes, rows: shape.rows, stack_axis, ..self.interior };
            // A last step overlaps the one before it.
            let overlap = |length: usize, step: usize| length.next_multiple_of(step) as f64 / length as f64;
            Timed {
                plan,
                cycles: cycles(shape) * overlap(self.size[0], plan.lanes) * overlap(self.size[stack_axis], plan.rows),
            }
        };
        shapes.into_iter().map(timed).reduce(Timed::or_if_faster)
    }
}

/// The private buffers in use, with the bytes that one lane needs of each. That includes a spare element.
pub fn private_buffers(program: &Program) -> Vec<(BufferId, usize)> {
    let read = |value: Value| if let Op::Read(buffer) = program.def(value).op { Some(buffer) } else { None };
    let used: BTreeSet<BufferId> = program.computed().into_iter().filter_map(read).collect();
    let bytes = |buffer: &Buffer| (buffer.fixed_length() + 1) * buffer.element.size();
    used.into_iter().map(|id| (id, bytes(program.interface.buffer(id)))).collect()
}

pub fn likely_repeats(ranges: &Ranges, each: &Loop) -> f64 {
    const UNKNOWN_REPEATS: f64 = 256.0;
    let proved = ranges.repeats(each).map(|repeats| repeats.most).filter(|most| *most != f64::from(LOOP_LIMIT));
    // The math library's loops are for rare arguments.
    if each.site.is_none() { 1.0 } else { proved.unwrap_or(UNKNOWN_REPEATS) }
}

/// The likely work of one cell.
pub fn cost(program: &Program, ranges: &Ranges) -> f64 {
    1.0 + work(program, &program.body, &mut |each, once| once * likely_repeats(ranges, each))
}
