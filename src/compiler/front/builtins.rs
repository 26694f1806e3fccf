//! `this` and the global objects.

use super::arithmetic::power;
use crate::compiler::ir::{AtomicOp, Builder, MathFn, Op, Scalar, Term};
use std::f64::consts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    This,
    Thread,
    Output,
    Constants,
    Color,
    Math,
    Number,
    Boolean,
    Atomics,
    Console,
    Log,
    Random,
    IsArray,
    Atomic(&'static str),
    /// `this.atomicAdd` and its kin.
    Scatter(&'static str),
    ArrayClass(&'static str),
    /// A function of numbers, by its name.
    Function(&'static str),
    /// `Number.isNaN` and its kin, which are false for all but numbers.
    NumberTest(&'static str),
    Native(usize),
    /// `library.js` says what these four do.
    IsHole,
    Make,
    Resize,
    Window,
}

#[derive(Clone, Copy)]
enum Function {
    Unary(Op),
    Binary(Op),
    /// Takes any number of arguments, and gives this for none.
    Reduce(Op, f64),
    Custom(for<'a> fn(Term<'a>, Term<'a>) -> Term<'a>),
}

const fn unary(function: MathFn) -> Function {
    Function::Unary(Op::Math(function))
}

const MATH_FUNCTIONS: [(&str, Function); 34] = [
    ("abs", Function::Unary(Op::Abs)),
    ("acos", unary(MathFn::Acos)),
    ("acosh", unary(MathFn::Acosh)),
    ("asin", unary(MathFn::Asin)),
    ("asinh", unary(MathFn::Asinh)),
    ("atan", unary(MathFn::Atan)),
    ("atan2", Function::Binary(Op::Math(MathFn::Atan2))),
    ("atanh", unary(MathFn::Atanh)),
    ("cbrt", unary(MathFn::Cbrt)),
    ("ceil", Function::Unary(Op::Ceil)),
    ("clz32", Function::Custom(|x, _| leading_zeros(x.unary(Op::Wrap)))),
    ("cos", unary(MathFn::Cos)),
    ("cosh", unary(MathFn::Cosh)),
    ("exp", unary(MathFn::Exp)),
    ("expm1", unary(MathFn::Expm1)),
    ("floor", Function::Unary(Op::Floor)),
    ("fround", Function::Unary(Op::Convert(Scalar::F32))),
    ("hypot", Function::Reduce(Op::Math(MathFn::Hypot), 0.0)),
    ("imul", Function::Custom(|a, b| a.unary(Op::Wrap) * b.unary(Op::Wrap))),
    ("log", unary(MathFn::Log)),
    ("log10", unary(MathFn::Log10)),
    ("log1p", unary(MathFn::Log1p)),
    ("log2", unary(MathFn::Log2)),
    ("max", Function::Reduce(Op::Max, f64::NEG_INFINITY)),
    ("min", Function::Reduce(Op::Min, f64::INFINITY)),
    ("pow", Function::Custom(power)),
    ("round", unary(MathFn::Round)),
    ("sign", unary(MathFn::Sign)),
    ("sin", unary(MathFn::Sin)),
    ("sinh", unary(MathFn::Sinh)),
    ("sqrt", Function::Unary(Op::Sqrt)),
    ("tan", unary(MathFn::Tan)),
    ("tanh", unary(MathFn::Tanh)),
    ("trunc", Function::Unary(Op::Trunc)),
];

const MATH_CONSTANTS: [(&str, f64); 8] = [
    ("E", consts::E),
    ("LN10", consts::LN_10),
    ("LN2", consts::LN_2),
    ("LOG10E", consts::LOG10_E),
    ("LOG2E", consts::LOG2_E),
    ("PI", consts::PI),
    ("SQRT1_2", consts::FRAC_1_SQRT_2),
    ("SQRT2", consts::SQRT_2),
];

/// The first two are globals too.
const NUMBER_TESTS: [(&str, Function); 4] = [
    ("isNaN", Function::Custom(|x, _| x.is_nan())),
    ("isFinite", Function::Custom(|x, _| x.abs().lt(f64::INFINITY))),
    ("isInteger", Function::Custom(|x, _| x.floor().eq(x) & x.abs().lt(f64::INFINITY))),
    ("isSafeInteger", Function::Custom(|x, _| x.floor().eq(x) & x.abs().lt(2f64.powi(53)))),
];

const NUMBER_CONSTANTS: [(&str, f64); 8] = [
    ("EPSILON", f64::EPSILON),
    ("MAX_SAFE_INTEGER", 9007199254740991.0),
    ("MIN_SAFE_INTEGER", -9007199254740991.0),
    ("MAX_VALUE", f64::MAX),
    ("MIN_VALUE", 5e-324),
    ("NaN", f64::NAN),
    ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
    ("POSITIVE_INFINITY", f64::INFINITY),
];

const ARRAY_CLASSES: [&str; 10] = [
    "Array",
    "Int8Array",
    "Uint8Array",
    "Uint8ClampedArray",
    "Int16Array",
    "Uint16Array",
    "Int32Array",
    "Uint32Array",
    "Float32Array",
    "Float64Array",
];

pub const SCATTERS: [(&str, AtomicOp); 3] =
    [("atomicAdd", AtomicOp::Add), ("atomicMin", AtomicOp::Min), ("atomicMax", AtomicOp::Max)];

pub const ATOMIC_FUNCTIONS: [(&str, AtomicOp); 9] = [
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Add),
    ("and", AtomicOp::And),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("load", AtomicOp::Load),
    ("store", AtomicOp::Exchange),
    ("exchange", AtomicOp::Exchange),
    ("compareExchange", AtomicOp::CompareExchange),
];

pub fn entry<T: Copy>(table: &[(&'static str, T)], wanted: &str) -> Option<(&'static str, T)> {
    table.iter().find(|(name, _)| *name == wanted).copied()
}

fn function(name: &str) -> Function {
    entry(&MATH_FUNCTIONS, name).or(entry(&NUMBER_TESTS, name)).expect("only these have a `Builtin`").1
}

pub fn takes_any_count(name: &str) -> bool {
    matches!(function(name), Function::Reduce(..))
}

/// How many of `given` arguments it looks at. `row.map(Math.abs)` also passes it the row, which is no number.
pub fn arguments_used(name: &str, given: usize) -> usize {
    match function(name) {
        Function::Reduce(..) => given,
        Function::Unary(_) => given.min(1),
        Function::Binary(_) | Function::Custom(_) => given.min(2),
    }
}

/// Calls `Builtin::Function(name)`.
pub fn apply<'a>(b: &'a Builder, name: &str, numbers: &[Term<'a>]) -> Term<'a> {
    let [x, y] = [0, 1].map(|index| numbers.get(index).copied().unwrap_or(b.constant(f64::NAN)));
    match function(name) {
        Function::Unary(op) => x.unary(op),
        Function::Binary(op) => x.binary(op, y),
        Function::Reduce(op, empty) if numbers.len() < 2 => {
            numbers.iter().fold(b.constant(empty), |all, number| all.binary(op, *number))
        }
        Function::Reduce(op, _) => numbers[1..].iter().fold(x, |all, number| all.binary(op, *number)),
        Function::Custom(build) => build(x, y),
    }
}

fn leading_zeros(bits: Term<'_>) -> Term<'_> {
    // Clearing the bit below the leading one keeps the conversion from rounding up past it.
    let float = (bits & !bits.shr_unsigned(1)).unary(Op::ConvertUnsigned(Scalar::F32));
    (158.0 - (float.top_bits() >> 23)).min(32)
}

/// What a built-in object has under some name.
pub enum Member {
    Builtin(Builtin),
    Number(f64),
}

impl Builtin {
    pub fn global(name: &str) -> Option<Builtin> {
        let objects = [Builtin::Math, Builtin::Number, Builtin::Boolean, Builtin::Atomics, Builtin::Console];
        let all = objects.into_iter().chain(ARRAY_CLASSES.map(Builtin::ArrayClass));
        all.chain(NUMBER_TESTS[..2].iter().map(|(name, _)| Builtin::Function(name)))
            .find(|global| global.name() == name)
    }

    /// The names that only `library.js` has.
    pub fn intrinsic(name: &str) -> Option<Builtin> {
        let all = [Builtin::IsHole, Builtin::Make, Builtin::Resize, Builtin::Window];
        if name == "$kernel" { Some(Builtin::This) } else { all.into_iter().find(|each| each.name() == name) }
    }

    /// Leaves out those that depend on the call, such as `this.thread.x`.
    pub fn member(self, name: &str) -> Option<Member> {
        let number = |table: &[(&'static str, f64)]| entry(table, name).map(|(_, number)| Member::Number(number));
        let builtin = match (self, name) {
            (Builtin::This, "thread") => Builtin::Thread,
            (Builtin::This, "output") => Builtin::Output,
            (Builtin::This, "constants") => Builtin::Constants,
            (Builtin::This, "color") => Builtin::Color,
            (Builtin::This, _) => Builtin::Scatter(entry(&SCATTERS, name)?.0),
            (Builtin::Math, "random") => Builtin::Random,
            (Builtin::Math, _) if let Some((name, _)) = entry(&MATH_FUNCTIONS, name) => Builtin::Function(name),
            (Builtin::Math, _) => return number(&MATH_CONSTANTS),
            (Builtin::Number, _) if let Some((name, _)) = entry(&NUMBER_TESTS, name) => Builtin::NumberTest(name),
            (Builtin::Number, _) => return number(&NUMBER_CONSTANTS),
            (Builtin::Atomics, _) => Builtin::Atomic(entry(&ATOMIC_FUNCTIONS, name)?.0),
            (Builtin::Console, "log") => Builtin::Log,
            (Builtin::ArrayClass("Array"), "isArray") => Builtin::IsArray,
            _ => return None,
        };
        Some(Member::Builtin(builtin))
    }

    /// For a name that it lacks.
    pub fn advice(self) -> &'static str {
        match self {
            Builtin::This => {
                "`this` has `thread`, `output`, `constants`, `color`, `atomicAdd`, `atomicMin` and `atomicMax`. Pass other values in `constants`."
            }
            Builtin::Thread | Builtin::Output => "It has `x`, `y` and `z`.",
            Builtin::Constants => "Add it to the kernel's `constants`.",
            Builtin::Math => "Check the spelling, or write the function yourself.",
            Builtin::Number => "Kernels have its constants, `isNaN`, `isFinite`, `isInteger` and `isSafeInteger`.",
            Builtin::Atomics => {
                "Kernels have its functions that read or change an element. Cells cannot wait for each other."
            }
            Builtin::Console => "Use `console.log`.",
            Builtin::ArrayClass(_) => "Kernels have its `from` and `of`.",
            _ => "Call the function directly.",
        }
    }

    pub fn is_callable(self) -> bool {
        use Builtin::*;
        !matches!(self, This | Thread | Output | Constants | Math | Atomics | Console)
    }

    pub fn name(self) -> &'static str {
        match self {
            Builtin::This => "this",
            Builtin::Thread => "this.thread",
            Builtin::Output => "this.output",
            Builtin::Constants => "this.constants",
            Builtin::Color => "this.color",
            Builtin::Math => "Math",
            Builtin::Number => "Number",
            Builtin::Boolean => "Boolean",
            Builtin::Atomics => "Atomics",
            Builtin::Console => "console",
            Builtin::Log => "console.log",
            Builtin::Random => "Math.random",
            Builtin::IsArray => "Array.isArray",
            Builtin::Function(name)
            | Builtin::NumberTest(name)
            | Builtin::Atomic(name)
            | Builtin::Scatter(name)
            | Builtin::ArrayClass(name) => name,
            Builtin::Native(_) => "a native function",
            Builtin::IsHole => "$isHole",
            Builtin::Make => "$make",
            Builtin::Resize => "$resize",
            Builtin::Window => "$window",
        }
    }
}
