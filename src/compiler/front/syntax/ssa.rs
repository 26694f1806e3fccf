//! Turns a function's variables into values. A label gains a parameter for each variable that is assigned on the
//! way to it and read later. So a variable's shape may change once its old value is dead.
//!
//! A variable that an inner function uses holds its box instead, and is read and written through that.

use super::scope::VariableInfo;
use crate::compiler::front::untyped::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// `captures` has what each function of the unit so far takes from outside it, and last what this one does.
pub fn convert(function: &mut Function, variables: &[VariableInfo], captures: &[Vec<Variable>]) {
    let mut body = std::mem::take(&mut function.body);
    let assigned = vec![Vec::new(); function.labels.len()];
    let (current, sources) = Default::default();
    let mut ssa = Ssa { function, variables, captures, assigned, current, undo: Vec::new(), sources, read: Vec::new() };
    ssa.find_assigned(&body);

    let mut entry = Vec::new();
    for (position, variable) in captures.last().into_iter().flatten().enumerate() {
        let reg = ssa.append(Inst::Captured(position));
        ssa.current.insert(*variable, reg);
        entry.push(Stmt::Let(reg));
    }
    ssa.block(&mut body);
    ssa.remove_dead_params(&mut body);
    entry.append(&mut body);
    function.body = entry;
}

struct Ssa<'a> {
    function: &'a mut Function,
    variables: &'a [VariableInfo],
    captures: &'a [Vec<Variable>],
    /// By label.
    assigned: Vec<Vec<Variable>>,
    current: FxHashMap<Variable, Reg>,
    undo: Vec<(Variable, Option<Reg>)>,
    /// What may arrive in each parameter.
    sources: FxHashMap<Reg, Vec<Reg>>,
    /// The values that an instruction has taken from a variable.
    read: Vec<Reg>,
}

impl Ssa<'_> {
    fn append(&mut self, inst: Inst) -> Reg {
        self.function.insts.push(inst);
        self.function.offsets.push(0);
        Reg(self.function.insts.len() as u32 - 1)
    }

    /// Gives the variables that get a new value in `stmts`. A variable's first `Declare` is not counted.
    fn find_assigned(&mut self, stmts: &[Stmt]) -> BTreeSet<Variable> {
        let mut assigned = BTreeSet::new();
        for stmt in stmts {
            match stmt {
                Stmt::Let(reg) => match self.function.insts[reg.index()] {
                    Inst::Write(variable, ..) if !self.variables[variable].is_captured => {
                        assigned.insert(variable);
                    }
                    // Each turn of a `for` loop declares its variables anew.
                    Inst::Declare(variable) if self.variables[variable].is_captured => {
                        assigned.insert(variable);
                    }
                    _ => {}
                },
                Stmt::If(_, body) => assigned.extend(self.find_assigned(body)),
                Stmt::Scope(label, body) => {
                    let inner = self.find_assigned(body);
                    self.assigned[*label].extend(&inner);
                    assigned.extend(inner);
                }
                Stmt::Loop(each) => {
                    let inner = self.find_assigned(&each.body);
                    self.assigned[each.repeat].extend(&inner);
                    self.assigned[each.exit].extend(&inner);
                    assigned.extend(inner);
                }
                Stmt::Jump(..) => {}
            }
        }
        assigned
    }

    fn set(&mut self, variable: Variable, value: Reg) {
        self.undo.push((variable, self.current.insert(variable, value)));
    }

    fn value_of(&mut self, variable: Variable) -> Reg {
        self.read.push(self.current[&variable]);
        self.current[&variable]
    }

    /// Converts a nested block, and forgets what it did to the variables.
    fn nested(&mut self, stmts: &mut Vec<Stmt>) {
        let mark = self.undo.len();
        self.block(stmts);
        for (variable, before) in self.undo.drain(mark..).rev() {
            match before {
                Some(value) => self.current.insert(variable, value),
                None => self.current.remove(&variable),
            };
        }
    }

    /// Gives a label its parameters: one for each assigned variable that exists before it.
    fn open(&mut self, label: Label) {
        self.assigned[label].retain(|variable| self.current.contains_key(variable));
        self.function.labels[label].params =
            (0..self.assigned[label].len()).map(|_| self.append(Inst::Nothing)).collect();
    }

    fn send(&mut self, label: Label) -> Vec<Reg> {
        let args: Vec<Reg> = self.assigned[label].iter().map(|variable| self.current[variable]).collect();
        for (param, arg) in self.function.labels[label].params.iter().zip(&args) {
            self.sources.entry(*param).or_default().push(*arg);
        }
        args
    }

    fn receive(&mut self, label: Label) {
        for position in 0..self.assigned[label].len() {
            self.set(self.assigned[label][position], self.function.labels[label].params[position]);
        }
    }

    fn block(&mut self, stmts: &mut Vec<Stmt>) {
        stmts.retain_mut(|stmt| {
            match stmt {
                Stmt::Let(reg) => return self.instruction(*reg),
                Stmt::If(_, body) => self.nested(body),
                Stmt::Scope(label, body) => {
                    self.open(*label);
                    self.nested(body);
                    self.receive(*label);
                }
                Stmt::Loop(each) => {
                    self.open(each.repeat);
                    self.open(each.exit);
                    each.init = self.send(each.repeat);
                    self.receive(each.repeat);
                    self.nested(&mut each.body);
                    self.receive(each.exit);
                }
                Stmt::Jump(label, args) => *args = self.send(*label),
            }
            true
        });
    }

    fn contents(&mut self, variable: Variable) -> Access {
        let about = self.variables[variable].name.clone();
        Access { object: self.value_of(variable), property: Property::Fixed(Key::Contents), about }
    }

    /// Gives whether anything is left of it.
    fn instruction(&mut self, reg: Reg) -> bool {
        let is_boxed = |variable: Variable| self.variables[variable].is_captured;
        self.function.insts[reg.index()] = match self.function.insts[reg.index()] {
            Inst::Declare(variable) => {
                self.set(variable, reg);
                let VariableInfo { name, starts_undefined, is_captured, .. } = &self.variables[variable];
                if *is_captured {
                    Inst::Box { name: name.clone(), starts_undefined: *starts_undefined }
                } else {
                    Inst::Undefined
                }
            }
            Inst::Read(variable) if is_boxed(variable) => {
                Inst::Get(Get { access: self.contents(variable), receiver: None, indices_after: 0, is_optional: false })
            }
            Inst::Read(variable) => Inst::Copy(self.value_of(variable)),
            Inst::Write(variable, value, writing) if is_boxed(variable) => {
                Inst::Set { access: self.contents(variable), value, writing }
            }
            Inst::Write(variable, value, _) => {
                self.set(variable, value);
                return false;
            }
            // A call could change it.
            Inst::Narrow(variable, ..) if is_boxed(variable) => return false,
            Inst::Narrow(variable, op, bound) => {
                let value = self.value_of(variable);
                self.set(variable, reg);
                Inst::Within { value, op, bound }
            }
            Inst::Closure { function, is_getter, .. } => {
                let boxes = self.captures[function].iter().map(|variable| self.value_of(*variable)).collect();
                Inst::Closure { function, boxes, is_getter }
            }
            _ => return true,
        };
        true
    }

    /// A dead parameter would make an array seem to outlive its turn of a loop, which costs room for another.
    fn remove_dead_params(&mut self, body: &mut [Stmt]) {
        let mut is_live = vec![false; self.function.insts.len()];
        while let Some(reg) = self.read.pop() {
            is_live[reg.index()] = true;
            self.read.extend(self.sources.remove(&reg).unwrap_or_default());
        }
        retain_args(body, &self.function.labels, &is_live);
        self.function.labels.iter_mut().for_each(|label| label.params.retain(|param| is_live[param.index()]));
    }
}

fn retain_args(stmts: &mut [Stmt], labels: &[Arrival], is_live: &[bool]) {
    let retain = |label: Label, args: &mut Vec<Reg>| {
        let mut params = labels[label].params.iter();
        args.retain(|_| params.next().is_some_and(|param| is_live[param.index()]));
    };
    for stmt in stmts {
        match stmt {
            Stmt::Let(_) => {}
            Stmt::If(_, body) | Stmt::Scope(_, body) => retain_args(body, labels, is_live),
            Stmt::Loop(each) => {
                retain(each.repeat, &mut each.init);
                retain_args(&mut each.body, labels, is_live);
            }
            Stmt::Jump(label, args) => retain(*label, args),
        }
    }
}
