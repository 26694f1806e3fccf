//! Runs a call whose reduction is a sweep. `compiler/passes/sweep.rs` has the idea.

use super::selected::{Ran, Selected, Target};
use super::{Texture, Watch};
use crate::compiler::ir::{Constant, Element, Output};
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
            let bytes = stored(&self.outputs()[index], &sweep.finish(&outcomes, output.width));
            match target {
                Target::Host(room) if room.len() == bytes.len() => room.copy_from_slice(&bytes),
                Target::Host(_) => return Err(Code::Argument.error("the result's array has the wrong length")),
                Target::Texture(texture) => *texture = Some(Texture::on_host(Input::Host(&bytes))?),
            }
        }
        Ok(ran)
    }
}

fn stored(result: &Output, numbers: &[f64]) -> Vec<u8> {
    let element = if result.reduce.is_some() { Element::F64 } else { result.element };
    let bytes =
        |number: &f64| Constant::of(element.scalar(), *number).bits.to_le_bytes().into_iter().take(element.size());
    numbers.iter().flat_map(bytes).collect()
}
