//! The devices of this process. Each is opened when it is first wanted, and then stays open.

use super::reference::Reference;
use crate::cpu::CpuEngine;
use crate::engine::{Attempt, Engine, Input, Phase, Storage};
use crate::error::{Code, Result};
use crate::headless::{self, Adapter, INSTALL_HINT};
use std::sync::{LazyLock, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    Hardware,
    Software,
    Cpu,
    /// The IR interpreter, which tests compare the engines with.
    Reference,
}

pub struct Device {
    pub kind: DeviceKind,
    pub name: String,
    pub(super) engine: Box<dyn Engine>,
}

#[derive(Clone, Debug)]
pub enum Request {
    /// A hardware GPU if there is one, or else the CPU engine.
    Best,
    Cpu,
    AnyGl,
    Hardware,
    Index(usize),
    Name(String),
    /// These two are for tests. The second is a new CPU engine, as `CpuEngine::for_target` makes it.
    Reference,
    Target(String, Option<usize>),
}

struct Candidate {
    adapter: Adapter,
    opened: OnceLock<std::result::Result<Device, String>>,
}

impl Candidate {
    fn open(&self) -> std::result::Result<&Device, &str> {
        let open = || {
            let engine = self.adapter.open()?;
            let capabilities = engine.capabilities();
            let kind = if self.adapter.is_surely_software || capabilities.is_software {
                DeviceKind::Software
            } else {
                DeviceKind::Hardware
            };
            Ok(Device { kind, name: capabilities.renderer.clone(), engine: Box::new(engine) })
        };
        self.opened.get_or_init(open).as_ref().map_err(String::as_str)
    }
}

static CANDIDATES: LazyLock<std::result::Result<Vec<Candidate>, String>> = LazyLock::new(|| {
    Ok(headless::adapters()?.into_iter().map(|adapter| Candidate { adapter, opened: OnceLock::new() }).collect())
});

impl From<CpuEngine> for Device {
    fn from(engine: CpuEngine) -> Self {
        Device { kind: DeviceKind::Cpu, name: engine.name(), engine: Box::new(engine) }
    }
}

pub(super) fn cpu() -> Result<&'static Device> {
    static CPU: LazyLock<Result<Device>> = LazyLock::new(|| CpuEngine::new().map(Device::from));
    CPU.as_ref().map_err(Clone::clone)
}

/// The first GL device of `kind`, or why there is none. Software drivers are slow to load, and
/// so stay closed in a search for hardware.
fn find_gl(kind: DeviceKind) -> std::result::Result<&'static Device, String> {
    let mut problems = Vec::new();
    for candidate in CANDIDATES
        .as_ref()?
        .iter()
        .filter(|candidate| kind == DeviceKind::Software || !candidate.adapter.is_surely_software)
    {
        match candidate.open() {
            Ok(device) if device.kind == kind => return Ok(device),
            Ok(_) => {}
            Err(problem) => problems.push(problem),
        }
    }
    Err(if problems.is_empty() {
        "EGL has only software rendering".into()
    } else {
        format!("EGL could not make a context ({})", problems.join("; "))
    })
}

/// Hardware first, then software GL, then the CPU engine.
pub fn devices() -> Vec<&'static Device> {
    let gl = CANDIDATES.iter().flatten().filter_map(|candidate| candidate.open().ok());
    let mut devices: Vec<&Device> = gl.chain(cpu().ok()).collect();
    devices.sort_by_key(|device| device.kind);
    devices
}

/// Gives the device, and the reason if it is not a GPU.
pub fn choose(request: &Request) -> Result<(&'static Device, Option<String>)> {
    static REFERENCE: LazyLock<Device> = LazyLock::new(|| Device {
        kind: DeviceKind::Reference,
        name: "IR interpreter".into(),
        engine: Box::new(Reference),
    });
    let missing =
        |what: &str, problem: String| Code::Device.error(format!("no {what} was found: {problem}. {INSTALL_HINT}"));
    let asked_for = |device: &'static Device| {
        (device, (device.kind != DeviceKind::Hardware).then(|| "this device was asked for".into()))
    };
    let among_all = |found: Option<&'static Device>, wanted: String| {
        found.map(asked_for).ok_or_else(|| {
            let names: Vec<String> =
                devices().iter().enumerate().map(|(index, device)| format!("{index}: {}", device.name)).collect();
            Code::Device.error(format!("there is no device {wanted}. The devices are {}", names.join(", ")))
        })
    };
    match request {
        Request::Cpu => cpu().map(asked_for),
        Request::Target(name, cache_bytes) => {
            Ok(asked_for(Box::leak(Box::new(CpuEngine::for_target(name, *cache_bytes)?.into()))))
        }
        Request::Reference => Ok(asked_for(&REFERENCE)),
        Request::Index(index) => among_all(devices().get(*index).copied(), index.to_string()),
        Request::Name(part) => {
            let found = devices().into_iter().find(|device| device.name.to_lowercase().contains(&part.to_lowercase()));
            among_all(found, format!("with \"{part}\" in its name"))
        }
        Request::Best | Request::AnyGl | Request::Hardware => match (find_gl(DeviceKind::Hardware), request) {
            (Ok(device), _) => Ok((device, None)),
            (Err(problem), Request::Hardware) => Err(missing("hardware GPU", problem)),
            (Err(problem), _) => {
                let device = match request {
                    Request::Best => cpu()?,
                    _ => find_gl(DeviceKind::Software).map_err(|problem| missing("GL device", problem))?,
                };
                Ok((device, Some(format!("no hardware GPU was found: {problem}"))))
            }
        },
    }
}

impl Device {
    pub fn limits(&self) -> Vec<(&'static str, usize)> {
        self.engine.limits()
    }

    /// The freed memory that is kept for reuse, here and on the host.
    pub fn pooled_bytes(&self) -> usize {
        let on_host = cpu().map_or(0, |cpu| cpu.engine.pooled_bytes());
        on_host + if self.kind == DeviceKind::Cpu { 0 } else { self.engine.pooled_bytes() }
    }

    pub fn has_float64(&self) -> bool {
        self.engine.features().float64
    }

    pub(super) fn copy_of(&self, source: Input) -> Attempt<Box<dyn Storage>> {
        let mut storage = self.engine.allocate(source.size())?;
        Phase::Copying.time(|| storage.copy_from(source))?;
        Ok(storage)
    }

    /// Where a kernel goes that this device cannot run.
    pub(super) fn other_engine(&self) -> Result<&'static Device> {
        choose(if self.kind == DeviceKind::Cpu { &Request::AnyGl } else { &Request::Cpu }).map(|(device, _)| device)
    }
}
