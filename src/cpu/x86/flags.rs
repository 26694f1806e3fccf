//! Conditions on general registers.
//!
//! x86 keeps a comparison's outcome in its flags, which most instructions overwrite. So a comparison is only
//! noted where it stands, and is made just before each branch or conditional move that needs it.

use super::code::Width::*;
use super::selector::{In, Reg, Selector};
use crate::compiler::ir::Op;
use iced_x86::Code::{self, *};

/// An instruction that sets the flags, and the condition that makes the result true.
#[derive(Clone, Copy)]
pub struct Test {
    code: Code,
    operands: [Reg; 2],
    /// `jcc`, `setcc` and `cmovcc`.
    condition: [Code; 3],
}

pub const NOT_ZERO: [Code; 3] = [Jne_rel32_64, Setne_rm8, Cmovne_r32_rm32];

impl Selector {
    pub fn deferred(&mut self, code: Code, operands: [Reg; 2], condition: [Code; 3]) -> Reg {
        self.tests.push(Test { code, operands, condition });
        Reg::Test(self.tests.len() - 1)
    }

    /// Sets the flags. Only moves, which keep them, may come before their use.
    pub fn test(&mut self, condition: Reg) -> [Code; 3] {
        let Test { code, operands: [a, b], condition } = match condition {
            Reg::Test(index) => self.tests[index],
            _ => Test { code: Cmp_r32_rm32, operands: [condition, Reg::Immediate(0)], condition: NOT_ZERO },
        };
        match (code, b) {
            (Cmp_r32_rm32, Reg::Immediate(value)) => {
                self.perform(Cmp_rm32_imm32, &[In::Any(a, Dword), In::Dword(value)])
            }
            (Cmp_r32_rm32, _) => self.perform(code, &[In::Register(a, Dword), In::Any(b, Dword)]),
            (VEX_Kortestw_kr_kr, _) => self.perform(code, &[In::Register(a, Mask), In::Register(b, Mask)]),
            _ => self.perform(code, &[In::Register(a, Vector), In::Register(b, Vector)]),
        }
        condition
    }

    pub fn compare(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
        if let (Op::Eq, Reg::Test(index), Reg::Immediate(0)) = (op, a, b) {
            let Test { code, operands, condition } = self.tests[index];
            return self.deferred(code, operands, condition.map(Code::negate_condition_code));
        }
        let is_swapped = matches!(a, Reg::Immediate(_));
        let condition = match (op, is_swapped) {
            (Op::Eq, _) => [Je_rel32_64, Sete_rm8, Cmove_r32_rm32],
            (Op::Lt, false) => [Jl_rel32_64, Setl_rm8, Cmovl_r32_rm32],
            (Op::Lt, true) => [Jg_rel32_64, Setg_rm8, Cmovg_r32_rm32],
            (Op::Le, false) => [Jle_rel32_64, Setle_rm8, Cmovle_r32_rm32],
            (Op::Le, true) => [Jge_rel32_64, Setge_rm8, Cmovge_r32_rm32],
            (_, false) => [Jb_rel32_64, Setb_rm8, Cmovb_r32_rm32],
            (_, true) => [Ja_rel32_64, Seta_rm8, Cmova_r32_rm32],
        };
        self.deferred(Cmp_r32_rm32, if is_swapped { [b, a] } else { [a, b] }, condition)
    }

    pub fn choose(&mut self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        let [yes, no] = [yes, no].map(|reg| Reg::Virtual(self.in_register(reg)));
        let [.., code] = self.test(condition);
        self.update(code, Dword, no, &[In::Any(yes, Dword)])
    }
}
