//! Instruction selection for AVX-512's reads that are more than one plain load, and for its scatter.

use super::code::{Arg, Inst, Width::*};
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::{Element, Op, Scalar};
use crate::cpu::assembler::{Address, Assembler};
use iced_x86::Code::*;
use regalloc2::{Operand, RegClass};

const LANES: i32 = 16;
/// Each further load also takes a permute, so past this many it is faster to load lane by lane.
const MOST_CHUNKS: usize = 6;

impl Selector {
    /// The lanes that `picks` names: 0 to 15 are those of `first`, and 16 to 31 those of `second`.
    pub fn pick_from_two(&mut self, first: Reg, second: Reg, picks: impl Fn(i32) -> i32) -> Reg {
        let picks = self.lanes(picks);
        let sources = [In::Register(first, Vector), In::Any(second, Vector)];
        self.update(EVEX_Vpermi2ps_zmm_k1z_zmm_zmmm512b32, Vector, picks, &sources)
    }

    pub fn wide_strided(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let size = address.element.size() as i32;
        // For each 32-bit lane, the byte at which its element starts. A double is two such lanes.
        let byte_of = |lane: i32| if size == 8 { lane / 2 * stride * 8 + lane % 2 * 4 } else { lane * stride * size };
        let first = (0..LANES).map(byte_of).min().unwrap_or(0);
        let end = (0..LANES).map(byte_of).max().unwrap_or(0) + size.min(4);
        if end - first <= 64 * MOST_CHUNKS as i32 {
            self.picked_from_span(address, first..end, byte_of)
        } else if size >= 4 {
            self.lane_by_lane(address, stride)
        } else {
            self.gathered_by_stride(address, stride)
        }
    }

    /// Reads the bytes of `span` in chunks, and gives each lane the 32-bit word that has its element.
    ///
    /// For bytes at a stride of 3, the span has 46 bytes. The chunks are bytes 0 to 31 and 14 to 45,
    /// since nothing may be read beyond the last element. Lane 5 wants byte 15, and so takes word 3
    /// of the first chunk, whose top byte that is.
    fn picked_from_span(
        &mut self,
        address: Address<Reg>,
        span: std::ops::Range<i32>,
        byte_of: impl Fn(i32) -> i32,
    ) -> Reg {
        let size = address.element.size() as i32;
        let (chunk_bytes, code, width) = match span.len() {
            64.. => (64, VEX_Vmovups_ymm_ymmm256, Vector),
            32.. => (32, EVEX_Vmovups_ymm_k1z_ymmm256, Half),
            _ => (16, EVEX_Vmovups_xmm_k1z_xmmm128, Xmm),
        };
        let starts: Vec<i32> =
            span.clone().step_by(chunk_bytes as usize).map(|start| start.min(span.end - chunk_bytes)).collect();
        let chunk_of = |lane: i32| starts.iter().position(|start| byte_of(lane) < start + chunk_bytes).unwrap_or(0);
        let place_in_chunk = |lane: i32| byte_of(lane) - starts[chunk_of(lane)];
        let mut load = |start: &i32| {
            let source = self.memory(address, start / size);
            self.make(code, width, &[source])
        };
        let chunks: Vec<Reg> = starts.iter().map(&mut load).collect();

        let from_first_two = |lane: i32| place_in_chunk(lane) / 4 + if chunk_of(lane) == 0 { 0 } else { LANES };
        let mut words = self.pick_from_two(chunks[0], chunks[1.min(chunks.len() - 1)], from_first_two);
        for (index, chunk) in chunks.iter().enumerate().skip(2) {
            let kept_or_new = |lane: i32| if chunk_of(lane) == index { LANES + place_in_chunk(lane) / 4 } else { lane };
            words = self.pick_from_two(words, *chunk, kept_or_new);
        }
        if size >= 4 {
            return words;
        }
        let distances_to_top = self.lanes(|lane| 32 - 8 * (size + place_in_chunk(lane) % 4));
        let at_top = self.vector(Op::Shl, Scalar::I32, &[words, distances_to_top]);
        self.extended_from_top(address.element, at_top)
    }

    /// Broadcasts are plain loads, and merging them runs on two ports, so this beats a gather.
    pub fn lane_by_lane(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let words = address.element.size().div_ceil(4) as i32;
        let float = if words == 2 { Element::F64 } else { Element::F32 };
        // Each round merges neighbours: lanes whose number has that round's bit come from the second.
        let mut selectors = Vec::new();
        for bit in words.ilog2()..LANES.ilog2() {
            let constant = self.lanes(|lane| -(lane >> bit & 1));
            selectors.push(Reg::Virtual(self.in_register(constant)));
        }
        let mut merged: Vec<Reg> = Vec::new();
        for lane in 0..LANES / words {
            let source = self.memory(address, lane * stride);
            let mut part = self.load_uniform(float, source);
            for selector in &selectors[..lane.trailing_ones() as usize] {
                /// For each bit: the third operand's if the second is set, and else the first's.
                const THIRD_IF_SECOND: u8 = 0b1011_1000;
                let sources = [In::Register(*selector, Vector), In::Any(part, Vector), In::Byte(THIRD_IF_SECOND)];
                let earlier = merged.pop().expect("each round has its first half");
                part = self.update(EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, Vector, earlier, &sources);
            }
            merged.push(part);
        }
        merged[0]
    }

    /// For elements of four or eight bytes. `indices` has as many lanes as the result.
    pub fn wide_gather(&mut self, size: usize, base: Reg, indices: Reg) -> Reg {
        let (code, index_width) =
            if size == 8 { (EVEX_Vgatherdpd_zmm_k1_vm32y, Half) } else { (EVEX_Vgatherdps_zmm_k1_vm32z, Vector) };
        // The result must be another register than the indices.
        let result = self.code.register(RegClass::Float);
        let operands = [base, indices].map(|reg| Operand::reg_use(self.in_register(reg)));
        let mut inst = Inst { operands: [&[Operand::reg_temp(result)][..], &operands].concat(), ..Inst::default() };
        let every_lane = self.with_every_lane(&mut inst);
        let source = Arg::Memory { base: 1, index: Some((2, index_width, size as u32)), displacement: 0 };
        inst.parts.push((VEX_Vxorps_ymm_ymm_ymmm256, vec![Arg::Reg(0, Vector); 3]));
        inst.parts.push((code, vec![Arg::Reg(0, Vector), source, every_lane]));
        self.code.push(inst);
        Reg::Virtual(result)
    }

    pub fn wide_scatter(&mut self, size: usize, base: Reg, indices: Reg, values: Reg) {
        let (code, index_width) =
            if size == 8 { (EVEX_Vscatterdpd_vm32y_k1_zmm, Half) } else { (EVEX_Vscatterdps_vm32z_k1_zmm, Vector) };
        let operands = [base, indices, values].map(|reg| Operand::reg_use(self.in_register(reg)));
        let mut inst = Inst { operands: operands.into(), has_effect: true, ..Inst::default() };
        let every_lane = self.with_every_lane(&mut inst);
        let destination = Arg::Memory { base: 0, index: Some((1, index_width, size as u32)), displacement: 0 };
        inst.parts.push((code, vec![destination, Arg::Reg(2, Vector), every_lane]));
        self.code.push(inst);
    }
}
