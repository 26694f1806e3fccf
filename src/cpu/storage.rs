//! Textures on the CPU engine.

use super::pool;
use crate::engine::{Input, Spares, Storage, lock, zeroed};
use crate::error::Result;
use memmap2::MmapMut;
use std::ops::{DerefMut, Range};
use std::sync::{Mutex, MutexGuard};

const CACHE_LINE: usize = 64;

/// Larger textures get a mapping of their own. In the allocator's heap, small allocations land in
/// the holes that they leave, and a loop that forgets textures keeps several times their memory.
const LARGEST_IN_HEAP: usize = 256 << 10;

type Allocation = Box<dyn DerefMut<Target = [u8]> + Send + Sync>;

fn allocate(bytes: usize) -> Result<Allocation> {
    if bytes > LARGEST_IN_HEAP
        && let Ok(mapping) = MmapMut::map_anon(bytes)
    {
        return Ok(Box::new(mapping));
    }
    Ok(Box::new(zeroed(bytes)?))
}

fn spare() -> MutexGuard<'static, Spares<Allocation>> {
    static SPARE: Mutex<Spares<Allocation>> = Mutex::new(Spares::new());
    lock(&SPARE)
}

pub fn pooled_bytes() -> usize {
    spare().bytes()
}

pub struct HostStorage {
    allocation: Allocation,
    /// Starts on a cache line, so that no vector straddles two.
    used: Range<usize>,
}

impl HostStorage {
    pub fn new(bytes: usize) -> Result<Self> {
        let reused = spare().take(bytes + CACHE_LINE);
        let mut allocation = reused.map_or_else(|| allocate(bytes + CACHE_LINE), Ok).or_else(|_| {
            drop(spare().take_all());
            allocate(bytes + CACHE_LINE)
        })?;
        prefer_huge_pages(&mut allocation);
        let start = allocation.as_ptr().align_offset(CACHE_LINE);
        Ok(HostStorage { allocation, used: start..start + bytes })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.allocation[self.used.clone()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.allocation[self.used.clone()]
    }
}

impl Drop for HostStorage {
    fn drop(&mut self) {
        let allocation = std::mem::replace(&mut self.allocation, Box::new(Vec::new()));
        // Bound to a name, so that it is freed after the lock is.
        let _evicted = spare().put(allocation.len(), allocation);
    }
}

impl Storage for HostStorage {
    fn size(&self) -> usize {
        self.used.len()
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        prefer_huge_pages(bytes);
        copy(self.bytes(), bytes);
        Ok(())
    }

    fn copy_from(&mut self, source: Input) -> Result<()> {
        match source {
            Input::Host(bytes) => copy(bytes, self.bytes_mut()),
            _ => source.copy_to(self.bytes_mut())?,
        }
        Ok(())
    }

    fn on_host(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }

    fn on_host_mut(&mut self) -> Option<&mut [u8]> {
        Some(self.bytes_mut())
    }
}

/// One core cannot use all of the memory's bandwidth, and the event loop may be waiting for this.
fn copy(from: &[u8], to: &mut [u8]) {
    const PIECE: usize = 2 << 20;
    if from.len() < 2 * PIECE {
        return to.copy_from_slice(from);
    }
    let pieces = Mutex::new(to.chunks_mut(PIECE).zip(from.chunks(PIECE)));
    let next = || lock(&pieces).next();
    pool::run_on(from.len() / PIECE, &|_| std::iter::from_fn(next).for_each(|(to, from)| to.copy_from_slice(from)));
}

/// Faulting in a fresh result 4 KiB at a time can take longer than computing it.
pub fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.len());
    let length = (bytes.len() - skipped) / HUGE_PAGE * HUGE_PAGE;

    if length > 0 {
        // SAFETY: the range lies inside `bytes`, and this advice leaves its contents as they are.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(bytes[skipped..].as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE)
        };
    }
}
