//! Finds a driver's quirks, by running shaders whose answers are known.

use super::context::Context;
use super::program::Linked;
use crate::compiler::glsl::header;
use crate::compiler::shader::Quirks;
use crate::engine::Attempt;
use bytemuck::{cast_slice, cast_slice_mut};
use glow::HasContext;

/// `common.comp` has a bit for each of these.
const FINDINGS: [&str; 8] = [
    "APPROXIMATES_DIVISION",
    "FOLDS_ZEROS",
    "IGNORES_PRECISE",
    "LOSES_LARGE_DIVISORS",
    "LOSES_NAN",
    "LEAKS_LOOP_VALUES",
    "MIXES_LOCAL_ARRAYS",
    "CUTS_LOOPS",
];

/// All but those of doubles.
pub fn common(context: &mut Context, is_es: bool) -> Attempt<Quirks> {
    let defines: String =
        FINDINGS.iter().zip(0..).map(|(name, bit)| format!("#define {name} {}\n", 1 << bit)).collect();
    let source = format!("{}\n{defines}{}", header(is_es), include_str!("probes/common.comp"));
    let sample = |[a, b]: [f32; 2]| [a, b, a / b, a / 41.0, a.sqrt()];
    let samples = (2..130u8).flat_map(|index| sample([f32::from(index).ln(), f32::from(index).cbrt()]));
    let inputs: Vec<f32> =
        (0..16u8).map(f32::from).chain([3e38, f32::INFINITY, f32::NAN, 2e38, 66000.0]).chain(samples).collect();
    let mut results = [0u32; 8];
    run(context, &source, cast_slice(&inputs), cast_slice_mut(&mut results))?;
    let [
        approximates_division,
        folds_zeros,
        ignores_precise,
        loses_large_divisors,
        loses_nan,
        leaks_loop_values,
        mixes_local_arrays,
        cuts_loops,
    ] = std::array::from_fn(|bit| results.iter().any(|result| result >> bit & 1 == 1));
    Ok(Quirks {
        approximates_division,
        folds_zeros,
        ignores_precise,
        loses_large_divisors,
        loses_nan,
        leaks_loop_values,
        mixes_local_arrays,
        cuts_loops,
        ..Quirks::NONE
    })
}

/// Adds those of doubles. A driver that emulates them is slow to compile any, so this waits until a kernel has some.
pub fn with_doubles(context: &mut Context, common: Quirks) -> Attempt<Quirks> {
    // These have all of their digits, and exponents that float32 lacks.
    let number = |index: i32| f64::from(index + 2).ln() * 2f64.powi(index / 2 % 9 * 50 - 200);
    // These are made whole. They have both signs, and every size up to where no fraction is left.
    let to_round = |index: i32| f64::from(index + 2).ln() * (-2f64).powi(index % 50);
    let inputs: Vec<[f64; 3]> = (0..64).map(|own| [number(2 * own), number(2 * own + 1), to_round(own)]).collect();
    let mut results = [[0f64; 7]; 64];
    let source = format!("{}\n{}", header(false), include_str!("probes/doubles.comp"));
    run(context, &source, cast_slice(&inputs), cast_slice_mut(&mut results))?;
    let is_wrong = |position: usize| {
        let answers =
            |&[a, b, c]: &[f64; 3]| [a / b, a.sqrt(), a + b, a * b - a, c.floor(), c.ceil(), c.round_ties_even()];
        let expected = inputs.iter().map(answers);
        expected.zip(results).any(|(expected, actual)| expected[position] != actual[position])
    };
    Ok(Quirks { rounds_doubles_wrongly: (2..7).any(is_wrong), divides_doubles_wrongly: (0..2).any(is_wrong), ..common })
}

fn run(context: &mut Context, source: &str, inputs: &[u8], results: &mut [u8]) -> Attempt<()> {
    let mut linked = Linked::new(context, source, false)?;
    let mut buffers = Vec::new();
    let mut attempt = || {
        for (point, bytes) in [inputs, results].into_iter().enumerate() {
            let buffer = *buffers.push_mut(context.acquire(bytes.len())?);
            context.write(buffer, bytes);
            context.bind_stored(point as u32, buffer);
        }
        linked.select(context, &[])?;
        context.dispatch([1; 3]);
        context.check("probing the driver")?;
        context.read(buffers[1], results)
    };
    let outcome = attempt();
    context.delete(buffers.into_iter().map(|buffer| buffer.name));
    // SAFETY: the context is current, and nothing else holds the program.
    unsafe { context.gl.delete_program(linked.name) };
    Ok(outcome?)
}
