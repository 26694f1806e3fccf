//! How work groups cover the output, and what a shader is told of the dispatch that it is part of.

use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;

/// The cells of one work group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// So many along each axis.
    Boxes([usize; 3]),
    /// So many that follow each other in memory.
    Runs(usize),
}

impl Grid {
    pub fn cells(self) -> usize {
        match self {
            Grid::Boxes(size) => size.iter().product(),
            Grid::Runs(length) => length,
        }
    }

    /// The work groups that an output of `size` takes.
    pub fn groups(self, size: [usize; 3]) -> [usize; 3] {
        match self {
            Grid::Boxes(each) => [0, 1, 2].map(|axis| size[axis].div_ceil(each[axis])),
            Grid::Runs(length) => [size.iter().product::<usize>().div_ceil(length), 1, 1],
        }
    }
}

/// A box of work groups that go to the device together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub first: [usize; 3],
    pub size: [usize; 3],
}

/// A shader's last parameters, counted from here.
const FIRST: usize = 0;
const SIZE: usize = 3;
const ZERO: usize = 5;
const COUNT: usize = 6;

impl Dispatch {
    pub fn params(self) -> [f64; COUNT] {
        let ([x, y, z], [width, height, _]) = (self.first, self.size);
        [x, y, z, width, height, 0].map(|number| number as f64)
    }
}

pub(super) fn add_params(interface: &mut Interface) {
    let place = Fact::whole(0.0, Fact::I32.hi - Op::MOST_GROUPS as f64);
    interface.params.extend([place; COUNT]);
}

fn param(b: &Builder, position: usize) -> Term<'_> {
    let first = b.interface().params.len() - COUNT;
    b.apply(Op::Param(ParamId::new(first + position), Scalar::I32), &[])
}

/// An integer 0 that no driver can see through. A uniform alone would not do: lavapipe compiles in
/// the value of any that decides a branch by itself.
pub(super) fn hidden_zero(b: &Builder) -> Term<'_> {
    param(b, ZERO) & b.apply(Op::WorkGroup(0), &[])
}

pub(super) fn output_size(b: &Builder) -> [Term<'_>; 3] {
    ParamId::OUTPUT_SIZE.map(|size| b.extent(Extent::Param(size)))
}

/// The work group's place along `axis`, where the groups cover `length` cells and have `each`.
pub(super) fn group_along<'b>(axis: usize, length: Term<'b>, each: usize) -> Term<'b> {
    let b = length.builder;
    // It is never past the last, and saying so lets range analysis drop the checks where groups fit the output.
    (param(b, FIRST + axis) + b.apply(Op::WorkGroup(axis), &[])).min((length - 1).binary(Op::DivUnsigned, each as i32))
}

/// A number from 0 that no other work group of this dispatch has.
pub(super) fn group_in_dispatch(b: &Builder) -> Term<'_> {
    let [x, y, z] = [0, 1, 2].map(|axis| b.apply(Op::WorkGroup(axis), &[]));
    (z * param(b, SIZE + 1) + y) * param(b, SIZE) + x
}

/// The invocation's place in a work group of `size`, as one number.
pub(super) fn place_in_group(b: &Builder, size: [usize; 3]) -> Term<'_> {
    let [x, y, z] = [0, 1, 2].map(|axis| b.apply(Op::Invocation(axis), &[]));
    (z * size[1] as i32 + y) * size[0] as i32 + x
}
