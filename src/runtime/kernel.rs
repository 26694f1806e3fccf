//! A kernel with its compiled programs: one for each set of argument types and assumptions.

use super::assumptions::{Assumption, Role};
use super::layout::Layout;
use super::messages::Log;
use super::selected::Selected;
use super::{Device, DeviceKind};
use crate::compiler::analysis::{Fact, params_used_as_integers};
use crate::compiler::front::{Module, lower};
use crate::compiler::ir::{Interface, Output, ParamId, Program};
use crate::compiler::passes::{Sweep, strands};
use crate::compiler::{InputType, Options, with_deep_stack};
use crate::engine::{Executable, Once, Phase, element_count, lock};
use crate::error::{Code, Result};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

const MAX_VARIANTS: usize = 64;
/// From this length on, the lanes of a vector gain more from sharing a row than from having a row each.
const LONG_ROW: f64 = 128.0;

pub struct Kernel {
    module: Module,
    pub(super) options: Options,
    pub(super) device: &'static Device,
    pub(super) may_fall_back: bool,
    /// The most recently used is last.
    variants: Mutex<Vec<Arc<Variant>>>,
    /// Every layout that a variant has had. There is nearly always one.
    layouts: Mutex<Vec<Layout>>,
    /// What its calls have printed, until JavaScript takes it.
    pub(super) log: Mutex<Vec<Log>>,
}

/// How the CPU engine reduces long rows, in place of a sweep that gives each lane a row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LongRows {
    /// The program does, as `passes::strands` says.
    InStrands,
    /// The engine stores a piece of a row, and folds it while it is in cache.
    InPieces,
}

pub(super) struct Variant {
    /// No other in this process has had it.
    pub id: usize,
    pub inputs: Vec<InputType>,
    assumptions: Vec<Assumption>,
    pub source: Program,
    /// What becomes of `source` before it runs, if engines do not have its reduction.
    pub sweep: Option<Sweep>,
    /// Where the engine could reduce each row itself, whether this program is for rows that are long enough.
    has_long_rows: Option<bool>,
    /// Those that the caller gets.
    pub outputs: Vec<Output>,
    pub layout: Layout,
    /// Its position in `Kernel::layouts`.
    pub layout_number: usize,
    /// On the kernel's device, and on the other engine; or why each cannot run it.
    pub executables: [Once<std::result::Result<Box<dyn Executable>, String>>; 2],
}

fn next_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Variant {
    /// For a program that has other steps inside it, and the results of `last`. No kernel ever selects it.
    pub fn fused(last: &Variant, source: Program, executable: Box<dyn Executable>) -> Variant {
        let (inputs, assumptions) = Default::default();
        let (layout, executables) = (last.layout.clone(), [Once::of(Ok(executable)), Once::default()]);
        let (id, outputs, layout_number) = (next_id(), source.interface.outputs.clone(), last.layout_number);
        let (sweep, has_long_rows) = (None, None);
        Variant { id, inputs, assumptions, source, sweep, has_long_rows, outputs, layout, layout_number, executables }
    }

    pub fn long_rows(&self) -> Option<LongRows> {
        let way = || if strands::suits(&self.source) { LongRows::InStrands } else { LongRows::InPieces };
        (self.has_long_rows == Some(true)).then(way)
    }

    /// What it was compiled to for the kernel's device, if it has been.
    pub fn on_own_device(&self) -> Option<&(dyn Executable + 'static)> {
        self.executables[0].get()?.as_deref().ok()
    }

    #[inline]
    pub fn accepts(&self, params: &[f64]) -> bool {
        params.len() == self.assumptions.len()
            && self.assumptions.iter().zip(params).all(|(assumption, param)| assumption.accepts(*param))
            && self.has_long_rows.is_none_or(|is_long| is_long == (params[0] >= LONG_ROW))
    }
}

impl Kernel {
    pub fn new(module: Module, options: Options, device: &'static Device, may_fall_back: bool) -> Self {
        let (variants, layouts, log) = Default::default();
        Kernel { module, options, device, may_fall_back, variants, layouts, log }
    }

    pub fn take_log(&self) -> Vec<Log> {
        std::mem::take(&mut lock(&self.log))
    }

    pub fn program_count(&self) -> usize {
        lock(&self.variants).len()
    }

    /// The program for a call. `params` are laid out as `ParamId` describes.
    pub fn select<'a>(&'a self, inputs: &[InputType], params: &'a [f64]) -> Result<Selected<'a>> {
        let mut variants = lock(&self.variants);
        match variants.iter().rposition(|variant| variant.inputs == inputs && variant.accepts(params)) {
            Some(index) if index + 1 == variants.len() => {}
            Some(index) => variants[index..].rotate_left(1),
            None => {
                // The lock is not held through a compile, since the main thread may want it.
                let before = variants.clone();
                drop(variants);
                let variant = Phase::Compiling.time(|| with_deep_stack(|| self.specialize(inputs, params, &before)))?;
                variants = lock(&self.variants);
                variants.push(Arc::new(variant));
                let excess = variants.len().saturating_sub(MAX_VARIANTS);
                variants.drain(..excess);
            }
        }
        Ok(Selected { kernel: self, variant: variants.last().expect("it was just put there").clone(), params })
    }

    fn specialize(&self, inputs: &[InputType], params: &[f64], before: &[Arc<Variant>]) -> Result<Variant> {
        let params_of =
            |inputs: &[InputType]| ParamId::FIRST_INPUT + inputs.iter().map(|input| input.param_count()).sum::<usize>();
        let arguments = inputs
            .len()
            .checked_sub(self.options.constants.len() + self.module.surroundings.extra_inputs)
            .filter(|_| params_of(inputs) == params.len());
        let first_constant = params_of(
            &inputs[..arguments.ok_or_else(|| Code::Argument.error("the call does not match the kernel's inputs"))?],
        );
        element_count(params[..3].iter().copied(), 1)?;
        let lowered = lower(&self.module, &self.options, inputs, params)?;

        let used_as_integers = params_used_as_integers(&lowered.program);
        // A kernel with native GLSL may have to run on OpenGL ES, whatever its device.
        let may_be_either = self.device.has_float64() && lowered.program.interface.natives.is_empty();
        let owners = inputs.iter().flat_map(|input| std::iter::repeat_n(Some(*input), input.param_count()));
        let choose = |(index, owner): (usize, Option<InputType>)| {
            let earlier: Vec<Assumption> = before
                .iter()
                .filter(|variant| variant.inputs == inputs)
                .map(|variant| variant.assumptions[index])
                .collect();
            let role = Role {
                is_pinned: lowered.pinned.contains(&ParamId::new(index)),
                is_used_as_integer: used_as_integers[index] || owner != Some(InputType::Number),
                is_constant: index >= first_constant,
                may_be_either,
            };
            match owner {
                _ if ParamId::RANDOM_SEED.contains(&ParamId::new(index)) => Assumption::Anything,
                Some(InputType::Boolean) if !role.is_constant => Assumption::Within(Fact::BOOL),
                _ => Assumption::choose(params[index], role, &earlier),
            }
        };
        let assumptions: Vec<Assumption> =
            [None; ParamId::FIRST_INPUT].into_iter().chain(owners).enumerate().map(choose).collect();
        let source = lowered.assuming(assumptions.iter().map(|assumption| assumption.fact()).collect())?;
        let executables = Default::default();
        let layout = Layout::of(&source.interface);
        let layout_number = self.number_of(&layout);
        let sweep = self.sweep_for(&source.interface);
        let outputs = source.interface.outputs.iter().zip(&source.interface.output_names);
        let outputs =
            outputs.map(|(output, name)| sweep.map_or(*output, |sweep| sweep.result(output, name.is_array))).collect();
        let has_long_rows = self.engine_could_reduce_rows(&source.interface).then_some(params[0] >= LONG_ROW);
        let (id, inputs) = (next_id(), inputs.to_vec());
        Ok(Variant {
            id,
            inputs,
            assumptions,
            source,
            sweep,
            has_long_rows,
            outputs,
            layout,
            layout_number,
            executables,
        })
    }

    fn sweep_for(&self, interface: &Interface) -> Option<Sweep> {
        let Options { reduce, finds_index, reduce_axis: axis, .. } = self.options;
        let has_arrays = interface.output_names.iter().any(|name| name.is_array);
        (finds_index || axis.is_some() || has_arrays).then_some(Sweep { how: reduce?, finds_index, axis })
    }

    fn engine_could_reduce_rows(&self, interface: &Interface) -> bool {
        self.device.kind == DeviceKind::Cpu
            && self.options.reduce_axis == Some(0)
            && !self.options.finds_index
            && interface.natives.is_empty()
            && interface.outputs.iter().all(|output| output.width == 1 && output.reduce.is_some())
    }

    fn number_of(&self, layout: &Layout) -> usize {
        let mut layouts = lock(&self.layouts);
        layouts.iter().position(|known| known == layout).unwrap_or_else(|| {
            layouts.push(layout.clone());
            layouts.len() - 1
        })
    }
}
