//! Every operation on every assembler that this processor can run, against the interpreter.

use super::CpuEngine;
use super::target::Target;
use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;
use crate::engine::{Call, Destination, Engine, Input, Stop};
use strum::IntoEnumIterator;

/// A row has room for an interior body, for the general one, and for a partial step.
const WIDTH: usize = 151;

#[rustfmt::skip]
const NUMBERS: [f64; 24] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 3.0, 7.0, 31.0, 255.0, -256.0, 1e-40, 1e-310, 16777217.0,
    2147483647.0, -2147483648.0, 2147483648.0, 3e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// The three ways in which an assembler can meet an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Operand {
    Varying,
    Uniform,
    Constant,
}

/// A program for `WIDTH` by `height` cells that gives what `result` builds.
fn program(height: usize, result: impl for<'b> FnOnce(&'b Builder) -> Term<'b>) -> Program {
    let params = [WIDTH as f64, height as f64, 1.0, 0.0, 0.0].map(Fact::exactly).into();
    let b = Builder::new(Interface { params, ..Interface::default() });
    b.set_stage(Stage::Machine);
    let result = result(&b);
    let result = if result.scalar() == Scalar::Bool { result.select(b.constant(5), 9) } else { result };
    let output = Output::plain(Element::of(result.scalar()));
    b.edit_interface(|interface| interface.outputs.push(output));
    b.jump(Program::ROOT, &[result.value]);
    b.finish()
}

fn check(program: &Program, inputs: &[Vec<u8>]) {
    let params: Vec<f64> = program.interface.params.iter().map(|fact| fact.lo).collect();
    let (element, cells) = (program.interface.outputs[0].element, WIDTH * params[1] as usize);
    let mut own_inputs = inputs.to_vec();
    let cell_at = |cell: usize| [(cell % WIDTH) as u32, (cell / WIDTH) as u32, 0];
    let expected: Vec<Constant> =
        (0..cells).map(|cell| interpret(program, &params, &mut own_inputs, cell_at(cell)).unwrap()[0]).collect();
    let mut targets_used = 0;
    for target in Target::NAMES.into_iter().map(|name| Target::named(name).unwrap().unwrap()).filter(Target::runs_here)
    {
        let (name, mut results) = (target.name(), vec![0u64; cells]);
        let bytes = &mut bytemuck::cast_slice_mut(&mut results)[..cells * element.size()];
        let inputs: Vec<Input> = inputs.iter().map(|bytes| Input::Host(bytes)).collect();
        let (outputs, stop) = (&mut [Destination::Host(bytes)], &Stop::default());
        let call = Call {
            params: &params,
            inputs: &inputs,
            outputs,
            uniforms: &[],
            stop,
            late_status: None,
            may_use_threads: false,
        };
        CpuEngine { target, cache_bytes: 0 }.compile(program.clone()).unwrap().run(call).unwrap();
        for (cell, expected) in expected.iter().enumerate() {
            let actual = Constant::read(element, bytemuck::cast_slice(&results), cell);
            let are_nan = actual.number().is_nan() && expected.number().is_nan();
            assert!(
                actual == *expected || are_nan,
                "{name} gave {actual}, not {expected}, at {:?} of\n{program}",
                cell_at(cell)
            );
        }
        targets_used += 1;
    }
    assert!(targets_used > 0);
}

fn operand(b: &Builder, position: usize, scalar: Scalar, kind: Operand) -> Term<'_> {
    if kind == Operand::Constant {
        return b.constant(Constant::of(scalar, 3.0));
    }
    // The first two operands, one varying and one uniform, meet in every pair of numbers. Two that vary do so too.
    let (x, y) = (b.apply(Op::Thread(0), &[]), b.apply(Op::Thread(1), &[]));
    let index = if kind == Operand::Uniform { y * (4 * position as i32 + 1) } else { x + y * position as i32 };
    let table =
        b.edit_interface(|interface| interface.add_buffer(Buffer::table("numbers", Element::of(scalar), &NUMBERS)));
    let number = index.binary(Op::RemUnsigned, NUMBERS.len() as i32).unary(Op::Load(table));
    if scalar == Scalar::Bool { number.gt(0) } else { number }
}

/// Keeps the operands of `op` to those for which its result is specified.
fn specified<'b>(op: Op, position: usize, operand: Term<'b>) -> Term<'b> {
    match (op, position) {
        (Op::Shl | Op::Shr | Op::ShrUnsigned, 1) if operand.scalar() == Scalar::I32 => operand & 31,
        (Op::DivUnsigned | Op::RemUnsigned, 1) if operand.scalar() == Scalar::I32 => operand.unless(operand.eq(0), 1),
        (Op::Truncate, _) if operand.scalar().is_float() => operand.abs().lt(2e9).select(operand, 0.0),
        _ => operand,
    }
}

/// Each list of operand types that the verifier accepts for `op`.
fn signatures(op: Op) -> Vec<Vec<Scalar>> {
    let is_valid = |types: &Vec<Scalar>| {
        let mut program = Builder::new(Interface::default()).finish();
        let constant = |scalar: &Scalar| Def {
            op: Op::Const(Constant::of(*scalar, 0.0)),
            args: Args::new(),
            ty: (*scalar).into(),
        };
        (program.stage, program.defs) = (Stage::Machine, types.iter().map(constant).collect());
        program.body.stmts.push(Stmt::Let(Value::new(types.len())));
        Scalar::iter().any(|result| {
            program.defs.truncate(types.len());
            program.defs.push(Def { op, args: (0..types.len()).map(Value::new).collect(), ty: result.into() });
            verify(&program).is_ok()
        })
    };
    let lists = |scalar| [vec![scalar], vec![scalar; 2], vec![scalar; 3], vec![Scalar::Bool, scalar, scalar]];
    Scalar::iter().flat_map(lists).filter(is_valid).collect()
}

#[test]
fn every_operation_agrees_with_the_interpreter() {
    use Operand::*;
    let with_floats = |op: fn(Scalar) -> Op| vec![op(Scalar::F32), op(Scalar::F64)];
    let variants = |op: Op| match op {
        Op::Convert(_) => with_floats(Op::Convert),
        Op::ConvertUnsigned(_) => with_floats(Op::ConvertUnsigned),
        Op::FromTopBits(_) => with_floats(Op::FromTopBits),
        // These give no function of their operands. `operand` and the next test use them.
        Op::Const(_) | Op::Param(..) | Op::Thread(_) | Op::Join | Op::Get(_) | Op::Stopped | Op::LaneIndex => vec![],
        _ if op.buffer().is_some() => vec![],
        // The first four do not reach an engine. The vectorizer makes the others, for uniform operands and for branches.
        Op::Math(_) | Op::Rem | Op::Wrap | Op::Unrounded | Op::Splat | Op::Any => vec![],
        // Only GL has these.
        Op::Estimate(_) | Op::Invocation(_) | Op::WorkGroup(_) | Op::LowBits | Op::FromBits => vec![],
        _ => vec![op],
    };
    let mixes = [
        [Varying; 3],
        [Uniform; 3],
        [Varying, Uniform, Constant],
        [Uniform, Varying, Uniform],
        [Constant, Varying, Varying],
        [Varying, Constant, Varying],
        [Uniform, Constant, Uniform],
    ];
    for op in Op::iter().flat_map(variants) {
        assert!(!signatures(op).is_empty(), "{op:?} takes no operands");
        for (types, kinds) in signatures(op).iter().flat_map(|types| mixes.map(|kinds| (types, kinds))) {
            let program = program(NUMBERS.len(), |b| {
                let operand = |position: usize| {
                    specified(op, position, operand(b, position, types[position], kinds[position])).value
                };
                b.apply(op, &(0..types.len()).map(operand).collect::<Vec<_>>())
            });
            check(&program, &[]);
        }
    }
}

#[test]
fn every_element_type_is_read_at_every_stride() {
    for element in Element::iter() {
        for stride in [-40, -7, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 25, 40_i32] {
            // The last row is read to the buffer's last element, and beyond it.
            let length = (WIDTH - 1) * stride.unsigned_abs() as usize + 2;
            let bytes = (0..length * element.size()).map(|index| (index * 89 + index / 256) as u8).collect();
            let program = program(3, |b| {
                let input = Buffer::flat("a", element, length, BufferKind::Input);
                let (input, first) =
                    (b.edit_interface(|interface| interface.add_buffer(input)), (WIDTH as i32 - 1) * (-stride).max(0));
                (b.apply(Op::Thread(0), &[]) * stride + b.apply(Op::Thread(1), &[]) + first).unary(Op::Load(input))
            });
            check(&program, &[bytes]);
        }
    }
}
