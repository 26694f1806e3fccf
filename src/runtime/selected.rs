//! Runs one call, on the kernel's device or else on the other engine.

use super::kernel::{Kernel, Variant};
use super::{Device, DeviceKind, Texture, Watch};
use crate::compiler::ir::{Constant, Element, Interface, Output, ParamId};
use crate::compiler::{InputType, optimize, passes, with_deep_stack};
use crate::engine::{Attempt, Call, Destination, Executable, Explanation, Failure, Few, Input, Storage, Uniform};
use crate::error::{Code, Error, Result};
use std::sync::Arc;

const MAX_ELEMENTS: f64 = i32::MAX as f64;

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
    fn interface(&self) -> &Interface {
        &self.variant.source.interface
    }

    pub fn outputs(&self) -> &[Output] {
        &self.interface().outputs
    }

    /// The positions, among the inputs that have memory, of those that `Atomics` changes. Each
    /// needs a target after those of the outputs.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.interface().shared_buffers().filter(|id| Some(*id) != self.interface().fault).map(|id| id.index())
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
        let fits = |(index, target): (usize, &Target)| match (target, self.outputs().get(index)) {
            (Target::Host(bytes), Some(output)) => {
                bytes.len() == output.size(cells) && bytes.as_ptr().addr().is_multiple_of(output.element.size())
            }
            (Target::Host(bytes), None) => self
                .written()
                .nth(index - self.outputs().len())
                .is_some_and(|input| inputs[input].size() == bytes.len()),
            (Target::Texture(_), output) => output.is_none_or(|output| output.reduce.is_none()),
        };
        let counts_fit = given.next().is_none() && targets.len() == self.outputs().len() + self.written().count();
        match inputs_fit && counts_fit && targets.iter().enumerate().all(fits) {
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
            let compile = || match self.compile_for(device) {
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

    /// Gives the reason if the kernel fell back. Shared inputs are copied, so that a run that fails,
    /// or is repeated on the other engine, has changed nothing.
    pub fn run(
        &self,
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
        watch: Watch,
    ) -> Result<Option<String>> {
        const NO_FAULT: Input = Input::Host(&[0; 16]);
        let cells = self.check_sizes(inputs, targets)?;
        let (results, changed) = targets.split_at_mut(self.outputs().len());
        let is_texture = |target: &Target| matches!(target, Target::Texture(_));
        let run = |device: &'static Device, executable: &dyn Executable| {
            let (mut storages, mut copies) = (Few::new(), Vec::new());
            for (_, output) in results.iter().zip(self.outputs()).filter(|(target, _)| is_texture(target)) {
                storages.push(device.engine.allocate(output.size(cells))?);
            }
            for source in self.written().map(|input| inputs[input]).chain(self.interface().fault.map(|_| NO_FAULT)) {
                copies.push(device.engine.allocate(source.size())?);
                copies.last_mut().map(|copy| copy.copy_from(source)).transpose()?;
            }
            let mut unused = storages.iter_mut();
            let outputs = results.iter_mut().map(|target| match target {
                Target::Host(bytes) => Destination::Host(bytes),
                Target::Texture(_) => Destination::Stored(&mut **unused.next().expect("each texture has storage")),
            });
            let mut outputs =
                outputs.chain(copies.iter_mut().map(|copy| Destination::Stored(&mut **copy))).collect::<Few<_>>();
            let call = Call {
                params: self.params,
                inputs,
                outputs: &mut outputs,
                uniforms,
                stop: watch.stop,
                may_use_threads: watch.may_use_threads,
            };
            match watch.over(cells as f64 * executable.most_work(), || executable.run(call)) {
                Err(Failure::Error(Error { code: Code::Bounds, .. })) => {
                    let Some(Destination::Stored(fault)) = outputs.last() else {
                        unreachable!("only a check traps so")
                    };
                    return Err(self.bounds_error(*fault)?.into());
                }
                outcome => outcome?,
            }
            drop(outputs);
            Ok((device, storages, copies))
        };
        let ((device, storages, copies), reason) = self.on_some_device(run)?;
        let textures = results.iter_mut().filter(|target| is_texture(target)).zip(storages);
        for (target, storage) in textures.chain(changed.iter_mut().zip(copies)) {
            match target {
                Target::Host(bytes) => storage.read(bytes)?,
                Target::Texture(texture) => *texture = Some(Texture { device, storage: storage.into() }),
            }
        }
        Ok(reason)
    }

    /// Reads the record that `Interface::fault` describes.
    fn bounds_error(&self, fault: &dyn Storage) -> Result<Error> {
        let record = Input::Stored(fault).to_host()?;
        let [site, index, length, cell] = std::array::from_fn(|word| Constant::read(Element::I32, &record, word).int());
        let (site, [width, height]) =
            (&self.interface().sites[site as usize - 1], [0, 1].map(|axis| self.params[axis] as i32));
        let index = if index == i32::MIN { "that is NaN or past 32 bits".into() } else { index.to_string() };
        let (x, y, z) = (cell % width, cell / width % height, cell / width / height);
        Ok(Code::Bounds.error(format!(
            "the index {index} is out of range for `{}`, which has length {length} there, in the cell x = {x}, y = {y}, z = {z}\n{site}",
            site.array
        )))
    }

    /// Gives the device that takes the kernel, and how it runs there.
    pub fn explain(&self) -> Result<(&'static Device, Explanation)> {
        self.on_some_device(|device, executable| Ok((device, with_deep_stack(|| executable.explain())?)))
            .map(|(found, _)| found)
    }
}
