use super::Lowering;
use super::control::LoopParts;
use super::iterators::Iteration;
use super::nesting::MAX_NESTING;
use crate::error::{Code, Result};
use swc_common::Spanned;
use swc_ecma_ast::*;

/// Counted in IR values. Inlining can multiply code, and this bounds the time that a compile takes.
const MAX_CODE_SIZE: usize = 1 << 20;
const SPARE_STACK: usize = 8 << 20;

impl<'a> Lowering<'a> {
    pub(super) fn check_size(&self) -> Result<()> {
        // Each call may nest up to the limit anew.
        if stacker::remaining_stack().is_some_and(|left| left < SPARE_STACK) {
            let problem = format!(
                "with its calls, the kernel is nested tens of thousands of levels deep; the limit on nesting is {MAX_NESTING}"
            );
            return Err(Code::Limit.error(problem));
        }
        match self.b.size() {
            ..=MAX_CODE_SIZE => Ok(()),
            size => Err(Code::Limit.error(format!(
                "the kernel has too much code after inlining its functions: over {size} operations; the limit is {MAX_CODE_SIZE}"
            ))),
        }
    }

    pub(super) fn statements(&mut self, stmts: &'a [Stmt]) -> Result<()> {
        let b = self.b;
        stmts.iter().take_while(|_| b.is_reachable()).try_for_each(|stmt| self.statement(stmt))
    }

    pub(super) fn statement(&mut self, stmt: &'a Stmt) -> Result<()> {
        self.labeled(Vec::new(), stmt)
    }

    fn labeled(&mut self, mut names: Vec<&'a str>, stmt: &'a Stmt) -> Result<()> {
        let span = stmt.span();
        let parts =
            |test: Option<&'a Expr>, body: &'a Stmt| LoopParts { span, test, update: None, body, tests_last: false };
        match stmt {
            Stmt::Labeled(labeled) => {
                names.push(&labeled.label.sym);
                self.labeled(names, &labeled.body)
            }
            Stmt::While(each) => self.repeat(names, parts(Some(&each.test), &each.body)),
            Stmt::DoWhile(each) => {
                self.repeat(names, LoopParts { tests_last: true, ..parts(Some(&each.test), &each.body) })
            }
            Stmt::For(each) if let Some(iteration) = Iteration::of(each) => self.iterate(names, iteration),
            Stmt::For(each) => self.scoped(self.frame.scope, |this| {
                match &each.init {
                    Some(VarDeclOrExpr::VarDecl(declaration)) => {
                        this.hoist_lexical(declaration, false)?;
                        this.declaration(declaration)?;
                    }
                    Some(VarDeclOrExpr::Expr(expr)) => this.effect(expr)?,
                    None => {}
                }
                this.repeat(
                    names,
                    LoopParts { update: each.update.as_deref(), ..parts(each.test.as_deref(), &each.body) },
                )
            }),
            Stmt::ForOf(each) if !each.is_await => self.for_of(names, each),
            Stmt::Switch(switch) => self.switch(names, switch),
            _ if !names.is_empty() => self.labeled_block(names, stmt),
            Stmt::Block(block) => self.scoped(self.frame.scope, |this| {
                this.hoist_block(&block.stmts, false)?;
                this.statements(&block.stmts)
            }),
            Stmt::If(branch) => {
                let condition = self.condition(&branch.test)?;
                self.branch(condition, |this, taken| match (taken, &branch.alt) {
                    (true, _) => this.statement(&branch.cons),
                    (false, Some(alternative)) => this.statement(alternative),
                    (false, None) => Ok(()),
                })
            }
            Stmt::Expr(statement) => self.effect(&statement.expr),
            Stmt::Decl(Decl::Var(declaration)) => self.declaration(declaration),
            Stmt::Return(exit) => self.give_back(exit.arg.as_deref(), span),
            Stmt::Break(exit) => self.leave(exit.label.as_ref(), false, span),
            Stmt::Continue(exit) => self.leave(exit.label.as_ref(), true, span),
            Stmt::Empty(_) | Stmt::Debugger(_) | Stmt::Decl(Decl::Fn(_)) => Ok(()),
            Stmt::ForIn(_) | Stmt::ForOf(_) => Err(self.unsupported(
                span,
                "`for...in` and `for await`",
                "Use `for...of`, or count an index up to the array's `length`.",
            )),
            Stmt::Try(attempt) if Iteration::inside(attempt).is_some() => self.statements(&attempt.block.stmts),
            Stmt::Throw(_) | Stmt::Try(_) => Err(self.unsupported(
                span,
                "exceptions",
                "Return a value such as NaN, and check for it after the call.",
            )),
            Stmt::With(_) => Err(self.unsupported(span, "`with`", "Name the object each time.")),
            Stmt::Decl(_) => {
                Err(self.unsupported(span, "this kind of declaration", "Use `const`, `let`, `var` or `function`."))
            }
        }
    }

    fn declaration(&mut self, declaration: &'a VarDecl) -> Result<()> {
        for (index, declarator) in declaration.decls.iter().enumerate() {
            let value = match self
                .minified_destructuring(declarator, declaration.decls.get(index + 1))
                .or(declarator.init.as_deref())
            {
                Some(init) => self.expression(init)?,
                None if declaration.kind == VarDeclKind::Var => continue,
                None => self.undefined(),
            };
            self.bind(&declarator.name, value, true)?;
        }
        Ok(())
    }
}
