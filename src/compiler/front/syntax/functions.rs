//! Functions: their parameters, `this`, and what they return.

use super::parse::Root;
use super::scope::bound_names;
use super::statements::Target;
use super::{Lowering, ssa};
use crate::compiler::front::untyped::{self, Inst, Key, Label, Parameters, Property, Reg, Variable, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A function that is being lowered.
#[derive(Default)]
pub struct Open {
    pub function: untyped::Function,
    /// The blocks that are open, outermost first.
    pub blocks: Vec<Vec<untyped::Stmt>>,
    /// By label.
    pub jump_counts: Vec<usize>,
    pub captures: Vec<Variable>,
    pub targets: Vec<Target>,
    /// How many scopes are open in its body, outside any braces.
    pub body_scope: usize,
    /// An arrow function has those of the function around it.
    pub own: Option<Own>,
    /// The label and the variable of `return`.
    exit: Option<(Label, Variable)>,
    /// In a derived class's constructor: what is to follow `super(...)`.
    pub fields: Option<super::classes::Fields>,
}

pub struct Own {
    this: Variable,
    arguments: Variable,
    /// The instruction that becomes `Inst::Arguments`, once something mentions them.
    arguments_at: Reg,
    /// The hidden name of the object in which `super.name` looks.
    pub home: Option<&'static str>,
}

pub enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

/// What all the ways to write a function have in common.
pub struct Callable<'a> {
    pub params: Vec<&'a Pat>,
    pub body: Body<'a>,
    pub span: Span,
    pub is_arrow: bool,
    pub is_plain: bool,
    pub name: Option<&'a Ident>,
    pub home: Option<&'static str>,
}

impl<'a> Callable<'a> {
    pub fn of_function(function: &'a Function) -> Self {
        Callable {
            params: function.params.iter().map(|param| &param.pat).collect(),
            body: Body::Statements(function.body.as_ref().map_or(&[], |body| &body.stmts)),
            span: function.span,
            is_arrow: false,
            is_plain: !function.is_async && !function.is_generator,
            name: None,
            home: None,
        }
    }

    pub fn of_arrow(arrow: &'a ArrowExpr) -> Self {
        Callable {
            params: arrow.params.iter().collect(),
            body: match &*arrow.body {
                ArrowFunctionBody::FunctionBody(body) => Body::Statements(&body.stmts),
                ArrowFunctionBody::Expr(expr) => Body::Expression(expr),
            },
            span: arrow.span,
            is_arrow: true,
            is_plain: !arrow.is_async,
            name: None,
            home: None,
        }
    }

    fn parameters(&self) -> Parameters {
        let name = |(index, pat): (usize, &&Pat)| {
            let pat = pat.as_assign().map_or(*pat, |default| &default.left);
            pat.as_ident().map_or_else(|| format!("#{}", index + 1), |ident| ident.sym.to_string())
        };
        Parameters {
            names: self.params.iter().enumerate().map(name).collect(),
            required: self.params.iter().rposition(|pat| !pat.is_assign() && !pat.is_rest()).map_or(0, |last| last + 1),
            takes_more: self.params.last().is_some_and(|pat| pat.is_rest()),
        }
    }
}

impl Lowering {
    /// Lowers the unit's outermost function.
    pub(super) fn root(&mut self, root: &Root) -> Parameters {
        let (callable, name) = match root {
            Root::Function(function) => (Callable::of_function(&function.function), function.ident.as_ref()),
            Root::Arrow(arrow) => (Callable::of_arrow(arrow), None),
            Root::Class(class) => {
                self.mentions.own_name = class.ident.as_ref().map(|name| name.sym.as_str().into());
                self.constructor(&class.class);
                return Parameters::default();
            }
        };
        self.mentions.own_name = name.map(|name| name.sym.as_str().into());
        let mut parameters = callable.parameters();
        let index = self.function(&Callable { home: Some(super::classes::HOME), ..callable }, |_| {});
        parameters.takes_more |= self.functions[index].insts.iter().any(|inst| matches!(inst, Inst::Arguments));
        parameters
    }

    /// Gives its position in the unit. `prologue` adds what runs before its parameters are bound.
    pub(super) fn function(&mut self, callable: &Callable, prologue: impl FnOnce(&mut Self)) -> usize {
        let span = callable.span;
        self.open.push(Open { blocks: vec![Vec::new()], ..Open::default() });
        if !callable.is_plain {
            self.unsupported(span, "async functions and generators", "Use a plain function.");
        }
        // The `this` of an outermost arrow function is the kernel's.
        if !callable.is_arrow || self.open.len() == 1 {
            let this = self
                .variable_holding("this", if callable.is_arrow { Inst::Library("$kernel") } else { Inst::This }, span)
                .0;
            let (arguments, arguments_at) = self.variable_holding("arguments", Inst::Undefined, span);
            self.current().own = Some(Own { this, arguments, arguments_at, home: callable.home });
        }
        let result = self.temporary(span);
        self.scoped(|this| {
            if let Some(name) = callable.name {
                let callee = this.add(Inst::Callee, span);
                this.bind_name(&name.sym, callee, name.span);
            }
            this.until(span, |this, exit| {
                this.current().exit = Some((exit, result));
                prologue(this);
                this.scoped(|this| this.parameters_and_body(callable));
            });
        });
        self.current().function.result = self.read(result, span);

        let Open { mut function, mut blocks, captures, .. } = self.open.pop().expect("it was opened above");
        function.body = blocks.pop().expect("its body is open");
        self.captures.push(captures);
        ssa::convert(&mut function, &self.variables, &self.captures);
        self.functions.push(function);
        self.functions.len() - 1
    }

    fn variable_holding(&mut self, name: &str, inst: Inst, span: Span) -> (Variable, Reg) {
        let (variable, value) = (self.hidden_variable(name, false, span), self.add(inst, span));
        self.write(variable, value, Writing::Declares { is_certain: true }, span);
        (variable, value)
    }

    fn parameters_and_body(&mut self, callable: &Callable) {
        let mut names = Vec::new();
        callable.params.iter().for_each(|param| bound_names(param, &mut names));
        names.into_iter().for_each(|name| _ = self.declare(&name.sym, false, name.span));
        for (position, param) in callable.params.iter().enumerate() {
            let argument =
                self.add(if param.is_rest() { Inst::Rest(position) } else { Inst::Argument(position) }, param.span());
            self.bind(param, argument, Writing::Declares { is_certain: true });
        }
        self.current().body_scope = self.scopes.len();
        match callable.body {
            Body::Expression(expr) => self.give_back(Some(expr), expr.span()),
            Body::Statements(stmts) => {
                self.hoist_vars(stmts);
                self.hoist_block(&Vec::from_iter(stmts));
                self.statements(stmts);
            }
        }
    }

    pub(super) fn give_back(&mut self, expr: Option<&Expr>, span: Span) {
        let (exit, result) = self.current().exit.expect("a function has an exit");
        if let Some(expr) = expr {
            let value = self.expression(expr);
            self.assign(result, value, span);
            self.current().function.returns.push(super::offset_of(span));
        }
        self.jump(exit);
    }

    /// Whether what is lowered now is outside every branch and loop of its function.
    pub(super) fn is_outermost(&mut self) -> bool {
        self.current().blocks.len() == 2
    }

    /// Whether it runs in every call of its function.
    pub(super) fn always_runs(&mut self) -> bool {
        let open = self.current();
        open.exit.is_some_and(|(exit, _)| open.jump_counts[exit] == 0) && self.is_outermost()
    }

    pub(super) fn closure(&mut self, function: usize, span: Span) -> Reg {
        self.add(Inst::Closure { function, boxes: Vec::new(), is_getter: false }, span)
    }

    pub(super) fn callable_value(&mut self, callable: &Callable) -> Reg {
        let function = self.function(callable, |_| {});
        self.closure(function, callable.span)
    }

    /// A function that is written with `function`, and so may be a constructor.
    pub(super) fn function_value(&mut self, function: &Function, name: Option<&Ident>) -> Reg {
        let closure = self.callable_value(&Callable { name, ..Callable::of_function(function) });
        if self.mentions_prototype {
            let prototype = self.add(Inst::Object, function.span);
            self.define(closure, Property::Fixed(Key::Field("prototype".into())), prototype, function.span);
        }
        closure
    }

    pub(super) fn own(&self) -> &Own {
        self.open.iter().rev().find_map(|open| open.own.as_ref()).expect("the outermost function has a `this`")
    }

    pub(super) fn this(&mut self, span: Span) -> Reg {
        let this = self.own().this;
        self.reach(this);
        self.read(this, span)
    }

    pub(super) fn arguments_variable(&mut self) -> Variable {
        let Own { arguments, arguments_at, .. } = *self.own();
        self.open[self.variables[arguments].owner].function.insts[arguments_at.index()] = Inst::Arguments;
        self.reach(arguments);
        arguments
    }
}
