//! The circular functions and their inverses.

use super::series::{alternating, factorial};
use super::{Math, Pair};
use crate::compiler::MulAdd;
use crate::compiler::ir::{Buffer, BufferId, BufferKind, Element, Op, Scalar, Term};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI};

/// The binary digits of 2/pi, from just after the point, in hexadecimal.
const TWO_OVER_PI: &str = "\
    a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921cfe1deb1c\
    b129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f\
    6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab";
/// The same for pi/4.
const PI_OVER_FOUR: &str = "c90fdaa22168c234c4c6628b80dc1cd129024e088a67cc74";
const HALF_PI_REST: f64 = 6.123233995736766e-17;

/// `count` bits from bit `start` on, as an integer.
fn bits(hexadecimal: &str, start: i32, count: i32) -> f64 {
    (start..start + count).fold(0.0, |number, bit| {
        let digit = char::from(hexadecimal.as_bytes()[bit as usize / 4]).to_digit(16).expect("a hexadecimal digit");
        2.0 * number + f64::from(digit >> (3 - bit % 4) & 1)
    })
}

impl<'b> Math<'b> {
    /// For `x >= 0`: the nearest count of quarter turns, and the angle that is left.
    fn reduce(self, x: Term<'b>) -> (Term<'b>, Term<'b>) {
        // With a count below `2^limit`, each piece of pi/2 is taken away with no error that matters.
        let (pieces, limit): (&[i32], i32) = match (self.scalar, self.features.mul_add) {
            (Scalar::F32, MulAdd::Fused) => (&[24, 24, 24], 20),
            (Scalar::F32, _) => (&[11, 11, 11, 24], 13),
            _ => (&[33, 33, 33, 53], 20),
        };
        // Past this, floats are whole. A fused sum rounds just once, which keeps the angle small.
        let whole = 1.5 * 2f64.powi(self.digits() - 1);
        let turns = match self.features.mul_add {
            MulAdd::Fused => self.mul_add(x, FRAC_2_PI, whole) - whole,
            _ => (x * FRAC_2_PI).nearest(),
        };
        // For each piece, it takes the parts of the count that multiply it.
        let take_away = |counts: &[&[Term<'b>]]| {
            let next = |(angle, start): (Term<'b>, i32), (length, parts): (&i32, &&[Term<'b>])| {
                let piece = bits(PI_OVER_FOUR, start, *length) * 2f64.powi(1 - start - length);
                (parts.iter().fold(angle, |angle, part| self.mul_add(*part, -piece, angle)), start + length)
            };
            pieces.iter().zip(counts).fold((x, 0), next).0
        };
        if self.scalar == Scalar::F32 && !self.features.any_angle {
            // In halves, even a large count multiplies the first two pieces exactly. The others are too small for that to matter.
            let Pair { hi, lo } = self.split(turns);
            let angle = take_away(&[&[hi, lo], &[hi, lo], &[turns], &[turns]]);
            return (turns.unary(Op::Index), self.clamp(angle, -1.0, 1.0));
        }
        let angle = take_away(&[&[turns][..]; 4]);
        let b = self.b;
        let done = b.label([self.scalar.into(); 2]);
        let results = b.scope(done, || {
            b.when(turns.ge(2f64.powi(limit)).unary(Op::Rarely), || {
                let (turns, angle) = self.reduce_large(x);
                b.jump(done, &[turns.value, angle.value]);
            });
            b.jump(done, &[turns.value, angle.value]);
        });
        (b.term(results[0]).unary(Op::Truncate), b.term(results[1]))
    }

    /// Multiplies by 2/pi digit by digit, dropping whole turns from each exact partial product.
    fn reduce_large(self, x: Term<'b>) -> (Term<'b>, Term<'b>) {
        let (b, width, count) = (self.b, self.pick(12, 26), self.pick(17, 45));
        let (table, shift) = (self.digit_table(width, count), 2f64.powi(-width));
        let (float, zero) = (self.scalar.into(), self.number(0.0).value);
        let labels = [b.label([Scalar::I32.into(), float, float, float, float]), b.label([float; 3])];
        let results = b.repeat(labels, &[b.constant(0).value, (x * shift).value, zero, zero, zero], None, |params| {
            let [index, scaled, mut turns, hi, lo] = std::array::from_fn(|index| b.term(params[index]));
            b.jump_if(index.ge(count), labels[1], &[turns.value, hi.value, lo.value]);
            let (digit, halves) = (index.unary(Op::Load(table)), self.split(scaled));
            let mut fraction = Pair { hi, lo };
            for product in [halves.hi * digit, halves.lo * digit] {
                let sum = Pair::sum(fraction.hi, product - (product * 0.25).nearest() * 4.0);
                turns = turns + sum.hi.nearest();
                fraction = Pair::sum(sum.hi - sum.hi.nearest(), sum.lo + fraction.lo);
            }
            b.jump(labels[0], &[index + 1, scaled * shift, turns, fraction.hi, fraction.lo].map(|term| term.value));
        });
        let fraction = Pair { hi: b.term(results[1]), lo: b.term(results[2]) };
        let angle = self.pair_product(fraction, self.pair(FRAC_PI_2, HALF_PI_REST));
        (b.term(results[0]), angle.hi + angle.lo)
    }

    fn digit_table(self, width: i32, count: i32) -> BufferId {
        let (name, element) = (format!("two_over_pi_{width}"), self.pick(Element::F32, Element::F64));
        self.b.edit_interface(|interface| {
            let is_it = |buffer: &Buffer| matches!(buffer.kind, BufferKind::Table(..)) && buffer.name == name;
            let existing = interface.buffers.iter().position(is_it);
            existing.map(BufferId::new).unwrap_or_else(|| {
                let digits: Vec<f64> = (0..count).map(|index| bits(TWO_OVER_PI, index * width, width)).collect();
                interface.add_buffer(Buffer::table(&name, element, &digits))
            })
        })
    }

    /// The sine and cosine of an angle up to an eighth of a turn, or the little more that `reduce` may leave.
    fn sin_cos_small(self, angle: Term<'b>) -> (Term<'b>, Term<'b>) {
        let square = angle * angle;
        let tail = |first: i32| {
            self.series(square, [0.0, self.pick(0.73, 0.62)], 0.25, |n| -alternating(n) / factorial(2 * n + first))
        };
        (self.mul_add(angle * square, tail(3), angle), self.mul_add(square, tail(2), 1.0))
    }

    fn sin_of_parts(self, turns: Term<'b>, angle: Term<'b>) -> Term<'b> {
        let (sin, cos) = self.sin_cos_small(angle);
        (turns & 1).eq(0).select(sin, cos) ^ ((turns & 2) << 30).unary(Op::FromTopBits(self.scalar))
    }

    pub(super) fn sin(self, x: Term<'b>) -> Term<'b> {
        let (turns, angle) = self.reduce(x.abs());
        self.sin_of_parts(turns, angle) ^ x.sign_bit()
    }

    pub(super) fn cos(self, x: Term<'b>) -> Term<'b> {
        let (turns, angle) = self.reduce(x.abs());
        self.sin_of_parts(turns + 1, angle)
    }

    pub(super) fn tan(self, x: Term<'b>) -> Term<'b> {
        let (turns, angle) = self.reduce(x.abs());
        let ((sin, cos), is_even) = (self.sin_cos_small(angle), (turns & 1).eq(0));
        (is_even.select(sin, -cos) / is_even.select(cos, sin)) ^ x.sign_bit()
    }

    /// `sqrt(1 - x^2)`, without cancellation near 1.
    pub(super) fn cathetus(self, x: Term<'b>) -> Term<'b> {
        ((1.0 - x) * (1.0 + x)).sqrt()
    }

    pub(super) fn atan2(self, y: Term<'b>, x: Term<'b>) -> Term<'b> {
        let (rise, run) = (y.abs(), x.abs());
        let is_steep = rise.gt(run);
        let slope = (is_steep.select(run, rise) / is_steep.select(rise, run))
            .unless(rise.eq(run), 1.0)
            .unless(rise.eq(0.0) & run.ge(0.0), 0.0);
        // Past a half, the angle is measured back from the diagonal.
        let is_diagonal = slope.gt(0.5);
        let t = slope.unless(is_diagonal, (slope - 1.0) / (slope + 1.0));
        let tail = self.series(t * t, [0.0, 0.25], 1.0, |n| -alternating(n) / f64::from(2 * n + 3));
        let angle = self.mul_add(t * (t * t), tail, t);
        let from = |origin: f64, angle: Term<'b>| {
            let origin = self.pair(origin, HALF_PI_REST * (origin / FRAC_PI_2));
            origin.hi + (origin.lo + angle)
        };
        let angle = angle.unless(is_diagonal, from(FRAC_PI_4, angle));
        let angle = angle.unless(is_steep, from(FRAC_PI_2, -angle));
        angle.unless(x.top_bits().lt(0), from(PI, -angle)) | y.sign_bit()
    }
}
