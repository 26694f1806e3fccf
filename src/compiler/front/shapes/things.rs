//! What a tag stands for, if it is no number, boolean, `undefined` or `null`.

use super::Shapes;
use super::shape::*;
use super::sites::{Class, SiteId};
use crate::compiler::front::builtins::Builtin;
use crate::compiler::front::given::{Given, GivenId, Node};
use crate::compiler::front::module::UnitId;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::untyped::Name;
use crate::error::Code;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    /// Something that the kernel has made.
    Site(SiteId),
    /// An input that is an array, or a row of it that is `depth` indices in.
    Array {
        input: usize,
        depth: usize,
    },
    /// An array that has so far been given only surplus indices, as a grid has in `grid[z]` of `grid[z][y][x]`.
    Padded {
        input: usize,
    },
    /// An object, a list or a string from outside.
    Given(GivenId),
    Text(Name),
    Builtin(Builtin),
    /// An added function, or one of the library. It captures nothing.
    Function(UnitId),
    /// An outer name that cannot be found.
    Missing(Name),
}

#[derive(Default)]
pub struct Things {
    all: Vec<Thing>,
    tags: FxHashMap<Thing, Tag>,
}

impl<'a> Shapes<'a> {
    pub fn tag(&self, thing: Thing) -> Tag {
        let Things { all, tags } = &mut *self.things.borrow_mut();
        *tags.entry(thing).or_insert_with_key(|thing| {
            all.push(thing.clone());
            FIRST_THING + all.len() as Tag - 1
        })
    }

    pub fn shape_of(&self, thing: Thing) -> Shape {
        Shape::of(self.tag(thing))
    }

    pub fn thing(&self, tag: Tag) -> Option<Thing> {
        Some(self.things.borrow().all[tag.checked_sub(FIRST_THING)? as usize].clone())
    }

    pub fn site_of(&self, tag: Tag) -> Option<SiteId> {
        if let Some(Thing::Site(site)) = self.thing(tag) { Some(site) } else { None }
    }

    pub fn sites_in<'s>(&'s self, shape: &'s Shape) -> impl Iterator<Item = SiteId> + 's {
        shape.things().iter().filter_map(|tag| self.site_of(*tag))
    }

    pub fn node(&self, id: GivenId) -> &'a Node {
        &self.module.surroundings.nodes[id]
    }

    pub fn given(&self, tag: Tag) -> Option<&'a Given> {
        if let Some(Thing::Given(id)) = self.thing(tag) { Some(&self.node(id).given) } else { None }
    }

    pub fn class_of(&self, tag: Tag) -> Option<&Class> {
        self.site_of(tag).map(|site| &self.sites[site].class)
    }

    pub fn is_array(&self, tag: Tag) -> bool {
        matches!(self.thing(tag), Some(Thing::Array { .. } | Thing::Padded { .. }))
            || matches!(self.given(tag), Some(Given::List { .. }))
            || matches!(self.class_of(tag), Some(Class::Array { .. } | Class::Window))
    }

    pub fn is_text(&self, tag: Tag) -> bool {
        matches!(self.thing(tag), Some(Thing::Text(_)))
            || matches!(self.given(tag), Some(Given::Text(_)))
            || self.is_message(tag)
    }

    pub fn is_message(&self, tag: Tag) -> bool {
        matches!(self.class_of(tag), Some(Class::Message))
    }

    pub fn is_getter(&self, tag: Tag) -> bool {
        matches!(self.class_of(tag), Some(Class::Closure { is_getter: true, .. }))
            || matches!(self.given(tag), Some(Given::Object(object)) if object.is_getter)
    }

    pub fn type_name(&self, tag: Tag) -> &'static str {
        match tag {
            HOLE | UNDEFINED => "undefined",
            BOOLEAN => "boolean",
            NUMBER => "number",
            _ if self.is_text(tag) => "string",
            _ if self.code_of(tag).is_some() => "function",
            _ if matches!(self.thing(tag), Some(Thing::Builtin(builtin)) if builtin.is_callable()) => "function",
            _ => "object",
        }
    }

    pub fn describe(&self, tag: Tag) -> String {
        let Some(thing) = self.thing(tag) else {
            return ["undefined", "undefined", "null", "a boolean", "a number"][tag as usize].into();
        };
        match thing {
            Thing::Site(site) => self.sites[site].describe(),
            Thing::Array { input, depth } => self.inputs[input].describe(depth),
            Thing::Padded { input } => self.inputs[input].describe(0),
            Thing::Given(id) => {
                let Node { given, label, .. } = self.node(id);
                let kind = match given {
                    Given::Text(_) => "a string",
                    Given::List { .. } => "an array",
                    _ if self.code_of(tag).is_some() => "a function",
                    _ => "an object",
                };
                format!("{kind} ({label})")
            }
            Thing::Text(_) => "a string".into(),
            Thing::Builtin(builtin) => format!("`{}`", builtin.name()),
            Thing::Function(_) => "a function".into(),
            Thing::Missing(name) => format!("`{name}`"),
        }
    }

    /// Describes the first thing that it may be.
    pub fn describe_shape(&self, shape: &Shape) -> String {
        self.describe(shape.things().first().or(shape.tags.last()).copied().unwrap_or(UNDEFINED))
    }

    /// A problem with using `tag` in some way. If the caller passed it, the caller is at fault.
    pub fn misuse(&self, tag: Tag, text: String, fix: &'static str) -> Problem {
        let mut culprit = tag;
        // `a[x] + text` is a message, and what is wrong with it is the text.
        if let Some(site) = self.site_of(tag).filter(|_| self.is_message(tag)) {
            let mut parts = self.sites[site].slots.values().flat_map(|slot| slot.shape.things());
            culprit = parts.find(|part| self.given(**part).is_some()).copied().unwrap_or(tag);
        }
        let text = if culprit == tag { text } else { format!("{text}, made from {}", self.describe(culprit)) };
        match self.thing(culprit) {
            Some(Thing::Missing(name)) => Problem::not_defined(&name),
            Some(Thing::Given(id)) => self.fault_of(id, Problem::new(text, fix)),
            _ => Problem { is_deferred: tag <= NULL, ..Problem::new(text, fix) },
        }
    }

    pub fn fault_of(&self, id: GivenId, problem: Problem) -> Problem {
        Problem {
            code: if self.node(id).is_outer { Code::Compile } else { Code::Argument },
            is_deferred: true,
            ..problem
        }
    }
}
