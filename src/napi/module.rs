//! Source code, and the questions that can be asked of it without running it.

use super::{Status, guarded};
use crate::runtime::{self, FunctionSource, NativeSource, Source, with_deep_stack};
use napi::Result;
use napi_derive::napi;
use std::sync::Arc;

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
pub struct GlslSignature {
    pub result: String,
    pub types: Vec<String>,
    pub names: Vec<String>,
}

#[napi]
pub struct Module {
    pub(super) module: Arc<runtime::Module>,
}

#[napi]
impl Module {
    #[napi(constructor)]
    pub fn new(Sources { kernel, functions, sub_kernels, prelude, natives, injected }: Sources) -> Self {
        let convert = |list: Vec<NamedSource>| {
            list.into_iter().map(|NamedSource { name, source }| FunctionSource { name, text: source }).collect()
        };
        let natives =
            natives.into_iter().map(|NamedSource { name, source }| NativeSource { name, text: source }).collect();
        let source = Source {
            kernel,
            functions: convert(functions),
            sub_kernels: convert(sub_kernels),
            prelude,
            natives,
            injected,
        };
        Module { module: Arc::new(runtime::Module::new(source)) }
    }

    #[napi]
    pub fn parameters(&self) -> Result<Parameters, Status> {
        guarded(|| {
            let kernel = with_deep_stack(|| self.module.kernel())?;
            Ok(Parameters {
                names: kernel.argument_names(),
                required: kernel.required_arguments() as u32,
                takes_more: kernel.takes_more,
            })
        })
    }

    /// The added and native functions that the kernel calls, directly or not.
    #[napi]
    pub fn reachable(&self) -> Result<Vec<String>, Status> {
        guarded(|| with_deep_stack(|| self.module.reachable(self.module.kernel()?)))
    }

    #[napi]
    pub fn glsl_signature(source: String, name: String) -> Option<GlslSignature> {
        let signature = runtime::native_signature(&source, &name)?;
        let (types, names) = signature.params.into_iter().unzip();
        Some(GlslSignature { result: signature.result, types, names })
    }
}
