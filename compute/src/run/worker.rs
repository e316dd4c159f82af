//! One device's part in a run: its lease, its buffers, and what it does when memory runs out.

use std::sync::Arc;
use std::time::Duration;

use super::context::RunContext;
use super::error::Result;
use super::event::{Event, WorkerPlan};
use crate::backend::{Backend, PassQueue, SharedJob};
use crate::device::{DeviceError, DeviceId};
use crate::memory::broker::{Amount, Broker, Lease, Pool, Refusal};
use crate::memory::plan::{Budget, Plan, Transfer, Tuning, plan};
use crate::workload::Workload;

/// Left on a GPU for the kernels, which are loaded after the plan's buffers.
const KERNEL_BYTES: u64 = 32 << 20;

/// A device, with whatever it keeps between runs.
pub(super) struct Worker {
    pub id: DeviceId,
    pub backend: Box<dyn Backend>,
    /// The plan whose buffers the backend holds, and their bytes as counted while allocating.
    allocated: Option<(Plan, u64)>,
    /// Covers what the backend holds, and so is dropped after it.
    lease: Option<Lease>,
}

impl Worker {
    pub fn new(id: DeviceId, backend: Box<dyn Backend>) -> Self {
        Self { id, backend, allocated: None, lease: None }
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.allocated.as_ref().map_or(0, |(_, bytes)| *bytes)
    }

    /// Plans as if the memory that this worker holds were free, since it would give that up.
    pub fn plan(&self, workload: &Workload, tuning: Tuning) -> Result<WorkerPlan> {
        let mut device = self.backend.describe()?;
        device.free_bytes = (device.free_bytes + self.allocated_bytes()).min(device.total_bytes);
        let plan = plan(&device, workload, tuning).or_else(|too_little| {
            // Memory that others have leased comes back, so the job can queue for it.
            let can_queue = tuning.budget == Budget::Free
                && Broker::common().accounts(&device.uuid).is_ok_and(|all| !all.holders.is_empty());
            let whole = Tuning { budget: Budget::ShareOfTotal(1.0), ..tuning };
            if can_queue { plan(&device, workload, whole) } else { Err(too_little) }
        })?;
        Ok(WorkerPlan { device, plan })
    }

    /// Gives back its memory and its lease.
    pub fn release(&mut self) {
        self.free();
        self.lease = None;
    }

    /// Holds exactly the plan's buffers, keeping those that it has if they are the same.
    fn allocate(&mut self, plan: &Plan) -> Result<(), DeviceError> {
        let is_same =
            |(old, _): &(Plan, u64)| old.buffers == plan.buffers && old.capacity == plan.capacity;
        if !self.allocated.as_ref().is_some_and(is_same) {
            self.free();
            self.allocated = Some((plan.clone(), self.backend.allocate(plan)?));
        }
        Ok(())
    }

    fn free(&mut self) {
        self.backend.release();
        self.allocated = None;
    }
}

/// Why a worker left a run.
#[derive(Debug, thiserror::Error)]
pub(super) enum WorkerError {
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// A worker in a run.
pub(super) struct Assignment {
    /// There once the job is loaded.
    pub passes: Option<PassQueue>,
    pub worker: Worker,
    /// Its index among the run's workers.
    pub index: usize,
    pub workload: Workload,
    pub tuning: Tuning,
    pub planned: WorkerPlan,
}

impl Assignment {
    /// Traces up to `max_passes`. The first call leases and allocates its memory and loads the job.
    pub fn work(
        &mut self,
        shared: &Arc<SharedJob>,
        max_passes: usize,
        context: &mut RunContext,
    ) -> Result<(), WorkerError> {
        if self.passes.is_none() {
            match self.lease(shared, context) {
                Err(WorkerError::Refused(Refusal::Cancelled)) => return Ok(()),
                leased => leased?,
            }
            while let Err(error) = self.worker.allocate(&self.planned.plan) {
                self.replan(error, context)?;
            }
            let plan = &self.planned.plan;
            self.worker.lease.iter_mut().for_each(|lease| lease.shrink_to(plan.planned_bytes));
            let is_loaded = self.worker.backend.load(shared)?;
            self.passes =
                is_loaded.then(|| PassQueue::new(shared.clone(), plan.clone(), self.index));
        }
        let Some(passes) = &mut self.passes else { return Ok(()) };
        passes.allowance = max_passes;
        // A caller that draws between steps can wait only as long as a preview takes.
        if context.is_interactive && max_passes == 1 {
            passes.max_pass_lines = passes.plan.preview_lines.max(1) as usize;
        }
        Ok(self.worker.backend.trace(passes, &mut |batch, timing| {
            context.emit(Event::Batch(batch));
            context.emit(Event::Segment(timing));
        })?)
    }

    pub fn replanned(&self) -> Event {
        Event::Replanned { worker: self.index, plan: Box::new(self.planned.clone()) }
    }

    /// Leases the plan's memory, or replans within what was granted.
    fn lease(&mut self, shared: &SharedJob, context: &mut RunContext) -> Result<(), WorkerError> {
        let (device, needed) = (&self.planned.device, self.planned.plan.planned_bytes);
        if self.worker.lease.as_ref().is_some_and(|lease| lease.bytes() >= needed) {
            return Ok(());
        }
        // Buffers from the last run are kept if the new lease needs no wait.
        let lease = match self.worker.lease.as_ref().and_then(|_| context.try_lease(device, needed))
        {
            Some(lease) => lease,
            None => {
                self.worker.release();
                self.queue(shared, context)?
            }
        };
        if lease.bytes() < needed {
            self.tuning.budget = Budget::Bytes(lease.bytes());
            let smaller = plan(device, &self.workload, self.tuning);
            self.planned.plan = smaller.map_err(|_| DeviceError::OutOfMemory)?;
            context.emit(self.replanned());
        }
        self.worker.lease = Some(lease);
        Ok(())
    }

    fn queue(&self, shared: &SharedJob, context: &mut RunContext) -> Result<Lease, Refusal> {
        let (device, max) = (&self.planned.device, self.planned.plan.planned_bytes);
        // A budget that the caller set is waited for, unless someone is watching the screen.
        let takes_less = context.is_interactive || context.resources.budget == Budget::Free;
        let smallest =
            plan(device, &self.workload, Tuning { budget: Budget::Bytes(0), ..self.tuning });
        let min = smallest.err().filter(|_| takes_less).map_or(max, |refusal| refusal.min_bytes);
        // The host's free memory is no hard limit, as a GPU's is, so there the accounts alone decide.
        let measure = || {
            let now = self.worker.backend.describe();
            now.map_or(device.free_bytes, |now| now.free_bytes).saturating_sub(KERNEL_BYTES)
        };
        let free_bytes = device.is_gpu().then_some::<&dyn Fn() -> u64>(&measure);
        let pool = Pool { free_bytes, ..Pool::new(&device.uuid, device.total_bytes) };
        context.lease(pool, Amount::Between { min, max }, Duration::ZERO, || shared.has_seeds())
    }

    /// Asks for less after a failed allocation, or passes the error on if there is no less.
    fn replan(&mut self, error: DeviceError, context: &mut RunContext) -> Result<(), DeviceError> {
        let remedy = match error {
            DeviceError::PinningFailed if self.tuning.transfer != Some(Transfer::Pageable) => {
                self.tuning.transfer = Some(Transfer::Pageable);
                "copying through ordinary memory"
            }
            DeviceError::OutOfMemory => {
                let (free, plan) = (self.worker.backend.describe()?.free_bytes, &self.planned.plan);
                let halved = plan.resident_bytes.midpoint(plan.planned_bytes);
                self.tuning.budget = Budget::Bytes(halved.min(free));
                "going on with a smaller plan"
            }
            _ => return Err(error),
        };
        self.planned = self.worker.plan(&self.workload, self.tuning).map_err(|_| error.clone())?;
        context.emit(Event::Notice(format!("{}: {error}; {remedy}", self.planned.device.name)));
        context.emit(self.replanned());
        Ok(())
    }
}
