//! Assignment targets: names, elements and destructuring patterns.

use super::Lowering;
use super::members::Key;
use super::places::List;
use super::values::Val;
use crate::compiler::ir::Term;
use crate::error::Result;
use std::rc::Rc;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A target whose object and index have been evaluated.
pub enum Reference<'a> {
    Name(&'a Ident),
    Element(Rc<List<'a>>, Term<'a>),
    /// In an attempt whose result will not be used.
    Postponed,
}

impl<'a> Lowering<'a> {
    pub(super) fn reference(&mut self, expr: &'a Expr) -> Result<Reference<'a>> {
        match expr.unwrap_parens() {
            Expr::Ident(name) => Ok(Reference::Name(name)),
            Expr::Member(member) => self.element_reference(member),
            other => Err(self.error(
                other.span(),
                "this cannot be assigned to",
                "Assign to a variable or to an element of a local array.",
            )),
        }
    }

    pub(super) fn element_reference(&mut self, member: &'a MemberExpr) -> Result<Reference<'a>> {
        let object = self.peek_expression(&member.obj)?;
        let key = self.key(&member.prop)?;
        match (&object, self.as_index(&key)) {
            (Val::List(list), Some(index)) => Ok(Reference::Element(list.clone(), index)),
            _ => {
                let problem = format!("a kernel cannot assign to a part of {}", self.describe(&object));
                let error = self.error(member.span, &problem, "Arguments and constants are read-only. Copy the value to a local variable, and return what the cell should hold.");
                self.postpone(error, &member.obj).map(|()| Reference::Postponed)
            }
        }
    }

    pub(super) fn read_reference(&mut self, reference: &Reference<'a>, span: Span) -> Result<Val<'a>> {
        match reference {
            Reference::Postponed => Ok(self.undefined()),
            Reference::Name(name) => self.read_name(name, true),
            Reference::Element(list, index) => self.index_list(list, *index, span).map(|value| self.keep(value)),
        }
    }

    pub(super) fn assign(&mut self, reference: &Reference<'a>, value: &Val<'a>, span: Span) -> Result<()> {
        match reference {
            Reference::Postponed => Ok(()),
            Reference::Name(name) => self.assign_name(name, value.clone(), false, span),
            Reference::Element(list, index) => self.assign_element(list, *index, value, span),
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
                let reference = self.reference(expr)?;
                self.assign(&reference, &value, expr.span())
            }
            Pat::Rest(_) | Pat::Invalid(_) => {
                Err(self.unsupported(pat.span(), "`...` in patterns and parameters", "Name each element."))
            }
        }
    }

    fn or_default(&mut self, value: Val<'a>, default: &'a Expr, span: Span) -> Result<Val<'a>> {
        let is_missing =
            if let Val::Primitive(primitive) = value { primitive.is_undefined() } else { self.is_nullish(&value) };
        self.merge(
            is_missing,
            span,
            |this, is_missing| if is_missing { this.expression(default) } else { Ok(value.clone()) },
        )
    }

    pub(super) fn bind_array(&mut self, array: &'a ArrayPat, value: &Val<'a>, initializes: bool) -> Result<()> {
        for (position, element) in array.elems.iter().enumerate() {
            let Some(element) = element else { continue };
            let index = self.b.constant(position as i32);
            let item = self.index(value, index, array.span)?;
            let mut item = self.keep(item);
            if element.is_assign() {
                let length = self.property(value, &Key::Name("length"), array.span)?;
                let is_present = self.number(&length, array.span)?.gt(position as i32);
                item = self.merge(is_present, element.span().shrink_to_hi(), |this, is_present| {
                    Ok(if is_present { item.clone() } else { this.undefined() })
                })?;
            }
            self.bind(element, item, initializes)?;
        }
        Ok(())
    }

    pub(super) fn bind_object(&mut self, object: &'a ObjectPat, value: &Val<'a>, initializes: bool) -> Result<()> {
        for property in &object.props {
            match property {
                ObjectPatProp::KeyValue(pair) => {
                    let key = match &pair.key {
                        PropName::Ident(name) => Key::Name(&name.sym),
                        PropName::Str(name) => Key::Name(name.value.as_str().unwrap_or_default()),
                        PropName::Num(index) => Key::Index(self.b.constant(index.value as i32)),
                        PropName::Computed(computed) => self.computed_key(&computed.expr)?,
                        PropName::BigInt(key) => return Err(self.unsupported(key.span, "BigInt", "Use a number.")),
                    };
                    let item = self.property(value, &key, pair.key.span())?;
                    let item = self.keep(item);
                    self.bind(&pair.value, item, initializes)?;
                }
                ObjectPatProp::Assign(shorthand) => {
                    let name = &shorthand.key.id;
                    let item = match &shorthand.value {
                        Some(default) if self.lacks_constant(value, &name.sym) => self.expression(default)?,
                        _ => self.property(value, &Key::Name(&name.sym), name.span)?,
                    };
                    self.assign_name(name, item, initializes, name.span)?;
                }
                ObjectPatProp::Rest(rest) => {
                    return Err(self.unsupported(rest.span, "`...` in patterns and parameters", "Name each property."));
                }
            }
        }
        Ok(())
    }
}
