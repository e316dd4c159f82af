//! The processors that can trace: their ids, properties and errors.
//!
//! [`backend::devices`](crate::backend::devices) lists those of this machine.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// Names a device. It prints and parses as a number, or as `cpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DeviceId {
    /// A CUDA device by the driver's number for it.
    Cuda(u32),
    /// Every core of the host.
    Cpu,
}

impl DeviceId {
    /// The GPU that is used when none is named.
    pub const FIRST_GPU: Self = Self::Cuda(0);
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

/// A device's properties at the time of the query. One can also be written by hand, to plan for a
/// GPU that is not there.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Device {
    /// Which device it is.
    pub id: DeviceId,
    /// The maker's name for it.
    pub name: String,
    /// The same in every process, however devices are numbered there. `cpu` for the CPU.
    pub uuid: String,
    /// The compute capability, or the CPU's widest usable SIMD instructions.
    pub capability: String,
    /// The core clock, or zero where unknown.
    pub clock_mhz: u32,
    /// The memory clock, or zero where unknown.
    pub memory_clock_mhz: u32,
    /// Streaming multiprocessors, or the CPU's threads.
    pub multiprocessors: u32,
    /// All of its memory.
    pub total_bytes: u64,
    /// The memory that no program was using.
    pub free_bytes: u64,
    /// Engines that copy while kernels run.
    pub copy_engines: u32,
    /// Whether it shares the host's memory.
    pub integrated: bool,
    /// Whether its kernels can address pinned host memory.
    pub maps_host_memory: bool,
}

impl Device {
    /// Whether it is anything but the CPU.
    pub fn is_gpu(&self) -> bool {
        self.id != DeviceId::Cpu
    }
}

pub(crate) type Result<T = (), E = DeviceError> = std::result::Result<T, E>;

/// Why a device can't be used, or why it stopped.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// There is no such device, or no driver for it.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation failed.
    #[error("its memory ran out")]
    OutOfMemory,
    /// The GPU with this number is too full to hold a context.
    #[error("device {0} has too little memory free to start on")]
    GpuFull(u32),
    /// The host refused to page-lock a buffer.
    #[error("host memory could not be pinned")]
    PinningFailed,
    /// Any other error from the driver or the system.
    #[error("{0}")]
    Failed(String),
    /// The seed with this index can't be converted to the device's f32 coordinates.
    #[error("seed {} is not a finite point within reach of the scene", .0 + 1)]
    BadSeed(usize),
}
