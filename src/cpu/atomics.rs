//! `Atomics` on the CPU. Generated code leaves its lanes in a mailbox, and calls `serve`.

use crate::compiler::ir::{Atomic, AtomicOp, BufferId, Program, Stmt};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// The most cells that a step can have. The mailbox has room for no more, so `emit` refuses them.
pub const MAX_LANES: usize = 128;
const _: () = assert!(MAX_LANES < 1 << 8, "a request has eight bits for its lanes");
/// Adding up a larger array in each thread costs more than it saves.
const LONGEST_TALLY: usize = 1 << 16;

const OPS: [AtomicOp; 7] = {
    use AtomicOp::*;
    [Load, Add, And, Or, Xor, Exchange, CompareExchange]
};

/// A thread's own. Generated code also uses the lanes to take vectors apart.
#[repr(C)]
pub struct Mailbox<'a> {
    /// Each of `Atomic::args`. Results replace the indices.
    lanes: [[i32; MAX_LANES]; 3],
    /// By buffer.
    targets: Vec<Target<'a>>,
}

#[derive(Default)]
struct Target<'a> {
    words: &'a [AtomicI32],
    /// What this thread has yet to add. Threads that count into one array would fight for its cache lines.
    tally: Vec<i32>,
}

pub struct Shared<'a> {
    pub buffer: BufferId,
    pub words: &'a [AtomicI32],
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
    (atomic.buffer.index() << 11 | op << 8 | lanes) as i32
}

impl<'a> Mailbox<'a> {
    pub fn new(shared: &[Shared<'a>]) -> Box<Self> {
        let mut targets = Vec::new();
        for Shared { buffer, words, is_only_added_to } in shared {
            let tally =
                if *is_only_added_to && words.len() <= LONGEST_TALLY { vec![0; words.len()] } else { Vec::new() };
            targets.resize_with(buffer.index(), Target::default);
            targets.push(Target { words, tally });
        }
        Box::new(Mailbox { lanes: [[0; MAX_LANES]; 3], targets })
    }

    fn serve(&mut self, request: usize) {
        let (Target { words, tally }, op) = (&mut self.targets[request >> 11], OPS[request >> 8 & 7]);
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
