//! Lane analysis: how each value differs between the adjacent cells of one step.

use crate::compiler::analysis::{Ranges, feeding};
use crate::compiler::ir::*;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Lane `n` holds the first lane's value plus `n` times this.
    Stride(i32),
    Varying,
}

pub const UNIFORM: Lanes = Lanes::Stride(0);

/// Small enough that the bytes between a step's first and last lanes fit a displacement.
pub const MAX_STRIDE: u32 = 1 << 20;

/// Which cells are adjacent lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Those along this axis. The axes before it have length 1.
    Along(usize),
    /// Those that follow each other in memory, since a row is too short to fill a vector.
    Flat,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub layout: Layout,
    pub lanes: usize,
    /// The rows that one step covers.
    pub rows: usize,
    /// The axis along which those rows follow each other: 1 for y, or 2 for z.
    pub stack_axis: usize,
    /// An interior body takes only full steps, and may assume that a step crosses no edge: no
    /// index leaves its array, is clamped or wraps around, and nothing rare happens. It checks that, and gives up if not.
    pub is_interior: bool,
}

pub struct Analysis {
    /// They take longer to find than the lanes do, and no plan changes them. So all analyses of a program share them.
    pub ranges: Rc<Ranges>,
    lanes: Vec<Option<Lanes>>,
    /// Labels that the lanes of a step may reach at different times.
    divergent: Vec<bool>,
    /// Labels whose construct has a jump to further out.
    leaky: Vec<bool>,
    /// Values at which an interior step may still give up, since it has changed nothing shared.
    may_assume: Vec<bool>,
}

impl Analysis {
    pub fn of(program: &Program, plan: Plan) -> Analysis {
        Analysis::with_ranges(program, &Rc::new(Ranges::of(program)), plan)
    }

    pub fn with_ranges(program: &Program, ranges: &Rc<Ranges>, plan: Plan) -> Analysis {
        let computed = program.computed();
        let indices = computed
            .iter()
            .map(|value| program.def(*value))
            .filter(|def| matches!(def.op, Op::Load(_)))
            .flat_map(|def| def.args);
        let mut walk = Walk {
            program,
            plan,
            feeds_index: feeding(program, indices.collect(), |value| program.def(value).op.buffer().is_none()),
            from_join: program.defs.iter().map(|def| def.op == Op::Join).collect(),
            found: Analysis {
                ranges: ranges.clone(),
                lanes: program.defs.iter().map(|def| def.op.constant().map(|_| UNIFORM)).collect(),
                divergent: vec![false; program.labels.len()],
                leaky: vec![false; program.labels.len()],
                may_assume: vec![false; program.defs.len()],
            },
            open: Vec::new(),
            changed: true,
        };
        for value in computed {
            walk.from_join[value.index()] = program.def(value).args.iter().any(|arg| walk.from_join[arg.index()]);
        }
        let is_atomic = |stmt: &Stmt| matches!(stmt, Stmt::Atomic(_));
        let (mut is_clean, has_atomics) = (plan.is_interior, program.body.any(&is_atomic));
        program.body.visit(&mut |stmt| match stmt {
            Stmt::Let(value) => walk.found.may_assume[value.index()] = is_clean,
            Stmt::Loop(each) if has_atomics && is_clean => is_clean = !each.body.any(&is_atomic),
            _ => is_clean &= !is_atomic(stmt),
        });
        while std::mem::take(&mut walk.changed) {
            walk.block(&program.body);
        }
        walk.found
    }

    pub fn lanes(&self, value: Value) -> Lanes {
        self.lanes[value.index()].unwrap_or(UNIFORM)
    }

    pub fn may_assume(&self, value: Value) -> bool {
        self.may_assume[value.index()]
    }

    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent[label.index()]
    }

    pub fn is_leaky(&self, label: Label) -> bool {
        self.leaky[label.index()]
    }
}

enum Open {
    Label(Label),
    VaryingIf,
}

struct Walk<'a> {
    program: &'a Program,
    plan: Plan,
    feeds_index: Vec<bool>,
    /// Values that depend on a loop's variable, or on a branch.
    from_join: Vec<bool>,
    found: Analysis,
    open: Vec<Open>,
    changed: bool,
}

impl Walk<'_> {
    fn block(&mut self, block: &Block) {
        for stmt in &block.stmts {
            let (open, body) = match stmt {
                Stmt::Let(value) => {
                    self.found.lanes[value.index()] = Some(self.compute(*value));
                    continue;
                }
                Stmt::If(condition, body) => {
                    ((self.found.lanes(*condition) != UNIFORM).then_some(Open::VaryingIf), body)
                }
                Stmt::Scope(label, body) => (Some(Open::Label(*label)), body),
                Stmt::Loop(each) => {
                    self.pass(each.repeat, &each.init);
                    (Some(Open::Label(each.exit)), &each.body)
                }
                Stmt::Atomic(Atomic { result: Some(result), .. }) => {
                    self.found.lanes[result.index()] = Some(Lanes::Varying);
                    continue;
                }
                _ => continue,
            };
            let depth = self.open.len();
            self.open.extend(open);
            self.block(body);
            self.open.truncate(depth);
        }
        if let End::Jump(label, args) = &block.end {
            // A loop's way back is not among `open`: all lanes that take it take it together.
            if let Some(target) = self.open.iter().rposition(|open| matches!(open, Open::Label(open) if open == label))
            {
                let mut leaves_lanes_behind = false;
                for crossed in &self.open[target + 1..] {
                    leaves_lanes_behind |= match crossed {
                        Open::VaryingIf => true,
                        Open::Label(crossed) => {
                            self.found.leaky[crossed.index()] = true;
                            self.found.divergent[crossed.index()]
                        }
                    };
                }
                if leaves_lanes_behind {
                    self.changed |= !std::mem::replace(&mut self.found.divergent[label.index()], true);
                }
            }
            self.pass(*label, args);
        }
    }

    fn pass(&mut self, label: Label, args: &[Value]) {
        for (param, arg) in self.program.params(label).iter().zip(args) {
            let (before, arriving) = (self.found.lanes[param.index()], self.found.lanes(*arg));
            let agrees = !self.found.is_divergent(label) && before.is_none_or(|before| before == arriving);
            let after = Some(if agrees { arriving } else { Lanes::Varying });
            self.changed |= before != after;
            self.found.lanes[param.index()] = after;
        }
    }

    fn compute(&self, value: Value) -> Lanes {
        let def = self.program.def(value);
        if let Op::Thread(axis) = def.op {
            return match self.plan.layout {
                Layout::Along(along) => Lanes::Stride(i32::from(axis == along)),
                Layout::Flat => Lanes::Varying,
            };
        }
        match def.op {
            Op::Rarely if self.found.may_assume(value) => return UNIFORM,
            Op::Read(_) => return Lanes::Varying,
            _ => {}
        }
        let mut strides = [0; 4];
        for (stride, arg) in strides.iter_mut().zip(def.args) {
            let Lanes::Stride(known) = self.found.lanes(arg) else { return Lanes::Varying };
            *stride = known;
        }
        if strides == [0; 4] {
            return UNIFORM;
        }
        let stride = self
            .linear(def, strides)
            .or_else(|| self.found.may_assume(value).then(|| self.assumed(value, def, strides))?);
        stride.filter(|stride| stride.unsigned_abs() <= MAX_STRIDE).map_or(Lanes::Varying, Lanes::Stride)
    }

    fn linear(&self, def: &Def, [a, b, c, _]: [i32; 4]) -> Option<i32> {
        let constant = || self.program.constant(def.args[1]).map(Constant::int);
        match def.op {
            Op::Add => Some(a + b),
            Op::Sub => Some(a - b),
            Op::Neg | Op::Not => Some(-a),
            Op::Mul => a.checked_mul(constant()?),
            Op::Shl => a.checked_mul(1i32.wrapping_shl(constant()? as u32)),
            Op::Select if b == c => Some(b),
            Op::Eq if a == b => Some(0),
            _ => None,
        }
    }

    /// What holds away from edges. `vectorize` emits the check for each of these.
    fn assumed(&self, value: Value, def: &Def, [a, b, c, _]: [i32; 4]) -> Option<i32> {
        let for_index = self.feeds_index[value.index()];
        let second = def.args.get(1).map(|arg| self.found.ranges.fact(*arg))?;
        // Most steps must fit within one period.
        let is_long =
            |period: f64| for_index && a > 0 && b == 0 && period >= 4.0 * f64::from(a) * self.plan.lanes as f64;
        match def.op {
            // In a loop, some iteration is likely to split the lanes of every step.
            Op::Lt | Op::Le | Op::Eq if a == b || for_index || !self.from_join[value.index()] => Some(0),
            // The compiler uses this one to ask whether an index is in range.
            Op::LtUnsigned if b == 0 && !self.from_join[value.index()] => Some(0),
            Op::Min | Op::Max if for_index && (a == 0 || b == 0) => Some(a + b),
            Op::Select if for_index && (b == 0 || c == 0) => Some(b + c),
            Op::RemUnsigned if is_long(second.hi) => Some(a),
            Op::DivUnsigned if is_long(second.hi) => Some(0),
            Op::And
                if second.single().is_some_and(|mask| is_long(mask + 1.0) && (mask as u32 + 1).is_power_of_two()) =>
            {
                Some(a)
            }
            Op::Shr | Op::ShrUnsigned if second.single().is_some_and(|count| is_long(count.exp2())) => Some(0),
            _ => None,
        }
    }
}
