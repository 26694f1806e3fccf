//! What is wrong with an operation, and what to do about it. `emit` adds the place.

use crate::error::Code;

pub const BIGINT_FIX: &str = "Use numbers, with `Math.imul` and the bit operators for 32-bit arithmetic.";

#[derive(Clone)]
pub struct Problem {
    pub code: Code,
    pub text: String,
    pub fix: &'static str,
    /// Whether the data is to blame, and not the code. It is then an error only if a cell gets there.
    pub is_deferred: bool,
}

impl Problem {
    pub fn new(text: impl Into<String>, fix: &'static str) -> Self {
        Problem { code: Code::Compile, text: text.into(), fix, is_deferred: false }
    }

    pub fn unsupported(construct: &str, fix: &'static str) -> Self {
        Problem::new(format!("kernels do not support {construct}"), fix)
    }

    /// For a name that is nowhere. `scope` is no cure for JavaScript's own globals.
    pub fn not_defined(name: &str) -> Self {
        let fix = match name {
            "parseInt" | "parseFloat" | "String" | "JSON" => {
                "Kernels only compare strings. Parse them before the call, and use `Math.trunc` to drop a fraction."
            }
            "Date" | "performance" => "Kernels have no clock. Pass the time as an argument.",
            "Object" | "structuredClone" => "Name each field, or copy an object with `{ ...object }`.",
            "Map" | "Set" | "WeakMap" | "WeakSet" | "Symbol" => "Use an array or an object.",
            "BigInt" => BIGINT_FIX,
            _ => {
                let fix = "Declare it, or give it in the kernel's `scope` or `constants`. Source text has no variables around it, and Bun, Deno and `node --permission` do not show a function's: use `scope` there.";
                return Problem::new(format!("`{name}` is not defined"), fix);
            }
        };
        Problem::new(format!("`{name}` is not defined in kernels"), fix)
    }
}
