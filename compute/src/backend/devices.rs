//! Leads from a device to its backend.

use super::interface::Backend;
use super::{cpu, cuda};
use crate::device::{Device, DeviceError, DeviceId};
use crate::job::Job;
use crate::memory::model::{BackendModel, PlanTarget};
use crate::workload::Workload;

/// Every usable GPU, then the CPU. Starting CUDA takes some tenths of a second.
pub fn devices() -> Vec<Device> {
    gpus().chain([DeviceId::Cpu]).filter_map(|id| describe(id).ok()).collect()
}

/// Every GPU that the driver knows.
pub fn gpus() -> impl Iterator<Item = DeviceId> {
    (0..cuda::device_count().unwrap_or(0)).map(DeviceId::Cuda)
}

/// One device's properties, or why it can't be used.
pub fn describe(id: DeviceId) -> Result<Device, DeviceError> {
    match id {
        DeviceId::Cuda(ordinal) => match open(id) {
            Err(DeviceError::GpuFull(_)) => cuda::properties(ordinal),
            backend => backend?.describe(),
        },
        DeviceId::Cpu => cpu::properties_with_name(),
    }
}

/// As [`describe`], but quicker. It takes none of a GPU's memory, and so gives none as free.
pub fn identify(id: DeviceId) -> Result<Device, DeviceError> {
    match id {
        DeviceId::Cuda(ordinal) => cuda::properties(ordinal),
        DeviceId::Cpu => cpu::properties(),
    }
}

pub(crate) fn open(id: DeviceId) -> Result<Box<dyn Backend>, DeviceError> {
    match id {
        DeviceId::Cuda(ordinal) => cuda::open(ordinal),
        DeviceId::Cpu => Ok(Box::new(cpu::CpuBackend::default())),
    }
}

/// Whether there is a first GPU, and our kernels run on it.
pub(crate) fn has_gpu() -> bool {
    cuda::check_capability(0).is_ok()
}

/// Does ahead of time what would hold up the first GPU's first job, and says whether that worked.
pub(crate) fn preload_gpu() -> bool {
    cuda::load_kernels(0).is_ok()
}

/// The job's size, with what any backend needs to plan it.
pub(crate) fn workload(job: &Job) -> Workload {
    cuda::with_upload_sizes(job)
}

impl PlanTarget for Device {
    fn model(&self) -> &'static BackendModel {
        match self.id {
            DeviceId::Cuda(_) => &cuda::MODEL,
            DeviceId::Cpu => &cpu::MODEL,
        }
    }
}
