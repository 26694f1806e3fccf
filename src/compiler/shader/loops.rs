//! Workarounds for drivers that get loops wrong.

use super::dispatch::hidden_zero;
use super::{Added, Binding, STATUS_LOOPS_CUT, add_stored};
use crate::compiler::analysis::Ranges;
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, map_values, rebuild};

/// llvmpipe's `LP_MAX_TGSI_LOOP_ITERATIONS`, less a margin for loops of its own.
const LOOP_BUDGET: f64 = 65000.0;

/// Once the budget is spent, every loop ends after one iteration. So a shader that may spend it ends with this:
///
/// ```glsl
/// int count = 0;
/// while (count < zero + 2) count++;
/// if (count != 2) status = LOOPS_CUT;
/// ```
pub fn report_cuts(old: Program, added: &mut Added) -> Program {
    struct Copy<'a>(Mapping<'a>);

    impl<'a> Rewrite<'a> for Copy<'a> {
        fn map(&mut self) -> &mut Mapping<'a> {
            &mut self.0
        }
    }

    if iterations(&old.body, &Ranges::of(&old)) < LOOP_BUDGET {
        return old;
    }
    rebuild(&old, |map| {
        let b = map.b;
        // An invocation leaves only at its end.
        Copy(map).stmts(&old.body.stmts);
        let [repeat, exit] = [(); 2].map(|()| b.label([Scalar::I32.into()]));
        let count = b.repeat([repeat, exit], &[b.constant(0).value], None, |count| {
            b.jump_if((hidden_zero(b) + 2).le(count[0]), exit, count);
            b.jump(repeat, &[(b.term(count[0]) + 1).value]);
        });
        let known = added.iter().find(|(_, binding)| *binding == Binding::Status).map(|(id, _)| *id);
        let status = known.unwrap_or_else(|| add_stored(b, "status", Element::I32, Binding::Status, added));
        b.only_if(!b.term(count[0]).eq(2), || b.store(status, b.constant(0), b.constant(STATUS_LOOPS_CUT as i32)));
        b.jump(Program::ROOT, &[]);
    })
}

/// llvmpipe fills a vector with one row of a work group. Where the row is shorter, the spare lanes go on counting
/// x, and they keep loops running though they store nothing. What was proved of x is false there, so a loop may
/// never end. This makes each of them a copy of a real invocation.
pub fn tame_spare_lanes(old: Program) -> Program {
    /// The floats in the widest vector.
    const MOST_LANES: usize = 16;
    let Stage::Shader([width @ ..MOST_LANES, ..]) = old.stage else { return old };
    if !old.body.any(&|stmt| matches!(stmt, Stmt::Loop(_))) {
        return old;
    }
    map_values(&old, |map, value| {
        let is_x = map.old.def(value).op == Op::Invocation(0);
        is_x.then(|| map.copy(value).min(hidden_zero(map.b) + (width as i32 - 1)))
    })
}

/// The most loop iterations that one invocation can run.
fn iterations(block: &Block, ranges: &Ranges) -> f64 {
    let of_stmt = |stmt: &Stmt| {
        let inner = stmt.body().map_or(0.0, |body| iterations(body, ranges));
        match stmt {
            Stmt::Loop(each) => {
                ranges.repeats(each).map_or(f64::INFINITY, |repeats| (repeats.most + 1.0) * (inner + 1.0))
            }
            Stmt::Native { .. } => f64::INFINITY,
            _ => inner,
        }
    };
    block.stmts.iter().map(of_stmt).sum()
}

/// Mesa 22's llvmpipe masks writes to variables, but not values that it has in registers. So this can give
/// an element from after the invocation's `break`:
///
/// ```glsl
/// for (;;) { last = values[at++]; if (last > 16) break; }
/// ```
///
/// Each loop therefore starts with an exit that is never taken: `if (zero == 1) break;`. Nothing in the body
/// then dominates what follows the loop, and its values must leave through variables.
pub fn seal(old: &Program) -> Program {
    struct Seal<'a>(Mapping<'a>);

    impl<'a> Rewrite<'a> for Seal<'a> {
        fn map(&mut self) -> &mut Mapping<'a> {
            &mut self.0
        }

        fn stmt(&mut self, stmt: &'a Stmt) {
            let (b, Stmt::Loop(each)) = (self.0.b, stmt) else { return self.copy_stmt(stmt) };
            let zeros: Vec<Value> = self.param_types(each.exit).iter().map(|ty| b.zero(ty.scalar).value).collect();
            let [repeat, exit] = [each.repeat, each.exit].map(|label| self.open_label(label));
            let results = b.repeat([repeat, exit], &self.0.all(&each.init), each.site, |variables| {
                // Each loop has its own test, or an outer one's would prove it false.
                b.jump_if(hidden_zero(b).eq(repeat.index() as i32), exit, &zeros);
                self.receive(each.repeat, variables);
                self.block(&each.body);
            });
            self.receive(each.exit, &results);
        }
    }

    rebuild(old, |map| Seal(map).block(&old.body))
}
