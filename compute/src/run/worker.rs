//! One device's part in a run: its plan, its memory, and its answer when memory runs out.

use crossbeam_channel::Sender;

use super::admission::has_holders;
use super::feed::{Feed, Shared};
use super::{Event, RunError, WorkerPlan};
use crate::backend::{self, Backend};
use crate::device::DeviceError;
use crate::device::DeviceId;
use crate::memory::broker::Lease;
use crate::memory::plan::{Budget, Plan, Transfer, Tuning, plan};
use crate::workload::Workload;

/// A device with whatever it keeps between runs.
pub(super) struct Worker {
    pub id: DeviceId,
    pub backend: Box<dyn Backend>,
    /// The plan whose buffers the backend holds, and their bytes as counted while allocating.
    held: Option<(Plan, u64)>,
    /// Covers what the backend holds, and so is dropped after it.
    pub lease: Option<Lease>,
}

/// A worker in a run.
pub(super) struct Assignment {
    pub worker: Worker,
    /// Its place among the run's workers.
    pub number: usize,
    pub workload: Workload,
    pub tuning: Tuning,
    pub plan: WorkerPlan,
    pub segments: u64,
}

impl Worker {
    pub fn open(id: DeviceId) -> Result<Self, DeviceError> {
        Ok(Self::new(id, backend::open(id)?))
    }

    pub fn new(id: DeviceId, backend: Box<dyn Backend>) -> Self {
        Self { id, backend, held: None, lease: None }
    }

    pub fn held_bytes(&self) -> u64 {
        self.held.as_ref().map_or(0, |(_, bytes)| *bytes)
    }

    /// Holds exactly the plan's buffers, keeping those that it has if they are the same.
    fn hold(&mut self, plan: &Plan) -> Result<(), DeviceError> {
        let is_same =
            |(held, _): &(Plan, u64)| held.buffers == plan.buffers && held.room == plan.room;
        if !self.held.as_ref().is_some_and(is_same) {
            self.free();
            self.held = Some((plan.clone(), self.backend.allocate(plan)?));
        }
        Ok(())
    }

    fn free(&mut self) {
        self.backend.release();
        self.held = None;
    }

    /// Plans as if the memory that this worker holds were free, since it would give that up.
    pub fn plan(&self, workload: &Workload, tuning: Tuning) -> Result<WorkerPlan, RunError> {
        let mut device = self.backend.describe()?;
        device.free_bytes = (device.free_bytes + self.held_bytes()).min(device.total_bytes);
        let plan = plan(&device, workload, tuning).or_else(|too_little| {
            // Memory that others have leased comes back, so the job can queue for it.
            let can_queue = tuning.budget == Budget::Free && has_holders(&device);
            let whole = Tuning { budget: Budget::ShareOfTotal(1.0), ..tuning };
            if can_queue { plan(&device, workload, whole) } else { Err(too_little) }
        })?;
        Ok((device, plan))
    }

    /// Gives back its memory and its lease.
    pub fn release(&mut self) {
        self.free();
        self.lease = None;
    }
}

impl Assignment {
    /// Traces until the queue is empty. Lines that a failure leaves undone return to the queue.
    pub fn work(&mut self, shared: &Shared, events: &Sender<Event>) -> Result<(), DeviceError> {
        if !self.admit(shared, events)? {
            return Ok(());
        }
        while let Err(fault) = self.worker.hold(&self.plan.1) {
            self.replan(fault, events)?;
        }
        if let Some(lease) = &mut self.worker.lease {
            lease.shrink_to(self.plan.1.planned_bytes);
        }
        let mut feed = Feed::new(shared, &self.plan.1, events, self.number);
        let result = self.worker.backend.trace(shared.job, &self.plan.1, &mut feed);
        self.segments += feed.segments_done();
        result
    }

    /// Asks for less after a failed allocation, or passes the fault on if there is no less.
    fn replan(&mut self, fault: DeviceError, events: &Sender<Event>) -> Result<(), DeviceError> {
        let remedy = match fault {
            DeviceError::PinningFailed if self.tuning.transfer != Some(Transfer::Pageable) => {
                self.tuning.transfer = Some(Transfer::Pageable);
                "copying through ordinary memory"
            }
            DeviceError::OutOfMemory => {
                let (free, plan) = (self.worker.backend.describe()?.free_bytes, &self.plan.1);
                let halved = plan.resident_bytes.midpoint(plan.planned_bytes);
                self.tuning.budget = Budget::Bytes(halved.min(free));
                "going on with a smaller plan"
            }
            _ => return Err(fault),
        };
        self.plan = self.worker.plan(&self.workload, self.tuning).map_err(|_| fault.clone())?;
        let notice = Event::Notice(format!("{}: {fault}; {remedy}", self.plan.0.name));
        let plan = Event::Replanned { worker: self.number, plan: Box::new(self.plan.clone()) };
        [notice, plan].into_iter().try_for_each(|event| events.send(event)).map_err(|_| fault)
    }
}

impl From<DeviceError> for RunError {
    fn from(fault: DeviceError) -> Self {
        match fault {
            DeviceError::Unavailable(cause) => Self::NoCuda(cause),
            DeviceError::NoRoomToStart(ordinal) => Self::CardFull(ordinal),
            DeviceError::Refused(refusal) => Self::Refused(refusal),
            other => Self::Failed(other.to_string()),
        }
    }
}
