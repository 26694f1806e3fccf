//! Source code, and the questions that can be asked of it without running it.

use super::surroundings::Surroundings;
use super::{Status, guarded};
use crate::runtime::{self, FunctionSource, Module, NativeSource, with_deep_stack};
use napi::Result;
use napi_derive::napi;

#[napi(object)]
pub struct NamedSource {
    pub name: String,
    pub source: String,
    pub origin: Option<u32>,
    /// Its outer names, each with its node.
    pub scope: Option<Vec<(String, u32)>>,
}

#[napi(object)]
pub struct Sources {
    pub kernel: NamedSource,
    pub functions: Vec<NamedSource>,
    pub sub_kernels: Vec<NamedSource>,
    pub prelude: String,
    pub natives: Vec<NamedSource>,
    pub injected: String,
    pub surroundings: Option<Surroundings>,
}

#[napi(object)]
pub struct Parameters {
    pub names: Vec<String>,
    pub required: u32,
    pub takes_more: bool,
}

/// As `runtime::Mentions`.
#[napi(object)]
pub struct Mentions {
    pub parameters: Parameters,
    pub own_name: Option<String>,
    pub outer: Vec<String>,
    pub exports: Vec<String>,
    pub constants: Vec<String>,
    pub properties: Vec<String>,
    pub indexed: Vec<String>,
    pub callees: Vec<String>,
    pub copies_fields: bool,
    pub makes_objects: bool,
    pub compares: bool,
    /// The text as JavaScript would have it, if only gpu.js takes it as it is.
    pub repaired: Option<String>,
}

#[napi(object)]
pub struct GlslSignature {
    pub result: String,
    pub types: Vec<String>,
    pub names: Vec<String>,
}

impl From<NamedSource> for FunctionSource {
    fn from(NamedSource { name, source, origin, scope }: NamedSource) -> Self {
        let scope = scope.into_iter().flatten().map(|(name, node)| (name.into(), node as usize)).collect();
        FunctionSource { name, text: source, origin: origin.unwrap_or(0), scope }
    }
}

impl From<Sources> for Module {
    fn from(Sources { kernel, functions, sub_kernels, prelude, natives, injected, surroundings }: Sources) -> Self {
        let convert = |list: Vec<NamedSource>| list.into_iter().map(Into::into).collect();
        let natives =
            natives.into_iter().map(|NamedSource { name, source, .. }| NativeSource { name, text: source }).collect();
        Module::new(runtime::Sources {
            kernel: kernel.into(),
            functions: convert(functions),
            sub_kernels: convert(sub_kernels),
            prelude,
            natives,
            injected,
            surroundings: surroundings.map(Into::into).unwrap_or_default(),
        })
    }
}

fn strings(names: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    names.into_iter().map(|name| name.to_string()).collect()
}

fn repaired(mut text: String, mentions: &mut runtime::Mentions) -> Option<String> {
    mentions.repairs.sort_by_key(|(bytes, _)| std::cmp::Reverse(bytes.start));
    mentions.repairs.dedup();
    for (bytes, replacement) in &mentions.repairs {
        let bytes = bytes.start as usize..bytes.end as usize;
        text.get(bytes.clone())?;
        text.replace_range(bytes, replacement);
    }
    (!mentions.repairs.is_empty()).then_some(text)
}

#[napi]
pub fn mentions_of(source: NamedSource, is_prelude: bool) -> Result<Mentions, Status> {
    let source = FunctionSource::from(source);
    let (parameters, mut mentions, exports) =
        guarded(|| with_deep_stack(|| runtime::mentions_of(&source, is_prelude)))?;
    Ok(Mentions {
        parameters: Parameters {
            names: parameters.names,
            required: parameters.required as u32,
            takes_more: parameters.takes_more,
        },
        repaired: repaired(source.text, &mut mentions).filter(|_| !is_prelude),
        own_name: mentions.own_name.map(|name| name.to_string()),
        outer: strings(mentions.outer),
        exports: strings(exports),
        constants: strings(mentions.constants),
        properties: strings(mentions.properties),
        indexed: strings(mentions.indexed),
        callees: strings(mentions.callees),
        copies_fields: mentions.copies_fields,
        makes_objects: mentions.makes_objects,
        compares: mentions.compares,
    })
}

#[napi]
pub fn steady_names(script: String) -> Result<Vec<String>, Status> {
    guarded(|| Ok(with_deep_stack(|| runtime::steady_names(&script))))
}

#[napi(catch_unwind)]
pub fn glsl_signature(source: String, name: String) -> Option<GlslSignature> {
    let signature = runtime::native_signature(&source, &name)?;
    let (types, names) = signature.params.into_iter().unzip();
    Some(GlslSignature { result: signature.result, types, names })
}
