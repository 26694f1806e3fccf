//! From IR to a GLSL compute shader, with one invocation for each cell.
//!
//! Every name in the shader is generated, so nothing that the user wrote in JavaScript reaches it.

mod expressions;
mod results;
mod statements;
mod traps;
mod zeros;

use super::analysis::Ranges;
use super::ir::*;
use super::passes::{check_bounds, simplify};
use super::verified;
use crate::error::Result;
use expressions::{output_size, type_name};
use std::collections::BTreeSet;

/// `uvec4[]`: each parameter as `param_words` gives it, after the first cell of the dispatch and a 2.
pub const PARAMS_UNIFORM: &str = "gpurs_params";
/// The status of a run in which the driver ended loops early. Other statuses are traps.
pub const STATUS_LOOPS_CUT: u32 = 255;

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub is_es: bool,
    /// The driver silently ends all loops once a shader run has had this many iterations.
    pub loop_budget: Option<f64>,
    /// The driver goes on computing a loop's values for lanes that have left it, and lets later code see them.
    pub leaks_loop_values: bool,
    pub max_group_size: u32,
    /// How many inputs may be read as buffer textures, where that is faster than a storage block.
    pub samplers: usize,
}

/// What a storage block holds. Its position in `Shader::bindings` is its binding point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Input(BufferId),
    /// A buffer texture, on the texture unit of that number.
    Sampled(BufferId),
    Shared(BufferId),
    /// For a reduction, it has two floats for each group, whose sum is the group's outcome.
    Output(usize),
    /// Two words, zero unless the run failed: the status and its detail.
    Status,
}

pub struct Shader {
    pub source: String,
    pub bindings: Vec<Binding>,
    pub group_size: [u32; 3],
    pub uses_doubles: bool,
    pub nesting: usize,
}

pub fn generate(program: &Program, target: Target) -> Result<Shader> {
    let can_trap = traps::can_trap(&program.body);
    let program = &verified(traps::report_as_results(&simplify(&check_bounds(program))))?;
    let interface = &program.interface;
    let computed = program.computed();
    let ranges = Ranges::of(program);
    let checks_loops = target.loop_budget.is_some_and(|budget| iterations(&program.body, &ranges) >= budget);

    let read: BTreeSet<BufferId> = computed.iter().filter_map(|value| program.def(*value).op.buffer()).collect();
    let (inputs, own): (Vec<BufferId>, Vec<BufferId>) =
        read.into_iter().partition(|buffer| interface.buffer(*buffer).kind == BufferKind::Input);
    let input = |(index, buffer): (usize, BufferId)| match interface.buffers[buffer.index()].element {
        Element::F64 => Binding::Input(buffer),
        _ if index < target.samplers => Binding::Sampled(buffer),
        _ => Binding::Input(buffer),
    };
    let mut bindings: Vec<Binding> =
        inputs.into_iter().enumerate().map(input).chain(interface.shared_buffers().map(Binding::Shared)).collect();
    bindings.extend((0..interface.outputs.len()).map(Binding::Output));
    if checks_loops || can_trap {
        bindings.push(Binding::Status);
    }

    let group_size = group_size(interface, target.max_group_size);
    let mut lines = vec![if target.is_es { ES_HEADER } else { "#version 430" }.to_string()];
    lines.push(format!(
        "layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;",
        group_size[0], group_size[1], group_size[2]
    ));
    lines.push(format!("uniform uvec4 {PARAMS_UNIFORM}[{}];", interface.params.len() + 1));
    lines.extend(bindings.iter().enumerate().map(|(point, binding)| storage_block(interface, point, *binding)));
    lines.extend(own.into_iter().map(|buffer| own_array(buffer, interface.buffer(buffer))));
    if !interface.native_code.is_empty() {
        lines.push(interface.native_code.clone());
    }
    let reduces = interface.outputs.iter().any(|output| output.reduce.is_some());
    let (cell, nesting) =
        statements::cell(if reduces { "gpurs_run" } else { "main" }, program, &bindings, target, checks_loops);
    if reduces {
        let [declarations, main] = results::reduce(&interface.outputs, group_size, &output_size());
        lines.extend([declarations, cell, main]);
    } else {
        lines.push(cell);
    }
    let uses_doubles =
        computed.iter().chain(program.params(Program::ROOT)).any(|value| program.scalar(*value) == Scalar::F64);
    Ok(Shader { source: lines.join("\n"), bindings, group_size, uses_doubles, nesting })
}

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

/// The most loop iterations that one cell can run.
fn iterations(block: &Block, ranges: &Ranges) -> f64 {
    let of_stmt = |stmt: &Stmt| {
        let inner = stmt.body().map_or(0.0, |body| iterations(body, ranges));
        match stmt {
            Stmt::Loop(each) => {
                ranges.repeats(each).map_or(f64::INFINITY, |repeats| (repeats.most + 1.0) * (inner + 1.0))
            }
            Stmt::Native { .. } => f64::INFINITY,
            _ => inner,
        }
    };
    block.stmts.iter().map(of_stmt).sum()
}

/// Wide enough for whole cache lines, and as tall as the output lets it be.
fn group_size(interface: &Interface, max: u32) -> [u32; 3] {
    let [width, height, depth] =
        ParamId::OUTPUT_SIZE.map(|size| (interface.params[size.index()].hi.min(1024.0) as u32).next_power_of_two());
    let total = max.min(256);
    let x = width.min((total / (height * depth).min(total)).max(32));
    let y = height.min(total / x);
    [x, y, depth.min(total / x / y).min(64)]
}

fn storage_block(interface: &Interface, point: usize, binding: Binding) -> String {
    // Elements under four bytes are packed into words.
    let (access, ty, name) = match binding {
        Binding::Sampled(buffer) => {
            let prefix = match interface.buffers[buffer.index()].element {
                Element::F32 => "",
                Element::U8 | Element::U16 => "u",
                _ => "i",
            };
            return format!("layout(binding = {point}) uniform {prefix}samplerBuffer gpurs_b{};", buffer.index());
        }
        Binding::Input(buffer) => {
            ("readonly", interface.buffers[buffer.index()].element.scalar(), format!("gpurs_b{}", buffer.index()))
        }
        Binding::Shared(buffer) => ("coherent", Scalar::I32, format!("gpurs_b{}", buffer.index())),
        Binding::Output(index) => {
            let element = interface.outputs[index].element;
            (if element.size() < 4 { "coherent" } else { "writeonly" }, element.scalar(), format!("gpurs_out{index}"))
        }
        Binding::Status => ("coherent", Scalar::I32, "gpurs_status".into()),
    };
    format!(
        "layout(std430, binding = {point}) restrict {access} buffer gpurs_block{point} {{ {} {name}[]; }};",
        type_name(ty)
    )
}

/// Declares a table or a private buffer. A table holds bits, since NaN is no constant expression.
fn own_array(id: BufferId, buffer: &Buffer) -> String {
    let BufferKind::Table(bytes, _) = &buffer.kind else {
        return format!("{} gpurs_b{}[{}];", type_name(buffer.element.scalar()), id.index(), buffer.fixed_length());
    };
    let item = |index: usize| match (buffer.element, Constant::read(buffer.element, bytes, index).bits) {
        (Element::F64, bits) => format!("uvec2({:#x}u, {:#x}u)", bits as u32, bits >> 32),
        (_, bits) => format!("{bits:#x}u"),
    };
    let ty = if buffer.element == Element::F64 { "uvec2" } else { "uint" };
    format!(
        "const {ty} gpurs_b{}[] = {ty}[]({});",
        id.index(),
        (0..buffer.fixed_length()).map(item).collect::<Vec<_>>().join(", ")
    )
}
