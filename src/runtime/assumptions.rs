//! What a compiled program assumes of each size and number.
//!
//! The first program takes them as they are, since known sizes remove bounds checks and unroll
//! loops. One that then changes gets a range, which grows in a few large steps. So a kernel is
//! compiled a few times at most, however its sizes vary.

use crate::compiler::analysis::{Fact, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Assumption {
    Anything,
    Within(Fact),
    /// Whole numbers get a program of their own, in which they are exact.
    NotWhole,
    /// Anything but a whole number that float32 would round.
    NotLong,
    /// Whole or not, within this range. The program computes in doubles where a whole number would need them.
    Either(Fact),
}

#[derive(Clone, Copy)]
pub struct Role {
    /// The front end has built its value into the program.
    pub is_pinned: bool,
    pub is_used_as_integer: bool,
    pub is_constant: bool,
    /// Whether one program can serve whole numbers and fractions alike, which takes doubles.
    pub may_be_either: bool,
}

/// After this many programs for the same types, nothing is taken to stay as it is.
const PATIENCE: usize = 4;
/// One argument that is sometimes whole needs fewer programs than this, and is best served by those.
/// Several such arguments would need one for every combination.
const CROWD: usize = 8;

impl Assumption {
    pub fn fact(self) -> Fact {
        match self {
            Assumption::Within(fact) | Assumption::Either(fact) => fact,
            _ => Fact::ANY,
        }
    }

    #[inline]
    pub fn accepts(self, value: f64) -> bool {
        match self {
            Assumption::Within(fact) if fact.lo == fact.hi && !fact.negative_zero && !fact.nan => {
                value.to_bits() == (fact.lo + 0.0).to_bits()
            }
            Assumption::Within(fact) => fact.join(Fact::exactly(value)) == fact,
            Assumption::Either(fact) => fact.includes(value),
            Assumption::Anything => true,
            Assumption::NotWhole => !is_whole(value),
            Assumption::NotLong => value.abs() <= Fact::EXACT_IN_F32 || !is_whole(value),
        }
    }

    /// `earlier` holds what the programs before this one assumed of the same parameter.
    pub fn choose(value: f64, role: Role, earlier: &[Assumption]) -> Assumption {
        let exact = Fact::exactly(value);
        let is_steady =
            earlier.len() < PATIENCE && earlier.iter().all(|assumption| *assumption == Assumption::Within(exact));
        if role.is_pinned || (role.is_constant && is_steady && exact.single().is_some()) {
            return Assumption::Within(exact);
        }
        if !role.is_used_as_integer && Assumption::NotLong.accepts(value) {
            return Assumption::NotLong;
        }
        if role.may_be_either
            && earlier.len() >= CROWD
            && let Some(range) = range_of_either(value, earlier)
        {
            return Assumption::Either(range);
        }
        if !is_whole(value) {
            return Assumption::NotWhole;
        }
        let seen = earlier
            .iter()
            .map(|assumption| assumption.fact())
            .filter(|fact| fact.kind == Kind::Whole)
            .fold(exact, Fact::join);
        Assumption::Within(if seen == exact && earlier.len() < PATIENCE { exact } else { Fact::NONE.widen(seen) })
    }
}

/// The range of a number that has been both whole and not, unless float32 would round a whole one in it.
fn range_of_either(value: f64, earlier: &[Assumption]) -> Option<Fact> {
    let ranges = earlier.iter().map(|assumption| assumption.fact()).filter(|fact| *fact != Fact::ANY);
    let has_been_whole = is_whole(value) || ranges.clone().next().is_some();
    let has_been_fraction =
        !is_whole(value) || earlier.iter().any(|before| matches!(before, Assumption::NotWhole | Assumption::Either(_)));
    let seen = ranges.fold(Fact::exactly(value), Fact::join);
    let range = Fact::NONE.widen(seen.join(Fact::exactly(0.0)));
    let is_short = !range.nan && range.magnitude() <= Fact::EXACT_IN_F32;
    (has_been_whole && has_been_fraction && is_short).then_some(Fact {
        kind: Kind::Unknown,
        negative_zero: true,
        ..range
    })
}

fn is_whole(value: f64) -> bool {
    let fact = Fact::exactly(value);
    fact.kind == Kind::Whole && value.is_finite() && !fact.negative_zero
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs_for(values: impl IntoIterator<Item = f64>, is_used_as_integer: bool) -> usize {
        let role = Role { is_pinned: false, is_used_as_integer, is_constant: false, may_be_either: true };
        let mut programs: Vec<Assumption> = Vec::new();
        for value in values {
            if !programs.iter().any(|program| program.accepts(value)) {
                programs.push(Assumption::choose(value, role, &programs));
                assert!(programs.last().unwrap().accepts(value), "{value}");
            }
        }
        programs.len()
    }

    #[test]
    fn a_growing_size_costs_few_compiles() {
        assert_eq!(programs_for((1..100_000).map(f64::from), true), 6);
    }

    #[test]
    fn halves_and_wholes_in_turn_cost_few_compiles() {
        assert_eq!(programs_for((0..2000).map(|step| f64::from(step) / 2.0), true), 5);
    }

    #[test]
    fn a_plain_float_costs_one() {
        assert_eq!(programs_for([1.0, 2.5, -0.0, f64::NAN, f64::INFINITY], false), 1);
    }
}
