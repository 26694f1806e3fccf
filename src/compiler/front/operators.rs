//! Binary operators.

use super::Lowering;
use super::values::Val;
use crate::compiler::ir::{MathFn, Op, Scalar, Term};
use crate::error::Result;
use swc_common::Span;
use swc_ecma_ast::{BinaryOp, Expr};

impl<'a> Lowering<'a> {
    /// `right` is not evaluated yet, since some operators skip it.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Val<'a>,
        left_span: Span,
        right: &'a Expr,
        span: Span,
    ) -> Result<Val<'a>> {
        use BinaryOp::*;
        let needs_right = match op {
            LogicalAnd => self.is_truthy(&left),
            LogicalOr => !self.is_truthy(&left),
            NullishCoalescing => self.is_nullish(&left),
            EqEq | NotEq | EqEqEq | NotEqEq => {
                let right = self.expression(right)?;
                let equal = self.equals(&left, &right, matches!(op, EqEqEq | NotEqEq), span)?;
                return Ok(if matches!(op, EqEq | EqEqEq) { equal } else { !equal }.into());
            }
            In | InstanceOf => {
                return Err(self.unsupported(span, &format!("`{op}`"), "Compare an index with the array's `length`."));
            }
            _ => {
                let left = self.number(&left, left_span)?;
                return Ok(arithmetic(op, left, self.operand(right)?).into());
            }
        };
        self.merge(
            needs_right,
            span,
            |this, needs_right| if needs_right { this.expression(right) } else { Ok(left.clone()) },
        )
    }

    pub(super) fn equals(&mut self, left: &Val<'a>, right: &Val<'a>, is_strict: bool, span: Span) -> Result<Term<'a>> {
        Ok(match (left, right) {
            (Val::Primitive(a), Val::Primitive(b)) if is_strict => {
                a.tag.eq(b.tag) & (a.number.eq(b.number) | a.is_undefined())
            }
            (Val::Primitive(a), Val::Primitive(b)) => {
                (a.is_nullish() | b.is_nullish()).select(a.is_nullish() & b.is_nullish(), a.number.eq(b.number))
            }
            (Val::List(a), Val::List(b)) => self.b.get(a.identity).eq(self.b.get(b.identity)),
            (Val::View(a), Val::View(b))
                if a.arrays.iter().chain(&*b.arrays).all(|array| self.arrays[*array].is_local()) =>
            {
                a.which.eq(b.which)
            }
            (Val::Primitive(nullish), other) | (other, Val::Primitive(nullish)) if nullish.is_surely_nullish() => {
                let is_same_kind = !(self.is_undefined(other) ^ nullish.is_undefined());
                self.is_nullish(other) & (is_same_kind | self.b.constant(!is_strict))
            }
            _ => self.number(left, span)?.eq(self.number(right, span)?),
        })
    }
}

fn arithmetic<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let bits = |number: Term<'a>| number.unary(Op::Wrap);
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::Mod => a.binary(Op::Rem, b),
        BinaryOp::Exp => power(a, b),
        BinaryOp::Lt => a.lt(b),
        BinaryOp::LtEq => a.le(b),
        BinaryOp::Gt => a.gt(b),
        BinaryOp::GtEq => a.ge(b),
        BinaryOp::BitAnd => bits(a) & bits(b),
        BinaryOp::BitOr => bits(a) | bits(b),
        BinaryOp::BitXor => bits(a) ^ bits(b),
        BinaryOp::LShift => bits(a) << (bits(b) & 31),
        BinaryOp::RShift => bits(a) >> (bits(b) & 31),
        BinaryOp::ZeroFillRShift => bits(a).shr_unsigned(bits(b) & 31).unary(Op::ConvertUnsigned(Scalar::F64)),
        _ => unreachable!("`{op}` is not arithmetic"),
    }
}

/// A square is written as a product, which stays an integer where its base is one.
pub fn power<'a>(base: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    match exponent.constant() {
        Some(exponent) if exponent.number() == 2.0 => base * base,
        _ => base.binary(Op::Math(MathFn::Pow), exponent),
    }
}
