//! Several rows in one step. Where a loop reads what does not depend on the row, as a matrix
//! product reads its second matrix, the rows then share that read. The rows follow each other along y, or
//! along z: the filters of a convolution layer, one to a plane, share the image.

use super::delivery::is_stored_in_place;
use super::lanes::{Analysis, Lanes, Layout, Plan, UNIFORM};
use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, rebuild};

/// How the program depends on an axis is how it would differ between lanes along it.
pub fn by_row(program: &Program, along_x: &Analysis, axis: usize) -> Analysis {
    let plan = Plan { layout: Layout::Along(axis), lanes: 1, rows: 1, stack_axis: 1, is_interior: false };
    Analysis::with_ranges(program, &along_x.ranges, plan)
}

/// Whether a loop has reads that the rows would share. The rows must also all take the same branches.
pub fn may_stack(program: &Program, along_x: &Analysis, by_row: &Analysis) -> bool {
    let branches_by_row = |stmt: &Stmt| matches!(stmt, Stmt::If(condition, _) if by_row.lanes(*condition) != UNIFORM);
    let is_shared_read = |stmt: &Stmt| match stmt {
        Stmt::Let(value) if matches!(program.def(*value).op, Op::Load(_)) => {
            by_row.lanes(*value) == UNIFORM && along_x.lanes(*value) != UNIFORM
        }
        _ => false,
    };
    let shares_reads = |stmt: &Stmt| {
        let Stmt::Loop(each) = stmt else { return false };
        let has_own_values = program.params(each.repeat).iter().any(|param| by_row.lanes(*param) == Lanes::Varying);
        has_own_values && each.body.any(&is_shared_read)
    };
    program.body.any(&shares_reads)
        && !program.body.any(&|stmt| branches_by_row(stmt) || stmt.has_effect())
        && program.interface.outputs.iter().all(is_stored_in_place)
}

/// The program for the plan's rows, from the thread's own on. It has the outputs once for each, row by row.
pub fn stack_rows(old: &Program, along_x: &Analysis, Plan { rows, stack_axis: axis, .. }: Plan) -> Program {
    rebuild(old, |map| {
        map.b.edit_interface(|interface| interface.outputs = interface.outputs.repeat(rows));
        let by_row = by_row(old, along_x, axis);
        Stack { map, by_row, axis, rows, copies: vec![Vec::new(); old.defs.len()] }.block(&old.body);
    })
}

struct Stack<'a> {
    map: Mapping<'a>,
    by_row: Analysis,
    axis: usize,
    rows: usize,
    /// The values that depend on the row, once for each.
    copies: Vec<Vec<Value>>,
}

impl Stack<'_> {
    fn count(&self, value: Value) -> usize {
        if self.by_row.lanes(value) == UNIFORM { 1 } else { self.rows }
    }

    fn in_row(&self, value: Value, row: usize) -> Value {
        self.copies[value.index()].get(row).copied().unwrap_or_else(|| self.map.get(value).value)
    }

    fn record(&mut self, value: Value, copies: Vec<Value>) {
        self.map.set_all(&[value], &copies);
        self.copies[value.index()] = copies;
    }
}

impl<'a> Rewrite<'a> for Stack<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let (b, def) = (self.map.b, self.map.old.def(value));
        let copy = |row: usize| match def.op {
            Op::Thread(axis) if axis == self.axis => b.apply(def.op, &[]) + row as i32,
            op => b.apply(op, &def.args.iter().map(|arg| self.in_row(*arg, row)).collect::<Args>()),
        };
        self.record(value, (0..self.count(value)).map(|row| copy(row).value).collect());
    }

    fn param_types(&mut self, label: Label) -> Vec<Type> {
        let old = self.map.old;
        old.params(label).iter().flat_map(|param| vec![old.def(*param).ty; self.count(*param)]).collect()
    }

    fn send(&mut self, label: Label, args: &[Value]) -> Vec<Value> {
        let this = &*self;
        if label == Program::ROOT {
            return (0..this.rows).flat_map(|row| args.iter().map(move |arg| this.in_row(*arg, row))).collect();
        }
        let pairs = this.map.old.params(label).iter().zip(args);
        pairs.flat_map(|(param, arg)| (0..this.count(*param)).map(|row| this.in_row(*arg, row))).collect()
    }

    fn receive(&mut self, label: Label, mut new: &[Value]) {
        for param in self.map.old.params(label) {
            let copies = new.split_off(..self.count(*param)).expect("`param_types` counted the same copies");
            self.record(*param, copies.to_vec());
        }
    }
}
