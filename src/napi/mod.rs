//! The addon's interface to `lib/`, which is its only caller. This is the only code that sees napi.
//!
//! It makes no typed arrays and its errors are made again in JavaScript, so that whatever users
//! get belongs to their own realm.

mod device;
mod kernel;
mod module;
pub mod png;
pub mod texture;
mod values;

use crate::error::{Code, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// It becomes the error's `code`.
type Status = &'static str;

/// Turns errors and panics into exceptions.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> napi::Result<T, Status> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("no message");
        Err(Code::Device.error(format!("gpurs-node failed internally, which is a bug to report: {message}")))
    });
    outcome.map_err(|error| napi::Error::new(error.code.name(), error.message))
}
