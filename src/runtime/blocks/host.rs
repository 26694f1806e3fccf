//! A block on the CPU engine.

use super::{Flat, Made, Task};
use crate::cpu::blocks::{Crew, Mask, argsort, gather, scan, sort, top_k};
use crate::cpu::prefer_huge_pages;
use crate::engine::Failure;
use crate::error::Result;
use crate::runtime::devices::cpu;
use crate::runtime::run::Run;
use crate::runtime::{Target, Texture};

impl Run<'_, '_> {
    pub(super) fn on_host(&mut self, task: Task, values: Flat) -> Result<Vec<Made>> {
        let crew = Crew { stop: self.stop, may_use_threads: self.may_use_threads };
        let (format, length) = (values.format, values.len());
        let (element, size) = (format.element, format.element.size());
        // Shared memory is copied, since a sort counts on its elements staying as they are.
        let values = &*values.input.to_host()?;
        let only = match task {
            Task::Scan { is_exclusive } => {
                self.fill(0, length, size, |sums| scan(format, values, is_exclusive, sums, crew))
            }
            Task::Sort => self.fill(0, length, size, |sorted| sort(element, values, sorted, crew)),
            Task::Argsort => self.fill(0, length, 4, |order| argsort(element, values, order, crew)),
            Task::Filter { mask } => {
                let mask = Mask::of(mask.format.element, &mask.input.to_host()?, crew)?;
                self.fill(0, mask.count(), size, |kept| mask.apply(element, values, kept, crew))
            }
            Task::TopK { k } => {
                let best = top_k(element, values, k, crew)?;
                let indices = self.fill(0, best.len(), 4, |indices| {
                    indices.copy_from_slice(bytemuck::cast_slice(&best));
                    Ok(())
                })?;
                let picked = self.fill(1, best.len(), size, |picked| {
                    gather(element, values, &best, picked);
                    Ok(())
                })?;
                return Ok(vec![indices, picked]);
            }
        };
        Ok(vec![only?])
    }

    /// Finds room for the result's array at `position`, and has `work` fill it.
    fn fill(
        &mut self,
        position: usize,
        length: usize,
        element_size: usize,
        work: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<Made> {
        if let Target::Host(bytes) = self.target(self.values.len(), position, length * element_size) {
            prefer_huge_pages(bytes);
            return work(bytes).map(|()| Made { length, texture: None });
        }
        let device = cpu()?;
        let mut storage = device.engine.allocate(length * element_size).map_err(Failure::into_error)?;
        work(storage.on_host_mut().expect("the CPU engine's memory is the host's"))?;
        Ok(Made { length, texture: Some(Texture { device, storage: storage.into() }) })
    }
}
