//! Long work goes to the device a slice at a time, so that it can be stopped, other calls get their
//! turn, and no watchdog resets the device.

use crate::compiler::shader::Dispatch;
use std::time::Duration;

const AIM: Duration = Duration::from_millis(20);

/// The work groups in a slice of one kernel. It starts small, and follows the time that slices take.
#[derive(Clone, Copy)]
pub struct Quota {
    pub groups: usize,
    least: usize,
    pub most: usize,
}

impl Quota {
    /// `least` is sure to be brief. Cheap cells say nothing of those that follow, and so there is a `most`.
    pub fn new(first: usize, least: usize, most: usize) -> Self {
        Quota { groups: first.clamp(1, most), least: least.clamp(1, most), most }
    }

    pub fn learn(&mut self, slice_took: Duration) {
        let factor = AIM.div_duration_f64(slice_took).min(4.0);
        self.groups = ((self.groups as f64 * factor) as usize).clamp(self.least, self.most);
    }
}

/// Counts are of work groups.
pub struct Slices {
    groups: [usize; 3],
    /// The most that one dispatch may have along an axis.
    limit: usize,
    done: usize,
}

impl Slices {
    pub fn new(groups: [usize; 3], limit: usize) -> Self {
        Slices { groups, limit, done: 0 }
    }

    pub fn total(&self) -> usize {
        self.groups.iter().product()
    }

    pub fn is_done(&self) -> bool {
        self.done == self.total()
    }

    /// The dispatches of the next slice: boxes that follow each other in row-major order.
    pub fn take(&mut self, quota: usize) -> Vec<Dispatch> {
        let ([width, height, _], end) = (self.groups, self.total().min(self.done.saturating_add(quota)));
        let mut parts = Vec::new();
        while self.done < end {
            let first = [self.done % width, self.done / width % height, self.done / width / height];
            let (mut size, mut left) = ([1; 3], end - self.done);
            for axis in 0..3 {
                size[axis] = left.clamp(1, self.limit.min(self.groups[axis] - first[axis]));
                left = if size[axis] == self.groups[axis] { left / size[axis] } else { 0 };
            }
            self.done += size.iter().product::<usize>();
            parts.push(Dispatch { first, size });
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_is_dispatched_once_and_within_the_limit() {
        for (groups, limit) in [([7, 5, 3], 99), ([7, 5, 3], 2), ([1, 40, 2], 7), ([3, 1, 50], 8)] {
            for quota in [1, 2, 6, 7, 20, 36, 1000] {
                let (mut slices, mut seen) = (Slices::new(groups, limit), Vec::new());
                while !slices.is_done() {
                    for Dispatch { first: [x, y, z], size } in slices.take(quota) {
                        assert!(size.iter().all(|size| *size <= limit));
                        let rows = (z..z + size[2]).flat_map(|z| (y..y + size[1]).map(move |y| z * groups[1] + y));
                        seen.extend(rows.flat_map(|row| (x..x + size[0]).map(move |x| row * groups[0] + x)));
                    }
                }
                assert_eq!(seen, (0..slices.total()).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn a_quota_grows_by_steps_and_shrinks_at_once() {
        let mut quota = Quota::new(64, 1, 1000);
        let after = [0, 0, 0, 400, 10_000].map(|milliseconds| {
            quota.learn(Duration::from_millis(milliseconds));
            quota.groups
        });
        assert_eq!(after, [256, 1000, 1000, 50, 1]);
    }
}
