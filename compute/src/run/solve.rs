//! Solves a scene's bodies, on the right device and within its memory.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use super::context::RunContext;
use super::error::{Result, RunError};
use super::event::Event;
use super::pool::{WorkerPool, select_devices};
use super::worker::Worker;
use crate::device::{Device, DeviceId};
use crate::field::{Accuracy, Field};
use crate::memory::broker::{Amount, Lease, Pool};
use crate::memory::plan::{Budget, TooLittleMemory};
use crate::poisson::{
    self, Estimate, Hierarchy, Problem, Quality, Response, SolveError, SolverContext, SolverDevice,
};
use crate::scene::{Model, Scene};

/// The scene's field. If `is_preview`, any bodies are solved on a coarse grid where that works.
pub(super) fn field(
    scene: &Arc<Scene>,
    is_preview: bool,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Arc<Field>> {
    let bare = Field::without_bodies(Arc::clone(scene))?;
    if scene.bodies.is_empty() {
        pool.latest_field = None;
        return Ok(Arc::new(bare));
    }
    let earlier = pool.latest_field.clone();
    let latest = earlier.as_ref().and_then(|field| field.response());
    if let Some(field) = earlier.as_ref().filter(|field| field.scene() == scene)
        && !latest.is_some_and(Response::is_preview)
    {
        return Ok(Arc::clone(field));
    }
    let sources = |at| bare.sampler(Accuracy::Exact).at(at);
    let problem = Problem::new(scene, &sources)?;
    let preview = problem.preview_quality().filter(|_| is_preview).map(|quality| {
        let start = latest.map(Response::coarsest);
        on_device(&problem, quality, pool, context, |on| problem.solve(quality, start, on))
    });
    let response = match preview {
        // What so coarse a grid cannot do, a finer one still may.
        None | Some(Err(RunError::Solve(_))) => solve_fully(&problem, pool, context)?,
        Some(preview) => preview?,
    };
    let field = Arc::new(bare.with_response(Arc::new(response)));
    pool.latest_field = context.is_interactive.then(|| Arc::clone(&field));
    Ok(field)
}

/// It starts from nothing, so that the window's numbers are the command line's.
fn solve_fully(
    problem: &Problem,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Response> {
    let (coarse, fine) = (Quality::DEFAULT.coarser(), Quality::DEFAULT);
    let first = on_device(problem, coarse, pool, context, |on| problem.solve(coarse, None, on))?;
    on_device(problem, fine, pool, context, |on| problem.refine(fine, Arc::new(first), on))
}

pub(super) fn capacitance(
    scene: &Scene,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Vec<Vec<Estimate>>> {
    scene.validate()?;
    scene.check_magnitudes(scene.extent())?;
    let (grounded, quality) = (poisson::grounded(scene), Quality::DEFAULT);
    let problem = Problem::new(&grounded, &|_| None)?;
    on_device(&problem, quality, pool, context, |on| {
        poisson::capacitance_matrix(&problem, quality, on)
    })
}

/// Selects a device, leases what a solve of this quality needs on it, and runs `solve` there.
fn on_device<T>(
    problem: &Problem,
    quality: Quality,
    pool: &mut WorkerPool,
    context: &mut RunContext,
    solve: impl FnOnce(SolverContext) -> Result<T, SolveError>,
) -> Result<T> {
    // One solve on the CPU takes about as long as starting a GPU, and one in `2d` much less.
    let is_worth_a_gpu = problem.scene.model != Model::TwoD && pool.has_warm_gpu(context);
    let id = select_devices(context, is_worth_a_gpu)[0];
    let position = match context.resources.requested_devices() {
        [] => pool.open(id).or_else(|_| pool.open(DeviceId::Cpu))?,
        _ => context.retry_while_gpu_is_full(|_| pool.open(id))?,
    };
    let device = pool.idle[position].backend.describe()?;
    let _lease = lease(problem, quality, &device, &mut pool.idle[position], context)?;
    let (cancel, context) = (context.cancel, RefCell::new(context));
    // Leases are advisory, so a GPU may turn out to be full.
    let load = |hierarchy: &Hierarchy<'_>| {
        device.id.multigrid(hierarchy).or_else(|error| {
            context.borrow_mut().emit(Event::Notice(format!("Solving on the CPU, since {error}.")));
            DeviceId::Cpu.multigrid(hierarchy)
        })
    };
    Ok(solve(SolverContext { load: &load, staging_bytes: device.id.staging_bytes(), cancel })?)
}

/// The grid never depends on the budget, so a scene whose finest grid does not fit is refused at once.
fn lease(
    problem: &Problem,
    quality: Quality,
    device: &Device,
    worker: &mut Worker,
    context: &mut RunContext,
) -> Result<Lease> {
    let min_bytes = problem.footprint(Quality::DEFAULT).total(device.id.staging_bytes());
    let budget_bytes = match context.resources.budget {
        Budget::Free => device.total_bytes,
        budget => budget.bytes(device),
    };
    if min_bytes > budget_bytes {
        return Err(TooLittleMemory { budget_bytes, min_bytes }.into());
    }
    let footprint = problem.footprint(quality);
    let bytes = if device.is_gpu() { footprint.multigrid } else { footprint.total(0) };
    if let Some(lease) = context.try_lease(device, bytes) {
        return Ok(lease);
    }
    worker.release();
    let pool = Pool::new(&device.uuid, device.total_bytes);
    Ok(context.lease(pool, Amount::Bytes(bytes), Duration::ZERO, || true)?)
}
