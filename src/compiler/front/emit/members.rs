//! Reading and writing properties. `shapes/access.rs` has the same steps, for shapes.

use super::Emitter;
use super::arrays::Indexing;
use super::dispatch::Cases;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::front::given::Given;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::{Access, Get, Key, Name, Property, Writing};
use crate::compiler::ir::{Op, Term};

impl<'a> Emitter<'a> {
    fn key(&self, access: &Access) -> Val<'a> {
        if let Property::Computed(key) = access.property { self.value(key) } else { Val::undefined(self.b) }
    }

    /// What `access` may come to, if its object is `tag`.
    fn selectors(&mut self, access: &Access, tag: Tag) -> Outcome<Cases<'a, Selector>> {
        let (key, mut cases) = (self.key(access), Vec::new());
        for selector in self.shapes.selectors(self.at.frame, tag, &access.property)? {
            let condition = match &selector {
                Selector::Named(_, When::Tag(tag)) => key.is(*tag),
                Selector::Named(_, When::Number(number)) => key.is(NUMBER) & key.number.eq(*number),
                Selector::Named(_, When::Text(name)) => self.text_number(&key)?.eq(self.number_of_text(name)),
                _ => !cases.iter().fold(self.b.constant(false), |any, (condition, _)| any | *condition),
            };
            cases.push((condition, selector));
        }
        Ok(cases)
    }

    pub(super) fn get(&mut self, get: &'a Get) -> Outcome<Val<'a>> {
        let (b, shapes, access) = (self.b, self.shapes, &get.access);
        let object = self.value(access.object);
        self.check_defined(&object, &access.about);
        if let (Some(Thing::Missing(_)), Property::Fixed(key)) =
            (object.shape.only_tag().and_then(|tag| shapes.thing(tag)), &access.property)
        {
            // The name that cannot be found is the object's.
            shapes.find(object.shape.tags[0], key, false).inspect_err(|_| self.at.reg = access.object)?;
        }
        let cases = self.each_tag(&object, object.shape.defined(), |this, tag| {
            let selectors = this.selectors(access, tag)?;
            let cases = this.attempt(selectors, |this, selector| match selector {
                Selector::Named(key, _) => this.named(&object, tag, &key, get.is_optional, 0),
                Selector::Nothing => Ok(Val::undefined(b)),
                Selector::Element => {
                    let is_inside = shapes.is_inside(this.at.frame, access, tag);
                    let indexing = Indexing { about: Some(&access.about), indices_after: get.indices_after, is_inside };
                    let index = this.index(&this.key(access))?;
                    this.element(&object, tag, index, indexing).map(Val::without_holes)
                }
            })?;
            Ok(this.select(cases))
        })?;
        let nothing = Val::fixed(b, &part_of_nothing(self.result_shape()));
        if cases.is_empty() {
            return Ok(nothing);
        }
        let found = self.select(cases);
        if let Some(length) = shapes.vector_length(&found.shape, get) {
            return self.vector(&found, &length);
        }
        let found = self.unless(found, object.is_nullish(), nothing);
        let receiver = get.receiver.map_or(object, |receiver| self.value(receiver));
        self.through_getters(found, &receiver, self.result_shape())
    }

    /// One cell of an image or a texture is an array of the kernel's own.
    fn vector(&mut self, cell: &Val<'a>, length: &Number) -> Outcome<Val<'a>> {
        self.pin(length);
        let channel = |position: i32| {
            let (index, indexing) = (self.b.constant(position), Indexing { about: Some(""), ..Indexing::default() });
            let cases =
                self.each_tag(cell, cell.shape.things(), |this, tag| this.element(cell, tag, index, indexing))?;
            Ok(self.select(cases))
        };
        let channels = (0..length.hi as i32).map(channel).collect::<Outcome<_>>()?;
        self.make(HOLE, channels)
    }

    /// Calls `found` where it is a getter. `shape` has all that may come of that.
    fn through_getters(&mut self, found: Val<'a>, receiver: &Val<'a>, shape: &Shape) -> Outcome<Val<'a>> {
        let getters = found.shape.things().iter().filter(|tag| self.shapes.is_getter(**tag));
        let mut cases: Cases<Option<Tag>> = getters.map(|tag| (found.is(*tag), Some(*tag))).collect();
        if cases.is_empty() {
            return Ok(found);
        }
        if cases.len() < found.shape.tags.len() {
            cases.push((self.b.constant(true), None));
        }
        self.branch(cases, shape, |this, getter| match getter {
            Some(getter) => this.inline(&found.narrowed(getter), receiver.clone(), Vec::new()),
            None => Ok(found.clone()),
        })
    }

    /// A property of `object`, if that is `tag`. `depth` counts the prototypes that have been passed.
    pub(super) fn named(
        &mut self,
        object: &Val<'a>,
        tag: Tag,
        key: &Key,
        is_optional: bool,
        depth: usize,
    ) -> Outcome<Val<'a>> {
        let b = self.b;
        Ok(match self.shapes.find(tag, key, is_optional)? {
            Found::Slot(site) => {
                self.check_declared(site)?;
                let own = self.read_slot(object, site, key);
                if !own.shape.has(HOLE) {
                    return Ok(own);
                }
                let present = Val { shape: own.shape.retaining(|tag| tag != HOLE), ..own.clone() };
                let choices = [(own.is(HOLE), None)]
                    .into_iter()
                    .chain((!present.shape.is_empty()).then_some((b.constant(true), Some(present))));
                let cases = self.attempt(choices.collect(), |this, present| {
                    present.map_or_else(|| this.inherited(object, site, key, depth), Ok)
                })?;
                self.select(cases)
            }
            Found::Length => self.length(object, tag)?.into(),
            Found::Element(index) => {
                let indexing = Indexing { about: Some("the array"), ..Indexing::default() };
                self.element(object, tag, b.constant(index as i32), indexing)?.without_holes()
            }
            Found::Given(id) => self.given_value(id, Some(object.index(0)))?,
            Found::Input(input) => self.input_value(input)?,
            Found::Thread(axis) => self.thread(axis).into(),
            Found::Output(axis) => self.output_size(axis).into(),
            Found::Fixed(shape) => {
                self.check_caller(tag, key)?;
                Val::fixed(b, &shape)
            }
        })
    }

    fn inherited(&mut self, object: &Val<'a>, site: SiteId, key: &Key, depth: usize) -> Outcome<Val<'a>> {
        let (prototype, own_tag) = (self.read_slot(object, site, &Key::Prototype), self.shapes.sites[site].tag);
        let tags: Vec<Tag> =
            prototype.shape.tags.iter().copied().filter(|tag| *tag <= NULL || *tag >= FIRST_THING).collect();
        let cases =
            self.each_tag(&prototype, if tags.is_empty() { &[HOLE] } else { &tags }, |this, tag| match tag {
                ..=NULL => Ok(Val::fixed(this.b, &this.shapes.inherited(own_tag, key)?)),
                _ if depth >= MOST_PROTOTYPES => {
                    Err(Problem::unsupported("a chain of prototypes as long as this", "Extend fewer classes.").into())
                }
                _ => this.named(&prototype, tag, key, false, depth + 1),
            })?;
        Ok(self.select(cases))
    }

    /// A function may be called before the `let` that it uses has run.
    fn check_declared(&self, site: SiteId) -> Outcome<()> {
        let (shapes, made) = (self.shapes, &self.shapes.sites[site]);
        let Class::Box { name, starts_undefined: false } = &made.class else { return Ok(()) };
        let declaration = made.slots.get(&Key::Contents).and_then(|slot| slot.first_write);
        match declaration
            .is_none_or(|(write, _)| shapes.precedes(made.point, self.at) && shapes.precedes(self.at, write))
        {
            true => Err(Problem {
                is_deferred: true,
                ..Problem::new(format!("`{name}` is used before its declaration"), "Move the declaration up.")
            }
            .into()),
            false => Ok(()),
        }
    }

    /// Where `a` cannot be found, `a.f` is the added `f`. That would be a guess if `b.f` were too.
    fn check_caller(&mut self, object: Tag, key: &Key) -> Outcome<()> {
        let (Some(Thing::Missing(own)), Key::Field(name)) = (self.shapes.thing(object), key) else { return Ok(()) };
        match self.added_callers.entry(name.clone()).or_insert(own.clone()) {
            other if *other == own => Ok(()),
            other => {
                let text = format!(
                    "`{other}.{name}` and `{own}.{name}` would both be the added function `{name}`, as neither object can be found"
                );
                Err(Problem::new(text, "Give the objects in the kernel's `scope`.").into())
            }
        }
    }

    pub(super) fn set(&mut self, access: &Access, value: &Val<'a>, writing: Writing) -> Outcome<Val<'a>> {
        let (object, nothing) = (self.value(access.object), Shape::of(UNDEFINED));
        let Some(key) = self.shapes.setter_key(access, writing) else {
            return self.set_plainly(&object, access, value, writing);
        };
        let setters =
            self.each_tag(&object, object.shape.defined(), |this, tag| this.named(&object, tag, &key, true, 0))?;
        let setter = self.select(setters);
        let mut cases: Cases<Option<Tag>> =
            setter.shape.things().iter().map(|tag| (setter.is(*tag), Some(*tag))).collect();
        cases.extend(setter.shape.may_be_nullish().then_some((self.b.constant(true), None)));
        self.branch(cases, &nothing, |this, tag| match tag {
            Some(tag) => {
                this.inline(&setter.narrowed(tag), object.clone(), vec![value.clone()]).map(|_| Val::undefined(this.b))
            }
            None => this.set_plainly(&object, access, value, writing),
        })
    }

    fn set_plainly(
        &mut self,
        object: &Val<'a>,
        access: &Access,
        value: &Val<'a>,
        writing: Writing,
    ) -> Outcome<Val<'a>> {
        let nothing = Shape::of(UNDEFINED);
        let targets =
            self.each_tag(object, &object.shape.tags, |this, tag| this.own_site(tag).map(|site| (tag, site)))?;
        self.branch(targets, &nothing, |this, (tag, site)| {
            let selectors = this.selectors(access, tag)?;
            this.branch(selectors, &nothing, |this, selector| {
                let found = if let Selector::Named(key, _) = &selector {
                    Some(this.shapes.find(tag, key, false)?)
                } else {
                    None
                };
                match (selector, found) {
                    (Selector::Element, _) => {
                        this.set_element(object, tag, &this.key(access), value, writing, &access.about)?
                    }
                    (_, Some(Found::Element(index))) => this.set_element(
                        object,
                        tag,
                        &Val::fixed(this.b, &Shape::exactly(index as f64)),
                        value,
                        writing,
                        &access.about,
                    )?,
                    (_, Some(Found::Length)) if this.shapes.format_of(tag).is_none() => {
                        let length = this.number(value)?;
                        this.fail_if(
                            !length.unary(Op::Trunc).abs().eq(length),
                            &Problem::new("this is not the length of an array", "Use a whole number."),
                        );
                        this.resize(object, site, length);
                    }
                    (Selector::Named(key, _), Some(Found::Slot(_))) => this.write_slot(object, site, &key, value),
                    _ => Err(Problem::unsupported(
                        &format!("giving {} this property", this.shapes.describe(tag)),
                        "Use an array for numbered things, and an object for named ones.",
                    ))?,
                }
                Ok(Val::undefined(this.b))
            })
        })
    }

    /// A field of `object` itself, or a hole.
    pub(super) fn own_field(&mut self, object: &Val<'a>, name: &Name) -> Outcome<Val<'a>> {
        let (shapes, key, hole) = (self.shapes, Key::Field(name.clone()), Val::of(self.b, HOLE));
        let cases =
            self.each_tag(object, &object.shape.tags, |this, tag| match (shapes.site_of(tag), shapes.given(tag)) {
                (Some(site), _) => Ok(this.read_slot(object, site, &key)),
                (_, Some(Given::Object(given))) if let Some(id) = given.field(&key) => {
                    this.given_value(id, Some(object.index(0)))
                }
                _ => Ok(hole.clone()),
            })?;
        Ok(self.select(cases))
    }

    pub(super) fn copy_fields(&mut self, target: &Val<'a>, source: &Val<'a>, except: &[Name]) -> Outcome<Val<'a>> {
        let site = self.shapes.sites_in(&target.shape).next().expect("the target is a literal");
        for (name, _) in self.shapes.copied_fields(&source.shape, except)? {
            let (found, key) = (self.own_field(source, &name)?, Key::Field(name));
            let value = self.through_getters(found, source, &self.shapes.slot(site, &key))?;
            let address: Term = self.instance(target, site).unless(value.is(HOLE), -1);
            self.write_at(site, &key, address, &value);
        }
        Ok(Val::undefined(self.b))
    }
}
