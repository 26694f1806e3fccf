//! An array that stays on its device. It never changes, so clones share it.

use super::Device;
use super::devices::cpu;
use crate::engine::{Attempt, Failure, Input, Phase, Storage, zeroed};
use crate::error::{Code, Result};
use std::sync::Arc;

const SMALL: usize = 256 << 10;

#[derive(Clone)]
pub struct Texture {
    pub(super) device: &'static Device,
    pub(super) storage: Arc<dyn Storage>,
}

impl Texture {
    fn copy_of(source: Input, device: &'static Device) -> Attempt<Texture> {
        Ok(Texture { device, storage: device.copy_of(source)?.into() })
    }

    /// `None` if the device cannot hold it.
    pub(super) fn try_on(source: Input, device: &'static Device) -> Result<Option<Texture>> {
        match Texture::copy_of(source, device) {
            Ok(texture) => Ok(Some(texture)),
            Err(Failure::Unsupported(_) | Failure::Unavailable(_)) => Ok(None),
            Err(Failure::Error(error)) => Err(error),
        }
    }

    /// What the device cannot hold stays on the host, where the kernels that read it will fall back to.
    pub fn uploaded(source: Input, device: &'static Device) -> Result<Texture> {
        Texture::try_on(source, device)?.map_or_else(|| Texture::on_host(source), Ok)
    }

    pub fn is_on(&self, device: &Device) -> bool {
        std::ptr::eq(self.device, device)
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
        if self.size() > SMALL { Ok(self) } else { self.brought_to_host() }
    }

    pub(super) fn brought_to_host(self) -> Result<Texture> {
        if self.storage.on_host().is_some() { Ok(self) } else { Texture::on_host(self.as_input()) }
    }

    /// This texture and `patch` are copies of parts of one buffer, from the bytes `start` and
    /// `patch_start` on. Gives this one, with `patch` in place of what they have in common.
    pub fn overlaid(self, start: usize, patch: &Texture, patch_start: usize) -> Result<Texture> {
        if (start, self.size()) == (patch_start, patch.size()) {
            return Ok(patch.clone());
        }
        let (first, end) = (start.max(patch_start), (start + self.size()).min(patch_start + patch.size()));
        if first >= end {
            return Ok(self);
        }
        let (mut bytes, patch) = (zeroed(self.size())?, patch.as_input().to_host()?);
        self.read(&mut bytes)?;
        bytes[first - start..end - start].copy_from_slice(&patch[first - patch_start..end - patch_start]);
        Texture::on_host(Input::Host(&bytes))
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
        Phase::ReadingBack.time(|| self.storage.read(bytes))
    }

    /// A texture of the same size on the same device.
    pub fn zeroed(&self) -> Result<Texture> {
        Texture::copy_of(Input::Host(&zeroed(self.size())?), self.device).map_err(Failure::into_error)
    }
}
