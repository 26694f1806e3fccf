//! What a kernel has printed. `lib/run/log.js` is the other end.

use super::program::program_in;
use super::{Status, guarded};
use crate::runtime;
use napi::Result;
use napi_derive::napi;

/// As `runtime::Printed`.
#[napi(object)]
pub struct Printed {
    pub token: u32,
    pub number: f64,
    pub text: Option<String>,
    pub children: Vec<Printed>,
}

#[napi(object)]
pub struct Log {
    pub lines: Vec<Printed>,
    pub has_more: bool,
}

impl From<runtime::Printed> for Printed {
    fn from(runtime::Printed { token, number, text, children }: runtime::Printed) -> Self {
        Printed { token: token as u32, number, text, children: children.into_iter().map(Into::into).collect() }
    }
}

/// One for each run since the last time.
#[napi]
pub fn take_log(id: u32) -> Result<Vec<Log>, Status> {
    let logs = guarded(|| Ok(program_in(id)?.kernel.take_log()))?;
    Ok(logs
        .into_iter()
        .map(|log| Log { lines: log.lines.into_iter().map(Into::into).collect(), has_more: log.has_more })
        .collect())
}
