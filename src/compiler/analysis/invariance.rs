//! What is the same in all cells that differ only along one axis.

use crate::compiler::ir::*;

pub struct Invariance<'a> {
    is_invariant: Vec<bool>,
    /// The largest statements that use only invariant values, change no memory, and jump only to their
    /// own labels. They are in program order, each with whether every cell runs it.
    pub statements: Vec<(&'a Stmt, bool)>,
    program: &'a Program,
    axis: usize,
}

impl<'a> Invariance<'a> {
    pub fn of(program: &'a Program, axis: usize) -> Self {
        let is_invariant = program.defs.iter().map(|def| def.op.constant().is_some()).collect();
        let mut found = Invariance { is_invariant, statements: Vec::new(), program, axis };
        found.search(&program.body, true);
        found
    }

    pub fn holds_for(&self, values: &[Value]) -> bool {
        values.iter().all(|value| self.is_invariant[value.index()])
    }

    fn search(&mut self, block: &'a Block, always_runs: bool) {
        for stmt in &block.stmts {
            if self.examine(stmt, &mut Vec::new()) {
                self.statements.push((stmt, always_runs));
            } else if let Some(body) = stmt.body() {
                labels_of(stmt).into_iter().for_each(|label| self.mark(label, false));
                self.search(body, false);
            }
        }
    }

    fn mark(&mut self, label: Label, is_invariant: bool) {
        for param in self.program.params(label) {
            self.is_invariant[param.index()] = is_invariant;
        }
    }

    /// Whether `stmt` is invariant, if it may also jump to the labels in `inner`. It counts a loop's
    /// own variables as invariant, since every cell would take them through the same values. If the
    /// answer is no, `search` takes that back.
    fn examine(&mut self, stmt: &Stmt, inner: &mut Vec<Label>) -> bool {
        let body = match stmt {
            Stmt::Let(value) => {
                let def = self.program.def(*value);
                let is_invariant = def.op != Op::Thread(self.axis) && def.op.is_movable() && self.holds_for(&def.args);
                self.is_invariant[value.index()] = is_invariant;
                return is_invariant;
            }
            Stmt::If(condition, body) if self.holds_for(&[*condition]) && !inner.is_empty() => body,
            Stmt::Scope(_, body) => body,
            Stmt::Loop(each) if self.holds_for(&each.init) => &each.body,
            _ => return false,
        };
        let depth = inner.len();
        for label in labels_of(stmt) {
            self.mark(label, true);
            inner.push(label);
        }
        let is_invariant = body.stmts.iter().all(|stmt| self.examine(stmt, inner))
            && match &body.end {
                End::Jump(label, args) => inner.contains(label) && self.holds_for(args),
                End::Trap(..) | End::Unreachable => true,
            };
        inner.truncate(depth);
        is_invariant
    }
}

fn labels_of(stmt: &Stmt) -> Vec<Label> {
    match stmt {
        Stmt::Scope(label, _) => vec![*label],
        Stmt::Loop(each) => vec![each.repeat, each.exit],
        _ => Vec::new(),
    }
}
