//! The shapes that reading a property gives, and what writing one adds to the sites.

use super::Shapes;
use super::frames::Point;
use super::lookup::{Found, MOST_PROTOTYPES, Selector};
use super::number::Number;
use super::shape::*;
use super::sites::{Class, Growth, SiteId};
use super::things::Thing;
use crate::compiler::front::given::Given;
use crate::compiler::front::untyped::{Access, Get, Item, Key, Name, Property, Writing};
use crate::compiler::ir::{Extent, ParamId};
use crate::compiler::{Container, InputType};
use crate::error::Result;

impl Shapes<'_> {
    pub(super) fn get(&mut self, at: Point, get: &Get) -> Result<Shape> {
        let (access, object) = (&get.access, self.shape(at.frame, get.access.object).clone());
        let mut found = Shape::default();
        for tag in object.defined() {
            for selector in self.selectors(at.frame, *tag, &access.property).unwrap_or_default() {
                let part = match (selector, &access.property) {
                    (Selector::Named(key, _), _) => self.named(at, *tag, &key, get.is_optional, 0),
                    (Selector::Element, Property::Computed(index)) => {
                        let (index, is_inside) =
                            (self.shape(at.frame, *index).clone(), self.is_inside(at.frame, access, *tag));
                        self.element(*tag, &index, get.indices_after, is_inside).without_holes()
                    }
                    _ => Shape::of(UNDEFINED),
                };
                found.join(&part);
            }
        }
        if let Some(length) = self.vector_length(&found, get) {
            return Ok(self.make(at, Class::PLAIN_ARRAY, &vec![Shape::of(NUMBER); length.hi as usize]));
        }
        let receiver = get.receiver.map_or(object.clone(), |receiver| self.shape(at.frame, receiver).clone());
        let mut result = self.through_getters(at, &found, &receiver.retaining(|tag| tag > NULL))?;
        if object.may_be_nullish() {
            result.join(&part_of_nothing(&result));
        }
        Ok(result)
    }

    /// Replaces each getter in `found` with what it returns.
    fn through_getters(&mut self, at: Point, found: &Shape, receiver: &Shape) -> Result<Shape> {
        let mut result = found.retaining(|tag| !self.is_getter(tag));
        for getter in found.things() {
            if self.is_getter(*getter) {
                result.join(&self.enter(at, *getter, receiver, &[], None)?);
            }
        }
        if !result.is_direct {
            self.note_copies(at, &result);
        }
        Ok(result)
    }

    /// `depth` counts the prototypes that have been passed.
    pub(super) fn named(&mut self, at: Point, object: Tag, key: &Key, is_optional: bool, depth: usize) -> Shape {
        match self.find(object, key, is_optional) {
            Ok(Found::Slot(site)) => {
                let own = self.load(at, site, key);
                let mut result = own.retaining(|tag| tag != HOLE);
                if own.has(HOLE) {
                    let prototype = self.prototype(object);
                    for tag in prototype.things().iter().filter(|_| depth < MOST_PROTOTYPES) {
                        result.join(&self.named(at, *tag, key, is_optional, depth + 1));
                    }
                    if prototype.things().is_empty() || prototype.may_be_nullish() {
                        result.join(&self.inherited(object, key).unwrap_or_default());
                    }
                }
                result
            }
            Ok(Found::Length) => self.length(object).unwrap_or_default(),
            Ok(Found::Element(index)) => self.element(object, &Shape::exactly(index as f64), 0, false).without_holes(),
            Ok(Found::Given(id)) => self.given_shape(id).unwrap_or_default(),
            Ok(Found::Input(input)) => self.input_shape(input).unwrap_or_default(),
            Ok(Found::Thread(_)) => Shape::number(Number::count()),
            Ok(Found::Output(axis)) => Shape::number(self.extent(Extent::Param(ParamId::OUTPUT_SIZE[axis]))),
            Ok(Found::Fixed(shape)) => shape,
            Err(_) => Shape::default(),
        }
    }

    /// It may be a hole.
    pub(super) fn element(&mut self, array: Tag, index: &Shape, indices_after: usize, is_inside: bool) -> Shape {
        let present = match self.thing(array) {
            Some(thing) if let Some(row) = self.indexed(&thing, indices_after) => return self.shape_of(row),
            Some(Thing::Array { input, .. } | Thing::Padded { input }) => match self.inputs[input].ty {
                InputType::Array { container: Container::Booleans, .. } => Shape::of(BOOLEAN),
                // It could as well have been meant to hold objects.
                InputType::Array { container: Container::Plain, .. }
                    if self.params[self.inputs[input].first_param + self.inputs[input].rank() - 1] == 0.0 =>
                {
                    Shape::of(NUMBER).joined(&Shape::of(NULL))
                }
                _ => Shape::of(NUMBER),
            },
            Some(Thing::Site(site)) if matches!(self.sites[site].class, Class::Window) => {
                let arrays = self.slot(site, &Key::Field("$array".into()));
                let each = |all: Shape, tag: &Tag| all.joined(&self.element(*tag, &Shape::of(NUMBER), 0, false));
                arrays.things().iter().fold(Shape::default(), each)
            }
            Some(Thing::Site(site)) => {
                let key = self.element_key(site, index);
                let present = self.slot(site, &key);
                if matches!(self.sites[site].class, Class::Array { is_arguments: true, .. }) && !is_inside {
                    let is_past_end = key == Key::Elements && index.constant().is_some();
                    return if is_past_end { Shape::of(UNDEFINED) } else { present.joined(&Shape::of(UNDEFINED)) };
                }
                // The other elements decide what an index out of range reads.
                let is_inside = is_inside
                    || (key != Key::Elements && self.length(array).is_ok_and(|length| length.constant().is_some()));
                return if is_inside { present } else { present.joined(&self.slot(site, &Key::Elements).absent()) };
            }
            _ if let Some(Given::List { item, .. }) = self.given(array) => self.given_shape(*item).unwrap_or_default(),
            _ => return Shape::default(),
        };
        if is_inside { present } else { present.absent().joined(&present) }
    }

    fn element_key(&mut self, site: SiteId, index: &Shape) -> Key {
        let constant = index.constant().filter(|index_value| index.has(NUMBER) && *index_value >= 0.0);
        self.sites[site].has_computed_index |= constant.is_none();
        constant
            .map(|index| Key::At(index as usize))
            .filter(|key| self.sites[site].slots.contains_key(key))
            .unwrap_or(Key::Elements)
    }

    /// The shapes of the items, with each spread array taken apart.
    pub(super) fn spread(&mut self, at: Point, items: &[Item]) -> Option<Vec<Shape>> {
        let mut shapes = Vec::new();
        for Item { value, is_spread } in items {
            let value = self.shape(at.frame, *value).clone();
            if !is_spread {
                shapes.push(value);
                continue;
            }
            for position in 0..self.spread_length(&value).ok()?.hi as usize {
                let each =
                    |all: Shape, tag: &Tag| all.joined(&self.element(*tag, &Shape::exactly(position as f64), 0, true));
                shapes.push(value.defined().iter().fold(Shape::default(), each).without_holes());
            }
        }
        Some(shapes)
    }

    pub(super) fn set(&mut self, at: Point, access: &Access, value: &Shape, writing: Writing) -> Result<Shape> {
        let object = self.shape(at.frame, access.object).clone();
        if let Some(key) = self.setter_key(access, writing) {
            let mut setters = Shape::default();
            object.defined().iter().for_each(|tag| _ = setters.join(&self.named(at, *tag, &key, true, 0)));
            for setter in setters.things() {
                self.enter(at, *setter, &object, std::slice::from_ref(value), None)?;
            }
            if !setters.things().is_empty() && !setters.may_be_nullish() {
                return Ok(Shape::of(UNDEFINED));
            }
        }
        for tag in object.things() {
            let Some(site) = self.site_of(*tag) else { continue };
            for selector in self.selectors(at.frame, *tag, &access.property).unwrap_or_default() {
                let index = match (selector, &access.property) {
                    (Selector::Element, Property::Computed(index)) => self.shape(at.frame, *index).clone(),
                    (Selector::Named(key, _), _) => match self.find(*tag, &key, false) {
                        Ok(Found::Element(index)) => Shape::exactly(index as f64),
                        Ok(Found::Length) if self.format_of(*tag).is_none() => {
                            self.resize(at, &object, site);
                            if value.constant() != Some(0.0) {
                                self.allow_skipping(at, site);
                            }
                            continue;
                        }
                        Ok(Found::Slot(_)) => {
                            self.has_setters |= matches!(key, Key::Setter(_));
                            self.assign(at, &object, site, &key, value, writing);
                            continue;
                        }
                        _ => continue,
                    },
                    _ => continue,
                };
                self.set_element(at, &object, site, &index, value, writing);
            }
        }
        Ok(Shape::of(UNDEFINED))
    }

    /// Where a setter would be, if this write may meet one.
    pub fn setter_key(&self, access: &Access, writing: Writing) -> Option<Key> {
        let Property::Fixed(Key::Field(name)) = &access.property else { return None };
        (self.has_setters && !matches!(writing, Writing::Declares { .. })).then(|| Key::Setter(name.clone()))
    }

    pub(super) fn resize(&mut self, at: Point, array: &Shape, site: SiteId) {
        self.note_write(at, site, array.is_direct);
        self.grow(at, site, Growth::Likely);
    }

    fn allow_skipping(&mut self, at: Point, site: SiteId) {
        self.sites[site].may_skip = true;
        if self.sites[site].growth == Growth::Likely {
            self.store_anywhere(at, site, &Shape::of(HOLE));
        }
    }

    fn store_anywhere(&mut self, at: Point, site: SiteId, value: &Shape) {
        let keys: Vec<Key> =
            self.sites[site].slots.keys().filter(|key| matches!(key, Key::At(_) | Key::Elements)).cloned().collect();
        keys.into_iter().for_each(|key| self.store(at, site, key, value));
    }

    fn set_element(&mut self, at: Point, array: &Shape, site: SiteId, index: &Shape, value: &Shape, writing: Writing) {
        if matches!(self.sites[site].class, Class::Window) {
            let arrays = self.slot(site, &Key::Field("$array".into()));
            for base in self.sites_in(&arrays).collect::<Vec<_>>() {
                self.set_element(at, &arrays, base, &Shape::of(NUMBER), value, Writing::Updates);
            }
            return;
        }
        self.note_write(at, site, array.is_direct);
        if let Some(growth) = self.growth_by_write(site, index, writing) {
            self.grow(at, site, growth);
            self.allow_skipping(at, site);
            let skipped = self.skipped_element(site);
            self.store(at, site, Key::Elements, &skipped);
        }
        match self.element_key(site, index) {
            _ if self.sites[site].format().is_some() => {}
            Key::Elements if index.constant().is_none() => self.store_anywhere(at, site, value),
            key => [key, Key::Elements].into_iter().for_each(|key| self.store(at, site, key, value)),
        }
    }

    /// What is left in the elements that an array grows past. Where growth is unlikely, no tag is spent on holes.
    pub fn skipped_element(&self, site: SiteId) -> Shape {
        let elements = self.slot(site, &Key::Elements);
        if elements.has(HOLE) || !elements.has_numbers() { Shape::of(HOLE) } else { elements.absent() }
    }

    /// `None` if the write cannot be past the end, or does nothing there.
    pub fn growth_by_write(&self, site: SiteId, index: &Shape, writing: Writing) -> Option<Growth> {
        let (length, made) = (self.slot(site, &Key::Length).number, &self.sites[site]);
        let is_inside = length.exact().is_some_and(|length| index.number.hi < length)
            && index.number.params.iter().all(|param| length.params.contains(param));
        if is_inside || writing == Writing::Updates || made.format().is_some() || !index.has(NUMBER) {
            return None;
        }
        let first_length = made.first_length.number.exact();
        let is_past_end = index.constant().zip(first_length).is_some_and(|(index, length)| index >= length);
        Some(if is_past_end || first_length == Some(0.0) { Growth::Likely } else { Growth::Unlikely })
    }

    pub(super) fn copy_fields(&mut self, at: Point, target: &Shape, source: &Shape, except: &[Name]) -> Result<Shape> {
        let site = self.sites_in(target).next().expect("the target is a literal");
        for (name, is_everywhere) in self.copied_fields(source, except).unwrap_or_default() {
            let (key, mut found) = (Key::Field(name), Shape::default());
            for tag in source.things() {
                found.join(&self.own_field(at, *tag, &key));
            }
            let is_certain = is_everywhere && !found.has(HOLE);
            let value = self.through_getters(at, &found, source)?;
            self.assign(
                at,
                target,
                site,
                &key,
                &value,
                if is_certain { Writing::Declares { is_certain } } else { Writing::Assigns },
            );
            if !is_certain {
                self.store(at, site, key, &Shape::of(HOLE));
            }
        }
        Ok(Shape::of(UNDEFINED))
    }

    /// Notes that all fields of `value` are read, to some depth, as by `console.log`. Any of them may be a hole then.
    pub(super) fn read_fields(&mut self, at: Point, value: &Shape, depth: usize) {
        let mut parts = Shape::default();
        for site in self.sites_in(value).filter(|_| depth > 0).collect::<Vec<_>>() {
            parts.join(&self.slot(site, &Key::Elements));
            self.field_names(site).into_iter().for_each(|name| _ = parts.join(&self.load(at, site, &Key::Field(name))));
        }
        if !parts.things().is_empty() {
            self.read_fields(at, &parts, depth - 1);
        }
    }

    /// A hole, if the object has no such field of its own.
    fn own_field(&mut self, at: Point, object: Tag, key: &Key) -> Shape {
        match (self.site_of(object), self.given(object)) {
            (Some(site), _) => self.load(at, site, key),
            (_, Some(Given::Object(given))) if let Some(id) = given.field(key) => {
                self.given_shape(id).unwrap_or_default()
            }
            _ => Shape::of(HOLE),
        }
    }
}

/// A field or an element of `null` or `undefined` reads 0. Where the others are no numbers, `null` stands for that.
pub fn part_of_nothing(others: &Shape) -> Shape {
    if others.has(NUMBER) { Shape::exactly(0.0) } else { Shape::of(NULL) }
}
