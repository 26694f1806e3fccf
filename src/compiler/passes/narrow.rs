//! Chooses a machine type for each of JavaScript's numbers.
//!
//! The front end computes everything in doubles. Here each double is rebuilt in three views, and
//! each use takes the cheapest view that is still right. Views that nothing uses are dead code.

use super::rewrite::{Mapping, Rewrite, rebuild};
use super::wide::Wide;
use crate::compiler::analysis::{Fact, Kind, Ranges, feeding, rounded_floats, sometimes_whole};
use crate::compiler::ir::*;
use crate::compiler::{Features, Precision};
use rustc_hash::FxHashMap;

/// Bounds the search through a sum's operands, which may share theirs.
const DEEPEST_SUM: usize = 4;

pub fn narrow(old: &Program, precision: Precision, features: Features) -> Program {
    let ranges = Ranges::of(old);
    let wants_digits = if features.float64 { find_wanted_digits(old, &ranges) } else { vec![false; old.defs.len()] };
    rebuild(old, |map| {
        map.b.set_stage(Stage::Typed);
        let numbers = vec![None; old.defs.len()];
        let real = if precision == Precision::Single { Scalar::F32 } else { Scalar::F64 };
        let stores = map.b.edit_interface(|interface| add_views_of_buffers(interface, real));
        let (sometimes_whole, has_doubles) = (sometimes_whole(old, &ranges), features.float64);
        Narrow {
            map,
            ranges: &ranges,
            stores,
            wants_digits,
            sometimes_whole,
            rounded_floats: rounded_floats(old, &ranges),
            numbers,
            real,
            has_doubles,
            slow_doubles: features.slow_doubles,
        }
        .block(&old.body);
    })
}

/// For each private buffer of numbers, a buffer for each of their views.
fn add_views_of_buffers(interface: &mut Interface, real: Scalar) -> FxHashMap<BufferId, [BufferId; 3]> {
    let ids = (0..interface.buffers.len()).map(BufferId::new);
    let views = |id: BufferId| {
        let buffer = interface.buffer(id).clone();
        (buffer.kind == BufferKind::Private && buffer.element == Element::F64).then(|| {
            let mut add = |element| interface.add_buffer(Buffer { element, ..buffer.clone() });
            (id, [add(Element::I32), add(if real == Scalar::F32 { Element::F32 } else { Element::F64 }), id])
        })
    };
    ids.filter_map(views).collect()
}

/// Marks the values that may be whole and whose lowest digits decide a result.
fn find_wanted_digits(program: &Program, ranges: &Ranges) -> Vec<bool> {
    let is_long = |extent: &Extent| program.interface.range(*extent).hi > Fact::EXACT_IN_F32;
    let has_long_axis = program.interface.buffers.iter().any(|buffer| buffer.extents.iter().any(is_long));
    let may_be_whole = |value: Value| program.scalar(value) == Scalar::F64 && ranges.fact(value).kind != Kind::Fraction;
    let is_use = |def: &&Def| {
        (matches!(def.op, Op::Wrap | Op::Rem) || (def.op == Op::Index && has_long_axis))
            && def.args.iter().all(|arg| may_be_whole(*arg))
    };
    let uses = program.computed().into_iter().map(|value| program.def(value)).filter(is_use).flat_map(|def| def.args);
    feeding(program, uses.collect(), may_be_whole)
}

#[derive(Clone, Copy)]
struct Number<'a> {
    /// What ToInt32 gives. It is the number itself when that fits.
    low: Term<'a>,
    /// In the kernel's precision.
    real: Term<'a>,
    double: Term<'a>,
    /// Whether `double` may hold digits of a whole number that `real` has lost.
    is_long: bool,
}

struct Narrow<'a> {
    map: Mapping<'a>,
    ranges: &'a Ranges,
    stores: FxHashMap<BufferId, [BufferId; 3]>,
    wants_digits: Vec<bool>,
    sometimes_whole: Vec<bool>,
    rounded_floats: Vec<bool>,
    numbers: Vec<Option<Number<'a>>>,
    real: Scalar,
    has_doubles: bool,
    slow_doubles: bool,
}

fn is_long_integer(fact: Fact) -> bool {
    fact.is_integer() && fact.magnitude() > Fact::EXACT_IN_F32
}

impl<'a> Narrow<'a> {
    fn is_number(&self, value: Value) -> bool {
        self.map.old.scalar(value) == Scalar::F64
    }

    fn number(&self, value: Value) -> Number<'a> {
        self.numbers[value.index()].unwrap_or_else(|| {
            let constant = self.map.get(value);
            let fact = self.ranges.fact(value);
            self.with_double(
                constant,
                fact,
                fact.kind == Kind::Whole && fact.magnitude() > Fact::EXACT_IN_F32 && fact.magnitude().is_finite(),
            )
        })
    }

    fn low_bits(float: Term<'a>, fact: Fact) -> Term<'a> {
        float.unary(if !fact.nan && fact.magnitude() < 2e9 { Op::Truncate } else { Op::Wrap })
    }

    fn with_real(&self, real: Term<'a>, fact: Fact) -> Number<'a> {
        Number { low: Self::low_bits(real, fact), real, double: real.convert(Scalar::F64), is_long: false }
    }

    fn with_double(&self, double: Term<'a>, fact: Fact, is_long: bool) -> Number<'a> {
        Number { low: Self::low_bits(double, fact), real: double.convert(self.real), double, is_long }
    }

    /// `floats` is the same number computed in floats, which alone knows the sign of a zero.
    fn with_integer(&self, low: Term<'a>, fact: Fact, floats: impl Fn() -> Term<'a>) -> Number<'a> {
        let view = |to: Scalar| {
            let converted = low.unary(if fact.fits(Fact::I32) { Op::Convert(to) } else { Op::ConvertUnsigned(to) });
            if fact.negative_zero { converted.unless(low.eq(0), floats().sign_bit().convert(to)) } else { converted }
        };
        Number { low, real: view(self.real), double: view(Scalar::F64), is_long: is_long_integer(fact) }
    }

    /// The absolute value of an integer that fits 32 bits, and whether it is negative.
    fn magnitude(&self, value: Value) -> (Term<'a>, Term<'a>) {
        let low = self.number(value).low;
        if self.ranges.fact(value).lo >= 0.0 { (low, self.map.b.constant(false)) } else { (low.abs(), low.lt(0)) }
    }

    /// The low bits of `rounding(value)` by integer division, if `value` is a quotient of integers.
    fn quotient(&self, value: Value, rounding: Op) -> Option<Term<'a>> {
        let Def { op: Op::Div, args, .. } = self.map.old.def(value) else { return None };
        let [dividend, divisor] = [args[0], args[1]].map(|arg| self.ranges.fact(arg));
        (dividend.fits_32_bits() && divisor.fits_32_bits() && !divisor.includes(0.0)).then(|| {
            let ((a, a_negative), (b, b_negative)) = (self.magnitude(args[0]), self.magnitude(args[1]));
            let (truncated, negative) = (a.binary(Op::DivUnsigned, b), a_negative ^ b_negative);
            let rounds_away = match rounding {
                Op::Floor => negative,
                Op::Ceil => !negative,
                _ => self.map.b.constant(false),
            };
            let rounded = truncated.unless(rounds_away & !(truncated * b).eq(a), truncated + 1);
            rounded.unless(negative, -rounded)
        })
    }

    /// A sum of products of unsigned words, if JavaScript computes it exactly.
    fn wide(&self, value: Value, depth: usize) -> Option<Wide<'a>> {
        let (def, fact) = (self.map.old.def(value), self.ranges.fact(value));
        let word = |value: Value| {
            let fact = self.ranges.fact(value);
            (fact.fits_32_bits() && fact.lo >= 0.0).then(|| self.number(value).low)
        };
        match def.op {
            _ if let Some(word) = word(value) => Some(Wide::of(word)),
            _ if !fact.is_integer() || depth == 0 => None,
            Op::Mul => Some(Wide::product(word(def.args[0])?, word(def.args[1])?)),
            Op::Add => Some(self.wide(def.args[0], depth - 1)?.plus(self.wide(def.args[1], depth - 1)?)),
            _ => None,
        }
    }

    /// `a % b` by integer division. Only a divisor of 0 and the sign of a zero need floats.
    fn remainder(&self, dividend: Value, divisor: Value, fact: Fact) -> Option<Number<'a>> {
        let (a, b) = (self.ranges.fact(dividend), self.ranges.fact(divisor));
        let low = match b.single() {
            Some(modulus @ 1.0..=4294967296.0)
                if a.is_integer() && a.lo >= 0.0 && b.is_integer() && (modulus as u64).is_power_of_two() =>
            {
                self.number(dividend).low & (modulus - 1.0)
            }
            _ if a.fits_32_bits() && b.fits_32_bits() => {
                let ((magnitude, negative), (modulus, _)) = (self.magnitude(dividend), self.magnitude(divisor));
                let unsigned = magnitude
                    .binary(Op::RemUnsigned, if b.includes(0.0) { modulus.unless(modulus.eq(0), 1) } else { modulus });
                unsigned.unless(negative, -unsigned)
            }
            _ if self.slow_doubles && b.is_integer() && b.lo >= 0.0 && b.hi <= Wide::LARGEST_MODULUS => {
                let modulus = self.number(divisor).low;
                self.wide(dividend, DEEPEST_SUM)?.remainder(modulus.unless(modulus.eq(0), 1))
            }
            _ => return None,
        };
        let number = self.with_integer(low, Fact { nan: false, ..fact }, || self.number(dividend).real);
        if !b.includes(0.0) {
            return Some(number);
        }
        let by_zero = self.number(divisor).low.eq(0);
        Some(Number {
            real: number.real.unless(by_zero, f64::NAN),
            double: number.double.unless(by_zero, f64::NAN),
            ..number
        })
    }

    /// The same operation on one view of its operands.
    fn on_view(&self, def: &Def, view: impl Fn(Number<'a>) -> Term<'a>) -> Term<'a> {
        let operand =
            |arg: &Value| if self.is_number(*arg) { view(self.number(*arg)) } else { self.map.get(*arg) }.value;
        self.map.b.apply(def.op, &def.args.iter().map(operand).collect::<Args>())
    }

    /// What a device with no doubles does in their place. Most numbers that could be long never are, so it computes
    /// in float32, and checks as it runs that the operands still have all their digits. If `total + 1` is reached
    /// with a total of 2^24, the kernel falls back to the CPU engine.
    fn on_unrounded(&self, def: &Def) -> Term<'a> {
        // A long constant is on the same side of a short number, however it is rounded.
        let is_harmless = |constant: Constant| {
            def.op.is_comparison() || constant.number() == Constant::of(Scalar::F32, constant.number()).number()
        };
        self.on_view(def, |number| match number.is_long && !number.double.constant().is_some_and(is_harmless) {
            true => number.real.unary(Op::Unrounded),
            false => number.real,
        })
    }

    /// The low bits of an integer result, if integer instructions can give them.
    fn integer(&self, def: &Def) -> Option<Term<'a>> {
        let all = |test: fn(Fact) -> bool| def.args.iter().all(|arg| test(self.ranges.fact(*arg)));
        match def.op {
            Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Select => Some(self.on_view(def, |number| number.low)),
            Op::Min | Op::Max | Op::Abs if all(|fact| fact.fits(Fact::I32)) => {
                Some(self.on_view(def, |number| number.low))
            }
            Op::Floor | Op::Ceil | Op::Trunc => self.quotient(def.args[0], def.op),
            _ => None,
        }
    }

    /// Whether float32 would lose digits of `value` that JavaScript keeps and that may matter.
    fn needs_double(&self, value: Value, def: &Def) -> bool {
        let fact = self.ranges.fact(value);
        let has_long_operand = def.args.iter().any(|arg| self.is_number(*arg) && self.number(*arg).is_long);
        let is_short = fact.kind == Kind::Whole && fact.magnitude() <= Fact::EXACT_IN_F32;
        // Well under 2^24, since a GPU's quotient may be a few bits off, and is then rounded down.
        let is_large = std::iter::once(&value).chain(&def.args).any(|part| self.ranges.fact(*part).magnitude() > 1e6);
        match def.op {
            _ if fact.kind == Kind::Fraction => false,
            _ if self.sometimes_whole[value.index()] && is_large => true,
            _ if self.ranges.has_given_up && !is_short => true,
            Op::Add | Op::Sub | Op::Mul | Op::Math(MathFn::Pow) | Op::Join | Op::Read(_) => {
                // Where no bound is known, it may still be small enough for a double.
                (fact.kind == Kind::Whole && !is_short && !self.rounded_floats[value.index()])
                    || (self.wants_digits[value.index()] && !is_short)
                    || (fact.kind == Kind::Whole && has_long_operand)
            }
            // Scaling by a power of two loses nothing more than the conversion did.
            Op::Div
                if self.map.old.constant(def.args[1]).is_some_and(Constant::is_power_of_two)
                    && !self.wants_digits[value.index()] =>
            {
                has_long_operand && !self.ranges.fact(def.args[0]).fits_32_bits()
            }
            _ => has_long_operand,
        }
    }

    fn arithmetic(&self, value: Value, def: &Def) -> Number<'a> {
        let fact = self.ranges.fact(value);
        if def.op == Op::Rem
            && let Some(number) = self.remainder(def.args[0], def.args[1], fact)
        {
            return number;
        }
        let in_reals = || self.on_view(def, |number| number.real);
        let integer = if fact.is_integer() { self.integer(def) } else { None };
        let is_short = |value: &Value| self.ranges.fact(*value).magnitude() <= Fact::EXACT_IN_F32;
        // A short quotient of a long dividend is not exact: 2000000999 / 1000 rounds up to a whole float32.
        let is_exact = |arg: &Value| match self.map.old.def(*arg) {
            Def { op: Op::Div, args, .. } => is_short(arg) && args.iter().all(is_short),
            _ => is_short(arg),
        };
        let number = match integer {
            // Floats are exact here too, and get the sign of a zero right at no cost.
            Some(_) if fact.negative_zero && is_short(&value) && def.args.iter().all(is_exact) => {
                self.with_real(in_reals(), fact)
            }
            Some(low) if fact.fits_32_bits() => return self.with_integer(low, fact, in_reals),
            _ if self.needs_double(value, def) => {
                let is_long = fact.kind != Kind::Whole || !is_short(&value);
                let number = self.with_double(self.on_view(def, |number| number.double), fact, is_long);
                if self.has_doubles || def.op == Op::Rem || !is_long {
                    number
                } else {
                    Number { real: self.on_unrounded(def), ..number }
                }
            }
            _ => self.with_real(in_reals(), fact),
        };
        Number { low: integer.unwrap_or(number.low), ..number }
    }

    /// A number that has come through a label or through memory, which carry all of its views.
    fn with_views(&self, value: Value, [low, real, double]: [Term<'a>; 3]) -> Number<'a> {
        let fact = self.ranges.fact(value);
        // What may also be `undefined` keeps its digits too.
        let when_defined = Fact { nan: false, ..fact };
        let number = match is_long_integer(when_defined) || self.needs_double(value, self.map.old.def(value)) {
            _ if fact.fits_32_bits() && !fact.negative_zero => self.with_integer(low, fact, || real),
            true if self.has_doubles => self.with_double(double, fact, true),
            true => Number { real, ..self.with_double(double, fact, true) },
            false => self.with_real(real, fact),
        };
        if when_defined.is_integer() { Number { low, ..number } } else { number }
    }

    fn define_number(&self, value: Value) -> Number<'a> {
        let (def, fact) = (self.map.old.def(value), self.ranges.fact(value));
        match def.op {
            Op::Param(id, _) => {
                let view = |scalar| self.map.b.apply(Op::Param(id, scalar), &[]);
                let is_long = fact.kind == Kind::Whole && fact.magnitude() > Fact::EXACT_IN_F32;
                let real = view(self.real);
                Number {
                    low: view(Scalar::I32),
                    real,
                    double: if is_long { view(Scalar::F64) } else { real.convert(Scalar::F64) },
                    is_long,
                }
            }
            Op::Read(buffer) => {
                self.with_views(value, self.stores[&buffer].map(|view| self.map.get(def.args[0]).unary(Op::Read(view))))
            }
            Op::Load(_) => self.with_double(self.map.copy(value), fact, self.wants_digits[value.index()]),
            Op::Convert(_) | Op::ConvertUnsigned(_) => match self.map.get(def.args[0]) {
                low if low.scalar() == Scalar::I32 => self.with_integer(low, fact, || low),
                single => Number {
                    is_long: is_long_integer(Fact { nan: false, ..fact }),
                    ..self.with_real(single.convert(self.real), fact)
                },
            },
            _ => self.arithmetic(value, def),
        }
    }

    fn compare(&self, def: &Def) -> Term<'a> {
        let [a, b] = [0, 1].map(|index| self.number(def.args[index]));
        let both = |test: fn(Fact) -> bool| def.args.iter().all(|arg| test(self.ranges.fact(*arg)));
        match def.op {
            _ if both(|fact| fact.fits(Fact::I32)) => self.on_view(def, |number| number.low),
            Op::Eq if both(|fact| fact.fits(Fact::U32)) => a.low.eq(b.low),
            Op::Lt if both(|fact| fact.fits(Fact::U32)) => a.low.below(b.low),
            Op::Le if both(|fact| fact.fits(Fact::U32)) => !b.low.below(a.low),
            _ if !both(|fact| fact.kind != Kind::Fraction) || !(a.is_long || b.is_long) => {
                self.on_view(def, |number| number.real)
            }
            _ if self.has_doubles || both(|fact| fact.is_integer()) => self.on_view(def, |number| number.double),
            _ => self.on_unrounded(def),
        }
    }

    fn index(&self, value: Value) -> Term<'a> {
        let (number, fact) = (self.number(value), self.ranges.fact(value));
        if fact.fits_32_bits() {
            return number.low;
        }
        if let Some(quotient) = self.quotient(value, Op::Trunc).filter(|_| fact.lo >= Fact::I32.lo) {
            return quotient;
        }
        if !self.has_doubles && fact.is_integer() && fact.magnitude() < 1e14 {
            // The low bits are the index, unless the rough value shows that they wrapped.
            return (number.real.gt(-1e9) & number.real.lt(3e9)).select(number.low, i32::MIN);
        }
        if number.is_long { number.double } else { number.real }.unary(Op::Index)
    }
}

impl<'a> Rewrite<'a> for Narrow<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        if self.is_number(value) {
            self.numbers[value.index()] = Some(self.define_number(value));
            return;
        }
        let def = self.map.old.def(value);
        let new = match (def.op, def.args.first().filter(|arg| self.is_number(**arg))) {
            (_, None) => self.map.copy(value),
            (Op::Convert(to), Some(arg)) => self.number(*arg).real.convert(to),
            (Op::TopBits, Some(arg)) => self.number(*arg).double.top_bits(),
            (Op::Truncate, Some(arg)) => self.number(*arg).real.unary(Op::Truncate),
            (Op::Wrap, Some(arg)) => self.quotient(*arg, Op::Trunc).unwrap_or(self.number(*arg).low),
            (Op::Index, Some(arg)) => self.index(*arg),
            _ => self.compare(def),
        };
        self.map.set(value, new);
    }

    fn param_types(&mut self, label: Label) -> Vec<Type> {
        let views = |param: &Value| match self.map.old.scalar(*param) {
            Scalar::F64 => vec![Scalar::I32, self.real, Scalar::F64],
            scalar => vec![scalar],
        };
        self.map.old.params(label).iter().flat_map(views).map(Type::from).collect()
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Write { buffer, index, value } if let Some(views) = self.stores.get(buffer) => {
                let Number { low, real, double, .. } = self.number(*value);
                for (view, term) in views.iter().zip([low, real, double]) {
                    self.map.b.write(*view, self.map.get(*index), term);
                }
            }
            Stmt::Atomic(Atomic { args: [_, operand, _], .. }) if self.is_number(*operand) => {
                self.map.set(*operand, self.number(*operand).double);
                self.copy_stmt(stmt)
            }
            _ => self.copy_stmt(stmt),
        }
    }

    fn send(&mut self, label: Label, args: &[Value]) -> Vec<Value> {
        let views = |arg: &Value| match self.is_number(*arg).then(|| self.number(*arg)) {
            Some(number) if label == Program::ROOT => vec![number.double],
            Some(number) => vec![number.low, number.real, number.double],
            None => vec![self.map.get(*arg)],
        };
        args.iter().flat_map(views).map(|view| view.value).collect()
    }

    fn receive(&mut self, label: Label, new: &[Value]) {
        let (old, b) = (self.map.old, self.map.b);
        let mut new = new.iter().map(|value| b.term(*value));
        let mut next = || new.next().expect("`param_types` gave each view a parameter");
        for param in old.params(label) {
            if !self.is_number(*param) {
                self.map.set(*param, next());
                continue;
            }
            self.numbers[param.index()] = Some(self.with_views(*param, [next(), next(), next()]));
        }
    }
}
