//! Turns locals into values. A label gains a parameter for each local assigned on the way to it.

use super::rewrite::{Mapping, Rewrite, rebuild};
use crate::compiler::ir::*;
use std::collections::BTreeSet;

pub fn promote(old: &Program) -> Program {
    let mut assigned = vec![Vec::new(); old.labels.len()];
    find_assigned(&old.body, &mut assigned);
    let mut program = rebuild(old, |map| {
        let current = old.locals.iter().map(|ty| map.b.zero(ty.scalar).value).collect();
        Promote { map, assigned, current, undo: Vec::new() }.block(&old.body);
    });
    program.locals.clear();
    program
}

/// Gives the locals that `block` assigns and that outlive it.
fn find_assigned(block: &Block, by_label: &mut [Vec<Local>]) -> BTreeSet<Local> {
    let mut assigned = BTreeSet::new();
    for stmt in block.stmts.iter().rev() {
        let inner = stmt.body().map(|body| find_assigned(body, by_label)).unwrap_or_default();
        match stmt {
            Stmt::Set { local, declares: true, .. } => drop(assigned.remove(local)),
            Stmt::Set { local, .. } => drop(assigned.insert(*local)),
            Stmt::Scope(label, _) => by_label[label.index()].extend(&inner),
            Stmt::Loop(each) => {
                by_label[each.repeat.index()].extend(&inner);
                by_label[each.exit.index()].extend(&inner);
            }
            _ => {}
        }
        assigned.extend(inner);
    }
    assigned
}

struct Promote<'a> {
    map: Mapping<'a>,
    assigned: Vec<Vec<Local>>,
    current: Vec<Value>,
    undo: Vec<(Local, Value)>,
}

impl Promote<'_> {
    fn assign(&mut self, local: Local, value: Value) {
        self.undo.push((local, std::mem::replace(&mut self.current[local.index()], value)));
    }
}

impl<'a> Rewrite<'a> for Promote<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let new = match self.map.old.def(value).op {
            Op::Get(local) => self.map.b.term(self.current[local.index()]),
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }

    fn param_types(&mut self, label: Label) -> Vec<Type> {
        let locals = self.assigned[label.index()].iter().map(|local| self.map.old.locals[local.index()]);
        self.map.param_types(label).into_iter().chain(locals).collect()
    }

    fn send(&mut self, label: Label, args: &[Value]) -> Vec<Value> {
        let locals = self.assigned[label.index()].iter().map(|local| self.current[local.index()]);
        self.map.all(args).into_iter().chain(locals).collect()
    }

    fn receive(&mut self, label: Label, new: &[Value]) {
        let params = self.map.old.params(label);
        self.map.set_all(params, new);
        for (index, value) in new[params.len()..].iter().enumerate() {
            self.assign(self.assigned[label.index()][index], *value);
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Set { local, value, .. } => self.assign(*local, self.map.get(*value).value),
            Stmt::If(..) => {
                let mark = self.undo.len();
                self.copy_stmt(stmt);
                for (local, value) in self.undo.drain(mark..).rev() {
                    self.current[local.index()] = value;
                }
            }
            _ => self.copy_stmt(stmt),
        }
    }
}
