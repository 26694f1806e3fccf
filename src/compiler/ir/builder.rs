//! The only way to make IR. It folds constants, shares equal values, moves invariant ones out of
//! loops and drops needless scopes as it goes, so every pass that rebuilds a program tidies it too.

use super::fold::fold;
use super::*;
use rustc_hash::FxHashMap;
use std::cell::{Ref, RefCell};
use tinyvec::ArrayVec;

/// A block under construction.
#[derive(Clone, Default)]
struct Open {
    stmts: Vec<Stmt>,
    end: Option<End>,
    is_loop: bool,
}

#[derive(Clone, Default)]
struct State {
    stage: Stage,
    interface: Interface,
    defs: Vec<Def>,
    /// For each value, the index in `open` of the block that defines it.
    depths: Vec<usize>,
    labels: Vec<Vec<Value>>,
    /// The arguments of each jump to each label.
    arrivals: Vec<Vec<Vec<Value>>>,
    locals: Vec<Type>,
    open: Vec<Open>,
    /// The values that are visible now, by what they compute.
    visible: FxHashMap<(Op, Args), Value>,
}

/// Methods take `&self`, so that calls can nest.
pub struct Builder(RefCell<State>);

impl Builder {
    pub fn new(interface: Interface) -> Self {
        let open = vec![Open::default()];
        let builder = Builder(RefCell::new(State { interface, open, ..State::default() }));
        builder.label([]);
        builder
    }

    pub fn finish(self) -> Program {
        let mut state = self.0.into_inner();
        let results = state.arrivals[Program::ROOT.index()].first().cloned().unwrap_or_default();
        state.labels[Program::ROOT.index()] =
            results.iter().map(|result| state.define(Op::Join, &[], state.defs[result.index()].ty, 0)).collect();
        let body = state.close();
        let State { stage, interface, defs, labels, locals, .. } = state;
        Program { stage, interface, defs, labels, locals, body }
    }

    /// The program so far, as if it ended here with `result`. Only the outermost block can.
    pub fn preview(&self, result: Term<'_>) -> Option<Program> {
        (self.is_reachable() && self.0.borrow().open.len() == 1).then(|| {
            let copy = Builder(self.0.clone());
            copy.jump(Program::ROOT, &[result.value]);
            copy.finish()
        })
    }

    /// A new builder makes a program of the first stage.
    pub fn set_stage(&self, stage: Stage) {
        self.0.borrow_mut().stage = stage;
    }

    pub fn interface(&self) -> Ref<'_, Interface> {
        Ref::map(self.0.borrow(), |state| &state.interface)
    }

    pub fn edit_interface<R>(&self, edit: impl FnOnce(&mut Interface) -> R) -> R {
        edit(&mut self.0.borrow_mut().interface)
    }

    /// Grows with everything built so far.
    pub fn size(&self) -> usize {
        let state = self.0.borrow();
        state.defs.len() + state.labels.len() + state.locals.len()
    }

    pub fn def(&self, value: Value) -> Def {
        self.0.borrow().defs[value.index()]
    }

    pub fn term(&self, value: Value) -> Term<'_> {
        Term { builder: self, value }
    }

    pub fn constant(&self, constant: impl Into<Constant>) -> Term<'_> {
        self.apply(Op::Const(constant.into()), &[])
    }

    pub fn extent(&self, extent: Extent) -> Term<'_> {
        match extent {
            Extent::Fixed(length) => self.constant(length as i32),
            Extent::Param(param) => self.apply(Op::Param(param, Scalar::I32), &[]),
        }
    }

    pub fn apply(&self, op: Op, args: &[Value]) -> Term<'_> {
        if let Some(folded) = fold(self, op, args) {
            return folded;
        }
        let mut state = self.0.borrow_mut();
        let ty = state.result_type(op, args);
        let mut args: Args = args.iter().copied().collect();
        if ty.varying && !matches!(op, Op::Splat | Op::FetchStrided(..) | Op::FetchMasked(_) | Op::FetchPacked(_)) {
            let is_shift = matches!(op, Op::Shl | Op::Shr | Op::ShrUnsigned);
            for arg in args.iter_mut().take(if is_shift { 1 } else { usize::MAX }) {
                *arg = state.splat(*arg);
            }
        }
        self.term(state.place(op, args, ty))
    }

    pub fn local(&self, ty: impl Into<Type>) -> Local {
        let mut state = self.0.borrow_mut();
        state.locals.push(ty.into());
        Local::new(state.locals.len() - 1)
    }

    /// A local that lives from here to the end of the current block.
    pub fn declare(&self, ty: impl Into<Type>, value: Term<'_>) -> Local {
        let local = self.local(ty);
        self.push(Stmt::Set { local, value: value.value, declares: true });
        local
    }

    pub fn get(&self, local: Local) -> Term<'_> {
        self.apply(Op::Get(local), &[])
    }

    pub fn set(&self, local: Local, value: Term<'_>) {
        self.push(Stmt::Set { local, value: value.value, declares: false });
    }

    pub fn native(&self, function: usize, args: Vec<Value>) -> Vec<Value> {
        let mut state = self.0.borrow_mut();
        let (result, depth) = (state.interface.natives[function].result, state.open.len() - 1);
        let results: Vec<Value> = (0..result.rows * result.columns)
            .map(|_| state.define(Op::Join, &[], result.scalar.into(), depth))
            .collect();
        state.push(Stmt::Native { function, args, results: results.clone() });
        results
    }

    pub fn atomic(&self, op: AtomicOp, buffer: BufferId, args: [Term<'_>; 3]) -> Term<'_> {
        self.atomic_of(Scalar::I32.into(), op, buffer, args)
    }

    /// `ty` is that of the result, which varies in lane IR.
    pub fn atomic_of(&self, ty: Type, op: AtomicOp, buffer: BufferId, args: [Term<'_>; 3]) -> Term<'_> {
        let mut state = self.0.borrow_mut();
        let depth = state.open.len() - 1;
        let result = state.define(Op::Join, &[], ty, depth);
        state.push(Stmt::Atomic(Atomic { op, buffer, args: args.map(|arg| arg.value), result: Some(result) }));
        self.term(result)
    }

    pub fn write(&self, buffer: BufferId, index: Term<'_>, value: Term<'_>) {
        self.push(Stmt::Write { buffer, index: index.value, value: value.value });
    }

    pub fn store(&self, buffer: BufferId, offset: Term<'_>, value: Term<'_>) {
        self.push(Stmt::Store { to: Sink::Buffer(buffer), offset: offset.value, value: value.value });
    }

    pub fn add_buffer(&self, buffer: Buffer) -> BufferId {
        self.edit_interface(|interface| interface.add_buffer(buffer))
    }

    pub fn zero(&self, scalar: Scalar) -> Term<'_> {
        self.constant(Constant::of(scalar, 0.0))
    }

    pub fn push(&self, stmt: Stmt) {
        self.0.borrow_mut().push(stmt);
    }

    pub fn label(&self, params: impl IntoIterator<Item = Type>) -> Label {
        let types: Vec<Type> = params.into_iter().collect();
        let mut state = self.0.borrow_mut();
        let params = types.into_iter().map(|ty| state.define(Op::Join, &[], ty, 0)).collect();
        state.labels.push(params);
        state.arrivals.push(Vec::new());
        Label::new(state.labels.len() - 1)
    }

    /// False after a jump or a trap. Statements are then dropped until the block closes.
    pub fn is_reachable(&self) -> bool {
        self.0.borrow_mut().current().end.is_none()
    }

    pub fn jump(&self, label: Label, args: &[Value]) {
        if self.is_reachable() {
            let mut state = self.0.borrow_mut();
            state.arrivals[label.index()].push(args.to_vec());
            state.current().end = Some(End::Jump(label, args.to_vec()));
        }
    }

    pub fn trap(&self, trap: Trap, detail: Term<'_>) {
        self.0.borrow_mut().current().end.get_or_insert(End::Trap(trap, detail.value));
    }

    pub fn unreachable(&self) {
        self.0.borrow_mut().current().end.get_or_insert(End::Unreachable);
    }

    /// Builds `body`, which must end in a jump or a trap, unless it can never run.
    pub fn when<R>(&self, condition: Term<'_>, body: impl FnOnce() -> R) -> Option<R> {
        match condition.constant() {
            _ if !self.is_reachable() => None,
            Some(constant) => constant.is_true().then(body),
            None => {
                self.0.borrow_mut().open(false);
                let result = body();
                let block = self.0.borrow_mut().close();
                self.push(Stmt::If(condition.value, block));
                Some(result)
            }
        }
    }

    pub fn jump_if(&self, condition: Term<'_>, label: Label, args: &[Value]) {
        self.when(condition, || self.jump(label, args));
    }

    /// Runs `body` only if `condition` holds. Unlike with `when`, what follows runs either way.
    pub fn only_if(&self, condition: Term<'_>, body: impl FnOnce()) {
        let done = self.label([]);
        self.scope(done, || {
            self.when(condition, || {
                body();
                self.jump(done, &[]);
            });
            self.jump(done, &[]);
        });
    }

    /// Builds `body` and gives the values that it passes to `label`.
    pub fn scope(&self, label: Label, body: impl FnOnce()) -> Vec<Value> {
        self.0.borrow_mut().open(false);
        body();
        let mut state = self.0.borrow_mut();
        let mut block = state.close();
        match (state.arrivals[label.index()].len(), &block.end) {
            (0, end) => {
                let end = end.clone();
                state.splice(block.stmts);
                state.current().end.get_or_insert(end);
            }
            (1, End::Jump(target, args)) if *target == label => {
                let args = args.clone();
                state.splice(block.stmts);
                return args;
            }
            _ => {
                // What precedes the first branch always runs, so later code may as well share it.
                let rest =
                    block.stmts.split_off(block.stmts.iter().take_while(|stmt| matches!(stmt, Stmt::Let(_))).count());
                state.splice(block.stmts);
                state.push(Stmt::Scope(label, Block { stmts: rest, end: block.end }));
            }
        }
        state.arrive(label)
    }

    /// Builds a loop. `body` gets the parameters of `repeat`; the result is what reaches `exit`.
    pub fn repeat(
        &self,
        [repeat, exit]: [Label; 2],
        init: &[Value],
        site: Option<usize>,
        body: impl FnOnce(&[Value]),
    ) -> Vec<Value> {
        let params = {
            let mut state = self.0.borrow_mut();
            state.open(true);
            state.settle(repeat)
        };
        body(&params);
        let mut state = self.0.borrow_mut();
        let body = state.close();
        state.push(Stmt::Loop(Loop { repeat, exit, init: init.to_vec(), body, site }));
        if state.arrivals[exit.index()].is_empty() {
            state.current().end.get_or_insert(End::Unreachable);
        }
        state.arrive(exit)
    }
}

impl State {
    fn current(&mut self) -> &mut Open {
        self.open.last_mut().expect("the root block is open")
    }

    fn open(&mut self, is_loop: bool) {
        let end = self.current().end.is_some().then_some(End::Unreachable);
        self.open.push(Open { stmts: Vec::new(), end, is_loop });
    }

    fn close(&mut self) -> Block {
        let Open { stmts, end, .. } = self.open.pop().expect("a block is open");
        for stmt in &stmts {
            if let Stmt::Let(value) = stmt {
                let def = self.defs[value.index()];
                self.visible.remove(&(def.op, def.args));
            }
        }
        Block { stmts, end: end.unwrap_or(End::Unreachable) }
    }

    fn push(&mut self, stmt: Stmt) {
        let block = self.current();
        if block.end.is_none() {
            block.stmts.push(stmt);
        }
    }

    /// Moves the statements of a closed block into the current one.
    fn splice(&mut self, stmts: Vec<Stmt>) {
        let depth = self.open.len() - 1;
        for stmt in stmts {
            match &stmt {
                Stmt::Let(value) => {
                    self.depths[value.index()] = depth;
                    self.share(*value);
                }
                Stmt::Scope(label, _) | Stmt::Loop(Loop { exit: label, .. }) => drop(self.settle(*label)),
                Stmt::Native { results, .. } => results.iter().for_each(|result| self.depths[result.index()] = depth),
                Stmt::Atomic(Atomic { result: Some(result), .. }) => self.depths[result.index()] = depth,
                _ => {}
            }
            self.push(stmt);
        }
    }

    /// Records that a label's parameters belong to the current block.
    fn settle(&mut self, label: Label) -> Vec<Value> {
        let params = self.labels[label.index()].clone();
        for param in &params {
            self.depths[param.index()] = self.open.len() - 1;
        }
        params
    }

    /// The values after `label`: its parameters, but for those that every jump agrees on.
    fn arrive(&mut self, label: Label) -> Vec<Value> {
        let mut results = self.settle(label);
        if let Some((first, others)) = self.arrivals[label.index()].split_first() {
            for (index, (result, arg)) in results.iter_mut().zip(first).enumerate() {
                if self.depths[arg.index()] < self.open.len() && others.iter().all(|args| args[index] == *arg) {
                    *result = *arg;
                }
            }
        }
        results
    }

    fn define(&mut self, op: Op, args: &[Value], ty: Type, depth: usize) -> Value {
        self.defs.push(Def { op, args: args.iter().copied().collect(), ty });
        self.depths.push(depth);
        Value::new(self.defs.len() - 1)
    }

    fn share(&mut self, value: Value) {
        let def = self.defs[value.index()];
        let is_written = |buffer| self.interface.buffer(buffer).kind.is_written();
        if !matches!(def.op, Op::Get(_) | Op::Stopped) && !def.op.buffer().is_some_and(is_written) {
            self.visible.insert((def.op, def.args), value);
        }
    }

    fn place(&mut self, op: Op, args: Args, ty: Type) -> Value {
        if let Some(value) = self.visible.get(&(op, args)) {
            return *value;
        }
        let innermost = self.open.len() - 1;
        let earliest = args.iter().map(|arg| self.depths[arg.index()]).max().unwrap_or(0);
        let depth = match op {
            _ if !op.is_movable() => innermost,
            _ if args.is_empty() => 0,
            _ => {
                (earliest + 1..=innermost).find(|depth| self.open[*depth].is_loop).map_or(innermost, |depth| depth - 1)
            }
        };
        let value = self.define(op, &args, ty, depth);
        if op.constant().is_some() {
            self.share(value);
        } else if self.open[depth].end.is_none() {
            self.open[depth].stmts.push(Stmt::Let(value));
            self.share(value);
        }
        value
    }

    /// Integers and booleans move to other registers to become lanes. Giving that move a value
    /// of its own lets it leave loops.
    fn splat(&mut self, value: Value) -> Value {
        let Def { op, ty, .. } = self.defs[value.index()];
        if ty.varying || ty.scalar.is_float() || op.constant().is_some() {
            return value;
        }
        self.place(Op::Splat, [value].into_iter().collect(), Type { varying: true, ..ty })
    }

    fn result_type(&self, op: Op, args: &[Value]) -> Type {
        let operands: ArrayVec<[Type; 4]> = args.iter().map(|arg| self.defs[arg.index()].ty).collect();
        op.result_type(&operands, &self.interface, &self.locals)
    }
}
