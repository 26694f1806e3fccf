//! Ends each device's work before the process does. A driver's own exit handlers free what a running kernel uses.

use super::thread::GlThread;
use crate::engine::lock;
use std::sync::{Arc, Mutex};

static THREADS: Mutex<Vec<Arc<GlThread>>> = Mutex::new(Vec::new());

/// Handlers run last first, and the driver has added its own by now. So each device adds one.
pub fn close_at_exit(thread: &Arc<GlThread>) {
    extern "C" fn close_all() {
        std::mem::take(&mut *lock(&THREADS)).iter().for_each(|thread| thread.close());
    }
    lock(&THREADS).push(thread.clone());
    // SAFETY: the addon is never unloaded once it has a device. If this fails, the process just exits as it would have.
    unsafe { libc::atexit(close_all) };
}
