//! A result that stays on its device. Clones share it until one of them is cleared.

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

    pub fn clear(&mut self) -> Result<()> {
        let mut storage = self.device.engine.allocate(self.size()).map_err(Failure::into_error)?;
        storage.clear()?;
        self.storage = storage.into();
        Ok(())
    }
}
