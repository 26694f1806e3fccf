//! Several rows in one step, for a program that has no branch and no loop. A 3 by 3 stencil reads
//! 9 vectors for one row, but only 18 for four. What it computes from each of them is shared too.

use super::lanes::{Analysis, Lanes, Plan};
use super::reads::with_constant_last;
use crate::compiler::analysis::Invariance;
use crate::compiler::ir::*;
use crate::compiler::passes::rebuild;

/// Whether it reads an array at more than one distance from the cell's row.
pub fn is_stencil(program: &Program) -> bool {
    if !program.body.stmts.iter().all(|stmt| matches!(stmt, Stmt::Let(_))) {
        return false;
    }
    let by_row = Invariance::of(program, 1);
    (0..program.interface.buffers.len()).map(BufferId::new).any(|buffer| {
        let row_index = |load: &Def| load.args.iter().copied().find(|index| !by_row.holds_for(&[*index]));
        let rows: Vec<Value> = program.loads(buffer).filter_map(row_index).collect();
        rows.iter().any(|row| *row != rows[0])
    })
}

/// As `stacking::stack_rows`, along y. The builder finds what the rows share.
pub fn stack_stencil(old: &Program, plan: Plan) -> Program {
    let End::Jump(_, results) = &old.body.end else { unreachable!("a program with no branch gives its results") };
    let (by_row, computed) = (Invariance::of(old, 1), old.computed());
    let mut program = rebuild(old, |mut map| {
        let (b, mut all_results) = (map.b, Vec::new());
        b.edit_interface(|interface| interface.outputs = interface.outputs.repeat(plan.rows));
        for row in 0..plan.rows as i32 {
            for value in &computed {
                let (copy, op) = (map.copy(*value), old.def(*value).op);
                let is_index = copy.scalar() == Scalar::I32 && !by_row.holds_for(&[*value]);
                map.set(
                    *value,
                    match op {
                        Op::Thread(1) => copy + row,
                        // `2 * (y + 1)` and `2 * y + 2` must become one value.
                        Op::Add | Op::Sub | Op::Mul if is_index => with_constant_last(copy),
                        _ => copy,
                    },
                );
            }
            all_results.extend(map.all(results));
        }
        b.jump(Program::ROOT, &all_results);
    });
    compute_eagerly(&mut program, plan);
    program
}

/// Moves each operation on vectors up to where its last operand is made. Every row then uses a read
/// as soon as the first has made it, and only the rows' running sums stay in registers.
fn compute_eagerly(program: &mut Program, plan: Plan) {
    let (computed, along_x) = (program.computed(), Analysis::of(program, plan));
    let mut users = vec![Vec::new(); program.defs.len()];
    for value in computed.iter().filter(|value| along_x.lanes(**value) == Lanes::Varying) {
        let def = program.def(*value);
        def.args.iter().filter(|_| def.op.buffer().is_none()).for_each(|arg| users[arg.index()].push(*value));
    }
    let mut is_made: Vec<bool> = program.defs.iter().map(|def| def.op.constant().is_some()).collect();
    program.body.stmts.clear();
    for next in computed {
        let mut ready = vec![next];
        while let Some(value) = ready.pop() {
            let has_operands = program.def(value).args.iter().all(|arg| is_made[arg.index()]);
            if has_operands && !std::mem::replace(&mut is_made[value.index()], true) {
                program.body.stmts.push(Stmt::Let(value));
                ready.extend(users[value.index()].iter().rev());
            }
        }
    }
}
