//! Packs a solved response in the layout that `kernels/cuda/bodies.cuh` reads.

use kernels::bodies as gpu;
use kernels::layout::Ptr;

use crate::job::Job;

/// The contents of one allocation: `head`, and then `entries`.
pub(super) struct Upload<'a> {
    /// The header, and then the small arrays.
    pub head: Vec<u8>,
    pub entries: &'a [gpu::Entry],
}

/// The job's solved bodies, if it has any, for device memory at `base`.
pub(super) fn pack(job: &Job, _base: Ptr<u8>) -> Option<Upload<'_>> {
    job.field.response().map(|_| unimplemented!("panels on CUDA"))
}
