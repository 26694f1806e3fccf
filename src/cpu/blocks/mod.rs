//! Scan, sort, filter and top-k on the host's cores. Arrays come as bytes, aligned for their elements.

mod filter;
mod numbers;
mod scan;
mod sort;
mod top_k;

pub use filter::{Mask, gather};
pub use scan::scan;
pub use sort::{argsort, sort};
pub use top_k::top_k;

use super::pool::{Pieces, run_on, thread_count};
use crate::engine::{Stop, lock};
use crate::error::Result;
use std::sync::Mutex;

/// The elements in one piece of work. It is fixed, so that a sum rounds alike on any number of threads.
const CHUNK: usize = 1 << 16;

/// The threads that a block may use, and what stops them.
#[derive(Clone, Copy)]
pub struct Crew<'a> {
    pub stop: &'a Stop,
    pub may_use_threads: bool,
}

impl Crew<'_> {
    fn threads(self) -> usize {
        if self.may_use_threads { thread_count() } else { 1 }
    }

    /// Does `work` on each piece, and gives the results in the pieces' order.
    fn map<P: Send, R: Send>(self, pieces: impl Iterator<Item = P>, work: impl Fn(P) -> R + Sync) -> Result<Vec<R>> {
        let slots: Vec<Mutex<(Option<P>, Option<R>)>> = pieces.map(|piece| Mutex::new((Some(piece), None))).collect();
        let shares = Pieces::new(slots.len(), self.threads());
        run_on(shares.shares(), &|thread| {
            for index in shares.for_thread(thread).take_while(|_| self.stop.check().is_ok()) {
                let (piece, result) = &mut *lock(&slots[index]);
                *result = piece.take().map(&work);
            }
        });
        self.stop.check()?;
        Ok(slots.iter().filter_map(|slot| lock(slot).1.take()).collect())
    }
}

/// An empty slice of bytes may have any address.
fn view<T: bytemuck::Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

fn view_mut<T: bytemuck::Pod>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(bytes) }
}

/// Cuts `length` elements off the front of `rest`.
fn take<'a, T>(rest: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    rest.split_off_mut(..length).expect("the lengths add up to the whole")
}
