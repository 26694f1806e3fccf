//! A small call that is like the one before it. `lib/run/repeat.js` is the other end.
//!
//! Passing one array to the addon takes longer than a small kernel runs. So JavaScript copies the
//! inputs to memory that the addon owns, and calls a function that has no arguments at all.

use super::program::program_in;
use super::values::Bytes;
use super::words::{Words, malformed};
use super::{Status, guarded};
use crate::error::{self, caught};
use crate::runtime::{Few, Input, Ready};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::UnsafeCell;
use std::ptr::null_mut;

const AREA_WORDS: usize = 1024;

thread_local! {
    /// The program's id, its parameters, the inputs and the result. Each starts on a whole word.
    static AREA: Box<UnsafeCell<[f64; AREA_WORDS]>> = Box::new(UnsafeCell::new([0.0; AREA_WORDS]));
}

pub struct Repeat {
    ready: Ready,
    param_count: usize,
    input_sizes: Vec<usize>,
    result_size: usize,
}

/// The thread's area, or nothing on a runtime that refuses memory from outside.
#[napi]
pub fn repeat_area(env: &Env) -> Option<Unknown<'_>> {
    let (memory, mut buffer) = (AREA.with(|area| area.get()), null_mut());
    // SAFETY: the memory lasts as long as the thread, and so longer than its JavaScript. Node does not
    // let an external buffer be transferred to another thread.
    unsafe {
        let size = size_of::<[f64; AREA_WORDS]>();
        let status =
            sys::napi_create_external_arraybuffer(env.raw(), memory.cast(), size, None, null_mut(), &mut buffer);
        (status == sys::Status::napi_ok).then(|| Unknown::from_raw_unchecked(env.raw(), buffer))
    }
}

/// Gives whether calls like this one can be repeated. `sizes` has the bytes of each input, and then of the result.
#[napi]
pub fn prepare_repeat(id: u32, signature: Bytes, sizes: Vec<u32>, is_worker: bool) -> Result<bool, Status> {
    guarded(|| {
        let (program, mut types) = (program_in(id)?, Few::new());
        let params = Words::of(&signature)?.signature(&mut types)?;
        let mut input_sizes: Vec<usize> = sizes.into_iter().map(|size| size as usize).collect();
        let result_size = input_sizes.pop().ok_or_else(malformed)?;
        let ready = program.kernel.select(&types, params)?.into_ready(is_worker);
        let repeat = ready.map(|ready| Repeat { ready, param_count: params.len(), input_sizes, result_size });
        program.repeat.replace(repeat);
        Ok(program.repeat.borrow().is_some())
    })
}

/// Gives `repeat()`. It sets the first word of the area to -1 if it has run the call.
#[napi]
pub fn create_repeater(env: &Env) -> Result<Function<'_, (), ()>> {
    env.create_function("repeat", repeat_callback)
}

unsafe extern "C" fn repeat_callback(env: sys::napi_env, _: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only this thread has the area. Its JavaScript cannot run until this returns, and so
    // can neither touch the area nor come here again.
    let area = unsafe { &mut *AREA.with(|area| area.get()) };
    match caught(|| repeat(area)) {
        Ok(true) => area[0] = -1.0,
        Ok(false) => {}
        Err(error) => _ = Env::from_raw(env).throw_error(&error.message, Some(error.code.name())),
    }
    null_mut()
}

fn repeat(area: &mut [f64; AREA_WORDS]) -> error::Result<bool> {
    let program = program_in(area[0] as u32)?;
    let Some(repeat) = &*program.repeat.borrow() else { return Ok(false) };
    let (params, mut rest) = area[1..].split_at_mut_checked(repeat.param_count).ok_or_else(malformed)?;
    let mut take = |size: usize| {
        let words = rest.split_off_mut(..size.div_ceil(8)).ok_or_else(malformed)?;
        error::Result::Ok(&mut bytemuck::cast_slice_mut::<f64, u8>(words)[..size])
    };
    let mut inputs = Few::new();
    for size in &repeat.input_sizes {
        inputs.push(Input::Host(take(*size)?));
    }
    repeat.ready.run(params, &inputs, take(repeat.result_size)?)
}
