//! The one error type. Each code becomes the `code` of a JavaScript `Error`.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Compile,
    Argument,
    Limit,
    LoopLimit,
    Device,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::Compile => "GPURS_COMPILE",
            Code::Argument => "GPURS_ARGUMENT",
            Code::Limit => "GPURS_LIMIT",
            Code::LoopLimit => "GPURS_LOOP_LIMIT",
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
