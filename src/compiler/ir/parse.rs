//! Reads what `print` writes, so that a test can give a pass its input as text.
//!
//! Nothing is folded or checked on the way. Only tests use it, so a mistake in the text is a panic.
//! Calls of GLSL functions are not read, since the text lacks their code.

use super::print::lowercase;
use super::*;
use crate::compiler::analysis::{Fact, Kind};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::fmt::Debug;
use strum::IntoEnumIterator;

pub fn parse(text: &str) -> Program {
    let (stage, interface, defs, locals) = Default::default();
    let body = Block { stmts: Vec::new(), end: End::Unreachable };
    let mut parser = Parser {
        lines: text.lines().filter(|line| !line.trim().is_empty()).collect(),
        words: VecDeque::new(),
        program: Program { stage, interface, defs, labels: vec![Vec::new()], locals, body },
        values: FxHashMap::default(),
        labels: FxHashMap::from_iter([("result", Program::ROOT)]),
    };
    while parser.header_line() {}
    let body = parser.block();
    Program { body, ..parser.program }
}

/// The variant that prints as `word`.
fn variant<T: IntoEnumIterator + Debug>(word: &str) -> Option<T> {
    T::iter().find(|variant| lowercase(variant) == word)
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("`{word}` is no number"))
}

fn constant(word: &str) -> Constant {
    if let Some(digits) = word.strip_prefix("0x") {
        let (digits, scalar) = digits.strip_suffix("_f").map_or((digits, Scalar::F64), |digits| (digits, Scalar::F32));
        return Constant { scalar, bits: u64::from_str_radix(digits, 16).expect("bits are in hexadecimal") };
    }
    match (word.parse::<bool>(), word.parse::<i32>(), word.parse::<f64>()) {
        (Ok(truth), ..) => truth.into(),
        (_, Ok(integer), _) => integer.into(),
        (.., Ok(double)) => double.into(),
        _ => Constant::of(Scalar::F32, number::<f32>(&word[..word.len() - 1]).into()),
    }
}

fn fact(word: &str) -> Fact {
    if word == "any" {
        return Fact::ANY;
    }
    let parts: Vec<&str> = word.split('/').collect();
    let (lo, hi) = parts[0].split_once("..").unwrap_or((parts[0], parts[0]));
    let has = |mark: &str| parts[1..].contains(&mark);
    let kind = match (has("fraction"), has("unknown")) {
        (true, _) => Kind::Fraction,
        (_, true) => Kind::Unknown,
        _ => Kind::Whole,
    };
    Fact { lo: number(lo), hi: number(hi), kind, nan: has("nan"), negative_zero: has("-0") }
}

struct Parser<'a> {
    lines: VecDeque<&'a str>,
    /// What is left of the current line. Punctuation only separates words.
    words: VecDeque<&'a str>,
    program: Program,
    values: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, Label>,
}

impl<'a> Parser<'a> {
    fn next_line(&mut self) {
        let line = self.lines.pop_front().expect("a block ends in a jump");
        self.words = line.split([' ', ',', ':', '(', ')', '[', ']', '{']).filter(|word| !word.is_empty()).collect();
    }

    fn word(&mut self) -> &'a str {
        self.words.pop_front().unwrap_or_else(|| panic!("the line before {:?} is too short", self.lines.front()))
    }

    /// Takes `word` if it comes next.
    fn skip(&mut self, word: &str) -> bool {
        self.words.pop_front_if(|next| *next == word).is_some()
    }

    fn named<T: IntoEnumIterator + Debug>(&mut self) -> T {
        let word = self.word();
        variant(word).unwrap_or_else(|| panic!("`{word}` is unknown"))
    }

    /// Reads items up to `end`, or to the end of the line.
    fn until<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        std::iter::from_fn(|| (!self.words.is_empty() && !self.skip(end)).then(|| item(self))).collect()
    }

    /// Gives false at the first line of code, which it leaves unread.
    fn header_line(&mut self) -> bool {
        let line = self.lines[0];
        self.next_line();
        match self.word() {
            "stage" => {
                self.program.stage = match self.word() {
                    "source" => Stage::Source,
                    "typed" => Stage::Typed,
                    "machine" => Stage::Machine,
                    "shader" => Stage::Shader([(); 3].map(|()| number(self.word()))),
                    _ => Stage::Lanes(number(self.word())),
                }
            }
            "params" => self.program.interface.params = self.until("", |this| fact(this.word())),
            "input" => self.buffer_line(BufferKind::Input),
            "shared" => self.buffer_line(BufferKind::Shared),
            "sampled" => self.buffer_line(BufferKind::Sampled),
            "stored" => self.buffer_line(BufferKind::Stored),
            "group" => self.buffer_line(BufferKind::Group),
            "private" | "table" => self.buffer_line(BufferKind::Private),
            "output" => {
                let (element, _, width) = (self.named(), self.skip("x"), number(self.word()));
                let (pixels, reduce) = (self.skip("pixels"), self.words.front().copied().and_then(variant));
                self.program.interface.outputs.push(Output { element, width, pixels, reduce });
            }
            word if word.starts_with("local") => {
                let ty = self.ty();
                self.program.locals.push(ty);
            }
            _ => {
                self.lines.push_front(line);
                return false;
            }
        }
        true
    }

    /// One that lists its elements is a table, whatever `kind` says.
    fn buffer_line(&mut self, kind: BufferKind) {
        let (name, element) = (self.word(), self.named());
        let extents = self.until("=", |this| match this.word() {
            word if let Some(param) = word.strip_prefix('p') => Extent::Param(ParamId::new(number(param))),
            word => Extent::Fixed(number(word)),
        });
        self.program.interface.buffers.push(match self.words.is_empty() {
            true => Buffer { name: name.into(), element, extents, kind },
            false => {
                Buffer::table(name, element, &self.words.iter().map(|word| constant(word).number()).collect::<Vec<_>>())
            }
        });
    }

    fn ty(&mut self) -> Type {
        Type { varying: self.skip("varying"), scalar: self.named() }
    }

    fn add(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.program.defs.push(Def { op, args: args.iter().copied().collect(), ty });
        Value::new(self.program.defs.len() - 1)
    }

    fn value(&mut self) -> Value {
        let word = self.word();
        if !self.values.contains_key(word) {
            let value = self.add(Op::Const(constant(word)), &[], constant(word).scalar.into());
            self.values.insert(word, value);
        }
        self.values[word]
    }

    fn operands<const N: usize>(&mut self) -> [Value; N] {
        std::array::from_fn(|_| self.value())
    }

    /// `v3: f32`, as a value that no operation computes.
    fn declaration(&mut self) -> Value {
        let (name, ty) = (self.word(), self.ty());
        let value = self.add(Op::Join, &[], ty);
        self.values.insert(name, value);
        value
    }

    fn label(&mut self, end: &str) -> Label {
        let (name, label) = (self.word(), Label::new(self.program.labels.len()));
        let params = self.until(end, Self::declaration);
        self.program.labels.push(params);
        self.labels.insert(name, label);
        label
    }

    fn buffer(&mut self) -> BufferId {
        let name = self.word();
        let position = self.program.interface.buffers.iter().position(|buffer| buffer.name == name);
        BufferId::new(position.unwrap_or_else(|| panic!("there is no buffer `{name}`")))
    }

    fn local(&mut self) -> Local {
        Local::new(number(&self.word()["local".len()..]))
    }

    fn op(&mut self, result: Scalar) -> Op {
        match self.word() {
            "thread.x" => Op::Thread(0),
            "thread.y" => Op::Thread(1),
            "thread.z" => Op::Thread(2),
            "invocation" => Op::Invocation(number(self.word())),
            "workgroup" => Op::WorkGroup(number(self.word())),
            "param" => Op::Param(ParamId::new(number(self.word())), result),
            "get" => Op::Get(self.local()),
            "load" => Op::Load(self.buffer()),
            "read" => Op::Read(self.buffer()),
            "fetch" => {
                let op = match self.buffer() {
                    buffer if self.skip("by") => Op::FetchStrided(buffer, number(self.word())),
                    buffer if self.skip("packed") => Op::FetchPacked(buffer),
                    buffer if self.skip("masked") => Op::FetchMasked(buffer),
                    buffer => Op::Fetch(buffer),
                };
                self.skip("from");
                op
            }
            "estimate" => Op::Estimate(self.named()),
            "convert" => Op::Convert(result),
            "convertunsigned" => Op::ConvertUnsigned(result),
            "fromtopbits" => Op::FromTopBits(result),
            word => variant(word).or(variant(word).map(Op::Math)).unwrap_or_else(|| panic!("`{word}` is no operation")),
        }
    }

    fn atomic(&mut self, result: Option<Value>) -> Stmt {
        Stmt::Atomic(Atomic { op: self.named(), buffer: self.buffer(), args: self.operands(), result })
    }

    fn definition(&mut self) -> Stmt {
        let value = self.declaration();
        assert!(self.skip("="), "a value needs a definition");
        if self.skip("atomic") {
            return self.atomic(Some(value));
        }
        let ty = self.program.def(value).ty;
        let (op, args) = (self.op(ty.scalar), self.until("", Self::value).into_iter().collect());
        self.program.defs[value.index()] = Def { op, args, ty };
        Stmt::Let(value)
    }

    fn nested(&mut self) -> Block {
        let block = self.block();
        self.next_line();
        assert!(self.skip("}"), "a block has nothing after its jump");
        block
    }

    fn jump(&mut self) -> End {
        let (name, args) = (self.word(), self.until("", Self::value));
        let label = self.labels[name];
        // The root's parameters are not printed. They are like what is sent there.
        if label == Program::ROOT {
            self.program.labels[0] =
                args.iter().map(|arg| self.add(Op::Join, &[], self.program.def(*arg).ty)).collect();
        }
        End::Jump(label, args)
    }

    fn block(&mut self) -> Block {
        let mut stmts = Vec::new();
        loop {
            self.next_line();
            let first = self.word();
            stmts.push(match first {
                "jump" => return Block { stmts, end: self.jump() },
                "trap" => return Block { stmts, end: End::Trap(self.named(), self.value()) },
                "unreachable" => return Block { stmts, end: End::Unreachable },
                "set" | "declare" => {
                    Stmt::Set { local: self.local(), value: self.value(), declares: first == "declare" }
                }
                "if" => Stmt::If(self.value(), self.nested()),
                "scope" => {
                    self.skip("->");
                    Stmt::Scope(self.label(""), self.nested())
                }
                "loop" => {
                    let (repeat, init, exit) = (self.label("from"), self.until("->", Self::value), self.label("at"));
                    let site = self.skip("site").then(|| number(self.word()));
                    Stmt::Loop(Loop { repeat, exit, init, site, body: self.nested() })
                }
                "write" => Stmt::Write { buffer: self.buffer(), index: self.value(), value: self.value() },
                "atomic" => self.atomic(None),
                "barrier" => Stmt::Barrier,
                "pack" => Stmt::Pack { buffer: self.buffer(), args: self.operands() },
                "store" => {
                    let to = match self.words[0].parse() {
                        Ok(_) => Sink::Channel(number(self.word())),
                        Err::<usize, _>(_) => Sink::Buffer(self.buffer()),
                    };
                    Stmt::Store { to, offset: self.value(), value: self.value() }
                }
                _ => {
                    self.words.push_front(first);
                    self.definition()
                }
            });
        }
    }
}
