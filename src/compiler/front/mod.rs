//! From JavaScript to IR, in three steps. This is the only place where JavaScript's meaning is decided: the IR
//! that it gives computes in doubles, exactly as V8 would. Calls, objects and closures are gone from it.
//!
//! 1. `syntax/` lowers each text, once, to the untyped IR of `untyped.rs`.
//! 2. `shapes/` finds what each value may be, and how each object can be stored. It only reads that IR.
//! 3. `emit/` walks it once more and builds the typed IR. It also reports the errors.
//!
//! docs/front-end.md has a glossary and worked examples.

mod arithmetic;
mod builtins;
mod capacity;
mod emit;
mod given;
mod library;
mod module;
mod native;
mod problems;
mod shapes;
mod syntax;
mod untyped;

pub use given::{Given, GivenObject, Node, Surroundings};
pub use module::{FunctionSource, Module, Source, mentions_of};
pub use native::{NativeSignature, NativeSource, native_signature};
pub use syntax::steady_names;
pub use untyped::{Key, Mentions, Parameters};

use super::analysis::Fact;
use super::ir::{ParamId, Program};
use super::{InputType, Options, passes, verified};
use crate::error::Result;

pub struct Lowered {
    /// Its `interface.params` say nothing yet.
    pub program: Program,
    /// The parameters whose present values are built into the program.
    pub pinned: Vec<ParamId>,
    growing: capacity::Growing,
}

/// `params` holds the present value of every parameter.
pub fn lower(module: &Module, options: &Options, inputs: &[InputType], params: &[f64]) -> Result<Lowered> {
    let shapes = shapes::infer(module, options, inputs, params)?;
    let (program, pinned, growing) = emit::emit(&shapes)?;
    Ok(Lowered { program: passes::promote(&verified(program)?), pinned, growing })
}

impl Lowered {
    /// The program for parameters in these ranges, which decide how much room its growing arrays need.
    pub fn assuming(mut self, params: Vec<Fact>) -> Result<Program> {
        self.program.interface.params = params;
        self.growing.settle(self.program)
    }
}
