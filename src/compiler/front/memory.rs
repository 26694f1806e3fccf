//! The arrays that a kernel makes in memory: typed ones, long plain ones, and tables of constants.
//!
//! There is no heap. Each `new` has a private buffer, with room for as many instances as can be
//! alive at once: one more than the places that may hold one. It takes an instance that none does.

use super::Lowering;
use super::builtins::Builtin;
use super::places::SlotKey;
use super::results::to_element;
use super::values::{Primitive, Val};
use super::views::{ARRAY_BITS, Array, Origin, View};
use crate::compiler::ir::{Buffer, BufferId, BufferKind, Element, Extent, Scalar, Term};
use crate::compiler::{Cells, Format, Precision};
use crate::error::{Code, Result};
use std::collections::BTreeSet;
use swc_common::Span;

const MAX_LOCAL_BYTES: usize = 64 << 10;
/// Arrays that are never alive together still have buffers of their own.
const MAX_RESERVED_BYTES: usize = 1 << 20;
/// Up to here a plain array is a list, which is in registers and can hold anything.
const LONGEST_LIST: usize = 16;
const SHORTEST_TABLE: usize = 9;
const PLAIN: Format = Format { element: Element::F64, clamps: false };

/// What an attempt needs, to declare an array that an earlier one met.
pub struct Made {
    key: SlotKey,
    buffer: Buffer,
    /// `None` for a plain array.
    format: Option<Format>,
}

impl Made {
    pub fn is_table(&self) -> bool {
        matches!(self.buffer.kind, BufferKind::Table(..))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declare_made(&mut self) {
        (0..self.known.made.len()).for_each(|index| self.declare_array(index));
    }

    fn declare_array(&mut self, index: usize) {
        let made @ Made { key, buffer, format } = &self.known.made[index];
        // GLSL has no empty arrays.
        let reserved = Buffer { extents: vec![Extent::Fixed(buffer.fixed_length().max(1) as u32)], ..buffer.clone() };
        let add =
            |element| self.b.edit_interface(|interface| interface.add_buffer(Buffer { element, ..reserved.clone() }));
        let origin = match made.is_table() {
            true => Origin::Table(*key),
            false => {
                Origin::Local { format: format.unwrap_or(PLAIN), tags: format.is_none().then(|| add(Element::I32)) }
            }
        };
        let Buffer { name, element, extents, .. } = buffer.clone();
        // Small integers are stored as whole words.
        let stored = if element.size() < 4 { Element::I32 } else { element };
        self.arrays.push(Array { name, buffer: add(stored), element, cells: Cells::Numbers, extents, origin });
    }

    /// The array of the expression at `span`.
    fn array_at(&mut self, span: Span, format: Option<Format>, buffer: Buffer) -> usize {
        let (key, first) = (self.slot_key(span), self.arrays.len() - self.known.made.len());
        if let Some(index) = self.known.made_at.get(&key) {
            return first + index;
        }
        self.known.made_at.insert(key, self.known.made.len());
        self.known.made.push(Made { key, buffer, format });
        self.declare_array(self.known.made.len() - 1);
        self.arrays.len() - 1
    }

    /// A long literal of constants is read from a table, unless it turns out to be written.
    pub(super) fn table(&mut self, values: &[Val<'a>], span: Span) -> Option<Val<'a>> {
        if values.len() < SHORTEST_TABLE
            || self.known.avoids_tables
            || self.known.written.contains(&self.slot_key(span))
        {
            return None;
        }
        let numbers = values.iter().map(Val::constant_number).collect::<Option<Vec<f64>>>()?;
        let all = |keeps: fn(f64) -> f64| numbers.iter().all(|number| keeps(*number).to_bits() == number.to_bits());
        let element = match self.options.precision {
            _ if all(|number| f64::from(number as i32)) => Element::I32,
            _ if all(|number| f64::from(number as u32)) => Element::U32,
            Precision::Double => Element::F64,
            _ if all(|number| if number.fract() == 0.0 { f64::from(number as f32) } else { number }) => Element::F32,
            _ => return None,
        };
        let array = self.array_at(span, None, Buffer::table("array", element, &numbers));
        Some(Val::View(View::of(array, self.b.constant(array as i32))))
    }

    /// `new Array(n)`, `new Float32Array(n)` and the like, followed by `.fill(filler)` if there is one.
    pub(super) fn construct(
        &mut self,
        class: &Val<'a>,
        arguments: &[Val<'a>],
        filler: Option<Val<'a>>,
        span: Span,
    ) -> Result<Val<'a>> {
        let &Val::Builtin(Builtin::ArrayClass(name)) = class else {
            return Err(self.unsupported(
                span,
                "`new` on anything but an array",
                "Use an object literal, as in `{ x, y }`.",
            ));
        };
        let format = Format::named(name);
        let items = match (arguments, format) {
            ([Val::Primitive(_)], _) => None,
            ([source], Some(_)) => Some(self.spread(source, span)?),
            (_, None) | ([], _) => Some(arguments.to_vec()),
            _ => return Err(self.unsupported(span, "views of a buffer", "Give the array's length, or its elements.")),
        };
        let length = match &items {
            Some(items) => items.len(),
            None => self.array_length(&arguments[0], span)?,
        };
        self.check_local_bytes(length * self.element_size(format))?;
        let items = items.filter(|_| filler.is_none());
        let filler = filler.unwrap_or(if format.is_some() { self.b.constant(0.0).into() } else { self.undefined() });
        let needs_list = length <= LONGEST_LIST || items.is_some() || !matches!(filler, Val::Primitive(_));
        if format.is_none() && needs_list {
            return self.array_of(items.unwrap_or_else(|| vec![filler; length]), span);
        }
        let view = self.allocate(name, format, length, span)?;
        match items {
            None => self.fill_view(&view, &filler, [self.b.constant(0), self.b.constant(length as i32)], span)?,
            Some(items) => (0..)
                .zip(&items)
                .try_for_each(|(index, item)| self.write_element(&view, self.b.constant(index), item, span))?,
        }
        Ok(Val::View(view))
    }

    fn array_length(&mut self, value: &Val<'a>, span: Span) -> Result<usize> {
        let length = self.number(value, span)?;
        match self.pinned_value(length.value) {
            // The cap keeps its size in bytes from overflowing.
            Some(length) if length >= 0.0 && length.floor() == length => Ok(length.min(1e15) as usize),
            Some(length) => {
                Err(self.error(span, &format!("{length} is not the length of an array"), "Use a whole number."))
            }
            None => Err(self.unsupported(
                span,
                "arrays whose length changes as the kernel runs",
                "Make it as long as it can need to be, with a literal or a constant, and count what is in use.",
            )),
        }
    }

    fn element_size(&self, format: Option<Format>) -> usize {
        format.map_or(if self.options.precision == Precision::Double { 8 } else { 4 }, |format| format.element.size())
    }

    pub(super) fn check_list_length(&self, length: usize) -> Result<()> {
        let bytes = length * self.element_size(None);
        if bytes > MAX_LOCAL_BYTES { self.check_local_bytes(bytes) } else { Ok(()) }
    }

    /// Whether `more` bytes fit beside the arrays that are alive.
    fn check_local_bytes(&self, more: usize) -> Result<()> {
        let holders = self.lists.iter().filter_map(|(live, _)| live.holder());
        let alive: BTreeSet<usize> = holders.flat_map(|holder| holder.arrays.to_vec()).collect();
        let size = |array: &Array| match array.origin {
            Origin::Local { format, tags } => {
                self.present_length(array.extents[0]) * self.element_size(tags.is_none().then_some(format))
            }
            _ => 0,
        };
        let is_made = |array: &&usize| self.allocated.contains(array);
        match more + alive.iter().filter(is_made).map(|array| size(&self.arrays[*array])).sum::<usize>() {
            ..=MAX_LOCAL_BYTES => Ok(()),
            bytes => Err(Code::Limit
                .error(format!("a cell's local arrays take {bytes} bytes; the limit is 64 KiB ({MAX_LOCAL_BYTES})"))),
        }
    }

    fn allocate(&mut self, name: &str, format: Option<Format>, length: usize, span: Span) -> Result<View<'a>> {
        let (b, element) = (self.b, format.unwrap_or(PLAIN).element);
        let array = self.array_at(span, format, Buffer::flat(name, element, length, BufferKind::Private));
        self.lists.retain(|(live, _)| live.is_alive());
        // Only a loop can come here again.
        let holders = self.lists.iter().filter(|_| self.open_loops > 0).filter_map(|(live, _)| live.holder());
        let held: Vec<Term> =
            holders.filter(|holder| holder.arrays.contains(&array)).map(|holder| b.get(holder.which)).collect();
        let instances = held.len() + 1;
        self.reserved_bytes += instances * (length * self.element_size(format)).max(held.len() * 64).max(64);
        if self.reserved_bytes > MAX_RESERVED_BYTES {
            return Err(Code::Limit.error(format!(
                "with its calls, the kernel makes {} bytes of local arrays; the limit is {MAX_RESERVED_BYTES}",
                self.reserved_bytes
            )));
        }
        let which_of = |instance: usize| b.constant((instance << ARRAY_BITS | array) as i32);
        let which = (0..held.len()).rev().fold(which_of(held.len()), |later, instance| {
            let is_taken = held.iter().fold(b.constant(false), |any, held| any | held.eq(which_of(instance)));
            is_taken.select(later, which_of(instance))
        });
        let Array { buffer, origin, .. } = self.arrays[array];
        let tags: Option<BufferId> = if let Origin::Local { tags, .. } = origin { tags } else { None };
        b.edit_interface(|interface| {
            for id in tags.into_iter().chain([buffer]) {
                interface.buffers[id.index()].extents = vec![Extent::Fixed((instances * length).max(1) as u32)];
            }
        });
        self.allocated.insert(array);
        Ok(self.held(View::of(array, which)))
    }

    /// Where an element is in the buffer of the local `array`, or -1 if `view` has no such element there.
    pub(super) fn local_offset(&self, view: &View<'a>, array: usize, index: Term<'a>) -> Term<'a> {
        let length = self.b.extent(self.arrays[array].extents[0]);
        (view.is(array) & index.below(length)).select((view.which >> ARRAY_BITS) * length + index, -1)
    }

    /// Whether the kernel may assign to elements of `view`. A table that it writes becomes a list.
    pub(super) fn is_writable(&mut self, view: &View<'a>) -> bool {
        for array in &*view.arrays {
            if let Origin::Table(key) = self.arrays[*array].origin {
                self.known.written.insert(key);
                (self.learnt, self.forgets_shapes) = (true, true);
            }
        }
        view.arrays.iter().all(|array| self.arrays[*array].is_local())
    }

    /// `view` is writable.
    pub(super) fn write_element(
        &mut self,
        view: &View<'a>,
        index: Term<'a>,
        value: &Val<'a>,
        span: Span,
    ) -> Result<()> {
        let Primitive { number, tag, .. } = match value {
            Val::Primitive(primitive) => *primitive,
            Val::View(_) => self.number(value, span)?.into(),
            _ => {
                let problem = format!("{} cannot hold {}", self.describe_view(view), self.describe(value));
                return Err(self.error(span, &problem, "Store its numbers one by one, at `index * width + part`."));
            }
        };
        for array in &*view.arrays {
            let Array { buffer, origin: Origin::Local { format, tags }, .. } = self.arrays[*array] else { continue };
            let offset = self.local_offset(view, *array, index);
            self.b.write(buffer, offset, to_element(number, format));
            tags.inspect(|tags| self.b.write(*tags, offset, tag));
        }
        Ok(())
    }

    /// Sets the elements from `start` up to `end`, which are in range.
    pub(super) fn fill_view(
        &mut self,
        view: &View<'a>,
        value: &Val<'a>,
        [start, end]: [Term<'a>; 2],
        span: Span,
    ) -> Result<()> {
        let (b, mut outcome) = (self.b, Ok(()));
        let [repeat, exit] = [b.label([Scalar::I32.into()]), b.label([])];
        b.repeat([repeat, exit], &[start.value], None, |params| {
            let index = b.term(params[0]);
            b.jump_if(index.ge(end), exit, &[]);
            outcome = self.write_element(view, index, value, span);
            b.jump(repeat, &[(index + 1).value]);
        });
        outcome
    }
}
