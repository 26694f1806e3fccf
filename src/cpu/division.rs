//! Division of float32 lanes by a constant, as two multiplications that give the same bits.
//!
//! The divider takes about twenty times as long as a multiplier. Write `1 / d` as `hi + lo`, two
//! floats. Then `fma(x, hi, x * lo)` rounds a number that is within 2^-46 of `x / d`, relatively.
//! If the digits of `d` are an odd number below 2^20, then `x / d` is further than 2^-45 from any
//! point at which rounding goes the other way, so both round alike. `hi` is rounded down, which
//! makes `lo` positive, and so zeros keep their sign and infinities stay infinite.

use super::vectorize::Vectorizer;
use crate::compiler::ir::*;

/// Below this, `x * lo` may be subnormal, and lose digits.
const LEAST_DIVIDEND: f32 = 1.0 / (1u64 << 60) as f32;

/// `hi` and `lo`, if the argument above holds for `divisor`.
fn reciprocal(divisor: f32) -> Option<[f32; 2]> {
    let exact = f64::from(divisor).recip();
    let hi = if f64::from(exact as f32) > exact { (exact as f32).next_down() } else { exact as f32 };
    let has_few_digits = divisor.to_bits().trailing_zeros() >= 4;
    let lo = (exact - f64::from(hi)) as f32;
    (has_few_digits && (1.0..1e6).contains(&divisor) && lo > 0.0).then_some([hi, lo])
}

/// Whether the division `value` has such a form. `may_assume` says that the step can give up at it.
pub fn has_faster_form(program: &Program, value: Value, may_assume: bool) -> bool {
    let [dividend, divisor] = [0, 1].map(|operand| program.def(value).args[operand]);
    let divisor = program.constant(divisor).filter(|divisor| divisor.scalar == Scalar::F32);
    divisor.is_some_and(|divisor| reciprocal(divisor.number() as f32).is_some())
        && (may_assume || is_whole(program, dividend))
}

fn is_whole(program: &Program, float: Value) -> bool {
    let def = program.def(float);
    matches!(def.op, Op::Convert(_) | Op::ConvertUnsigned(_)) && program.scalar(def.args[0]) == Scalar::I32
}

impl<'a> Vectorizer<'a> {
    pub fn quotient_without_division(&self, value: Value) -> Option<Term<'a>> {
        let (b, old) = (self.map.b, self.map.old);
        if !self.has_mul_add || !has_faster_form(old, value, self.analysis.may_assume(value)) {
            return None;
        }
        let [dividend, divisor] = [0, 1].map(|operand| old.def(value).args[operand]);
        let [hi, lo] = reciprocal(old.constant(divisor)?.number() as f32)?.map(f64::from);
        let x = self.vector(dividend);
        if !is_whole(old, dividend) {
            // Doubling the bits drops the sign, and taking 1 away makes 0 the largest of all.
            let bits = x.top_bits();
            let is_tiny = (bits + bits - 1).below(2 * LEAST_DIVIDEND.to_bits() as i32);
            self.require(!(self.mask() & is_tiny).unary(Op::Any));
        }
        Some(b.apply(Op::MulAdd, &[x.value, hi.like(x).value, (x * lo).value]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_products_round_as_the_division_does() {
        for divisor in [1.5, 3.0, 7.0, 12.0, 255.0, 768.0, 1000.0, 65535.0, 999_983.0] {
            let [hi, lo] = reciprocal(divisor).unwrap();
            let every_mantissa = (1f32.to_bits()..2f32.to_bits()).map(f32::from_bits);
            let edges = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, LEAST_DIVIDEND, -1.7 * LEAST_DIVIDEND];
            for x in every_mantissa.chain(edges) {
                assert_eq!(x.mul_add(hi, x * lo).to_bits(), (x / divisor).to_bits(), "{x} / {divisor}");
            }
        }
        assert_eq!([0.5, 1.1, -3.0, 3e6, f32::NAN].map(reciprocal), [None; 5]);
    }
}
