//! Finds the kernels of a stretch that can run as one group, band by band, and runs them so.
//!
//! A group is consecutive kernels whose results, but for the last, nothing after the group uses.

use super::bands::{Bands, Windows};
use super::item::{Item, Memory};
use super::plan::Stage;
use super::report::{Group, Reason};
use super::run::Run;
use super::stretch::{Ahead, Place, Stretch};
use super::{Selected, Target, Texture};
use crate::compiler::schedule::{Machine, Member, Schedule, reads_nearby, schedule};
use crate::cpu::{prefer_huge_pages, reduced_piece, thread_count};
use crate::engine::{Failure, Few, Input, lock};
use crate::error::Result;

/// Each kernel of a group has its own rows in cache.
const MOST_KERNELS: usize = 16;

struct Found<'k> {
    members: Vec<Member<'k>>,
    schedule: Schedule,
    windows: Windows,
}

impl Ahead {
    fn size(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.params[axis] as usize)
    }

    /// `earlier` are the group's kernels before it. `None` if it cannot run in parts.
    fn as_member(&self, earlier: &[Ahead]) -> Option<Member<'_>> {
        let (executable, output) = (self.executable(), self.executable().interface().outputs[0]);
        let producer = |(buffer, place): (usize, &Option<Place>)| {
            Some((buffer, earlier.iter().position(|kernel| *place == Some((kernel.result, 0)))?))
        };
        let mut member = Member {
            footprints: executable.footprints()?,
            params: &self.params,
            cell_bytes: output.cell_size(),
            is_upside_down: output.pixels,
            reduced_rows: None,
            work: executable.most_work(),
            producers: self.places.iter().enumerate().filter_map(producer).collect(),
        };
        if output.reduce.is_some() {
            let piece = reduced_piece(self.size());
            member.reduced_rows = Some(piece.is_multiple_of(member.row_cells()).then(|| piece / member.row_cells())?);
        }
        (!output.pixels || member.axis() == 1).then_some(member)
    }
}

impl<'a, 'p> Run<'a, 'p> {
    pub fn run_stretch(&mut self, Stretch { kernels, end }: Stretch) -> Result<()> {
        let kernels = if kernels.len() > 1 { self.fused(kernels)? } else { kernels };
        let device = self.stage_of(&kernels[0]).device();
        let work =
            kernels.iter().map(|kernel| self.steps[kernel.steps[0]].cells() as f64 * kernel.executable().most_work());
        device.in_one_trip(work.sum(), || self.run_kernels(&kernels, end))
    }

    fn run_kernels(&mut self, mut rest: &[Ahead], end: Reason) -> Result<()> {
        while !rest.is_empty() {
            let (found, reason) = self.longest_group(rest);
            let count = found.as_ref().map_or(1, |found| found.members.len());
            let group = rest.split_off(..count).expect("a group is some of the kernels");
            let tile = match found {
                Some(found) => Some(self.run_group(group, found)?),
                None => self.run_alone(&group[0]).map(|()| None)?,
            };
            let reason = if rest.is_empty() { end } else { reason };
            self.finish(
                Group { kernels: group.iter().map(|kernel| kernel.steps.clone()).collect(), tile, reason },
                group[count - 1].result,
            );
        }
        Ok(())
    }

    /// Gives the reason why it is no longer too.
    fn longest_group<'k>(&self, kernels: &'k [Ahead]) -> (Option<Found<'k>>, Reason) {
        let Some(cache_bytes) = self.stage_of(&kernels[0]).device().engine.cache_bytes() else {
            return (None, Reason::NoBands);
        };
        let machine = Machine { threads: if self.may_use_threads { thread_count() } else { 1 }, cache_bytes };
        let is_small = |kernel: &Ahead| {
            machine.holds(kernel.executable().interface().outputs[0].size(self.steps[kernel.steps[0]].cells()))
        };
        let kernels = &kernels[..kernels.len().min(MOST_KERNELS)];
        // Steps that are small may still come before one that is not, as a row's maximum does.
        if kernels[..kernels.len() - 1].iter().all(is_small) {
            return (None, Reason::Small);
        }
        let (mut members, mut reason) = (Vec::new(), Reason::TooManySteps);
        for (position, kernel) in kernels.iter().enumerate() {
            let Some(member) = kernel.as_member(&kernels[..position]) else {
                reason = Reason::WholeOutputs;
                break;
            };
            members.push(member);
            if !reads_nearby(&members) {
                members.pop();
                reason = Reason::FarReads;
                break;
            }
        }
        while members.len() > 1 {
            let (group, inner) = (&kernels[..members.len()], &kernels[..members.len() - 1]);
            let steps = || group.iter().flat_map(|kernel| &kernel.steps).map(|step| &self.steps[*step]);
            if let Some(kernel) = inner.iter().find(|kernel| !self.is_read_only_by(kernel.result, steps())) {
                reason = if self.is_wanted(kernel.result) { Reason::Returned } else { Reason::NeededLater };
            } else if inner.iter().all(is_small) {
                reason = Reason::Small;
            } else {
                let spares = || std::mem::take(&mut *lock(&self.memo.spare_windows));
                match schedule(&members, machine)
                    .map(|schedule| (schedule, Windows::new(&members, machine.threads, spares())))
                {
                    Ok((schedule, Some(windows))) => return (Some(Found { members, schedule, windows }), reason),
                    Ok((_, None)) => reason = Reason::NoMemory,
                    Err(no_gain) => reason = Reason::NoGain(no_gain),
                }
            }
            members.pop();
        }
        (None, reason)
    }

    fn memory_of(&self, kernel: &Ahead) -> Vec<Option<Memory<'a>>> {
        kernel
            .places
            .iter()
            .map(|place| place.and_then(|(value, position)| self.values[value][position].memory.clone()))
            .collect()
    }

    fn run_alone(&mut self, kernel: &Ahead) -> Result<()> {
        let selected = Selected {
            kernel: self.stage_of(kernel).kernel().expect("a stretch has no blocks"),
            variant: kernel.variant.clone(),
            params: &kernel.params,
        };
        for (value, position) in kernel.places.iter().flatten() {
            self.upload(*value, *position, selected.kernel.device)?;
        }
        let memory = self.memory_of(kernel);
        self.execute(&self.steps[kernel.steps[0]], &selected, &as_inputs(&memory), kernel.result).map(drop)
    }

    /// Gives the size of a band.
    fn run_group(&mut self, kernels: &[Ahead], Found { members, schedule, windows }: Found) -> Result<[usize; 3]> {
        let memory: Vec<_> = kernels.iter().map(|kernel| self.memory_of(kernel)).collect();
        let bands = Bands {
            members: &members,
            executables: kernels.iter().map(Ahead::executable).collect(),
            inputs: memory.iter().map(|memory| as_inputs(memory)).collect(),
            schedule,
            stop: self.stop,
        };
        let (last, member) = (&kernels[kernels.len() - 1], &members[members.len() - 1]);
        let (interface, step) = (last.executable().interface(), &self.steps[last.steps[0]]);
        let (name, output) = (&interface.output_names[0], &interface.outputs[0]);
        let item = match output.reduce {
            Some(reduction) => {
                let mut parts = vec![0f64; member.rows().div_ceil(schedule.band)];
                bands.run(&windows, bytemuck::cast_slice_mut(&mut parts))?;
                Item::number(
                    name,
                    parts.into_iter().fold(reduction.identity(), |all, part| reduction.combine(all, part)),
                )
            }
            None => {
                Item::result(name, output, step, self.store(last, member.bytes(), |bytes| bands.run(&windows, bytes))?)
            }
        };
        *self.value_mut(last.result) = vec![item];
        *lock(&self.memo.spare_windows) = windows.into_spares();

        let mut tile = last.size();
        tile[member.axis()] = schedule.band.min(member.rows());
        Ok(tile)
    }

    /// Has `fill` write the kernel's result. Gives its texture, unless it has gone to the caller's array.
    fn store(
        &mut self,
        kernel: &Ahead,
        size: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Option<Texture>> {
        if let Target::Host(bytes) = self.target(kernel.result, 0, size) {
            prefer_huge_pages(bytes);
            return fill(bytes).map(|()| None);
        }
        let device = self.stage_of(kernel).device();
        let mut storage = device.engine.allocate(size).map_err(Failure::into_error)?;
        fill(storage.on_host_mut().expect("the CPU engine's textures are on the host"))?;
        Ok(Some(Texture { device, storage: storage.into() }))
    }

    fn stage_of(&self, kernel: &Ahead) -> &'p Stage {
        &self.stages[self.steps[kernel.steps[0]].stage]
    }
}

/// A buffer that has no memory is no input, or is made by another kernel of the group.
fn as_inputs<'m>(memory: &'m [Option<Memory>]) -> Few<Input<'m>> {
    memory.iter().map(|memory| memory.as_ref().map_or(Input::Host(&[]), Memory::as_input)).collect()
}
