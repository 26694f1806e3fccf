//! Step 2: finds what each value may be, on each path of calls.
//!
//! Every shape starts empty and only grows. `walk.rs` goes through a frame in order, and joins into each
//! instruction's shape what its operands allow. A frame that has read a slot is put on the worklist when that slot
//! grows. When the list is empty, `storage.rs` decides where each site's objects live.
//!
//! Nothing here reports an error but for a limit. An operation that cannot work has an empty shape, which makes the
//! code after it unreachable, and step 3 says what is wrong when it gets there. So that the two steps agree, the
//! questions that both must ask are answered once, in `lookup.rs` and `targets.rs`.

mod access;
mod calls;
mod frames;
mod inputs;
mod lookup;
mod number;
mod operators;
mod shape;
mod sites;
mod storage;
mod targets;
mod things;
mod walk;

pub use access::part_of_nothing;
pub use calls::window_keys;
pub use frames::{END, FrameId, KERNEL, LoopId, PRELUDE, Point, START, check_stack, too_much_code};
pub use inputs::{Input, Outer};
pub use lookup::{DEEPEST_PRINTED, Found, MOST_PROTOTYPES, Selector, When};
pub use number::Number;
pub use shape::*;
pub use sites::{Class, GLOBALS, Growth, SiteId};
pub use storage::{MAX_LOCAL_BYTES, Storage, element_size, places_for, table_numbers};
pub use targets::{Receiver, Target};
pub use things::Thing;

use super::given::Given;
use super::module::{Module, UnitId};
use super::untyped::{Key, Label};
use crate::compiler::ir::{Builder, Interface};
use crate::compiler::{InputType, Options};
use crate::error::Result;
use frames::{Code, Frame, LoopInfo, ROOT};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

pub struct Shapes<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub inputs: Vec<inputs::Input>,
    pub params: &'a [f64],

    things: RefCell<things::Things>,
    pub frames: Vec<Frame<'a>>,
    /// The frame of each call, for each function that it may call.
    calls: FxHashMap<(Point, Tag), FrameId>,
    pub sites: Vec<sites::Site>,
    allocations: FxHashMap<(Point, Tag), SiteId>,
    pub loops: Vec<LoopInfo>,
    pub loop_ids: FxHashMap<(FrameId, Label), LoopId>,
    /// Without one, no write need look for a setter.
    pub has_setters: bool,
    /// Those that `Atomics` takes.
    pub changed_inputs: FxHashSet<usize>,
    pub storage: storage::Plan,

    /// The frame that is being walked, and the loops that are open in it and its callers.
    walking: Option<FrameId>,
    open_loops: Vec<LoopId>,
    /// How many all frames have, and how many have been evaluated.
    instructions: usize,
    steps: usize,
    /// Folds operations on known numbers.
    calculator: Builder,
}

pub fn infer<'a>(
    module: &'a Module,
    options: &'a Options,
    inputs: &[InputType],
    params: &'a [f64],
) -> Result<Shapes<'a>> {
    let kernel = module.entry(UnitId::Kernel).unit()?;
    module.prelude().map(|prelude| prelude.unit()).transpose()?;
    let has_setter = |given: &Given| matches!(given, Given::Object(object) if object.fields.iter().any(|(key, _)| matches!(key, Key::Setter(_))));
    let mut shapes = Shapes {
        module,
        options,
        inputs: inputs::name_inputs(module, options, inputs)?,
        params,
        things: RefCell::default(),
        frames: vec![Frame::new(START, 0, Code { unit: UnitId::Kernel, function: None }, kernel, UNDEFINED)],
        calls: FxHashMap::default(),
        sites: Vec::new(),
        allocations: FxHashMap::default(),
        loops: Vec::new(),
        loop_ids: FxHashMap::default(),
        has_setters: module.surroundings.nodes.iter().any(|node| has_setter(&node.given)),
        changed_inputs: FxHashSet::default(),
        storage: storage::Plan::default(),
        walking: None,
        open_loops: Vec::new(),
        instructions: 0,
        steps: 0,
        calculator: Builder::new(Interface::default()),
    };
    shapes.allocate(START, HOLE, Class::Object);
    while std::mem::take(&mut shapes.frames[ROOT].is_stale) {
        shapes.walking = Some(ROOT);
        shapes.run_kernel()?;
    }
    shapes.walking = None;
    shapes.storage = storage::plan(&shapes)?;
    Ok(shapes)
}
