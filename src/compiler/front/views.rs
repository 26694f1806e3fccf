//! Arrays in memory: arguments, constants, and those that `memory` makes.

use super::Lowering;
use super::places::{Holder, Shape, SlotKey};
use super::results::from_element;
use super::values::{Primitive, Val};
use crate::compiler::ir::{AtomicOp, BufferId, Element, Extent, Op, Term, Value};
use crate::compiler::{Cells, Format};
use std::mem::discriminant;
use std::rc::Rc;

/// Rows up to this length can be held by value, like a list.
const MAX_COPIED_ROW: usize = 4;
/// `View::which` has the array in these bits, and above them which of its instances it is.
pub const ARRAY_BITS: i32 = 20;

pub struct Array {
    pub name: String,
    pub buffer: BufferId,
    pub element: Element,
    pub cells: Cells,
    pub extents: Vec<Extent>,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum Origin {
    Input,
    /// The literal at this place, which holds constants and is never written.
    Table(SlotKey),
    /// With `tags`, it is a plain array, and may hold any primitive.
    Local {
        format: Format,
        tags: Option<BufferId>,
    },
}

impl Array {
    /// Whether one variable can stand for a row of either array, given as many axes in both rows.
    pub fn is_like(&self, other: &Array) -> bool {
        let holds_numbers = |array: &Array| matches!(array.cells, Cells::Numbers | Cells::Flat);
        discriminant(&self.cells) == discriminant(&other.cells) || (holds_numbers(self) && holds_numbers(other))
    }

    pub fn is_local(&self) -> bool {
        matches!(self.origin, Origin::Local { .. })
    }
}

#[derive(Clone)]
pub struct View<'a> {
    /// The arrays that it may be, and which of them it is. -1 stands for `undefined`, and -2 for `null`.
    /// The first has the most axes. The others count as having leading axes of length 1 to match.
    pub arrays: Rc<[usize]>,
    pub which: Term<'a>,
    pub indices: Vec<Term<'a>>,
    /// Keeps a local array from being reused while this value lasts.
    #[expect(dead_code, reason = "it only has to be alive")]
    pub holder: Option<Rc<Holder>>,
}

impl<'a> View<'a> {
    pub fn of(array: usize, which: Term<'a>) -> Self {
        View { arrays: [array].into(), which, indices: Vec::new(), holder: None }
    }

    pub fn is(&self, array: usize) -> Term<'a> {
        match self.arrays[..] {
            [_] => self.which.builder.constant(true),
            _ => (self.which & ((1 << ARRAY_BITS) - 1)).eq(array as i32),
        }
    }

    /// `read` for the array that it is.
    fn choose(&self, read: impl Fn(usize) -> Term<'a>) -> Term<'a> {
        self.arrays[1..].iter().fold(read(self.arrays[0]), |chosen, array| chosen.unless(self.is(*array), read(*array)))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn rank(&self, arrays: &[usize]) -> usize {
        self.arrays[arrays[0]].extents.len()
    }

    /// The length of `axis` in `array`, which is one of `arrays`.
    fn extent_among(&self, arrays: &[usize], array: usize, axis: usize) -> Extent {
        let extents = &self.arrays[array].extents;
        (axis + extents.len()).checked_sub(self.rank(arrays)).map_or(Extent::Fixed(1), |own| extents[own])
    }

    /// The length of the next axis, if it is one and the same, and no more than `most` unless it is fixed.
    pub(super) fn common_length(&mut self, arrays: &[usize], depth: usize, most: usize) -> Option<usize> {
        let extents: Vec<Extent> = arrays.iter().map(|array| self.extent_among(arrays, *array, depth)).collect();
        let length = self.present_length(extents[0]);
        let is_short = length <= most || matches!(extents[0], Extent::Fixed(_));
        (is_short && extents.into_iter().all(|extent| self.pin(extent) == length)).then_some(length)
    }

    /// The length of a row of numbers, if it is fixed or no more than `most`.
    pub(super) fn row_length(&mut self, view: &View<'a>, most: usize) -> Option<usize> {
        let is_innermost = view.indices.len() + 1 == self.rank(&view.arrays);
        is_innermost.then(|| self.common_length(&view.arrays, view.indices.len(), most))?
    }

    /// The list that a short row becomes when it is held by value. Only what never changes can be.
    pub(super) fn shape_as_list(&mut self, arrays: &[usize], depth: usize) -> Option<Shape> {
        let is_constant =
            |array: &usize| matches!(self.arrays[*array].origin, Origin::Input) && !self.known.shared.contains(array);
        let length = arrays.iter().all(is_constant).then(|| self.common_length(arrays, depth, MAX_COPIED_ROW))??;
        let is_innermost = depth + 1 == self.rank(arrays);
        let item = if is_innermost { Shape::Primitive } else { self.shape_as_list(arrays, depth + 1)? };
        Some(Shape::List(vec![item; length], None))
    }

    fn axis_length(&self, view: &View<'a>, axis: usize) -> Term<'a> {
        view.choose(|array| self.b.extent(self.extent_among(&view.arrays, array, axis)))
    }

    pub(super) fn view_length(&self, view: &View<'a>) -> Term<'a> {
        self.axis_length(view, view.indices.len())
    }

    pub(super) fn check_indices(&self, view: &View<'a>, indices: &[Term<'a>]) {
        let name = match view.arrays[..] {
            [array] if matches!(self.arrays[array].origin, Origin::Input) => &self.arrays[array].name,
            _ => self.access.0,
        };
        if self.options.checks_bounds {
            indices
                .iter()
                .zip(0..)
                .for_each(|(index, axis)| self.check_index(name, *index, self.axis_length(view, axis)));
        }
    }

    fn load(&self, view: &View<'a>, indices: &[Term<'a>]) -> Primitive<'a> {
        self.check_indices(view, indices);
        let (b, zero) = (self.b, self.b.constant(0));
        let number = view.choose(|array| {
            let Array { buffer, element, cells, extents, origin, .. } = &self.arrays[array];
            let indices = &indices[indices.len() - extents.len()..];
            if let Cells::Pixels { channels } = cells {
                return self.load_channel(&self.arrays[array], *channels, indices);
            }
            let stored = match origin {
                Origin::Local { .. } => self.local_offset(view, array, indices[0]).unary(Op::Read(*buffer)),
                _ if self.known.shared.contains(&array) => b.atomic(AtomicOp::Load, *buffer, [indices[0], zero, zero]),
                _ => b.apply(Op::Load(*buffer), &indices.iter().map(|index| index.value).collect::<Vec<Value>>()),
            };
            from_element(stored, *element)
        });
        let of_number = Primitive::from(number).tag;
        let tag = view.choose(|array| match self.arrays[array].origin {
            Origin::Local { tags: Some(tags), .. } => {
                self.local_offset(view, array, indices[indices.len() - 1]).unary(Op::Read(tags))
            }
            _ => of_number,
        });
        Primitive { number, tag, is_unshaped: false }
    }

    pub(super) fn index_view(&mut self, view: &View<'a>, index: Term<'a>) -> Val<'a> {
        let indices = [&view.indices[..], &[index]].concat();
        let Array { cells, extents, .. } = &self.arrays[view.arrays[0]];
        let (cells, axes_left) = (*cells, extents.len() - indices.len());
        if axes_left == 0 {
            return Val::Primitive(self.load(view, &indices));
        }
        let row = View { indices, ..view.clone() };
        if matches!(cells, Cells::Vectors | Cells::Pixels { .. })
            && let Some(length) = self.row_length(&row, MAX_COPIED_ROW)
        {
            let items: Vec<Val> =
                (0..length).map(|index| self.index_view(&row, self.b.constant(index as i32))).collect();
            return self.new_list(&items);
        }
        Val::View(row)
    }

    /// The rank of a whole `Input`, or of a whole `Texture` of numbers.
    pub(super) fn flat_rank(&self, view: &View<'a>) -> Option<usize> {
        let array = &self.arrays[view.arrays[0]];
        (array.cells == Cells::Flat && view.indices.is_empty()).then_some(array.extents.len())
    }

    /// What gpu.js reads with too few indices: they count for the last axes, and the first of them
    /// runs on through the axes before it.
    pub(super) fn flat_element(&self, view: &View<'a>) -> Option<Term<'a>> {
        let ([array], [first, later @ ..]) = (&view.arrays[..], &view.indices[..]) else { return None };
        let Array { cells: Cells::Flat, extents, name, .. } = &self.arrays[*array] else { return None };
        let merged = &extents[..extents.len() - later.len()];
        self.check_index(
            name,
            *first,
            merged.iter().fold(self.b.constant(1), |all, extent| all * self.b.extent(*extent)),
        );
        let mut indices = [&[*first], later].concat();
        for extent in merged[1..].iter().rev() {
            let (index, length) = (indices[0], self.b.extent(*extent).max(1));
            indices.splice(..1, [index.binary(Op::DivUnsigned, length), index.binary(Op::RemUnsigned, length)]);
        }
        Some(self.load(view, &indices).number)
    }

    /// An array of one number counts as that number, as it does in JavaScript's arithmetic.
    pub(super) fn only_element(&mut self, view: &View<'a>) -> Option<Term<'a>> {
        let rank = self.rank(&view.arrays);
        (view.indices.len()..rank).all(|axis| self.common_length(&view.arrays, axis, 1) == Some(1)).then(|| {
            let mut indices = view.indices.clone();
            indices.resize(rank, self.b.constant(0));
            self.load(view, &indices).number
        })
    }

    pub(super) fn describe_view(&self, view: &View<'a>) -> String {
        let Array { name, extents, origin, .. } = &self.arrays[view.arrays[0]];
        let part = if view.indices.is_empty() { "" } else { "a row of " };
        match origin {
            Origin::Input => format!("{part}the {}-dimensional array `{name}`", extents.len()),
            _ => format!("a local {name} of {}", self.present_length(extents[0])),
        }
    }
}
