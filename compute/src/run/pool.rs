//! What a runner keeps between jobs, and the selection of devices for each job.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::context::RunContext;
use super::delegate::{Delegate, Solution, SolveRequest};
use super::error::{Result, RunError};
use super::event::Event;
use super::warm_up::WarmUp;
use super::worker::{Assignment, Worker};
use crate::backend::{self, cpu};
use crate::device::DeviceId;
use crate::field::Field;
use crate::job::{Job, Request};
use crate::memory::broker::{Amount, Lease, Pool};
use crate::memory::plan::TooLittleMemory;
use crate::memory::plan::{Budget, Tuning};
use crate::platform::IS_BROWSER;
use crate::scene::Scene;
use crate::solvent::GridField;
use crate::workload::Workload;

/// The work, in pairs on the CPU, that repays starting a GPU for a single job.
const WORTH_STARTING_GPU: f64 = 1e10;
/// The same for a GPU that has started already.
const WORTH_USING_GPU: f64 = 1e8;

#[derive(Default)]
pub(super) struct WorkerPool {
    pub idle: Vec<Worker>,
    warm_up: WarmUp,
    /// An interactive runner's latest field with bodies, which its next preview starts from. Any
    /// other run depends on its request alone.
    pub latest_field: Option<Arc<Field>>,
    /// An interactive runner's latest molecule, in full and as a preview. A change of its solvent
    /// keeps its surface.
    pub solvations: [Option<Arc<GridField>>; 2],
    /// An interactive runner's latest job that was made afresh, which the moves of a drag start from.
    pub latest_job: Option<(Arc<Request>, Arc<Job>)>,
    pub delegate: Option<Box<dyn Delegate>>,
    /// Whether the present run has given the delegate a solve that has yet to come back.
    pub is_delegating: bool,
}

/// The devices to try, of which there is at least one.
pub(super) fn select_devices<'a>(context: &RunContext<'a>, is_worth_a_gpu: bool) -> &'a [DeviceId] {
    match context.resources.requested_devices() {
        [] if is_worth_a_gpu && backend::has_gpu() => &[DeviceId::FIRST_GPU],
        [] => &[DeviceId::Cpu],
        requested => requested,
    }
}

impl WorkerPool {
    pub fn release_memory(&mut self) {
        self.idle.iter_mut().for_each(Worker::release);
    }

    /// Leases memory on an idle worker's device. No solve depends on the budget, so one that does
    /// not fit is refused, with the most that it will need.
    pub fn lease_for_solve(
        &mut self,
        position: usize,
        bytes: u64,
        most_bytes: u64,
        context: &mut RunContext,
    ) -> Result<Lease> {
        let device = self.idle[position].backend.describe()?;
        let budget_bytes = match context.resources.budget {
            Budget::Free => device.total_bytes,
            budget => budget.bytes(&device),
        };
        if IS_BROWSER && bytes > device.total_bytes {
            return Err(RunError::TooLargeForBrowser(most_bytes));
        }
        if bytes > budget_bytes {
            return Err(TooLittleMemory { budget_bytes, min_bytes: most_bytes }.into());
        }
        if let Some(lease) = context.try_lease(&device, bytes) {
            return Ok(lease);
        }
        self.idle[position].release();
        let pool = Pool::new(&device.uuid, device.total_bytes);
        Ok(context.lease(pool, Amount::Bytes(bytes), Duration::ZERO, || true)?)
    }

    /// Gives the delegate a solve, and on later calls looks for its result.
    pub fn delegated(
        &mut self,
        scene: &Arc<Scene>,
        wants_preview: bool,
        context: &RunContext,
    ) -> Result<Option<Solution>> {
        context.check_cancel()?;
        let delegate = self.delegate.as_mut().expect("only a runner with a delegate asks");
        if !std::mem::replace(&mut self.is_delegating, true) {
            let (scene, resources) = (Arc::clone(scene), context.resources.clone());
            delegate.start(SolveRequest { scene, wants_preview, resources }, context.cancel);
        }
        let Poll::Ready(solved) = delegate.poll() else { return Ok(None) };
        self.is_delegating = false;
        Ok(Some(solved.map_err(RunError::Delegated)?.0))
    }

    /// The job for a provisional request that only moves a few charges of the latest.
    pub fn moved_job(&self, request: &Request) -> Option<Job> {
        let (earlier, job) = self.latest_job.as_ref().filter(|_| request.is_provisional)?;
        let is_alike = (&request.seeds, request.capture_radius, request.bounds, request.shard)
            == (&earlier.seeds, earlier.capture_radius, earlier.bounds, earlier.shard);
        is_alike.then(|| job.with_moved_charges(&request.scene))?
    }

    pub fn has(&self, id: DeviceId) -> bool {
        self.idle.iter().any(|worker| worker.id == id)
    }

    pub fn has_warm_gpu(&self, context: &RunContext) -> bool {
        context.is_interactive
            && context.resources.requested_devices().is_empty()
            && (self.warm_up.is_done() || self.has(DeviceId::FIRST_GPU))
    }

    pub fn devices_for<'a>(&self, workload: &Workload, context: &RunContext<'a>) -> &'a [DeviceId] {
        let pairs = workload.pairs(&cpu::MODEL.costs);
        // The kernels for shapes and bodies take seconds to compile, and a window never waits for that.
        let may_wait = !(context.is_interactive && workload.extended);
        let is_worth_a_gpu = (pairs >= WORTH_STARTING_GPU && may_wait)
            || (pairs >= WORTH_USING_GPU && self.has_warm_gpu(context));
        select_devices(context, is_worth_a_gpu)
    }

    /// Takes workers for a job and plans it on each. If the choice was ours, the CPU is the fallback.
    pub fn assign(
        &mut self,
        workload: Workload,
        context: &mut RunContext,
    ) -> Result<Vec<Assignment>> {
        let (ids, tuning) = (self.devices_for(&workload, context), context.resources.tuning());
        let was_our_choice = context.resources.requested_devices().is_empty();
        match self.assign_each(ids, workload, tuning) {
            Err(error) if was_our_choice && ids != [DeviceId::Cpu] => {
                let fallback = self.assign_each(&[DeviceId::Cpu], workload, tuning)?;
                context.emit(Event::Notice(format!("Tracing on the CPU, since {error}.")));
                Ok(fallback)
            }
            workers => workers,
        }
    }

    /// Workers on one device share its budget.
    fn assign_each(
        &mut self,
        ids: &[DeviceId],
        workload: Workload,
        tuning: Tuning,
    ) -> Result<Vec<Assignment>> {
        let workload = Workload { lines: workload.lines.div_ceil(ids.len() as u64), ..workload };
        let assign = |(index, &id)| {
            let mut own = self.assign_one(id, index, workload, tuning)?;
            let on_device = ids.iter().filter(|&&other| other == id).count() as u64;
            if on_device > 1 {
                own.tuning.budget = Budget::Bytes(own.planned.plan.budget_bytes / on_device);
                own.planned = own.worker.plan(&workload, own.tuning)?;
            }
            Ok(own)
        };
        ids.iter().enumerate().map(assign).collect()
    }

    pub fn assign_one(
        &mut self,
        id: DeviceId,
        index: usize,
        workload: Workload,
        tuning: Tuning,
    ) -> Result<Assignment> {
        let position = self.open(id)?;
        let planned = self.idle[position].plan(&workload, tuning)?;
        let worker = self.idle.remove(position);
        Ok(Assignment { passes: None, worker, index, workload, tuning, planned })
    }

    /// The position among the idle workers of one on this device, which is opened if there is none.
    pub fn open(&mut self, id: DeviceId) -> Result<usize> {
        if let Some(position) = self.idle.iter().position(|worker| worker.id == id) {
            return Ok(position);
        }
        self.idle.push(Worker::new(id, backend::open(id)?));
        Ok(self.idle.len() - 1)
    }

    /// They keep their buffers, for a next job with the same plan.
    pub fn put_back(&mut self, workers: Vec<Assignment>) {
        self.idle.splice(..0, workers.into_iter().map(|assignment| assignment.worker));
    }
}
