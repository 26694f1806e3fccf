//! A program on the GL engine: its shader, and whether the device can run that.

use super::GlEngine;
use super::buffers::GlStorage;
use super::capabilities::Capabilities;
use super::context::Context;
use super::program::Linked;
use super::run::run;
use super::slices::Quota;
use super::thread::Garbage;
use crate::compiler::analysis::WorstCase;
use crate::compiler::glsl;
use crate::compiler::ir::{BufferKind, Interface, Program};
use crate::compiler::shader::{self, Binding, Shader};
use crate::engine::*;
use crate::error::Result;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

/// For the local arrays of one slice.
const MOST_SCRATCH: usize = 64 << 20;

pub struct GlKernel {
    pub engine: GlEngine,
    pub program: Program,
    pub shader: Shader,
    source: String,
    pub most_work: f64,
    pub quota: Mutex<Quota>,
    pub linked: Mutex<Linked>,
    /// Its large tables, once a run has uploaded them.
    pub constants: Mutex<Option<GlStorage>>,
    /// Once the driver has cut this kernel's loops short, trying again would only waste time.
    pub has_run_out_of_loops: AtomicBool,
}

impl GlKernel {
    pub fn new(engine: GlEngine, program: Program) -> Attempt<Self> {
        let (capabilities, target) = (engine.capabilities(), engine.target_for(&program)?);
        let refuse = |reason: String| Err(Failure::Unsupported(reason));
        if let Some(reason) = target.quirks.refusal(&program) {
            return refuse(reason);
        }
        let shader = shader::lower(&program, &target)?;
        let glsl::Text { source, nesting } = glsl::print(&shader, capabilities.is_es);
        if let limit = target.quirks.deepest_nesting(capabilities.is_software)
            && nesting > limit
        {
            return refuse(format!("the kernel's branches nest {nesting} deep; the driver's limit is {limit}"));
        }
        let blocks = shader
            .bindings
            .iter()
            .rposition(|(id, _)| shader.program.interface.buffer(*id).kind != BufferKind::Sampled);
        if let (Some(last), limit) = (blocks, capabilities.max_bindings)
            && last >= limit
        {
            return refuse(format!("the kernel needs {} buffers; the device's limit is {limit}", last + 1));
        }
        let linked = Mutex::new(engine.thread().run(|context| link(context, &program, &source))?);
        let most_work = if program.interface.natives.is_empty() { WorstCase::of(&program).work } else { f64::INFINITY };
        let quota = Mutex::new(first_quota(capabilities, &shader, most_work));
        let (constants, has_run_out_of_loops) = Default::default();
        Ok(GlKernel { engine, program, shader, source, most_work, quota, linked, constants, has_run_out_of_loops })
    }

    pub fn link(&self, context: &Context) -> Attempt<Linked> {
        link(context, &self.program, &self.source)
    }
}

fn link(context: &Context, program: &Program, source: &str) -> Attempt<Linked> {
    Linked::new(context, source, !program.interface.native_code.trim().is_empty())
}

fn first_quota(capabilities: &Capabilities, shader: &Shader, most_work: f64) -> Quota {
    // With no bound on a cell's work: the groups that a small device runs at once, and those that keep a large one busy for a while.
    let (few, many) = if capabilities.is_software { (cores(), 16 * cores()) } else { (32, 16384) };
    let groups_for = |work: f64| (work / most_work / shader.grid.cells() as f64) as usize;
    let scratch = shader
        .bindings
        .iter()
        .find_map(|(_, binding)| if let Binding::Scratch(bytes) = binding { Some(*bytes) } else { None });
    let most = groups_for(capabilities.most_queued_work())
        .max(many)
        .min(scratch.map_or(usize::MAX, |bytes| (MOST_SCRATCH / bytes).max(1)));
    let brief = groups_for(capabilities.brief_work());
    Quota::new(brief.max(few), if capabilities.is_software { brief.max(few) } else { brief / 16 }, most)
}

impl Executable for GlKernel {
    fn interface(&self) -> &Interface {
        &self.program.interface
    }

    /// One that reports a status may yet fall back, and so runs alone.
    fn program(&self) -> Option<&Program> {
        let may_be_cut = !self.program.body.may_trap()
            && self.shader.bindings.iter().any(|(_, binding)| *binding == Binding::Status);
        (!may_be_cut && self.program.interface.native_code.is_empty()).then_some(&self.program)
    }

    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()> {
        run(self, call)
    }

    fn most_work(&self) -> f64 {
        self.most_work
    }

    fn explain(&self) -> Result<Explanation> {
        Ok(Explanation { ir: self.program.to_string(), code: self.source.clone(), gathers: Vec::new() })
    }
}

impl Drop for GlKernel {
    fn drop(&mut self) {
        let Linked { name, generation, .. } = *lock(&self.linked);
        self.engine.thread().discard(generation, Garbage::Program(name));
    }
}
