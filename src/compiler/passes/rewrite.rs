//! The frame of a pass: walk one program and build the next. A pass overrides what it changes.

use super::dead_code::remove_dead_code;
use crate::compiler::ir::*;

/// Makes the successor of `old` with `body`, and removes what that left unused.
pub fn rebuild(old: &Program, body: impl FnOnce(Mapping<'_>)) -> Program {
    let builder = Builder::new(old.interface.clone());
    builder.set_stage(old.stage);
    for ty in &old.locals {
        builder.local(*ty);
    }
    body(Mapping::new(old, &builder));
    let mut program = builder.finish();
    if cfg!(any(test, debug_assertions)) {
        assert_eq!(verify(&program), Ok(()), "in\n{program}");
    }
    remove_dead_code(&mut program);
    program
}

/// A pass that only replaces single values: those for which `replace` gives a term.
pub fn map_values(old: &Program, replace: impl for<'a> Fn(&Mapping<'a>, Value) -> Option<Term<'a>>) -> Program {
    struct Pass<'a, F>(Mapping<'a>, F);

    impl<'a, F: Fn(&Mapping<'a>, Value) -> Option<Term<'a>>> Rewrite<'a> for Pass<'a, F> {
        fn map(&mut self) -> &mut Mapping<'a> {
            &mut self.0
        }

        fn define(&mut self, value: Value) {
            let new = (self.1)(&self.0, value).unwrap_or_else(|| self.0.copy(value));
            self.0.set(value, new);
        }
    }

    rebuild(old, |map| Pass(map, replace).block(&old.body))
}

/// What the old program's values and labels have become.
pub struct Mapping<'a> {
    pub old: &'a Program,
    pub b: &'a Builder,
    values: Vec<Value>,
    labels: Vec<Label>,
}

impl<'a> Mapping<'a> {
    pub fn new(old: &'a Program, b: &'a Builder) -> Self {
        Mapping {
            old,
            b,
            values: vec![Value::default(); old.defs.len()],
            labels: vec![Program::ROOT; old.labels.len()],
        }
    }

    pub fn get(&self, value: Value) -> Term<'a> {
        match self.old.constant(value) {
            Some(constant) => self.b.constant(constant),
            None => self.b.term(self.values[value.index()]),
        }
    }

    pub fn all(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.get(*value).value).collect()
    }

    pub fn set(&mut self, value: Value, new: Term<'a>) {
        self.values[value.index()] = new.value;
    }

    pub fn set_all(&mut self, values: &[Value], new: &[Value]) {
        for (value, new) in values.iter().zip(new) {
            self.values[value.index()] = *new;
        }
    }

    /// The same operation on the new operands.
    pub fn copy(&self, value: Value) -> Term<'a> {
        let def = self.old.def(value);
        match def.op {
            // The builder puts it back where it is still needed.
            Op::Splat => self.get(def.args[0]),
            op => self.b.apply(op, &def.args.iter().map(|arg| self.get(*arg).value).collect::<Args>()),
        }
    }

    pub fn label(&self, label: Label) -> Label {
        self.labels[label.index()]
    }

    pub fn new_label(&mut self, label: Label, params: Vec<Type>) -> Label {
        self.labels[label.index()] = self.b.label(params);
        self.label(label)
    }

    pub fn param_types(&self, label: Label) -> Vec<Type> {
        self.old.params(label).iter().map(|param| self.old.def(*param).ty).collect()
    }
}

pub trait Rewrite<'a> {
    fn map(&mut self) -> &mut Mapping<'a>;

    fn define(&mut self, value: Value) {
        let new = self.map().copy(value);
        self.map().set(value, new);
    }

    /// These three describe one thing: how values cross a label.
    fn param_types(&mut self, label: Label) -> Vec<Type> {
        self.map().param_types(label)
    }

    fn send(&mut self, _label: Label, args: &[Value]) -> Vec<Value> {
        self.map().all(args)
    }

    fn receive(&mut self, label: Label, new: &[Value]) {
        let params = self.map().old.params(label);
        self.map().set_all(params, new);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.copy_stmt(stmt);
    }

    fn end(&mut self, end: &'a End) {
        self.copy_end(end);
    }

    fn block(&mut self, block: &'a Block) {
        self.stmts(&block.stmts);
        if self.map().b.is_reachable() {
            self.end(&block.end);
        }
    }

    fn stmts(&mut self, stmts: &'a [Stmt]) {
        let b = self.map().b;
        stmts.iter().take_while(|_| b.is_reachable()).for_each(|stmt| self.stmt(stmt));
    }

    fn open_label(&mut self, label: Label) -> Label {
        let params = self.param_types(label);
        self.map().new_label(label, params)
    }

    fn copy_stmt(&mut self, stmt: &'a Stmt) {
        let b = self.map().b;
        match stmt {
            Stmt::Let(value) => self.define(*value),
            Stmt::Set { local, value, declares } => {
                b.push(Stmt::Set { local: *local, value: self.map().get(*value).value, declares: *declares });
            }
            Stmt::If(condition, body) => {
                b.when(self.map().get(*condition), || self.block(body));
            }
            Stmt::Scope(label, body) => {
                let results = b.scope(self.open_label(*label), || self.block(body));
                self.receive(*label, &results);
            }
            Stmt::Loop(each) => {
                let labels = [self.open_label(each.repeat), self.open_label(each.exit)];
                let init = self.send(each.repeat, &each.init);
                let results = b.repeat(labels, &init, each.site, |params| {
                    self.receive(each.repeat, params);
                    self.block(&each.body);
                });
                self.receive(each.exit, &results);
            }
            Stmt::Native { function, args, results } => {
                let new = b.native(*function, self.map().all(args));
                self.map().set_all(results, &new);
            }
            Stmt::Write { buffer, index, value } => b.write(*buffer, self.map().get(*index), self.map().get(*value)),
            Stmt::Atomic(Atomic { op, buffer, args, result }) => {
                let ty = result.map_or(Scalar::I32.into(), |result| self.map().old.def(result).ty);
                let new = b.atomic_of(ty, *op, *buffer, args.map(|arg| self.map().get(arg)));
                self.map().set_all(result.as_slice(), &[new.value]);
            }
            Stmt::Barrier => b.push(Stmt::Barrier),
            Stmt::Pack { buffer, args } => {
                b.push(Stmt::Pack { buffer: *buffer, args: args.map(|arg| self.map().get(arg).value) });
            }
            Stmt::Store { to, offset, value } => {
                let (offset, value) = (self.map().get(*offset).value, self.map().get(*value).value);
                b.push(Stmt::Store { to: *to, offset, value });
            }
        }
    }

    fn copy_end(&mut self, end: &'a End) {
        let b = self.map().b;
        match end {
            End::Jump(label, args) => {
                let args = self.send(*label, args);
                b.jump(self.map().label(*label), &args);
            }
            End::Trap(trap, detail) => b.trap(*trap, self.map().get(*detail)),
            End::Unreachable => b.unreachable(),
        }
    }
}
