//! `Math`, written once in IR for float32 and float64. It vectorises like any other code, and GL
//! gets JavaScript's edge cases and accuracy instead of the driver's.

mod basic;
mod exponential;
mod power;
mod series;
mod trigonometric;

use super::ir::{Builder, Constant, IntoTerm, MathFn, Op, Scalar, Term};
use super::{Features, MulAdd};

/// The library for one float type on one target.
#[derive(Clone, Copy)]
pub struct Math<'b> {
    b: &'b Builder,
    scalar: Scalar,
    features: Features,
}

/// An unevaluated sum, with about twice the digits of one float.
#[derive(Clone, Copy)]
struct Pair<'b> {
    hi: Term<'b>,
    lo: Term<'b>,
}

impl<'b> Math<'b> {
    pub fn new(b: &'b Builder, scalar: Scalar, features: Features) -> Self {
        Math { b, scalar, features }
    }

    /// Functions of one argument ignore `y`.
    pub fn call(self, function: MathFn, x: Term<'b>, y: Term<'b>) -> Term<'b> {
        match function {
            MathFn::Acos => self.atan2(self.cathetus(x), x),
            MathFn::Acosh => self.acosh(x),
            MathFn::Asin => self.atan2(x, self.cathetus(x)),
            MathFn::Asinh => self.asinh(x),
            MathFn::Atan => self.atan2(x, self.number(1.0)),
            MathFn::Atan2 => self.atan2(x, y),
            MathFn::Atanh => self.atanh(x),
            MathFn::Cbrt => self.cbrt(x),
            MathFn::Cos => self.cos(x),
            MathFn::Cosh => self.cosh(x),
            MathFn::Exp => self.exp(x),
            MathFn::Expm1 => self.expm1(x),
            MathFn::Hypot => self.hypot(x, y),
            MathFn::Log => self.log(x),
            MathFn::Log10 => self.log10(x),
            MathFn::Log1p => self.log1p(x),
            MathFn::Log2 => self.log2(x),
            MathFn::Pow => self.pow(x, y),
            MathFn::Round => self.round(x),
            MathFn::Sign => x.unless(x.abs().gt(0.0), x.sign_bit() | 1.0),
            MathFn::Sin => self.sin(x),
            MathFn::Sinh => self.sinh(x),
            MathFn::Tan => self.tan(x),
            MathFn::Tanh => self.tanh(x),
        }
    }

    fn pick<T>(self, single: T, double: T) -> T {
        if self.scalar == Scalar::F32 { single } else { double }
    }

    /// Bits of precision, the hidden one included.
    fn digits(self) -> i32 {
        self.pick(24, 53)
    }

    fn bias(self) -> i32 {
        self.pick(127, 1023)
    }

    fn number(self, number: f64) -> Term<'b> {
        self.b.constant(Constant::of(self.scalar, number))
    }

    fn bit_pattern(self, bits: u64) -> Term<'b> {
        self.b.constant(Constant { scalar: self.scalar, bits: bits & self.pick(u32::MAX.into(), u64::MAX) })
    }

    /// The constant `hi + lo`, given as two doubles.
    fn pair(self, hi: f64, lo: f64) -> Pair<'b> {
        let rounded = Constant::of(self.scalar, hi).number();
        Pair { hi: self.number(rounded), lo: self.number(hi - rounded + lo) }
    }

    fn mul_add(self, a: Term<'b>, b: impl IntoTerm<'b>, c: impl IntoTerm<'b>) -> Term<'b> {
        match self.features.mul_add {
            MulAdd::Absent => a * b + c,
            _ => self.b.apply(Op::MulAdd, &[a.value, b.like(a).value, c.like(a).value]),
        }
    }

    /// A power series, cut to the fewest terms that stay within `ulps` of it on `range`.
    fn series(self, x: Term<'b>, range: [f64; 2], ulps: f64, coefficient: impl Fn(i32) -> f64) -> Term<'b> {
        let coefficients =
            series::economize((0..32).map(coefficient).collect(), range, ulps * 2f64.powi(-self.digits()));
        let (highest, rest) = coefficients.split_last().expect("a series has a term");
        rest.iter().rev().fold(self.number(*highest), |sum, coefficient| self.mul_add(sum, x, *coefficient))
    }

    /// Keeps NaN.
    fn clamp(self, x: Term<'b>, lo: f64, hi: f64) -> Term<'b> {
        self.number(hi).binary(Op::Lesser, self.number(lo).binary(Op::Greater, x))
    }

    /// For an integer `n` within the exponents of normal numbers.
    fn power_of_two(self, n: Term<'b>) -> Term<'b> {
        ((n + self.bias()) << self.pick(23, 20)).unary(Op::FromTopBits(self.scalar))
    }

    /// The integer exponent of a positive normal number.
    fn exponent(self, x: Term<'b>) -> Term<'b> {
        (x.top_bits() >> self.pick(23, 20)) - self.bias()
    }

    /// `x * 2^n` for a whole float `n`. Two steps reach the subnormals and infinity.
    fn scale(self, x: Term<'b>, n: Term<'b>) -> Term<'b> {
        let n = n.unary(Op::Truncate);
        x * self.power_of_two(n >> 1) * self.power_of_two(n - (n >> 1))
    }

    /// Two halves that are short enough for their products to be exact.
    fn split(self, x: Term<'b>) -> Pair<'b> {
        let hi = x & self.bit_pattern(u64::MAX << self.pick(12, 27));
        Pair { hi, lo: x - hi }
    }

    fn exact_product(self, a: Term<'b>, b: Term<'b>) -> Pair<'b> {
        let hi = a * b;
        if self.features.mul_add == MulAdd::Fused {
            return Pair { hi, lo: self.mul_add(a, b, -hi) };
        }
        let (a, b) = (self.split(a), self.split(b));
        Pair { hi, lo: (a.hi * b.hi - hi) + a.hi * b.lo + a.lo * b.hi + a.lo * b.lo }
    }

    fn pair_product(self, a: Pair<'b>, b: Pair<'b>) -> Pair<'b> {
        let Pair { hi, lo } = self.exact_product(a.hi, b.hi);
        Pair { hi, lo: self.mul_add(a.hi, b.lo, self.mul_add(a.lo, b.hi, lo)) }
    }
}

impl<'b> Pair<'b> {
    fn sum(a: Term<'b>, b: Term<'b>) -> Self {
        let hi = a + b;
        let from_b = hi - a;
        Pair { hi, lo: (a - (hi - from_b)) + (b - from_b) }
    }

    /// As `sum`, when `larger` is 0 or no smaller than `smaller`.
    fn ordered_sum(larger: Term<'b>, smaller: Term<'b>) -> Self {
        let hi = larger + smaller;
        Pair { hi, lo: smaller - (hi - larger) }
    }
}
