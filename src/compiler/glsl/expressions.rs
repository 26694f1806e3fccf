//! GLSL for single operations. None relies on behaviour that GLSL leaves undefined.

use super::{Binding, PARAMS_UNIFORM};
use crate::compiler::ir::*;

pub fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I32 => "int",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

pub fn literal(constant: Constant) -> String {
    let number = constant.number();
    // Compilers are free to lose the sign of a zero, and to flush what is subnormal.
    let is_ordinary = constant.bits == 0 || (1e-30..1e30).contains(&number.abs());
    let text = match constant.scalar {
        Scalar::I32 if constant.int() == i32::MIN => "int(0x80000000u)".into(),
        Scalar::Bool | Scalar::I32 => constant.to_string(),
        Scalar::F32 if is_ordinary => format!("{:?}", number as f32),
        Scalar::F32 => format!("uintBitsToFloat({:#x}u)", constant.bits),
        Scalar::F64 if is_ordinary => format!("{number:?}lf"),
        Scalar::F64 => format!("packDouble2x32(uvec2({:#x}u, {:#x}u))", constant.bits as u32, constant.bits >> 32),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

pub fn param(id: ParamId, scalar: Scalar) -> String {
    let words = format!("{PARAMS_UNIFORM}[{}]", id.index() + 1);
    match scalar {
        Scalar::F32 => format!("uintBitsToFloat({words}.y)"),
        Scalar::F64 => format!("packDouble2x32({words}.zw)"),
        _ => format!("int({words}.x)"),
    }
}

pub fn output_size() -> String {
    format!("ivec3({})", ParamId::OUTPUT_SIZE.map(|size| param(size, Scalar::I32)).join(", "))
}

pub fn expression(program: &Program, bindings: &[Binding], def: &Def, args: &[String]) -> String {
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or("", String::as_str));
    let from = def.args.first().map_or(def.ty.scalar, |arg| program.scalar(*arg));
    let infix = |operator: &str| format!("{a} {operator} {b}");
    let unsigned = |operator: &str| format!("int(uint({a}) {operator} uint({b}))");
    let call = |function: &str| format!("{function}({})", args.join(", "));
    let bitwise = |operator: &str, logical: &str| match from {
        Scalar::Bool => infix(logical),
        Scalar::I32 => infix(operator),
        Scalar::F32 => format!("uintBitsToFloat(floatBitsToUint({a}) {operator} floatBitsToUint({b}))"),
        Scalar::F64 => format!("packDouble2x32(unpackDouble2x32({a}) {operator} unpackDouble2x32({b}))"),
    };
    match def.op {
        Op::Param(id, scalar) => param(id, scalar),
        Op::Thread(axis) => format!("gpurs_cell.{}", ["x", "y", "z"][axis]),
        Op::Fetch(buffer) if bindings.contains(&Binding::Sampled(buffer)) => {
            format!("{}(texelFetch(gpurs_b{}, {a}).x)", type_name(def.ty.scalar), buffer.index())
        }
        Op::Fetch(buffer) if matches!(program.interface.buffer(buffer).kind, BufferKind::Table(..)) => {
            let from_bits = match def.ty.scalar {
                Scalar::F32 => "uintBitsToFloat",
                Scalar::F64 => "packDouble2x32",
                _ => "int",
            };
            format!("{from_bits}(gpurs_b{}[{a}])", buffer.index())
        }
        Op::Fetch(buffer) => fetch(buffer, program.interface.buffers[buffer.index()].element, a),
        // A driver may compute both arms, so the index is in range by itself.
        Op::Read(buffer) => {
            let (last, zero) = (program.interface.buffer(buffer).fixed_length() - 1, Constant::of(def.ty.scalar, 0.0));
            format!("uint({a}) <= {last}u ? gpurs_b{}[min(uint({a}), {last}u)] : {}", buffer.index(), literal(zero))
        }
        Op::Add => infix("+"),
        Op::Sub => infix("-"),
        Op::Mul => infix("*"),
        Op::Div => infix("/"),
        Op::MulAdd => call("fma"),
        // Some drivers negate by subtracting from 0, which loses -0.
        Op::Neg if from == Scalar::F32 => format!("uintBitsToFloat(floatBitsToUint({a}) ^ 0x80000000u)"),
        Op::Neg => format!("-{a}"),
        Op::Abs => call("abs"),
        Op::Min => call("min"),
        Op::Max => call("max"),
        // `precise` does not reach the condition of a `?:`, which Mesa would turn into `min` or `max`.
        Op::Lesser => format!("mix({b}, {a}, {a} < {b})"),
        Op::Greater => format!("mix({b}, {a}, {a} > {b})"),
        Op::Sqrt => call("sqrt"),
        // Mesa subtracts the fraction of a double, and then finds that -Infinity is not below 0.
        Op::Floor if from == Scalar::F64 => format!("isinf({a}) ? {a} : floor({a})"),
        Op::Floor => call("floor"),
        Op::Ceil => call("ceil"),
        Op::Trunc => call("trunc"),
        Op::Nearest => call("roundEven"),
        Op::And => bitwise("&", "&&"),
        Op::Or => bitwise("|", "||"),
        Op::Xor => bitwise("^", "!="),
        Op::Not if from == Scalar::Bool => format!("!{a}"),
        Op::Not => format!("~{a}"),
        Op::Shl => infix("<<"),
        Op::Shr => infix(">>"),
        Op::ShrUnsigned => unsigned(">>"),
        Op::DivUnsigned => unsigned("/"),
        Op::RemUnsigned => unsigned("%"),
        Op::Lt => infix("<"),
        Op::Le => infix("<="),
        Op::Eq if a == b && from.is_float() => format!("!isnan({a})"),
        Op::Eq => infix("=="),
        Op::LtUnsigned => format!("uint({a}) < uint({b})"),
        Op::Rarely => a.into(),
        Op::Select => format!("{a} ? {b} : {c}"),
        Op::Convert(to) => call(type_name(to)),
        Op::ConvertUnsigned(to) => format!("{}(uint({a}))", type_name(to)),
        Op::Truncate => call("int"),
        Op::Index => format!("abs({a}) < 2147483648.0 ? int({a}) : {}", literal(i32::MIN.into())),
        Op::TopBits if from == Scalar::F32 => call("floatBitsToInt"),
        Op::TopBits => format!("int(unpackDouble2x32({a}).y)"),
        Op::FromTopBits(Scalar::F32) => call("intBitsToFloat"),
        Op::FromTopBits(_) => format!("packDouble2x32(uvec2(0u, uint({a})))"),
        op => unreachable!("{op:?} does not survive to GLSL"),
    }
}

fn fetch(buffer: BufferId, element: Element, offset: &str) -> String {
    let (name, bits) = (format!("gpurs_b{}", buffer.index()), 8 * element.size());
    if bits >= 32 {
        return format!("{name}[{offset}]");
    }
    let per_word = 32 / bits;
    let (word, first_bit) =
        (format!("{name}[{offset} >> {}]", per_word.ilog2()), format!("({offset} & {}) * {bits}", per_word - 1));
    match element {
        Element::I8 | Element::I16 => format!("bitfieldExtract({word}, {first_bit}, {bits})"),
        _ => format!("int(bitfieldExtract(uint({word}), {first_bit}, {bits}))"),
    }
}
