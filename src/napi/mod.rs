//! The addon's interface to `lib/`, which is its only caller. This is the only code that sees napi.
//!
//! It makes no typed arrays and its errors are made again in JavaScript, so that whatever users
//! get belongs to their own realm.

pub mod block;
pub mod call;
mod device;
mod environment;
pub mod job;
pub mod log;
pub mod memo;
pub mod module;
pub mod plan;
pub mod png;
pub mod profile;
pub mod program;
pub mod repeat;
pub mod slots;
pub mod surroundings;
pub mod texture;
mod values;
mod words;

use crate::error::{Result, caught};

/// It becomes the error's `code`.
type Status = &'static str;

/// Turns errors and panics into exceptions.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> napi::Result<T, Status> {
    caught(work).map_err(|error| napi::Error::new(error.code.name(), error.message))
}
