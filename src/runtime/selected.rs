//! Runs one call, on the kernel's device or else on the other engine.

use super::kernel::{Kernel, Variant};
use super::{Device, DeviceKind, Texture};
use crate::compiler::ir::{Output, ParamId};
use crate::compiler::{InputType, optimize, passes, with_deep_stack};
use crate::engine::{Attempt, Call, Destination, Executable, Explanation, Failure, Few, Input, Uniform};
use crate::error::{Code, Result};

const MAX_ELEMENTS: f64 = i32::MAX as f64;

/// A program, with parameters that meet its assumptions.
pub struct Selected<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) variant: &'a Variant,
    pub(super) params: &'a [f64],
}

/// Where a result goes.
pub enum Target<'a> {
    Host(&'a mut [u8]),
    /// Gets a new texture, but only if the run succeeds.
    Texture(Option<Texture>),
}

pub fn element_count(extents: &[f64], least: u64) -> Result<usize> {
    let count: f64 = extents.iter().product();
    match extents.iter().fold(count, |most, extent| most.max(*extent)) {
        ..=MAX_ELEMENTS if extents.iter().all(|extent| (*extent as u64).max(least) as f64 == *extent) => {
            Ok(count as usize)
        }
        ..=MAX_ELEMENTS => Err(Code::Argument.error(format!("{extents:?} is not the size of an array"))),
        count => Err(Code::Limit.error(format!("an array has {count} elements; the limit is {MAX_ELEMENTS}"))),
    }
}

impl<'a> Selected<'a> {
    pub fn outputs(&self) -> &'a [Output] {
        &self.variant.source.interface.outputs
    }

    /// Generated code trusts the sizes that it is told, so this is what keeps it inside its buffers.
    fn check_sizes(&self, inputs: &[Input], targets: &[Target]) -> Result<usize> {
        let (mut given, mut rest, mut inputs_fit) = (inputs.iter(), &self.params[ParamId::FIRST_INPUT..], true);
        for input in &self.variant.inputs {
            let extents = rest.split_off(..input.param_count()).expect("the variant has these parameters");
            if let InputType::Array { element, .. } = input {
                inputs_fit &=
                    given.next().map(|input| input.size()) == Some(element_count(extents, 0)? * element.size());
            }
        }
        let cells = element_count(&self.params[..3], 1)?;
        let fits = |(target, output): (&Target, &Output)| match target {
            Target::Host(bytes) => {
                bytes.len() == cells * output.cell_size() && bytes.as_ptr().cast::<u32>().is_aligned()
            }
            Target::Texture(_) => true,
        };
        let counts_fit = given.next().is_none() && targets.len() == self.outputs().len();
        match inputs_fit && counts_fit && targets.iter().zip(self.outputs()).all(fits) {
            true => Ok(cells),
            false => {
                Err(Code::Argument
                    .error("an array changed its size, or was detached, while the arguments were being read"))
            }
        }
    }

    fn compile_for(&self, device: &Device) -> Attempt<Box<dyn Executable>> {
        let source = &self.variant.source;
        with_deep_stack(|| {
            device.engine.compile(match device.kind {
                DeviceKind::Reference => passes::guard_loops(source.clone()),
                _ => optimize(source, self.kernel.options.precision, device.engine.features())?,
            })
        })
    }

    /// Gives the reason too, if `work` was done on the other engine.
    fn on_some_device<R>(
        &self,
        mut work: impl FnMut(&'static Device, &dyn Executable) -> Attempt<R>,
    ) -> Result<(R, Option<String>)> {
        let own = self.kernel.device;
        let mut attempt = |index: usize, device: &'static Device| {
            let executable = self.variant.executables[index].get_or_init(|| self.compile_for(device));
            work(device, &**executable.as_ref().map_err(Clone::clone)?)
        };
        let reason = match attempt(0, own) {
            Ok(result) => return Ok((result, None)),
            Err(Failure::Error(error)) => return Err(error),
            Err(Failure::Unsupported(reason)) => reason,
        };
        let refused =
            |more: &str| Code::Device.error(format!("{} cannot run this kernel: {reason}, and {more}", own.name));
        if !self.kernel.may_fall_back {
            return Err(refused("`fallback` is false"));
        }
        match attempt(1, own.other_engine().map_err(|error| refused(&error.message))?) {
            Ok(result) => Ok((result, Some(reason))),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Unsupported(other)) => Err(refused(&format!("nor can the other engine: {other}"))),
        }
    }

    pub fn compile(&self) -> Result<()> {
        self.on_some_device(|_, _| Ok(())).map(drop)
    }

    /// Gives the reason if the kernel fell back.
    pub fn run(&self, inputs: &[Input], targets: &mut [Target], uniforms: &[Uniform]) -> Result<Option<String>> {
        let cells = self.check_sizes(inputs, targets)?;
        let is_texture = |target: &Target| matches!(target, Target::Texture(_));
        let run = |device: &'static Device, executable: &dyn Executable| {
            let mut storages = Few::new();
            for (_, output) in targets.iter().zip(self.outputs()).filter(|(target, _)| is_texture(target)) {
                storages.push(device.engine.allocate(cells * output.cell_size())?);
            }
            let mut unused = storages.iter_mut();
            let outputs = targets.iter_mut().map(|target| match target {
                Target::Host(bytes) => Destination::Host(bytes),
                Target::Texture(_) => Destination::Stored(&mut **unused.next().expect("each texture has storage")),
            });
            executable.run(Call {
                params: self.params,
                inputs,
                outputs: &mut outputs.collect::<Few<_>>(),
                uniforms,
            })?;
            for (target, storage) in targets.iter_mut().filter(|target| is_texture(target)).zip(storages) {
                *target = Target::Texture(Some(Texture { device, storage: storage.into() }));
            }
            Ok(())
        };
        self.on_some_device(run).map(|((), reason)| reason)
    }

    /// Gives the device that takes the kernel, and how it runs there.
    pub fn explain(&self) -> Result<(&'static Device, Explanation)> {
        self.on_some_device(|device, executable| Ok((device, with_deep_stack(|| executable.explain())?)))
            .map(|(found, _)| found)
    }
}
