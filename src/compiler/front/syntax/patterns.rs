//! Assignment targets: names, elements and destructuring patterns.

use super::Lowering;
use crate::compiler::front::untyped::{Access, BinaryOp, Get, Inst, Key, Name, Property, Reg, UnaryOp, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A target whose object and index have been evaluated.
pub enum Reference<'a> {
    Name(&'a Ident),
    Member(Access, &'a MemberExpr),
    /// Lowering it has made an error.
    Refused(Reg),
}

impl Lowering {
    fn cannot_assign<'a>(&mut self, span: Span) -> Reference<'a> {
        let fix = "Assign to a variable, or to a part of a local array or object.";
        Reference::Refused(self.refuse(span, "this cannot be assigned to".into(), fix))
    }

    fn member_reference<'a>(&mut self, member: &'a MemberExpr) -> Reference<'a> {
        let object = self.expression(&member.obj);
        Reference::Member(self.access(object, member), member)
    }

    pub(super) fn reference<'a>(&mut self, expr: &'a Expr) -> Reference<'a> {
        match expr.unwrap_parens() {
            Expr::Ident(name) => Reference::Name(name),
            Expr::Member(member) => self.member_reference(member),
            other => self.cannot_assign(other.span()),
        }
    }

    pub(super) fn target_reference<'a>(&mut self, target: &'a SimpleAssignTarget) -> Reference<'a> {
        match target {
            SimpleAssignTarget::Ident(name) => Reference::Name(&name.id),
            SimpleAssignTarget::Member(member) => self.member_reference(member),
            SimpleAssignTarget::Paren(inner) => self.reference(&inner.expr),
            other => self.cannot_assign(other.span()),
        }
    }

    pub(super) fn read_reference(&mut self, reference: &Reference) -> Reg {
        match reference {
            Reference::Name(name) => self.read_name(&name.sym, name.span),
            Reference::Member(access, member) => self.get(access.clone(), member.span),
            Reference::Refused(reg) => *reg,
        }
    }

    pub(super) fn write_reference(&mut self, reference: &Reference, value: Reg, writing: Writing) {
        match reference {
            Reference::Name(name) => self.write_name(name, value, Writing::Assigns),
            Reference::Member(access, member) => {
                let constructs = writing == Writing::Assigns && member.obj.is_this() && self.always_runs();
                let writing = if constructs { Writing::Constructs } else { writing };
                self.add(Inst::Set { access: access.clone(), value, writing }, member.span);
            }
            Reference::Refused(_) => {}
        }
    }

    pub(super) fn bind(&mut self, pat: &Pat, value: Reg, writing: Writing) {
        match pat {
            Pat::Ident(name) => self.write_name(&name.id, value, writing),
            Pat::Array(array) => self.bind_array(array, value, writing),
            Pat::Object(object) => self.bind_object(object, value, writing),
            Pat::Assign(default) => {
                let value = self.or_default(value, &default.right, default.span);
                self.bind(&default.left, value, writing);
            }
            Pat::Expr(expr) => {
                let reference = self.reference(expr);
                self.write_reference(&reference, value, Writing::Assigns);
            }
            Pat::Rest(rest) => self.bind(&rest.arg, value, writing),
            Pat::Invalid(_) => drop(self.unsupported(pat.span(), "this pattern", "Name each element.")),
        }
    }

    fn or_default(&mut self, value: Reg, default: &Expr, span: Span) -> Reg {
        let is_missing = self.unary(UnaryOp::IsUndefined, value, span);
        self.choose(is_missing, span, |this, is_missing| if is_missing { this.expression(default) } else { value })
    }

    pub(super) fn bind_array(&mut self, array: &ArrayPat, value: Reg, writing: Writing) {
        let span = array.span;
        for (position, element) in array.elems.iter().enumerate() {
            let Some(element) = element else { continue };
            let index = self.number(position as f64, span);
            let read = |this: &mut Self| {
                this.get(Access { object: value, property: Property::Computed(index), about: "the array".into() }, span)
            };
            let item =
                match element {
                    Pat::Rest(_) => self.call_library("restOf", &[value, index], element.span()),
                    // An index past the end would read 0, and so not take the default.
                    Pat::Assign(_) => {
                        let length = self.unary(UnaryOp::Length, value, span);
                        let is_present = self.binary(BinaryOp::Less, index, length, span);
                        self.choose(is_present, span, |this, is_present| {
                            if is_present { read(this) } else { this.add(Inst::Undefined, span) }
                        })
                    }
                    _ => read(self),
                };
            self.bind(element, item, writing);
        }
    }

    pub(super) fn bind_object(&mut self, pattern: &ObjectPat, object: Reg, writing: Writing) {
        let mut taken: Vec<Option<Name>> = Vec::new();
        for part in &pattern.props {
            let (property, is_optional) = match part {
                ObjectPatProp::KeyValue(pair) => (self.property_name(&pair.key), pair.value.is_assign()),
                ObjectPatProp::Assign(shorthand) => (self.field(&shorthand.key.sym), shorthand.value.is_some()),
                ObjectPatProp::Rest(rest) => {
                    self.mentions.copies_fields = true;
                    let target = self.add(Inst::Object, rest.span);
                    match taken.iter().cloned().collect() {
                        Some(except) => self.add(Inst::CopyFields { target, source: object, except }, rest.span),
                        None => self.unsupported(rest.span, "`...` after a computed name", "Name each field."),
                    };
                    return self.bind(&rest.arg, target, writing);
                }
            };
            taken.push(if let Property::Fixed(Key::Field(name)) = &property { Some(name.clone()) } else { None });
            let access = Access { object, property, about: "the object".into() };
            let item = self.add(Inst::Get(Get { access, receiver: None, indices_after: 0, is_optional }), part.span());
            match part {
                ObjectPatProp::Assign(AssignPatProp { key, value: default, span }) => {
                    let item = default.as_ref().map_or(item, |default| self.or_default(item, default, *span));
                    self.write_name(&key.id, item, writing);
                }
                ObjectPatProp::KeyValue(pair) => self.bind(&pair.value, item, writing),
                ObjectPatProp::Rest(_) => unreachable!("it has returned"),
            }
        }
    }
}
