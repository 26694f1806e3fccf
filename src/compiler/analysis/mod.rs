//! What can be known about a program without running it. Nothing here changes IR.

mod demand;
mod fact;
mod footprint;
mod induction;
mod invariance;
mod ranges;
mod transfer;
mod work;

pub use demand::{feeding, params_used_as_integers, rounded_floats, sometimes_whole};
pub use fact::{Fact, Kind};
pub use footprint::Footprints;
pub use invariance::Invariance;
pub use ranges::Ranges;
pub use work::{WorstCase, work};

/// A cell may spend this many iterations in loops that cannot be proved finite.
pub const LOOP_LIMIT: i32 = 1 << 24;
