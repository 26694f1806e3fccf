//! Emits the reads of lane IR.

use super::{Emitter, Service, lane_bytes};
use crate::compiler::ir::*;
use crate::cpu::assembler::{Address, Assembler};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const LINE_BYTES: usize = 64;
const BYTES_AHEAD: usize = 2048;

/// Intel's processors gain from prefetches along a row. Zen 4 loses up to a tenth by them.
static GAINS_FROM_PREFETCH: LazyLock<bool> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    return std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu");
    #[cfg(not(target_arch = "x86_64"))]
    false
});

/// Strided reads that differ only in a constant: their buffer, their stride, and the rest of their offset.
pub type Stream = (BufferId, i32, Value);

/// What is known of the reads in a run of statements that has no branch. If one of them runs, all do.
pub struct Run<R> {
    /// The constants in each stream's offsets.
    constants: FxHashMap<Stream, Vec<i32>>,
    /// Words of bytes that have been loaded, by the constant of their first element.
    words: FxHashMap<(Stream, i32), Vec<R>>,
}

impl<R> Default for Run<R> {
    fn default() -> Self {
        Run { constants: FxHashMap::default(), words: FxHashMap::default() }
    }
}

impl<A: Assembler> Emitter<'_, A> {
    /// The run is the definitions with which `stmts` starts.
    pub(super) fn start_run(&mut self, stmts: &[Stmt]) {
        self.run = Run::default();
        for stmt in stmts {
            let Stmt::Let(value) = stmt else { break };
            if let Def { op: Op::FetchStrided(buffer, stride), args, .. } = *self.program.def(*value) {
                let (index, constant) = self.split(buffer, args[0]);
                self.run.constants.entry((buffer, stride, index)).or_default().push(constant);
            }
        }
    }

    /// An offset as a value, and a constant that can be an address's displacement.
    fn split(&self, buffer: BufferId, offset: Value) -> (Value, i32) {
        // In a buffer this short, an offset less such a constant cannot have wrapped.
        let is_short = self.program.interface.largest_length(buffer) < f64::from(1 << 30);
        match self.program.def(offset) {
            Def { op: Op::Add, args, .. }
                if let Some(step @ -0x7ff_ffff..=0x7ff_ffff) = self.program.constant(args[1]).map(Constant::int)
                    && is_short =>
            {
                (args[0], step)
            }
            _ => (offset, 0),
        }
    }

    pub(super) fn fetch(&mut self, buffer: BufferId, def: &Def) -> Vec<A::Reg> {
        let (program, offset) = (self.program, def.args[0]);
        let (element, base) = (program.interface.buffers[buffer.index()].element, self.pointers[buffer.index()]);
        let count = self.count(def.ty.scalar, def.ty.varying);
        if program.def(offset).ty.varying {
            let (indices, halves) = (self.operand(offset, true), lane_bytes(def.ty.scalar) / 4);
            return (0..count)
                .map(|index| self.a.gather(element, base, indices[index / halves], index % halves == 1))
                .collect();
        }
        let (variable, first) = self.split(buffer, offset);
        let (index, per_reg) = (self.general(variable), (self.lanes / count) as i32);
        let at = |distance: i32| Address { element, base, index, displacement: first + distance };
        match def.op {
            Op::FetchStrided(_, stride) => {
                let stream = (buffer, stride, variable);
                let is_input = program.interface.buffer(buffer).kind == BufferKind::Input;
                // A stream's other reads are nearby, unless they are in other rows. The last row is the one that is new.
                if is_input
                    && self.run.constants[&stream].iter().all(|other| *other <= first)
                    && self.prefetched.insert(stream)
                {
                    self.prefetch(at(0), stride);
                }
                self.fetch_from_words(stream, at(0)).unwrap_or_else(|| {
                    (0..count as i32).map(|reg| self.a.load_strided(at(reg * per_reg * stride), stride)).collect()
                })
            }
            Op::FetchPacked(_) => {
                let base = self.pointers[program.interface.buffers.len() + Service::Panels as usize];
                if self.prefetched.insert((buffer, 1, variable)) {
                    let base = self.pointers[program.interface.buffers.len() + Service::Upcoming as usize];
                    self.a.prefetch(Address { base, displacement: 0, ..at(0) });
                }
                let element = Element::of(element.scalar());
                (0..count as i32)
                    .map(|reg| self.a.load_strided(Address { element, base, ..at(reg * per_reg) }, 1))
                    .collect()
            }
            Op::FetchMasked(_) => (0..)
                .zip(self.mask(def.args[1], def.ty.scalar, true))
                .map(|(reg, mask)| self.a.load_masked(at(reg * per_reg), mask))
                .collect(),
            _ => vec![self.a.load_one(at(0))],
        }
    }

    /// Asks for the lines that a later step will need of what this one has at `address`. The processor's
    /// own prefetcher stops at the end of each page.
    pub(super) fn prefetch(&mut self, address: Address<A::Reg>, stride: i32) {
        let size = address.element.size();
        if *GAINS_FROM_PREFETCH && self.users_loops == 0 && (1..=LINE_BYTES as i32).contains(&(stride * size as i32)) {
            for byte in (0..self.lanes * stride as usize * size).step_by(LINE_BYTES) {
                self.a.prefetch(address.plus((BYTES_AHEAD + byte) / size));
            }
        }
    }

    /// The channels of a pixel are short elements side by side. One shuffle then gives each lane a word
    /// with several of them. A word lies between elements that the run reads, so it is in the buffer too.
    fn fetch_from_words(&mut self, stream @ (_, stride, _): Stream, address: Address<A::Reg>) -> Option<Vec<A::Reg>> {
        let (per_word, own) = (4 / address.element.size() as i32, address.displacement);
        let constants = self.run.constants.get(&stream).filter(|_| per_word > 1 && stride != 1)?;
        let mut last = own;
        while constants.contains(&(last + 1)) {
            last += 1;
        }
        let mut first = own;
        while constants.contains(&(first - 1)) {
            first -= 1;
        }
        let start = (own - (own - first) % per_word).min(last + 1 - per_word);
        if start < first {
            return None;
        }
        let (per_reg, a) = (self.a.vector_bytes() / 4, &mut *self.a);
        let words = self.run.words.entry((stream, start)).or_insert_with(|| {
            let firsts = (0..self.lanes as i32).step_by(per_reg).map(|lane| start + lane * stride);
            firsts.map(|displacement| a.load_words(Address { displacement, ..address }, stride)).collect()
        });
        Some(words.iter().map(|word| a.element_of_word(address.element, *word, own - start)).collect())
    }
}
