//! The largest elements. Each thread keeps candidates, and the least of its best `k` so far is the bar for the
//! next. Nearly all elements fall short of that, which a few vector instructions show for many at once.

use super::numbers::{Number, by_element};
use super::{CHUNK, Crew, view};
use crate::compiler::ir::Element;
use crate::error::Result;
use std::cmp::Ordering;

/// The elements that are compared with the bar together.
const GLANCE: usize = 32;

/// Gives their indices: largest first, and ties by index.
pub fn top_k(element: Element, values: &[u8], k: usize, crew: Crew) -> Result<Vec<u32>> {
    by_element!(element, find(values, k, crew))
}

fn find<T: Number>(values: &[u8], k: usize, crew: Crew) -> Result<Vec<u32>> {
    let values = view::<T>(values);
    let k = k.min(values.len());
    if k == 0 {
        return Ok(Vec::new());
    }
    let length = values.len().div_ceil(crew.threads()).clamp(CHUNK, 256 * CHUNK);
    let pieces = values.chunks(length).zip((0..).step_by(length));
    let mut best = crew.map(pieces, |(values, first)| candidates(values, first, k))?.concat();
    keep_best(&mut best, k);
    best.sort_unstable_by(order);
    Ok(best.into_iter().map(|(_, index)| index).collect())
}

/// Candidates are never NaN.
fn order<T: Number>((a, a_index): &(T, u32), (b, b_index): &(T, u32)) -> Ordering {
    b.partial_cmp(a).unwrap_or(Ordering::Equal).then(a_index.cmp(b_index))
}

/// Gives the least that it kept, if it had more than `k`.
fn keep_best<T: Number>(best: &mut Vec<(T, u32)>, k: usize) -> Option<T> {
    let least = (best.len() > k).then(|| best.select_nth_unstable_by(k - 1, order).1.0);
    best.truncate(k);
    least
}

fn candidates<T: Number>(values: &[T], first: usize, k: usize) -> Vec<(T, u32)> {
    let (mut best, mut bar) = (Vec::new(), None::<T>);
    for (glance, start) in values.chunks(GLANCE).zip((first..).step_by(GLANCE)) {
        // A later element that only equals the bar loses the tie.
        if bar.is_some_and(|bar| !glance.iter().fold(false, |any, value| any | (*value > bar))) {
            continue;
        }
        let passes = |value: &T| bar.map_or(!value.is_nan(), |bar| *value > bar);
        best.extend(glance.iter().copied().zip(start as u32..).filter(|(value, _)| passes(value)));
        if best.len() > 2 * k {
            bar = keep_best(&mut best, k);
        }
    }
    keep_best(&mut best, k);
    best
}
