//! What compilers, bundlers and coverage tools add to a function, and which means nothing in a kernel.

use super::Lowering;
use crate::compiler::front::untyped::{Call, CallForm, Inst, Property, Reg};
use swc_ecma_ast::*;

/// The helpers with which TypeScript, Babel and swc take the first elements of an array.
const ARRAY_HELPERS: [&str; 3] = ["__read", "_slicedToArray", "_sliced_to_array"];

/// Those with which esbuild, Babel and swc give a class its fields.
const FIELD_HELPERS: [&str; 3] = ["__publicField", "_defineProperty", "_define_property"];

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

/// The names in `helper` or `(0, module.helper)`, last first.
fn path_of(callee: &Expr) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    let mut part = callee.unwrap_seqs_and_parens();
    while let Expr::Member(member) = part {
        names.push(&*member.prop.as_ident()?.sym);
        part = &member.obj;
    }
    names.push(&part.as_ident()?.sym);
    Some(names)
}

impl Lowering {
    /// The array in `var parts = r(array, 2), first = parts[0]`, if `r` is a helper for destructuring
    /// that a minifier has renamed.
    pub(super) fn minified_destructuring(
        &mut self,
        declarator: &VarDeclarator,
        next: Option<&VarDeclarator>,
    ) -> Option<Reg> {
        let call = declarator.init.as_ref()?.as_call()?;
        let (helper, [_, count]) = (call.callee.as_expr()?.as_ident()?, &call.args[..]) else { return None };
        let element = next?.init.as_ref()?.as_member()?;
        let has_shape = matches!(*count.expr, Expr::Lit(Lit::Num(_)))
            && element.obj.is_ident_ref_to(&*declarator.name.as_ident()?.sym);
        (has_shape && helper.sym.len() <= 2 && self.is_outer(&helper.sym)).then(|| self.maybe_helper(helper, call))
    }

    fn maybe_helper(&mut self, helper: &Ident, call: &CallExpr) -> Reg {
        self.mentions.callees.push(helper.sym.as_str().into());
        let (callee, arguments) = (self.outer(&helper.sym, true, helper.span), self.arguments(&call.args, call.span));
        self.add(Inst::Call(Call { callee, this: None, arguments, form: CallForm::MaybeHelper }), call.span)
    }

    /// Lowers a call of a tool's helper, whose own text needs more of JavaScript than kernels have.
    pub(super) fn helper_call(&mut self, callee: &Expr, call: &CallExpr) -> Option<Reg> {
        let arguments: Vec<&Expr> = call
            .args
            .iter()
            .map(|argument| argument.spread.is_none().then_some(&*argument.expr))
            .collect::<Option<_>>()?;
        if let [array] = arguments[..]
            && self.iterator_calls.contains(&call.span)
        {
            return Some(self.expression(array));
        }
        let names = path_of(callee).filter(|names| names.last().is_some_and(|first| self.is_outer(first)))?;
        let is_any = |helpers: &[&str]| names.iter().any(|name| helpers.iter().any(|helper| name.starts_with(helper)));
        match arguments[..] {
            [array, Expr::Lit(Lit::Num(_))] if is_any(&ARRAY_HELPERS) => Some(self.expression(array)),
            // esbuild's keepNames. Minified, its helper has any name.
            [function, Expr::Lit(Lit::Str(_))] if is_any(&["__name"]) => Some(self.expression(function)),
            [first, Expr::Lit(Lit::Str(_))] => {
                let may_be_function = matches!(
                    first.unwrap_parens(),
                    Expr::Ident(_) | Expr::Fn(_) | Expr::Arrow(_) | Expr::Class(_) | Expr::This(_)
                );
                callee.as_ident().filter(|_| may_be_function).map(|helper| self.maybe_helper(helper, call))
            }
            [Expr::This(_), Expr::Lit(Lit::Str(name)), value] if is_any(&FIELD_HELPERS) => {
                let (field, value): (Property, Reg) =
                    (self.field(&name.value.to_string_lossy()), self.expression(value));
                Some(self.set_own_field(field, value, call.span))
            }
            _ => None,
        }
    }
}
