//! One status for all steps of a plan, so that a device need not be waited for after each.

use super::{Input, Storage, lock};
use crate::error::Result;
use std::sync::Mutex;

/// A run that is given one may end before it knows whether it has failed. It then records that here, on its
/// device. Which step failed, and how, shows when the plan is run again without one.
#[derive(Default)]
pub struct LateStatus(pub Mutex<Option<Box<dyn Storage>>>);

impl LateStatus {
    pub fn has_failed(&self) -> Result<bool> {
        let Some(words) = lock(&self.0).take() else { return Ok(false) };
        Ok(Input::Stored(&*words).to_host()?.iter().any(|byte| *byte != 0))
    }
}
