//! A program on the CPU engine: its bodies, and how a call becomes a job for them.

use super::atomics::{self, Shared};
use super::lanes::Plan;
use super::margins::Margins;
use super::memory::Function;
use super::rows::Job;
use super::storage::{HostStorage, prefer_huge_pages};
use super::target::{Target, Translation};
use super::tuning::Plans;
use super::{delivery, sharing, tuning, vectorize};
use crate::compiler::analysis::{Footprints, Ranges, WorstCase};
use crate::compiler::ir::{AtomicOp, BufferId, BufferKind, Def, Interface, Op, Program};
use crate::compiler::with_deep_stack;
use crate::engine::*;
use crate::error::Result;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;

/// Compiled when it is first needed. Many kernels need only one of theirs.
pub struct Body {
    pub plan: Plan,
    compiled: Once<Compiled>,
}

pub struct Compiled {
    pub function: Function,
    /// What it needs of a `Packer`'s area.
    pub panel_bytes: usize,
}

impl Body {
    fn new(plan: Plan) -> Self {
        Body { plan, compiled: Once::default() }
    }
}

pub struct CpuKernel {
    target: Target,
    pub program: Program,
    runs_here: bool,
    may_trap: bool,
    pub cost: f64,
    most_work: f64,
    /// As `tuning::private_buffers` gives them.
    pub private: Vec<(BufferId, usize)>,
    /// Each with its `atomics::only_blind_op`.
    shared: Vec<(BufferId, Option<AtomicOp>)>,
    pub uses_scratch: bool,
    /// Whether generated code can go from one row to the next by itself.
    pub takes_whole_rows: bool,
    pub margins: Margins,
    footprints: OnceLock<Option<Footprints>>,
    /// These three have several rows in a step. A kernel with a stencil's body has no stacked ones.
    pub stacked: Option<Body>,
    pub stacked_general: Option<Body>,
    pub stencil: Option<Body>,
    pub interior: Option<Body>,
    pub general: Body,
}

impl CpuKernel {
    pub fn new(program: Program, target: &Target) -> Self {
        let (vector_lanes, ranges) = (target.vector_lanes(), Rc::new(Ranges::of(&program)));
        let layout = tuning::layout(&program, &ranges, vector_lanes);
        let general = Plan { layout, lanes: vector_lanes, rows: 1, stack_axis: 1, is_interior: false };
        let Plans { interior, stacked, stencil } = tuning::plans(&program, &ranges, general, target);
        let stacked_general = stacked.map(|plan| Plan { lanes: vector_lanes, is_interior: false, ..plan });
        let outputs = &program.interface.outputs;
        let uses_scratch = !outputs.iter().all(delivery::is_stored_in_place);
        let takes_whole_rows = !uses_scratch
            && program.interface.shared_buffers().next().is_none()
            && outputs.iter().all(|output| output.pixels == outputs[0].pixels);
        CpuKernel {
            target: target.clone(),
            runs_here: target.runs_here(),
            may_trap: program.body.may_trap(),
            cost: tuning::cost(&program, &ranges),
            most_work: WorstCase::with_ranges(&program, &ranges).work,
            private: tuning::private_buffers(&program),
            shared: program.interface.shared_buffers().map(|id| (id, atomics::only_blind_op(&program, id))).collect(),
            uses_scratch,
            takes_whole_rows,
            margins: Margins::default(),
            footprints: OnceLock::new(),
            stacked: stacked.filter(|plan| plan.is_interior).map(Body::new),
            stacked_general: stacked_general.map(Body::new),
            stencil: stencil.filter(|_| takes_whole_rows).map(Body::new),
            interior: interior.map(Body::new),
            general: Body::new(general),
            program,
        }
    }

    pub fn compiled<'a>(&self, body: &'a Body, stop: &Stop) -> Result<&'a Compiled> {
        let compile = || {
            let Translation { code, panel_bytes, .. } = self.target.compile(&self.program, body.plan, false)?;
            Ok(Compiled { function: Function::load(&code)?, panel_bytes })
        };
        body.compiled.get_or_make(|| stop.while_compiling(|| with_deep_stack(compile)))
    }

    /// # Safety
    /// As for `run_part_unchecked` with a `part`, and for `run_unchecked` without.
    #[inline]
    unsafe fn run_cells(&self, call: Call<'_, '_>, part: Option<Range<usize>>) -> Attempt<()> {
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
                _ => std::ptr::null(),
            });
        }
        let (results, changed) = call.outputs.split_at_mut(self.interface().outputs.len());
        for (&(buffer, only_op), destination) in self.shared.iter().zip(changed) {
            let element = self.interface().buffer(buffer).element;
            job.shared.push(Shared { buffer, words: words_of(destination), element, only_op });
        }
        if let Some(part) = part {
            // Where the whole output would start. Only the part's own cells are written.
            let output = self.interface().outputs[0];
            let before = output.cell_size() * if output.pixels { shape[0] * shape[1] - part.end } else { part.start };
            job.outputs.push(bytes_of(&mut results[0]).as_mut_ptr().wrapping_sub(before));
            if let [number] = sharing::run_here(&job, part)?[..] {
                bytes_of(&mut results[0]).copy_from_slice(&number.to_ne_bytes());
            }
            return Ok(());
        }
        for result in results.iter_mut() {
            if let Destination::Host(bytes) = result {
                prefer_huge_pages(bytes);
            }
            job.outputs.push(bytes_of(result).as_mut_ptr());
        }
        if self.interface().reduces_rows {
            for (numbers, result) in sharing::reduce_rows(&job, call.may_use_threads)?.iter().zip(results) {
                bytes_of(result).copy_from_slice(bytemuck::cast_slice(numbers));
            }
            return Ok(());
        }
        for (number, result) in sharing::run(&job, call.may_use_threads)?.into_iter().zip(results) {
            bytes_of(result).copy_from_slice(&number.to_ne_bytes());
        }
        Ok(())
    }

    /// Whether computing a cell twice does no harm, since it changes no memory but its own result.
    pub fn may_repeat_cells(&self) -> bool {
        self.shared.is_empty()
    }

    /// The fastest comes first.
    fn bodies(&self) -> impl Iterator<Item = &Body> {
        [&self.stacked, &self.stacked_general, &self.stencil, &self.interior]
            .into_iter()
            .flatten()
            .chain([&self.general])
    }

    /// The body that has the most cells of one row in a step.
    pub fn widest(&self) -> &Body {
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

    fn program(&self) -> Option<&Program> {
        Some(&self.program)
    }

    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.run_cells(call, None) }
    }

    fn footprints(&self) -> Option<&Footprints> {
        let find = || {
            let has_one_output = self.interface().outputs.len() == 1 && !self.interface().reduces_rows;
            // A stacked body gains more from tall tiles than it would from a group's thin bands.
            let runs_in_parts =
                has_one_output && !self.may_trap && self.shared.is_empty() && self.stacked_general.is_none();
            runs_in_parts.then(|| with_deep_stack(|| Footprints::of(&self.program)))
        };
        self.footprints.get_or_init(find).as_ref()
    }

    unsafe fn run_part_unchecked(&self, call: Call<'_, '_>, cells: Range<usize>) -> Attempt<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.run_cells(call, Some(cells)) }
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
            let Translation { lane_ir, code, .. } = self.target.compile(&self.program, *plan, true)?;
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
