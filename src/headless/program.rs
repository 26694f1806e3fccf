//! A linked compute shader, and its dispatch.

use super::buffers::{Buffer, GlStorage};
use super::context::{Context, Garbage, GlThread};
use crate::compiler::glsl::{Binding, PARAMS_UNIFORM, STATUS_LOOPS_CUT, Shader};
use crate::compiler::ir::Program;
use crate::engine::*;
use crate::error::{Code, Result};
use glow::HasContext;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub struct GlKernel {
    thread: Arc<GlThread>,
    program: Program,
    shader: Shader,
    linked: glow::Program,
    params: Option<glow::UniformLocation>,
    /// The user's uniforms, as the program holds them now.
    uniforms: Mutex<Vec<Uniform>>,
    /// Once the driver has cut this kernel's loops short, trying again would only waste time.
    has_run_out_of_loops: AtomicBool,
}

/// What one binding point gets.
enum Source<'a> {
    Resident(Buffer),
    Upload(Cow<'a, [u8]>),
    Download(usize),
}

fn out_of_loops() -> Failure {
    Failure::Unsupported("the kernel loops more than the 65,535 times that llvmpipe allows one cell".into())
}

fn compile_shader(gl: &glow::Context, source: &str) -> std::result::Result<glow::Program, String> {
    // SAFETY: the context is current, and each object is used only between its creation and deletion.
    unsafe {
        let (shader, program) = (gl.create_shader(glow::COMPUTE_SHADER)?, gl.create_program()?);
        gl.shader_source(shader, source);
        gl.compile_shader(shader);
        gl.attach_shader(program, shader);
        gl.link_program(program);
        let log = (!gl.get_program_link_status(program))
            .then(|| gl.get_shader_info_log(shader) + &gl.get_program_info_log(program));
        gl.detach_shader(program, shader);
        gl.delete_shader(shader);
        log.inspect(|_| gl.delete_program(program)).map_or(Ok(program), Err)
    }
}

impl GlKernel {
    pub fn link(thread: Arc<GlThread>, program: Program, shader: Shader) -> Attempt<Self> {
        let linked = thread.run(|Context { gl, .. }| {
            // SAFETY: the context is current, and the program has just been linked.
            compile_shader(gl, &shader.source)
                .map(|linked| (linked, unsafe { gl.get_uniform_location(linked, PARAMS_UNIFORM) }))
        });
        let (linked, params) = linked.map_err(|log| match program.interface.native_code.trim() {
            "" => Failure::Unsupported(format!("the driver refused the shader: {}", log.trim())),
            _ => Code::Compile.error(format!("the driver refused the kernel's native GLSL:\n{}", log.trim())).into(),
        })?;
        Ok(GlKernel {
            thread,
            program,
            shader,
            linked,
            params,
            uniforms: Mutex::default(),
            has_run_out_of_loops: AtomicBool::new(false),
        })
    }

    fn source<'a>(&self, binding: Binding, inputs: &[Input<'a>], outputs: &mut [Destination]) -> Attempt<Source<'a>> {
        let checked = |bytes: usize| self.thread.capabilities.check_size(bytes).map(|()| bytes);
        Ok(match binding {
            Binding::Status => Source::Upload(Cow::Borrowed(&[0; 8])),
            Binding::Input(buffer) | Binding::Sampled(buffer) => match inputs[buffer.index()] {
                input
                    if let Some(own) =
                        input.stored_as::<GlStorage>().filter(|storage| Arc::ptr_eq(&storage.thread, &self.thread)) =>
                {
                    Source::Resident(own.buffer)
                }
                input => checked(input.size()).and_then(|_| Ok(Source::Upload(input.to_host()?)))?,
            },
            Binding::Output(index) => match &mut outputs[index] {
                Destination::Host(bytes) => Source::Download(checked(bytes.len())?),
                Destination::Stored(storage) => Source::Resident(own::<GlStorage>(*storage).buffer),
            },
        })
    }

    fn set_uniforms(&self, context: &Context, uniforms: &[Uniform]) -> Result<()> {
        let (gl, mut held) = (&context.gl, self.uniforms.lock().unwrap_or_else(PoisonError::into_inner));
        if *held == uniforms {
            return Ok(());
        }
        for Uniform { name, is_integer, width, values } in uniforms.iter().filter(|uniform| !held.contains(uniform)) {
            let (floats, integers): (Vec<f32>, Vec<i32>) =
                values.iter().map(|value| (*value as f32, *value as i32)).unzip();
            // SAFETY: the context and the program are current, and glow passes each slice's length.
            unsafe {
                let location = gl.get_uniform_location(self.linked, name);
                match (is_integer, width) {
                    (false, 1) => gl.uniform_1_f32_slice(location.as_ref(), &floats),
                    (false, 2) => gl.uniform_2_f32_slice(location.as_ref(), &floats),
                    (false, 3) => gl.uniform_3_f32_slice(location.as_ref(), &floats),
                    (false, _) => gl.uniform_4_f32_slice(location.as_ref(), &floats),
                    (true, 1) => gl.uniform_1_i32_slice(location.as_ref(), &integers),
                    (true, 2) => gl.uniform_2_i32_slice(location.as_ref(), &integers),
                    (true, 3) => gl.uniform_3_i32_slice(location.as_ref(), &integers),
                    (true, _) => gl.uniform_4_i32_slice(location.as_ref(), &integers),
                }
            }
            context.check("").map_err(|_| {
                Code::Argument.error(format!(
                    "the uniform `{name}` was set with a type other than the one that its GLSL declares"
                ))
            })?;
        }
        *held = uniforms.to_vec();
        Ok(())
    }

    /// An output with more groups than the device takes at once is dispatched in parts.
    fn dispatch(&self, context: &Context, params: &[f64], size: [usize; 3]) {
        let mut words: Vec<u32> =
            [[0, 0, 0, 2]].into_iter().chain(params.iter().map(|param| param_words(*param))).flatten().collect();
        let group = self.shader.group_size.map(|length| length as usize);
        let parts = |axis: usize| {
            let reach = group[axis].saturating_mul(self.thread.capabilities.max_groups[axis]);
            (0..size[axis])
                .step_by(reach)
                .map(move |first| (first as u32, (size[axis] - first).min(reach).div_ceil(group[axis]) as u32))
        };
        for (z, y, x) in parts(2).flat_map(|z| parts(1).flat_map(move |y| parts(0).map(move |x| (z, y, x)))) {
            words[..3].copy_from_slice(&[x.0, y.0, z.0]);
            // SAFETY: the context and the program are current, and every block has its buffer.
            unsafe {
                context.gl.uniform_4_u32_slice(self.params.as_ref(), &words);
                context.gl.dispatch_compute(x.1, y.1, z.1);
            }
        }
        // SAFETY: the context is current.
        unsafe {
            context.gl.memory_barrier(
                glow::SHADER_STORAGE_BARRIER_BIT | glow::BUFFER_UPDATE_BARRIER_BIT | glow::TEXTURE_FETCH_BARRIER_BIT,
            )
        };
    }

    /// Buffers that it acquires go to `borrowed`, for the caller to release however it ends.
    fn execute(
        &self,
        context: &mut Context,
        call: Call<'_, '_>,
        sources: &[Source],
        borrowed: &mut Vec<Buffer>,
    ) -> Attempt<()> {
        let mut buffers = Vec::new();
        for (point, source) in (0..).zip(sources) {
            let buffer = match source {
                Source::Resident(buffer) => *buffer,
                Source::Upload(bytes) => {
                    context.acquire(bytes.len()).inspect(|buffer| context.write(*buffer, bytes))?
                }
                Source::Download(bytes) => context.acquire(*bytes)?,
            };
            borrowed.extend((!matches!(source, Source::Resident(_))).then_some(buffer));
            buffers.push(buffer);
            match self.shader.bindings[point as usize] {
                Binding::Sampled(input) => {
                    context.bind_sampled(point, self.program.interface.buffers[input.index()].element, buffer)
                }
                // SAFETY: the context is current, and the buffer is one of its own.
                _ => unsafe { context.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, point, Some(buffer.name)) },
            }
        }
        // SAFETY: the context is current, and the program lives as long as `self`.
        unsafe { context.gl.use_program(Some(self.linked)) };
        context.check("uploading arguments")?;
        self.set_uniforms(context, call.uniforms)?;
        self.dispatch(context, call.params, call.size());

        // The status is last, and nothing else is worth reading if it is bad.
        for (binding, buffer) in self.shader.bindings.iter().zip(buffers).rev() {
            match binding {
                Binding::Status => self.check_status(context, buffer)?,
                Binding::Output(index) if let Destination::Host(bytes) = &mut call.outputs[*index] => {
                    context.read(buffer, bytes)?
                }
                _ => {}
            }
        }
        Ok(context.check("running a kernel")?)
    }

    fn check_status(&self, context: &Context, buffer: Buffer) -> Attempt<()> {
        let mut words = [0u32; 2];
        context.read(buffer, bytemuck::cast_slice_mut(&mut words))?;
        match words {
            [0, _] => Ok(()),
            [STATUS_LOOPS_CUT, _] => {
                self.has_run_out_of_loops.store(true, Ordering::Relaxed);
                Err(out_of_loops())
            }
            [status, detail] => Err(trap_error(&self.program.interface, status, detail as usize).into()),
        }
    }
}

impl Executable for GlKernel {
    fn run(&self, call: Call<'_, '_>) -> Attempt<()> {
        if self.has_run_out_of_loops.load(Ordering::Relaxed) {
            return Err(out_of_loops());
        }
        let sources = self
            .shader
            .bindings
            .iter()
            .map(|binding| self.source(*binding, call.inputs, call.outputs))
            .collect::<Attempt<Vec<_>>>()?;
        self.thread.run(|context| {
            let mut borrowed = Vec::new();
            let outcome = self.execute(context, call, &sources, &mut borrowed);
            borrowed.into_iter().for_each(|buffer| context.release(buffer));
            outcome
        })
    }

    fn explain(&self) -> Result<Explanation> {
        Ok(Explanation { ir: self.program.to_string(), code: self.shader.source.clone(), gathers: Vec::new() })
    }
}

impl Drop for GlKernel {
    fn drop(&mut self) {
        self.thread.discard(Garbage::Program(self.linked));
    }
}
