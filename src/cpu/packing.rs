//! Makes the copies that `panels` plans. Generated code fills in a `Request`, and calls `pack`.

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
        let request = self.request;
        if self.held.contains(&request) {
            return;
        }
        let words = request.words();
        self.held.retain(|other| other.words().end <= words.start || words.end <= other.words().start);
        self.held.push(request);

        let source = self.buffers[request.buffer as usize].cast::<u32>();
        let panel = &mut bytemuck::cast_slice_mut(self.area.bytes_mut())[words];
        // SAFETY: the caller vouches for the buffer.
        let done = if request.is_inside() { unsafe { copy_by_fours(&request, source, panel) } } else { 0 };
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
#[cfg(target_arch = "x86_64")]
unsafe fn copy_by_fours(request: &Request, source: *const u32, panel: &mut [u32]) -> usize {
    use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
    let (lanes, iterations) = (request.lanes as usize, request.iterations as usize);
    let panel: &mut [__m128] = bytemuck::cast_slice_mut(panel);
    let load = |offset: usize| {
        let four: __m128;
        // SAFETY: both uses below load four elements of the request. This is assembly since Rust
        // has no vector load that allows for another thread's writes to a SharedArrayBuffer.
        unsafe {
            let from = source.add(offset);
            std::arch::asm!("movups {}, [{}]", out(xmm_reg) four, in(reg) from, options(readonly, nostack, preserves_flags));
        }
        four
    };
    if request.by_lane == 1 {
        for (iteration, fours) in panel.chunks_exact_mut(lanes / 4).enumerate() {
            let first = request.offset_of(iteration, 0);
            fours.iter_mut().enumerate().for_each(|(index, four)| *four = load(first + 4 * index));
        }
        return iterations;
    }
    if request.by_iteration != 1 {
        return 0;
    }
    // This many iterations at a time, so that their part of the panel stays in the first cache.
    const RUN: usize = 32;
    for (run, part) in panel.chunks_mut(RUN * lanes / 4).enumerate() {
        for lane in (0..lanes).step_by(4) {
            let rows = [0, 1, 2, 3].map(|row| request.offset_of(run * RUN, lane + row));
            // Each piece is four iterations.
            for (index, piece) in part.chunks_exact_mut(lanes).enumerate() {
                let [mut a, mut b, mut c, mut d] = rows.map(|row| load(row + 4 * index));
                // SAFETY: every x86-64 processor has SSE.
                unsafe { _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
                for (iteration, four) in [a, b, c, d].into_iter().enumerate() {
                    piece[(iteration * lanes + lane) / 4] = four;
                }
            }
        }
    }
    iterations - iterations % 4
}

/// # Safety
/// As for the x86 one, though this reads nothing.
#[cfg(not(target_arch = "x86_64"))]
unsafe fn copy_by_fours(_: &Request, _: *const u32, _: &mut [u32]) -> usize {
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
