//! What compilers, bundlers and coverage tools add to a function, and which means nothing in a kernel.

use super::Lowering;
use super::values::Val;
use crate::error::Result;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use swc_ecma_ast::*;

/// The helpers with which TypeScript, Babel and swc take the first elements of an array.
const ARRAY_HELPERS: [&str; 3] = ["__read", "_slicedToArray", "_sliced_to_array"];

/// Whether `text` has marks that a compiler to ES5 leaves beside what kernels do not support.
pub fn seems_compiled_down(text: &str) -> bool {
    let helpers =
        ["_createForOf", "_toConsumable", "_toArray", "_objectSpread", "__spread", "__assign", "__read", "__rest"];
    helpers
        .iter()
        .chain(&["var _loop", ".apply(", "arguments[_", "=== void 0 ?", "Symbol.iterator"])
        .any(|mark| text.contains(mark))
}

/// Istanbul's `cov_1a2b().s[0]` and `cov_1a2b().b[0][1]`, which are only ever incremented.
pub fn is_coverage_counter(expr: &Expr) -> bool {
    match expr {
        Expr::Member(member) => match &*member.obj {
            Expr::Call(call) => call
                .callee
                .as_expr()
                .and_then(|callee| callee.as_ident())
                .is_some_and(|name| name.sym.starts_with("cov_")),
            Expr::Ident(name) => name.sym.starts_with("cov_") && member.prop.is_ident(),
            object => is_coverage_counter(object),
        },
        _ => false,
    }
}

/// Compiled to ES5, a loop whose body has a closure becomes a function that returns `"break"` or
/// `"continue"`, perhaps with a label. Those strings are only compared, so a number can stand in.
pub fn loop_signal(text: &Str) -> Option<f64> {
    let text = text.value.as_str()?;
    matches!(text.split(['-', '|']).next()?, "break" | "continue")
        .then(|| (FxBuildHasher.hash_one(text) >> 41 | 1 << 23) as f64)
}

impl<'a> Lowering<'a> {
    /// `module.helper`, as bundlers write an imported function that was also added to the kernel.
    pub(super) fn imported_function(&mut self, member: &'a MemberExpr) -> Option<Result<Val<'a>>> {
        let (namespace, name) = (member.obj.as_ident()?, member.prop.as_ident()?);
        if self.is_declared(&namespace.sym) {
            return None;
        }
        Some(self.module.function(&name.sym)?.map(|function| Val::Function(self.closure_of(function))))
    }

    /// The array in `var parts = r(array, 2), first = parts[0]`, which is a helper for destructuring
    /// once a minifier has renamed it.
    pub(super) fn minified_destructuring(
        &mut self,
        declarator: &'a VarDeclarator,
        next: Option<&VarDeclarator>,
    ) -> Option<&'a Expr> {
        let call = declarator.init.as_ref()?.as_call()?;
        let (helper, [array, count]) = (call.callee.as_expr()?.as_ident()?, &call.args[..]) else { return None };
        let element = next?.init.as_ref()?.as_member()?;
        let has_shape = matches!(*count.expr, Expr::Lit(Lit::Num(_)))
            && element.obj.is_ident_ref_to(&*declarator.name.as_ident()?.sym);
        (has_shape && helper.sym.len() <= 2 && !self.is_declared(&helper.sym)).then_some(&array.expr)
    }

    /// The first argument, if this calls a tool's helper that would give it back.
    pub(super) fn helper_argument(&mut self, callee: &'a Expr, arguments: &'a [ExprOrSpread]) -> Option<&'a Expr> {
        let [first, second] = arguments else { return None };
        let mut names = Vec::new();
        let mut part = callee.unwrap_seqs_and_parens();
        while let Expr::Member(member) = part {
            names.push(&*member.prop.as_ident()?.sym);
            part = &member.obj;
        }
        names.push(&part.as_ident()?.sym);
        if self.is_declared(names.last()?) {
            return None;
        }
        let is_helper = match &*second.expr {
            // esbuild's keepNames. Minified, its helper has any name, but no kernel passes a string.
            Expr::Lit(Lit::Str(_)) => match first.expr.unwrap_parens() {
                Expr::Ident(name) => matches!(self.read_name(name, false), Ok(Val::Function(_))),
                other => other.is_fn_expr() || other.is_arrow(),
            },
            Expr::Lit(Lit::Num(_)) => {
                names.iter().any(|name| ARRAY_HELPERS.iter().any(|helper| name.starts_with(helper)))
            }
            _ => false,
        };
        is_helper.then_some(&first.expr)
    }
}
