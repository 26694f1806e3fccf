//! A block on GL: a series of the kernels in `kernels.js`, which pass textures on.
//!
//! Each pass is a dispatch of its own, so nothing depends on the order of work groups. As kernels, they get every
//! workaround for a driver, and its fallback. Only a result's length is ever read back.

use super::{Block, Flat, Made, Task};
use crate::compiler::front::{FunctionSource, Module, Source};
use crate::compiler::ir::Element;
use crate::compiler::{Cells, Container, Format, InputType, Options, Precision};
use crate::engine::{Input, lock};
use crate::error::Result;
use crate::runtime::run::Run;
use crate::runtime::{Kernel, Target, Texture, Watch};
use std::sync::{Arc, Mutex};

/// A scan adds up this many in one cell. `kernels.js` has the same number.
const FAN: usize = 16;
const WORDS: Format = Format { element: Element::I32, clamps: false };

#[derive(Clone, Copy)]
enum Arg<'a> {
    Array(Element, Input<'a>),
    Number(usize),
}
use Arg::Number;

fn words(texture: &Texture) -> Arg<'_> {
    Arg::Array(Element::I32, texture.as_input())
}

/// A driver may lose the sign of a zero or flush a tiny float, so elements are compared and moved as their bits.
/// Gives those, and the number by which `kernels.js` knows what they are.
fn bits(array: Flat<'_>) -> [Arg<'_>; 2] {
    let (element, kind) = match array.format.element {
        Element::U32 => (Element::I32, 1),
        Element::F32 => (Element::I32, 2),
        Element::F64 => (Element::I32, 3),
        signed_or_short => (signed_or_short, 0),
    };
    [Arg::Array(element, array.input), Number(kind)]
}

/// They are compiled once for each device, and kept.
fn kernel(name: &'static str, element: Element, Block { device, may_fall_back, .. }: Block) -> Arc<Kernel> {
    type Key = (&'static str, Element, usize, bool);
    static KNOWN: Mutex<Vec<(Key, Arc<Kernel>)>> = Mutex::new(Vec::new());
    let (key, mut known) = ((name, element, std::ptr::from_ref(device).addr(), may_fall_back), lock(&KNOWN));
    if let Some((_, kernel)) = known.iter().find(|(other, _)| *other == key) {
        return kernel.clone();
    }
    let source_of = |text: &str| FunctionSource {
        name: text.split('(').next().unwrap_or_default().into(),
        text: format!("function {text}"),
        ..FunctionSource::default()
    };
    let functions: Vec<_> = include_str!("kernels.js").split("\nfunction ").skip(1).map(source_of).collect();
    let kernel = functions.iter().find(|function| function.name == name).expect("`kernels.js` has it").clone();
    let precision = if element == Element::F64 { Precision::Double } else { Precision::Single };
    let options = Options { precision, format: Format { element, clamps: false }, ..Options::default() };
    let module = Module::new(Source { kernel, functions, ..Source::default() });
    known.push_mut((key, Arc::new(Kernel::new(module, options, device, may_fall_back)))).1.clone()
}

struct Series<'a> {
    block: Block,
    watch: Watch<'a>,
    fallback: Option<String>,
}

impl Run<'_, '_> {
    pub(super) fn as_kernels(&mut self, block: Block, task: Task, values: Flat) -> Result<Vec<Made>> {
        let (stop, may_use_threads) = (self.stop, self.may_use_threads);
        let watch = Watch { stop, timeout: None, is_abandoned: None, late_status: None, may_use_threads };
        let mut series = Series { block, watch, fallback: None };
        let (length, textures) = series.all(task, values)?;
        self.fallback = series.fallback.or(self.fallback.take());
        Ok(textures.into_iter().map(|texture| Made { length, texture: Some(texture) }).collect())
    }
}

impl Series<'_> {
    fn run(&mut self, name: &'static str, element: Element, cells: usize, args: &[Arg]) -> Result<Texture> {
        self.watch.stop.check()?;
        if cells == 0 {
            return Texture::on_host(Input::Host(&[]));
        }
        let (mut types, mut params, mut inputs) = (Vec::new(), vec![cells as f64, 1.0, 1.0, 0.0, 0.0], Vec::new());
        for arg in args {
            match *arg {
                Number(number) => {
                    types.push(InputType::Number);
                    params.push(number as f64);
                }
                Arg::Array(element, input) => {
                    types.push(InputType::Array {
                        element,
                        rank: 1,
                        cells: Cells::Numbers,
                        container: Container::Typed,
                    });
                    params.push((input.size() / element.size()) as f64);
                    inputs.push(input);
                }
            }
        }
        let (kernel, mut targets) = (kernel(name, element, self.block), [Target::Texture(None)]);
        let ran = kernel.select(&types, &params)?.run(&inputs, &mut targets, &[], self.watch)?;
        self.fallback = ran.fallback.or(self.fallback.take());
        let [target] = targets;
        Ok(target.into_texture().expect("the run has succeeded"))
    }

    /// Runs one cell, and reads back its number.
    fn count(&mut self, name: &'static str, args: &[Arg]) -> Result<usize> {
        let mut bytes = [0; 4];
        self.run(name, Element::I32, 1, args)?.read(&mut bytes)?;
        Ok(u32::from_ne_bytes(bytes) as usize)
    }

    /// Gives the length of the results, too.
    fn all(&mut self, task: Task, values: Flat) -> Result<(usize, Vec<Texture>)> {
        let length = values.len();
        // Most blocks read the values twice, and they should cross to the device once.
        let uploaded = match values.input {
            Input::Stored(_) => None,
            input => Some(Texture::uploaded(input, self.block.device)?),
        };
        let values = Flat { input: uploaded.as_ref().map_or(values.input, Texture::as_input), ..values };
        Ok(match task {
            Task::Scan { is_exclusive } => (length, vec![self.scan(values, is_exclusive, false)?]),
            Task::Argsort => {
                let ranked = self.ranked(values, false)?;
                (length, vec![self.run("indices", Element::I32, length, &[words(&ranked)])?])
            }
            Task::Sort => {
                let ranked = self.ranked(values, false)?;
                (length, vec![self.gather(values, &ranked, 3, length)?])
            }
            Task::TopK { k } => {
                let ranked = self.ranked(values, true)?;
                let is_float = values.format.element.scalar().is_float();
                let count = k.min(if is_float {
                    self.count("countNumbers", &[words(&ranked), Number(length)])?
                } else {
                    length
                });
                let indices = self.run("indices", Element::I32, count, &[words(&ranked)])?;
                (count, vec![indices, self.gather(values, &ranked, 3, count)?])
            }
            Task::Filter { mask } => {
                let flags = self.run("flags", Element::I32, length, &bits(mask))?;
                let counts = self.scan(Flat { format: WORDS, input: flags.as_input() }, false, false)?;
                let count = self.count("last", &[words(&counts)])?;
                let positions = self.run("positions", Element::I32, count, &[words(&counts)])?;
                (count, vec![self.gather(values, &positions, 1, count)?])
            }
        })
    }

    /// The totals of each `FAN` elements get a scan of their own, which tells each cell what comes before its `FAN`.
    /// With `are_totals`, each float has the three parts of a sum, both in `values` and in the result.
    fn scan(&mut self, values: Flat, is_exclusive: bool, are_totals: bool) -> Result<Texture> {
        let Format { element, clamps } = values.format;
        let is_float = element.scalar().is_float();
        let parts = if is_float && are_totals { 3 } else { 1 };
        let (length, wide) = (values.len() / parts, if is_float { element } else { Element::I32 });
        let (array, option) = (Arg::Array(element, values.input), Number(if is_float { parts } else { clamps.into() }));
        let mut earlier = None;
        if length > FAN {
            let name = if is_float { "floatTotals" } else { "integerTotals" };
            let totals = self.run(name, wide, length.div_ceil(FAN), &[array, option])?;
            let totals = Flat { format: Format { element: wide, clamps }, input: totals.as_input() };
            earlier = Some(self.scan(totals, false, true)?);
        }
        // The first `FAN` cells read nothing of it.
        let earlier = earlier.as_ref().map_or(array, |sums| Arg::Array(wide, sums.as_input()));
        let name = match (is_float, are_totals) {
            (false, _) => "integerSums",
            (true, true) => "floatParts",
            (true, false) => "floatSums",
        };
        self.run(name, element, length, &[array, option, earlier, Number(is_exclusive.into())])
    }

    /// A merge sort. It gives three words for each element: the two of its key, and its index.
    fn ranked(&mut self, values: Flat, is_descending: bool) -> Result<Texture> {
        let ([array, kind], length) = (bits(values), values.len());
        let mut ranked = self.run("keys", Element::I32, length, &[array, kind, Number(is_descending.into())])?;
        for run in (0..31).map(|power| 1 << power).take_while(|run| *run < length) {
            ranked = self.run("merge", Element::I32, length, &[words(&ranked), Number(run)])?;
        }
        Ok(ranked)
    }

    /// The elements whose indices are the last of each `stride` words in `indices`.
    fn gather(&mut self, values: Flat, indices: &Texture, stride: usize, count: usize) -> Result<Texture> {
        let (element, [array, _]) = (values.format.element, bits(values));
        let (word, shift) = (if element.size() < 4 { element } else { Element::I32 }, element.size() / 8);
        self.run("gather", word, count << shift, &[array, Number(shift), words(indices), Number(stride)])
    }
}
