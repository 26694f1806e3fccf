//! Instruction selection for AVX-512's masks, which have one bit for each lane in a `k` register.
//!
//! A mask for doubles uses the low eight bits. Only a comparison's has zeros above them.

use super::code::{Arg, Inst, MASKS, Width::*};
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::{Op, Scalar};
use iced_x86::Code::{self, *};
use regalloc2::Operand;

impl Selector {
    /// All lanes on, or all off.
    pub fn full_mask(&mut self, is_on: bool) -> Reg {
        let result = self.code.register(MASKS);
        let code = if is_on { VEX_Kxnorw_kr_kr_kr } else { VEX_Kxorw_kr_kr_kr };
        let parts = vec![(code, vec![Arg::Reg(0, Mask); 3])];
        self.code.push(Inst { operands: vec![Operand::reg_def(result)], parts, ..Inst::default() });
        Reg::Virtual(result)
    }

    pub fn combine_masks(&mut self, code: Code, a: Reg, b: Reg) -> Reg {
        self.make(code, Mask, &[In::Register(a, Mask), In::Register(b, Mask)])
    }

    pub fn on_masks(&mut self, op: Op, args: &[Reg]) -> Reg {
        let code = match op {
            Op::And => VEX_Kandw_kr_kr_kr,
            Op::Or => VEX_Korw_kr_kr_kr,
            Op::Xor => VEX_Kxorw_kr_kr_kr,
            Op::Eq => VEX_Kxnorw_kr_kr_kr,
            Op::Not => return self.make(VEX_Knotw_kr_kr, Mask, &[In::Register(args[0], Mask)]),
            Op::Select => {
                let chosen = self.combine_masks(VEX_Kandw_kr_kr_kr, args[0], args[1]);
                let others = self.combine_masks(VEX_Kandnw_kr_kr_kr, args[0], args[2]);
                return self.combine_masks(VEX_Korw_kr_kr_kr, chosen, others);
            }
            _ => unreachable!("{op:?} is no operation on masks"),
        };
        self.combine_masks(code, args[0], args[1])
    }

    pub fn compare_to_mask(&mut self, op: Op, lane: Scalar, a: Reg, b: Reg) -> Reg {
        // Only the second operand can be read from memory. With the two swapped, "less" becomes "greater".
        let is_swapped = matches!(a, Reg::Constant(_));
        let predicate = match (op, is_swapped, lane.is_float()) {
            (Op::Eq, ..) => 0,
            (Op::Le, false, _) => 2,
            (_, false, _) => 1,
            (Op::Le, true, true) => 13,
            (_, true, true) => 14,
            (Op::Le, true, false) => 5,
            (_, true, false) => 6,
        };
        let code = match lane {
            Scalar::F32 => EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae,
            Scalar::F64 => EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae,
            _ if op == Op::LtUnsigned => EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8,
            _ => EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8,
        };
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        self.make(code, Mask, &[In::Register(a, Vector), In::Any(b, Vector), In::Byte(predicate)])
    }

    pub fn blend(&mut self, lane: Scalar, mask: Reg, yes: Reg, no: Reg) -> Reg {
        let code = match lane {
            Scalar::F64 => EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64,
            _ => EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32,
        };
        self.make(code, Vector, &[In::Register(no, Vector), In::Any(yes, Vector), In::Only { mask, zeroes: false }])
    }

    /// The lanes of `source` that `mask` has, and zeros. The others are not read.
    pub fn masked_move(&mut self, is_double: bool, mask: Reg, source: In) -> Reg {
        let code = if is_double { EVEX_Vmovupd_zmm_k1z_zmmm512 } else { EVEX_Vmovups_zmm_k1z_zmmm512 };
        self.make(code, Vector, &[source, In::Only { mask, zeroes: true }])
    }

    /// A gather or a scatter uses its mask up, so it gets one of its own.
    pub fn with_every_lane(&mut self, inst: &mut Inst) -> Arg {
        let position = inst.operands.len();
        inst.operands.push(Operand::reg_temp(self.code.register(MASKS)));
        inst.parts.push((VEX_Kxnorw_kr_kr_kr, vec![Arg::Reg(position, Mask); 3]));
        Arg::Only { mask: position, zeroes: false }
    }
}
