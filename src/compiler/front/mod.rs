//! From JavaScript to IR. This is the only code that sees swc, and the only place where
//! JavaScript's meaning is decided: the IR that it gives computes in doubles, exactly as V8 would.
//!
//! Functions are inlined, and arrays, closures and scopes are resolved here. Only numbers remain.

mod arrays;
mod atomics;
mod bounds;
mod builtins;
mod calls;
mod control;
mod diagnostics;
mod expressions;
mod inputs;
mod iterators;
mod members;
mod memory;
mod module;
mod native;
mod nesting;
mod objects;
mod operators;
mod parse;
mod patterns;
mod pixels;
mod places;
mod results;
mod scope;
mod statements;
mod toolchains;
mod usage;
mod values;
mod views;
mod widening;

pub use module::{FunctionSource, Module, Source};
pub use native::{NativeSignature, NativeSource, native_signature};

use super::analysis::Fact;
use super::ir::{Builder, Interface, Local, ParamId, Program, Scalar};
use super::{InputType, Options, passes, verified};
use crate::error::{Code, Error, Result};
use calls::Frame;
use places::{Live, Shape, Slot, SlotKey};
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{ScopeId, Scopes};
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
    let mut known = Knowledge::default();
    for _ in 0..MAX_ATTEMPTS {
        let builder = Builder::new(Interface { params: vec![Fact::ANY; params.len()], ..Interface::default() });
        let mut lowering = Lowering::new(&builder, module, options, params, &mut known)?;
        let outcome = lowering.kernel(inputs);
        let Lowering { learnt, forgets_shapes, postponed, pinned, .. } = lowering;
        if forgets_shapes {
            known.shapes.clear();
            known.room.clear();
        }
        if learnt && !outcome.as_ref().is_err_and(|error| error.code == Code::Limit) {
            continue;
        }
        match postponed.map_or(outcome, Err) {
            Ok(()) => return Ok(Lowered { program: passes::promote(&verified(builder.finish())?), pinned }),
            // A table cannot do all that a list can.
            Err(error) if error.code == Code::Compile && known.made.iter().any(memory::Made::is_table) => {
                known = Knowledge { avoids_tables: true, ..Knowledge::default() };
            }
            Err(error) => return Err(error),
        }
    }
    Err(Code::Limit
        .error(format!("the kernel's variables still change type after {MAX_ATTEMPTS} rounds, which is the limit")))
}

/// What the attempts so far have found out.
#[derive(Default)]
struct Knowledge {
    shapes: FxHashMap<SlotKey, Shape>,
    /// What an item of a list must be able to hold, by the array that it holds and that row's axes.
    room: FxHashMap<(usize, usize), Shape>,
    /// The inputs that `Atomics` takes.
    shared: FxHashSet<usize>,
    /// The arrays in memory that the kernel makes. Shapes name them by position, after the inputs.
    made: Vec<memory::Made>,
    made_at: FxHashMap<SlotKey, usize>,
    /// The literals that cannot be tables.
    written: FxHashSet<SlotKey>,
    avoids_tables: bool,
}

struct Lowering<'a> {
    b: &'a Builder,
    module: &'a Module,
    options: &'a Options,
    params: &'a [f64],
    pinned: Vec<ParamId>,
    arrays: Vec<views::Array>,
    /// The name and the place of the array that is being indexed, for `checkBounds`.
    access: (&'a str, Span),
    constants: FxHashMap<&'a str, Option<Val<'a>>>,
    /// Parameters from here on belong to constants.
    first_constant: usize,

    scopes: Scopes<'a>,
    /// The scope around the kernel and the added functions.
    prelude: Option<ScopeId>,
    frame: Frame<'a>,
    /// The functions that are running, outermost first.
    running: Vec<(*const parse::Parsed, Span)>,
    /// Numbers the branches, loops and calls that are open, innermost last.
    regions: Vec<usize>,
    region_count: usize,
    open_loops: usize,
    /// What holds an array, with the depth of the region that made it.
    lists: Vec<(Live<'a>, usize)>,
    next_identity: Local,
    /// The local arrays whose `new` has been passed, and the memory that they take.
    allocated: FxHashSet<usize>,
    reserved_bytes: usize,

    known: &'a mut Knowledge,
    learnt: bool,
    /// Set when a table has to become a list, which changes the shape of whatever held it.
    forgets_shapes: bool,
    /// An error that what this attempt learns may yet lift.
    postponed: Option<Error>,

    /// The words of the cell's colour: one for 8 bits a channel, and two for 16.
    pixel: Vec<Local>,
    random_draws: Local,
    sub_results: Vec<Slot<'a>>,
}

impl<'a> Lowering<'a> {
    fn new(
        b: &'a Builder,
        module: &'a Module,
        options: &'a Options,
        params: &'a [f64],
        known: &'a mut Knowledge,
    ) -> Result<Self> {
        let counter = |first: i32| b.declare(Scalar::I32, b.constant(first));
        Ok(Lowering {
            b,
            module,
            options,
            params,
            pinned: Vec::new(),
            arrays: Vec::new(),
            access: ("", Span::default()),
            constants: FxHashMap::default(),
            first_constant: 0,
            scopes: Scopes::default(),
            prelude: None,
            frame: Frame::outermost(module.kernel()?),
            running: Vec::new(),
            regions: vec![0],
            region_count: 1,
            open_loops: 0,
            lists: Vec::new(),
            next_identity: counter(1),
            allocated: FxHashSet::default(),
            reserved_bytes: 0,
            known,
            learnt: false,
            forgets_shapes: false,
            postponed: None,
            pixel: (0..options.color_depth as usize / 8).map(|_| counter(0)).collect(),
            random_draws: counter(0),
            sub_results: Vec::new(),
        })
    }

    fn kernel(&mut self, inputs: &[InputType]) -> Result<()> {
        let kernel = self.module.kernel()?;
        let span = kernel.callable().span;
        let arguments = self.declare_inputs(inputs, &kernel.argument_names());
        self.declare_fault();
        self.declare_made();
        self.sub_results = (0..self.module.sub_kernel_count())
            .map(|index| self.slot(SlotKey::sub_kernel(index), "a sub-kernel's result"))
            .collect();
        self.run_prelude()?;
        let result = self.inline(&self.closure_of(kernel), arguments, span)?;

        let mut results = if self.options.graphical { self.pixel_output() } else { self.outputs(0, result, span)? };
        for (slot, part) in std::mem::take(&mut self.sub_results).into_iter().zip(1..) {
            let result = self.read_slot(&slot);
            results.extend(self.outputs(part, result, span)?);
        }
        self.b.edit_interface(|interface| {
            let called: Vec<&str> = interface.natives.iter().map(|native| &*native.name).collect();
            interface.native_code = self.module.native_code(&called);
        });
        self.b.jump(Program::ROOT, &results.iter().map(|result| result.value).collect::<Vec<_>>());
        Ok(())
    }
}
