//! What to prefetch while rows are transposed into a panel.
//!
//! A step takes a few bytes of each of its rows at a time, and the processor cannot follow that many rows. So for each
//! byte that is packed, one byte of the next step's rows is asked for. Memory gives them fastest in their own order.

use super::Request;

/// In bytes. What is fetched further ahead would leave the second cache again before its use.
const FURTHEST: usize = 256 << 10;
/// How far ahead in its own rows a step fetches, in bytes, if the next step's are too far away.
const ALONG_LONG_ROWS: isize = 512;

/// Distances are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub enum Ahead {
    Nothing,
    /// The bytes that are this far after those being packed.
    Shifted(isize),
    /// One run of memory, which starts this far after the request's first element.
    InOrder(isize),
}

/// The part of its rows that has been packed from a buffer so far.
#[derive(Clone, Copy)]
pub struct Columns {
    first: usize,
    end: usize,
}

impl Columns {
    pub const NONE: Columns = Columns { first: usize::MAX, end: 0 };

    /// Takes in a request that lies inside its buffer, whose elements have `size` bytes.
    pub fn ahead_of(&mut self, request: &Request, size: usize) -> Ahead {
        let (lanes, row_length) = (request.lanes as usize, request.by_lane.unsigned_abs() as usize);
        if lanes * row_length * size > FURTHEST {
            return Ahead::Shifted(ALONG_LONG_ROWS);
        }
        let next_step = request.by_lane as isize * (lanes * size) as isize;
        let column = request.offset as usize % row_length.max(1);
        *self = Columns { first: self.first.min(column), end: self.end.max(column + request.iterations as usize) };
        // Fetching whole rows is a waste where much of each is never read.
        if request.by_lane < 0 || 8 * (self.end - self.first) < 7 * row_length {
            return Ahead::Shifted(next_step);
        }
        // The requests for the earlier columns have fetched `column` elements for each lane.
        Ahead::InOrder(next_step + (column * (lanes - 1) * size) as isize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For 32 bytes from each of 8 rows that have 64.
    fn ahead_at(columns: &mut Columns, offset: i32) -> Ahead {
        let request = Request { lanes: 8, offset, by_lane: 64, by_iteration: 1, iterations: 32, ..Request::default() };
        columns.ahead_of(&request, 1)
    }

    #[test]
    fn whole_rows_are_fetched_in_order() {
        let mut columns = Columns::NONE;
        let found = [0, 32, 512, 544].map(|offset| ahead_at(&mut columns, offset));
        // The second step's two requests reach bytes 1024 and 1280, which start the halves of the third step.
        assert_eq!(found[2..], [Ahead::InOrder(1024 - 512), Ahead::InOrder(1280 - 544)]);
    }

    #[test]
    fn unread_halves_of_rows_are_not_fetched() {
        let mut columns = Columns::NONE;
        assert_eq!([0, 512].map(|offset| ahead_at(&mut columns, offset)), [Ahead::Shifted(512); 2]);
    }
}
