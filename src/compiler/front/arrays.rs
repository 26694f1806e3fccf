//! The arrays that a kernel makes, with JavaScript's aliasing.

use super::Lowering;
use super::places::{List, Place, Shape};
use super::values::{Primitive, Val};
use crate::compiler::ir::{Scalar, Term};
use crate::error::Result;
use std::ops::RangeInclusive;
use std::rc::Rc;
use swc_common::Span;

impl<'a> Lowering<'a> {
    pub(super) fn register(&mut self, list: List<'a>) -> Rc<List<'a>> {
        let list = Rc::new(list);
        self.lists.push((Rc::downgrade(&list), self.regions.len()));
        list
    }

    pub(super) fn new_identity(&self) -> Term<'a> {
        let identity = self.b.get(self.next_identity);
        self.b.set(self.next_identity, identity + 1);
        identity
    }

    pub(super) fn new_list(&mut self, values: &[Val<'a>]) -> Val<'a> {
        let items = values.iter().map(|value| self.place_holding(value)).collect();
        self.list_of(items)
    }

    pub(super) fn list_of(&mut self, items: Vec<Place<'a>>) -> Val<'a> {
        let identity = self.b.declare(Scalar::I32, self.new_identity());
        Val::List(self.register(List { identity, items, is_copy: false }))
    }

    /// As `peek`, for an element. An index out of range reads 0, as it does in arguments.
    pub(super) fn index_list(&mut self, list: &List<'a>, index: Term<'a>, span: Span) -> Result<Val<'a>> {
        if let Some(item) = index.constant().and_then(|index| list.items.get(index.int() as usize)) {
            return Ok(self.peek(item));
        }
        let mut shape = list.items.first().map_or(Shape::Primitive, Place::shape);
        for item in &list.items {
            shape = self.join_shapes(&shape, &item.shape()).ok_or_else(|| {
                self.error(
                    span,
                    "this array's elements differ in type, so a computed index cannot choose among them",
                    "Use a constant index.",
                )
            })?;
        }
        let chosen = self.place(&shape);
        self.clear(&chosen);
        for (position, item) in list.items.iter().enumerate() {
            self.store(&chosen, &self.peek(item), index.eq(position as i32));
        }
        Ok(self.peek(&chosen))
    }

    fn clear(&mut self, place: &Place<'a>) {
        match place {
            Place::List(list) => list.items.iter().for_each(|item| self.clear(item)),
            _ => self.store(place, &self.b.constant(0.0).into(), self.b.constant(true)),
        }
    }

    /// Assigns an element of `list`, and of every other copy of the same array.
    pub(super) fn assign_element(
        &mut self,
        list: &Rc<List<'a>>,
        index: Term<'a>,
        value: &Val<'a>,
        span: Span,
    ) -> Result<()> {
        let known = index.constant().map(|index| index.int() as usize);
        if known.unwrap_or(0) >= list.items.len() {
            return Err(self.unsupported(span, "arrays that grow", "Make it at its full length, as in `[0, 0, 0]`."));
        }
        self.lists.retain(|(other, _)| other.strong_count() > 0);
        let may_alias = |other: &Rc<List<'a>>| {
            Rc::ptr_eq(other, list) || ((other.is_copy || list.is_copy) && other.items.len() == list.items.len())
        };
        let mut copies: Vec<_> = self.lists.iter().filter_map(|(other, _)| other.upgrade()).filter(may_alias).collect();
        if !copies.iter().any(|copy| Rc::ptr_eq(copy, list)) {
            copies.push(list.clone());
        }
        let identity = self.b.get(list.identity);
        for copy in copies {
            let is_itself = Rc::ptr_eq(&copy, list);
            let is_same = if is_itself { self.b.constant(true) } else { self.b.get(copy.identity).eq(identity) };
            for (position, item) in
                copy.items.iter().enumerate().filter(|(position, _)| known.is_none_or(|known| known == *position))
            {
                if self.join_shapes(&item.shape(), &value.shape()) == Some(item.shape()) {
                    self.store(item, value, is_same & index.eq(position as i32));
                } else if is_itself {
                    let (before, now) = (self.describe(&self.peek(item)), self.describe(value));
                    return Err(self.error(
                        span,
                        &format!("this element is {before}, and cannot become {now}"),
                        "Give each element one type.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// The elements of `value`, if it is an array of numbers whose length is in `lengths`.
    pub(super) fn short_array(
        &mut self,
        value: &Val<'a>,
        lengths: RangeInclusive<usize>,
        span: Span,
    ) -> Result<Option<Vec<Term<'a>>>> {
        let shape = match value {
            Val::View(view) => self.shape_as_list(&view.arrays, view.indices.len()),
            _ => Some(value.shape()),
        };
        let Some(Shape::List(items)) = shape else { return Ok(None) };
        if !lengths.contains(&items.len()) || items.iter().any(|item| *item != Shape::Primitive) {
            return Ok(None);
        }
        let element = |index: usize| {
            let item = self.index(value, self.b.constant(index as i32), span)?;
            let Val::Primitive(primitive @ Primitive { number, .. }) = item else { return self.number(&item, span) };
            Ok(number.unless(primitive.is_nullish(), 0.0))
        };
        (0..items.len()).map(element).collect::<Result<_>>().map(Some)
    }
}
