//! Executable memory. It is never writable at the same time, and is unmapped when dropped.

use crate::error::{Code, Result};
use memmap2::{Mmap, MmapMut};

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
    memory: Mmap,
    entry: usize,
}

impl Function {
    pub fn load(code: &MachineCode) -> Result<Function> {
        let refused = |error| {
            Code::Limit.error(format!("could not map {} bytes of executable memory: {error}", code.bytes.len()))
        };
        let mut memory = MmapMut::map_anon(code.bytes.len()).map_err(refused)?;
        memory.copy_from_slice(&code.bytes);
        let memory = memory.make_exec().map_err(refused)?;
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
