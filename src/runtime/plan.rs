//! Several runs as one piece of work, with their results passed on where they lie. An async call
//! is a plan of one step.
//!
//! A plan's values are numbered: first those that it is given, and then, step by step, the result of
//! each kernel and of each of its sub-kernels.

use super::item::{Item, Memory};
use super::{Kernel, Selected, Target, Texture, Watch};
use crate::compiler::ir::ParamId;
use crate::engine::{Failure, Few, Input, Stop, Uniform};
use crate::error::{Code, Result};
use std::sync::Arc;
use std::time::Duration;

/// A kernel, with the settings that are not compiled into it.
pub struct Stage {
    pub kernel: Arc<Kernel>,
    pub uniforms: Vec<Uniform>,
    pub timeout: Option<Duration>,
}

/// A value, or one field of a result that is an object.
#[derive(Clone)]
pub struct Source {
    pub value: usize,
    pub field: Option<String>,
}

pub struct Step {
    pub stage: usize,
    /// How many axes later steps see in the output. With none, they see one run of numbers.
    pub rank: usize,
    pub first_params: [f64; ParamId::FIRST_INPUT],
    pub inputs: Vec<Source>,
}

pub enum Delivery<'a> {
    /// As a texture, wherever that is.
    Keep,
    /// As a texture in the host's memory.
    Copy,
    /// Into these arrays, one for each field. They are a guess: what does not fit comes as a texture.
    Read(Vec<&'a mut [u8]>),
}

pub struct Wanted<'a> {
    pub source: Source,
    pub delivery: Delivery<'a>,
}

pub struct Plan<'a> {
    pub given: Vec<Item<'a>>,
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
    pub wanted: Vec<Wanted<'a>>,
    pub timeout: Option<Duration>,
    pub may_use_threads: bool,
}

/// An array or a number that a plan gives back.
pub struct Piece {
    pub field: Option<String>,
    /// The length of a cell that is an array.
    pub width: Option<usize>,
    pub contents: Contents,
}

pub enum Contents {
    Number(f64),
    Texture(Texture),
    /// It is in the array that came with `Delivery::Read`.
    Delivered,
}

#[derive(Default)]
pub struct Outcome {
    /// For each of `Plan::wanted`: one piece, or one for each field of an object.
    pub pieces: Vec<Vec<Piece>>,
    pub fallback: Option<String>,
}

impl Plan<'_> {
    /// `is_abandoned` is as in `Watch`.
    pub fn run(self, stop: &Stop, is_abandoned: Option<&dyn Fn() -> bool>) -> Result<Outcome> {
        let watch = Watch { stop, timeout: self.timeout, is_abandoned, may_use_threads: self.may_use_threads };
        watch.over(f64::INFINITY, || Ok(self.run_steps(stop)?)).map_err(Failure::into_error)
    }

    fn run_steps(self, stop: &Stop) -> Result<Outcome> {
        let Plan { given, stages, steps, wanted, may_use_threads, .. } = self;
        let sources = || steps.iter().flat_map(|step| &step.inputs).chain(wanted.iter().map(|wanted| &wanted.source));
        let mut uses_left = vec![0; sources().map(|source| source.value + 1).max().unwrap_or(0)];
        sources().for_each(|source| uses_left[source.value] += 1);
        let values = given.into_iter().map(|item| vec![item]).collect();
        let (mut run, mut fallback) = (Run { values, uses_left, wanted }, None);
        let mut rest = &steps[..];
        while let Some(step) = rest.first() {
            stop.check()?;
            let (stage, first_result) = (&stages[step.stage], run.values.len());
            let watch = Watch { stop, timeout: stage.timeout, is_abandoned: None, may_use_threads };
            let grouped = run.group(rest, &stages, watch)?;
            if grouped.is_none() {
                if steps.len() > 1 {
                    run.upload(step, stage)?;
                }
                fallback = run.step(step, stage, watch)?.or(fallback);
            }
            let done = rest.split_off(..grouped.unwrap_or(1)).expect("a group is some of the steps");
            let read = || done.iter().flat_map(|step| &step.inputs).map(|source| source.value);
            read().for_each(|value| run.uses_left[value] -= 1);
            // What is freed goes to the engine's pool, and so is the next step's result.
            for value in read().chain(first_result..run.values.len()) {
                if run.uses_left(value) == 0 {
                    run.values[value].clear();
                }
            }
        }
        let wanted = std::mem::take(&mut run.wanted);
        Ok(Outcome { pieces: wanted.into_iter().map(|wanted| run.deliver(wanted)).collect::<Result<_>>()?, fallback })
    }
}

pub(super) struct Run<'a> {
    /// A result that is an object has an item for each field.
    pub values: Vec<Vec<Item<'a>>>,
    uses_left: Vec<usize>,
    wanted: Vec<Wanted<'a>>,
}

impl<'a> Run<'a> {
    pub fn uses_left(&self, value: usize) -> usize {
        self.uses_left.get(value).copied().unwrap_or(0)
    }

    /// The position of `source` among the items of its value.
    pub fn position(&self, Source { value, field }: &Source) -> Result<usize> {
        let items = self.values.get(*value).ok_or_else(|| Code::Argument.error("a step comes before its input"))?;
        items.iter().position(|item| item.field == *field).ok_or_else(|| {
            Code::Argument.error(match field {
                Some(name) => format!("`{name}` cannot be read from a step's result, which has no such field"),
                None => "a step's result is an object, which a kernel cannot take; pass one of its fields".into(),
            })
        })
    }

    /// Moves the inputs that later steps need too, so that each crosses to the device once.
    fn upload(&mut self, step: &Step, stage: &Stage) -> Result<()> {
        for source in step.inputs.iter().filter(|source| self.uses_left[source.value] > 1) {
            let position = self.position(source)?;
            self.values[source.value][position].move_to(stage.kernel.device)?;
        }
        Ok(())
    }

    /// Gives the reason if the step fell back.
    fn step(&mut self, step: &Step, stage: &Stage, watch: Watch) -> Result<Option<String>> {
        let (mut types, mut params) = (Few::new(), step.first_params.to_vec());
        // Where each input that has memory is among `values`, and that memory.
        let (mut places, mut memory) = (Few::new(), Few::new());
        for source in &step.inputs {
            let position = self.position(source)?;
            let item = &self.values[source.value][position];
            types.push(item.ty);
            params.extend(&item.params);
            if let Some(own) = &item.memory {
                places.push((source.value, position));
                memory.push(own.clone());
            }
        }
        let selected = stage.kernel.select(&types, &params)?;
        if selected.layout().written.iter().any(|input| matches!(memory[*input], Memory::Borrowed(_))) {
            return Err(Code::Argument.error("`Atomics` would change an array that the plan only borrows"));
        }
        let inputs: Few<Input> = memory.iter().map(Memory::as_input).collect();
        let first_result = self.values.len();
        let mut numbers = vec![0f64; selected.outputs().len()];
        let mut targets = self.targets(&selected, first_result, &mut numbers);
        let ran = selected.run(&inputs, &mut targets, &stage.uniforms, watch)?;

        let textures: Few<Option<Texture>> = targets.into_iter().map(Target::into_texture).collect();
        for (index, texture) in textures.into_iter().enumerate() {
            let (name, output) = (&selected.layout().outputs[index].0, &selected.outputs()[index]);
            self.values.resize_with(first_result + name.part + 1, Vec::new);
            self.values[first_result + name.part].push(match output.reduce {
                Some(_) => Item::number(name, numbers[index]),
                None => Item::result(name, output, step, texture),
            });
        }
        for (input, texture) in selected.layout().written.iter().zip(ran.changed) {
            self.change(places[*input], texture)?;
        }
        Ok(ran.fallback)
    }

    fn targets<'t>(&mut self, selected: &Selected, first_result: usize, numbers: &'t mut [f64]) -> Few<Target<'t>>
    where
        'a: 't,
    {
        let names = &selected.layout().outputs;
        let target = |(index, number): (usize, &'t mut f64)| {
            let (output, part) = (&selected.outputs()[index], names[index].0.part);
            if output.reduce.is_some() {
                return Target::Host(bytemuck::bytes_of_mut(number));
            }
            let position = index - names.partition_point(|(name, _)| name.part < part);
            self.target(first_result + part, position, selected.size_of(output))
        };
        numbers.iter_mut().enumerate().map(target).collect()
    }

    /// A result that nothing needs but the caller goes straight to the caller's array.
    pub fn target(&mut self, value: usize, position: usize, size: usize) -> Target<'a> {
        let is_used_once = self.uses_left(value) == 1;
        let is_whole_value = |wanted: &&mut Wanted| wanted.source.value == value && wanted.source.field.is_none();
        match self.wanted.iter_mut().find(is_whole_value).map(|wanted| &mut wanted.delivery) {
            Some(Delivery::Read(arrays))
                if is_used_once && arrays.get(position).is_some_and(|array| array.len() == size) =>
            {
                Target::Host(std::mem::take(&mut arrays[position]))
            }
            _ => Target::Texture(None),
        }
    }

    /// Gives an item what `Atomics` made of it, and shows that in the other views of the same memory.
    fn change(&mut self, (value, position): (usize, usize), texture: Texture) -> Result<()> {
        if let Some(home) = self.values[value][position].home {
            let others = self.values.iter_mut().enumerate().filter(|(other, _)| *other != value);
            for item in others.flat_map(|(_, items)| items) {
                item.overlay(&texture, home)?;
            }
        }
        self.values[value][position].memory = Some(Memory::Texture(texture));
        Ok(())
    }

    fn deliver(&self, Wanted { source, mut delivery }: Wanted) -> Result<Vec<Piece>> {
        let items = match source.field {
            Some(_) => &self.values[source.value][self.position(&source)?..][..1],
            None => &self.values[source.value][..],
        };
        let piece = |(position, item): (usize, &Item)| {
            let contents = match (item.texture()?, &mut delivery) {
                (None, _) => item.as_number().map_or(Contents::Delivered, Contents::Number),
                (Some(texture), Delivery::Keep) => Contents::Texture(texture),
                (Some(texture), Delivery::Copy) => Contents::Texture(texture.brought_to_host()?),
                (Some(texture), Delivery::Read(arrays)) => match arrays.get_mut(position) {
                    Some(array) if array.len() == texture.size() => {
                        texture.read(array).map(|()| Contents::Delivered)?
                    }
                    _ => Contents::Texture(texture.brought_near()?),
                },
            };
            Ok(Piece { field: item.field.clone().filter(|_| source.field.is_none()), width: item.width, contents })
        };
        items.iter().enumerate().map(piece).collect()
    }
}
