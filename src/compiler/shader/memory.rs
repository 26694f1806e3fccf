//! Decides where each array lives, and leaves only unchecked reads and writes of whole words.
//!
//! A driver keeps a local array or a table in registers if it can, and the time that it takes to compile one
//! grows with the square of its length. So long ones go to buffers.

use super::dispatch::{group_in_dispatch, place_in_group};
use super::scatter::{combine_by_exchange, share_as_words};
use super::{Added, Binding, Target, add_stored};
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, rebuild};
use rustc_hash::FxHashMap;

/// In elements.
const LONGEST_IN_REGISTERS: usize = 256;

fn goes_to_scratch(buffer: &Buffer, target: &Target) -> bool {
    buffer.kind == BufferKind::Private
        && (target.quirks.mixes_local_arrays || buffer.fixed_length() > LONGEST_IN_REGISTERS)
}

pub fn needs_scratch(program: &Program, target: &Target) -> bool {
    program.buffers_read().into_iter().any(|id| goes_to_scratch(program.interface.buffer(id), target))
}

/// An array that has moved into a buffer of words.
#[derive(Clone, Copy)]
struct Home<'b> {
    buffer: BufferId,
    first: Term<'b>,
    /// The distance from one of its words to the next.
    pitch: i32,
}

pub fn place_arrays(old: &Program, target: &Target, added: &mut Added) -> Program {
    let Stage::Shader(group) = old.stage else { unreachable!("only shaders have work groups") };
    rebuild(old, |map| {
        let (b, mut homes) = (map.b, FxHashMap::default());
        b.edit_interface(share_as_words);
        let used: Vec<(BufferId, &Buffer)> =
            old.buffers_read().into_iter().map(|id| (id, old.interface.buffer(id))).collect();

        // The same word of a group's invocations is side by side, as they are likely to want it together.
        let locals: Vec<_> = used.iter().filter(|(_, buffer)| goes_to_scratch(buffer, target)).collect();
        if !locals.is_empty() {
            let pitch = group.iter().product::<usize>();
            let words = |buffer: &Buffer| pitch * buffer.fixed_length() * buffer.element.size() / 4;
            let total: usize = locals.iter().map(|(_, buffer)| words(buffer)).sum();
            let buffer = add_stored(b, "scratch", Element::I32, Binding::Scratch(4 * total), added);
            let mut first = group_in_dispatch(b) * total as i32 + place_in_group(b, group);
            for (id, local) in locals {
                homes.insert(*id, Home { buffer, first, pitch: pitch as i32 });
                first = first + words(local) as i32;
            }
        }

        let (mut constants, mut buffer) = (Vec::new(), None);
        for (id, table) in &used {
            if let BufferKind::Table(bytes, _) = &table.kind
                && table.fixed_length() > LONGEST_IN_REGISTERS
            {
                let buffer = *buffer
                    .get_or_insert_with(|| b.add_buffer(Buffer::flat("tables", Element::I32, 0, BufferKind::Input)));
                homes.insert(*id, Home { buffer, first: b.constant(constants.len() as i32 / 4), pitch: 1 });
                constants.extend_from_slice(bytes);
            }
        }
        added.extend(buffer.map(|buffer| (buffer, Binding::Constants(constants.into()))));

        let inputs = used.iter().filter(|(_, buffer)| buffer.kind == BufferKind::Input);
        for (position, (id, input)) in inputs.enumerate() {
            b.edit_interface(|interface| match &mut interface.buffers[id.index()] {
                own if position < target.samplers && input.element != Element::F64 => own.kind = BufferKind::Sampled,
                own => own.element = Element::of(input.element.scalar()),
            });
        }
        Memory { map, homes }.block(&old.body);
    })
}

struct Memory<'a> {
    map: Mapping<'a>,
    homes: FxHashMap<BufferId, Home<'a>>,
}

impl<'a> Memory<'a> {
    fn fetch(&self, id: BufferId, index: Term<'a>) -> Term<'a> {
        let element = self.map.old.interface.buffer(id).element;
        let is_in_words = self.map.b.interface().buffer(id).element.size() > element.size();
        let Some(Home { buffer, first, pitch }) = self.homes.get(&id).copied() else {
            return if is_in_words { part_of_word(id, element, index) } else { index.unary(Op::Fetch(id)) };
        };
        let word = |position: Term<'a>| (first + position * pitch).unary(Op::Fetch(buffer));
        match element.scalar() {
            Scalar::F64 => word(index * 2).binary(Op::FromBits, word(index * 2 + 1)),
            Scalar::F32 => word(index).unary(Op::FromTopBits(Scalar::F32)),
            _ => word(index),
        }
    }

    fn store(&self, id: BufferId, index: Term<'a>, value: Term<'a>) {
        let b = self.map.b;
        let Some(Home { buffer, first, pitch }) = self.homes.get(&id).copied() else {
            return b.store(id, index, value);
        };
        let words = match value.scalar() {
            Scalar::F64 => vec![(index * 2, value.unary(Op::LowBits)), (index * 2 + 1, value.top_bits())],
            Scalar::F32 => vec![(index, value.top_bits())],
            _ => vec![(index, value)],
        };
        words.into_iter().for_each(|(position, word)| b.store(buffer, first + position * pitch, word));
    }

    fn is_inside(&self, buffer: BufferId, index: Value) -> Term<'a> {
        self.map.get(index).below(self.map.b.extent(self.map.old.interface.buffer(buffer).extents[0]))
    }
}

/// Shifts an element of one or two bytes to the top of its word, and down again to extend it.
fn part_of_word(buffer: BufferId, element: Element, index: Term<'_>) -> Term<'_> {
    let (bits, per_word) = (8 * element.size() as i32, 4 / element.size() as i32);
    let word = index.binary(Op::DivUnsigned, per_word).unary(Op::Fetch(buffer));
    let at_top = word << ((!index & (per_word - 1)) * bits);
    at_top.binary(if element.is_signed() { Op::Shr } else { Op::ShrUnsigned }, 32 - bits)
}

impl<'a> Rewrite<'a> for Memory<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let def = self.map.old.def(value);
        let new = match def.op {
            Op::Fetch(buffer) => self.fetch(buffer, self.map.get(def.args[0])),
            Op::Read(buffer) => {
                let is_inside = self.is_inside(buffer, def.args[0]);
                is_inside.select(self.fetch(buffer, is_inside.select(self.map.get(def.args[0]), 0)), 0)
            }
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let b = self.map.b;
        match *stmt {
            Stmt::Write { buffer, index, value } => b.only_if(self.is_inside(buffer, index), || {
                self.store(buffer, self.map.get(index), self.map.get(value))
            }),
            Stmt::Atomic(Atomic { op, buffer, args: [index, operand, _], .. })
                if let element @ (Element::F32 | Element::U32) = self.map.old.interface.buffer(buffer).element
                    && let Some(how) = op.on_numbers(element) =>
            {
                let is_inside = self.is_inside(buffer, index);
                let (index, operand) = (is_inside.select(self.map.get(index), 0), self.map.get(operand));
                b.only_if(is_inside, || combine_by_exchange(how, buffer, index, operand));
            }
            Stmt::Atomic(Atomic { op, buffer, args, result }) => {
                let (done, is_inside) = (b.label([Scalar::I32.into()]), self.is_inside(buffer, args[0]));
                let [index, operand, expected] = args.map(|arg| self.map.get(arg));
                // A constant index below 0 is an error even where it is never used.
                let args = [is_inside.select(index, 0), operand, expected];
                let before = b.scope(done, || {
                    b.when(is_inside, || b.jump(done, &[b.atomic(op, buffer, args).value]));
                    b.jump(done, &[b.constant(0).value]);
                });
                self.map.set_all(result.as_slice(), &before);
            }
            _ => self.copy_stmt(stmt),
        }
    }
}
