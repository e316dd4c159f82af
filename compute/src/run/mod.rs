//! Traces a request on the calling thread's behalf: a request goes in, and events come out.
//!
//! Each worker has a host thread, a plan and a ring of staging buffers, and pulls segments from a
//! common queue. If one fails, its lines return to the queue for the others, or for the CPU.

mod admission;
mod event;
mod feed;
mod hiring;
mod request;
mod solve;
mod starting;
#[cfg(test)]
mod tests;
mod warm_up;
mod worker;

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use admission::Terms;
pub use event::{Event, RunError, SegmentTiming, Started, Stats, WorkerPlan};
pub(crate) use feed::{Feed, Outcome};
use feed::{Queue, Shared};
pub use request::{Backend, Request, Resources, Seeds, Shard};
use solve::Errand;
use warm_up::WarmUp;
use worker::{Assignment, Worker};

use crate::device::DeviceError;
pub use crate::cancel::Cancel;
use crate::device::DeviceId;
use crate::field::Field;
use crate::job::Job;
pub use crate::job::{MAX_CHARGES, MAX_LINES};
pub use crate::memory::plan::{Budget, Transfer};

/// Runs requests, and keeps contexts, kernels and empty buffers from one to the next.
pub struct Runner {
    idle: Vec<Worker>,
    is_interactive: bool,
    warm_up: WarmUp,
    /// The latest field with bodies, which the next solve starts from.
    solved: Option<Arc<Field>>,
}

impl Default for Runner {
    fn default() -> Self {
        Self::new()
    }
}

impl Runner {
    /// For one job or a few. A small job never waits for CUDA to start.
    pub fn new() -> Self {
        Self { idle: Vec::new(), is_interactive: false, warm_up: WarmUp::default(), solved: None }
    }

    /// For a stream of jobs, which repays starting CUDA for smaller ones. The CPU takes those until it
    /// has started. On a busy device it takes a smaller plan sooner than wait.
    ///
    /// A scene with bodies is traced twice, each time from
    /// `Started`: first on a coarse grid, starting from the last solution, and then on the fine one.
    /// So is one whose far field the CPU is slow to build: first a sketch of a few lines, then all.
    pub fn interactive() -> Self {
        Self { is_interactive: true, ..Self::new() }
    }

    /// Gives back all working memory and its leases. Contexts and kernels stay.
    pub fn release(&mut self) {
        self.idle.iter_mut().for_each(Worker::release);
    }

    /// Seeds and plans a request without tracing it.
    pub fn plan(&mut self, request: &Request) -> Result<Started, RunError> {
        let began = Instant::now();
        let field = self.field(&request.scene, &request.resources, &Cancel::new())?;
        let job = Job::new(&field, request)?;
        let crew = self.hire(job.workload, &request.resources, &mut |_| {})?;
        let started = started(&job, &crew, began);
        self.dismiss(crew);
        Ok(started)
    }

    /// Traces a request, calling `on_event` on this thread until it is done.
    pub fn run(
        &mut self,
        request: &Request,
        cancel: &Cancel,
        mut on_event: impl FnMut(Event),
    ) -> Result<Stats, RunError> {
        self.run_dyn(request, cancel, &mut on_event)
    }

    /// Not generic, so that it is compiled once and with this crate's optimisation.
    fn run_dyn(
        &mut self,
        request: &Request,
        cancel: &Cancel,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Stats, RunError> {
        let began = Instant::now();
        let preview = |runner: &mut Self, field, errand: &mut Errand<'_>| {
            runner.trace(&field, request, cancel, began, errand.on_event).map(drop)
        };
        let mut errand = Errand { resources: &request.resources, cancel, on_event };
        let field =
            self.solve(&request.scene, &mut errand, self.is_interactive.then_some(&preview))?;
        let stats = self.trace(&field, request, cancel, began, on_event)?;
        on_event(Event::Finished(stats.clone()));
        Ok(stats)
    }

    fn trace(
        &mut self,
        field: &Arc<Field>,
        request: &Request,
        cancel: &Cancel,
        began: Instant,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Stats, RunError> {
        let mut job = Job::new(field, request)?;
        let (range, whole) = (job.range.clone(), job.workload);
        let sketch = whole.sketch(rayon::current_num_threads());
        let is_on_cpu = || {
            self.tracing_devices(&whole, &request.resources).iter().all(|&id| id == DeviceId::Cpu)
        };
        if let Some(sketch) = sketch.filter(|_| self.is_interactive && is_on_cpu()) {
            (job.range.end, job.workload) = (range.start + sketch.lines as usize, sketch);
            // A picture's look follows from the size of the job, and must not change after the sketch.
            self.trace_job(&job, request, cancel, began, &mut |event| match event {
                Event::Started(started) => on_event(Event::Started(Arc::new(Started {
                    workload: whole,
                    ..Started::clone(&started)
                }))),
                other => on_event(other),
            })?;
            cancel.rest()?;
            (job.range, job.workload) = (range, whole);
        }
        self.trace_job(&job, request, cancel, began, on_event)
    }

    fn trace_job(
        &mut self,
        job: &Job,
        request: &Request,
        cancel: &Cancel,
        began: Instant,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Stats, RunError> {
        let terms = Terms::new(&request.resources, self.is_interactive);
        let is_new = |&card: &u32| self.idle.iter().all(|worker| worker.id != DeviceId::Cuda(card));
        let new_cards = starting::named_cards(&request.resources).into_iter().filter(is_new);
        let mut turns: Vec<_> =
            new_cards.map(|card| terms.turn_to_start(card, cancel, on_event)).collect();
        let mut crew = terms.when_cards_have_room(cancel, on_event, |on_event| {
            self.hire(job.workload, &request.resources, on_event)
        })?;
        if crew.iter().all(|assignment| assignment.plan.0.free_bytes >= starting::ROOMY_BYTES) {
            turns.clear();
        }
        self.release();
        on_event(Event::Started(Arc::new(started(job, &crew, began))));
        let shared = Shared { job, terms, queue: Queue::new(job.range.clone()), cancel, began };
        let peak_bytes = job.field.response().map_or(0, |response| response.peak_bytes);
        let mut stats = Stats { peak_bytes, ..Stats::default() };
        let result = self.drain(&shared, &mut crew, &request.resources, &mut |event| {
            if let Event::Batch(batch) = &event {
                stats.lines += batch.line_count() as u64;
                stats.points += batch.knots().len() as u64;
                stats.passes += 1;
                turns.clear();
            }
            on_event(event);
        });
        stats.backend = backend_name(&crew);
        for assignment in &crew {
            stats.segments += assignment.segments;
            stats.planned_bytes += assignment.plan.1.planned_bytes;
            stats.peak_bytes += assignment.worker.held_bytes();
        }
        self.dismiss(crew);
        result?;
        stats.seconds = began.elapsed().as_secs_f64();
        Ok(stats)
    }

    /// Works until the queue is empty, dropping each worker that fails.
    fn drain(
        &mut self,
        shared: &Shared,
        crew: &mut Vec<Assignment>,
        resources: &Resources,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<(), RunError> {
        let mut hired = crew.len();
        if shared.queue.is_empty() {
            crew.iter_mut().for_each(|assignment| assignment.worker.release());
        }
        while !shared.queue.is_empty() {
            if shared.cancel.is_cancelled() {
                return Err(RunError::Cancelled);
            }
            for (index, fault) in work_together(shared, crew, on_event).into_iter().rev() {
                let failed = crew.remove(index);
                let is_refused = matches!(fault, DeviceError::Refused(_));
                let no_heir = crew.is_empty() && (is_refused || failed.worker.id == DeviceId::Cpu);
                if no_heir || matches!(fault, DeviceError::BadSeed(_)) {
                    return Err(fault.into());
                }
                if is_refused {
                    continue;
                }
                let heir = if crew.is_empty() { "the CPU" } else { "the other workers" };
                let name = failed.plan.0.name;
                on_event(Event::Notice(format!("{name} failed: {fault}. Its lines go to {heir}.")));
            }
            if crew.is_empty() {
                let cpu =
                    self.assign(DeviceId::Cpu, hired, shared.job.workload, resources.tuning())?;
                on_event(Event::Replanned { worker: hired, plan: Box::new(cpu.plan.clone()) });
                crew.push(cpu);
                hired += 1;
            }
        }
        Ok(())
    }
}

/// Runs each worker on a thread, forwards their events, and returns who failed and why.
fn work_together(
    shared: &Shared,
    crew: &mut [Assignment],
    on_event: &mut dyn FnMut(Event),
) -> Vec<(usize, DeviceError)> {
    thread::scope(|scope| {
        let (sender, events) = crossbeam_channel::bounded(64);
        let threads: Vec<_> = (crew.iter_mut().map(|assignment| (assignment, sender.clone())))
            .map(|(assignment, sender)| scope.spawn(move || assignment.work(shared, &sender)))
            .collect();
        drop(sender);
        events.into_iter().for_each(on_event);
        let crashed = |_| Err(DeviceError::Failed("its thread crashed".into()));
        let results = threads.into_iter().map(|thread| thread.join().unwrap_or_else(crashed));
        results.enumerate().filter_map(|(index, result)| Some((index, result.err()?))).collect()
    })
}

fn started(job: &Job, crew: &[Assignment], began: Instant) -> Started {
    Started {
        field: Arc::clone(job.field),
        frame: job.charges.frame,
        seeds: job.range.clone(),
        workload: job.workload,
        workers: crew.iter().map(|assignment| assignment.plan.clone()).collect(),
        began,
    }
}

fn backend_name(crew: &[Assignment]) -> &'static str {
    let on_cpu = crew.iter().filter(|assignment| assignment.worker.id == DeviceId::Cpu).count();
    match on_cpu {
        0 => "cuda",
        _ if on_cpu == crew.len() => "cpu",
        _ => "cuda+cpu",
    }
}
