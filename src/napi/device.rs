use super::{Status, guarded};
use crate::runtime::{self, DeviceKind, Request};
use napi::{Either, Result};
use napi_derive::napi;
use std::collections::BTreeMap;

#[napi(object)]
pub struct DeviceInfo {
    pub kind: String,
    pub name: String,
    pub id: Option<String>,
    pub reason: Option<String>,
    pub has_doubles: bool,
    pub limits: BTreeMap<String, f64>,
}

#[napi(object)]
pub struct Listing {
    pub kind: String,
    pub name: String,
    pub id: Option<String>,
}

fn name_of(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Hardware => "hardware",
        DeviceKind::Software => "software",
        DeviceKind::Cpu | DeviceKind::Reference => "cpu",
    }
}

impl DeviceInfo {
    pub fn of(device: &runtime::Device, reason: Option<String>) -> Self {
        let (kind, id) = (name_of(device.kind).into(), device.id.clone());
        let limits = device.limits().into_iter().map(|(name, limit)| (name.into(), limit as f64)).collect();
        DeviceInfo { kind, name: device.name.clone(), id, reason, has_doubles: device.has_float64(), limits }
    }
}

#[napi]
pub struct Device {
    pub(super) device: &'static runtime::Device,
    reason: Option<String>,
}

#[napi]
impl Device {
    fn choose(request: &Request) -> Result<Self, Status> {
        // A device has threads, which would crash if the last Worker to use the addon unloaded it.
        napi::bindgen_prelude::retain_current_module_for_unload_safety();
        guarded(|| runtime::choose(request)).map(|(device, reason)| Device { device, reason })
    }

    /// Takes the values of the `device` setting.
    #[napi(factory)]
    pub fn open(setting: Option<Either<u32, String>>) -> Result<Self, Status> {
        Device::choose(&match setting {
            None => Request::Best,
            Some(Either::A(index)) => Request::Index(index as usize),
            Some(Either::B(name)) => match name.as_str() {
                "cpu" => Request::Cpu,
                "gl" => Request::AnyGl,
                "hardware" => Request::Hardware,
                _ => Request::Name(name),
            },
        })
    }

    #[napi(factory)]
    pub fn interpreter() -> Result<Self, Status> {
        Device::choose(&Request::Reference)
    }

    #[napi(factory)]
    pub fn for_target(name: String, cache_bytes: Option<u32>) -> Result<Self, Status> {
        Device::choose(&Request::Target(name, cache_bytes.map(|bytes| bytes as usize)))
    }

    #[napi]
    pub fn list() -> Result<Vec<Listing>, Status> {
        napi::bindgen_prelude::retain_current_module_for_unload_safety();
        let listings = || {
            runtime::devices().into_iter().map(|each| Listing {
                kind: name_of(each.kind).into(),
                name: each.name,
                id: each.id,
            })
        };
        guarded(|| Ok(listings().collect()))
    }

    #[napi]
    pub fn quirks(&self) -> Result<Vec<&'static str>, Status> {
        guarded(|| self.device.quirks())
    }

    #[napi(catch_unwind)]
    pub fn pooled_bytes(&self) -> f64 {
        self.device.pooled_bytes() as f64
    }

    #[napi(catch_unwind)]
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::of(self.device, self.reason.clone())
    }
}
