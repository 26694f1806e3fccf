//! `pow` and the functions whose results users expect to be whole: `log2`, `log10` and `cbrt`.

use super::exponential::LOG_RANGE;
use super::{Math, Pair};
use crate::compiler::ir::Term;
use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

impl<'b> Math<'b> {
    /// With the extra digits that `pow` needs, since its exponent multiplies any error here.
    fn log2_pair(self, x: Term<'b>) -> Pair<'b> {
        let (exponent, mantissa) = self.log_parts(x);
        let (f, sum) = (mantissa - 1.0, Pair::ordered_sum(self.number(1.0), mantissa));
        let s = f / sum.hi;
        let product = self.exact_product(s, sum.hi);
        let s_error = (f - product.hi - product.lo - s * sum.lo) / sum.hi;

        // ln m = 2s + 2s^3/3 + 2s^5/5 + ..., where only the first two terms need pairs.
        let square = self.exact_product(s, s);
        let cube = self.exact_product(square.hi, s);
        let cube = Pair { lo: self.mul_add(square.lo, s, cube.lo), ..cube };
        let second = self.pair_product(cube, self.pair(2.0 / 3.0, 3.700743415417188e-17));
        let tail = cube.hi * square.hi * self.series(square.hi, LOG_RANGE, 1.0, |n| 2.0 / f64::from(2 * n + 5));
        let leading = Pair::ordered_sum(s + s, second.hi);
        let small = self.mul_add(s_error + s_error, square.hi + 1.0, leading.lo + second.lo) + tail;

        let fraction =
            self.pair_product(Pair::ordered_sum(leading.hi, small), self.pair(LOG2_E, 2.0355273740931033e-17));
        let total = Pair::ordered_sum(exponent, fraction.hi);
        Pair { lo: total.lo + fraction.lo, ..total }
    }

    pub(super) fn log2(self, x: Term<'b>) -> Term<'b> {
        let Pair { hi, lo } = self.log2_pair(x);
        self.with_log_edges(x, hi + lo)
    }

    pub(super) fn log10(self, x: Term<'b>) -> Term<'b> {
        let Pair { hi, lo } = self.pair_product(self.log2_pair(x), self.pair(LOG10_2, -2.8037281277851704e-18));
        self.with_log_edges(x, hi + lo)
    }

    pub(super) fn cbrt(self, x: Term<'b>) -> Term<'b> {
        let a = x.abs();
        let rough = self.exp(self.log(a) * (1.0 / 3.0));
        let root = self.mul_add(a / (rough * rough) - rough, 1.0 / 3.0, rough);
        let whole = root.nearest();
        let root = root.unless((whole * whole * whole).eq(a), whole);
        (a.gt(0.0) & a.lt(f64::INFINITY)).select(root | x.sign_bit(), x)
    }

    fn constant_power(self, x: Term<'b>, exponent: f64) -> Option<Term<'b>> {
        Some(match exponent {
            0.0 => self.number(1.0),
            0.5 => x.sqrt().abs().unless(x.eq(f64::NEG_INFINITY), f64::INFINITY),
            1.0 => x,
            -1.0 => self.divide(self.number(1.0), x),
            2.0 | 4.0 => self.constant_power(x * x, exponent / 2.0)?,
            3.0 | 5.0 => self.constant_power(x, exponent - 1.0)? * x,
            _ => return None,
        })
    }

    pub(super) fn pow(self, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        if let Some(power) = y.constant().and_then(|exponent| self.constant_power(x, exponent.number())) {
            return power;
        }
        let a = x.abs();
        let logarithm = self.log2_pair(a);
        let factor = self.clamp(y, -1e20, 1e20);
        let product = self.exact_product(logarithm.hi, factor);
        let limit = self.pick(160.0, 1100.0);
        let exponent = self.clamp(product.hi, -limit, limit);
        let n = exponent.nearest();
        let fraction = exponent - n + self.clamp(self.mul_add(logarithm.lo, factor, product.lo), -0.01, 0.01);
        let power = self.scale(self.expm1_small(fraction * LN_2) + 1.0, n);

        let is_whole = |number: Term<'b>| number.floor().eq(number);
        let power = power.unless(is_whole(a) & is_whole(y) & y.gt(0.0), power.nearest());
        let extreme = (a.eq(0.0) ^ y.gt(0.0)).select(self.number(f64::INFINITY), 0.0);
        let power = power.unless(a.eq(0.0) | a.eq(f64::INFINITY), extreme);
        let signed = power.unless(is_whole(y) & !is_whole(y * 0.5), power | x.sign_bit());
        let has_no_root = x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !is_whole(y);
        let is_undefined = has_no_root | x.is_nan() | y.is_nan() | (a.eq(1.0) & y.abs().eq(f64::INFINITY));
        signed.unless(is_undefined, f64::NAN).unless(y.eq(0.0), 1.0)
    }
}
