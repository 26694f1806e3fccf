//! The addon's part of `lib/run/stopwatch.js`.

use crate::runtime::{Phase, Profile};
use napi_derive::napi;

/// In milliseconds.
#[napi(object)]
pub struct Phases {
    pub copying: f64,
    pub compiling: f64,
    pub reading_back: f64,
}

/// Gives what this thread's calls have spent since it was last asked, and measures on if `goes_on`.
#[napi(catch_unwind)]
pub fn take_profile(goes_on: bool) -> Phases {
    let profile = if goes_on { Profile::started() } else { Profile::default() }.install();
    let of = |phase| 1000.0 * profile.total(phase).as_secs_f64();
    Phases { copying: of(Phase::Copying), compiling: of(Phase::Compiling), reading_back: of(Phase::ReadingBack) }
}
