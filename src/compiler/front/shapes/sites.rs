//! Allocation sites. A site stands for all the objects that one point makes, and a slot for one field of them all.

use super::Shapes;
use super::frames::{Code, FrameId, LoopId, Point};
use super::number::Number;
use super::shape::*;
use super::things::Thing;
use crate::compiler::Format;
use crate::compiler::front::untyped::{Key, Name, Writing};
use std::cell::RefCell;
use std::collections::BTreeMap;

pub type SiteId = usize;
/// Holds the prelude's variables as fields, and the result of each sub-kernel at its number.
pub const GLOBALS: SiteId = 0;

#[derive(Clone)]
pub enum Class {
    Object,
    Box {
        name: Name,
        starts_undefined: bool,
    },
    Closure {
        code: Code,
        is_getter: bool,
    },
    /// Without a format it is a plain array.
    Array {
        format: Option<Format>,
        is_arguments: bool,
    },
    /// What `subarray` gives.
    Window,
    /// A string that is put together as the kernel runs. It can only be printed or thrown.
    Message,
}

impl Class {
    pub const PLAIN_ARRAY: Class = Class::Array { format: None, is_arguments: false };
}

/// What may change an array's length. Later variants include the earlier.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Growth {
    #[default]
    None,
    /// A write at an index that could not be shown to be in range. Most likely it is.
    Unlikely,
    Likely,
}

#[derive(Default)]
pub struct Slot {
    pub shape: Shape,
    /// The write that gives it its first value, and whether that is certain to run.
    pub first_write: Option<(Point, bool)>,
    readers: RefCell<Vec<FrameId>>,
}

pub struct Site {
    pub point: Point,
    pub tag: Tag,
    pub class: Class,
    /// Those that it is in, outermost first.
    pub loops: Vec<LoopId>,
    pub slots: BTreeMap<Key, Slot>,
    /// The frames that have asked which fields it has.
    readers: RefCell<Vec<FrameId>>,

    /// These three tell whether an object is finished before it is first copied. `storage.rs` says why that matters.
    pub first_copy: Option<Point>,
    pub last_write: Option<Point>,
    pub is_written_indirectly: bool,
    pub is_compared: bool,

    /// An array's length when it is made.
    pub first_length: Shape,
    pub growth: Growth,
    /// Whether it may grow past elements that were never set.
    pub may_skip: bool,
    pub has_computed_index: bool,
}

impl Site {
    pub fn format(&self) -> Option<Format> {
        if let Class::Array { format, .. } = self.class { format } else { None }
    }

    /// The length of an array that keeps one.
    pub fn fixed_length(&self) -> Option<usize> {
        // The cap keeps its size in bytes from overflowing.
        self.slots.get(&Key::Length)?.shape.number.exact().map(|length| length.min(1e15) as usize)
    }

    /// The shape of what is stored under `key`. Without a slot of its own, an element is like any other.
    pub fn stored(&self, key: &Key) -> Option<&Shape> {
        let any_element = || self.slots.get(&Key::Elements).filter(|_| matches!(key, Key::At(_)));
        self.slots.get(key).or_else(any_element).map(|slot| &slot.shape)
    }

    /// The names that it has a value for.
    pub fn fields(&self) -> impl Iterator<Item = &Name> {
        self.slots.iter().filter_map(|(key, slot)| match key {
            Key::Field(name) if slot.shape.tags.last() > Some(&HOLE) => Some(name),
            _ => None,
        })
    }

    pub fn describe(&self) -> String {
        let of = self.fixed_length().map(|length| format!(" of {length}")).unwrap_or_default();
        match self.class {
            Class::Array { format: Some(format), .. } => format!("a local {}{of}", format.name()),
            Class::Array { .. } | Class::Window => format!("an array{of}"),
            Class::Closure { .. } => "a function".into(),
            Class::Message => "a string".into(),
            _ if self.fields().next().is_none() => "an object with no fields".into(),
            _ => format!("an object {{ {} }}", self.fields().map(|name| &**name).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Shapes<'_> {
    /// The site of the point `at`. A point with several tells them apart by `variant`.
    pub fn site_at(&self, at: Point, variant: Tag) -> SiteId {
        self.allocations[&(at, variant)]
    }

    pub(super) fn allocate(&mut self, at: Point, variant: Tag, class: Class) -> SiteId {
        let site = *self.allocations.entry((at, variant)).or_insert(self.sites.len());
        if site == self.sites.len() {
            self.sites.push(Site {
                point: at,
                tag: self.tag(Thing::Site(site)),
                class,
                loops: self.open_loops.clone(),
                slots: BTreeMap::new(),
                readers: RefCell::default(),
                first_copy: None,
                last_write: None,
                is_written_indirectly: false,
                is_compared: false,
                first_length: Shape::default(),
                growth: Growth::None,
                may_skip: false,
                has_computed_index: false,
            });
        }
        site
    }

    /// The object that `site` has just made.
    pub fn fresh(&self, site: SiteId) -> Shape {
        Shape { is_direct: true, ..Shape::of(self.sites[site].tag) }
    }

    /// Allocates something that gets all its parts at once, at `Key::At(0)` and on.
    pub(super) fn allocate_with(&mut self, at: Point, variant: Tag, class: Class, parts: &[Shape]) -> SiteId {
        let is_array = matches!(class, Class::Array { .. });
        let site = self.allocate(at, variant, class);
        if is_array {
            self.set_first_length(site, Number::exactly(parts.len() as f64));
        }
        for (position, part) in parts.iter().enumerate() {
            self.store(at, site, Key::At(position), part);
            if is_array {
                self.store(at, site, Key::Elements, part);
            }
        }
        site
    }

    pub(super) fn set_first_length(&mut self, site: SiteId, length: Number) {
        let (length, at) = (Shape::number(length), self.sites[site].point);
        self.sites[site].first_length.join(&length);
        if self.sites[site].first_length.number.exact().is_none() {
            self.sites[site].growth = Growth::Likely;
        }
        self.store(at, site, Key::Length, &length);
        self.store(at, site, Key::Elements, &Shape::default());
    }

    pub(super) fn grow(&mut self, at: Point, site: SiteId, growth: Growth) {
        if growth > self.sites[site].growth {
            self.sites[site].growth = growth;
            self.wake(self.sites[site].slots[&Key::Length].readers.take());
        }
        self.store(at, site, Key::Length, &Shape::number(Number::count()));
    }

    fn subscribe(&self, readers: &RefCell<Vec<FrameId>>) {
        let mut readers = readers.borrow_mut();
        if let Some(frame) = self.walking.filter(|frame| readers.last() != Some(frame)) {
            readers.push(frame);
        }
    }

    /// They subscribe anew when they read again.
    fn wake(&mut self, readers: Vec<FrameId>) {
        readers.into_iter().for_each(|frame| self.make_stale(frame));
    }

    /// What a slot holds so far. The frame that asks is walked again if that grows.
    pub fn slot(&self, site: SiteId, key: &Key) -> Shape {
        let site = &self.sites[site];
        let slot = site.slots.get(key);
        self.subscribe(slot.map_or(&site.readers, |slot| &slot.readers));
        slot.map(|slot| slot.shape.clone()).unwrap_or_default()
    }

    /// As `slot`, for the names of a site's fields.
    pub fn field_names(&self, site: SiteId) -> Vec<Name> {
        self.subscribe(&self.sites[site].readers);
        self.sites[site].fields().cloned().collect()
    }

    pub(super) fn store(&mut self, at: Point, site: SiteId, key: Key, value: &Shape) {
        self.note_copies(at, value);
        let site = &mut self.sites[site];
        let slot = site.slots.entry(key).or_default();
        let was_blank = slot.shape.tags.last() <= Some(&HOLE);
        if slot.shape.widen(&value.indirect()) {
            let mut readers = slot.readers.take();
            if was_blank && value.tags.last() > Some(&HOLE) {
                readers.extend(site.readers.take());
            }
            self.wake(readers);
        }
    }

    /// Reads a field or a box. Unless it is sure to have been set by now, it may be a hole.
    pub(super) fn load(&mut self, at: Point, site: SiteId, key: &Key) -> Shape {
        let made = &self.sites[site];
        let is_set = match made.slots.get(key).and_then(|slot| slot.first_write) {
            _ if matches!(made.class, Class::Box { starts_undefined: false, .. }) => true,
            Some((write, is_certain)) if self.precedes(write, at) => {
                is_certain || self.path(at).any(|point| point.frame == write.frame)
            }
            // Then it is an object from an earlier turn of a loop.
            Some((_, is_certain)) => is_certain && self.precedes(at, made.point),
            None => false,
        };
        self.store(at, site, key.clone(), &if is_set { Shape::default() } else { Shape::of(HOLE) });
        self.slot(site, key)
    }

    /// Assigns a field or a box of `object`, as far as that is from `site`.
    pub(super) fn assign(
        &mut self,
        at: Point,
        object: &Shape,
        site: SiteId,
        key: &Key,
        value: &Shape,
        writing: Writing,
    ) {
        self.note_write(at, site, object.is_direct);
        self.store(at, site, key.clone(), value);
        let is_certain = match writing {
            Writing::Declares { is_certain } => is_certain,
            Writing::Constructs if self.frames[at.frame].constructs == Some(site) => true,
            _ => return,
        };
        self.sites[site].slots.get_mut(key).expect("it was just stored").first_write.get_or_insert((at, is_certain));
    }

    pub(super) fn note_write(&mut self, at: Point, site: SiteId, is_direct: bool) {
        // In a loop that the object is older than, the write also comes after all else in that loop.
        let mut loops = self.open_loops.iter().map(|each| &self.loops[*each]);
        let at = loops.find(|each| self.precedes(self.sites[site].point, each.start)).map_or(at, |each| each.end);
        if self.sites[site].last_write.is_none_or(|last| self.precedes(last, at)) {
            self.sites[site].last_write = Some(at);
        }
        self.sites[site].is_written_indirectly |= !is_direct;
    }

    /// `value` goes through a merge or into a field.
    pub(super) fn note_copies(&mut self, at: Point, value: &Shape) {
        for tag in value.things() {
            let Some(site) = self.site_of(*tag) else { continue };
            let Site { point, first_copy, .. } = self.sites[site];
            // What comes before the site can only be a copy of a copy.
            if !self.precedes(at, point) && first_copy.is_none_or(|first| self.precedes(at, first)) {
                self.sites[site].first_copy = Some(at);
            }
        }
    }
}
