//! GLSL for single operations.

use super::PARAMS_UNIFORM;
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

fn param(id: ParamId, scalar: Scalar) -> String {
    let words = format!("{PARAMS_UNIFORM}[{}]", id.index());
    match scalar {
        Scalar::F32 => format!("uintBitsToFloat({words}.y)"),
        Scalar::F64 => format!("packDouble2x32({words}.zw)"),
        _ => format!("int({words}.x)"),
    }
}

pub fn variable_name(local: Local) -> String {
    format!("gpurs_var{}", local.index())
}

pub fn buffer_name(id: BufferId) -> String {
    format!("gpurs_b{}", id.index())
}

pub fn expression(program: &Program, def: &Def, args: &[String]) -> String {
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or("", String::as_str));
    let from = def.args.first().map_or(def.ty.scalar, |arg| program.scalar(*arg));
    let infix = |operator: &str| format!("{a} {operator} {b}");
    let unsigned = |operator: &str| format!("int(uint({a}) {operator} uint({b}))");
    let call = |function: &str| format!("{function}({})", args.join(", "));
    let bitwise = |operator: &str, logical: &str| match from {
        Scalar::Bool => infix(logical),
        _ => infix(operator),
    };
    match def.op {
        Op::Param(id, scalar) => param(id, scalar),
        Op::Invocation(axis) => format!("int(gl_LocalInvocationID.{})", ["x", "y", "z"][axis]),
        Op::WorkGroup(axis) => format!("int(gl_WorkGroupID.{})", ["x", "y", "z"][axis]),
        Op::Get(local) => variable_name(local),
        Op::Fetch(id) => match (&program.interface.buffer(id).kind, def.ty.scalar) {
            (BufferKind::Sampled, scalar) => format!("{}(texelFetch({}, {a}).x)", type_name(scalar), buffer_name(id)),
            (BufferKind::Table(..), Scalar::F32) => format!("uintBitsToFloat({}[{a}])", buffer_name(id)),
            (BufferKind::Table(..), Scalar::F64) => format!("packDouble2x32({}[{a}])", buffer_name(id)),
            (BufferKind::Table(..), _) => format!("int({}[{a}])", buffer_name(id)),
            _ => format!("{}[{a}]", buffer_name(id)),
        },
        Op::Add => infix("+"),
        Op::Sub => infix("-"),
        Op::Mul => infix("*"),
        Op::Div => infix("/"),
        Op::MulAdd => call("fma"),
        Op::Neg => format!("-{a}"),
        Op::Abs => call("abs"),
        Op::Min => call("min"),
        Op::Max => call("max"),
        // `precise` does not reach the condition of a `?:`, which Mesa would turn into `min` or `max`.
        Op::Lesser => format!("mix({b}, {a}, {a} < {b})"),
        Op::Greater => format!("mix({b}, {a}, {a} > {b})"),
        Op::Estimate(function) => call(&format!("{function:?}").to_lowercase()),
        Op::Sqrt => call("sqrt"),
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
        Op::Eq => infix("=="),
        Op::LtUnsigned => format!("uint({a}) < uint({b})"),
        Op::Select => format!("{a} ? {b} : {c}"),
        Op::Convert(to) => call(type_name(to)),
        Op::ConvertUnsigned(to) => format!("{}(uint({a}))", type_name(to)),
        Op::Truncate => call("int"),
        Op::LowBits => format!("int(unpackDouble2x32({a}).x)"),
        Op::FromBits => format!("packDouble2x32(uvec2(uint({a}), uint({b})))"),
        Op::TopBits if from == Scalar::F32 => call("floatBitsToInt"),
        Op::TopBits => format!("int(unpackDouble2x32({a}).y)"),
        Op::FromTopBits(Scalar::F32) => call("intBitsToFloat"),
        Op::FromTopBits(_) => format!("packDouble2x32(uvec2(0u, uint({a})))"),
        op => unreachable!("{op:?} does not survive to GLSL"),
    }
}
