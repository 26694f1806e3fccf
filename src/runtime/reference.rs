//! The interpreter as an engine, so that tests can run the same calls on it.

use super::devices::cpu;
use crate::compiler::ir::{Interface, Program, Reduction, interpret};
use crate::compiler::{Features, MulAdd};
use crate::engine::*;
use crate::error::Result;

pub struct Reference;

impl Engine for Reference {
    fn features(&self) -> Features {
        Features {
            mul_add: MulAdd::Absent,
            float64: true,
            bounds_library_loops: false,
            any_angle: true,
            slow_doubles: false,
            fast_math: false,
        }
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        match program.interface.natives.is_empty() {
            true => Ok(Box::new(program)),
            false => Err(Failure::Unsupported("the interpreter runs no GLSL".into())),
        }
    }

    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>> {
        cpu()?.engine.allocate(bytes)
    }
}

impl Executable for Program {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()> {
        let (interface, [width, height, depth]) = (&self.interface, call.size());
        let mut inputs =
            call.inputs.iter().map(|input| Ok(input.to_host()?.into_owned())).collect::<Result<Vec<_>>>()?;
        if let Some(report) = interface.report {
            inputs.resize(report.index(), Vec::new());
            inputs.push(vec![0; 4 * interface.buffer(report).fixed_length()]);
        }
        let mut results = vec![Vec::new(); interface.outputs.len()];
        let outcome = (0..width * height * depth).try_for_each(|cell| {
            call.stop.check()?;
            let thread = [cell % width, cell / width % height, cell / width / height].map(|position| position as u32);
            let numbers = interpret(self, call.params, &mut inputs, thread);
            let mut numbers =
                numbers.map_err(|(trap, detail)| trap_error(interface, trap as u32, detail as usize))?.into_iter();
            interface
                .outputs
                .iter()
                .zip(&mut results)
                .for_each(|(output, all)| all.extend(numbers.by_ref().take(output.width)));
            Ok(())
        });
        let results = interface.outputs.iter().zip(results).map(|(output, numbers)| match output.reduce {
            Some(reduction) => {
                let combine = |all, number| Reduction::combine(reduction, all, number);
                numbers.iter().map(|number| number.number()).fold(reduction.identity(), combine).to_ne_bytes().to_vec()
            }
            None => numbers
                .iter()
                .flat_map(|number| number.bits.to_le_bytes().into_iter().take(output.element.size()))
                .collect(),
        });
        let contents = results.chain(interface.shared_buffers().map(|buffer| inputs[buffer.index()].clone()));
        // After a trap, only the record of it is whole.
        let skipped = if outcome.is_ok() { 0 } else { interface.outputs.len() };
        for (bytes, destination) in contents.zip(call.outputs).skip(skipped) {
            match destination {
                Destination::Host(destination) => destination.copy_from_slice(&bytes),
                Destination::Stored(storage) => storage.copy_from(Input::Host(&bytes))?,
                Destination::Words(_) => unreachable!("the interpreter is never sure to finish"),
            }
        }
        outcome.map_err(Failure::Error)
    }

    fn most_work(&self) -> f64 {
        f64::INFINITY
    }

    fn explain(&self) -> Result<Explanation> {
        Ok(Explanation { ir: self.to_string(), ..Explanation::default() })
    }
}
