use super::values::Bytes;
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::Texture;
use napi::bindgen_prelude::*;
use napi_derive::napi;

pub fn deleted() -> error::Error {
    Code::Argument.error("the texture has been deleted")
}

/// Holds a texture, or nothing. A run replaces what it holds.
#[napi(custom_finalize)]
#[derive(Default)]
pub struct Slot(Option<Texture>);

#[napi]
impl Slot {
    #[napi(constructor)]
    pub fn new() -> Self {
        Slot::default()
    }

    pub(super) fn texture(&self) -> error::Result<&Texture> {
        self.0.as_ref().ok_or_else(deleted)
    }

    /// Tells V8 of the memory, so that forgotten textures hasten a collection.
    pub(super) fn replace(&mut self, env: &Env, texture: Option<Texture>) {
        let size = |texture: &Option<Texture>| texture.as_ref().map_or(0, |texture| texture.size() as i64);
        let growth = size(&texture) - size(&self.0);
        self.0 = texture;
        if growth != 0 {
            // This fails only while the environment shuts down, when it no longer matters.
            _ = env.adjust_external_memory(growth);
        }
    }

    #[napi]
    pub fn share(&self, env: &Env) -> Slot {
        let mut slot = Slot::default();
        slot.replace(env, self.0.clone());
        slot
    }

    #[napi]
    pub fn read(&self, mut into: Bytes) -> Result<(), Status> {
        guarded(|| self.texture()?.read(into.get_mut()))
    }

    #[napi]
    pub fn clear(&mut self) -> Result<(), Status> {
        guarded(|| self.0.as_mut().map_or(Ok(()), Texture::clear))
    }

    #[napi]
    pub fn release(&mut self, env: &Env) {
        self.replace(env, None);
    }
}

impl ObjectFinalize for Slot {
    fn finalize(mut self, env: Env) -> napi::Result<()> {
        self.release(&env);
        Ok(())
    }
}
