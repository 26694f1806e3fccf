//! `for...of` as Babel and TypeScript compile it to ES5. It is known by its shape, since minifiers
//! rename the helpers. The array itself stands for the iterator that a helper would make.

use super::Lowering;
use crate::compiler::front::untyped::{Inst, Name, Property, Writing};
use swc_common::Span;
use swc_ecma_ast::*;

pub struct Iteration<'a> {
    each: &'a ForStmt,
    /// Babel's variable for the iterator, or TypeScript's expression that makes it.
    iterator: &'a Expr,
    /// The variable whose `value` the body reads.
    step: &'a Ident,
}

/// `object`, if `call` is `object.method()`.
fn receiver<'a>(call: &'a Expr, method: &str) -> Option<&'a Expr> {
    let callee = call.as_call()?.callee.as_expr()?.as_member()?;
    callee.prop.is_ident_with(method).then_some(&callee.obj)
}

impl<'a> Iteration<'a> {
    pub fn of(each: &'a ForStmt) -> Option<Self> {
        let negated = each.test.as_ref()?.as_unary().filter(|test| test.op == UnaryOp::Bang)?;
        match negated.arg.as_member().filter(|member| member.prop.is_ident_with("done"))?.obj.unwrap_parens() {
            // Babel: `for (iterator.s(); !(step = iterator.n()).done; )`
            Expr::Assign(next) => {
                Some(Iteration { each, iterator: receiver(&next.right, "n")?, step: &next.left.as_ident()?.id })
            }
            // TypeScript: `for (var iterator = __values(array), step = iterator.next(); !step.done; step = ...)`
            Expr::Ident(step) => {
                let [iterator, first] = &each.init.as_ref()?.as_var_decl()?.decls[..] else { return None };
                receiver(first.init.as_ref()?, "next")?;
                Some(Iteration { each, iterator: iterator.init.as_ref()?, step })
            }
            _ => None,
        }
    }

    /// The one that ends this `try`, whose handlers only close the iterator.
    pub fn inside(attempt: &'a TryStmt) -> Option<Self> {
        let mut last = attempt.block.stmts.last()?;
        while let Stmt::Labeled(labeled) = last {
            last = &labeled.body;
        }
        Iteration::of(last.as_for_stmt()?)
    }
}

/// The call that makes the iterator, if `stmt` is the `try` of an `Iteration`.
pub fn iterator_call(before: Option<&Stmt>, stmt: &Stmt) -> Option<Span> {
    let making = match Iteration::inside(stmt.as_try_stmt()?)?.iterator {
        Expr::Ident(name) => {
            let declares = |each: &&VarDeclarator| each.name.as_ident().is_some_and(|own| own.sym == name.sym);
            before?.as_decl()?.as_var()?.decls.iter().find(declares)?.init.as_ref()?
        }
        making => making,
    };
    making.unwrap_seqs_and_parens().as_call().map(|call| call.span)
}

impl Lowering {
    pub(super) fn iterate(&mut self, names: Vec<Name>, iteration: Iteration) {
        let Iteration { each, iterator, step } = iteration;
        self.each_element(names, iterator, &each.body, each.span, |this, item| {
            let result = this.add(Inst::Object, step.span);
            this.define(result, Property::named("value"), item, step.span);
            this.write_name(step, result, Writing::Assigns);
        });
    }
}
