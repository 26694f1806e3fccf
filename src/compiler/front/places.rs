//! Storage for values that control flow decides: variables, array elements and merged results.
//!
//! There is no heap. Each place that holds an array has its own copy of the elements, with the
//! identity of the array that they came from. `arrays` keeps copies of one array in step.

use super::Lowering;
use super::values::{Primitive, Val};
use super::views::View;
use crate::compiler::ir::{Local, Scalar, Term};
use crate::error::Result;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use swc_common::Span;

#[derive(Clone)]
pub enum Place<'a> {
    Primitive {
        number: Local,
        tag: Local,
    },
    View {
        holder: Rc<Holder>,
        indices: Vec<Local>,
    },
    List(Rc<List<'a>>),
    /// Functions and built-in objects exist only while compiling.
    Fixed(Val<'a>),
}

/// Something that holds one of `arrays`, or a row of it.
pub struct Holder {
    pub arrays: Rc<[usize]>,
    pub which: Local,
}

pub enum Live<'a> {
    /// An assignment to an element of another list might change this one too.
    List(Weak<List<'a>>),
    /// It may hold a local array, which a `new` must then leave alone.
    Holder(Weak<Holder>),
}

impl<'a> Live<'a> {
    pub fn is_alive(&self) -> bool {
        match self {
            Live::List(list) => list.strong_count() > 0,
            Live::Holder(holder) => holder.strong_count() > 0,
        }
    }

    pub fn list(&self) -> Option<Rc<List<'a>>> {
        if let Live::List(list) = self { list.upgrade() } else { None }
    }

    pub fn holder(&self) -> Option<Rc<Holder>> {
        if let Live::Holder(holder) = self { holder.upgrade() } else { None }
    }
}

/// The names of an object's items, sorted. An array has none.
pub type Fields = Option<Rc<[String]>>;

pub struct List<'a> {
    /// 0 while the place that owns this copy holds `undefined`, and -1 for `null`.
    pub identity: Local,
    pub items: Vec<Place<'a>>,
    pub fields: Fields,
    /// Two lists that are not copies are different arrays.
    pub is_copy: bool,
    /// For each item that was made `undefined` or `null`, the key of the shape that it may learn.
    pub holes: Vec<Option<SlotKey>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Primitive,
    /// A row of any of these arrays, `depth` indices in.
    View {
        arrays: Rc<[usize]>,
        depth: usize,
    },
    List(Vec<Shape>, Fields),
    Fixed,
}

/// Names one variable or merge in one inlined call, the same way in every attempt.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SlotKey {
    pub call_path: u64,
    pub span: Span,
}

impl SlotKey {
    pub fn sub_kernel(index: usize) -> Self {
        SlotKey { call_path: index as u64, span: Span::default() }
    }
}

/// A place whose shape is learnt from what is assigned to it.
#[derive(Clone)]
pub struct Slot<'a>(Rc<SlotState<'a>>);

struct SlotState<'a> {
    key: SlotKey,
    what: String,
    place: RefCell<Place<'a>>,
    /// Until then it has held only `undefined`, which fits every shape.
    is_shaped: Cell<bool>,
    was_read_unshaped: Cell<bool>,
    /// If it holds a function, the region that assigned it. Outside that, it might hold anything.
    fixed_in: Cell<Option<usize>>,
}

impl Place<'_> {
    pub fn shape(&self) -> Shape {
        match self {
            Place::Primitive { .. } => Shape::Primitive,
            Place::View { holder, indices } => Shape::View { arrays: holder.arrays.clone(), depth: indices.len() },
            Place::List(list) => list.shape(),
            Place::Fixed(_) => Shape::Fixed,
        }
    }
}

impl List<'_> {
    pub fn shape(&self) -> Shape {
        Shape::List(self.items.iter().map(Place::shape).collect(), self.fields.clone())
    }

    pub fn describe(&self) -> String {
        match &self.fields {
            Some(fields) => format!("an object {{ {} }}", fields.join(", ")),
            None => format!("an array of {}", self.items.len()),
        }
    }
}

impl Val<'_> {
    pub fn shape(&self) -> Shape {
        match self {
            Val::Primitive(_) => Shape::Primitive,
            Val::View(view) => Shape::View { arrays: view.arrays.clone(), depth: view.indices.len() },
            Val::List(list) => list.shape(),
            _ => Shape::Fixed,
        }
    }

    pub fn is_surely_nullish(&self) -> bool {
        matches!(self, Val::Primitive(primitive) if primitive.is_surely_nullish())
    }
}

impl<'a> Lowering<'a> {
    /// A new place that holds `undefined`.
    pub(super) fn place(&mut self, shape: &Shape) -> Place<'a> {
        let b = self.b;
        let integer = |first: i32| b.declare(Scalar::I32, b.constant(first));
        match shape {
            Shape::Primitive | Shape::Fixed => {
                let Primitive { number, tag, .. } = Primitive::undefined(b);
                Place::Primitive { number: b.declare(Scalar::F64, number), tag: b.declare(Scalar::I32, tag) }
            }
            Shape::View { arrays, depth } => Place::View {
                holder: self.holder(arrays, b.constant(-1)),
                indices: (0..*depth).map(|_| integer(0)).collect(),
            },
            Shape::List(items, fields) => {
                let items = items.iter().map(|item| self.item_place(item)).collect();
                Place::List(self.register(List {
                    identity: integer(0),
                    items,
                    fields: fields.clone(),
                    is_copy: true,
                    holes: Vec::new(),
                }))
            }
        }
    }

    fn holder(&mut self, arrays: &Rc<[usize]>, which: Term<'a>) -> Rc<Holder> {
        let holder = Rc::new(Holder { arrays: arrays.clone(), which: self.b.declare(Scalar::I32, which) });
        if self.may_be_local(arrays) {
            self.lists.push((Live::Holder(Rc::downgrade(&holder)), self.regions.len()));
        }
        holder
    }

    fn may_be_local(&self, arrays: &[usize]) -> bool {
        arrays.iter().any(|array| self.arrays[*array].is_local())
    }

    pub(super) fn held(&mut self, view: View<'a>) -> View<'a> {
        View { holder: self.may_be_local(&view.arrays).then(|| self.holder(&view.arrays, view.which)), ..view }
    }

    /// What `place` holds now. An array is shared with the place, and so only good for immediate use.
    pub(super) fn peek(&self, place: &Place<'a>) -> Val<'a> {
        match place {
            Place::Primitive { number, tag } => {
                Val::Primitive(Primitive { number: self.b.get(*number), tag: self.b.get(*tag), is_unshaped: false })
            }
            Place::View { holder, indices } => Val::View(View {
                arrays: holder.arrays.clone(),
                which: self.b.get(holder.which),
                holder: Some(holder.clone()),
                indices: indices.iter().map(|index| self.b.get(*index)).collect(),
            }),
            Place::List(list) => Val::List(list.clone()),
            Place::Fixed(value) => value.clone(),
        }
    }

    /// Makes the result of `peek` independent of later assignments to its place.
    pub(super) fn keep(&mut self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::List(_) => {
                let copy = self.item_holding(&value.shape(), &value);
                self.peek(&copy)
            }
            Val::View(view) => Val::View(self.held(view)),
            _ => value,
        }
    }

    /// Assigns `value`, whose shape must fit, where `condition` holds.
    pub(super) fn store(&mut self, place: &Place<'a>, value: &Val<'a>, condition: Term<'a>) {
        let b = self.b;
        let set = |local: Local, term: Term<'a>| match condition.constant() {
            Some(constant) if constant.is_true() => b.set(local, term),
            _ => b.set(local, condition.select(term, b.get(local))),
        };
        match (place, value) {
            (Place::Primitive { number, tag }, Val::Primitive(primitive)) => {
                set(*number, primitive.number);
                set(*tag, primitive.tag);
            }
            (Place::View { holder, indices }, Val::View(view)) => {
                set(holder.which, view.which);
                let given = view.indices.iter().rev().copied().chain(std::iter::repeat(b.constant(0)));
                indices.iter().rev().zip(given).for_each(|(local, index)| set(*local, index));
            }
            (Place::View { holder, .. }, _) => set(holder.which, self.is_undefined(value).select(b.constant(-1), -2)),
            (Place::List(list), Val::List(source)) => {
                set(list.identity, b.get(source.identity));
                for (place, item) in list.items.iter().zip(&source.items) {
                    self.store(place, &self.peek(item), condition);
                }
            }
            (Place::List(list), Val::View(view)) => {
                set(list.identity, self.new_identity());
                for (index, place) in list.items.iter().enumerate() {
                    let item = self.index_view(view, b.constant(index as i32));
                    self.store(place, &item, condition);
                }
            }
            (Place::List(list), _) => set(list.identity, self.is_undefined(value).select(b.constant(0), -1)),
            _ => {}
        }
    }

    /// The shape that can hold values of both shapes.
    pub(super) fn join_shapes(&mut self, a: &Shape, b: &Shape) -> Option<Shape> {
        match (a, b) {
            (Shape::Primitive, Shape::Primitive) => Some(Shape::Primitive),
            (Shape::View { arrays, depth }, Shape::View { arrays: others, depth: other_depth })
                if self.rank(arrays) - depth == self.rank(others) - other_depth
                    && self.arrays[arrays[0]].is_like(&self.arrays[others[0]]) =>
            {
                if other_depth > depth {
                    return self.join_shapes(b, a);
                }
                let added = others.iter().filter(|array| !arrays.contains(array));
                Some(Shape::View { arrays: arrays.iter().chain(added).copied().collect(), depth: *depth })
            }
            (Shape::List(items, fields), Shape::List(others, names))
                if items.len() == others.len() && fields == names =>
            {
                items
                    .iter()
                    .zip(others)
                    .map(|(item, other)| self.join_shapes(item, other))
                    .collect::<Option<_>>()
                    .map(|items| Shape::List(items, fields.clone()))
            }
            (Shape::View { arrays, depth }, other @ (Shape::List(..) | Shape::View { .. }))
            | (other @ Shape::List(..), Shape::View { arrays, depth }) => {
                let list = self.shape_as_list(arrays, *depth)?;
                self.join_shapes(&list, other)
            }
            _ => None,
        }
    }

    pub(super) fn slot_key(&self, span: Span) -> SlotKey {
        SlotKey { call_path: self.frame.call_path, span }
    }

    /// A slot that holds `undefined`. `what` names it in errors.
    pub(super) fn slot(&mut self, key: SlotKey, what: &str) -> Slot<'a> {
        let shape = self.known.shapes.get(&key).cloned();
        let place = self.place(shape.as_ref().unwrap_or(&Shape::Primitive));
        Slot(Rc::new(SlotState {
            key,
            what: what.into(),
            place: RefCell::new(place),
            is_shaped: Cell::new(shape.is_some()),
            was_read_unshaped: Cell::default(),
            fixed_in: Cell::default(),
        }))
    }

    pub(super) fn check_readable(&self, slot: &Slot<'a>, span: Span) -> Result<()> {
        match slot.0.fixed_in.get() {
            Some(region) if !self.regions.contains(&region) => Err(self.function_chosen_late(span)),
            _ => Ok(()),
        }
    }

    pub(super) fn peek_slot(&self, slot: &Slot<'a>) -> Val<'a> {
        match self.peek(&slot.0.place.borrow()) {
            Val::Primitive(primitive) if !slot.0.is_shaped.get() => {
                slot.0.was_read_unshaped.set(true);
                Val::Primitive(Primitive { is_unshaped: true, ..primitive })
            }
            value => value,
        }
    }

    pub(super) fn read_slot(&mut self, slot: &Slot<'a>) -> Val<'a> {
        self.keep(self.peek_slot(slot))
    }

    pub(super) fn assign_slot(&mut self, slot: &Slot<'a>, value: &Val<'a>, span: Span) -> Result<()> {
        let SlotState { key, what, place, is_shaped, was_read_unshaped, fixed_in } = &*slot.0;
        if !value.is_surely_nullish() && !value.is_unshaped() {
            let held = place.borrow().shape();
            let needed =
                if is_shaped.replace(true) { self.join_shapes(&held, &value.shape()) } else { Some(value.shape()) };
            match needed {
                Some(Shape::Fixed) => {
                    *place.borrow_mut() = Place::Fixed(value.clone());
                    fixed_in.set(self.regions.last().copied());
                }
                Some(shape) if shape == held && !was_read_unshaped.take() => {}
                Some(shape) => {
                    was_read_unshaped.set(false);
                    *place.borrow_mut() = self.place(&shape);
                    self.known.shapes.insert(*key, shape);
                    self.learnt = true;
                }
                None if self.reconcile(*key, &held, value) => return Ok(()),
                None => {
                    let (before, now) = (self.describe(&self.peek_slot(slot)), self.describe(value));
                    let now = if now == before { "one with parts of other types".into() } else { now };
                    let problem = format!("{what} is {before} on one path and {now} on another");
                    return Err(self.error(
                        span,
                        &problem,
                        "Give it one type: a number, an array of one length, or one function.",
                    ));
                }
            }
        }
        self.store(&place.borrow(), value, self.b.constant(true));
        Ok(())
    }
}
