//! Control flow for many cells at once.
//!
//! The mask holds the lanes that are running the current statement. A branch on a uniform
//! condition stays a branch. A varying one runs its body for some lanes, then what follows for the
//! others. Lanes that jump to a label which others have yet to reach are parked: their arguments
//! are blended into the label's results, and they wait there while control moves on to the nearest
//! place where any lanes wait. So only what leaves a loop is blended, never what it carries.

use super::lanes::UNIFORM;
use super::vectorize::{Vectorizer, leave_if_stopped};
use crate::compiler::ir::*;
use crate::compiler::passes::Rewrite;

const MASK: Type = Type { scalar: Scalar::Bool, varying: true };
/// Code that costs more than this is skipped when no lane needs it.
const WORTH_SKIPPING: usize = 14;

#[derive(Clone, Default)]
struct Waiting {
    lanes: Local,
    results: Vec<Local>,
    /// While false, no lanes can be waiting here yet, so there is nothing to blend with.
    may_be_occupied: bool,
}

pub struct Masks {
    mask: Local,
    /// Whether the mask may be empty here. Code is safe to run then, but a loop might not end.
    may_be_empty: bool,
    /// The places where lanes wait, innermost last.
    resume_at: Vec<Label>,
    waiting: Vec<Option<Waiting>>,
    /// The labels that lanes may wait at, outermost first.
    open: Vec<Label>,
    /// The labels that start loops.
    repeats: Vec<bool>,
}

impl Masks {
    pub fn new(active: Term<'_>, labels: usize) -> Self {
        let mask = active.builder.declare(MASK, active);
        Masks {
            mask,
            may_be_empty: false,
            resume_at: Vec::new(),
            waiting: vec![None; labels],
            open: Vec::new(),
            repeats: vec![false; labels],
        }
    }
}

fn is_costly(program: &Program, stmts: &[Stmt]) -> bool {
    fn spend(program: &Program, stmts: &[Stmt], budget: usize) -> Option<usize> {
        stmts.iter().try_fold(budget, |budget, stmt| match stmt {
            Stmt::Let(value) => budget.checked_sub(program.def(*value).op.cost()),
            Stmt::If(_, body) | Stmt::Scope(_, body) => spend(program, &body.stmts, budget.checked_sub(2)?),
            _ => None,
        })
    }
    spend(program, stmts, WORTH_SKIPPING).is_none()
}

impl<'a> Vectorizer<'a> {
    pub fn step(&mut self, body: &'a Block) {
        self.until_resumed(|this| this.masked_block(body));
    }

    pub fn mask(&self) -> Term<'a> {
        self.map.b.get(self.masks.mask)
    }

    /// Runs `body`, at whose end lanes are waiting.
    fn until_resumed(&mut self, body: impl FnOnce(&mut Self)) {
        let (b, label) = (self.map.b, self.map.b.label([]));
        self.masks.resume_at.push(label);
        b.scope(label, || {
            body(self);
            b.jump(label, &[]);
        });
        self.masks.resume_at.pop();
    }

    /// No lanes run here any more.
    fn move_on(&self) {
        self.map.b.jump(*self.masks.resume_at.last().expect("the step's end is always there"), &[]);
    }

    fn move_on_if_empty(&mut self) {
        if std::mem::take(&mut self.masks.may_be_empty) {
            self.map.b.when(!self.mask().unary(Op::Any), || self.move_on());
        }
    }

    pub fn masked_block(&mut self, block: &'a Block) {
        let (b, old) = (self.map.b, self.map.old);
        for (index, stmt) in block.stmts.iter().enumerate().take_while(|_| b.is_reachable()) {
            match stmt {
                Stmt::If(condition, body) if self.analysis.lanes(*condition) != UNIFORM => {
                    self.varying_if(self.vector(*condition), body);
                    if is_costly(old, &block.stmts[index + 1..]) {
                        self.move_on_if_empty();
                    }
                }
                Stmt::If(..) => {
                    let may_be_empty = self.masks.may_be_empty;
                    self.copy_stmt(stmt);
                    self.masks.may_be_empty = may_be_empty;
                }
                Stmt::Scope(label, _) => self.construct(stmt, *label),
                Stmt::Loop(each) => {
                    self.move_on_if_empty();
                    self.masks.repeats[each.repeat.index()] = true;
                    for label in &self.masks.open {
                        self.masks.waiting[label.index()].iter_mut().for_each(|waiting| waiting.may_be_occupied = true);
                    }
                    match self.packed_loops.get(&each.exit).cloned() {
                        Some(packed) => self.with_panels(stmt, each.exit, &packed),
                        None => self.construct(stmt, each.exit),
                    }
                }
                _ if stmt.has_effect() => self.effect(stmt),
                _ => self.copy_stmt(stmt),
            }
        }
        if b.is_reachable() {
            self.masked_end(&block.end);
        }
    }

    fn varying_if(&mut self, condition: Term<'a>, body: &'a Block) {
        let (b, before) = (self.map.b, self.mask());
        self.until_resumed(|this| {
            b.set(this.masks.mask, before & condition);
            this.masks.may_be_empty = true;
            if is_costly(this.map.old, &body.stmts) {
                this.move_on_if_empty();
            }
            this.masked_block(body);
        });
        b.set(self.masks.mask, before & !condition);
        self.masks.may_be_empty = true;
    }

    /// A scope or a loop that ends at `label`.
    pub fn construct(&mut self, stmt: &'a Stmt, label: Label) {
        let (b, before, was_maybe_empty) = (self.map.b, self.mask(), self.masks.may_be_empty);
        let is_leaky = self.analysis.is_leaky(label);
        if self.analysis.is_divergent(label) {
            let zero = |ty: Type| b.declare(ty, b.zero(ty.scalar));
            let results: Vec<Local> = self.param_types(label).into_iter().map(zero).collect();
            let (lanes, is_loop) = (zero(MASK), matches!(stmt, Stmt::Loop(_)));
            self.masks.waiting[label.index()] =
                Some(Waiting { lanes, results: results.clone(), may_be_occupied: is_loop });
            self.masks.open.push(label);
            self.until_resumed(|this| match stmt {
                Stmt::Scope(_, body) => this.masked_block(body),
                _ => this.copy_stmt(stmt),
            });
            self.masks.open.pop();
            self.receive(label, &results.iter().map(|result| b.get(*result).value).collect::<Vec<_>>());
            b.set(self.masks.mask, b.get(lanes));
        } else {
            self.copy_stmt(stmt);
        }
        if !is_leaky {
            b.set(self.masks.mask, before);
        }
        self.masks.may_be_empty = was_maybe_empty || is_leaky;
    }

    fn masked_end(&mut self, end: &'a End) {
        let b = self.map.b;
        match end {
            End::Jump(Program::ROOT, results) => {
                for (channel, result) in results.iter().enumerate() {
                    b.push(Stmt::Store {
                        to: Sink::Channel(channel),
                        offset: self.place.value,
                        value: self.vector(*result).value,
                    });
                }
            }
            End::Jump(label, args) => match self.masks.waiting[label.index()].as_mut() {
                Some(waiting) => {
                    let Waiting { lanes, results, may_be_occupied } = waiting.clone();
                    waiting.may_be_occupied = true;
                    let mask = self.mask();
                    for (result, arg) in results.iter().zip(args) {
                        let arg = self.vector(*arg);
                        b.set(*result, if may_be_occupied { mask.select(arg, b.get(*result)) } else { arg });
                    }
                    b.set(lanes, b.get(lanes) | mask);
                }
                None => {
                    if self.masks.repeats[label.index()] {
                        self.move_on_if_empty();
                    }
                    if self.worst.long_loops.contains(label) {
                        leave_if_stopped(b);
                    }
                    self.copy_end(end);
                }
            },
            End::Trap(..) => _ = b.when(self.mask().unary(Op::Any), || self.copy_end(end)),
            End::Unreachable => {}
        }
        self.move_on();
    }
}
