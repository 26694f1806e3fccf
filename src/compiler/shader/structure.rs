//! Leaves only the control flow that GLSL has: running off the end of a branch, and `break` from the innermost loop.
//!
//! Labels lose their parameters, which become variables. A jump to further out sets the variable `leaving` to
//! the depth of its label, and goes as far as it can. What follows each construct on the way passes it on:
//!
//! ```text
//! outer: for (;;) {                  for (;;) {
//!   for (;;) {                         for (;;) {
//!     if (found) break outer;            if (found) { leaving = 1; break; }
//!   }                                  }
//!                                      if (leaving <= 1) break;
//! }                                  }
//!                                    leaving = NOWHERE;
//! ```

use crate::compiler::ir::*;
use crate::compiler::passes::{Mapping, Rewrite, rebuild};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Deeper than any label.
const NOWHERE: i32 = 1 << 20;
/// What follows an `if` is its `else`, and drivers limit nesting. So after this many, a block starts a new chain.
const LONGEST_CHAIN: usize = 8;

pub fn structure(old: &Program) -> Program {
    let mut program = rebuild(old, |map| {
        let leaving = map.b.declare(Scalar::I32, map.b.constant(NOWHERE));
        let root = Open { old: Some(Program::ROOT), new: Program::ROOT, is_loop: false, arriving: BTreeSet::new() };
        Structure { map, leaving, open: vec![root], variables: FxHashMap::default() }.block(&old.body);
    });
    let variable_of = |value: Value| if let Op::Get(local) = program.def(value).op { Some(local) } else { None };
    let read = program.computed().into_iter().filter_map(variable_of).collect();
    remove_unread(&mut program.body, &read);
    program
}

fn remove_unread(block: &mut Block, read: &FxHashSet<Local>) {
    block.stmts.retain_mut(|stmt| {
        if let Stmt::If(_, body) | Stmt::Scope(_, body) | Stmt::Loop(Loop { body, .. }) = stmt {
            remove_unread(body, read);
        }
        !matches!(stmt, Stmt::Set { local, .. } if !read.contains(local))
    });
}

/// A scope or a loop, by the label at its end. Its depth is its position among the open ones.
struct Open {
    /// A chain has none.
    old: Option<Label>,
    new: Label,
    is_loop: bool,
    /// What `leaving` may be at its end, besides `NOWHERE`.
    arriving: BTreeSet<usize>,
}

struct Structure<'a> {
    map: Mapping<'a>,
    leaving: Local,
    open: Vec<Open>,
    variables: FxHashMap<Value, Local>,
}

impl<'a> Structure<'a> {
    fn declare(&mut self, values: &[Value]) {
        for value in values {
            let scalar = self.map.old.scalar(*value);
            self.variables.insert(*value, self.map.b.declare(scalar, self.map.b.zero(scalar)));
        }
    }

    fn assign(&self, values: &[Value], sources: &[Value]) {
        values
            .iter()
            .zip(sources)
            .for_each(|(value, source)| self.map.b.set(self.variables[value], self.map.get(*source)));
    }

    fn read(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.map.set(*value, self.map.b.get(self.variables[value])));
    }

    /// The construct that GLSL can leave next on the way to `depth`.
    fn next_on_way_to(&self, depth: usize) -> usize {
        (depth..self.open.len()).rfind(|depth| self.open[*depth].is_loop).unwrap_or(self.open.len() - 1)
    }

    /// Builds a construct with `build`, and gives what `leaving` may be after it.
    fn within(&mut self, old: Option<Label>, is_loop: bool, build: impl FnOnce(&mut Self, Label)) -> BTreeSet<usize> {
        let new = self.map.b.label([]);
        self.open.push(Open { old, new, is_loop, arriving: BTreeSet::new() });
        build(self, new);
        self.open.pop().expect("it is open").arriving
    }

    /// Follows a construct: passes on the jumps that only went through it.
    fn pass_on(&mut self, mut arriving: BTreeSet<usize>) {
        let (b, was_its_own) = (self.map.b, arriving.remove(&self.open.len()));
        while let Some(outermost) = arriving.first() {
            let next = self.next_on_way_to(*outermost);
            b.jump_if(b.get(self.leaving).le(next as i32), self.open[next].new, &[]);
            self.open[next].arriving.extend(arriving.extract_if(..=next, |_| true));
        }
        if was_its_own {
            b.set(self.leaving, b.constant(NOWHERE));
        }
    }

    /// Runs `stmts` in a scope of their own, unless an earlier chain has left, as `arriving` tells.
    fn chain(&mut self, stmts: &'a [Stmt], arriving: BTreeSet<usize>) -> BTreeSet<usize> {
        let (b, old) = (self.map.b, self.map.old);
        let results = |stmt: &'a Stmt| match stmt {
            Stmt::Let(value) => std::slice::from_ref(value),
            Stmt::Native { results, .. } => results,
            Stmt::Atomic(atomic) => atomic.result.as_slice(),
            _ => stmt.exit().map_or(&[][..], |exit| old.params(exit)),
        };
        let defined: Vec<Value> = stmts.iter().flat_map(results).copied().collect();
        self.declare(&defined);
        let own: Vec<(Value, Local)> = defined.iter().map(|value| (*value, self.variables[value])).collect();
        let later = self.within(None, false, |this, done| {
            b.scope(done, || {
                if !arriving.is_empty() {
                    b.jump_if(b.get(this.leaving).lt(NOWHERE), done, &[]);
                }
                this.stmts(stmts);
                // A scope or a loop has had variables of its own for its results.
                this.variables.extend(own);
                this.assign(&defined, &defined);
                b.jump(done, &[]);
            });
        });
        self.read(&defined);
        &arriving | &later
    }
}

impl<'a> Rewrite<'a> for Structure<'a> {
    fn map(&mut self) -> &mut Mapping<'a> {
        &mut self.map
    }

    fn block(&mut self, block: &'a Block) {
        let (mut rest, mut arriving) = (&block.stmts[..], BTreeSet::new());
        while let Some(length) = (0..rest.len()).filter(|position| rest[*position].body().is_some()).nth(LONGEST_CHAIN)
        {
            arriving = self.chain(rest.split_off(..length).expect("it is a position among them"), arriving);
        }
        self.pass_on(arriving);
        self.stmts(rest);
        if self.map.b.is_reachable() {
            self.end(&block.end);
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let (b, old) = (self.map.b, self.map.old);
        let (Some(exit), Some(body)) = (stmt.exit(), stmt.body()) else { return self.copy_stmt(stmt) };
        self.declare(old.params(exit));
        let arriving = self.within(Some(exit), matches!(stmt, Stmt::Loop(_)), |this, done| match stmt {
            Stmt::Loop(each) => {
                let (variables, repeat) = (old.params(each.repeat), this.map.new_label(each.repeat, Vec::new()));
                for (variable, init) in variables.iter().zip(&each.init) {
                    this.variables.insert(*variable, b.declare(old.scalar(*variable), this.map.get(*init)));
                }
                b.repeat([repeat, done], &[], each.site, |_| {
                    this.read(variables);
                    this.block(body);
                });
            }
            _ => drop(b.scope(done, || this.block(body))),
        });
        self.pass_on(arriving);
        self.read(old.params(exit));
    }

    fn end(&mut self, end: &'a End) {
        let (b, End::Jump(label, args)) = (self.map.b, end) else { return self.copy_end(end) };
        self.assign(self.map.old.params(*label), args);
        let Some(depth) = self.open.iter().rposition(|open| open.old == Some(*label)) else {
            // It is the start of the innermost loop.
            return b.jump(self.map.label(*label), &[]);
        };
        let next = self.next_on_way_to(depth);
        if next != depth {
            b.set(self.leaving, b.constant(depth as i32));
            self.open[next].arriving.insert(depth);
        }
        b.jump(self.open[next].new, &[]);
    }
}
