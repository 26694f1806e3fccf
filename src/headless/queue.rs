//! The work that has gone to the device and may not be done.
//!
//! Nothing can take work back from a GPU. So only a little is ever queued, and a `timeout` or a `signal`
//! has no more than that to wait for. Waits are for fences, and brief, so that they notice a stop.

use super::context::Context;
use crate::engine::Stop;
use crate::error::{Code, Result};
use glow::HasContext;
use std::collections::VecDeque;

const MOST_JOBS: usize = 64;
const WAIT_NANOSECONDS: i32 = 5_000_000;

/// Each job's fence, with the most work that it may be.
pub type Jobs = VecDeque<(glow::Fence, f64)>;

impl Context {
    /// Runs the current program. What it writes is there for whatever comes next.
    pub fn dispatch(&self, [x, y, z]: [usize; 3]) {
        // SAFETY: the context is current. Callers have given every block its buffer.
        unsafe {
            self.gl.dispatch_compute(x as u32, y as u32, z as u32);
            // That may be a block, a buffer texture, a copy or an upload.
            self.gl.memory_barrier(
                glow::SHADER_STORAGE_BARRIER_BIT | glow::BUFFER_UPDATE_BARRIER_BIT | glow::TEXTURE_FETCH_BARRIER_BIT,
            );
        }
    }

    /// Ends a job. Without the flush, a driver may join many into one that is too long for its watchdog.
    pub fn submit(&mut self, most_work: f64) {
        // SAFETY: the context is current. A fence that cannot be made leaves an error, which the next check reports.
        unsafe {
            self.jobs.extend(self.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).map(|fence| (fence, most_work)));
            self.gl.flush();
        }
    }

    /// Waits until the queue has room for a job, and no more than `most_work` in it.
    pub fn drain_to(&mut self, most_work: f64, stop: &Stop) -> Result<()> {
        while let Some(&(fence, _)) = self.jobs.front() {
            // SAFETY: the context is current, and the fence is one of its own.
            if unsafe { self.gl.get_sync_status(fence) } != glow::SIGNALED {
                if self.jobs.len() < MOST_JOBS && self.jobs.iter().map(|(_, work)| work).sum::<f64>() <= most_work {
                    break;
                }
                self.wait_for(fence, stop)?;
            }
            self.jobs.pop_front();
            // SAFETY: the context is current, and the queue no longer has the fence.
            unsafe { self.gl.delete_sync(fence) };
        }
        Ok(())
    }

    pub fn drain(&mut self, stop: &Stop) -> Result<()> {
        self.drain_to(f64::NEG_INFINITY, stop)
    }

    fn wait_for(&self, fence: glow::Fence, stop: &Stop) -> Result<()> {
        loop {
            // SAFETY: the context is current, and the fence is one of its own.
            let state = unsafe { self.gl.client_wait_sync(fence, 0, WAIT_NANOSECONDS) };
            self.check("running a kernel")?;
            match state {
                glow::TIMEOUT_EXPIRED => stop.check()?,
                glow::WAIT_FAILED => return Err(Code::Device.error("the GL driver could not wait for a kernel")),
                _ => return Ok(()),
            }
        }
    }
}
