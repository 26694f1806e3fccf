//! A JavaScript value as terms of the typed IR, and as the flat list of them that a label or a field takes.

use super::Emitter;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::{Builder, Op, Scalar, Term};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What its shape settles is a constant here, and so free.
#[derive(Clone)]
pub struct Val<'a> {
    pub shape: Shape,
    pub tag: Term<'a>,
    /// What `+value` gives, unless it is a thing.
    pub number: Term<'a>,
    /// Which of its kind a thing is: a row's indices, or an object's place in its pool.
    pub indices: Vec<Term<'a>>,
    /// For an object that is held by value, unless it is direct and so still in its site's storage.
    pub copy: Option<Rc<ObjectCopy<'a>>>,
}

pub struct ObjectCopy<'a> {
    /// Tells the objects of one site apart.
    pub identity: Term<'a>,
    pub parts: BTreeMap<Key, Val<'a>>,
}

/// Booleans become JavaScript's booleans, and terms of any other type its numbers.
impl<'a> From<Term<'a>> for Val<'a> {
    fn from(term: Term<'a>) -> Self {
        let b = term.builder;
        match term.scalar() {
            Scalar::Bool => Val { number: term.select(b.constant(1.0), 0.0), ..Val::of(b, BOOLEAN) },
            _ => Val { number: term.convert(Scalar::F64), ..Val::of(b, NUMBER) },
        }
    }
}

impl<'a> Val<'a> {
    pub fn of(b: &'a Builder, tag: Tag) -> Self {
        let number = b.constant(if tag == NULL { 0.0 } else { f64::NAN });
        Val { shape: Shape::of(tag), tag: b.constant(tag as i32), number, indices: Vec::new(), copy: None }
    }

    pub fn undefined(b: &'a Builder) -> Self {
        Val::of(b, UNDEFINED)
    }

    /// For a shape that only one value has.
    pub fn fixed(b: &'a Builder, shape: &Shape) -> Self {
        let value = Val::of(b, shape.only_tag().unwrap_or(UNDEFINED));
        Val {
            shape: shape.clone(),
            number: shape.constant().map_or(value.number, |number| b.constant(number)),
            ..value
        }
    }

    pub fn is(&self, tag: Tag) -> Term<'a> {
        match self.shape.defined() {
            _ if !self.shape.has(tag) || self.shape.tags.len() == 1 => self.tag.builder.constant(self.shape.has(tag)),
            [only] if *only == tag => !self.is_nullish(),
            _ => self.tag.eq(tag as i32),
        }
    }

    pub fn is_any(&self, test: impl Fn(Tag) -> bool) -> Term<'a> {
        let b = self.tag.builder;
        match self.shape.tags.iter().all(|tag| test(*tag)) {
            true => b.constant(true),
            false => {
                self.shape.tags.iter().filter(|tag| test(**tag)).fold(b.constant(false), |any, tag| any | self.is(*tag))
            }
        }
    }

    pub fn is_nullish(&self) -> Term<'a> {
        match self.shape.may_be_nullish() && !self.shape.defined().is_empty() {
            true => self.tag.le(NULL as i32),
            false => self.tag.builder.constant(self.shape.may_be_nullish()),
        }
    }

    /// Whether its number is neither 0 nor NaN.
    pub fn has_true_number(&self) -> Term<'a> {
        let (b, number) = (self.number.builder, self.number);
        let def = b.def(number.value);
        let chooses = |arms: [f64; 2]| def.op == Op::Select && def.args[1..] == arms.map(|arm| b.constant(arm).value);
        match number {
            _ if chooses([1.0, 0.0]) => b.term(def.args[0]),
            _ if chooses([0.0, 1.0]) => !b.term(def.args[0]),
            _ => !number.eq(0.0) & number.eq(number),
        }
    }

    /// The index at `position`, or 0.
    pub fn index(&self, position: usize) -> Term<'a> {
        self.indices.get(position).copied().unwrap_or(self.tag.builder.constant(0))
    }

    /// The same value, where it is known to be `tag`.
    pub fn narrowed(&self, tag: Tag) -> Self {
        Val {
            shape: self.shape.retaining(|own| own == tag),
            tag: self.tag.builder.constant(tag as i32),
            ..self.clone()
        }
    }

    pub fn without_holes(self) -> Self {
        Val { tag: self.tag.unless(self.is(HOLE), UNDEFINED as i32), shape: self.shape.without_holes(), ..self }
    }
}

/// Which terms a value of some shape needs. They come in this order, and then those of each part.
struct Layout {
    has_tag: bool,
    number: Option<Scalar>,
    index_count: usize,
    has_identity: bool,
    parts: Rc<BTreeMap<Key, Shape>>,
}

impl<'a> Emitter<'a> {
    /// Whether copies of a site's objects must say which one they are of.
    pub(super) fn has_identity(&self, site: SiteId) -> bool {
        let made = &self.shapes.sites[site];
        self.shapes.storage.is_value(site) && made.is_compared && !made.loops.is_empty()
    }

    pub(super) fn index_count(&self, tag: Tag) -> usize {
        match self.shapes.thing(tag) {
            Some(Thing::Site(site)) => self.shapes.storage.has_instances(site).into(),
            Some(Thing::Array { depth, .. }) => depth,
            Some(Thing::Padded { .. }) => 1,
            Some(Thing::Given(id)) => self.shapes.node(id).is_in_rows.into(),
            _ => 0,
        }
    }

    fn layout(&self, shape: &Shape) -> Layout {
        let scalar = if shape.only_tag() == Some(BOOLEAN) { Scalar::Bool } else { Scalar::F64 };
        Layout {
            has_tag: shape.tags.len() > 1,
            number: (shape.has_numbers() && shape.constant().is_none()).then_some(scalar),
            index_count: shape.things().iter().map(|tag| self.index_count(*tag)).max().unwrap_or(0),
            has_identity: !shape.is_direct && self.shapes.sites_in(shape).any(|site| self.has_identity(site)),
            parts: self.shapes.storage.parts(self.shapes, shape),
        }
    }

    /// The types of the terms that `flatten` gives.
    pub(super) fn scalars(&self, shape: &Shape) -> Vec<Scalar> {
        let Layout { has_tag, number, index_count, has_identity, parts } = self.layout(shape);
        let own = has_tag.then_some(Scalar::I32).into_iter().chain(number);
        let own = own.chain(std::iter::repeat_n(Scalar::I32, index_count + usize::from(has_identity)));
        own.chain(parts.values().flat_map(|part| self.scalars(part))).collect()
    }

    /// `shape` has all that `value` may be.
    pub(super) fn flatten(&mut self, value: &Val<'a>, shape: &Shape, terms: &mut Vec<Term<'a>>) {
        let Layout { has_tag, number, index_count, has_identity, parts } = self.layout(shape);
        terms.extend(has_tag.then_some(value.tag));
        terms.extend(number.map(|scalar| if scalar == Scalar::Bool { value.has_true_number() } else { value.number }));
        terms.extend((0..index_count).map(|position| value.index(position)));
        let copy = (has_identity || !parts.is_empty()).then(|| self.copy_of(value)).flatten();
        terms.extend(has_identity.then(|| copy.as_ref().map_or(self.b.constant(0), |copy| copy.identity)));
        for (key, shape) in &*parts {
            match copy.as_ref().and_then(|copy| copy.parts.get(key)) {
                Some(part) => self.flatten(part, shape, terms),
                None => terms.extend(self.scalars(shape).into_iter().map(|scalar| self.b.zero(scalar))),
            }
        }
    }

    pub(super) fn unflatten(&self, shape: &Shape, terms: &mut dyn Iterator<Item = Term<'a>>) -> Val<'a> {
        let (b, layout) = (self.b, self.layout(shape));
        let mut next = || terms.next().expect("`scalars` has counted them");
        let mut value = Val::fixed(b, shape);
        if layout.has_tag {
            value.tag = next();
            value.number = value.number.unless(value.is(NULL), 0.0);
        }
        value.number = layout.number.map_or(value.number, |_| Val::from(next()).number);
        value.indices = (0..layout.index_count).map(|_| next()).collect();
        if layout.has_identity || !layout.parts.is_empty() {
            let identity = if layout.has_identity { next() } else { b.constant(0) };
            let parts = layout.parts.iter().map(|(key, shape)| (key.clone(), self.unflatten(shape, terms))).collect();
            value.copy = Some(Rc::new(ObjectCopy { identity, parts }));
        }
        value
    }

    /// Takes a direct object out of its site's storage, if it is one that is held by value.
    pub(super) fn copy_of(&mut self, value: &Val<'a>) -> Option<Rc<ObjectCopy<'a>>> {
        let storage = &self.shapes.storage;
        let Some(site) =
            self.shapes.sites_in(&value.shape).next().filter(|site| value.shape.is_direct && storage.is_value(*site))
        else {
            return value.copy.clone();
        };
        let keys = if storage.of[site] == Storage::Value { self.shapes.sites[site].keys() } else { Vec::new() };
        let parts = keys.into_iter().map(|key| (key.clone(), self.read_slot(value, site, &key))).collect();
        let identity = self.store(site).count.map_or(self.b.constant(0), |count| self.b.get(count));
        Some(Rc::new(ObjectCopy { identity, parts }))
    }

    /// `value` with the shape that step 2 has for it, which may say more or less than its own.
    pub(super) fn conform(&mut self, value: Val<'a>, shape: &Shape) -> Val<'a> {
        let copy = if shape.is_direct { None } else { self.copy_of(&value) };
        let tag = shape.only_tag().map_or(value.tag, |tag| self.b.constant(tag as i32));
        let number = shape.constant().map_or(value.number, |number| self.b.constant(number));
        Val { shape: shape.clone(), tag, number, indices: value.indices, copy }
    }
}
