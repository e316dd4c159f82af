//! The processors that can trace, and their properties.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::backend::{cpu, cuda};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DeviceId {
    /// A CUDA device by the driver's number for it.
    Cuda(u32),
    Cpu,
}

impl fmt::Display for DeviceId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cuda(ordinal) => ordinal.fmt(out),
            Self::Cpu => out.pad("cpu"),
        }
    }
}

impl FromStr for DeviceId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("cpu") {
            return Ok(Self::Cpu);
        }
        let unknown = |_| format!("`{text}` is no device: give a CUDA device's number or `cpu`");
        text.parse().map(Self::Cuda).map_err(unknown)
    }
}

impl Serialize for DeviceId {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// A device as it stood when it was asked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Device {
    pub id: DeviceId,
    pub name: String,
    /// The same in every process, however devices are numbered there. `cpu` for the CPU.
    pub uuid: String,
    /// The compute capability, or the CPU's widest usable SIMD instructions.
    pub capability: String,
    /// Zero where unknown.
    pub clock_mhz: u32,
    pub memory_clock_mhz: u32,
    /// Threads, on the CPU.
    pub multiprocessors: u32,
    pub total_bytes: u64,
    pub free_bytes: u64,
    pub copy_engines: u32,
    /// Whether it shares the host's memory.
    pub integrated: bool,
    pub maps_host_memory: bool,
}

impl Device {
    pub fn is_cuda(&self) -> bool {
        self.id != DeviceId::Cpu
    }
}

/// Every usable CUDA device, then the CPU. Starting CUDA takes some tenths of a second.
pub fn list() -> Vec<Device> {
    cards().chain([DeviceId::Cpu]).filter_map(|id| describe(id).ok()).collect()
}

/// Every CUDA device that the driver knows.
pub fn cards() -> impl Iterator<Item = DeviceId> {
    (0..cuda::device_count().unwrap_or(0)).map(DeviceId::Cuda)
}

/// As [`describe`], but takes none of a card's memory, and so gives its free memory as zero.
pub fn identify(id: DeviceId) -> Result<Device, String> {
    match id {
        DeviceId::Cuda(ordinal) => cuda::properties(ordinal),
        DeviceId::Cpu => cpu::describe(),
    }
    .map_err(|fault| fault.to_string())
}

/// One device, or a sentence on why it can't be used.
pub fn describe(id: DeviceId) -> Result<Device, String> {
    match id {
        DeviceId::Cuda(ordinal) => cuda::describe(ordinal),
        DeviceId::Cpu => cpu::describe_fully(),
    }
    .map_err(|fault| fault.to_string())
}
