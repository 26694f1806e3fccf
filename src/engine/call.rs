//! One run of a compiled program, and the check that keeps generated code inside its buffers.

use super::{Attempt, Destination, Executable, Failure, Input, LateStatus, Stop, Uniform};
use crate::compiler::ir::{Buffer, BufferKind, Extent, Interface, ParamId};
use crate::error::{Code, Error, Result};
use std::ops::Range;

const MAX_ELEMENTS: u32 = i32::MAX as u32;

pub struct Call<'a, 'd> {
    pub params: &'a [f64],
    pub inputs: &'a [Input<'a>],
    /// The results, and then the words of each shared buffer, which the run changes in place of its input.
    pub outputs: &'a mut [Destination<'d>],
    pub uniforms: &'a [Uniform],
    pub stop: &'a Stop,
    pub late_status: Option<&'a LateStatus>,
    pub may_use_threads: bool,
}

/// The product of `extents`, each of which must be whole and at least `least`.
#[inline]
pub fn element_count(extents: impl IntoIterator<Item = f64>, least: u32) -> Result<usize> {
    let mut count = 1u64;
    for extent in extents {
        let length = extent as u32;
        if f64::from(length) != extent || length < least || length > MAX_ELEMENTS {
            return Err(bad_length(extent));
        }
        count = count.saturating_mul(length.into());
    }
    if count > MAX_ELEMENTS.into() { Err(bad_length(count as f64)) } else { Ok(count as usize) }
}

#[cold]
fn bad_length(length: f64) -> Error {
    match length > MAX_ELEMENTS.into() {
        true => Code::Limit.error(format!("an array has {length} elements; the limit is {MAX_ELEMENTS}")),
        false => Code::Argument.error(format!("{length} is not the length of an array")),
    }
}

impl Call<'_, '_> {
    pub fn size(&self) -> [usize; 3] {
        ParamId::OUTPUT_SIZE.map(|size| self.params[size.index()] as u32 as usize)
    }

    #[inline]
    fn bytes_of(&self, buffer: &Buffer) -> Result<usize> {
        let length = |extent: &Extent| match *extent {
            Extent::Fixed(length) => f64::from(length),
            Extent::Param(param) => self.params[param.index()],
        };
        Ok(element_count(buffer.extents.iter().map(length), 0)? * buffer.element.size())
    }

    /// Whether the parameters are in the ranges that the program was compiled for, and every buffer
    /// has the size that they state. With `part`, the outputs hold only those cells.
    fn fits(&self, interface: &Interface, part: Option<&Range<usize>>) -> Result<bool> {
        let mut ranges = interface.params.iter().zip(self.params);
        if interface.params.len() != self.params.len()
            || !ranges.all(|(range, param)| range.includes(*param) || (range.nan && param.is_nan()))
        {
            return Ok(false);
        }
        let cells = element_count(self.params[..3].iter().copied(), 1)?;
        if let Some(part) = part {
            // A picture's rows are stored last first, so only whole ones of a single plane are together in memory.
            let [width, _, depth] = self.size();
            let is_together =
                !interface.outputs[0].pixels || (depth == 1 && part.start % width == 0 && part.end % width == 0);
            if part.end > cells || !is_together {
                return Ok(false);
            }
        }
        let cells = part.map_or(cells, Range::len);
        let rows = if interface.reduces_rows { cells / self.size()[0] } else { 1 };
        let mut destinations = self.outputs.iter();
        let mut fits = interface.outputs.iter().all(|output| {
            let size = output.size(cells) * if output.reduce.is_some() { rows } else { 1 };
            destinations.next().is_some_and(|destination| destination.holds(size, output.element.size()))
        });
        for (index, buffer) in interface.buffers.iter().enumerate() {
            fits &= match buffer.kind {
                BufferKind::Input => self.inputs.get(index).map(|input| input.size()) == Some(self.bytes_of(buffer)?),
                BufferKind::Shared => {
                    let bytes = self.bytes_of(buffer)?;
                    destinations.next().is_some_and(|destination| destination.holds(bytes, 4))
                }
                _ => true,
            };
        }
        Ok(fits && destinations.next().is_none())
    }
}

impl Destination<'_> {
    fn holds(&self, size: usize, alignment: usize) -> bool {
        match self {
            Destination::Host(bytes) => bytes.len() == size && bytes.as_ptr().addr() & (alignment - 1) == 0,
            Destination::Stored(storage) => storage.size() == size,
            Destination::Words(words) => size_of_val(*words) == size,
        }
    }
}

#[cold]
fn misfit() -> Failure {
    Code::Argument.error("an array changed its size, or was detached, while the arguments were being read").into()
}

/// The only safe ways to run a program.
impl dyn Executable {
    pub fn run(&self, call: Call<'_, '_>) -> Attempt<()> {
        if !call.fits(self.interface(), None)? {
            return Err(misfit());
        }
        // SAFETY: the call has just been checked against this program's interface.
        unsafe { self.run_unchecked(call) }
    }

    /// Makes only `cells`, on this thread. The call's output holds just those, or the number that they reduce to.
    pub fn run_part(&self, call: Call<'_, '_>, cells: Range<usize>) -> Attempt<()> {
        if self.footprints().is_none() || !call.fits(self.interface(), Some(&cells))? {
            return Err(misfit());
        }
        // SAFETY: both conditions have just been checked.
        unsafe { self.run_part_unchecked(call, cells) }
    }
}
