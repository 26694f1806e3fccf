//! Moves the loops that do not depend on an axis to a program of their own, which lacks that axis.
//!
//! ```js
//! let sum = 0;
//! for (const value of a[y]) sum += value; // Nothing here depends on x.
//! return a[y][x] / sum;
//! ```
//!
//! The first program gives `sum` for each y, with its rows side by side as any other's cells are. The
//! second reads `sum[y]` in place of the loop.

use super::rewrite::{Mapping, Rewrite, rebuild};
use crate::compiler::analysis::{Fact, Invariance, WorstCase};
use crate::compiler::ir::*;

/// A loop that only some cells reach is run for all, and so must be sure to be no longer than this.
const MOST_NEEDLESS_WORK: f64 = 1e7;

pub struct Hoisted {
    pub axis: usize,
    /// Its output has length 1 along the axis. The real length is one more parameter, after all others.
    pub first: Program,
    /// Its new inputs, after all other buffers, are the first's outputs.
    pub second: Program,
}

pub fn hoist(old: &Program) -> Option<Hoisted> {
    if !old.body.any(&Stmt::is_users_loop) {
        return None;
    }
    (0..3).filter(|axis| old.interface.largest_output()[*axis] > 1.0).find_map(|axis| {
        let statements = Invariance::of(old, axis).statements;
        let hoist_those = |is_wanted: fn(&Stmt, bool) -> bool| {
            let wanted = statements.iter().filter(|(stmt, always_runs)| is_wanted(stmt, *always_runs));
            split(old, axis, &wanted.map(|(stmt, _)| *stmt).collect::<Vec<_>>())
        };
        let all = hoist_those(|_, _| true)?;
        if !all.first.body.may_trap() && WorstCase::of(&all.first).work <= MOST_NEEDLESS_WORK {
            return Some(all);
        }
        hoist_those(|_, always_runs| always_runs)
    })
}

/// `invariant` has all statements that its loops need.
fn split(old: &Program, axis: usize, invariant: &[&Stmt]) -> Option<Hoisted> {
    let has_loop =
        |stmt: &&&Stmt| stmt.is_users_loop() || stmt.body().is_some_and(|body| body.any(&Stmt::is_users_loop));
    let exits: Vec<Label> = invariant.iter().filter(has_loop).filter_map(|stmt| stmt.exit()).collect();
    if exits.is_empty() {
        return None;
    }
    // One loop's result may be needed only by the next loop. A trial shows which the second program reads.
    let results: Vec<Value> = exits.iter().flat_map(|exit| old.params(*exit)).copied().collect();
    let (trial, first_new) = (second_program(old, axis, &exits, &results), old.interface.buffers.len());
    let is_read = |(position, _): &(usize, &Value)| trial.loads(BufferId::new(first_new + position)).next().is_some();
    let passed: Vec<Value> = results.iter().enumerate().filter(is_read).map(|(_, result)| *result).collect();
    (!passed.is_empty()).then(|| Hoisted {
        axis,
        first: first_program(old, axis, invariant, &passed),
        second: second_program(old, axis, &exits, &passed),
    })
}

fn first_program(old: &Program, axis: usize, invariant: &[&Stmt], passed: &[Value]) -> Program {
    struct First<'a> {
        map: Mapping<'a>,
        /// The parameter that had the axis's length, and the one that has it now.
        length: [ParamId; 2],
    }

    impl<'a> Rewrite<'a> for First<'a> {
        fn map(&mut self) -> &mut Mapping<'a> {
            &mut self.map
        }

        fn define(&mut self, value: Value) {
            let new = match self.map.old.def(value).op {
                Op::Param(param, scalar) if param == self.length[0] => {
                    self.map.b.apply(Op::Param(self.length[1], scalar), &[])
                }
                _ => self.map.copy(value),
            };
            self.map.set(value, new);
        }
    }

    rebuild(old, |map| {
        let (b, size) = (map.b, ParamId::OUTPUT_SIZE[axis]);
        let length = b.edit_interface(|interface| {
            let fact = std::mem::replace(&mut interface.params[size.index()], Fact::exactly(1.0));
            let length = interface.add_param(fact);
            for buffer in &mut interface.buffers {
                if buffer.kind == BufferKind::Shared {
                    *buffer = Buffer::unused();
                }
                buffer
                    .extents
                    .iter_mut()
                    .filter(|extent| **extent == Extent::Param(size))
                    .for_each(|extent| *extent = Extent::Param(length));
            }
            interface.outputs = passed.iter().map(|result| Output::plain(Element::of(old.scalar(*result)))).collect();
            interface.report = None;
            length
        });
        let mut first = First { map, length: [size, length] };
        invariant.iter().for_each(|stmt| first.stmt(stmt));
        let stored = |result: &Value| match first.map.get(*result) {
            truth if truth.scalar() == Scalar::Bool => truth.select(b.constant(1), 0).value,
            number => number.value,
        };
        b.jump(Program::ROOT, &passed.iter().map(stored).collect::<Vec<_>>());
    })
}

fn second_program(old: &Program, axis: usize, exits: &[Label], passed: &[Value]) -> Program {
    struct Second<'a> {
        map: Mapping<'a>,
        exits: &'a [Label],
    }

    impl<'a> Rewrite<'a> for Second<'a> {
        fn map(&mut self) -> &mut Mapping<'a> {
            &mut self.map
        }

        fn stmt(&mut self, stmt: &'a Stmt) {
            if !stmt.exit().is_some_and(|exit| self.exits.contains(&exit)) {
                self.copy_stmt(stmt);
            }
        }
    }

    rebuild(old, |mut map| {
        let (b, axes) = (map.b, [2, 1, 0].into_iter().filter(|other| *other != axis));
        let extents: Vec<Extent> = axes.clone().map(|other| Extent::Param(ParamId::OUTPUT_SIZE[other])).collect();
        let indices: Vec<Value> = axes.map(|other| b.apply(Op::Thread(other), &[]).value).collect();
        for result in exits.iter().flat_map(|exit| old.params(*exit)) {
            let (scalar, mut new) = (old.scalar(*result), b.zero(old.scalar(*result)));
            if passed.contains(result) {
                let buffer = Buffer {
                    name: "hoisted".into(),
                    element: Element::of(scalar),
                    extents: extents.clone(),
                    kind: BufferKind::Input,
                };
                let stored = b.apply(Op::Load(b.edit_interface(|interface| interface.add_buffer(buffer))), &indices);
                new = if scalar == Scalar::Bool { stored.eq(1) } else { stored };
            }
            map.set(*result, new);
        }
        Second { map, exits }.block(&old.body);
    })
}
