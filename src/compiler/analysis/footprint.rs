//! Which part of each input a part of the output reads.
//!
//! For `a[Math.max(y - 1, 0)][x] + a[y + 1][x]`, rows 10 to 19 of the output read rows 9 to 20 of `a`.
//! The arithmetic that leads to each read's outermost index is kept, and is done again on
//! intervals for each question. Whatever else it uses, such as a loop's counter or a number from an
//! array, may be anything that range analysis allows.

use super::{Fact, Ranges, transfer};
use crate::compiler::ir::*;
use std::ops::Range;

/// An operation whose operands are positions in `Footprints::terms`.
struct IndexTerm {
    op: Op,
    /// Empty if only `anywhere` is known.
    operands: Vec<usize>,
    /// What holds in every cell.
    anywhere: Fact,
    is_boolean: bool,
}

pub struct Footprints {
    /// Each comes after its operands.
    terms: Vec<IndexTerm>,
    /// By buffer: the terms that are its reads' outermost indices.
    indices: Vec<Vec<usize>>,
    /// By buffer: its outermost extent.
    extents: Vec<Extent>,
}

impl Footprints {
    /// `program` has machine types, and reads its inputs with `Op::Load` alone.
    pub fn of(program: &Program) -> Footprints {
        let (computed, ranges, buffers) = (program.computed(), Ranges::of(program), &program.interface.buffers);
        let is_followed = |value: Value| {
            let def = program.def(value);
            let is_whole = |value: &Value| !program.scalar(*value).is_float();
            def.op.buffer().is_none() && is_whole(&value) && def.args.iter().all(is_whole)
        };
        let mut is_needed = vec![false; program.defs.len()];
        for value in computed.iter().rev() {
            let def = program.def(*value);
            if let Op::Load(_) = def.op {
                is_needed[def.args[0].index()] = true;
            } else if is_needed[value.index()] && is_followed(*value) {
                def.args.iter().for_each(|arg| is_needed[arg.index()] = true);
            }
        }

        // Constants and the parameters of labels have no statement, and no operands.
        let given = (0..program.defs.len())
            .map(Value::new)
            .filter(|value| matches!(program.def(*value).op, Op::Const(_) | Op::Join));
        let (mut terms, mut positions) = (Vec::new(), vec![0; program.defs.len()]);
        for value in given.chain(computed.iter().copied()).filter(|value| is_needed[value.index()]) {
            let def = program.def(value);
            let operands = def.args.iter().filter(|_| is_followed(value)).map(|arg| positions[arg.index()]).collect();
            positions[value.index()] = terms.len();
            terms.push(IndexTerm {
                op: def.op,
                operands,
                anywhere: ranges.fact(value),
                is_boolean: def.ty.scalar == Scalar::Bool,
            });
        }
        let mut indices = vec![Vec::new(); buffers.len()];
        for def in computed.iter().map(|value| program.def(*value)) {
            if let Op::Load(buffer) = def.op
                && !indices[buffer.index()].contains(&positions[def.args[0].index()])
            {
                indices[buffer.index()].push(positions[def.args[0].index()]);
            }
        }
        Footprints { terms, indices, extents: buffers.iter().map(|buffer| buffer.extents[0]).collect() }
    }

    /// What the cells read whose coordinate on `axis` is in `rows`, which is not empty.
    pub fn of_rows<'a>(&'a self, params: &'a [f64], axis: usize, rows: Range<usize>) -> Footprint<'a> {
        let mut facts: Vec<Fact> = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let operand = |index: usize| facts[term.operands[index.min(term.operands.len() - 1)]];
            let fact = match term.op {
                Op::Thread(own) if own == axis => Fact::whole(rows.start as f64, rows.end as f64 - 1.0),
                Op::Thread(other) => Fact::whole(0.0, params[ParamId::OUTPUT_SIZE[other].index()] - 1.0),
                Op::Param(param, Scalar::I32) if Fact::exactly(params[param.index()]).fits(Fact::I32) => {
                    Fact::whole(params[param.index()], params[param.index()])
                }
                // An operand with no numbers is in code that these cells do not reach.
                _ if term.operands.is_empty() || term.operands.iter().any(|at| !facts[*at].has_numbers()) => {
                    term.anywhere
                }
                Op::Select => match operand(0).single() {
                    Some(condition) => operand(if condition == 0.0 { 2 } else { 1 }),
                    None => operand(1).join(operand(2)),
                },
                op if op.is_comparison() => transfer::comparison(op, operand(0), operand(1)),
                op if term.is_boolean => transfer::boolean(op, operand(0), operand(1)),
                op => within_one_period(op, operand(0), operand(1))
                    .unwrap_or_else(|| transfer::integer(op, operand(0), operand(1))),
            };
            facts.push(fact.within(term.anywhere.lo, term.anywhere.hi));
        }
        Footprint { of: self, params, facts }
    }
}

pub struct Footprint<'a> {
    of: &'a Footprints,
    params: &'a [f64],
    /// By term.
    facts: Vec<Fact>,
}

impl Footprint<'_> {
    /// The bytes that each read takes of a buffer that has `size` of them. A read out of range takes none.
    pub fn bytes(&self, buffer: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
        let extent = match self.of.extents[buffer] {
            Extent::Fixed(length) => f64::from(length),
            Extent::Param(param) => self.params[param.index()],
        };
        let pitch = size / extent as usize;
        let inside = self.of.indices[buffer].iter().map(move |term| self.facts[*term].within(0.0, extent - 1.0));
        inside.filter(Fact::has_numbers).map(move |rows| rows.lo as usize * pitch..(rows.hi as usize + 1) * pitch)
    }
}

/// `a % b` or `a & b`, where that only takes the same multiple of a period away from every `a`.
fn within_one_period(op: Op, a: Fact, b: Fact) -> Option<Fact> {
    let period = match op {
        Op::RemUnsigned if a.lo >= 0.0 => b.single().filter(|period| *period > 0.0)?,
        Op::And => b.single().filter(|mask| *mask >= 0.0 && (*mask as u32 + 1).is_power_of_two())? + 1.0,
        _ => return None,
    };
    let start = (a.lo / period).floor() * period;
    (a.hi < start + period).then(|| Fact::whole(a.lo - start, a.hi - start))
}
