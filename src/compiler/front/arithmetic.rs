//! JavaScript's operators on numbers. The builder folds constants, so `shapes` evaluates with these too.

use super::untyped::{BinaryOp, UnaryOp};
use crate::compiler::ir::{MathFn, Op, Scalar, Term};

pub fn binary<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let bits = |number: Term<'a>| number.unary(Op::Wrap);
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a.binary(Op::Rem, b),
        BinaryOp::Power => power(a, b),
        BinaryOp::Less => a.lt(b),
        BinaryOp::LessOrEqual => a.le(b),
        BinaryOp::Greater => a.gt(b),
        BinaryOp::GreaterOrEqual => a.ge(b),
        BinaryOp::LooseEqual | BinaryOp::StrictEqual => a.eq(b),
        BinaryOp::And => bits(a) & bits(b),
        BinaryOp::Or => bits(a) | bits(b),
        BinaryOp::Xor => bits(a) ^ bits(b),
        BinaryOp::ShiftLeft => bits(a) << (bits(b) & 31),
        BinaryOp::ShiftRight => bits(a) >> (bits(b) & 31),
        BinaryOp::ShiftRightUnsigned => bits(a).shr_unsigned(bits(b) & 31).unary(Op::ConvertUnsigned(Scalar::F64)),
        BinaryOp::InstanceOf => unreachable!("`instanceof` is not arithmetic"),
    }
}

/// For `-`, `+` and `~`.
pub fn unary(op: UnaryOp, a: Term<'_>) -> Term<'_> {
    match op {
        UnaryOp::Minus => -a,
        UnaryOp::BitNot => !a.unary(Op::Wrap),
        _ => a,
    }
}

/// A square is written as a product, which stays an integer where its base is one.
pub fn power<'a>(base: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    match exponent.constant() {
        Some(exponent) if exponent.number() == 2.0 => base * base,
        _ => base.binary(Op::Math(MathFn::Pow), exponent),
    }
}
