//! Chooses devices, keeps compiled programs, and falls back. It knows nothing of Node.

mod assumptions;
mod devices;
mod kernel;
mod plan;
mod reference;
mod selected;
mod tasks;
mod texture;
mod watch;

pub use crate::compiler::front::{FunctionSource, Module, NativeSource, Source, native_signature};
pub use crate::compiler::ir::{Element, Reduction};
pub use crate::compiler::{Cells, Format, InputType, Options, Precision, with_deep_stack};
pub use crate::engine::{Few, Input, Stop, Uniform};
pub use devices::{Device, DeviceKind, Request, choose, devices};
pub use kernel::Kernel;
pub use plan::{Item, Outcome, Plan, Stage, Step};
pub use selected::{Selected, Target};
pub use tasks::Task;
pub use texture::Texture;
pub use watch::Watch;
