//! Runs a group of steps on the CPU engine, band by band. `compiler::schedule` explains the idea.

use crate::compiler::schedule::{Duty, Member, Schedule, duties};
use crate::cpu::run_on_threads;
use crate::engine::{Call, Destination, Executable, Failure, Few, Input, Stop, lock};
use crate::error::Result;
use memmap2::MmapMut;
use std::ops::Range;
use std::sync::Mutex;

/// Windows start this much further into their page each, so that they do not share the cache's sets.
const STAGGER: usize = 5 * 64;

/// A thread's few rows of one step's result.
///
/// A kernel is compiled for the whole array, and may read anywhere in it for lanes whose results it
/// drops. So the rows lie in the middle of a mapping twice the array's size, and the array is the
/// part of that mapping which puts them at their places. The pages that are never written take no memory.
struct Window {
    mapping: MmapMut,
    /// Where the first of `rows` is.
    middle: usize,
    rows: Range<usize>,
}

impl Window {
    /// `spares` has mappings that earlier groups used. Their pages need no faulting in.
    fn new(member: &Member, position: usize, spares: &mut Vec<MmapMut>) -> Option<Window> {
        let middle = member.bytes().next_multiple_of(4096) + position * STAGGER;
        let spare = spares.iter().position(|spare| spare.len() == middle + member.bytes());
        let mapping = spare.map(|index| spares.swap_remove(index)).or_else(|| {
            let mapping = MmapMut::map_anon(middle + member.bytes()).ok()?;
            #[cfg(target_os = "linux")]
            let _ = mapping.advise(memmap2::Advice::NoHugePage);
            Some(mapping)
        })?;
        Some(Window { mapping, middle, rows: 0..0 })
    }

    /// Where in the mapping the whole array would be.
    fn array(&self, member: &Member) -> Range<usize> {
        let start = self.middle - self.rows.start * member.row_bytes();
        start..start + member.bytes()
    }

    /// Moves the rows that stay to the front.
    fn slide(&mut self, Duty { needed, first_new, .. }: &Duty, pitch: usize) {
        let kept = (first_new - needed.start) * pitch;
        if kept > 0 {
            let from = (needed.start - self.rows.start) * pitch;
            self.mapping[self.middle..].copy_within(from..from + kept, 0);
        }
        self.rows = needed.clone();
    }
}

pub struct Bands<'a> {
    pub members: &'a [Member<'a>],
    /// These two are by member. An input that another member makes is a placeholder.
    pub executables: Vec<&'a (dyn Executable + 'static)>,
    pub inputs: Vec<Few<Input<'a>>>,
    pub schedule: Schedule,
    pub stop: &'a Stop,
}

/// For each thread, one for every member but the last.
pub struct Windows(Vec<Mutex<Vec<Window>>>);

impl Windows {
    /// `None` if the process may not have that much address space.
    pub fn new(members: &[Member], threads: usize, mut spares: Vec<MmapMut>) -> Option<Windows> {
        let inner = members[..members.len() - 1].iter().enumerate();
        let mut of_thread = || {
            inner.clone().map(|(position, member)| Window::new(member, position, &mut spares)).collect::<Option<_>>()
        };
        (0..threads).map(|_| of_thread().map(Mutex::new)).collect::<Option<_>>().map(Windows)
    }

    pub fn into_spares(self) -> Vec<MmapMut> {
        self.0.iter().flat_map(|windows| std::mem::take(&mut *lock(windows))).map(|window| window.mapping).collect()
    }
}

impl Bands<'_> {
    pub fn run(&self, Windows(windows): &Windows, result: &mut [u8]) -> Result<()> {
        let schedule = self.schedule;
        let stripes = Mutex::new(self.cut(0..self.last().rows(), result, |rows| schedule.stripe(rows)));
        let next_stripe = || lock(&stripes).next();
        run_on_threads(windows.len(), &|thread| {
            let mut windows = lock(&windows[thread]);
            let outcome = std::iter::from_fn(next_stripe).try_for_each(|(rows, bytes)| {
                self.cut(rows, bytes, |_| schedule.band)
                    .try_for_each(|(rows, bytes)| self.run_band(rows, &mut windows, bytes))
            });
            outcome.unwrap_or_else(|error| self.stop.request(error));
        });
        self.stop.check()
    }

    fn last(&self) -> &Member<'_> {
        &self.members[self.members.len() - 1]
    }

    /// Cuts `rows` of the result, which `bytes` has, into runs. `height` gets the rows that are left.
    fn cut<'b>(
        &self,
        mut rows: Range<usize>,
        mut bytes: &'b mut [u8],
        height: impl Fn(usize) -> usize,
    ) -> impl Iterator<Item = (Range<usize>, &'b mut [u8])> {
        std::iter::from_fn(move || {
            let run = rows.start..rows.end.min(rows.start + height(rows.len()));
            rows.start = run.end;
            let size = self.last().result_bytes(run.len());
            let part = match self.last().is_upside_down {
                true => bytes.split_off_mut(bytes.len() - size..),
                false => bytes.split_off_mut(..size),
            };
            (!run.is_empty()).then(|| (run, part.expect("the result has room for all rows")))
        })
    }

    fn run_band(&self, band: Range<usize>, windows: &mut [Window], result: &mut [u8]) -> Result<()> {
        let held: Vec<Range<usize>> = windows.iter().map(|window| window.rows.clone()).collect();
        for (index, duty) in
            duties(self.members, band, &held).iter().enumerate().filter(|(_, duty)| !duty.needed.is_empty())
        {
            self.stop.check()?;
            let (member, (earlier, later)) = (&self.members[index], windows.split_at_mut(index));
            let mut inputs: Few<Input> = self.inputs[index].iter().copied().collect();
            for (buffer, producer) in &member.producers {
                let window = &earlier[*producer];
                inputs[*buffer] = Input::Host(&window.mapping[window.array(&self.members[*producer])]);
            }
            let pitch = member.row_bytes();
            later.first_mut().into_iter().for_each(|window| window.slide(duty, pitch));
            for rows in duty.to_make() {
                let room = later.first_mut().map_or(&mut *result, |window| {
                    let array = window.array(member);
                    &mut window.mapping[array][rows.start * pitch..rows.end * pitch]
                });
                let (outputs, stop) = (&mut [Destination::Host(room)], self.stop);
                let call = Call {
                    params: member.params,
                    inputs: &inputs,
                    outputs,
                    uniforms: &[],
                    stop,
                    late_status: None,
                    may_use_threads: false,
                };
                let cells = rows.start * member.row_cells()..rows.end * member.row_cells();
                self.executables[index].run_part(call, cells).map_err(Failure::into_error)?;
            }
        }
        Ok(())
    }
}
