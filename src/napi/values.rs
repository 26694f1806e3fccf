//! Typed arrays as slices.

use crate::engine::SharedMemory;
use crate::error::{self, Code};
use crate::runtime::Input;
use napi::bindgen_prelude::*;
use std::ops::Range;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicU8;

/// The memory of a typed array that is an argument of the running call into the addon.
///
/// The array is alive for the call. No call runs JavaScript, so this thread cannot detach, resize or
/// change it meanwhile. Other threads can change it if it is shared, and then it never becomes a slice.
pub struct Bytes {
    memory: NonNull<[u8]>,
    is_shared: bool,
}

impl Bytes {
    pub fn addresses(&self) -> Range<usize> {
        self.memory.addr().get()..self.memory.addr().get() + self.memory.len()
    }

    pub fn overlaps(&self, other: &Bytes) -> bool {
        let (own, other) = (self.addresses(), other.addresses());
        own.start.max(other.start) < own.end.min(other.end)
    }

    /// The bytes of `range`, if they are all there.
    pub fn part(&self, range: Range<usize>) -> Option<Bytes> {
        (range.start <= range.end && range.end <= self.memory.len()).then(|| {
            // SAFETY: the offset is within the array.
            let start = unsafe { self.memory.cast::<u8>().add(range.start) };
            Bytes { memory: NonNull::slice_from_raw_parts(start, range.len()), is_shared: self.is_shared }
        })
    }

    pub fn as_input(&self) -> Input<'_> {
        match self.is_shared {
            // SAFETY: see the type. Only the unsafe methods below let this thread write, and they forbid this use.
            false => Input::Host(unsafe { self.memory.as_ref() }),
            // SAFETY: the callers of `as_input` only read.
            true => Input::Shared(unsafe { self.as_shared() }),
        }
    }

    /// For the numbers that `lib/` writes to describe a call.
    pub fn as_numbers(&self) -> Option<&[f64]> {
        if let Input::Host(bytes) = self.as_input() { bytemuck::try_cast_slice(bytes).ok() } else { None }
    }

    /// # Safety
    /// If the result is written to, no slice of the same memory may be in use.
    pub unsafe fn as_shared(&self) -> SharedMemory<'_> {
        // SAFETY: see the type. `AtomicU8` has the layout of `u8`, and allows for writes by others.
        SharedMemory(unsafe { &*(self.memory.as_ptr() as *const [AtomicU8]) })
    }

    /// # Safety
    /// Nothing else may use this memory for `'a`. If that outlasts the call, the array must be kept
    /// alive, and out of the hands of JavaScript that could use or detach it.
    pub unsafe fn as_exclusive<'a>(&self) -> error::Result<&'a mut [u8]> {
        match self.is_shared {
            true => Err(Code::Argument.error("a result cannot be written straight to shared memory")),
            // SAFETY: no other thread has it, and the caller answers for this one.
            false => Ok(unsafe { &mut *self.memory.as_ptr() }),
        }
    }
}

/// Refuses `written` if any of those arrays overlaps another of `all`, of which they are a part.
pub fn check_apart<'a>(written: impl IntoIterator<Item = &'a Bytes>, all: &[impl AsRef<Bytes>]) -> error::Result<()> {
    for array in written {
        if all.iter().any(|other| !std::ptr::eq(other.as_ref(), array) && other.as_ref().overlaps(array)) {
            return Err(Code::Argument.error("an array that the call changes shares memory with another of its arrays"));
        }
    }
    Ok(())
}

impl AsRef<Bytes> for Bytes {
    fn as_ref(&self) -> &Bytes {
        self
    }
}

impl FromNapiValue for Bytes {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        use sys::TypedarrayType::*;
        let (mut kind, mut length, mut data, mut buffer, mut is_private) = (0, 0, null_mut(), null_mut(), false);
        // SAFETY: the caller passes a live value, and Node-API accepts null for unwanted results.
        unsafe {
            // Asking for a small array's buffer moves its numbers, and Bun then gives their old address. So the
            // address is asked for afterwards.
            let status =
                sys::napi_get_typedarray_info(env, value, &mut kind, &mut length, null_mut(), &mut buffer, null_mut());
            check_status!(status, "expected a typed array")?;
            sys::napi_get_typedarray_info(env, value, null_mut(), null_mut(), &mut data, null_mut(), null_mut());
            // A `SharedArrayBuffer` does not count as an `ArrayBuffer`.
            sys::napi_is_arraybuffer(env, buffer, &mut is_private);
        }
        let element_size = match kind {
            _ if [int8_array, uint8_array, uint8_clamped_array].contains(&kind) => 1,
            _ if [int32_array, uint32_array, float32_array].contains(&kind) => 4,
            _ if kind == float64_array => 8,
            // The 16-bit types. Of those that `lib/` refuses, this never overstates the size.
            _ => 2,
        };
        let (start, length) = NonNull::new(data.cast())
            .map_or((NonNull::<u64>::dangling().cast(), 0), |start| (start, length * element_size));
        Ok(Bytes { memory: NonNull::slice_from_raw_parts(start, length), is_shared: !is_private })
    }
}
