//! A stable radix sort, in two stages.
//!
//! Moving elements to many places in a large array is slow, since each lands in another cache line. So that is done
//! only once: all threads deal the elements into buckets, each for a range of keys and small enough to stay in cache.
//! Then each bucket is sorted by one thread, a digit at a time from the lowest.

use super::numbers::{Key, Number, by_element};
use super::{CHUNK, Crew, take, view, view_mut};
use crate::compiler::ir::Element;
use crate::cpu::storage::HostStorage;
use crate::error::Result;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// The top bits of a key that decide its bucket. Floats crowd into a few exponents, so it takes many to part them.
const TOP_BITS: u32 = 16;
/// Neighbouring top digits share a bucket until it has this many elements, or its share of `MOST_BUCKETS`.
const BUCKET: usize = 1 << 13;
const MOST_BUCKETS: usize = 1 << 10;
const WIDEST_DIGIT: u32 = 11;
/// Up to here, comparing is faster than counting.
const FEW: usize = 256;

pub fn sort(element: Element, values: &[u8], sorted: &mut [u8], crew: Crew) -> Result<()> {
    fn sort<T: Number>(values: &[u8], sorted: &mut [u8], crew: Crew) -> Result<()> {
        let buckets = deal(view::<T>(values), |value, _| value, view_mut(sorted), crew)?;
        crew.map(buckets.into_iter(), |bucket| sort_bucket(bucket, |value: T| value.key())).map(drop)
    }
    by_element!(element, sort(values, sorted, crew))
}

/// A key and its element's index, with no padding between them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Ranked<K>(K, u32);

pub fn argsort(element: Element, values: &[u8], order: &mut [u8], crew: Crew) -> Result<()> {
    fn argsort<T: Number>(values: &[u8], order: &mut [u8], crew: Crew) -> Result<()> {
        let (values, mut order) = (view::<T>(values), view_mut::<u32>(order));
        let mut room = HostStorage::new(values.len() * size_of::<Ranked<T::Key>>())?;
        let buckets = deal(values, |value, index| Ranked(value.key(), index), view_mut(room.bytes_mut()), crew)?;
        let pieces = buckets.into_iter().map(|bucket| (take(&mut order, bucket.len()), bucket));
        let finish = |(order, bucket): (&mut [u32], &mut [Ranked<T::Key>])| {
            sort_bucket(bucket, |ranked| ranked.0);
            order.iter_mut().zip(bucket).for_each(|(slot, ranked)| *slot = ranked.1);
        };
        crew.map(pieces, finish).map(drop)
    }
    by_element!(element, argsort(values, order, crew))
}

/// The bits that are set in any key, and those that are set in all.
fn union_and_common<K: Key>(keys: impl Iterator<Item = K>) -> (K, K) {
    keys.fold((K::zeroed(), !K::zeroed()), |(any, all), key| (any | key, all & key))
}

/// From the lowest bit in which keys differ to the highest.
fn differing_bits<K: Key>((any, all): (K, K)) -> Range<u32> {
    let bits: u64 = (any & !all).into();
    bits.trailing_zeros()..64 - bits.leading_zeros()
}

/// Puts an item for each value into `room`, and gives that cut into buckets. No key in a bucket is larger than one
/// in the next, and items keep their order within each.
fn deal<'a, T: Number, Item: Send>(
    values: &[T],
    item_of: impl Fn(T, u32) -> Item + Sync,
    mut room: &'a mut [Item],
    crew: Crew,
) -> Result<Vec<&'a mut [Item]>> {
    if values.len() <= CHUNK {
        room.iter_mut().zip(values).zip(0..).for_each(|((slot, value), index)| *slot = item_of(*value, index));
        return Ok(vec![room]);
    }
    let length = values.len().div_ceil(2 * crew.threads()).clamp(CHUNK, 64 * CHUNK);
    let bits = crew.map(values.chunks(length), |piece| union_and_common(piece.iter().map(|value| value.key())))?;
    let bits = bits.into_iter().reduce(|a, b| (a.0 | b.0, a.1 & b.1)).map_or(0..0, differing_bits);
    let shift = bits.end.saturating_sub(TOP_BITS);
    let digit = |value: &T| (value.key().into() >> shift) as u16 as usize;
    let counts = crew.map(values.chunks(length), |piece| {
        let mut counts = vec![0u32; 1 << TOP_BITS];
        piece.iter().for_each(|value| counts[digit(value)] += 1);
        counts
    })?;

    // For each bucket, how many elements each piece has for it.
    let mut shares = vec![vec![0; counts.len()]];
    let (mut bucket_of, mut filled) = (vec![0u16; 1 << TOP_BITS], 0);
    for (digit, bucket) in bucket_of.iter_mut().enumerate() {
        let total: usize = counts.iter().map(|counts| counts[digit] as usize).sum();
        if filled > 0 && filled + total > BUCKET.max(values.len() / MOST_BUCKETS) {
            shares.push(vec![0; counts.len()]);
            filled = 0;
        }
        (*bucket, filled) = (shares.len() as u16 - 1, filled + total);
        shares[usize::from(*bucket)]
            .iter_mut()
            .zip(&counts)
            .for_each(|(share, counts)| *share += counts[digit] as usize);
    }

    let mut places: Vec<Vec<_>> = counts.iter().map(|_| Vec::new()).collect();
    let mut rest = &mut *room;
    for bucket in &shares {
        places.iter_mut().zip(bucket).for_each(|(places, share)| places.push(take(&mut rest, *share).iter_mut()));
    }
    let pieces = values.chunks(length).zip((0..).step_by(length)).zip(places);
    crew.map(pieces, |((piece, first), mut places)| {
        for (index, value) in piece.iter().enumerate() {
            let place = places[usize::from(bucket_of[digit(value)])].next().expect("the elements have been counted");
            *place = item_of(*value, (first + index) as u32);
        }
    })?;
    Ok(shares.iter().map(|bucket| take(&mut room, bucket.iter().sum())).collect())
}

fn sort_bucket<Item: Copy, K: Key>(items: &mut [Item], key: impl Fn(Item) -> K) {
    if items.len() <= FEW {
        return items.sort_by_key(|item| key(*item));
    }
    let bits = differing_bits(union_and_common(items.iter().map(|item| key(*item))));
    if bits.is_empty() {
        return;
    }
    let passes = (bits.len() as u32).div_ceil(WIDEST_DIGIT);
    let width = (bits.len() as u32).div_ceil(passes);
    let mut spare = items.to_vec();
    // Each pass goes from one of the two to the other, and the last must end in `items`.
    let (mut from, mut to) = if passes.is_multiple_of(2) { (items, &mut spare[..]) } else { (&mut spare[..], items) };
    for shift in bits.step_by(width as usize) {
        let mut places = [0u32; 1 << WIDEST_DIGIT];
        let mask = ((1 << width) - 1) & (places.len() - 1);
        let digit = |item: &Item| (key(*item).into() >> shift) as usize & mask;
        from.iter().for_each(|item| places[digit(item)] += 1);
        places[..=mask].iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for item in from.iter() {
            let place = &mut places[digit(item)];
            to[*place as usize] = *item;
            *place += 1;
        }
        (from, to) = (to, from);
    }
}
