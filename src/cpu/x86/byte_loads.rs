//! Instruction selection for elements of one or two bytes at a short stride, such as one channel of an image.
//!
//! The bytes that the lanes span are loaded in chunks, and a shuffle takes from each chunk the bytes
//! of the lanes that lie in it. Nothing is read outside the span, so a last chunk overlaps the one before.

use super::Isa;
use super::code::Width::*;
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::{Element, Op, Scalar};
use crate::cpu::assembler::{Address, Assembler};
use iced_x86::Code::*;
use std::ops::Range;

/// Past this many, a gather is as fast.
const MOST_CHUNKS: usize = 4;
/// In a shuffle's pattern, this gives a zero.
const NO_BYTE: u8 = 0x80;

/// Where each byte of a register comes from, counted from the first lane's element.
struct Picks(Vec<Option<i32>>);

impl Picks {
    /// Each lane fills its bytes `in_lane`, and starts `pitch` bytes after the one before.
    fn new(in_lane: Range<i32>, pitch: i32, register_bytes: usize) -> Self {
        let source = |byte: i32| in_lane.contains(&(byte % 4)).then(|| byte / 4 * pitch + byte % 4 - in_lane.start);
        Picks((0..register_bytes as i32).map(source).collect())
    }

    fn span(&self, bytes: Range<usize>) -> Range<i32> {
        let sources = || self.0[bytes.clone()].iter().flatten().copied();
        sources().min().unwrap_or(0)..sources().max().unwrap_or(0) + 1
    }

    /// The starts of the chunks that have the sources of the register's `bytes`. `None` if there would be too many, or not a whole one.
    fn chunks(&self, bytes: Range<usize>, chunk_bytes: usize) -> Option<Vec<i32>> {
        let all = self.span(0..self.0.len());
        let starts: Vec<i32> =
            self.span(bytes).step_by(chunk_bytes).map(|start| start.min(all.end - chunk_bytes as i32)).collect();
        (all.len() >= chunk_bytes && starts.len() <= MOST_CHUNKS).then_some(starts)
    }

    /// Where `byte` is in the chunk at `start`, if it is there.
    fn place(&self, byte: usize, start: i32, chunk_bytes: usize) -> Option<u8> {
        self.0[byte]
            .map(|source| source - start)
            .filter(|place| (0..chunk_bytes as i32).contains(place))
            .map(|place| place as u8)
    }
}

impl Selector {
    /// `None` where another way must do.
    pub fn picked_bytes(&mut self, address: Address<Reg>, stride: i32) -> Option<Reg> {
        let (element, size) = (address.element, address.element.size() as i32);
        // A signed element goes to the top of its lane, from where a shift extends it.
        let in_lane = if element.is_signed() { 4 - size..4 } else { 0..size };
        let picked = self.picked(address, &Picks::new(in_lane, stride * size, self.vector_bytes()))?;
        Some(if element.is_signed() { self.extended_from_top(element, picked) } else { picked })
    }

    /// As `Assembler::load_words`.
    pub fn words(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let bytes = stride * address.element.size() as i32;
        if bytes == 4 {
            let source = self.memory(address, 0);
            return self.make(VEX_Vmovups_ymm_ymmm256, Vector, &[source]);
        }
        match self.picked(address, &Picks::new(0..4, bytes, self.vector_bytes())) {
            Some(words) => words,
            None if self.is_wide() => self.lane_by_lane(address, stride),
            None => self.blended_lanes(address, stride),
        }
    }

    /// As `Assembler::element_of_word`, for an unsigned element.
    pub fn shuffled_out_of_word(&mut self, element: Element, words: Reg, position: i32) -> Reg {
        let size = element.size() as u8;
        // A shuffle counts its bytes within each 128 bits.
        let place = |byte: u8| if byte % 4 < size { byte % 16 + position as u8 * size } else { NO_BYTE };
        let places = self.vector_constant(&(0..self.vector_bytes() as u8).map(place).collect::<Vec<_>>());
        self.binary(VEX_Vpshufb_ymm_ymm_ymmm256, words, places)
    }

    fn picked(&mut self, address: Address<Reg>, picks: &Picks) -> Option<Reg> {
        match self.code.isa {
            Isa::Avx512Vbmi => self.permuted_bytes(address, picks),
            Isa::Avx2 => self.shuffled_halves(address, picks),
            Isa::Avx512 => None,
        }
    }

    fn at_byte(&mut self, address: Address<Reg>, byte: i32) -> In {
        self.memory(address, byte / address.element.size() as i32)
    }

    /// One permute reaches all 64 bytes, and its mask leaves the other chunks' lanes alone.
    fn permuted_bytes(&mut self, address: Address<Reg>, picks: &Picks) -> Option<Reg> {
        let (chunk_bytes, load, width) = match picks.span(0..64).len() {
            64.. => (64, None, Vector),
            32.. => (32, Some(EVEX_Vmovups_ymm_k1z_ymmm256), Half),
            _ => (16, Some(EVEX_Vmovups_xmm_k1z_xmmm128), Xmm),
        };
        let mut picked = None;
        for start in picks.chunks(0..64, chunk_bytes)? {
            let places: Vec<Option<u8>> = (0..64).map(|byte| picks.place(byte, start, chunk_bytes)).collect();
            let bits = places.iter().rev().fold(0u64, |bits, place| bits << 1 | u64::from(place.is_some()));
            let mask = self.byte_mask(bits);
            let places = self.vector_constant(&places.iter().map(|place| place.unwrap_or(0)).collect::<Vec<_>>());
            let memory = self.at_byte(address, start);
            let chunk = load.map_or(memory, |load| In::Register(self.make(load, width, &[memory]), Vector));
            let sources = [In::Register(places, Vector), chunk, In::Only { mask, zeroes: picked.is_none() }];
            picked = Some(match picked {
                None => self.make(EVEX_Vpermb_zmm_k1z_zmm_zmmm512, Vector, &sources),
                Some(earlier) => self.update(EVEX_Vpermb_zmm_k1z_zmm_zmmm512, Vector, earlier, &sources),
            });
        }
        picked
    }

    /// AVX2 shuffles each half of a register by itself, so each half gets chunks of its own.
    fn shuffled_halves(&mut self, address: Address<Reg>, picks: &Picks) -> Option<Reg> {
        let mut picked = None;
        for starts in picks.chunks(0..16, 16)?.into_iter().zip(picks.chunks(16..32, 16)?) {
            let starts = [starts.0, starts.1];
            let [lower, upper] = starts.map(|start| self.at_byte(address, start));
            let lower = self.make(VEX_Vmovups_xmm_xmmm128, Xmm, &[lower]);
            let both = self.make(
                VEX_Vinsertf128_ymm_ymm_xmmm128_imm8,
                Vector,
                &[In::Register(lower, Vector), upper, In::Byte(1)],
            );
            let places: Vec<u8> =
                (0..32).map(|byte| picks.place(byte, starts[byte / 16], 16).unwrap_or(NO_BYTE)).collect();
            let places = self.vector_constant(&places);
            let part = self.binary(VEX_Vpshufb_ymm_ymm_ymmm256, both, places);
            picked = Some(picked.map_or(part, |earlier| self.vector(Op::Or, Scalar::I32, &[earlier, part])));
        }
        picked
    }
}
