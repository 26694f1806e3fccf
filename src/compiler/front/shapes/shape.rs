//! A shape: the set of what a value may be. Shapes only ever grow, so inference ends.

use super::number::Number;
use smallvec::{SmallVec, smallvec};

/// One thing that a value may be. A value whose shape has several carries the tag as the kernel runs.
pub type Tag = u32;

/// A field or an element that was never set. It is only ever stored, and is `undefined` once it is read.
pub const HOLE: Tag = 0;
pub const UNDEFINED: Tag = 1;
pub const NULL: Tag = 2;
pub const BOOLEAN: Tag = 3;
pub const NUMBER: Tag = 4;
/// From here on, a tag stands for a `Thing`.
pub const FIRST_THING: Tag = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// Sorted. With none, the value is never made, and so the code after it never runs.
    pub tags: SmallVec<[Tag; 4]>,
    /// What it is when it is a number or a boolean.
    pub number: Number,
    /// Whether it is surely the object that its one site made last, and has been through no merge and no field.
    pub is_direct: bool,
}

impl Shape {
    pub fn of(tag: Tag) -> Shape {
        let number = if tag == BOOLEAN { Number::between(0.0, 1.0) } else { Number::default() };
        Shape { tags: smallvec![tag], number, is_direct: false }
    }

    pub fn number(number: Number) -> Shape {
        Shape { number, ..Shape::of(NUMBER) }
    }

    pub fn exactly(number: f64) -> Shape {
        Shape::number(Number::exactly(number))
    }

    pub fn boolean(truth: bool) -> Shape {
        Shape { number: Number::exactly(u8::from(truth).into()), ..Shape::of(BOOLEAN) }
    }

    pub fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.tags.binary_search(&tag).is_ok()
    }

    pub fn only_tag(&self) -> Option<Tag> {
        if let [tag] = self.tags[..] { Some(tag) } else { None }
    }

    pub fn has_numbers(&self) -> bool {
        self.has(NUMBER) || self.has(BOOLEAN)
    }

    pub fn may_be_nullish(&self) -> bool {
        self.tags.first().is_some_and(|first| *first <= NULL)
    }

    /// The tags besides those of `undefined` and `null`.
    pub fn defined(&self) -> &[Tag] {
        &self.tags[self.tags.partition_point(|tag| *tag <= NULL)..]
    }

    pub fn things(&self) -> &[Tag] {
        &self.tags[self.tags.partition_point(|tag| *tag < FIRST_THING)..]
    }

    /// Its value, if that is one number or one boolean in every call.
    pub fn constant(&self) -> Option<f64> {
        self.number.constant().filter(|_| self.only_tag().is_some() && self.has_numbers())
    }

    /// What `+value` gives, for a shape with no things.
    pub fn as_number(&self) -> Number {
        match self.tags[..] {
            [NULL] => Number::exactly(0.0),
            [UNDEFINED] => Number::exactly(f64::NAN),
            _ if self.may_be_nullish() || !self.things().is_empty() => Number::default(),
            _ => self.number.clone(),
        }
    }

    pub fn retaining(&self, keeps: impl Fn(Tag) -> bool) -> Shape {
        Shape { tags: self.tags.iter().copied().filter(|tag| keeps(*tag)).collect(), ..self.clone() }
    }

    /// What reading it from a field or an element gives.
    pub fn without_holes(&self) -> Shape {
        if self.has(HOLE) { self.retaining(|tag| tag != HOLE).joined(&Shape::of(UNDEFINED)) } else { self.clone() }
    }

    pub fn indirect(&self) -> Shape {
        Shape { is_direct: false, ..self.clone() }
    }

    /// What an index out of range reads, from an array whose elements have this shape.
    pub fn absent(&self) -> Shape {
        if self.has_numbers() { Shape::exactly(0.0) } else { Shape::of(UNDEFINED) }
    }

    pub fn joined(mut self, other: &Shape) -> Shape {
        self.join(other);
        self
    }

    /// Gives whether that changed it.
    pub fn join(&mut self, other: &Shape) -> bool {
        self.merge(other, Number::joined)
    }

    /// As `join`, for a place that values may come back to. A range that grows there loses its end at once.
    pub fn widen(&mut self, other: &Shape) -> bool {
        self.merge(other, Number::widened)
    }

    fn merge(&mut self, other: &Shape, combine: fn(&Number, &Number) -> Number) -> bool {
        if other.is_empty() || self == other {
            return false;
        }
        if self.is_empty() {
            *self = other.clone();
            return true;
        }
        let number = match (self.has_numbers(), other.has_numbers()) {
            (true, true) => combine(&self.number, &other.number),
            (false, true) => other.number.clone(),
            _ => self.number.clone(),
        };
        let mut tags = self.tags.clone();
        tags.extend_from_slice(&other.tags);
        tags.sort_unstable();
        tags.dedup();
        let merged = Shape { is_direct: self.is_direct && other.is_direct && tags.len() == 1, tags, number };
        std::mem::replace(self, merged) != *self
    }
}
