//! Classes, as a constructor and a prototype with methods.
//!
//! A class from outside the kernel already has its prototype and its statics, which arrive as data. So of
//! its text only the constructor is lowered, with the fields and the private methods that it sets.

use super::Lowering;
use super::functions::{Body, Callable};
use crate::compiler::front::untyped::{Access, Call, CallForm, Get, Inst, Item, Key, Property, Reg, Writing};
use std::rc::Rc;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// Names that no variable can have. For a class outside the kernel they are outer names, which `lib/` gives.
const PARENT: &str = "super()";
pub const HOME: &str = "super.";
const STATIC_HOME: &str = "static super.";

/// What a constructor sets before its own statements, or after `super(...)`.
#[derive(Clone)]
pub struct Fields {
    members: Rc<[ClassMember]>,
    /// The scopes that their initializers see. Those of the constructor are not among them.
    scope_count: usize,
}

fn is_per_instance(member: &ClassMember) -> bool {
    match member {
        ClassMember::ClassProp(field) => !field.is_static,
        ClassMember::PrivateProp(field) => !field.is_static,
        ClassMember::PrivateMethod(method) => !method.is_static && method.kind == MethodKind::Method,
        _ => false,
    }
}

fn private(name: &PrivateName) -> Property {
    Property::named(&format!("#{}", name.name))
}

fn method_of<'a>(function: &'a Function, is_static: bool) -> Callable<'a> {
    Callable { home: Some(if is_static { STATIC_HOME } else { HOME }), ..Callable::of_function(function) }
}

fn bare_function<'a>(body: Body<'a>, span: Span, home: &'static str) -> Callable<'a> {
    Callable { params: Vec::new(), body, span, is_arrow: false, is_plain: true, name: None, home: Some(home) }
}

impl Lowering {
    /// Gives its position in the unit.
    pub(super) fn constructor(&mut self, class: &Class) -> usize {
        let (span, is_derived) = (class.span, class.super_class.is_some());
        let mut members: Vec<ClassMember> =
            class.body.iter().filter(|member| is_per_instance(member)).cloned().collect();
        // A field's initializer may call any private method.
        members.sort_by_key(|member| !member.is_private_method());
        let fields = Fields { members: members.into(), scope_count: self.scopes.len() };

        let written = class.body.iter().find_map(ClassMember::as_constructor);
        let stmts = written.and_then(|written| written.body.as_ref()).map_or(&[][..], |body| &body.stmts);
        let params =
            written.iter().flat_map(|written| &written.params).filter_map(|param| Some(&param.as_param()?.pat));
        let callable = Callable { params: params.collect(), ..bare_function(Body::Statements(stmts), span, HOME) };
        self.function(&callable, |this| {
            if !is_derived {
                return this.set_fields(&fields);
            }
            this.current().fields = Some(fields);
            if written.is_none() {
                let all = this.add(Inst::Rest(0), span);
                this.super_call(vec![Item { value: all, is_spread: true }], span);
            }
        })
    }

    fn set_fields(&mut self, fields: &Fields) {
        let hidden = self.scopes.split_off(fields.scope_count);
        for member in &*fields.members {
            let (property, value) = match member {
                // A field with no initializer reads as `undefined` anyway.
                ClassMember::ClassProp(ClassProp { key, value: Some(value), .. }) => {
                    (self.property_name(key), self.expression(value))
                }
                ClassMember::PrivateProp(PrivateProp { key, value: Some(value), .. }) => {
                    (private(key), self.expression(value))
                }
                ClassMember::PrivateMethod(method) => {
                    (private(&method.key), self.callable_value(&method_of(&method.function, false)))
                }
                _ => continue,
            };
            self.set_own_field(property, value, member.span());
        }
        self.scopes.extend(hidden);
    }

    pub(super) fn set_own_field(&mut self, property: Property, value: Reg, span: Span) -> Reg {
        let access = Access { object: self.this(span), property, about: "this".into() };
        let writing = if self.always_runs() { Writing::Constructs } else { Writing::Assigns };
        self.add(Inst::Set { access, value, writing }, span)
    }

    pub(super) fn super_call(&mut self, arguments: Vec<Item>, span: Span) -> Reg {
        let Some(fields) = self.current().fields.clone() else {
            return self.unsupported(span, "`super(...)` here", "Call it in the constructor itself.");
        };
        let (callee, this) = (self.read_name(PARENT, span), self.this(span));
        let form = if self.always_runs() { CallForm::Super } else { CallForm::Plain };
        self.add(Inst::Call(Call { callee, this: Some(this), arguments, form }), span);
        self.set_fields(&fields);
        this
    }

    pub(super) fn super_property(&mut self, read: &SuperPropExpr) -> Reg {
        let Some(home) = self.own().home else {
            return self.unsupported(
                read.span,
                "`super` outside a class",
                "Call the other object's method by its name.",
            );
        };
        let object = self.read_name(home, read.span);
        let property = match &read.prop {
            SuperProp::Ident(name) => self.field(&name.sym),
            SuperProp::Computed(computed) => Property::Computed(self.expression(&computed.expr)),
        };
        let (access, receiver) = (Access { object, property, about: "super".into() }, Some(self.this(read.span)));
        self.add(Inst::Get(Get { access, receiver, indices_after: 0, is_optional: false }), read.prop.span())
    }

    /// A class that is declared inside the unit.
    pub(super) fn class(&mut self, class: &Class, name: Option<&Ident>) -> Reg {
        let span = class.span;
        self.scoped(|this| {
            name.map(|name| this.declare(&name.sym, false, name.span));
            let parent = class.super_class.as_ref().map(|parent| this.expression(parent));
            let inherited = parent.map(|object| {
                let property = this.field("prototype");
                this.get(Access { object, property, about: "the class".into() }, span)
            });
            let nothing = this.add(Inst::Undefined, span);
            this.bind_name(PARENT, parent.unwrap_or(nothing), span);
            this.bind_name(STATIC_HOME, parent.unwrap_or(nothing), span);
            this.bind_name(HOME, inherited.unwrap_or(nothing), span);

            let prototype = this.add(Inst::Object, span);
            let function = this.constructor(class);
            let constructor = this.closure(function, span);
            for (object, ancestor) in [(prototype, inherited), (constructor, parent)] {
                ancestor.inspect(|ancestor| this.define(object, Property::Fixed(Key::Prototype), *ancestor, span));
            }
            this.define(constructor, Property::named("prototype"), prototype, span);
            this.define(prototype, Property::named("constructor"), constructor, span);
            this.define_methods(class, [prototype, constructor]);
            name.inspect(|name| this.write_name(name, constructor, Writing::Declares { is_certain: true }));
            class.body.iter().for_each(|member| this.static_member(constructor, member));
            constructor
        })
    }

    /// `owners` has the prototype, and then the constructor.
    fn define_methods(&mut self, class: &Class, owners: [Reg; 2]) {
        for member in class.body.iter().filter(|member| !is_per_instance(member)) {
            let (property, function, kind, is_static) = match member {
                ClassMember::Method(method) => {
                    (self.property_name(&method.key), &method.function, method.kind, method.is_static)
                }
                ClassMember::PrivateMethod(method) => {
                    (private(&method.key), &method.function, method.kind, method.is_static)
                }
                _ => continue,
            };
            self.define_method(owners[usize::from(is_static)], property, kind, &method_of(function, is_static));
        }
    }

    /// A static field or block runs as a method of the class.
    fn static_member(&mut self, class: Reg, member: &ClassMember) {
        let span = member.span();
        let (property, body) = match member {
            ClassMember::ClassProp(ClassProp { key, value: Some(value), is_static: true, .. }) => {
                (Some(self.property_name(key)), Body::Expression(value))
            }
            ClassMember::PrivateProp(PrivateProp { key, value: Some(value), is_static: true, .. }) => {
                (Some(private(key)), Body::Expression(value))
            }
            ClassMember::StaticBlock(block) => (None, Body::Statements(&block.body.stmts)),
            _ => return,
        };
        let callee = self.callable_value(&bare_function(body, span, STATIC_HOME));
        let value = self
            .add(Inst::Call(Call { callee, this: Some(class), arguments: Vec::new(), form: CallForm::Plain }), span);
        property.inspect(|property| self.define(class, property.clone(), value, span));
    }
}
