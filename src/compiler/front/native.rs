//! Calls to functions that the user wrote in GLSL. Only their signatures are read.

use super::Lowering;
use super::values::Val;
use crate::compiler::ir::{NativeFunction, NativeType, Op, Scalar, Term};
use crate::error::{Code, Result};
use regex_lite::Regex;
use swc_common::Span;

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

impl<'a> Lowering<'a> {
    fn declare_native(&self, source: &NativeSource) -> Result<usize> {
        let NativeSource { name, text } = source;
        if let Some(index) = self.b.interface().natives.iter().position(|native| native.name == *name) {
            return Ok(index);
        }
        let invalid = |problem: String| Code::Compile.error(format!("the native function `{name}` {problem}"));
        let signature =
            native_signature(text, name).ok_or_else(|| invalid("has no GLSL function in its source".into()))?;
        let resolve = |ty: &String| {
            native_type(ty).ok_or_else(|| {
                invalid(format!("uses the type `{ty}`. Use float, int, bool, their vectors, or a square matrix"))
            })
        };
        let params = signature.params.iter().map(|(ty, _)| resolve(ty)).collect::<Result<_>>()?;
        let native = NativeFunction { name: name.clone(), params, result: resolve(&signature.result)? };
        Ok(self.b.edit_interface(|interface| {
            interface.natives.push(native);
            interface.natives.len() - 1
        }))
    }

    /// The components of `value`, column by column.
    fn components(&mut self, value: &Val<'a>, sizes: &[usize], scalar: Scalar, span: Span) -> Result<Vec<Term<'a>>> {
        let Some((size, inner)) = sizes.split_first() else {
            return Ok(vec![match scalar {
                Scalar::Bool => self.is_truthy(value),
                Scalar::I32 => self.number(value, span)?.unary(Op::Wrap),
                _ => self.number(value, span)?.convert(scalar),
            }]);
        };
        let mut components = Vec::new();
        for index in 0..*size {
            let item = self.index(value, self.b.constant(index as i32), span)?;
            components.extend(self.components(&item, inner, scalar, span)?);
        }
        Ok(components)
    }

    pub(super) fn call_native(&mut self, source: usize, arguments: &[Val<'a>], span: Span) -> Result<Val<'a>> {
        let function = self.declare_native(&self.module.natives[source])?;
        let NativeFunction { name, params, result } = self.b.interface().natives[function].clone();
        if params.len() != arguments.len() {
            let problem = format!("`{name}` takes {} arguments, not {}", params.len(), arguments.len());
            return Err(self.error(span, &problem, "Pass one argument for each GLSL parameter."));
        }
        let sizes = |ty: NativeType| [ty.columns, ty.rows].into_iter().filter(|size| *size > 1).collect::<Vec<_>>();
        let mut args = Vec::new();
        for (argument, ty) in arguments.iter().zip(params) {
            args.extend(
                self.components(argument, &sizes(ty), ty.scalar, span)?.iter().map(|component| component.value),
            );
        }
        let mut values: Vec<Val> =
            self.b.native(function, args).into_iter().map(|value| self.b.term(value).into()).collect();
        for size in sizes(result).into_iter().rev() {
            values = values.chunks(size).map(|items| self.new_list(items)).collect();
        }
        Ok(values.remove(0))
    }
}
