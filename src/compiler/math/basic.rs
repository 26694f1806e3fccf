//! Operators and simple functions whose machine versions differ from JavaScript's.

use super::Math;
use crate::compiler::ir::{Op, Scalar, Term};

impl<'b> Math<'b> {
    pub fn min(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        match y.constant().map(|constant| constant.number()) {
            Some(bound) if bound.abs() > 0.0 => y.binary(Op::Lesser, x),
            // The two orders differ only for NaN and for zeros, where the union of their bits is right.
            _ => x.binary(Op::Lesser, y) | y.binary(Op::Lesser, x),
        }
    }

    pub fn max(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        match y.constant() {
            Some(bound) if bound.number().abs() > 0.0 => y.binary(Op::Greater, x),
            Some(bound) if bound.bits == 0 => y.binary(Op::Greater, x).abs(),
            _ => -self.min(-x, -y),
        }
    }

    pub(super) fn round(self, x: Term<'b>) -> Term<'b> {
        let above = x.unary(Op::Ceil);
        above.unless((above - 0.5).gt(x), above - 1.0)
    }

    pub fn wrap_to_int(self, x: Term<'b>) -> Term<'b> {
        let (whole, modulus) = (x.unary(Op::Trunc), 2f64.powi(32));
        let wrapped = whole - (whole * modulus.recip()).nearest() * modulus;
        // `Index` turns 2^31 into -2^31, which is the same modulo 2^32.
        wrapped.eq(wrapped).select(wrapped, 0.0).unary(Op::Index)
    }

    pub fn divide(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        if let Some(divisor) = y.constant().filter(|divisor| divisor.is_power_of_two()) {
            return x * divisor.number().recip();
        }
        x / y
    }

    /// Exact, like JavaScript's: long division, with digits short enough to multiply exactly.
    pub fn remainder(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        let (b, dividend, divisor) = (self.b, x.abs(), y.abs());
        let is_defined = dividend.lt(f64::INFINITY) & divisor.gt(0.0);
        if let Some(constant) =
            divisor.constant().filter(|constant| constant.is_power_of_two() && constant.number() >= 1.0)
        {
            return (dividend - (dividend * constant.number().recip()).floor() * divisor) | x.sign_bit();
        }
        let largest_digit = 2f64.powi(self.pick(11, 25));
        let (float, zero) = (self.scalar.into(), b.constant(0).value);
        let (repeat, exit) = (b.label([float, float, Scalar::I32.into()]), b.label([float]));
        let init = [is_defined.select(dividend, f64::NAN).value, divisor.value, zero];
        let rest = b.repeat([repeat, exit], &init, None, |params| {
            let (rest, scaled) = (b.term(params[0]), b.term(params[1]));
            // No operands need this many turns. A device that divides worse than its probe showed must not hang.
            if self.features.bounds_library_loops {
                b.jump_if(b.term(params[2]).ge(self.pick(256, 4096)), exit, &[self.number(f64::NAN).value]);
            }
            let ratio = rest / scaled;
            // A bias towards too large a digit, since only that error can be taken back exactly.
            let digit = (ratio + 1.0 / 512.0).floor();
            let parts = self.split(scaled);
            let reduced = rest - digit * parts.hi - digit * parts.lo;
            let reduced = reduced.unless(reduced.lt(0.0), reduced + scaled);
            let is_too_long = ratio.ge(largest_digit);
            let rest = (is_too_long | !rest.ge(scaled)).select(rest, reduced);
            b.jump_if(!rest.ge(divisor), exit, &[rest.value]);
            let excess = self.power_of_two(self.exponent(self.clamp(ratio, 1.0, 1e37))) * (2.0 / largest_digit);
            b.jump(
                repeat,
                &[rest.value, is_too_long.select(scaled * excess, divisor).value, (b.term(params[2]) + 1).value],
            );
        });
        b.term(rest[0]).abs() | x.sign_bit()
    }

    pub(super) fn hypot(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        let larger = x.abs().binary(Op::Greater, y.abs());
        let (edge, step) = (2f64.powi(self.pick(50, 450)), 2f64.powi(self.pick(90, 600)));
        let scale = |up: f64| self.number(1.0).unless(larger.lt(edge.recip()), up).unless(larger.gt(edge), up.recip());
        let (a, b) = (x * scale(step), y * scale(step));
        let length = self.mul_add(a, a, b * b).sqrt() * scale(step.recip());
        length.unless(x.abs().eq(f64::INFINITY) | y.abs().eq(f64::INFINITY), f64::INFINITY)
    }
}
