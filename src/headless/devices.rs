//! EGL's devices, through glutin. This is how a GPU is reached with no display server.

use super::Adapter;
use super::context::{Api, Context};
use super::identity::{Identity, uuid_text};
use super::surfaceless::{self, Egl};
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Robustness, Version};
use glutin::display::{AsRawDisplay, GlDisplay, RawDisplay};
use std::error::Error;
use std::ffi::c_void;
use std::path::Path;
use std::sync::Arc;

/// Empty if there is no libEGL, or it cannot list devices.
pub fn adapters() -> Vec<Adapter> {
    let Ok(egl) = surfaceless::load(None) else { return Vec::new() };
    let adapter = |device: Device| Adapter {
        identity: identity(egl, &device),
        connect: Arc::new(move |api| connect(egl, &device, api).map_err(|error| error.to_string())),
    };
    Device::query_devices().into_iter().flatten().map(adapter).collect()
}

fn identity(egl: &Egl, device: &Device) -> Identity {
    // Linux links each DRM node to its device, whose name is its PCI address if it has one.
    let node = device.drm_device_node_path().and_then(Path::file_name);
    let link = node.and_then(|node| Path::new("/sys/class/drm").join(node).join("device").read_link().ok());
    let address = link.and_then(|link| Some(link.file_name()?.to_str()?.to_string()));
    Identity {
        name: device.name().filter(|name| !name.is_empty()).map(String::from),
        uuid: uuid(egl, device).map(uuid_text),
        pci_address: address.filter(|address| address.contains(':')),
        is_cuda_device: device.extensions().contains("EGL_NV_device_cuda"),
        is_mesa_software: device.extensions().contains("EGL_MESA_device_software"),
    }
}

fn uuid(egl: &Egl, device: &Device) -> Option<[u8; 16]> {
    const DEVICE_UUID: i32 = 0x335C;
    type QueryBinary =
        unsafe extern "system" fn(*const c_void, name: i32, room: i32, value: *mut u8, size: *mut i32) -> u32;
    let query = egl
        .get_proc_address("eglQueryDeviceBinaryEXT")
        .filter(|_| device.extensions().contains("EGL_EXT_device_persistent_id"))?;
    let (mut bytes, mut size) = ([0; 16], 0);
    // SAFETY: the device has the extension, which gives the function this type. It writes no more than it is given room for.
    let is_given = unsafe {
        let query = std::mem::transmute::<extern "system" fn(), QueryBinary>(query);
        query(device.raw_device(), DEVICE_UUID, 16, bytes.as_mut_ptr(), &mut size) != 0
    };
    (is_given && size == 16).then_some(bytes)
}

fn connect(egl: &'static Egl, device: &Device, api: Api) -> Result<Context, Box<dyn Error>> {
    // SAFETY: no native display is passed, so there is none that must outlive this one.
    let display = unsafe { Display::with_device(device, None) }?;
    // The display belongs to the whole process, and dropping it could terminate it for all.
    let display = Box::leak(Box::new(display));
    if let (Api::Es, RawDisplay::Egl(raw)) = (api, display.raw_display()) {
        // glutin asks to hear of resets only together with robust access, which ES refuses.
        // SAFETY: it is an initialized EGL display, and is never terminated.
        return surfaceless::context_on(egl, unsafe { khronos_egl::Display::from_ptr(raw.cast_mut()) }, api);
    }
    let context_api = ContextApi::OpenGl(Some(Version::new(4, 3)));
    let template = ConfigTemplateBuilder::new()
        .with_api(config::Api::OPENGL)
        .with_surface_type(ConfigSurfaceTypes::empty())
        .with_depth_size(0)
        .with_stencil_size(0);
    // SAFETY: neither the template nor the attributes name a native window.
    let context = unsafe {
        let config = display.find_configs(template.build())?.next().ok_or("the driver has no such configuration")?;
        let create = |robustness| {
            let attributes = ContextAttributesBuilder::new().with_context_api(context_api).with_robustness(robustness);
            display.create_context(&config, &attributes.build(None))
        };
        // Only a context that asks is told of a reset, but not every driver lets it ask.
        create(Robustness::RobustLoseContextOnReset).or_else(|_| create(Robustness::NotRobust))?
    };
    let context = context.make_current_surfaceless()?;
    // SAFETY: the context is current on this thread, and stays so.
    Ok(unsafe { Context::load(context, |name| display.get_proc_address(name)) })
}
