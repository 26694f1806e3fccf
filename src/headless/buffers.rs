//! Storage buffers, and the textures that are made of them.

use super::context::{Capabilities, Context, Garbage, GlThread};
use crate::compiler::ir::Element;
use crate::engine::{Attempt, Failure, Storage, zeroed};
use crate::error::{Code, Result};
use glow::HasContext;
use std::sync::Arc;

/// The binding point for transfers, which no shader sees.
const TRANSFER: u32 = glow::COPY_WRITE_BUFFER;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub name: glow::Buffer,
    /// Shaders read whole words, and element 0 even of an empty array.
    pub capacity: usize,
}

impl Capabilities {
    pub fn check_size(&self, bytes: usize) -> Attempt<()> {
        match bytes <= self.max_buffer_bytes {
            true => Ok(()),
            false => Err(Failure::Unsupported(format!(
                "an array has {bytes} bytes; the device's limit for one buffer is {}",
                self.max_buffer_bytes
            ))),
        }
    }
}

impl Context {
    pub fn acquire(&mut self, bytes: usize) -> Result<Buffer> {
        let capacity = bytes.max(8).next_multiple_of(4);
        if let Some(name) = self.spares.take(capacity) {
            return Ok(Buffer { name, capacity });
        }
        // SAFETY: the context is current, and no memory of ours is passed.
        unsafe {
            let name = self.gl.create_buffer().map_err(|message| Code::Device.error(message))?;
            self.gl.bind_buffer(TRANSFER, Some(name));
            self.gl.buffer_data_size(TRANSFER, capacity as i32, glow::DYNAMIC_COPY);
            self.check(&format!("allocating {bytes} bytes")).inspect_err(|_| self.gl.delete_buffer(name))?;
            Ok(Buffer { name, capacity })
        }
    }

    pub fn release(&mut self, buffer: Buffer) {
        for name in self.spares.put(buffer.capacity, buffer.name) {
            // SAFETY: the context is current, and nothing else holds a spare buffer.
            unsafe { self.gl.delete_buffer(name) };
        }
    }

    /// Shows `buffer` through the buffer texture of `unit`.
    pub fn bind_sampled(&self, unit: u32, element: Element, buffer: Buffer) {
        let format = match element {
            Element::I8 => glow::R8I,
            Element::U8 => glow::R8UI,
            Element::I16 => glow::R16I,
            Element::U16 => glow::R16UI,
            Element::F32 => glow::R32F,
            _ => glow::R32I,
        };
        // SAFETY: the context is current, and the buffer is one of its own.
        unsafe {
            self.gl.active_texture(glow::TEXTURE0 + unit);
            self.gl.bind_texture(glow::TEXTURE_BUFFER, Some(self.views[unit as usize]));
            (self.tex_buffer.expect("desktop GL has buffer textures"))(
                glow::TEXTURE_BUFFER,
                format,
                buffer.name.0.get(),
            );
        }
    }

    pub fn write(&self, buffer: Buffer, bytes: &[u8]) {
        // SAFETY: the context is current, and GL copies `bytes` before it returns.
        unsafe {
            self.gl.bind_buffer(TRANSFER, Some(buffer.name));
            self.gl.buffer_sub_data_u8_slice(TRANSFER, 0, bytes);
        }
    }

    pub fn read(&self, buffer: Buffer, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the context is current, and a mapping that succeeds has the length asked for.
        let is_intact = unsafe {
            self.gl.bind_buffer(TRANSFER, Some(buffer.name));
            let mapped = self.gl.map_buffer_range(TRANSFER, 0, bytes.len() as i32, glow::MAP_READ_BIT);
            if !mapped.is_null() {
                bytes.copy_from_slice(std::slice::from_raw_parts(mapped, bytes.len()));
                self.gl.unmap_buffer(TRANSFER);
            }
            !mapped.is_null()
        };
        self.check("reading a result")?;
        if is_intact { Ok(()) } else { Err(Code::Device.error("the GL driver could not map a result")) }
    }
}

pub struct GlStorage {
    pub thread: Arc<GlThread>,
    pub buffer: Buffer,
    bytes: usize,
}

impl GlStorage {
    pub fn new(thread: Arc<GlThread>, bytes: usize) -> Attempt<Self> {
        thread.capabilities.check_size(bytes)?;
        Ok(GlStorage { buffer: thread.run(|context| context.acquire(bytes))?, thread, bytes })
    }
}

impl Storage for GlStorage {
    fn size(&self) -> usize {
        self.bytes
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.thread.run(|context| context.read(self.buffer, bytes))
    }

    fn clear(&mut self) -> Result<()> {
        let zeros = zeroed(self.bytes)?;
        self.thread.run(|context| {
            context.write(self.buffer, &zeros);
            context.check("clearing a texture")
        })
    }
}

impl Drop for GlStorage {
    fn drop(&mut self) {
        self.thread.discard(Garbage::Buffer(self.buffer));
    }
}
