//! A program whose invariant loops run first, as `passes::hoist` has split it.

use super::CpuEngine;
use super::storage::HostStorage;
use crate::compiler::analysis::WorstCase;
use crate::compiler::ir::{Interface, Program};
use crate::compiler::passes::Hoisted;
use crate::engine::*;
use crate::error::Result;

pub struct Staged {
    whole: Program,
    most_work: f64,
    axis: usize,
    /// Either may have been split again, along another axis.
    first: Box<dyn Executable>,
    second: Box<dyn Executable>,
}

impl Staged {
    pub fn new(engine: &CpuEngine, whole: Program, Hoisted { axis, first, second }: Hoisted) -> Attempt<Self> {
        let (first, second) = (engine.compile(first)?, engine.compile(second)?);
        Ok(Staged { most_work: WorstCase::of(&whole).work, whole, axis, first, second })
    }
}

impl Executable for Staged {
    fn interface(&self) -> &Interface {
        &self.whole.interface
    }

    fn program(&self) -> Option<&Program> {
        Some(&self.whole)
    }

    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()> {
        let mut params = [call.params, &[call.params[self.axis]]].concat();
        params[self.axis] = 1.0;
        let cells = call.size().iter().product::<usize>() / call.size()[self.axis];
        let outputs = self.first.interface().outputs.iter();
        let mut passed = outputs.map(|output| HostStorage::new(output.size(cells))).collect::<Result<Vec<_>>>()?;
        let mut outputs: Few<Destination> = passed.iter_mut().map(|storage| Destination::Stored(storage)).collect();
        self.first.run(Call { params: &params, outputs: &mut outputs, ..call })?;
        drop(outputs);

        let mut inputs: Few<Input> = call.inputs.into();
        inputs.resize(self.whole.interface.buffers.len(), Input::Host(&[]));
        inputs.extend(passed.iter().map(|storage| Input::Stored(storage)));
        self.second.run(Call { inputs: &inputs, ..call })
    }

    fn is_sure_to_finish(&self, stop: &Stop) -> Result<bool> {
        // The first changes no array, so it may fail.
        self.second.is_sure_to_finish(stop)
    }

    fn most_work(&self) -> f64 {
        self.most_work
    }

    fn explain(&self) -> Result<Explanation> {
        let (first, second) = (self.first.explain()?, self.second.explain()?);
        let axis = ["x", "y", "z"][self.axis];
        let joined = |first: String, second: String| {
            format!("; first, what does not depend on {axis}\n{first}; then, every cell\n{second}")
        };
        let mut gathers = first.gathers;
        gathers.extend(second.gathers.into_iter().filter(|name| !gathers.contains(name)).collect::<Vec<_>>());
        Ok(Explanation { ir: joined(first.ir, second.ir), code: joined(first.code, second.code), gathers })
    }
}
