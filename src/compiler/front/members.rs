//! Properties and indexing.

use super::Lowering;
use super::builtins::Builtin;
use super::values::{Primitive, Val};
use crate::compiler::ir::{Op, Term};
use crate::error::{Error, Result};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith};

pub enum Key<'a> {
    Name(&'a str),
    Index(Term<'a>),
}

/// Whether evaluating `expr` might put another array or object in some variable or field.
fn may_assign(expr: &Expr) -> bool {
    struct Finder(bool);

    impl Visit for Finder {
        fn visit_assign_expr(&mut self, _: &AssignExpr) {
            self.0 = true;
        }

        fn visit_callee(&mut self, callee: &Callee) {
            let member = callee.as_expr().and_then(|callee| callee.as_member());
            self.0 |= !member.is_some_and(|member| member.obj.is_ident_ref_to("Math"));
        }
    }

    let mut finder = Finder(false);
    expr.visit_with(&mut finder);
    finder.0
}

impl<'a> Lowering<'a> {
    /// The object of `member`, which stays the same while its key and then `assigned` are evaluated.
    pub(super) fn object_of(&mut self, member: &'a MemberExpr, assigned: Option<&Expr>) -> Result<Val<'a>> {
        let key = member.prop.as_computed().map(|key| &*key.expr);
        match key.into_iter().chain(assigned).any(may_assign) {
            true => self.expression(&member.obj),
            false => self.peek_expression(&member.obj),
        }
    }

    pub(super) fn key(&mut self, property: &'a MemberProp) -> Result<Key<'a>> {
        match property {
            MemberProp::Ident(name) => Ok(Key::Name(&name.sym)),
            MemberProp::Computed(computed) => self.computed_key(&computed.expr),
            MemberProp::PrivateName(name) => {
                Err(self.unsupported(name.span, "private fields", "Pass the value in `constants`."))
            }
        }
    }

    pub(super) fn computed_key(&mut self, expr: &'a Expr) -> Result<Key<'a>> {
        if let Expr::Lit(Lit::Str(name)) = expr {
            return Ok(Key::Name(name.value.as_str().unwrap_or_default()));
        }
        Ok(Key::Index(self.operand(expr)?.unary(Op::Index)))
    }

    /// gpu.js names the four elements of a pixel `r`, `g`, `b` and `a`.
    pub(super) fn as_index(&self, key: &Key<'a>) -> Option<Term<'a>> {
        match key {
            Key::Index(index) => Some(*index),
            Key::Name(name) => ["r", "g", "b", "a"]
                .iter()
                .position(|channel| channel == name)
                .map(|index| self.b.constant(index as i32)),
        }
    }

    /// As `peek`: an array is only good for immediate use.
    pub(super) fn member(&mut self, member: &'a MemberExpr) -> Result<Val<'a>> {
        if let Some(function) = self.imported_function(member) {
            return function;
        }
        if let Some(element) = self.with_surplus_indices(member)? {
            return Ok(element);
        }
        let object = self.object_of(member, None)?;
        let key = self.key(&member.prop)?;
        self.note_access(&member.obj);
        self.property(&object, &key, member.prop.span())
    }

    /// gpu.js gives every `Input` and `Texture` three axes, so a kernel may index those of length 1.
    fn with_surplus_indices(&mut self, member: &'a MemberExpr) -> Result<Option<Val<'a>>> {
        let (mut keys, mut object) = (vec![&member.prop], &*member.obj);
        while let Expr::Member(inner) = object
            && inner.prop.is_computed()
        {
            keys.insert(0, &inner.prop);
            object = &inner.obj;
        }
        let is_plain_read = object.is_ident()
            || object
                .as_member()
                .is_some_and(|constant| constant.obj.as_member().is_some_and(|part| part.obj.is_this()));
        if !is_plain_read || !member.prop.is_computed() || !(2..=3).contains(&keys.len()) {
            return Ok(None);
        }
        let Val::View(view) = self.peek_expression(object)? else { return Ok(None) };
        let Some(surplus @ 1..) = self.flat_rank(&view).and_then(|rank| keys.len().checked_sub(rank)) else {
            return Ok(None);
        };
        let (mut value, mut is_in_range) = (Val::View(view), self.b.constant(true));
        for (position, property) in keys.into_iter().enumerate() {
            let key = self.key(property)?;
            self.note_access(object);
            match key {
                Key::Index(index) if position < surplus => {
                    self.check_index(self.access.0, index, self.b.constant(1));
                    is_in_range = is_in_range & index.eq(0);
                }
                key => value = self.property(&value, &key, property.span())?,
            }
        }
        Ok(Some(is_in_range.select(self.number(&value, member.span)?, 0.0).into()))
    }

    /// Holds back an error about `object`, if a later attempt may find that to have parts after all.
    pub(super) fn postpone(&mut self, error: Error, object: &Val<'a>) -> Result<Val<'a>> {
        match object {
            // In a loop, it may be a hole in a list.
            Val::Primitive(primitive) if primitive.is_unshaped || self.open_loops > 0 => {
                self.postponed.get_or_insert(error);
                Ok(Val::Primitive(Primitive { is_unshaped: true, ..*primitive }))
            }
            _ => Err(error),
        }
    }

    pub(super) fn property(&mut self, object: &Val<'a>, key: &Key<'a>, span: Span) -> Result<Val<'a>> {
        match (object, key) {
            (Val::Builtin(builtin), Key::Name(name)) => self.builtin_property(*builtin, name, span),
            (Val::List(list), _) if list.fields.is_some() => {
                self.index_list(list, self.field_index(list, key, span)?, span)
            }
            (Val::View(view), Key::Name("length")) => Ok(self.view_length(view).into()),
            (Val::List(list), Key::Name("length")) => Ok(self.b.constant(list.items.len() as f64).into()),
            (Val::Arguments(arguments), Key::Name("length")) => Ok(self.b.constant(arguments.len() as f64).into()),
            (_, Key::Index(index)) => self.index(object, *index, span),
            (Val::View(_) | Val::List(_), _) if let Some(index) = self.as_index(key) => self.index(object, index, span),
            (_, Key::Name(name)) => {
                let problem =
                    format!("`{name}` is not a property that a kernel can read from {}", self.describe(object));
                let fix = match object {
                    _ if object.is_surely_nullish() => {
                        "It is never an object or an array here. Give it one, or leave the read out."
                    }
                    Val::Primitive(_) => "A number has no properties or methods. Use `Math` and the operators.",
                    Val::Function(_) => "Call the function directly.",
                    _ if *name == "buffer" => {
                        "Two arrays cannot share memory. Pass an argument as each type that the kernel reads."
                    }
                    _ => "Arrays have indices, `length` and `fill`. Write a loop in place of another array method.",
                };
                self.postpone(self.error(span, &problem, fix), object)
            }
        }
    }

    pub(super) fn index(&mut self, object: &Val<'a>, index: Term<'a>, span: Span) -> Result<Val<'a>> {
        match (object, index.constant()) {
            (Val::View(view), _) => Ok(self.index_view(view, index)),
            (Val::List(list), _) if list.fields.is_none() => self.index_list(list, index, span),
            (Val::Arguments(arguments), Some(index)) => {
                Ok(arguments.get(index.int() as usize).cloned().unwrap_or(self.undefined()))
            }
            _ => self.postpone(self.not_indexable(object, span), object),
        }
    }

    /// The length of an array, as an integer.
    pub(super) fn length_of(&mut self, array: &Val<'a>, span: Span) -> Result<Term<'a>> {
        match array {
            Val::View(view) => Ok(self.view_length(view)),
            Val::List(list) if list.fields.is_none() => Ok(self.b.constant(list.items.len() as i32)),
            _ => {
                let error =
                    self.error(span, &format!("this is {}, not an array", self.describe(array)), "Use an array.");
                self.postpone(error, array).map(|_| self.b.constant(1))
            }
        }
    }

    pub(super) fn property_key(&mut self, name: &'a PropName) -> Result<Key<'a>> {
        Ok(match name {
            PropName::Ident(name) => Key::Name(&name.sym),
            PropName::Str(name) => Key::Name(name.value.as_str().unwrap_or_default()),
            PropName::Num(index) => Key::Index(self.b.constant(index.value as i32)),
            PropName::Computed(computed) => self.computed_key(&computed.expr)?,
            PropName::BigInt(key) => return Err(self.unsupported(key.span, "BigInt", "Use a number.")),
        })
    }

    fn not_indexable(&self, object: &Val<'a>, span: Span) -> Error {
        let fix = match object {
            Val::Primitive(_) => {
                "Use one index for each dimension of the array. `input(values, [width, height])` gives flat values more dimensions."
            }
            _ => "Name the property, as in `this.thread.x`.",
        };
        self.error(span, &format!("this indexes {}, which is not an array", self.describe(object)), fix)
    }

    pub(super) fn lacks(&self, object: &Val<'a>, key: &Key<'a>) -> bool {
        match (object, key) {
            (Val::Builtin(Builtin::Constants), Key::Name(name)) => !self.constants.contains_key(name),
            (Val::List(list), Key::Name(name)) => list.fields.is_some() && list.position_of(name).is_none(),
            _ => false,
        }
    }
}
