use super::device::{Device, DeviceInfo};
use super::module::Module;
use super::texture::Slot;
use super::values::{Bytes, decode_call};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{self, Input, Options, Output, Precision, Target, Texture};
use napi::bindgen_prelude::*;
use napi_derive::napi;

#[napi(object)]
pub struct Settings {
    pub double_precision: bool,
    pub graphical: bool,
    pub round_colors_down: bool,
    pub loop_cap: Option<f64>,
    pub constants: Vec<String>,
    pub fallback: bool,
}

/// The results of a call: how many numbers each has in a cell.
#[napi(object)]
pub struct Layout {
    pub id: u32,
    pub widths: Vec<u32>,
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

/// An element of the list of buffers that `run` takes.
pub enum Memory<'env> {
    Array(Bytes),
    Slot(ClassInstance<'env, Slot>),
}

impl FromNapiValue for Memory<'_> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> Result<Self> {
        // SAFETY: the caller passes a live value, and each conversion checks its type.
        unsafe {
            Bytes::from_napi_value(env, value)
                .map(Memory::Array)
                .or_else(|_| ClassInstance::from_napi_value(env, value).map(Memory::Slot))
        }
    }
}

#[napi]
pub struct Program {
    kernel: Option<runtime::Kernel>,
    layouts: Vec<Vec<Output>>,
    uniforms: Vec<runtime::Uniform>,
}

fn alive(kernel: &mut Option<runtime::Kernel>) -> error::Result<&mut runtime::Kernel> {
    kernel.as_mut().ok_or_else(|| Code::Argument.error("the kernel has been destroyed"))
}

#[napi]
impl Program {
    #[napi(constructor)]
    pub fn new(module: &Module, device: &Device, settings: Settings) -> Self {
        let Settings { double_precision, graphical, round_colors_down, loop_cap, constants, fallback } = settings;
        let precision = if double_precision { Precision::Double } else { Precision::Single };
        let options = Options { precision, graphical, round_colors_down, loop_cap, constants };
        Program {
            kernel: Some(runtime::Kernel::new(module.module.clone(), options, device.device, fallback)),
            layouts: Vec::new(),
            uniforms: Vec::new(),
        }
    }

    #[napi]
    pub fn layout(&mut self, call: Bytes) -> Result<Layout, Status> {
        guarded(|| {
            let (inputs, params) = decode_call(&call)?;
            let variant = alive(&mut self.kernel)?.select(&inputs, params)?;
            let id = self.layouts.iter().position(|layout| layout == variant.outputs()).unwrap_or_else(|| {
                self.layouts.push(variant.outputs().to_vec());
                self.layouts.len() - 1
            });
            Ok(Layout { id: id as u32, widths: variant.outputs().iter().map(|output| output.width as u32).collect() })
        })
    }

    /// `memory` has each array among the inputs, then each result. Gives true, or the reason for a
    /// fallback. Gives false, having done nothing, if the results do not have the given layout.
    #[napi]
    pub fn run(
        &mut self,
        env: &Env,
        call: Bytes,
        layout: u32,
        mut memory: Vec<Memory>,
    ) -> Result<Either<bool, String>, Status> {
        guarded(|| {
            let ((types, params), kernel) = (decode_call(&call)?, alive(&mut self.kernel)?);
            let variant = kernel.select(&types, params)?;
            if self.layouts.get(layout as usize).is_none_or(|layout| layout != variant.outputs()) {
                return Ok(Either::A(false));
            }
            let input_count = memory.len().saturating_sub(variant.outputs().len());
            let (arguments, results) = memory.split_at_mut(input_count);
            let inputs = arguments.iter().map(|argument| match argument {
                Memory::Array(bytes) => Ok(Input::Host(bytes.get())),
                Memory::Slot(slot) => slot.texture().map(Texture::as_input),
            });
            let inputs = inputs.collect::<error::Result<Vec<_>>>()?;
            let mut targets: Vec<Target> = (results.iter_mut())
                .map(|result| match result {
                    Memory::Array(bytes) => Target::Host(bytes.get_mut()),
                    Memory::Slot(_) => Target::Texture(None),
                })
                .collect();
            let fallback = kernel.run(&variant, params, &inputs, &mut targets, &self.uniforms)?;
            let textures: Vec<Texture> = targets
                .into_iter()
                .filter_map(|target| if let Target::Texture(texture) = target { texture } else { None })
                .collect();
            let slots =
                results.iter_mut().filter_map(|result| if let Memory::Slot(slot) = result { Some(slot) } else { None });
            slots.zip(textures).for_each(|(slot, texture)| slot.replace(env, Some(texture)));
            Ok(fallback.map_or(Either::A(true), Either::B))
        })
    }

    #[napi]
    pub fn explain(&mut self, call: Bytes) -> Result<Explanation, Status> {
        guarded(|| {
            let ((types, params), kernel) = (decode_call(&call)?, alive(&mut self.kernel)?);
            let variant = kernel.select(&types, params)?;
            let (device, found) = kernel.explain(&variant)?;
            Ok(Explanation {
                device: DeviceInfo::of(device, None),
                ir: found.ir,
                code: found.code,
                gathers: found.gathers,
            })
        })
    }

    #[napi]
    pub fn set_uniforms(&mut self, uniforms: Vec<Uniform>) {
        let convert = |Uniform { name, is_integer, width, values }| runtime::Uniform {
            name,
            is_integer,
            width: width as usize,
            values,
        };
        self.uniforms = uniforms.into_iter().map(convert).collect();
    }

    /// Frees the compiled code now, and not when the collector gets to it.
    #[napi]
    pub fn destroy(&mut self) {
        self.kernel = None;
    }
}
