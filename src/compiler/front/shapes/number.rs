//! What step 2 knows of a number. It needs little: lengths of arrays, which way a branch goes, and whether an
//! index stays inside its array. The range analysis of the typed IR does the rest.

use crate::compiler::front::untyped::BinaryOp;
use crate::compiler::ir::ParamId;
use smallvec::SmallVec;

/// A number that depends on more parameters is not followed.
const MOST_PARAMS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    /// NaN may be there besides.
    pub lo: f64,
    pub hi: f64,
    pub is_whole: bool,
    /// The bits of its value, if it has only one.
    exact: Option<u64>,
    /// All of the above holds only while these keep their present values. Whoever relies on it must pin them.
    pub params: SmallVec<[ParamId; 4]>,
    /// Whether it changes from one level of a recursion to the next. A branch on it is then worth pinning for.
    pub counts_depth: bool,
}

impl Default for Number {
    fn default() -> Self {
        let any_whole = Number::between(f64::NEG_INFINITY, f64::INFINITY);
        Number { is_whole: false, ..any_whole }
    }
}

impl Number {
    /// A whole number.
    pub fn between(lo: f64, hi: f64) -> Number {
        Number { lo, hi, is_whole: true, exact: None, params: SmallVec::new(), counts_depth: false }
    }

    pub fn count() -> Number {
        Number::between(0.0, f64::INFINITY)
    }

    pub fn exactly(value: f64) -> Number {
        let range = if value.is_nan() { Number::default() } else { Number::between(value, value) };
        Number { exact: Some(value.to_bits()), is_whole: value.fract() == 0.0, ..range }
    }

    pub fn of_param(param: ParamId, value: f64) -> Number {
        Number { params: [param].into_iter().collect(), ..Number::exactly(value) }
    }

    /// Its value in this call.
    pub fn exact(&self) -> Option<f64> {
        self.exact.map(f64::from_bits)
    }

    /// Its value in every call.
    pub fn constant(&self) -> Option<f64> {
        self.exact().filter(|_| self.params.is_empty())
    }

    /// Notes that it was found from what is known of `sources`.
    pub fn derived_from<'a>(mut self, sources: impl IntoIterator<Item = &'a Number>) -> Number {
        for source in sources {
            self.params.extend_from_slice(&source.params);
            self.counts_depth |= source.counts_depth;
        }
        self.params.sort_unstable();
        self.params.dedup();
        let says_nothing = Number { params: SmallVec::new(), counts_depth: false, ..self.clone() } == Number::default();
        if says_nothing || self.params.len() > MOST_PARAMS { Number::default() } else { self }
    }

    pub fn joined(&self, other: &Number) -> Number {
        let hull = Number {
            exact: self.exact.filter(|_| self.exact == other.exact),
            is_whole: self.is_whole && other.is_whole,
            ..Number::between(self.lo.min(other.lo), self.hi.max(other.hi))
        };
        hull.derived_from([self, other])
    }

    pub fn widened(&self, other: &Number) -> Number {
        let hull = self.joined(other);
        let lo = if hull.lo < self.lo { f64::NEG_INFINITY } else { hull.lo };
        Number { lo, hi: if hull.hi > self.hi { f64::INFINITY } else { hull.hi }, ..hull }.derived_from([])
    }

    /// The part of it for which `self op bound` holds.
    pub fn within(&self, op: BinaryOp, bound: &Number) -> Number {
        let is_strict = matches!(op, BinaryOp::Less | BinaryOp::Greater) && self.is_whole;
        let (lo, hi) = match op {
            BinaryOp::Less | BinaryOp::LessOrEqual => {
                (self.lo, self.hi.min(if is_strict { bound.hi.ceil() - 1.0 } else { bound.hi }))
            }
            _ => (self.lo.max(if is_strict { bound.lo.floor() + 1.0 } else { bound.lo }), self.hi),
        };
        match self.exact.is_some() || lo > hi || (lo, hi) == (self.lo, self.hi) {
            true => self.clone(),
            false => Number { lo, hi, ..self.clone() }.derived_from([bound]),
        }
    }

    /// The range of `self op other`, for the operators that indices are commonly made with.
    pub fn range_of(&self, op: BinaryOp, other: &Number) -> Number {
        let is_whole = self.is_whole && other.is_whole;
        let (lo, hi) = match op {
            BinaryOp::Add => (self.lo + other.lo, self.hi + other.hi),
            BinaryOp::Sub => (self.lo - other.hi, self.hi - other.lo),
            BinaryOp::Mul if self.lo >= 0.0 && other.lo >= 0.0 => (self.lo * other.lo, self.hi * other.hi),
            BinaryOp::Rem if is_whole && other.lo > 0.0 => {
                return Number::between(1.0 - other.hi, other.hi - 1.0).derived_from([other]).no_lower_than(self);
            }
            BinaryOp::Rem if other.lo > 0.0 => {
                return Number { hi: other.hi.next_down(), ..Number::default() }.derived_from([other]);
            }
            BinaryOp::And if other.lo >= 0.0 && other.hi < 2e9 => {
                return Number::between(0.0, other.hi).derived_from([other]);
            }
            _ => return Number::default(),
        };
        // Infinities of both signs give NaN, which `max` and `min` pass over.
        Number { is_whole, ..Number::between(lo.max(f64::NEG_INFINITY), hi.min(f64::INFINITY)) }
            .derived_from([self, other])
    }

    /// A remainder has the sign of its dividend.
    fn no_lower_than(self, dividend: &Number) -> Number {
        Number { lo: if dividend.lo >= 0.0 { 0.0 } else { self.lo }, ..self }.derived_from([dividend])
    }
}
