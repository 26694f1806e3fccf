//! Replaces the integer operations that vector units lack, and tidies reads. It hides ranges, so it runs last.

use super::reads::{delay_reads, with_constant_last};
use crate::compiler::analysis::{Fact, Ranges};
use crate::compiler::ir::*;
use crate::compiler::passes::map_values;

pub fn legalize(old: &Program) -> Program {
    let ranges = Ranges::of(old);
    let mut program = map_values(old, |map, value| {
        let def = old.def(value);
        let operand = |index: usize| (map.get(def.args[index]), ranges.fact(def.args[index]));
        match def.op {
            Op::ConvertUnsigned(to) => Some(unsigned_to_float(operand(0), to)),
            Op::DivUnsigned => Some(divide(operand(0), operand(1))),
            Op::RemUnsigned => Some(operand(0).0 - divide(operand(0), operand(1)) * operand(1).0),
            op if op.buffer().is_some() && !old.def(def.args[0]).ty.varying => {
                let mut args = map.all(&def.args);
                args[0] = with_constant_last(operand(0).0).value;
                Some(map.b.apply(op, &args))
            }
            _ => None,
        }
    });
    delay_reads(&program.defs, &mut program.body);
    program
}

fn unsigned_to_float((bits, range): (Term<'_>, Fact), to: Scalar) -> Term<'_> {
    match to {
        _ if range.lo >= 0.0 => bits.convert(to),
        Scalar::F64 => (bits ^ i32::MIN).convert(to) + 2f64.powi(31),
        _ => bits.shr_unsigned(16).convert(to) * 65536.0 + (bits & 0xffff).convert(to),
    }
}

fn divide<'b>(dividend: (Term<'b>, Fact), divisor: (Term<'b>, Fact)) -> Term<'b> {
    let ((a, a_range), (b, b_range)) = (dividend, divisor);
    let is_signed_range = a_range.lo >= 0.0;
    if let Some(constant @ 3..) = b.constant().map(|constant| constant.bits) {
        return divide_by_constant(a, if is_signed_range { a_range.hi as u64 } else { u32::MAX.into() }, constant);
    }
    // A correctly rounded quotient of numbers this small cannot round up to a whole number.
    let is_short = is_signed_range && b_range.lo >= 0.0 && a_range.hi + b_range.hi < Fact::EXACT_IN_F32;
    let float = if is_short { Scalar::F32 } else { Scalar::F64 };
    let quotient = unsigned_to_float(dividend, float) / unsigned_to_float(divisor, float);
    if is_signed_range {
        quotient.unary(Op::Truncate)
    } else {
        (quotient.floor() - 2f64.powi(31)).unary(Op::Truncate) ^ i32::MIN
    }
}

/// Multiplies by a reciprocal that is rounded up, with enough digits for dividends up to `largest`.
fn divide_by_constant(dividend: Term<'_>, largest: u64, divisor: u64) -> Term<'_> {
    let (largest, divisor) = (u128::from(largest), u128::from(divisor));
    let reciprocal = |shift: u32| (1u128 << shift).div_ceil(divisor);
    let is_exact = |shift: &u32| (reciprocal(*shift) * divisor - (1 << shift)) * largest < 1 << shift;
    let shift = (0..=64).find(is_exact).expect("64 digits are enough");
    if shift < 32 && largest.max(1) * reciprocal(shift) < 1 << 32 {
        return (dividend * reciprocal(shift) as i32).shr_unsigned(shift as i32);
    }
    let shift = shift.max(32);
    let high = dividend.binary(Op::MulHigh, reciprocal(shift) as i32);
    if reciprocal(shift) < 1 << 32 {
        return high.shr_unsigned(shift as i32 - 32);
    }
    // The reciprocal has a 33rd bit, which adds the dividend. Halving first keeps the sum in range.
    ((dividend - high).shr_unsigned(1) + high).shr_unsigned(shift as i32 - 33)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_by_a_constant_is_exact() {
        let builder = Builder::new(Interface::default());
        for divisor in [3, 5, 7, 10, 255, 641, 1000, 65537, 0x7fff_ffff, 0x8000_0001, u32::MAX] {
            for largest in [0, 100, 4095, 1 << 20, i32::MAX as u32, u32::MAX] {
                let multiple = largest / divisor * divisor;
                for dividend in [0, largest / 2, multiple.saturating_sub(1), multiple, largest] {
                    let quotient =
                        divide_by_constant(builder.constant(dividend as i32), largest.into(), divisor.into());
                    assert_eq!(quotient.constant().unwrap().bits as u32, dividend / divisor, "{dividend} / {divisor}");
                }
            }
        }
    }
}
