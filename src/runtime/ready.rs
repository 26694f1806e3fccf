//! A program that has been chosen and compiled, and can run again with no search and no watch.

use super::kernel::Variant;
use super::watch::is_long;
use super::{DeviceKind, Selected};
use crate::engine::{Call, Destination, Failure, Input, Stop};
use crate::error::Result;
use std::sync::Arc;

pub struct Ready(Arc<Variant>);

impl Selected<'_> {
    /// Only for the CPU engine, one result, and nothing that `Selected::run` would have to look after.
    pub fn into_ready(self, may_be_abandoned: bool) -> Option<Ready> {
        let executable = self.variant.executables[0].get()?.as_ref().ok()?;
        let needs_watch =
            may_be_abandoned && is_long(self.params[..3].iter().product::<f64>() * executable.most_work());
        let is_plain = self.outputs().len() == 1
            && self.variant.sweep.is_none()
            && executable.interface().shared_buffers().next().is_none();
        (self.kernel.device.kind == DeviceKind::Cpu && is_plain && !needs_watch).then(|| Ready(self.variant.clone()))
    }
}

impl Ready {
    /// Gives false, having changed nothing, if these parameters need another program or another engine.
    #[inline]
    pub fn run(&self, params: &[f64], inputs: &[Input], result: &mut [u8]) -> Result<bool> {
        let Some(Ok(executable)) = self.0.executables[0].get().filter(|_| self.0.accepts(params)) else {
            return Ok(false);
        };
        let (outputs, stop) = (&mut [Destination::Host(result)], &Stop::default());
        match executable.run(Call {
            params,
            inputs,
            outputs,
            uniforms: &[],
            stop,
            late_status: None,
            may_use_threads: true,
        }) {
            Ok(()) => Ok(true),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Unsupported(_) | Failure::Unavailable(_)) => Ok(false),
        }
    }
}
