//! Which variables of a whole script never change. `lib/` need not read those again at each call.

use super::nesting::ShallowLexer;
use rustc_hash::FxHashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use swc_common::BytePos;
use swc_ecma_ast::*;
use swc_ecma_parser::{Lexer, Parser, StringInput, Syntax};
use swc_ecma_visit::{Visit, VisitWith};

const MAX_SCRIPT_BYTES: usize = 4 << 20;

/// The names that `script` declares and that nothing in it assigns, in any scope.
pub fn steady_names(script: &str) -> Vec<String> {
    let mut names = Names::default();
    if script.len() <= MAX_SCRIPT_BYTES {
        let input = StringInput::new(script, BytePos(1), BytePos(1 + script.len() as u32));
        let lexer = ShallowLexer::new(Lexer::new(Syntax::default(), EsVersion::latest(), input, None));
        let overflowed = lexer.overflowed.clone();
        if let Ok(Ok(program)) = catch_unwind(AssertUnwindSafe(|| Parser::new_from(lexer).parse_program()))
            && !overflowed.get()
        {
            program.visit_with(&mut names);
        }
    }
    let Names { declared, assigned, has_eval, .. } = names;
    declared.into_iter().filter(|name| !has_eval && !assigned.contains(name)).collect()
}

#[derive(Default)]
struct Names {
    declared: FxHashSet<String>,
    assigned: FxHashSet<String>,
    /// A `var` may declare the name of another `var` or of a parameter again, and so assign it.
    not_lexical: FxHashSet<String>,
    has_eval: bool,
    is_in_target: bool,
    is_lexical: bool,
    is_in_loop: bool,
}

impl Names {
    fn assign(&mut self, target: &Expr) {
        self.assigned.extend(target.unwrap_parens().as_ident().map(|name| name.sym.to_string()));
    }

    fn in_target(&mut self, is_in_target: bool, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_in_target, is_in_target);
        visit(self);
        self.is_in_target = outer;
    }
}

impl Visit for Names {
    fn visit_ident(&mut self, name: &Ident) {
        self.has_eval |= name.sym == "eval";
        if self.is_in_target {
            self.assigned.insert(name.sym.to_string());
        }
    }

    fn visit_binding_ident(&mut self, binding: &BindingIdent) {
        let name = binding.sym.to_string();
        if self.is_in_target || (!self.is_lexical && (self.is_in_loop || !self.not_lexical.insert(name.clone()))) {
            self.assigned.insert(name.clone());
        }
        self.declared.insert(name);
    }

    /// The module that exports it may assign it.
    fn visit_import_specifier(&mut self, import: &ImportSpecifier) {
        self.assigned.insert(import.local().sym.to_string());
    }

    fn visit_assign_target(&mut self, target: &AssignTarget) {
        self.in_target(true, |names| target.visit_children_with(names));
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        self.in_target(false, |names| member.visit_children_with(names));
    }

    fn visit_for_head(&mut self, head: &ForHead) {
        self.in_target(head.is_pat(), |names| head.visit_children_with(names));
    }

    fn visit_update_expr(&mut self, update: &UpdateExpr) {
        self.assign(&update.arg);
        update.visit_children_with(self);
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let outer = self.is_in_loop;
        self.is_in_loop |=
            matches!(stmt, Stmt::For(_) | Stmt::ForIn(_) | Stmt::ForOf(_) | Stmt::While(_) | Stmt::DoWhile(_));
        stmt.visit_children_with(self);
        self.is_in_loop = outer;
    }

    fn visit_var_decl(&mut self, declaration: &VarDecl) {
        for declarator in &declaration.decls {
            self.is_lexical = declaration.kind != VarDeclKind::Var;
            declarator.name.visit_with(self);
            self.is_lexical = false;
            declarator.init.visit_with(self);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_nothing_assigns_is_steady() {
        let script = "import { i } from 'm'; const a = 1; let b = 2, c = 3, d, e; var f = 1, g = 1; var g = 2;
            c++; [d] = [1]; ({ e } = {}); a.field = 1; for (;;) { var h = 1; } function k(i) {}";
        let mut steady = super::steady_names(script);
        steady.sort();
        assert_eq!(steady, ["a", "b", "f"]);
        assert!(super::steady_names("const a = 1; eval('')").is_empty());
    }
}
