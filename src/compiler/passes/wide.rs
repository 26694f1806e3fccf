//! Whole numbers of up to 53 bits as two 32-bit words, for `(a * b + c) % m` where doubles are slow or absent.

use crate::compiler::ir::{Op, Scalar, Term};

/// Unsigned.
#[derive(Clone, Copy)]
pub struct Wide<'b> {
    high: Term<'b>,
    low: Term<'b>,
}

impl<'b> Wide<'b> {
    /// `remainder` works with numbers below twice the modulus, which must fit a word.
    pub const LARGEST_MODULUS: f64 = 2147483648.0;

    pub fn of(low: Term<'b>) -> Self {
        Wide { high: low.builder.constant(0), low }
    }

    pub fn product(a: Term<'b>, b: Term<'b>) -> Self {
        Wide { high: a.binary(Op::MulHigh, b), low: a * b }
    }

    pub fn plus(self, other: Self) -> Self {
        let (high, low) = (self.high + other.high, self.low + other.low);
        Wide { high: high.unless(low.below(self.low), high + 1), low }
    }

    /// Long division, by digits of 16 bits. A float32 quotient guesses each. The guess is biased to be right or
    /// one too small, and the bias is far more than any device's division is off by.
    pub fn remainder(self, modulus: Term<'b>) -> Term<'b> {
        let float = |word: Term<'b>| word.unary(Op::ConvertUnsigned(Scalar::F32));
        let next = |rest: Term<'b>, digit: Term<'b>| {
            let quotient = (float(rest) * 65536.0 + float(digit)) / float(modulus);
            let guess = (quotient - 0.5).unary(Op::Truncate);
            let rest = (rest << 16) + digit - guess * modulus;
            rest.unless(!rest.below(modulus), rest - modulus)
        };
        [self.low.shr_unsigned(16), self.low & 0xffff]
            .into_iter()
            .fold(self.high.binary(Op::RemUnsigned, modulus), next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::ir::{Builder, Interface};

    #[test]
    fn the_remainder_is_exact() {
        let builder = Builder::new(Interface::default());
        let word = |number: u32| builder.constant(number as i32);
        let factors = [0, 1, 16807, 65535, 65536, 94_906_265, 1_000_000_006, 0x7fff_ffff, u32::MAX];
        for modulus in [1, 2, 3, 65537, 998_244_353, 1_000_000_007, 0x7fff_ffff, 0x8000_0000] {
            for (a, b) in factors.into_iter().flat_map(|a| factors.map(|b| (a, b))) {
                let actual = Wide::product(word(a), word(b)).plus(Wide::of(word(a))).remainder(word(modulus));
                let expected = (u64::from(a) * u64::from(b) + u64::from(a)) % u64::from(modulus);
                assert_eq!(actual.constant().unwrap().bits, expected, "{a} * {b} % {modulus}");
            }
        }
    }
}
