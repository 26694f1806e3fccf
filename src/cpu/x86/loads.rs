//! Instruction selection for reads that are more than one plain load.

use super::code::{Arg, Inst, Width::*};
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::{Element, Op, Scalar};
use crate::cpu::assembler::{Address, Assembler};
use iced_x86::Code::*;
use regalloc2::{Operand, RegClass};

impl Selector {
    /// The element `distance` past `address`.
    pub fn memory(&mut self, Address { element, base, index, displacement }: Address<Reg>, distance: i32) -> In {
        let (size, displacement) = (element.size() as i32, displacement + distance);
        if let Reg::Immediate(index @ 0..=0xff_ffff) = index {
            return In::Memory { base, index: None, displacement: (index + displacement) * size };
        }
        let extended = self
            .extended
            .get(&index)
            .copied()
            .unwrap_or_else(|| self.make(Movsxd_r64_rm32, Qword, &[In::Any(index, Dword)]));
        self.extended.insert(index, extended);
        In::Memory { base, index: Some((extended, size as u32)), displacement: displacement * size }
    }

    pub fn load_uniform(&mut self, element: Element, source: In) -> Reg {
        let (code, width) = match element {
            Element::I8 => (Movsx_r32_rm8, Dword),
            Element::U8 => (Movzx_r32_rm8, Dword),
            Element::I16 => (Movsx_r32_rm16, Dword),
            Element::U16 => (Movzx_r32_rm16, Dword),
            Element::I32 | Element::U32 => (Mov_r32_rm32, Dword),
            Element::F32 => (VEX_Vbroadcastss_ymm_m32, Vector),
            Element::F64 => (VEX_Vbroadcastsd_ymm_m64, Vector),
        };
        self.make(code, width, &[source])
    }

    /// Two 32-bit lanes, as `pattern` picks them, from each half of `lower` and then of `upper`.
    pub fn alternate_lanes(&mut self, lower: Reg, upper: Reg, pattern: u8) -> Reg {
        let by_half = self.with_byte(VEX_Vshufps_ymm_ymm_ymmm256_imm8, lower, upper, pattern);
        self.make(VEX_Vpermpd_ymm_ymmm256_imm8, Vector, &[In::Any(by_half, Vector), In::Byte(0b11_01_10_00)])
    }

    fn consecutive(&mut self, address: Address<Reg>, distance: i32) -> Reg {
        let code = match address.element {
            Element::I8 => VEX_Vpmovsxbd_ymm_xmmm64,
            Element::U8 => VEX_Vpmovzxbd_ymm_xmmm64,
            Element::I16 => VEX_Vpmovsxwd_ymm_xmmm128,
            Element::U16 => VEX_Vpmovzxwd_ymm_xmmm128,
            _ => VEX_Vmovups_ymm_ymmm256,
        };
        let source = self.memory(address, distance);
        self.make(code, Vector, &[source])
    }

    pub fn strided(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let element = address.element;
        match (element.size(), stride) {
            (_, 1) => self.consecutive(address, 0),
            (..4, _) if let Some(picked) = self.picked_bytes(address, stride) => picked,
            _ if self.is_wide() => self.wide_strided(address, stride),
            (..8, -4..=4) => self.permuted(address, stride),
            (4.., _) => self.blended_lanes(address, stride),
            _ => self.gathered_by_stride(address, stride),
        }
    }

    /// Broadcasts are plain loads and blends run on any port, so this beats a gather.
    pub fn blended_lanes(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let words = address.element.size().div_ceil(4) as i32;
        let float = if words == 2 { Element::F64 } else { Element::F32 };
        let lane = |lane: i32| {
            let source = self.memory(address, lane * stride);
            (self.load_uniform(float, source), ((1u8 << words) - 1) << (lane * words))
        };
        let loaded: Vec<(Reg, u8)> = (0..8 / words).map(lane).collect();
        self.blend_all(&loaded)
    }

    pub fn gathered_by_stride(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let (first, distances) =
            (self.broadcast(address.index), self.lanes(|lane| address.displacement + lane * stride));
        let indices = self.vector(Op::Add, Scalar::I32, &[first, distances]);
        self.gathered(address.element, address.base, indices, false)
    }

    /// Reads the span that the lanes cover a vector at a time, and picks from each.
    fn permuted(&mut self, address: Address<Reg>, stride: i32) -> Reg {
        let (least, greatest) = ((7 * stride).min(0), (7 * stride).max(0));
        let part = |first: i32| {
            let first = first.min(greatest - 7);
            let (loaded, picks) = (self.consecutive(address, first), self.lanes(|lane| (lane * stride - first) & 7));
            let covered = (0..8)
                .filter(|lane| (first..first + 8).contains(&(lane * stride)))
                .fold(0, |bits, lane| bits | 1 << lane);
            (self.binary(VEX_Vpermps_ymm_ymm_ymmm256, picks, loaded), covered)
        };
        let parts: Vec<(Reg, u8)> = (least..=greatest).step_by(8).map(part).collect();
        self.blend_all(&parts)
    }

    /// Each part comes with the lanes that it provides.
    fn blend_all(&mut self, parts: &[(Reg, u8)]) -> Reg {
        let (earlier, later) = match parts {
            [(only, _)] => return *only,
            _ => parts.split_at(parts.len() / 2),
        };
        let (a, b) = (self.blend_all(earlier), self.blend_all(later));
        self.with_byte(VEX_Vblendps_ymm_ymm_ymmm256_imm8, a, b, later.iter().fold(0, |all, (_, lanes)| all | lanes))
    }

    pub fn gathered(&mut self, element: Element, base: Reg, indices: Reg, upper_half: bool) -> Reg {
        let (size, half) = (element.size(), self.half(indices, upper_half));
        if size < 4 {
            return self.gathered_from_words(element, base, indices);
        }
        if self.is_wide() {
            return self.wide_gather(size, base, half);
        }
        let (code, index_width) =
            if size == 8 { (VEX_Vgatherdpd_ymm_vm32x_ymm, Half) } else { (VEX_Vgatherdps_ymm_vm32y_ymm, Vector) };
        let [result, mask] = [(); 2].map(|()| self.code.register(RegClass::Float));
        // The three vectors must all be different registers, and the mask is used up.
        let operands = vec![
            Operand::reg_temp(result),
            Operand::reg_temp(mask),
            Operand::reg_use(self.in_register(base)),
            Operand::reg_use(self.in_register(half)),
        ];
        let source = Arg::Memory { base: 2, index: Some((3, index_width, size as u32)), displacement: 0 };
        let parts = vec![
            (VEX_Vxorps_ymm_ymm_ymmm256, vec![Arg::Reg(0, Vector); 3]),
            (VEX_Vpcmpeqd_ymm_ymm_ymmm256, vec![Arg::Reg(1, Vector); 3]),
            (code, vec![Arg::Reg(0, Vector), source, Arg::Reg(1, Vector)]),
        ];
        self.code.push(Inst { operands, parts, ..Inst::default() });
        Reg::Virtual(result)
    }

    /// Gathers the aligned word around each element. Such a word cannot reach into another page.
    fn gathered_from_words(&mut self, element: Element, base: Reg, indices: Reg) -> Reg {
        let (size_shift, immediate) = (element.size().ilog2() as i32, Reg::Immediate);
        let misalignment = self.general(Op::And, &[base, immediate(3)]);
        let aligned = self.update(Sub_r64_rm64, Qword, base, &[In::Register(misalignment, Qword)]);
        let skipped = self.general(Op::ShrUnsigned, &[misalignment, immediate(size_shift)]);
        let skipped = self.broadcast(skipped);
        let indices = self.vector(Op::Add, Scalar::I32, &[indices, skipped]);
        let word_indices = self.shift(Op::ShrUnsigned, indices, immediate(2 - size_shift));
        let words = self.gathered(Element::I32, aligned, word_indices, false);

        // Shift the element to the top of its lane, then down again to extend it.
        let bits_below = 32 - (8 << size_shift);
        let (position, within_word) =
            (self.shift(Op::Shl, indices, immediate(3 + size_shift)), self.repeated(bits_below));
        let distance_to_top = self.binary(VEX_Vandnps_ymm_ymm_ymmm256, position, within_word);
        let at_top = self.vector(Op::Shl, Scalar::I32, &[words, distance_to_top]);
        self.extended_from_top(element, at_top)
    }

    /// Each lane has an element of one or two bytes in its top bits.
    pub fn extended_from_top(&mut self, element: Element, at_top: Reg) -> Reg {
        let op = if element.is_signed() { Op::Shr } else { Op::ShrUnsigned };
        self.shift(op, at_top, Reg::Immediate(32 - 8 * element.size() as i32))
    }
}
