//! Expressions and operators.

use super::Lowering;
use super::functions::Callable;
use super::nesting::left_spine;
use super::toolchains::is_coverage_counter;
use crate::compiler::front::problems::BIGINT_FIX;
use crate::compiler::front::untyped::{self, BinaryOp as Binary, Inst, Name, Reg, UnaryOp as Unary, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// The nearest name in `a`, `a[i]` or `this.constants.a`.
pub fn name_of(object: &Expr) -> Name {
    match object.unwrap_parens() {
        Expr::Ident(name) => name.sym.as_str().into(),
        Expr::Member(member) if let MemberProp::Ident(name) = &member.prop => name.sym.as_str().into(),
        Expr::Member(member) => name_of(&member.obj),
        _ => "the array".into(),
    }
}

/// `!=` and `!==` give their opposites.
pub fn comparison(op: BinaryOp) -> Option<Binary> {
    Some(match op {
        BinaryOp::Lt => Binary::Less,
        BinaryOp::LtEq => Binary::LessOrEqual,
        BinaryOp::Gt => Binary::Greater,
        BinaryOp::GtEq => Binary::GreaterOrEqual,
        BinaryOp::EqEq | BinaryOp::NotEq => Binary::LooseEqual,
        BinaryOp::EqEqEq | BinaryOp::NotEqEq => Binary::StrictEqual,
        _ => return None,
    })
}

/// For the operators that always evaluate both sides.
fn operator(op: BinaryOp) -> untyped::BinaryOp {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::Div => Binary::Div,
        BinaryOp::Mod => Binary::Rem,
        BinaryOp::Exp => Binary::Power,
        BinaryOp::BitAnd => Binary::And,
        BinaryOp::BitOr => Binary::Or,
        BinaryOp::BitXor => Binary::Xor,
        BinaryOp::LShift => Binary::ShiftLeft,
        BinaryOp::RShift => Binary::ShiftRight,
        BinaryOp::ZeroFillRShift => Binary::ShiftRightUnsigned,
        BinaryOp::InstanceOf => Binary::InstanceOf,
        _ => comparison(op).expect("it does not short-circuit"),
    }
}

fn is_and_or(binary: &BinExpr) -> bool {
    matches!(binary.op, BinaryOp::LogicalAnd | BinaryOp::LogicalOr)
}

impl Lowering {
    pub(super) fn expression(&mut self, expr: &Expr) -> Reg {
        let span = expr.span();
        match expr {
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::This(_) => self.this(span),
            Expr::Ident(name) => self.read_name(&name.sym, span),
            Expr::Lit(Lit::Num(number)) => self.number(number.value, span),
            Expr::Lit(Lit::Bool(flag)) => self.add(Inst::Boolean(flag.value), span),
            Expr::Lit(Lit::Str(text)) => self.text(&text.value.to_string_lossy(), span),
            Expr::Lit(Lit::Null(_)) => self.add(Inst::Null, span),
            Expr::Tpl(template) => self.template(template),
            Expr::Array(array) => self.array(array),
            Expr::Object(object) => self.object(object),
            Expr::New(new) => self.construct(new),
            Expr::Member(member) => self.member(member, 0),
            Expr::SuperProp(property) => self.super_property(property),
            Expr::OptChain(chain) => self.optional_chain(chain),
            Expr::Call(call) => self.call(call),
            Expr::Fn(function) => self.function_value(&function.function, function.ident.as_ref()),
            Expr::Arrow(arrow) => self.callable_value(&Callable::of_arrow(arrow)),
            Expr::Class(class) => self.class(&class.class, class.ident.as_ref()),
            Expr::Seq(sequence) => {
                let (last, earlier) = sequence.exprs.split_last().expect("a sequence has parts");
                earlier.iter().for_each(|part| self.effect(part));
                self.expression(last)
            }
            Expr::Cond(choice) => {
                let condition = self.condition(&choice.test);
                self.choose(condition, span, |this, taken| {
                    this.expression(if taken { &choice.cons } else { &choice.alt })
                })
            }
            Expr::Unary(unary) => self.prefixed(unary),
            Expr::Bin(_) => {
                // `a + b + c + ...` is a tree as deep as it is long, so this does not recurse.
                let (first, operations) = left_spine(expr, |_| true);
                let first = self.expression(first);
                operations.into_iter().fold(first, |left, binary| self.infix(binary, left))
            }
            Expr::Update(update) if is_coverage_counter(&update.arg) => self.add(Inst::Undefined, span),
            Expr::Update(update) => self.update(update),
            Expr::Assign(assignment) => self.assignment(assignment),
            _ => {
                let (construct, fix) = match expr {
                    Expr::Lit(Lit::BigInt(_)) => ("BigInt", BIGINT_FIX),
                    Expr::Lit(_) | Expr::TaggedTpl(_) => (
                        "regular expressions and tagged templates",
                        "Use numbers, such as character codes in a `Uint8Array`.",
                    ),
                    Expr::Await(_) | Expr::Yield(_) => {
                        ("`await` and `yield`", "Compute the value first, and pass it as an argument.")
                    }
                    _ => ("this expression", "Use arithmetic, arrays and calls."),
                };
                self.unsupported(span, construct, fix)
            }
        }
    }

    pub(super) fn text(&mut self, text: &str, span: Span) -> Reg {
        self.mentions.properties.insert(text.into());
        self.add(Inst::Text(text.into()), span)
    }

    fn template(&mut self, template: &Tpl) -> Reg {
        let mut parts = Vec::new();
        for (position, quasi) in template.quasis.iter().enumerate() {
            parts.push(
                self.text(&quasi.cooked.as_ref().map(|text| text.to_string_lossy()).unwrap_or_default(), template.span),
            );
            parts.extend(template.exprs.get(position).map(|expr| self.expression(expr)));
        }
        if let [only] = parts[..] { only } else { self.add(Inst::Message(parts), template.span) }
    }

    /// A boolean for whether `expr` is truthy, without making its value where that can be avoided.
    pub(super) fn condition(&mut self, expr: &Expr) -> Reg {
        let (first, operations) = left_spine(expr.unwrap_parens(), is_and_or);
        let first = match first.unwrap_parens() {
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang, arg, span }) => {
                let holds = self.condition(arg);
                self.unary(Unary::Not, holds, *span)
            }
            inner if inner.as_bin().is_some_and(is_and_or) => self.condition(inner),
            inner => {
                let value = self.expression(inner);
                self.unary(Unary::Truthy, value, inner.span())
            }
        };
        operations.into_iter().fold(first, |left, binary| {
            let goes_on = self.goes_on(binary.op, left, binary.span);
            self.choose(goes_on, binary.span, |this, goes_on| match goes_on {
                true => this.condition(&binary.right),
                false => this.add(Inst::Boolean(binary.op == BinaryOp::LogicalOr), binary.span),
            })
        })
    }

    /// Whether `&&`, `||` or `??` needs its right side.
    fn goes_on(&mut self, op: BinaryOp, left: Reg, span: Span) -> Reg {
        match op {
            BinaryOp::LogicalAnd => left,
            BinaryOp::LogicalOr => self.unary(Unary::Not, left, span),
            _ => self.unary(Unary::IsNullish, left, span),
        }
    }

    /// Evaluates `expr` for its effects alone. Minifiers write statements so, with arms of any types.
    pub(super) fn effect(&mut self, expr: &Expr) {
        match expr.unwrap_parens() {
            // Directives such as "use strict".
            Expr::Lit(_) => {}
            Expr::Seq(sequence) => sequence.exprs.iter().for_each(|part| self.effect(part)),
            Expr::Cond(choice) => {
                let condition = self.condition(&choice.test);
                self.branch(condition, choice.span, |this, taken| {
                    this.effect(if taken { &choice.cons } else { &choice.alt })
                });
            }
            Expr::Bin(binary) if is_and_or(binary) => {
                let left = self.condition(&binary.left);
                let goes_on = self.goes_on(binary.op, left, binary.span);
                self.until(binary.span, |this, done| this.when(goes_on, done, |this| this.effect(&binary.right)));
            }
            other => drop(self.expression(other)),
        }
    }

    fn infix(&mut self, binary: &BinExpr, left: Reg) -> Reg {
        if binary.op == BinaryOp::In {
            return self.unsupported(
                binary.span,
                "`in`",
                "Compare the field with `undefined`, or an index with the `length`.",
            );
        }
        if !binary.op.may_short_circuit() {
            let right = self.expression(&binary.right);
            return self.operation(binary, left, right);
        }
        let goes_on = self.goes_on(binary.op, left, binary.span);
        self.choose(goes_on, binary.span, |this, goes_on| match binary.op {
            _ if goes_on => this.expression(&binary.right),
            BinaryOp::LogicalAnd => this.unary(Unary::FalsyPart, left, binary.span),
            _ => this.unary(Unary::DefinedPart, left, binary.span),
        })
    }

    pub(super) fn operation(&mut self, binary: &BinExpr, left: Reg, right: Reg) -> Reg {
        let op = operator(binary.op);
        if matches!(op, Binary::LooseEqual | Binary::StrictEqual) {
            let is_plain =
                |side: &Expr| side.is_lit() || side.is_unary() || side.is_bin() || side.is_ident_ref_to("undefined");
            self.mentions.compares |= !is_plain(&binary.left) && !is_plain(&binary.right);
        }
        let result = self.binary(op, left, right, binary.span);
        match binary.op {
            BinaryOp::NotEq | BinaryOp::NotEqEq => self.unary(Unary::Not, result, binary.span),
            _ => result,
        }
    }

    fn prefixed(&mut self, unary: &UnaryExpr) -> Reg {
        let op = match unary.op {
            UnaryOp::Minus => Unary::Minus,
            UnaryOp::Plus => Unary::Plus,
            UnaryOp::Tilde => Unary::BitNot,
            UnaryOp::TypeOf => Unary::TypeOf,
            UnaryOp::Bang => Unary::Not,
            UnaryOp::Void => {
                self.effect(&unary.arg);
                return self.add(Inst::Undefined, unary.span);
            }
            UnaryOp::Delete => return self.unsupported(unary.span, "`delete`", "Assign `undefined` to the field."),
        };
        let operand = if op == Unary::Not { self.condition(&unary.arg) } else { self.expression(&unary.arg) };
        self.unary(op, operand, unary.span)
    }

    fn update(&mut self, update: &UpdateExpr) -> Reg {
        let (reference, span) = (self.reference(&update.arg), update.span);
        let before = self.read_reference(&reference);
        let (before, one) = (self.unary(Unary::Plus, before, span), self.number(1.0, span));
        let after =
            self.binary(if update.op == UpdateOp::PlusPlus { Binary::Add } else { Binary::Sub }, before, one, span);
        self.write_reference(&reference, after, Writing::Updates);
        if update.prefix { after } else { before }
    }

    fn assignment(&mut self, assignment: &AssignExpr) -> Reg {
        let AssignExpr { span, op, left, right } = assignment;
        let target = match left {
            AssignTarget::Simple(target) => target,
            AssignTarget::Pat(pattern) => {
                let value = self.expression(right);
                match pattern {
                    AssignTargetPat::Array(array) => self.bind_array(array, value, Writing::Assigns),
                    AssignTargetPat::Object(object) => self.bind_object(object, value, Writing::Assigns),
                    AssignTargetPat::Invalid(_) => drop(self.unsupported(*span, "this pattern", "Name each element.")),
                }
                return value;
            }
        };
        let reference = self.target_reference(target);
        let assign = |this: &mut Self| {
            let value = this.expression(right);
            this.write_reference(&reference, value, Writing::Assigns);
            value
        };
        let Some(op) = op.to_update() else { return assign(self) };
        let before = self.read_reference(&reference);
        if op.may_short_circuit() {
            let goes_on = self.goes_on(op, before, *span);
            return self.choose(goes_on, *span, |this, goes_on| if goes_on { assign(this) } else { before });
        }
        let operand = self.expression(right);
        let after = self.binary(operator(op), before, operand, *span);
        self.write_reference(&reference, after, Writing::Updates);
        after
    }
}
