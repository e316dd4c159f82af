//! What traces. `cpu` and `cuda` hold stages of the same names.

pub(crate) mod cpu;
pub(crate) mod cuda;

use crate::device::{Device, DeviceId, DeviceError};
use crate::job::Job;
use crate::memory::plan::Plan;
use crate::poisson::{Ladder, SolveError, Stages, Workshop};
use crate::run::Feed;

pub(crate) trait Backend: Send {
    /// The device as it stands now.
    fn describe(&self) -> Result<Device, DeviceError>;

    /// Allocates the plan's buffers, and counts their bytes as it goes. On failure it holds none.
    fn allocate(&mut self, plan: &Plan) -> Result<u64, DeviceError>;

    fn release(&mut self);

    /// Takes a ladder of matrices, to solve with.
    fn multigrid(&self, ladder: &Ladder<'_>) -> Result<Box<dyn Stages>, SolveError> {
        (Workshop::CPU.load)(ladder)
    }

    /// Loads the job's charges, then traces passes from `feed` until it has no more.
    fn trace(&mut self, job: &Job, plan: &Plan, feed: &mut Feed) -> Result<(), DeviceError>;
}

pub(crate) fn open(id: DeviceId) -> Result<Box<dyn Backend>, DeviceError> {
    Ok(match id {
        DeviceId::Cpu => Box::new(cpu::Cpu::default()),
        DeviceId::Cuda(ordinal) => cuda::open(ordinal)?,
    })
}

/// Every usable CUDA device, then the CPU. Starting CUDA takes some tenths of a second.
pub fn devices() -> Vec<Device> {
    cuda_devices().chain([DeviceId::Cpu]).filter_map(|id| describe(id).ok()).collect()
}

/// Every CUDA device that the driver knows.
pub fn cuda_devices() -> impl Iterator<Item = DeviceId> {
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
