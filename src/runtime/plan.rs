//! Several runs as one piece of work, with their results passed on where they lie. An async call
//! is a plan of one step.

use super::{Kernel, Target, Texture, Watch};
use crate::compiler::ir::{Element, ParamId};
use crate::compiler::{Cells, InputType};
use crate::engine::{Failure, Few, Input, Stop, Uniform};
use crate::error::{Code, Result};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// An argument, a constant or a result.
#[derive(Clone)]
pub struct Item {
    pub ty: InputType,
    pub params: Few<f64>,
    pub memory: Option<Texture>,
}

/// A kernel, with the settings that are not compiled into it.
pub struct Stage {
    pub kernel: Arc<Kernel>,
    pub uniforms: Vec<Uniform>,
    pub timeout: Option<Duration>,
}

pub struct Step {
    pub stage: usize,
    /// How many axes the output has.
    pub rank: usize,
    pub first_params: [f64; ParamId::FIRST_INPUT],
    /// Positions among the items, with whether each was declared to hold vectors.
    pub inputs: Vec<(usize, bool)>,
}

pub struct Plan {
    /// Each step adds its results.
    pub items: Vec<Item>,
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
    /// The items to give back, with whether the caller will read each.
    pub wanted: Vec<(usize, bool)>,
    pub timeout: Option<Duration>,
    pub may_use_threads: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// The first items that `Atomics` has changed.
    pub written: Vec<usize>,
    /// Those of `wanted`, and then those of `written`.
    pub textures: Vec<Texture>,
    pub fallback: Option<String>,
}

impl Item {
    fn texture(&self) -> Result<Texture> {
        match (&self.memory, &self.params[..]) {
            (Some(texture), _) => Ok(texture.clone()),
            (None, numbers) => Texture::on_host(Input::Host(bytemuck::cast_slice(numbers))),
        }
    }
}

impl Plan {
    pub fn run(self, stop: &Stop) -> Result<Outcome> {
        let watch = Watch { stop, timeout: self.timeout, is_abandoned: None, may_use_threads: self.may_use_threads };
        watch.over(f64::INFINITY, || Ok(self.run_steps(stop)?)).map_err(Failure::into_error)
    }

    fn run_steps(mut self, stop: &Stop) -> Result<Outcome> {
        let steps = std::mem::take(&mut self.steps);
        let used = || steps.iter().flat_map(|step| &step.inputs).chain(&self.wanted).map(|(item, _)| *item);
        let mut uses_left = vec![0; used().max().map_or(0, |last| last + 1)];
        used().for_each(|item| uses_left[item] += 1);
        let (given, mut written, mut fallback) = (self.items.len(), BTreeSet::new(), None);
        for step in &steps {
            stop.check()?;
            let first_result = self.items.len();
            if steps.len() > 1 {
                self.upload(step, &uses_left)?;
            }
            fallback = self.run_step(step, stop, &mut written)?.or(fallback);
            step.inputs.iter().for_each(|(item, _)| uses_left[*item] -= 1);
            // What is freed goes to the engine's pool, and so is the next step's result.
            for item in step.inputs.iter().map(|(item, _)| *item).chain(first_result..self.items.len()) {
                if uses_left.get(item).is_none_or(|left| *left == 0) && !(item < given && written.contains(&item)) {
                    self.items[item].memory = None;
                }
            }
        }
        let written: Vec<usize> = written.into_iter().filter(|item| *item < given).collect();
        let fetch = |(item, will_be_read): (usize, bool)| match self.items[item].texture()? {
            texture if will_be_read => texture.brought_near(),
            texture => Ok(texture),
        };
        let textures = self.wanted.iter().copied().chain(written.iter().map(|item| (*item, true))).map(fetch);
        Ok(Outcome { textures: textures.collect::<Result<_>>()?, written, fallback })
    }

    /// Moves the inputs that later steps need too, so that each crosses to the device once.
    fn upload(&mut self, step: &Step, uses_left: &[usize]) -> Result<()> {
        let device = self.stages[step.stage].kernel.device;
        for (item, _) in step.inputs.iter().filter(|(item, _)| uses_left[*item] > 1) {
            if let Some(texture) =
                self.items[*item].memory.as_mut().filter(|texture| !std::ptr::eq(texture.device, device))
            {
                match Texture::copy_of(texture.as_input(), device) {
                    Ok(copy) => *texture = copy,
                    // The step will fall back.
                    Err(Failure::Unsupported(_) | Failure::Unavailable(_)) => {}
                    Err(Failure::Error(error)) => return Err(error),
                }
            }
        }
        Ok(())
    }

    fn run_step(&mut self, step: &Step, stop: &Stop, written: &mut BTreeSet<usize>) -> Result<Option<String>> {
        let Stage { kernel, uniforms, timeout } = &self.stages[step.stage];
        let (mut types, mut params, mut memory) = (Few::new(), step.first_params.to_vec(), Few::new());
        for &(index, holds_vectors) in &step.inputs {
            let item = self.items.get(index).ok_or_else(|| Code::Argument.error("a step comes before its input"))?;
            types.push(match item.ty {
                InputType::Array { element, rank, cells: Cells::Numbers } if holds_vectors => {
                    InputType::Array { element, rank, cells: Cells::Vectors }
                }
                ty => ty,
            });
            params.extend(&item.params);
            memory.extend(item.memory.clone().map(|texture| (index, texture)));
        }
        let selected = kernel.select(&types, &params)?;
        let inputs: Few<Input> = memory.iter().map(|(_, texture)| texture.as_input()).collect();
        let mut numbers = vec![0f64; selected.outputs().len()];
        let targets = selected.outputs().iter().zip(&mut numbers).map(|(output, number)| match output.reduce {
            Some(_) => Target::Host(bytemuck::bytes_of_mut(number)),
            None => Target::Texture(None),
        });
        let mut targets: Few<Target> = targets.chain(selected.written().map(|_| Target::Texture(None))).collect();
        let watch = Watch { stop, timeout: *timeout, is_abandoned: None, may_use_threads: self.may_use_threads };
        let fallback = selected.run(&inputs, &mut targets, uniforms, watch)?;

        let made = |target| if let Target::Texture(texture) = target { texture } else { None };
        let mut textures = targets.into_iter().map(made).collect::<Few<_>>().into_iter();
        for ((output, number), texture) in selected.outputs().iter().zip(numbers).zip(&mut textures) {
            let size = step.first_params[..step.rank].iter().rev().copied();
            let (element, cells, width) = match output.width {
                _ if output.pixels => (Element::U8, Cells::Pixels, Some(4.0)),
                1 => (output.element, Cells::Flat, None),
                width => (output.element, Cells::Vectors, Some(width as f64)),
            };
            let extents: Few<f64> = size.chain(width).collect();
            self.items.push(match texture {
                Some(_) => Item {
                    ty: InputType::Array { element, rank: extents.len(), cells },
                    params: extents,
                    memory: texture,
                },
                None => Item { ty: InputType::Number, params: [number][..].into(), memory: None },
            });
        }
        for (input, texture) in selected.written().zip(textures) {
            self.items[memory[input].0].memory = texture;
            written.insert(memory[input].0);
        }
        Ok(fallback)
    }
}
