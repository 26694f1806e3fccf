//! One run of a plan: its values, and the steps that make them, one at a time. `stretch` and `groups` run several together.

use super::item::{Item, Memory};
use super::plan::{Contents, Delivery, Outcome, Piece, Source, Stage, Step, Wanted, Work};
use super::report::{Group, Reason};
use super::selected::Ran;
use super::stretch::Place;
use super::{Device, Memo, Selected, Target, Texture, Watch};
use crate::compiler::InputType;
use crate::engine::{Few, Input, LateStatus, Stop, lock};
use crate::error::{Code, Result};

pub(super) struct Run<'a, 'p> {
    pub stages: &'p [Stage],
    pub steps: &'p [Step],
    pub memo: &'p Memo,
    pub stop: &'p Stop,
    pub late_status: Option<&'p LateStatus>,
    pub may_use_threads: bool,
    /// A result that is an object has an item for each field.
    pub values: Vec<Vec<Item<'a>>>,
    pub uses_left: Vec<usize>,
    pub wanted: Vec<Wanted<'a>>,
    pub report: Vec<Group>,
    /// Why a step has run on the other engine.
    pub fallback: Option<String>,
}

impl<'a> Run<'a, '_> {
    pub fn all_steps(mut self) -> Result<Outcome> {
        let mut position = 0;
        while position < self.steps.len() {
            self.stop.check()?;
            let is_last = position + 1 == self.steps.len();
            match if is_last { Err(Reason::Returned) } else { self.stretch(position) } {
                Ok(stretch) => {
                    position += stretch.kernels.len();
                    self.run_stretch(stretch)?;
                }
                Err(reason) => {
                    let first_result = self.values.len();
                    self.step(&self.steps[position])?;
                    self.finish(Group { kernels: vec![[position][..].into()], tile: None, reason }, first_result);
                    position += 1;
                }
            }
        }
        let wanted = std::mem::take(&mut self.wanted);
        let pieces = wanted.into_iter().map(|wanted| self.deliver(wanted)).collect::<Result<_>>()?;
        *lock(&self.memo.report) = Some(self.report);
        Ok(Outcome { pieces, fallback: self.fallback })
    }

    /// Frees what only the group's steps needed. That goes to the engine's pool, and so is the next step's result.
    pub fn finish(&mut self, mut group: Group, first_result: usize) {
        let steps = self.steps;
        let read = || group.kernels.iter().flatten().flat_map(|step| &steps[*step].inputs).map(|source| source.value);
        read().for_each(|value| self.uses_left[value] -= 1);
        for value in read().chain(first_result..self.values.len()) {
            if self.uses_left(value) == 0 {
                self.values[value].clear();
            }
        }
        if self.is_wanted(first_result) {
            group.reason = Reason::Returned;
        }
        self.report.push(group);
    }

    pub fn is_wanted(&self, value: usize) -> bool {
        self.wanted.iter().any(|wanted| wanted.source.value == value)
    }

    pub fn value_mut(&mut self, value: usize) -> &mut Vec<Item<'a>> {
        self.values.resize_with(self.values.len().max(value + 1), Vec::new);
        &mut self.values[value]
    }

    /// A result that has yet to be made is empty.
    pub fn input_at(&self, (value, position): Place) -> Input<'_> {
        self.values[value][position].memory.as_ref().map_or(Input::Host(&[]), Memory::as_input)
    }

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

    /// Moves an input if later steps need it too, so that it crosses to the device once.
    pub fn upload(&mut self, value: usize, position: usize, device: &'static Device) -> Result<()> {
        if self.steps.len() > 1 && self.uses_left[value] > 1 {
            self.values[value][position].move_to(device)?;
        }
        Ok(())
    }

    /// The types and the parameters of a step's call, and where its arrays are.
    pub fn inputs_of(&self, step: &Step) -> Result<(Few<InputType>, Vec<f64>, Few<Place>)> {
        let (mut types, mut params, mut places) = (Few::new(), step.first_params.to_vec(), Few::new());
        for source in &step.inputs {
            let position = self.position(source)?;
            let item = &self.values[source.value][position];
            types.push(item.ty);
            params.extend(&item.params);
            if let InputType::Array { .. } = item.ty {
                places.push((source.value, position));
            }
        }
        Ok((types, params, places))
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let stage = &self.stages[step.stage];
        let kernel = match &stage.work {
            Work::Kernel(kernel) => kernel,
            Work::Block(block) => return self.block_step(step, *block),
        };
        let (types, params, places) = self.inputs_of(step)?;
        places.iter().try_for_each(|(value, position)| self.upload(*value, *position, stage.device()))?;
        let memory: Few<Memory> =
            places.iter().filter_map(|(value, position)| self.values[*value][*position].memory.clone()).collect();
        let selected = kernel.select(&types, &params)?;
        if selected.layout().written.iter().any(|input| matches!(memory[*input], Memory::Borrowed(_))) {
            return Err(Code::Argument.error("`Atomics` would change an array that the plan only borrows"));
        }
        let inputs: Few<Input> = memory.iter().map(Memory::as_input).collect();
        let ran = self.execute(step, &selected, &inputs, self.values.len())?;
        for (input, texture) in selected.layout().written.iter().zip(ran.changed) {
            self.change(places[*input], texture)?;
        }
        Ok(())
    }

    /// Runs `selected`, and makes its results the values from `first_result` on.
    pub fn execute(&mut self, step: &Step, selected: &Selected, inputs: &[Input], first_result: usize) -> Result<Ran> {
        let stage = &self.stages[step.stage];
        let watch = Watch {
            stop: self.stop,
            timeout: stage.timeout,
            is_abandoned: None,
            late_status: self.late_status,
            may_use_threads: self.may_use_threads,
        };
        let mut numbers = vec![0f64; selected.outputs().len()];
        let mut targets = self.targets(selected, first_result, &mut numbers);
        let mut ran = selected.run(inputs, &mut targets, &stage.uniforms, watch)?;
        self.fallback = ran.fallback.take().or(self.fallback.take());

        let textures: Few<Option<Texture>> = targets.into_iter().map(Target::into_texture).collect();
        let rank = match selected.variant.sweep {
            Some(sweep) => sweep.axis.map_or(0, |_| step.rank.saturating_sub(1)),
            None => step.rank,
        };
        self.value_mut(first_result).clear();
        for (index, texture) in textures.into_iter().enumerate() {
            let (name, output) = (&selected.layout().outputs[index].0, &selected.outputs()[index]);
            self.value_mut(first_result + name.part).push(match output.reduce {
                Some(_) => Item::number(name, numbers[index]),
                None => Item::sized(name, output, selected.result_size(), rank, texture),
            });
        }
        Ok(ran)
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
    fn change(&mut self, (value, position): Place, texture: Texture) -> Result<()> {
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
            let field = item.field.clone().filter(|_| source.field.is_none());
            Ok(Piece { field, width: item.width, array: item.as_array(), contents })
        };
        items.iter().enumerate().map(piece).collect()
    }
}
