//! A CUDA device as a [`Backend`].

use std::sync::Arc;

use kernels::ptx;

use super::allocator::Allocator;
use super::driver::CudaDevice;
use super::pass::{Kernels, PassMemory, plain_module};
use super::pipeline::{self, Buffers};
use super::resident::Resident;
use super::seeds::SeedBuffer;
use crate::backend::interface::Backend;
use crate::backend::pass_queue::{BatchSink, PassQueue, SharedJob};
use crate::device::{Device, Result};
use crate::memory::buffer::Buffer;
use crate::memory::plan::Plan;
use crate::memory::staging::StagingRing;

/// How long a launch of the tracer may run: about 60 ms, and under 0.2 s at the slowest clock.
const LAUNCH_CYCLES: u32 = 100_000_000;

pub(crate) fn open(ordinal: u32) -> Result<Box<dyn Backend>> {
    open_with(ordinal, LAUNCH_CYCLES)
}

pub(crate) fn open_with(ordinal: u32, launch_cycles: u32) -> Result<Box<dyn Backend>> {
    Ok(Box::new(CudaBackend { gpu: CudaDevice::open(ordinal)?, launch_cycles, memory: None }))
}

/// Loads all but the rare modules for shapes or bodies among many charges. The driver compiles each once
/// on a machine, which takes seconds.
pub(crate) fn load_kernels(ordinal: u32) -> Result {
    let gpu = CudaDevice::open(ordinal)?;
    let common =
        [plain_module(&gpu), ptx::PACK, ptx::SORT, ptx::TREE, ptx::POISSON, ptx::PANEL_SUMS];
    let extended =
        [ptx::TRACE_SHAPES[0], ptx::TRACE_BODIES[0], ptx::TRACE_BODIES[1], ptx::TRACE_GRID];
    let mut modules = common.into_iter().chain(extended);
    modules.try_for_each(|module| gpu.module(module).map(drop))
}

struct CudaBackend {
    gpu: Arc<CudaDevice>,
    launch_cycles: u32,
    memory: Option<(Resident, Buffers)>,
}

impl Backend for CudaBackend {
    fn describe(&self) -> Result<Device> {
        self.gpu.describe()
    }

    fn allocate(&mut self, plan: &Plan) -> Result<u64> {
        let mut allocator = Allocator { gpu: &self.gpu, plan, bytes: 0 };
        let resident = Resident::allocate(&mut allocator)?;
        let staging = allocator.copies(Buffer::Staging, |from| from.on_host(Buffer::Staging))?;
        let buffers = Buffers {
            uploads: self.gpu.stream()?,
            seeds: allocator.copies(Buffer::SeedUpload, SeedBuffer::allocate)?,
            passes: allocator.copies(Buffer::Log, PassMemory::allocate)?,
            ring: StagingRing::new(staging, &plan.capacity),
        };
        self.memory = Some((resident, buffers));
        Ok(allocator.bytes)
    }

    fn release(&mut self) {
        self.memory = None;
    }

    fn load(&mut self, shared: &SharedJob) -> Result<bool> {
        let (resident, _) = self.memory.as_mut().expect("a worker allocates first");
        resident
            .load(&self.gpu, &shared.job, &shared.cancel)
            .map(|()| !shared.cancel.is_cancelled())
    }

    fn trace(&mut self, passes: &mut PassQueue, sink: BatchSink) -> Result {
        let (resident, buffers) = self.memory.as_mut().expect("a worker allocates first");
        let (job, plan) = (Arc::clone(&passes.shared.job), Arc::clone(&passes.plan));
        let kernels = Kernels::load(&self.gpu, &job, &plan, resident, self.launch_cycles)?;
        pipeline::run(&kernels, &resident.stream, buffers, passes, sink)
    }
}
