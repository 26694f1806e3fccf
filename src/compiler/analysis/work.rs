//! How much one cell computes, roughly in machine instructions.

use super::Ranges;
use crate::compiler::ir::{Block, Label, Loop, Program, Stmt};
use rustc_hash::FxHashSet;

/// A loop that may do more than this is too long to wait for.
const LONG_LOOP: f64 = 1e5;
/// The loops that the compiler writes are the math library's, and short.
const LIBRARY_REPEATS: f64 = 64.0;

/// `of_loop` gets a loop and the work of one iteration, and gives that of all.
pub fn work(program: &Program, block: &Block, of_loop: &mut impl FnMut(&Loop, f64) -> f64) -> f64 {
    let of_stmt = |stmt: &Stmt| {
        let inner = stmt.body().map_or(0.0, |body| 1.0 + work(program, body, of_loop));
        match stmt {
            Stmt::Let(value) => program.def(*value).op.cost() as f64,
            Stmt::Write { .. } => 4.0,
            Stmt::Atomic(_) => 24.0,
            Stmt::Loop(each) => of_loop(each, inner),
            _ => inner,
        }
    };
    block.stmts.iter().map(of_stmt).sum()
}

pub struct WorstCase {
    /// It is infinite where no counter bounds a loop.
    pub work: f64,
    /// By the labels that start them.
    pub long_loops: FxHashSet<Label>,
}

impl WorstCase {
    /// `program` is in machine types.
    pub fn of(program: &Program) -> Self {
        WorstCase::with_ranges(program, &Ranges::of(program))
    }

    pub fn with_ranges(program: &Program, ranges: &Ranges) -> Self {
        let mut long_loops = FxHashSet::default();
        let work = work(program, &program.body, &mut |each, once| {
            let most = if each.site.is_some() { f64::INFINITY } else { LIBRARY_REPEATS };
            let total = once * ranges.repeats(each).map_or(most, |repeats| most.min(repeats.most + 1.0));
            long_loops.extend((total > LONG_LOOP).then_some(each.repeat));
            total
        });
        WorstCase { work: 1.0 + work, long_loops }
    }
}
