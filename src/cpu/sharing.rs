//! Cuts the output into pieces, and shares them among threads.

use super::atomics::MAX_LANES;
use super::pool::{self, Pieces};
use super::rows::{Job, Worker};
use super::tiles::Tiles;
use crate::compiler::ir::ParamId;
use crate::engine::Few;
use crate::error::Result;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Instructions, counted as `tuning::cost` does, that pay for waking another thread, or for handing out a piece.
const WORK_PER_THREAD: f64 = 4e5;
/// Smaller pieces even out the load when cells differ in cost.
const PIECES_PER_THREAD: usize = 32;
const REDUCED_PIECES: usize = 256;
/// A stop is noticed between pieces.
const LONGEST_PIECE: usize = 1 << 20;
/// A longer row is reduced in segments, so that threads can share it.
const ROW_SEGMENT: usize = 1 << 14;

/// How many threads a job is worth, and about how many pieces they should share.
struct Division {
    threads: usize,
    pieces: usize,
}

impl Division {
    fn of(job: &Job, cells: usize, may_use_threads: bool) -> Self {
        let worth = (cells as f64 * job.kernel.cost / WORK_PER_THREAD) as usize;
        let threads = if may_use_threads { worth.clamp(1, pool::thread_count()) } else { 1 };
        Division { threads, pieces: worth.clamp(threads, threads * PIECES_PER_THREAD) / threads * threads }
    }
}

/// The cells of a piece, if there are to be about `count`.
fn piece_length(job: &Job, cells: usize, count: usize) -> usize {
    let piece = (cells / count).clamp(1, LONGEST_PIECE);
    let height = job.kernel.stencil.as_ref().map_or(1, |body| body.plan.rows);
    piece.next_multiple_of(if piece >= job.shape[0] { height * job.shape[0] } else { job.kernel.widest().plan.lanes })
}

/// The cells of a reduction's piece. They decide how it rounds, so they depend only on the size of the output: not on the
/// threads, nor on a cell's cost or a step's width, which fusing the kernel with others changes. Unless rows are
/// few, a piece is whole rows of the outermost axis, and so can be a band of a pipeline.
pub fn reduced_piece(size: [usize; 3]) -> usize {
    let cells: usize = size.iter().product();
    let piece = (cells / REDUCED_PIECES).clamp(MAX_LANES, LONGEST_PIECE);
    let row = cells / size.into_iter().rfind(|length| *length > 1).unwrap_or(1);
    piece.next_multiple_of(if row > 1 && row <= 4 * piece { row } else { MAX_LANES })
}

fn reduces(job: &Job) -> bool {
    job.kernel.program.interface.outputs[0].reduce.is_some()
}

/// Gives a number for each output, if they are reduced.
#[inline]
pub(super) fn run(job: &Job, may_use_threads: bool) -> Result<Few<f64>> {
    let cells = job.shape.iter().product::<usize>();
    let is_small = (cells as f64) * job.kernel.cost < 2.0 * WORK_PER_THREAD;
    if is_small && job.kernel.stacked_general.is_none() && !reduces(job) {
        run_here(job, 0..cells)
    } else {
        run_in_pieces(job, cells, may_use_threads)
    }
}

#[inline]
pub(super) fn run_here(job: &Job, cells: Range<usize>) -> Result<Few<f64>> {
    let mut worker = Worker::new(job);
    worker.prepare()?;
    worker.run(cells)
}

fn run_in_pieces(job: &Job, cells: usize, may_use_threads: bool) -> Result<Few<f64>> {
    let outputs = &job.kernel.program.interface.outputs;
    let (Division { threads, pieces: wanted }, reduces) = (Division::of(job, cells, may_use_threads), reduces(job));
    if let Some(general) = &job.kernel.stacked_general {
        let stacked = job.kernel.stacked.as_ref().unwrap_or(general);
        let tiles = Tiles::new(
            job.shape,
            stacked.plan,
            if threads == 1 { 1 } else { threads * PIECES_PER_THREAD },
            LONGEST_PIECE,
        );
        share(job, tiles.count(), threads, |worker, index| worker.run_tile([stacked, general], &tiles.get(index)))?;
        return Ok(Few::new());
    }
    if threads == 1 && !reduces && cells <= LONGEST_PIECE {
        return run_here(job, 0..cells);
    }
    let size = ParamId::OUTPUT_SIZE.map(|size| job.params[size.index()] as usize);
    let piece = if reduces { reduced_piece(size) } else { piece_length(job, cells, wanted) };
    let count = cells.div_ceil(piece);
    let parts = vec![OnceLock::new(); if reduces { count } else { 0 }];
    share(job, count, threads, |worker, index| {
        let part = worker.run(index * piece..cells.min((index + 1) * piece))?;
        parts.get(index).inspect(|slot| _ = slot.set(part));
        Ok(())
    })?;
    let combined = outputs.iter().filter_map(|output| output.reduce).enumerate().map(|(index, reduction)| {
        parts
            .iter()
            .filter_map(OnceLock::get)
            .fold(reduction.identity(), |all, part| reduction.combine(all, part[index]))
    });
    Ok(combined.collect())
}

/// Gives each output's number for every row. Segments decide how a sum rounds, and depend only on the row's length.
pub(super) fn reduce_rows(job: &Job, may_use_threads: bool) -> Result<Vec<Vec<f64>>> {
    let outputs = &job.kernel.program.interface.outputs;
    let (cells, length) = (job.shape.iter().product::<usize>(), job.params[ParamId::OUTPUT_SIZE[0].index()] as usize);
    let segments_in_row = length.div_ceil(ROW_SEGMENT);
    let segments = cells / length * segments_in_row;
    let Division { threads, pieces } = Division::of(job, cells, may_use_threads);
    let segments_in_piece = segments.div_ceil(pieces).min(LONGEST_PIECE / length.min(ROW_SEGMENT));

    // The bits of a double for each output and segment.
    let outcomes: Vec<Vec<AtomicU64>> =
        outputs.iter().map(|_| (0..segments).map(|_| AtomicU64::new(0)).collect()).collect();
    share(job, segments.div_ceil(segments_in_piece), threads, |worker, piece| {
        for segment in piece * segments_in_piece..segments.min((piece + 1) * segments_in_piece) {
            let (row_start, start) = (segment / segments_in_row * length, segment % segments_in_row * ROW_SEGMENT);
            let numbers = worker.run(row_start + start..row_start + length.min(start + ROW_SEGMENT))?;
            for (number, outcomes) in numbers.into_iter().zip(&outcomes) {
                outcomes[segment].store(number.to_bits(), Ordering::Relaxed);
            }
        }
        Ok(())
    })?;

    let reductions = outputs.iter().filter_map(|output| output.reduce);
    let combined = reductions.zip(&outcomes).map(|(reduction, outcomes)| {
        let take = |all, part: &AtomicU64| reduction.combine(all, f64::from_bits(part.load(Ordering::Relaxed)));
        outcomes.chunks(segments_in_row).map(|row| row.iter().fold(reduction.identity(), take)).collect()
    });
    Ok(combined.collect())
}

/// Calls `run_piece` once with each number below `count`, on up to `threads` threads.
fn share(
    job: &Job,
    count: usize,
    threads: usize,
    run_piece: impl Fn(&mut Worker, usize) -> Result<()> + Sync,
) -> Result<()> {
    let pieces = Pieces::new(count, threads);
    // A thread that gets no memory leaves its pieces to the others, so a run that has begun also ends.
    let (has_begun, refusal) = (AtomicBool::new(false), OnceLock::new());
    pool::run_on(pieces.shares(), &|thread| {
        let mut worker = Worker::new(job);
        if let Err(error) = worker.prepare() {
            return drop(refusal.set(error));
        }
        has_begun.store(true, Ordering::Relaxed);
        let outcome = pieces.for_thread(thread).try_for_each(|index| {
            job.stop.check()?;
            run_piece(&mut worker, index)
        });
        // One cell's failure stops the others too.
        outcome.unwrap_or_else(|error| job.stop.request(error));
    });
    job.stop.check()?;
    refusal.into_inner().filter(|_| !has_begun.into_inner()).map_or(Ok(()), Err)
}
