//! `Atomics` on the CPU. Generated code leaves its lanes in a mailbox, and calls `serve`.

use crate::compiler::ir::{Atomic, AtomicOp, BufferId, Element, Program, Reduction, Stmt};
use crate::engine::update_number;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// The most cells that a step can have. The mailbox has room for no more, so `emit` refuses them.
pub const MAX_LANES: usize = 128;
const _: () = assert!(MAX_LANES < 1 << 8, "a request has eight bits for its lanes");
/// Adding up a larger array in each thread costs more than it saves.
const LONGEST_TALLY: usize = 1 << 16;

const OPS: [AtomicOp; 9] = {
    use AtomicOp::*;
    [Load, Add, And, Or, Xor, Exchange, CompareExchange, Min, Max]
};

/// A thread's own. Generated code also uses the lanes to take vectors apart.
#[repr(C, align(8))]
pub struct Mailbox<'a> {
    /// Each of `Atomic::args`. Results replace the indices. Operands that are doubles take the last two.
    lanes: [[i32; MAX_LANES]; 3],
    /// By buffer.
    targets: Vec<Target<'a>>,
}

struct Target<'a> {
    words: &'a [AtomicI32],
    element: Element,
    /// What this thread has yet to add. Threads that count into one array would fight for its cache lines.
    tally: Vec<i32>,
    /// The same for an array of floats.
    sums: Vec<f64>,
}

impl Target<'_> {
    /// For what `AtomicOp::on_numbers` covers.
    fn combine(&mut self, how: Reduction, indices: &[i32], operands: impl Iterator<Item = f64>) {
        let lanes = indices.iter().map(|index| *index as usize).zip(operands);
        if self.sums.is_empty() {
            return lanes.for_each(|(index, operand)| {
                update_number(self.words, self.element, index, |old| how.combine(old, operand))
            });
        }
        for (index, operand) in lanes {
            if let Some(sum) = self.sums.get_mut(index) {
                *sum += operand;
            }
        }
    }
}

pub struct Shared<'a> {
    pub buffer: BufferId,
    pub words: &'a [AtomicI32],
    pub element: Element,
    pub is_only_added_to: bool,
}

/// Whether no cell sees what the buffer holds.
pub fn is_only_added_to(program: &Program, buffer: BufferId) -> bool {
    !program.body.any(&|stmt| {
        matches!(stmt, Stmt::Atomic(atomic) if atomic.buffer == buffer && (atomic.op != AtomicOp::Add || atomic.result.is_some()))
    })
}

/// The number that `serve` takes.
pub fn request(atomic: &Atomic, lanes: usize) -> i32 {
    let op = OPS.iter().position(|op| *op == atomic.op).expect("every operation is listed");
    (atomic.buffer.index() << 12 | op << 8 | lanes) as i32
}

impl<'a> Mailbox<'a> {
    pub fn new(shared: &[Shared<'a>]) -> Box<Self> {
        let mut targets = Vec::new();
        for &Shared { buffer, words, element, is_only_added_to } in shared {
            let length =
                if is_only_added_to && words.len() <= LONGEST_TALLY { size_of_val(words) / element.size() } else { 0 };
            let (counts, floats) = if element.scalar().is_float() { (0, length) } else { (length, 0) };
            targets.resize_with(buffer.index(), || Target { words: &[], element, tally: Vec::new(), sums: Vec::new() });
            targets.push(Target { words, element, tally: vec![0; counts], sums: vec![0.0; floats] });
        }
        Box::new(Mailbox { lanes: [[0; MAX_LANES]; 3], targets })
    }

    fn serve(&mut self, request: usize) {
        let (target, op) = (&mut self.targets[request >> 12], OPS[request >> 8 & 15]);
        if let Some(how) = op.on_numbers(target.element) {
            let (indices, operands) = (&self.lanes[0][..request & 255], self.lanes[1..].as_flattened());
            return match target.element {
                Element::F64 => target.combine(how, indices, bytemuck::cast_slice(operands).iter().copied()),
                Element::F32 => {
                    target.combine(how, indices, operands.iter().map(|bits| f32::from_bits(*bits as u32).into()))
                }
                Element::U32 => target.combine(how, indices, operands.iter().map(|bits| (*bits as u32).into())),
                _ => target.combine(how, indices, operands.iter().map(|word| (*word).into())),
            };
        }
        let Target { words, tally, .. } = target;
        let [indices, operands, expected] = &mut self.lanes;
        let indices = &mut indices[..request & 255];
        if words.len() > LONGEST_TALLY {
            // An atomic change waits for its cache line before the next can start. Plain reads wait together.
            let read = |index: &i32| words.get(*index as usize).map_or(0, |word| word.load(Relaxed));
            std::hint::black_box(indices.iter().map(read).fold(0, i32::wrapping_add));
        }
        let lanes = indices.iter_mut().zip(operands.iter().copied());
        if !tally.is_empty() {
            for (index, operand) in lanes {
                if let Some(count) = tally.get_mut(*index as usize) {
                    *count = count.wrapping_add(operand);
                }
            }
            return;
        }
        for ((index, operand), expected) in lanes.zip(&*expected) {
            *index = words.get(*index as usize).map_or(0, |word| match op {
                AtomicOp::Load => word.load(SeqCst),
                AtomicOp::Add => word.fetch_add(operand, SeqCst),
                _ => word.update(SeqCst, SeqCst, |word| op.apply(word, operand, *expected)),
            });
        }
    }
}

impl Drop for Mailbox<'_> {
    fn drop(&mut self) {
        for Target { words, element, sums, .. } in &self.targets {
            for (index, sum) in sums.iter().enumerate().filter(|(_, sum)| **sum != 0.0) {
                update_number(words, *element, index, |old| old + sum);
            }
        }
        for (word, count) in self.targets.iter().flat_map(|target| target.words.iter().zip(&target.tally)) {
            if *count != 0 {
                word.fetch_add(*count, SeqCst);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
pub extern "sysv64" fn serve(mailbox: &mut Mailbox, request: u32) {
    mailbox.serve(request as usize);
}

#[cfg(not(target_arch = "x86_64"))]
pub extern "C" fn serve(mailbox: &mut Mailbox, request: u32) {
    mailbox.serve(request as usize);
}
