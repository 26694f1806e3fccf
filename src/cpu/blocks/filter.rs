//! Picks elements: by a mask, or by their indices.

use super::numbers::{Number, by_element};
use super::{CHUNK, Crew, take, view, view_mut};
use crate::compiler::ir::Element;
use crate::error::Result;

/// A mask as one bit for each element, in chunks. A result's length must be known before it can be filled.
pub struct Mask(Vec<(Vec<u64>, usize)>);

impl Mask {
    pub fn of(element: Element, mask: &[u8], crew: Crew) -> Result<Mask> {
        fn of<T: Number>(mask: &[u8], crew: Crew) -> Result<Mask> {
            let pack = |chunk: &[T]| {
                let words: Vec<u64> = chunk.chunks(64).map(bits_of).collect();
                let count = words.iter().map(|word| word.count_ones() as usize).sum();
                (words, count)
            };
            crew.map(view::<T>(mask).chunks(CHUNK), pack).map(Mask)
        }
        by_element!(element, of(mask, crew))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|(_, count)| count).sum()
    }

    /// `kept` has room for `count` elements.
    pub fn apply(&self, element: Element, values: &[u8], kept: &mut [u8], crew: Crew) -> Result<()> {
        fn apply<T: Number>(mask: &Mask, values: &[u8], kept: &mut [u8], crew: Crew) -> Result<()> {
            let mut rest = view_mut::<T>(kept);
            let rooms = mask.0.iter().map(|(words, count)| (words, take(&mut rest, *count)));
            let copy = |(values, (words, room)): (&[T], (&Vec<u64>, &mut [T]))| {
                let mut room = room.iter_mut();
                for (values, mut word) in values.chunks(64).zip(words.iter().copied()) {
                    while word != 0 {
                        *room.next().expect("the bits have been counted") = values[word.trailing_zeros() as usize];
                        word &= word - 1;
                    }
                }
            };
            crew.map(view::<T>(values).chunks(CHUNK).zip(rooms), copy).map(drop)
        }
        by_element!(element, apply(self, values, kept, crew))
    }
}

/// Takes up to 64 elements. The first gives the lowest bit.
fn bits_of<T: Number>(values: &[T]) -> u64 {
    let mut flags = [0u8; 64];
    for (flag, value) in flags.iter_mut().zip(values) {
        *flag = u8::from(value.is_truthy());
    }
    // The product brings the lowest bit of each of eight bytes to the top byte.
    let squeezed = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |word, eight| word << 8 | squeezed(eight))
}

pub fn gather(element: Element, values: &[u8], indices: &[u32], picked: &mut [u8]) {
    fn gather<T: Number>(values: &[u8], indices: &[u32], picked: &mut [u8]) {
        let values = view::<T>(values);
        for (slot, index) in view_mut::<T>(picked).iter_mut().zip(indices) {
            *slot = values[*index as usize];
        }
    }
    by_element!(element, gather(values, indices, picked))
}
