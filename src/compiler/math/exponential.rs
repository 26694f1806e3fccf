//! `exp`, `log` and the hyperbolic functions.

use super::Math;
use super::series::factorial;
use crate::compiler::ir::{Op, Term};
use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// `((m - 1) / (m + 1))^2` for a mantissa `m` between the roots of 1/2 and 2.
pub(super) const LOG_RANGE: [f64; 2] = [0.0, 0.0295];

impl<'b> Math<'b> {
    /// `ln 2` as a short part, whose product with any exponent is exact, and the rest.
    fn ln2_parts(self) -> (f64, f64) {
        let unit = 2f64.powi(self.pick(15, 32));
        let short = (LN_2 * unit).floor() / unit;
        (short, LN_2 - short + 2.3190468138462996e-17)
    }

    /// `e^r - 1` for `|r|` up to half of `ln 2`.
    pub(super) fn expm1_small(self, r: Term<'b>) -> Term<'b> {
        self.mul_add(r * r, self.series(r, [-0.35, 0.35], 2.0, |n| 1.0 / factorial(n + 2)), r)
    }

    /// `n` and `p` such that `e^x = 2^n (1 + p)`.
    fn exp_parts(self, x: Term<'b>) -> (Term<'b>, Term<'b>) {
        let limit = self.pick(110.0, 760.0);
        let x = self.clamp(x, -limit, limit);
        let (n, (short, rest)) = ((x * LOG2_E).nearest(), self.ln2_parts());
        (n, self.expm1_small(self.mul_add(n, -rest, self.mul_add(n, -short, x))))
    }

    pub(super) fn exp(self, x: Term<'b>) -> Term<'b> {
        let (n, p) = self.exp_parts(x);
        self.scale(p + 1.0, n)
    }

    pub(super) fn expm1(self, x: Term<'b>) -> Term<'b> {
        let (n, p) = self.exp_parts(x);
        let power = self.power_of_two(self.clamp(n, -64.0, 64.0).unary(Op::Truncate));
        self.mul_add(power, p, power - 1.0).unless(n.gt(64.0), self.scale(p + 1.0, n)).unless(x.eq(0.0), x)
    }

    /// `e^x / 2`, which is finite a little longer than `e^x`.
    fn half_exp(self, x: Term<'b>) -> Term<'b> {
        let (n, p) = self.exp_parts(x);
        self.scale(p + 1.0, n - 1.0)
    }

    pub(super) fn sinh(self, x: Term<'b>) -> Term<'b> {
        let t = self.expm1(x.abs());
        (0.5 * (t + t / (t + 1.0))).unless(x.abs().gt(20.0), self.half_exp(x.abs())) | x.sign_bit()
    }

    pub(super) fn cosh(self, x: Term<'b>) -> Term<'b> {
        let half = self.half_exp(x.abs());
        half + 0.25 / half
    }

    pub(super) fn tanh(self, x: Term<'b>) -> Term<'b> {
        let t = self.expm1(2.0 * self.number(20.0).binary(Op::Lesser, x.abs()));
        (t / (t + 2.0)).unless(x.abs().gt(self.pick(9.1, 19.1)), 1.0) | x.sign_bit()
    }

    /// `e` and `m` such that `x = 2^e m`, with `m` between the roots of 1/2 and 2.
    pub(super) fn log_parts(self, x: Term<'b>) -> (Term<'b>, Term<'b>) {
        let is_subnormal = x.lt(2f64.powi(1 - self.bias()));
        let normal = x.unless(is_subnormal, x * 2f64.powi(self.digits()));
        let mantissa = (normal & self.bit_pattern((1 << (self.digits() - 1)) - 1)) | 1.0;
        let exponent =
            self.exponent(normal).convert(self.scalar) - is_subnormal.select(self.number(self.digits().into()), 0.0);
        let is_high = mantissa.gt(SQRT_2);
        (exponent + is_high.select(self.number(1.0), 0.0), mantissa.unless(is_high, mantissa * 0.5))
    }

    /// `logarithm`, but for the arguments that have none.
    pub(super) fn with_log_edges(self, x: Term<'b>, logarithm: Term<'b>) -> Term<'b> {
        let edge = x.ge(0.0).select(x, f64::NAN).unless(x.eq(0.0), f64::NEG_INFINITY);
        (x.gt(0.0) & x.lt(f64::INFINITY)).select(logarithm, edge)
    }

    pub(super) fn log(self, x: Term<'b>) -> Term<'b> {
        // ln m = 2 atanh s, and 2s = f - s f keeps the leading term exact.
        let (exponent, mantissa) = self.log_parts(x);
        let f = mantissa - 1.0;
        let s = f / (mantissa + 1.0);
        let tail = self.series(s * s, LOG_RANGE, 16.0, |n| 2.0 / f64::from(2 * n + 3));
        let (short, rest) = self.ln2_parts();
        let small = self.mul_add(s, self.mul_add(s * s, tail, -f), exponent * rest);
        self.with_log_edges(x, self.mul_add(exponent, short, f + small))
    }

    pub(super) fn log1p(self, x: Term<'b>) -> Term<'b> {
        let sum = x + 1.0;
        let lost = (sum.gt(0.0) & sum.lt(1e30)).select((x - (sum - 1.0)) / sum, 0.0);
        (self.log(sum) + lost).unless(sum.eq(1.0), x)
    }

    /// `log1p(near)`, or `ln 2x` once `x` is so large that its square might overflow.
    fn inverse_hyperbolic(self, x: Term<'b>, near: Term<'b>) -> Term<'b> {
        let is_far = x.gt(1e17);
        self.log1p(is_far.select(x, near)) + is_far.select(self.number(LN_2), 0.0)
    }

    pub(super) fn asinh(self, x: Term<'b>) -> Term<'b> {
        let a = x.abs();
        self.inverse_hyperbolic(a, a + a * a / (self.mul_add(a, a, 1.0).sqrt() + 1.0)) | x.sign_bit()
    }

    pub(super) fn acosh(self, x: Term<'b>) -> Term<'b> {
        let t = x - 1.0;
        self.inverse_hyperbolic(x, t + self.mul_add(t, t, t + t).sqrt()).unless(t.lt(0.0), f64::NAN)
    }

    pub(super) fn atanh(self, x: Term<'b>) -> Term<'b> {
        let a = x.abs();
        (0.5 * self.log1p((a + a) / (1.0 - a))).unless(a.gt(1.0), f64::NAN) | x.sign_bit()
    }
}
