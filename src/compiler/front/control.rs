//! Branches and loops, as scopes and jumps.

use super::Lowering;
use super::values::Val;
use crate::compiler::ir::{Label, Op, Scalar, Term};
use crate::error::Result;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// A statement that `break` or `continue` can name.
#[derive(Clone)]
pub struct Target<'a> {
    names: Vec<&'a str>,
    exit: Label,
    /// Where `continue` goes.
    next: Option<Label>,
    takes_plain_break: bool,
}

/// The parts of any of JavaScript's loops.
pub struct LoopParts<'a> {
    pub span: Span,
    pub test: Option<&'a Expr>,
    pub update: Option<&'a Expr>,
    pub body: &'a Stmt,
    pub tests_last: bool,
}

impl<'a> Lowering<'a> {
    /// Runs `body` for code that may run more or less than once.
    pub(super) fn in_region<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let result = self.in_lasting_region(body);
        self.end_lists(false);
        result
    }

    pub(super) fn in_lasting_region<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        self.regions.push(self.region_count);
        self.region_count += 1;
        let result = body(self);
        self.regions.pop();
        result
    }

    /// The arrays of the region that just closed either `last` into this one, or end.
    pub(super) fn end_lists(&mut self, last: bool) {
        let depth = self.regions.len();
        let first = self.lists.iter().rposition(|(_, made_at)| *made_at <= depth).map_or(0, |index| index + 1);
        if last {
            self.lists[first..].iter_mut().for_each(|(_, made_at)| *made_at = depth);
        } else {
            self.lists.truncate(first);
        }
    }

    /// Runs `body` with a label that leads to its end.
    fn until(&mut self, body: impl FnOnce(&mut Self, Label) -> Result<()>) -> Result<()> {
        let (b, mut outcome) = (self.b, Ok(()));
        let label = b.label([]);
        b.scope(label, || {
            outcome = self.in_region(|this| body(this, label));
            b.jump(label, &[]);
        });
        outcome
    }

    /// `arm` is called with true and with false, for whichever can happen.
    pub(super) fn branch(
        &mut self,
        condition: Term<'a>,
        mut arm: impl FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        let b = self.b;
        self.until(|this, done| {
            let taken = b.when(condition, || {
                let outcome = this.in_region(|this| arm(this, true));
                b.jump(done, &[]);
                outcome
            });
            taken.transpose()?;
            if b.is_reachable() { arm(this, false) } else { Ok(()) }
        })
    }

    /// As `branch`, for arms that give a value.
    pub(super) fn merge(
        &mut self,
        condition: Term<'a>,
        span: Span,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Val<'a>>,
    ) -> Result<Val<'a>> {
        if let Some(constant) = condition.constant() {
            return arm(self, constant.is_true());
        }
        let slot = self.slot(self.slot_key(span), "this expression");
        self.branch(condition, |this, taken| {
            let value = arm(this, taken)?;
            this.assign_slot(&slot, &value, span)
        })?;
        self.check_readable(&slot, span)?;
        Ok(self.peek_slot(&slot))
    }

    /// Whether `expr` is truthy, without making its value where that can be avoided.
    pub(super) fn condition(&mut self, expr: &'a Expr) -> Result<Term<'a>> {
        match expr.unwrap_parens() {
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang, arg, .. }) => Ok(!self.condition(arg)?),
            Expr::Bin(BinExpr { op: op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), left, right, .. }) => {
                let (b, left, decisive) = (self.b, self.condition(left)?, *op == BinaryOp::LogicalOr);
                let result = b.declare(Scalar::Bool, b.constant(decisive));
                self.branch(left ^ b.constant(decisive), |this, goes_on| {
                    if goes_on {
                        b.set(result, this.condition(right)?);
                    }
                    Ok(())
                })?;
                Ok(b.get(result))
            }
            expr => {
                let value = self.expression(expr)?;
                Ok(self.is_truthy(&value))
            }
        }
    }

    fn targeted(&mut self, target: Target<'a>, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.frame.targets.push(target);
        let outcome = body(self);
        self.frame.targets.pop();
        outcome
    }

    pub(super) fn leave(&mut self, name: Option<&Ident>, continues: bool, span: Span) -> Result<()> {
        let matches = |target: &&Target| match name {
            Some(name) => target.names.contains(&&*name.sym),
            None if continues => target.next.is_some(),
            None => target.takes_plain_break,
        };
        let target = self
            .frame
            .targets
            .iter()
            .rfind(matches)
            .and_then(|target| if continues { target.next } else { Some(target.exit) });
        self.b.jump(
            target
                .ok_or_else(|| self.error(span, "there is no statement for this to leave", "Put it inside a loop."))?,
            &[],
        );
        Ok(())
    }

    pub(super) fn labeled_block(&mut self, names: Vec<&'a str>, body: &'a Stmt) -> Result<()> {
        self.until(|this, exit| {
            this.targeted(Target { names, exit, next: None, takes_plain_break: false }, |this| this.statement(body))
        })
    }

    /// Leaves for `exit` unless `test` holds. Gives whether it compares with a fixed bound.
    fn loop_test(&mut self, test: &'a Expr, exit: Label) -> Result<bool> {
        // Separate exits let the analysis see a counter's bound among other conditions.
        if let Expr::Bin(BinExpr { op: BinaryOp::LogicalAnd, left, right, .. }) = test.unwrap_parens() {
            return Ok(self.loop_test(left, exit)? | self.loop_test(right, exit)?);
        }
        let holds = self.condition(test)?;
        self.b.jump_if(!holds, exit, &[]);
        let def = self.b.def(holds.value);
        Ok(def.op.is_comparison() && def.args.iter().any(|arg| self.is_static(*arg)))
    }

    /// `iteration` gets the label that leaves the loop.
    fn run_loop(&mut self, span: Span, iteration: impl FnOnce(&mut Self, Label) -> Result<()>) -> Result<()> {
        let (b, site, mut outcome) = (self.b, self.add_site(self.excerpt(span)), Ok(()));
        let (repeat, exit) = (b.label([]), b.label([]));
        self.open_loops += 1;
        b.repeat([repeat, exit], &[], Some(site), |_| {
            outcome = self.in_region(|this| iteration(this, exit));
            b.jump(repeat, &[]);
        });
        self.open_loops -= 1;
        outcome
    }

    fn loop_body(&mut self, names: Vec<&'a str>, exit: Label, body: &'a Stmt) -> Result<()> {
        self.until(|this, next| {
            this.targeted(Target { names, exit, next: Some(next), takes_plain_break: true }, |this| {
                this.statement(body)
            })
        })
    }

    pub(super) fn repeat(&mut self, names: Vec<&'a str>, parts: LoopParts<'a>) -> Result<()> {
        let b = self.b;
        let cap = self.options.loop_cap.map(|cap| (cap, b.declare(Scalar::F64, b.constant(0.0))));
        self.run_loop(parts.span, |this, exit| {
            let has_fixed_bound = match parts.test {
                Some(test) if !parts.tests_last => this.loop_test(test, exit)?,
                _ => false,
            };
            // As in gpu.js, the cap spares a `for` loop whose bound is written in the kernel.
            if let Some((cap, count)) = cap.filter(|_| !has_fixed_bound || parts.update.is_none()) {
                b.jump_if(b.get(count).ge(cap), exit, &[]);
                b.set(count, b.get(count) + 1.0);
            }
            this.loop_body(names, exit, parts.body)?;
            parts.update.map(|update| this.effect(update)).transpose()?;
            parts.test.filter(|_| parts.tests_last).map(|test| this.loop_test(test, exit)).transpose().map(drop)
        })
    }

    pub(super) fn for_of(&mut self, names: Vec<&'a str>, each: &'a ForOfStmt) -> Result<()> {
        self.each_element(names, &each.right, &each.body, each.span, |this, item| match &each.left {
            ForHead::VarDecl(declaration) if let [declarator] = &declaration.decls[..] => {
                this.hoist_lexical(declaration, false)?;
                this.bind(&declarator.name, item, true)
            }
            ForHead::Pat(pat) => this.bind(pat, item, false),
            other => Err(this.unsupported(other.span(), "this kind of declaration", "Use `const`.")),
        })
    }

    pub(super) fn each_element(
        &mut self,
        names: Vec<&'a str>,
        iterable: &'a Expr,
        body: &'a Stmt,
        span: Span,
        bind: impl FnOnce(&mut Self, Val<'a>) -> Result<()>,
    ) -> Result<()> {
        let (b, array) = (self.b, self.expression(iterable)?);
        let length = self.length_of(&array, iterable.span())?.convert(Scalar::F64);
        let position = b.declare(Scalar::F64, b.constant(0.0));
        self.run_loop(span, |this, exit| {
            b.jump_if(!b.get(position).lt(length), exit, &[]);
            this.note_access(iterable);
            let item = this.index(&array, b.get(position).unary(Op::Index), iterable.span())?;
            let item = this.keep(item);
            this.scoped(this.frame.scope, |this| {
                bind(this, item)?;
                this.loop_body(names, exit, body)
            })?;
            b.set(position, b.get(position) + 1.0);
            Ok(())
        })
    }

    /// Finds the first case to run, then runs every case from there until one leaves.
    pub(super) fn switch(&mut self, names: Vec<&'a str>, switch: &'a SwitchStmt) -> Result<()> {
        let (b, cases) = (self.b, &switch.cases);
        let subject = self.expression(&switch.discriminant)?;
        self.scoped(self.frame.scope, |this| {
            this.hoist_block(cases.iter().flat_map(|case| &case.cons), true)?;
            let fallback = cases.iter().position(|case| case.test.is_none()).unwrap_or(cases.len());
            let first = b.declare(Scalar::I32, b.constant(fallback as i32));
            this.until(|this, found| {
                for (index, test) in
                    cases.iter().enumerate().filter_map(|(index, case)| Some((index, case.test.as_ref()?)))
                {
                    let candidate = this.expression(test)?;
                    b.when(this.equals(&subject, &candidate, true, test.span())?, || {
                        b.set(first, b.constant(index as i32));
                        b.jump(found, &[]);
                    });
                }
                Ok(())
            })?;
            this.until(|this, exit| {
                this.targeted(Target { names, exit, next: None, takes_plain_break: true }, |this| {
                    cases.iter().enumerate().try_for_each(|(index, case)| {
                        // The last case is certain to be reached when there is a default.
                        let runs = if index + 1 == cases.len() && fallback <= index {
                            b.constant(true)
                        } else {
                            b.get(first).le(index as i32)
                        };
                        this.branch(runs, |this, runs| if runs { this.statements(&case.cons) } else { Ok(()) })
                    })
                })
            })
        })
    }
}
