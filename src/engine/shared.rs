//! Memory that may change while it is borrowed: a `SharedArrayBuffer`, or an array that `Atomics` changes.
//!
//! A `&[u8]` promises that nothing writes to it, so Rust reaches these bytes only through atomics.

use crate::compiler::ir::Element;
use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU64, Ordering};

#[derive(Clone, Copy)]
pub struct SharedMemory<'a>(pub &'a [AtomicU8]);

impl<'a> SharedMemory<'a> {
    pub fn size(self) -> usize {
        self.0.len()
    }

    /// For generated code. It checks each index after it has loaded it, so a racing write can give it
    /// another number, but cannot lead it to other memory.
    pub fn as_ptr(self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    /// `bytes` has the same size.
    pub fn copy_to(self, bytes: &mut [u8]) {
        // SAFETY: any eight atomic bytes are a valid `AtomicU64`, and `align_to` sees to the alignment.
        let (head, middle, tail) = unsafe { self.0.align_to::<AtomicU64>() };
        let (first_bytes, rest) = bytes.split_at_mut(head.len());
        let (middle_bytes, last_bytes) = rest.split_at_mut(8 * middle.len());
        for (to, from) in middle_bytes.as_chunks_mut::<8>().0.iter_mut().zip(middle) {
            *to = from.load(Ordering::Relaxed).to_ne_bytes();
        }
        for (to, from) in first_bytes.iter_mut().zip(head).chain(last_bytes.iter_mut().zip(tail)) {
            *to = from.load(Ordering::Relaxed);
        }
    }

    /// The words of an array that `Atomics` changes.
    pub fn words(self) -> &'a [AtomicI32] {
        // SAFETY: any four atomic bytes are a valid `AtomicI32`, and `align_to` sees to the alignment.
        unsafe { self.0.align_to::<AtomicI32>() }.1
    }

    /// Takes on what a run changed in its copy. Other threads may be counting into the same words,
    /// and adding the difference loses none of their counts.
    pub fn add_changes(self, element: Element, before: &[u8], after: &[u8]) {
        if element.scalar().is_float() {
            let number = |bytes: &[u8]| match <[u8; 4]>::try_from(bytes) {
                Ok(single) => f64::from(f32::from_ne_bytes(single)),
                Err(_) => bytemuck::pod_read_unaligned(bytes),
            };
            let pairs = before.chunks(element.size()).zip(after.chunks(element.size())).enumerate();
            for (index, (before, after)) in pairs.filter(|(_, (before, after))| before != after) {
                let (before, after) = (number(before), number(after));
                // Adding the difference would round, so that is only for an element that another thread has changed.
                let changed = |now: f64| if now.to_bits() == before.to_bits() { after } else { now + (after - before) };
                update_number(self.words(), element, index, changed);
            }
            return;
        }
        let copies = before.as_chunks::<4>().0.iter().zip(after.as_chunks::<4>().0);
        for (word, (before, after)) in self.words().iter().zip(copies) {
            if before != after {
                word.fetch_add(i32::from_ne_bytes(*after).wrapping_sub(i32::from_ne_bytes(*before)), Ordering::SeqCst);
            }
        }
    }
}

/// Changes one element of four or eight bytes in `words`, as one atomic step. An index out of range does nothing.
#[inline]
pub fn update_number(words: &[AtomicI32], element: Element, index: usize, change: impl Fn(f64) -> f64) {
    let order = Ordering::SeqCst;
    if element == Element::F64 {
        // SAFETY: any two atomic words are a valid `AtomicU64`. A `Float64Array` is aligned, so none is skipped.
        let Some(double) = unsafe { words.align_to::<AtomicU64>() }.1.get(index) else { return };
        _ = double
            .try_update(order, order, |old| Some(change(f64::from_bits(old)).to_bits()).filter(|new| *new != old));
    } else if let Some(word) = words.get(index) {
        let changed = |old: i32| match element {
            Element::F32 => (change(f32::from_bits(old as u32).into()) as f32).to_bits() as i32,
            Element::U32 => change((old as u32).into()) as u32 as i32,
            _ => change(old.into()) as i32,
        };
        // Most minima and maxima change nothing, and then need not own the cache line.
        _ = word.try_update(order, order, |old| Some(changed(old)).filter(|new| *new != old));
    }
}
