//! Names: block scopes, hoisting, and reading and assigning variables.

use super::Lowering;
use super::builtins::Builtin;
use super::diagnostics::fix_for_missing;
use super::parse::{Callable, nested_statements};
use super::places::{Shape, Slot};
use super::values::Val;
use crate::error::{Error, Result};
use rustc_hash::FxHashMap;
use swc_common::Span;
use swc_ecma_ast::*;

#[derive(Clone)]
enum State<'a> {
    /// A `let` or `const` whose declaration has not run.
    Dead,
    Bound(Val<'a>),
    Stored(Slot<'a>),
}

#[derive(Clone)]
struct Variable<'a> {
    state: State<'a>,
    is_const: bool,
    /// An assignment in the region of the declaration always runs, and may change the type.
    region: usize,
}

struct Scope<'a> {
    parent: Option<ScopeId>,
    variables: FxHashMap<&'a str, Variable<'a>>,
    is_captured: bool,
}

#[derive(Clone, Copy)]
pub struct ScopeId(usize);

#[derive(Default)]
pub struct Scopes<'a>(Vec<Scope<'a>>);

/// The names that a pattern binds.
fn bound_names<'a>(pat: &'a Pat, names: &mut Vec<&'a Ident>) {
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

impl<'a> Lowering<'a> {
    /// Runs `body` in a new scope inside `parent`.
    pub(super) fn scoped<R>(&mut self, parent: Option<ScopeId>, body: impl FnOnce(&mut Self) -> R) -> R {
        let id = self.scopes.0.len();
        self.scopes.0.push(Scope { parent, variables: FxHashMap::default(), is_captured: false });
        let outer = self.frame.scope.replace(ScopeId(id));
        let result = body(self);
        self.frame.scope = outer;
        // Its arrays are dead from here, so they need no longer be kept in step with their copies.
        if !self.scopes.0[id].is_captured {
            self.scopes.0[id].variables = FxHashMap::default();
            // Nothing refers to it or to those after it, unless one of them was captured.
            if id + 1 == self.scopes.0.len() {
                self.scopes.0.pop();
            }
        }
        result
    }

    /// The current scope, for a closure that may outlive it.
    pub(super) fn capture(&mut self) -> Option<ScopeId> {
        let mut next = self.frame.scope;
        while let Some(ScopeId(id)) = next {
            self.scopes.0[id].is_captured = true;
            next = self.scopes.0[id].parent;
        }
        self.frame.scope
    }

    fn region(&self) -> usize {
        *self.regions.last().expect("the kernel is a region")
    }

    fn declare(&mut self, name: &'a str, state: State<'a>, is_const: bool) {
        let (ScopeId(id), region) = (self.frame.scope.expect("a function has a scope"), self.region());
        self.scopes.0[id].variables.insert(name, Variable { state, is_const, region });
    }

    fn variable(&mut self, name: &str) -> Option<&mut Variable<'a>> {
        let ScopeId(mut id) = self.frame.scope?;
        while !self.scopes.0[id].variables.contains_key(name) {
            ScopeId(id) = self.scopes.0[id].parent?;
        }
        self.scopes.0[id].variables.get_mut(name)
    }

    pub(super) fn is_declared(&mut self, name: &str) -> bool {
        self.variable(name).is_some()
            || self.module.natives.iter().any(|native| native.name == name)
            || self.module.function(name).is_some()
            || self.global(name).is_some()
    }

    fn variable_slot(&mut self, name: &Ident) -> Slot<'a> {
        self.slot(self.slot_key(name.span), &format!("`{}`", name.sym))
    }

    pub(super) fn bind_name(&mut self, name: &'a str, value: Val<'a>) {
        self.declare(name, State::Bound(value), false);
    }

    pub(super) fn hoist_params(&mut self, params: &[&'a Pat]) {
        let mut names = Vec::new();
        params.iter().for_each(|param| bound_names(param, &mut names));
        names.into_iter().for_each(|name| self.declare(&name.sym, State::Dead, false));
    }

    pub(super) fn hoist_vars(&mut self, body: &'a [Stmt]) {
        let mut names = Vec::new();
        body.iter().for_each(|stmt| var_names(stmt, &mut names));
        let ScopeId(id) = self.frame.scope.expect("a function has a scope");
        for name in names {
            if !self.scopes.0[id].variables.contains_key(&*name.sym) {
                let slot = self.variable_slot(name);
                self.declare(&name.sym, State::Stored(slot), false);
            }
        }
    }

    /// With `is_shared`, the names get storage now, since several branches will reach them.
    pub(super) fn hoist_lexical(&mut self, declaration: &'a VarDecl, is_shared: bool) -> Result<()> {
        let mut names = Vec::new();
        if declaration.kind != VarDeclKind::Var {
            declaration.decls.iter().for_each(|declarator| bound_names(&declarator.name, &mut names));
        }
        for name in names {
            if self.frame.scope.is_some_and(|ScopeId(id)| self.scopes.0[id].variables.contains_key(&*name.sym)) {
                return Err(self.error(name.span, &format!("`{}` is declared twice", name.sym), "Rename one of them."));
            }
            let state = if is_shared { State::Stored(self.variable_slot(name)) } else { State::Dead };
            self.declare(&name.sym, state, declaration.kind == VarDeclKind::Const);
        }
        Ok(())
    }

    pub(super) fn hoist_block(&mut self, stmts: impl IntoIterator<Item = &'a Stmt>, is_shared: bool) -> Result<()> {
        for stmt in stmts {
            match stmt {
                Stmt::Decl(Decl::Var(declaration)) => self.hoist_lexical(declaration, is_shared)?,
                Stmt::Decl(Decl::Fn(declaration)) => {
                    let closure = self.closure(Callable::of_function(&declaration.function), Some(&declaration.ident));
                    self.bind_name(&declaration.ident.sym, closure);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The value of a name. With `is_kept` false, the result is only good for immediate use.
    pub(super) fn read_name(&mut self, name: &'a Ident, is_kept: bool) -> Result<Val<'a>> {
        match self.variable(&name.sym).map(|variable| variable.state.clone()) {
            Some(State::Bound(value)) => Ok(value),
            Some(State::Stored(slot)) => {
                self.check_readable(&slot, name.span)?;
                Ok(if is_kept { self.read_slot(&slot) } else { self.peek_slot(&slot) })
            }
            Some(State::Dead) => Err(self.used_too_early(name)),
            // As in gpu.js, a native function wins over an added one.
            None if let Some(index) = self.module.natives.iter().rposition(|native| name.sym == native.name) => {
                Ok(Val::Builtin(Builtin::Native(index)))
            }
            None => match self.module.function(&name.sym) {
                Some(function) => Ok(Val::Function(self.closure_of(function?))),
                None => self.global(&name.sym).ok_or_else(|| self.not_defined(name)),
            },
        }
    }

    fn global(&self, name: &str) -> Option<Val<'a>> {
        Some(match name {
            "undefined" => self.undefined(),
            "NaN" => self.b.constant(f64::NAN).into(),
            "Infinity" => self.b.constant(f64::INFINITY).into(),
            _ => Val::Builtin(Builtin::global(name)?),
        })
    }

    fn used_too_early(&self, name: &Ident) -> Error {
        self.error(name.span, &format!("`{}` is used before its declaration", name.sym), "Move the declaration up.")
    }

    fn not_defined(&self, name: &Ident) -> Error {
        self.error(name.span, &format!("`{}` is not defined", name.sym), fix_for_missing(&name.sym))
    }

    /// Assigns to a variable. With `initializes`, this is its declaration.
    pub(super) fn assign_name(&mut self, name: &'a Ident, value: Val<'a>, initializes: bool, span: Span) -> Result<()> {
        let Some(Variable { state, is_const, region }) = self.variable(&name.sym).cloned() else {
            return Err(self.not_defined(name));
        };
        if is_const && !initializes {
            return Err(self.error(span, &format!("`{}` is a constant", name.sym), "Declare it with `let`."));
        }
        let always_runs = region == self.region();
        let changes_again = self.frame.unit.reassigned.contains(&*name.sym) && !is_const;
        let state = match state {
            State::Dead if !initializes => return Err(self.used_too_early(name)),
            State::Stored(slot) if !always_runs => return self.assign_slot(&slot, &value, span),
            State::Bound(_) if !always_runs => {
                return Err(self.function_chosen_late(span));
            }
            _ if !changes_again || value.shape() == Shape::Fixed => State::Bound(value),
            _ => {
                let slot = self.variable_slot(name);
                self.assign_slot(&slot, &value, span)?;
                State::Stored(slot)
            }
        };
        self.variable(&name.sym).expect("it was found above").state = state;
        Ok(())
    }
}
