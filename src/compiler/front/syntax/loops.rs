//! JavaScript's loops, all as one kind.

use super::Lowering;
use super::expressions::name_of;
use super::nesting::left_spine;
use super::statements::{Target, Test};
use crate::compiler::front::untyped::{self, Access, Inst, Label, Loop, Name, Property, Reg, Variable, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

pub struct LoopParts<'a> {
    pub span: Span,
    pub test: Option<&'a Expr>,
    pub update: Option<&'a Expr>,
    pub body: &'a Stmt,
    pub tests_last: bool,
    /// The `let` variables of a `for`. Each turn has its own, which a closure can tell.
    pub renewed: Vec<Variable>,
}

impl Lowering {
    /// `iteration` gets the label that leaves the loop.
    fn run_loop(&mut self, span: Span, iteration: impl FnOnce(&mut Self, Label)) {
        let (repeat, exit) = (self.label(), self.label());
        self.place_label(repeat, span);
        let body = self.block(|this| {
            iteration(this, exit);
            this.jump(repeat);
        });
        self.place_label(exit, span);
        self.push(untyped::Stmt::Loop(Loop { repeat, exit, init: Vec::new(), body }));
    }

    fn loop_body(&mut self, names: Vec<Name>, exit: Label, body: &Stmt) {
        self.until(body.span(), |this, next| {
            this.targeted(Target { names, exit, next: Some(next), takes_plain_break: true }, |this| {
                this.statement(body)
            });
        });
    }

    /// Leaves for `exit` unless `test` holds. Gives the values that it compares.
    fn loop_test(&mut self, test: &Expr, exit: Label) -> Vec<Reg> {
        let (first, others) = left_spine(test.unwrap_parens(), |binary| binary.op == BinaryOp::LogicalAnd);
        // Separate exits let the analysis see a counter's bound among other conditions.
        if let (first, others @ [_, ..]) = (first, &others[..]) {
            let parts = [first].into_iter().chain(others.iter().map(|binary| &*binary.right));
            return parts.flat_map(|part| self.loop_test(part, exit)).collect();
        }
        let Test { holds, compared, narrowing } = self.test(test);
        self.jump_unless(holds, exit, test.span());
        narrowing.map(|inst| self.add(inst, test.span()));
        compared
    }

    fn renew(&mut self, variables: &[Variable], span: Span) {
        for variable in variables {
            let value = self.read(*variable, span);
            self.add(Inst::Declare(*variable), span);
            self.write(*variable, value, Writing::Declares { is_certain: true }, span);
        }
    }

    pub(super) fn repeat(&mut self, names: Vec<Name>, parts: LoopParts) {
        let LoopParts { span, test, update, body, tests_last, renewed } = parts;
        self.run_loop(span, |this, exit| {
            let compared = test.filter(|_| !tests_last).map(|test| this.loop_test(test, exit));
            if this.role != super::Role::Library {
                // As in gpu.js, the cap spares a `for` loop whose bound is written in the kernel.
                let bounds = compared.filter(|_| update.is_some()).unwrap_or_default();
                let is_capped = this.add(Inst::IsCapped { bounds }, span);
                this.when(is_capped, exit, |_| {});
            }
            this.loop_body(names, exit, body);
            let captured: Vec<Variable> =
                renewed.into_iter().filter(|each| this.variables[*each].is_captured).collect();
            this.renew(&captured, span);
            update.inspect(|update| this.effect(update));
            test.filter(|_| tests_last).map(|test| this.loop_test(test, exit));
        });
    }

    pub(super) fn counted_loop(&mut self, names: Vec<Name>, each: &ForStmt) {
        self.scoped(|this| {
            match &each.init {
                Some(VarDeclOrExpr::VarDecl(declaration)) => {
                    this.hoist_lexical(declaration);
                    this.declaration(declaration);
                }
                Some(VarDeclOrExpr::Expr(expr)) => this.effect(expr),
                None => {}
            }
            let mut renewed: Vec<Variable> =
                this.scopes.last().into_iter().flat_map(|scope| scope.values()).copied().collect();
            renewed.sort_unstable();
            // A closure in the initializer keeps the variables as they were before the first turn.
            let captured: Vec<Variable> =
                renewed.iter().copied().filter(|each| this.variables[*each].is_captured).collect();
            this.renew(&captured, each.span);
            let (test, update) = (each.test.as_deref(), each.update.as_deref());
            this.repeat(
                names,
                LoopParts { span: each.span, test, update, body: &each.body, tests_last: false, renewed },
            );
        });
    }

    pub(super) fn for_of(&mut self, names: Vec<Name>, each: &ForOfStmt) {
        self.each_element(names, &each.right, &each.body, each.span, |this, item| match &each.left {
            ForHead::VarDecl(declaration) if let [declarator] = &declaration.decls[..] => {
                this.hoist_lexical(declaration);
                let writing = this.writing_of(declaration);
                this.bind(&declarator.name, item, writing);
            }
            ForHead::Pat(pat) => this.bind(pat, item, Writing::Assigns),
            other => drop(this.unsupported(other.span(), "this kind of declaration", "Use `const`.")),
        });
    }

    pub(super) fn each_element(
        &mut self,
        names: Vec<Name>,
        iterable: &Expr,
        body: &Stmt,
        span: Span,
        bind: impl FnOnce(&mut Self, Reg),
    ) {
        let (array, at) = (self.expression(iterable), iterable.span());
        let (position, zero) = (self.temporary(span), self.number(0.0, span));
        self.assign(position, zero, span);
        self.run_loop(span, |this, exit| {
            let (index, length) = (this.read(position, at), this.unary(untyped::UnaryOp::Length, array, at));
            let is_inside = this.binary(untyped::BinaryOp::Less, index, length, at);
            this.jump_unless(is_inside, exit, at);
            let index = this.add(Inst::Within { value: index, op: untyped::BinaryOp::Less, bound: length }, at);
            let item =
                this.get(Access { object: array, property: Property::Computed(index), about: name_of(iterable) }, at);
            this.scoped(|this| {
                bind(this, item);
                this.loop_body(names, exit, body);
            });
            let one = this.number(1.0, span);
            let next = this.binary(untyped::BinaryOp::Add, index, one, span);
            this.assign(position, next, span);
        });
    }
}
