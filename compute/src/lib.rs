//! Electric field lines on CUDA or the CPU, streamed under a memory plan.

pub mod analysis;
mod backend;
mod charges;
pub mod device;
pub mod engine;
mod far_field;
pub mod field;
pub mod geometry;
mod job;
pub mod lines;
pub mod memory;
pub mod poisson;
pub mod run;
pub mod scene;
pub mod seed;
mod shapes;
pub mod workload;

pub use backend::cpu::sample::PointSampler;
pub use backend::cuda::sort::sort_pairs_on_card;
