//! A shader cannot stop, so a trap becomes an early jump to the end, with two more results: the
//! status and its detail.

use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, rebuild};

pub fn can_trap(block: &Block) -> bool {
    matches!(block.end, End::Trap(..)) || block.stmts.iter().filter_map(Stmt::body).any(can_trap)
}

pub fn report_as_results(old: &Program) -> Program {
    rebuild(old, |map| Traps(map).block(&old.body))
}

struct Traps<'a>(Mapping<'a>);

impl<'a> Rewrite<'a> for Traps<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.0
    }

    fn end(&mut self, end: &'a End) {
        let Mapping { b, old, .. } = self.0;
        let (results, status, detail) = match end {
            End::Jump(Program::ROOT, results) => (self.0.all(results), 0, b.constant(0)),
            End::Trap(trap, detail) => {
                let zeros =
                    |output: &Output| vec![b.constant(Constant::of(output.element.scalar(), 0.0)).value; output.width];
                (old.interface.outputs.iter().flat_map(zeros).collect(), *trap as i32, self.0.get(*detail))
            }
            _ => return self.copy_end(end),
        };
        b.jump(Program::ROOT, &[results, vec![b.constant(status).value, detail.value]].concat());
    }
}
