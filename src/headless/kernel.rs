//! Runs a compute shader: binds its buffers, dispatches it and reads its results.

use super::buffers::{Buffer, GlStorage};
use super::context::Context;
use super::program::Linked;
use super::slices::Slices;
use super::thread::{Garbage, GlThread};
use crate::compiler::analysis::WorstCase;
use crate::compiler::glsl::{Binding, STATUS_LOOPS_CUT, Shader};
use crate::compiler::ir::{Constant, Interface, Output, Program};
use crate::engine::*;
use crate::error::Result;
use glow::HasContext;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct GlKernel {
    thread: Arc<GlThread>,
    program: Program,
    shader: Shader,
    most_work: f64,
    linked: Mutex<Linked>,
    /// Drivers put off much of their compiling until the first dispatch.
    has_run: AtomicBool,
    /// Once the driver has cut this kernel's loops short, trying again would only waste time.
    has_run_out_of_loops: AtomicBool,
}

/// What one binding point gets.
enum Source<'a> {
    Resident(Buffer),
    Upload(Cow<'a, [u8]>),
    Download(usize),
}

/// One call, which takes a turn on the GL thread for each slice.
struct Run<'a, 'd> {
    kernel: &'a GlKernel,
    call: Call<'a, 'd>,
    sources: Vec<Source<'a>>,
    /// For each of `sources`, from the first turn on.
    buffers: Vec<Buffer>,
    slices: Slices,
}

fn out_of_loops() -> Failure {
    Failure::Unsupported("the kernel loops more than the 65,535 times that llvmpipe allows one cell".into())
}

fn link(context: &Context, program: &Program, shader: &Shader) -> Attempt<Linked> {
    Linked::new(context, &shader.source, !program.interface.native_code.trim().is_empty())
}

impl GlKernel {
    pub fn new(thread: Arc<GlThread>, program: Program, shader: Shader) -> Attempt<Self> {
        let linked = Mutex::new(thread.run(|context| link(context, &program, &shader))?);
        let most_work = if program.interface.natives.is_empty() { WorstCase::of(&program).work } else { f64::INFINITY };
        let (has_run, has_run_out_of_loops) = Default::default();
        Ok(GlKernel { thread, program, shader, most_work, linked, has_run, has_run_out_of_loops })
    }

    fn source<'a>(&self, binding: Binding, call: &mut Call<'a, '_>, groups: usize) -> Attempt<Source<'a>> {
        let (interface, capabilities) = (&self.program.interface, &self.thread.capabilities);
        let position = match binding {
            Binding::Status => return Ok(Source::Upload(Cow::Borrowed(&[0; 8]))),
            Binding::Input(buffer) | Binding::Sampled(buffer) => {
                let input = call.inputs[buffer.index()];
                capabilities.check_size(input.size())?;
                let upload = || Ok(Source::Upload(input.to_host()?));
                return GlStorage::resident(input, &self.thread).map_or_else(upload, |own| Ok(Source::Resident(own)));
            }
            Binding::Output(index) if interface.outputs[index].reduce.is_some() => {
                return capabilities
                    .check_size(2 * groups * interface.outputs[index].cell_size())
                    .map(Source::Download);
            }
            Binding::Output(index) => index,
            Binding::Shared(buffer) => position_of_shared(interface, buffer),
        };
        Ok(match &mut call.outputs[position] {
            Destination::Host(bytes) => Source::Download(capabilities.check_size(bytes.len())?),
            Destination::Stored(storage) => Source::Resident(own::<GlStorage>(*storage).buffer),
            Destination::Words(_) => unreachable!("a run on GL is never sure to finish"),
        })
    }
}

impl Run<'_, '_> {
    /// Gives whether the call is done.
    fn take_turn(&mut self, context: &mut Context) -> Attempt<bool> {
        let (kernel, stop) = (self.kernel, self.call.stop);
        stop.check()?;
        let mut linked = lock(&kernel.linked);
        if linked.generation != context.generation {
            *linked = stop.while_compiling(|| link(context, &kernel.program, &kernel.shader))?;
            kernel.has_run.store(false, Ordering::Relaxed);
        }
        Phase::Copying.time(|| self.bind(context))?;
        linked.select(context, self.call.uniforms)?;
        let start = Instant::now();
        match kernel.has_run.swap(true, Ordering::Relaxed) {
            true => self.dispatch(context, &linked),
            false => stop.while_compiling(|| self.dispatch(context, &linked)),
        }
        self.slices.learn(start.elapsed());
        context.check("running a kernel")?;

        // The status is last, and nothing else is worth reading if it is bad.
        for (binding, buffer) in kernel.shader.bindings.iter().zip(&self.buffers).rev() {
            match *binding {
                Binding::Status => self.check_status(context, *buffer)?,
                Binding::Output(index)
                    if self.slices.is_done()
                        && let Destination::Host(bytes) = &mut self.call.outputs[index] =>
                {
                    let output = &kernel.program.interface.outputs[index];
                    Phase::ReadingBack.time(|| read_output(context, *buffer, output, self.slices.total(), bytes))?
                }
                _ => {}
            }
        }
        Ok(self.slices.is_done())
    }

    fn bind(&mut self, context: &mut Context) -> Result<()> {
        for (point, source) in self.sources.iter().enumerate() {
            if point == self.buffers.len() {
                self.buffers.push(match source {
                    Source::Resident(buffer) => *buffer,
                    Source::Upload(bytes) => {
                        context.acquire(bytes.len()).inspect(|buffer| context.write(*buffer, bytes))?
                    }
                    Source::Download(bytes) => context.acquire(*bytes)?,
                });
            }
            let (buffer, unit) = (self.buffers[point].check_alive(context.generation)?, point as u32);
            match self.kernel.shader.bindings[point] {
                Binding::Sampled(input) => {
                    context.bind_sampled(unit, self.kernel.program.interface.buffer(input).element, buffer)
                }
                // SAFETY: the context is current, and the buffer is one of its own.
                _ => unsafe { context.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, unit, Some(buffer.name)) },
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, context: &Context, linked: &Linked) {
        let (gl, group) = (&context.gl, self.kernel.shader.group_size);
        let params = self.call.params.iter().map(|param| param_words(*param));
        let mut words: Vec<u32> = [[0, 0, 0, 2]].into_iter().chain(params).flatten().collect();
        // SAFETY: the context and the program are current, and every block has its buffer.
        unsafe {
            for (first, [x, y, z]) in self.slices.take() {
                (0..3).for_each(|axis| words[axis] = first[axis] as u32 * group[axis]);
                gl.uniform_4_u32_slice(linked.params.as_ref(), &words);
                gl.dispatch_compute(x as u32, y as u32, z as u32);
            }
            // What was written may next be bound as a block or a buffer texture, or be mapped, copied or overwritten.
            gl.memory_barrier(
                glow::SHADER_STORAGE_BARRIER_BIT | glow::BUFFER_UPDATE_BARRIER_BIT | glow::TEXTURE_FETCH_BARRIER_BIT,
            );
            // Without a flush, a driver may join many calls into one job that is too long for its watchdog.
            if self.slices.is_done() { gl.flush() } else { gl.finish() }
        }
    }

    fn check_status(&self, context: &Context, buffer: Buffer) -> Attempt<()> {
        let mut words = [0u32; 2];
        context.read(buffer, bytemuck::cast_slice_mut(&mut words))?;
        match words {
            [0, _] => Ok(()),
            [STATUS_LOOPS_CUT, _] => {
                self.kernel.has_run_out_of_loops.store(true, Ordering::Relaxed);
                Err(out_of_loops())
            }
            [status, detail] => Err(trap_error(&self.kernel.program.interface, status, detail as usize).into()),
        }
    }
}

fn read_output(context: &Context, buffer: Buffer, output: &Output, groups: usize, bytes: &mut [u8]) -> Result<()> {
    let Some(reduction) = output.reduce else { return context.read(buffer, bytes) };
    let mut pairs = zeroed(2 * groups * output.cell_size())?;
    context.read(buffer, &mut pairs)?;
    let of_group = |group: usize| {
        let [sum, lost] = [0, 1].map(|part| Constant::read(output.element, &pairs, 2 * group + part).number());
        if lost.is_finite() && lost != 0.0 { sum + lost } else { sum }
    };
    let outcome = (0..groups).map(of_group).fold(reduction.identity(), |all, part| reduction.combine(all, part));
    bytes.copy_from_slice(&outcome.to_ne_bytes());
    Ok(())
}

impl Executable for GlKernel {
    fn interface(&self) -> &Interface {
        &self.program.interface
    }

    unsafe fn run_unchecked(&self, mut call: Call<'_, '_>) -> Attempt<()> {
        if self.has_run_out_of_loops.load(Ordering::Relaxed) {
            return Err(out_of_loops());
        }
        let (capabilities, group) = (&self.thread.capabilities, self.shader.group_size.map(|length| length as usize));
        let groups = std::array::from_fn(|axis| call.size()[axis].div_ceil(group[axis]));
        let work = self.most_work * group.iter().product::<usize>() as f64;
        let slices = Slices::new(groups, capabilities.max_groups, work, capabilities.is_software);
        let sources = self.shader.bindings.iter().map(|binding| self.source(*binding, &mut call, slices.total()));
        let mut run =
            Run { kernel: self, sources: sources.collect::<Attempt<_>>()?, call, buffers: Vec::new(), slices };
        let mut take_turn = |context: &mut Context| {
            let outcome = run.take_turn(context);
            if !matches!(outcome, Ok(false)) {
                let borrowed =
                    run.sources.iter().zip(&run.buffers).filter(|(source, _)| !matches!(source, Source::Resident(_)));
                borrowed.for_each(|(_, buffer)| context.release(*buffer));
            }
            outcome
        };
        while !self.thread.run(&mut take_turn)? {}
        Ok(())
    }

    fn most_work(&self) -> f64 {
        self.most_work
    }

    fn explain(&self) -> Result<Explanation> {
        Ok(Explanation { ir: self.program.to_string(), code: self.shader.source.clone(), gathers: Vec::new() })
    }
}

impl Drop for GlKernel {
    fn drop(&mut self) {
        let Linked { name, generation, .. } = *lock(&self.linked);
        self.thread.discard(generation, Garbage::Program(name));
    }
}
