//! One number or array in a plan: an argument, a constant or a result.

use super::plan::Step;
use super::{Device, DeviceKind, Texture};
use crate::compiler::ir::{Element, Output, OutputName};
use crate::compiler::{Cells, Container, Format, InputType};
use crate::engine::{Few, Input};
use crate::error::Result;

#[derive(Clone)]
pub enum Memory<'a> {
    Texture(Texture),
    /// The caller's own array, for a plan that runs while the caller waits.
    Borrowed(Input<'a>),
}

/// Where in the caller's memory an array was copied from. Only those that `Atomics` may reach have one.
#[derive(Clone, Copy)]
pub struct Home {
    /// The same number for all views of one `ArrayBuffer`.
    pub buffer: usize,
    pub start: usize,
}

#[derive(Clone)]
pub struct Item<'a> {
    pub ty: InputType,
    pub params: Few<f64>,
    pub memory: Option<Memory<'a>>,
    pub home: Option<Home>,
    /// These two are as in `Piece`.
    pub(super) field: Option<String>,
    pub(super) width: Option<usize>,
}

impl Memory<'_> {
    pub fn as_input(&self) -> Input<'_> {
        match self {
            Memory::Texture(texture) => texture.as_input(),
            Memory::Borrowed(input) => *input,
        }
    }
}

impl<'a> Item<'a> {
    pub fn given(ty: InputType, params: &[f64], memory: Option<Memory<'a>>, home: Option<Home>) -> Self {
        Item { ty, params: params.into(), memory, home, field: None, width: None }
    }

    /// The outcome of a reduction.
    pub(super) fn number(name: &OutputName, number: f64) -> Self {
        Item { field: name.field.clone(), ..Item::given(InputType::Number, &[number], None, None) }
    }

    /// What a step made, as a later step would get it from a call of its own. `lib/data/shapes.js` has the same rules.
    pub(super) fn result(name: &OutputName, output: &Output, step: &Step, texture: Option<Texture>) -> Self {
        Item::sized(name, output, std::array::from_fn(|axis| step.first_params[axis]), step.rank, texture)
    }

    /// The same for a result that does not have the size of its step.
    pub(super) fn sized(
        name: &OutputName,
        output: &Output,
        size: [f64; 3],
        rank: usize,
        texture: Option<Texture>,
    ) -> Self {
        let width = name.is_array.then_some(if output.pixels { 4 } else { output.width });
        let (element, cells) = match width {
            _ if output.pixels => {
                (if output.width == 1 { Element::U8 } else { Element::U16 }, Cells::Pixels { channels: 4 })
            }
            _ if rank == 0 => (output.element, Cells::Numbers),
            Some(_) => (output.element, Cells::Vectors),
            None => (output.element, Cells::Flat),
        };
        let axes = if output.pixels { 2 } else { rank };
        let extents: Few<f64> = match axes {
            0 => [size.iter().product::<f64>() * output.width as f64][..].into(),
            _ => size[..axes].iter().rev().copied().chain(width.map(|width| width as f64)).collect(),
        };
        let container = if name.clamps { Container::Clamped } else { Container::Typed };
        let ty = InputType::Array { element, rank: extents.len(), cells, container };
        Item { field: name.field.clone(), width, ..Item::given(ty, &extents, texture.map(Memory::Texture), None) }
    }

    /// What a block made.
    pub(super) fn flat(field: Option<&str>, format: Format, length: usize, memory: Option<Memory<'a>>) -> Self {
        let container = if format.clamps { Container::Clamped } else { Container::Typed };
        let ty = InputType::Array { element: format.element, rank: 1, cells: Cells::Flat, container };
        Item { field: field.map(String::from), ..Item::given(ty, &[length as f64], memory, None) }
    }

    pub(super) fn as_array(&self) -> Option<(Format, usize)> {
        let InputType::Array { element, container, .. } = self.ty else { return None };
        Some((
            Format { element, clamps: container == Container::Clamped },
            self.params.iter().product::<f64>() as usize,
        ))
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        matches!(self.ty, InputType::Number | InputType::Boolean).then(|| self.params[0])
    }

    /// Its memory, in a form that outlasts the plan.
    pub(super) fn texture(&self) -> Result<Option<Texture>> {
        match &self.memory {
            Some(Memory::Texture(texture)) => Ok(Some(texture.clone())),
            Some(Memory::Borrowed(input)) => Texture::on_host(*input).map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn move_to(&mut self, device: &'static Device) -> Result<()> {
        let is_within_reach = |memory: &Memory| match memory {
            Memory::Texture(texture) => texture.is_on(device),
            Memory::Borrowed(_) => device.kind == DeviceKind::Cpu,
        };
        if let Some(memory) = self.memory.as_ref().filter(|memory| !is_within_reach(memory))
            && let Some(copy) = Texture::try_on(memory.as_input(), device)?
        {
            self.memory = Some(Memory::Texture(copy));
        }
        Ok(())
    }

    /// Takes the part of `changed` that lies in the same memory as this item.
    pub(super) fn overlay(&mut self, changed: &Texture, changed_home: Home) -> Result<()> {
        if let Some(home) = self.home.filter(|home| home.buffer == changed_home.buffer)
            && let Some(texture) = self.texture()?
        {
            self.memory = Some(Memory::Texture(texture.overlaid(home.start, changed, changed_home.start)?));
        }
        Ok(())
    }
}
