//! How a plan's steps were run, for `pipeline.explain()`.

use crate::compiler::schedule::NoGain;
use crate::engine::Few;

/// Steps of which only the last one's result was stored whole.
#[derive(Clone)]
pub struct Group {
    /// The steps of each kernel.
    pub kernels: Vec<Few<usize>>,
    /// The cells along x, y and z that were made at a time, if there are several kernels.
    pub tile: Option<[usize; 3]>,
    pub reason: Reason,
}

/// Why a result was stored whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Returned,
    Engine,
    NoBands,
    Small,
    OwnTimeout,
    MayFail,
    ChangesArray,
    SeveralResults,
    Reduced,
    Block,
    Picture,
    InputElsewhere,
    WholeOutputs,
    FarReads,
    NeededLater,
    TooManySteps,
    NoGain(NoGain),
    NoMemory,
    /// The next step cannot be in any group.
    NextStep,
}

impl Reason {
    pub fn text(self) -> &'static str {
        match self {
            Reason::Returned => "the pipeline returns it",
            Reason::Engine => "its kernel has native GLSL, or may have to run on the other engine",
            Reason::NoBands => "computing it inside the steps that read it would be more work, or is not possible",
            Reason::Small => "it is small enough to stay in cache",
            Reason::OwnTimeout => "its kernel has a `timeout` of its own",
            Reason::MayFail => {
                "its kernel may fail, or print: it has `checkBounds`, `throw`, `console.log` or a loop that may never end"
            }
            Reason::ChangesArray => "its kernel uses `Atomics`",
            Reason::SeveralResults => "its kernel has several results",
            Reason::Reduced => "its kernel reduces it",
            Reason::Block => "it is a scan, a sort, a filter or a top-k",
            Reason::Picture => "it is a picture",
            Reason::InputElsewhere => "one of its kernel's inputs is on another device",
            Reason::WholeOutputs => "its kernel or the next needs many rows at once, to share reads or work among them",
            Reason::FarReads => "the next step reads rows that are far apart",
            Reason::NeededLater => "a step that cannot run together with it reads it too",
            Reason::TooManySteps => "a group has no room for more steps",
            Reason::NoGain(NoGain::TooMuchWork) => "the steps compute so much that they do not wait for memory",
            Reason::NoGain(NoGain::TooFewRows) => "it has too few rows to share among the threads in bands",
            Reason::NoMemory => "the process is short of address space",
            Reason::NextStep => "the next step must run alone",
        }
    }
}
