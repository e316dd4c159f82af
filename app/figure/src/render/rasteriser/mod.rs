//! Rasterises pages of lines and charges, with the compute shaders or with their CPU twins.

mod cpu;
mod gpu;
mod interface;

use self::cpu::CpuRasteriser;
use self::gpu::GpuRasteriser;
use super::gpu::Gpu;

pub use interface::{PageId, Rasteriser};

/// The faster of the two on this device.
pub fn best(gpu: Option<&Gpu>) -> Box<dyn Rasteriser> {
    match gpu.filter(|gpu| gpu.uses_shaders()) {
        Some(gpu) => Box::new(GpuRasteriser::new(gpu)),
        None => Box::<CpuRasteriser>::default(),
    }
}
