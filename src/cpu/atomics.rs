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
    tally: Tally,
}

/// What this thread has yet to do to an array. Threads that count into one would fight for its cache lines.
/// Each has one more element, which takes the indices that are out of range with no branch.
enum Tally {
    None,
    Counts(Vec<i32>),
    Numbers(Reduction, Vec<f64>),
}

pub struct Shared<'a> {
    pub buffer: BufferId,
    pub words: &'a [AtomicI32],
    pub element: Element,
    /// As `only_blind_op` gives it.
    pub only_op: Option<AtomicOp>,
}

/// The one operation that the buffer gets, if no cell sees what it holds.
pub fn only_blind_op(program: &Program, buffer: BufferId) -> Option<AtomicOp> {
    let has_other = |op: AtomicOp| {
        program.body.any(&|stmt| {
            matches!(stmt, Stmt::Atomic(atomic) if atomic.buffer == buffer && (atomic.op != op || atomic.result.is_some()))
        })
    };
    [AtomicOp::Add, AtomicOp::Min, AtomicOp::Max].into_iter().find(|op| !has_other(*op))
}

fn tally<T: Copy>(slots: &mut [T], indices: &[i32], operands: impl Iterator<Item = T>, combine: impl Fn(T, T) -> T) {
    let spare = slots.len() - 1;
    for (index, operand) in indices.iter().zip(operands) {
        let slot = &mut slots[(*index as usize).min(spare)];
        *slot = combine(*slot, operand);
    }
}

impl Target<'_> {
    /// For what `AtomicOp::on_numbers` covers.
    fn combine(&mut self, how: Reduction, indices: &[i32], operands: impl Iterator<Item = f64>) {
        // Nearly every operand loses to the best so far, so those branches are well predicted.
        let least = |old: f64, new| if old < new { old } else { how.combine(old, new) };
        let greatest = |old: f64, new| if old > new { old } else { how.combine(old, new) };
        match &mut self.tally {
            Tally::Numbers(Reduction::Sum, slots) => tally(slots, indices, operands, |old, new| old + new),
            Tally::Numbers(Reduction::Min, slots) => tally(slots, indices, operands, least),
            Tally::Numbers(Reduction::Max, slots) => tally(slots, indices, operands, greatest),
            _ => {
                for (index, operand) in indices.iter().zip(operands) {
                    update_number(self.words, self.element, *index as usize, |old| how.combine(old, operand));
                }
            }
        }
    }
}

/// The number that `serve` takes.
pub fn request(atomic: &Atomic, lanes: usize) -> i32 {
    let op = OPS.iter().position(|op| *op == atomic.op).expect("every operation is listed");
    (atomic.buffer.index() << 12 | op << 8 | lanes) as i32
}

impl<'a> Mailbox<'a> {
    pub fn new(shared: &[Shared<'a>]) -> Box<Self> {
        let mut targets = Vec::new();
        for &Shared { buffer, words, element, only_op } in shared {
            let slots = size_of_val(words) / element.size() + 1;
            let tally = match only_op.filter(|_| words.len() <= LONGEST_TALLY).map(|op| op.on_numbers(element)) {
                None => Tally::None,
                Some(None) => Tally::Counts(vec![0; slots]),
                Some(Some(how)) => Tally::Numbers(how, vec![how.identity(); slots]),
            };
            targets.resize_with(buffer.index(), || Target { words: &[], element, tally: Tally::None });
            targets.push(Target { words, element, tally });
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
        let words = target.words;
        let [indices, operands, expected] = &mut self.lanes;
        let indices = &mut indices[..request & 255];
        if words.len() > LONGEST_TALLY {
            // An atomic change waits for its cache line before the next can start. Plain reads wait together.
            let read = |index: &i32| words.get(*index as usize).map_or(0, |word| word.load(Relaxed));
            std::hint::black_box(indices.iter().map(read).fold(0, i32::wrapping_add));
        }
        if let Tally::Counts(counts) = &mut target.tally {
            return tally(counts, indices, operands.iter().copied(), i32::wrapping_add);
        }
        for ((index, &operand), expected) in indices.iter_mut().zip(&*operands).zip(&*expected) {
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
        for Target { words, element, tally } in &self.targets {
            match tally {
                Tally::None => {}
                Tally::Counts(counts) => {
                    for (word, count) in words.iter().zip(counts).filter(|(_, count)| **count != 0) {
                        word.fetch_add(*count, SeqCst);
                    }
                }
                Tally::Numbers(how, numbers) => {
                    for (index, number) in numbers.iter().enumerate().filter(|(_, number)| **number != how.identity()) {
                        update_number(words, *element, index, |old| how.combine(old, *number));
                    }
                }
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
