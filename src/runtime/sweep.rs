//! Compiles and runs the reductions that engines do not have. `compiler/passes/sweep.rs` has the idea.

use super::kernel::LongRows;
use super::selected::{Ran, Selected, Target};
use super::{Device, DeviceKind, Texture, Watch};
use crate::compiler::ir::{Element, Interface, Output, Program, Reduction, Stage};
use crate::compiler::passes::{self, Sweep, strands};
use crate::compiler::{Features, verified};
use crate::engine::{Attempt, Failure, Input, Uniform};
use crate::error::{Code, Result};

impl Selected<'_> {
    /// Puts a cell's program, which is ready for `device`, in the loops that its reduction needs.
    pub(super) fn with_reduction(&self, cell: Program, device: &Device, features: Features) -> Attempt<Program> {
        let Some(sweep) = self.variant.sweep else { return Ok(cell) };
        // Each cell's types and roundings are settled by now, so they are what they are with no reduction.
        let typed = |cell| Program { stage: Stage::Typed, ..cell };
        let looped = match self.variant.long_rows() {
            None if device.kind == DeviceKind::Reference => return Ok(sweep.apply(&cell)),
            None => sweep.apply(&typed(cell)),
            Some(_) if device.kind != DeviceKind::Cpu => {
                return Err(Failure::Unsupported("it was compiled to reduce rows on the CPU".into()));
            }
            Some(LongRows::InStrands) => strands::apply(sweep.how, &typed(cell)),
            Some(LongRows::InPieces) => {
                return Ok(Program { interface: Interface { reduces_rows: true, ..cell.interface }, ..cell });
            }
        };
        Ok(verified(passes::expand(&passes::simplify(&looped), features))?)
    }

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

    /// Either way the program leaves doubles: one for each row, or one for each strand.
    pub(super) fn run_long_rows(
        &self,
        how: Reduction,
        way: LongRows,
        inputs: &[Input],
        targets: &mut [Target],
        uniforms: &[Uniform],
        watch: Watch,
    ) -> Result<Ran> {
        let count = |size: [f64; 3]| size.iter().product::<f64>() as usize;
        let (rows, strand_size) = (count(self.result_size()), strands::size(self.size()));
        let (params, length) = match way {
            LongRows::InPieces => (self.params.to_vec(), rows),
            LongRows::InStrands => ([&strand_size, &self.params[3..], &self.size()].concat(), count(strand_size)),
        };
        let no_memory = |()| Code::Limit.error(format!("there is no memory for {length} outcomes of a reduction"));
        let outcomes = targets.iter().map(|_| bytemuck::try_zeroed_vec(length).map_err(no_memory));
        let mut outcomes = outcomes.collect::<Result<Vec<Vec<f64>>>>()?;
        let mut rooms: Vec<Target> =
            outcomes.iter_mut().map(|room| Target::Host(bytemuck::cast_slice_mut(room))).collect();
        let ran = self.run_with(&params, inputs, &mut rooms, uniforms, watch)?;
        for ((result, numbers), target) in self.outputs().iter().zip(outcomes).zip(targets) {
            let totals = if way == LongRows::InStrands { strands::finish(how, &numbers, rows) } else { numbers };
            store(result, &totals, target)?;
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
