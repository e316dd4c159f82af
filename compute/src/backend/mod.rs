//! The backends, and the devices that this machine has for them.
//!
//! `cpu` and `cuda` implement one trait. Each owns its costs, its buffers and its uploads, and their
//! stages have the same names.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod devices;
mod interface;
pub(crate) mod pass_queue;
mod solver;

pub use devices::{describe, devices, gpus, identify};
pub(crate) use devices::{has_gpu, open, preload_gpu, workload};
pub(crate) use interface::Backend;
pub use pass_queue::{LaneUse, SegmentTiming};
pub(crate) use pass_queue::{PassQueue, SharedJob};
