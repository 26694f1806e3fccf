//! EGL's devices, through glutin. This is how a GPU is reached with no display server.

use super::Adapter;
use super::context::{Api, Context};
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Robustness, Version};
use glutin::display::GlDisplay;
use std::sync::Arc;

/// Empty if there is no libEGL, or it cannot list devices.
pub fn adapters() -> Vec<Adapter> {
    let adapter = |device: Device| Adapter {
        is_surely_software: device.extensions().contains("EGL_MESA_device_software"),
        connect: Arc::new(move |api| connect(&device, api).map_err(|error| error.to_string())),
    };
    Device::query_devices().into_iter().flatten().map(adapter).collect()
}

fn connect(device: &Device, api: Api) -> glutin::error::Result<Context> {
    // SAFETY: no native display is passed, so there is none that must outlive this one.
    let display = unsafe { Display::with_device(device, None) }?;
    // The display belongs to the whole process, and dropping it could terminate it for all.
    let display = Box::leak(Box::new(display));
    let (config_api, context_api) = match api {
        Api::Desktop => (config::Api::OPENGL, ContextApi::OpenGl(Some(Version::new(4, 3)))),
        Api::Es => (config::Api::GLES3, ContextApi::Gles(Some(Version::new(3, 1)))),
    };
    let template = ConfigTemplateBuilder::new()
        .with_api(config_api)
        .with_surface_type(ConfigSurfaceTypes::empty())
        .with_depth_size(0)
        .with_stencil_size(0);
    // SAFETY: neither the template nor the attributes name a native window.
    let context = unsafe {
        let config = display.find_configs(template.build())?.next().ok_or(glutin::error::ErrorKind::BadConfig)?;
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
