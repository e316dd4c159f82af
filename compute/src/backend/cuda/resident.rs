//! The scene on the device: its buffers and their upload.

use std::sync::{Arc, Weak};

use kernels::trace::Source;

use super::allocator::{Allocator, ptr_or_null};
use super::cells::load_bodies;
use super::driver::{CudaDevice, DeviceMemory, Stream};
use super::tree::Tree;
use crate::cancel::Cancel;
use crate::device::Result;
use crate::job::Job;
use crate::local_charges::LocalCharges;
use crate::memory::buffer::Buffer;
use crate::memory::staging::HostMemory;

/// What stays on the GPU for the whole job.
pub(super) struct Resident {
    pub stream: Stream,
    upload: HostMemory,
    pub sources: DeviceMemory,
    pub ids: DeviceMemory,
    pub shapes: Option<DeviceMemory>,
    pub bodies: Option<DeviceMemory>,
    pub tree: Option<Tree>,
    /// The charges whose far field is in `tree`.
    in_tree: Weak<LocalCharges>,
}

impl Resident {
    pub fn allocate(allocator: &mut Allocator) -> Result<Self> {
        let has_tree = allocator.plan.sizing(Buffer::Children).is_some();
        Ok(Self {
            stream: allocator.gpu.stream()?,
            upload: allocator.on_host(Buffer::ChargeUpload)?,
            sources: allocator.on_device(Buffer::Charges)?,
            ids: allocator.on_device(Buffer::ChargeIds)?,
            shapes: allocator.if_planned(Buffer::Shapes)?,
            bodies: allocator.if_planned(Buffer::Bodies)?,
            tree: has_tree.then(|| Tree::allocate(allocator)).transpose()?,
            in_tree: Weak::new(),
        })
    }

    pub fn load(&mut self, gpu: &CudaDevice, job: &Job, cancel: &Cancel) -> Result {
        if let Some(memory) = &self.shapes {
            self.stream.upload(memory.ptr(), &job.shapes)?;
        }
        if let Some(memory) = &self.bodies {
            load_bodies(gpu, &self.stream, memory, job, cancel)?;
        }
        super::grid_field::upload(&self.stream, job, ptr_or_null(&self.bodies))?;
        let sources: &mut [Source] = bytemuck::cast_slice_mut(&mut self.upload);
        if let Some(tree) = &self.tree {
            if !job.tree.are(&std::mem::take(&mut self.in_tree)) {
                job.tree.charges.write(sources);
                tree.build(&self.stream, job, sources, self.sources.ptr(), self.ids.ptr())?;
            }
            self.in_tree = Arc::downgrade(&job.tree.charges);
            if job.tree.corrections.is_empty() {
                return Ok(());
            }
            let first = job.tree.first_correction();
            self.stream.upload(self.sources.ptr().offset(first), &job.tree.corrections)?;
            return self.stream.upload(self.ids.ptr().offset(first), &job.tree.ids);
        }
        job.charges.write(sources);
        self.stream.upload(self.sources.ptr(), sources)?;
        let ids = &mut self.upload[..self.ids.capacity::<u32>()];
        job.charges.write_ids(ids);
        self.stream.upload(self.ids.ptr(), ids)
    }
}
