//! Parses one function or class, in any form that `Function.prototype.toString` gives.

use super::nesting::{MAX_NESTING, ShallowLexer, depth_of};
use super::offset_of;
use crate::compiler::front::FunctionSource;
use crate::compiler::ir::Site;
use crate::error::{Code, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use swc_common::{BytePos, Span, Spanned};
use swc_ecma_ast::*;
use swc_ecma_parser::unstable::Token;
use swc_ecma_parser::{Lexer, Parser, StringInput, Syntax};

const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The position of the text's first byte. swc reserves 0, and a method gets a brace before it.
pub const FIRST_POSITION: u32 = 2;

/// A method, a getter and a setter each count as a function.
pub enum Root {
    Function(FnExpr),
    Arrow(ArrowExpr),
    Class(ClassExpr),
}

/// Gives the place where the text starts, too.
pub fn parse(source: &FunctionSource) -> Result<(Site, Root)> {
    let FunctionSource { name, text, origin, .. } = source;
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Code::Limit
            .error(format!("the source of {name} has {} bytes; the limit is 1 MiB ({MAX_SOURCE_BYTES})", text.len())));
    }
    let start = Site::start_of(name, text, *origin);
    let too_deep = |depth: &str| {
        Code::Limit
            .error(format!("the code of {name} is nested {depth} levels deep; the limit on nesting is {MAX_NESTING}"))
    };
    let expr = match parse_expression(text, FIRST_POSITION) {
        Ok(expr) => Ok(expr),
        Err(Failure::Syntax(first, message)) => match parse_expression(&format!("{{{text}\n}}"), FIRST_POSITION - 1) {
            Ok(object) => only_method(object).ok_or(Failure::Syntax(first, message)),
            Err(Failure::Syntax(second, _)) if second.lo <= first.lo => Err(Failure::Syntax(first, message)),
            Err(failure) => Err(failure),
        },
        Err(failure) => Err(failure),
    };
    let expr = expr.map_err(|failure| match failure {
        Failure::TooDeep => too_deep("hundreds or thousands of"),
        Failure::Syntax(span, message) => Code::Compile.error(format!(
            "syntax error: {message}\n{}\nPass the source of one JavaScript function.",
            start.at(offset_of(span))
        )),
    })?;
    let depth = depth_of(&expr);
    if depth > MAX_NESTING {
        return Err(too_deep(&format!("at least {depth}")));
    }
    let (place, mut expr) = (start.at(offset_of(expr.span())), expr);
    loop {
        match expr {
            Expr::Paren(inner) => expr = *inner.expr,
            Expr::Fn(function) => return Ok((start, Root::Function(function))),
            Expr::Arrow(arrow) => return Ok((start, Root::Arrow(arrow))),
            Expr::Class(class) => return Ok((start, Root::Class(class))),
            _ => {
                let fix = "Pass the source of one JavaScript function.";
                return Err(Code::Compile.error(format!("source not a function string\n{place}\n{fix}")));
            }
        }
    }
}

enum Failure {
    TooDeep,
    Syntax(Span, String),
}

fn parse_expression(text: &str, start: u32) -> std::result::Result<Expr, Failure> {
    let input = StringInput::new(text, BytePos(start), BytePos(start + text.len() as u32));
    let lexer = ShallowLexer::new(Lexer::new(Syntax::default(), EsVersion::latest(), input, None));
    let overflowed = lexer.overflowed.clone();
    let mut parser = Parser::new_from(lexer);
    // swc panics on a few texts that are not JavaScript, such as a broken escape in a nested template.
    let outcome = catch_unwind(AssertUnwindSafe(|| parser.parse_expr()));
    if overflowed.get() {
        return Err(Failure::TooDeep);
    }
    let outcome = outcome.map_err(|_| Failure::Syntax(parser.input().cur_span(), "unexpected text".into()))?;
    let expr = parser
        .take_errors()
        .into_iter()
        .next()
        .map_or(outcome, Err)
        .map_err(|error| Failure::Syntax(error.span(), error.kind().msg().into()))?;
    while parser.input().cur() == Token::Semi {
        parser.bump();
    }
    match parser.input().cur() {
        Token::Eof => Ok(*expr),
        _ => Err(Failure::Syntax(parser.input().cur_span(), "unexpected text".into())),
    }
}

fn only_method(object: Expr) -> Option<Expr> {
    let [property] = <[PropOrSpread; 1]>::try_from(object.object()?.props).ok()?;
    let function = match *property.prop()? {
        Prop::Method(method) => method.function,
        Prop::Getter(getter) => getter.function,
        Prop::Setter(setter) => setter.function,
        _ => return None,
    };
    Some(FnExpr { ident: None, function }.into())
}
