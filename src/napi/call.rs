//! A synchronous call of one kernel. `lib/run/native-call.js` is the other end.

use super::environment::is_ending;
use super::program::program_in;
use super::slots::{Contents, fill};
use super::texture::texture_in;
use super::values::{Bytes, check_apart};
use super::words::{Words, duration, malformed};
use crate::error::{self, Code, caught};
use crate::runtime::{Few, Input, Stop, Target, Texture, Watch};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::ptr::null_mut;

/// Where an input or a result is.
enum Place {
    /// A position in the list of the call's arrays.
    Array(usize),
    Slot(u32),
}

enum Ending {
    Done,
    FellBack(String),
    /// Nothing was done, since the results have another layout than the caller made room for.
    OtherLayout,
}

/// Gives `run(words, ...arrays)`. It returns nothing, or the reason for a fallback, or false for another layout.
#[napi]
pub fn create_runner(env: &Env) -> Result<Function<'_, (), ()>> {
    env.create_function("run", run_callback)
}

/// An ordinary export would allocate its list of arguments at every call.
unsafe extern "C" fn run_callback(raw_env: sys::napi_env, info: sys::napi_callback_info) -> sys::napi_value {
    let env = Env::from_raw(raw_env);
    let mut arguments: Few<sys::napi_value> = Few::from_elem(null_mut(), 8);
    loop {
        let (room, mut count) = (arguments.len(), arguments.len());
        // SAFETY: Node has just passed `info`, and the list has room for `count` values.
        unsafe { sys::napi_get_cb_info(raw_env, info, &mut count, arguments.as_mut_ptr(), null_mut(), null_mut()) };
        if count <= room {
            arguments.truncate(count);
            break;
        }
        arguments.resize(count, null_mut());
    }
    // SAFETY: Node has just passed the values.
    let array = |index: usize| unsafe { Bytes::from_napi_value(raw_env, *arguments.get(index)?) }.ok();
    let returned = match caught(|| run(&env, array)) {
        Ok(Ending::Done) => return null_mut(),
        Ok(Ending::FellBack(reason)) => Either::A(reason),
        Ok(Ending::OtherLayout) => Either::B(false),
        Err(error) => {
            // Throwing fails in a Worker that is ending, where there is no longer anything to catch it.
            _ = env.throw_error(&error.message, Some(error.code.name()));
            return null_mut();
        }
    };
    // SAFETY: this is the environment's thread, inside a call.
    unsafe { Either::to_napi_value(raw_env, returned) }.unwrap_or(null_mut())
}

fn run(env: &Env, argument: impl Fn(usize) -> Option<Bytes>) -> error::Result<Ending> {
    let description = argument(0).ok_or_else(malformed)?;
    let mut words = Words::of(&description)?;
    let (program, layout) = (program_in(words.index()? as u32)?, words.index()?);
    let (timeout, is_worker) = (duration(words.number()?), words.number()? != 0.0);
    let mut types = Few::new();
    let params = words.signature(&mut types)?;
    let selected = program.kernel.select(&types, params)?;
    if selected.layout_number() != layout {
        return Ok(Ending::OtherLayout);
    }

    let (mut places, mut arrays) = (Few::new(), Few::new());
    for _ in 0..words.index()? {
        match words.number()? {
            ..0.0 => {
                places.push(Place::Array(arrays.len()));
                let array = argument(1 + arrays.len()).filter(|array| !array.overlaps(&description));
                arrays.push(array.ok_or_else(malformed)?);
            }
            slot => places.push(Place::Slot(slot as u32)),
        }
    }
    let input_count = places.len().checked_sub(selected.outputs().len()).ok_or_else(malformed)?;
    let (given, results) = places.split_at(input_count);
    let written = &selected.layout().written;
    for place in written.iter().map(|input| given.get(*input)).chain(results.iter().map(Some)) {
        if let Some(Place::Array(position)) = place {
            check_apart([&arrays[*position]], &arrays)?;
        }
    }

    let mut textures: Few<Texture> = Few::new();
    for place in given {
        if let Place::Slot(id) = place {
            textures.push(texture_in(*id)?);
        }
    }
    let (mut inputs, mut targets, mut textures) = (Few::new(), Few::new(), textures.iter());
    for (index, place) in given.iter().enumerate() {
        inputs.push(match (place, written.contains(&index)) {
            // SAFETY: `check_apart` has found that no other array of the call overlaps it.
            (Place::Array(position), true) => Input::Shared(unsafe { arrays[*position].as_shared() }),
            (Place::Array(position), false) => arrays[*position].as_input(),
            (Place::Slot(_), false) => textures.next().ok_or_else(malformed)?.as_input(),
            (Place::Slot(_), true) => return Err(Code::Argument.error("`Atomics` cannot change a Texture")),
        });
    }
    for place in results {
        targets.push(match place {
            // SAFETY: no other array of the call overlaps it, nor does the description, and it is used only in this call.
            Place::Array(position) => Target::Host(unsafe { arrays[*position].as_exclusive() }?),
            Place::Slot(_) => Target::Texture(None),
        });
    }

    let is_abandoned = || is_ending(env);
    let is_abandoned = is_worker.then_some(&is_abandoned as &dyn Fn() -> bool);
    let watch = Watch { stop: &Stop::default(), timeout, is_abandoned, late_status: None, may_use_threads: true };
    let ran = selected.run(&inputs, &mut targets, &program.uniforms.borrow(), watch)?;
    for (place, target) in results.iter().zip(&mut targets) {
        if let (Place::Slot(id), Target::Texture(texture)) = (place, target) {
            fill(*id, texture.take().map(Contents::Texture).unwrap_or_default());
        }
    }
    Ok(ran.fallback.map_or(Ending::Done, Ending::FellBack))
}
