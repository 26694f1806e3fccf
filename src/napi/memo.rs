//! What a pipeline keeps between its runs, in a slot of its own.

use super::slots::{Contents, contents, fill};
use crate::runtime::Memo;
use napi_derive::napi;
use std::sync::Arc;

#[napi(object, object_from_js = false)]
pub struct GroupInfo {
    pub kernels: Vec<Vec<u32>>,
    pub tile: Option<Vec<u32>>,
    pub reason: String,
}

/// A plan that runs only once has no slot, and gets a new one.
pub fn memo_in(slot: Option<u32>) -> Arc<Memo> {
    if let Some(Contents::Memo(memo)) = slot.map(contents) { memo } else { Arc::default() }
}

#[napi(catch_unwind)]
pub fn create_memo(slot: u32) {
    fill(slot, Contents::Memo(Arc::default()));
}

/// How the last run was done, if there has been one.
#[napi(catch_unwind)]
pub fn groups_of_last_run(slot: u32) -> Option<Vec<GroupInfo>> {
    let numbers = |numbers: &[usize]| numbers.iter().map(|number| *number as u32).collect();
    let groups = memo_in(Some(slot)).last_report()?.into_iter().map(|group| GroupInfo {
        kernels: group.kernels.iter().map(|steps| numbers(steps)).collect(),
        tile: group.tile.map(|tile| numbers(&tile)),
        reason: group.reason.text().into(),
    });
    Some(groups.collect())
}
