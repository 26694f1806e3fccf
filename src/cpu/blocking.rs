//! Cuts a loop that has panels into blocks, so that each block's panel stays in the first cache.
//!
//! ```js
//! for (let first = 0; first < n; first += 32)
//!   for (let i = first; i < Math.min(first + 32, n); i++) sum += query[i] * table[x][i];
//! ```
//!
//! The iterations and their order are the same. It is for bodies of one row. In a stacked one, the
//! other rows need the whole panel again.

use super::lanes::{Analysis, Plan};
use super::panels::{PackedLoop, packed_loops};
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, rebuild};
use rustc_hash::FxHashMap;

/// What one block's panels take together: a quarter of the smallest first cache in use.
const BLOCK_BYTES: usize = 8 << 10;
/// Each block costs a call, and reads whole lines of its rows: at least this many bytes of each.
const FEWEST_BYTES_OF_ROW: usize = 128;

/// In iterations.
pub fn block_length(panel_bytes_per_iteration: usize, element_bytes: usize) -> usize {
    (BLOCK_BYTES / panel_bytes_per_iteration).max(1).next_multiple_of(FEWEST_BYTES_OF_ROW / element_bytes)
}

pub fn block_loops(old: &Program, analysis: &Analysis, plan: Plan) -> Option<Program> {
    let loops = packed_loops(old, analysis, plan);
    (!loops.is_empty()).then(|| rebuild(old, |map| Blocking { map, loops: &loops }.block(&old.body)))
}

struct Blocking<'a> {
    map: Mapping<'a>,
    loops: &'a FxHashMap<Label, PackedLoop>,
}

impl<'a> Blocking<'a> {
    fn in_blocks(&mut self, each: &'a Loop, packed: &PackedLoop) {
        let (b, length) = (self.map.b, packed.capacity);
        let (before_test, after_test) = (&each.body.stmts[..packed.test], &each.body.stmts[packed.test + 1..]);
        let [next_block, block_done] = [(); 2].map(|()| b.label(self.map.param_types(each.repeat)));
        let (exit, init) = (self.open_label(each.exit), self.map.all(&each.init));
        // The outer loop has the user's test. The inner has the rest, and a test of its own.
        let results = b.repeat([next_block, exit], &init, each.site, |at_block| {
            self.receive(each.repeat, at_block);
            self.stmts(&each.body.stmts[..=packed.test]);
            let (first, end) =
                (self.map.get(packed.counter), self.map.get(packed.bound) + i32::from(packed.includes_bound));
            // The distance is positive, but may pass 2^31.
            let block_end = (end - first).below(length as i32).select(end, first + length as i32);
            let after_block = b.repeat([self.open_label(each.repeat), block_done], at_block, each.site, |params| {
                self.receive(each.repeat, params);
                b.jump_if(block_end.le(self.map.get(packed.counter)), block_done, params);
                self.stmts(before_test);
                self.stmts(after_test);
                self.end(&each.body.end);
            });
            b.jump(next_block, &after_block);
        });
        self.receive(each.exit, &results);
    }
}

impl<'a> Rewrite<'a> for Blocking<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Loop(each) if let Some(packed) = self.loops.get(&each.exit) => self.in_blocks(each, packed),
            _ => self.copy_stmt(stmt),
        }
    }
}
