//! Takes device and host memory by a plan's list of buffers.

use kernels::layout::Ptr;

use super::driver::{CudaDevice, DeviceMemory};
use crate::device::{DeviceError, Result};
use crate::memory::buffer::{Buffer, MemorySpace, Sizing};
use crate::memory::plan::Plan;
use crate::memory::staging::HostMemory;

/// Allocates buffers at their planned sizes, and counts their bytes.
pub(super) struct Allocator<'a> {
    pub gpu: &'a CudaDevice,
    pub plan: &'a Plan,
    pub bytes: u64,
}

impl Allocator<'_> {
    fn sizing(&mut self, buffer: Buffer) -> Result<Sizing> {
        let unplanned = || DeviceError::Failed(format!("the plan has no {}", buffer.name()));
        let sizing = self.plan.sizing(buffer).ok_or_else(unplanned)?;
        self.bytes += sizing.bytes;
        Ok(sizing)
    }

    pub fn on_device(&mut self, buffer: Buffer) -> Result<DeviceMemory> {
        self.gpu.allocate(self.sizing(buffer)?.bytes as usize)
    }

    pub fn if_planned(&mut self, buffer: Buffer) -> Result<Option<DeviceMemory>> {
        self.plan.sizing(buffer).map(|_| self.on_device(buffer)).transpose()
    }

    pub fn on_host(&mut self, buffer: Buffer) -> Result<HostMemory> {
        let Sizing { space, bytes, .. } = self.sizing(buffer)?;
        if space == MemorySpace::Pinned {
            return Ok(Box::new(
                self.gpu.allocate_pinned(bytes as usize, buffer == Buffer::SeedUpload)?,
            ));
        }
        let words = bytemuck::try_zeroed_vec(bytes as usize / 4);
        Ok(Box::new(words.map_err(|()| DeviceError::OutOfMemory)?))
    }

    /// As many of something as the plan has copies of `buffer`.
    pub fn copies<T>(
        &mut self,
        buffer: Buffer,
        make: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.plan.sizing(buffer).map_or(0, |sizing| sizing.copies))
            .map(|_| make(self))
            .collect()
    }
}

/// The address of a buffer that only some plans have.
pub(super) fn ptr_or_null<T>(memory: &Option<DeviceMemory>) -> Ptr<T> {
    memory.as_ref().map_or(Ptr::NULL, DeviceMemory::ptr)
}
