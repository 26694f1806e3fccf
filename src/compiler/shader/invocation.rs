//! Gives each invocation its cells, and has it deliver their results.

use super::cell::{Cell, Place};
use super::dispatch::{self, Grid, group_along, output_size};
use super::results::{CELLS_OF_WORDS, store_cell, store_packed};
use super::tiles::{self, Tiling};
use super::{Added, Binding, Target, add_stored, memory, reduction};
use crate::compiler::analysis::WorstCase;
use crate::compiler::ir::*;
use crate::compiler::passes::rebuild;

const GROUP_SIZE: usize = 256;
/// For invocations with large local arrays, whose memory the whole group needs at once.
const SMALL_GROUP_SIZE: usize = 64;
/// A group is at least this wide where the output is, so that it reads whole cache lines.
const GROUP_WIDTH: usize = 32;
/// An invocation takes this many cells if they are light. It has more reads under way then, and fewer starts to pay for.
const LIGHT_CELLS: usize = 4;
const MOST_LIGHT_WORK: f64 = 100.0;
/// With fewer cells than this, a GPU needs an invocation for each to be busy.
const FEWEST_TO_SHARE: f64 = 65536.0;

pub fn of(cell: &Program, target: &Target, added: &mut Added) -> (Program, Grid) {
    let Interface { outputs, natives, .. } = &cell.interface;
    let largest = cell.interface.largest_output();
    let most =
        target.max_group_size.min(if memory::needs_scratch(cell, target) { SMALL_GROUP_SIZE } else { GROUP_SIZE });
    let is_light =
        WorstCase::of(cell).work <= MOST_LIGHT_WORK && natives.is_empty() && !cell.body.any(&Stmt::has_effect);
    let count = if is_light && largest.iter().product::<f64>() >= FEWEST_TO_SHARE { LIGHT_CELLS } else { 1 };

    let is_packed = outputs.iter().any(|output| output.element.size() < 4);
    let is_in_runs = is_packed || outputs.iter().any(|output| output.reduce.is_some());
    let tiling = Tiling::find(cell, target).filter(|_| !is_in_runs && most >= tiles::GROUP.iter().product());
    let (group, grid) = match tiling {
        Some(_) => (tiles::GROUP, Grid::Boxes(tiles::CELLS)),
        None if is_in_runs => {
            let size = 1 << most.ilog2();
            ([size, 1, 1], Grid::Runs(size * if is_packed { CELLS_OF_WORDS } else { count }))
        }
        None => {
            let group = box_of(largest, most);
            let has_room = |axis: &usize| largest[*axis] >= (group[*axis] * count) as f64;
            let mut cells = group;
            (0..3).find(has_room).inspect(|axis| cells[*axis] *= count);
            (group, Grid::Boxes(cells))
        }
    };

    let program = rebuild(cell, |map| {
        let b = map.b;
        b.set_stage(Stage::Shader(group));
        b.edit_interface(dispatch::add_params);
        let add_output = |(index, output): (usize, &Output)| {
            add_stored(b, "result", Element::of(output.element.scalar()), Binding::Output(index), added)
        };
        let buffers: Vec<BufferId> = outputs.iter().enumerate().map(add_output).collect();
        let status = cell.body.may_trap().then(|| add_stored(b, "status", Element::I32, Binding::Status, added));

        let mut cells: Vec<Cell> =
            places(b, group, grid).into_iter().map(|place| Cell::new(cell, place, status)).collect();
        let first = tiling.map_or(0, |tiling| tiling.run(&mut cells));
        let mut results: Vec<Vec<Term>> = cells.iter_mut().map(|cell| cell.finish(first)).collect();
        for (output, buffer) in outputs.iter().zip(buffers) {
            let numbers = results.iter_mut().map(|results| results.drain(..output.width).collect());
            let made: Vec<(Place, Vec<Term>)> = cells.iter().map(|cell| cell.place).zip(numbers).collect();
            match output.reduce {
                Some(how) => reduction::reduce(how, &made, group[0], buffer, group_of_runs(b, grid)),
                None if output.element.size() < 4 => {
                    store_packed(output, &made, buffer, invocation_of_runs(b, group, grid))
                }
                None => made.iter().for_each(|(place, numbers)| store_cell(output, *place, numbers, buffer)),
            }
        }
        b.jump(Program::ROOT, &[]);
    });
    (program, grid)
}

/// A work group of up to `most` invocations, as tall as the output lets it be.
fn box_of(largest: [f64; 3], most: usize) -> [usize; 3] {
    /// The least that GL promises.
    const DEEPEST: usize = 64;
    let [width, height, depth] = largest.map(|length| (length as usize).min(most).next_power_of_two());
    let x = width.min((most / (height * depth)).max(GROUP_WIDTH));
    let y = height.min(most / x);
    [x, y, depth.min(most / x / y).min(DEEPEST)]
}

fn group_of_runs(b: &Builder, grid: Grid) -> Term<'_> {
    let [width, height, depth] = output_size(b);
    group_along(0, width * height * depth, grid.cells())
}

fn invocation_of_runs(b: &Builder, group: [usize; 3], grid: Grid) -> Term<'_> {
    group_of_runs(b, grid) * group[0] as i32 + b.apply(Op::Invocation(0), &[])
}

/// In a run, an invocation's cells follow each other. In a box they are a group apart, so that neighbouring
/// invocations read neighbouring elements. There x changes fastest.
fn places(b: &Builder, group: [usize; 3], grid: Grid) -> Vec<Place<'_>> {
    let count = grid.cells() / group.iter().product::<usize>();
    let place = |index: usize| match grid {
        Grid::Runs(_) => Place::numbered(invocation_of_runs(b, group, grid) * count as i32 + index as i32),
        Grid::Boxes(cells) => {
            let mut rest = index;
            Place::at([0, 1, 2].map(|axis| {
                let (each, origin) = (cells[axis] / group[axis], group_along(axis, output_size(b)[axis], cells[axis]));
                let offset = rest % each * group[axis];
                rest /= each;
                origin * cells[axis] as i32 + b.apply(Op::Invocation(axis), &[]) + offset as i32
            }))
        }
    };
    (0..count).map(place).collect()
}
