//! Loops that give the same results in every cell of a row run once for the row.
//!
//! ```js
//! let sum = 0;
//! for (const value of a[y]) sum += value; // Nothing here depends on x.
//! return a[y][x] / sum;
//! ```
//!
//! The loop is not moved. The first step that reaches it runs it and keeps its results, and later
//! steps use those. So a loop that no cell reaches never runs, and one that fails does so where it stood.

use super::lanes::Layout;
use super::vectorize::Vectorizer;
use crate::compiler::ir::*;
use crate::compiler::passes::Rewrite;
use rustc_hash::FxHashMap;

/// The variables that carry one loop's results from step to step.
#[derive(Clone)]
pub struct Kept {
    is_known: Local,
    results: Vec<Local>,
}

/// Declares the variables for each such loop, by its exit. This must come before the loop over steps.
pub fn declare(b: &Builder, program: &Program, layout: Layout) -> FxHashMap<Label, Kept> {
    let is_constant = program.defs.iter().map(|def| def.op.constant().is_some()).collect();
    let mut search = Search { program, layout, is_constant, loops: Vec::new() };
    search.find_in(&program.body);
    let zero = |scalar: Scalar| b.declare(scalar, b.constant(Constant::of(scalar, 0.0)));
    let kept = |exit: Label| Kept {
        is_known: zero(Scalar::Bool),
        results: program.params(exit).iter().map(|result| zero(program.scalar(*result))).collect(),
    };
    search.loops.iter().map(|exit| (*exit, kept(*exit))).collect()
}

struct Search<'a> {
    program: &'a Program,
    layout: Layout,
    /// By value: whether it is the same wherever in the row it is computed.
    is_constant: Vec<bool>,
    loops: Vec<Label>,
}

impl Search<'_> {
    fn find_in(&mut self, block: &Block) {
        for stmt in &block.stmts {
            let is_constant = self.examine(stmt, &mut Vec::new());
            match stmt {
                Stmt::Loop(each) if is_constant => {
                    // The math library's loops are for rare arguments, and not worth the variables.
                    self.loops.extend(each.site.map(|_| each.exit));
                    continue;
                }
                Stmt::Loop(each) => [each.repeat, each.exit].into_iter().for_each(|label| self.mark(label, false)),
                Stmt::Scope(label, _) => self.mark(*label, is_constant),
                _ => {}
            }
            if let Some(body) = stmt.body() {
                self.find_in(body);
            }
        }
    }

    fn mark(&mut self, label: Label, is_constant: bool) {
        for param in self.program.params(label) {
            self.is_constant[param.index()] = is_constant;
        }
    }

    fn are_constant(&self, values: &[Value]) -> bool {
        values.iter().all(|value| self.is_constant[value.index()])
    }

    /// Whether `stmt` uses only constants of the row, changes no memory, and jumps only to its own
    /// labels and those in `inner`. It counts a loop's own variables as constants, since every cell
    /// would take them through the same values. If the answer is no, `find_in` takes that back.
    fn examine(&mut self, stmt: &Stmt, inner: &mut Vec<Label>) -> bool {
        let (labels, body) = match stmt {
            Stmt::Let(value) => {
                let def = self.program.def(*value);
                let is_constant = match def.op {
                    Op::Thread(axis) => matches!(self.layout, Layout::Along(along) if along != axis),
                    op => op.is_movable() && self.are_constant(&def.args),
                };
                self.is_constant[value.index()] = is_constant;
                return is_constant;
            }
            Stmt::If(condition, body) if self.are_constant(&[*condition]) => (vec![], body),
            Stmt::Scope(label, body) => (vec![*label], body),
            Stmt::Loop(each) if self.are_constant(&each.init) => (vec![each.repeat, each.exit], &each.body),
            _ => return false,
        };
        let depth = inner.len();
        labels.iter().for_each(|label| self.mark(*label, true));
        inner.extend(labels);
        let is_constant = body.stmts.iter().all(|stmt| self.examine(stmt, inner))
            && match &body.end {
                End::Jump(label, args) => inner.contains(label) && self.are_constant(args),
                End::Trap(..) | End::Unreachable => true,
            };
        inner.truncate(depth);
        is_constant
    }
}

impl<'a> Vectorizer<'a> {
    /// `stmt` is a loop that ends at `exit`.
    pub fn once_a_row(&mut self, stmt: &'a Stmt, exit: Label, Kept { is_known, results }: Kept) {
        let (b, known) = (self.map.b, self.map.b.label([]));
        b.scope(known, || {
            b.jump_if(b.get(is_known), known, &[]);
            self.construct(stmt, exit);
            for (local, result) in results.iter().zip(self.map.old.params(exit)) {
                b.set(*local, self.map.get(*result));
            }
            b.set(is_known, b.constant(true));
            b.jump(known, &[]);
        });
        let results: Vec<Value> = results.iter().map(|local| b.get(*local).value).collect();
        self.receive(exit, &results);
    }
}
