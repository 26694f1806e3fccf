//! A result that stays on its device. It never changes, so clones share it.

use super::Device;
use super::devices::cpu;
use crate::engine::{Attempt, Failure, Input, Storage, zeroed};
use crate::error::{Code, Result};
use std::sync::Arc;

const SMALL: usize = 256 << 10;

#[derive(Clone)]
pub struct Texture {
    pub(super) device: &'static Device,
    pub(super) storage: Arc<dyn Storage>,
}

impl Texture {
    pub(super) fn copy_of(source: Input, device: &'static Device) -> Attempt<Texture> {
        let mut storage = device.engine.allocate(source.size())?;
        storage.copy_from(source)?;
        Ok(Texture { device, storage: storage.into() })
    }

    pub fn on_host(source: Input) -> Result<Texture> {
        Texture::copy_of(source, cpu()?).map_err(Failure::into_error)
    }

    /// Whether it can be read in a moment, without waiting for a device.
    pub fn is_at_hand(&self) -> bool {
        self.size() <= SMALL && self.storage.on_host().is_some()
    }

    /// Brings it to hand, if it is small.
    pub(super) fn brought_near(self) -> Result<Texture> {
        if self.size() > SMALL || self.is_at_hand() { Ok(self) } else { Texture::on_host(self.as_input()) }
    }

    pub fn size(&self) -> usize {
        self.storage.size()
    }

    pub fn as_input(&self) -> Input<'_> {
        Input::Stored(&*self.storage)
    }

    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        if bytes.len() != self.size() {
            return Err(Code::Argument.error(format!(
                "a texture of {} bytes cannot be read into {}",
                self.size(),
                bytes.len()
            )));
        }
        self.storage.read(bytes)
    }

    /// A texture of the same size on the same device.
    pub fn zeroed(&self) -> Result<Texture> {
        Texture::copy_of(Input::Host(&zeroed(self.size())?), self.device).map_err(Failure::into_error)
    }
}
