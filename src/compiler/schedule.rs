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
//! A stencil that wraps around also needs a few rows from the other end, in the first and the last band.
//! Nothing here runs a step, or knows an engine.

use super::analysis::Footprints;
use smallvec::SmallVec;
use std::ops::Range;

/// However many threads share a larger result, it is not worth its memory.
const LARGEST_STORED: usize = 4 << 20;
/// The steps' parts of one band fill the cache, but none has more than one part in this many of it. That is enough
/// to make up for starting a step, and for moving the rows that it keeps.
const MEMBER_SHARE: usize = 8;
/// With more work than this for each byte that is passed on, memory is not what the steps wait for.
const MOST_WORK_PER_BYTE: f64 = 100.0;
/// One part in this many of the work may be done twice.
const LEAST_USEFUL_SHARE: usize = 8;
/// A stripe is at most this share of what is left for each thread. They get shorter, so the threads end together.
const STRIPE_SHARE: usize = 2;
/// Bands are a multiple of this where rows are cells, so that they fill whole vectors.
pub const WHOLE_VECTORS: usize = 64;
/// Otherwise they are a multiple of this, since an engine may compute so many rows together.
pub const WHOLE_STEPS: usize = 4;

/// One step of a group. The last makes the group's result.
pub struct Member<'a> {
    pub footprints: &'a Footprints,
    /// They start with the size of the output.
    pub params: &'a [f64],
    pub cell_bytes: usize,
    /// Whether its last row comes first in memory, as a picture's does.
    pub is_upside_down: bool,
    /// If it is reduced: the rows that give one partial result. Each band must be just those.
    pub reduced_rows: Option<usize>,
    /// The most that a cell takes.
    pub work: f64,
    /// For each buffer that an earlier member makes: the buffer's position, and that member's.
    pub producers: Vec<(usize, usize)>,
}

impl Member<'_> {
    pub fn axis(&self) -> usize {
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

    /// What `rows` of its result take, from the start of a band on.
    pub fn result_bytes(&self, rows: usize) -> usize {
        self.reduced_rows.map_or(rows * self.row_bytes(), |each| rows.div_ceil(each) * size_of::<f64>())
    }

    /// Adds the rows of each producer that `rows` of this step read to `needed`, which is by member.
    fn add_reads(&self, members: &[Member], rows: Range<usize>, needed: &mut [Rows]) {
        let footprint = self.footprints.of_rows(self.params, self.axis(), rows.clone());
        let of_producer = |&(buffer, producer): &(usize, usize)| {
            let pitch = members[producer].row_bytes();
            footprint
                .bytes(buffer, members[producer].bytes())
                .map(move |bytes| (producer, bytes.start / pitch..bytes.end.div_ceil(pitch)))
        };
        let reads = || self.producers.iter().flat_map(of_producer);
        // Where an index wraps around, its interval is the whole array. Each half of the rows may show less.
        let is_loose = reads().any(|(producer, read)| read.len() == members[producer].rows());
        if is_loose && rows.len() > 1 && 2 * rows.len() < self.rows() {
            let middle = rows.start + rows.len() / 2;
            self.add_reads(members, rows.start..middle, needed);
            self.add_reads(members, middle..rows.end, needed);
        } else {
            reads()
                .for_each(|(producer, read)| needed[producer].add(read, members[producer].rows() / LEAST_USEFUL_SHARE));
        }
    }
}

/// Runs of rows that lie far apart. There is nearly always one.
#[derive(Clone, Default)]
pub struct Rows(SmallVec<[Range<usize>; 2]>);

impl Rows {
    /// Runs that are no further apart than `gap` become one.
    fn add(&mut self, mut rows: Range<usize>, gap: usize) {
        self.0.retain(|other| {
            let is_far = other.end + gap < rows.start || rows.end + gap < other.start;
            if !is_far {
                rows = rows.start.min(other.start)..rows.end.max(other.end);
            }
            is_far
        });
        self.0.push(rows);
    }

    fn count(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }
}

/// What a member does for one band.
#[derive(Clone, Default)]
pub struct Duty {
    /// The longest run of the rows that later members read.
    pub needed: Range<usize>,
    /// It still has those before this one from the last band, and makes the rest.
    pub first_new: usize,
    /// The other runs, which it makes anew for each band that needs them.
    far: Rows,
}

impl Duty {
    pub fn to_make(&self) -> impl Iterator<Item = Range<usize>> {
        self.far
            .0
            .iter()
            .cloned()
            .chain(std::iter::once(self.first_new..self.needed.end))
            .filter(|rows| !rows.is_empty())
    }
}

/// Each member's duty for `band` of the last. `held` has the rows that each of the others has now.
pub fn duties(members: &[Member], band: Range<usize>, held: &[Range<usize>]) -> Vec<Duty> {
    let (mut needed, mut duties) = (vec![Rows::default(); members.len()], vec![Duty::default(); members.len()]);
    needed[members.len() - 1].add(band, 0);
    for (index, member) in members.iter().enumerate().rev() {
        let mut far = std::mem::take(&mut needed[index]);
        far.0.sort_by_key(Range::len);
        let Some(Range { start, end }) = far.0.pop() else { continue };
        let first_new = held.get(index).filter(|held| held.contains(&start)).map_or(start, |held| held.end.min(end));
        duties[index] = Duty { needed: start..end, first_new, far };
        if !member.producers.is_empty() {
            duties[index].to_make().for_each(|rows| member.add_reads(members, rows, &mut needed));
        }
    }
    duties
}

/// Whether a row of the last member reads only a small part of what the others make, and away from
/// the edges only one run of it. A transpose does not, nor does a step that reads a fixed row too.
pub fn reads_nearby(members: &[Member]) -> bool {
    let last = &members[members.len() - 1];
    probes(last.rows()).into_iter().all(|row| {
        let mut needed = vec![Rows::default(); members.len()];
        last.add_reads(members, row..row + 1, &mut needed);
        let is_at_edge = row == 0 || row + 1 == last.rows();
        let is_nearby = |(rows, member): (&Rows, &Member)| {
            rows.count() * LEAST_USEFUL_SHARE <= member.rows() && (is_at_edge || rows.0.len() <= 1)
        };
        needed.iter().zip(members).all(is_nearby)
    })
}

/// The rows on which estimates are made. They decide only how fast a group is, never what it reads.
fn probes(rows: usize) -> [usize; 4] {
    [0, rows / 3, 2 * rows / 3, rows - 1]
}

#[derive(Clone, Copy)]
pub struct Machine {
    pub threads: usize,
    /// For each thread.
    pub cache_bytes: usize,
}

impl Machine {
    /// Whether a result of this size, and the next step's, stay in the threads' caches without any help.
    pub fn holds(self, bytes: usize) -> bool {
        bytes < LARGEST_STORED && 2 * bytes < self.threads * self.cache_bytes
    }
}

/// In rows of the last member.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub band: usize,
    shortest_stripe: usize,
    threads: usize,
}

impl Schedule {
    /// The height of the next stripe, with `rows` still to be handed out.
    pub fn stripe(&self, rows: usize) -> usize {
        let share = if self.threads == 1 { rows } else { rows / self.threads / STRIPE_SHARE };
        share.max(self.shortest_stripe).next_multiple_of(self.band)
    }
}

/// Why members are better run one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoGain {
    TooMuchWork,
    TooFewRows,
}

/// There are at least two members.
pub fn schedule(members: &[Member], Machine { threads, cache_bytes }: Machine) -> Result<Schedule, NoGain> {
    let (last, inner) = (&members[members.len() - 1], &members[..members.len() - 1]);
    let passed_on: usize = inner.iter().map(Member::bytes).sum();
    let work: f64 = members.iter().map(|member| member.cells() as f64 * member.work).sum();
    if work > MOST_WORK_PER_BYTE * passed_on as f64 {
        return Err(NoGain::TooMuchWork);
    }
    // What a stripe makes before its first row, which the stripe above it makes too.
    let bytes_for_row = |row: usize| -> usize {
        let duties = duties(members, row..row + 1, &[]);
        inner.iter().zip(duties).map(|(member, duty)| (duty.needed.len() + duty.far.count()) * member.row_bytes()).sum()
    };
    let lead = probes(last.rows()).into_iter().map(bytes_for_row).fold(1, usize::max);
    if passed_on / LEAST_USEFUL_SHARE / lead < threads {
        return Err(NoGain::TooFewRows);
    }
    // Only the last few are this short, and they do a third of their work twice.
    let shortest_stripe = 2 * lead.div_ceil(passed_on.div_ceil(last.rows()));

    let longest_row = members.iter().map(|member| member.bytes().div_ceil(last.rows())).fold(1, usize::max);
    let band = (cache_bytes / passed_on.div_ceil(last.rows())).min(cache_bytes / MEMBER_SHARE / longest_row);
    let band = match members.iter().any(|member| member.row_cells() == 1) {
        _ if let Some(rows) = last.reduced_rows => rows,
        true => band.max(1).next_multiple_of(WHOLE_VECTORS),
        false if band < WHOLE_STEPS => band.max(1),
        false => band / WHOLE_STEPS * WHOLE_STEPS,
    };
    Ok(Schedule { band, shortest_stripe, threads })
}
