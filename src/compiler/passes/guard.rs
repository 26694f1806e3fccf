//! Makes every loop end: those that cannot be proved finite draw on one budget for the cell.

use super::promote;
use super::rewrite::{Mapping, Rewrite, rebuild};
use crate::compiler::analysis::{LOOP_LIMIT, Ranges};
use crate::compiler::ir::*;
use rustc_hash::FxHashMap;

pub fn guard_loops(old: Program) -> Program {
    let ranges = Ranges::of(&old);
    let mut sites = FxHashMap::default();
    old.body.visit(&mut |stmt| {
        if let Stmt::Loop(each @ Loop { site: Some(site), .. }) = stmt
            && ranges.repeats(each).is_none()
        {
            sites.insert(each.repeat, *site);
        }
    });
    if sites.is_empty() {
        return old;
    }
    promote(&rebuild(&old, |map| {
        let budget = map.b.declare(Scalar::I32, map.b.constant(LOOP_LIMIT));
        Guard { map, sites, budget }.block(&old.body);
    }))
}

struct Guard<'a> {
    map: Mapping<'a>,
    sites: FxHashMap<Label, usize>,
    budget: Local,
}

impl<'a> Rewrite<'a> for Guard<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn end(&mut self, end: &'a End) {
        if let End::Jump(label, _) = end
            && let Some(site) = self.sites.get(label)
        {
            let b = self.map.b;
            let left = b.get(self.budget);
            b.when(left.le(0), || b.trap(Trap::LoopLimit, b.constant(*site as i32)));
            b.set(self.budget, left - 1);
        }
        self.copy_end(end);
    }
}
