//! Reorders a block's vector instructions where they would need more registers than there are.
//!
//! `emit` does each operation for all vectors of a step before it starts the next, so that the processor always has
//! independent work. But then all of them hold their intermediate values at once. With two vectors:
//!
//! ```text
//! a = load        a = load
//! b = load   ->   s = s + a
//! s = s + a       b = load
//! t = t + b       t = t + b
//! ```
//!
//! The right side needs one register less. The order stays as it was for as long as registers are free, as in
//! Goodman and Hsu, "Code scheduling and register allocation in large basic blocks" (1988).

use super::code::{Arg, Inst, VirtualCode};
use regalloc2::{Block, Function, RegClass, VReg};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Of the instructions that could come next, only this many are looked at, which keeps the time linear.
const MOST_CHOICES: usize = 64;
/// For constants, and for what a loop reads but never changes.
const SPARE_REGISTERS: usize = 2;

pub fn relieve_pressure(code: &mut VirtualCode) {
    let limit = code.isa.vector_registers() - SPARE_REGISTERS;
    for (block, needed_after) in needed_after_blocks(code).iter().enumerate() {
        let insts = &mut code.insts[code.blocks[block].range.clone()];
        // Most blocks make too few vectors to gain anything.
        if insts.iter().flat_map(Inst::defined).filter(is_vector).count() <= limit / 2 {
            continue;
        }
        let graph = Graph::of(insts, needed_after);
        let excess = graph.excess(0..insts.len(), limit);
        if excess == 0 {
            continue;
        }
        // The new order looks only one instruction ahead, and a stencil's has been chosen with more care.
        let order = graph.order(limit);
        if graph.excess(order.iter().copied(), limit) < excess {
            let mut moved: Vec<Inst> = order.iter().map(|index| std::mem::take(&mut insts[*index])).collect();
            insts.swap_with_slice(&mut moved);
        }
    }
}

fn is_vector(register: &VReg) -> bool {
    register.class() == RegClass::Float
}

/// For each block, the vectors that a later one reads.
fn needed_after_blocks(code: &VirtualCode) -> Vec<FxHashSet<VReg>> {
    let mut needed = vec![FxHashSet::default(); code.blocks.len()];
    let mut made_in = vec![0; code.num_vregs()];
    for (index, block) in code.blocks.iter().enumerate() {
        let insts = &code.insts[block.range.clone()];
        for register in block.params.iter().copied().chain(insts.iter().flat_map(Inst::defined)) {
            made_in[register.vreg()] = index;
        }
        // A vector is needed all the way back from each use to where it is made.
        let mut wanted: Vec<(VReg, usize)> =
            insts.iter().flat_map(Inst::used).filter(is_vector).map(|vector| (vector, index)).collect();
        while let Some((vector, reader)) = wanted.pop() {
            if made_in[vector.vreg()] != reader {
                let earlier = code.block_preds(Block::new(reader)).iter().map(|earlier| earlier.index());
                wanted
                    .extend(earlier.filter(|earlier| needed[*earlier].insert(vector)).map(|earlier| (vector, earlier)));
            }
        }
    }
    needed
}

/// One instruction. Its vectors are numbered within the block.
#[derive(Default)]
struct Node {
    makes: Vec<usize>,
    reads: Vec<usize>,
    /// The instructions that must come before it.
    follows: Vec<usize>,
}

struct Graph {
    nodes: Vec<Node>,
    /// For each vector.
    is_needed_after: Vec<bool>,
}

impl Graph {
    fn of(insts: &[Inst], needed_after: &FxHashSet<VReg>) -> Graph {
        let mut graph = Graph { nodes: Vec::new(), is_needed_after: Vec::new() };
        let (mut makers, mut numbers) = (FxHashMap::default(), FxHashMap::default());
        let (mut last_fixed, mut last_writer, mut readers) = (None, None, Vec::new());
        for (index, inst) in insts.iter().enumerate() {
            let mut node = Node::default();
            node.follows.extend(inst.used().filter_map(|register| makers.get(&register)));
            makers.extend(inst.defined().map(|register| (register, index)));

            // Only what makes nothing but vectors and masks may move. It never touches the flags.
            let has_memory = inst.parts.iter().flat_map(|(_, args)| args).any(|arg| matches!(arg, Arg::Memory { .. }));
            let has_no_result = inst.defined().next().is_none();
            let may_write = inst.is_call || inst.has_effect || (has_memory && has_no_result);
            if may_write || has_no_result || inst.defined().any(|result| result.class() == RegClass::Int) {
                node.follows.extend(last_fixed.replace(index));
            }
            if may_write {
                node.follows.append(&mut readers);
                last_writer = Some(index);
            } else if has_memory {
                node.follows.extend(last_writer);
                readers.push(index);
            }

            // What only passes through the block can stay in memory at little cost, so it is not counted.
            let counts =
                |vector: &VReg| is_vector(vector) && (makers.contains_key(vector) || !needed_after.contains(vector));
            let mut number = |vector: VReg| {
                *numbers.entry(vector).or_insert_with(|| {
                    graph.is_needed_after.push(needed_after.contains(&vector));
                    graph.is_needed_after.len() - 1
                })
            };
            node.makes = inst.defined().filter(counts).map(&mut number).collect();
            node.reads = inst.used().filter(counts).map(&mut number).collect();
            node.reads.sort_unstable();
            node.reads.dedup();
            graph.nodes.push(node);
        }
        // The jump at the end stays there.
        let last = insts.len() - 1;
        graph.nodes[last].follows = (0..last).collect();
        graph
    }

    /// Goes backwards. It takes the latest instruction that may come next, unless that would hold over `limit` vectors.
    fn order(&self, limit: usize) -> Vec<usize> {
        let mut followers = vec![0; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.follows).for_each(|earlier| followers[*earlier] += 1);
        let (mut held, mut ready) = (Held::at_end(self), BTreeSet::from([self.nodes.len() - 1]));
        let mut order = Vec::new();
        loop {
            let choices = ready.iter().rev().take(MOST_CHOICES).copied();
            let Some(index) = choices.min_by_key(|index| held.count_before(&self.nodes[*index]).max(limit)) else {
                break;
            };
            ready.remove(&index);
            held.go_before(&self.nodes[index]);
            order.push(index);
            for earlier in &self.nodes[index].follows {
                followers[*earlier] -= 1;
                if followers[*earlier] == 0 {
                    ready.insert(*earlier);
                }
            }
        }
        order.reverse();
        order
    }

    /// The vectors held beyond `limit`, added up over the instructions in this order.
    fn excess(&self, order: impl DoubleEndedIterator<Item = usize>, limit: usize) -> usize {
        let (mut held, mut excess) = (Held::at_end(self), 0);
        for index in order.rev() {
            held.go_before(&self.nodes[index]);
            excess += held.count.saturating_sub(limit);
        }
        excess
    }
}

/// The vectors that are needed at one point of the block.
struct Held {
    is_held: Vec<bool>,
    count: usize,
}

impl Held {
    fn at_end(graph: &Graph) -> Held {
        Held { is_held: graph.is_needed_after.clone(), count: graph.is_needed_after.iter().filter(|is| **is).count() }
    }

    fn count_before(&self, node: &Node) -> usize {
        let made = node.makes.iter().filter(|vector| self.is_held[**vector]).count();
        let last_read = node.reads.iter().filter(|vector| !self.is_held[**vector]).count();
        self.count - made + last_read
    }

    /// Moves the point to before `node`.
    fn go_before(&mut self, node: &Node) {
        self.count = self.count_before(node);
        node.makes.iter().for_each(|vector| self.is_held[*vector] = false);
        node.reads.iter().for_each(|vector| self.is_held[*vector] = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::x86::code::Flow;
    use iced_x86::Code;
    use regalloc2::Operand;

    fn vector(number: usize) -> VReg {
        VReg::new(number, RegClass::Float)
    }

    fn compute(result: Option<usize>, sources: &[usize]) -> Inst {
        let sources = sources.iter().map(|source| Operand::reg_use(vector(*source)));
        Inst {
            operands: result.map(vector).map(Operand::reg_def).into_iter().chain(sources).collect(),
            ..Inst::default()
        }
    }

    fn in_memory(inst: Inst) -> Inst {
        Inst { parts: vec![(Code::INVALID, vec![Arg::Memory { base: 0, index: None, displacement: 0 }])], ..inst }
    }

    /// The example at the top of this file, with `between` after the loads.
    fn order_of_sums(between: Option<Inst>, limit: usize) -> Vec<usize> {
        let mut insts = vec![in_memory(compute(Some(2), &[])), in_memory(compute(Some(3), &[]))];
        insts.extend(between);
        insts.extend([compute(Some(4), &[0, 2]), compute(Some(5), &[1, 3])]);
        insts.push(Inst { flow: Flow::Jump(0, vec![vector(4), vector(5)]), ..Inst::default() });
        Graph::of(&insts, &FxHashSet::default()).order(limit)
    }

    #[test]
    fn the_order_changes_only_when_registers_run_out() {
        assert_eq!(order_of_sums(None, 4), [0, 1, 2, 3, 4]);
        assert_eq!(order_of_sums(None, 3), [0, 2, 1, 3, 4]);
    }

    #[test]
    fn a_load_stays_before_a_store_or_a_call() {
        for writer in [in_memory(compute(None, &[])), Inst { is_call: true, ..Inst::default() }] {
            let order = order_of_sums(Some(writer), 3);
            let place_of = |inst: usize| order.iter().position(|index| *index == inst);
            assert!(place_of(0) < place_of(2) && place_of(1) < place_of(2), "{order:?}");
        }
    }
}
