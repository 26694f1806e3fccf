//! `throw` and `console.log`. Both write values into the report as tokens, which `ir/report.rs` describes.

use super::Emitter;
use super::arrays::Indexing;
use super::faults::Outcome;
use super::values::Val;
use crate::compiler::Precision;
use crate::compiler::front::problems::Problem;
use crate::compiler::front::shapes::*;
use crate::compiler::front::untyped::Key;
use crate::compiler::ir::report::{LINE_COUNT, LINE_WORDS, MOST_LINES, MOST_TOKENS, TOKEN_WORDS, Token, WORDS};
use crate::compiler::ir::{AtomicOp, Fault, Op, Scalar, Term};

/// An array is shown up to here, and then says how many more it has.
const MOST_ELEMENTS: usize = 16;

impl<'a> Emitter<'a> {
    pub(super) fn throw(&mut self, message: &Val<'a>) -> Outcome<Val<'a>> {
        let words = self.line(std::slice::from_ref(message))?;
        self.report_fault(Fault::Thrown, &words);
        Ok(Val::undefined(self.b))
    }

    pub(super) fn log(&mut self, values: &[Val<'a>]) -> Outcome<()> {
        let (b, report, words) = (self.b, self.report(true), self.line(values)?);
        let [count, zero, one] = [LINE_COUNT as i32, 0, 1].map(|number| b.constant(number));
        // One more than fits is counted, to show that there were more.
        b.only_if(b.atomic(AtomicOp::Load, report, [count, zero, zero]).le(MOST_LINES as i32), || {
            let first = b.atomic(AtomicOp::Add, report, [count, one, zero]).min(MOST_LINES as i32) * LINE_WORDS as i32
                + WORDS as i32;
            for (position, word) in (0..).zip([self.cell_number()].iter().chain(&words)) {
                b.atomic(AtomicOp::Exchange, report, [first + position, *word, zero]);
            }
        });
        Ok(())
    }

    /// The words of a list of `values`.
    fn line(&mut self, values: &[Val<'a>]) -> Outcome<Vec<Term<'a>>> {
        let count = self.b.constant(values.len() as i32);
        let mut words = vec![self.b.constant(Token::List.with_children(values.len())), count, count];
        values.iter().try_for_each(|value| self.tokens(value, 0, &mut words))?;
        Ok(words)
    }

    fn tokens(&mut self, value: &Val<'a>, depth: usize, words: &mut Vec<Term<'a>>) -> Outcome<()> {
        let (b, shapes) = (self.b, self.shapes);
        if words.len() >= MOST_TOKENS * TOKEN_WORDS {
            return Err(Problem::unsupported(
                &format!("a message of more than {MOST_TOKENS} values"),
                "Print fewer at a time.",
            )
            .into());
        }
        let has_parts =
            |tag: &Tag| shapes.is_message(*tag) || (depth < DEEPEST_PRINTED && shapes.type_name(*tag) == "object");
        let whole = value.shape.things().iter().copied().find(has_parts);
        let (kind, length, children) = match whole {
            Some(tag) => self.children(value, tag)?,
            None => (Token::Undefined, b.constant(0), Vec::new()),
        };
        let is_double = shapes.options.precision == Precision::Double;
        let (mut token, mut details) = (b.constant(Token::Undefined as i32), [b.constant(0); 2]);
        for tag in value.shape.tags.iter().copied() {
            let (own, words) = match tag {
                HOLE | UNDEFINED => continue,
                NULL => (Token::Null, details),
                BOOLEAN => (Token::Boolean, [value.number.unary(Op::Index); 2]),
                NUMBER if is_double => (Token::Double, [value.number.top_bits(), low_bits(value.number)]),
                NUMBER => {
                    (Token::Single, [value.number.convert(Scalar::F32).top_bits(), value.number.unary(Op::Index)])
                }
                _ if has_parts(&tag) => (kind, [length; 2]),
                _ if shapes.is_text(tag) => {
                    (Token::Text, [self.text_number(&value.narrowed(tag))?.unary(Op::Index); 2])
                }
                _ => (
                    Token::Text,
                    [self.number_of_text(&format!("[{}]", shapes.type_name(tag)).into()).unary(Op::Index); 2],
                ),
            };
            token = token.unless(value.is(tag), own as i32);
            details = [0, 1].map(|position| details[position].unless(value.is(tag), words[position]));
        }
        words.extend([token | Token::Undefined.with_children(children.len()), details[0], details[1]]);
        let depth = depth + usize::from(kind != Token::Joined);
        children.iter().try_for_each(|child| self.tokens(child, depth, words))
    }

    /// The parts of `value`, which is taken to be like `tag`, and how many of them are there.
    fn children(&mut self, value: &Val<'a>, tag: Tag) -> Outcome<(Token, Term<'a>, Vec<Val<'a>>)> {
        let (b, shapes) = (self.b, self.shapes);
        let is_alike = |other: Tag| {
            shapes.type_name(other) == shapes.type_name(tag)
                && shapes.is_array(other) == shapes.is_array(tag)
                && shapes.is_message(other) == shapes.is_message(tag)
        };
        let value =
            Val { shape: value.shape.retaining(|other| other >= FIRST_THING && is_alike(other)), ..value.clone() };
        let (tags, mut children) = (value.shape.tags.clone(), Vec::new());
        if shapes.is_array(tag) {
            let known = shapes.common_length(&value.shape, false).and_then(|length| length.constant());
            for position in 0..known.map_or(MOST_ELEMENTS, |length| MOST_ELEMENTS.min(length as usize)) {
                let cases = self.each_tag(&value, &tags, |this, tag| {
                    this.element(&value, tag, b.constant(position as i32), Indexing::default())
                })?;
                children.push(self.select(cases));
            }
            return Ok((Token::List, self.length_of(&value)?.unary(Op::Index), children));
        }
        if shapes.is_message(tag) {
            let (sites, empty) =
                (Vec::from_iter(shapes.sites_in(&value.shape)), Val::of(b, shapes.tag(Thing::Text("".into()))));
            for key in (0..sites.iter().map(|site| shapes.sites[*site].slots.len()).max().unwrap_or(0)).map(Key::At) {
                let mut part = |site: &SiteId| {
                    shapes.sites[*site].stored(&key).map_or(empty.clone(), |_| self.read_slot(&value, *site, &key))
                };
                let cases = sites.iter().map(|site| (value.is(shapes.sites[*site].tag), part(site))).collect();
                children.push(self.select(cases));
            }
            return Ok((Token::Joined, b.constant(0), children));
        }
        for name in shapes.printed_fields(&value.shape) {
            children.extend([Val::of(b, shapes.tag(Thing::Text(name.clone()))), self.own_field(&value, &name)?]);
        }
        Ok((Token::Object, b.constant(0), children))
    }
}

/// The lower word of a double: its significand as a whole number, modulo 2^32.
fn low_bits(number: Term<'_>) -> Term<'_> {
    let exponent = (number.top_bits() & 0x7ff00000).max(0x00100000);
    (number.abs() / exponent.unary(Op::FromTopBits(Scalar::F64)) * 2f64.powi(52)).unary(Op::Wrap)
}
