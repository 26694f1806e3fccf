//! Errors: those of the compile, and those that end a call when a cell gets to them.

use super::Emitter;
use super::values::Val;
use crate::compiler::front::problems::Problem;
use crate::compiler::ir::report::{CELL, DETAILS, LOG_WORDS, SITE, WORDS};
use crate::compiler::ir::{AtomicOp, Buffer, BufferId, BufferKind, Element, Extent, Fault, Site, Term, Trap};
use crate::error::{Error, Result};

pub enum Failure {
    /// With the instruction that is being emitted.
    Problem(Problem),
    Error(Error),
}

pub type Outcome<T> = std::result::Result<T, Failure>;

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Failure::Problem(problem)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Error(error)
    }
}

impl<'a> Emitter<'a> {
    fn error(&self, Problem { code, text, fix, .. }: &Problem) -> Error {
        let advice = match self.shapes.frames[self.at.frame].unit.seems_compiled_down {
            true => {
                "\nThis function seems compiled down to ES5. If the line is not as you wrote it, set your compiler's target to ES2020 or later."
            }
            false => "",
        };
        code.error(format!("{text}\n{}\n{fix}{advice}", self.shapes.place(self.at)))
    }

    /// Turns a problem into an error of the compile, or of the cells that get here.
    pub(super) fn settled(&mut self, outcome: Outcome<Val<'a>>) -> Result<Val<'a>> {
        match outcome {
            Ok(value) => Ok(value),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Problem(problem)) if problem.is_deferred || !self.b.is_reachable() => {
                self.fail_if(self.b.constant(true), &problem);
                Ok(Val::undefined(self.b))
            }
            Err(Failure::Problem(problem)) => Err(self.error(&problem)),
        }
    }

    /// Gives the number by which a trap names `site`.
    pub(super) fn add_site(&self, site: Site) -> usize {
        self.b.edit_interface(|interface| {
            interface.sites.push(site);
            interface.sites.len() - 1
        })
    }

    fn site_for(&self, fault: Fault) -> i32 {
        self.add_site(Site { fault: Some(fault), ..self.shapes.place(self.at) }) as i32
    }

    pub(super) fn fail_if(&self, condition: Term<'a>, problem: &Problem) {
        let b = self.b;
        b.when(self.guard & condition, || {
            b.trap(Trap::Failed, b.constant(self.site_for(Fault::Fixed(self.error(problem)))))
        });
    }

    /// For code that step 2 found no way to.
    pub(super) fn fail_as_unforeseen(&self) {
        self.fail_if(
            self.b.constant(true),
            &Problem::new("gpurs-node took this to be out of reach, which is a bug to report", ""),
        );
    }

    /// The buffer of `ir/report.rs`.
    pub(super) fn report(&self, has_log: bool) -> BufferId {
        self.b.edit_interface(|interface| {
            let report = interface.report.unwrap_or_else(|| {
                interface.add_buffer(Buffer::flat("report", Element::I32, WORDS, BufferKind::Shared))
            });
            if has_log {
                interface.buffers[report.index()].extents = vec![Extent::Fixed((WORDS + LOG_WORDS) as u32)];
            }
            *interface.report.insert(report)
        })
    }

    /// Ends the call. The first cell to do so leaves its number and `details` for the message.
    pub(super) fn report_fault(&self, fault: Fault, details: &[Term<'a>]) {
        let (b, report, zero) = (self.b, self.report(false), self.b.constant(0));
        let is_first = b
            .atomic(
                AtomicOp::CompareExchange,
                report,
                [b.constant(SITE as i32), b.constant(self.site_for(fault) + 1), zero],
            )
            .eq(0);
        for (position, word) in [(CELL, &self.cell_number())].into_iter().chain((DETAILS..).zip(details)) {
            b.atomic(AtomicOp::Exchange, report, [is_first.select(b.constant(position as i32), -1), *word, zero]);
        }
        b.trap(Trap::Reported, zero);
    }

    /// For `checkBounds`.
    pub(super) fn check_index(&self, array: &str, index: Term<'a>, length: Term<'a>) {
        if self.shapes.options.checks_bounds {
            self.b.when(self.guard & !index.below(length), || {
                self.report_fault(Fault::Index(array.into()), &[index, length])
            });
        }
    }

    pub(super) fn check_defined(&self, object: &Val<'a>, name: &str) {
        if self.shapes.options.checks_bounds {
            self.b.when(object.is_nullish(), || self.report_fault(Fault::PartOfNothing(name.into()), &[]));
        }
    }
}
