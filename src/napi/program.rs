//! A kernel in a slot, and what can be asked of it without running it.

use super::device::{Device, DeviceInfo};
use super::module::Sources;
use super::repeat::Repeat;
use super::slots::{Contents, contents, fill};
use super::values::Bytes;
use super::words::Words;
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{self, ColorDepth, Few, Format, Kernel, Options, Precision, Reduction, Selected};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

#[napi(object)]
pub struct Settings {
    pub double_precision: bool,
    /// The name of a typed array.
    pub format: String,
    pub reduce: Option<String>,
    pub reduce_axis: Option<u32>,
    pub check_bounds: bool,
    pub fast_math: bool,
    pub graphical: bool,
    pub color_depth: u32,
    pub round_colors_down: bool,
    pub loop_cap: Option<f64>,
    pub constants: Vec<String>,
    pub fallback: bool,
}

#[napi(object)]
pub struct OutputInfo {
    pub part: u32,
    pub field: Option<String>,
    /// The length of a cell that is an array.
    pub width: Option<u32>,
}

/// As `runtime::Layout`.
#[napi(object)]
pub struct Layout {
    pub number: u32,
    pub outputs: Vec<OutputInfo>,
    pub written: Vec<u32>,
}

#[napi(object)]
pub struct Uniform {
    pub name: String,
    pub is_integer: bool,
    pub width: u32,
    pub values: Vec<f64>,
}

#[napi(object)]
pub struct Explanation {
    pub device: DeviceInfo,
    pub ir: String,
    pub code: String,
    pub gathers: Vec<String>,
}

pub struct Program {
    pub kernel: Arc<Kernel>,
    pub uniforms: RefCell<Vec<runtime::Uniform>>,
    pub repeat: RefCell<Option<Repeat>>,
}

pub fn program_in(id: u32) -> error::Result<Rc<Program>> {
    match contents(id) {
        Contents::Program(program) => Ok(program),
        _ => Err(Code::Argument.error("the kernel has been destroyed")),
    }
}

impl From<Uniform> for runtime::Uniform {
    fn from(Uniform { name, is_integer, width, values }: Uniform) -> Self {
        runtime::Uniform { name, is_integer, width: width as usize, values }
    }
}

#[napi]
pub fn create_program(id: u32, sources: Sources, device: &Device, settings: Settings) -> Result<(), Status> {
    let options = Options {
        precision: if settings.double_precision { Precision::Double } else { Precision::Single },
        format: Format::named(&settings.format).unwrap_or_default(),
        finds_index: settings.reduce.as_ref().is_some_and(|name| name.starts_with("arg")),
        reduce_axis: settings.reduce_axis.map(|axis| axis.min(2) as usize),
        reduce: settings.reduce.map(|name| match &*name {
            "min" | "argmin" => Reduction::Min,
            "max" | "argmax" => Reduction::Max,
            _ => Reduction::Sum,
        }),
        checks_bounds: settings.check_bounds,
        fast_math: settings.fast_math,
        graphical: settings.graphical,
        color_depth: if settings.color_depth == 16 { ColorDepth::Sixteen } else { ColorDepth::Eight },
        round_colors_down: settings.round_colors_down,
        loop_cap: settings.loop_cap,
        constants: settings.constants,
    };
    guarded(|| {
        let kernel = Arc::new(Kernel::new(sources.into(), options, device.device, settings.fallback));
        fill(
            id,
            Contents::Program(Rc::new(Program { kernel, uniforms: RefCell::default(), repeat: RefCell::default() })),
        );
        Ok(())
    })
}

fn with_selected<R>(id: u32, signature: &Bytes, work: impl FnOnce(Selected) -> error::Result<R>) -> Result<R, Status> {
    guarded(|| {
        let (program, mut types) = (program_in(id)?, Few::new());
        let params = Words::of(signature)?.signature(&mut types)?;
        work(program.kernel.select(&types, params)?)
    })
}

#[napi]
pub fn layout(id: u32, signature: Bytes) -> Result<Layout, Status> {
    with_selected(id, &signature, |selected| {
        let outputs = selected.layout().outputs.iter().map(|(name, width)| OutputInfo {
            part: name.part as u32,
            field: name.field.clone(),
            width: name.is_array.then_some(*width as u32),
        });
        let written = selected.layout().written.iter().map(|input| *input as u32).collect();
        Ok(Layout { number: selected.layout_number() as u32, outputs: outputs.collect(), written })
    })
}

#[napi]
pub fn compile(id: u32, signature: Bytes) -> Result<(), Status> {
    with_selected(id, &signature, |selected| selected.compile())
}

#[napi]
pub fn explain(id: u32, signature: Bytes) -> Result<Explanation, Status> {
    let (device, found) = with_selected(id, &signature, |selected| selected.explain())?;
    Ok(Explanation { device: DeviceInfo::of(device, None), ir: found.ir, code: found.code, gathers: found.gathers })
}

#[napi]
pub fn set_uniforms(id: u32, uniforms: Vec<Uniform>) -> Result<(), Status> {
    guarded(|| {
        program_in(id).map(|program| drop(program.uniforms.replace(uniforms.into_iter().map(Into::into).collect())))
    })
}
