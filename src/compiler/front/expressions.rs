use super::Lowering;
use super::builtins::Builtin;
use super::diagnostics::BIGINT_FIX;
use super::parse::Callable;
use super::patterns::Reference;
use super::toolchains::{is_coverage_counter, loop_signal};
use super::values::{Primitive, Val};
use crate::compiler::ir::{Op, Term};
use crate::error::{Error, Result};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, expr: &'a Expr) -> Result<Val<'a>> {
        self.check_size()?;
        match expr {
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::This(_) => Ok(Val::Builtin(Builtin::This)),
            Expr::Ident(name) => self.read_name(name, true),
            Expr::Lit(Lit::Num(number)) => Ok(self.b.constant(number.value).into()),
            Expr::Lit(Lit::Bool(flag)) => Ok(self.b.constant(flag.value).into()),
            Expr::Lit(Lit::Str(text)) if let Some(signal) = loop_signal(text) => Ok(self.b.constant(signal).into()),
            Expr::Lit(Lit::Null(_)) => Ok(Val::Primitive(Primitive::null(self.b))),
            Expr::Array(array) => {
                let values = self.spread_all(array.elems.iter().map(Option::as_ref))?;
                self.table(&values, array.span).map_or_else(|| self.array_of(values, array.span), Ok)
            }
            Expr::Object(object) => self.object(object),
            Expr::New(new) => self.new_array(&new.callee, new.args.as_deref().unwrap_or_default(), None, new.span),
            Expr::Member(member) => self.member(member).map(|value| self.keep(value)),
            Expr::Call(call) => self.call(call),
            Expr::Fn(_) | Expr::Arrow(_) => {
                let name = expr.as_fn_expr().and_then(|function| function.ident.as_ref());
                Ok(self.closure(Callable::of_expr(expr).expect("it is a function"), name))
            }
            Expr::Seq(sequence) => {
                let (last, earlier) = sequence.exprs.split_last().expect("a sequence has parts");
                earlier.iter().try_for_each(|part| self.effect(part))?;
                self.expression(last)
            }
            Expr::Cond(choice) => {
                let condition = self.condition(&choice.test)?;
                self.merge(condition, choice.span, |this, taken| {
                    this.expression(if taken { &choice.cons } else { &choice.alt })
                })
            }
            Expr::Unary(unary) => self.unary(unary),
            Expr::Bin(binary) => {
                let left = self.expression(&binary.left)?;
                self.binary(binary.op, left, binary.left.span(), &binary.right, binary.span)
            }
            Expr::Update(update) if is_coverage_counter(&update.arg) => Ok(self.undefined()),
            Expr::Update(update) => self.update(update),
            Expr::Assign(assignment) => self.assignment(assignment),
            _ => Err(self.unsupported_expression(expr)),
        }
    }

    /// As `peek`: an array is only good for immediate use.
    pub(super) fn peek_expression(&mut self, expr: &'a Expr) -> Result<Val<'a>> {
        match expr.unwrap_parens() {
            Expr::Ident(name) => self.read_name(name, false),
            Expr::Member(member) => self.member(member),
            other => self.expression(other),
        }
    }

    pub(super) fn operand(&mut self, expr: &'a Expr) -> Result<Term<'a>> {
        let value = self.expression(expr)?;
        self.number(&value, expr.span())
    }

    /// Evaluates `expr` for its effects alone. Minifiers write statements so, with arms of any types.
    pub(super) fn effect(&mut self, expr: &'a Expr) -> Result<()> {
        match expr.unwrap_parens() {
            // Directives such as "use strict".
            Expr::Lit(_) => Ok(()),
            Expr::Seq(sequence) => sequence.exprs.iter().try_for_each(|part| self.effect(part)),
            Expr::Cond(choice) => {
                let condition = self.condition(&choice.test)?;
                self.branch(condition, |this, taken| this.effect(if taken { &choice.cons } else { &choice.alt }))
            }
            Expr::Bin(BinExpr { op: op @ (BinaryOp::LogicalAnd | BinaryOp::LogicalOr), left, right, .. }) => {
                let condition = self.condition(left)? ^ self.b.constant(*op == BinaryOp::LogicalOr);
                self.branch(condition, |this, goes_on| if goes_on { this.effect(right) } else { Ok(()) })
            }
            other => self.expression(other).map(drop),
        }
    }

    /// The elements of an array literal, or the arguments of a call.
    pub(super) fn spread_all(
        &mut self,
        elements: impl Iterator<Item = Option<&'a ExprOrSpread>>,
    ) -> Result<Vec<Val<'a>>> {
        let mut values = Vec::new();
        for element in elements {
            match element {
                None => values.push(self.undefined()),
                Some(ExprOrSpread { spread: None, expr }) => values.push(self.expression(expr)?),
                Some(ExprOrSpread { spread: Some(span), expr }) => {
                    let array = self.expression(expr)?;
                    values.extend(self.spread(&array, *span)?);
                }
            }
        }
        Ok(values)
    }

    fn unary(&mut self, unary: &'a UnaryExpr) -> Result<Val<'a>> {
        Ok(match unary.op {
            UnaryOp::Minus => (-self.operand(&unary.arg)?).into(),
            UnaryOp::Plus => self.operand(&unary.arg)?.into(),
            UnaryOp::Bang => (!self.condition(&unary.arg)?).into(),
            UnaryOp::Tilde => (!self.operand(&unary.arg)?.unary(Op::Wrap)).into(),
            UnaryOp::Void => self.effect(&unary.arg).map(|()| self.undefined())?,
            UnaryOp::TypeOf | UnaryOp::Delete => {
                return Err(self.unsupported(
                    unary.span,
                    &format!("`{}`", unary.op),
                    "A kernel's values are numbers, booleans, arrays and objects, and keep their types.",
                ));
            }
        })
    }

    fn update(&mut self, update: &'a UpdateExpr) -> Result<Val<'a>> {
        let reference = self.reference(&update.arg, None)?;
        let before = self.read_reference(&reference, update.span)?;
        let before = self.number(&before, update.span)?;
        let after = if update.op == UpdateOp::PlusPlus { before + 1.0 } else { before - 1.0 };
        self.assign(&reference, &after.into(), update.span)?;
        Ok(if update.prefix { after } else { before }.into())
    }

    fn assignment(&mut self, assignment: &'a AssignExpr) -> Result<Val<'a>> {
        let AssignExpr { span, op, left, right } = assignment;
        let reference = match left {
            AssignTarget::Simple(SimpleAssignTarget::Ident(name)) => Reference::Name(&name.id),
            AssignTarget::Simple(SimpleAssignTarget::Member(member)) => self.element_reference(member, Some(right))?,
            AssignTarget::Simple(SimpleAssignTarget::Paren(inner)) => self.reference(&inner.expr, Some(right))?,
            AssignTarget::Pat(AssignTargetPat::Array(array)) => {
                let value = self.expression(right)?;
                return self.bind_array(array, &value, false).map(|()| value);
            }
            AssignTarget::Pat(AssignTargetPat::Object(object)) => {
                let value = self.expression(right)?;
                return self.bind_object(object, &value, false).map(|()| value);
            }
            _ => {
                return Err(self.unsupported(
                    *span,
                    "this kind of assignment",
                    "Assign to a variable or to an element of a local array.",
                ));
            }
        };
        let value = match op.to_update() {
            None => self.expression(right)?,
            Some(op) => {
                let before = self.read_reference(&reference, *span)?;
                self.binary(op, before, left.span(), right, *span)?
            }
        };
        self.assign(&reference, &value, *span)?;
        Ok(value)
    }

    fn unsupported_expression(&self, expr: &Expr) -> Error {
        let span: Span = expr.span();
        let (construct, fix) = match expr {
            Expr::Lit(Lit::BigInt(_)) => ("BigInt", BIGINT_FIX),
            Expr::Lit(_) | Expr::Tpl(_) | Expr::TaggedTpl(_) => {
                ("strings and regular expressions", "Use numbers, such as character codes in a `Uint8Array`.")
            }
            Expr::Class(_) => ("classes", "Use an object literal, and functions that take it."),
            Expr::OptChain(_) => ("`?.`", "Use plain indexing: an index that is out of range reads 0."),
            Expr::Await(_) | Expr::Yield(_) => {
                ("`await` and `yield`", "Compute the value first, and pass it as an argument.")
            }
            _ => ("this expression", "Use arithmetic, arrays and calls."),
        };
        self.unsupported(span, construct, fix)
    }
}
