//! The end of a Worker, or of the main thread.

use super::{job, slots};
use crate::error::caught;
use napi::bindgen_prelude::*;
use std::cell::Cell;

/// Makes sure that, when this thread's JavaScript ends, its jobs end first and its slots are freed.
pub fn clean_up_later(env: &Env) -> Result<()> {
    thread_local!(static IS_ARRANGED: Cell<bool> = const { Cell::new(false) });
    if IS_ARRANGED.replace(true) {
        return Ok(());
    }
    let clean_up = |env: sys::napi_env| {
        IS_ARRANGED.set(false);
        // There is nobody left to tell of a failure.
        _ = caught(|| {
            job::end_jobs();
            slots::release_all(&Env::from_raw(env));
            Ok(())
        });
    };
    env.add_env_cleanup_hook(env.raw(), clean_up).map(drop)
}

/// Whether the thread has been told to end. Node says so only by refusing what might run JavaScript.
pub fn is_ending(env: &Env) -> bool {
    let (mut nothing, mut are_equal) = (std::ptr::null_mut(), false);
    // SAFETY: this is the environment's thread, inside a call, and both results have room.
    unsafe {
        sys::napi_get_undefined(env.raw(), &mut nothing);
        sys::napi_strict_equals(env.raw(), nothing, nothing, &mut are_equal) != sys::Status::napi_ok
    }
}
