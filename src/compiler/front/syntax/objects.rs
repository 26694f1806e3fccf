//! Array and object literals, and reading their parts.

use super::Lowering;
use super::expressions::name_of;
use super::functions::Callable;
use crate::compiler::front::problems::BIGINT_FIX;
use crate::compiler::front::untyped::{Access, Get, Inst, Item, Key, Label, Property, Reg, UnaryOp, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

impl Lowering {
    /// The elements of an array literal, or the arguments of a call.
    pub(super) fn items<'a>(
        &mut self,
        elements: impl Iterator<Item = Option<&'a ExprOrSpread>>,
        span: Span,
    ) -> Vec<Item> {
        let item = |element: Option<&ExprOrSpread>| match element {
            None => self.add(Inst::Hole, span).into(),
            Some(element) => Item { value: self.expression(&element.expr), is_spread: element.spread.is_some() },
        };
        elements.map(item).collect()
    }

    pub(super) fn array(&mut self, array: &ArrayLit) -> Reg {
        let items = self.items(array.elems.iter().map(Option::as_ref), array.span);
        self.with_spreads(&items, None, array.span, |this, needs_loop| match needs_loop {
            true => this.joined(&items, array.span),
            false => this.add(Inst::Array(items.clone()), array.span),
        })
    }

    /// How long the spread arrays are shows only later, so `arm` gives code for either case.
    pub(super) fn with_spreads(
        &mut self,
        items: &[Item],
        callee: Option<Reg>,
        span: Span,
        mut arm: impl FnMut(&mut Self, bool) -> Reg,
    ) -> Reg {
        let arrays: Vec<Reg> = items.iter().filter(|item| item.is_spread).map(|item| item.value).collect();
        if arrays.is_empty() {
            return arm(self, false);
        }
        let needs_loop = self.add(Inst::NeedsLoop { callee, arrays }, span);
        self.choose(needs_loop, span, arm)
    }

    /// A new array of `items`, which may be any number.
    fn joined(&mut self, items: &[Item], span: Span) -> Reg {
        let array = self.add(Inst::Array(Vec::new()), span);
        for item in items {
            self.call_library(if item.is_spread { "appendAll" } else { "append" }, &[array, item.value], span);
        }
        array
    }

    /// Gives a new object or function a property.
    pub(super) fn define(&mut self, object: Reg, property: Property, value: Reg, span: Span) {
        let access = Access { object, property, about: "the object".into() };
        self.add(Inst::Set { access, value, writing: Writing::Declares { is_certain: true } }, span);
    }

    pub(super) fn define_method(&mut self, object: Reg, property: Property, kind: MethodKind, callable: &Callable) {
        let property = match (kind, property) {
            (MethodKind::Method | MethodKind::Getter, property) => property,
            (MethodKind::Setter, Property::Fixed(Key::Field(name))) => Property::Fixed(Key::Setter(name)),
            _ => {
                Property::Computed(self.unsupported(callable.span, "setters with computed names", "Use a plain name."))
            }
        };
        let function = self.function(callable, |_| {});
        let method = self
            .add(Inst::Closure { function, boxes: Vec::new(), is_getter: kind == MethodKind::Getter }, callable.span);
        self.define(object, property, method, callable.span);
    }

    pub(super) fn object(&mut self, literal: &ObjectLit) -> Reg {
        self.mentions.makes_objects = true;
        let object = self.add(Inst::Object, literal.span);
        for property in &literal.props {
            match property {
                PropOrSpread::Prop(property) => self.literal_property(object, property),
                PropOrSpread::Spread(spread) => {
                    self.mentions.copies_fields = true;
                    let source = self.expression(&spread.expr);
                    self.add(Inst::CopyFields { target: object, source, except: Vec::new() }, spread.span());
                }
            }
        }
        object
    }

    fn literal_property(&mut self, object: Reg, property: &Prop) {
        let (key, kind, function) = match property {
            Prop::Shorthand(name) => {
                let (field, value) = (self.field(&name.sym), self.read_name(&name.sym, name.span));
                return self.define(object, field, value, name.span);
            }
            Prop::KeyValue(pair) => {
                let field = match self.property_name(&pair.key) {
                    Property::Fixed(Key::Field(name)) if &*name == "__proto__" => Property::Fixed(Key::Prototype),
                    field => field,
                };
                let value = self.expression(&pair.value);
                return self.define(object, field, value, pair.key.span());
            }
            Prop::Assign(_) => {
                self.unsupported(property.span(), "`=` in an object", "Use a colon.");
                return;
            }
            Prop::Method(method) => (&method.key, MethodKind::Method, &method.function),
            Prop::Getter(getter) => (&getter.key, MethodKind::Getter, &getter.function),
            Prop::Setter(setter) => (&setter.key, MethodKind::Setter, &setter.function),
        };
        let name = self.property_name(key);
        self.define_method(object, name, kind, &Callable::of_function(function));
    }

    pub(super) fn property_name(&mut self, name: &PropName) -> Property {
        match name {
            PropName::Ident(name) => self.field(&name.sym),
            PropName::Str(name) => self.field(&name.value.to_string_lossy()),
            PropName::Num(index) => Property::Computed(self.number(index.value, index.span)),
            PropName::Computed(computed) => Property::Computed(self.expression(&computed.expr)),
            PropName::BigInt(key) => Property::Computed(self.unsupported(key.span, "BigInt", BIGINT_FIX)),
        }
    }

    /// `object` is the value of `member.obj`.
    pub(super) fn access(&mut self, object: Reg, member: &MemberExpr) -> Access {
        let about = name_of(&member.obj);
        let property = match &member.prop {
            MemberProp::Ident(name) => self.field(&name.sym),
            MemberProp::PrivateName(name) => Property::named(&format!("#{}", name.name)),
            MemberProp::Computed(computed) => {
                self.mentions.indexed.insert(about.clone());
                Property::Computed(self.expression(&computed.expr))
            }
        };
        Access { object, property, about }
    }

    pub(super) fn object_of(&mut self, member: &MemberExpr, indices_after: usize) -> Reg {
        match &*member.obj {
            Expr::Member(inner) if member.prop.is_computed() => self.member(inner, indices_after + 1),
            // Bundlers turn a call of `helper` into one of `module.helper`, and `helper` may have been added.
            Expr::Ident(name) if member.prop.is_ident() && self.is_outer(&name.sym) => {
                self.outer(&name.sym, true, name.span)
            }
            object => self.expression(object),
        }
    }

    pub(super) fn is_outer(&self, name: &str) -> bool {
        self.find(name).is_none() && !matches!(name, "undefined" | "NaN" | "Infinity" | "arguments")
    }

    pub(super) fn member(&mut self, member: &MemberExpr, indices_after: usize) -> Reg {
        // A constant that is named outright is the only one that this reads.
        if let (Expr::Member(owner), MemberProp::Ident(name)) = (&*member.obj, &member.prop)
            && owner.obj.is_this()
            && owner.prop.is_ident_with("constants")
        {
            self.mentions.constants.insert(name.sym.as_str().into());
            let this = self.this(owner.span);
            let all = self
                .get(Access { object: this, property: Property::named("constants"), about: "this".into() }, owner.span);
            return self.get(
                Access { object: all, property: Property::named(&name.sym), about: "constants".into() },
                name.span,
            );
        }
        let object = self.object_of(member, indices_after);
        let access = self.access(object, member);
        self.add(Inst::Get(Get { access, receiver: None, indices_after, is_optional: false }), member.prop.span())
    }

    pub(super) fn optional_chain(&mut self, chain: &OptChainExpr) -> Reg {
        let result = self.temporary(chain.span);
        self.until(chain.span, |this, done| {
            let (value, _) = this.link(chain, done);
            this.assign(result, value, chain.span);
        });
        self.read(result, chain.span)
    }

    /// One link of a chain with `?.`, which leaves for `done` if it stops short. Gives its value, and the object that it was read from.
    fn link(&mut self, chain: &OptChainExpr, done: Label) -> (Reg, Option<Access>) {
        let before = match &*chain.base {
            OptChainBase::Member(member) => &*member.obj,
            OptChainBase::Call(call) => &*call.callee,
        };
        let (mut value, owner) = match before {
            Expr::OptChain(inner) => self.link(inner, done),
            Expr::Member(member) => self.method(member),
            other => (self.expression(other), None),
        };
        if chain.optional {
            let stops = self.unary(UnaryOp::IsNullish, value, chain.span);
            self.when(stops, done, |_| {});
            value = self.unary(UnaryOp::DefinedPart, value, before.span());
        }
        match &*chain.base {
            OptChainBase::Member(member) => {
                let access = self.access(value, member);
                (self.get(access.clone(), member.prop.span()), Some(access))
            }
            OptChainBase::Call(call) => (self.call_value(value, owner, &call.args, call.span), None),
        }
    }
}
