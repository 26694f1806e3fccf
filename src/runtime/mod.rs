//! Chooses devices, keeps compiled programs, and falls back. It knows nothing of Node.

mod assumptions;
mod devices;
mod kernel;
mod reference;
mod selected;
mod texture;

pub use crate::compiler::front::{FunctionSource, Module, NativeSource, Source, native_signature};
pub use crate::compiler::ir::{Element, Output};
pub use crate::compiler::{Cells, InputType, Options, Precision, with_deep_stack};
pub use crate::engine::{Few, Input, Uniform};
pub use devices::{Device, DeviceKind, Request, choose, devices};
pub use kernel::Kernel;
pub use selected::Target;
pub use texture::Texture;
