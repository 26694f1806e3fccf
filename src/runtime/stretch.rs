//! Looks ahead in a plan for a stretch of steps that can run in any order, and fuses them.
//!
//! None of those steps can fail or change an array, so neither the order of their cells nor skipping
//! some shows. A step that can runs alone, and so its errors are what they are outside a pipeline.

use super::item::Item;
use super::kernel::Variant;
use super::memo::{FusedKernel, Wiring};
use super::plan::Step;
use super::report::Reason;
use super::run::Run;
use crate::compiler::fusion::{Fused, fuse};
use crate::compiler::ir::{Output, Program};
use crate::compiler::{verified, with_deep_stack};
use crate::engine::{Executable, Failure, Few, Input, lock};
use crate::error::Result;
use std::sync::Arc;

const LONGEST_STRETCH: usize = 32;
/// A step whose cells would fill less than one part in this many of the cache takes less time than
/// fusing it would ever save.
const LEAST_SHARE_OF_CACHE: usize = 16;
/// Sizes that keep changing make new programs without end. This many for each step are kept.
const FUSIONS_PER_STEP: usize = 8;

/// A value's number, and the position of an item in it.
pub type Place = (usize, usize);

/// One step, or several that have been fused, with a program that has been compiled for the step's device.
pub struct Ahead {
    pub variant: Arc<Variant>,
    pub params: Vec<f64>,
    /// By buffer, for those that are inputs.
    pub places: Vec<Option<Place>>,
    /// Positions in the plan, starting with the one whose result it gives.
    pub steps: Few<usize>,
    /// That result's number.
    pub result: usize,
}

impl Ahead {
    pub fn executable(&self) -> &(dyn Executable + 'static) {
        self.variant.on_own_device().expect("it has been compiled")
    }

    fn program(&self) -> &Program {
        self.executable().program().expect("`look_at` has checked")
    }

    /// Why no later step can be in its stretch.
    fn is_last(&self) -> Option<Reason> {
        match self.executable().interface().outputs[..] {
            [Output { reduce: Some(_), .. }, ..] => Some(Reason::Reduced),
            [Output { pixels: true, .. }] => Some(Reason::Picture),
            [_] => None,
            _ => Some(Reason::SeveralResults),
        }
    }
}

pub struct Stretch {
    pub kernels: Vec<Ahead>,
    /// Why it is no longer.
    pub end: Reason,
}

impl Run<'_, '_> {
    /// The stretch from step `first` on, or why that step runs alone. The steps' results are added
    /// to `values`, with no memory as yet.
    pub fn stretch(&mut self, first: usize) -> std::result::Result<Stretch, Reason> {
        let mut kernels: Vec<Ahead> = Vec::new();
        let end = loop {
            let position = first + kernels.len();
            let Some(step) = self.steps.get(position) else { break Reason::Returned };
            if kernels.len() == LONGEST_STRETCH {
                break Reason::TooManySteps;
            }
            let ahead = match self.look_at(position, kernels.is_empty()) {
                Ok(ahead) => kernels.push_mut(ahead),
                Err(reason) if kernels.is_empty() => return Err(reason),
                Err(_) => break Reason::NextStep,
            };
            if let Some(reason) = ahead.is_last() {
                break reason;
            }
            let interface = ahead.executable().interface();
            self.values.push(vec![Item::result(&interface.output_names[0], &interface.outputs[0], step, None)]);
        };
        Ok(Stretch { kernels, end })
    }

    /// A step that has an error is left to report it when its turn comes.
    fn look_at(&self, position: usize, is_first: bool) -> std::result::Result<Ahead, Reason> {
        let step = &self.steps[position];
        let stage = &self.stages[step.stage];
        let kernel = stage.kernel().ok_or(Reason::Block)?;
        let engine = &stage.device().engine;
        if !engine.fuses_steps() {
            return Err(Reason::Engine);
        }
        // On a GPU, even the smallest step costs a dispatch.
        let cache_bytes = engine.cache_bytes().unwrap_or(0);
        // A small step may still lead to a large one, as the maximum of each row does.
        let is_small = |step: &Step| 4 * step.cells() < cache_bytes / LEAST_SHARE_OF_CACHE;
        if is_first && self.steps[position..].iter().take(2).all(is_small) {
            return Err(Reason::Small);
        }
        if stage.timeout.is_some() {
            return Err(Reason::OwnTimeout);
        }
        if !is_first && !std::ptr::eq(stage.device(), self.stages[self.steps[position - 1].stage].device()) {
            return Err(Reason::Engine);
        }
        let (types, params, places) = self.inputs_of(step).map_err(|_| Reason::MayFail)?;
        // Each band would fetch it again from its device.
        let is_elsewhere =
            |place: &Place| matches!(self.input_at(*place), Input::Stored(storage) if storage.on_host().is_none());
        if cache_bytes > 0 && places.iter().any(is_elsewhere) {
            return Err(Reason::InputElsewhere);
        }
        let selected = kernel.select(&types, &params).map_err(|_| Reason::MayFail)?;
        if selected.variant.sweep.is_some() {
            return Err(Reason::Reduced);
        }
        selected.compile().map_err(|_| Reason::MayFail)?;
        let variant = selected.variant;
        let program = variant.on_own_device().and_then(Executable::program).ok_or(Reason::Engine)?;
        if program.body.may_trap() || program.interface.report.is_some() {
            return Err(Reason::MayFail);
        }
        if program.interface.shared_buffers().next().is_some() {
            return Err(Reason::ChangesArray);
        }
        let places = places.into_iter().map(Some).collect();
        Ok(Ahead { variant, params, places, steps: [position][..].into(), result: self.values.len() })
    }

    /// Whether nothing but `steps` has yet to read `value`.
    pub fn is_read_only_by<'s>(&self, value: usize, steps: impl Iterator<Item = &'s Step>) -> bool {
        steps.flat_map(|step| &step.inputs).filter(|source| source.value == value).count() == self.uses_left(value)
    }

    /// Takes a kernel for each step of a stretch. They are fused on the first run, and later ones look that up.
    pub fn fused(&self, kernels: Vec<Ahead>) -> Result<Vec<Ahead>> {
        let steps = &self.steps[kernels[0].steps[0]..][..kernels.len()];
        // Arrays are numbered as they come up, so that the stretches of a long loop look alike.
        let mut places: Vec<Place> = Vec::new();
        let mut number = |place: Place| {
            places.iter().position(|known| *known == place).unwrap_or_else(|| {
                places.push(place);
                places.len() - 1
            })
        };
        let wiring_of = |kernel: &Ahead| {
            let is_passed_on = kernel.is_last().is_none() && self.is_read_only_by(kernel.result, steps.iter());
            let arrays = kernel.places.iter().flatten().map(|place| number(*place)).collect();
            Wiring { variant: kernel.variant.id, arrays, passes_on: is_passed_on.then(|| number((kernel.result, 0))) }
        };
        let wirings: Vec<Wiring> = kernels.iter().map(wiring_of).collect();

        let known = lock(&self.memo.fusions).get(&wirings).cloned();
        let fusion = known.map_or_else(|| self.fuse_anew(&kernels, wirings), Ok)?;
        let ahead = |FusedKernel { variant, steps, arrays }: &FusedKernel| Ahead {
            variant: variant.clone(),
            params: steps.iter().flat_map(|step| &kernels[*step].params).copied().collect(),
            places: arrays.iter().map(|array| Some(places[(*array)?])).collect(),
            steps: steps.iter().map(|step| kernels[*step].steps[0]).collect(),
            result: kernels[steps[0]].result,
        };
        Ok(fusion.iter().map(ahead).collect())
    }

    fn fuse_anew(&self, kernels: &[Ahead], wirings: Vec<Wiring>) -> Result<Arc<[FusedKernel]>> {
        let device = self.stages[self.steps[kernels[0].steps[0]].stage].device();
        let inputs = |position: usize| wirings[position].arrays.iter().copied().map(Some);
        let alone = |(position, kernel): (usize, &Ahead)| Fused {
            program: kernel.program().clone(),
            steps: vec![position],
            arrays: inputs(position)
                .chain(std::iter::repeat(None))
                .take(kernel.program().interface.buffers.len())
                .collect(),
            cells: self.steps[kernel.steps[0]].cells() as f64,
            passes_on: wirings[position].passes_on,
        };
        let as_it_was = |step: usize| FusedKernel {
            variant: kernels[step].variant.clone(),
            steps: vec![step],
            arrays: inputs(step).collect(),
        };
        let compiled = |Fused { program, steps, arrays, .. }| {
            if let [only] = steps[..] {
                return Ok(as_it_was(only));
            }
            let program = verified(program)?;
            device.engine.objection(&program)?.map_or(Ok(()), |reason| Err(Failure::Unsupported(reason)))?;
            let executable = device.engine.compile(program.clone())?;
            executable
                .program()
                .ok_or_else(|| Failure::Unsupported("together, the steps may have to fall back".into()))?;
            Ok(FusedKernel {
                variant: Arc::new(Variant::fused(&kernels[steps[0]].variant, program, executable)),
                steps,
                arrays,
            })
        };
        let make = || match fuse(kernels.iter().enumerate().map(alone).collect()).into_iter().map(compiled).collect() {
            // Together they may need more buffers than a GL device has, say.
            Err(Failure::Unsupported(_)) => Ok((0..kernels.len()).map(as_it_was).collect()),
            fusion => fusion.map_err(Failure::into_error),
        };
        let fusion: Arc<[FusedKernel]> = self.stop.while_compiling(|| with_deep_stack(make))?;
        let mut fusions = lock(&self.memo.fusions);
        if fusions.len() >= FUSIONS_PER_STEP * self.steps.len() {
            fusions.clear();
        }
        fusions.insert(wirings, fusion.clone());
        Ok(fusion)
    }
}
