//! Finds the vector registers that a call must keep.
//!
//! A called function may change all of them. Told so, regalloc2 leaves a sum that lives across a call
//! in memory for the whole of the next loop. So it is told that calls keep them, and `encode` saves
//! those that are in use around each call.

use super::code::VirtualCode;
use regalloc2::{Allocation, Block, Edit, Function, Inst, InstOrEdit, OperandKind, Output, RegClass};
use rustc_hash::FxHashMap;

/// For each call, a bit for each vector register whose value is needed after it.
pub fn kept_by_calls(code: &VirtualCode, allocation: &Output) -> FxHashMap<Inst, u32> {
    let bit = |place: &Allocation| {
        place.as_reg().filter(|reg| reg.class() == RegClass::Float).map_or(0, |reg| 1 << reg.hw_enc())
    };
    let (mut kept, mut needed_at_start) = (FxHashMap::default(), vec![0u32; code.num_blocks()]);
    let mut has_changed = code.insts.iter().any(|inst| inst.is_call);
    while std::mem::take(&mut has_changed) {
        for block in (0..code.num_blocks()).rev().map(Block::new) {
            let mut needed = code.block_succs(block).iter().fold(0, |all, next| all | needed_at_start[next.index()]);
            for item in allocation.block_insts_and_edits(code, block).collect::<Vec<_>>().into_iter().rev() {
                let (written, read) = match item {
                    InstOrEdit::Edit(Edit::Move { from, to }) => (bit(to), bit(from)),
                    InstOrEdit::Inst(id) => {
                        if code.insts[id.index()].is_call {
                            kept.insert(id, needed);
                        }
                        let operands = code.inst_operands(id).iter().zip(allocation.inst_allocs(id));
                        let of_kind = |kind| {
                            operands
                                .clone()
                                .filter(|(operand, _)| operand.kind() == kind)
                                .fold(0, |all, (_, place)| all | bit(place))
                        };
                        (of_kind(OperandKind::Def), of_kind(OperandKind::Use))
                    }
                };
                needed = needed & !written | read;
            }
            has_changed |= std::mem::replace(&mut needed_at_start[block.index()], needed) != needed;
        }
    }
    kept
}
