//! Runs many whole rows in a few calls of generated code.
//!
//! A stencil's interior body gives up at the same cells of every row: those near its ends. Finding
//! that out again for each row would take longer than a short row does. So the margins that one row
//! shows are tried for the next: the interior body takes the rectangle between them, and the general
//! one a strip on either side. They are only a guess. The interior body still checks every step.

use super::kernel::Body;
use super::rows::Worker;
use crate::error::Result;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// In cells. A body that gives up further in is not at an edge.
const WIDEST_MARGIN: usize = 64;
/// The strips should find what they read in cache.
const CELLS_AT_A_TIME: usize = 32 << 10;

/// The cells at the start and at the end of a row. A kernel keeps the last that any thread has found.
#[derive(Default)]
pub struct Margins([AtomicUsize; 2]);

impl Margins {
    fn get(&self) -> [usize; 2] {
        self.0.each_ref().map(|margin| margin.load(Relaxed))
    }

    fn set(&self, margins: [usize; 2]) {
        self.0.iter().zip(margins).for_each(|(kept, margin)| kept.store(margin, Relaxed));
    }
}

impl Worker<'_> {
    /// The rows are in one plane, of a kernel that `takes_whole_rows`.
    pub fn whole_rows(&mut self, rows: Range<usize>) -> Result<()> {
        let (kernel, length) = (self.job.kernel, self.job.shape[0]);
        // Each call starts afresh, since other arguments may need less.
        if rows.start == 0 {
            kernel.margins.set([0, 0]);
        }
        let interior = kernel.stencil.as_ref().filter(|body| body.plan.rows <= rows.len()).unwrap_or(kernel.widest());
        let (height, mut margins, mut row) = (interior.plan.rows, kernel.margins.get(), rows.start);
        while row < rows.end {
            row = row.min(rows.end - height);
            let inside = margins[0]..length.saturating_sub(margins[1]);
            if inside.len() < interior.plan.lanes {
                return (row..rows.end).try_for_each(|row| self.span(row, 0..length));
            }
            let end = rows.end.min(row + CELLS_AT_A_TIME.div_ceil(length).next_multiple_of(height));
            let failure = self.rectangle(interior, row..end, inside.clone())?;
            let done = row..failure.map_or(end, |[row, _]| row);
            for strip in [0..inside.start, inside.end..length] {
                if !strip.is_empty() && !done.is_empty() {
                    self.rectangle(&kernel.general, done.clone(), strip)?;
                }
            }
            row = done.end;
            let Some([_, step]) = failure else { continue };

            let is_at_edge = step < WIDEST_MARGIN || step + interior.plan.lanes + WIDEST_MARGIN > length;
            let found = if is_at_edge { self.find_margins(interior, row)? } else { None };
            match found.filter(|found| *found != margins) {
                Some(found) => {
                    margins = found;
                    kernel.margins.set(found);
                }
                None => {
                    for row in row..row + height {
                        self.span(row, 0..inside.start)?;
                        self.span(row, step..length)?;
                    }
                    row += height;
                }
            }
        }
        Ok(())
    }

    /// Tries single steps from each end of the row inwards, a vector at a time.
    fn find_margins(&mut self, interior: &Body, row: usize) -> Result<Option<[usize; 2]>> {
        let (width, vector) = (interior.plan.lanes, self.job.kernel.general.plan.lanes);
        let last_start = self.job.shape[0] - width;
        let mut find = |start_of: &dyn Fn(usize) -> usize| {
            for margin in (0..=WIDEST_MARGIN.min(last_start / 2)).step_by(vector) {
                if self
                    .rectangle(interior, row..row + interior.plan.rows, start_of(margin)..start_of(margin) + width)?
                    .is_none()
                {
                    return Ok(Some(margin));
                }
            }
            Result::Ok(None)
        };
        let Some(left) = find(&|margin| margin)? else { return Ok(None) };
        Ok(find(&|margin| last_start - margin)?.map(|right| [left, right]))
    }
}
