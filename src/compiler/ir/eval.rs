//! The meaning of each operation, shared by the constant folder and the interpreter.

use super::{Constant, MathFn, Op, Scalar};

/// `None` for operations that read something besides their arguments.
pub fn eval(op: Op, args: &[Constant]) -> Option<Constant> {
    let a = *args.first()?;
    let b = args.get(1).copied().unwrap_or(a);
    let (x, y) = (a.number(), b.number());
    let bits = |bits| Constant { scalar: a.scalar, bits };
    Some(match op {
        Op::And => bits(a.bits & b.bits),
        Op::Or => bits(a.bits | b.bits),
        Op::Xor => bits(a.bits ^ b.bits),
        Op::Not if a.scalar == Scalar::Bool => (!a.is_true()).into(),
        Op::Lt => (x < y).into(),
        Op::Le => (x <= y).into(),
        Op::Eq => (x == y).into(),
        Op::LtUnsigned => (a.bits < b.bits).into(),
        Op::Select => args[if a.is_true() { 1 } else { 2 }],
        Op::Convert(to) => Constant::of(to, x),
        Op::ConvertUnsigned(to) => Constant::of(to, a.bits as f64),
        Op::Truncate | Op::Index => (if x.abs() < 2147483648.0 { x as i32 } else { i32::MIN }).into(),
        Op::Wrap => Constant::of(Scalar::I32, x),
        Op::TopBits => ((a.bits >> low_bits(a.scalar)) as i32).into(),
        Op::FromTopBits(scalar) => Constant { scalar, bits: a.bits << low_bits(scalar) },
        Op::LowBits => (a.bits as i32).into(),
        Op::FromBits => Constant { scalar: Scalar::F64, bits: b.bits << 32 | a.bits },
        Op::Splat | Op::Any | Op::Rarely | Op::Unrounded => a,
        Op::MulAdd if a.scalar == Scalar::F32 => {
            Constant::of(a.scalar, (x as f32).mul_add(y as f32, args[2].number() as f32).into())
        }
        Op::MulAdd => x.mul_add(y, args[2].number()).into(),
        _ if a.scalar.is_float() => Constant::of(a.scalar, float(op, x, y)?),
        _ => integer(op, a.int(), b.int())?.into(),
    })
}

fn low_bits(scalar: Scalar) -> u32 {
    if scalar == Scalar::F64 { 32 } else { 0 }
}

fn integer(op: Op, a: i32, b: i32) -> Option<i32> {
    let (unsigned_a, unsigned_b) = (a as u32, b as u32);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Neg => a.wrapping_neg(),
        Op::Abs => a.wrapping_abs(),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Not => !a,
        Op::Shl => a.wrapping_shl(unsigned_b),
        Op::Shr => a.wrapping_shr(unsigned_b),
        Op::ShrUnsigned => unsigned_a.wrapping_shr(unsigned_b) as i32,
        Op::DivUnsigned => unsigned_a.checked_div(unsigned_b).unwrap_or(0) as i32,
        Op::RemUnsigned => unsigned_a.checked_rem(unsigned_b).unwrap_or(0) as i32,
        Op::MulHigh => ((u64::from(unsigned_a) * u64::from(unsigned_b)) >> 32) as i32,
        _ => return None,
    })
}

/// Float32 operations are computed here too: rounding a double result again is exact for them.
fn float(op: Op, x: f64, y: f64) -> Option<f64> {
    Some(match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Div => x / y,
        Op::Rem => x % y,
        Op::Neg => -x,
        Op::Abs => x.abs(),
        Op::Min | Op::Max if x.is_nan() || y.is_nan() => f64::NAN,
        Op::Min => std::cmp::min_by(x, y, f64::total_cmp),
        Op::Max => std::cmp::max_by(x, y, f64::total_cmp),
        Op::Lesser if x < y => x,
        Op::Greater if x > y => x,
        Op::Lesser | Op::Greater => y,
        Op::Sqrt => x.sqrt(),
        Op::Floor => x.floor(),
        Op::Ceil => x.ceil(),
        Op::Trunc => x.trunc(),
        Op::Nearest => x.round_ties_even(),
        Op::Math(function) | Op::Estimate(function) => math(function, x, y),
        _ => return None,
    })
}

fn math(function: MathFn, x: f64, y: f64) -> f64 {
    match function {
        MathFn::Acos => libm::acos(x),
        MathFn::Acosh => libm::acosh(x.max(0.0)),
        MathFn::Asin => libm::asin(x),
        MathFn::Asinh => libm::asinh(x),
        MathFn::Atan => libm::atan(x),
        MathFn::Atan2 => libm::atan2(x, y),
        MathFn::Atanh => libm::atanh(x),
        MathFn::Cbrt => libm::cbrt(x),
        MathFn::Cos => libm::cos(x),
        MathFn::Cosh => libm::cosh(x),
        MathFn::Exp => libm::exp(x),
        MathFn::Expm1 => libm::expm1(x),
        MathFn::Hypot => libm::hypot(x, y),
        MathFn::Log => libm::log(x),
        MathFn::Log10 => libm::log10(x),
        MathFn::Log1p => libm::log1p(x),
        MathFn::Log2 => libm::log2(x),
        // C gives 1 for these.
        MathFn::Pow if y.is_nan() || (x.abs() == 1.0 && y.is_infinite()) => f64::NAN,
        MathFn::Pow => libm::pow(x, y),
        MathFn::Round if x.ceil() - 0.5 > x => x.floor(),
        MathFn::Round => x.ceil(),
        MathFn::Sign if x == 0.0 => x,
        MathFn::Sign => x.signum(),
        MathFn::Sin => libm::sin(x),
        MathFn::Sinh => libm::sinh(x),
        MathFn::Tan => libm::tan(x),
        MathFn::Tanh => libm::tanh(x),
    }
}
