//! Source code, and the questions that can be asked of it without running it.

use super::{Status, guarded};
use crate::runtime::{self, FunctionSource, Module, NativeSource, with_deep_stack};
use napi::Result;
use napi_derive::napi;

#[napi(object)]
pub struct NamedSource {
    pub name: String,
    pub source: String,
}

#[napi(object)]
pub struct Sources {
    pub kernel: String,
    pub functions: Vec<NamedSource>,
    pub sub_kernels: Vec<NamedSource>,
    pub prelude: String,
    pub natives: Vec<NamedSource>,
    pub injected: String,
}

#[napi(object)]
pub struct Parameters {
    pub names: Vec<String>,
    pub required: u32,
    pub takes_more: bool,
}

#[napi(object)]
pub struct Usage {
    pub parameters: Parameters,
    pub constants: Vec<String>,
    pub uses_atomics: bool,
    pub makes_objects: bool,
}

#[napi(object)]
pub struct GlslSignature {
    pub result: String,
    pub types: Vec<String>,
    pub names: Vec<String>,
}

impl From<Sources> for Module {
    fn from(Sources { kernel, functions, sub_kernels, prelude, natives, injected }: Sources) -> Self {
        let convert = |list: Vec<NamedSource>| {
            list.into_iter().map(|NamedSource { name, source }| FunctionSource { name, text: source }).collect()
        };
        let natives =
            natives.into_iter().map(|NamedSource { name, source }| NativeSource { name, text: source }).collect();
        Module::new(runtime::Sources {
            kernel,
            functions: convert(functions),
            sub_kernels: convert(sub_kernels),
            prelude,
            natives,
            injected,
        })
    }
}

impl Parameters {
    fn of(module: &Module) -> crate::error::Result<Self> {
        let kernel = module.kernel()?;
        let (names, required) = (kernel.argument_names(), kernel.required_arguments() as u32);
        Ok(Parameters { names, required, takes_more: kernel.takes_more() })
    }
}

#[napi]
pub fn parameters_of(sources: Sources) -> Result<Parameters, Status> {
    guarded(|| with_deep_stack(|| Parameters::of(&sources.into())))
}

#[napi]
pub fn usage_of(sources: Sources) -> Result<Usage, Status> {
    let module = Module::from(sources);
    let (parameters, usage) = guarded(|| with_deep_stack(|| Ok((Parameters::of(&module)?, module.usage()?))))?;
    let (uses_atomics, makes_objects) = (usage.uses_atomics, usage.makes_objects);
    Ok(Usage { parameters, constants: usage.constants, uses_atomics, makes_objects })
}

/// The added and native functions that the kernel calls, directly or not.
#[napi]
pub fn reachable_from(sources: Sources) -> Result<Vec<String>, Status> {
    let module = Module::from(sources);
    guarded(|| with_deep_stack(|| module.reachable(module.kernel()?)))
}

#[napi(catch_unwind)]
pub fn glsl_signature(source: String, name: String) -> Option<GlslSignature> {
    let signature = runtime::native_signature(&source, &name)?;
    let (types, names) = signature.params.into_iter().unzip();
    Some(GlslSignature { result: signature.result, types, names })
}
