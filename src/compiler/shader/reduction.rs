//! Combines cells into one number.
//!
//! Each work group stores the outcome of its cells, and the `finisher` combines those in the same way, until one
//! is left. Neighbours are combined first, then neighbouring pairs, and so on. That order does not depend
//! on how many cells an invocation has, so fusing a kernel with others does not change how its sum rounds.

use super::cell::Place;
use crate::compiler::analysis::Fact;
use crate::compiler::ir::*;
use crate::compiler::math::Math;
use crate::compiler::{Features, MulAdd};

/// No sum of 2^31 floats overflows once they are scaled by this.
pub const SUM_SCALE: f64 = 1.0 / (1u64 << 32) as f64;
/// An invocation combines this many of the group's outcomes between two barriers.
const FAN_IN: usize = 4;

/// The numbers of an outcome. A sum has three: itself, what it has lost to rounding, and itself scaled down.
pub fn parts_of(how: Reduction) -> usize {
    if how == Reduction::Sum { 3 } else { 1 }
}

/// The number that the last outcome stands for.
pub fn outcome(parts: &[f64]) -> f64 {
    match *parts {
        [sum, lost, _] if (sum + lost).is_finite() => sum + lost,
        [_, _, scaled] => scaled / SUM_SCALE,
        _ => parts[0],
    }
}

/// A kernel whose cells are the outcomes in its one input.
pub fn finisher(how: Reduction, element: Element) -> Program {
    let (length, one) = (Fact::whole(1.0, Fact::I32.hi), Fact::exactly(1.0));
    let extents = vec![Extent::Param(ParamId::OUTPUT_SIZE[0]), Extent::Fixed(parts_of(how) as u32)];
    let b = Builder::new(Interface {
        params: vec![length, one, one],
        buffers: vec![Buffer { name: "outcomes".into(), element, extents, kind: BufferKind::Input }],
        outputs: vec![Output { width: parts_of(how), reduce: Some(how), ..Output::plain(element) }],
        ..Interface::default()
    });
    b.set_stage(Stage::Machine);
    let part = |index: usize| b.apply(Op::Thread(0), &[]).binary(Op::Load(BufferId::new(0)), index as i32).value;
    b.jump(Program::ROOT, &(0..parts_of(how)).map(part).collect::<Vec<_>>());
    b.finish()
}

type Outcome<'b> = Vec<Term<'b>>;

fn combine<'b>(how: Reduction, a: &[Term<'b>], b: &[Term<'b>]) -> Outcome<'b> {
    // `min` and `max` need none of these.
    let features = Features {
        mul_add: MulAdd::Absent,
        float64: false,
        bounds_library_loops: true,
        any_angle: false,
        slow_doubles: true,
        fast_math: false,
    };
    let math = Math::new(a[0].builder, a[0].scalar(), features);
    match how {
        Reduction::Min => vec![math.min(a[0], b[0])],
        Reduction::Max => vec![math.max(a[0], b[0])],
        Reduction::Sum => {
            let sum = a[0] + b[0];
            let taken = sum - a[0];
            vec![sum, (a[0] - (sum - taken)) + (b[0] - taken) + (a[1] + b[1]), a[2] + b[2]]
        }
    }
}

/// Takes a power of two of them.
fn combine_all<'b>(how: Reduction, outcomes: &[Outcome<'b>]) -> Outcome<'b> {
    match outcomes.split_at(outcomes.len() / 2) {
        ([], only) => only[0].clone(),
        (first, second) => combine(how, &combine_all(how, first), &combine_all(how, second)),
    }
}

/// `cells` are the invocation's. It is one of `group_size` in work group number `group`.
pub fn reduce<'b>(
    how: Reduction,
    cells: &[(Place<'b>, Vec<Term<'b>>)],
    group_size: usize,
    buffer: BufferId,
    group: Term<'b>,
) {
    let (b, parts) = (group.builder, parts_of(how));
    let of_cell = |(place, numbers): &(Place<'b>, Vec<Term<'b>>)| {
        let mut outcome: Outcome = numbers.iter().map(|number| place.exists.select(*number, how.identity())).collect();
        if outcome.len() < parts {
            outcome.extend([b.zero(outcome[0].scalar()), outcome[0] * SUM_SCALE]);
        }
        outcome
    };
    let mut own = combine_all(how, &cells.iter().map(of_cell).collect::<Vec<_>>());
    let (invocation, element) = (b.apply(Op::Invocation(0), &[]), Element::of(own[0].scalar()));

    // In each round, the first `count` invocations have an outcome.
    let mut count = group_size;
    while count > 1 {
        let shared = b.add_buffer(Buffer::flat("outcomes", element, parts * count, BufferKind::Group));
        let start_of = |part: usize| (part * count) as i32;
        b.only_if(invocation.lt(count as i32), || {
            (0..parts).for_each(|part| b.store(shared, invocation + start_of(part), own[part]))
        });
        b.push(Stmt::Barrier);
        let fan_in = FAN_IN.min(count);
        let first = (invocation * fan_in as i32) & (count as i32 - 1);
        let read =
            |index: i32| (0..parts).map(|part| (first + index + start_of(part)).unary(Op::Fetch(shared))).collect();
        let done = b.label(own.iter().map(|part| part.scalar().into()));
        let values = |outcome: &Outcome| outcome.iter().map(|part| part.value).collect::<Vec<_>>();
        let results = b.scope(done, || {
            b.jump_if(invocation.ge((count / fan_in) as i32), done, &values(&own));
            b.jump(done, &values(&combine_all(how, &(0..fan_in as i32).map(read).collect::<Vec<_>>())));
        });
        own = results.into_iter().map(|result| b.term(result)).collect();
        count /= fan_in;
    }
    b.only_if(invocation.eq(0), || {
        own.iter().zip(0..).for_each(|(part, index)| b.store(buffer, group * parts as i32 + index, *part))
    });
}
