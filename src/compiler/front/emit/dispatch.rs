//! Operations on a value that may be several things. Reads do all of them and select. Calls and writes branch.

use super::Emitter;
use super::faults::{Failure, Outcome};
use super::values::Val;
use crate::compiler::front::shapes::{NULL, Shape, Tag};
use crate::compiler::ir::{Term, Type, Value};

/// Each with the condition under which it holds. The last holds wherever no other does.
pub type Cases<'a, T> = Vec<(Term<'a>, T)>;

impl<'a> Emitter<'a> {
    /// Tries `arm` on each choice. One that has a problem fails only the cells that take it, unless all have.
    pub(super) fn attempt<C, T>(
        &mut self,
        choices: Cases<'a, C>,
        mut arm: impl FnMut(&mut Self, C) -> Outcome<T>,
    ) -> Outcome<Cases<'a, T>> {
        let (mut cases, mut problems) = (Vec::new(), Vec::new());
        for (condition, choice) in choices {
            let guard = self.guard;
            self.guard = guard & condition;
            let outcome = arm(self, choice);
            self.guard = guard;
            match outcome {
                Ok(result) => cases.push((condition, result)),
                Err(Failure::Problem(problem)) => problems.push((condition, problem)),
                Err(error) => return Err(error),
            }
        }
        if cases.is_empty() && !problems.is_empty() {
            // `undefined` and `null` come first, and are the least telling.
            return Err(problems.swap_remove(problems.len() - 1).1.into());
        }
        problems.iter().for_each(|(condition, problem)| self.fail_if(*condition, problem));
        Ok(cases)
    }

    /// `attempt`, for some of the things that `value` may be.
    pub(super) fn each_tag<T>(
        &mut self,
        value: &Val<'a>,
        tags: &[Tag],
        arm: impl FnMut(&mut Self, Tag) -> Outcome<T>,
    ) -> Outcome<Cases<'a, T>> {
        match self.attempt(tags.iter().map(|tag| (value.is(*tag), *tag)).collect(), arm) {
            // What may also be `null` may be so whenever a cell gets here.
            Err(Failure::Problem(problem)) if value.shape.has(NULL) && !tags.contains(&NULL) => {
                self.fail_if(!value.is_nullish(), &problem);
                Ok(Vec::new())
            }
            outcome => outcome,
        }
    }

    pub(super) fn select_term(&self, cases: Cases<'a, Term<'a>>) -> Option<Term<'a>> {
        let mut cases = cases.into_iter().rev();
        let (_, last) = cases.next()?;
        Some(cases.fold(last, |later, (condition, term)| condition.select(term, later)))
    }

    pub(super) fn select(&mut self, mut cases: Cases<'a, Val<'a>>) -> Val<'a> {
        if cases.len() <= 1 {
            return cases.pop().map_or(Val::undefined(self.b), |(_, only)| only);
        }
        let shape = cases.iter().fold(Shape::default(), |all, (_, value)| all.joined(&value.shape));
        let mut chosen: Option<Vec<Term>> = None;
        for (condition, value) in cases.iter().rev() {
            let mut terms = Vec::new();
            self.flatten(value, &shape, &mut terms);
            for (term, later) in terms.iter_mut().zip(chosen.into_iter().flatten()) {
                *term = condition.select(*term, later);
            }
            chosen = Some(terms);
        }
        self.unflatten(&shape, &mut chosen.into_iter().flatten())
    }

    /// `value`, or `replacement` where `condition` holds.
    pub(super) fn unless(&mut self, value: Val<'a>, condition: Term<'a>, replacement: Val<'a>) -> Val<'a> {
        match condition.constant() {
            Some(constant) => {
                if constant.is_true() {
                    replacement
                } else {
                    value
                }
            }
            None => self.select(vec![(condition, replacement), (condition, value)]),
        }
    }

    pub(super) fn label_types<'s>(&self, shapes: impl IntoIterator<Item = &'s Shape>) -> Vec<Type> {
        shapes.into_iter().flat_map(|shape| self.scalars(shape)).map(Type::from).collect()
    }

    pub(super) fn flattened(&mut self, value: &Val<'a>, shape: &Shape) -> Vec<Value> {
        let mut terms = Vec::new();
        self.flatten(value, shape, &mut terms);
        terms.iter().map(|term| term.value).collect()
    }

    /// Runs `arm` for the one case that holds. `shape` has all that it may give.
    pub(super) fn branch<C>(
        &mut self,
        mut cases: Cases<'a, C>,
        shape: &Shape,
        mut arm: impl FnMut(&mut Self, C) -> Outcome<Val<'a>>,
    ) -> Outcome<Val<'a>> {
        let b = self.b;
        if cases.len() <= 1 {
            return cases.pop().map_or(Ok(Val::undefined(b)), |(_, only)| arm(self, only));
        }
        let (done, count, mut outcome) = (b.label(self.label_types([shape])), cases.len(), Ok(()));
        let results = b.scope(done, || {
            for (position, (condition, case)) in cases.into_iter().enumerate() {
                let condition = condition | b.constant(position + 1 == count);
                b.when(condition, || match arm(self, case) {
                    Ok(value) => b.jump(done, &self.flattened(&value, shape)),
                    Err(Failure::Problem(problem)) => self.fail_if(b.constant(true), &problem),
                    Err(error) => outcome = Err(error),
                });
            }
        });
        outcome.map(|()| self.unflatten(shape, &mut results.into_iter().map(|value| b.term(value))))
    }
}
