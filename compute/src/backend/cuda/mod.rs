//! The CUDA backend, through the driver API and committed PTX. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

pub(crate) mod bodies;
mod driver;
pub(crate) mod shapes;
mod jacobi;
mod pass;
mod pipeline;
mod poisson;
mod properties;
mod seeds;
pub(crate) mod sort;
mod tree;

use std::sync::Arc;

pub(crate) use jacobi::sweeper;
use kernels::layout::Ptr;
use kernels::ptx;
use kernels::trace::Source;
pub(crate) use properties::{check_capability, device_count, properties};

use self::bodies::Upload;
use self::driver::{Card, DeviceMemory, Stream};
use self::pass::{Kernels, PassMemory};
use self::pipeline::Buffers;
use self::seeds::SeedBuffer;
use self::tree::Tree;
use super::Backend;
use crate::device::DeviceError;
use crate::device::Device;
use crate::job::{Job, bodies_for_card};
use crate::memory::plan::{Buffer, Place, Plan, Sizing};
use crate::memory::staging::{HostMemory, Ring};
use crate::poisson::{Ladder, Outcome, Stages};
use crate::run::Feed;

pub(crate) fn open(ordinal: u32) -> Result<Box<dyn Backend>, DeviceError> {
    Ok(Box::new(Cuda { card: Card::open(ordinal)?, memory: None }))
}

/// Does ahead of time what would hold up a first job. The driver compiles each module once on a
/// machine, which takes seconds.
pub(crate) fn load_kernels(ordinal: u32) -> Result<(), DeviceError> {
    let card = Card::open(ordinal)?;
    let tracers = [false, true].map(|extended| pass::tracer(&card, extended));
    let mut modules = tracers.into_iter().chain([ptx::PACK, ptx::SORT, ptx::TREE, ptx::POISSON]);
    modules.try_for_each(|module| card.module(module).map(drop))
}

pub(crate) fn describe(ordinal: u32) -> Result<Device, DeviceError> {
    match Card::open(ordinal) {
        Err(DeviceError::NoRoomToStart(_)) => properties(ordinal),
        card => card?.describe(),
    }
}

/// Allocates buffers at their planned sizes, and counts what it has handed out.
struct Allocator<'a> {
    card: &'a Card,
    plan: &'a Plan,
    bytes: u64,
}

impl Allocator<'_> {
    fn sizing(&mut self, buffer: Buffer) -> Result<Sizing, DeviceError> {
        let unplanned = || DeviceError::Failed(format!("the plan has no {}", buffer.name()));
        let sizing = self.plan.sizing(buffer).ok_or_else(unplanned)?;
        self.bytes += sizing.bytes;
        Ok(sizing)
    }

    fn on_card(&mut self, buffer: Buffer) -> Result<DeviceMemory, DeviceError> {
        self.card.allocate(self.sizing(buffer)?.bytes as usize)
    }

    fn if_planned(&mut self, buffer: Buffer) -> Result<Option<DeviceMemory>, DeviceError> {
        self.plan.sizing(buffer).map(|_| self.on_card(buffer)).transpose()
    }

    fn on_host(&mut self, buffer: Buffer) -> Result<HostMemory, DeviceError> {
        let Sizing { place, bytes, .. } = self.sizing(buffer)?;
        if place == Place::Pinned {
            return Ok(Box::new(self.card.pin(bytes as usize, buffer == Buffer::SeedUpload)?));
        }
        let words = bytemuck::try_zeroed_vec(bytes as usize / 4);
        Ok(Box::new(words.map_err(|()| DeviceError::OutOfMemory)?))
    }

    /// As many of something as the plan has copies of `buffer`.
    fn copies<T>(
        &mut self,
        buffer: Buffer,
        make: impl Fn(&mut Self) -> Result<T, DeviceError>,
    ) -> Result<Vec<T>, DeviceError> {
        (0..self.plan.sizing(buffer).map_or(0, |sizing| sizing.copies))
            .map(|_| make(self))
            .collect()
    }
}

/// The address of a buffer that only some plans have.
fn ptr_or_null<T>(memory: &Option<DeviceMemory>) -> Ptr<T> {
    memory.as_ref().map_or(Ptr::NULL, DeviceMemory::ptr)
}

/// What stays on the card for the whole job.
struct Resident {
    stream: Stream,
    upload: HostMemory,
    sources: DeviceMemory,
    ids: DeviceMemory,
    extended: Option<DeviceMemory>,
    bodies: Option<DeviceMemory>,
    tree: Option<Tree>,
}

impl Resident {
    fn allocate(allocator: &mut Allocator) -> Result<Self, DeviceError> {
        let has_tree = allocator.plan.sizing(Buffer::Children).is_some();
        Ok(Self {
            stream: allocator.card.stream()?,
            upload: allocator.on_host(Buffer::ChargeUpload)?,
            sources: allocator.on_card(Buffer::Charges)?,
            ids: allocator.on_card(Buffer::ChargeIds)?,
            extended: allocator.if_planned(Buffer::Extended)?,
            bodies: allocator.if_planned(Buffer::Bodies)?,
            tree: has_tree.then(|| Tree::allocate(allocator)).transpose()?,
        })
    }

    fn load(&mut self, job: &Job) -> Result<(), DeviceError> {
        if let Some(extended) = &self.extended {
            self.stream.upload(extended.ptr(), &job.extended_for_card())?;
        }
        let base = ptr_or_null(&self.bodies);
        if let Some(Upload { head, entries }) = bodies_for_card(job.field, &job.charges, base) {
            self.stream.upload(base, &head)?;
            self.stream.upload(base.offset(head.len()).cast(), entries)?;
        }
        let sources: &mut [Source] = bytemuck::cast_slice_mut(&mut self.upload);
        job.charges.write(sources);
        if let Some(tree) = &self.tree {
            return tree.build(&self.stream, job, sources, self.sources.ptr(), self.ids.ptr());
        }
        self.stream.upload(self.sources.ptr(), sources)?;
        let ids = &mut self.upload[..self.ids.capacity::<u32>()];
        job.charges.write_ids(ids);
        self.stream.upload(self.ids.ptr(), ids)
    }
}

struct Cuda {
    card: Arc<Card>,
    memory: Option<(Resident, Buffers)>,
}

impl Backend for Cuda {
    fn describe(&self) -> Result<Device, DeviceError> {
        self.card.describe()
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64, DeviceError> {
        let mut allocator = Allocator { card: &self.card, plan, bytes: 0 };
        let resident = Resident::allocate(&mut allocator)?;
        let staging = allocator.copies(Buffer::Staging, |from| from.on_host(Buffer::Staging))?;
        let buffers = Buffers {
            uploads: self.card.stream()?,
            seeds: allocator.copies(Buffer::SeedUpload, SeedBuffer::allocate)?,
            passes: allocator.copies(Buffer::Log, PassMemory::allocate)?,
            ring: Ring::new(staging, &plan.room),
        };
        self.memory = Some((resident, buffers));
        Ok(allocator.bytes)
    }

    fn release(&mut self) {
        self.memory = None;
    }

    fn multigrid(&self, ladder: &Ladder<'_>) -> Outcome<Box<dyn Stages>> {
        Ok(Box::new(poisson::CardStages::new(&self.card, ladder)?))
    }

    fn trace(&mut self, job: &Job, plan: &Plan, feed: &mut Feed) -> Result<(), DeviceError> {
        let (resident, buffers) =
            self.memory.as_mut().expect("a worker allocates before it traces");
        resident.load(job)?;
        let kernels = Kernels::load(&self.card, job, plan, resident)?;
        pipeline::run(&kernels, &resident.stream, buffers, feed)
    }
}
