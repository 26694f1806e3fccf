//! Runs a range of cells on one thread: the interior body where it applies, the general one elsewhere.

use super::lanes::Plan;
use super::memory::Function;
use super::vectorize::{FIRST_STEP, LAST_STEP, ROW_PARAMS, ROW_POSITION};
use super::{Body, CpuKernel};
use crate::compiler::ir::{Output, Trap};
use crate::engine::{Few, param_words, trap_error};
use crate::error::Result;
use smallvec::SmallVec;
use std::ops::Range;

/// Results that cannot be stored in place are made this many cells at a time, to stay in cache.
const SCRATCH_CELLS: usize = 512;

const STRIP_CELLS: usize = 32;

/// What all threads of a run share.
pub struct Job<'a> {
    pub kernel: &'a CpuKernel,
    pub params: &'a [f64],
    /// As `row_shape` gives it.
    pub shape: [usize; 3],
    pub buffers: Few<*const u8>,
    pub outputs: Few<*mut u8>,
}

// SAFETY: the buffers are only read, and each thread writes to cells that no other thread is given.
unsafe impl Sync for Job<'_> {}

pub struct Worker<'a> {
    job: &'a Job<'a>,
    params: SmallVec<[[u32; 4]; 24]>,
    pointers: Few<*const u8>,
    /// One run of `scratch_cells` for each channel.
    scratch: SmallVec<[u32; 32]>,
    scratch_cells: usize,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let mut params = SmallVec::from_elem([0; 4], job.params.len() + ROW_PARAMS);
        params.iter_mut().zip(job.params).for_each(|(words, param)| *words = param_words(*param));
        let outputs = &job.kernel.program.interface.outputs;
        let channels: usize = outputs.iter().map(|output| output.width).sum();
        let is_interleaved = channels > outputs.len();
        let scratch_cells =
            job.kernel.general.plan.lanes + if is_interleaved { SCRATCH_CELLS.min(job.shape[0]) } else { 0 };
        Worker { job, params, pointers: job.buffers.clone(), scratch: SmallVec::new(), scratch_cells }
    }

    fn outputs(&self) -> &'a [Output] {
        &self.job.kernel.program.interface.outputs
    }

    fn set_row_param(&mut self, index: usize, value: usize) {
        self.params[self.job.params.len() + index][0] = value as u32;
    }

    /// `cells` counts from the start of the output.
    pub fn run(&mut self, cells: Range<usize>) -> Result<()> {
        let [length, rows, _] = self.job.shape;
        let piece = if self.outputs().iter().any(|output| output.width > 1) { SCRATCH_CELLS } else { usize::MAX };
        let mut cell = cells.start;
        while cell < cells.end {
            let (row, start) = (cell / length, cell % length);
            if let Some(stacked) = self.job.kernel.stacked.as_ref().filter(|_| start == 0) {
                let stacks = ((cells.end - cell) / length).min(rows - row % rows) / stacked.plan.rows;
                if stacks > 0 {
                    self.band(stacked, row..row + stacks * stacked.plan.rows)?;
                    cell += stacks * stacked.plan.rows * length;
                    continue;
                }
            }
            let count = (length - start).min(cells.end - cell).min(piece);
            self.span(row, start..start + count)?;
            cell += count;
        }
        Ok(())
    }

    fn set_row(&mut self, row: usize) {
        self.set_row_param(ROW_POSITION, row % self.job.shape[1]);
        self.set_row_param(ROW_POSITION + 1, row / self.job.shape[1]);
    }

    /// Whole rows of one plane, a narrow strip at a time, so that what they share stays in cache.
    fn band(&mut self, stacked: &Body, rows: Range<usize>) -> Result<()> {
        let (job, Plan { lanes, rows: height, .. }) = (self.job, stacked.plan);
        for start in (0..job.shape[0]).step_by(STRIP_CELLS) {
            let end = job.shape[0].min(start + STRIP_CELLS);
            for first in rows.clone().step_by(height) {
                let mut done = end - (end - start) % lanes;
                if done > start {
                    self.set_row(first);
                    self.pointers.truncate(job.buffers.len());
                    for (row, index) in
                        (first..first + height).flat_map(|row| (0..job.outputs.len()).map(move |index| (row, index)))
                    {
                        self.pointers.push(self.row_start(index, row).cast());
                    }
                    done = self.steps(job.kernel.function(stacked)?, start, done - lanes)?.unwrap_or(done);
                }
                (first..first + height).filter(|_| done < end).try_for_each(|row| self.span(row, done..end))?;
            }
        }
        Ok(())
    }

    fn span(&mut self, row: usize, cells: Range<usize>) -> Result<()> {
        self.set_row(row);
        let kernel = self.job.kernel;
        let lanes = kernel.general.plan.lanes;
        let whole = cells.start..cells.end - cells.len() % lanes;
        if !whole.is_empty() {
            self.aim(row, whole.start, false);
            self.whole_steps(whole.clone())?;
            self.deliver(row, whole.clone(), false);
        }
        if whole.end < cells.end {
            self.aim(row, whole.end, true);
            self.steps(kernel.function(&kernel.general)?, whole.end, whole.end)?;
            self.deliver(row, whole.end..cells.end, true);
        }
        Ok(())
    }

    fn whole_steps(&mut self, Range { mut start, end }: Range<usize>) -> Result<()> {
        let kernel = self.job.kernel;
        let lanes = kernel.general.plan.lanes;
        // Each failure in a row doubles the general steps before the next try, which bounds the waste.
        let mut patience = lanes;
        while start < end {
            let mut general_end = end;
            if let Some(interior) = kernel.interior.as_ref().filter(|interior| interior.plan.lanes <= end - start) {
                let width = interior.plan.lanes;
                let last = end - width - (end - start) % width;
                match self.steps(kernel.function(interior)?, start, last)? {
                    None => start = last + width,
                    Some(failed) => {
                        patience = if failed == start { 2 * patience } else { 2 * lanes };
                        start = failed;
                        general_end = end.min(start + patience / 2);
                    }
                }
            }
            if start < general_end {
                self.steps(kernel.function(&kernel.general)?, start, general_end - lanes)?;
                start = general_end;
            }
        }
        Ok(())
    }

    /// Gives the step at which an interior body gave up.
    fn steps(&mut self, function: &Function, first: usize, last: usize) -> Result<Option<usize>> {
        self.set_row_param(FIRST_STEP, first);
        self.set_row_param(LAST_STEP, last);
        // SAFETY: the code is this processor's. `Call` vouches for the kernel's parameters and
        // buffers, the steps lie within the row, and the pointers have room for every lane of them.
        match unsafe { function.call(&self.params, &self.pointers) } {
            (0, _) => Ok(None),
            (status, step) if status == Trap::Retry as u32 => Ok(Some(step)),
            (status, detail) => Err(trap_error(&self.job.kernel.program.interface, status, detail)),
        }
    }

    /// Where the first cell of `row` is in an output.
    fn row_start(&self, index: usize, row: usize) -> *mut u32 {
        let ([length, rows, _], output) = (self.job.shape, &self.outputs()[index]);
        let row = if output.pixels { row - row % rows + (rows - 1 - row % rows) } else { row };
        self.job.outputs[index].cast::<u32>().wrapping_add(row * length * output.width)
    }

    /// Points each channel at its output, or at scratch space that begins with cell `start`.
    fn aim(&mut self, row: usize, start: usize, is_partial: bool) {
        self.pointers.truncate(self.job.buffers.len());
        let channels = self
            .outputs()
            .iter()
            .enumerate()
            .flat_map(|(index, output)| (0..output.width).map(move |_| (index, output.width)));
        let total = channels.clone().count() * self.scratch_cells;
        for (channel, (index, width)) in channels.enumerate() {
            let pointer = if width == 1 && !is_partial {
                self.row_start(index, row)
            } else {
                self.scratch.resize(total, 0);
                self.scratch.as_mut_ptr().wrapping_add(channel * self.scratch_cells).wrapping_sub(start)
            };
            self.pointers.push(pointer.cast());
        }
    }

    /// Copies what went to scratch space into the outputs.
    fn deliver(&self, row: usize, cells: Range<usize>, is_partial: bool) {
        let mut first_channel = 0;
        for (index, Output { width, .. }) in self.outputs().iter().enumerate() {
            if *width > 1 || is_partial {
                let first = self.row_start(index, row).wrapping_add(cells.start * width);
                // SAFETY: these cells lie within the output, which is aligned, and belong to this thread.
                let destination = unsafe { std::slice::from_raw_parts_mut(first, cells.len() * width) };
                let channel =
                    |channel: usize| &self.scratch[(first_channel + channel) * self.scratch_cells..][..cells.len()];
                match width {
                    1 => destination.copy_from_slice(channel(0)),
                    2 => interleave::<2>(destination, std::array::from_fn(channel)),
                    3 => interleave::<3>(destination, std::array::from_fn(channel)),
                    _ => interleave::<4>(destination, std::array::from_fn(channel)),
                }
            }
            first_channel += width;
        }
    }
}

fn interleave<const WIDTH: usize>(destination: &mut [u32], channels: [&[u32]; WIDTH]) {
    for (index, cell) in destination.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
        *cell = channels.map(|channel| channel[index]);
    }
}
