//! The untyped IR: one function's text with JavaScript's syntax boiled away, and no types yet.
//!
//! It is structured SSA, as the typed IR is. Destructuring, `?.`, `switch`, classes and `for...of` have become
//! reads, writes, calls and jumps. A variable that an inner function uses lives in a box, which is an object.
//!
//! ```text
//! (p) => { let s = p.x; if (s < 0) s = 0; return s; }
//!
//! r0 = Argument(0)
//! r1 = Get(r0, "x")
//! Scope(done) { r2 = Number(0); r3 = Binary(Less, r1, r2); If(r3) { Jump(done, r2) }; Jump(done, r1) }
//! r4 = the parameter of `done`, and the result
//! ```

use crate::compiler::ir::Site;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

pub type Name = Arc<str>;

/// An instruction, and its result. They are numbered in the order of the text, so a number is a position too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into `Function::labels`.
pub type Label = usize;
/// Numbers the variables of a unit.
pub type Variable = usize;

/// One source text: a function or a class, with the functions inside it.
pub struct Unit {
    pub start: Site,
    /// The outermost is the last.
    pub functions: Vec<Function>,
    pub parameters: Parameters,
    pub mentions: Mentions,
    /// What the prelude declares for the other units.
    pub exports: BTreeSet<Name>,
    pub seems_compiled_down: bool,
}

#[derive(Clone, Default)]
pub struct Parameters {
    pub names: Vec<String>,
    /// The arguments after these have default values.
    pub required: usize,
    /// Whether it can reach arguments that it has no names for.
    pub takes_more: bool,
}

/// What a unit may use. A caller must know what to read before it can ask for a program, so this errs on the side of too much.
#[derive(Clone, Default)]
pub struct Mentions {
    /// The name that the function has for itself.
    pub own_name: Option<Name>,
    /// The names that it does not declare.
    pub outer: BTreeSet<Name>,
    /// Each `name` in `this.constants.name`.
    pub constants: BTreeSet<Name>,
    /// The names of all other properties, and its strings.
    pub properties: BTreeSet<Name>,
    /// The `a` of `a[key]` and of `b.a[key]`.
    pub indexed: BTreeSet<Name>,
    /// Whether it has `...` in an object, which reads fields that it does not name.
    pub copies_fields: bool,
    /// The last name in each callee, as in `f()` and `(0, module.f)()`, in order.
    pub callees: Vec<Name>,
    /// Without an object literal or `new`, no result can have fields.
    pub makes_objects: bool,
    /// Whether it may ask if two objects are the same one.
    pub compares: bool,
    /// The edits that make JavaScript of what only gpu.js accepts: bytes of the text, and what replaces them.
    pub repairs: Vec<(Range<u32>, String)>,
}

#[derive(Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    /// Where each instruction is in the text, in bytes.
    pub offsets: Vec<u32>,
    pub labels: Vec<Arrival>,
    /// It alone does not end in a jump.
    pub body: Vec<Stmt>,
    pub result: Reg,
    /// Where its `return` statements are in the text.
    pub returns: Vec<u32>,
    /// The instructions of each pair of braces.
    pub braces: Vec<Range<Reg>>,
}

/// Where the jumps to a label arrive.
#[derive(Default)]
pub struct Arrival {
    pub position: Reg,
    pub params: Vec<Reg>,
}

pub enum Stmt {
    Let(Reg),
    /// Runs if the value is truthy. The block never falls through, so what follows it is the `else`.
    If(Reg, Vec<Stmt>),
    Scope(Label, Vec<Stmt>),
    Loop(Loop),
    Jump(Label, Vec<Reg>),
}

pub struct Loop {
    /// Only the end of `body` jumps here.
    pub repeat: Label,
    pub exit: Label,
    pub init: Vec<Reg>,
    pub body: Vec<Stmt>,
}

#[derive(Clone)]
pub enum Inst {
    Undefined,
    Null,
    /// An element that an array literal leaves out.
    Hole,
    Boolean(bool),
    Number(f64),
    Text(Name),
    /// A label's parameter, or a position that computes nothing.
    Nothing,
    Copy(Reg),
    /// `value` again, where `value op bound` is known to hold.
    Within {
        value: Reg,
        op: BinaryOp,
        bound: Reg,
    },

    Argument(usize),
    /// The arguments from this one on, as a new array.
    Rest(usize),
    /// `arguments`, which unlike an array gives `undefined` past its end.
    Arguments,
    This,
    /// The function that is running.
    Callee,
    /// One of the boxes that it was made with.
    Captured(usize),
    /// With `may_be_missing`, the user of the value decides what it means that nothing has this name.
    Outer {
        name: Name,
        may_be_missing: bool,
    },
    SetOuter {
        name: Name,
        value: Reg,
        writing: Writing,
    },
    /// A function of `library.js`.
    Library(&'static str),

    Unary(UnaryOp, Reg),
    Binary(BinaryOp, Reg, Reg),
    /// Whether `loopMaxIterations` ends the innermost loop now. It spares one that compares with a fixed bound.
    IsCapped {
        bounds: Vec<Reg>,
    },
    /// Whether these arrays are too long to spread element by element, into a literal or a call of `callee`.
    NeedsLoop {
        callee: Option<Reg>,
        arrays: Vec<Reg>,
    },

    /// The next five are allocation sites, as `Rest`, `Arguments` and `New` are.
    Box {
        name: Name,
        starts_undefined: bool,
    },
    Object,
    Array(Vec<Item>),
    Closure {
        function: usize,
        boxes: Vec<Reg>,
        is_getter: bool,
    },
    /// A template string.
    Message(Vec<Reg>),

    Get(Get),
    Set {
        access: Access,
        value: Reg,
        writing: Writing,
    },
    /// `...source` in the object literal `target`, or in a pattern that has taken the fields `except`.
    CopyFields {
        target: Reg,
        source: Reg,
        except: Vec<Name>,
    },
    Call(Call),
    New(Call),
    Throw(Reg),
    /// Something that kernels lack. It is an error only if it can be reached.
    Refuse {
        problem: String,
        fix: &'static str,
    },

    /// These four exist only until `syntax::ssa` has run.
    Declare(Variable),
    Read(Variable),
    Write(Variable, Reg, Writing),
    Narrow(Variable, BinaryOp, Reg),
}

/// An element of an array literal, or an argument.
#[derive(Clone, Copy)]
pub struct Item {
    pub value: Reg,
    pub is_spread: bool,
}

impl From<Reg> for Item {
    fn from(value: Reg) -> Self {
        Item { value, is_spread: false }
    }
}

/// A place in an object, an array or a box.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    /// A getter is kept as a field, and called when that is read.
    Field(Name),
    Setter(Name),
    Prototype,
    /// What a box holds.
    Contents,
    /// An element at a constant index, a closure's box, or a part of a message.
    At(usize),
    /// Any element.
    Elements,
    Length,
}

#[derive(Clone)]
pub enum Property {
    Fixed(Key),
    Computed(Reg),
}

impl Property {
    pub fn named(name: &str) -> Property {
        Property::Fixed(Key::Field(name.into()))
    }
}

#[derive(Clone)]
pub struct Access {
    pub object: Reg,
    pub property: Property,
    /// The object's name in the text, for messages.
    pub about: Name,
}

#[derive(Clone)]
pub struct Get {
    pub access: Access,
    /// The `this` of a getter, where that is not the object, as after `super`.
    pub receiver: Option<Reg>,
    /// How many more indices follow at once, as in `a[z][y][x]`.
    pub indices_after: usize,
    /// Whether a default follows, so that a constant may be missing.
    pub is_optional: bool,
}

#[derive(Clone)]
pub struct Call {
    pub callee: Reg,
    /// Without one, `this` is the kernel's.
    pub this: Option<Reg>,
    pub arguments: Vec<Item>,
    pub form: CallForm,
}

#[derive(Clone, PartialEq)]
pub enum CallForm {
    Plain,
    /// `this[name](...)`.
    Method(Name),
    /// A `super(...)` that always runs.
    Super,
    /// It has the look of a build tool's helper. If the callee cannot be found, it gives its first argument.
    MaybeHelper,
}

/// What the text shows about a write.
#[derive(Clone, Copy, PartialEq)]
pub enum Writing {
    Assigns,
    /// `+=` and the like, which never make an array longer.
    Updates,
    /// The first value of something that this function has just made. It is not certain if the function may return first.
    Declares {
        is_certain: bool,
    },
    /// A write to `this` that always runs. In a constructor that is the field's first value.
    Constructs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnaryOp {
    Minus,
    Plus,
    BitNot,
    Not,
    Truthy,
    IsNullish,
    IsUndefined,
    TypeOf,
    /// Of an array, and an error for anything else.
    Length,
    /// The operand again, where it is known to be falsy. So `hit && hit.t` is never an object.
    FalsyPart,
    /// The operand again, where it is known not to be `undefined` or `null`.
    DefinedPart,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Power,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    LooseEqual,
    StrictEqual,
    InstanceOf,
}

impl BinaryOp {
    pub fn is_ordering(self) -> bool {
        matches!(self, BinaryOp::Less | BinaryOp::LessOrEqual | BinaryOp::Greater | BinaryOp::GreaterOrEqual)
    }
}
