//! Error messages: what is wrong, where, and what to do about it.

use super::parse::FIRST_POSITION;
use super::{FunctionSource, Lowering};
use crate::error::{Code, Error};
use swc_common::Span;

/// Minified code has very long lines, so only this many characters on either side are shown.
const CONTEXT: usize = 60;

/// Names the place where `span` starts, and shows its line with a caret.
pub fn excerpt(source: &FunctionSource, span: Span) -> String {
    let text = &source.text;
    let (before, after) = text.split_at(text.floor_char_boundary(span.lo.0.saturating_sub(FIRST_POSITION) as usize));
    let line_number = before.bytes().filter(|byte| *byte == b'\n').count() + 1;
    let left = before.rsplit('\n').next().unwrap_or_default();
    let column = left.chars().count();
    let left: String = left.chars().skip(column.saturating_sub(CONTEXT)).collect();
    let right: String = after.chars().take_while(|character| !matches!(character, '\n' | '\r')).take(CONTEXT).collect();
    let left = left.trim_start().replace('\t', " ");
    let indent = " ".repeat(left.chars().count());
    format!("  in {}, line {line_number}, column {}:\n    {left}{right}\n    {indent}^", source.name, column + 1)
}

impl Lowering<'_> {
    pub(super) fn excerpt(&self, span: Span) -> String {
        excerpt(&self.frame.unit.source, span)
    }

    pub(super) fn error(&self, span: Span, problem: &str, fix: &str) -> Error {
        Code::Compile.error(format!("{problem}\n{}\n{fix}", self.excerpt(span)))
    }

    pub(super) fn function_chosen_late(&self, span: Span) -> Error {
        self.unsupported(span, "choosing a function at run time", "Call each function in its own branch.")
    }

    pub(super) fn unsupported(&self, span: Span, construct: &str, fix: &str) -> Error {
        self.error(span, &format!("kernels do not support {construct}"), fix)
    }
}
