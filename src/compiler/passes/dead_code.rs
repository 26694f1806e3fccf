//! Removes values, label parameters and whole scopes that no result depends on.

use crate::compiler::analysis::feeding;
use crate::compiler::ir::*;
use rustc_hash::FxHashSet;

pub fn remove_dead_code(program: &mut Program) {
    // Dropping a scope frees its conditions, which one more round collects.
    for _ in 0..2 {
        let mut roots = program.params(Program::ROOT).to_vec();
        collect_roots(&program.body, &mut roots);
        let live = feeding(program, roots, |_| true);
        let live_defs = program.defs.iter().zip(&live).filter(|(_, is_live)| **is_live);
        let read = live_defs.filter_map(|(def, _)| def.op.buffer()).collect();
        let mut pruning = Pruning {
            live: &live,
            read,
            labels: &program.labels,
            depths: vec![0; program.labels.len()],
            dropped_scope: false,
        };
        pruning.block(&mut program.body, 1);
        let dropped_scope = pruning.dropped_scope;
        program.labels.iter_mut().for_each(|params| params.retain(|param| live[param.index()]));
        if !dropped_scope {
            break;
        }
    }
}

fn collect_roots(block: &Block, roots: &mut Vec<Value>) {
    for stmt in &block.stmts {
        match stmt {
            Stmt::If(value, _) | Stmt::Set { value, .. } => roots.push(*value),
            Stmt::Native { args, .. } => roots.extend(args),
            Stmt::Atomic(atomic) => roots.extend(atomic.args),
            Stmt::Pack { args, .. } => roots.extend(args),
            Stmt::Store { offset, value, .. } => roots.extend([offset, value]),
            _ => {}
        }
        if let Some(body) = stmt.body() {
            collect_roots(body, roots);
        }
    }
    if let End::Trap(_, detail) = block.end {
        roots.push(detail);
    }
}

struct Pruning<'a> {
    live: &'a [bool],
    /// Writes to other buffers are dead.
    read: FxHashSet<BufferId>,
    labels: &'a [Vec<Value>],
    /// How deeply each label is nested. The root has 0.
    depths: Vec<usize>,
    dropped_scope: bool,
}

impl Pruning<'_> {
    fn retain_args(&self, label: Label, args: &mut Vec<Value>) {
        let mut params = self.labels[label.index()].iter();
        args.retain(|_| params.next().is_some_and(|param| self.live[param.index()]));
    }

    /// Gives the depth of the outermost label that the block reaches, or 0 if it has an effect.
    fn block(&mut self, block: &mut Block, depth: usize) -> usize {
        let mut reach = usize::MAX;
        block.stmts.retain_mut(|stmt| {
            let stmt_reach = match stmt {
                Stmt::Let(value) => return self.live[value.index()],
                Stmt::Write { buffer, .. } if !self.read.contains(buffer) => return false,
                Stmt::Atomic(Atomic { result, .. }) => {
                    *result = result.filter(|result| self.live[result.index()]);
                    0
                }
                Stmt::Set { .. }
                | Stmt::Native { .. }
                | Stmt::Store { .. }
                | Stmt::Write { .. }
                | Stmt::Pack { .. }
                | Stmt::Barrier => 0,
                Stmt::If(_, body) => self.block(body, depth),
                Stmt::Scope(label, body) => {
                    self.depths[label.index()] = depth;
                    let inner = self.block(body, depth + 1);
                    if inner >= depth && !self.labels[label.index()].iter().any(|param| self.live[param.index()]) {
                        self.dropped_scope = true;
                        return false;
                    }
                    inner
                }
                Stmt::Loop(each) => {
                    self.depths[each.repeat.index()] = depth;
                    self.depths[each.exit.index()] = depth;
                    self.retain_args(each.repeat, &mut each.init);
                    // A loop that the user wrote may never end, which is an error to report.
                    self.block(&mut each.body, depth + 1).min(if each.site.is_some() { 0 } else { depth })
                }
            };
            reach = reach.min(stmt_reach);
            true
        });
        match &mut block.end {
            End::Jump(label, args) => {
                self.retain_args(*label, args);
                reach.min(self.depths[label.index()])
            }
            End::Trap(..) => 0,
            End::Unreachable => reach,
        }
    }
}
