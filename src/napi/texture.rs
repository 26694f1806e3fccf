//! Slots: numbered places for textures, each kept for as long as a JavaScript object lives.
//!
//! They are not wrapped objects, since finalizers wait for the event loop: a synchronous loop would
//! never free a forgotten texture. Weak references clear during the collection itself.

use super::values::Bytes;
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::Texture;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::RefCell;
use std::ptr::null_mut;

/// What an empty slot counts for, so that many small ones are swept too.
const SLOT_BYTES: usize = 1 << 10;
const LEAST_BETWEEN_SWEEPS: usize = 8 << 20;

struct Slot {
    owner: sys::napi_ref,
    texture: Option<Texture>,
}

#[derive(Default)]
struct Slots {
    slots: Vec<Option<Slot>>,
    free: Vec<usize>,
    /// Bytes taken since the last sweep, less those given back.
    growth: usize,
}

thread_local! {
    /// Each Worker has its own, and frees its textures when it ends.
    static SLOTS: RefCell<Slots> = RefCell::default();
}

fn deleted() -> error::Error {
    Code::Argument.error("the texture has been deleted")
}

pub fn texture_in(id: u32) -> error::Result<Texture> {
    SLOTS.with_borrow(|table| table.slots.get(id as usize)?.as_ref()?.texture.clone()).ok_or_else(deleted)
}

pub fn fill(env: &Env, id: u32, texture: Option<Texture>) {
    SLOTS.with_borrow_mut(|table| table.fill(env, id as usize, texture));
}

impl Slots {
    /// Tells V8 of the memory, so that forgotten textures hasten a collection.
    fn fill(&mut self, env: &Env, id: usize, texture: Option<Texture>) {
        let Some(Some(slot)) = self.slots.get_mut(id) else { return };
        let size = |texture: &Option<Texture>| texture.as_ref().map_or(0, |texture| texture.size() as isize);
        let change = size(&texture) - size(&slot.texture);
        slot.texture = texture;
        self.growth = self.growth.saturating_add_signed(change);
        if change != 0 {
            // This fails only while the environment shuts down, when it no longer matters.
            _ = env.adjust_external_memory(change as i64);
        }
    }

    fn release(&mut self, env: &Env, id: usize) {
        self.fill(env, id, None);
        if let Some(slot) = self.slots.get_mut(id).and_then(Option::take) {
            // SAFETY: the reference was made on this thread, and is deleted only here.
            unsafe { sys::napi_delete_reference(env.raw(), slot.owner) };
            self.growth = self.growth.saturating_sub(SLOT_BYTES);
            self.free.push(id);
        }
    }

    fn sweep(&mut self, env: &Env) {
        for id in 0..self.slots.len() {
            let Some(slot) = &self.slots[id] else { continue };
            let mut owner = null_mut();
            // SAFETY: the reference is live, and `owner` can hold the result.
            let status = unsafe { sys::napi_get_reference_value(env.raw(), slot.owner, &mut owner) };
            if status == sys::Status::napi_ok && owner.is_null() {
                self.release(env, id);
            }
        }
        self.growth = 0;
    }
}

#[napi]
pub fn create_slot(env: &Env, owner: Object) -> Result<u32> {
    SLOTS.with_borrow_mut(|table| {
        // A sweep visits every slot, so with many of them it must come less often.
        if table.growth > LEAST_BETWEEN_SWEEPS.max(table.slots.len() * SLOT_BYTES) {
            table.sweep(env);
        }
        let mut reference = null_mut();
        // SAFETY: `owner` is a live object, and a count of 0 makes the reference weak.
        check_status!(unsafe { sys::napi_create_reference(env.raw(), owner.raw(), 0, &mut reference) })?;
        let id = table.free.pop().unwrap_or(table.slots.len());
        table.slots.resize_with(table.slots.len().max(id + 1), || None);
        table.slots[id] = Some(Slot { owner: reference, texture: None });
        table.growth += SLOT_BYTES;
        Ok(id as u32)
    })
}

#[napi]
pub fn release_slot(env: &Env, id: u32) {
    SLOTS.with_borrow_mut(|table| table.release(env, id as usize));
}

/// Frees the slots whose owners have been collected.
#[napi]
pub fn sweep_slots(env: &Env) {
    SLOTS.with_borrow_mut(|table| table.sweep(env));
}

#[napi]
pub fn read_slot(id: u32, mut into: Bytes) -> Result<(), Status> {
    guarded(|| texture_in(id)?.read(into.get_mut()))
}

/// Fills a slot with zeros, in a texture like that of another.
#[napi]
pub fn clear_slot(env: &Env, id: u32, like: u32) -> Result<(), Status> {
    guarded(|| texture_in(like)?.zeroed().map(|zeros| fill(env, id, Some(zeros))))
}
