//! Reduces long rows of light cells as they are computed, so that they are never stored.
//!
//! A row is split into sixteen strands, each of which takes every sixteenth cell. The strands are the cells of the new
//! program, so a vector's lanes read adjacent elements. For a sum along x on an output of `[w, h]`, its output is `[16, h]`:
//!
//! ```js
//! let sum = 0; // a double
//! for (let x = this.thread.x; x < w; x += 16) sum += cell(x, this.thread.y);
//! ```
//!
//! A very long row is first cut into segments, along z, so that threads can share it. `finish` combines it all.

use super::rewrite::{Mapping, rebuild};
use super::sweep::{cell_at, counted, move_size};
use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;

const STRANDS: usize = 16;
const SEGMENT: usize = 1 << 14;
/// With more operations than this, storing a cell and reading it back is a small part of its time.
const MOST_OPERATIONS: usize = 32;

/// Whether a cell is light, and has no effects, since a few are computed twice. It must not clamp or wrap around
/// either: an engine runs such a row's interior apart from its ends, and a strand passes through both.
pub fn suits(source: &Program) -> bool {
    let is_plain =
        |stmt: &Stmt| matches!(stmt, Stmt::Let(value) if !matches!(source.def(*value).op, Op::Min | Op::Max | Op::Rem));
    let stmts = &source.body.stmts;
    stmts.len() <= MOST_OPERATIONS && stmts.iter().all(is_plain) && source.interface.shared_buffers().next().is_none()
}

/// The size of the new program's output. The old width must be at least sixteen.
pub fn size([width, height, depth]: [f64; 3]) -> [f64; 3] {
    [STRANDS as f64, height * depth, (width / SEGMENT as f64).ceil()]
}

/// The new program's parameters are its own size, the old one's others, and then the old size.
pub fn apply(how: Reduction, old: &Program) -> Program {
    rebuild(old, |map| {
        let b = map.b;
        let (old_size, site) = b.edit_interface(|interface| {
            interface
                .outputs
                .iter_mut()
                .for_each(|output| *output = Output { element: Element::F64, reduce: None, ..*output });
            let least = size([0, 1, 2].map(|axis| interface.params[axis].lo.max(1.0)));
            let most = size([0, 1, 2].map(|axis| interface.params[axis].hi));
            move_size(interface, [0, 1, 2].map(|axis| Fact::whole(least[axis], most[axis].min(Fact::I32.hi))))
        });
        let [width, height, _] = old_size.map(|param| b.extent(Extent::Param(param)));
        let [strand, row, segment] = [0, 1, 2].map(|axis| b.apply(Op::Thread(axis), &[]));
        let [y, z] = [Op::RemUnsigned, Op::DivUnsigned].map(|op| row.binary(op, height));
        let (start, step) = (segment * SEGMENT as i32, STRANDS as i32);
        let length = (width - start).min(SEGMENT as i32);
        let turns = length.binary(Op::DivUnsigned, b.constant(step));
        let take = |x, outcomes: &[_]| -> Vec<_> {
            let numbers = cell_at(Mapping::new(old, b), [x, y, z], old_size);
            let pairs = outcomes.iter().zip(numbers);
            pairs.map(|(outcome, number)| combine(how, *outcome, number.convert(Scalar::F64))).collect()
        };

        let identities = vec![b.constant(Constant::of(Scalar::F64, how.identity())); old.interface.outputs.len()];
        let so_far = counted(b, site, turns, identities, |turn, so_far| take(start + turn * step + strand, &so_far));
        // Up to fifteen cells are left. A last turn ends where the segment does, and leaves out those that are done.
        let x = start + length - step + strand;
        let is_done = x.lt(start + turns * step);
        let outcomes = so_far.iter().zip(take(x, &so_far)).map(|(before, after)| is_done.select(*before, after));
        b.jump(Program::ROOT, &outcomes.map(|outcome| outcome.value).collect::<Vec<_>>());
    })
}

fn combine<'b>(how: Reduction, a: Term<'b>, b: Term<'b>) -> Term<'b> {
    match how {
        Reduction::Sum => a + b,
        Reduction::Min => a.min(b),
        Reduction::Max => a.max(b),
    }
}

/// From an output of the new program to a number for each row.
pub fn finish(how: Reduction, outcomes: &[f64], rows: usize) -> Vec<f64> {
    let mut totals = vec![how.identity(); rows];
    for segment in outcomes.as_chunks::<STRANDS>().0.chunks(rows) {
        for (total, strands) in totals.iter_mut().zip(segment) {
            *total = match how {
                Reduction::Sum => *total + strands.iter().sum::<f64>(),
                _ => strands.iter().fold(*total, |all, strand| how.combine(all, *strand)),
            };
        }
    }
    totals
}
