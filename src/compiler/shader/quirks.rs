//! What a driver gets wrong. `headless::probe` finds out by running small shaders, and never by the driver's name.

use crate::compiler::ir::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    /// It silently ends all loops once an invocation has had 65,535 iterations.
    pub cuts_loops: bool,
    /// It goes on computing a loop's values for invocations that have left it, and lets later code see them.
    pub leaks_loop_values: bool,
    /// Invocations that write to different places of a local array all write to one.
    pub mixes_local_arrays: bool,
    /// It makes `0 * x` or `0 / x` zero, or `x / 0` any number.
    pub folds_zeros: bool,
    /// It regroups sums or compares as if there were no NaN, since it ignores `precise` or lacks it.
    pub ignores_precise: bool,
    /// Its float32 quotients or roots are not correctly rounded, which GLSL allows.
    pub approximates_division: bool,
    /// It divides by way of a reciprocal, which is 0 for a divisor past 2^126.
    pub loses_large_divisors: bool,
    /// A NaN does not stay one.
    pub loses_nan: bool,
    /// Sums or products of doubles are not rounded as JavaScript's are, or doubles are made whole wrongly.
    pub rounds_doubles_wrongly: bool,
    /// The same for their quotients or roots.
    pub divides_doubles_wrongly: bool,
}

impl Quirks {
    pub const NONE: Quirks = Quirks {
        cuts_loops: false,
        leaks_loop_values: false,
        mixes_local_arrays: false,
        folds_zeros: false,
        ignores_precise: false,
        approximates_division: false,
        loses_large_divisors: false,
        loses_nan: false,
        rounds_doubles_wrongly: false,
        divides_doubles_wrongly: false,
    };

    /// Drivers that run invocations side by side on a processor keep their masks on a stack of fixed size, and
    /// ignore the conditions of deeper branches. Overflowing it could crash, so no probe tries. llvmpipe's has
    /// 80 places. softpipe, which its local arrays give away, has 32. Each uses a few itself.
    pub fn deepest_nesting(&self, is_software: bool) -> usize {
        match is_software || self.cuts_loops {
            _ if self.mixes_local_arrays => 28,
            true => 72,
            false => usize::MAX,
        }
    }

    /// Why the driver would take seconds to compile `program`, if it would. The time of Mesa 22's llvmpipe, whose loops
    /// leak, doubles with each level of loops, and grows as the fourth power of their number. These take a second.
    pub fn slow_compile(&self, program: &Program) -> Option<String> {
        const MOST_LOOPS: usize = 20;
        const DEEPEST_LOOPS: usize = 12;
        fn depth(block: &Block) -> usize {
            let of_stmt = |stmt: &Stmt| stmt.body().map_or(0, depth) + usize::from(matches!(stmt, Stmt::Loop(_)));
            block.stmts.iter().map(of_stmt).max().unwrap_or(0)
        }
        let (mut count, depth) = (0, depth(&program.body));
        program.body.visit(&mut |stmt| count += usize::from(matches!(stmt, Stmt::Loop(_))));
        (self.leaks_loop_values && (count > MOST_LOOPS || depth > DEEPEST_LOOPS)).then(|| {
            format!("the driver would take very long to compile {count} loops that nest {depth} deep (each `%` of floats is a loop)")
        })
    }

    /// Those that it has, for people.
    pub fn names(&self) -> Vec<&'static str> {
        let all = [
            (self.cuts_loops, "cuts long loops"),
            (self.leaks_loop_values, "leaks values from loops"),
            (self.mixes_local_arrays, "mixes up local arrays"),
            (self.folds_zeros, "folds zeros"),
            (self.ignores_precise, "ignores `precise`"),
            (self.approximates_division, "approximates quotients"),
            (self.loses_large_divisors, "loses large divisors"),
            (self.loses_nan, "loses NaN"),
            (self.rounds_doubles_wrongly, "rounds doubles wrongly"),
            (self.divides_doubles_wrongly, "divides doubles wrongly"),
        ];
        all.into_iter().filter(|(has, _)| *has).map(|(_, name)| name).collect()
    }

    /// Why `program` cannot run on this driver, if it needs something that no pass works around.
    pub fn refusal(&self, program: &Program) -> Option<String> {
        if program.interface.shared_buffers().any(|id| program.interface.buffer(id).element == Element::F64) {
            return Some("the kernel changes a Float64Array, and GLSL has no atomic functions for float64".into());
        }
        let refuse = |value: Value| {
            let def = program.def(value);
            let has = |scalar: Scalar| def.args.iter().chain([&value]).any(|part| program.scalar(*part) == scalar);
            match def.op {
                _ if self.loses_nan && (has(Scalar::F32) || has(Scalar::F64)) => Some("the driver does not keep NaN"),
                _ if self.rounds_doubles_wrongly && has(Scalar::F64) => {
                    Some("the kernel needs float64, which the driver does not round correctly")
                }
                Op::Div | Op::Sqrt if self.divides_doubles_wrongly && has(Scalar::F64) => {
                    Some("the kernel needs float64 quotients or roots, which the driver does not round correctly")
                }
                _ => None,
            }
        };
        program.computed().into_iter().find_map(refuse).map(String::from)
    }
}
