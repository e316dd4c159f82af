//! Rasterises pages of lines and charges, with the compute shaders or with their CPU twins.

mod cpu;
mod gpu;
mod interface;
mod lit;

use self::cpu::CpuRasteriser;
use self::gpu::GpuRasteriser;
use super::gpu::Gpu;

pub use interface::{PageId, Rasteriser};

/// Keeps lit pictures within a budget of its own, in place of the device's.
#[cfg(test)]
pub fn with_lit_budget(gpu: &Gpu, budget_bytes: u64) -> Box<dyn Rasteriser> {
    Box::new(GpuRasteriser::new(gpu, budget_bytes))
}

/// The faster of the two on this device.
pub fn best(gpu: Option<&Gpu>) -> Box<dyn Rasteriser> {
    match gpu.filter(|gpu| gpu.uses_shaders()) {
        Some(gpu) => Box::new(GpuRasteriser::new(gpu, gpu.budget_bytes())),
        None => Box::<CpuRasteriser>::default(),
    }
}
