//! Operator syntax over the builder, so that formulas in IR read as formulas.

use super::{Builder, Constant, Op, Scalar, Value};
use std::ops;

#[derive(Clone, Copy)]
pub struct Term<'b> {
    pub builder: &'b Builder,
    pub value: Value,
}

/// An operand. A Rust number takes the type of the term that it is combined with.
pub trait IntoTerm<'b>: Copy {
    fn like(self, other: Term<'b>) -> Term<'b>;
}

impl<'b> IntoTerm<'b> for Term<'b> {
    fn like(self, _: Term<'b>) -> Term<'b> {
        self
    }
}

impl<'b> IntoTerm<'b> for Value {
    fn like(self, other: Term<'b>) -> Term<'b> {
        other.builder.term(self)
    }
}

impl<'b> IntoTerm<'b> for f64 {
    fn like(self, other: Term<'b>) -> Term<'b> {
        other.builder.constant(Constant::of(other.scalar(), self))
    }
}

impl<'b> IntoTerm<'b> for i32 {
    fn like(self, other: Term<'b>) -> Term<'b> {
        f64::from(self).like(other)
    }
}

macro_rules! methods {
    ($($unary:ident => $unary_op:ident),*; $($binary:ident => $binary_op:ident),*) => {
        $(pub fn $unary(self) -> Self {
            self.unary(Op::$unary_op)
        })*
        $(pub fn $binary(self, other: impl IntoTerm<'b>) -> Self {
            self.binary(Op::$binary_op, other)
        })*
    };
}

impl<'b> Term<'b> {
    pub fn scalar(self) -> Scalar {
        self.builder.def(self.value).ty.scalar
    }

    pub fn constant(self) -> Option<Constant> {
        self.builder.def(self.value).op.constant()
    }

    pub fn unary(self, op: Op) -> Self {
        self.builder.apply(op, &[self.value])
    }

    pub fn binary(self, op: Op, other: impl IntoTerm<'b>) -> Self {
        self.builder.apply(op, &[self.value, other.like(self).value])
    }

    methods! {
        abs => Abs, sqrt => Sqrt, floor => Floor, nearest => Nearest, top_bits => TopBits;
        min => Min, max => Max, lt => Lt, le => Le, eq => Eq, below => LtUnsigned, shr_unsigned => ShrUnsigned
    }

    pub fn gt(self, other: impl IntoTerm<'b>) -> Self {
        other.like(self).lt(self)
    }

    pub fn ge(self, other: impl IntoTerm<'b>) -> Self {
        other.like(self).le(self)
    }

    pub fn is_nan(self) -> Self {
        !self.eq(self)
    }

    pub fn convert(self, to: Scalar) -> Self {
        self.unary(Op::Convert(to))
    }

    /// `self ? yes : no`.
    pub fn select(self, yes: Term<'b>, no: impl IntoTerm<'b>) -> Self {
        self.builder.apply(Op::Select, &[self.value, yes.value, no.like(yes).value])
    }

    /// `self`, or `replacement` where `condition` holds.
    pub fn unless(self, condition: Term<'b>, replacement: impl IntoTerm<'b>) -> Self {
        condition.select(replacement.like(self), self)
    }

    /// The sign bit of a float, as 0 or -0.
    pub fn sign_bit(self) -> Self {
        self & -0.0
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident => $op:ident),*) => {$(
        impl<'b, T: IntoTerm<'b>> ops::$trait<T> for Term<'b> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'b> ops::$trait<Term<'b>> for f64 {
            type Output = Term<'b>;

            fn $method(self, other: Term<'b>) -> Term<'b> {
                self.like(other).binary(Op::$op, other)
            }
        }
    )*};
}

operators! {
    Add add => Add, Sub sub => Sub, Mul mul => Mul, Div div => Div,
    BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor, Shl shl => Shl, Shr shr => Shr
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
