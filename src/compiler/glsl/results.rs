//! GLSL that takes a cell's results to the output buffers.

use super::expressions::{literal, type_name};
use crate::compiler::ir::*;

/// The statements that store `values`, the numbers of one cell of output `index`.
pub fn store(index: usize, output: &Output, values: &[String]) -> Vec<String> {
    if output.reduce.is_some() {
        return vec![format!("gpurs_part{index}[gl_LocalInvocationIndex].x = {};", values[0])];
    }
    let row = if output.pixels { "(gpurs_size.y - 1 - gpurs_cell.y)" } else { "gpurs_cell.y" };
    let cell = format!("((gpurs_cell.z * gpurs_size.y + {row}) * gpurs_size.x + gpurs_cell.x)");
    let (bits, name) = (8 * output.element.size(), format!("gpurs_out{index}"));
    let store = |(component, value): (usize, &String)| {
        let offset = format!("{cell} * {} + {component}", output.width);
        if bits >= 32 {
            return format!("{name}[{offset}] = {value};");
        }
        // Other cells write the rest of the same word.
        let (per_word, mask) = (32 / bits, (1 << bits) - 1);
        format!(
            "{{ int at = {offset}, shift = at % {per_word} * {bits}; \
             atomicAnd({name}[at / {per_word}], ~({mask} << shift)); \
             atomicOr({name}[at / {per_word}], ({value} & {mask}) << shift); }}"
        )
    };
    values.iter().enumerate().map(store).collect()
}

/// The `main` of a kernel that reduces, and what it declares. Each group combines its cells in
/// shared memory, and stores a pair whose sum is the outcome. The second of the pair is what a sum
/// lost to rounding.
///
/// Every invocation must reach every barrier, so the cell, which may return early, is a function.
pub fn reduce(outputs: &[Output], group: [u32; 3], size: &str) -> [String; 2] {
    let cells: u32 = group.iter().product();
    let reduced = || outputs.iter().enumerate().filter_map(|(index, output)| Some((index, output, output.reduce?)));
    let pair = |output: &Output| if output.element == Element::F64 { "dvec2" } else { "vec2" };
    let declarations =
        reduced().map(|(index, output, _)| format!("shared {} gpurs_part{index}[{cells}];", pair(output)));

    let mut lines = vec!["uint own = gl_LocalInvocationIndex;".to_string()];
    lines.extend(reduced().map(|(index, output, reduction)| {
        let identity = literal(Constant::of(output.element.scalar(), reduction.identity()));
        format!("gpurs_part{index}[own] = {}({identity}, 0.0);", pair(output))
    }));
    lines.push("gpurs_run();".into());
    for half in (0..cells.ilog2()).rev().map(|power| 1 << power) {
        lines.push("memoryBarrierShared(); barrier();".into());
        lines.extend(reduced().map(|(index, output, reduction)| {
            let (pair, part) = (pair(output), format!("gpurs_part{index}"));
            let combined = match reduction {
                Reduction::Min => "if (b.x < a.x || isnan(b.x)) a = b;".into(),
                Reduction::Max => "if (b.x > a.x || isnan(b.x)) a = b;".into(),
                Reduction::Sum => format!(
                    "precise {} sum = a.x + b.x, taken = sum - a.x, \
                     lost = (a.x - (sum - taken)) + (b.x - taken) + a.y + b.y; a = {pair}(sum, lost);",
                    type_name(output.element.scalar())
                ),
            };
            format!("if (own < {half}u) {{ {pair} a = {part}[own], b = {part}[own + {half}u]; {combined} {part}[own] = a; }}")
        }));
    }
    lines.push(format!("uvec3 groups = (uvec3({size}) + gl_WorkGroupSize - 1u) / gl_WorkGroupSize;"));
    lines.push(format!("uvec3 group = gl_WorkGroupID + {}[0].xyz / gl_WorkGroupSize;", super::PARAMS_UNIFORM));
    lines.push("uint at = 2u * ((group.z * groups.y + group.y) * groups.x + group.x);".into());
    lines.extend(reduced().map(|(index, ..)| {
        let (out, part) = (format!("gpurs_out{index}"), format!("gpurs_part{index}"));
        format!("if (own == 0u) {{ {out}[at] = {part}[0].x; {out}[at + 1u] = {part}[0].y; }}")
    }));
    [declarations.collect::<Vec<_>>().join("\n"), format!("void main() {{\n  {}\n}}\n", lines.join("\n  "))]
}
