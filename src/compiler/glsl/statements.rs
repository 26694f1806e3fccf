//! GLSL for control flow. It has only `if` and a `break` from the innermost loop, so any other
//! jump records its label in `gpurs_leaving`, and each construct on the way passes it on.

use super::expressions::{expression, literal, output_size, param, type_name};
use super::results::store;
use super::zeros::{self, Zeros};
use super::{Binding, PARAMS_UNIFORM, STATUS_LOOPS_CUT, Target};
use crate::compiler::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What follows an `if` is its `else`. After this many, the nesting starts anew, since drivers limit it.
const LONGEST_CHAIN: usize = 8;

/// Gives the function, and how deeply it nests.
pub fn cell(
    name: &str,
    program: &Program,
    bindings: &[Binding],
    target: Target,
    checks_loops: bool,
) -> (String, usize) {
    let (has_status, results) = (bindings.contains(&Binding::Status), program.params(Program::ROOT));
    let mut writer = Writer {
        program,
        text: String::new(),
        depth: 0,
        deepest: 0,
        names: FxHashMap::default(),
        hoisted: FxHashSet::default(),
        zeros: Zeros::default(),
        bindings,
        target,
    };
    writer.open(format!("void {name}() {{"));
    writer.line(format!("ivec3 gpurs_size = {};", output_size()));
    writer.line(format!("ivec3 gpurs_cell = ivec3(gl_GlobalInvocationID + {PARAMS_UNIFORM}[0].xyz);"));
    writer.line("if (any(greaterThanEqual(uvec3(gpurs_cell), uvec3(gpurs_size)))) return;");
    if has_status {
        writer.line("if (gpurs_status[0] != 0) return;");
    }
    writer.line("int gpurs_leaving = 0;");
    writer.line(zeros::declaration());
    writer.declare(Program::ROOT);
    writer.block(
        &program.body.stmts,
        &program.body.end,
        Position { falls_to: Program::ROOT, open: &[Program::ROOT], loop_exit: None },
    );
    writer.outputs();
    let [status, detail] = [2, 1].map(|back| writer.name(results[results.len() - back]));
    if checks_loops {
        // Once the budget is spent, every loop ends after one iteration. The bound, 2, must be a uniform.
        writer.line("int gpurs_probe = 0;");
        writer.line(format!("while (gpurs_probe < int({PARAMS_UNIFORM}[0].w)) gpurs_probe++;"));
        writer.line(format!("if (gpurs_probe != 2) {status} = {STATUS_LOOPS_CUT};"));
    }
    if has_status {
        writer.line(format!("if ({status} != 0) {{ gpurs_status[0] = {status}; gpurs_status[1] = {detail}; }}"));
    }
    writer.close();
    (writer.text, writer.deepest)
}

#[derive(Clone, Copy)]
struct Position<'p> {
    /// The label that is reached by running off the end of the block.
    falls_to: Label,
    /// The labels that can be reached without leaving the innermost loop.
    open: &'p [Label],
    loop_exit: Option<Label>,
}

struct Writer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
    deepest: usize,
    names: FxHashMap<Value, usize>,
    /// Declared ahead of their definitions.
    hoisted: FxHashSet<Value>,
    zeros: Zeros,
    bindings: &'a [Binding],
    target: Target,
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(["  ".repeat(self.depth.min(32)).as_str(), line.as_ref(), "\n"]);
    }

    fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn name(&mut self, value: Value) -> String {
        let next = self.names.len();
        self.program.constant(value).map_or_else(|| format!("v{}_", self.names.entry(value).or_insert(next)), literal)
    }

    fn names(&mut self, values: &[Value]) -> Vec<String> {
        values.iter().map(|value| self.name(*value)).collect()
    }

    /// Without `precise`, drivers reorder sums and assume that there is no NaN.
    fn define(&mut self, value: Value, initializer: &str) {
        let (scalar, name) = (self.program.scalar(value), self.name(value));
        if self.hoisted.contains(&value) {
            return self.line(format!("{name} = {initializer};"));
        }
        let uses_floats =
            scalar.is_float() || self.program.def(value).args.iter().any(|arg| self.program.scalar(*arg).is_float());
        self.line(format!(
            "{}{} {name} = {initializer};",
            if uses_floats { "precise " } else { "" },
            type_name(scalar)
        ));
    }

    fn declare(&mut self, label: Label) {
        for param in self.program.params(label) {
            self.define(*param, &literal(Constant::of(self.program.scalar(*param), 0.0)));
        }
    }

    fn pass(&mut self, label: Label, args: &[Value]) {
        let params = self.program.params(label);
        let mut sources = self.names(args);
        for (index, arg) in args.iter().enumerate().filter(|(index, arg)| params[..*index].contains(arg)) {
            let copy = format!("gpurs_old{index}");
            self.line(format!("{} {copy} = {};", type_name(self.program.scalar(*arg)), sources[index]));
            sources[index] = copy;
        }
        for (param, source) in self.names(params).into_iter().zip(sources) {
            self.line(format!("{param} = {source};"));
        }
    }

    /// Goes to `label`. Gives it back if that is left to an enclosing construct.
    fn go(&mut self, label: Label, at: Position) -> Option<Label> {
        let is_pending = label != at.falls_to && Some(label) != at.loop_exit;
        if is_pending {
            self.line(format!("gpurs_leaving = {};", label.index() + 1));
        }
        if !at.open.contains(&label) {
            self.line("break;");
        }
        is_pending.then_some(label)
    }

    /// Gives the labels that `gpurs_leaving` may hold after the block, or after the loop around it.
    fn block(&mut self, stmts: &[Stmt], end: &End, at: Position) -> BTreeSet<Label> {
        let (mut pending, depth) = (BTreeSet::new(), self.depth);
        let is_long = stmts.iter().filter(|stmt| stmt.body().is_some()).count() > LONGEST_CHAIN;
        if is_long {
            self.hoist(stmts);
        }
        for stmt in stmts {
            if is_long && self.depth >= depth + LONGEST_CHAIN {
                self.restart_chain(depth);
            }
            match stmt {
                Stmt::Let(value) => {
                    let def = self.program.def(*value);
                    let mut args = self.names(&def.args);
                    self.zeros.hide(self.program, *value, &mut args);
                    self.define(*value, &expression(self.program, self.bindings, def, &args));
                }
                Stmt::If(condition, body) => {
                    let condition = self.name(*condition);
                    self.open(format!("if ({condition}) {{"));
                    pending.extend(self.block(&body.stmts, &body.end, at));
                    let mut stays = false;
                    body.visit_jumps(&mut |label, _| stays |= at.open.contains(&label));
                    self.close_arm(stays);
                }
                Stmt::Scope(label, body) => {
                    self.declare(*label);
                    let open = [at.open, &[*label]].concat();
                    let mut inner =
                        self.block(&body.stmts, &body.end, Position { falls_to: *label, open: &open, ..at });
                    // Jumps out of the loop have left by `break` already.
                    pending.extend(inner.extract_if(.., |label| !open.contains(label)));
                    pending.extend(self.resume(inner, *label, at));
                }
                Stmt::Loop(each) => {
                    self.declare(each.exit);
                    for (param, init) in self.program.params(each.repeat).iter().zip(self.names(&each.init)) {
                        self.define(*param, &init);
                    }
                    self.open("for (;;) {");
                    if self.target.leaks_loop_values {
                        // Never taken. With it, nothing in the body dominates what follows the loop, so
                        // values leave only through variables, whose writes the driver does mask.
                        // Each loop has its own test, or an outer one's would prove it false.
                        self.line(format!("if ({PARAMS_UNIFORM}[0].w == {}u) break;", 3 + each.repeat.index()));
                    }
                    let inside = Position { falls_to: each.repeat, open: &[each.repeat], loop_exit: Some(each.exit) };
                    let inner = self.block(&each.body.stmts, &each.body.end, inside);
                    self.close();
                    pending.extend(self.resume(inner, each.exit, at));
                }
                Stmt::Native { function, args, results } => {
                    self.native(&self.program.interface.natives[*function], args, results)
                }
                Stmt::Write { buffer, index, value } => {
                    let (last, value) = (self.program.interface.buffer(*buffer).fixed_length() - 1, self.name(*value));
                    let index = self.name(*index);
                    // A constant index out of range is an error even where it is never used.
                    let element = format!("gpurs_b{}[min(uint({index}), {last}u)]", buffer.index());
                    self.line(format!("if (uint({index}) <= {last}u) {element} = {value};"));
                }
                Stmt::Atomic(atomic) => self.atomic(atomic),
                Stmt::Set { .. } | Stmt::Store { .. } | Stmt::Pack { .. } => {
                    unreachable!("{stmt:?} does not survive to GLSL")
                }
            }
        }
        match end {
            End::Jump(label, args) => {
                self.pass(*label, args);
                pending.extend(self.go(*label, at));
            }
            End::Trap(..) | End::Unreachable => {}
        }
        while self.depth > depth {
            self.close();
        }
        pending
    }

    /// Declares what `stmts` define, so that it stays in scope when the chain is restarted.
    fn hoist(&mut self, stmts: &[Stmt]) {
        let program = self.program;
        let defined = stmts.iter().flat_map(|stmt| match stmt {
            Stmt::Let(value) => std::slice::from_ref(value),
            Stmt::Scope(label, _) | Stmt::Loop(Loop { exit: label, .. }) => program.params(*label),
            Stmt::Native { results, .. } => results,
            Stmt::Atomic(atomic) => atomic.result.as_slice(),
            _ => &[],
        });
        for value in defined {
            self.define(*value, &literal(Constant::of(program.scalar(*value), 0.0)));
            self.hoisted.insert(*value);
        }
    }

    /// Goes back out to `depth`, and goes on there if control has come this far.
    fn restart_chain(&mut self, depth: usize) {
        self.line("gpurs_leaving = -1;");
        while self.depth > depth {
            self.close();
        }
        self.open("if (gpurs_leaving == -1) {");
        self.line("gpurs_leaving = 0;");
    }

    /// Ends an `if`. What follows becomes its `else` when control `stays` in the same loop.
    fn close_arm(&mut self, stays: bool) {
        self.depth -= 1;
        if stays { self.open("} else {") } else { self.line("}") }
    }

    /// After the construct that ends at `own`, carries on the jumps that passed through it.
    fn resume(&mut self, mut leaving: BTreeSet<Label>, own: Label, at: Position) -> Vec<Label> {
        let test = |label: Label| format!("if (gpurs_leaving == {})", label.index() + 1);
        if leaving.remove(&own) {
            self.line(format!("{} gpurs_leaving = 0;", test(own)));
        }
        let carry_on = |label: Label| {
            self.open(format!("{} {{", test(label)));
            self.line("gpurs_leaving = 0;");
            let pending = self.go(label, at);
            self.close_arm(at.open.contains(&label));
            pending
        };
        leaving.into_iter().filter_map(carry_on).collect()
    }

    fn atomic(&mut self, Atomic { op, buffer, args, result }: &Atomic) {
        let [index, operand, expected] = args.map(|arg| self.name(arg));
        let word = format!("gpurs_b{}[max({index}, 0)]", buffer.index());
        let call = match op {
            AtomicOp::Load => format!("atomicOr({word}, 0)"),
            AtomicOp::CompareExchange => format!("atomicCompSwap({word}, {expected}, {operand})"),
            _ => format!("atomic{op:?}({word}, {operand})"),
        };
        let length = match self.program.interface.buffer(*buffer).extents[0] {
            Extent::Fixed(length) => length.to_string(),
            Extent::Param(id) => param(id, Scalar::I32),
        };
        let assigned = result.map_or_else(String::new, |result| {
            self.define(result, "0");
            self.name(result) + " = "
        });
        self.line(format!("if (uint({index}) < uint({length})) {assigned}{call};"));
    }

    fn native(&mut self, function: &NativeFunction, args: &[Value], results: &[Value]) {
        let mut components = self.names(args).into_iter();
        let argument = |ty: &NativeType| {
            format!(
                "{}({})",
                native_type_name(*ty),
                components.by_ref().take(ty.rows * ty.columns).collect::<Vec<_>>().join(", ")
            )
        };
        let arguments: Vec<String> = function.params.iter().map(argument).collect();
        let (ty, whole) = (function.result, format!("gpurs_{}", self.name(results[0])));
        self.line(format!("{} {whole} = {}({});", native_type_name(ty), function.name, arguments.join(", ")));
        for (index, result) in results.iter().enumerate() {
            let component = match (ty.columns, ty.rows) {
                (1, 1) => String::new(),
                (1, _) => format!("[{index}]"),
                (_, rows) => format!("[{}][{}]", index / rows, index % rows),
            };
            self.define(*result, &format!("{whole}{component}"));
        }
    }

    fn outputs(&mut self) {
        let mut results = self.names(self.program.params(Program::ROOT)).into_iter();
        for (index, output) in self.program.interface.outputs.iter().enumerate() {
            let values: Vec<String> = results.by_ref().take(output.width).collect();
            store(index, output, &values).into_iter().for_each(|line| self.line(line));
        }
    }
}

fn native_type_name(ty: NativeType) -> String {
    match (ty.columns, ty.rows, ty.scalar) {
        (1, 1, scalar) => type_name(scalar).into(),
        (1, rows, Scalar::I32) => format!("ivec{rows}"),
        (1, rows, Scalar::Bool) => format!("bvec{rows}"),
        (1, rows, _) => format!("vec{rows}"),
        (columns, ..) => format!("mat{columns}"),
    }
}
