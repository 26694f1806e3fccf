use crate::compiler::ir::{Element, Scalar};

/// Whether a number is whole. Later variants say less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Whole, unless it is infinite or NaN.
    Whole,
    /// Made from quotients or elements of float arrays, so it may well be whole.
    Unknown,
    /// Made from a fraction or a transcendental function.
    Fraction,
}

/// The values that something may take. With `lo > hi` it takes none, except perhaps NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    pub lo: f64,
    pub hi: f64,
    pub kind: Kind,
    pub nan: bool,
    pub negative_zero: bool,
}

impl Fact {
    pub const NONE: Fact = Fact::whole(f64::INFINITY, f64::NEG_INFINITY);
    pub const BOOL: Fact = Fact::whole(0.0, 1.0);
    pub const I32: Fact = Fact::whole(i32::MIN as f64, i32::MAX as f64);
    pub const U32: Fact = Fact::whole(0.0, u32::MAX as f64);
    pub const ANY: Fact =
        Fact { lo: f64::NEG_INFINITY, hi: f64::INFINITY, kind: Kind::Fraction, nan: true, negative_zero: true };

    /// Floats hold every whole number up to these.
    pub const EXACT_IN_F32: f64 = (1u64 << 24) as f64;
    pub const EXACT_IN_F64: f64 = (1u64 << 53) as f64;

    pub const fn whole(lo: f64, hi: f64) -> Fact {
        Fact { lo, hi, kind: Kind::Whole, nan: false, negative_zero: false }
    }

    pub fn exactly(number: f64) -> Fact {
        if number.is_nan() {
            return Fact { nan: true, ..Fact::NONE };
        }
        let kind = if number.trunc() == number { Kind::Whole } else { Kind::Fraction };
        Fact { lo: number, hi: number, kind, nan: false, negative_zero: number == 0.0 && number.is_sign_negative() }
    }

    pub fn of_scalar(scalar: Scalar) -> Fact {
        match scalar {
            Scalar::Bool => Fact::BOOL,
            Scalar::I32 => Fact::I32,
            Scalar::F32 | Scalar::F64 => Fact::ANY,
        }
    }

    pub fn of_element(element: Element) -> Fact {
        match element {
            Element::I8 => Fact::whole(-128.0, 127.0),
            Element::U8 => Fact::whole(0.0, 255.0),
            Element::I16 => Fact::whole(-32768.0, 32767.0),
            Element::U16 => Fact::whole(0.0, 65535.0),
            Element::I32 | Element::U32 => Fact::I32,
            Element::F32 | Element::F64 => Fact { kind: Kind::Unknown, ..Fact::ANY },
        }
    }

    pub fn has_numbers(&self) -> bool {
        self.lo <= self.hi
    }

    pub fn includes(&self, number: f64) -> bool {
        self.lo <= number && number <= self.hi
    }

    pub fn magnitude(&self) -> f64 {
        if self.has_numbers() { self.lo.abs().max(self.hi.abs()) } else { 0.0 }
    }

    /// Whether the sign bit can be set.
    pub fn may_be_negative(&self) -> bool {
        self.lo < 0.0 || self.negative_zero
    }

    /// The only value possible.
    pub fn single(&self) -> Option<f64> {
        (self.lo == self.hi && !self.nan && !self.negative_zero).then_some(self.lo + 0.0)
    }

    /// A whole number that JavaScript holds exactly, so wrapping integers give its low 32 bits.
    pub fn is_integer(&self) -> bool {
        self.kind == Kind::Whole && !self.nan && self.magnitude() < Fact::EXACT_IN_F64
    }

    /// Whether this is an integer that `range`, such as `Fact::I32`, holds.
    pub fn fits(&self, range: Fact) -> bool {
        self.is_integer() && range.lo <= self.lo && self.hi <= range.hi
    }

    pub fn fits_32_bits(&self) -> bool {
        self.fits(Fact::I32) || self.fits(Fact::U32)
    }

    pub fn join(self, other: Fact) -> Fact {
        Fact {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            kind: self.kind.max(other.kind),
            nan: self.nan || other.nan,
            negative_zero: self.negative_zero || other.negative_zero,
        }
    }

    /// Cuts the range down to `lo..=hi`.
    pub fn within(self, lo: f64, hi: f64) -> Fact {
        let (lo, hi) = if self.kind == Kind::Whole { (lo.ceil(), hi.floor()) } else { (lo, hi) };
        let cut = Fact { lo: self.lo.max(lo), hi: self.hi.min(hi), ..self };
        let (lo, hi) = if cut.has_numbers() { (cut.lo, cut.hi) } else { (Fact::NONE.lo, Fact::NONE.hi) };
        Fact { lo, hi, negative_zero: self.negative_zero && cut.includes(0.0), ..self }
    }

    /// The smallest range of few possible ones that holds both. Growing by it ends quickly.
    pub fn widen(self, other: Fact) -> Fact {
        const STEPS: [f64; 10] =
            [0.0, 15.0, 255.0, 4095.0, 32767.0, 1048575.0, 16777215.0, 1073741823.0, 2147483647.0, 4294967295.0];
        let above = |number: f64| {
            let beyond = if number < Fact::EXACT_IN_F64 / 2.0 { Fact::EXACT_IN_F64 / 2.0 } else { f64::INFINITY };
            STEPS.into_iter().find(|step| *step >= number).unwrap_or(beyond)
        };
        let joined = self.join(other);
        let lo = match joined.lo {
            lo if lo == self.lo => lo,
            lo if lo >= 0.0 => lo.min(1.0).floor(),
            lo => -above(-lo - 1.0) - 1.0,
        };
        Fact { lo, hi: if joined.hi == self.hi { self.hi } else { above(joined.hi) }, ..joined }
    }
}
