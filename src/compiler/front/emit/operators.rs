//! Operators, and the conversions that they make.

use super::Emitter;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::Cells;
use crate::compiler::front::arithmetic;
use crate::compiler::front::given::Given;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::{BinaryOp, Name, Reg, UnaryOp};
use crate::compiler::ir::Term;

impl<'a> Emitter<'a> {
    pub(super) fn number(&mut self, value: &Val<'a>) -> Outcome<Term<'a>> {
        if value.shape.things().is_empty() {
            return Ok(value.number);
        }
        // An object that may also be `undefined` is still a mistake.
        let mut cases = self.each_tag(value, value.shape.defined(), |this, tag| match tag {
            BOOLEAN | NUMBER => Ok(value.number),
            _ => Ok(this.row_as_number(value, tag).ok_or_else(|| this.not_a_number(tag))?),
        })?;
        cases.insert(0, (value.is_nullish(), value.number));
        Ok(self.select_term(cases).expect("there is a case"))
    }

    fn not_a_number(&self, tag: Tag) -> Problem {
        let fix = match self.shapes.type_name(tag) {
            _ if self.shapes.is_array(tag) => "Index it down to one element, as in `a[this.thread.y][this.thread.x]`.",
            "string" => "Kernels only compare strings. Convert it before the call.",
            "object" => "Read one of its fields.",
            _ => "Call it, or read one of its properties.",
        };
        self.shapes.misuse(tag, format!("expected a number, but this is {}", self.shapes.describe(tag)), fix)
    }

    /// As `number`, with any problem shown at the operand.
    fn operand(&mut self, reg: Reg) -> Outcome<Term<'a>> {
        let operation = std::mem::replace(&mut self.at.reg, reg);
        let number = self.number(&self.value(reg));
        let number = self.settled(number.map(Val::from));
        self.at.reg = operation;
        Ok(number?.number)
    }

    pub(super) fn is_truthy(&mut self, value: &Val<'a>) -> Term<'a> {
        let (b, shapes) = (self.b, self.shapes);
        let is_empty_text = |tag: Tag| shapes.thing(tag) == Some(Thing::Text("".into()));
        let mut is_truthy = match value.shape.things() {
            [] => return value.has_true_number() & b.constant(value.shape.has_numbers()),
            _ if !value.shape.has_numbers() => !value.is_nullish(),
            _ => value.is_any(|tag| tag >= FIRST_THING) | value.has_true_number(),
        };
        is_truthy = is_truthy & !value.is_any(is_empty_text);
        if self.has_given_text(value)
            && let Ok(number) = self.text_number(value)
        {
            is_truthy = is_truthy & !number.eq(self.number_of_text(&"".into()));
        }
        is_truthy
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Reg) -> Outcome<Val<'a>> {
        let (b, shapes, value) = (self.b, self.shapes, self.value(operand));
        Ok(match op {
            UnaryOp::Minus | UnaryOp::Plus | UnaryOp::BitNot => arithmetic::unary(op, self.operand(operand)?).into(),
            UnaryOp::Truthy => self.is_truthy(&value).into(),
            UnaryOp::Not => (!self.is_truthy(&value)).into(),
            UnaryOp::IsNullish => value.is_nullish().into(),
            UnaryOp::IsUndefined => value.is(UNDEFINED).into(),
            UnaryOp::TypeOf => {
                let name =
                    |tag: &Tag| (value.is(*tag), Val::of(b, shapes.tag(Thing::Text(shapes.type_name(*tag).into()))));
                self.select(value.shape.tags.iter().map(name).collect())
            }
            UnaryOp::Length => self.length_of(&value)?.into(),
            UnaryOp::FalsyPart | UnaryOp::DefinedPart => value,
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Reg, right: Reg) -> Outcome<Val<'a>> {
        let (a, b) = (self.value(left), self.value(right));
        Ok(match op {
            BinaryOp::Add if self.shapes.concatenates(&a.shape, &b.shape) => self.make(HOLE, vec![a, b])?,
            BinaryOp::LooseEqual | BinaryOp::StrictEqual => self.equals(&a, &b, op == BinaryOp::StrictEqual)?.into(),
            BinaryOp::InstanceOf => {
                let cases = self.each_tag(&a, &a.shape.tags, |this, tag| {
                    Ok(this.b.constant(this.shapes.is_instance(tag, &b.shape)?))
                })?;
                self.select_term(cases).expect("it is something").into()
            }
            _ => {
                let numbers = [self.operand(left)?, self.operand(right)?];
                arithmetic::binary(op, numbers[0], numbers[1]).into()
            }
        })
    }

    fn equals(&mut self, a: &Val<'a>, b: &Val<'a>, is_strict: bool) -> Outcome<Term<'a>> {
        let shapes = self.shapes;
        let both = |tag: Tag| a.is(tag) & b.is(tag);
        let is_number = |tag: Tag| matches!(tag, BOOLEAN | NUMBER);
        // A row is compared as a number where it was read with too few indices. `==` converts anything.
        let converts = |value: &Val, other: &Val| {
            let is_row = |tag: &Tag| matches!(shapes.thing(*tag), Some(Thing::Array { input, depth: 1.. }) if other.shape.has_numbers() || shapes.inputs[input].cells() == Some(Cells::Flat));
            !other.shape.defined().is_empty()
                && !value.shape.things().is_empty()
                && (value.shape.tags.iter().all(is_row)
                    || (!is_strict && other.shape.has_numbers() && other.shape.things().is_empty()))
        };
        if converts(a, b) || converts(b, a) {
            return Ok(self.number(a)?.eq(self.number(b)?) & !a.is_nullish() & !b.is_nullish());
        }
        let (nothings, numbers) = match is_strict {
            true => (both(UNDEFINED) | both(NULL), both(BOOLEAN) | both(NUMBER)),
            false => (a.is_nullish() & b.is_nullish(), a.is_any(is_number) & b.is_any(is_number)),
        };
        let equal = nothings | (numbers & a.number.eq(b.number));
        if a.shape.things().is_empty() || b.shape.things().is_empty() {
            Ok(equal)
        } else {
            Ok(equal | self.are_one_thing(a, b)?)
        }
    }

    fn are_one_thing(&mut self, a: &Val<'a>, b: &Val<'a>) -> Outcome<Term<'a>> {
        let (shapes, mut same) = (self.shapes, self.b.constant(false));
        let is_given_array = |tag: &&Tag| shapes.is_array(**tag) && shapes.site_of(**tag).is_none();
        let arrays = [a, b].map(|side| side.shape.things().iter().filter(is_given_array).collect::<Vec<_>>());
        if arrays[0].iter().any(|first| arrays[1].iter().any(|second| first != second)) {
            return Err(Problem::unsupported(
                "asking whether two arrays from outside are one",
                "Compare their indices, or pass a flag.",
            )
            .into());
        }
        for tag in a.shape.things().iter().copied().filter(|tag| b.shape.has(*tag)) {
            let mut is_same = (0..self.index_count(tag))
                .fold(a.is(tag) & b.is(tag), |all, position| all & a.index(position).eq(b.index(position)));
            if shapes.site_of(tag).is_some_and(|site| self.has_identity(site))
                && let (Some(a), Some(b)) = (self.copy_of(a), self.copy_of(b))
            {
                is_same = is_same & a.identity.eq(b.identity);
            }
            same = same | is_same;
        }
        let has = |value: &Val, test: &dyn Fn(Tag) -> bool| value.shape.things().iter().any(|tag| test(*tag));
        if [a, b].iter().all(|side| has(side, &|tag| shapes.is_text(tag)))
            && [a, b].iter().any(|side| self.has_given_text(side) || has(side, &|tag| shapes.is_message(tag)))
        {
            same = same | self.text_number(a)?.eq(self.text_number(b)?);
        }
        // One object may be in several rows, and in a field besides.
        if [a, b].iter().any(|side| {
            has(side, &|tag| matches!(shapes.given(tag), Some(Given::Object(object)) if object.identity.is_some()))
        }) {
            same = same | self.identity_of_given(a)?.eq(self.identity_of_given(b)?);
        }
        Ok(same)
    }

    /// `number_of` for each thing that `value` may be, and NaN where that gives none.
    fn numbered(
        &mut self,
        value: &Val<'a>,
        mut number_of: impl FnMut(&mut Self, Tag) -> Outcome<Option<Term<'a>>>,
    ) -> Outcome<Term<'a>> {
        let cases = self.each_tag(value, value.shape.things(), &mut number_of)?;
        Ok(cases.into_iter().fold(self.b.constant(f64::NAN), |all, (is_it, number)| {
            number.map_or(all, |number| all.unless(is_it, number))
        }))
    }

    fn identity_of_given(&mut self, value: &Val<'a>) -> Outcome<Term<'a>> {
        self.numbered(value, |this, tag| match (this.shapes.thing(tag), this.shapes.given(tag)) {
            (_, Some(Given::Object(object))) if let Some(id) = object.identity => {
                Ok(Some(this.given_value(id, Some(value.index(0)))?.number))
            }
            (Some(Thing::Given(id)), Some(Given::Object(_))) if this.index_count(tag) == 0 => {
                Ok(Some(this.b.constant(id as f64)))
            }
            _ => Ok(None),
        })
    }

    fn has_given_text(&self, value: &Val<'a>) -> bool {
        value.shape.things().iter().any(|tag| matches!(self.shapes.given(*tag), Some(Given::Text(_))))
    }

    /// A number that is the same only for equal strings, and NaN for what is no string.
    pub(super) fn text_number(&mut self, value: &Val<'a>) -> Outcome<Term<'a>> {
        self.numbered(value, |this, tag| match (this.shapes.thing(tag), this.shapes.given(tag)) {
            (Some(Thing::Text(text)), _) => Ok(Some(this.number_of_text(&text))),
            (_, Some(Given::Text(id))) => Ok(Some(this.given_value(*id, Some(value.index(0)))?.number)),
            _ if this.shapes.is_message(tag) => {
                Err(Problem::unsupported("comparing a string that is put together in the kernel", "Compare its parts.")
                    .into())
            }
            _ => Ok(None),
        })
    }

    pub(super) fn number_of_text(&self, text: &Name) -> Term<'a> {
        let position = self.b.edit_interface(|interface| {
            interface.texts.iter().position(|known| known == text).unwrap_or_else(|| {
                interface.texts.push(text.clone());
                interface.texts.len() - 1
            })
        });
        self.b.constant(position as f64)
    }
}
