//! Storage buffers, and the textures that are made of them.

use super::context::Context;
use super::thread::{Garbage, GlThread};
use crate::compiler::ir::Element;
use crate::engine::{Attempt, Failure, Input, Stop, Storage};
use crate::error::{Code, Result};
use glow::HasContext;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// The binding point for transfers, which no shader sees.
const TRANSFER: u32 = glow::COPY_WRITE_BUFFER;

/// Larger results come back in pieces of this size.
const MOST_STAGED: usize = 16 << 20;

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
        let name =
            self.spares.take(capacity).map_or_else(|| self.create(capacity, glow::DYNAMIC_COPY), Ok).or_else(|_| {
                let spares = self.spares.take_all();
                self.delete(spares);
                self.create(capacity, glow::DYNAMIC_COPY)
            })?;
        Ok(Buffer { name, capacity, generation: self.generation })
    }

    fn create(&self, capacity: usize, usage: u32) -> Result<glow::Buffer> {
        // SAFETY: the context is current, and no memory of ours is passed.
        unsafe {
            let name = self.gl.create_buffer();
            self.gl.bind_buffer(TRANSFER, name.clone().ok());
            self.gl.buffer_data_size(TRANSFER, capacity as i32, usage);
            self.check(&format!("allocating {capacity} bytes")).inspect_err(|_| self.delete(name.clone()))?;
            name.map_err(|message| Code::Device.error(message))
        }
    }

    pub fn delete(&self, names: impl IntoIterator<Item = glow::Buffer>) {
        // SAFETY: the context is current, and nothing else holds these buffers.
        names.into_iter().for_each(|name| unsafe { self.gl.delete_buffer(name) });
    }

    pub fn release(&mut self, buffer: Buffer) {
        if buffer.generation == self.generation {
            let evicted = self.spares.put(buffer.capacity, buffer.name);
            self.delete(evicted);
        }
    }

    pub fn bind_stored(&self, point: u32, buffer: Buffer) {
        // SAFETY: the context is current, and the buffer is one of its own.
        unsafe { self.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, point, Some(buffer.name)) }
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

    /// Leaves `to` bound for transfers.
    fn copy(&self, from: Buffer, start: usize, to: glow::Buffer, bytes: usize) {
        // SAFETY: the context is current, and both buffers are its own.
        unsafe {
            self.gl.bind_buffer(glow::COPY_READ_BUFFER, Some(from.name));
            self.gl.bind_buffer(TRANSFER, Some(to));
            self.gl.copy_buffer_sub_data(glow::COPY_READ_BUFFER, TRANSFER, start as i32, 0, bytes as i32);
        }
    }

    fn staging(&mut self, bytes: usize) -> Result<glow::Buffer> {
        let too_small = self.staging.take_if(|(_, size)| *size < bytes);
        self.delete(too_small.map(|(name, _)| name));
        let size = bytes.next_power_of_two();
        let (name, size) =
            self.staging.map_or_else(|| self.create(size, glow::STREAM_READ).map(|name| (name, size)), Ok)?;
        Ok(self.staging.insert((name, size)).0)
    }

    /// NVIDIA's driver moves a buffer to the host's memory once it has been mapped, and kernels then read it
    /// over the bus. So only a copy is ever mapped.
    pub fn read(&mut self, buffer: Buffer, bytes: &mut [u8]) -> Result<()> {
        self.drain(&Stop::default())?;
        for (index, piece) in bytes.chunks_mut(MOST_STAGED).enumerate() {
            let staging = self.staging(piece.len())?;
            self.copy(buffer, index * MOST_STAGED, staging, piece.len());
            // SAFETY: the context is current, and a mapping that succeeds has the length that was asked for.
            let is_intact = unsafe {
                let mapped = self.gl.map_buffer_range(TRANSFER, 0, piece.len() as i32, glow::MAP_READ_BIT);
                !mapped.is_null() && {
                    piece.copy_from_slice(std::slice::from_raw_parts(mapped, piece.len()));
                    self.extras.unmap_buffer.is_some_and(|unmap| unmap(TRANSFER) != 0)
                }
            };
            self.check("reading a result")?;
            if !is_intact {
                return Err(Code::Device.error("the GL driver could not map a result, or lost it meanwhile"));
            }
        }
        Ok(())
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

    pub fn holding(thread: Arc<GlThread>, bytes: &[u8]) -> Attempt<Self> {
        let mut storage = GlStorage::new(thread, bytes.len())?;
        storage.copy_from(Input::Host(bytes))?;
        Ok(storage)
    }

    /// The buffer of an input that is on the device of `thread` already.
    pub fn resident(input: Input, thread: &Arc<GlThread>) -> Option<Buffer> {
        input
            .stored_as::<GlStorage>()
            .filter(|storage| Arc::ptr_eq(&storage.thread, thread))
            .map(|storage| storage.buffer)
    }

    fn with_buffer(&self, work: impl FnOnce(&mut Context, Buffer) -> Result<()> + Send) -> Result<()> {
        // There may be no context left to ask.
        self.buffer.check_alive(self.thread.generation.load(Ordering::SeqCst))?;
        self.thread
            .run(|context| {
                let buffer = self.buffer.check_alive(context.generation)?;
                Ok(work(context, buffer)?)
            })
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
                Some(from) => context.copy(from.check_alive(context.generation)?, 0, buffer.name, buffer.capacity),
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
