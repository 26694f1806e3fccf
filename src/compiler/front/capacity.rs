//! How much room an array gets whose length is not fixed, or a site whose objects are counted.
//!
//! Step 3 cannot tell, so it writes a made-up parameter for each such capacity, and checks against that:
//!
//! ```js
//! if (capacity < length + 1) fail();
//! ```
//!
//! Range analysis then shows how large the right side can be. That becomes the capacity, and later passes
//! remove the check. Where it finds no bound the capacity is 256, and the check stays.

use super::emit::Column;
use crate::compiler::analysis::{Fact, Ranges};
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, promote, rebuild, simplify};
use crate::error::{Code, Result};
use rustc_hash::FxHashMap;

pub const UNPROVED_CAPACITY: usize = 256;
/// What the analysis takes a capacity to be at most. A need that gets near it has no bound of its own.
const ENDLESS: f64 = (1 << 23) as f64;
/// A buffer that turns out no longer than this becomes variables.
const LONGEST_IN_REGISTERS: usize = 16;
/// Arrays that are never alive together still have buffers of their own.
const MAX_RESERVED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Size {
    Fixed(usize),
    /// An index into `Growing::capacities`.
    Open(usize),
}

pub struct Capacity {
    pub param: ParamId,
    pub least: usize,
    pub most: usize,
}

#[derive(Default)]
pub struct Growing {
    pub capacities: Vec<Capacity>,
    /// The length of each of these is the product of its sizes.
    pub buffers: Vec<(BufferId, [Size; 2])>,
    /// The same for each array in memory, with the bytes of one element.
    pub arrays: Vec<([Size; 2], usize)>,
}

/// GLSL has no empty arrays.
pub fn product(sizes: [Size; 2], capacity: impl Fn(usize) -> usize) -> usize {
    let number = |size| match size {
        Size::Fixed(number) => number,
        Size::Open(index) => capacity(index),
    };
    sizes.map(number).iter().product::<usize>().max(1)
}

impl Growing {
    pub fn settle(self, mut program: Program) -> Result<Program> {
        let given_params = program.interface.params.len();
        program
            .interface
            .params
            .extend(self.capacities.iter().map(|capacity| Fact::whole(capacity.least as f64, ENDLESS)));
        let chosen = if self.capacities.is_empty() { Vec::new() } else { self.choose(&program, given_params) };
        let bytes: usize =
            self.arrays.iter().map(|(sizes, element)| product(*sizes, |index| chosen[index]) * element).sum();
        if bytes > MAX_RESERVED_BYTES {
            return Err(Code::Limit.error(format!(
                "with its calls, the kernel makes {bytes} bytes of local arrays; the limit is {MAX_RESERVED_BYTES}"
            )));
        }
        if chosen.is_empty() {
            return Ok(program);
        }
        let mut program = rebuild(&program, |map| {
            let (b, mut variables) = (map.b, FxHashMap::default());
            for (buffer, sizes) in &self.buffers {
                let length = product(*sizes, |index| chosen[index]);
                b.edit_interface(|interface| {
                    interface.buffers[buffer.index()].extents = vec![Extent::Fixed(length as u32)]
                });
                if length <= LONGEST_IN_REGISTERS && sizes.iter().any(|size| matches!(size, Size::Open(_))) {
                    let scalar = b.interface().buffer(*buffer).element.scalar();
                    variables.insert(*buffer, Column::Locals((0..length).map(|_| b.local(scalar)).collect()));
                }
            }
            Settle { map, given_params, chosen: &chosen, variables }.block(&program.body);
        });
        program.interface.params.truncate(given_params);
        Ok(promote(&program))
    }

    fn choose(&self, program: &Program, given_params: usize) -> Vec<usize> {
        let program = simplify(&simplify(program));
        let (ranges, mut needs) = (Ranges::of(&program), vec![0.0; self.capacities.len()]);
        for def in program.computed().into_iter().map(|value| program.def(value)).filter(|def| def.op == Op::Lt) {
            if let Op::Param(param, Scalar::F64) = program.def(def.args[0]).op
                && let Some(index) = param.index().checked_sub(given_params)
            {
                needs[index] = ranges.fact(def.args[1]).hi.max(needs[index]);
            }
        }
        let choose = |(capacity, need): (&Capacity, f64)| {
            let wanted = if need < ENDLESS / 2.0 { need as usize } else { UNPROVED_CAPACITY };
            wanted.min(capacity.most).max(capacity.least)
        };
        self.capacities.iter().zip(needs).map(choose).collect()
    }
}

struct Settle<'a> {
    map: Mapping<'a>,
    given_params: usize,
    chosen: &'a [usize],
    variables: FxHashMap<BufferId, Column>,
}

impl<'a> Rewrite<'a> for Settle<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let (b, def) = (self.map.b, self.map.old.def(value));
        let new = match def.op {
            Op::Param(param, scalar) if let Some(index) = param.index().checked_sub(self.given_params) => {
                b.constant(Constant::of(scalar, self.chosen[index] as f64))
            }
            Op::Read(buffer) if let Some(column) = self.variables.get(&buffer) => {
                column.read_or_zero(self.map.get(def.args[0]))
            }
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Write { buffer, index, value } if let Some(column) = self.variables.get(buffer) => {
                column.write(self.map.get(*index), self.map.get(*value));
            }
            _ => self.copy_stmt(stmt),
        }
    }
}
