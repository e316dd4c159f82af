//! The scene on the device: its buffers and their upload.

use std::sync::{Arc, Weak};

use super::allocator::{Allocator, ptr_or_null};
use super::cells::load_bodies;
use super::driver::{CudaDevice, DeviceMemory, Stream};
use super::tree::Tree;
use super::upload::Uploader;
use crate::cancel::Cancel;
use crate::device::Result;
use crate::job::Job;
use crate::local_charges::{LocalCharges, PADDING};
use crate::memory::buffer::{Buffer, padded_charges};

/// What stays on the GPU for the whole job.
pub(super) struct Resident {
    pub stream: Stream,
    uploader: Uploader,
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
            uploader: Uploader::allocate(allocator)?,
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
        let (sources, ids) = (self.sources.ptr(), self.ids.ptr());
        if let Some(tree) = &self.tree {
            if !job.tree.are(&std::mem::take(&mut self.in_tree)) {
                tree.build(&self.stream, job, &mut self.uploader, sources, ids)?;
            }
            self.in_tree = Arc::downgrade(&job.tree.charges);
            if job.tree.corrections.is_empty() {
                return Ok(());
            }
            let first = job.tree.first_correction();
            self.stream.upload(sources.offset(first), &job.tree.corrections)?;
            return self.stream.upload(ids.offset(first), &job.tree.ids);
        }
        let (charges, padded) = (&job.charges, padded_charges(&job.workload) as usize);
        let source = |k| if k < charges.len() { charges.source(k) } else { PADDING };
        self.uploader.upload(&self.stream, sources, padded, source)?;
        self.uploader.upload(&self.stream, ids, charges.len(), |k| charges.id(k))
    }
}
