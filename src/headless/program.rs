//! A shader as the driver holds it.

use super::context::Context;
use crate::compiler::glsl::PARAMS_UNIFORM;
use crate::engine::{Attempt, Failure, Uniform};
use crate::error::{Code, Result};
use glow::HasContext;

pub struct Linked {
    pub name: glow::Program,
    pub generation: u64,
    pub params: Option<glow::UniformLocation>,
    /// Drivers put off much of their compiling until the first dispatch.
    pub has_run: bool,
    /// The user's uniforms, as the program holds them now.
    uniforms: Vec<Uniform>,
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

impl Linked {
    pub fn new(context: &Context, source: &str, has_native_code: bool) -> Attempt<Self> {
        let compiled = compile_shader(&context.gl, source);
        context.check("compiling a shader")?;
        let name = compiled.map_err(|log| match has_native_code {
            false => Failure::Unsupported(format!("the driver refused the shader: {}", log.trim())),
            true => Code::Compile.error(format!("the driver refused the kernel's native GLSL:\n{}", log.trim())).into(),
        })?;
        // SAFETY: the context is current, and the program has just been linked.
        let params = unsafe { context.gl.get_uniform_location(name, PARAMS_UNIFORM) };
        Ok(Linked { name, generation: context.generation, params, has_run: false, uniforms: Vec::new() })
    }

    /// Makes it the current program, with `uniforms`.
    pub fn select(&mut self, context: &Context, uniforms: &[Uniform]) -> Result<()> {
        let gl = &context.gl;
        // SAFETY: the context is current, and is the one that linked the program.
        unsafe { gl.use_program(Some(self.name)) };
        context.check("uploading arguments")?;
        if self.uniforms == uniforms {
            return Ok(());
        }
        for Uniform { name, is_integer, width, values } in
            uniforms.iter().filter(|uniform| !self.uniforms.contains(uniform))
        {
            let (floats, integers): (Vec<f32>, Vec<i32>) =
                values.iter().map(|value| (*value as f32, *value as i32)).unzip();
            // SAFETY: the context and the program are current, and glow passes each slice's length.
            unsafe {
                let location = gl.get_uniform_location(self.name, name);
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
            context.check("setting a uniform").map_err(|error| {
                if context.is_lost.get() {
                    return error;
                }
                Code::Argument.error(format!(
                    "the uniform `{name}` was set with a type other than the one that its GLSL declares"
                ))
            })?;
        }
        self.uniforms = uniforms.to_vec();
        Ok(())
    }
}
