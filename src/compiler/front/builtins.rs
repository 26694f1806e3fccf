//! `this` and the global objects.

use super::Lowering;
use super::atomics::ATOMIC_FUNCTIONS;
use super::operators::power;
use super::values::Val;
use crate::compiler::ir::{AtomicOp, Extent, MathFn, Op, ParamId, Scalar, Term};
use crate::error::{Code, Result};
use std::f64::consts;
use swc_common::Span;

#[derive(Clone, Copy)]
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
    Atomic(&'static str, AtomicOp),
    ArrayClass(&'static str),
    /// A function of numbers, by its name.
    Function(&'static str, Function),
    Native(usize),
}

#[derive(Clone, Copy)]
pub enum Function {
    Unary(Op),
    Binary(Op),
    /// Takes any number of arguments, and gives this for none.
    Reduce(Op, f64),
    Random,
    Custom(for<'a> fn(Term<'a>, Term<'a>) -> Term<'a>),
}

const fn unary(function: MathFn) -> Function {
    Function::Unary(Op::Math(function))
}

const MATH_FUNCTIONS: [(&str, Function); 35] = [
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
    ("random", Function::Random),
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
const NUMBER_FUNCTIONS: [(&str, Function); 3] = [
    ("isNaN", Function::Custom(|x, _| x.is_nan())),
    ("isFinite", Function::Custom(|x, _| x.abs().lt(f64::INFINITY))),
    ("isInteger", Function::Custom(|x, _| x.floor().eq(x) & x.abs().lt(f64::INFINITY))),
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

fn find_function(functions: &[(&'static str, Function)], wanted: &str) -> Option<Builtin> {
    functions.iter().find(|(name, _)| *name == wanted).map(|(name, function)| Builtin::Function(name, *function))
}

fn leading_zeros(bits: Term<'_>) -> Term<'_> {
    // Clearing the bit below the leading one keeps the conversion from rounding up past it.
    let float = (bits & !bits.shr_unsigned(1)).unary(Op::ConvertUnsigned(Scalar::F32));
    (158.0 - (float.top_bits() >> 23)).min(32)
}

/// A bijection on 32 bits in which every input bit changes every output bit half of the time.
fn scramble(bits: Term<'_>) -> Term<'_> {
    let bits = (bits ^ bits.shr_unsigned(16)) * 0x7feb352d;
    let bits = (bits ^ bits.shr_unsigned(15)) * 0x846ca68b_u32 as i32;
    bits ^ bits.shr_unsigned(16)
}

impl Builtin {
    pub fn global(name: &str) -> Option<Builtin> {
        match name {
            "Math" => Some(Builtin::Math),
            "Number" => Some(Builtin::Number),
            "Boolean" => Some(Builtin::Boolean),
            "Atomics" => Some(Builtin::Atomics),
            _ if let Some(class) = ARRAY_CLASSES.iter().find(|class| **class == name) => {
                Some(Builtin::ArrayClass(class))
            }
            _ => find_function(&NUMBER_FUNCTIONS[..2], name),
        }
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
            Builtin::Function(name, _) | Builtin::Atomic(name, _) | Builtin::ArrayClass(name) => name,
            Builtin::Native(_) => "a native function",
        }
    }
}

impl<'a> Lowering<'a> {
    fn thread(&self, axis: usize) -> Term<'a> {
        self.b.apply(Op::Thread(axis), &[])
    }

    fn output_size(&self, axis: usize) -> Term<'a> {
        self.b.extent(Extent::Param(ParamId::OUTPUT_SIZE[axis]))
    }

    pub(super) fn cell_number(&self) -> Term<'a> {
        (self.thread(2) * self.output_size(1) + self.thread(1)) * self.output_size(0) + self.thread(0)
    }

    pub(super) fn builtin_property(&mut self, object: Builtin, name: &str, span: Span) -> Result<Val<'a>> {
        let axis = ["x", "y", "z"].iter().position(|axis| *axis == name);
        let member = |functions, constants: &[(&str, f64)]| {
            let constant = constants
                .iter()
                .find(|(constant, _)| *constant == name)
                .map(|(_, value)| self.b.constant(*value).into());
            constant.or(find_function(functions, name).map(Val::Builtin))
        };
        let (found, fix) = match object {
            Builtin::This => {
                let parts = [Builtin::Thread, Builtin::Output, Builtin::Constants, Builtin::Color];
                let found = parts.into_iter().find(|part| part.name().strip_prefix("this.") == Some(name));
                (
                    found.map(Val::Builtin),
                    "`this` has `thread`, `output`, `constants` and `color`. Pass other values in `constants`.",
                )
            }
            Builtin::Thread => (axis.map(|axis| self.thread(axis).into()), "It has `x`, `y` and `z`."),
            Builtin::Output => (axis.map(|axis| self.output_size(axis).into()), "It has `x`, `y` and `z`."),
            Builtin::Constants => match self.constants.get(name) {
                Some(None) => {
                    let place = self.excerpt(span);
                    return Err(Code::Argument.error(format!(
                        "constant `{name}` is not a number, a boolean, an array, an Input or a Texture\n{place}"
                    )));
                }
                found => (found.cloned().flatten(), "Add it to the kernel's `constants`."),
            },
            Builtin::Math => (
                member(&MATH_FUNCTIONS, &MATH_CONSTANTS),
                "Check the spelling, or add your own function with `addFunction`.",
            ),
            Builtin::Number => (
                member(&NUMBER_FUNCTIONS, &NUMBER_CONSTANTS),
                "Kernels have its constants, `isNaN`, `isFinite` and `isInteger`.",
            ),
            Builtin::Atomics => (
                ATOMIC_FUNCTIONS
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map(|(name, op)| Val::Builtin(Builtin::Atomic(name, *op))),
                "Kernels have its functions that read or change an element. Cells cannot wait for each other.",
            ),
            Builtin::ArrayClass(_) => (None, "Make the array with `new` and a length, and set its elements in a loop."),
            _ => (None, "Call the function directly."),
        };
        found.ok_or_else(|| self.error(span, &format!("`{}.{name}` is not defined", object.name()), fix))
    }

    pub(super) fn call_builtin(&mut self, builtin: Builtin, arguments: &[Val<'a>], span: Span) -> Result<Val<'a>> {
        let function = match builtin {
            Builtin::Function(_, function) => function,
            Builtin::Number if arguments.is_empty() => return Ok(self.b.constant(0.0).into()),
            Builtin::Number => Function::Unary(Op::Convert(Scalar::F64)),
            Builtin::Boolean => return Ok(self.is_truthy(arguments.first().unwrap_or(&self.undefined())).into()),
            Builtin::Color => return self.color(arguments, span).map(|()| self.undefined()),
            Builtin::Atomic(name, op) => return self.atomic(name, op, arguments, span),
            Builtin::ArrayClass("Array") => return self.construct(&Val::Builtin(builtin), arguments, None, span),
            Builtin::Native(index) => return self.call_native(index, arguments, span),
            _ => {
                return Err(self.error(
                    span,
                    &format!("this calls `{}`", builtin.name()),
                    "Only functions can be called.",
                ));
            }
        };
        let numbers = arguments.iter().map(|argument| self.number(argument, span)).collect::<Result<Vec<_>>>()?;
        let [x, y] = [0, 1].map(|index| numbers.get(index).copied().unwrap_or(self.b.constant(f64::NAN)));
        let result = match function {
            Function::Unary(op) => x.unary(op),
            Function::Binary(op) => x.binary(op, y),
            Function::Reduce(op, empty) if numbers.len() < 2 => {
                numbers.iter().fold(self.b.constant(empty), |all, number| all.binary(op, *number))
            }
            Function::Reduce(op, _) => numbers[1..].iter().fold(x, |all, number| all.binary(op, *number)),
            Function::Random => self.random(),
            Function::Custom(build) => build(x, y),
        };
        Ok(result.into())
    }

    /// A hash of the seed, the cell and the count of its draws, so it is the same however cells are scheduled.
    fn random(&self) -> Term<'a> {
        let [cell_seed, draw_seed] = ParamId::RANDOM_SEED.map(|seed| self.b.extent(Extent::Param(seed)));
        let cell = self.cell_number();
        let draw = self.b.get(self.random_draws);
        self.b.set(self.random_draws, draw + 1);
        // 24 bits are exact in float32, and so never round up to 1.
        scramble(scramble(cell + cell_seed) + scramble(draw + draw_seed)).shr_unsigned(8).convert(Scalar::F64)
            * 2f64.powi(-24)
    }
}
