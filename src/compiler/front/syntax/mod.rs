//! Step 1: from text to the untyped IR, once for each text. This is the only code that sees swc.

mod calls;
mod classes;
mod expressions;
mod functions;
mod iterators;
mod loops;
mod nesting;
mod objects;
mod parse;
mod patterns;
mod scope;
mod script;
mod ssa;
mod statements;
mod toolchains;

pub use nesting::MAX_NESTING;
pub use script::steady_names;

use super::FunctionSource;
use super::untyped::{
    Access, Arrival, BinaryOp, Function, Get, Inst, Label, Mentions, Name, Property, Reg, Stmt, UnaryOp, Unit, Variable,
};
use crate::error::Result;
use functions::Open;
use rustc_hash::FxHashSet;
use scope::{Scope, VariableInfo};
use std::collections::BTreeSet;
use swc_common::Span;

/// What a text is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    User,
    /// Its outermost declarations are for the other units.
    Prelude,
    Library,
}

pub fn lower(source: &FunctionSource, role: Role) -> Result<Unit> {
    let (start, root) = parse::parse(source)?;
    let mut lowering = Lowering {
        role,
        open: Vec::new(),
        functions: Vec::new(),
        captures: Vec::new(),
        scopes: Vec::new(),
        variables: Vec::new(),
        mentions: Mentions::default(),
        exports: BTreeSet::new(),
        iterator_calls: FxHashSet::default(),
        mentions_prototype: source.text.contains("prototype"),
    };
    let parameters = lowering.root(&root);
    let Lowering { functions, mentions, exports, .. } = lowering;
    let seems_compiled_down = toolchains::seems_compiled_down(&source.text);
    Ok(Unit { start, functions, parameters, mentions, exports, seems_compiled_down })
}

struct Lowering {
    role: Role,
    /// The functions that are being lowered, outermost first.
    open: Vec<Open>,
    functions: Vec<Function>,
    /// The variables that each of `functions` takes from outside it.
    captures: Vec<Vec<Variable>>,
    scopes: Vec<Scope>,
    variables: Vec<VariableInfo>,
    mentions: Mentions,
    exports: BTreeSet<Name>,
    /// The calls that make an iterator, in a `for...of` that was compiled to ES5.
    iterator_calls: FxHashSet<Span>,
    /// Without that, no inner function needs a `prototype`.
    mentions_prototype: bool,
}

fn offset_of(span: Span) -> u32 {
    span.lo.0.saturating_sub(parse::FIRST_POSITION)
}

impl Lowering {
    fn current(&mut self) -> &mut Open {
        self.open.last_mut().expect("a function is open")
    }

    /// Takes a number, and so a position, for an instruction that no statement runs.
    fn position(&mut self, span: Span) -> Reg {
        let function = &mut self.current().function;
        function.insts.push(Inst::Nothing);
        function.offsets.push(offset_of(span));
        Reg(function.insts.len() as u32 - 1)
    }

    fn add(&mut self, inst: Inst, span: Span) -> Reg {
        let reg = self.position(span);
        self.current().function.insts[reg.index()] = inst;
        self.push(Stmt::Let(reg));
        reg
    }

    /// What follows a jump is dropped.
    fn push(&mut self, stmt: Stmt) {
        let open = self.current();
        let block = open.blocks.last_mut().expect("a block is open");
        if !matches!(block.last(), Some(Stmt::Jump(..))) {
            if let Stmt::Jump(label, _) = stmt {
                open.jump_counts[label] += 1;
            }
            block.push(stmt);
        }
    }

    fn label(&mut self) -> Label {
        let open = self.current();
        open.function.labels.push(Arrival::default());
        open.jump_counts.push(0);
        open.jump_counts.len() - 1
    }

    fn place_label(&mut self, label: Label, span: Span) {
        self.current().function.labels[label].position = self.position(span);
    }

    fn jump(&mut self, label: Label) {
        self.push(Stmt::Jump(label, Vec::new()));
    }

    fn block(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.current().blocks.push(Vec::new());
        body(self);
        self.current().blocks.pop().expect("it was just opened")
    }

    /// Runs `body` with a label that leads to its end.
    fn until(&mut self, span: Span, body: impl FnOnce(&mut Self, Label)) {
        let label = self.label();
        let mut stmts = self.block(|this| {
            body(this, label);
            this.jump(label);
        });
        self.place_label(label, span);
        // Most bodies have no other way out than their end, and need no scope.
        let falls_out = matches!(stmts.last(), Some(Stmt::Jump(target, _)) if *target == label);
        if falls_out && self.current().jump_counts[label] == 1 {
            stmts.pop();
            stmts.into_iter().for_each(|stmt| self.push(stmt));
        } else {
            self.push(Stmt::Scope(label, stmts));
        }
    }

    /// If `condition` is truthy, runs `body` and then leaves for `label`.
    fn when(&mut self, condition: Reg, label: Label, body: impl FnOnce(&mut Self)) {
        let stmts = self.block(|this| {
            body(this);
            this.jump(label);
        });
        self.push(Stmt::If(condition, stmts));
    }

    fn jump_unless(&mut self, condition: Reg, label: Label, span: Span) {
        let fails = self.unary(UnaryOp::Not, condition, span);
        self.when(fails, label, |_| {});
    }

    /// `arm` is called with true, and then with false.
    fn branch(&mut self, condition: Reg, span: Span, mut arm: impl FnMut(&mut Self, bool)) {
        self.until(span, |this, done| {
            this.when(condition, done, |this| arm(this, true));
            arm(this, false);
        });
    }

    /// As `branch`, for arms that give a value.
    fn choose(&mut self, condition: Reg, span: Span, mut arm: impl FnMut(&mut Self, bool) -> Reg) -> Reg {
        let result = self.temporary(span);
        self.branch(condition, span, |this, taken| {
            let value = arm(this, taken);
            this.assign(result, value, span);
        });
        self.read(result, span)
    }

    fn read(&mut self, variable: Variable, span: Span) -> Reg {
        self.add(Inst::Read(variable), span)
    }

    fn number(&mut self, number: f64, span: Span) -> Reg {
        self.add(Inst::Number(number), span)
    }

    fn unary(&mut self, op: UnaryOp, operand: Reg, span: Span) -> Reg {
        self.add(Inst::Unary(op, operand), span)
    }

    fn binary(&mut self, op: BinaryOp, left: Reg, right: Reg, span: Span) -> Reg {
        self.add(Inst::Binary(op, left, right), span)
    }

    fn get(&mut self, access: Access, span: Span) -> Reg {
        self.add(Inst::Get(Get { access, receiver: None, indices_after: 0, is_optional: false }), span)
    }

    fn field(&mut self, name: &str) -> Property {
        self.mentions.properties.insert(name.into());
        Property::named(name)
    }

    fn refuse(&mut self, span: Span, problem: String, fix: &'static str) -> Reg {
        self.add(Inst::Refuse { problem, fix }, span)
    }

    fn unsupported(&mut self, span: Span, construct: &str, fix: &'static str) -> Reg {
        self.refuse(span, format!("kernels do not support {construct}"), fix)
    }
}
