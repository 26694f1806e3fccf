//! Room in a list's item for more than it was made with, as when two buffers in fields are swapped.
//!
//! Every copy of the list needs that room, and none knows where the others were made. So it is
//! recorded by array: an item that holds the array can hold whatever took its place in any item.

use super::Lowering;
use super::places::{List, Place, Shape, SlotKey};
use super::values::Val;

/// Whether items of these shapes could be copies of one.
pub fn may_be_copies(a: &Shape, b: &Shape) -> bool {
    match (a, b) {
        (Shape::View { arrays, .. }, Shape::View { arrays: others, .. }) => {
            arrays.iter().any(|array| others.contains(array))
        }
        (Shape::List(items, _), Shape::List(others, _)) => items.iter().zip(others).all(|(a, b)| may_be_copies(a, b)),
        _ => true,
    }
}

impl<'a> Lowering<'a> {
    /// Gives whether the next attempt will make room for `shape` in an item that was written as `undefined` or `null`.
    pub(super) fn widen_hole(&mut self, list: &List<'a>, position: usize, shape: &Shape) -> bool {
        let Some(key) = list.holes.get(position).copied().flatten() else { return false };
        let shape = match self.known.shapes.get(&key).cloned() {
            Some(known) => self.join_shapes(&known, shape),
            None => Some(shape.clone()),
        };
        let Some(shape) = shape.filter(|shape| *shape != Shape::Fixed) else { return false };
        self.known.shapes.insert(key, shape);
        self.learnt = true;
        true
    }

    /// For a slot of the shape `held`, and a list that differs from it where one of them may be `null`.
    /// Gives whether the next attempt will bring them closer.
    pub(super) fn reconcile(&mut self, slot: SlotKey, held: &Shape, value: &Val<'a>) -> bool {
        let (Shape::List(items, fields), Val::List(list)) = (held, value) else { return false };
        if *fields != list.fields || items.len() != list.items.len() {
            return false;
        }
        let mut items = items.clone();
        for (position, (item, given)) in items.iter_mut().zip(list.items.iter().map(Place::shape)).enumerate() {
            match self.join_shapes(item, &given) {
                Some(_) => {}
                // If that was no hole, the next attempt fails where it is assigned.
                None if *item == Shape::Primitive && given != Shape::Fixed => *item = given,
                None if given == Shape::Primitive && self.widen_hole(list, position, item) => {}
                None => return false,
            }
        }
        self.known.shapes.insert(slot, Shape::List(items, fields.clone()));
        self.learnt = true;
        true
    }

    /// As `place`, for an item of a list.
    pub(super) fn item_place(&mut self, shape: &Shape) -> Place<'a> {
        let (mut shape, mut next) = (shape.clone(), 0);
        // Joining adds arrays, which may have room of their own. It can also reorder them.
        while let Shape::View { arrays, depth } = &shape
            && let Some(array) = arrays.get(next)
        {
            let room = self.known.room.get(&(*array, self.rank(arrays) - depth)).cloned();
            match room.and_then(|room| self.join_shapes(&shape, &room)) {
                Some(wider) if wider != shape => (shape, next) = (wider, 0),
                _ => next += 1,
            }
        }
        self.place(&shape)
    }

    /// A new item that holds `value`, and has at least `shape`.
    pub(super) fn item_holding(&mut self, shape: &Shape, value: &Val<'a>) -> Place<'a> {
        if *shape == Shape::Fixed {
            return Place::Fixed(value.clone());
        }
        let place = self.item_place(shape);
        self.store(&place, value, self.b.constant(true));
        place
    }

    /// Gives whether the next attempt will make items of the shape `narrow` as `wide`, which includes it.
    pub(super) fn make_room(&mut self, narrow: &Shape, wide: &Shape) -> bool {
        match (narrow, wide) {
            (Shape::List(items, _), Shape::List(wider, _)) => {
                items.iter().zip(wider).fold(false, |any, (item, wide)| self.make_room(item, wide) | any)
            }
            (Shape::View { arrays, depth }, _) if narrow != wide => {
                for array in &**arrays {
                    let key = (*array, self.rank(arrays) - depth);
                    let known = self.known.room.get(&key).cloned();
                    let room = known.as_ref().map_or(Some(wide.clone()), |known| self.join_shapes(known, wide));
                    if let Some(room) = room.filter(|room| Some(room) != known.as_ref()) {
                        self.known.room.insert(key, room);
                        self.learnt = true;
                    }
                }
                self.learnt
            }
            _ => false,
        }
    }
}
