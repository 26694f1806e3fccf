//! The interpreter as an engine, so that tests can run the same calls on it.

use crate::compiler::ir::{Program, interpret};
use crate::compiler::{Features, MulAdd};
use crate::engine::*;
use crate::error::Result;

pub struct Reference;

fn keeps_no_textures() -> Failure {
    Failure::Unsupported("the interpreter keeps no textures".into())
}

impl Engine for Reference {
    fn features(&self) -> Features {
        Features { mul_add: MulAdd::Absent, float64: true, exact_division: true, any_angle: true }
    }

    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>> {
        match program.interface.natives.is_empty() {
            true => Ok(Box::new(program)),
            false => Err(Failure::Unsupported("the interpreter runs no GLSL".into())),
        }
    }

    fn allocate(&self, _: usize) -> Attempt<Box<dyn Storage>> {
        Err(keeps_no_textures())
    }
}

impl Executable for Program {
    fn run(&self, call: Call<'_, '_>) -> Attempt<()> {
        let inputs = call.inputs.iter().map(|input| input.to_host()).collect::<Result<Vec<_>>>()?;
        let inputs: Vec<&[u8]> = inputs.iter().map(|input| &**input).collect();
        let [width, height, depth] = call.size();
        for cell in 0..width * height * depth {
            let thread = [cell % width, cell / width % height, cell / width / height].map(|position| position as u32);
            let results = interpret(self, call.params, &inputs, thread)
                .map_err(|(trap, detail)| trap_error(&self.interface, trap as u32, detail as usize))?;
            let mut bytes = results.iter().flat_map(|result| (result.bits as u32).to_le_bytes());
            for (output, destination) in self.interface.outputs.iter().zip(&mut *call.outputs) {
                let Destination::Host(destination) = destination else { return Err(keeps_no_textures()) };
                destination[cell * output.cell_size()..][..output.cell_size()]
                    .iter_mut()
                    .zip(&mut bytes)
                    .for_each(|(to, byte)| *to = byte);
            }
        }
        Ok(())
    }

    fn explain(&self) -> Result<Explanation> {
        Ok(Explanation { ir: self.to_string(), ..Explanation::default() })
    }
}
