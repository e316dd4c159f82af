//! One pass's seeds on their way to the card.

use std::ops::Range;

use kernels::layout::Ptr;
use kernels::trace::{Progress, Start};
use rayon::prelude::*;

use super::Allocator;
use super::driver::{DeviceMemory, Mark, Stream};
use crate::device::DeviceError;
use crate::job::Job;
use crate::memory::plan::Buffer;
use crate::memory::staging::HostMemory;

/// Seeds that one thread converts at a time.
const GRAIN: usize = 1 << 12;

pub(super) struct SeedBuffer {
    /// The place to which the pass's progress comes back, and then the seeds.
    host: HostMemory,
    starts: DeviceMemory,
    lines: usize,
}

impl SeedBuffer {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self, DeviceError> {
        let host = allocator.on_host(Buffer::SeedUpload)?;
        Ok(Self { host, starts: allocator.on_card(Buffer::Starts)?, lines: 0 })
    }

    pub fn fill(&mut self, job: &Job, seeds: Range<usize>) -> Result<(), DeviceError> {
        self.lines = seeds.len();
        let shares = self.parts().1.par_chunks_mut(GRAIN).enumerate();
        shares.try_for_each(|(share, starts)| job.write_starts(seeds.start + share * GRAIN, starts))
    }

    /// Queues the upload, which is done at the mark that it returns.
    ///
    /// # Safety
    /// This is left alone until then.
    pub unsafe fn start_upload(&mut self, stream: &Stream) -> Result<Mark, DeviceError> {
        // SAFETY: the caller keeps the buffer.
        unsafe { stream.start_upload(self.starts.ptr(), self.parts().1) }?;
        stream.mark()
    }

    /// The seeds' place on the card, and their count.
    pub fn on_card(&self) -> (Ptr<Start>, u32) {
        (self.starts.ptr(), self.lines as u32)
    }

    pub fn progress(&mut self) -> &mut [Progress] {
        self.parts().0
    }

    fn parts(&mut self) -> (&mut [Progress], &mut [Start]) {
        let (progress, starts) = self.host.split_at_mut(size_of::<Progress>() / 4);
        (bytemuck::cast_slice_mut(progress), &mut bytemuck::cast_slice_mut(starts)[..self.lines])
    }
}
