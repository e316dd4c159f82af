//! Converts a long list and sends it to the GPU, a part at a time.

use bytemuck::Pod;
use kernels::layout::Ptr;
use rayon::prelude::*;

use super::allocator::Allocator;
use super::driver::Stream;
use crate::device::Result;
use crate::local_charges::PARALLEL_GRAIN;
use crate::memory::buffer::Buffer;
use crate::memory::staging::HostMemory;

pub(super) struct Uploader(HostMemory);

impl Uploader {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self> {
        allocator.on_host(Buffer::ChargeUpload).map(Self)
    }

    /// Uploads `count` items, and waits for the stream.
    pub fn upload<T: Pod + Send>(
        &mut self,
        stream: &Stream,
        to: Ptr<T>,
        count: usize,
        item: impl Fn(usize) -> T + Sync,
    ) -> Result {
        let buffer: &mut [T] = bytemuck::cast_slice_mut(&mut self.0);
        let capacity = buffer.len();
        (0..count).step_by(capacity).try_for_each(|first| {
            let part = &mut buffer[..capacity.min(count - first)];
            let slots = part.par_iter_mut().with_min_len(PARALLEL_GRAIN).enumerate();
            slots.for_each(|(k, slot)| *slot = item(first + k));
            stream.upload(to.offset(first), part)
        })
    }
}
