use super::device::{Device, DeviceInfo};
use super::module::Module;
use super::texture::{fill, texture_in};
use super::values::{Bytes, MaybeBytes, decode_call};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{self, Few, Input, Options, Output, Precision, Target, Texture};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::RefCell;
use std::rc::Rc;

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

struct State {
    kernel: Option<runtime::Kernel>,
    layouts: Vec<Vec<Output>>,
    uniforms: Vec<runtime::Uniform>,
}

#[napi]
pub struct Program(Rc<RefCell<State>>);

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
        let kernel = Some(runtime::Kernel::new(module.module.clone(), options, device.device, fallback));
        Program(Rc::new(RefCell::new(State { kernel, layouts: Vec::new(), uniforms: Vec::new() })))
    }

    #[napi]
    pub fn layout(&self, call: Bytes) -> Result<Layout, Status> {
        guarded(|| {
            let State { kernel, layouts, .. } = &mut *self.0.borrow_mut();
            let (types, params) = decode_call(&call)?;
            let outputs = alive(kernel)?.select(&types, params)?.outputs();
            let id = layouts.iter().position(|layout| layout == outputs).unwrap_or_else(|| {
                layouts.push(outputs.to_vec());
                layouts.len() - 1
            });
            Ok(Layout { id: id as u32, widths: outputs.iter().map(|output| output.width as u32).collect() })
        })
    }

    /// Gives `run(call, layout, ...inputs, ...results)`, each of the latter a typed array or a slot's id.
    /// It returns true, or the reason for a fallback. It returns false, having done nothing, if the
    /// results have another layout. A method would take longer to enter than a small kernel to run.
    #[napi]
    pub fn runner<'env>(&self, env: &'env Env) -> Result<Function<'env, (), Either<bool, String>>> {
        let state = self.0.clone();
        env.create_function_from_closure("run", move |arguments| {
            guarded(|| state.borrow_mut().run(&arguments)).or_else(|error| {
                arguments.env.throw_error(&error.reason, Some(error.status)).map(|()| Either::A(false))
            })
        })
    }

    #[napi]
    pub fn explain(&self, call: Bytes) -> Result<Explanation, Status> {
        guarded(|| {
            let (types, params) = decode_call(&call)?;
            let (device, found) = alive(&mut self.0.borrow_mut().kernel)?.select(&types, params)?.explain()?;
            Ok(Explanation {
                device: DeviceInfo::of(device, None),
                ir: found.ir,
                code: found.code,
                gathers: found.gathers,
            })
        })
    }

    #[napi]
    pub fn compile(&self, call: Bytes) -> Result<(), Status> {
        guarded(|| {
            let (types, params) = decode_call(&call)?;
            alive(&mut self.0.borrow_mut().kernel)?.select(&types, params)?.compile()
        })
    }

    #[napi]
    pub fn set_uniforms(&self, uniforms: Vec<Uniform>) {
        let convert = |Uniform { name, is_integer, width, values }| runtime::Uniform {
            name,
            is_integer,
            width: width as usize,
            values,
        };
        self.0.borrow_mut().uniforms = uniforms.into_iter().map(convert).collect();
    }

    /// Frees the compiled code now, and not when the collector gets to it.
    #[napi]
    pub fn destroy(&self) {
        self.0.borrow_mut().kernel = None;
    }
}

enum Memory {
    Array(Bytes),
    /// An input's texture is held here, since a result may go to the same slot.
    Slot(u32, Option<Texture>),
}

fn argument<T: FromNapiValue>(arguments: &FunctionCallContext, index: usize) -> error::Result<T> {
    arguments.get(index).map_err(|error| Code::Argument.error(&*error.reason))
}

impl State {
    fn run(&mut self, arguments: &FunctionCallContext) -> error::Result<Either<bool, String>> {
        const FIRST_MEMORY: usize = 2;
        let (call, layout) = (argument::<Bytes>(arguments, 0)?, argument::<u32>(arguments, 1)?);
        let (types, params) = decode_call(&call)?;
        let selected = alive(&mut self.kernel)?.select(&types, params)?;
        if self.layouts.get(layout as usize).is_none_or(|layout| layout != selected.outputs()) {
            return Ok(Either::A(false));
        }
        let mut memory = Few::new();
        for index in FIRST_MEMORY..arguments.length() {
            memory.push(match argument::<MaybeBytes>(arguments, index)?.0 {
                Some(bytes) => Memory::Array(bytes),
                None => Memory::Slot(argument(arguments, index)?, None),
            });
        }
        let input_count = memory.len().saturating_sub(selected.outputs().len());
        let (given, results) = memory.split_at_mut(input_count);
        let (mut inputs, mut targets) = (Few::new(), Few::new());
        for input in given {
            inputs.push(match input {
                Memory::Array(bytes) => Input::Host(bytes.get()),
                Memory::Slot(id, held) => held.insert(texture_in(*id)?).as_input(),
            });
        }
        targets.extend(results.iter_mut().map(|result| match result {
            Memory::Array(bytes) => Target::Host(bytes.get_mut()),
            Memory::Slot(..) => Target::Texture(None),
        }));
        let fallback = selected.run(&inputs, &mut targets, &self.uniforms)?;
        for (index, target) in (FIRST_MEMORY + input_count..).zip(&mut targets) {
            if let Target::Texture(texture) = target {
                fill(arguments.env, argument(arguments, index)?, texture.take());
            }
        }
        Ok(fallback.map_or(Either::A(true), Either::B))
    }
}
