//! From the text of a JavaScript function to IR that an engine can run. No I/O and no `unsafe`.
#![forbid(unsafe_code)]

pub mod analysis;
pub mod front;
pub mod fusion;
pub mod glsl;
pub mod ir;
mod math;
pub mod passes;
pub mod schedule;
pub mod shader;
mod signature;
mod stack;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub mod text_tests;

pub use signature::{Cells, ColorDepth, Container, Features, Format, InputType, MulAdd, Options, Precision};
pub use stack::with_deep_stack;

use crate::error::{Code, Result};
use ir::Program;

/// Turns the front end's program into one in machine types, with every loop certain to end.
pub fn optimize(source: &Program, precision: Precision, features: Features) -> Result<Program> {
    // The second round sees the constants that unrolling made.
    let program = passes::simplify(&passes::simplify(source));
    let program = passes::narrow(&passes::guard_loops(program), precision, features);
    let mut program = passes::simplify(&program);
    if precision == Precision::Single && features.mul_add != MulAdd::Absent {
        program = passes::join_mul_adds(&program);
    }
    verified(passes::expand(&program, features))
}

pub fn verified(program: Program) -> Result<Program> {
    match ir::verify(&program) {
        Ok(()) => Ok(program),
        Err(problem) => Err(Code::Compile
            .error(format!("gpurs-node made invalid code for this kernel, which is a bug to report: {problem}"))),
    }
}
