//! The reductions that engines do not have: along one axis, of cells that are arrays, and to an index.
//!
//! Each cell of the new program sweeps over many of the old one's, and keeps a running outcome. So no full-size
//! result is ever stored. For `reduceAxis: 'x'` on an output of `[w, h]`, the new output is `[h]`:
//!
//! ```js
//! let sum = 0;
//! for (let x = 0; x < w; x++) sum += cell(x, this.thread.x);
//! ```
//!
//! A reduction of everything has a few thousand cells, which take the old ones in turn. `finish` combines those.

use super::rewrite::{Mapping, Rewrite, rebuild};
use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;
use crate::compiler::shader::{SUM_SCALE, outcome};

/// A running outcome has this many numbers. A sum has those of `shader/reduction.rs`. The others have the best
/// number so far, and its index in two halves, which are exact in float32.
const PARTS: usize = 3;
/// The outcomes that a reduction of everything leaves to `finish`, over all numbers of a cell.
const MOST_OUTCOMES: usize = 1 << 14;

#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub how: Reduction,
    pub finds_index: bool,
    /// With none, it reduces everything.
    pub axis: Option<usize>,
}

type State<'b> = Vec<Term<'b>>;

impl Sweep {
    /// What the caller gets for one of the old outputs.
    pub fn result(self, old: &Output, is_array: bool) -> Output {
        let element = if self.finds_index { Element::U32 } else { old.element };
        Output { element, reduce: old.reduce.filter(|_| self.axis.is_none() && !is_array), ..*old }
    }

    /// The size of that result.
    pub fn result_size(self, size: [f64; 3]) -> [f64; 3] {
        self.axis.map_or([1.0; 3], |axis| without(size, axis, 1.0))
    }

    /// The size of the new program's output.
    pub fn size(self, old: &Interface, size @ [width, height, depth]: [f64; 3]) -> [f64; 3] {
        let most = most_cells(old);
        let columns = width.min(most);
        self.axis.map_or([columns, (height * depth).min((most / columns).floor()), 1.0], |_| self.result_size(size))
    }

    /// The new program's output for an old one.
    pub fn output(self, old: &Output) -> Output {
        match self.axis {
            Some(_) => self.result(old, true),
            None => Output { width: PARTS * old.width, reduce: None, ..*old },
        }
    }

    /// Combines the outcomes that a reduction of everything has left, for cells of `width` numbers.
    pub fn finish(self, outcomes: &[f64], width: usize) -> Vec<f64> {
        let combine = |position: usize| {
            let all = outcomes.chunks(PARTS).skip(position).step_by(width);
            let value = |parts: &[f64]| if self.how == Reduction::Sum { outcome(parts) } else { parts[0] };
            let total = all.clone().map(value).fold(self.how.identity(), |a, b| self.how.combine(a, b));
            if !self.finds_index {
                return total;
            }
            let best = all.filter(|parts| parts[0] == total || parts[0].is_nan());
            best.map(|parts| parts[1] * 65536.0 + parts[2]).fold(f64::INFINITY, f64::min)
        };
        (0..width).map(combine).collect()
    }

    /// The new program's parameters are its own size, the old one's others, and then the old size.
    pub fn apply(self, old: &Program) -> Program {
        rebuild(old, |map| {
            let (b, mut map) = (map.b, Some(map));
            let (old_size, site) = b.edit_interface(|interface| self.change_interface(interface));
            let [width, height, depth] = old_size.map(|param| b.extent(Extent::Param(param)));
            let own = [0, 1, 2].map(|axis| b.apply(Op::Thread(axis), &[]));
            let mut visit = |thread, index, state: Vec<_>| {
                let numbers = cell_at(map.take().expect("the cell is copied once"), thread, old_size);
                let outcomes = numbers.into_iter().zip(state.chunks(PARTS));
                outcomes.flat_map(|(number, outcome)| self.take(outcome, number, index)).collect::<Vec<_>>()
            };
            let scalars = old.interface.outputs.iter().flat_map(|output| vec![output.element.scalar(); output.width]);
            let start = |index| scalars.clone().flat_map(|scalar| self.start(scalar, index)).collect();

            let state = match self.axis {
                Some(axis) => counted(b, site, [width, height, depth][axis], start(b.constant(0)), |at, state| {
                    let mut thread = vec![own[0], own[1]];
                    thread.insert(axis, at);
                    visit([thread[0], thread[1], thread[2]], at, state)
                }),
                None => {
                    let [columns, rows] = [0, 1].map(|axis| b.extent(Extent::Param(ParamId::OUTPUT_SIZE[axis])));
                    let (turns, first) = (turns(height * depth, own[1], rows), own[1] * width + own[0]);
                    counted(b, site, turns, start(first), |turn, state| {
                        let row = own[1] + turn * rows;
                        let [y, z] = [Op::RemUnsigned, Op::DivUnsigned].map(|op| row.binary(op, height));
                        counted(b, site, self::turns(width, own[0], columns), state, |turn, state| {
                            let x = own[0] + turn * columns;
                            visit([x, y, z], row * width + x, state)
                        })
                    })
                }
            };
            let results = state.chunks(PARTS).flat_map(|outcome| self.stored(outcome));
            b.jump(Program::ROOT, &results.map(|result| result.value).collect::<Vec<_>>());
        })
    }

    fn change_interface(self, interface: &mut Interface) -> ([ParamId; 3], usize) {
        let (old, one) = ([0, 1, 2].map(|axis| interface.params[axis]), Fact::exactly(1.0));
        let most = most_cells(interface);
        let rows = Fact::whole(1.0, most.min(old[1].hi * old[2].hi));
        let spread = [Fact::whole(old[0].lo.min(most), old[0].hi.min(most)), rows, one];
        interface.outputs.iter_mut().for_each(|output| *output = self.output(output));
        move_size(interface, self.axis.map_or(spread, |axis| without(old, axis, one)))
    }

    /// In a loop, the index is one integer, and the third part is unused.
    fn start(self, scalar: Scalar, first_index: Term<'_>) -> [Term<'_>; PARTS] {
        let identity = first_index.builder.constant(Constant::of(scalar, self.how.identity()));
        if self.how == Reduction::Sum { [identity; PARTS] } else { [identity, first_index, identity] }
    }

    fn take<'b>(self, outcome: &[Term<'b>], number: Term<'b>, index: Term<'b>) -> [Term<'b>; PARTS] {
        let (best, is_least) = (outcome[0], self.how == Reduction::Min);
        if self.how == Reduction::Sum {
            let sum = best + number;
            let taken = sum - best;
            return [sum, outcome[1] + ((best - (sum - taken)) + (number - taken)), outcome[2] + number * SUM_SCALE];
        }
        if !self.finds_index {
            return [if is_least { best.min(number) } else { best.max(number) }, outcome[1], outcome[2]];
        }
        // Any comparison with NaN is false, so the first NaN is taken, and stays.
        let is_better = !if is_least { number.ge(best) } else { number.le(best) } & !best.is_nan();
        [is_better.select(number, best), is_better.select(index, outcome[1]), outcome[2]]
    }

    fn stored<'b>(self, outcome: &[Term<'b>]) -> State<'b> {
        let [first, second, third] = [outcome[0], outcome[1], outcome[2]];
        match (self.axis, self.how) {
            (None, Reduction::Sum) => outcome.to_vec(),
            (None, _) => vec![first, (second >> 16).convert(first.scalar()), (second & 65535).convert(first.scalar())],
            (Some(_), Reduction::Sum) => {
                let sum = first + second;
                vec![sum.abs().lt(f64::INFINITY).select(sum, third * (1.0 / SUM_SCALE))]
            }
            (Some(_), _) => vec![if self.finds_index { second } else { first }],
        }
    }
}

/// Gives the output a new size. Returns the parameters that now hold the old one, and a site for the new loops.
pub(super) fn move_size(interface: &mut Interface, size: [Fact; 3]) -> ([ParamId; 3], usize) {
    let old = [0, 1, 2].map(|axis| std::mem::replace(&mut interface.params[axis], size[axis]));
    interface.sites.push(Site::start_of("reduce", "", 0));
    (old.map(|fact| interface.add_param(fact)), interface.sites.len() - 1)
}

fn most_cells(old: &Interface) -> f64 {
    (MOST_OUTCOMES / old.outputs.iter().map(|output| output.width).sum::<usize>()).max(64) as f64
}

/// The other two axes move down, and `last` fills the third.
fn without<T: Copy>([x, y, z]: [T; 3], axis: usize, last: T) -> [T; 3] {
    [if axis == 0 { y } else { x }, if axis == 2 { y } else { z }, last]
}

/// How many of `first`, `first + step` and so on are below `end`. The first one is.
fn turns<'b>(end: Term<'b>, first: Term<'b>, step: Term<'b>) -> Term<'b> {
    (end - 1 - first).binary(Op::DivUnsigned, step) + 1
}

/// A loop from 0 up to `count`, which carries `state`.
pub(super) fn counted<'b>(
    b: &'b Builder,
    site: usize,
    count: Term<'b>,
    state: State<'b>,
    body: impl FnOnce(Term<'b>, State<'b>) -> State<'b>,
) -> State<'b> {
    let terms = |values: &[Value]| values.iter().map(|value| b.term(*value)).collect::<State>();
    let values = |counter: Term, state: &[Term]| -> Vec<Value> {
        std::iter::once(counter.value).chain(state.iter().map(|part| part.value)).collect()
    };
    let types = || state.iter().map(|part| Type::from(part.scalar()));
    let [repeat, exit] = [b.label(std::iter::once(Scalar::I32.into()).chain(types())), b.label(types())];
    terms(&b.repeat([repeat, exit], &values(b.constant(0), &state), Some(site), |params| {
        let counter = b.term(params[0]);
        b.jump_if(!counter.lt(count), exit, &params[1..]);
        let next = body(counter, terms(&params[1..]));
        b.jump(repeat, &values(counter + 1, &next));
    }))
}

/// Copies the old program, for the cell at `thread`, and gives that cell's numbers.
pub(super) fn cell_at<'a>(map: Mapping<'a>, thread: [Term<'a>; 3], old_size: [ParamId; 3]) -> State<'a> {
    let (b, old) = (map.b, map.old);
    let mut cell = Cell { map, thread, old_size };
    let numbers = b.scope(cell.open_label(Program::ROOT), || cell.block(&old.body));
    numbers.into_iter().map(|number| b.term(number)).collect()
}

struct Cell<'a> {
    map: Mapping<'a>,
    thread: [Term<'a>; 3],
    old_size: [ParamId; 3],
}

impl<'a> Rewrite<'a> for Cell<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn define(&mut self, value: Value) {
        let new = match self.map.old.def(value).op {
            Op::Thread(axis) => self.thread[axis],
            Op::Param(param, scalar) if let Some(moved) = self.old_size.get(param.index()) => {
                self.map.b.apply(Op::Param(*moved, scalar), &[])
            }
            _ => self.map.copy(value),
        };
        self.map.set(value, new);
    }
}
