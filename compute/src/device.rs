//! The processors that can trace, and their properties.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::memory::broker::Refusal;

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

/// Why a backend stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum DeviceError {
    #[error("{0}")]
    Unavailable(String),
    #[error("its memory ran out")]
    OutOfMemory,
    #[error("device {0} has too little memory free to start on")]
    NoRoomToStart(u32),
    #[error("host memory could not be pinned")]
    PinningFailed,
    #[error(transparent)]
    Refused(Refusal),
    #[error("{0}")]
    Failed(String),
    #[error("seed {} is not a finite point within reach of the scene", .0 + 1)]
    BadSeed(usize),
}

