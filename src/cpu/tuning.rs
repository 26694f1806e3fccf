//! Choices that affect only speed: which cells are lanes, how many, and what a cell costs.

use super::atomics::MAX_LANES;
use super::lanes::{Analysis, Lanes, Layout, Plan};
use super::panels::packed_loops;
use super::stacking::rows_to_stack;
use super::vectorize::row_shape;
use crate::compiler::analysis::{LOOP_LIMIT, Ranges, work};
use crate::compiler::ir::*;
use std::collections::BTreeSet;

const PANEL_LANES: usize = 32;

fn largest_size(program: &Program) -> [f64; 3] {
    ParamId::OUTPUT_SIZE.map(|size| program.interface.params[size.index()].hi)
}

pub fn layout(program: &Program, vector_lanes: usize) -> Layout {
    let size = largest_size(program);
    // Pixels are stored with their rows reversed, so a step cannot span rows.
    if program.interface.outputs.iter().any(|output| output.pixels) {
        return Layout::Along(0);
    }
    let axis = size.iter().position(|length| *length > 1.0).unwrap_or(0);
    let rows: f64 = size[axis + 1..].iter().product();
    if 2.0 * size[axis] <= vector_lanes as f64 && rows >= vector_lanes as f64 {
        Layout::Flat
    } else {
        Layout::Along(axis)
    }
}

/// The plans for an interior body, and for one of stacked rows, where the output has room for them.
/// Independent vectors hide the latency of each operation, until they run out of registers.
pub fn interior_plans(program: &Program, general: Plan, vector_registers: usize) -> [Option<Plan>; 2] {
    let (Plan { layout, lanes: vector_lanes, .. }, interior) = (general, Plan { is_interior: true, ..general });
    let analysis = Analysis::of(program, interior);
    let (mut carried, mut diverges, mut has_doubles) = (0, false, false);
    program.body.visit(&mut |stmt| match stmt {
        Stmt::Loop(each) if each.site.is_some() => {
            let varying = program.params(each.repeat).iter().filter(|param| analysis.lanes(**param) == Lanes::Varying);
            carried = carried.max(varying.count());
            diverges |= analysis.is_divergent(each.exit);
        }
        Stmt::Let(value) => {
            has_doubles |= program.scalar(*value) == Scalar::F64 && analysis.lanes(*value) == Lanes::Varying
        }
        _ => {}
    });
    let registers = match program.computed().len() {
        2000.. => 1,
        // A long loop with little state waits on its own results, not on registers.
        60.. if diverges && carried == 1 => 3,
        _ if diverges || carried > 1 => 2,
        ..40 if carried == 1 => 8,
        _ => 4,
    };
    // What a step keeps in memory should stay in the first cache.
    let private: usize = private_buffers(program).iter().map(|(_, bytes)| bytes * vector_lanes).sum();
    let registers = registers.min(1 << ((16 << 10) / private.max(1)).max(1).ilog2());
    // Wider panels leave the first cache, and packing them reads more rows at once than the processor prefetches.
    let has_panels = !packed_loops(program, &analysis, interior).is_empty();
    let registers = if has_panels { registers.min(PANEL_LANES / vector_lanes) } else { registers };
    let shape = row_shape(layout, largest_size(program), 1.0).map(|extent| extent as usize);
    if shape[0] < vector_lanes {
        return [None, None];
    }
    let lanes = |registers: usize| {
        let wanted = if has_doubles { registers.div_ceil(2) } else { registers } * vector_lanes;
        // A step that takes most of a row would leave the rest, and both edges, to the general body.
        wanted.min(MAX_LANES).min((1 << (shape[0] / 2).ilog2()).max(vector_lanes))
    };
    // A stacked step is two vectors wide, and half of the registers hold its sums.
    let stacked = |stack_axis: usize| {
        let rows = rows_to_stack(program, &analysis, stack_axis, (vector_registers / 4).min(shape[stack_axis]));
        Plan { lanes: lanes(2), rows, stack_axis, ..interior }
    };
    // Of two that are as tall, this takes y, whose rows are adjacent in memory.
    let tallest = (layout == Layout::Along(0)).then(|| std::cmp::max_by_key(stacked(2), stacked(1), |plan| plan.rows));
    [Some(Plan { lanes: lanes(registers), ..interior }), tallest.filter(|plan| plan.rows > 1)]
}

/// The private buffers in use, with the bytes that one lane needs of each. That includes a spare element.
pub fn private_buffers(program: &Program) -> Vec<(BufferId, usize)> {
    let read = |value: Value| if let Op::Read(buffer) = program.def(value).op { Some(buffer) } else { None };
    let used: BTreeSet<BufferId> = program.computed().into_iter().filter_map(read).collect();
    let bytes = |buffer: &Buffer| (buffer.fixed_length() + 1) * buffer.element.size();
    used.into_iter().map(|id| (id, bytes(program.interface.buffer(id)))).collect()
}

/// The likely work of one cell.
pub fn cost(program: &Program) -> f64 {
    const UNKNOWN_REPEATS: f64 = 256.0;
    let ranges = Ranges::of(program);
    1.0 + work(program, &program.body, &mut |each, once| {
        let proved = ranges.repeats(each).map(|repeats| repeats.most).filter(|most| *most != f64::from(LOOP_LIMIT));
        // The math library's loops are for rare arguments.
        if each.site.is_none() { once } else { once * proved.unwrap_or(UNKNOWN_REPEATS) }
    })
}
