//! How far a program has come, and what it may contain there.

use super::{Op, Scalar, Stmt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// From the front end. Doubles stand for JavaScript's numbers, and a loop may never end.
    #[default]
    Source,
    /// Each number has a machine type. From here on, range analysis follows only integers, so that no
    /// proof depends on how a device rounds.
    Typed,
    /// Only the operations that machines have are left. Engines take this.
    Machine,
    /// The CPU engine's loop over a row, with this many cells in a step.
    Lanes(usize),
    /// One invocation of a compute shader, in a work group of this size. It stores its own results.
    Shader([usize; 3]),
}

impl Stage {
    pub fn has_lanes(self) -> bool {
        matches!(self, Stage::Lanes(_))
    }

    pub fn is_shader(self) -> bool {
        matches!(self, Stage::Shader(_))
    }

    /// `operand` is the type of the first operand, if there is one.
    pub(super) fn allows(self, op: Op, operand: Option<Scalar>) -> bool {
        let has_javascript_math = matches!(self, Stage::Source | Stage::Typed);
        match op {
            Op::Math(_) | Op::Rem | Op::Wrap => has_javascript_math,
            Op::Unrounded => self == Stage::Typed,
            Op::Min | Op::Max => has_javascript_math || operand == Some(Scalar::I32),
            Op::Estimate(_) => !self.has_lanes(),
            Op::Fetch(_) => !has_javascript_math,
            Op::Invocation(_) | Op::WorkGroup(_) | Op::LowBits | Op::FromBits => self.is_shader(),
            Op::Thread(_) => !self.has_lanes() && !self.is_shader(),
            Op::Load(_) | Op::Read(_) | Op::Rarely => !self.has_lanes(),
            Op::Stopped | Op::LaneIndex | Op::Splat | Op::Any => self.has_lanes(),
            Op::FetchStrided(..) | Op::FetchMasked(_) | Op::FetchPacked(_) => self.has_lanes(),
            _ => true,
        }
    }

    pub(super) fn allows_statement(self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Native { .. } | Stmt::Write { .. } => !self.has_lanes(),
            Stmt::Store { .. } => self.has_lanes() || self.is_shader(),
            Stmt::Pack { .. } => self.has_lanes(),
            Stmt::Barrier => self.is_shader(),
            _ => true,
        }
    }
}
