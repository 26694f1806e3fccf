//! Statements, as scopes and jumps.

use super::Lowering;
use super::iterators::{Iteration, iterator_call};
use super::loops::LoopParts;
use crate::compiler::front::untyped::{self, Inst, Label, Name, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A statement that `break` or `continue` can name.
pub struct Target {
    pub names: Vec<Name>,
    pub exit: Label,
    /// Where `continue` goes.
    pub next: Option<Label>,
    pub takes_plain_break: bool,
}

impl Lowering {
    pub(super) fn statements(&mut self, stmts: &[Stmt]) {
        for (position, stmt) in stmts.iter().enumerate() {
            // Babel makes the iterator in the statement before its loop.
            self.iterator_calls.extend(stmts.get(position + 1).and_then(|next| iterator_call(Some(stmt), next)));
            self.statement(stmt);
        }
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) {
        self.iterator_calls.extend(iterator_call(None, stmt));
        self.labeled(Vec::new(), stmt);
    }

    fn labeled<'a>(&mut self, mut names: Vec<Name>, stmt: &'a Stmt) {
        let span = stmt.span();
        let parts = |test: &'a Expr, body| LoopParts {
            span,
            test: Some(test),
            update: None,
            body,
            tests_last: false,
            renewed: Vec::new(),
        };
        match stmt {
            Stmt::Labeled(labeled) => {
                names.push(labeled.label.sym.as_str().into());
                self.labeled(names, &labeled.body);
            }
            Stmt::While(each) => self.repeat(names, parts(&each.test, &each.body)),
            Stmt::DoWhile(each) => self.repeat(names, LoopParts { tests_last: true, ..parts(&each.test, &each.body) }),
            Stmt::For(each) if let Some(iteration) = Iteration::of(each) => self.iterate(names, iteration),
            Stmt::For(each) => self.counted_loop(names, each),
            Stmt::ForOf(each) if !each.is_await => self.for_of(names, each),
            Stmt::Switch(switch) => self.switch(names, switch),
            _ if !names.is_empty() => self.until(span, |this, exit| {
                this.targeted(Target { names, exit, next: None, takes_plain_break: false }, |this| {
                    this.statement(stmt)
                });
            }),
            Stmt::Block(block) => self.braced(&block.stmts),
            Stmt::If(branch) => {
                let Test { holds, narrowing, .. } = self.test(&branch.test);
                self.branch(holds, span, |this, taken| match (taken, &branch.alt) {
                    (true, _) => {
                        narrowing.iter().for_each(|inst| _ = this.add(inst.clone(), span));
                        this.statement(&branch.cons);
                    }
                    (false, Some(alternative)) => this.statement(alternative),
                    (false, None) => {}
                });
            }
            Stmt::Expr(statement) => self.effect(&statement.expr),
            Stmt::Decl(Decl::Var(declaration)) => self.declaration(declaration),
            Stmt::Decl(Decl::Class(declaration)) => {
                let class = self.class(&declaration.class, Some(&declaration.ident));
                self.write_name(&declaration.ident, class, Writing::Declares { is_certain: true });
            }
            Stmt::Return(exit) => self.give_back(exit.arg.as_deref(), span),
            Stmt::Break(exit) => self.leave(exit.label.as_ref(), false, span),
            Stmt::Continue(exit) => self.leave(exit.label.as_ref(), true, span),
            Stmt::Throw(throw) => {
                let thrown = self.expression(&throw.arg);
                let message = self.call_library("messageOf", &[thrown], span);
                self.add(Inst::Throw(message), span);
            }
            Stmt::Empty(_) | Stmt::Debugger(_) | Stmt::Decl(Decl::Fn(_)) => {}
            Stmt::Try(attempt) if Iteration::inside(attempt).is_some() => self.statements(&attempt.block.stmts),
            _ => {
                let (construct, fix) = match stmt {
                    Stmt::ForIn(_) | Stmt::ForOf(_) => {
                        ("`for...in` and `for await`", "Use `for...of`, or count an index up to the array's `length`.")
                    }
                    Stmt::Try(_) => ("`try`", "Test for the failure first. A `throw` ends the whole call."),
                    Stmt::With(_) => ("`with`", "Name the object each time."),
                    _ => ("this kind of declaration", "Use `const`, `let`, `var`, `function` or `class`."),
                };
                self.unsupported(span, construct, fix);
            }
        }
    }

    pub(super) fn braced(&mut self, stmts: &[Stmt]) {
        self.scoped(|this| {
            this.hoist_block(&Vec::from_iter(stmts));
            this.statements(stmts);
        });
    }

    pub(super) fn declaration(&mut self, declaration: &VarDecl) {
        for (index, declarator) in declaration.decls.iter().enumerate() {
            let own = declarator.name.as_ident().and_then(|name| self.find(&name.sym));
            own.inspect(|own| self.variables[*own].is_being_declared = true);
            let value = match &declarator.init {
                Some(_)
                    if let Some(array) = self.minified_destructuring(declarator, declaration.decls.get(index + 1)) =>
                {
                    Some(array)
                }
                Some(init) => Some(self.expression(init)),
                None if declaration.kind == VarDeclKind::Var => None,
                None => Some(self.add(Inst::Undefined, declarator.span)),
            };
            own.inspect(|own| self.variables[*own].is_being_declared = false);
            let writing = self.writing_of(declaration);
            value.inspect(|value| self.bind(&declarator.name, *value, writing));
        }
    }

    /// A `var` in a branch or a loop is only an assignment.
    pub(super) fn writing_of(&mut self, declaration: &VarDecl) -> Writing {
        match declaration.kind {
            VarDeclKind::Var if !self.is_outermost() => Writing::Assigns,
            VarDeclKind::Var => Writing::Declares { is_certain: self.always_runs() },
            _ => Writing::Declares { is_certain: true },
        }
    }

    /// Lowers a condition, and notes what a comparison in it says about a variable.
    pub(super) fn test(&mut self, expr: &Expr) -> Test {
        let Some((binary, op)) =
            expr.unwrap_parens().as_bin().and_then(|binary| Some((binary, super::expressions::comparison(binary.op)?)))
        else {
            return Test { holds: self.condition(expr), compared: Vec::new(), narrowing: None };
        };
        let variable = binary.left.as_ident().and_then(|name| self.find(&name.sym));
        let writes = |this: &Self| variable.map(|variable| this.variables[variable].writes);
        let (writes_before, left, right) =
            (writes(self), self.expression(&binary.left), self.expression(&binary.right));
        let narrowed = variable.filter(|_| op.is_ordering() && writes(self) == writes_before);
        Test {
            holds: self.operation(binary, left, right),
            compared: vec![left, right],
            narrowing: narrowed.map(|variable| Inst::Narrow(variable, op, right)),
        }
    }

    pub(super) fn targeted(&mut self, target: Target, body: impl FnOnce(&mut Self)) {
        self.current().targets.push(target);
        body(self);
        self.current().targets.pop();
    }

    fn leave(&mut self, name: Option<&Ident>, continues: bool, span: Span) {
        let matches = |target: &&Target| match name {
            Some(name) => target.names.iter().any(|own| **own == *name.sym),
            None if continues => target.next.is_some(),
            None => target.takes_plain_break,
        };
        let target = self.current().targets.iter().rfind(matches);
        match target.and_then(|target| if continues { target.next } else { Some(target.exit) }) {
            Some(label) => self.jump(label),
            None => drop(self.refuse(span, "there is no statement for this to leave".into(), "Put it inside a loop.")),
        }
    }

    /// Finds the first case to run, then runs every case from there until one leaves.
    fn switch(&mut self, names: Vec<Name>, switch: &SwitchStmt) {
        let (cases, span) = (&switch.cases, switch.span);
        let subject = self.expression(&switch.discriminant);
        self.scoped(|this| {
            this.hoist_block(&Vec::from_iter(cases.iter().flat_map(|case| &case.cons)));
            let fallback = cases.iter().position(|case| case.test.is_none()).unwrap_or(cases.len());
            let first = this.temporary(span);
            let start_at = |this: &mut Self, index: usize| {
                let index = this.number(index as f64, span);
                this.assign(first, index, span);
            };
            this.until(span, |this, found| {
                for (index, case) in cases.iter().enumerate() {
                    let Some(test) = &case.test else { continue };
                    this.mentions.compares |= !test.is_lit();
                    let candidate = this.expression(test);
                    let is_equal = this.binary(untyped::BinaryOp::StrictEqual, subject, candidate, test.span());
                    this.when(is_equal, found, |this| start_at(this, index));
                }
                start_at(this, fallback);
            });
            this.until(span, |this, exit| {
                this.targeted(Target { names, exit, next: None, takes_plain_break: true }, |this| {
                    for (index, case) in cases.iter().enumerate() {
                        // The last case is certain to be reached when there is a default.
                        if index + 1 == cases.len() && fallback <= index {
                            return this.statements(&case.cons);
                        }
                        let (first, index) = (this.read(first, span), this.number(index as f64, span));
                        let runs = this.binary(untyped::BinaryOp::LessOrEqual, first, index, span);
                        this.until(span, |this, done| this.when(runs, done, |this| this.statements(&case.cons)));
                    }
                });
            });
        });
    }
}

/// A condition that has been lowered.
pub struct Test {
    pub holds: untyped::Reg,
    /// Its operands, if it is a comparison.
    pub compared: Vec<untyped::Reg>,
    /// To be added where it is known to hold.
    pub narrowing: Option<Inst>,
}
