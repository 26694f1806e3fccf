//! Takes cells' results to the output buffers.

use super::cell::Place;
use super::dispatch::output_size;
use crate::compiler::ir::*;

/// So many cells fill whole words, whatever their size.
pub const CELLS_OF_WORDS: usize = 4;

/// For elements of four or eight bytes.
pub fn store_cell(
    output: &Output,
    Place { thread: [x, y, z], exists }: Place<'_>,
    numbers: &[Term<'_>],
    buffer: BufferId,
) {
    let (b, [width, height, _]) = (x.builder, output_size(x.builder));
    let row = if output.pixels { height - 1 - y } else { y };
    let first = ((z * height + row) * width + x) * output.width as i32;
    b.only_if(exists, || numbers.iter().zip(0..).for_each(|(number, index)| b.store(buffer, first + index, *number)));
}

/// A shader stores only whole words. So the `invocation` has `CELLS_OF_WORDS` cells that follow each other, and
/// shares no word with another. A buffer is long enough for its last word.
pub fn store_packed<'b>(output: &Output, cells: &[(Place<'b>, Vec<Term<'b>>)], buffer: BufferId, invocation: Term<'b>) {
    let (b, bits) = (invocation.builder, 8 * output.element.size() as i32);
    let numbers: Vec<(Place, Term)> =
        cells.iter().flat_map(|(place, numbers)| numbers.iter().map(|number| (*place, *number))).collect();
    let words = numbers.chunks(4 / output.element.size());
    let first = invocation * words.len() as i32;
    for (parts, index) in words.zip(0..) {
        let shifted =
            parts.iter().zip(0..).map(|((_, number), position)| (*number & ((1 << bits) - 1)) << (position * bits));
        let word = shifted.fold(b.constant(0), |word, part| word | part);
        b.only_if(parts[0].0.exists, || b.store(buffer, first + index, word));
    }
}
