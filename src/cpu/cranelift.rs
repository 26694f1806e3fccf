//! The portable assembler: 128-bit vectors through Cranelift, for ARM and for x86 without AVX2.

use super::assembler::{Address, Assembler, Class, Narrow, Signs, Widen};
use super::emit::emit;
use super::memory::MachineCode;
use crate::compiler::ir::{Element, Op, Program, Scalar};
use crate::error::{Code, Result};
use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, ConstantData, Endianness, InstBuilder, MemFlagsData, Signature, Value,
};
use cranelift_codegen::isa::{self, CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

pub const VECTOR_BYTES: usize = 16;

pub fn configure(target: isa::Builder) -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    // The IR is optimised already, and Cranelift's own pass would undo the interleaving of vectors.
    let choices = [
        ("opt_level", "none"),
        ("enable_verifier", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    choices.into_iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
    target
        .finish(settings::Flags::new(flags))
        .map_err(|error| Code::Device.error(format!("this processor is not supported: {error}")))
}

pub fn assemble(isa: &OwnedTargetIsa, program: &Program, lanes: usize, with_listing: bool) -> Result<MachineCode> {
    let (mut context, mut builder_context) = (Context::new(), FunctionBuilderContext::new());
    let signature = &mut context.func.signature;
    signature.call_conv = CallConv::SystemV;
    signature.params.extend([AbiParam::new(I64); 2]);
    signature.returns.push(AbiParam::new(I64));

    let mut f = FunctionBuilder::new(&mut context.func, &mut builder_context);
    let entry = f.create_block();
    f.append_block_params_for_function_params(entry);
    f.switch_to_block(entry);
    let mut assembler = Cranelift { params: f.block_params(entry)[0], pointers: f.block_params(entry)[1], f };
    emit(program, lanes, &mut assembler);
    assembler.f.seal_all_blocks();
    assembler.f.finalize(isa.frontend_config());

    context.set_disasm(with_listing);
    let compiled = context.compile(&**isa, &mut Default::default());
    let compiled = compiled.map_err(|error| {
        Code::Limit.error(format!("the kernel could not be compiled to machine code: {}", error.inner))
    })?;
    if !compiled.buffer.relocs().is_empty() {
        return Err(Code::Device.error("the CPU engine needs an x86-64 processor with SSE4.1, or a 64-bit ARM one"));
    }
    Ok(MachineCode {
        bytes: compiled.code_buffer().to_vec(),
        entry: 0,
        listing: compiled.vcode.clone().unwrap_or_default(),
    })
}

/// Vector registers pass between operations as `I32X4`.
struct Cranelift<'a> {
    f: FunctionBuilder<'a>,
    params: Value,
    pointers: Value,
}

fn vector_type(lane: Scalar) -> Type {
    match lane {
        Scalar::F32 => F32X4,
        Scalar::F64 => F64X2,
        _ => I32X4,
    }
}

fn memory() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

impl Cranelift<'_> {
    fn cast(&mut self, value: Value, to: Type) -> Value {
        if self.f.func.dfg.value_type(value) == to {
            return value;
        }
        self.f.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    /// Picks four 32-bit lanes from the eight of `a` and `b`.
    fn shuffle(&mut self, a: Value, b: Value, lanes: [u8; 4]) -> Value {
        let bytes: Vec<u8> = lanes.into_iter().flat_map(|lane| 4 * lane..4 * lane + 4).collect();
        let pattern = self.f.func.dfg.immediates.push(ConstantData::from(bytes));
        let (a, b) = (self.cast(a, I8X16), self.cast(b, I8X16));
        let shuffled = self.f.ins().shuffle(a, b, pattern);
        self.cast(shuffled, I32X4)
    }

    /// Builds a vector of integers, or of doubles as bits, one lane at a time.
    fn by_lane(&mut self, is_wide: bool, mut lane: impl FnMut(&mut Self, u8) -> Value) -> Value {
        let (ty, first) = (if is_wide { I64X2 } else { I32X4 }, lane(self, 0));
        let first = self.f.ins().scalar_to_vector(ty, first);
        let vector = (1..ty.lane_count() as u8).fold(first, |vector, index| {
            let value = lane(self, index);
            self.f.ins().insertlane(vector, value, index)
        });
        self.cast(vector, I32X4)
    }

    /// A pointer and a byte offset.
    fn locate(&mut self, Address { element, base, index, displacement }: Address<Value>) -> (Value, i32) {
        let index = self.f.ins().sextend(I64, index);
        let shift = self.f.ins().iconst(I64, i64::from(element.size().ilog2()));
        let bytes = self.f.ins().ishl(index, shift);
        (self.f.ins().iadd(base, bytes), displacement * element.size() as i32)
    }

    /// An integer extended to 32 bits, or the bits of a float.
    fn load_bits(&mut self, element: Element, pointer: Value, offset: i32) -> Value {
        let ins = self.f.ins();
        match element {
            Element::I8 => ins.sload8(I32, memory(), pointer, offset),
            Element::U8 => ins.uload8(I32, memory(), pointer, offset),
            Element::I16 => ins.sload16(I32, memory(), pointer, offset),
            Element::U16 => ins.uload16(I32, memory(), pointer, offset),
            Element::F64 => ins.load(I64, memory(), pointer, offset),
            _ => ins.load(I32, memory(), pointer, offset),
        }
    }

    fn load_uniform(&mut self, element: Element, pointer: Value, offset: i32) -> Value {
        let bits = self.load_bits(element, pointer, offset);
        if !element.scalar().is_float() {
            return bits;
        }
        let vector = self.f.ins().splat(if element == Element::F64 { I64X2 } else { I32X4 }, bits);
        self.cast(vector, I32X4)
    }

    /// What integers do alike in general and in vector registers. Comparisons keep Cranelift's type.
    fn on_integers(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ins = self.f.ins();
        match op {
            Op::Add => ins.iadd(a, b),
            Op::Sub => ins.isub(a, b),
            Op::Mul => ins.imul(a, b),
            Op::Neg => ins.ineg(a),
            Op::Abs => ins.iabs(a),
            Op::Min => ins.smin(a, b),
            Op::Max => ins.smax(a, b),
            Op::And => ins.band(a, b),
            Op::Or => ins.bor(a, b),
            Op::Xor => ins.bxor(a, b),
            Op::Not => ins.bnot(a),
            Op::Shl => ins.ishl(a, b),
            Op::Shr => ins.sshr(a, b),
            Op::ShrUnsigned => ins.ushr(a, b),
            Op::MulHigh => ins.umulhi(a, b),
            Op::Lt => ins.icmp(IntCC::SignedLessThan, a, b),
            Op::Le => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Op::Eq => ins.icmp(IntCC::Equal, a, b),
            Op::LtUnsigned => ins.icmp(IntCC::UnsignedLessThan, a, b),
            _ => unreachable!("{op:?} does not survive to machine code"),
        }
    }

    fn on_floats(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = self.f.func.dfg.value_type(a);
        let ins = self.f.ins();
        match op {
            Op::Add => ins.fadd(a, b),
            Op::Sub => ins.fsub(a, b),
            Op::Mul => ins.fmul(a, b),
            Op::Div => ins.fdiv(a, b),
            Op::Sqrt => ins.sqrt(a),
            Op::Floor => ins.floor(a),
            Op::Ceil => ins.ceil(a),
            Op::Trunc => ins.trunc(a),
            Op::Nearest => ins.nearest(a),
            Op::Lt => ins.fcmp(FloatCC::LessThan, a, b),
            Op::Le => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Op::Eq => ins.fcmp(FloatCC::Equal, a, b),
            Op::Truncate => ins.fcvt_to_sint_sat(I32X4, a),
            Op::Lesser | Op::Greater => {
                let chooses_a = if op == Op::Lesser {
                    ins.fcmp(FloatCC::LessThan, a, b)
                } else {
                    ins.fcmp(FloatCC::LessThan, b, a)
                };
                let chooses_a = self.cast(chooses_a, ty);
                self.f.ins().bitselect(chooses_a, a, b)
            }
            Op::Index => {
                let truncated = ins.fcvt_to_sint_sat(I32X4, a);
                let in_range = self.is_in_index_range(a, &2147483648f32.to_le_bytes());
                self.or_lowest(in_range, truncated)
            }
            _ => unreachable!("{op:?} does not survive to machine code"),
        }
    }

    fn repeated(&mut self, lane: &[u8], ty: Type) -> Value {
        let constant = self.vector_constant(&lane.repeat(VECTOR_BYTES / lane.len()));
        self.cast(constant, ty)
    }

    fn is_in_index_range(&mut self, floats: Value, limit: &[u8]) -> Value {
        let (limit, magnitude) = (self.repeated(limit, self.f.func.dfg.value_type(floats)), self.f.ins().fabs(floats));
        self.f.ins().fcmp(FloatCC::LessThan, magnitude, limit)
    }

    fn or_lowest(&mut self, mask: Value, integers: Value) -> Value {
        let lowest = self.repeated(&i32::MIN.to_le_bytes(), I32X4);
        self.f.ins().bitselect(mask, integers, lowest)
    }
}

impl Assembler for Cranelift<'_> {
    type Reg = Value;
    type Block = Block;

    fn vector_bytes(&self) -> usize {
        VECTOR_BYTES
    }

    fn block(&mut self, params: &[Class]) -> (Block, Vec<Value>) {
        let block = self.f.create_block();
        (
            block,
            params
                .iter()
                .map(|class| self.f.append_block_param(block, if *class == Class::General { I32 } else { I32X4 }))
                .collect(),
        )
    }

    fn enter(&mut self, block: Block) {
        self.f.switch_to_block(block);
    }

    fn jump(&mut self, block: Block, args: &[Value]) {
        self.f.ins().jump(block, &args.iter().copied().map(BlockArg::from).collect::<Vec<_>>());
    }

    fn branch(&mut self, condition: Value, is_rare: bool) -> Block {
        let (taken, otherwise) = (self.f.create_block(), self.f.create_block());
        if is_rare {
            self.f.set_cold_block(taken);
        }
        self.f.ins().brif(condition, taken, &[], otherwise, &[]);
        self.enter(taken);
        otherwise
    }

    fn finish(&mut self, status: u32, detail: Value) {
        let (status, detail) = (self.f.ins().iconst(I64, i64::from(status) << 32), self.f.ins().uextend(I64, detail));
        let result = self.f.ins().bor(status, detail);
        self.f.ins().return_(&[result]);
    }

    fn integer(&mut self, value: i32) -> Value {
        self.f.ins().iconst(I32, i64::from(value as u32))
    }

    fn vector_constant(&mut self, bytes: &[u8]) -> Value {
        let constant = self.f.func.dfg.constants.insert(bytes.into());
        self.f.ins().vconst(I32X4, constant)
    }

    fn param(&mut self, element: Element, offset: usize) -> Value {
        self.load_uniform(element, self.params, offset as i32)
    }

    fn pointer(&mut self, index: usize) -> Value {
        self.f.ins().load(I64, memory(), self.pointers, 8 * index as i32)
    }

    fn general(&mut self, op: Op, args: &[Value]) -> Value {
        if op == Op::Select {
            return self.f.ins().select(args[0], args[1], args[2]);
        }
        let result = self.on_integers(op, args[0], args[args.len() - 1]);
        if op.is_comparison() { self.f.ins().uextend(I32, result) } else { result }
    }

    fn vector(&mut self, op: Op, lane: Scalar, args: &[Value]) -> Value {
        let (a, b) = (args[0], args[args.len() - 1]);
        let result = match op {
            Op::Select => self.f.ins().bitselect(a, args[1], b),
            Op::Convert(_) => self.f.ins().fcvt_from_sint(F32X4, a),
            Op::Shl | Op::Shr | Op::ShrUnsigned | Op::MulHigh => self.by_lane(false, |this, lane| {
                let [a, b] = [a, b].map(|vector| this.f.ins().extractlane(vector, lane));
                this.on_integers(op, a, b)
            }),
            _ if !lane.is_float() || matches!(op, Op::And | Op::Or | Op::Xor) => self.on_integers(op, a, b),
            _ => {
                let [a, b] = [a, b].map(|vector| self.cast(vector, vector_type(lane)));
                self.on_floats(op, a, b)
            }
        };
        self.cast(result, I32X4)
    }

    fn and_not(&mut self, kept: Value, removed: Value) -> Value {
        let others = self.f.ins().bnot(removed);
        self.f.ins().band(kept, others)
    }

    fn shift(&mut self, op: Op, vector: Value, count: Value) -> Value {
        self.on_integers(op, vector, count)
    }

    fn mul_add(&mut self, lane: Scalar, signs: Signs, args: [Value; 3]) -> Value {
        let [a, b, c] = args.map(|vector| self.cast(vector, vector_type(lane)));
        let a = if signs.negate_product { self.f.ins().fneg(a) } else { a };
        let c = if signs.negate_addend { self.f.ins().fneg(c) } else { c };
        let result = self.f.ins().fma(a, b, c);
        self.cast(result, I32X4)
    }

    fn widen(&mut self, how: Widen, vector: Value, upper_half: bool) -> Value {
        let first = if upper_half { 2 } else { 0 };
        let half = if upper_half { self.shuffle(vector, vector, [2, 3, 2, 3]) } else { vector };
        let wide = match how {
            Widen::Mask => self.shuffle(vector, vector, [first, first, first + 1, first + 1]),
            Widen::IntoHighWords => {
                let zero = self.vector_constant(&[0; VECTOR_BYTES]);
                self.shuffle(zero, vector, [first, first + 4, first + 1, first + 5])
            }
            Widen::FloatToDouble => {
                let floats = self.cast(half, F32X4);
                self.f.ins().fvpromote_low(floats)
            }
            Widen::IntToDouble => {
                let integers = self.f.ins().swiden_low(half);
                self.f.ins().fcvt_from_sint(F64X2, integers)
            }
        };
        self.cast(wide, I32X4)
    }

    fn narrow(&mut self, how: Narrow, lower: Value, upper: Value) -> Value {
        let doubles = [lower, upper].map(|vector| self.cast(vector, F64X2));
        match how {
            Narrow::HighWords | Narrow::Mask => self.shuffle(lower, upper, [1, 3, 5, 7]),
            Narrow::DoubleToFloat => {
                let [lower, upper] = doubles.map(|half| self.f.ins().fvdemote(half));
                self.shuffle(lower, upper, [0, 1, 4, 5])
            }
            Narrow::DoubleToInt => {
                // Adding 1.5 * 2^52 leaves a whole number's low bits in the low word.
                let shifter = self.repeated(&6755399441055744f64.to_le_bytes(), F64X2);
                let [lower, upper] = doubles.map(|half| {
                    let whole = self.f.ins().trunc(half);
                    self.f.ins().fadd(whole, shifter)
                });
                let [lower_fits, upper_fits] =
                    doubles.map(|half| self.is_in_index_range(half, &2147483648f64.to_le_bytes()));
                let (fits, integers) =
                    (self.shuffle(lower_fits, upper_fits, [0, 2, 4, 6]), self.shuffle(lower, upper, [0, 2, 4, 6]));
                self.or_lowest(fits, integers)
            }
        }
    }

    fn broadcast(&mut self, general: Value) -> Value {
        self.f.ins().splat(I32X4, general)
    }

    fn first_lane(&mut self, vector: Value) -> Value {
        self.f.ins().extractlane(vector, 0)
    }

    fn any(&mut self, mask: Value) -> Value {
        let any = self.f.ins().vany_true(mask);
        self.f.ins().uextend(I32, any)
    }

    fn load_one(&mut self, address: Address<Value>) -> Value {
        let (pointer, offset) = self.locate(address);
        self.load_uniform(address.element, pointer, offset)
    }

    fn load_strided(&mut self, address: Address<Value>, stride: i32) -> Value {
        let ((pointer, offset), element) = (self.locate(address), address.element);
        if stride == 1 && element.size() >= 4 {
            return self.f.ins().load(I32X4, memory(), pointer, offset);
        }
        self.by_lane(element == Element::F64, |this, lane| {
            this.load_bits(element, pointer, offset + i32::from(lane) * stride * element.size() as i32)
        })
    }

    fn load_words(&mut self, address: Address<Value>, stride: i32) -> Value {
        let ((pointer, offset), bytes) = (self.locate(address), stride * address.element.size() as i32);
        if bytes == 4 {
            return self.f.ins().load(I32X4, memory(), pointer, offset);
        }
        self.by_lane(false, |this, lane| this.load_bits(Element::I32, pointer, offset + i32::from(lane) * bytes))
    }

    fn load_masked(&mut self, address: Address<Value>, mask: Value) -> Value {
        let is_wide = address.element == Element::F64;
        let loaded = self.by_lane(is_wide, |this, lane| {
            // A lane that is off reads element 0.
            let (distance, is_on) = (
                this.integer(address.displacement + i32::from(lane)),
                this.f.ins().extractlane(mask, lane << u8::from(is_wide)),
            );
            let index = this.f.ins().iadd(address.index, distance);
            let index = this.f.ins().band(index, is_on);
            let (pointer, offset) = this.locate(Address { index, displacement: 0, ..address });
            this.load_bits(address.element, pointer, offset)
        });
        self.f.ins().band(loaded, mask)
    }

    fn gather(&mut self, element: Element, base: Value, indices: Value, upper_half: bool) -> Value {
        self.by_lane(element == Element::F64, |this, lane| {
            let index = this.f.ins().extractlane(indices, lane + if upper_half { 2 } else { 0 });
            let (pointer, offset) = this.locate(Address { element, base, index, displacement: 0 });
            this.load_bits(element, pointer, offset)
        })
    }

    fn store(&mut self, address: Address<Value>, vector: Value) {
        let (pointer, offset) = self.locate(address);
        self.f.ins().store(memory(), vector, pointer, offset);
    }

    fn store_word(&mut self, address: Address<Value>, general: Value) {
        self.store(address, general);
    }

    fn call(&mut self, function: Value, pointer: Value, number: i32) {
        let mut signature = Signature::new(CallConv::SystemV);
        signature.params.extend([I64, I32].map(AbiParam::new));
        let (signature, number) = (self.f.import_signature(signature), self.integer(number));
        self.f.ins().call_indirect(signature, function, &[pointer, number]);
    }
}
