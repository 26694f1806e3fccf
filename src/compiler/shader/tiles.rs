//! Tiles, for a loop in which some reads do not depend on x, and others do not depend on y.
//!
//! ```js
//! for (let i = 0; i < n; i++) sum += a[y][i] * b[i][x];
//! ```
//!
//! An invocation runs the loop for 4 by 4 cells at once, so it reads 8 numbers for 16 products. On a GPU, the work
//! group also fetches those numbers together, 16 iterations at a time, into its own memory. Each is then read
//! from its buffer once for 64 cells. A cell's operations and their order stay as they were.

use super::Target;
use super::cell::{Cell, Place};
use super::dispatch::{group_along, output_size};
use crate::compiler::ir::*;
use crate::compiler::passes::Rewrite;

const SIDE: usize = 16;
const CELLS_ALONG: usize = 4;
pub const GROUP: [usize; 3] = [SIDE, SIDE, 1];
pub const CELLS: [usize; 3] = [SIDE * CELLS_ALONG, SIDE * CELLS_ALONG, 1];
/// The numbers of one iteration in the group's memory. The odd one keeps a column out of a single bank.
const PITCH: usize = CELLS[0] + 1;
/// The least that GL promises for a group.
const GROUP_BYTES: usize = 16 << 10;
/// The program is copied for each cell, and each has its own loop variables in registers.
const LONGEST_PROGRAM: usize = 250;
const MOST_VARIABLES: usize = 4;

/// What a value depends on, as bits.
const ON_AXIS: [u8; 2] = [1, 2];
const ON_COUNTER: u8 = 4;
const ON_OTHER_VARIABLES: u8 = 8;

pub struct Tiling<'a> {
    program: &'a Program,
    /// The loop's position among the program's statements. Only definitions come before it.
    position: usize,
    each: &'a Loop,
    /// The position of its one branch among its own, and that branch, which leaves it once the counter reaches `bound`.
    test: usize,
    leaving: &'a Block,
    /// The counter's position among its variables.
    counter: usize,
    bound: Value,
    depends: Vec<u8>,
    /// The reads that go through the group's memory, each with the axis that it depends on.
    staged: Vec<(Value, usize)>,
}

fn defined(stmts: &[Stmt]) -> impl Iterator<Item = Value> {
    stmts.iter().filter_map(|stmt| if let Stmt::Let(value) = stmt { Some(*value) } else { None })
}

impl<'a> Tiling<'a> {
    pub fn find(program: &'a Program, target: &Target) -> Option<Self> {
        let is_large = program.interface.largest_output()[..2].iter().all(|length| *length > (CELLS[0] / 2) as f64);
        let mut tiling =
            Tiling::of_first_loop(program).filter(|_| is_large && program.computed().len() <= LONGEST_PROGRAM)?;
        let reads = defined(&tiling.each.body.stmts[tiling.test..])
            .filter(|value| matches!(program.def(*value).op, Op::Load(_)));
        let with_axis =
            |read: Value| Some((read, ON_AXIS.iter().position(|on| tiling.depends[read.index()] == on | ON_COUNTER)?));
        let shared: Vec<(Value, usize)> = reads.filter_map(with_axis).collect();
        let has_both = [0, 1].iter().all(|axis| shared.iter().any(|(_, own)| own == axis));
        let bytes: usize =
            shared.iter().map(|(read, _)| SIDE * PITCH * Element::of(program.scalar(*read)).size()).sum();
        if target.has_fast_groups && bytes <= GROUP_BYTES {
            tiling.staged = shared;
        }
        has_both.then_some(tiling)
    }

    /// The loop must count up by one, through the same numbers in all cells of a plane, and have no other branch.
    fn of_first_loop(program: &'a Program) -> Option<Self> {
        let is_other = |stmt: &Stmt| !matches!(stmt, Stmt::Let(_));
        let position = program.body.stmts.iter().position(is_other)?;
        let Stmt::Loop(each) = &program.body.stmts[position] else { return None };
        let (stmts, variables) = (&each.body.stmts, program.params(each.repeat));
        let test = stmts.iter().position(is_other).filter(|test| !stmts[test + 1..].iter().any(is_other))?;
        let Stmt::If(condition, leaving @ Block { end: End::Jump(target, _), .. }) = &stmts[test] else { return None };
        let Def { op: Op::Le, args, .. } = *program.def(*condition) else { return None };
        let counter = variables.iter().position(|variable| *variable == args[1])?;
        let next = program.def(each.carried()?[counter]);
        let counts_up =
            next.op == Op::Add && next.args[0] == args[1] && program.constant(next.args[1]) == Some(1.into());

        let mut depends: Vec<u8> =
            program.defs.iter().map(|def| if def.op == Op::Join { ON_OTHER_VARIABLES } else { 0 }).collect();
        depends[args[1].index()] = ON_COUNTER;
        for value in defined(&program.body.stmts[..position]).chain(defined(stmts)) {
            let def = program.def(value);
            let own = if let Op::Thread(axis @ 0..2) = def.op { ON_AXIS[axis] } else { 0 };
            depends[value.index()] = def.args.iter().fold(own, |all, arg| all | depends[arg.index()]);
        }
        let is_uniform = depends[args[0].index()] == 0 && depends[each.init[counter].index()] == 0;
        let is_plain = *target == each.exit && !leaving.stmts.iter().any(is_other) && variables.len() <= MOST_VARIABLES;
        // The bound is needed ahead of the loop.
        let is_early = defined(stmts).all(|value| value != args[0]);
        let tiling =
            Tiling { program, position, each, test, leaving, counter, bound: args[0], depends, staged: Vec::new() };
        (counts_up && is_uniform && is_plain && is_early).then_some(tiling)
    }

    /// Takes the cells to the end of the loop, and gives the position of the next statement.
    pub fn run(&self, cells: &mut [Cell<'a>]) -> usize {
        let b = cells[0].map.b;
        cells.iter_mut().for_each(|cell| cell.stmts(&self.program.body.stmts[..self.position]));
        let init: Vec<Value> = cells.iter().flat_map(|cell| cell.map.all(&self.each.init)).collect();
        let end = cells[0].map.get(self.bound);
        let last = if self.staged.is_empty() {
            self.repeat(&init, end, |variables| self.iteration(cells, variables, &[], end))
        } else {
            self.repeat(&init, end, |variables| {
                let first = b.term(variables[self.counter]);
                let buffers: Vec<BufferId> =
                    self.staged.iter().map(|staged| self.stage(*staged, &cells[0], first, end)).collect();
                b.push(Stmt::Barrier);
                // The distance is positive, but may pass 2^31.
                let block_end = (end - first).below(SIDE as i32).select(end, first + SIDE as i32);
                let next =
                    self.repeat(variables, block_end, |variables| self.iteration(cells, variables, &buffers, first));
                b.push(Stmt::Barrier);
                next
            })
        };
        let End::Jump(_, results) = &self.leaving.end else { unreachable!("`of_first_loop` has checked") };
        self.enter(cells, &last);
        for cell in cells {
            cell.stmts(&self.leaving.stmts);
            cell.receive(self.each.exit, &cell.map.all(results));
        }
        self.position + 1
    }

    /// A loop over all cells' variables, until the first cell's counter reaches `end`. Nothing reads the others' counters.
    fn repeat(&self, init: &[Value], end: Term<'a>, body: impl FnOnce(&[Value]) -> Vec<Value>) -> Vec<Value> {
        let b = end.builder;
        let [repeat, exit] = [(); 2].map(|()| b.label(init.iter().map(|value| b.def(*value).ty)));
        b.repeat([repeat, exit], init, self.each.site, |variables| {
            b.jump_if(end.le(variables[self.counter]), exit, variables);
            b.jump(repeat, &body(variables));
        })
    }

    /// Gives each cell its variables, and what the loop computes before its test.
    fn enter(&self, cells: &mut [Cell<'a>], variables: &[Value]) {
        for (cell, own) in cells.iter_mut().zip(variables.chunks(self.each.init.len())) {
            let mut own = own.to_vec();
            own[self.counter] = variables[self.counter];
            cell.receive(self.each.repeat, &own);
            cell.stmts(&self.each.body.stmts[..self.test]);
        }
    }

    /// `buffers` has the staged reads of the iterations from `first` on.
    fn iteration(
        &self,
        cells: &mut [Cell<'a>],
        variables: &[Value],
        buffers: &[BufferId],
        first: Term<'a>,
    ) -> Vec<Value> {
        let b = first.builder;
        let read_lanes = |(buffer, (_, axis)): (&BufferId, &(Value, usize))| {
            let start = (b.term(variables[self.counter]) - first) * PITCH as i32 + b.apply(Op::Invocation(*axis), &[]);
            (0..CELLS_ALONG).map(|lane| (start + (lane * SIDE) as i32).unary(Op::Fetch(*buffer))).collect()
        };
        let lanes: Vec<Vec<Term>> = buffers.iter().zip(&self.staged).map(read_lanes).collect();
        self.enter(cells, variables);
        for (index, cell) in cells.iter_mut().enumerate() {
            for value in defined(&self.each.body.stmts[self.test..]) {
                match self.staged.iter().zip(&lanes).find(|((read, _), _)| *read == value) {
                    Some(((_, axis), lanes)) => {
                        cell.map.set(value, lanes[[index % CELLS_ALONG, index / CELLS_ALONG][*axis]])
                    }
                    None => cell.define(value),
                }
            }
        }
        cells.iter().flat_map(|cell| cell.map.all(self.each.carried().unwrap_or_default())).collect()
    }

    /// Has the group fetch what `read` gives in its tile, in the iterations from `first` on. Each invocation
    /// computes the read as another cell would in another iteration.
    fn stage(&self, (read, axis): (Value, usize), own: &Cell<'a>, first: Term<'a>, end: Term<'a>) -> BufferId {
        let (b, def) = (own.map.b, self.program.def(read));
        let buffer = b.add_buffer(Buffer::flat("tile", Element::of(def.ty.scalar), SIDE * PITCH, BufferKind::Group));
        // Neighbouring invocations should fetch neighbouring elements.
        let runs_along_loop = self.depends[def.args[def.args.len() - 1].index()] & ON_AXIS[axis] == 0;
        let [iteration, lane] =
            if runs_along_loop { [0, 1] } else { [1, 0] }.map(|along| b.apply(Op::Invocation(along), &[]));
        let origin = group_along(axis, output_size(b)[axis], CELLS[axis]) * CELLS[axis] as i32;
        for lane in (0..CELLS_ALONG).map(|part| lane + (part * SIDE) as i32) {
            let mut position = own.place.thread;
            position[axis] = origin + lane;
            let mut other = Cell::new(self.program, Place::at(position), None);
            let counter = iteration.below(end - first).select(first + iteration, first);
            other.map.set(self.program.params(self.each.repeat)[self.counter], counter);
            let values = defined(&self.program.body.stmts[..self.position]).chain(defined(&self.each.body.stmts));
            values
                .filter(|value| self.depends[value.index()] & ON_OTHER_VARIABLES == 0)
                .for_each(|value| other.define(value));
            b.store(buffer, iteration * PITCH as i32 + lane, other.map.get(read));
        }
        buffer
    }
}
