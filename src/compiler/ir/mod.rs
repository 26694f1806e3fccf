//! The typed IR: structured SSA in which every block ends in a jump to an enclosing label.
//!
//! A value is visible only after its definition, in its own block and the blocks nested in it.
//! Anything that outlives a scope or a loop therefore passes through a label's parameters.

mod builder;
mod constant;
mod eval;
mod fold;
mod interface;
mod interpret;
mod op;
#[cfg(test)]
mod parse;
mod print;
pub mod report;
mod site;
mod stage;
mod term;
mod verify;

pub use builder::Builder;
pub use constant::Constant;
pub use eval::eval;
pub use interface::*;
pub use interpret::{interpret, interpret_briefly};
pub use op::{AtomicOp, MathFn, Op};
#[cfg(test)]
pub use parse::parse;
pub use site::{Fault, Site};
pub use stage::Stage;
pub use term::{IntoTerm, Term};
pub use verify::verify;

use std::collections::BTreeSet;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    Value,
    /// The target of jumps: the end of a scope, or the start or end of a loop.
    Label,
    /// A mutable variable. The `promote` pass turns all of them into values.
    Local,
    BufferId,
    /// A number that is the same for every cell and given at each call.
    ParamId
}

impl ParamId {
    pub const OUTPUT_SIZE: [ParamId; 3] = [ParamId(0), ParamId(1), ParamId(2)];
    pub const RANDOM_SEED: [ParamId; 2] = [ParamId(3), ParamId(4)];
    /// Parameters from this index on belong to the kernel's inputs.
    pub const FIRST_INPUT: usize = 5;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Scalar {
    #[default]
    Bool,
    I32,
    F32,
    F64,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }
}

/// `varying` is set only in lane IR, for values that differ between the cells of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub varying: bool,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Type { scalar, varying: false }
    }
}

pub type Args = tinyvec::ArrayVec<[Value; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct Def {
    pub op: Op,
    pub args: Args,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    /// Computes a value here. Constants and label parameters need no statement.
    Let(Value),
    /// With `declares`, the local is dead before this statement and after its block.
    Set {
        local: Local,
        value: Value,
        declares: bool,
    },
    /// The block never falls through, so what follows it is the `else`.
    If(Value, Block),
    Scope(Label, Block),
    Loop(Loop),
    Native {
        function: usize,
        args: Vec<Value>,
        results: Vec<Value>,
    },
    /// Sets an element of a private buffer. An index out of range does nothing.
    Write {
        buffer: BufferId,
        index: Value,
        value: Value,
    },
    Atomic(Atomic),
    /// Writes with no check. In lane IR it writes every lane, from a uniform `offset` on, or each at its own.
    Store {
        to: Sink,
        offset: Value,
        value: Value,
    },
    /// Lane IR: copies part of a buffer for `Op::FetchPacked`. `cpu::packing::Request` explains the operands.
    Pack {
        buffer: BufferId,
        args: [Value; 6],
    },
    /// Shaders: waits until the whole work group is here, and shows it what each invocation has stored in its buffers.
    Barrier,
}

#[derive(Clone, Copy, Debug)]
pub enum Sink {
    /// One of the numbers that a cell gives.
    Channel(usize),
    Buffer(BufferId),
}

/// Changes a word of a shared buffer. An index out of range does nothing, and gives 0.
#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub op: AtomicOp,
    pub buffer: BufferId,
    /// The index, the operand, and the word that `CompareExchange` expects.
    pub args: [Value; 3],
    /// The word as it was before, if anything uses it.
    pub result: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// Only the end of `body` itself may jump here.
    pub repeat: Label,
    pub exit: Label,
    pub init: Vec<Value>,
    pub body: Block,
    /// An index into `Interface::sites`, for loops that the user wrote.
    pub site: Option<usize>,
}

impl Loop {
    /// The values of the next iteration, if there can be one.
    pub fn carried(&self) -> Option<&[Value]> {
        match &self.body.end {
            End::Jump(label, args) if *label == self.repeat => Some(args),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum End {
    Jump(Label, Vec<Value>),
    Trap(Trap, Value),
    Unreachable,
}

/// Why a program stopped without results. The number is the status that engines report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Trap {
    /// The detail is the loop's site.
    LoopLimit = 1,
    /// Lane IR: an assumption failed in a step. The detail is where its first cell is in the outputs.
    Retry = 2,
    /// `Interface::report` has the details.
    Reported = 3,
    /// Lane IR: the run was asked to stop.
    Stopped = 4,
    /// The detail is a site, which has the error.
    Failed = 5,
    /// A whole number grew too long for float32, on a device with no doubles.
    NeedsDoubles = 6,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub stage: Stage,
    pub interface: Interface,
    pub defs: Vec<Def>,
    /// The parameters of each label.
    pub labels: Vec<Vec<Value>>,
    pub locals: Vec<Type>,
    pub body: Block,
}

impl Program {
    /// A jump here ends the cell, and its arguments are the results.
    pub const ROOT: Label = Label(0);

    pub fn def(&self, value: Value) -> &Def {
        &self.defs[value.index()]
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.def(value).ty.scalar
    }

    pub fn params(&self, label: Label) -> &[Value] {
        &self.labels[label.index()]
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        self.def(value).op.constant()
    }

    /// For each label parameter, the values that may arrive in it.
    pub fn incoming(&self) -> Vec<Vec<Value>> {
        let mut incoming = vec![Vec::new(); self.defs.len()];
        self.body.visit_jumps(&mut |label, args| {
            for (param, arg) in self.params(label).iter().zip(args) {
                incoming[param.index()].push(*arg);
            }
        });
        incoming
    }

    /// The reads of an input or a table.
    pub fn loads(&self, buffer: BufferId) -> impl Iterator<Item = &Def> {
        self.computed().into_iter().map(|value| self.def(value)).filter(move |def| def.op == Op::Load(buffer))
    }

    pub fn buffers_read(&self) -> BTreeSet<BufferId> {
        self.computed().into_iter().filter_map(|value| self.def(value).op.buffer()).collect()
    }

    /// Every computed value, in program order.
    pub fn computed(&self) -> Vec<Value> {
        let mut values = Vec::new();
        self.body.visit(&mut |stmt| {
            if let Stmt::Let(value) = stmt {
                values.push(*value);
            }
        });
        values
    }
}

impl Stmt {
    /// Whether it changes memory.
    pub fn has_effect(&self) -> bool {
        matches!(self, Stmt::Write { .. } | Stmt::Atomic(_) | Stmt::Store { .. } | Stmt::Pack { .. } | Stmt::Barrier)
    }

    pub fn is_users_loop(&self) -> bool {
        matches!(self, Stmt::Loop(each) if each.site.is_some())
    }

    /// The label at the end of a scope or a loop.
    pub fn exit(&self) -> Option<Label> {
        match self {
            Stmt::Scope(label, _) | Stmt::Loop(Loop { exit: label, .. }) => Some(*label),
            _ => None,
        }
    }

    pub fn body(&self) -> Option<&Block> {
        match self {
            Stmt::If(_, body) | Stmt::Scope(_, body) | Stmt::Loop(Loop { body, .. }) => Some(body),
            _ => None,
        }
    }
}

impl Block {
    /// Visits every statement, nested ones too, in program order.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Stmt)) {
        for stmt in &self.stmts {
            visitor(stmt);
            if let Some(body) = stmt.body() {
                body.visit(visitor);
            }
        }
    }

    pub fn any(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| test(stmt) || stmt.body().is_some_and(|body| body.any(test)))
    }

    /// Whether some path through it ends in a trap.
    pub fn may_trap(&self) -> bool {
        matches!(self.end, End::Trap(..)) || self.stmts.iter().filter_map(Stmt::body).any(Block::may_trap)
    }

    /// Visits every jump, counting the entry to a loop as one.
    pub fn visit_jumps<'a>(&'a self, visitor: &mut impl FnMut(Label, &'a [Value])) {
        for stmt in &self.stmts {
            if let Stmt::Loop(each) = stmt {
                visitor(each.repeat, &each.init);
            }
            if let Some(body) = stmt.body() {
                body.visit_jumps(visitor);
            }
        }
        if let End::Jump(label, args) = &self.end {
            visitor(*label, args);
        }
    }
}
