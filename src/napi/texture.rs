//! Textures in slots.

use super::slots::{Contents, contents, fill};
use super::values::Bytes;
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{Input, Texture};
use napi::bindgen_prelude::*;
use napi_derive::napi;

pub fn texture_in(id: u32) -> error::Result<Texture> {
    match contents(id) {
        Contents::Texture(texture) => Ok(texture),
        _ => Err(Code::Argument.error("the texture has been deleted")),
    }
}

#[napi]
pub fn read_slot(id: u32, mut into: Bytes) -> Result<(), Status> {
    guarded(|| texture_in(id)?.read(into.get_mut()))
}

/// Fills a slot with a copy of an array.
#[napi]
pub fn write_slot(env: &Env, id: u32, from: Bytes) -> Result<(), Status> {
    guarded(|| Texture::on_host(Input::Host(from.get())).map(|copy| fill(env, id, Contents::Texture(copy))))
}

/// Fills a slot with zeros, in a texture like that of another.
#[napi]
pub fn clear_slot(env: &Env, id: u32, like: u32) -> Result<(), Status> {
    guarded(|| texture_in(like)?.zeroed().map(|zeros| fill(env, id, Contents::Texture(zeros))))
}

/// Whether reading it is too brief to be worth another thread.
#[napi]
pub fn is_at_hand(id: u32) -> Result<bool, Status> {
    guarded(|| texture_in(id).map(|texture| texture.is_at_hand()))
}
