//! What glutin cannot reach, through khronos-egl: Mesa's surfaceless platform, a libEGL at a
//! path that the user names, and an ES context that hears of resets.

use super::Adapter;
use super::context::{Api, Context};
use khronos_egl as egl;
use std::error::Error;
use std::ffi::{CStr, OsString};
use std::sync::Arc;

const PLATFORM_SURFACELESS_MESA: egl::Enum = 0x31DD;
/// Before EGL 1.5, ES had a name of its own for this attribute. Some drivers still take only that.
const RESET_NOTIFICATION_EXT: egl::Int = 0x3138;
/// Windows and macOS have none. A `libEGL.dll` on the search path is some other program's, and is not to be trusted.
const SYSTEM_LIBRARY: Option<&str> =
    if cfg!(any(windows, target_vendor = "apple")) { None } else { Some("libEGL.so.1") };

pub type Egl = egl::DynamicInstance<egl::EGL1_5>;

pub fn load(library: Option<OsString>) -> Result<&'static Egl, String> {
    let library = library.or(SYSTEM_LIBRARY.map(OsString::from));
    let library = library.ok_or("this system has no libEGL of its own, and GPURS_LIBEGL names none")?;
    // SAFETY: the library is the system's EGL or the one that the user chose, and it is never unloaded.
    let loaded = unsafe { Egl::load_required_from_filename(library) };
    Ok(Box::leak(Box::new(loaded.map_err(|error| format!("libEGL could not be loaded ({error})"))?)))
}

pub fn adapter(library: Option<OsString>) -> Result<Adapter, String> {
    let egl = load(library)?;
    Ok(Adapter {
        identity: Default::default(),
        connect: Arc::new(|api| connect(egl, api).map_err(|error| error.to_string())),
    })
}

struct Handle(&'static Egl, egl::Display, egl::Context);

impl Drop for Handle {
    fn drop(&mut self) {
        // It is dropped because it is broken, so a failure says nothing new.
        _ = self.0.make_current(self.1, None, None, None);
        _ = self.0.destroy_context(self.1, self.2);
    }
}

fn connect(egl: &'static Egl, api: Api) -> Result<Context, Box<dyn Error>> {
    let extensions = egl.query_string(None, egl::EXTENSIONS).unwrap_or_default().to_string_lossy();
    // SAFETY: the default display is not a pointer to anything.
    let display = unsafe {
        match extensions.contains("EGL_MESA_platform_surfaceless") {
            true => egl.get_platform_display(PLATFORM_SURFACELESS_MESA, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])?,
            false => egl.get_display(egl::DEFAULT_DISPLAY).ok_or("libEGL found no driver")?,
        }
    };
    egl.initialize(display)?;
    context_on(egl, display, api)
}

pub fn context_on(egl: &'static Egl, display: egl::Display, api: Api) -> Result<Context, Box<dyn Error>> {
    let (name, bit, [major, minor]) = match api {
        Api::Desktop => (egl::OPENGL_API, egl::OPENGL_BIT, [4, 3]),
        Api::Es => (egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, [3, 1]),
    };
    egl.bind_api(name)?;
    let config = egl
        .choose_first_config(display, &[egl::SURFACE_TYPE, 0, egl::RENDERABLE_TYPE, bit, egl::NONE])?
        .ok_or("the driver has no such configuration")?;
    let create = |more: &[egl::Int]| {
        let attributes = [&[egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor], more, &[egl::NONE]];
        egl.create_context(display, config, None, &attributes.concat())
    };
    // Only a context that asks is told of a reset, but not every driver lets it ask.
    let context = create(&[egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, egl::LOSE_CONTEXT_ON_RESET]);
    let context = context.or_else(|_| create(&[RESET_NOTIFICATION_EXT, egl::LOSE_CONTEXT_ON_RESET]));
    let handle = Handle(egl, display, context.or_else(|_| create(&[]))?);
    egl.make_current(display, None, None, Some(handle.2))?;
    let address = |name: &CStr| {
        egl.get_proc_address(&name.to_string_lossy()).map_or(std::ptr::null(), |function| function as *const _)
    };
    // SAFETY: the context is current on this thread, and stays so.
    Ok(unsafe { Context::load(handle, address) })
}
