//! Electric field lines on CUDA or the CPU, streamed under a memory plan.

pub mod field;
pub mod lines;
pub mod scene;
pub mod seed;
