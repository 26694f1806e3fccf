//! Finds the steps of a plan that can run as one group, and runs them so.
//!
//! A group is consecutive steps whose results, but for the last, nothing after the group uses. None
//! of them can fail or change an array, so neither the order of their cells nor skipping some shows.

use super::bands::{Bands, Windows};
use super::item::{Item, Memory};
use super::kernel::Variant;
use super::plan::{Run, Stage, Step};
use super::{DeviceKind, Selected, Target, Texture, Watch};
use crate::compiler::schedule::{LEAST_CELLS, Member, reads_nearby, schedule};
use crate::cpu::{prefer_huge_pages, thread_count};
use crate::engine::{Executable, Failure, Few, Input};
use crate::error::Result;
use std::sync::Arc;

/// Each step of a group has its own rows in cache.
const MOST_STEPS: usize = 16;

/// A step that could be in a group.
struct Candidate<'a> {
    /// It has been compiled for the CPU engine.
    variant: Arc<Variant>,
    params: Vec<f64>,
    /// By buffer. `None` is the result of an earlier candidate.
    memory: Vec<Option<Memory<'a>>>,
    /// As in `Member`.
    producers: Vec<(usize, usize)>,
}

impl Candidate<'_> {
    fn executable(&self) -> &(dyn Executable + 'static) {
        self.variant.on_own_device().expect("a candidate has been compiled")
    }

    fn as_member(&self) -> Member<'_> {
        let executable = self.executable();
        Member {
            footprints: executable.footprints().expect("a candidate can run in parts"),
            params: &self.params,
            cell_bytes: executable.interface().outputs[0].cell_size(),
            work: executable.most_work(),
            producers: self.producers.clone(),
        }
    }

    fn inputs(&self) -> Few<Input<'_>> {
        self.memory.iter().map(|memory| memory.as_ref().map_or(Input::Host(&[]), Memory::as_input)).collect()
    }
}

impl<'a> Run<'a> {
    /// Runs a group from the first of `steps` on, if there is one, and gives how many steps it had.
    pub fn group(&mut self, steps: &[Step], stages: &[Stage], watch: Watch) -> Result<Option<usize>> {
        let steps = &steps[..steps.len().min(MOST_STEPS)];
        // Looking ahead would show in the time of smaller steps.
        let is_large = |step: &Step| step.first_params[..3].iter().product::<f64>() >= LEAST_CELLS as f64;
        if !steps[..steps.len() - 1].iter().any(is_large) {
            return Ok(None);
        }
        let first_result = self.values.len();
        let candidates = self.candidates(steps, stages);
        let members: Vec<Member> = candidates.iter().map(Candidate::as_member).collect();
        let threads = if watch.may_use_threads { thread_count() } else { 1 };
        let found = (2..=members.len()).rev().filter(|count| self.is_closed(&steps[..*count], first_result)).find_map(
            |count| Some((count, schedule(&members[..count], threads)?, Windows::new(&members[..count], threads)?)),
        );
        // What `candidates` put there stands for results that never exist.
        let Some((count, schedule, windows)) = found else {
            self.values.truncate(first_result);
            return Ok(None);
        };
        self.values.truncate(first_result + count);

        let (candidates, members) = (&candidates[..count], &members[..count]);
        let bands = Bands {
            members,
            executables: candidates.iter().map(Candidate::executable).collect(),
            inputs: candidates.iter().map(Candidate::inputs).collect(),
            schedule,
            stop: watch.stop,
        };
        let (result, size) = (first_result + count - 1, members[count - 1].bytes());
        match self.target(result, 0, size) {
            Target::Host(bytes) => {
                prefer_huge_pages(bytes);
                bands.run(windows, bytes)?;
            }
            Target::Texture(_) => {
                let device = stages[steps[0].stage].kernel.device;
                let mut storage = device.engine.allocate(size).map_err(Failure::into_error)?;
                bands.run(windows, storage.on_host_mut().expect("the CPU engine's textures are on the host"))?;
                self.values[result][0].memory = Some(Memory::Texture(Texture { device, storage: storage.into() }));
            }
        }
        Ok(Some(count))
    }

    /// Whether only these steps use the results of all but the last.
    fn is_closed(&self, steps: &[Step], first_result: usize) -> bool {
        let uses =
            |value: usize| steps.iter().flat_map(|step| &step.inputs).filter(|source| source.value == value).count();
        (first_result..first_result + steps.len() - 1).all(|value| uses(value) == self.uses_left(value))
    }

    /// As many of the first steps as could be in one group. Each adds its result to `values`, with no memory.
    fn candidates(&mut self, steps: &[Step], stages: &[Stage]) -> Vec<Candidate<'a>> {
        let (first_result, mut candidates) = (self.values.len(), Vec::new());
        for step in steps {
            let Some(candidate) = self.candidate(step, &stages[step.stage], first_result) else { break };
            let interface = candidate.executable().interface();
            self.values.push(vec![Item::result(&interface.output_names[0], &interface.outputs[0], step, None)]);
            candidates.push(candidate);
            if !reads_nearby(&candidates.iter().map(Candidate::as_member).collect::<Vec<_>>()) {
                candidates.pop();
                break;
            }
        }
        candidates
    }

    /// A step that has an error is none, and reports it when its turn comes.
    fn candidate(&self, step: &Step, stage: &Stage, first_result: usize) -> Option<Candidate<'a>> {
        // A kernel's own timeout is for its own time.
        if stage.kernel.device.kind != DeviceKind::Cpu || stage.timeout.is_some() {
            return None;
        }
        let (mut types, mut params, mut memory, mut producers) =
            (Few::new(), step.first_params.to_vec(), Vec::new(), Vec::new());
        for source in &step.inputs {
            let item = &self.values[source.value][self.position(source).ok()?];
            types.push(item.ty);
            params.extend(&item.params);
            if source.value >= first_result {
                producers.push((memory.len(), source.value - first_result));
                memory.push(None);
            } else if let Some(own) = &item.memory {
                // Each band would fetch it again from its device.
                if matches!(own.as_input(), Input::Stored(storage) if storage.on_host().is_none()) {
                    return None;
                }
                memory.push(Some(own.clone()));
            }
        }
        let selected = stage.kernel.select(&types, &params).ok()?;
        selected.compile().ok()?;
        let Selected { variant, .. } = selected;
        variant.on_own_device()?.footprints()?;
        Some(Candidate { variant, params, memory, producers })
    }
}
