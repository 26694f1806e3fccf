//! What an instruction set must provide. Everything here is about single machine registers.
//!
//! Uniform integers and booleans (0 or 1) are in general registers. A uniform float fills a vector
//! register, so there are no scalar float instructions. A mask is in a register of its own where
//! there are such. Elsewhere it is a vector whose lanes are all ones or all zeros, as the provided methods assume.

use crate::compiler::ir::{Element, Op, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Vector,
    Mask,
}

/// `base + (index + displacement) * element size`, with `index` a signed 32-bit number.
#[derive(Clone, Copy)]
pub struct Address<R> {
    pub element: Element,
    pub base: R,
    pub index: R,
    pub displacement: i32,
}

impl<R> Address<R> {
    pub fn plus(self, elements: usize) -> Self {
        Address { displacement: self.displacement + elements as i32, ..self }
    }
}

/// From half of the 32-bit lanes of a register to 64-bit lanes.
#[derive(Clone, Copy)]
pub enum Widen {
    FloatToDouble,
    IntToDouble,
    Mask,
    IntoHighWords,
}

/// From the 64-bit lanes of two registers to the 32-bit lanes of one.
#[derive(Clone, Copy)]
pub enum Narrow {
    DoubleToFloat,
    /// As `Op::Index`.
    DoubleToInt,
    HighWords,
    Mask,
}

/// The signs in `±(a * b) ± c`.
#[derive(Clone, Copy)]
pub struct Signs {
    pub negate_product: bool,
    pub negate_addend: bool,
}

/// Builds a function of two pointers, to the parameters and to a table of pointers.
pub trait Assembler {
    type Reg: Copy + PartialEq;
    type Block: Copy;

    fn vector_bytes(&self) -> usize;

    fn has_mask_registers(&self) -> bool {
        false
    }

    fn block(&mut self, params: &[Class]) -> (Self::Block, Vec<Self::Reg>);
    fn enter(&mut self, block: Self::Block);
    fn jump(&mut self, block: Self::Block, args: &[Self::Reg]);
    /// Enters a new block for a true `condition`, and gives the one for a false condition.
    fn branch(&mut self, condition: Self::Reg, is_rare: bool) -> Self::Block;
    /// Returns `status << 32 | detail`.
    fn finish(&mut self, status: u32, detail: Self::Reg);

    fn integer(&mut self, value: i32) -> Self::Reg;
    fn vector_constant(&mut self, bytes: &[u8]) -> Self::Reg;
    /// As `load_one`, at a byte offset in the parameters.
    fn param(&mut self, element: Element, offset: usize) -> Self::Reg;
    fn pointer(&mut self, index: usize) -> Self::Reg;

    /// An operation on 32-bit integers in general registers.
    fn general(&mut self, op: Op, args: &[Self::Reg]) -> Self::Reg;
    /// An operation whose operands and result all have lanes as wide as `lane`. On masks, that is `Bool`.
    fn vector(&mut self, op: Op, lane: Scalar, args: &[Self::Reg]) -> Self::Reg;
    /// As `vector`, on floats that are the same in every lane.
    fn uniform(&mut self, op: Op, lane: Scalar, args: &[Self::Reg]) -> Self::Reg {
        self.vector(op, lane, args)
    }

    /// On masks.
    fn and_not(&mut self, kept: Self::Reg, removed: Self::Reg) -> Self::Reg;

    /// Zeros where `mask` is false.
    fn keep_lanes(&mut self, lane: Scalar, mask: Self::Reg, vector: Self::Reg) -> Self::Reg {
        self.vector(Op::And, lane, &[mask, vector])
    }

    fn mask_constant(&mut self, is_on: bool) -> Self::Reg {
        self.vector_constant(&vec![if is_on { 0xff } else { 0 }; self.vector_bytes()])
    }

    /// `general` is 0 or -1.
    fn broadcast_mask(&mut self, general: Self::Reg) -> Self::Reg {
        self.broadcast(general)
    }

    /// A shift of every lane by one count, from a general register.
    fn shift(&mut self, op: Op, vector: Self::Reg, count: Self::Reg) -> Self::Reg;
    fn mul_add(&mut self, lane: Scalar, signs: Signs, args: [Self::Reg; 3]) -> Self::Reg;
    fn widen(&mut self, how: Widen, vector: Self::Reg, upper_half: bool) -> Self::Reg;
    fn narrow(&mut self, how: Narrow, lower: Self::Reg, upper: Self::Reg) -> Self::Reg;

    fn broadcast(&mut self, general: Self::Reg) -> Self::Reg;
    fn first_lane(&mut self, vector: Self::Reg) -> Self::Reg;
    fn any(&mut self, mask: Self::Reg) -> Self::Reg;

    /// An integer goes to a general register, and a float to every lane.
    fn load_one(&mut self, address: Address<Self::Reg>) -> Self::Reg;
    /// Fills a register with every `stride`th element, and reads nothing beyond the last of them.
    fn load_strided(&mut self, address: Address<Self::Reg>, stride: i32) -> Self::Reg;
    /// As `load_strided` for elements of one or two bytes, but each lane gets the four bytes that start at its element.
    fn load_words(&mut self, address: Address<Self::Reg>, stride: i32) -> Self::Reg;

    /// The element at `position` in each lane of such `words`.
    fn element_of_word(&mut self, element: Element, words: Self::Reg, position: i32) -> Self::Reg {
        element_by_shifts(self, element, words, position)
    }

    /// A hint, which never faults.
    fn prefetch(&mut self, _: Address<Self::Reg>) {}

    /// Consecutive elements of four or eight bytes. Reads nothing where `mask` is false.
    fn load_masked(&mut self, address: Address<Self::Reg>, mask: Self::Reg) -> Self::Reg;
    /// Doubles need only one half of `indices`.
    fn gather(&mut self, element: Element, base: Self::Reg, indices: Self::Reg, upper_half: bool) -> Self::Reg;

    /// The reverse of `gather`, for elements of four or eight bytes. Gives false if there is no such instruction.
    fn try_scatter(
        &mut self,
        _: Element,
        _base: Self::Reg,
        _indices: Self::Reg,
        _upper_half: bool,
        _: Self::Reg,
    ) -> bool {
        false
    }

    fn store(&mut self, address: Address<Self::Reg>, vector: Self::Reg);
    fn store_word(&mut self, address: Address<Self::Reg>, general: Self::Reg);

    /// Calls a function of the kind that is being built, but of a pointer and a 32-bit number.
    fn call(&mut self, function: Self::Reg, pointer: Self::Reg, number: i32);
}

/// Shifts an element to the top of its lane, and then down again to extend it.
pub fn element_by_shifts<A: Assembler + ?Sized>(a: &mut A, element: Element, words: A::Reg, position: i32) -> A::Reg {
    let bits = 8 * element.size() as i32;
    let (above, below) = (a.integer(32 - bits * (position + 1)), a.integer(32 - bits));
    let at_top = a.shift(Op::Shl, words, above);
    a.shift(if element.is_signed() { Op::Shr } else { Op::ShrUnsigned }, at_top, below)
}
