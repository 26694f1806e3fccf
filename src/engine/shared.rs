//! Memory that may change while it is borrowed: a `SharedArrayBuffer`, or an array that `Atomics` changes.
//!
//! A `&[u8]` promises that nothing writes to it, so Rust reaches these bytes only through atomics.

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

    /// The elements of an `Int32Array` or a `Uint32Array`.
    pub fn words(self) -> &'a [AtomicI32] {
        // SAFETY: any four atomic bytes are a valid `AtomicI32`, and `align_to` sees to the alignment.
        unsafe { self.0.align_to::<AtomicI32>() }.1
    }

    /// Takes on what a run changed in its copy. Other threads may be counting into the same words,
    /// and adding the difference loses none of their counts.
    pub fn add_changes(self, before: &[u8], after: &[u8]) {
        let copies = before.as_chunks::<4>().0.iter().zip(after.as_chunks::<4>().0);
        for (word, (before, after)) in self.words().iter().zip(copies) {
            if before != after {
                word.fetch_add(i32::from_ne_bytes(*after).wrapping_sub(i32::from_ne_bytes(*before)), Ordering::SeqCst);
            }
        }
    }
}
