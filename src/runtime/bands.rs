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
    fn new(member: &Member, position: usize) -> Option<Window> {
        let middle = member.bytes().next_multiple_of(4096) + position * STAGGER;
        let mapping = MmapMut::map_anon(middle + member.bytes()).ok()?;
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        Some(Window { mapping, middle, rows: 0..0 })
    }

    fn as_array(&self, member: &Member) -> &[u8] {
        &self.mapping[self.middle - self.rows.start * member.row_bytes()..][..member.bytes()]
    }

    /// Moves the rows that stay to the front, and gives the room for the new ones.
    fn slide(&mut self, Duty { needed, first_new }: &Duty, pitch: usize) -> &mut [u8] {
        let (bytes, kept) = (&mut self.mapping[self.middle..], (first_new - needed.start) * pitch);
        if kept > 0 {
            let from = (needed.start - self.rows.start) * pitch;
            bytes.copy_within(from..from + kept, 0);
        }
        self.rows = needed.clone();
        &mut bytes[kept..needed.len() * pitch]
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
    pub fn new(members: &[Member], threads: usize) -> Option<Windows> {
        let inner = members[..members.len() - 1].iter().enumerate();
        let of_thread =
            |_| inner.clone().map(|(position, member)| Window::new(member, position)).collect::<Option<_>>();
        (0..threads).map(|thread| of_thread(thread).map(Mutex::new)).collect::<Option<_>>().map(Windows)
    }
}

impl Bands<'_> {
    pub fn run(&self, Windows(windows): Windows, result: &mut [u8]) -> Result<()> {
        let (Schedule { band, stripe }, pitch) = (self.schedule, self.members[self.members.len() - 1].row_bytes());
        let stripes = Mutex::new(result.chunks_mut(stripe * pitch).enumerate());
        let next_stripe = || lock(&stripes).next();
        run_on_threads(windows.len(), &|thread| {
            let mut windows = lock(&windows[thread]);
            let outcome = std::iter::from_fn(next_stripe).try_for_each(|(index, bytes)| {
                let bands = (index * stripe..).step_by(band).zip(bytes.chunks_mut(band * pitch));
                bands.into_iter().try_for_each(|(first, bytes)| {
                    self.run_band(first..first + bytes.len() / pitch, &mut windows, bytes)
                })
            });
            outcome.unwrap_or_else(|error| self.stop.request(error));
        });
        self.stop.check()
    }

    fn run_band(&self, band: Range<usize>, windows: &mut [Window], result: &mut [u8]) -> Result<()> {
        let held: Vec<Range<usize>> = windows.iter().map(|window| window.rows.clone()).collect();
        for (index, duty) in
            duties(self.members, band, &held).iter().enumerate().filter(|(_, duty)| !duty.needed.is_empty())
        {
            self.stop.check()?;
            let (member, (earlier, later)) = (&self.members[index], windows.split_at_mut(index));
            let room = later.first_mut().map_or(&mut *result, |window| window.slide(duty, member.row_bytes()));
            if room.is_empty() {
                continue;
            }
            let mut inputs: Few<Input> = self.inputs[index].iter().copied().collect();
            for (buffer, producer) in &member.producers {
                inputs[*buffer] = Input::Host(earlier[*producer].as_array(&self.members[*producer]));
            }
            let call = Call {
                params: member.params,
                inputs: &inputs,
                outputs: &mut [Destination::Host(room)],
                uniforms: &[],
                stop: self.stop,
                may_use_threads: false,
            };
            let cells = duty.first_new * member.row_cells()..duty.needed.end * member.row_cells();
            self.executables[index].run_part(call, cells).map_err(Failure::into_error)?;
        }
        Ok(())
    }
}
