//! Each site's storage: a column for each term of each field, with a place in it for each object.

use super::Emitter;
use super::faults::Outcome;
use super::results::{from_element, to_element};
use super::values::Val;
use crate::compiler::Format;
use crate::compiler::analysis::Fact;
use crate::compiler::front::capacity::{Capacity, Size, UNPROVED_CAPACITY, product};
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::{Buffer, BufferId, BufferKind, Element, Extent, Local, Op, Scalar, Term};
use crate::error::Code;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A field of a larger pool is in memory.
const LARGEST_POOL_IN_REGISTERS: usize = 8;
/// The most objects that a site can be counted to.
const MOST_OBJECTS: usize = 4096;

pub enum Column {
    Locals(Vec<Local>),
    Buffer(BufferId),
    /// Booleans, as 0 and 1.
    Flags(BufferId),
}

impl Column {
    /// For an address that is in range.
    pub fn read<'a>(&self, address: Term<'a>) -> Term<'a> {
        let b = address.builder;
        match self {
            Column::Locals(locals) => (1..)
                .zip(&locals[1..])
                .fold(b.get(locals[0]), |chosen, (own, local)| chosen.unless(address.eq(own), b.get(*local))),
            Column::Buffer(buffer) => address.unary(Op::Read(*buffer)),
            Column::Flags(buffer) => address.unary(Op::Read(*buffer)).eq(1),
        }
    }

    pub fn read_or_zero<'a>(&self, address: Term<'a>) -> Term<'a> {
        let Column::Locals(locals) = self else { return self.read(address) };
        address.below(locals.len() as i32).select(self.read(address), 0)
    }

    /// An address out of range does nothing.
    pub fn write<'a>(&self, address: Term<'a>, value: Term<'a>) {
        let b = address.builder;
        match self {
            Column::Locals(locals) => {
                for (own, local) in (0..).zip(locals) {
                    match address.eq(own).constant() {
                        Some(constant) if constant.is_true() => b.set(*local, value),
                        Some(_) => {}
                        None => b.set(*local, address.eq(own).select(value, b.get(*local))),
                    }
                }
            }
            Column::Buffer(buffer) => b.write(*buffer, address, value),
            Column::Flags(buffer) => b.write(*buffer, address, value.select(b.constant(1), 0)),
        }
    }
}

pub struct Store {
    /// An array in memory has its elements under `Key::Elements`, one object's after the other's.
    columns: BTreeMap<Key, Vec<Column>>,
    pub room: Size,
    /// The room for one array's elements, if they are in memory.
    pub length: Option<Size>,
    pub table: Option<BufferId>,
    /// How many objects it has made, where that is needed.
    pub count: Option<Local>,
}

impl<'a> Emitter<'a> {
    fn capacity(&mut self, least: usize, most: usize) -> Size {
        let param = self.b.edit_interface(|interface| interface.add_param(Fact::ANY));
        self.growing.capacities.push(Capacity { param, least, most });
        Size::Open(self.growing.capacities.len() - 1)
    }

    pub(super) fn size(&self, size: Size) -> Term<'a> {
        self.b.extent(match size {
            Size::Fixed(number) => Extent::Fixed(number as u32),
            Size::Open(index) => Extent::Param(self.growing.capacities[index].param),
        })
    }

    /// Fails where `needed` is more than `size`. `capacity.rs` looks for this comparison.
    pub(super) fn check_capacity(&mut self, size: Size, needed: Term<'a>, what: &str) {
        let Size::Open(index) = size else { return };
        let capacity = self.b.apply(Op::Param(self.growing.capacities[index].param, Scalar::F64), &[]);
        let text = format!(
            "{what} past its limit, which is {UNPROVED_CAPACITY} where the compiler finds no bound, and never more than 64 KiB"
        );
        let fix = "Make a typed array as long as it can need to be, and count what is in use.";
        self.fail_if(capacity.lt(needed), &Problem { code: Code::Limit, ..Problem::new(text, fix) });
    }

    fn buffer(&mut self, name: &str, element: Element, sizes: [Size; 2]) -> BufferId {
        let longest = product(sizes, |index| self.growing.capacities[index].most);
        let buffer = self.b.add_buffer(Buffer::flat(name, element, longest, BufferKind::Private));
        self.growing.buffers.push((buffer, sizes));
        buffer
    }

    fn columns(&mut self, shape: &Shape, sizes: [Size; 2], is_in_memory: bool) -> Vec<Column> {
        let scalars = self.scalars(shape);
        let column = |scalar: Scalar| match sizes {
            [Size::Fixed(room @ ..=LARGEST_POOL_IN_REGISTERS), _] if !is_in_memory => {
                Column::Locals((0..room).map(|_| self.b.local(scalar)).collect())
            }
            _ if scalar == Scalar::Bool => Column::Flags(self.buffer("Array", Element::I32, sizes)),
            _ => Column::Buffer(self.buffer("Array", Element::of(scalar), sizes)),
        };
        scalars.into_iter().map(column).collect()
    }

    pub(super) fn store(&mut self, id: SiteId) -> Rc<Store> {
        if let Some(store) = self.stores.get(&id) {
            return store.clone();
        }
        let (plan, site) = (&self.shapes.storage, &self.shapes.sites[id]);
        let room = match plan.of[id] {
            Storage::Pool(room) => Size::Fixed(room),
            Storage::Counted => self.capacity(1, MOST_OBJECTS),
            Storage::Value | Storage::Table(_) => Size::Fixed(1),
        };
        let count = (self.has_identity(id) || plan.of[id] == Storage::Counted).then(|| self.b.local(Scalar::I32));
        let mut store = Store { columns: BTreeMap::new(), room, length: None, table: None, count };
        let keys = match plan.of[id] {
            Storage::Table(element) => {
                let numbers = table_numbers(site).expect("that makes it a table");
                store.table = Some(self.b.add_buffer(Buffer::table("array", element, &numbers)));
                Vec::new()
            }
            _ if plan.is_in_memory(&self.shapes.sites, id) => {
                self.add_elements(&mut store, id);
                Vec::from_iter(site.fixed_length().is_none().then_some(Key::Length))
            }
            _ => site.keys(),
        };
        for key in keys {
            let columns = self.columns(site.stored(&key).expect("it has the key"), [room, Size::Fixed(1)], false);
            store.columns.insert(key, columns);
        }
        self.stores.entry(id).or_insert(Rc::new(store)).clone()
    }

    fn add_elements(&mut self, store: &mut Store, id: SiteId) {
        let site = &self.shapes.sites[id];
        let bytes = element_size(site.format(), self.shapes.options.precision);
        let first_length = site.first_length.number.exact().unwrap_or(0.0) as usize;
        let length =
            site.fixed_length().map_or_else(|| self.capacity(first_length, MAX_LOCAL_BYTES / bytes), Size::Fixed);
        let sizes = [store.room, length];
        let columns = match site.format() {
            // Small integers are stored as whole words.
            Some(format) => vec![Column::Buffer(self.buffer(
                format.name(),
                if bytes < 4 { Element::I32 } else { format.element },
                sizes,
            ))],
            None => self.columns(&site.slots[&Key::Elements].shape, sizes, true),
        };
        self.growing.arrays.push((sizes, bytes));
        store.length = Some(length);
        store.columns.insert(Key::Elements, columns);
    }

    /// Reads the columns of `key`. Where there are none, nothing was ever put there.
    pub(super) fn read_at(&mut self, site: SiteId, key: &Key, address: Term<'a>) -> Val<'a> {
        let (store, made) = (self.store(site), &self.shapes.sites[site]);
        match (store.columns.get(key), made.format().filter(|_| *key == Key::Elements)) {
            (Some(columns), Some(format)) => from_element(columns[0].read(address), format.element).into(),
            (Some(columns), None) => self.unflatten(
                made.stored(key).expect("it has columns"),
                &mut columns.iter().map(|column| column.read(address)),
            ),
            (None, _) => Val::of(self.b, HOLE),
        }
    }

    pub(super) fn write_at(&mut self, site: SiteId, key: &Key, address: Term<'a>, value: &Val<'a>) {
        let (store, made, mut terms) = (self.store(site), &self.shapes.sites[site], Vec::new());
        let Some(columns) = store.columns.get(key) else { return };
        let converted = |format: Format| to_element(value.number, format);
        match (made.format(), key) {
            (Some(format), Key::Elements) => terms.push(converted(format)),
            (Some(format), Key::At(_)) => terms.push(from_element(converted(format), format.element)),
            _ => self.flatten(value, made.stored(key).expect("it has columns"), &mut terms),
        }
        columns.iter().zip(terms).for_each(|(column, term)| column.write(address, term));
    }

    /// Which of `site`'s objects `object` is, if it is from there.
    pub(super) fn instance(&self, object: &Val<'a>, site: SiteId) -> Term<'a> {
        if self.shapes.storage.has_instances(site) { object.index(0) } else { self.b.constant(0) }
    }

    /// A field of `object`, if that is from `site`. It may be a hole.
    pub(super) fn read_slot(&mut self, object: &Val<'a>, site: SiteId, key: &Key) -> Val<'a> {
        if object.shape.is_direct || self.shapes.storage.of[site] != Storage::Value {
            return self.read_at(site, key, self.instance(object, site));
        }
        // The terms stay as they are, so that all sites with this field give the same ones.
        match (self.shapes.sites[site].stored(key), object.copy.as_ref().and_then(|copy| copy.parts.get(key))) {
            (Some(shape), Some(part)) => Val { shape: shape.clone(), ..part.clone() },
            _ => Val::of(self.b, HOLE),
        }
    }

    pub(super) fn write_slot(&mut self, object: &Val<'a>, site: SiteId, key: &Key, value: &Val<'a>) {
        self.write_at(site, key, self.instance(object, site), value);
    }

    /// A new object of `site`, whose fields are holes where they may be read as such.
    pub(super) fn allocate(&mut self, site: SiteId) -> Outcome<Val<'a>> {
        let (made, store) = (&self.shapes.sites[site], self.store(site));
        let mut object = Val::fixed(self.b, &self.shapes.fresh(site));
        let made_before = store.count.map(|count| self.b.get(count));
        store.count.zip(made_before).inspect(|(count, before)| self.b.set(*count, *before + 1));
        match (self.shapes.storage.of[site], made_before) {
            (Storage::Pool(room @ 2..), _) => object.indices.push(self.free_instance(site, room)),
            (Storage::Counted, Some(before)) => {
                self.check_capacity(
                    store.room,
                    (before + 1).convert(Scalar::F64),
                    "the number of objects that a cell keeps from here grew",
                );
                object.indices.push(before);
            }
            _ => {}
        }
        if !matches!(made.class, Class::Array { .. }) {
            for (key, _) in made.slots.iter().filter(|(_, slot)| slot.shape.has(HOLE)) {
                self.write_slot(&object, site, key, &Val::of(self.b, HOLE));
            }
        }
        self.check_size()?;
        Ok(object)
    }

    /// As `Shapes::allocate_with`, at the instruction that is being emitted.
    pub(super) fn make(&mut self, variant: Tag, parts: Vec<Val<'a>>) -> Outcome<Val<'a>> {
        let site = self.shapes.site_at(self.at, variant);
        if !matches!(self.shapes.sites[site].class, Class::Array { .. }) {
            let object = self.allocate(site)?;
            parts
                .iter()
                .enumerate()
                .for_each(|(position, part)| self.write_slot(&object, site, &Key::At(position), part));
            return Ok(object);
        }
        let array = self.new_array(site, self.b.constant(parts.len() as f64), None)?;
        for (position, part) in (0..).zip(&parts) {
            self.write_element(&array, site, self.b.constant(position), part);
        }
        Ok(array)
    }
}
