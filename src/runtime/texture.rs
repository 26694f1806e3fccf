//! A result that stays on its device. It never changes, so clones share it.

use super::Device;
use crate::engine::{Failure, Input, Storage};
use crate::error::{Code, Result};
use std::sync::Arc;

#[derive(Clone)]
pub struct Texture {
    pub(super) device: &'static Device,
    pub(super) storage: Arc<dyn Storage>,
}

impl Texture {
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
        let mut storage = self.device.engine.allocate(self.size()).map_err(Failure::into_error)?;
        storage.clear()?;
        Ok(Texture { device: self.device, storage: storage.into() })
    }
}
