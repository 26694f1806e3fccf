//! Runs a range of cells on one thread: the interior body where it applies, the general one elsewhere.

use super::atomics::{self, Mailbox, Shared};
use super::delivery::{interleave, is_stored_in_place, lane_bytes, reduce};
use super::emit::{SERVICES, Service};
use super::kernel::{Body, Compiled, CpuKernel};
use super::packing::{self, Packer};
use super::storage::HostStorage;
use super::tiles::Tile;
use super::vectorize::{END, FIRST_STEP, LAST_ROW, LAST_STEP, ROW_PARAMS, ROW_POSITION};
use crate::compiler::ir::{Output, Trap};
use crate::engine::{Few, Stop, param_words, trap_error};
use crate::error::Result;
use bytemuck::{Pod, Zeroable, cast_slice};
use smallvec::SmallVec;
use std::ops::Range;
use std::ptr::null;

/// Results that cannot be stored in place are made this many cells at a time, to stay in cache.
const SCRATCH_CELLS: usize = 1024;

/// Room for eight cells of any type. It starts a cache line, since a vector that is stored across two is slow.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; Line::CELLS]);

impl Line {
    const CELLS: usize = 8;
}

/// What all threads of a run share. Only `run_cells` makes one, from a call that fits the program.
pub(super) struct Job<'a> {
    pub kernel: &'a CpuKernel,
    pub params: &'a [f64],
    /// As `row_shape` gives it.
    pub shape: [usize; 3],
    /// Null for those that each thread has of its own.
    pub buffers: Few<*const u8>,
    pub shared: Vec<Shared<'a>>,
    pub outputs: Few<*mut u8>,
    pub stop: &'a Stop,
}

// SAFETY: the buffers are only read, and each thread writes to cells that no other thread is given.
unsafe impl Sync for Job<'_> {}

pub(super) struct Worker<'a> {
    pub job: &'a Job<'a>,
    params: SmallVec<[[u32; 4]; 24]>,
    pointers: SmallVec<[*const u8; 24]>,
    /// One run of `channel_lines` for each channel.
    scratch: SmallVec<[Line; 4]>,
    channel_lines: usize,
    /// For each output that is reduced, the outcome of the cells so far.
    reduced: Few<f64>,
    /// Only generated code uses these, through `pointers`.
    private: Vec<HostStorage>,
    mailbox: Option<Box<Mailbox<'a>>>,
    /// Made when a body first needs it.
    packer: Option<Box<Packer>>,
}

impl<'a> Worker<'a> {
    /// It must be prepared before it runs. That is a step of its own because a worker is large, and
    /// moving one out of a `Result` shows in the time of a small call.
    #[inline]
    pub fn new(job: &'a Job<'a>) -> Self {
        let kernel = job.kernel;
        let scratch_cells =
            kernel.general.plan.lanes + if kernel.uses_scratch { SCRATCH_CELLS.min(job.shape[0]) } else { 0 };
        let (params, pointers, scratch) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        Worker {
            job,
            params,
            pointers,
            scratch,
            channel_lines: scratch_cells.div_ceil(Line::CELLS),
            reduced: Few::new(),
            private: Vec::new(),
            mailbox: None,
            packer: None,
        }
    }

    pub fn prepare(&mut self) -> Result<()> {
        let (job, kernel) = (self.job, self.job.kernel);
        self.params.extend(job.params.iter().map(|param| param_words(*param)));
        self.params.extend_from_slice(&[[0; 4]; ROW_PARAMS]);
        job.buffers.iter().for_each(|buffer| self.pointers.push(*buffer));
        for (buffer, bytes) in &kernel.private {
            let storage = self.private.push_mut(HostStorage::new(bytes * kernel.widest().plan.lanes)?);
            self.pointers[buffer.index()] = storage.bytes_mut().as_mut_ptr();
        }
        if !self.private.is_empty() || !job.shared.is_empty() {
            self.mailbox = Some(Mailbox::new(&job.shared));
        }
        let services: [*const u8; SERVICES] = [
            job.stop.flag().as_ptr().cast(),
            self.mailbox.as_deref_mut().map_or(null(), |mailbox| std::ptr::from_mut(mailbox).cast()),
            atomics::serve as *const u8,
            null(),
            packing::pack as *const u8,
            null(),
            null(),
        ];
        services.into_iter().for_each(|service| self.pointers.push(service));
        Ok(())
    }

    fn outputs(&self) -> &'a [Output] {
        &self.job.kernel.program.interface.outputs
    }

    fn set_row_param(&mut self, index: usize, value: usize) {
        self.params[self.job.params.len() + index][0] = value as u32;
    }

    /// `cells` counts from the start of the output. Gives a number for each output, if they are reduced.
    pub fn run(&mut self, cells: Range<usize>) -> Result<Few<f64>> {
        for reduction in self.outputs().iter().filter_map(|output| output.reduce) {
            self.reduced.push(reduction.identity());
        }
        let length = self.job.shape[0];
        let piece = if self.job.kernel.uses_scratch { SCRATCH_CELLS } else { usize::MAX };
        let mut cell = cells.start;
        while cell < cells.end {
            let (row, start) = (cell / length, cell % length);
            let height = self.job.shape[1];
            let whole_rows = if start == 0 { ((cells.end - cell) / length).min(height - row % height) } else { 0 };
            if whole_rows > 0 && self.job.kernel.takes_whole_rows {
                self.whole_rows(row..row + whole_rows)?;
                cell += whole_rows * length;
            } else {
                let count = (length - start).min(cells.end - cell).min(piece);
                self.span(row, start..start + count)?;
                cell += count;
            }
        }
        Ok(std::mem::take(&mut self.reduced))
    }

    /// Takes the rows at which steps start, which must be in one plane.
    fn set_rows(&mut self, rows: Range<usize>) {
        let (plane, first) = (rows.start / self.job.shape[1], rows.start % self.job.shape[1]);
        self.set_row_param(ROW_POSITION, first);
        self.set_row_param(ROW_POSITION + 1, plane);
        self.set_row_param(LAST_ROW, first + rows.len() - 1);
    }

    /// Runs `body` on a rectangle that is at least as large as a step, in a kernel that `takes_whole_rows`.
    /// Gives the row and the first cell of the step at which it gave up.
    pub fn rectangle(&mut self, body: &Body, rows: Range<usize>, cells: Range<usize>) -> Result<Option<[usize; 2]>> {
        self.set_rows(rows.start..rows.end + 1 - body.plan.rows);
        self.set_row_param(END, cells.end);
        self.aim_at_rows(rows.start..rows.start + body.plan.rows);
        let (failure, length) =
            (self.steps(body, cells.start, cells.end - body.plan.lanes)?, self.job.shape[0] as isize);
        // In a picture, later rows have negative places.
        let place = failure.map(|place| place as i32 as isize);
        Ok(place.map(|place| [rows.start + place.div_euclid(length).unsigned_abs(), place.rem_euclid(length) as usize]))
    }

    /// Goes down the tile in strips one step wide, so that what its rows share stays in cache.
    pub fn run_tile(&mut self, [fastest, general]: [&Body; 2], tile: &Tile) -> Result<()> {
        let Tile { rows, columns, .. } = tile;
        let (width, height) = (fastest.plan.lanes.min(columns.len()), fastest.plan.rows);
        if rows.len() < height {
            return rows.clone().try_for_each(|row| self.span(tile.in_output(row), columns.clone()));
        }
        // A last step that would be too narrow or too short overlaps the one before instead.
        for left in columns.clone().step_by(width).map(|left| left.min(columns.end - width)) {
            self.set_row_param(END, left + width);
            for top in rows.clone().step_by(height).map(|top| top.min(rows.end - height)) {
                let stack = (top..top + height).map(|row| tile.in_output(row));
                self.set_rows(tile.in_output(top)..tile.in_output(top) + 1);
                if width < general.plan.lanes {
                    self.partial_stack(general, stack, left..left + width)?;
                    continue;
                }
                self.aim_at_rows(stack);
                if let Some(packer) = &mut self.packer {
                    self.pointers[self.job.buffers.len() + Service::Upcoming as usize] = packer.upcoming();
                }
                if width < fastest.plan.lanes || self.steps(fastest, left, left)?.is_some() {
                    self.steps(general, left, left + width - general.plan.lanes)?;
                }
            }
        }
        Ok(())
    }

    /// A stacked step that has fewer cells than lanes. It stores whole vectors, and so goes through scratch space.
    fn partial_stack(&mut self, body: &Body, rows: impl Iterator<Item = usize>, cells: Range<usize>) -> Result<()> {
        let (outputs, lines) = (self.outputs(), body.plan.lanes.div_ceil(Line::CELLS));
        self.scratch.resize(self.scratch.len().max(body.plan.rows * outputs.len() * lines), Line::default());
        self.pointers.truncate(self.job.buffers.len() + SERVICES);
        for (channel, output) in outputs.iter().cycle().take(body.plan.rows * outputs.len()).enumerate() {
            let first = self.scratch.as_mut_ptr().wrapping_add(channel * lines);
            self.pointers.push(first.cast::<u8>().wrapping_sub(cells.start * output.cell_size()));
        }
        self.steps(body, cells.start, cells.start)?;
        let places = rows.flat_map(|row| (0..outputs.len()).map(move |index| (index, row)));
        for ((index, row), made) in places.zip(self.scratch.chunks(lines)) {
            let size = outputs[index].cell_size();
            let first = self.row_start(index, row).wrapping_add(cells.start * size);
            // SAFETY: these cells lie within the output and belong to this thread. `made` has eight bytes for each lane.
            unsafe { first.copy_from_nonoverlapping(made.as_ptr().cast(), cells.len() * size) };
        }
        Ok(())
    }

    pub fn span(&mut self, row: usize, cells: Range<usize>) -> Result<()> {
        self.set_rows(row..row + 1);
        self.set_row_param(END, cells.end);
        let kernel = self.job.kernel;
        let lanes = kernel.general.plan.lanes;
        let left_over = if kernel.may_repeat_cells() && cells.len() >= lanes { 0 } else { cells.len() % lanes };
        let whole = cells.start..cells.end - left_over;
        if !whole.is_empty() {
            self.aim(row, whole.start, false);
            self.whole_steps(whole.clone())?;
            if kernel.uses_scratch {
                self.deliver(row, whole.clone(), false);
            }
        }
        if whole.end < cells.end {
            self.aim(row, whole.end, true);
            self.steps(&kernel.general, whole.end, whole.end)?;
            self.deliver(row, whole.end..cells.end, true);
        }
        Ok(())
    }

    /// Where the cells do not fill a last step, it overlaps the one before, if the kernel allows that.
    fn whole_steps(&mut self, cells: Range<usize>) -> Result<()> {
        let (kernel, Range { mut start, end }) = (self.job.kernel, cells.clone());
        let lanes = kernel.general.plan.lanes;
        // Each failure in a row doubles the general steps before the next try, which bounds the waste.
        let mut patience = lanes;
        while start < end {
            let mut general_end = end;
            if let Some(interior) = kernel.interior.as_ref().filter(|interior| interior.plan.lanes <= end - start) {
                let width = interior.plan.lanes;
                let last = end - width - if kernel.may_repeat_cells() { 0 } else { (end - start) % width };
                match self.steps(interior, start, last)? {
                    None => start = last + width,
                    Some(failed) => {
                        patience = if failed == start { 2 * patience } else { 2 * lanes };
                        // A last step that overlaps starts among cells that are done.
                        start += (failed - start).next_multiple_of(width);
                        general_end = end.min(start + patience / 2);
                    }
                }
            }
            if start < general_end {
                self.steps(&kernel.general, start.min(general_end - lanes), general_end - lanes)?;
                start = general_end;
            }
        }
        Ok(())
    }

    /// Gives the place of the step at which an interior body gave up.
    fn steps(&mut self, body: &Body, first: usize, last: usize) -> Result<Option<usize>> {
        let Compiled { function, panel_bytes } = self.job.kernel.compiled(body, self.job.stop)?;
        if *panel_bytes > self.packer.as_ref().map_or(0, |packer| packer.area().len()) {
            self.make_packer(*panel_bytes)?;
        }
        self.set_row_param(FIRST_STEP, first);
        self.set_row_param(LAST_STEP, last);
        // SAFETY: the code is this processor's. A job's parameters and buffers have been
        // checked against the program, the steps lie within the output, and the pointers have room for every lane of them.
        match unsafe { function.call(&self.params, &self.pointers) } {
            (0, _) => Ok(None),
            (status, step) if status == Trap::Retry as u32 => Ok(Some(step)),
            (status, _) if status == Trap::Stopped as u32 => self.job.stop.check().map(|()| None),
            (status, detail) => Err(trap_error(&self.job.kernel.program.interface, status, detail)),
        }
    }

    #[cold]
    fn make_packer(&mut self, area_bytes: usize) -> Result<()> {
        let elements = self.job.kernel.program.interface.buffers.iter().map(|buffer| buffer.element);
        let buffers = self.job.buffers.iter().copied().zip(elements).collect();
        let packer = self.packer.insert(Packer::new(buffers, area_bytes)?);
        let services = &mut self.pointers[self.job.buffers.len()..];
        services[Service::Panels as usize] = packer.area().as_ptr();
        services[Service::Upcoming as usize] = packer.area().as_ptr();
        services[Service::Packer as usize] = std::ptr::from_mut::<Packer>(packer).cast();
        Ok(())
    }

    /// Where the first cell of `row` is in an output.
    fn row_start(&self, index: usize, row: usize) -> *mut u8 {
        let ([length, rows, _], output) = (self.job.shape, &self.outputs()[index]);
        let row = if output.pixels { row - row % rows + (rows - 1 - row % rows) } else { row };
        self.job.outputs[index].wrapping_add(row * length * output.cell_size())
    }

    /// For outputs that are all stored in place.
    fn aim_at_rows(&mut self, rows: impl Iterator<Item = usize>) {
        self.pointers.truncate(self.job.buffers.len() + SERVICES);
        for row in rows {
            (0..self.outputs().len()).for_each(|index| self.pointers.push(self.row_start(index, row)));
        }
    }

    /// Points each channel at its output, or at scratch space that begins with cell `start`.
    fn aim(&mut self, row: usize, start: usize, is_partial: bool) {
        if !self.job.kernel.uses_scratch && !is_partial {
            return self.aim_at_rows(row..row + 1);
        }
        self.pointers.truncate(self.job.buffers.len() + SERVICES);
        let channels = self.outputs().iter().enumerate().flat_map(|output| std::iter::repeat_n(output, output.1.width));
        let total = channels.clone().count() * self.channel_lines;
        for (channel, (index, output)) in channels.enumerate() {
            let pointer = if is_stored_in_place(output) && !is_partial {
                self.row_start(index, row)
            } else {
                self.scratch.resize(total, Line::default());
                let first = self.scratch.as_mut_ptr().wrapping_add(channel * self.channel_lines);
                first.cast::<u8>().wrapping_sub(start * lane_bytes(output))
            };
            self.pointers.push(pointer);
        }
    }

    /// Takes what went to scratch space to the outputs.
    fn deliver(&mut self, row: usize, cells: Range<usize>, is_partial: bool) {
        let mut first_channel = 0;
        for (index, output) in self.outputs().iter().enumerate() {
            let channel = |channel: usize| {
                let scratch = &self.scratch[(first_channel + channel) * self.channel_lines..];
                &cast_slice::<Line, u8>(scratch)[..cells.len() * lane_bytes(output)]
            };
            if let Some(reduction) = output.reduce {
                self.reduced[index] =
                    reduction.combine(self.reduced[index], reduce(reduction, output.element, channel(0)));
            } else if is_partial || !is_stored_in_place(output) {
                let first = self.row_start(index, row).wrapping_add(cells.start * output.cell_size());
                // SAFETY: these cells lie within the output, and belong to this thread.
                interleave(
                    output,
                    unsafe { std::slice::from_raw_parts_mut(first, cells.len() * output.cell_size()) },
                    channel,
                );
            }
            first_channel += output.width;
        }
    }
}
