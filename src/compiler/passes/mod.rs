//! Transformations from IR to IR. They know nothing of JavaScript's syntax or of any engine.

mod bounds;
mod dead_code;
mod expand;
mod guard;
mod hoist;
mod inline;
mod mul_add;
mod narrow;
mod promote;
mod rewrite;
mod simplify;
pub mod strands;
mod sweep;
mod wide;

pub use bounds::{check_bounds, checked_fetch, flat_offset};
pub use expand::expand;
pub use guard::guard_loops;
pub use hoist::{Hoisted, hoist};
pub use inline::{has_channels, inline};
pub use mul_add::join_mul_adds;
pub use narrow::narrow;
pub use promote::promote;
pub use rewrite::{Mapping, Rewrite, map_values, rebuild};
pub use simplify::simplify;
pub use sweep::Sweep;
