//! The entry point: runs, steps and plans requests.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::context::RunContext;
use super::delegate::{Delegate, SolveRequest, Solved};
use super::error::RunError;
use super::event::{Event, Started, Stats};
use super::pool::WorkerPool;
use super::solve;
use super::stages::{Run, started};
use super::tracing::Execution;
use crate::backend;
use crate::bem::Estimate;
use crate::cancel::Cancel;
use crate::field::Field;
use crate::job::{Job, Request, Resources};
use crate::platform::{IS_BROWSER, Instant};
use crate::scene::Scene;

/// How long a provisional run's preview stands before the slower stage starts, which would slow a drag.
pub(crate) const PREVIEW_PAUSE: Duration = Duration::from_millis(60);

/// Runs requests, and keeps contexts, kernels and empty buffers from one to the next.
#[derive(Default)]
pub struct Runner {
    pub(super) pool: WorkerPool,
    is_interactive: bool,
}

impl Runner {
    /// For one job or a few. A small job never waits for a GPU to start.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a stream of jobs that someone is watching. Its runs have preview
    /// [stages](super::Stage), and on a busy device take a smaller plan sooner than wait. It starts
    /// a GPU in the background for jobs too small to repay that alone.
    pub fn interactive() -> Self {
        Self { is_interactive: true, ..Self::new() }
    }

    /// Hands slow solves to `delegate`. Only [`Self::step`] suits such a runner, since anything else
    /// would keep its thread busy until they came back.
    pub fn with_delegate(mut self, delegate: Box<dyn Delegate>) -> Self {
        self.pool.delegate = Some(delegate);
        self
    }

    /// Whether the last step only waited for the delegate.
    pub(crate) fn is_delegating(&self) -> bool {
        self.pool.is_delegating
    }

    /// Does a solve that another runner has delegated, and keeps its field for [`Self::field`].
    pub fn solve(&mut self, request: &SolveRequest, cancel: &Cancel) -> Result<Solved, RunError> {
        let ignore = &mut drop;
        let context = &mut self.context(&request.resources, cancel, ignore);
        solve::for_delegate(request, &mut self.pool, context)
    }

    /// Gives back all working memory and its leases. Contexts and kernels stay.
    pub fn release(&mut self) {
        self.pool.release_memory();
    }

    /// Traces a request, calling `on_event` on this thread until it is done.
    pub fn run(
        &mut self,
        request: &Request,
        cancel: &Cancel,
        mut on_event: impl FnMut(Event),
    ) -> Result<Stats, RunError> {
        let mut run = Run::new(request, cancel);
        let execution = if IS_BROWSER { Execution::Stepped } else { Execution::Threaded };
        loop {
            if let Some(stats) = self.advance(&mut run, execution, &mut on_event)? {
                return Ok(stats);
            }
            if run.should_pause() {
                pause(cancel)?;
            }
        }
    }

    /// Does the next piece of a run on this thread, and gives its totals once it is done.
    ///
    /// A piece is one pass of the solve for any bodies, the start of a stage, or one pass on each worker. The lines are
    /// those of [`Self::run`], but come more slowly: nothing overlaps, and each batch is copied so
    /// that it may be kept. A run that has ended gives the same result again.
    pub fn step(
        &mut self,
        run: &mut Run,
        mut on_event: impl FnMut(Event),
    ) -> Result<Option<Stats>, RunError> {
        self.advance(run, Execution::Stepped, &mut on_event)
    }

    /// Not generic, so that it is compiled once and with this crate's optimisation.
    fn advance(
        &mut self,
        run: &mut Run,
        execution: Execution,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Option<Stats>, RunError> {
        let (request, cancel) = (Arc::clone(&run.request), run.cancel.clone());
        let context = &mut self.context(&request.resources, &cancel, on_event);
        run.advance(execution, &mut self.pool, context)
    }

    /// Seeds and plans a request without tracing it.
    pub fn plan(&mut self, request: &Request) -> Result<Started, RunError> {
        let (began, cancel, ignore) = (Instant::now(), Cancel::new(), &mut drop);
        let job = Job::new(self.field(&request.scene, &request.resources, &cancel)?, request)?;
        let (workload, context) =
            (backend::workload(&job), &mut self.context(&request.resources, &cancel, ignore));
        let workers = self.pool.assign(workload, context)?;
        let started = started(&job, workload, &workers, began);
        self.pool.put_back(workers);
        Ok(started)
    }

    /// As [`Field::new`], but any bodies are solved within the memory given.
    pub fn field(
        &mut self,
        scene: &Arc<Scene>,
        resources: &Resources,
        cancel: &Cancel,
    ) -> Result<Arc<Field>, RunError> {
        let ignore = &mut drop;
        let context = &mut self.context(resources, cancel, ignore);
        solve::field(scene, &mut self.pool, context)
    }

    /// The Maxwell matrix of a scene's conductors, among its dielectrics: entry (i, j) is the charge
    /// on conductor i for each volt on conductor j, in farads, or in `2d` in farads a metre.
    pub fn capacitance(
        &mut self,
        scene: &Scene,
        resources: &Resources,
        cancel: &Cancel,
    ) -> Result<Vec<Vec<Estimate>>, RunError> {
        let ignore = &mut drop;
        let context = &mut self.context(resources, cancel, ignore);
        solve::capacitance(scene, &mut self.pool, context)
    }

    fn context<'a>(
        &self,
        resources: &'a Resources,
        cancel: &'a Cancel,
        on_event: &'a mut dyn FnMut(Event),
    ) -> RunContext<'a> {
        RunContext { resources, cancel, is_interactive: self.is_interactive, on_event }
    }
}

fn pause(cancel: &Cancel) -> Result<(), RunError> {
    let until = Instant::now() + PREVIEW_PAUSE;
    while Instant::now() < until && !cancel.is_cancelled() {
        thread::sleep(Duration::from_millis(1));
    }
    if cancel.is_cancelled() { Err(RunError::Cancelled) } else { Ok(()) }
}
