//! Backward questions: which values flow into a given kind of use?

use super::{Fact, Kind, Ranges};
use crate::compiler::ir::{MathFn, Op, Program, Stmt, Value};

/// Marks `uses` and everything that they are computed from, stopping where `follows` is false.
pub fn feeding(program: &Program, uses: Vec<Value>, follows: impl Fn(Value) -> bool) -> Vec<bool> {
    let incoming = program.incoming();
    let mut written = vec![Vec::new(); program.interface.buffers.len()];
    program.body.visit(&mut |stmt| {
        if let Stmt::Write { buffer, index, value } = stmt {
            written[buffer.index()].extend([*index, *value]);
        }
    });
    let mut marked = vec![false; program.defs.len()];
    let mut pending = uses;
    while let Some(value) = pending.pop() {
        if !marked[value.index()] && follows(value) {
            marked[value.index()] = true;
            pending.extend(program.def(value).args.iter().chain(&incoming[value.index()]));
            if let Op::Read(buffer) = program.def(value).op {
                pending.append(&mut written[buffer.index()]);
            }
        }
    }
    marked
}

/// Marks the values for which `starts` holds and all that is computed from them, stopping where `follows` is false.
fn fed_by(program: &Program, starts: impl Fn(Value) -> bool, follows: impl Fn(Value) -> bool) -> Vec<bool> {
    let mut marked = vec![false; program.defs.len()];
    let mut pending: Vec<Value> = (0..program.defs.len()).map(Value::new).filter(|value| starts(*value)).collect();
    if pending.is_empty() {
        return marked;
    }
    let mut sources = program.incoming();
    let mut written = vec![Vec::new(); program.interface.buffers.len()];
    program.body.visit(&mut |stmt| {
        if let Stmt::Write { buffer, value, .. } = stmt {
            written[buffer.index()].push(*value);
        }
    });
    let mut users = vec![Vec::new(); program.defs.len()];
    for (index, def) in program.defs.iter().enumerate() {
        match def.op {
            Op::Read(buffer) => sources[index].extend(&written[buffer.index()]),
            Op::Load(_) => {}
            _ => sources[index].extend(def.args),
        }
        sources[index].iter().for_each(|source| users[source.index()].push(Value::new(index)));
    }
    while let Some(value) = pending.pop() {
        if follows(value) && !std::mem::replace(&mut marked[value.index()], true) {
            pending.extend(&users[value.index()]);
        }
    }
    marked
}

/// Marks what is whole whenever the arguments that are only sometimes whole are so, and depends on one of them.
pub fn sometimes_whole(program: &Program, ranges: &Ranges) -> Vec<bool> {
    let is_either = |value: Value| ranges.fact(value).kind == Kind::Unknown;
    fed_by(program, |value| matches!(program.def(value).op, Op::Param(..)) && is_either(value), is_either)
}

/// Marks the whole numbers that have no bound because they come from rounding a float that has none. They are
/// no more exact than that float was, unlike those that are counted or added up.
pub fn rounded_floats(program: &Program, ranges: &Ranges) -> Vec<bool> {
    let has_no_bound =
        |value: Value| program.scalar(value).is_float() && ranges.fact(value).magnitude() >= Fact::EXACT_IN_F64;
    let rounds =
        |value: Value| matches!(program.def(value).op, Op::Floor | Op::Ceil | Op::Trunc | Op::Math(MathFn::Round));
    fed_by(program, rounds, has_no_bound)
}

/// For each parameter, whether being whole can matter: it reaches an index, a bit operator, a
/// remainder, a rounding or a comparison. Others are plain floats, whose value never costs a compile.
pub fn params_used_as_integers(program: &Program) -> Vec<bool> {
    let computed = program.computed();
    let is_use = |op: Op| {
        op.is_comparison()
            || matches!(op, Op::Index | Op::Wrap | Op::Rem | Op::Floor | Op::Ceil | Op::Trunc | Op::Math(MathFn::Round))
    };
    let uses = computed
        .iter()
        .map(|value| program.def(*value))
        .filter(|def| is_use(def.op))
        .flat_map(|def| def.args)
        .collect();
    let marked = feeding(program, uses, |value| match program.def(value).op {
        Op::Math(function) => matches!(function, MathFn::Pow | MathFn::Round),
        Op::Sqrt => false,
        Op::Add | Op::Sub | Op::Mul | Op::Div => {
            let is_fraction =
                |arg: &Value| program.constant(*arg).is_some_and(|constant| constant.number().fract() != 0.0);
            !program.def(value).args.iter().any(is_fraction)
        }
        _ => true,
    });
    let mut used = vec![false; program.interface.params.len()];
    for value in computed {
        if let Op::Param(param, scalar) = program.def(value).op {
            used[param.index()] |= marked[value.index()] || !scalar.is_float();
        }
    }
    used
}
