//! Makes the copies that `panels` plans. Generated code fills in a `Request`, and calls `pack`.

#[cfg(target_arch = "x86_64")]
mod avx;

use super::storage::HostStorage;
use crate::engine::Few;
use crate::error::Result;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// What one thread has for all of its panels. More would not stay in the second cache.
pub const AREA_WORDS: usize = 1 << 18;

/// `panel[iteration][lane] = buffer[offset + iteration * by_iteration + lane * by_lane]`
///
/// The fields are in the order that `emit` writes them: two of its own, then the operands of `Stmt::Pack`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Request {
    buffer: u32,
    lanes: u32,
    /// Where in the area the panel goes.
    start: u32,
    /// The buffer's. Elements outside it are packed as 0.
    length: u32,
    offset: i32,
    by_lane: i32,
    by_iteration: i32,
    iterations: u32,
}

impl Request {
    /// Generated code has just stored the words one by one. A wider load would wait for all earlier
    /// stores too, and those to the output may be on their way to memory.
    fn read_by_words(&self) -> Request {
        fn read<T: Copy>(word: &T) -> T {
            // SAFETY: it is a reference to a plain number.
            unsafe { std::ptr::read_volatile(word) }
        }
        let Request { buffer, lanes, start, length, offset, by_lane, by_iteration, iterations } = self;
        let [buffer, lanes, start, length, iterations] = [buffer, lanes, start, length, iterations].map(read);
        let [offset, by_lane, by_iteration] = [offset, by_lane, by_iteration].map(read);
        Request { buffer, lanes, start, length, offset, by_lane, by_iteration, iterations }
    }

    fn words(&self) -> Range<usize> {
        self.start as usize..(self.start + self.iterations * self.lanes) as usize
    }

    /// Whether every element lies in the buffer. The offset is linear, so the corners tell.
    fn is_inside(&self) -> bool {
        let across = i64::from(self.by_lane) * i64::from(self.lanes - 1);
        let along = i64::from(self.by_iteration) * i64::from(self.iterations - 1);
        let is_inside = |distance: i64| (0..i64::from(self.length)).contains(&(i64::from(self.offset) + distance));
        [0, across, along, across + along].into_iter().all(is_inside)
    }

    /// Wraps around as the generated code would have.
    fn offset_of(&self, iteration: usize, lane: usize) -> usize {
        let distance =
            self.by_iteration.wrapping_mul(iteration as i32).wrapping_add(self.by_lane.wrapping_mul(lane as i32));
        self.offset.wrapping_add(distance) as u32 as usize
    }
}

/// A thread's own, for one run.
#[repr(C)]
pub struct Packer {
    request: Request,
    buffers: Few<*const u8>,
    area: HostStorage,
    /// The panels that the area has now. No input changes during a run, so they stay good.
    held: Vec<Request>,
}

impl Packer {
    pub fn new(buffers: Few<*const u8>) -> Result<Box<Self>> {
        Ok(Box::new(Packer {
            request: Request::default(),
            buffers,
            area: HostStorage::new(4 * AREA_WORDS)?,
            held: Vec::new(),
        }))
    }

    pub fn area(&self) -> *const u8 {
        self.area.bytes().as_ptr()
    }

    /// # Safety
    /// The buffer that the request names must have `length` elements of four bytes.
    unsafe fn pack(&mut self) {
        let request = self.request.read_by_words();
        if self.held.contains(&request) {
            return;
        }
        let words = request.words();
        self.held.retain(|other| other.words().end <= words.start || words.end <= other.words().start);
        self.held.push(request);

        let source = self.buffers[request.buffer as usize].cast::<u32>();
        let panel = &mut bytemuck::cast_slice_mut(self.area.bytes_mut())[words];
        // SAFETY: the caller vouches for the buffer.
        let done = if request.is_inside() { unsafe { copy_by_vectors(&request, source, panel) } } else { 0 };
        for (iteration, lanes) in panel.chunks_exact_mut(request.lanes as usize).enumerate().skip(done) {
            for (lane, word) in lanes.iter_mut().enumerate() {
                let offset = request.offset_of(iteration, lane);
                // SAFETY: the element is in the buffer. The read is atomic, as another thread may
                // be writing to a SharedArrayBuffer.
                let read = || unsafe { AtomicU32::from_ptr(source.add(offset).cast_mut()) }.load(Ordering::Relaxed);
                *word = if offset < request.length as usize { read() } else { 0 };
            }
        }
    }
}

/// Packs the first iterations with vector instructions where it can, and gives how many.
///
/// # Safety
/// Every element that `request` names must lie in `source`.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
unsafe fn copy_by_vectors(request: &Request, source: *const u32, panel: &mut [u32]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if request.lanes.is_multiple_of(8) && is_x86_feature_detected!("avx") {
        // SAFETY: the processor has AVX, and the caller vouches for the elements.
        return unsafe { avx::copy(request, source, panel) };
    }
    0
}

/// # Safety
/// As for `Packer::pack`.
#[cfg(target_arch = "x86_64")]
pub unsafe extern "sysv64" fn pack(packer: &mut Packer, _: u32) {
    // SAFETY: passed on to the caller.
    unsafe { packer.pack() }
}

/// # Safety
/// As for `Packer::pack`.
#[cfg(not(target_arch = "x86_64"))]
pub unsafe extern "C" fn pack(packer: &mut Packer, _: u32) {
    // SAFETY: passed on to the caller.
    unsafe { packer.pack() }
}
