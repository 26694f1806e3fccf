//! The interface between the runtime and an engine. Engines never see each other.

mod caches;
mod call;
mod profile;
mod shared;
mod status;
mod stop;

pub use caches::{Once, Spares, lock};
pub use call::{Call, element_count};
pub use profile::{Phase, Profile};
pub use shared::{SharedMemory, update_number};
pub use status::LateStatus;
pub use stop::Stop;

use crate::compiler::Features;
use crate::compiler::analysis::{Footprints, LOOP_LIMIT};
use crate::compiler::ir::{BufferId, Constant, Fault, Interface, Program, Scalar, Site, Trap};
use crate::compiler::shader::Quirks;
use crate::error::{Code, Error, Result};
use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::AtomicI32;

#[derive(Clone, Debug)]
pub enum Failure {
    /// This device cannot run the kernel correctly, though another might. Holds the reason.
    Unsupported(String),
    /// The same, but only for now.
    Unavailable(String),
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Error(error)
    }
}

impl Failure {
    /// For when there is no other device to try.
    pub fn into_error(self) -> Error {
        match self {
            Failure::Unsupported(reason) | Failure::Unavailable(reason) => Code::Device.error(reason),
            Failure::Error(error) => error,
        }
    }
}

/// A list of the arguments or results of one call, which seldom needs the heap.
pub type Few<T> = smallvec::SmallVec<[T; 8]>;

pub type Attempt<T> = std::result::Result<T, Failure>;

pub trait Engine: Send + Sync {
    fn features(&self) -> Features;

    /// For people: each limit by its name in JavaScript.
    fn limits(&self) -> Vec<(&'static str, usize)> {
        Vec::new()
    }

    /// What its driver gets wrong.
    fn quirks(&self) -> Attempt<Quirks> {
        Ok(Quirks::NONE)
    }

    /// Why another engine had better run `program`, though this one can.
    fn objection(&self, _: &Program) -> Attempt<Option<String>> {
        Ok(None)
    }

    /// Whether a pipeline's steps should be fused for it.
    fn fuses_steps(&self) -> bool {
        false
    }

    /// Does `work`, which allocates and runs programs. An engine that has a thread of its own does it there, if
    /// `most_work` is brief, and so saves a trip for each of those. `work` must not wait for another thread.
    fn in_one_trip(&self, _most_work: f64, work: &mut (dyn FnMut() + Send)) {
        work()
    }

    /// The cache that each of its threads has, if a pipeline's steps should run in bands that stay in it.
    fn cache_bytes(&self) -> Option<usize> {
        None
    }

    /// The freed memory that it keeps for reuse.
    fn pooled_bytes(&self) -> usize {
        0
    }

    /// `program` comes from `compiler::optimize`.
    fn compile(&self, program: Program) -> Attempt<Box<dyn Executable>>;

    /// The contents are unspecified until a run fills them.
    fn allocate(&self, bytes: usize) -> Attempt<Box<dyn Storage>>;
}

pub trait Executable: Send + Sync {
    fn interface(&self) -> &Interface;

    /// What it was compiled from, if that can be fused with other programs.
    fn program(&self) -> Option<&Program> {
        None
    }

    /// # Safety
    /// The call must fit `interface`, as `run` checks.
    unsafe fn run_unchecked(&self, call: Call<'_, '_>) -> Attempt<()>;

    /// What its cells read, if it can run in parts: it has one output, changes no array, and cannot fail.
    fn footprints(&self) -> Option<&Footprints> {
        None
    }

    /// # Safety
    /// It must have `footprints`, and the call must fit `interface` and `cells`, as `run_part` checks.
    unsafe fn run_part_unchecked(&self, _: Call<'_, '_>, _cells: Range<usize>) -> Attempt<()> {
        Err(Failure::Unsupported("the engine runs only whole outputs".into()))
    }

    /// Whether a run that is not stopped either changes nothing or gets to its end. If so, it takes
    /// `Destination::Words`. This does all the compiling that the run might need.
    fn is_sure_to_finish(&self, _: &Stop) -> Result<bool> {
        Ok(false)
    }

    /// The most that one cell can take, as `analysis::work` counts.
    fn most_work(&self) -> f64;

    fn explain(&self) -> Result<Explanation>;
}

/// How a kernel runs, for people.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub ir: String,
    /// A shader, or a disassembly.
    pub code: String,
    /// The arrays that are read element by element where neighbouring cells could share a read.
    pub gathers: Vec<String>,
}

/// Memory on a device.
pub trait Storage: Any + Send + Sync {
    fn size(&self) -> usize;

    /// `bytes` has the storage's size.
    fn read(&self, bytes: &mut [u8]) -> Result<()>;

    /// `source` has the storage's size.
    fn copy_from(&mut self, source: Input) -> Result<()>;

    /// The contents, if they are in the host's memory.
    fn on_host(&self) -> Option<&[u8]> {
        None
    }

    fn on_host_mut(&mut self) -> Option<&mut [u8]> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Host(&'a [u8]),
    Shared(SharedMemory<'a>),
    /// It may belong to another engine.
    Stored(&'a dyn Storage),
}

pub enum Destination<'a> {
    Host(&'a mut [u8]),
    /// It always belongs to the engine that runs.
    Stored(&'a mut dyn Storage),
    /// The caller's own array, for `Atomics` to change in place.
    Words(&'a [AtomicI32]),
}

/// The values of a user's GLSL uniform.
#[derive(Clone, Debug, PartialEq)]
pub struct Uniform {
    pub name: String,
    pub is_integer: bool,
    /// The length of each vector in `values`.
    pub width: usize,
    pub values: Vec<f64>,
}

impl<'a> Input<'a> {
    pub fn size(self) -> usize {
        match self {
            Input::Host(bytes) => bytes.len(),
            Input::Shared(memory) => memory.size(),
            Input::Stored(storage) => storage.size(),
        }
    }

    pub fn stored_as<T: Storage>(self) -> Option<&'a T> {
        match self {
            Input::Host(_) | Input::Shared(_) => None,
            Input::Stored(storage) => (storage as &dyn Any).downcast_ref(),
        }
    }

    pub fn to_host(self) -> Result<Cow<'a, [u8]>> {
        match self {
            Input::Host(bytes) => Ok(bytes.into()),
            Input::Stored(storage) if let Some(bytes) = storage.on_host() => Ok(bytes.into()),
            _ => {
                let mut bytes = zeroed(self.size())?;
                self.copy_to(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }

    /// `bytes` has the same size.
    pub fn copy_to(self, bytes: &mut [u8]) -> Result<()> {
        match self {
            Input::Host(own) => bytes.copy_from_slice(own),
            Input::Shared(memory) => memory.copy_to(bytes),
            Input::Stored(storage) => storage.read(bytes)?,
        }
        Ok(())
    }
}

/// The storage of a `Destination`, for the engine that allocated it.
pub fn own<T: Storage>(storage: &mut dyn Storage) -> &mut T {
    (storage as &mut dyn Any).downcast_mut().expect("a destination belongs to the engine that runs")
}

pub fn zeroed(bytes: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes)
        .map_err(|()| Code::Limit.error(format!("out of memory: could not allocate {bytes} bytes")))
}

/// The position of a shared buffer's copy in `Call::outputs`.
pub fn position_of_shared(interface: &Interface, buffer: BufferId) -> usize {
    interface.outputs.len() + interface.shared_buffers().take_while(|shared| *shared != buffer).count()
}

/// A parameter in every type that a program may ask for: `i32`, `f32`, and the halves of an `f64`.
#[inline]
pub fn param_words(value: f64) -> [u32; 4] {
    let bits = value.to_bits();
    [Constant::of(Scalar::I32, value).bits as u32, (value as f32).to_bits(), bits as u32, (bits >> 32) as u32]
}

/// The error for a run that ended with `status`.
pub fn trap_error(interface: &Interface, status: u32, detail: usize) -> Error {
    match interface.sites.get(detail) {
        Some(site) if status == Trap::LoopLimit as u32 => Code::LoopLimit.error(format!(
            "a cell spent {LOOP_LIMIT} iterations in loops that may never end\n{site}\n\
             Check the loop's condition. To run longer, count to a bound or set `loopMaxIterations`."
        )),
        Some(Site { fault: Some(Fault::Fixed(error)), .. }) if status == Trap::Failed as u32 => error.clone(),
        // The runtime has the report, and makes the error from that.
        _ if status == Trap::Reported as u32 => Code::Bounds.error(""),
        _ => Code::Device.error(format!("the device ended the kernel with the unknown status {status}")),
    }
}

/// Follows the container's CPU quota.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
