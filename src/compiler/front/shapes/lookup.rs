//! Where a property is. Steps 2 and 3 both ask here, so they cannot disagree.

use super::Shapes;
use super::frames::FrameId;
use super::shape::*;
use super::sites::{Class, Growth, SiteId};
use super::things::Thing;
use crate::compiler::front::builtins::{Builtin, Member};
use crate::compiler::front::given::{Given, GivenId, GivenObject};
use crate::compiler::front::library;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::untyped::{Access, BinaryOp, Get, Inst, Key, Name, Property, Reg, UnaryOp};
use crate::compiler::ir::Element;
use crate::compiler::{Cells, Container, Format, InputType};

/// A longer chain of prototypes is taken to be a circle.
pub const MOST_PROTOTYPES: usize = 16;
/// A cell of an image or a texture that is no longer than this is read as an array of its own.
const LONGEST_VECTOR: f64 = 4.0;

/// `console.log` shows objects and arrays to this depth.
pub const DEEPEST_PRINTED: usize = 2;

const OBJECT_METHODS: [&str; 6] =
    ["constructor", "hasOwnProperty", "isPrototypeOf", "toString", "valueOf", "__proto__"];

pub enum Found {
    /// Look in the object's slot, and if that is a hole, in its prototype.
    Slot(SiteId),
    Length,
    /// gpu.js names the four elements of a pixel `r`, `g`, `b` and `a`.
    Element(usize),
    Given(GivenId),
    Input(usize),
    Thread(usize),
    Output(usize),
    /// It has only this value.
    Fixed(Shape),
}

/// One of the things that `object[key]` may come to.
pub enum Selector {
    Element,
    Named(Key, When),
    /// The key is none of the others.
    Nothing,
}

/// For which values of a computed key.
pub enum When {
    Always,
    Tag(Tag),
    Number(f64),
    /// A string from outside that is this one.
    Text(Name),
}

impl<'a> Shapes<'a> {
    pub fn selectors(&self, frame: FrameId, object: Tag, property: &Property) -> Result<Vec<Selector>, Problem> {
        let key = match property {
            Property::Fixed(key) => return Ok(vec![Selector::Named(key.clone(), When::Always)]),
            Property::Computed(key) => self.shape(frame, *key),
        };
        let named = |name: Name, when: When| Selector::Named(Key::Field(name), when);
        let (mut selectors, is_array) = (Vec::new(), self.is_array(object));
        for tag in &key.tags {
            match self.thing(*tag) {
                Some(Thing::Text(name)) => selectors.push(named(name, When::Tag(*tag))),
                _ if is_array => {}
                None if *tag == NUMBER => {
                    let names = key
                        .constant()
                        .map_or_else(|| self.names(object), |number| Ok(vec![(number + 0.0).to_string().into()]))?;
                    let numbered = |name: Name| {
                        Some(named(
                            name.clone(),
                            When::Number(name.parse().ok().filter(|number: &f64| number.to_string() == *name)?),
                        ))
                    };
                    selectors.extend(names.into_iter().filter_map(numbered));
                }
                None => {
                    let names = [("undefined", UNDEFINED), ("null", NULL)].into_iter().filter(|(_, own)| own == tag);
                    selectors.extend(names.map(|(name, tag)| named(name.into(), When::Tag(tag))));
                    if *tag == BOOLEAN {
                        return Err(Problem::unsupported(
                            "a boolean as the name of a field",
                            "Use `?:` to choose the field.",
                        ));
                    }
                }
                _ if matches!(self.given(*tag), Some(Given::Text(_))) => {
                    selectors.extend(self.names(object)?.into_iter().map(|name| named(name.clone(), When::Text(name))));
                }
                _ => {
                    return Err(self.misuse(
                        *tag,
                        format!("{} cannot be the name of a field", self.describe(*tag)),
                        "Use a number or a string.",
                    ));
                }
            }
        }
        if key.has(NUMBER) && !is_array && !self.takes_numbers(object)? {
            return Err(self.not_indexable(object));
        }
        let is_spelt_out = key.tags.iter().all(|tag| matches!(self.thing(*tag), Some(Thing::Text(_))));
        if !is_spelt_out && (is_array || key.constant().is_none() || selectors.is_empty()) {
            selectors.push(if is_array { Selector::Element } else { Selector::Nothing });
        }
        Ok(selectors)
    }

    /// An object from outside that has no numbered field was most likely meant to be an array.
    fn takes_numbers(&self, object: Tag) -> Result<bool, Problem> {
        Ok(matches!(self.class_of(object), Some(Class::Object))
            || self.names(object)?.iter().any(|name| name.parse::<f64>().is_ok() || &**name == "length"))
    }

    /// The names that an object has, its prototypes' too.
    fn names(&self, object: Tag) -> Result<Vec<Name>, Problem> {
        let mut names = Vec::new();
        let mut level = vec![object];
        for _ in 0..MOST_PROTOTYPES {
            for tag in &level {
                names.extend(self.own_names(*tag).ok_or_else(|| self.not_indexable(object))?);
            }
            level = level.iter().flat_map(|tag| self.prototype(*tag).things().to_vec()).collect();
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub fn own_names(&self, object: Tag) -> Option<Vec<Name>> {
        let name = |(key, _): &(Key, GivenId)| if let Key::Field(name) = key { Some(name.clone()) } else { None };
        match (self.class_of(object), self.given(object)) {
            (Some(Class::Object | Class::Closure { .. }), _) => Some(self.field_names(self.site_of(object)?)),
            (_, Some(Given::Object(given))) => Some(given.fields.iter().filter_map(name).collect()),
            _ => None,
        }
    }

    pub fn prototype(&self, object: Tag) -> Shape {
        match (self.site_of(object), self.given(object)) {
            (Some(site), _) => {
                self.sites[site].stored(&Key::Prototype).map(|_| self.slot(site, &Key::Prototype)).unwrap_or_default()
            }
            (_, Some(Given::Object(GivenObject { prototype: Some(id), .. }))) => {
                self.given_shape(*id).unwrap_or_default()
            }
            _ => Shape::default(),
        }
    }

    pub fn not_indexable(&self, object: Tag) -> Problem {
        let fix = match object {
            BOOLEAN | NUMBER => {
                "Use one index for each dimension of the array. `input(values, [width, height])` gives flat values more dimensions."
            }
            _ => "Use an array, or name the property, as in `this.thread.x`.",
        };
        self.misuse(object, format!("this indexes {}, which is not an array", self.describe(object)), fix)
    }

    /// With `is_optional`, a constant that is not there is `undefined`.
    pub fn find(&self, object: Tag, key: &Key, is_optional: bool) -> Result<Found, Problem> {
        let name = match (key, self.thing(object)) {
            (_, Some(Thing::Site(site))) if !self.is_array(object) && !self.is_message(object) => {
                return Ok(Found::Slot(site));
            }
            (_, Some(Thing::Given(id))) if let Given::Object(given) = &self.node(id).given => {
                return self.find_given(object, given, key);
            }
            (Key::Field(name), _) => &**name,
            _ => return Ok(Found::Fixed(Shape::of(UNDEFINED))),
        };
        let axis = ["x", "y", "z"].iter().position(|axis| *axis == name);
        let function = |unit| Found::Fixed(self.shape_of(Thing::Function(unit)));
        let found = match self.thing(object) {
            _ if self.is_array(object) => self.find_in_array(object, name),
            Some(Thing::Missing(_)) => self.module.added(name).map(function),
            Some(Thing::Builtin(Builtin::Thread)) => axis.map(Found::Thread),
            Some(Thing::Builtin(Builtin::Output)) => axis.map(Found::Output),
            Some(Thing::Builtin(Builtin::Constants)) => {
                let position = self.options.constants.iter().position(|constant| constant == name);
                position
                    .map(|position| Found::Input(self.argument_count() + position))
                    .or(is_optional.then(|| Found::Fixed(Shape::of(UNDEFINED))))
            }
            Some(Thing::Builtin(builtin)) if let Some(member) = builtin.member(name) => {
                Some(Found::Fixed(match member {
                    Member::Builtin(builtin) => self.shape_of(Thing::Builtin(builtin)),
                    Member::Number(number) => Shape::exactly(number),
                }))
            }
            Some(Thing::Builtin(Builtin::ArrayClass(_))) if let Some(method) = library::method("class", name) => {
                Some(function(method))
            }
            _ if self.type_name(object) == "function" => library::method("function", name)
                .map(function)
                .or((name == "prototype").then(|| Found::Fixed(Shape::of(UNDEFINED)))),
            _ => None,
        };
        found.ok_or_else(|| self.lacks(object, name))
    }

    fn lacks(&self, object: Tag, name: &str) -> Problem {
        let fix = match self.thing(object) {
            Some(Thing::Builtin(builtin)) => {
                return Problem::new(format!("`{}.{name}` is not defined", builtin.name()), builtin.advice());
            }
            None => "A number has no properties or methods. Use `Math` and the operators.",
            _ if self.is_text(object) => "Kernels only compare strings.",
            _ if name == "buffer" => {
                "Two arrays cannot share memory. Pass an argument as each type that the kernel reads."
            }
            _ if self.is_array(object) => {
                "docs/kernel-language.md lists the methods of arrays. Write a loop in place of another."
            }
            _ if name.starts_with('#') => {
                "Only its own class can read a private field of an object that was made outside the kernel. Add a getter for it."
            }
            _ => "Name a field of its own.",
        };
        self.misuse(
            object,
            format!("`{name}` is not a property that a kernel can read from {}", self.describe(object)),
            fix,
        )
    }

    fn find_given(&self, object: Tag, given: &GivenObject, key: &Key) -> Result<Found, Problem> {
        let prototype = |object: &&GivenObject| {
            if let Given::Object(next) = &self.node(object.prototype?).given { Some(next) } else { None }
        };
        let mut chain = std::iter::successors(Some(given), prototype).take(MOST_PROTOTYPES);
        match chain.find_map(|link| link.field(key)) {
            Some(id) => Ok(Found::Given(id)),
            None => self.inherited(object, key).map(Found::Fixed),
        }
    }

    /// What an object or a function has under a name that neither it nor its prototypes have.
    pub fn inherited(&self, object: Tag, key: &Key) -> Result<Shape, Problem> {
        match key {
            Key::Field(name)
                if self.code_of(object).is_some()
                    && let Some(method) = library::method("function", name) =>
            {
                Ok(self.shape_of(Thing::Function(method)))
            }
            Key::Field(name) if self.code_of(object).is_some() && matches!(&**name, "name" | "length") => {
                Err(self.lacks(object, name))
            }
            Key::Field(name)
                if OBJECT_METHODS.contains(&&**name) || (name.starts_with('#') && self.given(object).is_some()) =>
            {
                Err(self.lacks(object, name))
            }
            _ => Ok(Shape::of(UNDEFINED)),
        }
    }

    fn find_in_array(&self, array: Tag, name: &str) -> Option<Found> {
        let window = self.site_of(array).filter(|_| matches!(self.class_of(array), Some(Class::Window)));
        let format = self.format_of(array);
        let kinds = [window.map(|_| "window"), Some(if format.is_some() { "typed" } else { "list" }), Some("array")];
        Some(match (name, window) {
            ("length", _) => Found::Length,
            ("constructor" | "$array" | "$start", Some(window)) => Found::Slot(window),
            ("constructor", _) => {
                Found::Fixed(self.shape_of(Thing::Builtin(Builtin::ArrayClass(format.map_or("Array", Format::name)))))
            }
            _ if let Some(index) =
                ["r", "g", "b", "a"].iter().position(|channel| *channel == name).or(name.parse().ok()) =>
            {
                Found::Element(index)
            }
            _ => Found::Fixed(
                self.shape_of(Thing::Function(kinds.into_iter().find_map(|kind| library::method(kind?, name))?)),
            ),
        })
    }

    /// `None` for a plain array.
    pub fn format_of(&self, array: Tag) -> Option<Format> {
        match self.thing(array)? {
            Thing::Site(site) if matches!(self.sites[site].class, Class::Window) => Some(Format::default()),
            Thing::Site(site) => self.sites[site].format(),
            Thing::Array { input, depth } if depth + 1 == self.inputs[input].rank() => match self.inputs[input].ty {
                InputType::Array {
                    element,
                    container: container @ (Container::Typed | Container::Clamped),
                    cells,
                    ..
                } if !matches!(cells, Cells::Pixels { .. }) => {
                    Some(Format { element, clamps: container == Container::Clamped })
                }
                _ => None,
            },
            _ => {
                if let Given::List { format, .. } = self.given(array)? {
                    *format
                } else {
                    None
                }
            }
        }
    }

    pub fn length(&self, array: Tag) -> Result<Shape, Problem> {
        match self.thing(array) {
            Some(Thing::Site(site)) if self.is_array(array) => Ok(self.slot(site, &Key::Length)),
            Some(Thing::Array { input, depth }) => Ok(Shape::number(self.extent(self.inputs[input].extents()[depth]))),
            _ if let Some(Given::List { length, .. }) = self.given(array) => self.given_shape(*length),
            _ => Err(self.misuse(array, format!("this is {}, not an array", self.describe(array)), "Use an array.")),
        }
    }

    /// The one length that `array` has in this call, if it has one. With `assumes`, so does an array that is unlikely to grow.
    pub fn common_length(&self, array: &Shape, assumes: bool) -> Option<super::Number> {
        let length = |tag: &Tag| match (self.length(*tag).ok()?, self.site_of(*tag).map(|site| &self.sites[site])) {
            (_, Some(site)) if assumes && site.growth == Growth::Unlikely => Some(site.first_length.clone()),
            (length, _) => Some(length),
        };
        let joined = array.defined().iter().try_fold(Shape::default(), |all, tag| Some(all.joined(&length(tag)?)))?;
        joined.number.exact().map(|_| joined.number)
    }

    /// Whether the index is sure to be in range: it is a constant, or counts up and has been compared with this array's length.
    pub fn is_inside(&self, frame: FrameId, access: &Access, array: Tag) -> bool {
        let (Property::Computed(index), Ok(length)) = (&access.property, self.length(array)) else { return false };
        if self.shape(frame, *index).only_tag() != Some(NUMBER) {
            return false;
        }
        if let (Some(index), Some(length)) = (self.shape(frame, *index).constant(), length.constant()) {
            return (0.0..length).contains(&index);
        }
        let insts = &self.frames[frame].function.insts;
        let source = |mut reg: Reg| {
            while let Inst::Copy(earlier) = insts[reg.index()] {
                reg = earlier;
            }
            reg
        };
        let Inst::Within { value, op: BinaryOp::Less, bound } = insts[source(*index).index()] else { return false };
        let measured =
            match &insts[source(bound).index()] {
                Inst::Unary(UnaryOp::Length, object) => object,
                Inst::Get(Get {
                    access: Access { object, property: Property::Fixed(Key::Field(name)), .. }, ..
                }) if &**name == "length" => object,
                _ => return false,
            };
        let counter = &self.shape(frame, value).number;
        let keeps_length = self.site_of(array).is_none_or(|site| self.sites[site].growth == Growth::None);
        keeps_length && source(*measured) == source(access.object) && counter.lo >= 0.0 && counter.params.is_empty()
    }

    pub fn may_have_holes(&self, array: Tag) -> bool {
        matches!(self.class_of(array), Some(Class::Array { .. }))
            && self.site_of(array).is_some_and(|site| self.slot(site, &Key::Elements).has(HOLE))
    }

    /// The input that `array` is, if `Atomics` can take it. `this.atomicAdd` and its kin take floats too.
    pub fn changeable_input(&self, array: Tag, takes_floats: bool) -> Option<usize> {
        let Thing::Array { input, .. } = self.thing(array)? else { return None };
        let InputType::Array { element, rank: 1, .. } = self.inputs[input].ty else { return None };
        (matches!(element, Element::I32 | Element::U32) || (takes_floats && element.scalar().is_float()))
            .then_some(input)
    }

    /// The fields that `console.log` shows of an object.
    pub fn printed_fields(&self, object: &Shape) -> Vec<Name> {
        let names = object.things().iter().flat_map(|tag| self.own_names(*tag).unwrap_or_default());
        Vec::from_iter(names.filter(|name| !name.starts_with('#')).collect::<std::collections::BTreeSet<_>>())
    }

    /// What indexing a whole input gives. gpu.js gives every array three axes, so a kernel may index those of length 1.
    pub fn indexed(&self, array: &Thing, indices_after: usize) -> Option<Thing> {
        let (Thing::Array { input, .. } | Thing::Padded { input }) = *array else { return None };
        let depth = if let Thing::Array { depth, .. } = array { *depth } else { 0 };
        let rank = self.inputs[input].rank();
        if depth == 0 && self.inputs[input].holds_numbers() && (rank..3).contains(&indices_after) {
            return Some(Thing::Padded { input });
        }
        (depth + 1 < rank).then_some(Thing::Array { input, depth: depth + 1 })
    }

    /// The length of what `get` has found, if it is surely one cell of an image or of a texture of short arrays.
    pub fn vector_length(&self, value: &Shape, get: &Get) -> Option<super::Number> {
        let is_cell = |tag: &Tag| matches!(self.thing(*tag), Some(Thing::Array { input, depth }) if !self.inputs[input].holds_numbers() && depth > 0 && depth + 1 == self.inputs[input].rank());
        let is_whole_cell = get.indices_after == 0 && matches!(get.access.property, Property::Computed(_));
        let length = (is_whole_cell && value.tags.iter().all(is_cell)).then(|| self.common_length(value, false))??;
        (length.hi <= LONGEST_VECTOR).then_some(length)
    }

    pub fn is_instance(&self, object: Tag, class: &Shape) -> Result<bool, Problem> {
        let unknown = || {
            Problem::unsupported(
                "`instanceof` with a class that is chosen at run time, or is built in",
                "Test a field instead.",
            )
        };
        let class = class.only_tag().ok_or_else(unknown)?;
        if let Some(Thing::Builtin(Builtin::ArrayClass(name))) = self.thing(class) {
            return Ok(self.is_array(object) && self.format_of(object).map_or("Array", Format::name) == name);
        }
        let key = Key::Field("prototype".into());
        let wanted = match self.find(class, &key, false)? {
            Found::Slot(site) => self.slot(site, &key),
            Found::Given(id) => self.given_shape(id)?,
            _ => return Err(unknown()),
        };
        let ([wanted], mut link) = (wanted.things(), object) else { return Err(unknown()) };
        for _ in 0..MOST_PROTOTYPES {
            match self.prototype(link).things() {
                [] => break,
                [next] if next == wanted => return Ok(true),
                [next] => link = *next,
                _ => return Err(unknown()),
            }
        }
        Ok(false)
    }
}
