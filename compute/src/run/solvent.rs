//! Solves a molecule in its solvent, on the right device and within its memory.

use std::cell::RefCell;
use std::sync::Arc;

use super::context::RunContext;
use super::error::Result;
use super::event::Event;
use super::pool::{WorkerPool, select_devices};

use crate::device::DeviceId;
use crate::field::Field;
use crate::poisson::{Hierarchy, SolverContext, SolverDevice};
use crate::solvent::Problem;

/// Multigrid on so much memory takes the CPU about as long as it takes to start a GPU.
const BYTES_WORTH_A_GPU: u64 = 600 << 20;

/// `bare` is the field of the atoms alone. A preview has a coarse grid.
pub(super) fn field(
    bare: &Field,
    is_preview: bool,
    pool: &mut WorkerPool,
    context: &mut RunContext,
) -> Result<Arc<Field>> {
    let (full, problem) =
        (Problem::new(bare.scene(), false)?, Problem::new(bare.scene(), is_preview)?);
    let is_worth_a_gpu =
        problem.multigrid_bytes() > BYTES_WORTH_A_GPU || pool.has_warm_gpu(context);
    let id = select_devices(context, is_worth_a_gpu)[0];
    let position = match context.resources.requested_devices() {
        [] => pool.open(id).or_else(|_| pool.open(DeviceId::Cpu))?,
        _ => context.retry_while_gpu_is_full(|_| pool.open(id))?,
    };
    let id = pool.idle[position].backend.describe()?.id;
    let bytes =
        |it: &Problem| it.multigrid_bytes() + if id == DeviceId::Cpu { it.host_bytes() } else { 0 };
    let _lease = pool.lease_for_solve(position, bytes(&problem), bytes(&full), context)?;

    // A change of the solvent alone leaves the surface and the field in the cavity as they were.
    let kept = &mut pool.solvations[usize::from(is_preview)];
    let found = kept.take().and_then(|earlier| problem.cavity_of(&earlier).map(|it| (earlier, it)));
    let cavity;
    (*kept, cavity) = found.unzip();
    let (cancel, is_interactive) = (context.cancel, context.is_interactive);
    let context = RefCell::new(context);
    // Leases are advisory, so a GPU may turn out to be full.
    let load = |hierarchy: &Hierarchy<'_>| {
        id.multigrid(hierarchy).or_else(|error| {
            context.borrow_mut().emit(Event::Notice(format!("Solving on the CPU, since {error}.")));
            DeviceId::Cpu.multigrid(hierarchy)
        })
    };
    let solvation = bare.solvate(problem, cavity, SolverContext { load: &load, cancel })?;
    *kept = is_interactive.then(|| Arc::clone(&solvation));
    Ok(Arc::new(bare.with_solvation(solvation)))
}
