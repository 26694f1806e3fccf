//! From the program of one cell to that of a compute shader's invocation, which `glsl` only has to print.

mod bits;
mod cell;
mod dispatch;
mod invocation;
mod loops;
mod memory;
mod numbers;
mod quirks;
mod reduction;
mod results;
mod scatter;
mod structure;
#[cfg(test)]
mod text_tests;
mod tiles;

pub use dispatch::{Dispatch, Grid};
pub use quirks::Quirks;
pub use reduction::{SUM_SCALE, finisher, outcome, parts_of};

use super::ir::*;
use super::passes::{check_bounds, simplify};
use super::verified;
use crate::error::Result;
use std::sync::Arc;

/// The status of a run in which the driver ended loops early. Other statuses are traps.
pub const STATUS_LOOPS_CUT: u32 = 255;

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Whether a work group's own memory is faster than a buffer, as it is on a GPU.
    pub has_fast_groups: bool,
    pub max_group_size: usize,
    /// How many inputs to read as buffer textures.
    pub samplers: usize,
    pub quirks: Quirks,
}

impl Target {
    /// A GPU that does all that GLSL says.
    pub const FLAWLESS: Target =
        Target { has_fast_groups: true, max_group_size: 256, samplers: 0, quirks: Quirks::NONE };
}

/// What the engine must put in a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The call's input or shared array of the buffer's own number.
    Input,
    Shared,
    /// For a reduction, it gets `parts_of` numbers for each work group.
    Output(usize),
    /// Two words, zero unless the run failed: the status and its detail.
    Status,
    /// Large local arrays: this many bytes for each work group of a dispatch.
    Scratch(usize),
    /// Large tables.
    Constants(Arc<[u8]>),
}

/// What passes have added to the kernel's own buffers.
type Added = Vec<(BufferId, Binding)>;

pub struct Shader {
    /// Its parameters are the kernel's, and then those of a `Dispatch`.
    pub program: Program,
    /// By binding point, or by texture unit for a sampled buffer.
    pub bindings: Vec<(BufferId, Binding)>,
    pub grid: Grid,
}

/// `cell` is a machine program, and `Quirks::refusal` has nothing against it.
pub fn lower(cell: &Program, target: &Target) -> Result<Shader> {
    let (quirks, mut added) = (&target.quirks, Added::new());
    // Tiles need each read's indices, so bounds are checked after this. Nothing is simplified after that,
    // since the later passes write what looks needless, to keep a driver from going wrong.
    let (program, grid) = invocation::of(cell, target, &mut added);
    let program = simplify(&simplify(&check_bounds(&program)));
    let program = memory::place_arrays(&program, target, &mut added);
    let program = numbers::protect(&program, quirks);
    // The workarounds for numbers use bit operators on floats too.
    let mut program = bits::as_integers(&program);
    if quirks.cuts_loops {
        program = loops::tame_spare_lanes(loops::report_cuts(program, &mut added));
    }
    if quirks.leaks_loop_values {
        program = loops::seal(&program);
    }
    // No analysis can follow variables, so this comes last.
    let program = verified(structure::structure(&program))?;
    Ok(Shader { bindings: bindings(&program, added), program, grid })
}

/// Inputs come first, since a driver has few texture units.
fn bindings(program: &Program, added: Added) -> Vec<(BufferId, Binding)> {
    let is_input =
        |id: &BufferId| matches!(program.interface.buffer(*id).kind, BufferKind::Input | BufferKind::Sampled);
    let inputs =
        program.buffers_read().into_iter().filter(|id| is_input(id) && added.iter().all(|(other, _)| other != id));
    let mut bindings: Vec<_> = inputs.map(|id| (id, Binding::Input)).collect();
    bindings.extend(program.interface.shared_buffers().map(|id| (id, Binding::Shared)));
    bindings.extend(added);
    bindings
}

/// Adds a buffer that the shader writes. Nothing in the shader needs its length.
fn add_stored(b: &Builder, name: &str, element: Element, binding: Binding, added: &mut Added) -> BufferId {
    added.push_mut((b.add_buffer(Buffer::flat(name, element, 0, BufferKind::Stored)), binding)).0
}
