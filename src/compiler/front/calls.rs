//! Calls. Every function is inlined, once for each call, so it may take any types each time.

use super::Lowering;
use super::control::Target;
use super::nesting::MAX_NESTING;
use super::parse::{Body, Callable, Parsed};
use super::places::Slot;
use super::scope::ScopeId;
use super::values::Val;
use crate::compiler::ir::Label;
use crate::error::{Code, Result};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::rc::Rc;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

pub struct Closure<'a> {
    callable: Callable<'a>,
    name: Option<&'a Ident>,
    /// The text that it is part of.
    unit: &'a Parsed,
    scope: Option<ScopeId>,
    sub_kernel: Option<usize>,
}

/// The call that is being inlined.
pub struct Frame<'a> {
    pub unit: &'a Parsed,
    pub scope: Option<ScopeId>,
    pub targets: Vec<Target<'a>>,
    /// A hash of the call sites that lead here.
    pub call_path: u64,
    exit: Option<Exit<'a>>,
}

struct Exit<'a> {
    /// Where a `return` before the end goes, and leaves its value.
    early: Option<(Label, Slot<'a>)>,
    /// How many regions are open in the function's body itself.
    depth: usize,
    returned_early: bool,
    /// The result of a function whose only `return` always runs.
    only_result: Option<Val<'a>>,
}

impl<'a> Frame<'a> {
    pub fn outermost(unit: &'a Parsed) -> Self {
        Frame { unit, scope: None, targets: Vec::new(), call_path: 0, exit: None }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn closure(&mut self, callable: Callable<'a>, name: Option<&'a Ident>) -> Val<'a> {
        Val::Function(Rc::new(Closure {
            callable,
            name,
            unit: self.frame.unit,
            scope: self.capture(),
            sub_kernel: None,
        }))
    }

    /// The kernel, or a function that was added to it.
    pub(super) fn closure_of(&self, unit: &'a Parsed) -> Rc<Closure<'a>> {
        Rc::new(Closure {
            callable: unit.callable(),
            name: None,
            unit,
            scope: self.prelude,
            sub_kernel: unit.sub_kernel,
        })
    }

    pub(super) fn run_prelude(&mut self) -> Result<()> {
        let prelude = self.module.prelude()?;
        let kernel = std::mem::replace(&mut self.frame, Frame::outermost(prelude));
        self.scoped(None, |this| {
            this.prelude = this.capture();
            this.function_body(&prelude.callable(), Vec::new())
        })?;
        self.frame = kernel;
        Ok(())
    }

    pub(super) fn call(&mut self, call: &'a CallExpr) -> Result<Val<'a>> {
        let Callee::Expr(callee) = &call.callee else {
            return Err(self.unsupported(call.span, "`import` and `super`", "Add the function with `addFunction`."));
        };
        if let [array] = &call.args[..]
            && self.frame.unit.iterator_calls.contains(&call.span)
        {
            return self.expression(&array.expr);
        }
        if let Some(passed_through) = self.helper_argument(callee, &call.args) {
            return self.expression(passed_through);
        }
        if let Expr::Member(member) = &**callee
            && member.prop.is_ident_with("fill")
            && self.imported_function(member).is_none()
        {
            return self.call_fill(&member.obj, call);
        }
        let function = self.expression(callee)?;
        let arguments = self.spread_all(call.args.iter().map(Some))?;
        match function {
            Val::Function(closure) => self.inline(&closure, arguments, call.span),
            Val::Builtin(builtin) => self.call_builtin(builtin, &arguments, call.span),
            other => Err(self.error(
                callee.span(),
                &format!("this calls {}", self.describe(&other)),
                "Only functions can be called.",
            )),
        }
    }

    pub(super) fn new_array(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [ExprOrSpread],
        filler: Option<&'a Expr>,
        span: Span,
    ) -> Result<Val<'a>> {
        let is_known = callee.as_ident().is_none_or(|name| self.is_declared(&name.sym));
        let class = if is_known { self.expression(callee)? } else { self.undefined() };
        let arguments = self.spread_all(arguments.iter().map(Some))?;
        let filler = filler.map(|filler| self.expression(filler)).transpose()?;
        self.construct(&class, &arguments, filler, span)
    }

    fn call_fill(&mut self, array: &'a Expr, call: &'a CallExpr) -> Result<Val<'a>> {
        // An array that is filled as it is made takes its type from the filler.
        if let [ExprOrSpread { spread: None, expr: filler }] = &call.args[..] {
            match array.unwrap_parens() {
                Expr::New(new) => {
                    return self.new_array(
                        &new.callee,
                        new.args.as_deref().unwrap_or_default(),
                        Some(filler),
                        new.span,
                    );
                }
                Expr::Call(CallExpr { callee: Callee::Expr(class), args, span, .. })
                    if class.is_ident_ref_to("Array") =>
                {
                    return self.new_array(class, args, Some(filler), *span);
                }
                _ => {}
            }
        }
        let array = self.expression(array)?;
        let arguments = self.spread_all(call.args.iter().map(Some))?;
        self.fill(&array, &arguments, call.span).map(|()| array)
    }

    pub(super) fn inline(&mut self, closure: &Rc<Closure<'a>>, arguments: Vec<Val<'a>>, span: Span) -> Result<Val<'a>> {
        let Closure { callable, unit, .. } = &**closure;
        let identity = (std::ptr::from_ref(*unit), callable.span);
        if self.running.contains(&identity) {
            return Err(self.unsupported(span, "recursion", "Write it as a loop."));
        }
        if !callable.is_plain {
            return Err(self.unsupported(span, "async functions and generators", "Use a plain function."));
        }
        if self.regions.len() > 4 * MAX_NESTING || self.running.len() > MAX_NESTING {
            let depth = self.regions.len();
            return Err(Code::Limit.error(format!(
                "with its calls, the kernel is nested {depth} levels deep; the limit on nesting is {MAX_NESTING}"
            )));
        }
        let frame = Frame {
            call_path: FxBuildHasher.hash_one((self.frame.call_path, span, identity)),
            ..Frame::outermost(unit)
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.running.push(identity);
        let result = self.run(closure, arguments);
        self.running.pop();
        self.frame = caller;
        let result = result?;
        if let Some(index) = closure.sub_kernel {
            self.assign_slot(&self.sub_results[index].clone(), &result, span)?;
        }
        Ok(result)
    }

    fn run(&mut self, closure: &Rc<Closure<'a>>, arguments: Vec<Val<'a>>) -> Result<Val<'a>> {
        let (b, callable) = (self.b, &closure.callable);
        let body = |this: &mut Self| {
            this.in_lasting_region(|this| {
                this.scoped(closure.scope, |this| {
                    closure.name.inspect(|name| this.bind_name(&name.sym, Val::Function(closure.clone())));
                    if !callable.is_arrow && closure.unit.reads_arguments {
                        this.bind_name("arguments", Val::Arguments(arguments[..].into()));
                    }
                    this.scoped(this.frame.scope, |this| this.function_body(callable, arguments))
                })
            })
        };
        // The label counts towards the size of the code, which calls that compute nothing must too.
        let label = b.label([]);
        // Most functions need no scope. Dropping one afterwards would move its code once for each caller.
        let early = callable
            .returns_early()
            .then(|| (label, self.slot(self.slot_key(callable.span), "this function's result")));
        self.frame.exit = Some(Exit {
            early: early.clone(),
            depth: self.regions.len() + 1,
            returned_early: false,
            only_result: None,
        });
        match early {
            None => body(self)?,
            Some(_) => {
                let mut outcome = Ok(());
                b.scope(label, || {
                    outcome = body(self);
                    b.jump(label, &[]);
                });
                outcome?;
            }
        }
        let only_result = self.frame.exit.take().and_then(|exit| exit.only_result);
        // With one way out, the body is part of the caller's block.
        self.end_lists(only_result.is_some() || early.is_none());
        Ok(only_result.or_else(|| early.map(|(_, slot)| self.peek_slot(&slot))).unwrap_or(self.undefined()))
    }

    fn function_body(&mut self, callable: &Callable<'a>, arguments: Vec<Val<'a>>) -> Result<()> {
        self.hoist_params(&callable.params);
        let mut arguments = arguments.into_iter();
        for param in &callable.params {
            let argument = match param.is_rest() {
                true => self.array_of(arguments.by_ref().collect(), param.span())?,
                false => arguments.next().unwrap_or(self.undefined()),
            };
            self.bind(param, argument, true)?;
        }
        match callable.body {
            Body::Expression(expr) => self.give_back(Some(expr), expr.span()),
            Body::Statements(stmts) => {
                self.hoist_vars(stmts);
                self.hoist_block(stmts, false)?;
                self.statements(stmts)
            }
        }
    }

    pub(super) fn give_back(&mut self, expr: Option<&'a Expr>, span: Span) -> Result<()> {
        let value = expr.map_or(Ok(self.undefined()), |expr| self.expression(expr))?;
        let Some(exit) = self.frame.exit.as_mut() else {
            return Err(self.error(span, "this `return` is outside any function", "Inject only declarations."));
        };
        let Some((label, slot)) = exit.early.clone() else {
            exit.only_result = Some(value);
            return Ok(());
        };
        if self.regions.len() == exit.depth && !exit.returned_early {
            exit.only_result = Some(value);
        } else if matches!(value, Val::Function(_)) {
            return Err(self.function_chosen_late(span));
        } else {
            exit.returned_early = true;
            self.assign_slot(&slot, &value, span)?;
        }
        self.b.jump(label, &[]);
        Ok(())
    }
}
