//! The CPU engine: adjacent cells are SIMD lanes, and pieces of the output go to all cores.

mod assembler;
mod avx2;
mod cranelift;
mod emit;
mod lanes;
mod legalize;
mod masks;
mod memory;
mod pool;
mod rows;
mod stacking;
mod storage;
mod target;
mod tuning;
mod vectorize;

use crate::compiler::ir::{Def, Op, Program};
use crate::compiler::{Features, with_deep_stack};
use crate::engine::*;
use crate::error::Result;
use lanes::Plan;
use memory::Function;
use rows::{Job, Worker};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;
use storage::{HostStorage, prefer_huge_pages};
use target::Target;

/// Instructions, counted as `tuning::cost` does, that pay for waking another thread.
const WORK_PER_THREAD: f64 = 4e5;
/// Smaller pieces even out the load when cells differ in cost.
const PIECES_PER_THREAD: usize = 32;

pub struct CpuEngine {
    target: Target,
}

impl CpuEngine {
    pub fn new() -> Result<Self> {
        Target::host().map(|target| CpuEngine { target })
    }

    /// Compiles for 64-bit ARM on any machine, so that tests can check that it does.
    pub fn for_arm() -> Result<Self> {
        Target::arm().map(|target| CpuEngine { target })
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

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        if let Some(native) = program.interface.natives.first() {
            return Err(Failure::Unsupported(format!("the kernel calls the GLSL function `{}`", native.name)));
        }
        let vector_lanes = self.target.vector_lanes();
        let layout = tuning::layout(&program, vector_lanes);
        let general = Plan { layout, lanes: vector_lanes, rows: 1, is_interior: false };
        let body = |plan| Body { plan, function: OnceLock::new() };
        let [interior, stacked] = tuning::interior_plans(&program, general).map(|plan| plan.map(body));
        Ok(Box::new(CpuKernel {
            target: self.target.clone(),
            cost: tuning::cost(&program),
            stacked,
            interior,
            general: body(general),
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
    function: OnceLock<Result<Function>>,
}

struct CpuKernel {
    target: Target,
    program: Program,
    cost: f64,
    stacked: Option<Body>,
    interior: Option<Body>,
    general: Body,
}

impl CpuKernel {
    fn function<'a>(&self, body: &'a Body) -> Result<&'a Function> {
        let compile = || with_deep_stack(|| Function::load(&self.target.compile(&self.program, body.plan, false)?.1));
        body.function.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    fn share(&self, job: &Job) -> Result<()> {
        let cells: usize = job.shape.iter().product();
        let threads = ((cells as f64 * self.cost / WORK_PER_THREAD) as usize).min(pool::thread_count());
        if threads <= 1 {
            return Worker::new(job).run(0..cells);
        }
        let step = self.interior.as_ref().unwrap_or(&self.general).plan.lanes;
        let piece = (cells / (threads * PIECES_PER_THREAD)).max(1);
        let piece = piece.next_multiple_of(if piece >= job.shape[0] { job.shape[0] } else { step });
        // The more rows a piece has, the more often a strip of what they share is read from cache.
        let stack = self
            .stacked
            .as_ref()
            .map(|stacked| job.shape[0] * stacked.plan.rows)
            .filter(|stack| stack * threads <= cells);
        let piece = stack.map_or(piece, |stack| (4 * piece).next_multiple_of(stack));
        let pieces = pool::Pieces::new(cells.div_ceil(piece), threads);
        let failure = OnceLock::new();
        pool::run_on(pieces.shares(), |thread| {
            let mut worker = Worker::new(job);
            for start in pieces.for_thread(thread).take_while(|_| failure.get().is_none()).map(|index| index * piece) {
                if let Err(error) = worker.run(start..cells.min(start + piece)) {
                    failure.get_or_init(|| error);
                }
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

impl Executable for CpuKernel {
    fn run(&self, call: Call<'_, '_>) -> Attempt<()> {
        if !self.target.runs_here() {
            return Err(Failure::Unsupported("the code is for another processor".into()));
        }
        /// Reads that are out of range go to element 0, even of an empty array.
        static NO_ELEMENTS: u64 = 0;
        let on_host = call.inputs.iter().map(|input| {
            input.stored_as::<HostStorage>().map_or_else(|| input.to_host(), |storage| Ok(storage.bytes().into()))
        });
        let mut inputs: Few<Cow<[u8]>> = Few::new();
        for input in on_host {
            inputs.push(input?);
        }
        let tables = self.program.interface.buffers.iter().filter_map(|buffer| buffer.table.as_deref());
        let start = |bytes: &[u8]| if bytes.is_empty() { (&raw const NO_ELEMENTS).cast() } else { bytes.as_ptr() };
        let buffers = inputs.iter().map(|input| &**input).chain(tables).map(start).collect();
        let shape = vectorize::row_shape(self.general.plan.layout, call.size(), 1);
        let output = |destination: &mut Destination| match destination {
            Destination::Host(bytes) => {
                prefer_huge_pages(bytes);
                bytes.as_mut_ptr()
            }
            Destination::Stored(storage) => own::<HostStorage>(*storage).bytes_mut().as_mut_ptr(),
        };
        let outputs = call.outputs.iter_mut().map(output).collect();
        Ok(self.share(&Job { kernel: self, params: call.params, shape, buffers, outputs })?)
    }

    fn explain(&self) -> Result<Explanation> {
        let mut explanation = Explanation::default();
        for (index, Body { plan, .. }) in self.stacked.iter().chain(&self.interior).chain([&self.general]).enumerate() {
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
