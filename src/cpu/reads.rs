//! Puts the reads of lane IR in the form and at the place that cost the fewest registers.

use crate::compiler::ir::*;
use std::collections::BTreeMap;

/// Bounds the search through an offset's operands, which may share theirs.
const DEEPEST_OFFSET: usize = 10;

/// An offset as a constant plus a multiple of each of some values. The arithmetic wraps, so any order is exact.
#[derive(Default)]
struct Sum {
    constant: i32,
    factors: BTreeMap<Value, i32>,
}

impl Sum {
    fn add(&mut self, term: Term<'_>, factor: i32, depth: usize) {
        let def = term.builder.def(term.value);
        let operand = |index: usize| term.builder.term(def.args[index]);
        match def.op {
            Op::Const(constant) => self.constant = self.constant.wrapping_add(constant.int().wrapping_mul(factor)),
            Op::Add | Op::Sub if depth < DEEPEST_OFFSET => {
                self.add(operand(0), factor, depth + 1);
                self.add(operand(1), if def.op == Op::Add { factor } else { factor.wrapping_neg() }, depth + 1);
            }
            Op::Mul if let Some(constant) = operand(1).constant().filter(|_| depth < DEEPEST_OFFSET) => {
                self.add(operand(0), factor.wrapping_mul(constant.int()), depth + 1)
            }
            _ => {
                let known = self.factors.entry(term.value).or_default();
                *known = known.wrapping_add(factor);
            }
        }
    }
}

/// `offset` with its constant last, so that reads near each other share a register and differ in a
/// displacement: `(y + 2) * 100 + (x + 1)` becomes `(y * 100 + x) + 201`. The other terms are in the
/// order in which they were made, so those that are older than a loop are added up before it.
pub fn with_constant_last(offset: Term<'_>) -> Term<'_> {
    let (b, mut sum) = (offset.builder, Sum::default());
    sum.add(offset, 1, 0);
    sum.factors.into_iter().fold(b.constant(0), |total, (value, factor)| total + b.term(value) * factor) + sum.constant
}

/// Moves each read down to its first use, though never past a branch, a loop or a write. Stacked rows
/// would otherwise all read before any of them computes.
pub fn delay_reads(defs: &[Def], block: &mut Block) {
    let mut waiting: Vec<Value> = Vec::new();
    for mut stmt in std::mem::take(&mut block.stmts) {
        let needed: Vec<Value> = match &mut stmt {
            Stmt::Let(value) => waiting.extract_if(.., |read| defs[value.index()].args.contains(read)).collect(),
            Stmt::If(_, body) | Stmt::Scope(_, body) | Stmt::Loop(Loop { body, .. }) => {
                delay_reads(defs, body);
                std::mem::take(&mut waiting)
            }
            _ => std::mem::take(&mut waiting),
        };
        block.stmts.extend(needed.into_iter().map(Stmt::Let));
        match stmt {
            Stmt::Let(value) if defs[value.index()].op.buffer().is_some() => waiting.push(value),
            _ => block.stmts.push(stmt),
        }
    }
    block.stmts.extend(waiting.into_iter().map(Stmt::Let));
}
