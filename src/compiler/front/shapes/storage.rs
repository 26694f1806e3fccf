//! Decides where each site's objects live. There is no heap, and yet aliasing must be JavaScript's.
//!
//! **By value.** Most objects are finished before anything else gets hold of them, and never change again. Nobody can
//! tell a copy of such an object from the object, so each variable holds its fields outright:
//!
//! ```js
//! for (...) p = p.plus(step); // Three numbers go round the loop, as if written by hand.
//! ```
//!
//! **By reference.** Any other object stays in its site's storage, and a variable holds only which it is. Outside a
//! loop a site makes one object at most. In a loop it needs room for more only if one can outlive its turn:
//!
//! ```js
//! for (...) { const next = new Int32Array(n); ...; row[0]++; row = next; }
//! ```
//!
//! As a turn starts, only `row` can hold an array of that site. So there is room for two, and `new` takes the one
//! that `row` does not hold. That is a pool, and `row` is a holder.

use super::Shapes;
use super::frames::LoopId;
use super::shape::{NUMBER, Shape};
use super::sites::{Class, Site, SiteId};
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::Element;
use crate::compiler::{Format, Precision};
use crate::error::{Code, Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub const MAX_LOCAL_BYTES: usize = 64 << 10;
/// Up to here an array is in registers, where a computed index costs as much as the array is long.
const LONGEST_IN_REGISTERS: usize = 16;
/// The same for one that only has constant indices.
const LONGEST_UNINDEXED: usize = 256;
/// The numbers in an object that is held by value. Objects that share their parts could else grow exponentially.
const LARGEST_VALUE: usize = 128;
const LARGEST_POOL: usize = 128;
const SHORTEST_TABLE: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Value,
    /// A long literal of constants that is never written: one for all cells. It is held by value, with no parts.
    Table(Element),
    /// By reference, with room for this many.
    Pool(usize),
    /// By reference, with too many holders to search. Each object takes new room, until there is none.
    Counted,
}

type Parts = Rc<BTreeMap<Key, Shape>>;

#[derive(Default)]
pub struct Plan {
    pub of: Vec<Storage>,
    /// For each loop, the sites in it whose objects may outlive a turn.
    pub survivors: FxHashMap<LoopId, Vec<SiteId>>,
    /// For each of those loops, the sites whose storage may hold something as a turn starts.
    pub holders: FxHashMap<LoopId, Vec<SiteId>>,
    /// For each loop, the counted sites that can start from 0 in each of its turns.
    pub counted_anew: FxHashMap<LoopId, Vec<SiteId>>,
    parts: RefCell<FxHashMap<Vec<SiteId>, Parts>>,
}

fn too_many_bytes(bytes: usize) -> Error {
    Code::Limit.error(format!("a cell's local arrays take {bytes} bytes; the limit is 64 KiB ({MAX_LOCAL_BYTES})"))
}

impl Site {
    /// The keys under which it has something, as an object or an array in registers.
    pub fn keys(&self) -> Vec<Key> {
        match (&self.class, self.fixed_length()) {
            (Class::Array { .. }, length) => (0..length.unwrap_or(0)).map(Key::At).collect(),
            _ => self.slots.keys().cloned().collect(),
        }
    }

    fn is_array(&self) -> bool {
        matches!(self.class, Class::Array { .. })
    }

    fn fits_registers(&self) -> bool {
        let longest = if self.has_computed_index { LONGEST_IN_REGISTERS } else { LONGEST_UNINDEXED };
        !self.is_array() || self.fixed_length().is_some_and(|length| length <= longest)
    }
}

impl Plan {
    pub fn is_value(&self, site: SiteId) -> bool {
        matches!(self.of[site], Storage::Value | Storage::Table(_))
    }

    /// Whether a reference to it must say which of its objects it means.
    pub fn has_instances(&self, site: SiteId) -> bool {
        matches!(self.of[site], Storage::Pool(2..) | Storage::Counted)
    }

    /// Whether an array's elements are in one buffer, and not each in a place of its own.
    pub fn is_in_memory(&self, sites: &[Site], site: SiteId) -> bool {
        let is_crowded = match self.of[site] {
            Storage::Pool(room) => {
                room * sites[site].fixed_length().unwrap_or(0) > 3 * LONGEST_IN_REGISTERS && room > 1
            }
            storage => storage == Storage::Counted,
        };
        sites[site].is_array() && (is_crowded || !sites[site].fits_registers())
    }

    /// The fields that a variable of this shape holds outright. Sites with the same field share its place.
    pub fn parts(&self, shapes: &Shapes, shape: &Shape) -> Parts {
        let values: Vec<SiteId> =
            shapes.sites_in(shape).filter(|site| !shape.is_direct && self.of[*site] == Storage::Value).collect();
        let mut known = self.parts.borrow_mut();
        let parts = known.entry(values).or_insert_with_key(|values| {
            let mut parts: BTreeMap<Key, Shape> = BTreeMap::new();
            for site in values.iter().map(|site| &shapes.sites[*site]) {
                site.keys().into_iter().for_each(|key| {
                    _ = parts.entry(key.clone()).or_default().join(site.stored(&key).expect("it has the key"))
                });
            }
            Rc::new(parts)
        });
        parts.clone()
    }
}

pub fn plan(shapes: &Shapes) -> Result<Plan> {
    check_sizes(shapes)?;
    let count = shapes.sites.len();
    let mut planner = Planner {
        shapes,
        plan: Plan { of: vec![Storage::Pool(1); count], ..Plan::default() },
        sizes: vec![None; count],
        room: FxHashMap::default(),
    };
    (0..count).for_each(|site| _ = planner.size(site));
    let loops: FxHashSet<LoopId> = (0..count)
        .filter(|site| !planner.plan.is_value(*site))
        .flat_map(|site| &shapes.sites[site].loops)
        .copied()
        .collect();
    loops.into_iter().for_each(|each| planner.find_survivors(each));
    for site in 0..count {
        if !planner.plan.is_value(site) {
            planner.plan.of[site] = planner.room(site).map_or(Storage::Counted, Storage::Pool);
        }
        if planner.plan.of[site] == Storage::Counted
            && let Some(each) =
                shapes.sites[site].loops.iter().take_while(|each| !planner.survives(site, **each)).last()
        {
            planner.plan.counted_anew.entry(*each).or_default().push(site);
        }
    }
    Ok(planner.plan)
}

struct Planner<'a> {
    shapes: &'a Shapes<'a>,
    plan: Plan,
    /// How many numbers a variable needs for each site. It is 0 while that is being found.
    sizes: Vec<Option<usize>>,
    /// `None` while it is being found, and where it has no bound.
    room: FxHashMap<SiteId, Option<usize>>,
}

impl Planner<'_> {
    /// Decides whether a site is held by value.
    fn size(&mut self, id: SiteId) -> usize {
        match self.sizes[id] {
            // It holds its own kind, as a linked list does.
            Some(0) => self.sizes[id] = Some(1),
            Some(_) => {}
            None => self.sizes[id] = Some(self.size_by_value(id).unwrap_or(1)),
        }
        self.sizes[id].unwrap_or(1)
    }

    fn size_by_value(&mut self, id: SiteId) -> Option<usize> {
        let (shapes, site) = (self.shapes, &self.shapes.sites[id]);
        if let Some(element) = table_element(site, shapes.options.precision) {
            self.plan.of[id] = Storage::Table(element);
            return Some(1);
        }
        let is_finished = site.last_write.is_none_or(|write| {
            site.first_copy.is_some_and(|copy| shapes.precedes(write, copy)) || write == site.point
        });
        if site.first_copy.is_none() || !is_finished || site.is_written_indirectly || !site.fits_registers() {
            return None;
        }
        self.sizes[id] = Some(0);
        let mut total = 1;
        for key in site.keys() {
            let shape = site.stored(&key).expect("it has the key");
            let largest = shapes.sites_in(shape).map(|part| self.size(part)).max();
            total += largest.unwrap_or(usize::from(shape.has_numbers()));
        }
        (self.sizes[id] == Some(0) && total <= LARGEST_VALUE).then(|| {
            self.plan.of[id] = Storage::Value;
            total
        })
    }

    fn params(&self, each: LoopId) -> Vec<&Shape> {
        let info = &self.shapes.loops[each];
        let params = &self.shapes.frames[info.start.frame].function.labels[info.repeat].params;
        params.iter().map(|param| self.shapes.shape(info.start.frame, *param)).collect()
    }

    /// As a turn starts, an object can be reached only from the loop's parameters, or from what was made outside the loop.
    fn find_survivors(&mut self, each: LoopId) {
        let (shapes, sites) = (self.shapes, &self.shapes.sites);
        let is_inside = |site: SiteId| sites[site].loops.contains(&each);
        let outermost = sites.iter().find(|site| site.loops.contains(&each)).map_or(each, |site| site.loops[0]);
        let mut pending: Vec<SiteId> = (0..sites.len())
            .filter(|site| !is_inside(*site) && shapes.precedes(sites[*site].point, shapes.loops[outermost].end))
            .collect();
        pending.extend(self.params(each).into_iter().flat_map(|param| shapes.sites_in(param)));
        let mut is_reached = vec![false; sites.len()];
        while let Some(site) = pending.pop() {
            if !std::mem::replace(&mut is_reached[site], true) {
                pending.extend(sites[site].slots.values().flat_map(|slot| shapes.sites_in(&slot.shape)));
            }
        }
        let reached = (0..sites.len()).filter(|site| is_reached[*site]);
        let survivors: Vec<SiteId> =
            reached.clone().filter(|site| is_inside(*site) && !self.plan.is_value(*site)).collect();
        if !survivors.is_empty() {
            // What is made in the loop and held by value lives on only in its copies.
            let holders = reached.filter(|site| !is_inside(*site) || !self.plan.is_value(*site));
            self.plan.holders.insert(each, holders.collect());
            self.plan.survivors.insert(each, survivors);
        }
    }

    fn survives(&self, site: SiteId, each: LoopId) -> bool {
        self.plan.survivors.get(&each).is_some_and(|survivors| survivors.contains(&site))
    }

    /// How many objects of a site can be alive at once.
    fn room(&mut self, site: SiteId) -> Option<usize> {
        if let Some(known) = self.room.get(&site) {
            return *known;
        }
        self.room.insert(site, None);
        let mut room = 1;
        for each in &self.shapes.sites[site].loops {
            if self.survives(site, *each) {
                room += self.count_holders(*each, site)?;
            }
        }
        let room = (room <= LARGEST_POOL).then_some(room);
        self.room.insert(site, room);
        room
    }

    fn count_holders(&mut self, each: LoopId, held: SiteId) -> Option<usize> {
        let shapes = self.shapes;
        let mut count: usize =
            self.params(each).into_iter().map(|param| places_for(shapes, &self.plan, param, held)).sum();
        for holder in self.plan.holders[&each].clone() {
            let site = &shapes.sites[holder];
            if site.slots.values().all(|slot| places_for(shapes, &self.plan, &slot.shape, held) == 0) {
                continue;
            }
            let in_one: usize = match site.is_array() {
                true => site.fixed_length()? * places_for(shapes, &self.plan, site.stored(&Key::Elements)?, held),
                false => site.slots.values().map(|slot| places_for(shapes, &self.plan, &slot.shape, held)).sum(),
            };
            count += in_one * if self.plan.is_value(holder) { 1 } else { self.room(holder)? };
        }
        Some(count)
    }
}

/// How many references to `held` a variable of this shape can have, in itself and in its parts.
pub fn places_for(shapes: &Shapes, plan: &Plan, shape: &Shape, held: SiteId) -> usize {
    if shape.things().is_empty() {
        return 0;
    }
    let inner: usize = plan.parts(shapes, shape).values().map(|part| places_for(shapes, plan, part, held)).sum();
    inner + usize::from(shape.has(shapes.sites[held].tag))
}

/// What can store a site's elements, if it is a table.
fn table_element(site: &Site, precision: Precision) -> Option<Element> {
    let is_literal =
        site.is_array() && site.last_write.is_none() && site.slots.contains_key(&Key::At(SHORTEST_TABLE - 1));
    let numbers = is_literal.then(|| table_numbers(site))??;
    let all = |keeps: fn(f64) -> f64| numbers.iter().all(|number| keeps(*number).to_bits() == number.to_bits());
    match precision {
        _ if all(|number| f64::from(number as i32)) => Some(Element::I32),
        _ if all(|number| f64::from(number as u32)) => Some(Element::U32),
        Precision::Double => Some(Element::F64),
        _ => {
            all(|number| if number.fract() == 0.0 { f64::from(number as f32) } else { number }).then_some(Element::F32)
        }
    }
}

pub fn table_numbers(site: &Site) -> Option<Vec<f64>> {
    (0..site.fixed_length()?)
        .map(|index| site.stored(&Key::At(index)).filter(|shape| shape.has(NUMBER))?.constant())
        .collect()
}

pub fn element_size(format: Option<Format>, precision: Precision) -> usize {
    format.map_or(if precision == Precision::Double { 8 } else { 4 }, |format| format.element.size())
}

/// An array counts from where it is made to the end of the braces around that.
fn check_sizes(shapes: &Shapes) -> Result<()> {
    let precision = shapes.options.precision;
    let bytes = |site: &Site| {
        site.first_length
            .number
            .exact()
            .map_or(0, |length| length.min(1e15) as usize * element_size(site.format(), precision))
    };
    let large: Vec<&Site> = shapes.sites.iter().filter(|site| bytes(site) > 8 * LONGEST_IN_REGISTERS).collect();
    let is_alive_at = |site: &Site, other: &Site| {
        let made = shapes.path(site.point).find(|point| !shapes.frames[point.frame].is_library()).unwrap_or(site.point);
        let braces = shapes.frames[made.frame].function.braces.iter().find(|braces| braces.contains(&made.reg));
        let here = shapes.path(other.point).find(|point| point.frame == made.frame);
        here.zip(braces).is_some_and(|(here, braces)| (made.reg..braces.end).contains(&here.reg))
    };
    for site in large.iter().take(MAX_LOCAL_BYTES / LONGEST_IN_REGISTERS) {
        let others = large.iter().filter(|other| {
            other.point != site.point && table_element(other, precision).is_none() && is_alive_at(other, site)
        });
        match bytes(site) + others.map(|other| bytes(other)).sum::<usize>() {
            ..=MAX_LOCAL_BYTES => {}
            _ if table_element(site, precision).is_some() => {}
            total => return Err(too_many_bytes(total)),
        }
    }
    Ok(())
}
