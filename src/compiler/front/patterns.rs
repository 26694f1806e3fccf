//! Assignment targets: names, elements and destructuring patterns.

use super::Lowering;
use super::members::Key;
use super::places::List;
use super::values::Val;
use super::views::View;
use crate::compiler::ir::Term;
use crate::error::{Error, Result};
use std::rc::Rc;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A target whose object and index have been evaluated.
pub enum Reference<'a> {
    Name(&'a Ident),
    Element(Rc<List<'a>>, Term<'a>, &'a Expr),
    InMemory(View<'a>, Term<'a>, &'a Expr),
    /// In an attempt whose result will not be used.
    Postponed,
}

impl<'a> Lowering<'a> {
    pub(super) fn reference(&mut self, expr: &'a Expr, assigned: Option<&Expr>) -> Result<Reference<'a>> {
        match expr.unwrap_parens() {
            Expr::Ident(name) => Ok(Reference::Name(name)),
            Expr::Member(member) => self.element_reference(member, assigned),
            other => Err(self.error(
                other.span(),
                "this cannot be assigned to",
                "Assign to a variable or to an element of a local array.",
            )),
        }
    }

    pub(super) fn element_reference(
        &mut self,
        member: &'a MemberExpr,
        assigned: Option<&Expr>,
    ) -> Result<Reference<'a>> {
        let object = self.object_of(member, assigned)?;
        let key = self.key(&member.prop)?;
        match (&object, self.as_index(&key)) {
            (Val::List(list), _) if list.fields.is_some() => {
                Ok(Reference::Element(list.clone(), self.field_index(list, &key, member.prop.span())?, &member.obj))
            }
            (Val::List(list), Some(index)) => Ok(Reference::Element(list.clone(), index, &member.obj)),
            (Val::View(view), Some(index)) if self.is_writable(view) => {
                Ok(Reference::InMemory(self.held(view.clone()), index, &member.obj))
            }
            // The next attempt will have a list here.
            _ if self.forgets_shapes => Ok(Reference::Postponed),
            _ => self.postpone(self.read_only(&object, member.span), &object).map(|_| Reference::Postponed),
        }
    }

    pub(super) fn read_only(&self, object: &Val<'a>, span: Span) -> Error {
        let fix = "Arguments and constants are read-only. Copy the value to a local variable, and return what the cell should hold.";
        self.error(span, &format!("a kernel cannot assign to a part of {}", self.describe(object)), fix)
    }

    pub(super) fn read_reference(&mut self, reference: &Reference<'a>, span: Span) -> Result<Val<'a>> {
        match reference {
            Reference::Postponed => Ok(self.undefined()),
            Reference::Name(name) => self.read_name(name, true),
            Reference::Element(list, index, array) => {
                self.note_access(array);
                self.index_list(list, *index, span).map(|value| self.keep(value))
            }
            Reference::InMemory(view, index, array) => {
                self.note_access(array);
                Ok(self.index_view(view, *index))
            }
        }
    }

    pub(super) fn assign(&mut self, reference: &Reference<'a>, value: &Val<'a>, span: Span) -> Result<()> {
        match reference {
            Reference::Postponed => Ok(()),
            Reference::Name(name) => self.assign_name(name, value.clone(), false, span),
            Reference::Element(list, index, array) => {
                self.note_access(array);
                self.assign_element(list, *index, value, span)
            }
            Reference::InMemory(view, index, array) => {
                self.note_access(array);
                self.check_indices(view, &[*index]);
                self.write_element(view, *index, value, span)
            }
        }
    }

    /// With `initializes`, the pattern is that of a declaration or a parameter.
    pub(super) fn bind(&mut self, pat: &'a Pat, value: Val<'a>, initializes: bool) -> Result<()> {
        match pat {
            Pat::Ident(name) => self.assign_name(&name.id, value, initializes, name.span),
            Pat::Array(array) => self.bind_array(array, &value, initializes),
            Pat::Object(object) => self.bind_object(object, &value, initializes),
            Pat::Assign(default) => {
                let value = self.or_default(value, &default.right, default.span)?;
                self.bind(&default.left, value, initializes)
            }
            Pat::Expr(expr) => {
                let reference = self.reference(expr, None)?;
                self.assign(&reference, &value, expr.span())
            }
            Pat::Rest(rest) => self.bind(&rest.arg, value, initializes),
            Pat::Invalid(_) => Err(self.unsupported(pat.span(), "this pattern", "Name each element.")),
        }
    }

    fn or_default(&mut self, value: Val<'a>, default: &'a Expr, span: Span) -> Result<Val<'a>> {
        self.merge(self.is_undefined(&value), span, |this, is_missing| {
            if is_missing { this.expression(default) } else { Ok(value.clone()) }
        })
    }

    pub(super) fn bind_array(&mut self, array: &'a ArrayPat, value: &Val<'a>, initializes: bool) -> Result<()> {
        for (position, element) in array.elems.iter().enumerate() {
            let Some(element) = element else { continue };
            if element.is_rest() {
                let rest = self.spread(value, array.span)?.into_iter().skip(position).collect();
                let rest = self.array_of(rest, element.span())?;
                return self.bind(element, rest, initializes);
            }
            let index = self.b.constant(position as i32);
            let is_present = match element.is_assign() {
                true => self
                    .property(value, &Key::Name("length"), array.span)
                    .and_then(|length| self.number(&length, array.span))?
                    .gt(position as i32),
                false => self.b.constant(true),
            };
            let item = self.merge(is_present, element.span().shrink_to_hi(), |this, is_present| {
                this.access = ("the array", array.span);
                if is_present {
                    this.index(value, index, array.span).map(|item| this.keep(item))
                } else {
                    Ok(this.undefined())
                }
            })?;
            self.bind(element, item, initializes)?;
        }
        Ok(())
    }

    fn destructured(&mut self, object: &Val<'a>, key: &Key<'a>, has_default: bool, span: Span) -> Result<Val<'a>> {
        if has_default && self.lacks(object, key) {
            return Ok(self.undefined());
        }
        self.property(object, key, span).map(|item| self.keep(item))
    }

    pub(super) fn bind_object(&mut self, object: &'a ObjectPat, value: &Val<'a>, initializes: bool) -> Result<()> {
        for property in &object.props {
            match property {
                ObjectPatProp::KeyValue(pair) => {
                    let key = self.property_key(&pair.key)?;
                    let item = self.destructured(value, &key, pair.value.is_assign(), pair.key.span())?;
                    self.bind(&pair.value, item, initializes)?;
                }
                ObjectPatProp::Assign(AssignPatProp { key, value: default, span }) => {
                    let mut item = self.destructured(value, &Key::Name(&key.sym), default.is_some(), key.span)?;
                    if let Some(default) = default {
                        item = self.or_default(item, default, *span)?;
                    }
                    self.assign_name(&key.id, item, initializes, key.span)?;
                }
                ObjectPatProp::Rest(rest) => {
                    return Err(self.unsupported(rest.span, "`...` in an object's pattern", "Name each field."));
                }
            }
        }
        Ok(())
    }
}
