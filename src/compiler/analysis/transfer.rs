//! The range of an operation's result, from the ranges of its operands.

use super::{Fact, Kind};
use crate::compiler::ir::{MathFn, Op, Scalar};

const INFINITY: f64 = f64::INFINITY;

/// Source programs may still be narrowed to float32, so ranges of fractions allow for its rounding.
const SLACK: f64 = 1.0 / (1 << 20) as f64;

fn span(numbers: impl IntoIterator<Item = f64>) -> Fact {
    numbers.into_iter().fold(Fact::NONE, |fact, number| Fact::whole(fact.lo.min(number), fact.hi.max(number)))
}

fn corners(a: Fact, b: Fact, combine: impl Fn(f64, f64) -> f64) -> Fact {
    span([combine(a.lo, b.lo), combine(a.lo, b.hi), combine(a.hi, b.lo), combine(a.hi, b.hi)])
}

fn negated(a: Fact) -> Fact {
    Fact { lo: -a.hi, hi: -a.lo, negative_zero: a.includes(0.0), ..a }
}

fn absolute(a: Fact) -> Fact {
    Fact { lo: a.lo.max(-a.hi).max(0.0), hi: a.magnitude(), negative_zero: false, ..a }
}

pub fn comparison(op: Op, a: Fact, b: Fact) -> Fact {
    let (always, never) = match op {
        Op::Lt => (a.hi < b.lo, a.lo >= b.hi),
        Op::Le => (a.hi <= b.lo, a.lo > b.hi),
        Op::Eq => (a.lo >= b.hi && a.hi <= b.lo, a.hi < b.lo || a.lo > b.hi),
        _ => (a.lo >= 0.0 && a.hi < b.lo, b.lo >= 0.0 && (a.lo >= b.hi || a.hi < 0.0)),
    };
    match (always && !a.nan && !b.nan, never) {
        (_, true) => Fact::exactly(0.0),
        (true, _) => Fact::exactly(1.0),
        _ => Fact::BOOL,
    }
}

pub fn boolean(op: Op, a: Fact, b: Fact) -> Fact {
    match op {
        Op::Not => Fact::whole(1.0 - a.hi, 1.0 - a.lo),
        Op::And => corners(a, b, f64::min),
        Op::Or => corners(a, b, f64::max),
        Op::Xor => corners(a, b, |x, y| (x - y).abs()),
        Op::Splat | Op::Any => a,
        _ => Fact::BOOL,
    }
}

/// For operations on `i32`. Memory safety rests on these, so a result that may wrap is unknown.
pub fn integer(op: Op, a: Fact, b: Fact) -> Fact {
    let unsigned = |fact: Fact| if fact.lo >= 0.0 { fact } else { Fact::U32 };
    let count = if b.fits(Fact::whole(0.0, 31.0)) { b } else { Fact::whole(0.0, 31.0) };
    let shifted_right = |x: f64, count: f64| (x / count.exp2()).floor();
    let all_bits = || ((a.magnitude().max(b.magnitude()) as u64 + 1).next_power_of_two() - 1) as f64;
    let result = match op {
        Op::Splat => a,
        Op::Add => corners(a, b, |x, y| x + y),
        Op::Sub => corners(a, b, |x, y| x - y),
        Op::Mul => corners(a, b, |x, y| x * y),
        Op::Min => corners(a, b, f64::min),
        Op::Max => corners(a, b, f64::max),
        Op::Neg => Fact::whole(-a.hi, -a.lo),
        Op::Abs => absolute(a),
        Op::Not => Fact::whole(-a.hi - 1.0, -a.lo - 1.0),
        Op::And if a.lo >= 0.0 || b.lo >= 0.0 => Fact::whole(0.0, unsigned(a).hi.min(unsigned(b).hi)),
        Op::Or | Op::Xor if a.lo >= 0.0 && b.lo >= 0.0 => Fact::whole(0.0, all_bits()),
        Op::And | Op::Or | Op::Xor => Fact::whole(-all_bits() - 1.0, all_bits()),
        Op::Shl if b == count => corners(a, count, |x, count| x * count.exp2()),
        Op::Shr if b == count => corners(a, count, shifted_right),
        Op::ShrUnsigned if b == count => corners(unsigned(a), count, shifted_right),
        Op::DivUnsigned if b.lo >= 1.0 => corners(unsigned(a), b, |x, y| (x / y).floor()),
        Op::RemUnsigned if b.lo >= 1.0 => Fact::whole(0.0, unsigned(a).hi.min(b.hi - 1.0)),
        _ => Fact::I32,
    };
    if result.fits(Fact::I32) { result } else { Fact::I32 }
}

/// For JavaScript's numbers.
pub fn number(op: Op, a: Fact, b: Fact) -> Fact {
    let infinite = |fact: Fact| fact.magnitude() == INFINITY;
    let inherit = |range: Fact, nan: bool, negative_zero: bool| Fact {
        kind: a.kind.max(b.kind),
        nan: nan || a.nan || b.nan,
        negative_zero: negative_zero && range.includes(0.0),
        ..range
    };
    let signed = a.may_be_negative() || b.may_be_negative();
    let rounded = |lo: f64, hi: f64, negative_zero: bool| Fact {
        kind: Kind::Whole,
        ..inherit(Fact::whole(lo, hi), false, negative_zero)
    };
    let fraction = |lo: f64, hi: f64, nan: bool| Fact { lo, hi, nan: nan || a.nan || b.nan, ..Fact::ANY };
    match op {
        Op::Neg => negated(a),
        Op::Abs => absolute(a),
        Op::Sub => number(Op::Add, a, negated(b)),
        Op::Add => {
            let slack =
                |x: f64, y: f64| if a.kind.max(b.kind) == Kind::Whole { 0.0 } else { (x.abs() + y.abs()) * SLACK };
            let lo = (a.lo + b.lo - if a.lo.min(b.lo) < 0.0 { slack(a.lo, b.lo) } else { 0.0 }).max(-INFINITY);
            let hi = (a.hi + b.hi + if a.hi.max(b.hi) > 0.0 { slack(a.hi, b.hi) } else { 0.0 }).min(INFINITY);
            let cancels = (a.hi == INFINITY && b.lo == -INFINITY) || (a.lo == -INFINITY && b.hi == INFINITY);
            loosened(inherit(Fact::whole(lo, hi), cancels, a.negative_zero && b.negative_zero))
        }
        Op::Mul => {
            let range = corners(a, b, |x, y| if x == 0.0 || y == 0.0 { 0.0 } else { x * y });
            let nan = (infinite(a) && b.includes(0.0)) || (infinite(b) && a.includes(0.0));
            let opposite = (a.may_be_negative() && b.hi >= 0.0) || (b.may_be_negative() && a.hi >= 0.0);
            inherit(loosened(inherit(range, false, false)), nan, opposite)
        }
        Op::Div if b.includes(0.0) || infinite(b) => Fact { kind: a.kind.max(b.kind).max(Kind::Unknown), ..Fact::ANY },
        Op::Div => {
            let kind = a.kind.max(b.kind).max(Kind::Unknown);
            Fact { kind, ..inherit(loosened(Fact { kind, ..corners(a, b, |x, y| x / y) }), false, signed) }
        }
        Op::Rem => {
            let whole = a.kind.max(b.kind) == Kind::Whole;
            let largest = (b.magnitude() - if whole { 1.0 } else { 0.0 }).max(0.0);
            let range = Fact::whole(a.lo.max(-largest).min(0.0), a.hi.min(largest).max(0.0));
            inherit(range, infinite(a) || b.includes(0.0), a.may_be_negative())
        }
        Op::Min => inherit(corners(a, b, f64::min), false, a.negative_zero || b.negative_zero),
        Op::Max => inherit(corners(a, b, f64::max), false, a.negative_zero || b.negative_zero),
        Op::Floor => rounded(a.lo.floor(), a.hi.floor(), a.negative_zero),
        Op::Ceil | Op::Trunc | Op::Math(MathFn::Round) => rounded(a.lo.floor(), a.hi.ceil(), signed),
        Op::Math(MathFn::Sign) => rounded(if a.lo < 0.0 { -1.0 } else { 0.0 }, 1.0, a.negative_zero),
        Op::Sqrt => loosened(fraction(a.lo.max(0.0).sqrt(), a.hi.max(0.0).sqrt(), a.lo < 0.0)),
        Op::Math(MathFn::Sin | MathFn::Cos) => loosened(fraction(-1.0, 1.0, infinite(a))),
        Op::Math(MathFn::Pow) if a.kind.max(b.kind) == Kind::Whole && b.lo >= 0.0 && !a.nan && !b.nan => {
            let largest = a.magnitude().max(1.0).powf(b.hi);
            let lo = if a.lo < 0.0 { -largest } else { a.lo.min(1.0) };
            loosened(inherit(Fact::whole(lo, largest), infinite(b), a.negative_zero))
        }
        Op::Math(MathFn::Pow) => Fact { kind: a.kind.max(b.kind).max(Kind::Unknown), ..Fact::ANY },
        _ => Fact::ANY,
    }
}

/// Past 2^24 a float32 is rounded, perhaps upwards: `Math.fround(2 ** 32 - 1)` no longer fits 32 bits.
pub fn converted(a: Fact, to: Scalar) -> Fact {
    if to != Scalar::F32 || (a.kind == Kind::Whole && a.magnitude() <= Fact::EXACT_IN_F32) {
        return a;
    }
    if a.kind == Kind::Whole && a.magnitude() < Fact::EXACT_IN_F64 {
        return Fact { lo: f64::from(a.lo as f32), hi: f64::from(a.hi as f32), ..a };
    }
    Fact { negative_zero: a.may_be_negative(), ..loosened(Fact { kind: a.kind.max(Kind::Unknown), ..a }) }
}

/// Allows for rounding, overflow and underflow in float32.
pub fn loosened(fact: Fact) -> Fact {
    if !fact.has_numbers() || (fact.kind == Kind::Whole && fact.magnitude() < Fact::EXACT_IN_F64) {
        return fact;
    }
    let slack = |number: f64| if fact.kind == Kind::Whole && number.abs() <= Fact::EXACT_IN_F32 { 0.0 } else { SLACK };
    let raised = |number: f64| match number {
        1e30.. => INFINITY,
        0.0 => 0.0,
        0.0.. => (number * (1.0 + slack(number))).max(1e-30),
        -1e-30.. => 0.0,
        _ => number.max(-1e30) * (1.0 - slack(number)),
    };
    Fact { lo: -raised(-fact.lo), hi: raised(fact.hi), ..fact }
}
