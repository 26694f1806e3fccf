//! Decides which of a pipeline's steps are computed inside the step that reads them, and makes those programs.
//!
//! `root(add(a, b))` becomes one kernel, in which the sum never leaves its register. A step that is
//! read nine times for each cell would be computed nine times, which pays only if it is very short.
//! No rule knows what a step does: the fused program is made, and its work is compared with that of the two.
//! Nothing here runs a step, or knows an engine.

use super::analysis::{Invariance, WorstCase, feeding};
use super::ir::*;
use super::passes::{has_channels, inline, map_values, simplify};

/// What storing a cell and stepping to the next costs, as `analysis::work` counts.
const WORK_OF_A_PASS: f64 = 8.0;
/// In operations. A longer program is slow to compile, and has little left to gain.
const LONGEST_PROGRAM: usize = 1500;

/// A kernel that does one step or several. The caller numbers the arrays.
#[derive(Clone)]
pub struct Fused {
    pub program: Program,
    /// Positions among the steps, starting with the one whose result it gives. Its parameters are theirs, in this order.
    pub steps: Vec<usize>,
    /// By buffer: the array that it is, if it is an input.
    pub arrays: Vec<Option<usize>>,
    pub cells: f64,
    /// The array that it makes, if it cannot fail and nothing but the later steps needs that array.
    pub passes_on: Option<usize>,
}

impl Fused {
    fn buffer_of(&self, array: usize) -> Option<BufferId> {
        self.arrays.iter().position(|own| *own == Some(array)).map(BufferId::new)
    }

    fn work(&self) -> f64 {
        self.cells * WorstCase::of(&self.program).work
    }
}

/// Takes a kernel for each step, in order. What it gives can also run in its order.
pub fn fuse(mut kernels: Vec<Fused>) -> Vec<Fused> {
    kernels.iter_mut().for_each(read_each_array_once);
    // The last comes first, so that a step whose readers have all become one kernel can follow them.
    let mut position = kernels.len();
    while position > 0 {
        position -= 1;
        while let Some((producer, fused)) =
            (0..position).rev().find_map(|producer| Some((producer, try_fusing(&kernels, producer, position)?)))
        {
            kernels[position] = fused;
            kernels.remove(producer);
            position -= 1;
        }
    }
    kernels
}

/// `times(a, a)` has two buffers for one array. With one, equal reads become one read.
fn read_each_array_once(kernel: &mut Fused) {
    let first_with = |buffer: BufferId| kernel.arrays[buffer.index()].and_then(|array| kernel.buffer_of(array));
    let mut program = map_values(&kernel.program, |map, value| {
        let Def { op: Op::Load(buffer), args, .. } = *map.old.def(value) else { return None };
        Some(map.b.apply(Op::Load(first_with(buffer)?), &map.all(&args)))
    });
    for index in (0..kernel.arrays.len()).rev() {
        if kernel.arrays[index].is_some() && kernel.arrays[..index].contains(&kernel.arrays[index]) {
            (kernel.arrays[index], program.interface.buffers[index]) = (None, Buffer::unused());
        }
    }
    kernel.program = program;
}

fn try_fusing(kernels: &[Fused], producer: usize, consumer: usize) -> Option<Fused> {
    let (producer, consumer) = (&kernels[producer], &kernels[consumer]);
    let array = producer.passes_on?;
    let buffer = consumer.buffer_of(array)?;
    let readers = kernels.iter().filter(|kernel| kernel.buffer_of(array).is_some()).count();
    if readers > 1 || !suits(&producer.program, &consumer.program, buffer) {
        return None;
    }
    let shared: Vec<Option<BufferId>> = producer.arrays.iter().map(|array| consumer.buffer_of((*array)?)).collect();
    let mut arrays = consumer.arrays.clone();
    arrays[buffer.index()] = None;
    arrays.extend(producer.arrays.iter().zip(&shared).filter(|(_, shared)| shared.is_none()).map(|(array, _)| array));
    let program = simplify(&inline(&consumer.program, buffer, &producer.program, &shared));
    let fused = Fused { program, steps: [&consumer.steps[..], &producer.steps].concat(), arrays, ..*consumer };
    let apart = consumer.work() + producer.work() + producer.cells * WORK_OF_A_PASS;
    (apart.is_finite() && fused.work() <= apart).then_some(fused)
}

/// Whether `inline` can take the two, and the producer's cells would still be side by side.
fn suits(producer: &Program, consumer: &Program, buffer: BufferId) -> bool {
    let axes = consumer.interface.buffer(buffer).extents.len() - usize::from(has_channels(producer));
    let has_own_axes = producer.interface.largest_output().iter().skip(axes).all(|length| *length == 1.0);
    // A flat result of arrays has them in its one axis.
    let has_own_cells = axes > 0 && (has_channels(producer) || producer.interface.outputs[0].width == 1);
    let loads: Vec<&Def> = consumer.loads(buffer).collect();
    let length = consumer.computed().len() + loads.len() * producer.computed().len();
    // A branch could keep the rows of a matrix product from sharing their reads.
    let spoils_loops = producer.body.any(&Stmt::is_users_loop) && consumer.body.any(&|stmt| stmt.body().is_some());
    if !has_own_axes
        || !has_own_cells
        || length > LONGEST_PROGRAM
        || spoils_loops
        || producer.body.any(&Stmt::has_effect)
    {
        return false;
    }
    // Otherwise each of the producer's reads would become a gather.
    let along_x = Invariance::of(consumer, 0);
    let feeds_x = feeding(consumer, loads.iter().map(|load| load.args[axes - 1]).collect(), |_| true);
    let is_gathered = |value: &Value| {
        feeds_x[value.index()] && consumer.def(*value).op.buffer().is_some() && !along_x.holds_for(&[*value])
    };
    loads.iter().all(|load| along_x.holds_for(&load.args[..axes - 1])) && !consumer.computed().iter().any(is_gathered)
}
