//! Several rows in one step, for a program that has no branch and no loop. A 3 by 3 stencil reads
//! 9 vectors for one row, but only 18 for four. What it computes from each of them is shared too.

use super::lanes::{Analysis, Lanes, Plan};
use super::reads::with_constant_last;
use crate::compiler::analysis::{Invariance, feeding};
use crate::compiler::ir::*;
use crate::compiler::passes::rebuild;
use rustc_hash::FxHashMap;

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
    let clamps = clamps_of_rows(old, &by_row);
    let mut program = rebuild(old, |mut map| {
        let (b, mut all_results, mut is_clamped) = (map.b, Vec::new(), map.b.constant(false));
        b.edit_interface(|interface| interface.outputs = interface.outputs.repeat(plan.rows));
        for row in 0..plan.rows as i32 {
            for value in &computed {
                let (copy, op) = (map.copy(*value), old.def(*value).op);
                if let Some([moving, bound]) =
                    clamps.get(value).map(|operands| operands.map(|operand| map.get(operand)))
                {
                    is_clamped = is_clamped | if op == Op::Min { bound.lt(moving) } else { moving.lt(bound) };
                    map.set(*value, moving);
                    continue;
                }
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
        // An interior body gives up if what is rare happens, so this never changes a result.
        all_results[0] = b.term(all_results[0]).unless(is_clamped.unary(Op::Rarely), 0).value;
        b.jump(Program::ROOT, &all_results);
    });
    compute_eagerly(&mut program, plan);
    program
}

/// Each `min` or `max` that keeps a row's index in range, with that index and its bound. Away from the top and
/// the bottom it does nothing. Without it, one row's `min(y + 1, last)` is the next row's `y`, and they share that read.
fn clamps_of_rows(program: &Program, by_row: &Invariance) -> FxHashMap<Value, [Value; 2]> {
    let (along_x, computed) = (Invariance::of(program, 0), program.computed());
    let loads = computed.iter().map(|value| program.def(*value)).filter(|def| matches!(def.op, Op::Load(_)));
    let feeds_index =
        feeding(program, loads.flat_map(|def| def.args).collect(), |value| program.def(value).op.buffer().is_none());
    let clamp = |value: Value| {
        let Def { op: Op::Min | Op::Max, args, ty } = *program.def(value) else { return None };
        let is_of_row = ty.scalar == Scalar::I32 && feeds_index[value.index()] && along_x.holds_for(&[value]);
        let mut orders = [[args[0], args[1]], [args[1], args[0]]].into_iter();
        let operands = orders.find(|[moving, bound]| !by_row.holds_for(&[*moving]) && by_row.holds_for(&[*bound]))?;
        is_of_row.then_some((value, operands))
    };
    computed.iter().copied().filter_map(clamp).collect()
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
