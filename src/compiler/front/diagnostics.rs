//! Error messages: what is wrong, where, and what to do about it.

use super::Lowering;
use super::parse::FIRST_POSITION;
use crate::compiler::ir::Site;
use crate::error::{Code, Error};
use swc_common::Span;

pub const BIGINT_FIX: &str = "Use numbers, with `Math.imul` and the bit operators for 32-bit arithmetic.";

/// Where `span` starts in the text that begins at `start`.
pub fn site_of(start: &Site, span: Span) -> Site {
    Site { offset: span.lo.0.saturating_sub(FIRST_POSITION) as usize, ..start.clone() }
}

/// What to write in place of a name that a kernel lacks. `constants` is no cure for JavaScript's own globals.
pub fn fix_for_missing(name: &str) -> &'static str {
    match name {
        "console" => "A compiled kernel cannot print. Return the value, or run the kernel with `mode: 'dev'`.",
        "parseInt" | "parseFloat" | "String" | "JSON" => {
            "Kernels have no strings. Parse them before the call, and use `Math.trunc` to drop a fraction."
        }
        "Date" | "performance" => "Kernels have no clock. Pass the time as an argument.",
        "Object" | "structuredClone" => "Name each field, or copy an object with `{ ...object }`.",
        "BigInt" => BIGINT_FIX,
        _ => {
            "A kernel cannot see the variables around it. Pass a value as an argument or in `constants`, and a function with `addFunction`."
        }
    }
}

impl Lowering<'_> {
    pub(super) fn excerpt(&self, span: Span) -> Site {
        site_of(&self.frame.unit.start, span)
    }

    /// Gives the number by which a trap names `site`.
    pub(super) fn add_site(&self, site: Site) -> usize {
        self.b.edit_interface(|interface| {
            interface.sites.push(site);
            interface.sites.len() - 1
        })
    }

    pub(super) fn error(&self, span: Span, problem: &str, fix: &str) -> Error {
        let advice = match self.frame.unit.seems_compiled_down {
            true => {
                "\nThis function seems compiled down to ES5. If the line is not as you wrote it, set your compiler's target to ES2020 or later."
            }
            false => "",
        };
        Code::Compile.error(format!("{problem}\n{}\n{fix}{advice}", self.excerpt(span)))
    }

    pub(super) fn function_chosen_late(&self, span: Span) -> Error {
        self.unsupported(span, "choosing a function at run time", "Call each function in its own branch.")
    }

    pub(super) fn unsupported(&self, span: Span, construct: &str, fix: &str) -> Error {
        self.error(span, &format!("kernels do not support {construct}"), fix)
    }
}
