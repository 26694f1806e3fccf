//! One copy of a kernel's program, for one of an invocation's cells.

use super::dispatch::output_size;
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite};

/// A work group may reach past the output. Its cells there take another's place, so that all that was
/// proved of the program's indices still holds, and their results are dropped.
#[derive(Clone, Copy)]
pub struct Place<'b> {
    pub thread: [Term<'b>; 3],
    pub exists: Term<'b>,
}

impl<'b> Place<'b> {
    pub fn at(position: [Term<'b>; 3]) -> Self {
        let size = output_size(position[0].builder);
        let inside = [0, 1, 2].map(|axis| position[axis].below(size[axis]));
        Place {
            thread: [0, 1, 2].map(|axis| inside[axis].select(position[axis], 0)),
            exists: inside[0] & inside[1] & inside[2],
        }
    }

    /// The cell that is `number` in memory.
    pub fn numbered(number: Term<'b>) -> Self {
        let (b, size) = (number.builder, output_size(number.builder));
        let largest = b.interface().largest_output();
        let exists = number.below(size[0] * size[1] * size[2]);
        let (mut thread, mut rest) = ([b.constant(0); 3], exists.select(number, 0));
        let outermost = largest.iter().rposition(|length| *length > 1.0).unwrap_or(0);
        for axis in 0..outermost {
            (thread[axis], rest) = (rest.binary(Op::RemUnsigned, size[axis]), rest.binary(Op::DivUnsigned, size[axis]));
        }
        thread[outermost] = rest.min(size[outermost] - 1);
        Place { thread, exists }
    }
}

pub struct Cell<'a> {
    pub map: Mapping<'a>,
    pub place: Place<'a>,
    /// Where a trap is recorded. A shader cannot stop, so the cell then gives zeros.
    status: Option<BufferId>,
}

impl<'a> Cell<'a> {
    pub fn new(program: &'a Program, place: Place<'a>, status: Option<BufferId>) -> Self {
        Cell { map: Mapping::new(program, place.exists.builder), place, status }
    }

    fn result_types(&self) -> Vec<Type> {
        let of_output = |output: &Output| vec![output.element.scalar().into(); output.width];
        self.map.old.interface.outputs.iter().flat_map(of_output).collect()
    }

    fn give_zeros(&self) {
        let zeros: Vec<Value> = self.result_types().iter().map(|ty| self.map.b.zero(ty.scalar).value).collect();
        self.map.b.jump(self.map.label(Program::ROOT), &zeros);
    }

    /// Runs the program from statement `first` on, and gives its results.
    pub fn finish(&mut self, first: usize) -> Vec<Term<'a>> {
        let (b, body) = (self.map.b, &self.map.old.body);
        let done = self.map.new_label(Program::ROOT, self.result_types());
        let results = b.scope(done, || {
            // Cells with no branch around them can all wait for memory at once. So only those that could be noticed are skipped.
            if self.status.is_some() || body.any(&|stmt| matches!(stmt, Stmt::Atomic(_) | Stmt::Native { .. })) {
                let has_failed =
                    self.status.map_or(b.constant(false), |status| !b.constant(0).unary(Op::Fetch(status)).eq(0));
                b.when(!self.place.exists | has_failed, || self.give_zeros());
            }
            self.stmts(&body.stmts[first..]);
            if b.is_reachable() {
                self.end(&body.end);
            }
        });
        results.into_iter().map(|result| b.term(result)).collect()
    }
}

impl<'a> Rewrite<'a> for Cell<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let new = match self.map.old.def(value).op {
            Op::Thread(axis) => self.place.thread[axis],
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }

    fn end(&mut self, end: &'a End) {
        let (b, End::Trap(trap, detail)) = (self.map.b, end) else { return self.copy_end(end) };
        let status = self.status.expect("a program that may trap has a status");
        b.store(status, b.constant(0), b.constant(*trap as i32));
        b.store(status, b.constant(1), self.map.get(*detail));
        self.give_zeros();
    }
}
