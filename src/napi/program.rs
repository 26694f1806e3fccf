//! A kernel in a slot, and its synchronous calls.

use super::device::{Device, DeviceInfo};
use super::environment::is_ending;
use super::module::{Parameters, Sources};
use super::slots::{Contents, contents, fill};
use super::texture::texture_in;
use super::values::{Bytes, MaybeBytes, decode_call, duration};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{
    self, Few, Format, Input, Kernel, Options, Precision, Reduction, Selected, Stop, Target, Texture, Watch,
};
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
    pub check_bounds: bool,
    pub graphical: bool,
    pub round_colors_down: bool,
    pub loop_cap: Option<f64>,
    pub constants: Vec<String>,
    pub fallback: bool,
}

#[napi(object)]
pub struct Layout {
    pub id: u32,
    /// How many numbers each result has in a cell.
    pub widths: Vec<u32>,
    /// As `Selected::written`.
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
    /// What `layout_of` gave, by `Layout::id`.
    layouts: RefCell<Vec<Few<u32>>>,
    uniforms: RefCell<Vec<runtime::Uniform>>,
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
pub fn create_program(
    env: &Env,
    id: u32,
    sources: Sources,
    device: &Device,
    settings: Settings,
) -> Result<Parameters, Status> {
    let options = Options {
        precision: if settings.double_precision { Precision::Double } else { Precision::Single },
        format: Format::named(&settings.format).unwrap_or_default(),
        reduce: settings.reduce.map(|name| match &*name {
            "min" => Reduction::Min,
            "max" => Reduction::Max,
            _ => Reduction::Sum,
        }),
        checks_bounds: settings.check_bounds,
        graphical: settings.graphical,
        round_colors_down: settings.round_colors_down,
        loop_cap: settings.loop_cap,
        constants: settings.constants,
    };
    guarded(|| {
        let module = sources.into();
        let parameters = Parameters::of(&module)?;
        let kernel = Arc::new(Kernel::new(module, options, device.device, settings.fallback));
        let (layouts, uniforms) = Default::default();
        fill(env, id, Contents::Program(Rc::new(Program { kernel, layouts, uniforms })));
        Ok(parameters)
    })
}

fn with_selected<R>(
    id: u32,
    call: &Bytes,
    work: impl FnOnce(&Program, Selected) -> error::Result<R>,
) -> error::Result<R> {
    let (program, (types, params)) = (program_in(id)?, decode_call(call)?);
    work(&program, program.kernel.select(&types, params)?)
}

/// The widths of the results, and then the written inputs.
fn layout_of(selected: &Selected) -> impl Iterator<Item = u32> {
    selected.outputs().iter().map(|output| output.width).chain(selected.written()).map(|number| number as u32)
}

#[napi]
pub fn layout(id: u32, call: Bytes) -> Result<Layout, Status> {
    let describe = |program: &Program, selected: Selected| {
        let (mut layouts, layout) = (program.layouts.borrow_mut(), layout_of(&selected).collect::<Few<_>>());
        let id = layouts.iter().position(|known| *known == layout).unwrap_or_else(|| {
            layouts.push(layout.clone());
            layouts.len() - 1
        });
        let (widths, written) = layout.split_at(selected.outputs().len());
        Ok(Layout { id: id as u32, widths: widths.into(), written: written.into() })
    };
    guarded(|| with_selected(id, &call, describe))
}

#[napi]
pub fn compile(id: u32, call: Bytes) -> Result<(), Status> {
    guarded(|| with_selected(id, &call, |_, selected| selected.compile()))
}

#[napi]
pub fn explain(id: u32, call: Bytes) -> Result<Explanation, Status> {
    let (device, found) = guarded(|| with_selected(id, &call, |_, selected| selected.explain()))?;
    Ok(Explanation { device: DeviceInfo::of(device, None), ir: found.ir, code: found.code, gathers: found.gathers })
}

#[napi]
pub fn set_uniforms(id: u32, uniforms: Vec<Uniform>) -> Result<(), Status> {
    guarded(|| {
        program_in(id).map(|program| drop(program.uniforms.replace(uniforms.into_iter().map(Into::into).collect())))
    })
}

/// Gives `run(program, call, layout, timeout, ...inputs, ...targets)`, each of the latter a typed array
/// or a slot's id. It returns true, or the reason for a fallback. It returns false, having done
/// nothing, if the results have another layout. An ordinary export could not take a list so cheaply.
#[napi]
pub fn create_runner(env: &Env, is_worker: bool) -> Result<Function<'_, (), Either<bool, String>>> {
    env.create_function_from_closure("run", move |arguments| {
        let outcome = guarded(|| {
            let call = argument::<Bytes>(&arguments, 1)?;
            with_selected(argument(&arguments, 0)?, &call, |program, selected| {
                run(program, &selected, &arguments, is_worker)
            })
        });
        // Throwing fails in a Worker that is ending, where there is no longer anything to catch it.
        Ok(outcome.unwrap_or_else(|error| {
            _ = arguments.env.throw_error(&error.reason, Some(error.status));
            Either::A(true)
        }))
    })
}

enum Memory {
    Array(Bytes),
    /// An input's texture is held here, since a result may go to the same slot.
    Slot(u32, Option<Texture>),
}

fn argument<T: FromNapiValue>(arguments: &FunctionCallContext, index: usize) -> error::Result<T> {
    arguments.get(index).map_err(|error| Code::Argument.error(&*error.reason))
}

fn run(
    program: &Program,
    selected: &Selected,
    arguments: &FunctionCallContext,
    is_worker: bool,
) -> error::Result<Either<bool, String>> {
    const FIRST_MEMORY: usize = 4;
    let layouts = program.layouts.borrow();
    let layout = layouts.get(argument::<u32>(arguments, 2)? as usize);
    let Some(layout) = layout.filter(|layout| layout.iter().copied().eq(layout_of(selected))) else {
        return Ok(Either::A(false));
    };
    let mut memory = Few::new();
    for index in FIRST_MEMORY..arguments.length() {
        memory.push(match argument::<MaybeBytes>(arguments, index)?.0 {
            Some(bytes) => Memory::Array(bytes),
            None => Memory::Slot(argument(arguments, index)?, None),
        });
    }
    let input_count = memory.len().saturating_sub(layout.len());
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
    let is_abandoned = || is_ending(arguments.env);
    let watch = Watch {
        stop: &Stop::default(),
        timeout: duration(argument(arguments, 3)?),
        is_abandoned: is_worker.then_some(&is_abandoned),
        may_use_threads: true,
    };
    let fallback = selected.run(&inputs, &mut targets, &program.uniforms.borrow(), watch)?;
    for (index, target) in (FIRST_MEMORY + input_count..).zip(&mut targets) {
        if let Target::Texture(texture) = target {
            fill(arguments.env, argument(arguments, index)?, texture.take().map(Contents::Texture).unwrap_or_default());
        }
    }
    Ok(fallback.map_or(Either::A(true), Either::B))
}
