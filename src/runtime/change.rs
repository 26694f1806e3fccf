//! How an array that `Atomics` changes takes part in a run, so that a run that fails leaves it as it was.

use super::{Device, Texture};
use crate::compiler::ir::Element;
use crate::engine::{Attempt, Destination, Input, SharedMemory, Storage};
use crate::error::Result;

pub(super) enum Change<'a> {
    /// The run changes the caller's own array.
    InPlace(SharedMemory<'a>),
    /// The run changes a copy, and the caller's array then takes on the difference.
    ThroughCopy { array: SharedMemory<'a>, before: Texture, copy: Box<dyn Storage> },
    /// The run changes a copy, which becomes a new texture.
    Replacement(Box<dyn Storage>),
}

impl<'a> Change<'a> {
    pub fn of(input: Input<'a>, device: &Device, is_safe_in_place: bool) -> Attempt<Self> {
        Ok(match input {
            Input::Shared(array) if is_safe_in_place => Change::InPlace(array),
            Input::Shared(array) => {
                let before = Texture::on_host(input)?;
                Change::ThroughCopy { array, copy: device.copy_of(before.as_input())?, before }
            }
            _ => Change::Replacement(device.copy_of(input)?),
        })
    }

    pub fn destination(&mut self) -> Destination<'_> {
        match self {
            Change::InPlace(array) => Destination::Words(array.words()),
            Change::ThroughCopy { copy, .. } | Change::Replacement(copy) => Destination::Stored(&mut **copy),
        }
    }

    /// For a run that has succeeded.
    pub fn finish(self, device: &'static Device, element: Element) -> Result<Option<Texture>> {
        match self {
            Change::InPlace(_) => {}
            Change::ThroughCopy { array, before, copy } => {
                array.add_changes(element, &before.as_input().to_host()?, &Input::Stored(&*copy).to_host()?)
            }
            Change::Replacement(copy) => return Ok(Some(Texture { device, storage: copy.into() })),
        }
        Ok(None)
    }
}
