//! Names: block scopes, hoisting, and which variable a name means.

use super::{Lowering, Role, offset_of};
use crate::compiler::front::untyped::{Inst, Name, Reg, Variable, Writing};
use rustc_hash::FxHashMap;
use swc_common::Span;
use swc_ecma_ast::*;

pub type Scope = FxHashMap<Name, Variable>;

pub struct VariableInfo {
    pub name: Name,
    /// Its function's position in `Lowering::open`.
    pub owner: usize,
    pub is_captured: bool,
    /// A `var` does, and a `let` has no value before its declaration.
    pub starts_undefined: bool,
    /// Whether the text so far has passed its declaration.
    pub is_declared: bool,
    /// While its own initializer is being lowered, as in `const f = f(x)`.
    pub is_being_declared: bool,
    pub writes: usize,
    /// Its `const`, if it has one.
    pub keyword: Option<Span>,
    /// Everywhere that the text means it.
    pub uses: Vec<Span>,
    /// Whether its initializer calls an outer function of its name.
    pub hides_callee: bool,
}

/// The names that a pattern binds.
pub fn bound_names<'a>(pat: &'a Pat, names: &mut Vec<&'a Ident>) {
    match pat {
        Pat::Ident(binding) => names.push(&binding.id),
        Pat::Array(array) => array.elems.iter().flatten().for_each(|element| bound_names(element, names)),
        Pat::Assign(default) => bound_names(&default.left, names),
        Pat::Rest(rest) => bound_names(&rest.arg, names),
        Pat::Object(object) => object.props.iter().for_each(|property| match property {
            ObjectPatProp::KeyValue(pair) => bound_names(&pair.value, names),
            ObjectPatProp::Assign(shorthand) => names.push(&shorthand.key.id),
            ObjectPatProp::Rest(rest) => bound_names(&rest.arg, names),
        }),
        Pat::Invalid(_) | Pat::Expr(_) => {}
    }
}

/// The statements directly in `stmt`, outside nested functions.
fn nested_statements(stmt: &Stmt) -> Vec<&Stmt> {
    match stmt {
        Stmt::Block(block) => block.stmts.iter().collect(),
        Stmt::Try(attempt) => attempt.block.stmts.iter().collect(),
        Stmt::If(branch) => [&*branch.cons].into_iter().chain(branch.alt.as_deref()).collect(),
        Stmt::Switch(switch) => switch.cases.iter().flat_map(|case| &case.cons).collect(),
        Stmt::For(ForStmt { body, .. })
        | Stmt::ForOf(ForOfStmt { body, .. })
        | Stmt::While(WhileStmt { body, .. })
        | Stmt::DoWhile(DoWhileStmt { body, .. })
        | Stmt::Labeled(LabeledStmt { body, .. }) => vec![body],
        _ => Vec::new(),
    }
}

/// The names that `var` declares in `stmt`, outside nested functions.
fn var_names<'a>(stmt: &'a Stmt, names: &mut Vec<&'a Ident>) {
    let declaration = match stmt {
        Stmt::Decl(Decl::Var(declaration)) => Some(declaration),
        Stmt::For(each) => each.init.as_ref().and_then(VarDeclOrExpr::as_var_decl),
        Stmt::ForOf(each) => each.left.as_var_decl(),
        _ => None,
    };
    if let Some(declaration) = declaration.filter(|declaration| declaration.kind == VarDeclKind::Var) {
        declaration.decls.iter().for_each(|declarator| bound_names(&declarator.name, names));
    }
    nested_statements(stmt).into_iter().for_each(|stmt| var_names(stmt, names));
}

impl Lowering {
    pub(super) fn scoped<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let first = Reg(self.current().function.insts.len() as u32);
        self.scopes.push(Scope::default());
        let result = body(self);
        let scope = self.scopes.pop().expect("it was just opened");
        scope.values().for_each(|variable| self.rename_if_hiding(*variable));
        let function = &mut self.current().function;
        function.braces.push(first..Reg(function.insts.len() as u32));
        result
    }

    fn repair(&mut self, span: Span, length: usize, replacement: String) {
        let start = offset_of(span);
        self.mentions.repairs.push((start..start + length as u32, replacement));
    }

    fn rename_if_hiding(&mut self, variable: Variable) {
        let VariableInfo { name, uses, hides_callee, .. } = &self.variables[variable];
        if *hides_callee {
            let name = name.clone();
            uses.clone().into_iter().for_each(|span| self.repair(span, name.len(), format!("{name}$local")));
        }
    }

    /// A variable that no name means.
    pub(super) fn hidden_variable(&mut self, name: &str, starts_undefined: bool, span: Span) -> Variable {
        self.variables.push(VariableInfo {
            name: name.into(),
            owner: self.open.len() - 1,
            is_captured: false,
            starts_undefined,
            is_declared: starts_undefined,
            is_being_declared: false,
            writes: 0,
            keyword: None,
            uses: Vec::new(),
            hides_callee: false,
        });
        self.add(Inst::Declare(self.variables.len() - 1), span);
        self.variables.len() - 1
    }

    pub(super) fn temporary(&mut self, span: Span) -> Variable {
        self.hidden_variable("", true, span)
    }

    /// Gives `None` for what the prelude exports, which is no variable of its own.
    pub(super) fn declare(&mut self, name: &str, starts_undefined: bool, span: Span) -> Option<Variable> {
        if self.role == Role::Prelude && self.open.len() == 1 && self.scopes.len() == self.open[0].body_scope {
            self.exports.insert(name.into());
            return None;
        }
        let variable = self.hidden_variable(name, starts_undefined, span);
        self.scopes.last_mut().expect("a function has a scope").insert(name.into(), variable);
        Some(variable)
    }

    /// Declares a name that the text does not, such as that of a class inside it.
    pub(super) fn bind_name(&mut self, name: &str, value: Reg, span: Span) {
        let variable = self.declare(name, false, span).expect("the prelude exports only what it declares");
        self.write(variable, value, Writing::Declares { is_certain: true }, span);
    }

    fn is_in_this_scope(&self, name: &str) -> bool {
        self.scopes.last().is_some_and(|scope| scope.contains_key(name))
    }

    pub(super) fn hoist_vars(&mut self, body: &[Stmt]) {
        let mut names = Vec::new();
        body.iter().for_each(|stmt| var_names(stmt, &mut names));
        for name in names {
            if !self.is_in_this_scope(&name.sym) {
                self.declare(&name.sym, true, name.span);
            }
        }
    }

    fn hoist_name(&mut self, name: &Ident) -> Option<Variable> {
        if self.is_in_this_scope(&name.sym) {
            self.refuse(name.span, format!("`{}` is declared twice", name.sym), "Rename one of them.");
        }
        self.declare(&name.sym, false, name.span)
    }

    pub(super) fn hoist_lexical(&mut self, declaration: &VarDecl) {
        let mut names = Vec::new();
        if declaration.kind != VarDeclKind::Var {
            declaration.decls.iter().for_each(|declarator| bound_names(&declarator.name, &mut names));
        }
        for name in names {
            if let Some(variable) = self.hoist_name(name) {
                self.variables[variable].keyword = (declaration.kind == VarDeclKind::Const).then_some(declaration.span);
            }
        }
    }

    /// Declares what a block declares, and makes its functions.
    pub(super) fn hoist_block(&mut self, stmts: &[&Stmt]) {
        let mut functions = Vec::new();
        for stmt in stmts {
            match stmt {
                Stmt::Decl(Decl::Var(declaration)) => self.hoist_lexical(declaration),
                Stmt::Decl(Decl::Class(declaration)) => drop(self.hoist_name(&declaration.ident)),
                Stmt::Decl(Decl::Fn(declaration)) => {
                    if !self.is_in_this_scope(&declaration.ident.sym) {
                        self.declare(&declaration.ident.sym, false, declaration.ident.span);
                    }
                    functions.push(declaration);
                }
                _ => {}
            }
        }
        for declaration in functions {
            let closure = self.function_value(&declaration.function, None);
            self.write_name(&declaration.ident, closure, Writing::Declares { is_certain: true });
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
    }

    /// Makes a variable reachable from the current function, through each function between its own and that.
    pub(super) fn reach(&mut self, variable: Variable) {
        let info = &mut self.variables[variable];
        for open in &mut self.open[info.owner + 1..] {
            info.is_captured = true;
            if !open.captures.contains(&variable) {
                open.captures.push(variable);
            }
        }
    }

    fn is_used_too_early(&self, variable: Variable) -> bool {
        let info = &self.variables[variable];
        !info.is_declared && info.owner + 1 == self.open.len()
    }

    fn used_too_early(&mut self, name: &str, span: Span) -> Reg {
        self.refuse(span, format!("`{name}` is used before its declaration"), "Move the declaration up.")
    }

    pub(super) fn outer(&mut self, name: &str, may_be_missing: bool, span: Span) -> Reg {
        let name: Name = name.into();
        self.mentions.outer.insert(name.clone());
        self.add(Inst::Outer { name, may_be_missing }, span)
    }

    pub(super) fn read_name(&mut self, name: &str, span: Span) -> Reg {
        match (self.find(name), name) {
            (Some(variable), _) if self.is_used_too_early(variable) => self.used_too_early(name, span),
            (Some(variable), _) => {
                self.variables[variable].uses.push(span);
                self.reach(variable);
                self.read(variable, span)
            }
            (None, "undefined") => self.add(Inst::Undefined, span),
            (None, "$hole") if self.role == Role::Library => self.add(Inst::Hole, span),
            (None, "NaN") => self.number(f64::NAN, span),
            (None, "Infinity") => self.number(f64::INFINITY, span),
            (None, "arguments") => {
                let arguments = self.arguments_variable();
                self.read(arguments, span)
            }
            (None, _) => self.outer(name, false, span),
        }
    }

    /// gpu.js keeps functions and variables apart, so `const f = f(x)` calls the `f` from outside.
    pub(super) fn read_callee_name(&mut self, name: &Ident) -> Reg {
        let hiding = self.find(&name.sym).filter(|variable| {
            let info = &self.variables[*variable];
            info.is_being_declared && info.writes == 0 && info.owner + 1 == self.open.len()
        });
        let Some(variable) = hiding else { return self.read_name(&name.sym, name.span) };
        self.variables[variable].hides_callee = true;
        let depth = self.scopes.iter().rposition(|scope| scope.contains_key(&*name.sym)).expect("it was found");
        let inner = self.scopes.split_off(depth);
        let callee = self.read_name(&name.sym, name.span);
        self.scopes.extend(inner);
        callee
    }

    pub(super) fn write(&mut self, variable: Variable, value: Reg, writing: Writing, span: Span) {
        self.reach(variable);
        let info = &mut self.variables[variable];
        info.is_declared |= matches!(writing, Writing::Declares { .. });
        info.writes += 1;
        self.add(Inst::Write(variable, value, writing), span);
    }

    pub(super) fn assign(&mut self, variable: Variable, value: Reg, span: Span) {
        self.write(variable, value, Writing::Assigns, span);
    }

    pub(super) fn write_name(&mut self, name: &Ident, value: Reg, writing: Writing) {
        let declares = matches!(writing, Writing::Declares { .. });
        match self.find(&name.sym) {
            Some(variable) if !declares && self.is_used_too_early(variable) => {
                self.used_too_early(&name.sym, name.span);
            }
            Some(variable) => {
                self.variables[variable].uses.push(name.span);
                // gpu.js lets a `const` be assigned.
                if let Some(keyword) = self.variables[variable].keyword.take_if(|_| !declares) {
                    self.repair(keyword, "const".len(), "let  ".into());
                }
                self.write(variable, value, writing, name.span);
            }
            None => drop(self.add(Inst::SetOuter { name: name.sym.as_str().into(), value, writing }, name.span)),
        }
    }
}
