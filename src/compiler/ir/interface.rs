//! A program as its callers see it: its parameters, buffers and results.

use super::{BufferId, Constant, ParamId, Scalar, Site};
use crate::compiler::analysis::Fact;
use std::sync::Arc;

/// How a number is stored in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Element::I8 | Element::U8 => 1,
            Element::I16 | Element::U16 => 2,
            Element::I32 | Element::U32 | Element::F32 => 4,
            Element::F64 => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Element::U8 | Element::U16 | Element::U32)
    }

    /// The one that holds `scalar`. A boolean is 0 or 1.
    pub fn of(scalar: Scalar) -> Element {
        match scalar {
            Scalar::Bool | Scalar::I32 => Element::I32,
            Scalar::F32 => Element::F32,
            Scalar::F64 => Element::F64,
        }
    }

    /// The type that a load gives.
    pub fn scalar(self) -> Scalar {
        match self {
            Element::F32 => Scalar::F32,
            Element::F64 => Scalar::F64,
            _ => Scalar::I32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Fixed(u32),
    Param(ParamId),
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub element: Element,
    /// Outermost axis first.
    pub extents: Vec<Extent>,
    pub kind: BufferKind,
}

/// The first two kinds are a call's inputs, at the same positions. The front end puts them before the others.
#[derive(Clone, Debug, PartialEq)]
pub enum BufferKind {
    Input,
    /// Words that all cells change, through `Stmt::Atomic` alone.
    Shared,
    /// Constants that belong to the program, and the range of what a read can give.
    Table(Arc<[u8]>, Fact),
    /// Each cell has its own, and writes an element before it reads it.
    Private,
    /// Shaders: an input that is read as a buffer texture.
    Sampled,
    /// Shaders: memory on the device that is written too, such as a result.
    Stored,
    /// Shaders: each work group has its own.
    Group,
}

impl BufferKind {
    /// Whether two reads of one element may differ.
    pub fn is_written(&self) -> bool {
        matches!(self, BufferKind::Private | BufferKind::Stored | BufferKind::Group)
    }
}

impl Buffer {
    pub fn flat(name: &str, element: Element, length: usize, kind: BufferKind) -> Self {
        Buffer { name: name.into(), element, extents: vec![Extent::Fixed(length as u32)], kind }
    }

    /// `element` has four or eight bytes.
    pub fn table(name: &str, element: Element, numbers: &[f64]) -> Self {
        let items = numbers.iter().map(|number| Constant::of(element.scalar(), *number));
        let range = items.clone().fold(Fact::exactly(0.0), |range, item| range.join(Fact::exactly(item.number())));
        let bytes = items.flat_map(|item| item.bits.to_le_bytes().into_iter().take(element.size())).collect();
        Buffer::flat(name, element, numbers.len(), BufferKind::Table(bytes, range))
    }

    /// Takes the place of a buffer that nothing reads any more, so that the others keep their numbers.
    pub fn unused() -> Self {
        Buffer::flat("unused", Element::I32, 0, BufferKind::Private)
    }

    /// That of a table or of a private buffer.
    pub fn fixed_length(&self) -> usize {
        match self.extents[..] {
            [Extent::Fixed(length)] => length as usize,
            _ => unreachable!("`{}` has no fixed length", self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

impl Reduction {
    pub fn identity(self) -> f64 {
        match self {
            Reduction::Sum => 0.0,
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
        }
    }

    /// As JavaScript's `+`, `Math.min` and `Math.max`, without branches so that it vectorises.
    #[inline]
    pub fn combine(self, a: f64, b: f64) -> f64 {
        // The two orders differ only for NaN and for zeros, where the union of their bits is right.
        let least =
            |a: f64, b: f64| f64::from_bits(if a < b { a } else { b }.to_bits() | if b < a { b } else { a }.to_bits());
        match self {
            Reduction::Sum => a + b,
            Reduction::Min => least(a, b),
            Reduction::Max => -least(-a, -b),
        }
    }
}

/// One array that a call fills: `width` consecutive results of the program make up a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    pub element: Element,
    pub width: usize,
    /// Packed RGBA, stored top row first as images are.
    pub pixels: bool,
    /// The cells, which are floats, are combined into one double.
    pub reduce: Option<Reduction>,
}

impl Output {
    pub fn plain(element: Element) -> Output {
        Output { element, width: 1, pixels: false, reduce: None }
    }

    pub fn cell_size(&self) -> usize {
        self.element.size() * self.width
    }

    pub fn size(&self, cells: usize) -> usize {
        if self.reduce.is_some() { size_of::<f64>() } else { cells * self.cell_size() }
    }
}

/// Where an output belongs in what the call returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutputName {
    /// 0 for the kernel's own result, and then each sub-kernel's.
    pub part: usize,
    /// A result that is an object has an output for each field.
    pub field: Option<String>,
    /// Tells a cell of `[n]` from one of `n`.
    pub is_array: bool,
    /// Tells a `Uint8ClampedArray` from a `Uint8Array`.
    pub clamps: bool,
}

/// A parameter or result of a GLSL function: `columns` vectors of `rows` components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeType {
    pub scalar: Scalar,
    pub rows: usize,
    pub columns: usize,
}

#[derive(Clone, Debug)]
pub struct NativeFunction {
    pub name: String,
    pub params: Vec<NativeType>,
    pub result: NativeType,
}

/// What passes carry over unchanged: the program as its callers see it.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// What the program may assume about each parameter.
    pub params: Vec<Fact>,
    pub buffers: Vec<Buffer>,
    pub outputs: Vec<Output>,
    /// Reduced outputs have a double for each row of cells, and not one for them all. Only the CPU engine does this.
    pub reduces_rows: bool,
    /// One for each of the kernel's outputs.
    pub output_names: Vec<OutputName>,
    /// For the messages of traps.
    pub sites: Vec<Site>,
    /// For `checkBounds`, `throw` and `console.log`: the last shared buffer, which `report.rs` describes.
    pub report: Option<BufferId>,
    /// The strings that the report may name.
    pub texts: Vec<Arc<str>>,
    /// The GLSL functions that the program calls.
    pub natives: Vec<NativeFunction>,
    /// The GLSL that defines them.
    pub native_code: String,
}

impl Interface {
    pub fn range(&self, extent: Extent) -> Fact {
        match extent {
            Extent::Fixed(length) => Fact::exactly(length.into()),
            Extent::Param(param) => self.params[param.index()],
        }
    }

    pub fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.index()]
    }

    /// The most cells that the output can have along each axis.
    pub fn largest_output(&self) -> [f64; 3] {
        ParamId::OUTPUT_SIZE.map(|size| self.params[size.index()].hi)
    }

    pub fn add_param(&mut self, fact: Fact) -> ParamId {
        self.params.push(fact);
        ParamId::new(self.params.len() - 1)
    }

    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        self.buffers.push(buffer);
        BufferId::new(self.buffers.len() - 1)
    }

    pub fn shared_buffers(&self) -> impl Iterator<Item = BufferId> {
        (0..self.buffers.len()).map(BufferId::new).filter(|id| self.buffer(*id).kind == BufferKind::Shared)
    }

    /// The most elements that a buffer can have.
    pub fn largest_length(&self, buffer: BufferId) -> f64 {
        self.buffers[buffer.index()].extents.iter().map(|extent| self.range(*extent).hi).product()
    }
}
