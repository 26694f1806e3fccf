//! The shapes that operators give.

use super::Shapes;
use super::frames::Point;
use super::number::Number;
use super::shape::*;
use super::sites::Class;
use super::things::Thing;
use crate::compiler::front::arithmetic;
use crate::compiler::front::given::Given;
use crate::compiler::front::untyped::{BinaryOp, UnaryOp};
use crate::compiler::ir::{Scalar, Term};

fn any_of(outcomes: impl IntoIterator<Item = Shape>) -> Shape {
    outcomes.into_iter().fold(Shape::default(), |all, outcome| all.joined(&outcome))
}

/// A boolean that follows from what is known of some numbers.
fn boolean_from<'a>(truth: bool, sources: impl IntoIterator<Item = &'a Number>) -> Shape {
    Shape { number: Shape::boolean(truth).number.derived_from(sources), ..Shape::of(BOOLEAN) }
}

impl Shapes<'_> {
    /// What `build` gives for these numbers, which is known only if they all are.
    pub(super) fn calculate(
        &self,
        numbers: &[Number],
        build: impl for<'b> Fn(&[Term<'b>]) -> Term<'b>,
    ) -> Option<Shape> {
        let terms: Option<Vec<Term>> =
            numbers.iter().map(|number| Some(self.calculator.constant(number.exact()?))).collect();
        let result = build(&terms?).constant()?;
        let number = Number::exactly(result.number()).derived_from(numbers);
        Some(Shape { number, ..Shape::of(if result.scalar == Scalar::Bool { BOOLEAN } else { NUMBER }) })
    }

    pub(super) fn truthiness(&self, value: &Shape) -> Shape {
        any_of(value.tags.iter().map(|tag| match (*tag, self.thing(*tag)) {
            (BOOLEAN | NUMBER, _) => match value.number.exact() {
                Some(number) => boolean_from(number != 0.0 && !number.is_nan(), [&value.number]),
                None => Shape::of(BOOLEAN),
            },
            (_, Some(Thing::Text(text))) => Shape::boolean(!text.is_empty()),
            _ if matches!(self.given(*tag), Some(Given::Text(_))) => Shape::of(BOOLEAN),
            (_, thing) => Shape::boolean(thing.is_some()),
        }))
    }

    /// Which way a branch on `condition` goes, if only one need be compiled; and what says so.
    pub fn decided(&self, condition: &Shape) -> Option<(bool, Number)> {
        let truth = self.truthiness(condition).number;
        (truth.params.is_empty() || truth.counts_depth).then_some((truth.exact()? != 0.0, truth))
    }

    pub(super) fn unary(&self, op: UnaryOp, value: &Shape) -> Shape {
        let each = |outcome: &dyn Fn(Tag) -> Shape| any_of(value.tags.iter().map(|tag| outcome(*tag)));
        match op {
            UnaryOp::Minus | UnaryOp::Plus | UnaryOp::BitNot => {
                let number = value.as_number();
                let unknown = Shape::number(if op == UnaryOp::Plus { number.clone() } else { Number::default() });
                self.calculate(&[number], |terms| arithmetic::unary(op, terms[0])).unwrap_or(unknown)
            }
            UnaryOp::Truthy => self.truthiness(value),
            UnaryOp::Not => {
                let truth = self.truthiness(value).number;
                truth.exact().map_or(Shape::of(BOOLEAN), |exact| boolean_from(exact == 0.0, [&truth]))
            }
            UnaryOp::IsNullish => each(&|tag| Shape::boolean(tag <= NULL)),
            UnaryOp::IsUndefined => each(&|tag| Shape::boolean(tag <= UNDEFINED)),
            UnaryOp::TypeOf => each(&|tag| self.shape_of(Thing::Text(self.type_name(tag).into()))),
            UnaryOp::Length => {
                each(&|tag| if tag <= NULL { Shape::exactly(0.0) } else { self.length(tag).unwrap_or_default() })
            }
            UnaryOp::FalsyPart => value.retaining(|tag| tag < FIRST_THING || self.is_text(tag)),
            UnaryOp::DefinedPart => value.retaining(|tag| tag > NULL),
        }
    }

    /// Whether `left + right` makes a string.
    pub fn concatenates(&self, left: &Shape, right: &Shape) -> bool {
        [left, right].iter().any(|side| side.tags.iter().all(|tag| self.is_text(*tag)))
    }

    pub(super) fn binary(&mut self, at: Point, op: BinaryOp, left: &Shape, right: &Shape) -> Shape {
        match op {
            BinaryOp::Add if self.concatenates(left, right) => {
                self.make(at, Class::Message, &[left.clone(), right.clone()])
            }
            BinaryOp::LooseEqual | BinaryOp::StrictEqual => {
                for site in self.sites_in(left).filter(|site| right.has(self.sites[*site].tag)).collect::<Vec<_>>() {
                    self.sites[site].is_compared = true;
                }
                let pairs = left.tags.iter().flat_map(|a| right.tags.iter().map(move |b| [*a, *b]));
                any_of(pairs.map(|tags| self.equality(tags, [left, right], op == BinaryOp::StrictEqual)))
            }
            BinaryOp::InstanceOf => {
                any_of(left.tags.iter().flat_map(|tag| self.is_instance(*tag, right)).map(Shape::boolean))
            }
            _ => {
                let numbers = [left.as_number(), right.as_number()];
                let unknown = || {
                    if op.is_ordering() {
                        Shape::of(BOOLEAN)
                    } else {
                        Shape::number(numbers[0].range_of(op, &numbers[1]))
                    }
                };
                self.calculate(&numbers, |terms| arithmetic::binary(op, terms[0], terms[1])).unwrap_or_else(unknown)
            }
        }
    }

    fn equality(&self, [a, b]: [Tag; 2], [left, right]: [&Shape; 2], is_strict: bool) -> Shape {
        let is_number = |tag: Tag| matches!(tag, BOOLEAN | NUMBER);
        if a <= NULL || b <= NULL {
            return Shape::boolean(if is_strict { a == b } else { a <= NULL && b <= NULL });
        }
        if is_number(a) && is_number(b) && (a == b || !is_strict) {
            let numbers = [left.number.clone(), right.number.clone()];
            return self.calculate(&numbers, |terms| terms[0].eq(terms[1])).unwrap_or(Shape::of(BOOLEAN));
        }
        // Only these may equal something with another tag, or differ from something with the same.
        let is_open = |tag: Tag| match self.thing(tag) {
            Some(Thing::Array { .. }) => true,
            Some(Thing::Given(id)) => self.node(id).is_in_rows || self.is_text(tag),
            Some(Thing::Site(site)) => self.is_message(tag) || (a == b && !self.sites[site].loops.is_empty()),
            _ => false,
        };
        let converts = !is_strict && is_number(a) != is_number(b);
        if is_open(a) || is_open(b) || converts { Shape::of(BOOLEAN) } else { Shape::boolean(a == b) }
    }
}
