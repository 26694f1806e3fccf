//! RGBA pixels as a PNG file.

use super::values::Bytes;
use super::{Status, guarded};
use crate::error::Code;
use napi::bindgen_prelude::*;
use napi_derive::napi;

#[napi]
pub fn encode_png(pixels: Bytes, width: u32, height: u32) -> Result<Buffer, Status> {
    let encode = || {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.get())?;
        writer.finish().map(|()| file.into())
    };
    guarded(|| encode().map_err(|error| Code::Argument.error(format!("the picture cannot become a PNG: {error}"))))
}
