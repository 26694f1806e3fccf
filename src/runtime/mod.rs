//! Chooses devices, keeps compiled programs, and falls back. It knows nothing of Node.

mod assumptions;
mod bands;
mod blocks;
mod change;
mod devices;
mod groups;
mod item;
mod kernel;
mod layout;
mod memo;
mod messages;
mod plan;
mod ready;
mod reference;
mod report;
mod run;
mod selected;
mod stretch;
mod sweep;
mod tasks;
mod texture;
mod watch;

pub use crate::compiler::front::{
    FunctionSource, Given, GivenObject, Key, Mentions, Module, NativeSource, Node, Source as Sources, Surroundings,
    mentions_of, native_signature, steady_names,
};
pub use crate::compiler::ir::{Element, Reduction};
pub use crate::compiler::{Cells, ColorDepth, Container, Format, InputType, Options, Precision, with_deep_stack};
pub use crate::engine::{Few, Input, Phase, Profile, Stop, Uniform};
pub use blocks::{Block, BlockKind};
pub use devices::{Device, DeviceKind, Request, choose, devices};
pub use item::{Home, Item, Memory};
pub use kernel::Kernel;
pub use memo::Memo;
pub use messages::Printed;
pub use plan::{Contents, Delivery, Outcome, Piece, Plan, Source, Stage, Step, Wanted, Work};
pub use ready::Ready;
pub use selected::{Selected, Target};
pub use tasks::Task;
pub use texture::Texture;
pub use watch::Watch;
