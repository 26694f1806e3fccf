//! The stack that the compiler runs on. Its passes recurse, and a thread's own stack is too small for the deepest
//! nesting that the limits let through.

use crate::error::Code;
use corosensei::stack::{DefaultStack, Stack};
use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Address space. Only the pages that a compile touches take memory.
const STACK_BYTES: usize = 256 << 20;
/// Work that ends sooner cannot have touched much of its stack, so keeping that stack holds little memory.
const BRIEF: Duration = Duration::from_millis(10);

/// Mapping a new stack, and faulting its pages in, is a tenth of a small kernel's compile.
static SPARE: Mutex<Option<DefaultStack>> = Mutex::new(None);

thread_local! {
    /// The lowest address of the deep stack, while this thread is on one.
    static FLOOR: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Marks the thread as on a deep stack for as long as it lives, which a panic ends too.
struct Visit;

impl Visit {
    fn begin(stack: &DefaultStack) -> Self {
        FLOOR.set(Some(stack.limit().get()));
        Visit
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        FLOOR.set(None);
    }
}

pub fn with_deep_stack<R>(work: impl FnOnce() -> R) -> R {
    if FLOOR.get().is_some() {
        return work();
    }
    let spare = SPARE.lock().ok().and_then(|mut spare| spare.take());
    let mut stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).unwrap_or_else(|error| {
        // `work` need not return a `Result`, so the error unwinds to `error::caught`.
        resume_unwind(Box::new(
            Code::Limit.error(format!("out of memory: could not map the compiler's stack: {error}")),
        ))
    });
    let (start, _visit) = (Instant::now(), Visit::begin(&stack));
    let result = corosensei::on_stack(&mut stack, work);
    if start.elapsed() < BRIEF
        && let Ok(mut spare) = SPARE.lock()
    {
        *spare = Some(stack);
    }
    result
}

/// The bytes left of the deep stack, if the thread is on one.
pub fn remaining_stack() -> Option<usize> {
    let here = 0u8;
    Some((&raw const here).addr().saturating_sub(FLOOR.get()?))
}
