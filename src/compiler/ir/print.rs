//! The text form of the IR. Values and labels are numbered in order of appearance.

use super::*;
use rustc_hash::FxHashMap;
use std::fmt::{self, Write};

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.varying { "varying " } else { "" }, lowercase(self.scalar))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { program: self, values: FxHashMap::default(), labels: FxHashMap::default(), out: f };
        printer.block(&self.body, 0)
    }
}

fn lowercase(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase()
}

struct Printer<'a, W> {
    program: &'a Program,
    values: FxHashMap<Value, usize>,
    labels: FxHashMap<Label, usize>,
    out: W,
}

impl<W: Write> Printer<'_, W> {
    fn value(&mut self, value: Value) -> String {
        let next = self.values.len();
        match self.program.constant(value) {
            Some(constant) => constant.to_string(),
            None => format!("v{}", self.values.entry(value).or_insert(next)),
        }
    }

    fn list(&mut self, values: &[Value]) -> String {
        values.iter().map(|value| self.value(*value)).collect::<Vec<_>>().join(", ")
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        match label {
            Program::ROOT => "result".into(),
            _ => format!("L{}", self.labels.entry(label).or_insert(next)),
        }
    }

    fn declared(&mut self, label: Label) -> String {
        let program = self.program;
        let params: Vec<String> = program
            .params(label)
            .iter()
            .map(|param| format!("{}: {}", self.value(*param), program.def(*param).ty))
            .collect();
        format!("{}({})", self.label(label), params.join(", "))
    }

    fn op(&self, op: Op) -> String {
        let name = |buffer: BufferId| &self.program.interface.buffers[buffer.index()].name;
        match op {
            Op::Param(param, _) => format!("param {}", param.index()),
            Op::Thread(axis) => format!("thread.{}", ["x", "y", "z"][axis]),
            Op::Get(local) => format!("get local{}", local.index()),
            Op::Load(buffer) => format!("load {}", name(buffer)),
            Op::Read(buffer) => format!("read {}", name(buffer)),
            Op::Fetch(buffer) => format!("fetch {}", name(buffer)),
            Op::FetchStrided(buffer, stride) => format!("fetch {} by {stride} from", name(buffer)),
            Op::FetchPacked(buffer) => format!("fetch {} packed from", name(buffer)),
            Op::FetchMasked(buffer) => format!("fetch {} masked from", name(buffer)),
            Op::Math(function) => lowercase(function),
            _ => lowercase(op).split('(').take(1).collect(),
        }
    }

    fn block(&mut self, block: &Block, depth: usize) -> fmt::Result {
        let (indent, program) = ("  ".repeat(depth), self.program);
        let name = |buffer: BufferId| &program.interface.buffer(buffer).name;
        for stmt in &block.stmts {
            let line = match stmt {
                Stmt::Let(value) => {
                    let def = self.program.def(*value);
                    format!("{}: {} = {} {}", self.value(*value), def.ty, self.op(def.op), self.list(&def.args))
                }
                Stmt::Set { local, value, .. } => format!("set local{}, {}", local.index(), self.value(*value)),
                Stmt::If(condition, _) => format!("if {} {{", self.value(*condition)),
                Stmt::Scope(label, _) => format!("scope -> {} {{", self.declared(*label)),
                Stmt::Loop(each) => {
                    let (repeat, init) = (self.declared(each.repeat), self.list(&each.init));
                    format!("loop {repeat} from ({init}) -> {} {{", self.declared(each.exit))
                }
                Stmt::Native { function, args, results } => {
                    let name = &self.program.interface.natives[*function].name;
                    format!("{} = native {name} {}", self.list(results), self.list(args))
                }
                Stmt::Write { buffer, index, value } => {
                    format!("write {} {}", name(*buffer), self.list(&[*index, *value]))
                }
                Stmt::Atomic(Atomic { op, buffer, args, result }) => {
                    let assigned = result.map_or_else(String::new, |result| self.value(result) + " = ");
                    format!("{assigned}atomic {} {} {}", lowercase(op), name(*buffer), self.list(args))
                }
                Stmt::Pack { buffer, args } => format!("pack {} {}", name(*buffer), self.list(args)),
                Stmt::Store { to, offset, value } => {
                    let to = match to {
                        Sink::Channel(channel) => channel.to_string(),
                        Sink::Buffer(buffer) => name(*buffer).clone(),
                    };
                    format!("store {to}, {}", self.list(&[*offset, *value]))
                }
            };
            writeln!(self.out, "{indent}{}", line.trim_end())?;
            if let Some(body) = stmt.body() {
                self.block(body, depth + 1)?;
                writeln!(self.out, "{indent}}}")?;
            }
        }
        let line = match &block.end {
            End::Jump(label, args) => format!("jump {}({})", self.label(*label), self.list(args)),
            End::Trap(trap, detail) => format!("trap {} {}", lowercase(trap), self.value(*detail)),
            End::Unreachable => "unreachable".into(),
        };
        writeln!(self.out, "{indent}{line}")
    }
}
