//! Well-known GPUs, for planning a job on one that isn't there.

use compute::device::{Device, DeviceId};

/// What the planner needs of a GPU, as CUDA reports it. The memory is the nominal size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuModel {
    /// What the command line calls it.
    pub key: &'static str,
    pub name: &'static str,
    capability: &'static str,
    multiprocessors: u32,
    gibibytes: u64,
    integrated: bool,
}

const fn gpu(
    key: &'static str,
    name: &'static str,
    capability: &'static str,
    multiprocessors: u32,
    gibibytes: u64,
) -> GpuModel {
    GpuModel { key, name, capability, multiprocessors, gibibytes, integrated: false }
}

pub const GPU_MODELS: [GpuModel; 6] = [
    GpuModel { integrated: true, ..gpu("orin-nano", "Jetson Orin Nano", "8.7", 8, 8) },
    gpu("gtx-1650", "GeForce GTX 1650", "7.5", 14, 4),
    gpu("rtx-3060", "GeForce RTX 3060", "8.6", 28, 12),
    gpu("rtx-4090", "GeForce RTX 4090", "8.9", 128, 24),
    gpu("a100", "A100 40GB", "8.0", 108, 40),
    gpu("h100", "H100 SXM", "9.0", 132, 80),
];

/// Says that such a plan is only a plan.
pub const CAUTION: &str = "A plan only: nothing runs on this GPU. It is taken to be idle, with all of its nominal memory free.";

impl GpuModel {
    /// The GPU with nothing running on it.
    pub fn device(&self) -> Device {
        Device {
            id: DeviceId::FIRST_GPU,
            name: self.name.to_owned(),
            uuid: self.key.to_owned(),
            capability: self.capability.to_owned(),
            clock_mhz: 0,
            memory_clock_mhz: 0,
            multiprocessors: self.multiprocessors,
            total_bytes: self.gibibytes << 30,
            free_bytes: self.gibibytes << 30,
            copy_engines: 1,
            integrated: self.integrated,
            maps_host_memory: true,
        }
    }
}
