//! The devices of this process. Each is opened when it is first wanted, and then stays open.

use super::reference::Reference;
use crate::cpu::CpuEngine;
use crate::engine::{Attempt, Engine, Failure, Input, Phase, Storage};
use crate::error::{Code, Result};
use crate::headless::{self, Adapter, Capabilities, INSTALL_HINT};
use std::path::Path;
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
    pub id: Option<String>,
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
            let (engine, identity) = (self.adapter.open()?, &self.adapter.identity);
            let Capabilities { renderer, is_software, .. } = engine.capabilities();
            // WSL2's GPU is reached through Direct3D, from Mesa's software device.
            let is_software = *is_software || (identity.is_mesa_software && !renderer.starts_with("D3D12"));
            let kind = if is_software { DeviceKind::Software } else { DeviceKind::Hardware };
            Ok(Device { kind, name: renderer.clone(), id: identity.id().map(String::from), engine: Box::new(engine) })
        };
        self.opened.get_or_init(open).as_ref().map_err(String::as_str)
    }

    /// Software drivers are slow to load, and so stay closed in a search for hardware.
    fn may_be_hardware(&self) -> bool {
        !self.adapter.identity.is_mesa_software || Path::new("/dev/dxg").exists()
    }

    /// A context would take memory on a GPU that may be another job's. So one that EGL can name stays closed.
    fn listing(&'static self) -> Option<Listing> {
        let identity = &self.adapter.identity;
        let Some(name) = identity.name.clone().filter(|_| !identity.is_mesa_software) else {
            return self.open().ok().map(|device| Listing { candidate: Some(self), ..Listing::of(device) });
        };
        Some(Listing { kind: DeviceKind::Hardware, name, id: identity.id().map(String::from), candidate: Some(self) })
    }
}

/// A device that may not be open yet.
pub struct Listing {
    pub kind: DeviceKind,
    pub name: String,
    pub id: Option<String>,
    /// The CPU engine has none.
    candidate: Option<&'static Candidate>,
}

impl Listing {
    fn of(device: &Device) -> Listing {
        Listing { kind: device.kind, name: device.name.clone(), id: device.id.clone(), candidate: None }
    }

    fn open(&self) -> Result<&'static Device> {
        let refused = |problem| {
            Code::Device.error(format!("EGL could not make a context on {} ({problem}). {INSTALL_HINT}", self.name))
        };
        self.candidate.map_or_else(cpu, |candidate| candidate.open().map_err(refused))
    }
}

static CANDIDATES: LazyLock<std::result::Result<Vec<Candidate>, String>> = LazyLock::new(|| {
    Ok(headless::adapters()?.into_iter().map(|adapter| Candidate { adapter, opened: OnceLock::new() }).collect())
});

impl From<CpuEngine> for Device {
    fn from(engine: CpuEngine) -> Self {
        Device { kind: DeviceKind::Cpu, name: engine.name(), id: None, engine: Box::new(engine) }
    }
}

pub(super) fn cpu() -> Result<&'static Device> {
    static CPU: LazyLock<Result<Device>> = LazyLock::new(|| CpuEngine::new().map(Device::from));
    CPU.as_ref().map_err(Clone::clone)
}

/// The first GL device of `kind`, or why there is none.
fn find_gl(kind: DeviceKind) -> std::result::Result<&'static Device, String> {
    let mut problems = Vec::new();
    for candidate in
        CANDIDATES.as_ref()?.iter().filter(|candidate| kind == DeviceKind::Software || candidate.may_be_hardware())
    {
        match candidate.open() {
            Ok(device) if device.kind == kind => return Ok(device),
            Ok(_) => {}
            Err(problem) => problems.push(problem),
        }
    }
    Err(if problems.is_empty() {
        let hidden =
            std::env::var("CUDA_VISIBLE_DEVICES").map(|list| format!(", with CUDA_VISIBLE_DEVICES set to \"{list}\""));
        format!("EGL has only software rendering{}", hidden.unwrap_or_default())
    } else {
        format!("EGL could not make a context ({})", problems.join("; "))
    })
}

/// Hardware first, then software GL, then the CPU engine.
pub fn devices() -> Vec<Listing> {
    let gl = CANDIDATES.iter().flatten().filter_map(Candidate::listing);
    let mut devices: Vec<Listing> = gl.chain(cpu().ok().map(Listing::of)).collect();
    devices.sort_by_key(|device| device.kind);
    devices
}

/// By its id, or by a part of its name. An open device has its driver's name for it, which may be longer than EGL's.
fn find_named(text: &str) -> Option<Result<&'static Device>> {
    let (all, is_in) = (devices(), |name: &str| name.to_lowercase().contains(&text.to_lowercase()));
    let by_id =
        all.iter().find(|listing| listing.candidate.is_some_and(|candidate| candidate.adapter.identity.has_id(text)));
    let listed = by_id.or_else(|| all.iter().find(|listing| is_in(&listing.name)));
    listed.map(Listing::open).or_else(|| all.iter().flat_map(Listing::open).find(|device| is_in(&device.name)).map(Ok))
}

/// Gives the device, and the reason if it is not a GPU.
pub fn choose(request: &Request) -> Result<(&'static Device, Option<String>)> {
    static REFERENCE: LazyLock<Device> = LazyLock::new(|| Device {
        kind: DeviceKind::Reference,
        name: "IR interpreter".into(),
        id: None,
        engine: Box::new(Reference),
    });
    let missing =
        |what: &str, problem: String| Code::Device.error(format!("no {what} was found: {problem}. {INSTALL_HINT}"));
    let asked_for = |device: &'static Device| {
        (device, (device.kind != DeviceKind::Hardware).then(|| "this device was asked for".into()))
    };
    let among_all = |found: Option<Result<&'static Device>>, wanted: String| {
        found.transpose()?.map(asked_for).ok_or_else(|| {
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
        Request::Index(index) => among_all(devices().get(*index).map(Listing::open), index.to_string()),
        Request::Name(part) => among_all(find_named(part), format!("with \"{part}\" as its id or in its name")),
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

    /// It runs the probes, if no kernel has.
    pub fn quirks(&self) -> Result<Vec<&'static str>> {
        self.engine.quirks().map(|quirks| quirks.names()).map_err(Failure::into_error)
    }

    pub fn has_float64(&self) -> bool {
        self.engine.features().float64
    }

    /// As `Engine::in_one_trip`.
    pub(super) fn in_one_trip<R: Send>(&self, most_work: f64, work: impl FnOnce() -> R + Send) -> R {
        let (mut work, mut result) = (Some(work), None);
        self.engine.in_one_trip(most_work, &mut || result = work.take().map(|work| work()));
        result.expect("the engine has done the work")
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
