//! The building blocks as steps of a plan: what they take, and which of their two forms runs.

mod host;
mod kernels;

use super::item::{Item, Memory};
use super::plan::Step;
use super::run::Run;
use super::{Device, DeviceKind, Texture};
use crate::compiler::ir::Element;
use crate::compiler::{Container, Format, InputType};
use crate::engine::Input;
use crate::error::{Code, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Scan { is_exclusive: bool },
    Sort,
    Argsort,
    Filter,
    TopK,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub kind: BlockKind,
    pub device: &'static Device,
    pub may_fall_back: bool,
}

/// An array of any shape, read flat.
#[derive(Clone, Copy)]
struct Flat<'a> {
    format: Format,
    input: Input<'a>,
}

/// A block with its checked arguments, besides the values.
#[derive(Clone, Copy)]
enum Task<'a> {
    Scan { is_exclusive: bool },
    Sort,
    Argsort,
    Filter { mask: Flat<'a> },
    TopK { k: usize },
}

/// One array of a result. It has no texture if it went straight to the caller's array.
struct Made {
    length: usize,
    texture: Option<Texture>,
}

const INDICES: Format = Format { element: Element::U32, clamps: false };

impl<'a> Flat<'a> {
    fn of(item: Option<&'a Item>, name: &str) -> Result<Self> {
        match item.map(|item| (item.ty, &item.memory)) {
            Some((InputType::Array { element, container, .. }, Some(memory))) => Ok(Flat {
                format: Format { element, clamps: container == Container::Clamped },
                input: memory.as_input(),
            }),
            _ => Err(Code::Argument.error(format!("`{name}` is not an array or a Texture"))),
        }
    }

    fn len(self) -> usize {
        self.input.size() / self.format.element.size()
    }
}

impl<'a> Task<'a> {
    fn of(kind: BlockKind, values: Flat, other: Option<&'a Item>) -> Result<Self> {
        Ok(match kind {
            BlockKind::Scan { is_exclusive } => Task::Scan { is_exclusive },
            BlockKind::Sort => Task::Sort,
            BlockKind::Argsort => Task::Argsort,
            BlockKind::Filter => match Flat::of(other, "mask")? {
                mask if mask.len() == values.len() => Task::Filter { mask },
                mask => Err(Code::Argument.error(format!(
                    "`mask` has length {}, but `values` has length {}",
                    mask.len(),
                    values.len()
                )))?,
            },
            BlockKind::TopK => match other.filter(|item| item.ty == InputType::Number).and_then(Item::as_number) {
                Some(k @ 0.0..) if k.floor() == k => Task::TopK { k: k as usize },
                _ => Err(Code::Argument.error("`k` is not a whole number of 0 or more"))?,
            },
        })
    }

    /// The field and the format of each array that it makes. Fields are in the order of their names.
    fn results(self, values: Format) -> Vec<(Option<&'static str>, Format)> {
        match self {
            Task::Argsort => vec![(None, INDICES)],
            Task::TopK { .. } => vec![(Some("indices"), INDICES), (Some("values"), values)],
            _ => vec![(None, values)],
        }
    }
}

impl Run<'_, '_> {
    pub fn block_step(&mut self, step: &Step, block: Block) -> Result<()> {
        let mut items: Vec<Item> = Vec::new();
        for source in &step.inputs {
            let position = self.position(source)?;
            self.upload(source.value, position, block.device)?;
            items.push(self.values[source.value][position].clone());
        }
        let values = Flat::of(items.first(), "values")?;
        let task = Task::of(block.kind, values, items.get(1))?;
        // A shader cannot have an empty array.
        let made = match block.device.kind < DeviceKind::Cpu && values.len() > 0 {
            true => self.as_kernels(block, task, values)?,
            false => self.on_host(task, values)?,
        };
        let item = |((field, format), Made { length, texture })| {
            Item::flat(field, format, length, Option::map(texture, Memory::Texture))
        };
        self.values.push(task.results(values.format).into_iter().zip(made).map(item).collect());
        Ok(())
    }
}
