//! Executable memory. Nothing writes to it once it can run, and it is unmapped when dropped.

use crate::error::{Code, Result};

/// Position-independent code for one row function.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// The offset of the first instruction.
    pub entry: usize,
    pub listing: String,
}

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(*const [u32; 4], *const *const u8) -> u64;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(*const [u32; 4], *const *const u8) -> u64;

pub struct Function {
    memory: pages::Pages,
    entry: usize,
}

impl Function {
    pub fn load(code: &MachineCode) -> Result<Function> {
        let refused = |error| {
            Code::Limit.error(format!("could not map {} bytes of executable memory: {error}", code.bytes.len()))
        };
        let memory = pages::holding(&code.bytes).map_err(refused)?;
        let range = memory.as_ptr_range();
        // SAFETY: the range is one live mapping.
        unsafe { clear_cache::clear_cache(range.start, range.end) };
        Ok(Function { memory, entry: code.entry })
    }

    /// Gives the status and its detail.
    ///
    /// # Safety
    /// The code must be for this processor. `params` must lie within the ranges that it was compiled
    /// for, and `pointers` must lead to buffers of the sizes that `params` state.
    pub unsafe fn call(&self, params: &[[u32; 4]], pointers: &[*const u8]) -> (u32, usize) {
        // SAFETY: `entry` starts a function of this type, and the caller vouches for its arguments.
        let result = unsafe {
            std::mem::transmute::<*const u8, Entry>(self.memory[self.entry..].as_ptr())(
                params.as_ptr(),
                pointers.as_ptr(),
            )
        };
        ((result >> 32) as u32, result as u32 as usize)
    }
}

#[cfg(not(target_os = "macos"))]
mod pages {
    pub type Pages = memmap2::Mmap;

    pub fn holding(code: &[u8]) -> std::io::Result<Pages> {
        let mut memory = memmap2::MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(code);
        memory.make_exec()
    }
}

/// A signed program may run generated code only from pages that were mapped with `MAP_JIT`. On Apple's own processors,
/// each thread sees those as either writable or executable.
#[cfg(target_os = "macos")]
mod pages {
    use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    pub struct Pages(&'static [u8]);

    pub fn holding(code: &[u8]) -> std::io::Result<Pages> {
        let (protection, flags) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
        // SAFETY: a new mapping, at a place that the system chooses, disturbs no other memory.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), code.len(), protection, flags, -1, 0) };
        if start == MAP_FAILED {
            return Err(std::io::Error::last_os_error());
        }
        // SAFETY: the mapping has room for the code, and lives until `drop`. This thread runs no generated code
        // while it may write.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            start.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::pthread_jit_write_protect_np(1);
            Ok(Pages(std::slice::from_raw_parts(start.cast(), code.len())))
        }
    }

    impl std::ops::Deref for Pages {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            self.0
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: `deref` ties every use of the mapping to this value's life.
            unsafe { libc::munmap(self.0.as_ptr().cast_mut().cast(), self.0.len()) };
        }
    }
}
