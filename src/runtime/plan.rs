//! Several runs as one piece of work, with their results passed on where they lie. An async call
//! is a plan of one step.
//!
//! A plan's values are numbered: first those that it is given, and then, step by step, the result of
//! each kernel and of each of its sub-kernels.

use super::item::Item;
use super::run::Run;
use super::{Block, Device, DeviceKind, Format, Kernel, Memo, Texture, Watch};
use crate::compiler::ir::ParamId;
use crate::engine::{Failure, LateStatus, Stop, Uniform};
use crate::error::Result;
use std::sync::Arc;
use std::time::Duration;

/// What a step runs.
pub enum Work {
    Kernel(Arc<Kernel>),
    Block(Block),
}

/// That, with the settings that are not compiled into it.
pub struct Stage {
    pub work: Work,
    pub uniforms: Vec<Uniform>,
    pub timeout: Option<Duration>,
}

impl Stage {
    pub fn device(&self) -> &'static Device {
        match &self.work {
            Work::Kernel(kernel) => kernel.device,
            Work::Block(block) => block.device,
        }
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        if let Work::Kernel(kernel) = &self.work { Some(kernel) } else { None }
    }
}

/// A value, or one field of a result that is an object.
#[derive(Clone)]
pub struct Source {
    pub value: usize,
    pub field: Option<String>,
}

pub struct Step {
    pub stage: usize,
    /// How many axes later steps see in the output. With none, they see one run of numbers.
    pub rank: usize,
    pub first_params: [f64; ParamId::FIRST_INPUT],
    pub inputs: Vec<Source>,
}

impl Step {
    pub fn cells(&self) -> usize {
        self.first_params[..3].iter().product::<f64>() as usize
    }
}

pub enum Delivery<'a> {
    /// As a texture, wherever that is.
    Keep,
    /// As a texture in the host's memory.
    Copy,
    /// Into these arrays, one for each field. They are a guess: what does not fit comes as a texture.
    Read(Vec<&'a mut [u8]>),
}

pub struct Wanted<'a> {
    pub source: Source,
    pub delivery: Delivery<'a>,
}

pub struct Plan<'a> {
    pub given: Vec<Item<'a>>,
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
    pub wanted: Vec<Wanted<'a>>,
    pub memo: Arc<Memo>,
    pub timeout: Option<Duration>,
    pub may_use_threads: bool,
}

/// An array or a number that a plan gives back.
pub struct Piece {
    pub field: Option<String>,
    /// The length of a cell that is an array.
    pub width: Option<usize>,
    /// The type and the length of an array. Only a run shows those of a block's result.
    pub array: Option<(Format, usize)>,
    pub contents: Contents,
}

pub enum Contents {
    Number(f64),
    Texture(Texture),
    /// It is in the array that came with `Delivery::Read`.
    Delivered,
}

#[derive(Default)]
pub struct Outcome {
    /// For each of `Plan::wanted`: one piece, or one for each field of an object.
    pub pieces: Vec<Vec<Piece>>,
    pub fallback: Option<String>,
}

impl Wanted<'_> {
    fn borrowed(&mut self) -> Wanted<'_> {
        let delivery = match &mut self.delivery {
            Delivery::Keep => Delivery::Keep,
            Delivery::Copy => Delivery::Copy,
            Delivery::Read(arrays) => Delivery::Read(arrays.iter_mut().map(|array| &mut **array).collect()),
        };
        Wanted { source: self.source.clone(), delivery }
    }
}

impl<'a> Plan<'a> {
    /// `is_abandoned` is as in `Watch`.
    pub fn run(self, stop: &Stop, is_abandoned: Option<&dyn Fn() -> bool>) -> Result<Outcome> {
        let watch = Watch {
            stop,
            timeout: self.timeout,
            is_abandoned,
            late_status: None,
            may_use_threads: self.may_use_threads,
        };
        watch.over(f64::INFINITY, || Ok(self.run_steps(stop)?)).map_err(Failure::into_error)
    }

    fn run_steps(mut self, stop: &Stop) -> Result<Outcome> {
        if self.steps.len() > 1 && self.stages.iter().any(|stage| stage.device().kind < DeviceKind::Cpu) {
            // No step changes what the plan was given, so it can be run again.
            let (status, given) = (LateStatus::default(), self.given.clone());
            let outcome = self.attempt(given, stop, Some(&status));
            stop.check()?;
            match status.has_failed() {
                Ok(true) => {}
                Ok(false) => return outcome,
                Err(error) => return outcome.and(Err(error)),
            }
        }
        let given = std::mem::take(&mut self.given);
        self.attempt(given, stop, None)
    }

    fn attempt(&mut self, given: Vec<Item<'a>>, stop: &Stop, late_status: Option<&LateStatus>) -> Result<Outcome> {
        let (stages, steps, memo, may_use_threads) =
            (&self.stages[..], &self.steps[..], &*self.memo, self.may_use_threads);
        let wanted: Vec<Wanted> = self.wanted.iter_mut().map(Wanted::borrowed).collect();
        let sources = || steps.iter().flat_map(|step| &step.inputs).chain(wanted.iter().map(|wanted| &wanted.source));
        let mut uses_left = vec![0; sources().map(|source| source.value + 1).max().unwrap_or(0)];
        sources().for_each(|source| uses_left[source.value] += 1);
        let (values, report) = (given.into_iter().map(|item| vec![item]).collect(), Vec::new());
        Run {
            stages,
            steps,
            memo,
            stop,
            late_status,
            may_use_threads,
            values,
            uses_left,
            wanted,
            report,
            fallback: None,
        }
        .all_steps()
    }
}
