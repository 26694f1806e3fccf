//! Cuts the output of a stacked body into rectangles. They are tall, because the rows of a tile share
//! what they read, and its panels are packed once for all of them.

use super::lanes::Plan;
use std::ops::Range;

/// What each row reads by itself is read again for every strip, and should stay in cache between them.
const TALLEST: usize = 512;

/// A rectangle of cells. Its rows follow each other along the plan's `stack_axis`.
pub struct Tile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Row `n` of the tile's plane is row `origin + n * pitch` of the output.
    origin: usize,
    pitch: usize,
}

impl Tile {
    pub fn in_output(&self, row: usize) -> usize {
        self.origin + row * self.pitch
    }
}

/// One axis in parts. The last takes what is left over too, so that none is smaller than a step.
#[derive(Clone, Copy)]
struct Parts {
    total: usize,
    each: usize,
}

impl Parts {
    fn count(self) -> usize {
        (self.total / self.each).max(1)
    }

    fn get(self, index: usize) -> Range<usize> {
        index * self.each..if index + 1 == self.count() { self.total } else { (index + 1) * self.each }
    }
}

pub struct Tiles {
    columns: Parts,
    rows: Parts,
    planes: usize,
    is_along_z: bool,
    /// Whether the next tile is below the last. Where a tile is one step wide, that one has the same panels.
    goes_down: bool,
}

impl Tiles {
    /// About `wanted` tiles, or more if they would have over `most_cells` each.
    pub fn new([length, y, z]: [usize; 3], step: Plan, wanted: usize, most_cells: usize) -> Tiles {
        let is_along_z = step.stack_axis == 2;
        let (rows, planes) = if is_along_z { (z, y) } else { (y, z) };
        let cells = (length * rows * planes / wanted).clamp(1, most_cells);
        let height = (cells / step.lanes).min(rows).clamp(1, TALLEST).next_multiple_of(step.rows);
        let width = (cells / height).max(1).next_multiple_of(step.lanes);
        Tiles {
            columns: Parts { total: length, each: width },
            rows: Parts { total: rows, each: height },
            planes,
            is_along_z,
            goes_down: width == step.lanes,
        }
    }

    pub fn count(&self) -> usize {
        self.columns.count() * self.rows.count() * self.planes
    }

    pub fn get(&self, index: usize) -> Tile {
        let (across, down) = (self.columns.count(), self.rows.count());
        let (plane, index) = (index / (across * down), index % (across * down));
        let (band, column) =
            if self.goes_down { (index % down, index / down) } else { (index / across, index % across) };
        let rows = self.rows.get(band);
        let (origin, pitch) = if self.is_along_z { (plane, self.planes) } else { (plane * self.rows.total, 1) };
        Tile { rows, columns: self.columns.get(column), origin, pitch }
    }
}

#[cfg(test)]
mod tests {
    use super::super::lanes::Layout;
    use super::*;

    #[test]
    fn tiles_cover_each_cell_once() {
        for shape @ [length, rows, planes] in
            [[1, 1, 1], [31, 7, 3], [33, 9, 2], [1000, 3, 1], [40, 777, 2], [70, 3, 19]]
        {
            for (wanted, stack_axis) in [(1, 1), (7, 1), (7, 2), (64, 1), (100_000, 1), (100_000, 2)] {
                let step = Plan { layout: Layout::Along(0), lanes: 32, rows: 8, stack_axis, is_interior: true };
                let tiles = Tiles::new(shape, step, wanted, 5000);
                let mut visits = vec![0; length * rows * planes];
                for tile in (0..tiles.count()).map(|index| tiles.get(index)) {
                    for row in tile.rows.clone().map(|row| tile.in_output(row)) {
                        tile.columns.clone().for_each(|column| visits[row * length + column] += 1);
                    }
                }
                assert!(visits.iter().all(|count| *count == 1), "{shape:?} in {wanted}");
            }
        }
    }
}
