//! Long work goes to the device a slice at a time, so that it can be stopped, other calls get their
//! turn, and no watchdog resets the device.

use std::time::Duration;

const AIM: Duration = Duration::from_millis(20);
/// Cheap cells say nothing of those that follow, so a slice never gets much larger than the first.
const MOST_GROWTH: usize = 16;

/// Counts are of work groups.
pub struct Slices {
    groups: [usize; 3],
    /// The most that one dispatch may have.
    limits: [usize; 3],
    done: usize,
    least: usize,
    quota: usize,
}

/// The first group of a dispatch, and its size.
pub type Part = ([usize; 3], [usize; 3]);

impl Slices {
    pub fn new(groups: [usize; 3], limits: [usize; 3], most_work_in_group: f64, is_software: bool) -> Self {
        // The work that takes some milliseconds, and the groups that keep the device busy.
        let (budget, busy) = if is_software { (5e7, crate::engine::cores()) } else { (2e10, 1024) };
        let least = ((budget / most_work_in_group) as usize).max(busy);
        Slices { groups, limits, done: 0, least, quota: least }
    }

    pub fn total(&self) -> usize {
        self.groups.iter().product()
    }

    pub fn is_done(&self) -> bool {
        self.done == self.total()
    }

    /// The dispatches of the next slice: boxes that follow each other in row-major order.
    pub fn take(&mut self) -> Vec<Part> {
        let ([width, height, _], end) = (self.groups, self.total().min(self.done.saturating_add(self.quota)));
        let mut parts = Vec::new();
        while self.done < end {
            let first = [self.done % width, self.done / width % height, self.done / width / height];
            let (mut size, mut left) = ([1; 3], end - self.done);
            for axis in 0..3 {
                size[axis] = left.clamp(1, self.limits[axis].min(self.groups[axis] - first[axis]));
                left = if size[axis] == self.groups[axis] { left / size[axis] } else { 0 };
            }
            self.done += size.iter().product::<usize>();
            parts.push((first, size));
        }
        parts
    }

    pub fn learn(&mut self, last_took: Duration) {
        let factor = AIM.div_duration_f64(last_took).min(4.0);
        self.quota = ((self.quota as f64 * factor) as usize).clamp(self.least, self.least.saturating_mul(MOST_GROWTH));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_is_dispatched_once_and_within_the_limits() {
        for (groups, limits) in
            [([7, 5, 3], [99; 3]), ([7, 5, 3], [4, 2, 2]), ([1, 40, 2], [9, 7, 1]), ([3, 1, 50], [3, 1, 8])]
        {
            for quota in [1, 2, 6, 7, 20, 36, 1000] {
                let (mut slices, mut seen) = (Slices { groups, limits, done: 0, least: quota, quota }, Vec::new());
                while !slices.is_done() {
                    for ([x, y, z], size) in slices.take() {
                        assert!(size.iter().zip(limits).all(|(size, limit)| *size <= limit));
                        let rows = (z..z + size[2]).flat_map(|z| (y..y + size[1]).map(move |y| z * groups[1] + y));
                        seen.extend(rows.flat_map(|row| (x..x + size[0]).map(move |x| row * groups[0] + x)));
                    }
                }
                assert_eq!(seen, (0..slices.total()).collect::<Vec<_>>());
            }
        }
    }
}
