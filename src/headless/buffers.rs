//! Storage buffers, and the textures that are made of them.

use super::context::Context;
use super::thread::{Garbage, GlThread};
use crate::compiler::ir::Element;
use crate::engine::{Attempt, Failure, Input, Storage};
use crate::error::{Code, Result};
use glow::HasContext;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The binding point for transfers, which no shader sees.
const TRANSFER: u32 = glow::COPY_WRITE_BUFFER;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub name: glow::Buffer,
    /// Shaders read whole words, and element 0 even of an empty array.
    pub capacity: usize,
    pub generation: u64,
}

impl Buffer {
    pub fn check_alive(self, generation: u64) -> Result<Self> {
        match self.generation == generation {
            true => Ok(self),
            false => Err(Code::Device.error("the texture was lost with its GL context. Compute it again")),
        }
    }
}

impl Context {
    pub fn acquire(&mut self, bytes: usize) -> Result<Buffer> {
        let capacity = bytes.max(8).next_multiple_of(4);
        let name = self.spares.take(capacity).map_or_else(|| self.create(capacity), Ok).or_else(|_| {
            let spares = self.spares.take_all();
            self.delete(spares);
            self.create(capacity)
        })?;
        Ok(Buffer { name, capacity, generation: self.generation })
    }

    fn create(&self, capacity: usize) -> Result<glow::Buffer> {
        // SAFETY: the context is current, and no memory of ours is passed.
        unsafe {
            let name = self.gl.create_buffer();
            self.gl.bind_buffer(TRANSFER, name.clone().ok());
            self.gl.buffer_data_size(TRANSFER, capacity as i32, glow::DYNAMIC_COPY);
            self.check(&format!("allocating {capacity} bytes")).inspect_err(|_| self.delete(name.clone()))?;
            name.map_err(|message| Code::Device.error(message))
        }
    }

    fn delete(&self, names: impl IntoIterator<Item = glow::Buffer>) {
        // SAFETY: the context is current, and nothing else holds these buffers.
        names.into_iter().for_each(|name| unsafe { self.gl.delete_buffer(name) });
    }

    pub fn release(&mut self, buffer: Buffer) {
        if buffer.generation == self.generation {
            let evicted = self.spares.put(buffer.capacity, buffer.name);
            self.delete(evicted);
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
            (self.extras.tex_buffer.expect("desktop GL has buffer textures"))(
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

    fn copy(&self, from: Buffer, to: Buffer) {
        // SAFETY: the context is current, and both buffers are its own.
        unsafe {
            self.gl.bind_buffer(glow::COPY_READ_BUFFER, Some(from.name));
            self.gl.bind_buffer(TRANSFER, Some(to.name));
            self.gl.copy_buffer_sub_data(glow::COPY_READ_BUFFER, TRANSFER, 0, 0, to.capacity as i32);
        }
    }

    pub fn read(&self, buffer: Buffer, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the context is current, and a mapping that succeeds has the whole buffer, which
        // is no shorter than `bytes`. GL refuses to map nothing, so it is not just `bytes` that is mapped.
        let is_intact = unsafe {
            self.gl.bind_buffer(TRANSFER, Some(buffer.name));
            let mapped = self.gl.map_buffer_range(TRANSFER, 0, buffer.capacity as i32, glow::MAP_READ_BIT);
            !mapped.is_null() && {
                bytes.copy_from_slice(&std::slice::from_raw_parts(mapped, buffer.capacity)[..bytes.len()]);
                self.extras.unmap_buffer.is_some_and(|unmap| unmap(TRANSFER) != 0)
            }
        };
        self.check("reading a result")?;
        if is_intact {
            Ok(())
        } else {
            Err(Code::Device.error("the GL driver could not map a result, or lost it meanwhile"))
        }
    }
}

pub struct GlStorage {
    thread: Arc<GlThread>,
    pub buffer: Buffer,
    bytes: usize,
}

impl GlStorage {
    pub fn new(thread: Arc<GlThread>, bytes: usize) -> Attempt<Self> {
        thread.capabilities.check_size(bytes)?;
        Ok(GlStorage { buffer: thread.run(|context| Ok(context.acquire(bytes)?))?, thread, bytes })
    }

    /// The buffer of an input that is on the device of `thread` already.
    pub fn resident(input: Input, thread: &Arc<GlThread>) -> Option<Buffer> {
        input
            .stored_as::<GlStorage>()
            .filter(|storage| Arc::ptr_eq(&storage.thread, thread))
            .map(|storage| storage.buffer)
    }

    fn with_buffer(&self, work: impl FnOnce(&Context, Buffer) -> Result<()> + Send) -> Result<()> {
        // There may be no context left to ask.
        self.buffer.check_alive(self.thread.generation.load(Ordering::SeqCst))?;
        self.thread
            .run(|context| Ok(work(context, self.buffer.check_alive(context.generation)?)?))
            .map_err(Failure::into_error)
    }
}

impl Storage for GlStorage {
    fn size(&self) -> usize {
        self.bytes
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.with_buffer(|context, buffer| context.read(buffer, bytes))
    }

    fn copy_from(&mut self, source: Input) -> Result<()> {
        let resident = GlStorage::resident(source, &self.thread);
        let bytes = if resident.is_some() { Default::default() } else { source.to_host()? };
        self.with_buffer(|context, buffer| {
            match resident {
                Some(from) => context.copy(from.check_alive(context.generation)?, buffer),
                None => context.write(buffer, &bytes),
            }
            context.check("filling a texture")
        })
    }
}

impl Drop for GlStorage {
    fn drop(&mut self) {
        self.thread.discard(self.buffer.generation, Garbage::Buffer(self.buffer));
    }
}
