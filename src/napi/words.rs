//! Reads the lists of numbers in which `lib/run/words.js` describes calls and plans.

use super::values::Bytes;
use crate::error::{Code, Error, Result};
use crate::runtime::{Cells, Container, Element, Few, InputType};
use std::time::Duration;

pub struct Words<'a>(&'a [f64]);

#[cold]
pub fn malformed() -> Error {
    Code::Argument.error("the description of the call is malformed")
}

/// 0 and `Infinity` are no limit.
pub fn duration(milliseconds: f64) -> Option<Duration> {
    (milliseconds > 0.0).then(|| Duration::try_from_secs_f64(milliseconds / 1000.0).ok())?
}

impl<'a> Words<'a> {
    pub fn of(bytes: &'a Bytes) -> Result<Self> {
        bytes.as_numbers().map(Words).ok_or_else(malformed)
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [f64]> {
        self.0.split_off(..count).ok_or_else(malformed)
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        self.0.split_off_first().copied().ok_or_else(malformed)
    }

    #[inline]
    pub fn index(&mut self) -> Result<usize> {
        Ok(self.number()? as i64 as usize)
    }

    /// A count, and then as many of what `read` reads.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.index()?).map(|_| read(self)).collect()
    }

    /// `lib/data/operands.js` makes these codes.
    #[inline]
    pub fn input_type(&mut self) -> Result<InputType> {
        use Element::*;
        let code = self.index()?;
        let (low, rank, cells) = (code % 8, code / 8 % 8, code / 64 % 8);
        let containers = [Container::Typed, Container::Clamped, Container::Plain, Container::Booleans];
        let container = containers.get(code / 512).copied().ok_or_else(malformed)?;
        let cells = match (rank, cells) {
            (0, _) => {
                let scalars = [InputType::Number, InputType::Boolean, InputType::Unusable];
                return scalars.get(low).copied().ok_or_else(malformed);
            }
            (1..=4, 0) => Cells::Numbers,
            (1..=4, 1) => Cells::Vectors,
            (1..=4, 2) => Cells::Flat,
            (3..=4, 3..=6) => Cells::Pixels { channels: cells - 2 },
            _ => return Err(malformed()),
        };
        Ok(InputType::Array { element: [I8, U8, I16, U16, I32, U32, F32, F64][low], rank, cells, container })
    }

    /// The types of a call's inputs, which it adds to `types`, and then its parameters.
    #[inline]
    pub fn signature(&mut self, types: &mut Few<InputType>) -> Result<&'a [f64]> {
        for _ in 0..self.index()? {
            types.push(self.input_type()?);
        }
        let count = self.index()?;
        self.take(count)
    }
}
