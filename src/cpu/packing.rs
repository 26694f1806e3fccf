//! Makes the copies that `panels` plans. Generated code fills in a `Request`, and calls `pack`.

mod ahead;
#[cfg(target_arch = "x86_64")]
mod avx;

use super::storage::HostStorage;
use crate::compiler::ir::Element;
use crate::engine::Few;
use crate::error::Result;
use ahead::{Ahead, Columns};
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};

/// `panel[iteration][lane] = buffer[offset + iteration * by_iteration + lane * by_lane]`
///
/// The fields are in the order that `emit` writes them: two of its own, then the operands of `Stmt::Pack`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Request {
    buffer: u32,
    lanes: u32,
    /// Where in the area the panel goes, in lanes of its own type.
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

    /// The panel's place among the words of the area.
    fn words(&self, element: Element) -> Range<usize> {
        let (start, count) = (self.start as usize, (self.iterations * self.lanes) as usize);
        start * words_per_lane(element)..(start + count) * words_per_lane(element)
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

fn words_per_lane(element: Element) -> usize {
    element.size().div_ceil(4)
}

/// Word `word` of an element, as a lane has it.
///
/// # Safety
/// The element must be readable. The reads are atomic, as another thread may be writing to a SharedArrayBuffer.
unsafe fn read_word(element: Element, place: *mut u8, word: usize) -> u32 {
    // SAFETY: passed on to the caller.
    unsafe {
        match element {
            Element::U8 => AtomicU8::from_ptr(place).load(Relaxed).into(),
            Element::I8 => AtomicU8::from_ptr(place).load(Relaxed) as i8 as u32,
            Element::U16 => AtomicU16::from_ptr(place.cast()).load(Relaxed).into(),
            Element::I16 => AtomicU16::from_ptr(place.cast()).load(Relaxed) as i16 as u32,
            _ => AtomicU32::from_ptr(place.cast::<u32>().add(word)).load(Relaxed),
        }
    }
}

/// A thread's own, for one run.
#[repr(C)]
pub struct Packer {
    request: Request,
    buffers: Few<(*const u8, Element)>,
    /// For each buffer.
    columns: Vec<Columns>,
    area: HostStorage,
    /// The panels that the area has now. No input changes during a run, so they stay good.
    held: Vec<Request>,
    /// How far `upcoming` has moved since the last panel was packed.
    fetched_bytes: usize,
}

impl Packer {
    pub fn new(buffers: Few<(*const u8, Element)>, area_bytes: usize) -> Result<Box<Self>> {
        Ok(Box::new(Packer {
            request: Request::default(),
            columns: vec![Columns::NONE; buffers.len()],
            buffers,
            area: HostStorage::new(area_bytes)?,
            held: Vec::new(),
            fetched_bytes: 0,
        }))
    }

    pub fn area(&self) -> &[u8] {
        self.area.bytes()
    }

    /// Packing waits for memory, and a stacked step does not. So the steps that share a panel fetch what the next
    /// one will be made of. Each iteration prefetches at this address plus its own offset in the panel, which
    /// reaches one line in every few. The next step starts a line later, until all lines have been asked for.
    /// That fits where the rows follow each other with no gap. Elsewhere this gives the area, which is in cache.
    pub fn upcoming(&mut self) -> *const u8 {
        const LINE_BYTES: usize = 64;
        let [last] = self.held[..] else { return self.area().as_ptr() };
        let (source, element) = self.buffers[last.buffer as usize];
        if last.by_lane != last.iterations as i32 || self.fetched_bytes >= last.lanes as usize * element.size() {
            return self.area().as_ptr();
        }
        let next_rows = source.wrapping_add(last.offset_of(0, last.lanes as usize) * element.size());
        self.fetched_bytes += LINE_BYTES;
        next_rows.wrapping_add(self.fetched_bytes - LINE_BYTES)
    }

    /// # Safety
    /// The buffer that the request names must have `length` elements.
    unsafe fn pack(&mut self) {
        let request = self.request.read_by_words();
        if self.held.contains(&request) {
            return;
        }
        let (source, element) = self.buffers[request.buffer as usize];
        let words = request.words(element);
        self.held.retain(|other| {
            let other = other.words(self.buffers[other.buffer as usize].1);
            other.end <= words.start || words.end <= other.start
        });
        self.held.push(request);
        let fetches_ahead = std::mem::take(&mut self.fetched_bytes) == 0;

        let panel = &mut bytemuck::cast_slice_mut(self.area.bytes_mut())[words];
        let done = if request.is_inside() {
            let columns = &mut self.columns[request.buffer as usize];
            let ahead = if fetches_ahead { columns.ahead_of(&request, element.size()) } else { Ahead::Nothing };
            // SAFETY: the caller vouches for the buffer.
            unsafe { copy_by_vectors(&request, source, element, panel, ahead) }
        } else {
            0
        };
        let per_lane = words_per_lane(element);
        for (iteration, lanes) in panel.chunks_exact_mut(request.lanes as usize * per_lane).enumerate().skip(done) {
            for (lane, words) in lanes.chunks_exact_mut(per_lane).enumerate() {
                let offset = request.offset_of(iteration, lane);
                let place = source.wrapping_add(offset * element.size()).cast_mut();
                for (index, word) in words.iter_mut().enumerate() {
                    // SAFETY: the element is in the buffer.
                    *word =
                        if offset < request.length as usize { unsafe { read_word(element, place, index) } } else { 0 };
                }
            }
        }
    }
}

/// Packs the first iterations with vector instructions where it can, and gives how many.
///
/// # Safety
/// Every element that `request` names must lie in `source`.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
unsafe fn copy_by_vectors(
    request: &Request,
    source: *const u8,
    element: Element,
    panel: &mut [u32],
    ahead: Ahead,
) -> usize {
    #[cfg(target_arch = "x86_64")]
    if request.lanes.is_multiple_of(8) && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2, and the caller vouches for the elements.
        return unsafe { avx::copy(request, source, element, panel, ahead) };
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
