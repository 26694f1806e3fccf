//! The elements of arrays: reading those of any array, and writing those of the kernel's own.

use super::Emitter;
use super::faults::Outcome;
use super::results::from_element;
use super::values::Val;
use crate::compiler::front::given::Given;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::{Item, Key, Writing};
use crate::compiler::ir::{Op, Scalar, Term};

/// What is known of one use of an index.
#[derive(Clone, Copy, Default)]
pub struct Indexing<'a> {
    /// The array's name for `checkBounds`. Without one, the index is not checked.
    pub about: Option<&'a str>,
    pub indices_after: usize,
    pub is_inside: bool,
}

impl Indexing<'_> {
    pub const INSIDE: Self = Indexing { about: None, indices_after: 0, is_inside: true };
}

impl<'a> Emitter<'a> {
    /// An array of `site`, with `filler` everywhere if there is one.
    pub(super) fn new_array(&mut self, site: SiteId, length: Term<'a>, filler: Option<Val<'a>>) -> Outcome<Val<'a>> {
        let (b, made, array) = (self.b, &self.shapes.sites[site], self.allocate(site)?);
        if made.first_length.number.exact().is_some() {
            self.pin(&made.first_length.number);
        }
        let Some(room) = self.store(site).length else {
            // What an earlier turn of a loop left here must not seem to be needed.
            for key in made.keys().iter().filter(|_| !made.slots.contains_key(&Key::At(0))) {
                let shape = made.stored(key).expect("it has the key");
                let blank = || self.unflatten(shape, &mut self.scalars(shape).into_iter().map(|scalar| b.zero(scalar)));
                self.write_slot(&array, site, key, &filler.clone().unwrap_or_else(blank));
            }
            return Ok(array);
        };
        if made.fixed_length().is_none() {
            if made.first_length.number.exact().is_none() {
                let problem = Problem::new("this is not the length of an array", "Use a whole number.");
                self.fail_if(!(length.floor().eq(length) & length.ge(0.0)), &problem);
            }
            self.set_length(&array, site, made.first_length.number.exact().map_or(length, |length| b.constant(length)));
        }
        let length = self.site_length(&array, site).unary(Op::Index);
        filler.inspect(|filler| self.fill(&array, site, [b.constant(0), length], filler));
        if made.may_skip {
            self.fill(&array, site, [length, self.size(room)], &Val::fixed(b, &self.shapes.skipped_element(site)));
        }
        Ok(array)
    }

    fn fill(&mut self, array: &Val<'a>, site: SiteId, bounds: [Term<'a>; 2], value: &Val<'a>) {
        let first = self.first_address(array, site);
        self.count(bounds, |this, index| this.write_at(site, &Key::Elements, first + index, value));
    }

    fn first_address(&mut self, array: &Val<'a>, site: SiteId) -> Term<'a> {
        let room = self.store(site).length.expect("it is in memory");
        self.instance(array, site) * self.size(room)
    }

    fn set_length(&mut self, array: &Val<'a>, site: SiteId, length: Term<'a>) {
        let room = self.store(site).length.expect("what grows is in memory");
        self.check_capacity(room, length, "an array grew");
        self.write_slot(array, site, &Key::Length, &length.into());
    }

    /// Sets the length alone, but for clearing what an index could bring back.
    pub(super) fn resize(&mut self, array: &Val<'a>, site: SiteId, length: Term<'a>) {
        if self.shapes.sites[site].may_skip {
            let bounds = [length, self.site_length(array, site)].map(|bound| bound.unary(Op::Index));
            self.fill(array, site, bounds, &Val::fixed(self.b, &self.shapes.skipped_element(site)));
        }
        self.set_length(array, site, length);
    }

    fn site_length(&mut self, array: &Val<'a>, site: SiteId) -> Term<'a> {
        let made = &self.shapes.sites[site];
        match made.fixed_length().filter(|_| !matches!(made.class, Class::Window)) {
            Some(length) => self.b.constant(length as f64),
            None => self.read_slot(array, site, &Key::Length).number,
        }
    }

    /// That of `array`, if it is `tag`.
    pub(super) fn length(&mut self, array: &Val<'a>, tag: Tag) -> Outcome<Term<'a>> {
        self.shapes.length(tag)?;
        Ok(match (self.shapes.thing(tag), self.shapes.given(tag)) {
            (Some(Thing::Site(site)), _) => self.site_length(array, site),
            (Some(Thing::Array { input, depth }), _) => {
                self.b.extent(self.shapes.inputs[input].extents()[depth]).convert(Scalar::F64)
            }
            (_, Some(Given::List { length, .. })) => self.given_value(*length, Some(array.index(0)))?.number,
            _ => unreachable!("only these have a length"),
        })
    }

    /// That of `undefined` and of `null` is 0.
    pub(super) fn length_of(&mut self, array: &Val<'a>) -> Outcome<Term<'a>> {
        let lengths = self.each_tag(array, array.shape.defined(), |this, tag| this.length(array, tag))?;
        Ok(self.select_term(lengths).map_or(self.b.constant(0.0), |length| length.unless(array.is_nullish(), 0.0)))
    }

    /// What is no number is no index, and so out of range.
    pub(super) fn index(&mut self, key: &Val<'a>) -> Outcome<Term<'a>> {
        let is_row = |tag: Tag| matches!(self.shapes.thing(tag), Some(Thing::Array { .. }));
        let is_index = key.is_any(|tag| tag == NUMBER || is_row(tag));
        let number = if key.shape.things().is_empty() { key.number } else { self.number(key)? };
        Ok(is_index.select(number.unary(Op::Index), i32::MIN))
    }

    /// An element of `array`, if that is `tag`. It may be a hole.
    pub(super) fn element(
        &mut self,
        array: &Val<'a>,
        tag: Tag,
        index: Term<'a>,
        indexing: Indexing,
    ) -> Outcome<Val<'a>> {
        let (b, shapes) = (self.b, self.shapes);
        let thing = shapes.thing(tag).filter(|_| shapes.is_array(tag)).ok_or_else(|| shapes.not_indexable(tag))?;
        if let Thing::Array { .. } | Thing::Padded { .. } = thing {
            return Ok(self.input_element(array, &thing, index, indexing));
        }
        let length = self.length(array, tag)?.unary(Op::Index);
        let is_inside = index.below(length) | b.constant(indexing.is_inside);
        indexing.about.filter(|_| !indexing.is_inside).inspect(|about| self.check_index(about, index, length));
        let (present, all) = match thing {
            Thing::Site(site) if matches!(shapes.sites[site].class, Class::Window) => {
                let (base, index) = self.through_window(array, site, index, is_inside);
                let elements = self.each_tag(&base, base.shape.things(), |this, tag| {
                    this.element(&base, tag, index, Indexing::default())
                })?;
                return Ok(self.select(elements));
            }
            Thing::Site(site) => (self.site_element(array, site, index, is_inside), shapes.slot(site, &Key::Elements)),
            _ => {
                let item = self.list_item(array, tag, index, is_inside)?;
                (item.clone(), item.shape)
            }
        };
        let is_arguments = matches!(shapes.class_of(tag), Some(Class::Array { is_arguments: true, .. }));
        // Memory gives 0 out of range by itself.
        let is_in_memory = shapes
            .site_of(tag)
            .is_none_or(|site| self.store(site).length.is_some() || self.store(site).table.is_some());
        if is_in_memory && !is_arguments && all.only_tag() == Some(NUMBER) && all.constant().is_none() {
            return Ok(present);
        }
        let absent = if is_arguments { Shape::of(UNDEFINED) } else { all.absent() };
        Ok(self.unless(present, !is_inside, Val::fixed(b, &absent)))
    }

    /// The array behind a window, and the index there.
    fn through_window(
        &mut self,
        window: &Val<'a>,
        site: SiteId,
        index: Term<'a>,
        is_inside: Term<'a>,
    ) -> (Val<'a>, Term<'a>) {
        let [_, array, start, _] = window_keys().map(|key| self.read_slot(window, site, &key));
        (array, is_inside.select(start.number.unary(Op::Index) + index, -1))
    }

    fn site_element(&mut self, array: &Val<'a>, site: SiteId, index: Term<'a>, is_inside: Term<'a>) -> Val<'a> {
        let store = self.store(site);
        if let (Some(table), Storage::Table(element)) = (store.table, self.shapes.storage.of[site]) {
            return from_element(index.unary(Op::Load(table)), element).into();
        }
        if store.length.is_some() {
            let address = is_inside.select(self.first_address(array, site) + index, -1);
            return self.read_at(site, &Key::Elements, address);
        }
        let positions = (0..)
            .zip(self.shapes.sites[site].keys())
            .filter(|(own, _)| index.constant().is_none_or(|index| index.int() == *own));
        let elements = positions.map(|(own, key)| (index.eq(own), self.read_slot(array, site, &key))).collect();
        self.select(elements)
    }

    /// An index out of range does nothing.
    pub(super) fn write_element(&mut self, array: &Val<'a>, site: SiteId, index: Term<'a>, value: &Val<'a>) {
        if self.store(site).length.is_some() {
            let length = self.site_length(array, site).unary(Op::Index);
            let address = index.below(length).select(self.first_address(array, site) + index, -1);
            return self.write_at(site, &Key::Elements, address, value);
        }
        let positions = match index.constant() {
            Some(constant) => usize::try_from(constant.int()).map_or(0..0, |own| own..own + 1),
            None => 0..self.shapes.sites[site].fixed_length().unwrap_or(0),
        };
        for own in positions {
            self.write_at(site, &Key::At(own), index.eq(own as i32).select(self.instance(array, site), -1), value);
        }
    }

    /// `array[key] = value`, if `array` is `tag`.
    pub(super) fn set_element(
        &mut self,
        array: &Val<'a>,
        tag: Tag,
        key: &Val<'a>,
        value: &Val<'a>,
        writing: Writing,
        about: &str,
    ) -> Outcome<()> {
        let (site, index) = (self.own_site(tag)?, self.index(key)?);
        let (made, length) = (&self.shapes.sites[site], self.length(array, tag)?);
        let is_window = matches!(made.class, Class::Window);
        let growth = (!is_window).then(|| self.shapes.growth_by_write(site, &key.shape, writing)).flatten();
        // Where growth is unlikely, a write past the end is the mistake that `checkBounds` is for.
        if growth.is_none() || made.growth == Growth::Unlikely {
            self.check_index(about, index, length.unary(Op::Index));
        }
        if is_window {
            let (base, index) = self.through_window(array, site, index, index.below(length.unary(Op::Index)));
            let sites = self.each_tag(&base, base.shape.things(), |this, tag| this.own_site(tag))?;
            let number = self.number(value)?.into();
            sites
                .into_iter()
                .for_each(|(is_it, site)| self.write_element(&base, site, is_it.select(index, -1), &number));
            return Ok(());
        }
        if growth.is_some() {
            self.set_length(array, site, length.max(index.convert(Scalar::F64) + 1.0));
        }
        let value = if made.format().is_some() { self.number(value)?.into() } else { value.clone() };
        self.write_element(array, site, index, &value);
        Ok(())
    }

    /// The site of something that the kernel may change.
    pub(super) fn own_site(&self, tag: Tag) -> Outcome<SiteId> {
        let fix = "Arguments, constants and outer names are read-only. Copy the value to a local variable, and return what the cell should hold.";
        let read_only = || Problem {
            is_deferred: tag <= NULL,
            ..Problem::new(format!("a kernel cannot assign to a part of {}", self.shapes.describe(tag)), fix)
        };
        Ok(self.shapes.site_of(tag).filter(|_| !self.shapes.is_message(tag)).ok_or_else(read_only)?)
    }

    /// The first `count` elements of an array that is taken to have just that many.
    pub(super) fn elements(&mut self, array: &Val<'a>, count: usize, problem: &Problem) -> Outcome<Vec<Val<'a>>> {
        if self.shapes.common_length(&array.shape, false).is_none() {
            let length = self.length_of(array)?;
            self.fail_if(!length.eq(count as f64) & !array.is_nullish(), problem);
        }
        let element = |position: usize| {
            self.check_size()?;
            let index = self.b.constant(position as i32);
            let cases = self.each_tag(array, array.shape.defined(), |this, tag| {
                this.element(array, tag, index, Indexing::INSIDE)
            })?;
            Ok(self.select(cases).without_holes())
        };
        (0..count).map(element).collect()
    }

    /// The values of the items, with each spread array taken apart.
    pub(super) fn spread(&mut self, items: &[Item]) -> Outcome<Vec<Val<'a>>> {
        let mut values = Vec::new();
        for Item { value, is_spread } in items {
            let value = self.value(*value);
            if !is_spread {
                values.push(value);
                continue;
            }
            let length = self.shapes.spread_length(&value.shape)?;
            self.pin(&length);
            values.extend(self.elements(
                &value,
                length.hi as usize,
                &Problem::unsupported("spreading an array that has grown into this call", "Pass the array itself."),
            )?);
        }
        Ok(values)
    }
}
