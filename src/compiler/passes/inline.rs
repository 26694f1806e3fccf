//! Replaces a program's reads of an array with the program that makes that array.
//!
//! Both are machine programs, whose types and roundings are settled. So a number that is computed
//! where it is needed has the bits that it would have had in the array.

use super::rewrite::{Mapping, Rewrite, map_values};
use crate::compiler::ir::*;

/// `producer` has one output, with an axis of `buffer` for each of its own that can be longer than 1,
/// and it neither traps nor writes. `buffers` has the consumer's buffer for each of the producer's
/// that is the same array. The others, and all of the producer's parameters, are added after the consumer's.
pub fn inline(consumer: &Program, buffer: BufferId, producer: &Program, buffers: &[Option<BufferId>]) -> Program {
    let mut wider = consumer.clone();
    let (interface, first_param) = (&mut wider.interface, consumer.interface.params.len());
    interface.params.extend(&producer.interface.params);
    let mut add = |own: &Buffer| {
        let moved = |extent: &Extent| match *extent {
            Extent::Param(param) => Extent::Param(ParamId::new(first_param + param.index())),
            fixed => fixed,
        };
        interface.add_buffer(Buffer { extents: own.extents.iter().map(moved).collect(), ..own.clone() })
    };
    let pairs = producer.interface.buffers.iter().zip(buffers);
    let buffers: Vec<BufferId> = pairs.map(|(own, shared)| shared.unwrap_or_else(|| add(own))).collect();

    let mut program = map_values(&wider, |map, value| {
        let (b, def) = (map.b, map.old.def(value));
        if def.op != Op::Load(buffer) {
            return None;
        }
        let mut indices: Vec<Term> = def.args.iter().map(|index| map.get(*index)).collect();
        let pairs = indices.iter().zip(&consumer.interface.buffer(buffer).extents);
        let is_inside = pairs.fold(b.constant(true), |all, (index, extent)| all & index.below(b.extent(*extent)));
        let channel = if has_channels(producer) { indices.pop() } else { None };
        // Any other operation is harmless in a cell that does not exist, but a loop might not end there.
        let has_loop = producer.body.any(&Stmt::is_users_loop);
        let thread = [0, 1, 2].map(|axis| match indices.iter().rev().nth(axis) {
            Some(index) if has_loop => is_inside.select(*index, 0),
            Some(index) => *index,
            None => b.constant(0),
        });
        let mut cell = Cell { map: Mapping::new(producer, b), thread, first_param, buffers: &buffers };
        let results = b.scope(cell.open_label(Program::ROOT), || cell.block(&producer.body));
        let chosen = results.iter().zip(0..).skip(1).fold(b.term(results[0]), |other, (result, position)| {
            channel.map_or(other, |channel| other.unless(channel.eq(position), *result))
        });
        Some(is_inside.select(b.term(chosen.value), 0))
    });
    program.interface.buffers[buffer.index()] = Buffer::unused();
    program
}

/// Whether the program's cells are arrays, which gives its result one more axis.
pub fn has_channels(program: &Program) -> bool {
    program.interface.output_names.first().is_some_and(|name| name.is_array)
}

/// Copies the producer, for the cell at `thread`.
struct Cell<'a> {
    map: Mapping<'a>,
    thread: [Term<'a>; 3],
    first_param: usize,
    buffers: &'a [BufferId],
}

impl<'a> Rewrite<'a> for Cell<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let (b, def) = (self.map.b, self.map.old.def(value));
        let new = match def.op {
            Op::Thread(axis) => self.thread[axis],
            Op::Param(param, scalar) => b.apply(Op::Param(ParamId::new(self.first_param + param.index()), scalar), &[]),
            Op::Load(buffer) => b.apply(Op::Load(self.buffers[buffer.index()]), &self.map.all(&def.args)),
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }
}
