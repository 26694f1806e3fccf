//! RGBA pixels as a PNG file.

use super::values::Bytes;
use super::{Status, guarded};
use crate::error::Code;
use napi::bindgen_prelude::*;
use napi_derive::napi;

/// `depth` is 8 or 16.
#[napi]
pub fn encode_png(pixels: Bytes, width: u32, height: u32, depth: u32) -> Result<Buffer, Status> {
    let encode = |samples: &[u8]| {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_depth(if depth == 16 { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(samples)?;
        writer.finish().map(|()| file.into())
    };
    guarded(|| {
        let mut samples = pixels.as_input().to_host()?;
        if depth == 16 {
            let pairs = samples.to_mut().as_chunks_mut::<2>().0;
            pairs.iter_mut().for_each(|pair| *pair = u16::from_ne_bytes(*pair).to_be_bytes());
        }
        encode(&samples).map_err(|error| Code::Argument.error(format!("the picture cannot become a PNG: {error}")))
    })
}
