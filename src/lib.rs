//! gpurs-node: gpu.js kernels on headless GL or on a SIMD, multi-core CPU engine.
//! `docs/architecture.md` describes how the modules fit together.

pub mod compiler;
pub mod cpu;
pub mod engine;
pub mod error;
pub mod headless;
pub mod napi;
pub mod runtime;
