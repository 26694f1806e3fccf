//! One run of a compute shader: it binds the buffers, dispatches the slices, and reads the results.

use super::buffers::{Buffer, GlStorage};
use super::context::Context;
use super::kernel::GlKernel;
use super::program::Linked;
use super::slices::Slices;
use crate::compiler::ir::{BufferId, BufferKind, Constant, Op, Output, Reduction, Trap};
use crate::compiler::shader::{Binding, STATUS_LOOPS_CUT, outcome, parts_of};
use crate::engine::*;
use crate::error::Result;
use glow::HasContext;
use std::borrow::Cow;
use std::sync::atomic::Ordering;
use std::time::Instant;

const NO_FAILURE: &[u8] = &[0; 8];

/// What one binding point gets.
enum Source<'a> {
    Resident(Buffer),
    Upload(Cow<'a, [u8]>),
    /// A buffer of this size, for the run alone.
    Room(usize),
}

/// It takes a turn on the GL thread for each slice.
struct Run<'k, 'a, 'd> {
    kernel: &'k GlKernel,
    call: Call<'a, 'd>,
    sources: Vec<Source<'a>>,
    /// For each of `sources`, from the first turn on.
    buffers: Vec<Buffer>,
    slices: Slices,
    /// The work groups' outcomes, for each output that is reduced, by its position.
    outcomes: Vec<(usize, Reduction, GlStorage)>,
    /// The work groups that there is scratch memory for.
    most_groups: usize,
}

pub fn lacks_doubles() -> Failure {
    Failure::Unsupported("the kernel needs float64, which OpenGL ES lacks".into())
}

fn out_of_loops() -> Failure {
    Failure::Unsupported("the kernel loops more than the 65,535 times that the driver allows one invocation".into())
}

pub fn run(kernel: &GlKernel, call: Call<'_, '_>) -> Attempt<()> {
    if kernel.has_run_out_of_loops.load(Ordering::Relaxed) {
        return Err(out_of_loops());
    }
    let slices = Slices::new(kernel.shader.grid.groups(call.size()), Op::MOST_GROUPS);
    let (sources, buffers, outcomes) = Default::default();
    let mut run = Run { kernel, call, sources, buffers, slices, outcomes, most_groups: usize::MAX };
    for (id, binding) in &kernel.shader.bindings {
        let source = run.source(*id, binding)?;
        run.sources.push(source);
    }
    let mut take_turn = |context: &mut Context| {
        let is_done = run.take_turn(context);
        if !matches!(is_done, Ok(false)) {
            let borrowed =
                run.sources.iter().zip(&run.buffers).filter(|(source, _)| !matches!(source, Source::Resident(_)));
            borrowed.for_each(|(_, buffer)| context.release(*buffer));
        }
        is_done
    };
    while !kernel.engine.thread().run(&mut take_turn)? {}
    std::mem::take(&mut run.outcomes)
        .iter()
        .try_for_each(|(index, how, outcomes)| run.finish_reduction(*index, *how, outcomes))
}

impl<'a> Run<'_, 'a, '_> {
    fn source(&mut self, id: BufferId, binding: &Binding) -> Attempt<Source<'a>> {
        let (interface, thread) = (&self.kernel.program.interface, self.kernel.engine.thread());
        let position = match *binding {
            Binding::Status => {
                return Ok(self.late_status()?.map_or(Source::Upload(Cow::Borrowed(NO_FAILURE)), Source::Resident));
            }
            Binding::Scratch(bytes) => {
                self.most_groups = self.slices.total().min(lock(&self.kernel.quota).most);
                return thread.capabilities.check_size(self.most_groups * bytes).map(Source::Room);
            }
            Binding::Constants(ref bytes) => return self.constants(bytes).map(Source::Resident),
            Binding::Input => {
                let input = self.call.inputs[id.index()];
                thread.capabilities.check_size(input.size())?;
                let upload = || Ok(Source::Upload(input.to_host()?));
                return GlStorage::resident(input, thread).map_or_else(upload, |own| Ok(Source::Resident(own)));
            }
            Binding::Output(index) if let Output { element, reduce: Some(how), .. } = interface.outputs[index] => {
                let outcomes = GlStorage::new(thread.clone(), self.slices.total() * parts_of(how) * element.size())?;
                return Ok(Source::Resident(self.outcomes.push_mut((index, how, outcomes)).2.buffer));
            }
            Binding::Output(index) => index,
            Binding::Shared => position_of_shared(interface, id),
        };
        Ok(match &mut self.call.outputs[position] {
            Destination::Host(bytes) => Source::Room(thread.capabilities.check_size(bytes.len())?),
            Destination::Stored(storage) => Source::Resident(own::<GlStorage>(*storage).buffer),
            Destination::Words(_) => unreachable!("a run on GL is never sure to finish"),
        })
    }

    /// The plan's status, if this run may leave its own there. One that has several slices waits for each anyway.
    fn late_status(&self) -> Attempt<Option<Buffer>> {
        let (thread, is_one_slice) =
            (self.kernel.engine.thread(), self.slices.total() <= lock(&self.kernel.quota).groups);
        let Some(LateStatus(words)) = self.call.late_status.filter(|_| is_one_slice) else { return Ok(None) };
        let mut words = lock(words);
        if words.is_none() {
            *words = Some(Box::new(GlStorage::holding(thread.clone(), NO_FAILURE)?));
        }
        Ok(words.as_deref().and_then(|words| GlStorage::resident(Input::Stored(words), thread)))
    }

    /// They stay on the device for as long as its context lasts.
    fn constants(&self, bytes: &[u8]) -> Attempt<Buffer> {
        let (thread, kept) = (self.kernel.engine.thread(), &self.kernel.constants);
        // On the GL thread, so that no other thread holds the lock while it waits for that one.
        thread.nearby(|| {
            let mut kept = lock(kept);
            if kept.as_ref().is_none_or(|storage| storage.buffer.generation != thread.generation.load(Ordering::SeqCst))
            {
                *kept = Some(GlStorage::holding(thread.clone(), bytes)?);
            }
            Ok(kept.as_ref().expect("it has just been filled").buffer)
        })
    }

    /// Gives whether the call is done.
    fn take_turn(&mut self, context: &mut Context) -> Attempt<bool> {
        let (kernel, stop) = (self.kernel, self.call.stop);
        stop.check()?;
        let mut linked = lock(&kernel.linked);
        if linked.generation != context.generation {
            *linked = stop.while_compiling(|| kernel.link(context))?;
        }
        Phase::Copying.time(|| self.bind(context))?;
        linked.select(context, self.call.uniforms)?;
        self.run_slice(context, &mut linked)?;

        let bound = || kernel.shader.bindings.iter().map(|(_, binding)| binding).zip(&self.buffers);
        // Nothing else is worth reading if the status is bad. After a trap, the other slices would do nothing.
        let is_own = |source: &Source| matches!(source, Source::Upload(_));
        let mut with_sources = bound().zip(&self.sources);
        if let Some(((_, status), _)) =
            with_sources.find(|((binding, _), source)| **binding == Binding::Status && is_own(source))
        {
            context.drain(stop)?;
            self.check_status(context, *status)?;
        }
        for (binding, buffer) in bound().filter(|_| self.slices.is_done()) {
            if let Binding::Output(index) = *binding
                && kernel.program.interface.outputs[index].reduce.is_none()
                && let Destination::Host(bytes) = &mut self.call.outputs[index]
            {
                context.drain(stop)?;
                Phase::ReadingBack.time(|| context.read(*buffer, bytes))?;
            }
        }
        Ok(self.slices.is_done())
    }

    fn bind(&mut self, context: &mut Context) -> Result<()> {
        let shader = &self.kernel.shader;
        for (point, (source, (id, _))) in self.sources.iter().zip(&shader.bindings).enumerate() {
            if point == self.buffers.len() {
                self.buffers.push(match source {
                    Source::Resident(buffer) => *buffer,
                    Source::Upload(bytes) => {
                        context.acquire(bytes.len()).inspect(|buffer| context.write(*buffer, bytes))?
                    }
                    Source::Room(bytes) => context.acquire(*bytes)?,
                });
            }
            let (buffer, declared) =
                (self.buffers[point].check_alive(context.generation)?, shader.program.interface.buffer(*id));
            match declared.kind {
                BufferKind::Sampled => context.bind_sampled(point as u32, declared.element, buffer),
                _ => context.bind_stored(point as u32, buffer),
            }
        }
        Ok(())
    }

    /// It waits for any slice but the last, which shows how large the next may be.
    fn run_slice(&mut self, context: &mut Context, linked: &mut Linked) -> Result<()> {
        let (kernel, stop) = (self.kernel, self.call.stop);
        let dispatches = self.slices.take(lock(&kernel.quota).groups.min(self.most_groups));
        let groups: usize = dispatches.iter().map(|dispatch| dispatch.size.iter().product::<usize>()).sum();
        let work = (groups * kernel.shader.grid.cells()) as f64 * kernel.most_work;
        let room = if self.slices.is_done() {
            kernel.engine.capabilities().most_queued_work() - work
        } else {
            f64::NEG_INFINITY
        };
        context.drain_to(room, stop)?;

        let (start, is_first) = (Instant::now(), !std::mem::replace(&mut linked.has_run, true));
        let dispatch_all = || {
            for dispatch in &dispatches {
                let words: Vec<u32> =
                    self.call.params.iter().copied().chain(dispatch.params()).flat_map(param_words).collect();
                // SAFETY: the context and the program are current, and glow passes the slice's length.
                unsafe { context.gl.uniform_4_u32_slice(linked.params.as_ref(), &words) };
                context.dispatch(dispatch.size);
            }
        };
        if is_first {
            stop.while_compiling(dispatch_all)
        } else {
            dispatch_all()
        }
        context.submit(work);
        context.check("running a kernel")?;
        if !self.slices.is_done() {
            context.drain(stop)?;
            lock(&kernel.quota).learn(start.elapsed());
        }
        Ok(())
    }

    fn check_status(&self, context: &mut Context, buffer: Buffer) -> Attempt<()> {
        let mut words = [0u32; 2];
        context.read(buffer, bytemuck::cast_slice_mut(&mut words))?;
        match words {
            [0, _] => Ok(()),
            [STATUS_LOOPS_CUT, _] => {
                self.kernel.has_run_out_of_loops.store(true, Ordering::Relaxed);
                Err(out_of_loops())
            }
            [status, _] if status == Trap::NeedsDoubles as u32 => Err(lacks_doubles()),
            [status, detail] => Err(trap_error(&self.kernel.program.interface, status, detail as usize).into()),
        }
    }

    /// Runs the finisher on the work groups' outcomes, which comes here again with fewer. Only the last is read back.
    fn finish_reduction(&mut self, index: usize, how: Reduction, outcomes: &GlStorage) -> Attempt<()> {
        let (element, stop) = (self.kernel.program.interface.outputs[index].element, self.call.stop);
        let Destination::Host(number) = &mut self.call.outputs[index] else {
            unreachable!("a number is never a texture")
        };
        if self.slices.total() > 1 {
            let finisher = stop.while_compiling(|| self.kernel.engine.finisher(how, element))?;
            let (params, inputs) = (&[self.slices.total() as f64, 1.0, 1.0], &[Input::Stored(outcomes)]);
            let outputs = &mut [Destination::Host(number)];
            return run(
                &finisher,
                Call { params, inputs, outputs, uniforms: &[], stop, late_status: None, may_use_threads: false },
            );
        }
        self.kernel.engine.thread().run(|context| Ok(context.drain(stop)?))?;
        let bytes = Phase::ReadingBack.time(|| Input::Stored(outcomes).to_host())?;
        let parts: Vec<f64> = (0..parts_of(how)).map(|part| Constant::read(element, &bytes, part).number()).collect();
        number.copy_from_slice(&outcome(&parts).to_ne_bytes());
        Ok(())
    }
}
