//! Runs a call whose reduction is a sweep. `compiler/passes/sweep.rs` has the idea.

use super::selected::{Ran, Selected, Target};
use super::{Texture, Watch};
use crate::compiler::ir::{Element, Output};
use crate::compiler::passes::Sweep;
use crate::engine::{Input, Uniform};
use crate::error::{Code, Result};

impl Selected<'_> {
    pub(super) fn run_sweep(
        &self,
        sweep: Sweep,
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
        watch: Watch,
    ) -> Result<Ran> {
        let (interface, old_size) = (&self.variant.source.interface, self.size());
        let size = sweep.size(interface, old_size);
        let params = [&size, &self.params[3..], &old_size].concat();
        if sweep.axis.is_some() {
            return self.run_with(&params, inputs, targets, uniforms, watch);
        }

        let bytes_of = |output: &Output| sweep.output(output).size(size.iter().product::<f64>() as usize);
        // Doubles, so that each is aligned for either kind of float.
        let mut outcomes: Vec<Vec<f64>> =
            interface.outputs.iter().map(|output| vec![0.0; bytes_of(output).div_ceil(8)]).collect();
        let rooms = outcomes.iter_mut().zip(&interface.outputs);
        let mut rooms: Vec<Target> =
            rooms.map(|(room, output)| Target::Host(&mut bytemuck::cast_slice_mut(room)[..bytes_of(output)])).collect();
        let ran = self.run_with(&params, inputs, &mut rooms, uniforms, watch)?;

        for (index, (mut outcomes, target)) in outcomes.into_iter().zip(targets).enumerate() {
            let output = &interface.outputs[index];
            if output.element == Element::F32 {
                let singles: &[f32] = &bytemuck::cast_slice(&outcomes)[..bytes_of(output) / 4];
                outcomes = singles.iter().map(|single| f64::from(*single)).collect();
            }
            store(&self.outputs()[index], &sweep.finish(&outcomes, output.width), target)?;
        }
        Ok(ran)
    }

    /// For a program whose engine reduces each row to a double.
    pub(super) fn run_by_rows(
        &self,
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
        watch: Watch,
    ) -> Result<Ran> {
        let rows = self.result_size().iter().product::<f64>() as usize;
        let mut outcomes = vec![vec![0.0; rows]; targets.len()];
        let mut rooms: Vec<Target> =
            outcomes.iter_mut().map(|room| Target::Host(bytemuck::cast_slice_mut(room))).collect();
        let ran = self.run_with(self.params, inputs, &mut rooms, uniforms, watch)?;
        for ((result, numbers), target) in self.outputs().iter().zip(&outcomes).zip(targets) {
            store(result, numbers, target)?;
        }
        Ok(ran)
    }
}

fn store(result: &Output, numbers: &[f64], target: &mut Target) -> Result<()> {
    let element = if result.reduce.is_some() { Element::F64 } else { result.element };
    let bytes: Vec<u8> = match element {
        Element::F64 => bytemuck::cast_slice(numbers).to_vec(),
        Element::F32 => numbers.iter().flat_map(|number| (*number as f32).to_ne_bytes()).collect(),
        // Any other result of a reduction is an index.
        _ => numbers.iter().flat_map(|index| (*index as u32).to_ne_bytes()).collect(),
    };
    match target {
        Target::Host(room) if room.len() == bytes.len() => room.copy_from_slice(&bytes),
        Target::Host(_) => return Err(Code::Argument.error("the result's array has the wrong length")),
        Target::Texture(texture) => *texture = Some(Texture::on_host(Input::Host(&bytes))?),
    }
    Ok(())
}
