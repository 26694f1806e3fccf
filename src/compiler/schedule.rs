//! Decides how a group of a pipeline's steps runs as one: a band of rows at a time, through all of
//! its steps, so that what they pass to each other stays in cache and never exists at full size.
//!
//! A row is one position on a step's outermost axis, so a row of a 1-D step is one cell. Take a blur
//! that reads rows `y - 1` to `y + 1` of the step before it, and bands of 8 rows:
//!
//! | Band of the blur | Needs of the step before | Which then makes |
//! |---|---|---|
//! | 0..8  | 0..9  | 0..9  |
//! | 8..16 | 7..17 | 9..17, and keeps 7..9 |
//!
//! Each thread takes a stripe of consecutive bands, so rows are made twice only where stripes meet.
//! Nothing here runs a step, or knows an engine.

use super::analysis::Footprints;
use std::ops::Range;

/// A smaller result stays in cache by itself.
pub const LEAST_CELLS: usize = 1_000_000;
/// The steps' parts of one band share the second cache with the group's inputs and its result.
const BAND_BYTES: usize = 384 << 10;
/// With more work than this for each byte that is passed on, memory is not what the steps wait for.
const MOST_WORK_PER_BYTE: f64 = 100.0;
/// One part in this many of the work may be done twice.
const LEAST_USEFUL_SHARE: usize = 8;
/// A few for each thread even out the load.
const STRIPES_PER_THREAD: usize = 4;
/// Bands are a multiple of this where rows are cells, so that they fill whole vectors.
const WHOLE_VECTORS: usize = 32;

/// One step of a group. The last makes the group's result.
pub struct Member<'a> {
    pub footprints: &'a Footprints,
    /// They start with the size of the output.
    pub params: &'a [f64],
    pub cell_bytes: usize,
    /// The most that a cell takes.
    pub work: f64,
    /// For each buffer that an earlier member makes: the buffer's position, and that member's.
    pub producers: Vec<(usize, usize)>,
}

impl Member<'_> {
    fn axis(&self) -> usize {
        self.params[..3].iter().rposition(|length| *length > 1.0).unwrap_or(0)
    }

    pub fn rows(&self) -> usize {
        self.params[self.axis()] as usize
    }

    pub fn row_cells(&self) -> usize {
        self.params[..self.axis()].iter().product::<f64>() as usize
    }

    pub fn row_bytes(&self) -> usize {
        self.row_cells() * self.cell_bytes
    }

    fn cells(&self) -> usize {
        self.rows() * self.row_cells()
    }

    pub fn bytes(&self) -> usize {
        self.cells() * self.cell_bytes
    }

    /// The rows of each producer that `rows` of this step read.
    fn reads<'s>(
        &'s self,
        members: &'s [Member],
        rows: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + 's {
        let footprint = self.footprints.of_rows(self.params, self.axis(), rows);
        self.producers.iter().map(move |(buffer, producer)| {
            let (bytes, pitch) = (footprint.bytes(*buffer, members[*producer].bytes()), members[*producer].row_bytes());
            (*producer, bytes.start / pitch..bytes.end.div_ceil(pitch))
        })
    }
}

/// What a member does for one band.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Duty {
    /// The rows that later members read.
    pub needed: Range<usize>,
    /// It still has those before this one from the last band, and makes the rest.
    pub first_new: usize,
}

/// Each member's duty for `band` of the last. `held` has the rows that each of the others has now.
pub fn duties(members: &[Member], band: Range<usize>, held: &[Range<usize>]) -> Vec<Duty> {
    let mut duties = vec![Duty::default(); members.len()];
    duties[members.len() - 1].needed = band;
    for (index, member) in members.iter().enumerate().rev() {
        let Range { start, end } = duties[index].needed;
        let first_new = held.get(index).filter(|held| held.contains(&start)).map_or(start, |held| held.end.min(end));
        duties[index].first_new = first_new;
        if first_new == end || member.producers.is_empty() {
            continue;
        }
        for (producer, rows) in member.reads(members, first_new..end).filter(|(_, rows)| !rows.is_empty()) {
            let needed = &mut duties[producer].needed;
            *needed =
                if needed.start == needed.end { rows } else { needed.start.min(rows.start)..needed.end.max(rows.end) };
        }
    }
    duties
}

/// Whether a row of the last member reads only a small part of what the others make. A transpose does not.
pub fn reads_nearby(members: &[Member]) -> bool {
    let last = &members[members.len() - 1];
    probes(last.rows()).into_iter().all(|row| {
        last.reads(members, row..row + 1)
            .all(|(producer, rows)| rows.len() * LEAST_USEFUL_SHARE <= members[producer].rows())
    })
}

/// The rows on which estimates are made. They decide only how fast a group is, never what it reads.
fn probes(rows: usize) -> [usize; 3] {
    [0, rows / 2, rows - 1]
}

/// In rows of the last member.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub band: usize,
    pub stripe: usize,
}

/// `None` if the members are better run one by one.
pub fn schedule(members: &[Member], threads: usize) -> Option<Schedule> {
    let (last, inner) = members.split_last()?;
    let passed_on: usize = inner.iter().map(Member::bytes).sum();
    let work: f64 = members.iter().map(|member| member.cells() as f64 * member.work).sum();
    if inner.iter().all(|member| member.cells() < LEAST_CELLS) || work > MOST_WORK_PER_BYTE * passed_on as f64 {
        return None;
    }
    // What a stripe makes before its first row, which the stripe above it makes too.
    let bytes_for_row = |row: usize| -> usize {
        let duties = duties(members, row..row + 1, &[]);
        inner.iter().zip(duties).map(|(member, duty)| duty.needed.len() * member.row_bytes()).sum()
    };
    let lead = probes(last.rows()).into_iter().map(bytes_for_row).max()?;
    let stripes = (passed_on / LEAST_USEFUL_SHARE / lead.max(1)).min(threads * STRIPES_PER_THREAD) / threads * threads;

    let mut band = (BAND_BYTES / passed_on.div_ceil(last.rows())).max(1);
    if members.iter().any(|member| member.row_cells() == 1) {
        band = band.next_multiple_of(WHOLE_VECTORS);
    }
    (stripes > 0 && band * stripes <= last.rows())
        .then(|| Schedule { band, stripe: last.rows().div_ceil(stripes).next_multiple_of(band) })
}
