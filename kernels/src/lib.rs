//! Fluxline's CUDA kernels, and the layouts that they share with Rust.

pub mod trace;
