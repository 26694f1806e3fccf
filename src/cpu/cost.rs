//! A small model of the time that a cell takes, for a step of a given shape.
//!
//! A step is some vectors wide and some rows tall. A larger one has more independent work to hide each
//! instruction's latency behind, and shares more of its scalar work and its reads. But it needs more
//! registers, and waits for the slowest of more cells. The model only has to rank shapes, so its
//! processor is a plain one: that of the constants below, which Intel's and AMD's have been near since 2019.

use super::division::has_faster_form;
use super::lanes::{Analysis, Lanes, UNIFORM};
use super::target::Target;
use super::tuning::likely_repeats;
use crate::compiler::ir::*;

const ARITHMETIC_PER_CYCLE: f64 = 2.0;
const LOADS_PER_CYCLE: f64 = 2.0;
const INSTRUCTIONS_PER_CYCLE: f64 = 4.0;
/// What reading a vector counts for. In a loop it comes from a panel or from the second cache, and
/// elsewhere it nearly always straddles two lines too.
const LOADS_PER_VECTOR_IN_LOOP: f64 = 2.0;
const LOADS_PER_VECTOR: f64 = 4.0;
/// How many instructions ahead the processor looks for one that is ready.
const LOOK_AHEAD: f64 = 64.0;
/// The counter, the test and the jump of a loop, or of a step.
const LOOP_INSTRUCTIONS: f64 = 6.0;
/// Registers that hold constants and operands for a moment.
const SPARE_REGISTERS: f64 = 2.0;
/// What a loop's variable waits for in each iteration, if it is kept in memory.
const SPILL_LATENCY: f64 = 10.0;
/// When registers run out, this many vectors still go side by side, since one alone would wait for itself too long.
const FEWEST_IN_A_TURN: usize = 2;
/// A loop that cells leave at different times lasts about as this power of their number. It was fitted to
/// the Mandelbrot set and a ray marcher.
const DIVERGENCE: f64 = 0.12;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub vectors: usize,
    pub rows: usize,
}

/// A count, split by what it grows with: `[along x][from row to row]`.
#[derive(Clone, Copy, Default)]
struct Count([[f64; 2]; 2]);

impl Count {
    fn add(&mut self, [along_x, by_row]: [bool; 2], amount: f64) {
        self.0[usize::from(along_x)][usize::from(by_row)] += amount;
    }

    fn of(&self, Shape { vectors, rows }: Shape) -> f64 {
        let of_rows = |[shared, own]: [f64; 2]| shared + own * rows as f64;
        of_rows(self.0[0]) + of_rows(self.0[1]) * vectors as f64
    }
}

/// The code outside the user's loops, or one iteration of such a loop, less the loops in it.
#[derive(Default)]
struct Region {
    /// How often it runs in a step.
    repeats: f64,
    is_loop: bool,
    diverges: bool,
    arithmetic: Count,
    loads: Count,
    scalar: Count,
    /// In cycles: the longest chain of dependent instructions, and the longest that the next iteration waits for.
    latency: f64,
    carried_latency: f64,
    /// The vectors that are held, at each point where one is made. The last point comes first.
    held: Vec<Count>,
}

impl Region {
    /// The most vectors that are held at once, if only `in_turn` of the step's are worked on together. The others
    /// then hold only what the region ends with.
    fn most_held(&self, shape: Shape, in_turn: usize) -> f64 {
        let turn = Shape { vectors: in_turn, ..shape };
        let of_waiting_vectors = self.held.first().map_or(0.0, |at_end| at_end.of(shape) - at_end.of(turn));
        self.held.iter().map(|held| held.of(turn) + of_waiting_vectors).fold(1.0, f64::max)
    }

    fn cycles(&self, shape: Shape, target: &Target) -> f64 {
        let (registers, mut in_turn) = (target.vector_registers() as f64, shape.vectors);
        // Rows share what they read, and a loop that cells leave has branches. Neither leaves room for turns.
        // Outside a loop, steps overlap by themselves, and reckoning with turns chose slower shapes.
        if target.takes_turns() && self.is_loop && shape.rows == 1 && !self.diverges {
            while in_turn > FEWEST_IN_A_TURN && self.most_held(shape, in_turn) + SPARE_REGISTERS > registers {
                in_turn -= 1;
            }
        }
        let (held, turns) = (self.most_held(shape, in_turn), shape.vectors as f64 / in_turn as f64);
        let spilled_share = ((held + SPARE_REGISTERS - registers) / held).max(0.0);
        let arithmetic = self.arithmetic.of(shape);
        // An operand that is not in a register is loaded, and a result stored.
        let loads = self.loads.of(shape) + 4.0 * spilled_share * arithmetic;
        let instructions = arithmetic + loads + self.scalar.of(shape) + LOOP_INSTRUCTIONS;
        let bounds = [
            arithmetic / ARITHMETIC_PER_CYCLE,
            loads / LOADS_PER_CYCLE,
            instructions / INSTRUCTIONS_PER_CYCLE,
            self.carried_latency + if self.is_loop && spilled_share > 0.0 { SPILL_LATENCY } else { 0.0 },
            self.latency / (LOOK_AHEAD / instructions).max(1.0 / turns),
        ];
        // No processor overlaps these perfectly, so the lesser ones count a little too.
        let cycles = bounds.into_iter().fold(0.0, f64::max) + 0.1 * bounds.into_iter().sum::<f64>();
        self.repeats * cycles * if self.diverges { (shape.vectors as f64).powf(DIVERGENCE) } else { 1.0 }
    }
}

pub struct Model<'a> {
    regions: Vec<Region>,
    target: &'a Target,
}

impl<'a> Model<'a> {
    /// `by_row` is from `stacking::by_row`, if rows may be stacked.
    pub fn of(program: &Program, along_x: &Analysis, by_row: Option<&Analysis>, target: &'a Target) -> Self {
        let mut survey = Survey {
            program,
            along_x,
            by_row,
            vector_lanes: target.vector_lanes() as f64,
            ready: vec![[0.0, f64::NEG_INFINITY]; program.defs.len()],
            regions: Vec::new(),
        };
        survey.region(&program.body, None, 1.0);
        Model { regions: survey.regions, target }
    }

    pub fn cycles_per_vector(&self, shape: Shape) -> f64 {
        self.regions.iter().map(|region| region.cycles(shape, self.target)).sum::<f64>()
            / (shape.vectors * shape.rows) as f64
    }
}

struct Survey<'a> {
    program: &'a Program,
    along_x: &'a Analysis,
    by_row: Option<&'a Analysis>,
    vector_lanes: f64,
    /// By value: the cycles until it is ready, from the start of its region and from its loop's variables.
    ready: Vec<[f64; 2]>,
    regions: Vec<Region>,
}

/// What a region does, in order: each entry is a value that it makes, if any, and the values that it uses.
type Uses = Vec<(Option<Value>, Vec<Value>)>;

impl<'a> Survey<'a> {
    fn is_vector(&self, value: Value) -> bool {
        self.along_x.lanes(value) == Lanes::Varying
    }

    fn growth(&self, value: Value) -> [bool; 2] {
        [self.is_vector(value), self.by_row.is_some_and(|by_row| by_row.lanes(value) != UNIFORM)]
    }

    fn registers(&self, value: Value) -> f64 {
        if self.is_vector(value) && self.program.scalar(value) == Scalar::F64 { 2.0 } else { 1.0 }
    }

    fn region(&mut self, body: &'a Block, each: Option<&'a Loop>, repeats: f64) {
        let diverges = each.is_some_and(|each| self.along_x.is_divergent(each.exit));
        let (mut region, mut uses, mut loops) =
            (Region { repeats, is_loop: each.is_some(), diverges, ..Region::default() }, Uses::new(), Vec::new());
        self.ready.fill([0.0, f64::NEG_INFINITY]);
        for param in each.map_or(&[][..], |each| self.program.params(each.repeat)) {
            // A counter runs ahead of the rest, and so do the reads that it finds.
            if self.is_vector(*param) || self.program.scalar(*param).is_float() {
                self.ready[param.index()] = [0.0; 2];
            }
            uses.push((Some(*param), Vec::new()));
        }
        self.block(body, &mut region, &mut uses, &mut loops);
        let carried = each.and_then(Loop::carried).unwrap_or_default();
        region.carried_latency = carried.iter().map(|next| self.ready[next.index()][1]).fold(0.0, f64::max);
        region.held = self.held(&uses);
        self.regions.push(region);
        for inner in loops {
            self.region(&inner.body, Some(inner), repeats * likely_repeats(&self.along_x.ranges, inner));
        }
    }

    fn block(&mut self, block: &'a Block, region: &mut Region, uses: &mut Uses, loops: &mut Vec<&'a Loop>) {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Let(value) => {
                    self.count(*value, region);
                    uses.push((Some(*value), self.program.def(*value).args.to_vec()));
                }
                Stmt::Loop(each) if each.site.is_some() => loops.push(each),
                // Only the math library marks a branch as rare, and the interior body leaves those out.
                Stmt::If(condition, _) if self.program.def(*condition).op == Op::Rarely => {}
                _ => stmt.body().into_iter().for_each(|body| self.block(body, region, uses, loops)),
            }
            let results = stmt.exit().map_or(&[][..], |exit| self.program.params(exit));
            uses.extend(results.iter().map(|result| (Some(*result), Vec::new())));
        }
        if let End::Jump(label, args) = &block.end {
            for (param, arg) in self.program.params(*label).iter().zip(args) {
                if self.along_x.is_divergent(*label) || *label == Program::ROOT {
                    region.arithmetic.add(self.growth(*param), self.registers(*param));
                }
                if self.ready[arg.index()][0] > self.ready[param.index()][0] && *arg != *param {
                    self.ready[param.index()] = self.ready[arg.index()];
                }
            }
            uses.push((None, args.clone()));
        }
    }

    fn count(&mut self, value: Value, region: &mut Region) {
        let (def, growth, registers) = (self.program.def(value), self.growth(value), self.registers(value));
        let is_float = def.args.iter().chain([&value]).any(|value| self.program.scalar(*value).is_float());
        let (count, amount, latency) = match def.op {
            Op::Load(_) if def.args.iter().any(|index| self.is_vector(*index)) => {
                (&mut region.loads, self.vector_lanes, 25.0)
            }
            _ if def.op.buffer().is_some() && !growth[0] => (&mut region.loads, 1.0, 6.0),
            _ if def.op.buffer().is_some() && region.is_loop => (&mut region.loads, LOADS_PER_VECTOR_IN_LOOP, 6.0),
            _ if def.op.buffer().is_some() => (&mut region.loads, LOADS_PER_VECTOR, 6.0),
            _ if !is_float && !growth[0] => (&mut region.scalar, if growth[1] { 0.0 } else { 1.0 }, 0.0),
            Op::Div if has_faster_form(self.program, value, self.along_x.may_assume(value)) => {
                (&mut region.arithmetic, 4.0, 8.0)
            }
            Op::Div | Op::Sqrt | Op::DivUnsigned | Op::RemUnsigned => (&mut region.arithmetic, self.vector_lanes, 18.0),
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Neg | Op::Abs | Op::Select => (&mut region.arithmetic, 1.0, 1.0),
            Op::Mul if !is_float => (&mut region.arithmetic, 2.0, 10.0),
            _ => (&mut region.arithmetic, 1.0, if is_float { 4.0 } else { 1.0 }),
        };
        count.add(growth, amount * registers);
        let latest =
            |from: usize| def.args.iter().map(|arg| self.ready[arg.index()][from]).fold(f64::NEG_INFINITY, f64::max);
        self.ready[value.index()] = [latest(0).max(0.0) + latency, latest(1) + latency];
        region.latency = region.latency.max(self.ready[value.index()][0]);
    }

    /// Goes backwards, holding each vector from its last use to where it is made.
    fn held(&self, uses: &Uses) -> Vec<Count> {
        let (mut is_held, mut held, mut all) = (vec![false; self.program.defs.len()], Count::default(), Vec::new());
        let mut use_counts = vec![0; self.program.defs.len()];
        uses.iter().flat_map(|(_, used)| used).for_each(|value| use_counts[value.index()] += 1);
        for (made, used) in uses.iter().rev() {
            if let Some(value) = made.filter(|value| std::mem::take(&mut is_held[value.index()])) {
                all.push(held);
                held.add(self.growth(value), -self.registers(value));
            }
            // A read with one use is made right there, unless rows share it.
            let is_brief = |value: Value| {
                let is_shared = use_counts[value.index()] > 1 || (self.by_row.is_some() && !self.growth(value)[1]);
                matches!(self.program.def(value).op, Op::Load(_)) && !is_shared
            };
            for value in used.iter().filter(|value| self.is_vector(**value) && !is_brief(**value)) {
                if !std::mem::replace(&mut is_held[value.index()], true) {
                    held.add(self.growth(*value), self.registers(*value));
                }
            }
        }
        all
    }
}
