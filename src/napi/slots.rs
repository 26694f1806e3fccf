//! Slots: numbered places for textures and programs, each kept for as long as a JavaScript object lives.
//!
//! They are not wrapped objects, since finalizers wait for the event loop: a synchronous loop would
//! never free what it forgot. Weak references clear during the collection itself, and unlike a
//! `WeakRef` they keep nothing alive until the loop ends.

use super::environment::clean_up_later;
use super::program::Program;
use crate::runtime::{Memo, Texture};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::Arc;

/// What an empty slot counts for, so that many small ones are collected too.
const SLOT_BYTES: usize = 1 << 10;
/// An estimate, since a driver does not say what a shader takes.
const PROGRAM_BYTES: usize = 256 << 10;
const LEAST_BETWEEN_COLLECTIONS: usize = 8 << 20;

#[derive(Clone, Default)]
pub enum Contents {
    #[default]
    Nothing,
    Texture(Texture),
    Program(Rc<Program>),
    Block(crate::runtime::Block),
    Memo(Arc<Memo>),
}

impl Contents {
    fn bytes(&self) -> usize {
        match self {
            Contents::Nothing | Contents::Block(_) => 0,
            Contents::Texture(texture) => texture.size(),
            Contents::Program(_) | Contents::Memo(_) => PROGRAM_BYTES,
        }
    }
}

struct Slot {
    owner: sys::napi_ref,
    /// The number of the `GPU` that it belongs to.
    group: u32,
    /// Whether it is sure to be released when its call ends. No collection would free it sooner, so V8 is not told of it.
    is_brief: bool,
    contents: Contents,
}

#[derive(Default)]
struct Slots {
    slots: Vec<Option<Slot>>,
    free: Vec<usize>,
    /// Bytes taken since the last collection, less those given back.
    growth: usize,
    /// The change in bytes that V8 has yet to be told of.
    unreported: i64,
}

thread_local! {
    /// Each Worker has its own. A destructor would run too late to reach a device, so `release_all` frees it.
    static SLOTS: ManuallyDrop<RefCell<Slots>> = ManuallyDrop::default();
}

fn with_slots<R>(work: impl FnOnce(&mut Slots) -> R) -> R {
    SLOTS.with(|table| work(&mut table.borrow_mut()))
}

pub fn contents(id: u32) -> Contents {
    with_slots(|table| Some(table.slots.get(id as usize)?.as_ref()?.contents.clone())).unwrap_or_default()
}

pub fn fill(id: u32, contents: Contents) {
    with_slots(|table| table.fill(id as usize, contents));
}

pub fn release_all(env: &Env) {
    let mut table = with_slots(std::mem::take);
    (0..table.slots.len()).for_each(|id| table.release(env, id));
}

impl Slot {
    fn owner(&self, env: &Env) -> Option<sys::napi_value> {
        let mut owner = null_mut();
        // SAFETY: the reference is live, and `owner` can hold the result.
        unsafe { sys::napi_get_reference_value(env.raw(), self.owner, &mut owner) };
        (!owner.is_null()).then_some(owner)
    }
}

impl Slots {
    fn fill(&mut self, id: usize, contents: Contents) {
        let Some(Some(slot)) = self.slots.get_mut(id) else { return };
        let change = contents.bytes() as isize - slot.contents.bytes() as isize;
        slot.contents = contents;
        self.growth = self.growth.saturating_add_signed(change);
        self.unreported += if slot.is_brief { 0 } else { change as i64 };
    }

    /// Tells V8 of the memory, so that what is forgotten hastens a collection. This waits for the
    /// next new slot, by when a texture that only replaced another has cancelled out.
    fn report(&mut self, env: &Env) {
        if self.unreported != 0 {
            // This fails only while the environment shuts down, when it no longer matters.
            _ = env.adjust_external_memory(std::mem::take(&mut self.unreported));
        }
    }

    fn release(&mut self, env: &Env, id: usize) {
        self.fill(id, Contents::Nothing);
        if let Some(slot) = self.slots.get_mut(id).and_then(Option::take) {
            // SAFETY: the reference was made on this thread, and is deleted only here.
            unsafe { sys::napi_delete_reference(env.raw(), slot.owner) };
            self.growth = self.growth.saturating_sub(SLOT_BYTES);
            self.free.push(id);
        }
    }

    fn collect(&mut self, env: &Env) {
        for id in 0..self.slots.len() {
            if self.slots[id].as_ref().is_some_and(|slot| slot.owner(env).is_none()) {
                self.release(env, id);
            }
        }
        self.growth = 0;
    }

    fn of_group(&mut self, env: &Env, group: u32) -> impl Iterator<Item = &Slot> {
        self.collect(env);
        self.slots.iter().flatten().filter(move |slot| slot.group == group)
    }
}

#[napi(catch_unwind)]
pub fn create_slot(env: &Env, owner: Object, group: u32, is_brief: bool) -> Result<u32> {
    clean_up_later(env)?;
    with_slots(|table| {
        // V8 may collect garbage when it is told. That must come before `collect`, whose look at each
        // owner keeps it alive until this call returns.
        table.report(env);
        // A collection visits every slot, so with many of them it must come less often.
        if table.growth > LEAST_BETWEEN_COLLECTIONS.max((table.slots.len() - table.free.len()) * SLOT_BYTES) {
            table.collect(env);
        }
        let mut reference = null_mut();
        // SAFETY: `owner` is a live object, and a count of 0 makes the reference weak.
        check_status!(unsafe { sys::napi_create_reference(env.raw(), owner.raw(), 0, &mut reference) })?;
        let id = table.free.pop().unwrap_or(table.slots.len());
        table.slots.resize_with(table.slots.len().max(id + 1), || None);
        table.slots[id] = Some(Slot { owner: reference, group, is_brief, contents: Contents::Nothing });
        table.growth += SLOT_BYTES;
        Ok(id as u32)
    })
}

#[napi(catch_unwind)]
pub fn release_slot(env: &Env, id: u32) {
    with_slots(|table| table.release(env, id as usize));
}

/// Frees the slots whose owners have been collected.
#[napi(catch_unwind)]
pub fn collect_slots(env: &Env) {
    with_slots(|table| table.collect(env));
}

/// The owners of a group's empty slots, which only mark what is alive.
#[napi(catch_unwind)]
pub fn list_owners(env: &Env, group: u32) -> Vec<Object<'_>> {
    with_slots(|table| {
        let marks = table.of_group(env, group).filter(|slot| matches!(slot.contents, Contents::Nothing));
        marks.filter_map(|slot| slot.owner(env)).map(|owner| Object::from_raw(env.raw(), owner)).collect()
    })
}

#[napi(object)]
#[derive(Default)]
pub struct MemoryUsage {
    pub programs: u32,
    pub textures: u32,
    pub texture_bytes: f64,
}

#[napi(catch_unwind)]
pub fn memory_usage_of(env: &Env, group: u32) -> MemoryUsage {
    let mut usage = MemoryUsage::default();
    with_slots(|table| {
        for slot in table.of_group(env, group) {
            match &slot.contents {
                Contents::Nothing | Contents::Memo(_) | Contents::Block(_) => {}
                Contents::Program(program) => usage.programs += program.kernel.program_count() as u32,
                Contents::Texture(texture) => {
                    usage.textures += 1;
                    usage.texture_bytes += texture.size() as f64;
                }
            }
        }
    });
    usage
}
