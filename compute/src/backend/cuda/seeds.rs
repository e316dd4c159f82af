//! One pass's seeds on their way to the GPU.

use std::ops::Range;

use kernels::layout::Ptr;
use kernels::pass::Progress;
use kernels::trace::LocalSeed;
use rayon::prelude::*;

use super::allocator::Allocator;
use super::driver::{DeviceMemory, Event, Stream};
use crate::device::Result;
use crate::job::Job;
use crate::memory::buffer::Buffer;
use crate::memory::staging::HostMemory;

/// Seeds that one thread converts at a time.
const CHUNK: usize = 1 << 10;

pub(super) struct SeedBuffer {
    /// The slot to which the pass's progress comes back, and then the seeds.
    host: HostMemory,
    device: DeviceMemory,
    lines: usize,
}

impl SeedBuffer {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self> {
        let host = allocator.on_host(Buffer::SeedUpload)?;
        Ok(Self { host, device: allocator.on_device(Buffer::Seeds)?, lines: 0 })
    }

    pub fn fill(&mut self, job: &Job, range: Range<usize>) -> Result {
        self.lines = range.len();
        let chunks = self.parts().1.par_chunks_mut(CHUNK).enumerate();
        chunks.try_for_each(|(chunk, seeds)| job.write_seeds(range.start + chunk * CHUNK, seeds))
    }

    /// Queues the upload, which is done at the event that it returns.
    ///
    /// # Safety
    /// This is left alone until then.
    pub unsafe fn start_upload(&mut self, stream: &Stream) -> Result<Event> {
        // SAFETY: the caller keeps the buffer.
        unsafe { stream.start_upload(self.device.ptr(), self.parts().1) }?;
        stream.record_event()
    }

    /// The seeds' address on the GPU, and their count.
    pub fn on_device(&self) -> (Ptr<LocalSeed>, u32) {
        (self.device.ptr(), self.lines as u32)
    }

    pub fn progress(&mut self) -> &mut [Progress] {
        self.parts().0
    }

    fn parts(&mut self) -> (&mut [Progress], &mut [LocalSeed]) {
        let (progress, seeds) = self.host.split_at_mut(size_of::<Progress>() / 4);
        (bytemuck::cast_slice_mut(progress), &mut bytemuck::cast_slice_mut(seeds)[..self.lines])
    }
}
