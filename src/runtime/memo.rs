//! What a pipeline keeps from one run to the next.

use super::kernel::Variant;
use super::report::Group;
use crate::engine::lock;
use memmap2::MmapMut;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// A kernel that `compiler::fusion` has made of some steps. Its fields are as in `Fused`.
pub(super) struct FusedKernel {
    pub variant: Arc<Variant>,
    pub steps: Vec<usize>,
    pub arrays: Vec<Option<usize>>,
}

/// All that fusing depends on of one step. The last two fields are as in `Fused`.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Wiring {
    /// `Variant::id`.
    pub variant: usize,
    pub arrays: Vec<usize>,
    pub passes_on: Option<usize>,
}

#[derive(Default)]
pub struct Memo {
    /// What each stretch of steps has become.
    pub(super) fusions: Mutex<FxHashMap<Vec<Wiring>, Arc<[FusedKernel]>>>,
    /// The memory of the last group's windows.
    pub(super) spare_windows: Mutex<Vec<MmapMut>>,
    /// How the last run that ended well was done.
    pub(super) report: Mutex<Option<Vec<Group>>>,
}

impl Memo {
    pub fn last_report(&self) -> Option<Vec<Group>> {
        lock(&self.report).clone()
    }
}
