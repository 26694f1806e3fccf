//! Typed arrays as slices, and the numbers that describe a call.

use crate::error::{self, Code};
use crate::runtime::{Cells, Element, Few, InputType, Step};
use napi::bindgen_prelude::*;
use std::ptr::{NonNull, null_mut};
use std::time::Duration;

/// The memory of a typed array. It is valid until JavaScript next runs, which no call into the addon allows.
pub struct Bytes(NonNull<[u8]>);

impl Bytes {
    pub fn get(&self) -> &[u8] {
        // SAFETY: see the type. The array is an argument of the running call, so it is alive.
        unsafe { self.0.as_ref() }
    }

    /// For arrays that `lib/` has just made, and that so overlap no other argument.
    pub fn get_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `get`, and nothing else refers to this memory.
        unsafe { self.0.as_mut() }
    }

    /// # Safety
    /// The array must stay alive, attached and otherwise unused for as long as the result is used.
    pub unsafe fn lend(mut self) -> &'static mut [u8] {
        // SAFETY: the caller vouches for that.
        unsafe { self.0.as_mut() }
    }
}

impl FromNapiValue for Bytes {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        // SAFETY: the caller passes a live value.
        unsafe { MaybeBytes::from_napi_value(env, value) }?
            .0
            .ok_or_else(|| Error::from_reason("expected a typed array"))
    }
}

/// `None` for a value that is not a typed array.
pub struct MaybeBytes(pub Option<Bytes>);

impl FromNapiValue for MaybeBytes {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        use sys::TypedarrayType::*;
        let (mut kind, mut length, mut data) = (0, 0, null_mut());
        // SAFETY: the caller passes a live value, and Node-API accepts null for unwanted results.
        let status = unsafe {
            sys::napi_get_typedarray_info(env, value, &mut kind, &mut length, &mut data, null_mut(), null_mut())
        };
        if status != sys::Status::napi_ok {
            return Ok(MaybeBytes(None));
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
        Ok(MaybeBytes(Some(Bytes(NonNull::slice_from_raw_parts(start, length)))))
    }
}

/// Reads what `lib/call.js` writes: the count of inputs, the count of parameters, each input's
/// type, and the parameters.
pub fn decode_call(words: &Bytes) -> error::Result<(Few<InputType>, &[f64])> {
    let decode = || {
        let (&[input_count, param_count], rest) =
            bytemuck::try_cast_slice::<u8, f64>(words.get()).ok()?.split_first_chunk()?;
        let (types, params) = rest.split_at_checked(input_count as usize)?;
        Some((
            types.iter().map(|code| input_type(*code as usize)).collect::<Option<_>>()?,
            params.get(..param_count as usize)?,
        ))
    };
    decode().ok_or_else(malformed)
}

/// Reads what `lib/plan.js` writes for each step: its stage, its rank, the count of its inputs, its
/// output's size and its seed, and then twice each input's position, plus one if it holds vectors.
pub fn decode_steps(words: &Bytes) -> error::Result<Vec<Step>> {
    let mut rest = bytemuck::try_cast_slice::<u8, f64>(words.get()).map_err(|_| malformed())?;
    let mut steps = Vec::new();
    while let Some((&[stage, rank, count, ref first_params @ ..], tail)) = rest.split_first_chunk::<8>() {
        let inputs;
        (inputs, rest) = tail.split_at_checked(count as usize).ok_or_else(malformed)?;
        let inputs = inputs.iter().map(|code| (*code as usize / 2, code % 2.0 == 1.0)).collect();
        steps.push(Step { stage: stage as usize, rank: rank as usize, first_params: *first_params, inputs });
    }
    Ok(steps)
}

/// 0 and `Infinity` are no limit.
pub fn duration(milliseconds: f64) -> Option<Duration> {
    (milliseconds > 0.0).then(|| Duration::try_from_secs_f64(milliseconds / 1000.0).ok())?
}

fn malformed() -> error::Error {
    Code::Argument.error("the description of the call is malformed")
}

fn input_type(code: usize) -> Option<InputType> {
    use Element::*;
    let (low, rank, cells) = (code % 8, code / 8 % 8, code / 64);
    match rank {
        0 => [InputType::Number, InputType::Boolean, InputType::Unusable].get(low).copied(),
        1..=4 => {
            let cells = *[Cells::Numbers, Cells::Vectors, Cells::Pixels, Cells::Flat]
                .get(cells)
                .filter(|cells| **cells != Cells::Pixels || rank >= 3)?;
            Some(InputType::Array { element: [I8, U8, I16, U16, I32, U32, F32, F64][low], rank, cells })
        }
        _ => None,
    }
}
