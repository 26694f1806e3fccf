//! What a compilation depends on besides the source text.

use super::ir::{Element, Reduction};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Single,
    Double,
}

/// A typed array's way to store a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub element: Element,
    pub clamps: bool,
}

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        let element = match name {
            "Int8Array" => Element::I8,
            "Uint8Array" | "Uint8ClampedArray" => Element::U8,
            "Int16Array" => Element::I16,
            "Uint16Array" => Element::U16,
            "Int32Array" => Element::I32,
            "Uint32Array" => Element::U32,
            "Float32Array" => Element::F32,
            "Float64Array" => Element::F64,
            _ => return None,
        };
        Some(Format { element, clamps: name == "Uint8ClampedArray" })
    }

    pub fn name(self) -> &'static str {
        match self.element {
            Element::I8 => "Int8Array",
            Element::U8 if self.clamps => "Uint8ClampedArray",
            Element::U8 => "Uint8Array",
            Element::I16 => "Int16Array",
            Element::U16 => "Uint16Array",
            Element::I32 => "Int32Array",
            Element::U32 => "Uint32Array",
            Element::F32 => "Float32Array",
            Element::F64 => "Float64Array",
        }
    }
}

impl Default for Format {
    fn default() -> Self {
        Format { element: Element::F32, clamps: false }
    }
}

/// The bits in a channel of a graphical kernel's pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColorDepth {
    #[default]
    Eight = 8,
    Sixteen = 16,
}

/// The settings that change what a kernel computes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub precision: Precision,
    pub format: Format,
    pub reduce: Option<Reduction>,
    /// Makes a least or a greatest cell give its index.
    pub finds_index: bool,
    pub reduce_axis: Option<usize>,
    pub checks_bounds: bool,
    pub fast_math: bool,
    pub graphical: bool,
    pub color_depth: ColorDepth,
    pub round_colors_down: bool,
    pub loop_cap: Option<f64>,
    /// The inputs that follow the arguments.
    pub constants: Vec<String>,
}

/// What the innermost axis of an array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cells {
    Numbers,
    /// Numbers in an `Input` or a `Texture`, which gpu.js lets a kernel read with too few indices, or too many.
    Flat,
    /// Reading a row gives a small array of its own.
    Vectors,
    /// An image, stored top row first. Its last axis has 1 to 4 channels of 8 or 16 bits, or of floats.
    Pixels {
        channels: usize,
    },
}

/// What a row of an array was in JavaScript. `map` and `slice` give the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// The typed array of its element.
    Typed,
    Clamped,
    Plain,
    /// A plain array of booleans, stored as 0 and 1.
    Booleans,
}

/// An argument or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputType {
    Number,
    Boolean,
    Array {
        element: Element,
        rank: usize,
        cells: Cells,
        container: Container,
    },
    /// A constant that is an error only if the kernel reads it.
    Unusable,
}

impl InputType {
    /// How many parameters describe it: its value, or the length of each axis.
    pub fn param_count(self) -> usize {
        match self {
            InputType::Number | InputType::Boolean => 1,
            InputType::Array { rank, .. } => rank,
            InputType::Unusable => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MulAdd {
    Absent,
    /// The device has the operation, but may round twice.
    Loose,
    Fused,
}

/// What a target's arithmetic can do.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub mul_add: MulAdd,
    pub float64: bool,
    /// Whether the math library's loops need a limit, since they end only if the device divides nearly right.
    pub bounds_library_loops: bool,
    /// Whether float32 angles past 4e6 are reduced exactly. That takes a branch, which llvmpipe would always run.
    pub any_angle: bool,
    /// Whether 32-bit integers are much faster than doubles, as on nearly every GPU.
    pub slow_doubles: bool,
    /// Whether to use the device's own `sin`, `cos`, `exp` and `log`, as `Op::Estimate`.
    pub fast_math: bool,
}
