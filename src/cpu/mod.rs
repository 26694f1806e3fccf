//! The CPU engine: adjacent cells are SIMD lanes, and pieces of the output go to all cores.

mod assembler;
mod atomics;
mod cranelift;
mod delivery;
mod emit;
mod lanes;
mod legalize;
mod masks;
mod memory;
mod packing;
mod panels;
mod pool;
mod row_constants;
mod rows;
mod sharing;
mod stacking;
mod storage;
mod target;
mod tiles;
mod tuning;
mod vectorize;
mod x86;

use crate::compiler::analysis::WorstCase;
use crate::compiler::ir::{BufferId, BufferKind, Def, Interface, Op, Program, Stmt};
use crate::compiler::{Features, with_deep_stack};
use crate::engine::*;
use crate::error::{Code, Result};
use atomics::Shared;
use lanes::Plan;
use memory::Function;
use rows::Job;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::atomic::AtomicI32;
use storage::{HostStorage, prefer_huge_pages};
use target::Target;

pub struct CpuEngine {
    target: Target,
}

impl CpuEngine {
    pub fn new() -> Result<Self> {
        Target::host().map(|target| CpuEngine { target })
    }

    /// For tests, which compare the targets in one process. `name` is as for `Target::named`.
    pub fn for_target(name: &str) -> Result<Self> {
        let target =
            Target::named(name).ok_or_else(|| Code::Argument.error(format!("there is no target {name}")))??;
        Ok(CpuEngine { target })
    }

    pub fn name(&self) -> String {
        let threads = pool::thread_count();
        format!("CPU ({}, {threads} thread{})", self.target.name(), if threads == 1 { "" } else { "s" })
    }
}

impl Engine for CpuEngine {
    fn features(&self) -> Features {
        Features { mul_add: self.target.mul_add(), float64: true, exact_division: true, any_angle: true }
    }

    fn limits(&self) -> Vec<(&'static str, usize)> {
        vec![("threads", pool::thread_count()), ("vectorBits", 32 * self.target.vector_lanes())]
    }

    fn pooled_bytes(&self) -> usize {
        storage::pooled_bytes()
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        if let Some(native) = program.interface.natives.first() {
            return Err(Failure::Unsupported(format!("the kernel calls the GLSL function `{}`", native.name)));
        }
        let vector_lanes = self.target.vector_lanes();
        let layout = tuning::layout(&program, vector_lanes);
        let general = Plan { layout, lanes: vector_lanes, rows: 1, stack_axis: 1, is_interior: false };
        let [interior, stacked] =
            tuning::interior_plans(&program, general, self.target.vector_registers()).map(|plan| plan.map(Body::new));
        Ok(Box::new(CpuKernel {
            target: self.target.clone(),
            runs_here: self.target.runs_here(),
            may_trap: program.body.may_trap(),
            cost: tuning::cost(&program),
            most_work: WorstCase::of(&program).work,
            private: tuning::private_buffers(&program),
            shared: program
                .interface
                .shared_buffers()
                .map(|id| (id, atomics::is_only_added_to(&program, id)))
                .collect(),
            uses_scratch: !program.interface.outputs.iter().all(delivery::is_stored_in_place),
            stacked,
            interior,
            general: Body::new(general),
            program,
        }))
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        Ok(Box::new(HostStorage::new(bytes)?))
    }
}

/// Compiled when it is first needed. Many kernels need only one of theirs.
struct Body {
    plan: Plan,
    compiled: Once<Compiled>,
}

struct Compiled {
    function: Function,
    /// Whether it needs a `Packer`.
    packs: bool,
}

impl Body {
    fn new(plan: Plan) -> Self {
        Body { plan, compiled: Once::default() }
    }
}

struct CpuKernel {
    target: Target,
    program: Program,
    runs_here: bool,
    may_trap: bool,
    cost: f64,
    most_work: f64,
    /// As `tuning::private_buffers` gives them.
    private: Vec<(BufferId, usize)>,
    /// With whether each is only added to.
    shared: Vec<(BufferId, bool)>,
    uses_scratch: bool,
    stacked: Option<Body>,
    interior: Option<Body>,
    general: Body,
}

impl CpuKernel {
    fn compiled<'a>(&self, body: &'a Body, stop: &Stop) -> Result<&'a Compiled> {
        let compile = || {
            let (lane_ir, code) = self.target.compile(&self.program, body.plan, false)?;
            let packs = lane_ir.body.any(&|stmt| matches!(stmt, Stmt::Pack { .. }));
            Ok(Compiled { function: Function::load(&code)?, packs })
        };
        body.compiled.get_or_make(|| stop.while_compiling(|| with_deep_stack(compile)))
    }

    /// The fastest comes first.
    fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.stacked.iter().chain(&self.interior).chain([&self.general])
    }

    /// The body that has the most cells of one row in a step.
    fn widest(&self) -> &Body {
        self.interior.as_ref().unwrap_or(&self.general)
    }
}

fn bytes_of<'a>(destination: &'a mut Destination) -> &'a mut [u8] {
    match destination {
        Destination::Host(bytes) => bytes,
        Destination::Stored(storage) => own::<HostStorage>(*storage).bytes_mut(),
        Destination::Words(_) => unreachable!("only `Atomics` changes an array in place"),
    }
}

fn words_of<'a>(destination: &'a mut Destination) -> &'a [AtomicI32] {
    if let Destination::Words(words) = destination {
        return words;
    }
    let words: *mut [i32] = bytemuck::cast_slice_mut(bytes_of(destination));
    // SAFETY: the types have the same layout, and the memory stays borrowed for as long as the result.
    unsafe { &*(words as *const [AtomicI32]) }
}

impl Executable for CpuKernel {
    fn interface(&self) -> &Interface {
        &self.program.interface
    }

    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()> {
        if !self.runs_here {
            return Err(Failure::Unsupported("the code is for another processor".into()));
        }
        /// Reads that are out of range go to element 0, even of an empty array.
        static NO_ELEMENTS: u64 = 0;
        let shape = vectorize::row_shape(self.general.plan.layout, call.size(), 1);
        let (buffers, outputs, shared) = Default::default();
        let mut job = Job { kernel: self, params: call.params, shape, buffers, shared, outputs, stop: call.stop };
        // The copies of textures that are on another device.
        let mut fetched: Vec<Vec<u8>> = Vec::new();
        for (index, buffer) in self.interface().buffers.iter().enumerate() {
            job.buffers.push(match &buffer.kind {
                BufferKind::Input => match call.inputs[index] {
                    input if input.size() == 0 => (&raw const NO_ELEMENTS).cast(),
                    Input::Host(bytes) => bytes.as_ptr(),
                    Input::Shared(memory) => memory.as_ptr(),
                    stored => match stored.to_host()? {
                        Cow::Borrowed(bytes) => bytes.as_ptr(),
                        Cow::Owned(bytes) => fetched.push_mut(bytes).as_ptr(),
                    },
                },
                BufferKind::Table(bytes, _) => bytes.as_ptr(),
                BufferKind::Shared | BufferKind::Private => std::ptr::null(),
            });
        }
        let (results, changed) = call.outputs.split_at_mut(self.interface().outputs.len());
        for (&(buffer, is_only_added_to), destination) in self.shared.iter().zip(changed) {
            job.shared.push(Shared { buffer, words: words_of(destination), is_only_added_to });
        }
        for result in results.iter_mut() {
            if let Destination::Host(bytes) = result {
                prefer_huge_pages(bytes);
            }
            job.outputs.push(bytes_of(result).as_mut_ptr());
        }
        for (number, result) in sharing::run(&job, call.may_use_threads)?.into_iter().zip(results) {
            bytes_of(result).copy_from_slice(&number.to_ne_bytes());
        }
        Ok(())
    }

    fn is_sure_to_finish(&self, stop: &Stop) -> Result<bool> {
        if self.may_trap {
            return Ok(false);
        }
        self.bodies().try_for_each(|body| self.compiled(body, stop).map(drop))?;
        Ok(true)
    }

    fn most_work(&self) -> f64 {
        self.most_work
    }

    fn explain(&self) -> Result<Explanation> {
        let mut explanation = Explanation::default();
        for (index, Body { plan, .. }) in self.bodies().enumerate() {
            let (lane_ir, code) = self.target.compile(&self.program, *plan, true)?;
            let title = format!(
                "; {} body, {} x {} cells a step\n",
                if plan.is_interior { "interior" } else { "general" },
                plan.lanes,
                plan.rows
            );
            explanation.ir += &format!("{title}{lane_ir}");
            explanation.code += &format!("{title}{}", code.listing);
            // The first body does nearly all the work.
            if index == 0 {
                explanation.gathers = gathered_arrays(&lane_ir);
            }
        }
        Ok(explanation)
    }
}

fn gathered_arrays(lane_ir: &Program) -> Vec<String> {
    let gathered = |value| match *lane_ir.def(value) {
        Def { op: Op::Fetch(buffer), ty, .. } if ty.varying => Some(buffer),
        Def { op: Op::FetchStrided(buffer, stride), .. } if stride != 1 => Some(buffer),
        _ => None,
    };
    let buffers: BTreeSet<_> = lane_ir.computed().into_iter().filter_map(gathered).collect();
    buffers.into_iter().map(|buffer| lane_ir.interface.buffers[buffer.index()].name.clone()).collect()
}
