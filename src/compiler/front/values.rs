//! What an expression evaluates to while the kernel is being compiled.

use super::Lowering;
use super::builtins::Builtin;
use super::calls::Closure;
use super::places::List;
use super::views::View;
use crate::compiler::ir::{Builder, Scalar, Term};
use crate::error::{Error, Result};
use std::rc::Rc;
use swc_common::Span;

#[derive(Clone)]
pub enum Val<'a> {
    Primitive(Primitive<'a>),
    /// An array in memory, or a row of one.
    View(View<'a>),
    /// An array or an object in registers.
    List(Rc<List<'a>>),
    Function(Rc<Closure<'a>>),
    Builtin(Builtin),
    Arguments(Rc<[Val<'a>]>),
}

/// A number, a boolean, `undefined` or `null`. The tag is nearly always a constant, and then free.
#[derive(Clone, Copy)]
pub struct Primitive<'a> {
    /// What `+value` gives.
    pub number: Term<'a>,
    pub tag: Term<'a>,
    /// It is from a variable that has held only `undefined` or `null` so far. Code further down a
    /// loop may yet show that to be an array or an object.
    pub is_unshaped: bool,
}

const NUMBER: i32 = 0;
const BOOLEAN: i32 = 1;
const NULL: i32 = 2;
const UNDEFINED: i32 = 3;

impl<'a> Primitive<'a> {
    fn tagged(number: Term<'a>, tag: i32) -> Self {
        Primitive { number, tag: number.builder.constant(tag), is_unshaped: false }
    }

    pub fn undefined(b: &'a Builder) -> Self {
        Primitive::tagged(b.constant(f64::NAN), UNDEFINED)
    }

    pub fn null(b: &'a Builder) -> Self {
        Primitive::tagged(b.constant(0.0), NULL)
    }

    pub fn boolean(zero_or_one: Term<'a>) -> Self {
        Primitive::tagged(zero_or_one, BOOLEAN)
    }

    pub fn is_nullish(self) -> Term<'a> {
        self.tag.ge(NULL)
    }

    pub fn is_undefined(self) -> Term<'a> {
        self.tag.eq(UNDEFINED)
    }

    pub fn is_surely_nullish(self) -> bool {
        self.is_nullish().constant().is_some_and(|constant| constant.is_true())
    }
}

/// Booleans become JavaScript's booleans, and terms of any other type its numbers.
impl<'a> From<Term<'a>> for Primitive<'a> {
    fn from(term: Term<'a>) -> Self {
        match term.scalar() {
            Scalar::Bool => Primitive::boolean(term.select(term.builder.constant(1.0), 0.0)),
            _ => Primitive::tagged(term.convert(Scalar::F64), NUMBER),
        }
    }
}

impl<'a> From<Term<'a>> for Val<'a> {
    fn from(term: Term<'a>) -> Self {
        Val::Primitive(term.into())
    }
}

impl Val<'_> {
    pub fn is_unshaped(&self) -> bool {
        matches!(self, Val::Primitive(Primitive { is_unshaped: true, .. }))
    }

    pub fn constant_number(&self) -> Option<f64> {
        let Val::Primitive(Primitive { number, tag, .. }) = self else { return None };
        (tag.constant()?.int() == NUMBER).then_some(number.constant()?.number())
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn undefined(&self) -> Val<'a> {
        Val::Primitive(Primitive::undefined(self.b))
    }

    pub(super) fn describe(&self, value: &Val<'a>) -> String {
        match value {
            Val::Primitive(primitive) if primitive.is_surely_nullish() => "undefined".into(),
            Val::Primitive(_) => "a number".into(),
            Val::View(view) => self.describe_view(view),
            Val::List(list) => list.describe(),
            Val::Function(_) => "a function".into(),
            Val::Builtin(builtin) => format!("`{}`", builtin.name()),
            Val::Arguments(_) => "`arguments`".into(),
        }
    }

    pub(super) fn number(&mut self, value: &Val<'a>, span: Span) -> Result<Term<'a>> {
        match value {
            Val::Primitive(primitive) => Ok(primitive.number),
            Val::View(view) if let Some(number) = self.flat_element(view).or_else(|| self.only_element(view)) => {
                Ok(number)
            }
            _ => Err(self.not_a_number(value, span)),
        }
    }

    pub(super) fn not_a_number(&self, value: &Val<'a>, span: Span) -> Error {
        let fix = match value {
            Val::List(list) if list.fields.is_some() => "Read one of its fields.",
            Val::View(_) | Val::List(_) => "Index it down to one element, as in `a[this.thread.y][this.thread.x]`.",
            _ => "Call it, or read one of its properties.",
        };
        self.error(span, &format!("expected a number, but this is {}", self.describe(value)), fix)
    }

    pub(super) fn is_nullish(&self, value: &Val<'a>) -> Term<'a> {
        match value {
            Val::Primitive(primitive) => primitive.is_nullish(),
            Val::List(list) if list.is_copy => self.b.get(list.identity).le(0),
            Val::View(view) => view.which.lt(0),
            _ => self.b.constant(false),
        }
    }

    pub(super) fn is_undefined(&self, value: &Val<'a>) -> Term<'a> {
        match value {
            Val::Primitive(primitive) => primitive.is_undefined(),
            Val::List(list) if list.is_copy => self.b.get(list.identity).eq(0),
            Val::View(view) => view.which.eq(-1),
            _ => self.b.constant(false),
        }
    }

    pub(super) fn is_truthy(&self, value: &Val<'a>) -> Term<'a> {
        let Val::Primitive(Primitive { number, .. }) = value else { return !self.is_nullish(value) };
        let def = self.b.def(number.value);
        let is_flag = def.args.len() == 3 && def.args[1..] == [1.0, 0.0].map(|arm| self.b.constant(arm).value);
        if is_flag { self.b.term(def.args[0]) } else { !number.eq(0.0) & number.eq(*number) }
    }
}
