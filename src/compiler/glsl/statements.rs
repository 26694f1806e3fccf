//! GLSL for statements. Each jump runs off the end of its block or is a `break`, as `shader::structure` leaves them.

use super::expressions::{buffer_name, expression, literal, type_name, variable_name};
use crate::compiler::ir::*;
use rustc_hash::FxHashMap;

/// Gives the function, and how deeply it nests.
pub fn main(program: &Program) -> (String, usize) {
    let mut writer = Writer { program, text: String::new(), depth: 0, deepest: 0, names: FxHashMap::default() };
    writer.open("void main() {");
    writer.block(&program.body, None);
    writer.close();
    (writer.text, writer.deepest)
}

struct Writer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
    deepest: usize,
    names: FxHashMap<Value, usize>,
}

/// Whether control can run off the end of `block`, and not only leave the loop that ends at `exit`.
fn may_run_off(block: &Block, exit: Option<Label>) -> bool {
    let of_branch = |stmt: &Stmt| matches!(stmt, Stmt::If(_, body) if may_run_off(body, exit));
    !matches!(block.end, End::Jump(label, _) if Some(label) == exit) || block.stmts.iter().any(of_branch)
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
        let uses_floats =
            self.program.def(value).args.iter().chain([&value]).any(|part| self.program.scalar(*part).is_float());
        self.line(format!(
            "{}{} {name} = {initializer};",
            if uses_floats { "precise " } else { "" },
            type_name(scalar)
        ));
    }

    /// `exit` is the end of the innermost loop.
    fn block(&mut self, block: &Block, exit: Option<Label>) {
        let depth = self.depth;
        block.stmts.iter().for_each(|stmt| self.stmt(stmt, exit));
        if matches!(block.end, End::Jump(label, _) if Some(label) == exit) {
            self.line("break;");
        }
        while self.depth > depth {
            self.close();
        }
    }

    fn stmt(&mut self, stmt: &Stmt, exit: Option<Label>) {
        match stmt {
            Stmt::Let(value) => {
                let def = self.program.def(*value);
                let args = self.names(&def.args);
                if def.op == Op::MulHigh {
                    let name = self.name(*value);
                    self.line(format!("uint {name}high, {name}low;"));
                    self.line(format!("umulExtended(uint({}), uint({}), {name}high, {name}low);", args[0], args[1]));
                    return self.define(*value, &format!("int({name}high)"));
                }
                self.define(*value, &expression(self.program, def, &args));
            }
            Stmt::Set { local, value, declares } => {
                let ty = match self.program.scalar(*value) {
                    _ if !declares => String::new(),
                    scalar if scalar.is_float() => format!("precise {} ", type_name(scalar)),
                    scalar => format!("{} ", type_name(scalar)),
                };
                let value = self.name(*value);
                self.line(format!("{ty}{} = {value};", variable_name(*local)));
            }
            Stmt::If(condition, body) => {
                let condition = self.name(*condition);
                self.open(format!("if ({condition}) {{"));
                self.block(body, exit);
                self.depth -= 1;
                // The rest of the block is the `else`, which `block` closes.
                if may_run_off(body, exit) { self.open("} else {") } else { self.line("}") }
            }
            Stmt::Scope(_, body) => self.block(body, exit),
            Stmt::Loop(each) => {
                self.open("for (;;) {");
                self.block(&each.body, Some(each.exit));
                self.close();
            }
            Stmt::Store { to: Sink::Buffer(buffer), offset, value } => {
                let (offset, value) = (self.name(*offset), self.name(*value));
                self.line(format!("{}[{offset}] = {value};", buffer_name(*buffer)));
            }
            Stmt::Barrier => self.line("memoryBarrierShared(); barrier();"),
            Stmt::Atomic(atomic) => self.atomic(atomic),
            Stmt::Native { function, args, results } => {
                self.native(&self.program.interface.natives[*function], args, results)
            }
            Stmt::Write { .. } | Stmt::Store { .. } | Stmt::Pack { .. } => {
                unreachable!("{stmt:?} does not survive to GLSL")
            }
        }
    }

    fn atomic(&mut self, Atomic { op, buffer, args, result }: &Atomic) {
        let [index, operand, expected] = args.map(|arg| self.name(arg));
        let word = format!("{}[{index}]", buffer_name(*buffer));
        let call = match op {
            AtomicOp::Load => format!("atomicOr({word}, 0)"),
            AtomicOp::CompareExchange => format!("atomicCompSwap({word}, {expected}, {operand})"),
            _ => format!("atomic{op:?}({word}, {operand})"),
        };
        match result {
            Some(result) => self.define(*result, &call),
            None => self.line(call + ";"),
        }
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
