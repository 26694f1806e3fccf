//! Runs one call, on the kernel's device or else on the other engine.

use super::change::Change;
use super::kernel::{Kernel, Variant};
use super::layout::Layout;
use super::messages::Report;
use super::{Device, DeviceKind, Texture, Watch};
use crate::compiler::ir::report::WORDS;
use crate::compiler::ir::{Interface, Output, Program, Stage};
use crate::compiler::{optimize, passes, with_deep_stack};
use crate::engine::{Attempt, Call, Destination, Executable, Explanation, Failure, Few, Input, Phase, Uniform, lock};
use crate::error::{Code, Error, Result};
use std::sync::Arc;

/// A program, with parameters that meet its assumptions.
pub struct Selected<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) variant: Arc<Variant>,
    pub(super) params: &'a [f64],
}

/// Where a result goes.
pub enum Target<'a> {
    Host(&'a mut [u8]),
    /// Gets a new texture, but only if the run succeeds.
    Texture(Option<Texture>),
}

impl Target<'_> {
    pub fn into_texture(self) -> Option<Texture> {
        if let Target::Texture(texture) = self { texture } else { None }
    }
}

pub struct Ran {
    /// Why the kernel ran on the other engine.
    pub fallback: Option<String>,
    /// What `Atomics` made of each input that it changes, but for an `Input::Shared`, which it changes itself.
    pub changed: Vec<Texture>,
}

/// What a compiled program reads.
#[derive(Clone, Copy)]
struct Given<'a> {
    params: &'a [f64],
    inputs: &'a [Input<'a>],
    uniforms: &'a [Uniform],
}

fn most_work(params: &[f64], executable: &dyn Executable) -> f64 {
    params[..3].iter().product::<f64>() * executable.most_work()
}

impl<'a> Selected<'a> {
    fn interface(&self) -> &Interface {
        &self.variant.source.interface
    }

    pub fn outputs(&self) -> &[Output] {
        &self.variant.outputs
    }

    pub fn layout(&self) -> &Layout {
        &self.variant.layout
    }

    /// Programs of one kernel that have the same layout have the same number.
    pub fn layout_number(&self) -> usize {
        self.variant.layout_number
    }

    /// The kernel's `output`.
    pub(super) fn size(&self) -> [f64; 3] {
        std::array::from_fn(|axis| self.params[axis])
    }

    /// The cells that a result has along each axis.
    pub(super) fn result_size(&self) -> [f64; 3] {
        self.variant.sweep.map_or(self.size(), |sweep| sweep.result_size(self.size()))
    }

    /// The bytes of one of `outputs` in this call.
    pub fn size_of(&self, output: &Output) -> usize {
        output.size(self.result_size().iter().product::<f64>() as usize)
    }

    fn compile_for(&self, device: &Device) -> Attempt<Box<dyn Executable>> {
        let source = &self.variant.source;
        let Kernel { options, may_fall_back, .. } = self.kernel;
        let mut features = device.engine.features();
        features.fast_math &= options.fast_math;
        with_deep_stack(|| {
            let program = match device.kind {
                DeviceKind::Reference => passes::guard_loops(source.clone()),
                // Fused steps have been optimized for another engine already.
                _ if source.stage == Stage::Machine => {
                    passes::expand(&Program { stage: Stage::Typed, ..source.clone() }, features)
                }
                _ => optimize(source, options.precision, features)?,
            };
            let program = self.with_reduction(program, device, features)?;
            if *may_fall_back && let Some(reason) = device.engine.objection(&program)? {
                return Err(Failure::Unsupported(reason));
            }
            device.engine.compile(program)
        })
    }

    /// Gives the reason too, if `work` was done on the other engine.
    fn on_some_device<R>(
        &self,
        mut work: impl FnMut(&'static Device, &(dyn Executable + 'static)) -> Attempt<R>,
    ) -> Result<(R, Option<String>)> {
        let own = self.kernel.device;
        let mut attempt = |index: usize, device: &'static Device| {
            let compile = || match Phase::Compiling.time(|| self.compile_for(device)) {
                Ok(executable) => Ok(Ok(executable)),
                Err(Failure::Unsupported(reason)) => Ok(Err(reason)),
                Err(failure) => Err(failure),
            };
            let executable = self.variant.executables[index].get_or_make(compile)?;
            work(device, &**executable.as_ref().map_err(|reason| Failure::Unsupported(reason.clone()))?)
        };
        let reason = match attempt(0, own) {
            Ok(result) => return Ok((result, None)),
            Err(Failure::Error(error)) => return Err(error),
            Err(Failure::Unsupported(reason) | Failure::Unavailable(reason)) => reason,
        };
        let refused =
            |more: &str| Code::Device.error(format!("{} cannot run this kernel: {reason}, and {more}", own.name));
        if !self.kernel.may_fall_back {
            return Err(refused("`fallback` is false"));
        }
        match attempt(1, own.other_engine().map_err(|error| refused(&error.message))?) {
            Ok(result) => Ok((result, Some(reason))),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Unsupported(other) | Failure::Unavailable(other)) => {
                Err(refused(&format!("nor can the other engine: {other}")))
            }
        }
    }

    pub fn compile(&self) -> Result<()> {
        self.on_some_device(|_, _| Ok(())).map(drop)
    }

    /// A run that fails, or is repeated on the other engine, has changed nothing.
    pub fn run(&self, inputs: &[Input], targets: &mut [Target], uniforms: &[Uniform], watch: Watch) -> Result<Ran> {
        match (self.variant.sweep, self.variant.long_rows()) {
            (None, _) => self.run_with(self.params, inputs, targets, uniforms, watch),
            (Some(sweep), None) => self.run_sweep(sweep, inputs, targets, uniforms, watch),
            (Some(sweep), Some(way)) => self.run_long_rows(sweep.how, way, inputs, targets, uniforms, watch),
        }
    }

    /// `params` are those of the compiled program.
    pub(super) fn run_with(
        &self,
        params: &[f64],
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
        watch: Watch,
    ) -> Result<Ran> {
        let given = Given { params, inputs, uniforms };
        let run = |device: &'static Device, executable: &(dyn Executable + 'static)| {
            let (work, Watch { stop, timeout, late_status, may_use_threads, .. }) =
                (most_work(params, executable), watch);
            if device.kind == DeviceKind::Cpu || watch.needs_thread(work) {
                return self.run_on(device, executable, given, targets, watch);
            }
            device.in_one_trip(work, || {
                let watch = Watch { stop, timeout, is_abandoned: None, late_status, may_use_threads };
                self.run_on(device, executable, given, targets, watch)
            })
        };
        self.on_some_device(run).map(|(changed, fallback)| Ran { fallback, changed })
    }

    fn run_on(
        &self,
        device: &'static Device,
        executable: &(dyn Executable + 'static),
        Given { params, inputs, uniforms }: Given,
        targets: &mut [Target],
        watch: Watch,
    ) -> Attempt<Vec<Texture>> {
        let work = most_work(params, executable);
        let mut storages = Vec::new();
        for (target, output) in targets.iter().zip(self.outputs()) {
            if let Target::Texture(_) = target {
                storages.push(device.engine.allocate(self.size_of(output))?);
            }
        }
        let mut changes = Vec::new();
        for input in &self.layout().written {
            let is_safe_in_place = !watch.may_time_out(work) && executable.is_sure_to_finish(watch.stop)?;
            changes.push(Change::of(inputs[*input], device, is_safe_in_place)?);
        }
        let report_words = self.interface().report.map(|report| self.interface().buffer(report).fixed_length());
        let mut report = report_words.map(|words| device.copy_of(Input::Host(&vec![0; 4 * words]))).transpose()?;
        let has_log = report_words.is_some_and(|words| words > WORDS);

        let (mut outputs, mut unused) = (Few::new(), storages.iter_mut());
        for target in targets.iter_mut() {
            outputs.push(match target {
                Target::Host(bytes) => Destination::Host(bytes),
                Target::Texture(_) => Destination::Stored(&mut **unused.next().expect("each texture has storage")),
            });
        }
        changes.iter_mut().for_each(|change| outputs.push(change.destination()));
        report.iter_mut().for_each(|report| outputs.push(Destination::Stored(&mut **report)));
        let Watch { stop, late_status, may_use_threads, .. } = watch;
        let late_status = late_status.filter(|_| !has_log);
        let call = Call { params, inputs, outputs: &mut outputs, uniforms, stop, late_status, may_use_threads };
        let outcome = watch.over(work, || executable.run(call));
        drop(outputs);
        let has_fault = matches!(outcome, Err(Failure::Error(Error { code: Code::Bounds, .. })));
        // A run that is to be repeated on the other engine prints there.
        let has_lines = has_log && matches!(outcome, Ok(()) | Err(Failure::Error(_)));
        if let Some(storage) = report.filter(|_| has_fault || has_lines) {
            let report = Report::new(self.interface(), self.params, &Input::Stored(&*storage).to_host()?);
            if has_lines {
                lock(&self.kernel.log).push(report.log());
            }
            if has_fault {
                return Err(report.error().into());
            }
        }
        outcome?;

        let textures = targets.iter_mut().filter(|target| matches!(target, Target::Texture(_)));
        for (target, storage) in textures.zip(storages) {
            *target = Target::Texture(Some(Texture { device, storage: storage.into() }));
        }
        let mut changed = Vec::new();
        for (change, input) in changes.into_iter().zip(&self.layout().written) {
            changed.extend(change.finish(device, self.interface().buffers[*input].element)?);
        }
        Ok(changed)
    }

    /// Gives the device that takes the kernel, and how it runs there.
    pub fn explain(&self) -> Result<(&'static Device, Explanation)> {
        self.on_some_device(|device, executable| Ok((device, with_deep_stack(|| executable.explain())?)))
            .map(|(found, _)| found)
    }
}
