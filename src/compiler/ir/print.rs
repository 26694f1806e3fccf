//! The text form of the IR, which `parse` reads back. Values and labels are numbered in order of appearance.
//!
//! ```text
//! stage machine
//! params 64, 1, 1, any, any, 0..255
//! input a: f32[p5]
//! output f32 x 1
//! v0: i32 = thread.x
//! v1: f32 = load a v0
//! jump result(v1)
//! ```
//!
//! What only messages need is left out: the text of sites, and the names of outputs.

use super::*;
use crate::compiler::analysis::{Fact, Kind};
use rustc_hash::FxHashMap;
use std::fmt::{self, Write};

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.varying { "varying " } else { "" }, lowercase(self.scalar))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (values, labels) = Default::default();
        let mut printer = Printer { program: self, buffers: buffer_names(&self.interface), values, labels, out: f };
        printer.header()?;
        printer.block(&self.body, 0)
    }
}

/// Such as `64`, `0..255`, `0..1/fraction/nan` or `any`.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Fact::ANY {
            return write!(f, "any");
        }
        write!(f, "{}", self.lo)?;
        if self.hi != self.lo {
            write!(f, "..{}", self.hi)?;
        }
        let marks = [
            (self.kind == Kind::Unknown, "unknown"),
            (self.kind == Kind::Fraction, "fraction"),
            (self.nan, "nan"),
            (self.negative_zero, "-0"),
        ];
        marks.iter().filter(|(holds, _)| *holds).try_for_each(|(_, mark)| write!(f, "/{mark}"))
    }
}

/// The name of an enum's variant, without its fields.
pub(super) fn lowercase(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase().split('(').take(1).collect()
}

fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Each is one word, and no two are the same.
fn buffer_names(interface: &Interface) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (index, buffer) in interface.buffers.iter().enumerate() {
        let word = buffer.name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        names.push(if word.is_empty() || names.contains(&word) { format!("{word}#{index}") } else { word });
    }
    names
}

struct Printer<'a, W> {
    program: &'a Program,
    buffers: Vec<String>,
    values: FxHashMap<Value, usize>,
    labels: FxHashMap<Label, usize>,
    out: W,
}

impl<W: Write> Printer<'_, W> {
    fn header(&mut self) -> fmt::Result {
        let Program { stage, interface, locals, .. } = self.program;
        match stage {
            Stage::Lanes(lanes) => writeln!(self.out, "stage lanes {lanes}")?,
            Stage::Shader(group) => writeln!(self.out, "stage shader {}", listed(group))?,
            _ => writeln!(self.out, "stage {}", lowercase(stage))?,
        }
        writeln!(self.out, "params {}", listed(&interface.params))?;
        for (buffer, name) in interface.buffers.iter().zip(&self.buffers) {
            let extents = listed(buffer.extents.iter().map(|extent| match extent {
                Extent::Fixed(length) => length.to_string(),
                Extent::Param(param) => format!("p{}", param.index()),
            }));
            write!(self.out, "{} {name}: {}[{extents}]", lowercase(&buffer.kind), lowercase(buffer.element))?;
            if let BufferKind::Table(bytes, _) = &buffer.kind {
                let items = (0..buffer.fixed_length()).map(|index| Constant::read(buffer.element, bytes, index));
                write!(self.out, " = {}", listed(items))?;
            }
            writeln!(self.out)?;
        }
        for Output { element, width, pixels, reduce } in &interface.outputs {
            let marks = pixels.then(|| "pixels".into()).into_iter().chain(reduce.map(lowercase));
            writeln!(
                self.out,
                "output {} x {width}{}",
                lowercase(element),
                marks.map(|mark| format!(" {mark}")).collect::<String>()
            )?;
        }
        locals.iter().enumerate().try_for_each(|(index, ty)| writeln!(self.out, "local{index}: {ty}"))
    }

    fn value(&mut self, value: Value) -> String {
        let next = self.values.len();
        match self.program.constant(value) {
            Some(constant) => constant.to_string(),
            None => format!("v{}", self.values.entry(value).or_insert(next)),
        }
    }

    fn list(&mut self, values: &[Value]) -> String {
        listed(values.iter().map(|value| self.value(*value)))
    }

    fn typed(&mut self, values: &[Value]) -> String {
        listed(values.iter().map(|value| format!("{}: {}", self.value(*value), self.program.def(*value).ty)))
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        match label {
            Program::ROOT => "result".into(),
            _ => format!("L{}", self.labels.entry(label).or_insert(next)),
        }
    }

    fn declared(&mut self, label: Label) -> String {
        format!("{}({})", self.label(label), self.typed(self.program.params(label)))
    }

    fn op(&self, op: Op) -> String {
        let name = |buffer: BufferId| &self.buffers[buffer.index()];
        match op {
            Op::Param(param, _) => format!("param {}", param.index()),
            Op::Thread(axis) => format!("thread.{}", ["x", "y", "z"][axis]),
            Op::Invocation(axis) | Op::WorkGroup(axis) => format!("{} {axis}", lowercase(op)),
            Op::Get(local) => format!("get local{}", local.index()),
            Op::Load(buffer) => format!("load {}", name(buffer)),
            Op::Read(buffer) => format!("read {}", name(buffer)),
            Op::Fetch(buffer) => format!("fetch {}", name(buffer)),
            Op::FetchStrided(buffer, stride) => format!("fetch {} by {stride} from", name(buffer)),
            Op::FetchPacked(buffer) => format!("fetch {} packed from", name(buffer)),
            Op::FetchMasked(buffer) => format!("fetch {} masked from", name(buffer)),
            Op::Math(function) => lowercase(function),
            Op::Estimate(function) => format!("estimate {}", lowercase(function)),
            _ => lowercase(op),
        }
    }

    fn block(&mut self, block: &Block, depth: usize) -> fmt::Result {
        let (indent, buffers) = ("  ".repeat(depth), self.buffers.clone());
        let name = |buffer: BufferId| &buffers[buffer.index()];
        for stmt in &block.stmts {
            let line = match stmt {
                Stmt::Let(value) => {
                    let def = self.program.def(*value);
                    format!("{}: {} = {} {}", self.value(*value), def.ty, self.op(def.op), self.list(&def.args))
                }
                Stmt::Set { local, value, declares } => {
                    format!(
                        "{} local{}, {}",
                        if *declares { "declare" } else { "set" },
                        local.index(),
                        self.value(*value)
                    )
                }
                Stmt::If(condition, _) => format!("if {} {{", self.value(*condition)),
                Stmt::Scope(label, _) => format!("scope -> {} {{", self.declared(*label)),
                Stmt::Loop(each) => {
                    let (repeat, init) = (self.declared(each.repeat), self.list(&each.init));
                    let site = each.site.map_or_else(String::new, |site| format!(" at site {site}"));
                    format!("loop {repeat} from ({init}) -> {}{site} {{", self.declared(each.exit))
                }
                Stmt::Native { function, args, results } => {
                    let name = &self.program.interface.natives[*function].name;
                    format!("{} = native {name} {}", self.typed(results), self.list(args))
                }
                Stmt::Write { buffer, index, value } => {
                    format!("write {} {}", name(*buffer), self.list(&[*index, *value]))
                }
                Stmt::Atomic(Atomic { op, buffer, args, result }) => {
                    let assigned = result.map_or_else(String::new, |result| self.typed(&[result]) + " = ");
                    format!("{assigned}atomic {} {} {}", lowercase(op), name(*buffer), self.list(args))
                }
                Stmt::Barrier => "barrier".into(),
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
