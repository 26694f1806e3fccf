//! Lists: the arrays that a kernel makes in registers, with JavaScript's aliasing.

use super::Lowering;
use super::places::{Fields, List, Live, Place, Shape, SlotKey};
use super::values::{Primitive, Val};
use super::widening::may_be_copies;
use crate::compiler::ir::{Op, Scalar, Term};
use crate::error::Result;
use std::ops::RangeInclusive;
use std::rc::Rc;
use swc_common::Span;

impl<'a> Lowering<'a> {
    pub(super) fn register(&mut self, list: List<'a>) -> Rc<List<'a>> {
        let list = Rc::new(list);
        self.lists.push((Live::List(Rc::downgrade(&list)), self.regions.len()));
        list
    }

    pub(super) fn new_identity(&self) -> Term<'a> {
        let identity = self.b.get(self.next_identity);
        self.b.set(self.next_identity, identity + 1);
        identity
    }

    pub(super) fn new_list(&mut self, values: &[Val<'a>]) -> Val<'a> {
        let items = values.iter().map(|value| self.item_holding(&value.shape(), value)).collect();
        self.list_of(items, None, Vec::new())
    }

    /// The array or the object that the user wrote. Each value comes with the place of its hole, should it be one.
    pub(super) fn written_list(&mut self, values: Vec<(Val<'a>, Span)>, fields: Fields) -> Result<Val<'a>> {
        self.check_list_length(values.len())?;
        let (mut items, mut holes) = (Vec::new(), Vec::new());
        for (value, span) in values {
            // Each value may be a large array, which is copied.
            self.check_size()?;
            let hole = value.is_surely_nullish().then(|| self.slot_key(span.shrink_to_lo()));
            let shape = hole.and_then(|key| self.known.shapes.get(&key).cloned());
            items.push(self.item_holding(&shape.unwrap_or_else(|| value.shape()), &value));
            holes.push(hole);
        }
        Ok(self.list_of(items, fields, holes))
    }

    pub(super) fn array_of(&mut self, values: Vec<Val<'a>>, span: Span) -> Result<Val<'a>> {
        self.written_list(values.into_iter().map(|value| (value, span)).collect(), None)
    }

    fn list_of(&mut self, items: Vec<Place<'a>>, fields: Fields, holes: Vec<Option<SlotKey>>) -> Val<'a> {
        let identity = self.b.declare(Scalar::I32, self.new_identity());
        Val::List(self.register(List { identity, items, fields, is_copy: false, holes }))
    }

    /// As `peek`, for an element. An index out of range reads 0, as it does in arguments.
    pub(super) fn index_list(&mut self, list: &List<'a>, index: Term<'a>, span: Span) -> Result<Val<'a>> {
        if let Some(item) = index.constant().and_then(|index| list.items.get(index.int() as usize)) {
            return Ok(self.peek(item));
        }
        self.check_index(self.access.0, index, self.b.constant(list.items.len() as i32));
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
        self.check_index(self.access.0, index, self.b.constant(list.items.len() as i32));
        self.lists.retain(|(live, _)| live.is_alive());
        let may_alias = |other: &Rc<List<'a>>| {
            Rc::ptr_eq(other, list)
                || ((other.is_copy || list.is_copy)
                    && other.items.len() == list.items.len()
                    && other.fields == list.fields)
        };
        let mut copies: Vec<_> = self.lists.iter().filter_map(|(live, _)| live.list()).filter(may_alias).collect();
        if !copies.iter().any(|copy| Rc::ptr_eq(copy, list)) {
            copies.push(list.clone());
        }
        let identity = self.b.get(list.identity);
        for copy in copies {
            self.check_size()?;
            let is_itself = Rc::ptr_eq(&copy, list);
            let is_same = if is_itself { self.b.constant(true) } else { self.b.get(copy.identity).eq(identity) };
            for (position, item) in
                copy.items.iter().enumerate().filter(|(position, _)| known.is_none_or(|known| known == *position))
            {
                let shape = item.shape();
                let may_be_nothing = shape != Shape::Fixed && (value.is_surely_nullish() || value.is_unshaped());
                let needed =
                    if may_be_nothing { Some(shape.clone()) } else { self.join_shapes(&shape, &value.shape()) };
                if needed.as_ref() == Some(&shape) {
                    self.store(item, value, is_same & index.eq(position as i32));
                    continue;
                }
                let will_fit = needed.is_some_and(|needed| {
                    may_be_copies(&shape, &list.items[position].shape()) && self.make_room(&shape, &needed)
                });
                if is_itself && !will_fit && !self.widen_hole(list, position, &value.shape()) {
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

    /// `array.fill(value, start, end)`.
    pub(super) fn fill(&mut self, array: &Val<'a>, arguments: &[Val<'a>], span: Span) -> Result<()> {
        let (b, value) = (self.b, arguments.first().cloned().unwrap_or(self.undefined()));
        let length = self.length_of(array, span)?;
        let mut bounds = [b.constant(0), length];
        for (bound, given) in bounds.iter_mut().zip(arguments.iter().skip(1)) {
            let (number, length) = (self.number(given, span)?, length.convert(Scalar::F64));
            let whole = number.unless(number.is_nan(), 0.0).unary(Op::Trunc);
            let is_missing = if let Val::Primitive(given) = given { given.is_undefined() } else { b.constant(false) };
            *bound = whole
                .unless(whole.lt(0.0), whole + length)
                .max(0.0)
                .min(length)
                .unary(Op::Index)
                .unless(is_missing, *bound);
        }
        match array {
            Val::List(list) => (0..list.items.len() as i32).try_for_each(|index| {
                let (index, [start, end]) = (b.constant(index), bounds);
                self.branch(index.ge(start) & index.lt(end), |this, is_inside| {
                    if is_inside { this.assign_element(list, index, &value, span) } else { Ok(()) }
                })
            }),
            Val::View(view) if self.is_writable(view) => self.fill_view(view, &value, bounds, span),
            _ => self.postpone(self.read_only(array, span), array).map(drop),
        }
    }

    /// The elements of an array whose length is known now.
    pub(super) fn spread(&mut self, array: &Val<'a>, span: Span) -> Result<Vec<Val<'a>>> {
        const LONGEST_ARGUMENT: usize = 256;
        let length = match array {
            Val::View(view) => self.common_length(&view.arrays, view.indices.len(), LONGEST_ARGUMENT),
            Val::List(list) if list.fields.is_none() => Some(list.items.len()),
            _ => None,
        };
        let length = length.ok_or_else(|| {
            let construct = format!("copying the elements of {}", self.describe(array));
            self.unsupported(span, &construct, "Write a loop.")
        })?;
        let item = |index: usize| {
            self.check_size()?;
            self.index(array, self.b.constant(index as i32), span).map(|item| self.keep(item))
        };
        (0..length).map(item).collect()
    }

    /// The elements of `value`, if it is an array of numbers whose length is in `lengths`.
    pub(super) fn short_array(
        &mut self,
        value: &Val<'a>,
        lengths: RangeInclusive<usize>,
        span: Span,
    ) -> Result<Option<Vec<Term<'a>>>> {
        let length = match (value, value.shape()) {
            (Val::View(view), _) => self.row_length(view, *lengths.end()),
            (_, Shape::List(items, None)) if items.iter().all(|item| *item == Shape::Primitive) => Some(items.len()),
            _ => None,
        };
        let Some(length) = length.filter(|length| lengths.contains(length)) else { return Ok(None) };
        let element = |index: usize| {
            let item = self.index(value, self.b.constant(index as i32), span)?;
            let Val::Primitive(primitive @ Primitive { number, .. }) = item else { return self.number(&item, span) };
            Ok(number.unless(primitive.is_nullish(), 0.0))
        };
        (0..length).map(element).collect::<Result<_>>().map(Some)
    }
}
