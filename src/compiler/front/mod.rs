//! From JavaScript to IR. This is the only code that sees swc, and the only place where
//! JavaScript's meaning is decided: the IR that it gives computes in doubles, exactly as V8 would.
//!
//! Functions are inlined, and arrays, closures and scopes are resolved here. Only numbers remain.

mod arrays;
mod builtins;
mod calls;
mod control;
mod diagnostics;
mod expressions;
mod inputs;
mod members;
mod module;
mod native;
mod nesting;
mod operators;
mod parse;
mod patterns;
mod places;
mod scope;
mod statements;
mod toolchains;
mod values;

pub use module::{FunctionSource, Module, Source};
pub use native::{NativeSignature, NativeSource, native_signature};

use super::analysis::Fact;
use super::ir::{Builder, Element, Interface, Local, Output, ParamId, Program, Scalar, Term};
use super::{InputType, Options, passes, verified};
use crate::error::{Code, Error, Result};
use calls::Frame;
use places::{List, Shape, Slot, SlotKey};
use rustc_hash::FxHashMap;
use scope::{ScopeId, Scopes};
use std::rc::Weak;
use swc_common::Span;
use values::Val;

pub struct Lowered {
    /// Its `interface.params` say nothing yet. The caller narrows them before optimising.
    pub program: Program,
    /// The parameters whose present values are built into the program.
    pub pinned: Vec<ParamId>,
}

/// `params` holds the present value of every parameter.
pub fn lower(module: &Module, options: &Options, inputs: &[InputType], params: &[f64]) -> Result<Lowered> {
    // A variable's storage is made where it is declared, but only later code shows whether it
    // holds an array. Each attempt records what it learnt, until one learns nothing.
    const MAX_ATTEMPTS: usize = 32;
    let mut shapes = FxHashMap::default();
    for _ in 0..MAX_ATTEMPTS {
        let builder = Builder::new(Interface { params: vec![Fact::ANY; params.len()], ..Interface::default() });
        let mut lowering = Lowering::new(&builder, module, options, params, &mut shapes)?;
        let outcome = lowering.kernel(inputs);
        let Lowering { learnt, postponed, pinned, .. } = lowering;
        if !learnt || outcome.as_ref().is_err_and(|error| error.code == Code::Limit) {
            postponed.map_or(outcome, Err)?;
            return Ok(Lowered { program: passes::promote(&verified(builder.finish())?), pinned });
        }
    }
    Err(Code::Limit
        .error(format!("the kernel's variables still change type after {MAX_ATTEMPTS} rounds, which is the limit")))
}

struct Lowering<'a> {
    b: &'a Builder,
    module: &'a Module,
    options: &'a Options,
    params: &'a [f64],
    pinned: Vec<ParamId>,
    arrays: Vec<inputs::InputArray>,
    constants: FxHashMap<&'a str, Option<Val<'a>>>,
    /// Parameters from here on belong to constants.
    first_constant: usize,

    scopes: Scopes<'a>,
    /// The scope around the kernel and the added functions.
    prelude: Option<ScopeId>,
    frame: Frame<'a>,
    /// Numbers the branches, loops and calls that are open, innermost last.
    regions: Vec<usize>,
    region_count: usize,
    /// Every array that an assignment to an element might also change.
    lists: Vec<(Weak<List<'a>>, usize)>,
    next_identity: Local,

    shapes: &'a mut FxHashMap<SlotKey, Shape>,
    learnt: bool,
    /// An error that what this attempt learns may yet lift.
    postponed: Option<Error>,

    pixel: Local,
    random_draws: Local,
    sub_results: Vec<Slot<'a>>,
}

impl<'a> Lowering<'a> {
    fn new(
        b: &'a Builder,
        module: &'a Module,
        options: &'a Options,
        params: &'a [f64],
        shapes: &'a mut FxHashMap<SlotKey, Shape>,
    ) -> Result<Self> {
        let counter = |first: i32| b.declare(Scalar::I32, b.constant(first));
        Ok(Lowering {
            b,
            module,
            options,
            params,
            pinned: Vec::new(),
            arrays: Vec::new(),
            constants: FxHashMap::default(),
            first_constant: 0,
            scopes: Scopes::default(),
            prelude: None,
            frame: Frame::outermost(module.kernel()?),
            regions: vec![0],
            region_count: 1,
            lists: Vec::new(),
            next_identity: counter(1),
            shapes,
            learnt: false,
            postponed: None,
            pixel: counter(0),
            random_draws: counter(0),
            sub_results: Vec::new(),
        })
    }

    fn kernel(&mut self, inputs: &[InputType]) -> Result<()> {
        let kernel = self.module.kernel()?;
        let span = kernel.callable().span;
        let arguments = self.declare_inputs(inputs, &kernel.argument_names());
        self.sub_results = (0..self.module.sub_kernel_count())
            .map(|index| self.slot(SlotKey::sub_kernel(index), "a sub-kernel's result"))
            .collect();
        self.run_prelude()?;
        let result = self.inline(&self.closure_of(kernel), arguments, span)?;

        let mut results = Vec::new();
        if self.options.graphical {
            results.push(self.b.get(self.pixel));
            self.b.edit_interface(|interface| {
                interface.outputs.push(Output { element: Element::U32, width: 1, pixels: true })
            });
        } else {
            results.extend(self.output(result, span)?);
        }
        for slot in std::mem::take(&mut self.sub_results) {
            let result = self.read_slot(&slot);
            results.extend(self.output(result, span)?);
        }
        self.b.edit_interface(|interface| {
            let called: Vec<&str> = interface.natives.iter().map(|native| &*native.name).collect();
            interface.native_code = self.module.native_code(&called);
        });
        self.b.jump(Program::ROOT, &results.iter().map(|result| result.value).collect::<Vec<_>>());
        Ok(())
    }

    /// Declares an output for `value`. A cell that returns nothing holds 0, as in gpu.js.
    fn output(&mut self, value: Val<'a>, span: Span) -> Result<Vec<Term<'a>>> {
        let numbers = match value {
            Val::Primitive(primitive) => vec![primitive.number.unless(primitive.is_nullish(), 0.0)],
            Val::View(ref view) if let Some(number) = self.flat_element(view) => vec![number],
            _ => self.short_array(&value, 2..=4, span)?.ok_or_else(|| {
                let problem = format!("a kernel cannot return {}", self.describe(&value));
                self.error(span, &problem, "Return a number, a boolean, or an array of 2 to 4 numbers.")
            })?,
        };
        self.b.edit_interface(|interface| {
            interface.outputs.push(Output { element: Element::F32, width: numbers.len(), pixels: false })
        });
        Ok(numbers.into_iter().map(|number| number.convert(Scalar::F32)).collect())
    }
}
