//! Room in a list's item for more than it was made with, as when two buffers in fields are swapped.
//!
//! Every copy of the list needs that room, and none knows where the others were made. So it is
//! recorded by array: an item that holds the array can hold whatever took its place in any item.

use super::Lowering;
use super::places::{Place, Shape};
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
