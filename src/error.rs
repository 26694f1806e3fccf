//! The one error type. Each code becomes the `code` of a JavaScript `Error`.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Compile,
    Argument,
    Limit,
    LoopLimit,
    Timeout,
    Bounds,
    Thrown,
    Device,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::Compile => "GPURS_COMPILE",
            Code::Argument => "GPURS_ARGUMENT",
            Code::Limit => "GPURS_LIMIT",
            Code::LoopLimit => "GPURS_LOOP_LIMIT",
            Code::Timeout => "GPURS_TIMEOUT",
            Code::Bounds => "GPURS_BOUNDS",
            Code::Thrown => "GPURS_THROWN",
            Code::Device => "GPURS_DEVICE",
        }
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a panic into an error. One that carries an error gives that.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let message = panic.downcast_ref::<&str>().copied().or(text).unwrap_or("no message");
        let bug = || Code::Device.error(format!("gpurs-node failed internally, which is a bug to report: {message}"));
        Err(panic.downcast_ref::<Error>().cloned().unwrap_or_else(bug))
    })
}
