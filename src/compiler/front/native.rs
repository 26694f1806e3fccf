//! Functions that the user wrote in GLSL. Only their signatures are read.

use crate::compiler::ir::{NativeFunction, NativeType, Scalar};
use crate::error::{Code, Result};
use regex_lite::Regex;

#[derive(Clone, Debug, Default)]
pub struct NativeSource {
    pub name: String,
    pub text: String,
}

/// Types are by their GLSL names.
pub struct NativeSignature {
    pub result: String,
    /// Each parameter's type and name.
    pub params: Vec<(String, String)>,
}

/// The signature of the function `name` in `text`, or else of the first function there.
pub fn native_signature(text: &str, name: &str) -> Option<NativeSignature> {
    let pattern = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
    let code = pattern(r"(?s)/\*.*?\*/|//[^\n]*").replace_all(text, " ");
    let definition = pattern(r"(\w+)\s+(\w+)\s*\(([^(){};]*)\)\s*\{");
    let found =
        definition.captures_iter(&code).find(|found| &found[2] == name).or_else(|| definition.captures(&code))?;
    let param = |declaration: &str| match declaration.split_whitespace().collect::<Vec<_>>()[..] {
        [.., ty, name] => Some((ty.to_string(), name.to_string())),
        _ => None,
    };
    Some(NativeSignature { result: found[1].into(), params: found[3].split(',').filter_map(param).collect() })
}

fn native_type(name: &str) -> Option<NativeType> {
    let size = name.chars().last()?.to_digit(5).map_or(1, |size| size as usize);
    let (scalar, columns) = match name.trim_end_matches(['2', '3', '4']) {
        "float" | "vec" => (Scalar::F32, 1),
        "int" | "ivec" => (Scalar::I32, 1),
        "bool" | "bvec" => (Scalar::Bool, 1),
        "mat" => (Scalar::F32, size),
        _ => return None,
    };
    Some(NativeType { scalar, rows: size, columns })
}

impl NativeSource {
    pub fn function(&self) -> Result<NativeFunction> {
        let NativeSource { name, text } = self;
        let invalid = |problem: String| Code::Compile.error(format!("the native function `{name}` {problem}"));
        let signature =
            native_signature(text, name).ok_or_else(|| invalid("has no GLSL function in its source".into()))?;
        let resolve = |ty: &String| {
            native_type(ty).ok_or_else(|| {
                invalid(format!("uses the type `{ty}`. Use float, int, bool, their vectors, or a square matrix"))
            })
        };
        let params = signature.params.iter().map(|(ty, _)| resolve(ty)).collect::<Result<_>>()?;
        Ok(NativeFunction { name: name.clone(), params, result: resolve(&signature.result)? })
    }
}
