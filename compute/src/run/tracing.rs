//! The tracing of one stage: its workers, and the fallback when one of them fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread;

use super::context::RunContext;
use super::error::Result;
use super::event::{Event, Stats};
use super::pool::WorkerPool;
use super::worker::{Assignment, WorkerError};
use crate::backend::SharedJob;
use crate::device::{DeviceError, DeviceId};
use crate::memory::broker::Lease;
use crate::workload::Workload;

/// With this much free after its own context, a process gives up the start-up lock at once. With
/// less, it keeps the lock until its first batch.
const AMPLE_FREE_BYTES: u64 = 2 << 30;

/// How much one call does, and where.
#[derive(Clone, Copy)]
pub(super) enum Execution {
    /// Every pass, with a thread for each worker, so that tracing overlaps the caller's own work.
    Threaded,
    /// One pass for each worker, on the calling thread.
    Stepped,
}

pub(super) struct Tracing {
    pub workers: Vec<Assignment>,
    shared: Arc<SharedJob>,
    workload: Workload,
    /// Those that have failed included.
    workers_started: usize,
    startup_locks: Vec<Lease>,
    stats: Stats,
}

impl Tracing {
    /// Selects and plans workers for `workload`, which is the size of what `shared` has to trace.
    pub fn start(
        shared: SharedJob,
        workload: Workload,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<Self> {
        let is_new_gpu = |id: &&DeviceId| **id != DeviceId::Cpu && !pool.has(**id);
        // In one order for every process, so that none waits for a lock while another waits for its own.
        let gpus: BTreeSet<_> =
            context.resources.requested_devices().iter().filter(is_new_gpu).collect();
        let mut startup_locks: Vec<_> =
            gpus.into_iter().filter_map(|&gpu| context.startup_lock(gpu)).collect();
        let workers = context.retry_while_gpu_is_full(|context| pool.assign(workload, context))?;
        if workers.iter().all(|own| own.planned.device.free_bytes >= AMPLE_FREE_BYTES) {
            startup_locks.clear();
        }
        pool.release_memory();
        let peak_bytes =
            shared.job.field.response().map_or(0, |response| response.convergence().bytes);
        let (shared, stats) = (Arc::new(shared), Stats { peak_bytes, ..Stats::default() });
        Ok(Self { workers_started: workers.len(), workers, shared, workload, startup_locks, stats })
    }

    /// Traces some more, and says whether every line has been delivered.
    pub fn advance(
        &mut self,
        execution: Execution,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<bool> {
        if self.workload.lines == 0 {
            self.workers.iter_mut().for_each(|own| own.worker.release());
            return Ok(true);
        }
        context.check_cancel()?;
        let mut on_event = |event| {
            if let Event::Batch(batch) = &event {
                self.stats.lines += batch.line_count() as u64;
                self.stats.points += batch.knots().len() as u64;
                self.stats.passes += 1;
                self.startup_locks.clear();
            }
            (context.on_event)(match (event, execution) {
                // A caller that kept every staging buffer would wait for itself at the next step.
                (Event::Batch(batch), Execution::Stepped) => Event::Batch(batch.detached()),
                (event, _) => event,
            });
        };
        let mut counted = RunContext { on_event: &mut on_event, ..*context };
        let workers = self.workers.iter_mut();
        let results = match execution {
            Execution::Threaded => work_on_threads(workers, &self.shared, counted),
            Execution::Stepped => {
                workers.map(|own| own.work(&self.shared, 1, &mut counted)).collect()
            }
        };
        for (position, result) in results.into_iter().enumerate().rev() {
            result.or_else(|error| self.drop_worker(position, error, context))?;
        }
        if self.workers.is_empty() {
            let (index, tuning) = (self.workers_started, context.resources.tuning());
            let cpu = pool.assign_one(DeviceId::Cpu, index, self.workload, tuning)?;
            context.emit(cpu.replanned());
            self.workers.push(cpu);
            self.workers_started += 1;
        }
        let mut queues = self.workers.iter().flat_map(|own| &own.passes);
        Ok(!self.shared.has_seeds() && !queues.any(|passes| passes.holds_seeds()))
    }

    /// Returns a failed worker's seeds to the queue. It is an error if no other could trace them.
    fn drop_worker(
        &mut self,
        position: usize,
        error: WorkerError,
        context: &mut RunContext,
    ) -> Result {
        let Assignment { worker, planned, .. } = self.workers.remove(position);
        let was_last = self.workers.is_empty();
        match error {
            WorkerError::Refused(refusal) if was_last => Err(refusal.into()),
            WorkerError::Refused(_) => Ok(()),
            WorkerError::Device(error @ DeviceError::BadSeed(_)) => Err(error.into()),
            WorkerError::Device(error) if was_last && worker.id == DeviceId::Cpu => {
                Err(error.into())
            }
            WorkerError::Device(error) => {
                let fallback = if was_last { "the CPU" } else { "the other workers" };
                let text =
                    format!("{} failed: {error}. Its lines go to {fallback}.", planned.device.name);
                context.emit(Event::Notice(text));
                Ok(())
            }
        }
    }

    /// Puts the workers back, and gives the totals so far.
    pub fn finish(self, pool: &mut WorkerPool) -> Stats {
        let on_cpu = self.workers.iter().filter(|own| own.worker.id == DeviceId::Cpu).count();
        let backend = match on_cpu {
            0 => "cuda",
            _ if on_cpu == self.workers.len() => "cpu",
            _ => "cuda+cpu",
        };
        let mut stats = Stats { backend, seconds: self.shared.now().as_secs_f64(), ..self.stats };
        for own in &self.workers {
            stats.segments += own.passes.as_ref().map_or(0, |passes| passes.segments_done);
            stats.planned_bytes += own.planned.plan.planned_bytes;
            stats.peak_bytes += own.worker.allocated_bytes();
        }
        pool.put_back(self.workers);
        stats
    }
}

/// Runs each worker on a thread until the queue is empty, and forwards their events.
fn work_on_threads<'a>(
    workers: impl Iterator<Item = &'a mut Assignment>,
    shared: &Arc<SharedJob>,
    RunContext { resources, cancel, is_interactive, on_event }: RunContext,
) -> Vec<Result<(), WorkerError>> {
    thread::scope(|scope| {
        let (sender, events) = crossbeam_channel::bounded(64);
        let spawn = |own: &'a mut Assignment| {
            let sender = sender.clone();
            scope.spawn(move || {
                // The receiver is gone only when the caller has panicked.
                let on_event = &mut |event| sender.send(event).unwrap_or_else(|_| cancel.cancel());
                let context = &mut RunContext { resources, cancel, is_interactive, on_event };
                own.work(shared, usize::MAX, context)
            })
        };
        let threads: Vec<_> = workers.map(spawn).collect();
        drop(sender);
        events.into_iter().for_each(on_event);
        let crashed = |_| Err(DeviceError::Failed("its thread crashed".into()).into());
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(crashed)).collect()
    })
}
