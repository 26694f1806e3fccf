//! Which object of a pool a `new` takes. `shapes/storage.rs` has the idea.

use super::Emitter;
use super::values::Val;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::Term;

/// The objects of one site that something held as a turn of a loop started, as a bit for each.
pub struct Taken<'a> {
    site: SiteId,
    words: Vec<Term<'a>>,
}

impl<'a> Emitter<'a> {
    /// `carried` has the loop's parameters.
    pub(super) fn start_turn(&mut self, each: LoopId, carried: &[Val<'a>]) {
        let (b, shapes) = (self.b, self.shapes);
        for site in shapes.storage.counted_anew.get(&each).into_iter().flatten() {
            self.store(*site).count.inspect(|count| b.set(*count, b.constant(0)));
        }
        for site in shapes.storage.survivors.get(&each).into_iter().flatten().copied() {
            let Storage::Pool(room @ 2..) = shapes.storage.of[site] else { continue };
            let mut words = vec![b.constant(0); room.div_ceil(32)];
            carried.iter().for_each(|value| self.mark(value, site, &mut words));
            for holder in shapes.storage.holders[&each].iter().copied() {
                self.places_in(holder, site).iter().for_each(|value| self.mark(value, site, &mut words));
            }
            self.taken.push(Taken { site, words });
        }
    }

    /// All that is in the storage of `holder`, as far as it may be from `held` or have a part that is.
    fn places_in(&mut self, holder: SiteId, held: SiteId) -> Vec<Val<'a>> {
        let (shapes, mut places) = (self.shapes, Vec::new());
        let (site, plan) = (&shapes.sites[holder], &shapes.storage);
        let may_hold = |shape: &Shape| places_for(shapes, plan, shape, held) > 0;
        if !site.slots.values().any(|slot| may_hold(&slot.shape)) {
            return places;
        }
        let room = if let Storage::Pool(room) = plan.of[holder] { room } else { 1 };
        let (keys, count) = match plan.is_in_memory(&shapes.sites, holder) {
            true => (vec![Key::Elements], room * site.fixed_length().unwrap_or(0)),
            false => (site.keys(), room),
        };
        for key in keys.iter().filter(|key| site.stored(key).is_some_and(may_hold)) {
            places.extend((0..count as i32).map(|address| self.read_at(holder, key, self.b.constant(address))));
        }
        places
    }

    fn mark(&self, value: &Val<'a>, site: SiteId, words: &mut [Term<'a>]) {
        let (tag, instance) = (self.shapes.sites[site].tag, value.index(0));
        if value.shape.has(tag) {
            for (position, word) in (0..).zip(words.iter_mut()) {
                *word = *word
                    | (value.is(tag) & (instance >> 5).eq(position)).select(self.b.constant(1) << (instance & 31), 0);
            }
        }
        value.copy.iter().flat_map(|copy| copy.parts.values()).for_each(|part| self.mark(part, site, words));
    }

    /// There are fewer holders than `room`, so the last is free if no other is.
    pub(super) fn free_instance(&self, site: SiteId, room: usize) -> Term<'a> {
        let b = self.b;
        let is_free = |instance: usize| {
            let words = self.taken.iter().filter(|taken| taken.site == site).map(|taken| taken.words[instance / 32]);
            (words.fold(b.constant(0), |all, word| all | word) & (1 << (instance % 32))).eq(0)
        };
        (0..room - 1)
            .rev()
            .fold(b.constant(room as i32 - 1), |later, instance| later.unless(is_free(instance), instance as i32))
    }
}
