//! A kernel with its compiled programs: one for each set of argument types and assumptions.

use super::assumptions::{Assumption, Role};
use super::{Device, DeviceKind, Texture};
use crate::compiler::analysis::{Fact, params_used_as_integers};
use crate::compiler::front::{Module, lower};
use crate::compiler::ir::{Output, ParamId, Program};
use crate::compiler::{InputType, Options, optimize, passes, with_deep_stack};
use crate::engine::{Attempt, Call, Destination, Executable, Explanation, Failure, Input, Uniform};
use crate::error::{Code, Result};
use std::sync::{Arc, OnceLock};

const MAX_VARIANTS: usize = 64;
const MAX_ELEMENTS: f64 = i32::MAX as f64;

pub struct Kernel {
    module: Arc<Module>,
    options: Options,
    device: &'static Device,
    may_fall_back: bool,
    /// The most recently used is last.
    variants: Vec<Arc<Variant>>,
}

pub struct Variant {
    inputs: Vec<InputType>,
    assumptions: Vec<Assumption>,
    source: Program,
    /// On the kernel's device, and on the other engine.
    executables: [OnceLock<Attempt<Box<dyn Executable>>>; 2],
}

/// Where a result goes.
pub enum Target<'a> {
    Host(&'a mut [u8]),
    /// Gets a new texture, but only if the run succeeds.
    Texture(Option<Texture>),
}

impl Variant {
    pub fn outputs(&self) -> &[Output] {
        &self.source.interface.outputs
    }

    fn accepts(&self, params: &[f64]) -> bool {
        params.len() == self.assumptions.len()
            && self.assumptions.iter().zip(params).all(|(assumption, param)| assumption.accepts(*param))
    }

    /// Generated code trusts the sizes that it is told, so this is what keeps it inside its buffers.
    fn check_sizes(&self, params: &[f64], inputs: &[Input], targets: &[Target]) -> Result<usize> {
        let mut expected = Vec::with_capacity(inputs.len());
        let mut rest = &params[ParamId::FIRST_INPUT..];
        for input in &self.inputs {
            let (extents, later) = rest.split_at(input.param_count());
            if let InputType::Array { element, .. } = input {
                expected.push(element_count(extents, 0.0)? * element.size());
            }
            rest = later;
        }
        let cells = element_count(&params[..3], 1.0)?;
        let fits = |(target, output): (&Target, &Output)| match target {
            Target::Host(bytes) => {
                bytes.len() == cells * output.cell_size() && bytes.as_ptr().addr() % output.element.size() == 0
            }
            Target::Texture(_) => true,
        };
        let inputs_fit = inputs.iter().map(|input| input.size()).eq(expected);
        match inputs_fit && targets.len() == self.outputs().len() && targets.iter().zip(self.outputs()).all(fits) {
            true => Ok(cells),
            false => {
                Err(Code::Argument
                    .error("an array changed its size, or was detached, while the arguments were being read"))
            }
        }
    }
}

fn element_count(extents: &[f64], least: f64) -> Result<usize> {
    let count: f64 = extents.iter().product();
    if !extents.iter().all(|extent| *extent >= least && extent.fract() == 0.0) {
        return Err(Code::Argument.error(format!("{extents:?} is not the size of an array")));
    }
    match extents.iter().fold(count, |most, extent| most.max(*extent)) {
        ..=MAX_ELEMENTS => Ok(count as usize),
        count => Err(Code::Limit.error(format!("an array has {count} elements; the limit is {MAX_ELEMENTS}"))),
    }
}

impl Kernel {
    pub fn new(module: Arc<Module>, options: Options, device: &'static Device, may_fall_back: bool) -> Self {
        Kernel { module, options, device, may_fall_back, variants: Vec::new() }
    }

    /// The program for a call. `params` are laid out as `ParamId` describes.
    pub fn select(&mut self, inputs: &[InputType], params: &[f64]) -> Result<Arc<Variant>> {
        let variant =
            match self.variants.iter().rposition(|variant| variant.inputs == inputs && variant.accepts(params)) {
                Some(index) => self.variants.remove(index),
                None => Arc::new(with_deep_stack(|| self.specialize(inputs, params))?),
            };
        if self.variants.len() == MAX_VARIANTS {
            self.variants.remove(0);
        }
        self.variants.push(variant.clone());
        Ok(variant)
    }

    fn specialize(&self, inputs: &[InputType], params: &[f64]) -> Result<Variant> {
        let params_of =
            |inputs: &[InputType]| ParamId::FIRST_INPUT + inputs.iter().map(|input| input.param_count()).sum::<usize>();
        let arguments =
            inputs.len().checked_sub(self.options.constants.len()).filter(|_| params_of(inputs) == params.len());
        let first_constant = params_of(
            &inputs[..arguments.ok_or_else(|| Code::Argument.error("the call does not match the kernel's inputs"))?],
        );
        element_count(&params[..3], 1.0)?;
        let mut lowered = lower(&self.module, &self.options, inputs, params)?;

        let used_as_integers = params_used_as_integers(&lowered.program);
        let owners = inputs.iter().flat_map(|input| std::iter::repeat_n(Some(*input), input.param_count()));
        let choose = |(index, owner): (usize, Option<InputType>)| {
            let earlier: Vec<Assumption> = self
                .variants
                .iter()
                .filter(|variant| variant.inputs == inputs)
                .map(|variant| variant.assumptions[index])
                .collect();
            let role = Role {
                is_pinned: lowered.pinned.contains(&ParamId::new(index)),
                is_used_as_integer: used_as_integers[index] || owner != Some(InputType::Number),
                is_constant: index >= first_constant,
            };
            match owner {
                _ if ParamId::RANDOM_SEED.contains(&ParamId::new(index)) => Assumption::ANYTHING,
                Some(InputType::Boolean) if !role.is_constant => Assumption::Within(Fact::BOOL),
                _ => Assumption::choose(params[index], role, &earlier),
            }
        };
        let assumptions: Vec<Assumption> =
            [None; ParamId::FIRST_INPUT].into_iter().chain(owners).enumerate().map(choose).collect();
        lowered.program.interface.params = assumptions.iter().map(|assumption| assumption.fact()).collect();
        Ok(Variant { inputs: inputs.to_vec(), assumptions, source: lowered.program, executables: Default::default() })
    }

    fn compile(&self, source: &Program, device: &Device) -> Attempt<Box<dyn Executable>> {
        with_deep_stack(|| {
            device.engine.compile(match device.kind {
                DeviceKind::Reference => passes::guard_loops(source.clone()),
                _ => optimize(source, self.options.precision, device.engine.features())?,
            })
        })
    }

    /// Tries `work` on the kernel's device and then on the other engine. Gives the reason for the latter.
    fn on_some_device<R>(
        &self,
        variant: &Variant,
        mut work: impl FnMut(&'static Device, &dyn Executable) -> Attempt<R>,
    ) -> Result<(R, Option<String>)> {
        let mut attempt = |index: usize, device: &'static Device| {
            let executable = variant.executables[index].get_or_init(|| self.compile(&variant.source, device));
            work(device, &**executable.as_ref().map_err(Clone::clone)?)
        };
        let reason = match attempt(0, self.device) {
            Ok(result) => return Ok((result, None)),
            Err(Failure::Error(error)) => return Err(error),
            Err(Failure::Unsupported(reason)) => reason,
        };
        let refused = |more: &str| {
            Code::Device.error(format!("{} cannot run this kernel: {reason}, and {more}", self.device.name))
        };
        if !self.may_fall_back {
            return Err(refused("`fallback` is false"));
        }
        match attempt(1, self.device.other_engine().map_err(|error| refused(&error.message))?) {
            Ok(result) => Ok((result, Some(reason))),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Unsupported(other)) => Err(refused(&format!("nor can the other engine: {other}"))),
        }
    }

    /// Gives the reason if the kernel fell back.
    pub fn run(
        &self,
        variant: &Variant,
        params: &[f64],
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
    ) -> Result<Option<String>> {
        assert!(variant.accepts(params), "the variant was selected for other parameters");
        let cells = variant.check_sizes(params, inputs, targets)?;
        let run = |device: &'static Device, executable: &dyn Executable| {
            let kept = targets.iter().zip(variant.outputs()).filter(|(target, _)| matches!(target, Target::Texture(_)));
            let mut storages = kept
                .map(|(_, output)| device.engine.allocate(cells * output.cell_size()))
                .collect::<Attempt<Vec<_>>>()?;
            let mut unused = storages.iter_mut();
            let mut outputs: Vec<Destination> = (targets.iter_mut())
                .map(|target| match target {
                    Target::Host(bytes) => Destination::Host(bytes),
                    Target::Texture(_) => Destination::Stored(&mut **unused.next().expect("each texture has storage")),
                })
                .collect();
            executable.run(Call { params, inputs, outputs: &mut outputs, uniforms })?;
            for (target, storage) in
                targets.iter_mut().filter(|target| matches!(target, Target::Texture(_))).zip(storages)
            {
                *target = Target::Texture(Some(Texture { device, storage: storage.into() }));
            }
            Ok(())
        };
        self.on_some_device(variant, run).map(|((), reason)| reason)
    }

    /// Compiles `variant` if need be. Gives the device that takes it, and how it runs there.
    pub fn explain(&self, variant: &Variant) -> Result<(&'static Device, Explanation)> {
        self.on_some_device(variant, |device, executable| Ok((device, with_deep_stack(|| executable.explain()))))
            .map(|(found, _)| found)
    }
}
