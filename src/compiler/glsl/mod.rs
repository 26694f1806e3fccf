//! Prints a shader's IR as GLSL. All that had to be decided or worked around, `shader` has done.
//!
//! Every name in the shader is generated, so nothing that the user wrote in JavaScript reaches it.

mod expressions;
mod statements;

use super::ir::*;
use super::shader::Shader;
use expressions::{buffer_name, type_name};

/// `uvec4[]`: each parameter as `param_words` gives it.
pub const PARAMS_UNIFORM: &str = "gpurs_params";

/// ES 3.1 has `precise` and `fma` only through an extension.
const ES_HEADER: &str = "\
#version 310 es
#if defined(GL_EXT_gpu_shader5)
#extension GL_EXT_gpu_shader5 : enable
#elif defined(GL_OES_gpu_shader5)
#extension GL_OES_gpu_shader5 : enable
#else
#define precise
#define fma(a, b, c) ((a) * (b) + (c))
#endif
precision highp float;
precision highp int;";

pub fn header(is_es: bool) -> &'static str {
    if is_es { ES_HEADER } else { "#version 430" }
}

pub struct Text {
    pub source: String,
    /// The depth of its deepest branch or loop.
    pub nesting: usize,
}

pub fn print(Shader { program, bindings, .. }: &Shader, is_es: bool) -> Text {
    let (interface, Stage::Shader([x, y, z])) = (&program.interface, program.stage) else {
        unreachable!("it is a shader")
    };
    let mut lines = vec![
        header(is_es).to_string(),
        format!("layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"),
        format!("uniform uvec4 {PARAMS_UNIFORM}[{}];", interface.params.len()),
    ];
    lines.extend(bindings.iter().enumerate().map(|(point, (id, _))| bound_buffer(*id, interface.buffer(*id), point)));
    let mut used = program.buffers_read();
    program.body.visit(&mut |stmt| {
        if let Stmt::Store { to: Sink::Buffer(id), .. } = stmt {
            used.insert(*id);
        }
    });
    lines.extend(used.into_iter().filter_map(|id| own_array(id, interface.buffer(id))));
    if !interface.native_code.is_empty() {
        lines.push(interface.native_code.clone());
    }
    let (main, nesting) = statements::main(program);
    lines.push(main);
    Text { source: lines.join("\n"), nesting }
}

fn bound_buffer(id: BufferId, buffer: &Buffer, point: usize) -> String {
    let (name, ty) = (buffer_name(id), type_name(buffer.element.scalar()));
    let access = match buffer.kind {
        BufferKind::Sampled => {
            let prefix = match buffer.element {
                Element::F32 => "",
                Element::U8 | Element::U16 => "u",
                _ => "i",
            };
            return format!("layout(binding = {point}) uniform {prefix}samplerBuffer {name};");
        }
        BufferKind::Input => "readonly ",
        BufferKind::Shared => "coherent ",
        _ => "",
    };
    format!("layout(std430, binding = {point}) restrict {access}buffer gpurs_block{point} {{ {ty} {name}[]; }};")
}

/// Declares an array that has no binding. A table holds bits, since NaN is no constant expression.
fn own_array(id: BufferId, buffer: &Buffer) -> Option<String> {
    let (name, ty) = (buffer_name(id), type_name(buffer.element.scalar()));
    Some(match &buffer.kind {
        BufferKind::Private => format!("{ty} {name}[{}];", buffer.fixed_length()),
        BufferKind::Group => format!("shared {ty} {name}[{}];", buffer.fixed_length()),
        BufferKind::Table(bytes, _) => {
            let item = |index: usize| match (buffer.element, Constant::read(buffer.element, bytes, index).bits) {
                (Element::F64, bits) => format!("uvec2({:#x}u, {:#x}u)", bits as u32, bits >> 32),
                (_, bits) => format!("{bits:#x}u"),
            };
            let ty = if buffer.element == Element::F64 { "uvec2" } else { "uint" };
            format!(
                "const {ty} {name}[] = {ty}[]({});",
                (0..buffer.fixed_length()).map(item).collect::<Vec<_>>().join(", ")
            )
        }
        _ => return None,
    })
}
