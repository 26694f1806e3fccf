//! Frames: one for each path of calls from the kernel. Every call is inlined, so each path has shapes of its own.

use super::Shapes;
use super::shape::{Shape, Tag};
use super::sites::SiteId;
use crate::compiler::front::module::UnitId;
use crate::compiler::front::syntax::MAX_NESTING;
use crate::compiler::front::untyped::{Function, Label, Reg, Unit};
use crate::compiler::ir::Site;
use crate::error::{self, Result};
use std::cmp::Ordering;

/// Counted in untyped instructions. Inlining can multiply code, and this bounds the time that a compile takes.
const MAX_INSTRUCTIONS: usize = 1 << 21;

pub type FrameId = usize;
/// What runs the prelude and the kernel. It has no function, and these are its points.
pub const ROOT: FrameId = 0;
pub const START: Point = Point { frame: ROOT, reg: Reg(0) };
pub const PRELUDE: Point = Point { frame: ROOT, reg: Reg(1) };
pub const KERNEL: Point = Point { frame: ROOT, reg: Reg(2) };
pub const END: Point = Point { frame: ROOT, reg: Reg(3) };

/// An instruction of the program as it is once every call is inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub frame: FrameId,
    pub reg: Reg,
}

/// A function of a unit. `None` is the outermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub unit: UnitId,
    pub function: Option<usize>,
}

pub struct Frame<'a> {
    pub caller: Point,
    pub depth: usize,
    pub code: Code,
    pub unit: &'a Unit,
    pub function: &'a Function,
    pub callee: Tag,
    pub this: Shape,
    pub arguments: Vec<Shape>,
    /// The site whose new object it is the constructor of.
    pub constructs: Option<SiteId>,
    /// By instruction.
    pub shapes: Vec<Shape>,
    /// By label: whether some jump gets there.
    pub is_reached: Vec<bool>,
    /// Whether it is on the worklist: something that it or a call in it has read has grown since.
    pub is_stale: bool,
}

pub type LoopId = usize;

pub struct LoopInfo {
    pub start: Point,
    pub end: Point,
    pub repeat: Label,
}

impl<'a> Frame<'a> {
    pub fn new(caller: Point, depth: usize, code: Code, unit: &'a Unit, callee: Tag) -> Self {
        let function = &unit.functions[code.function.unwrap_or(unit.functions.len() - 1)];
        Frame {
            caller,
            depth,
            code,
            unit,
            function,
            callee,
            this: Shape::default(),
            arguments: Vec::new(),
            constructs: None,
            shapes: vec![Shape::default(); function.insts.len()],
            is_reached: vec![false; function.labels.len()],
            is_stale: true,
        }
    }

    pub fn is_library(&self) -> bool {
        matches!(self.code.unit, UnitId::Library(_))
    }
}

impl<'a> Shapes<'a> {
    pub fn shape(&self, frame: FrameId, reg: Reg) -> &Shape {
        &self.frames[frame].shapes[reg.index()]
    }

    /// The point itself, and then the calls that lead to it.
    pub fn path(&self, point: Point) -> impl Iterator<Item = Point> {
        std::iter::successors(Some(point), |point| (point.frame != ROOT).then(|| self.frames[point.frame].caller))
    }

    /// Whether `a` comes before `b` in the inlined text. A call comes before all that is inside it.
    pub fn precedes(&self, mut a: Point, mut b: Point) -> bool {
        let mut tie = Ordering::Equal;
        while a.frame != b.frame {
            let (of_a, of_b) = (&self.frames[a.frame], &self.frames[b.frame]);
            tie = of_a.depth.cmp(&of_b.depth).then(a.frame.cmp(&b.frame));
            match tie {
                Ordering::Greater => a = of_a.caller,
                _ => b = of_b.caller,
            }
        }
        a.reg.cmp(&b.reg).then(tie).is_lt()
    }

    /// Where a point is in the user's text. For one in the library, that is the user's call.
    pub fn place(&self, point: Point) -> Site {
        let point = self.path(point).find(|point| !self.frames[point.frame].is_library()).unwrap_or(START);
        let Frame { unit, function, .. } = &self.frames[point.frame];
        unit.start.at(match function.returns[..] {
            [only] if point == END => only,
            _ if point.frame == ROOT => 0,
            _ => function.offsets[point.reg.index()],
        })
    }

    /// Puts a frame on the worklist. Its callers go there too, since only they lead to it.
    pub(super) fn make_stale(&mut self, mut frame: FrameId) {
        while !std::mem::replace(&mut self.frames[frame].is_stale, true) {
            frame = self.frames[frame].caller.frame;
        }
    }

    /// The nearest frame on the way to `at` that runs `code` already.
    pub(super) fn earlier_level(&self, at: Point, code: Code) -> Option<FrameId> {
        self.path(at).map(|point| point.frame).find(|frame| *frame != ROOT && self.frames[*frame].code == code)
    }

    pub fn frame_at(&self, at: Point, callee: Tag) -> Option<FrameId> {
        self.calls.get(&(at, callee)).copied()
    }

    pub(super) fn add_frame(&mut self, at: Point, callee: Tag, code: Code, unit: &'a Unit) -> Result<FrameId> {
        let depth = self.frames[at.frame].depth + 1;
        if depth > MAX_NESTING {
            return Err(match self.earlier_level(at, code) {
                Some(_) => error::Code::Compile.error(format!(
                    "this recursion does not end within {MAX_NESTING} levels, as far as the compiler can tell\n{}\n\
                     Count its depth down from a literal, a constant or a whole argument, or write it as a loop.",
                    self.place(at)
                )),
                None => error::Code::Limit.error(format!(
                    "with its calls, the kernel is nested {depth} levels deep; the limit on nesting is {MAX_NESTING}"
                )),
            });
        }
        let frame = Frame::new(at, depth, code, unit, callee);
        self.instructions += frame.shapes.len();
        if self.instructions > MAX_INSTRUCTIONS {
            return Err(too_much_code(MAX_INSTRUCTIONS));
        }
        self.frames.push(frame);
        self.calls.insert((at, callee), self.frames.len() - 1);
        Ok(self.frames.len() - 1)
    }
}

pub fn too_much_code(limit: usize) -> error::Error {
    error::Code::Limit.error(format!(
        "the kernel has too much code after inlining its functions: over {limit} operations, which is the limit"
    ))
}

/// Each call may nest up to the limit anew.
pub fn check_stack() -> Result<()> {
    const SPARE_STACK: usize = 8 << 20;
    match crate::compiler::stack::remaining_stack() {
        Some(..SPARE_STACK) => Err(error::Code::Limit.error(format!(
            "with its calls, the kernel is nested tens of thousands of levels deep; the limit on nesting is {MAX_NESTING}"
        ))),
        _ => Ok(()),
    }
}
