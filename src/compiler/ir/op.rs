use super::{BufferId, Constant, Interface, Local, ParamId, Scalar, Type};
use super::{Element, Reduction};

/// Every operation is total, and changes nothing. `eval` is the definition of each; integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum Op {
    Const(Constant),
    /// A parameter, converted to the given type.
    Param(ParamId, Scalar),
    Thread(usize),
    /// A label's parameter, or a result of a native call.
    Join,
    Get(Local),
    /// Takes one index an axis, and gives 0 if any is out of range.
    Load(BufferId),
    /// Reads at a flat offset with no check. It stays below the branches that make it safe.
    Fetch(BufferId),
    /// As `Load`, from a private buffer, and so in order with the writes to it.
    Read(BufferId),

    Add,
    Sub,
    Mul,
    Div,
    /// JavaScript's `%` on floats.
    Rem,
    /// `a * b + c`, rounded once where the target can.
    MulAdd,
    Neg,
    Abs,
    /// On floats these two follow JavaScript for NaN and -0.
    Min,
    Max,
    /// `a < b ? a : b` on floats.
    Lesser,
    /// `a > b ? a : b` on floats.
    Greater,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Rounds halves to even.
    Nearest,
    Math(MathFn),
    /// A GPU's own version of a function, as accurate as its driver makes it.
    Estimate(MathFn),
    /// A float32 that stands in for a double, on a device with none. The cell stops if it may have lost digits.
    Unrounded,

    /// The bit operators also take floats, as bit patterns.
    And,
    Or,
    Xor,
    Not,
    /// Shift counts are from 0 to 31.
    Shl,
    Shr,
    ShrUnsigned,
    /// A divisor of 0 gives an unspecified value.
    DivUnsigned,
    RemUnsigned,
    /// The upper half of an unsigned product.
    MulHigh,

    Lt,
    Le,
    Eq,
    LtUnsigned,
    Select,
    /// A condition, with the hint that it is nearly always false.
    Rarely,

    /// From a signed integer or a float, to a float.
    Convert(Scalar),
    ConvertUnsigned(Scalar),
    /// A float to an integer, unspecified out of range.
    Truncate,
    /// As `Truncate`, but NaN and values out of range give `i32::MIN`, which no array has.
    Index,
    /// JavaScript's ToInt32.
    Wrap,
    /// The 32 bits of a float that hold its sign and exponent.
    TopBits,
    FromTopBits(Scalar),

    /// Lane IR: whether the run has been asked to stop by now.
    Stopped,
    /// Lane IR: 0, 1, 2, ...
    LaneIndex,
    /// Lane IR: a uniform value in every lane.
    Splat,
    /// Lane IR: whether any lane is true.
    Any,
    /// Lane IR: `Fetch` from a uniform offset on, at this distance from lane to lane.
    FetchStrided(BufferId, i32),
    /// Lane IR: `Fetch` of consecutive elements from a uniform offset on, 0 where a mask is false.
    FetchMasked(BufferId),
    /// Lane IR: consecutive elements of what `Stmt::Pack` copied from the buffer, from a uniform offset on.
    FetchPacked(BufferId),

    /// Shaders: the invocation's place in its work group, along an axis.
    Invocation(usize),
    /// Shaders: the work group's place in the dispatch, below `MOST_GROUPS`.
    WorkGroup(usize),
    /// Shaders: the other 32 bits of a double.
    LowBits,
    /// Shaders: a double from its low and its top bits.
    FromBits,
}

impl Op {
    /// Along each axis of one dispatch. Every driver allows so many.
    pub const MOST_GROUPS: usize = 65535;

    pub fn constant(self) -> Option<Constant> {
        match self {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The buffer that the operation reads.
    pub fn buffer(self) -> Option<BufferId> {
        match self {
            Op::Load(buffer)
            | Op::Fetch(buffer)
            | Op::Read(buffer)
            | Op::FetchStrided(buffer, _)
            | Op::FetchMasked(buffer)
            | Op::FetchPacked(buffer) => Some(buffer),
            _ => None,
        }
    }

    pub(super) fn result_type(self, operands: &[Type], interface: &Interface, locals: &[Type]) -> Type {
        let scalar = match self {
            Op::Get(local) => return locals[local.index()],
            Op::Const(constant) => constant.scalar,
            Op::Param(_, scalar) | Op::Convert(scalar) | Op::ConvertUnsigned(scalar) | Op::FromTopBits(scalar) => {
                scalar
            }
            _ if let Some(buffer) = self.buffer() => interface.buffer(buffer).element.scalar(),
            Op::Thread(_) | Op::LaneIndex | Op::Stopped | Op::Invocation(_) | Op::WorkGroup(_) => Scalar::I32,
            Op::FromBits => Scalar::F64,
            Op::Truncate | Op::Index | Op::Wrap | Op::TopBits | Op::LowBits => Scalar::I32,
            Op::Select => operands[1].scalar,
            _ if self.is_comparison() => Scalar::Bool,
            _ => operands[0].scalar,
        };
        let varying = match self {
            Op::LaneIndex | Op::Splat | Op::FetchStrided(..) | Op::FetchMasked(_) | Op::FetchPacked(_) => true,
            Op::Any => false,
            _ => operands.iter().any(|operand| operand.varying),
        };
        Type { scalar, varying }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Lt | Op::Le | Op::Eq | Op::LtUnsigned)
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Op::Add | Op::Mul | Op::Min | Op::Max | Op::And | Op::Or | Op::Xor | Op::Eq)
    }

    /// Whether the operation may run earlier than written, or where it would not have run.
    pub fn is_movable(self) -> bool {
        matches!(self, Op::Load(_)) || (self.buffer().is_none() && !matches!(self, Op::Get(_) | Op::Stopped))
    }

    /// A rough count of machine instructions, for choices that trade code size against branches.
    pub fn cost(self) -> usize {
        match self {
            Op::Const(_) | Op::Param(..) | Op::Thread(_) | Op::Join | Op::Get(_) => 0,
            Op::Math(_) | Op::Rem => 24,
            Op::Div | Op::Sqrt | Op::Estimate(_) | Op::DivUnsigned | Op::RemUnsigned => 6,
            _ if self.buffer().is_some() => 4,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum AtomicOp {
    Load,
    Add,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    /// These two and `Add` take an array of floats too, with an operand of its type. They then have no result.
    Min,
    Max,
}

impl AtomicOp {
    /// How it combines two numbers, unless it works on the bits of a word.
    pub fn on_numbers(self, element: Element) -> Option<Reduction> {
        match self {
            AtomicOp::Min => Some(Reduction::Min),
            AtomicOp::Max => Some(Reduction::Max),
            AtomicOp::Add if element.scalar().is_float() => Some(Reduction::Sum),
            _ => None,
        }
    }

    /// What `word` becomes, for the others.
    pub fn apply(self, word: i32, operand: i32, expected: i32) -> i32 {
        match self {
            AtomicOp::Add => word.wrapping_add(operand),
            AtomicOp::And => word & operand,
            AtomicOp::Or => word | operand,
            AtomicOp::Xor => word ^ operand,
            AtomicOp::Exchange => operand,
            AtomicOp::CompareExchange if word == expected => operand,
            AtomicOp::Load | AtomicOp::CompareExchange | AtomicOp::Min | AtomicOp::Max => word,
        }
    }
}

/// The functions of `Math` that the math library expands into simpler operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumIter))]
pub enum MathFn {
    #[default]
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atan2,
    Atanh,
    Cbrt,
    Cos,
    Cosh,
    Exp,
    Expm1,
    Hypot,
    Log,
    Log10,
    Log1p,
    Log2,
    Pow,
    Round,
    Sign,
    Sin,
    Sinh,
    Tan,
    Tanh,
}

impl MathFn {
    pub fn arity(self) -> usize {
        if matches!(self, MathFn::Atan2 | MathFn::Hypot | MathFn::Pow) { 2 } else { 1 }
    }
}
