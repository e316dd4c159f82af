//! A run as a state machine: the one loop over its stages.

use std::sync::Arc;

use super::context::RunContext;
use super::error::Result;
use super::event::{Event, Stage, Started, Stats};
use super::pool::WorkerPool;
use super::solve::Solve;
use super::tracing::{Execution, Tracing};
use super::worker::Assignment;
use crate::backend::{self, SharedJob, cpu};
use crate::platform::Instant;

use crate::cancel::Cancel;
use crate::device::DeviceId;
use crate::job::{Job, Request};
use crate::workload::Workload;

/// The sketch of a move has so many lines, and then leaves the cores to whoever draws them.
const MOVE_LINES_PER_THREAD: u64 = 512;

/// A run that is under way, for [`Runner::step`](super::Runner::step) to advance. Dropping it frees
/// its memory.
pub struct Run {
    pub(super) request: Arc<Request>,
    pub(super) cancel: Cancel,
    began: Instant,
    stage: Stage,
    solve: Option<Solve>,
    /// Whether the last thing that it did was a pass of the solve.
    is_solving: bool,
    /// Stages with the same field share one.
    job: Option<Arc<Job>>,
    /// There from the start of the stage until its end.
    tracing: Option<Tracing>,
    outcome: Option<Result<Stats>>,
}

impl Run {
    /// A run that has done nothing yet.
    pub fn new(request: &Request, cancel: &Cancel) -> Self {
        Self {
            request: Arc::new(request.clone()),
            cancel: cancel.clone(),
            began: Instant::now(),
            stage: Stage::Sketch,
            solve: None,
            is_solving: false,
            job: None,
            tracing: None,
            outcome: None,
        }
    }

    /// Whether it is a move of a drag that has just finished a stage.
    pub(crate) fn should_pause(&self) -> bool {
        self.request.is_provisional && self.tracing.is_none() && !self.is_solving
    }

    /// Runs a pass of the solve, starts the next stage, or traces some of this one.
    pub(super) fn advance(
        &mut self,
        execution: Execution,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<Option<Stats>> {
        self.outcome = match (self.outcome.take(), self.tracing.take()) {
            (Some(outcome), _) => Some(outcome),
            (None, None) => self.start_stage(pool, context).err().map(Err),
            (None, Some(tracing)) => self.trace(tracing, execution, pool, context).transpose(),
        };
        self.outcome.clone().transpose()
    }

    /// Starts the first of the remaining stages that is of use.
    fn start_stage(&mut self, pool: &mut WorkerPool, context: &mut RunContext) -> Result {
        let job = self.job(pool, context)?;
        self.is_solving = job.is_none();
        let Some(job) = job else { return Ok(()) };
        let whole = backend::workload(&job);
        let is_on_cpu = || pool.devices_for(&whole, context).iter().all(|&id| id == DeviceId::Cpu);
        let threads = rayon::current_num_threads();
        // A move of a drag keeps the whole job's plan, and with it the far field.
        let sketch = match job.keeps_far_field {
            false => whole.sketch(&cpu::MODEL.costs, threads).map(|it| (it, it.lines)),
            true => Some((whole, whole.lines.min(MOVE_LINES_PER_THREAD * threads.min(8) as u64))),
        };
        let sketch =
            sketch.filter(|_| self.stage == Stage::Sketch && context.is_interactive && is_on_cpu());
        self.stage = match sketch {
            Some(_) => Stage::Sketch,
            None if job.field.is_preview() => Stage::CoarsePanels,
            None => Stage::Final,
        };
        let (workload, lines) = sketch.unwrap_or((whole, whole.lines));
        let seeds = job.range.start..job.range.start + lines as usize;
        let shared = SharedJob::new(job.clone(), seeds.clone(), self.cancel.clone(), self.began);
        let tracing = Tracing::start(shared, workload, pool, context)?;
        let started = started(&job, whole, &tracing.workers, self.began);
        context.emit(Event::Started(Arc::new(Started { stage: self.stage, seeds, ..started })));
        self.tracing = Some(tracing);
        Ok(())
    }

    /// The previews' job is on the coarse field if there is one, and is otherwise the final job too.
    /// There is none until the solve has run enough passes.
    fn job(&mut self, pool: &mut WorkerPool, context: &mut RunContext) -> Result<Option<Arc<Job>>> {
        if let Some(job) = &self.job {
            return Ok(Some(Arc::clone(job)));
        }
        if let Some(job) = pool.moved_job(&self.request) {
            self.job = Some(Arc::new(job));
            return Ok(self.job.clone());
        }
        let earlier = pool.latest_job.take().filter(|_| self.request.is_provisional);
        let wants_preview = context.is_interactive && self.stage != Stage::Final;
        let solve = match &mut self.solve {
            Some(solve) => solve,
            none => none.insert(Solve::new(&self.request.scene, pool)?),
        };
        if let Some(field) = solve.advance(wants_preview, pool, context)? {
            let job = Job::new(field, &self.request)?;
            let job = Arc::new(match earlier {
                Some((_, earlier)) => job.with_moved_seeds(&earlier),
                None => job,
            });
            pool.latest_job =
                context.is_interactive.then(|| (Arc::clone(&self.request), Arc::clone(&job)));
            self.job = Some(job);
        }
        Ok(self.job.clone())
    }

    fn trace(
        &mut self,
        mut tracing: Tracing,
        execution: Execution,
        pool: &mut WorkerPool,
        context: &mut RunContext,
    ) -> Result<Option<Stats>> {
        let is_done = tracing.advance(execution, pool, context);
        if is_done == Ok(false) {
            self.tracing = Some(tracing);
            return Ok(None);
        }
        let stats = tracing.finish(pool);
        is_done?;
        match self.stage {
            Stage::Sketch => self.stage = Stage::CoarsePanels,
            Stage::CoarsePanels => (self.stage, self.job) = (Stage::Final, None),
            Stage::Final => {
                context.emit(Event::Finished(stats.clone()));
                return Ok(Some(stats));
            }
        }
        Ok(None)
    }
}

/// What the final stage of a job reports as it starts.
pub(super) fn started(
    job: &Job,
    workload: Workload,
    workers: &[Assignment],
    began: Instant,
) -> Started {
    Started {
        stage: Stage::Final,
        field: Arc::clone(&job.field),
        frame: job.charges.frame,
        seeds: job.range.clone(),
        workload,
        workers: workers.iter().map(|own| own.planned.clone()).collect(),
        began,
    }
}
