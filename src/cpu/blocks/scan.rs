//! Running sums, in two passes: the total of each chunk, and then each chunk's sums from the totals before it.

use super::{CHUNK, Crew, view, view_mut};
use crate::compiler::Format;
use crate::compiler::ir::Element;
use crate::error::Result;
use bytemuck::Pod;
use std::ops::Add;

pub fn scan(format: Format, values: &[u8], is_exclusive: bool, sums: &mut [u8], crew: Crew) -> Result<()> {
    let job = Job { values, is_exclusive, sums, crew };
    // No sum of 2^31 integers of 32 bits overflows 64. A sum wraps to the same bits whether it is signed or not.
    match format.element {
        Element::U8 if format.clamps => job.run(|sum: i64| sum.min(255) as u8),
        Element::I8 | Element::U8 => job.run(|sum: i64| sum as u8),
        Element::I16 | Element::U16 => job.run(|sum: i64| sum as u16),
        Element::I32 | Element::U32 => job.run(|sum: i64| sum as i32),
        Element::F32 => job.run(|sum: f64| sum as f32),
        Element::F64 => job.run(|sum: f64| sum),
    }
}

struct Job<'a> {
    values: &'a [u8],
    is_exclusive: bool,
    sums: &'a mut [u8],
    crew: Crew<'a>,
}

impl Job<'_> {
    fn run<T, Sum>(self, store: impl Fn(Sum) -> T + Sync) -> Result<()>
    where
        T: Pod + Send + Sync + Into<Sum>,
        Sum: Copy + Default + Send + Add<Output = Sum>,
    {
        let Job { values, is_exclusive, sums, crew } = self;
        let chunks = view::<T>(values).chunks(CHUNK);
        let totals = crew.map(chunks.clone(), total::<T, Sum>)?;
        let starts = totals.into_iter().scan(Sum::default(), |sum, total| Some(std::mem::replace(sum, *sum + total)));
        let pieces = chunks.zip(view_mut::<T>(sums).chunks_mut(CHUNK)).zip(starts);
        let fill = |((values, sums), mut sum): ((&[T], &mut [T]), Sum)| {
            let first = usize::from(is_exclusive);
            sums[0] = store(sum);
            for (value, slot) in values.iter().zip(&mut sums[first..]) {
                sum = sum + (*value).into();
                *slot = store(sum);
            }
        };
        crew.map(pieces, fill).map(drop)
    }
}

/// Keeps several sums side by side, since each addition must wait for the one before it.
fn total<T: Copy + Into<Sum>, Sum: Copy + Default + Add<Output = Sum>>(values: &[T]) -> Sum {
    let (rows, rest) = values.as_chunks::<16>();
    let mut sums = [Sum::default(); 16];
    for row in rows {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum = *sum + (*value).into();
        }
    }
    sums.into_iter().chain(rest.iter().map(|value| (*value).into())).fold(Sum::default(), Add::add)
}
