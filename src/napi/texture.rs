//! Textures in slots.

use super::device::Device;
use super::slots::{Contents, contents, fill};
use super::values::Bytes;
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{Input, Texture};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

pub fn texture_in(id: u32) -> error::Result<Texture> {
    match contents(id) {
        Contents::Texture(texture) => Ok(texture),
        _ => Err(Code::Argument.error("the texture has been deleted")),
    }
}

fn fill_with(id: u32, make: impl FnOnce() -> error::Result<Texture>) -> Result<(), Status> {
    guarded(|| make().map(|texture| fill(id, Contents::Texture(texture))))
}

#[napi]
pub fn read_slot(id: u32, into: Bytes) -> Result<(), Status> {
    // SAFETY: it is the call's only array, and is not used after the call.
    guarded(|| texture_in(id)?.read(unsafe { into.as_exclusive() }?))
}

/// Fills a slot with a copy of an array: on `device`, or else in the host's memory.
#[napi]
pub fn write_slot(id: u32, from: Bytes, device: Option<&Device>) -> Result<(), Status> {
    fill_with(id, || match device {
        Some(device) => Texture::uploaded(from.as_input(), device.device),
        None => Texture::on_host(from.as_input()),
    })
}

/// Fills a slot with the texture of another, which is copied unless it is on `device` already.
#[napi]
pub fn move_slot(id: u32, from: u32, device: &Device) -> Result<(), Status> {
    fill_with(id, || match texture_in(from)? {
        texture if texture.is_on(device.device) => Ok(texture),
        texture => Texture::uploaded(texture.as_input(), device.device),
    })
}

/// Fills a slot with zeros, in a texture like that of another.
#[napi]
pub fn clear_slot(id: u32, like: u32) -> Result<(), Status> {
    fill_with(id, || texture_in(like)?.zeroed())
}

/// Fills a slot as `Texture::overlaid` says.
#[napi]
pub fn overlay_slot(id: u32, base: u32, start: i64, patch: u32, patch_start: i64) -> Result<(), Status> {
    fill_with(id, || texture_in(base)?.overlaid(start as usize, &texture_in(patch)?, patch_start as usize))
}

/// Gives the caller's array what a run made of its copy, from the byte `first` on. The array may have
/// shrunk, or been detached, since it was copied.
#[napi]
pub fn store_changes(array: Bytes, format: String, before: u32, after: u32, first: i64) -> Result<(), Status> {
    guarded(|| {
        let (before, after) = (texture_in(before)?, texture_in(after)?);
        let range = first as usize..array.addresses().len().min(before.size()).min(after.size());
        let Some(array) = array.part(range.clone()) else { return Ok(()) };
        let after = &after.as_input().to_host()?[range.clone()];
        if let Input::Shared(memory) = array.as_input() {
            let element = crate::runtime::Format::named(&format).unwrap_or_default().element;
            memory.add_changes(element, &before.as_input().to_host()?[range], after);
            return Ok(());
        }
        // SAFETY: it is the call's only array, and is not used after the call.
        unsafe { array.as_exclusive() }?.copy_from_slice(after);
        Ok(())
    })
}

/// Whether reading it is too brief to be worth another thread.
#[napi]
pub fn is_at_hand(id: u32) -> Result<bool, Status> {
    guarded(|| texture_in(id).map(|texture| texture.is_at_hand()))
}

/// Whether the slot has the same bytes as the array.
#[napi]
pub fn slot_equals(id: u32, array: Bytes) -> Result<bool, Status> {
    guarded(|| Ok(texture_in(id)?.as_input().to_host()? == array.as_input().to_host()?))
}

/// A number that arrays with the same bytes have in common.
#[napi]
pub fn hash_of(array: Bytes) -> Result<f64, Status> {
    guarded(|| Ok(FxBuildHasher.hash_one(array.as_input().to_host()?) as f64))
}

/// Tells whether two `SharedArrayBuffer`s are the same memory.
#[napi]
pub fn address_of(array: Bytes) -> f64 {
    array.addresses().start as f64
}
